/* Which run may write to a folder, and what becomes of one that loses it. */
#include "evaluations.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* Evaluation 2 waits for as long as the pipe "gate" exists and nothing is written to it. */
static program *start_until_gate(void) {
    open_news();
    shell("mkfifo gate");
    write_program_job(
        "command",
        "gate=$TMPDIR/../gate; echo $QL_ID >$QL_SCRATCH/f\n"
        "if [ $QL_ID = 2 -a -p $gate ]; then exec 3<>$gate; echo 2 >\"$NEWS\"; read -r go <&3; fi\n"
        "echo RESULT $QL_PARAM_x",
        ", keep: f", "parameters: {x: {real: [0, 1]}}\nstop: {evaluations: 6}\ntopology: tree:1");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    assert_int_equal(next_news(true), 2);
    return run;
}

static void pretend_root_is_elsewhere(void) {
    shell("echo 'far-away another-boot/1 1 3' 1<>out/lock.d/1/root");
}

static void assert_resumes_at_once(const char *folder) {
    assert_null(strstr(quadlink("resume", folder)->err, "waiting up to"));
    assert_int_equal(json_array_size(read_evaluations(folder)), 6);
}

static void a_living_run_is_refused_without_the_help_of_a_lock(void **state) {
    (void)state;
    program *run = start_until_gate();
    shell("rm out/lock");
    assert_contains(quadlink_exits(2, "resume", "out")->err, "out is in use by a run that is still going");
    send_signal(run, SIGSTOP);
    assert_contains(quadlink_exits(2, "resume", "out")->err, "out is in use by a run that is still going");
    send_signal(run, SIGCONT);
    pretend_root_is_elsewhere();
    assert_contains(quadlink_exits(2, "resume", "out")->err, "as process 1 on far-away");
    shell("echo go >gate");
    finish(run, 0);
    assert_false(file_exists("out/lock.d"));
}

static void a_lock_that_outlives_its_root_keeps_nobody_out(void **state) {
    (void)state;
    program *run = start_until_gate();
    send_signal(run, SIGKILL);
    /* It stays a zombie, as under a parent that is busy. */
    assert_int_equal(waitid(P_PID, (id_t)run->pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    int lock = open("out/lock", O_RDWR | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    shell("rm gate");
    assert_resumes_at_once("out");
    assert_resumes_at_once("out");
    close(lock);
    finish(run, -SIGKILL);
    await_orphans();
}

static void a_run_that_holds_only_the_lock_is_refused(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT 1", "", ONE_INTEGER "stop: {evaluations: 1}");
    run_job(0, "--quiet");
    int lock = open("out/lock", O_RDWR | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_contains(quadlink_exits(2, "resume", "out")->err, "has locked out/lock");
    close(lock);
}

static void a_copy_of_a_living_runs_folder_is_free(void **state) {
    (void)state;
    program *run = start_until_gate();
    shell("cp -a out copy && mv gate held");
    assert_resumes_at_once("copy");
    shell("echo go >held");
    finish(run, 0);
    assert_same_result("out", "copy");
}

static void a_root_that_thaws_leaves_its_successors_work_alone(void **state) {
    (void)state;
    program *run = start_until_gate();
    send_signal(run, SIGSTOP);
    pretend_root_is_elsewhere();
    shell("echo go >gate && rm gate");
    /* The frozen root may be in the middle of a write to a file that it has open. */
    int journal = open("out/journal", O_WRONLY | O_CLOEXEC);

    program *impatient = start_quadlink(WORDS("resume", "out"), NULL);
    await_text(impatient, "out was in use on far-away; waiting up to 10 s");
    send_signal(impatient, SIGINT);
    finish(impatient, 128 + SIGINT);
    quadlink("resume", "out");
    shell("cp -a out before");

    assert_int_equal(write(journal, "late", 4), 4);
    close(journal);
    send_signal(run, SIGCONT);
    assert_contains(finish(run, 1)->err, "another run has taken over out");
    assert_null(strstr(run->out, "To resume"));
    shell("diff -r before out");
    quadlink("run", "job.yaml", "--out", "undisturbed");
    assert_same_result("out", "undisturbed");
}

static void of_several_resumes_at_once_only_one_runs(void **state) {
    (void)state;
    enum { RIVALS = 4 };
    program *run = start_until_gate(), *rivals[RIVALS];
    send_signal(run, SIGKILL);
    finish(run, -SIGKILL);
    await_orphans();
    for (size_t i = 0; i < RIVALS; i++)
        rivals[i] = start_quadlink(WORDS("resume", "out", "--quiet"), NULL);
    next_news(true);
    program *winner = NULL;
    for (size_t ended = 0; ended < RIVALS - 1; ended++) {
        siginfo_t ending;
        assert_int_equal(waitid(P_ALL, 0, &ending, WEXITED | WNOWAIT), 0);
        for (size_t i = 0; i < RIVALS; i++)
            if (rivals[i]->pid == ending.si_pid)
                assert_contains(finish(rivals[i], 2)->err, "out is in use");
    }
    for (size_t i = 0; i < RIVALS; i++)
        winner = rivals[i]->status == 2 ? winner : rivals[i];
    shell("echo go >gate");
    finish(winner, 0);
    assert_int_equal(json_array_size(read_evaluations("out")), 6);
}

/* No evaluation ends meanwhile, so no write that fails can be what tells the run. */
static void a_folder_that_goes_ends_the_run_with_its_best(void **state) {
    (void)state;
    const char *const *ways = WORDS("mv out moved", "rm -r out", "rm -r out/*",
                                    "mv out old && cp -a old out && cp -a old expected");
    for (const char *const *way = ways; *way; way++) {
        program *run = start_until_gate();
        shell(*way);
        assert_contains(finish(run, 1)->err, "the run folder out was deleted, moved or replaced");
        assert_contains(run->out, "Best");
        assert_null(strstr(run->out, "To resume"));
        shell("[ ! -e out/result.json ] && { [ ! -e expected ] || diff -r expected out; } && rm -rf out gate "
              "news");
    }
    assert_resumes_at_once("moved");
}

static void a_quick_search_notices_too(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters: {x: {real: [0, 1]}}\nfitness: {builtin: sphere}\nstop: {time: 1h}");
    program *run =
        start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--checkpoint-every", "1h", "--json"), NULL);
    await_text(run, ": generation ");
    shell("rm -r out");
    assert_contains(finish(run, 1)->out, "\"params\"");
    assert_contains(run->out, "was deleted");
    assert_false(file_exists("out"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(a_living_run_is_refused_without_the_help_of_a_lock),
        program_test(a_lock_that_outlives_its_root_keeps_nobody_out),
        program_test(a_run_that_holds_only_the_lock_is_refused),
        program_test(a_copy_of_a_living_runs_folder_is_free),
        program_test(a_root_that_thaws_leaves_its_successors_work_alone),
        program_test(of_several_resumes_at_once_only_one_runs),
        program_test(a_folder_that_goes_ends_the_run_with_its_best),
        program_test(a_quick_search_notices_too),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
