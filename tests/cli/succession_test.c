/* Hosts that outlive their root, and the roots that take them over. */
#include "evaluations.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define HERE "\"$TMPDIR/..\""
/* The first eight evaluations say that they have begun, and wait for the file `go`. The log has the host's
 * name on the command line, which is "host" unless it is the root. */
#define HELD                                                                                                 \
    "host=$PPID; until [ $(cat /proc/$host/comm) = quadlink ]; do host=$(cut -d' ' -f4 /proc/$host/stat); "  \
    "done\n"                                                                                                 \
    "echo $(tr '\\0' ' ' </proc/$host/cmdline | cut -d' ' -f2) $1$QL_ID >>" HERE "/log\n"                    \
    "if [ $QL_ID -lt 8 ] && [ ! -e " HERE "/go ]; then\n"                                                    \
    "  echo $QL_ID >\"$NEWS\"; until [ -e " HERE "/go ]; do sleep 0.02; done\nfi\n"
#define SCRIPT HELD "yes $QL_ID | head -c 3000000 >out; echo RESULT $QL_PARAM_n\n"
#define SEARCH                                                                                               \
    ONE_INTEGER "search: {seed: 1, parallel: 8}\nstop: {evaluations: 12}\ntopology: {timeout: 2s}\n"
#define PLACED "--hosts", "4", "--cores", "2"

static void run_calmly(void) {
    write_text_file("go", "");
    quadlink("run", "job.yaml", "--out", "calm", "--cores", "8");
    shell("rm go log");
    open_news();
}

static program *start_held_run(const char *const *arguments) {
    program *root = start_quadlink(arguments, NULL);
    for (int i = 0; i < 8; i++)
        next_news(true);
    return root;
}

static void kill_root(program *root) {
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
}

/* Only the first root's own two evaluations were made again. */
static void check_outcome(void) {
    await_orphans();
    assert_same_result("calm", "out");
    shell(
        "for id in $(sed -n 's/^host //p' log | head -6); do [ $(grep -c \" $id$\" log) = 1 ] || exit; done");
    shell("[ $(cut -d' ' -f2 log | sort | uniq -d | wc -l) = 2 ] && [ ! -e out/lock.d ]");
    shell("diff -r calm/evaluations out/evaluations && rm -r out log go");
}

static void a_resume_takes_running_and_finished_evaluations_back(void **state) {
    (void)state;
    write_program_job("command", SCRIPT, ", keep: [out], files: [fit.sh]", SEARCH);
    run_calmly();
    kill_root(start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED)));
    struct stat facts;
    assert_true(stat("out/lock.d/.hosts", &facts) == 0 && (facts.st_mode & 077) == 0);
    /* A resume that is refused costs nothing. */
    quadlink_exits(2, "resume", "out", "--set", "search.seed=2");
    program *root = start_quadlink(WORDS("resume", "out", PLACED), NULL);
    await_text(root, "resumed:");
    write_text_file("go", "");
    finish(root, 0);
    assert_int_equal(result_number("out", "hosts_lost"), 0);
    check_outcome();

    kill_root(start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED)));
    write_text_file("go", "");
    shell("while [ -n \"$(ls tmp)\" ]; do sleep 0.02; done");
    assert_contains(quadlink("resume", "out", "--cores", "1")->err, "joined with 2 nodes");
    check_outcome();
}

static void a_step_that_was_running_is_taken_back_with_its_files(void **state) {
    (void)state;
    write_text_file("fit.sh", "[ $1 = b ] && cp made out && echo RESULT $(head -1 made) && exit\n" HELD
                              "yes $QL_PARAM_n | head -c 3000000 >made\n");
    write_text_file("job.yaml", SEARCH "fitness: {files: [fit.sh], keep: [out], steps: "
                                       "[{name: a, command: sh fit.sh a}, {name: b, command: sh fit.sh b}]}");
    run_calmly();
    kill_root(start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED)));
    write_text_file("go", "");
    quadlink("resume", "out", PLACED);
    check_outcome();
}

