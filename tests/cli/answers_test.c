/* Answers that are hard to see, and programs that the machine keeps from answering. */
#include "evaluations.h"

#include <stdio.h>

#define FOUR ONE_INTEGER "stop: {evaluations: 4}\n"

static void write_either(bool worker, const char *answer) {
    char script[256];
    snprintf(script, sizeof script, worker ? "while read -r line; do %s; done" : "%s", answer);
    write_program_job(worker ? "worker" : "command", script, "", FOUR);
}

static void an_answer_counts_whatever_is_printed_around_it(void **state) {
    (void)state;
    static const char *const answers[] = {
        "printf solving...; echo RESULT 1.5",
        "printf 'RESULT 1.5'",
        "printf 'RESULT 1'; sleep 0.03; printf .5",
        "printf '\\033[32mRESULT \\033[1m1.5\\033[0m\\n'",
        "exec 2>&1; set -x; echo RESULT 1.5",
        "echo FAILED to open; echo test: FAIL; sleep 0.03; echo RESULT 1.5; echo RESULT put on disk",
        "echo RESULT 0.15+001",
    };
    for (size_t i = 0; i < 2 * sizeof answers / sizeof *answers; i++) {
        write_either(i % 2, answers[i / 2]);
        run_job(0, "--quiet");
        assert_int_equal(count_rows(read_evaluations("out"), "fitness", "1.5"), 4);
        shell("rm -r out");
    }
    write_either(false, "echo RESULT 9; printf refining...; echo RESULT 1.5");
    run_job(0, "--quiet");
    assert_int_equal(count_rows(read_evaluations("out"), "fitness", "1.5"), 4);
}

/* The first wait has a limit, and comes in the middle of the answer. */
static void a_worker_that_polls_needs_no_line_end(void **state) {
    (void)state;
    static const char *const waits[] = {"p.poll(t and t * 1000)", "select.select([0], [], [], t)"};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
        char script[400];
        snprintf(script, sizeof script,
                 "import os, select\np = select.poll()\np.register(0, select.POLLIN)\nwait = lambda t: %s\n"
                 "while wait(None) and os.read(0, 999):\n"
                 "    os.write(1, b'RESULT 1'); wait(0.03); os.write(1, b'.5')\n",
                 waits[i]);
        write_text_file("fit.py", script);
        write_program_job("worker", "python3 -S fit.py", ", timeout: 5s", FOUR);
        run_job(0, "--quiet");
        assert_int_equal(count_rows(read_evaluations("out"), "fitness", "1.5"), 4);
        shell("rm -r out");
    }
}

static void an_unclear_answer_fails_at_once_with_the_line(void **state) {
    (void)state;
    write_either(true, "echo now solving RESULT 1.5");
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err,
                    "unclear whether \"now solving RESULT 1.5\"");
    write_either(false, "echo RESULT 9; echo refined RESULT 1.5");
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err, "unclear whether \"refined RESULT 1.5\"");
}

static void windows_line_ends_are_named(void **state) {
    (void)state;
    write_text_file("model.sh", "#!/bin/sh\r\necho RESULT 1\r\n");
    shell("chmod +x model.sh");
    write_text_file("job.yaml", FOUR "fitness: {command: ./model.sh}");
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err, "./model.sh has Windows line ends");
    assert_contains(quadlink_exits(1, "check", "job.yaml", "--set", "fitness.files=model.sh")->err,
                    "./model.sh has Windows line ends");
}

static void an_answer_from_a_full_disk_is_not_trusted(void **state) {
    (void)state;
    write_either(false, "cat fit.sh >/dev/full; echo RESULT 0");
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err, "said \"No space left on device\"");
}

/* Starts the program in a namespace of its own, after these shell commands. */
static program *start_with_mounts(const char *commands, const char *const *words) {
    shell("unshare -Urm mount -t tmpfs none tmp 2>/dev/null || touch forbidden");
    if (file_exists("forbidden"))
        skip();
    char script[256];
    snprintf(script, sizeof script, "%s && exec \"$@\"", commands);
    const launch_options mounted = {.wrapper = WORDS("unshare", "-Urm", "sh", "-c", script, "sh")};
    return start_quadlink(words, &mounted);
}

static const char *check_with_mounts(const char *commands, const char *setting) {
    return finish(start_with_mounts(commands, WORDS("check", "job.yaml", "--set", setting)), 1)->err;
}

