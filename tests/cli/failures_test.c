/* Commands and workers that go wrong, and runs that are stopped while they work. */
#include "evaluations.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A program that is meant to answer must do so within this, even on a busy machine. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define TIMEOUT "6s"
#else
#define TIMEOUT "3s"
#endif

#define ONE_REAL "parameters: {x: {real: [0, 1]}}\n"

static void values_that_are_not_finite_are_failures_and_rank_last(void **state) {
    (void)state;
    write_program_job("command",
                      "case $QL_ID in 0) echo RESULT nan ;; 1) echo RESULT inf ;; 2) echo RESULT -1e999 ;; "
                      "*) echo RESULT -1 ;; esac",
                      "", ONE_REAL "stop: {evaluations: 6}");
    for (int maximize = 0; maximize < 2; maximize++) {
        program *run = run_job(
            0, "--set", maximize ? "fitness.objectives={f: maximize}" : "fitness.objectives={f: minimize}");
        assert_true(result_number("out", "best.values.f") == -1 && result_number("out", "failures") == 3);
        assert_contains(run->out, "The first failure, id 0: RESULT gives f as nan, which is not finite");
        assert_null(strstr(run->out, "depends on timing"));
        shell("rm -r out");
    }
}

static void a_failing_program_leaves_its_stderr_and_the_run_goes_on(void **state) {
    (void)state;
    write_program_job("command",
                      "echo RESULT -$QL_PARAM_n; [ $QL_PARAM_n -le 80 ] || { echo \"$QL_PARAM_n is too "
                      "large\" >&2; exit 1; }",
                      "", ONE_INTEGER "stop: {evaluations: 50}");
    assert_contains(run_job(0, "--quiet")->out, "The logs of failures are in out/failures/");
    json_t *rows = read_evaluations("out"), *row;
    size_t index, failures = count_rows(rows, "status", "failed");
    assert_true(failures > 0 && result_number("out", "failures") == (double)failures);
    assert_true(result_number("out", "best.values.fitness") >= -80);
    json_array_foreach(rows, index, row) {
        char log[64], words[64];
        snprintf(log, sizeof log, "out/failures/%s.log", cell_text(row, "id"));
        snprintf(words, sizeof words, "stderr:\n%s is too large", cell_text(row, "n"));
        assert_int_equal(file_exists(log), cell_number(row, "n") > 80);
        if (file_exists(log))
            assert_file_contains(log, words);
    }
}

static void when_everything_fails_the_run_stops_early_and_resumes_once_mended(void **state) {
    (void)state;
    write_program_job("command",
                      "[ -e licence ] || { echo no licence >&2; exit 3; }; echo RESULT $QL_PARAM_x", "",
                      ONE_REAL "stop: {evaluations: 200}");
    assert_contains(run_job(1, "--quiet")->err,
                    "id 0: the command exited with status 3; its last line was: no licence");
    assert_result_text("out", "status", "failed");
    assert_true(result_number("out", "evaluations") == 128);
    write_text_file("licence", "");
    quadlink("resume", "out");
    quadlink("run", "job.yaml", "--out", "plain");
    assert_same_result("out", "plain");
    shell("! grep -q first_failure out/result.json && ! [ -e out/failures ]");
}

static void each_bad_answer_has_its_own_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"command", "echo 0.5", "printed no line such as RESULT 1.5; its last line was: 0.5"},
        {"command", "echo RESULT 0,5", "use a decimal point"},
        {"command", "echo RESULT 1.5kg g=0", "\"1.5kg\", which is not a number"},
        {"command", "echo RESULT 1", "lacks g, which is one of the job's constraints"},
        {"command", "echo RESULT 1 2", "has \"2\" where it needs a name and a value"},
        {"command", "echo RESULT 1 g=1 g=2", "gives g twice"},
        {"command", "echo RESULT 1 g=0 sites=1", "candidate's 2 letters"},
        {"command", "echo FAIL mesh did not converge; exit 1", "failed: mesh did not converge"},
        {"command", "printf 'FAIL \\033[2J\\377'", "failed: ?"},
        {"command", "kill -SEGV $$", "ended by signal 11"},
        {"command", "printf 'RESULT 1 g=0 a=%01048562d\\n' 0", "limit of 1 MiB"},
        {"worker", "read -r line; exit 4", "exited with status 4 before it answered"},
        {"worker", "read -r line; printf 'RESULT 1 g=0\\nRESULT 2 g=0\\n'; cat", "out of turn"},
        {"worker", "echo RESULT 1 g=0; sleep 600", "out of turn"},
    };
    static const char parameters[] = "parameters: {s: {sequence: AB, length: 2}}";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_program_job(cases[i][0], cases[i][1], ", constraints: [g]", parameters);
        assert_contains(quadlink_exits(1, "check", "job.yaml")->err, cases[i][2]);
    }
    write_program_job("command", "printf 'RESULT 1 g=0 a=%01048561d\\n' 0", ", constraints: [g]", parameters);
    quadlink("check", "job.yaml");
    write_program_job("worker", "sleep 600", ", timeout: 10ms", parameters);
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err, "without reading stdin");
}

