/* --submit, with a stand-in for Slurm's commands. tests/machines/slurm_test.c has the real ones. */
#include "evaluations.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ONE_REAL "parameters: {x: {real: [0, 1]}}\n"
#define ANSWER "echo RESULT $QL_PARAM_x\n"
#define UNTIL_GO "until [ -e $QUEUE/go ]; do sleep 0.02; done\n"
/* Without these the root would listen on every interface. */
#define ON_LOOPBACK "--listen", "tcp://127.0.0.1:*", "--key", "lab.key", "--cores", "2"
#define RUN "run", "job.yaml", "--out", "o'ut", ON_LOOPBACK
#define QUEUE_IS_EMPTY "! grep -E 'PENDING|RUNNING' queue/*/state && test ! -e \"o'ut/slurm.d\""

/* `before` is a command that prepares the queue. */
static void install_slurm(const char *before, const char *time_limit) {
    static char *first_path;
    char *here = getcwd(NULL, 0), text[8192];
    const char *path = getenv("PATH");
    first_path = first_path ? first_path : strdup(path ? path : "/usr/bin:/bin");
    shell("mkdir bin queue && for name in sbatch squeue scancel; do "
          "ln -s '" SOURCE_FOLDER "/tests/cli/slurm-stand-in' bin/$name; done");
    shell(before);
    snprintf(text, sizeof text, "%s/bin:%s", here, first_path);
    setenv("PATH", text, 1);
    snprintf(text, sizeof text, "%s/queue", here);
    setenv("QUEUE", text, 1);
    setenv("LIMIT", time_limit, 1);
    free(here);
    quadlink("keygen", "lab.key");
}

static void jobs_are_replaced_before_their_limit_and_cancelled_on_ctrl_c(void **state) {
    (void)state;
    install_slurm(":", "2");
    write_program_job("command", "echo $QL_ID >>$QUEUE/runs; sleep 0.05\n" ANSWER, "",
                      ONE_REAL "search: {method: random, seed: 1, parallel: 3}\nstop: {evaluations: 1e6}\n");
    program *root =
        start_quadlink(WORDS(RUN, "--submit", "sbatch --comment 'a; $b'", "--submit-limit", "5"), NULL);
    await_text(root, "of the 11 nodes that --submit allows");
    await_text(root, "submitted Slurm job 1");
    shell("test $(stat -c %a \"o'ut/slurm.d\") = 700 && test $(stat -c %a \"o'ut/slurm.d/orders\") = 600");
    shell("grep -qxF 'a; $b' queue/1/words && ! grep -rF -e \"$(sed -n 's/^secret //p' lab.key)\" queue");
    await_text(root, "submitted Slurm job 2");
    shell("until grep -qE 'CANCELLED|TIMEOUT' queue/1/state; do sleep 0.02; done");
    send_signal(root, SIGINT);
    assert_contains(finish(root, 128 + SIGINT)->out, "--submit-limit 5");
    shell(QUEUE_IS_EMPTY " && test -z \"$(sort queue/runs | uniq -d)\"");
    assert_true(result_number("o'ut", "hosts_lost") == 0);
}

static void a_trial_that_is_cut_off_is_not_its_candidates_failure(void **state) {
    (void)state;
    install_slurm(":", "1");
    write_program_job(
        "command",
        "[ -z \"$SLURM_JOB_ID\" ] || { sleep 600 & echo $! >>$QUEUE/$SLURM_JOB_ID/trials; wait; "
        "exit 1; }\n" UNTIL_GO ANSWER,
        "", ONE_REAL "search: {population: 3, seed: 1}\nstop: {generations: 0}\n");
    program *root = start_quadlink(WORDS(RUN, "--submit", "sbatch", "--submit-limit", "1"), NULL);
    await_text(root, ") left");
    write_text_file("queue/go", "");
    assert_null(strstr(finish(root, 0)->err, "does not work"));
    assert_true(result_number("o'ut", "evaluations") == 3 && result_number("o'ut", "failures") == 0);
    shell(QUEUE_IS_EMPTY);
}

static void check_that_run_goes_on(const char *first_words, const char *last_words) {
    write_program_job("command", UNTIL_GO ANSWER, "", ONE_REAL "stop: {evaluations: 4}\n");
    program *root = start_quadlink(WORDS(RUN, "--submit", "sbatch"), NULL);
    await_text(root, "no more Slurm jobs are submitted");
    await_text(root, first_words);
    await_text(root, last_words);
    write_text_file("queue/go", "");
    finish(root, 0);
    assert_true(result_number("o'ut", "evaluations") == 4);
    assert_false(file_exists("o'ut/slurm.d"));
}

static void jobs_that_keep_failing_stop_the_submitting(void **state) {
    (void)state;
    install_slurm("touch queue/fail", "59");
    check_that_run_goes_on("ended as FAILED", "module: no such compiler");
}

static void a_refusal_stops_the_submitting(void **state) {
    (void)state;
    install_slurm("touch queue/refuse", "59");
    check_that_run_goes_on("sbatch failed", "invalid partition specified: nowhere");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--submit-limit", "2")->err, "needs --submit");
    assert_contains(quadlink_exits(2, "run", "job.yaml", "--submit", "sbatch job.sh")->err, "no script");
}

static void a_resume_takes_over_or_cancels_what_a_killed_root_left(void **state) {
    (void)state;
    install_slurm("touch queue/hold", "59");
    write_text_file("job.yaml", ONE_REAL "fitness: {builtin: sphere, cost: 1ms}\nstop: {generations: 1e9}\n");
    program *root = start_quadlink(WORDS(RUN, "--submit", "sbatch", "--submit-limit", "2"), NULL);
    await_text(root, "submitted Slurm job 2");
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
    root = start_quadlink(WORDS("resume", "o'ut", ON_LOOPBACK, "--submit", "sbatch", "--submit-limit", "2"),
                          NULL);
    await_text(root, "took over 2 Slurm jobs");
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
    root = start_quadlink(WORDS("resume", "o'ut"), NULL);
    await_text(root, "are cancelled when the run ends");
    shell("! { " QUEUE_IS_EMPTY "; }");
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    shell(QUEUE_IS_EMPTY " && test ! -e queue/3");
}

static void a_hanging_squeue_holds_nothing_up(void **state) {
    (void)state;
    install_slurm("touch queue/hold queue/hang", "59");
    write_program_job("command", "until [ -e $QUEUE/hangs ]; do sleep 0.02; done; rm -f $QUEUE/hang\n" ANSWER,
                      "", ONE_REAL "stop: {evaluations: 4}\n");
    assert_contains(quadlink(RUN, "--submit", "sbatch")->err, "--parallel 9");
    shell(QUEUE_IS_EMPTY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(jobs_are_replaced_before_their_limit_and_cancelled_on_ctrl_c),
        scratch_test(a_trial_that_is_cut_off_is_not_its_candidates_failure),
        scratch_test(jobs_that_keep_failing_stop_the_submitting),
        scratch_test(a_refusal_stops_the_submitting),
        scratch_test(a_resume_takes_over_or_cancels_what_a_killed_root_left),
        scratch_test(a_hanging_squeue_holds_nothing_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
