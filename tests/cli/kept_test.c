/* The files that `keep` brings back from the hosts. */
#include "evaluations.h"

#include <sys/resource.h>

#define ONE_REAL "parameters: {x: {real: [0, 1]}}\n"
#define NOTHING_STAGED "[ ! -e out/incoming ]"

/* It must be the first test, since the peak is of every process that has ended so far. */
static void no_host_holds_a_whole_file_in_memory(void **state) {
    (void)state;
    write_program_job("command", "truncate -s 80M \"$QL_SCRATCH/big\"; echo RESULT 1", ", keep: big",
                      ONE_REAL "stop: {evaluations: 3}\ntopology: chain:3");
    run_job(0, "--hosts", "3", "--quiet");
    shell("[ $(find out/evaluations -name big -size 81920k | wc -l) = 3 ] && " NOTHING_STAGED);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &usage), 0);
    assert_true(EMULATOR[0] || usage.ru_maxrss < 60 << 10);
#endif
}

/* More trials send at once than the root keeps files open, and the sizes lie around that of a piece. */
static void files_that_arrive_together_keep_their_bytes(void **state) {
    (void)state;
    write_program_job("command",
                      "mkdir -p $QL_SCRATCH/d/e \"$TMPDIR/../expected\"\n"
                      "for size in 0 1 65500 65536 65537 700000; do\n"
                      "  head -c $size /dev/urandom >$QL_SCRATCH/d/e/$size; done\n"
                      "cp -r $QL_SCRATCH \"$TMPDIR/../expected/$QL_ID\"; echo RESULT 1",
                      ", keep: d, cost: 1ms", ONE_REAL "stop: {evaluations: 20}\ntopology: tree:20");
    for (const char *const *flag = WORDS("--hosts=3", "--machine=t800"); *flag; flag++) {
        run_job(0, *flag, "--quiet");
        shell("diff -r expected out/evaluations && " NOTHING_STAGED " && rm -r expected out");
    }
}

static void only_the_files_of_the_try_that_counts_are_kept(void **state) {
    (void)state;
    write_program_job("command",
                      "[ $QL_ID$QL_RETRY = 21 ] || touch $QL_SCRATCH/try-$QL_RETRY\n"
                      "[ $QL_ID = 0 -o $QL_RETRY = 1 ] && echo RESULT 1 || echo FAIL not yet",
                      ", keep: 'try-*', retries: 1", ONE_REAL "stop: {evaluations: 3}\ntopology: tree:1");
    run_job(0, "--quiet");
    shell("[ \"$(cd out/evaluations && echo */*)\" = '0/try-0 1/try-1' ] && " NOTHING_STAGED);
}

static void a_resume_drops_what_a_killed_run_had_staged(void **state) {
    (void)state;
    write_program_job("command", "[ $QL_ID = 2 ] || echo new >$QL_SCRATCH/f; echo RESULT 1", ", keep: f",
                      ONE_REAL "stop: {evaluations: 1}\ntopology: tree:1");
    run_job(0, "--quiet");
    shell("cd out && for d in incoming/1 incoming/1.part incoming/7 evaluations/1 evaluations/2; do "
          "mkdir -p $d && touch $d/old; done");
    quadlink("resume", "out", "--set", "stop.evaluations=3");
    shell("[ \"$(cd out/evaluations && echo */*)\" = '0/f 1/f' ] && " NOTHING_STAGED);
}

static void a_file_that_cannot_be_stored_leaves_its_evaluation_unrecorded(void **state) {
    (void)state;
    shell("head -c 300000 /dev/urandom >big");
    write_program_job("command", "ln -s \"$TMPDIR/../big\" $QL_SCRATCH/big; echo RESULT 1", ", keep: big",
                      ONE_REAL "stop: {evaluations: 1}\ntopology: tree:1");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"),
                                  &(launch_options){.file_size_limit = 200000});
    assert_contains(finish(run, 1)->err, "out/evaluations/0: cannot write the kept files: File too large");
    assert_int_equal(json_array_size(read_evaluations("out")), 0);
    shell("[ ! -e out/evaluations ] && " NOTHING_STAGED);
    quadlink("resume", "out");
    shell("cmp big out/evaluations/0/big");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(no_host_holds_a_whole_file_in_memory),
        program_test(files_that_arrive_together_keep_their_bytes),
        program_test(only_the_files_of_the_try_that_counts_are_kept),
        program_test(a_resume_drops_what_a_killed_run_had_staged),
        program_test(a_file_that_cannot_be_stored_leaves_its_evaluation_unrecorded),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
