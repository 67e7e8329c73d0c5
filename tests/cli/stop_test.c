/* quadlink stop and quadlink cancel. */
#include "evaluations.h"

#include <signal.h>
#include <string.h>

#define JOB "parameters: {x: {real: [0, 1]}}\nstop: {evaluations: 12}\ntopology: chain:2"
/* Each start is logged. An evaluation that has a pipe "gate-ID" waits for a line from it. */
#define SCRIPT                                                                                               \
    "gate=$TMPDIR/../gate-$QL_ID; echo $QL_ID >>\"$TMPDIR/../starts\"; touch $QL_SCRATCH/f\n"                \
    "if [ -p $gate ]; then exec 3<>$gate; echo $QL_ID >\"$NEWS\"; read -r go <&3; fi\n"                      \
    "echo RESULT $QL_PARAM_x"

/* Both nodes, on two hosts, are in their first evaluation when it returns. */
static program *start_gated(const char *shares, long ids[2]) {
    open_news();
    shell("for id in $(seq 0 11); do mkfifo gate-$id; done");
    write_program_job("command", SCRIPT, ", retries: 2, keep: f", JOB);
    program *run =
        start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--hosts", "2", "--set", shares), NULL);
    ids[0] = next_news(true);
    ids[1] = next_news(true);
    /* Only those two gates stay, under other names. */
    shell("for id in $(cat starts); do mv gate-$id held-$id; done; rm gate-*");
    return run;
}

static void stop_lets_running_evaluations_finish_and_starts_no_more(void **state) {
    (void)state;
    for (const char *const *shares = WORDS("search.shares=balanced", "search.shares=equal"); *shares;
         shares++) {
        long ids[2];
        program *run = start_gated(*shares, ids);
        assert_contains(quadlink("stop", "out")->out, "starts no more evaluations");
        await_text(run, "asked to stop; waiting for the evaluations under way, 2 in all");
        quadlink("stop", "out");
        shell("for gate in held-*; do echo go >$gate; done");
        assert_contains(finish(run, 0)->out, "To resume:");
        assert_result_text("out", "status", "interrupted");
        assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"), 2);
        shell("[ $(wc -l <starts) = 2 ]");

        quadlink("resume", "out");
        shell("[ $(wc -l <starts) = 12 ]");
        quadlink("run", "job.yaml", "--out", "undisturbed");
        assert_same_result("out", "undisturbed");
        shell("rm -r out undisturbed starts held-* news");
    }
}

static void stop_ends_a_quick_search_at_once(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters: {x: {real: [0, 1]}}\nfitness: {builtin: sphere}\nstop: {time: 1h}");
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    await_text(run, ": generation ");
    assert_contains(quadlink_exits(2, "cancel", "out", "3")->err, "evaluation 3 is not running in out");
    quadlink("stop", "out");
    finish(run, 0);
    assert_result_text("out", "status", "interrupted");
    assert_contains(quadlink("resume", "out", "--set", "stop.time=1ms")->err, "resumed: after generation");
}

static void a_cancelled_evaluation_fails_and_is_never_tried_again(void **state) {
    (void)state;
    long ids[2];
    program *run = start_gated("search.shares=balanced", ids);
    assert_int_equal(ids[0] + ids[1], 1);
    assert_contains(quadlink_exits(2, "cancel", "out", "11")->err, "evaluation 11 is not running");
    assert_contains(quadlink("cancel", "out", "1")->out, "Evaluation 1 is cancelled");
    await_text(run, "evaluation 1 failed");
    assert_contains(quadlink_exits(2, "cancel", "out", "1")->err, "evaluation 1 is not running");
    /* The way out when a stopped run waits for an evaluation that hangs. */
    quadlink("stop", "out");
    quadlink("cancel", "out", "0");
    finish(run, 0);
    quadlink("resume", "out");

    json_t *rows = read_evaluations("out");
    assert_true(count_rows(rows, "status", "failed") == 2 && count_rows(rows, "status", "ok") == 10);
    assert_file_contains("out/failures/0.log", "it was cancelled with quadlink cancel");
    assert_file_contains("out/failures/1.log", "it was cancelled with quadlink cancel");
    shell("[ $(grep -cx '[01]' starts) = 2 ] && [ ! -e out/evaluations/0 ] && [ -e out/evaluations/2/f ]");
}

static void a_request_needs_a_living_run_and_never_reaches_a_later_one(void **state) {
    (void)state;
    assert_contains(quadlink_exits(2, "stop", "out")->err, "cannot open the run folder out");
    assert_contains(quadlink_exits(2, "cancel", "out", "1x")->err, "ID must be the number of an evaluation");
    long ids[2];
    program *run = start_gated("topology.linger=0s", ids);
    send_signal(run, SIGKILL);
    finish(run, -SIGKILL);
    await_orphans();
    assert_contains(quadlink_exits(2, "stop", "out")->err, "no run is going in out");
    shell("touch out/lock.d/1/ask-stop-0-1 && mkfifo gate-5");
    run = start_quadlink(WORDS("resume", "out"), NULL);
    assert_int_equal(next_news(true), 5);
    /* Any request that was waiting would have been served with this one. */
    quadlink("cancel", "out", "5");
    assert_null(strstr(finish(run, 0)->err, "asked to stop"));
    assert_result_text("out", "status", "finished");
    assert_contains(quadlink_exits(2, "cancel", "out", "0")->err, "no run is going in out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(stop_lets_running_evaluations_finish_and_starts_no_more),
        program_test(stop_ends_a_quick_search_at_once),
        program_test(a_cancelled_evaluation_fails_and_is_never_tried_again),
        program_test(a_request_needs_a_living_run_and_never_reaches_a_later_one),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