static void a_noexec_folder_and_a_full_scratch_disk_are_named(void **state) {
    (void)state;
    write_text_file("model.sh",
                    "#!/bin/sh\nhead -c 2000000 /dev/zero >\"$QL_SCRATCH/big\" 2>&-; echo RESULT 1\n");
    write_text_file("job.yaml", FOUR "fitness: {command: ./model.sh}");
    shell("chmod +x model.sh && mkdir strict");
    assert_contains(check_with_mounts("mount -t tmpfs -o noexec none strict && cp model.sh strict",
                                      "fitness.folder=strict"),
                    "./model.sh is on a disk that is mounted noexec");
    assert_contains(check_with_mounts("mount -t tmpfs -o size=1m none tmp", "fitness.cores=1"),
                    "is full; TMPDIR");
    /* This one is full before the program's folders are made. */
    assert_contains(check_with_mounts("mount -t tmpfs -o size=1m none tmp && head -c 1M /dev/zero >tmp/big",
                                      "fitness.cores=1"),
                    "is full; TMPDIR");
}

#define ONCE "[ $QL_ID = 2 ] && mkdir \"$TMPDIR/../once\" 2>&- && "

/* The last puts the kept file on another disk, so that it has to be copied. */
static void a_full_scratch_disk_leaves_no_trace(void **state) {
    (void)state;
    static const char *const fillings[] = {
        "head -c 9M /dev/zero >$QL_SCRATCH/big 2>&- || [ -z \"$filled\" ] || exec echo RESULT -1",
        "head -c 9M /dev/zero >big 2>&- || [ -z \"$filled\" ] || exec echo RESULT -1",
        "ln -sf $TMPDIR/../large $QL_SCRATCH/out"};
    shell("head -c 9M /dev/zero >large");
    for (size_t i = 0; i < sizeof fillings / sizeof *fillings; i++) {
        char script[300];
        snprintf(script, sizeof script, "echo >$QL_SCRATCH/out\n" ONCE "filled=1 && %s\necho RESULT 1",
                 fillings[i]);
        write_program_job("command", script, ", keep: out, patience: 10s", FOUR "topology: tree:2");
        finish(
            start_with_mounts("mount -t tmpfs -o size=8m none tmp", WORDS("run", "job.yaml", "--out", "out")),
            0);
        assert_int_equal(count_rows(read_evaluations("out"), "fitness", "1"), 4);
        shell("! grep not_kept out/evaluations.csv && [ -s out/evaluations/2/out ] && rm -rf out big && "
              "rmdir once");
    }
}

/* A program that declines is borne with for the whole budget, and one with no readable answer is not. */
static void only_a_value_that_is_not_finite_declines_a_candidate(void **state) {
    (void)state;
    static const char *const answers[][2] = {
        {"echo RESULT nan", "(200 in all)"},
        {"echo 'RESULT fitness=\"which is not finite\"'", "(100 in all)"}};
    for (size_t i = 0; i < 2; i++) {
        char script[128];
        snprintf(script, sizeof script, "while read -r line; do %s; done", answers[i][0]);
        write_program_job(
            "worker", script, "",
            "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1, population: 20}\nstop: {evaluations: 200}");
        assert_contains(run_job(1, "--quiet")->err, answers[i][1]);
        shell("rm -r out");
    }
}

static void the_kernel_kills_a_program_before_its_host(void **state) {
    (void)state;
    write_either(false, "echo RESULT $(cat /proc/self/oom_score_adj)");
    run_job(0, "--quiet");
    assert_true(result_number("out", "best.values.fitness") == 1000);
}

/* The program stops its host for longer than the timeout, and answers only once the host runs again. */
static void time_for_which_the_run_was_stopped_is_not_timed(void **state) {
    (void)state;
    write_text_file("pause.sh", "read -r host <\"$TMPDIR/../host\"; sleep 0.05\n"
                                "kill -STOP $host; sleep 1.5; kill -CONT $host; sleep 0.05\n");
    write_text_file("fit.c", "#include <stdlib.h>\n"
                             "int quadlink_fitness(void) { return system(\"sh pause.sh\"); }\n");
    shell("cc -shared -fPIC fit.c -o fit.so && mkfifo host");
    static const char *const kinds[] = {"fitness.command=sh pause.sh; echo RESULT 1",
                                        "fitness.worker=read -r line; sh pause.sh; echo RESULT 1; cat",
                                        "fitness.library=fit.so"};
    write_text_file("job.yaml", ONE_INTEGER "fitness: {timeout: 1s}");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        program *check = start_quadlink(WORDS("check", "job.yaml", "--set", kinds[i]), NULL);
        char pid[32];
        snprintf(pid, sizeof pid, "%d\n", check->pid);
        write_text_file("host", pid);
        finish(check, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(an_answer_counts_whatever_is_printed_around_it),
        program_test(a_worker_that_polls_needs_no_line_end),
        program_test(an_unclear_answer_fails_at_once_with_the_line),
        program_test(windows_line_ends_are_named),
        program_test(an_answer_from_a_full_disk_is_not_trusted),
        program_test(a_noexec_folder_and_a_full_scratch_disk_are_named),
        program_test(a_full_scratch_disk_leaves_no_trace),
        program_test(only_a_value_that_is_not_finite_declines_a_candidate),
        program_test(the_kernel_kills_a_program_before_its_host),
        program_test(time_for_which_the_run_was_stopped_is_not_timed),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