static void a_failure_is_tried_again_and_counts_once(void **state) {
    (void)state;
    write_program_job("command",
                      "echo $QL_SEED $QL_RETRY >>tries; [ $QL_RETRY -ge $((QL_ID % 4)) ] && echo RESULT 1",
                      ", retries: 2", ONE_REAL "stop: {evaluations: 4}");
    run_job(0, "--quiet");
    assert_true(result_number("out", "evaluations") == 4 && result_number("out", "failures") == 1);
    shell("[ $(cut -d ' ' -f 1 tries | sort -u | wc -l) = 4 ] && [ $(grep -c ' 2$' tries) -ge 2 ] && ! grep "
          "-q ' 3$' tries");
}

static void a_worker_that_ends_between_candidates_costs_none(void **state) {
    (void)state;
    write_program_job("worker", "read -r line; echo RESULT 1; exit 1", "",
                      ONE_REAL "stop: {evaluations: 12}");
    run_job(0, "--quiet");
    assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"), 12);
}

/* What a candidate does follows from its parameter, so the right outcome is known. A hang resists SIGTERM,
 * and has children inside and outside its process group. A worker leaves no daemon after an answer, since a
 * later candidate may kill the warden that would end it. */
#define HOSTILITIES                                                                                          \
    "case $n in\n"                                                                                           \
    "0) kill -SEGV $$ ;;\n"                                                                                  \
    "1) echo RESULT NaN ;;\n"                                                                                \
    "2) printf '\\377\\0 RESULT\\nRESULT }{\\n' ;;\n"                                                        \
    "3) setsid sleep 600 & trap '' TERM; sleep 600 & wait ;;\n"                                              \
    "4) printf 'RESULT '; head -c 100000000 /dev/zero; echo ;;\n"                                            \
    "5) kill -KILL $PPID; sleep 600 ;;\n"                                                                    \
    "6) head -c 50000000 /dev/zero >&2; yes some log | head -c 50000000; echo; echo RESULT $n ;;\n"          \
    "7) [ -z \"$QL_ID\" ] || { setsid sleep 600 & }; echo RESULT $n ;;\n"                                    \
    "*) echo RESULT $n ;;\n"                                                                                 \
    "esac"