static void nothing_lingers_after_ctrl_c_or_without_bound(void **state) {
    (void)state;
    write_program_job("command", SCRIPT, "", SEARCH);
    open_news();
    program *root = start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED));
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    assert_no_orphans();
    assert_false(file_exists("out/lock.d"));

    kill_root(start_held_run(WORDS("resume", "out", PLACED, "--set", "topology.linger=100ms")));
    await_orphans();

    kill_root(start_held_run(WORDS("run", "job.yaml", "--out", "other", PLACED)));
    shell("rm -r other");
    await_orphans();
}

static void held_results_of_a_program_that_was_edited_are_not_used(void **state) {
    (void)state;
    write_program_job("command", "offset=$(cat offset)\n" HELD "echo RESULT $((offset + QL_PARAM_n))\n", "",
                      SEARCH);
    write_text_file("offset", "0\n");
    open_news();
    kill_root(start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED)));
    write_text_file("go", "");
    shell("while [ -n \"$(ls tmp)\" ]; do sleep 0.02; done");
    write_text_file("offset", "1000\n");
    quadlink("resume", "out", PLACED, "--accept-changes");
    assert_true(result_number("out", "best.values.fitness") >= 1000);
    await_orphans();
}

static void a_copy_of_the_folder_leaves_the_hosts_alone(void **state) {
    (void)state;
    write_program_job("command", "[ -n \"$COPY\" ] && echo RESULT 1 && exit\n" SCRIPT, "", SEARCH);
    open_news();
    program *root = start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED));
    shell("cp -r out copy");
    finish(start_quadlink(WORDS("resume", "copy"), &(launch_options){.environment = WORDS("COPY=1")}), 0);
    write_text_file("go", "");
    assert_null(strstr(finish(root, 0)->err, "lost"));
}

static program *start_standby(void) {
    program *standby = start_quadlink(WORDS("standby", "out"), NULL);
    await_text(standby, "standing by");
    return standby;
}

static void one_of_two_standbys_takes_over_from_a_dead_or_frozen_root(void **state) {
    (void)state;
    write_program_job("command", SCRIPT, ", keep: [out], files: [fit.sh]", SEARCH);
    run_calmly();
    for (int freezes = 0; freezes < 2; freezes++) {
        program *root = start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED));
        program *standbys[] = {start_standby(), start_standby()};
        send_signal(root, freezes ? SIGSTOP : SIGKILL);
        shell("while [ -e out/lock.d/1 ]; do sleep 0.02; done");
        /* As a shell's `kill` does to a stopped job. */
        for (int i = 0; i < 2 * freezes; i++)
            send_signal(root, i ? SIGCONT : SIGTERM);
        finish(root, freezes ? 1 : -SIGKILL);
        assert_true(!freezes || strstr(root->err, "another run has taken over"));
        write_text_file("go", "");
        int takers = 0;
        for (int i = 0; i < 2; i++)
            takers += strstr(finish(standbys[i], 0)->err, "taking over") != NULL;
        assert_int_equal(takers, 1);
        check_outcome();
    }
    assert_contains(quadlink("standby", "calm")->err, "has finished");
}

static void a_standby_ends_with_a_run_that_is_stopped(void **state) {
    (void)state;
    write_program_job("command", SCRIPT, "", SEARCH);
    open_news();
    program *root = start_held_run(WORDS("run", "job.yaml", "--out", "out", PLACED));
    assert_contains(quadlink_exits(2, "standby", "out", "--topology", "tre:4")->err, "--topology");
    assert_contains(quadlink_exits(2, "standby", "out", "--listen", "127.0.0.1", "--key", "no.key")->err,
                    "no.key");
    program *impatient = start_standby(), *faithful = start_standby();
    send_signal(impatient, SIGINT);
    finish(impatient, 128 + SIGINT);
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    assert_contains(finish(faithful, 0)->err, "was stopped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(a_resume_takes_running_and_finished_evaluations_back),
        program_test(a_step_that_was_running_is_taken_back_with_its_files),
        program_test(nothing_lingers_after_ctrl_c_or_without_bound),
        program_test(held_results_of_a_program_that_was_edited_are_not_used),
        program_test(a_copy_of_the_folder_leaves_the_hosts_alone),
        program_test(one_of_two_standbys_takes_over_from_a_dead_or_frozen_root),
        program_test(a_standby_ends_with_a_run_that_is_stopped),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