static long peak_kilobytes_of_children(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

static void a_hostile_program_gives_the_right_result_in_bounded_memory(void **state) {
    (void)state;
    static const char search[] =
        "parameters: {n: {integer: [0, 11]}}\nstop: {evaluations: 12}\ntopology: tree:3";
    long usual = peak_kilobytes_of_children();
    write_program_job("command", "n=$QL_PARAM_n\n" HOSTILITIES, ", timeout: " TIMEOUT, search);
    write_text_file("serve.sh", "while " NEXT_CANDIDATE "; do " HOSTILITIES "; done");
    program *runs[] = {start_quadlink(WORDS("run", "job.yaml", "--out", "command"), NULL),
                       start_quadlink(WORDS("run", "job.yaml", "--out", "worker", "--set",
                                            "fitness.command=null", "--set", "fitness.worker=. ./serve.sh"),
                                      NULL)};
    for (int i = 0; i < 2; i++) {
        const char *folder = i ? "worker" : "command";
        assert_contains(finish(runs[i], 0)->out,
                        "depends on timing as well as the seed, because an evaluation ran out of time");
        assert_true(result_number(folder, "best.values.fitness") == 6);
        assert_true(result_number(folder, "evaluations") == 12 && result_number(folder, "failures") == 6);
        assert_int_equal(count_rows(read_evaluations(folder), "status", "timeout"), 1);
    }
    assert_in_range(peak_kilobytes_of_children(), 0, usual + 40000);
    shell("[ $(cat command/failures/* worker/failures/* | wc -c) -lt 200000 ]");
    assert_contains(quadlink("resume", "command", "--json")->out, "fitness.timeout");
    await_orphans(); /* those of the wardens that were killed */
}

/* Candidates 0 and 1 end at once. The next two tell their process group, and then wait. */
static program *start_and_await_stall(const char *const *arguments, const char *on_signal) {
    char script[256];
    snprintf(script, sizeof script,
             "if [ $QL_ID -gt 1 ] && [ ! -e calm ]; then %s setsid sleep 600 & echo $$ >\"$NEWS\"; wait; fi\n"
             "echo RESULT $QL_PARAM_x",
             on_signal);
    write_program_job("command", script, "",
                      ONE_REAL "search: {seed: 1, population: 4}\nstop: {evaluations: 8}\ntopology: tree:2");
    return start_quadlink(arguments, NULL);
}

static void assert_resumes_without_failures(void) {
    write_text_file("calm", "");
    quadlink("resume", "out");
    quadlink("run", "job.yaml", "--out", "plain");
    assert_same_result("out", "plain");
    assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"), 8);
    shell("rm -r out plain calm");
}

static void ctrl_c_saves_and_leaves_no_process(void **state) {
    (void)state;
    open_news();
    program *run = start_and_await_stall(WORDS("run", "job.yaml", "--out", "out", "--hosts", "2"), "");
    next_news(true);
    next_news(true);
    send_signal(run, SIGINT);
    assert_contains(finish(run, 128 + SIGINT)->out, "resume out");
    assert_contains(run->out, "Best fitness");
    assert_no_orphans();
    assert_resumes_without_failures();
}

static void nothing_outlives_a_host_that_is_killed(void **state) {
    (void)state;
    open_news();
    program *run = start_and_await_stall(
        WORDS("run", "job.yaml", "--out", "out", "--hosts", "2", "--set", "topology.linger=0s"),
        "trap '' TERM;");
    next_news(true);
    next_news(true);
    send_signal(run, SIGKILL);
    finish(run, -SIGKILL);
    await_orphans();
    assert_resumes_without_failures();
}

static void evaluations_that_are_signalled_with_their_host_are_redone(void **state) {
    (void)state;
    /* The last two hide the signal, and so are known only by their warden's having had it too. */
    static const char *const reactions[] = {"", "trap 'exit 1' TERM;", "trap 'echo RESULT -1; exit' TERM;"};
    open_news();
    for (size_t i = 0; i < sizeof reactions / sizeof *reactions; i++) {
        program *run = start_and_await_stall(WORDS("run", "job.yaml", "--out", "out"), reactions[i]);
        pid_t groups[2], wardens[2];
        for (size_t node = 0; node < 2; node++)
            groups[node] = (pid_t)next_news(true);
        assert_int_equal(children_of(run->pid, wardens, 2), 2);
        for (size_t node = 0; node < 2 && i > 0; node++)
            assert_int_equal(kill(wardens[node], SIGTERM), 0);
        for (size_t node = 0; node < 2; node++)
            assert_int_equal(kill(-groups[node], SIGTERM), 0);
        /* The worst order: the host hears last, once its evaluations are dead. */
        while (kill(groups[0], 0) == 0 || kill(groups[1], 0) == 0)
            sched_yield();
        send_signal(run, SIGTERM);
        finish(run, 128 + SIGTERM);
        assert_true(result_number("out", "failures") == 0 && result_number("out", "evaluations") == 2);
        assert_resumes_without_failures();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(values_that_are_not_finite_are_failures_and_rank_last),
        program_test(a_failing_program_leaves_its_stderr_and_the_run_goes_on),
        program_test(when_everything_fails_the_run_stops_early_and_resumes_once_mended),
        program_test(each_bad_answer_has_its_own_cause),
        program_test(a_failure_is_tried_again_and_counts_once),
        program_test(a_worker_that_ends_between_candidates_costs_none),
        program_test(a_hostile_program_gives_the_right_result_in_bounded_memory),
        program_test(ctrl_c_saves_and_leaves_no_process),
        program_test(nothing_outlives_a_host_that_is_killed),
        program_test(evaluations_that_are_signalled_with_their_host_are_redone),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
