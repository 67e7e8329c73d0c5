/* Failures that are not the candidate's fault, with real programs. tests/faults has many more, on modelled
 * hosts.
 */
#include "evaluations.h"

#include <quadlink/internal/trace.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLANE "parameters: {a: {integer: [0, 999]}, b: {integer: [0, 999]}}\n"
#define BOWL "echo RESULT $(((QL_PARAM_a - 300) * (QL_PARAM_a - 300) + QL_PARAM_b))"
#define FORTY PLANE "search: {seed: 1, population: 10}\nstop: {evaluations: 40}"

/* Puts a file's path into the environment, so that a program finds it from whatever folder it runs in. */
static void name_file(const char *variable, const char *name) {
    char *folder = getcwd(NULL, 0), *path = NULL;
    assert_true(asprintf(&path, "%s/../%s.%d", folder, name, getpid()) > 0);
    setenv(variable, path, 1);
    free(folder);
    free(path);
}

/* The host is the nearest ancestor that is named quadlink. */
#define KILL_HOST_IF(test)                                                                                   \
    "pid=$$; while [ " test " ] && pid=$(cut -d ' ' -f 4 /proc/$pid/stat); do\n"                             \
    "[ \"$(cat /proc/$pid/comm)\" = quadlink ] && kill -9 $pid && sleep 100; done\n"

static void assert_no_trace(void) {
    assert_same_result("out", "plain");
    assert_true(result_number("out", "failures") == 0 && !file_exists("out/failures"));
}

/* Trial 15 begins the outage, once. */
#define OUTAGE                                                                                               \
    "[ $QL_ID = 15 ] && mkdir \"$ONCE\" 2>/dev/null && touch \"$DOWN\"\n"                                    \
    "[ -e \"$DOWN\" ] && { echo no licence >&2; exit 1; }\n" BOWL

static void prepare_outage(void) {
    name_file("ONCE", "once");
    name_file("DOWN", "down");
    write_program_job("command", OUTAGE, "", FORTY);
    shell("mkdir \"$ONCE\"");
    quadlink("run", "job.yaml", "--out", "plain");
    assert_true(extra_runs("plain") == 0);
    shell("rmdir \"$ONCE\"");
}

static void an_outage_leaves_no_trace(void **state) {
    (void)state;
    prepare_outage();
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out"), NULL);
    await_text(run, "no licence; that host rests");
    shell("rm \"$DOWN\"");
    assert_contains(finish(run, 0)->err, "the program works again on host 0");
    shell("rmdir \"$ONCE\"");
    assert_no_trace();
}

static const char *stop_soon(void) {
    static char setting[40];
    snprintf(setting, sizeof setting, "stop.time=%.0fs", result_number("out", "seconds") + 3);
    return setting;
}

static void an_outage_that_lasts_ends_the_run_and_a_resume_loses_nothing(void **state) {
    (void)state;
    prepare_outage();
    assert_contains(run_job(1, "--set", "fitness.patience=100ms")->err, "has worked on no machine");
    assert_true(result_number("out", "failures") == 0);
    assert_contains(quadlink_exits(1, "resume", "out")->err, "no licence");
    assert_contains(quadlink("resume", "out", "--set", "fitness.patience=1h", "--set", stop_soon())->out,
                    "The time ran out while the program worked on no machine");
    shell("rm \"$DOWN\"");
    quadlink("resume", "out", "--set", "stop.time=null");
    shell("rmdir \"$ONCE\"");
    assert_no_trace();
}

/* It ends in the middle of the budget, or so late that one success is all that is left. */
static void an_outage_at_the_start_leaves_no_trace_either(void **state) {
    (void)state;
    static const char *const ends[] = {"25", "39"};
    name_file("ONCE", "once");
    write_program_job("command",
                      "[ $QL_ID = 0 ] && exec echo FAIL invalid\n[ $QL_ID = $END ] && mkdir -p \"$ONCE\"; [ "
                      "-e \"$ONCE\" ] || exec echo FAIL no licence\n" BOWL,
                      "", FORTY);
    setenv("END", "1", 1);
    quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1");
    for (size_t i = 0; i < 2; i++) {
        setenv("END", ends[i], 1);
        shell("rm -rf out \"$ONCE\"");
        assert_contains(run_job(0, "--topology", "tree:1")->err, "the search begins again");
        assert_same_result("out", "plain");
        assert_int_equal(json_array_size(read_evaluations("out")), 40);
        assert_true(result_number("out", "failures") == 1 &&
                    result_number("out", "nodes.0.evaluations") == 40);
        shell("[ $(ls out/failures) = 0.log ]");
    }
    shell("rmdir \"$ONCE\"");
}

/* The outage ends with trial 25, and the run is killed while it checks the failures before that. */
static void an_outage_at_the_start_is_found_out_after_a_resume_too(void **state) {
    (void)state;
    setenv("FATAL", "4000000000000", 1);
    name_file("ONCE", "once");
    write_program_job("command",
                      "[ $QL_ID = $END ] && mkdir -p \"$ONCE\"; [ -e \"$ONCE\" ] || exec echo FAIL no "
                      "licence\n" KILL_HOST_IF("$QL_ID -ge $FATAL") BOWL,
                      "", FORTY);
    setenv("END", "0", 1);
    quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1");
    shell("rmdir \"$ONCE\"");
    setenv("END", "29", 1);
    quadlink_exits(-SIGKILL, "run", "job.yaml", "--out", "out", "--topology", "tree:1");
    await_orphans();
    setenv("FATAL", "9000000000000", 1);
    assert_contains(quadlink("resume", "out")->err, "the search begins again");
    assert_no_trace();
    shell("rmdir \"$ONCE\"");
}

/* Holds the only licence for a moment, or does something else. As with a real one, a program that is killed
 * gives it up, which happens when the search begins again. Its job needs `in_place`, or the lock would be
 * noticed. */
#define USE_LICENCE_OR(otherwise)                                                                            \
    "exec 9<\"$LICENCE\"; flock -n 9 || { " otherwise "; }\nsleep ${HOLD:-0.03}; exec 9<&-\n"

static void offer_licence(void) {
    name_file("LICENCE", "licence");
    shell("touch \"$LICENCE\"");
}

static void fewer_licences_than_nodes_fail_no_candidate(void **state) {
    (void)state;
    offer_licence();
    write_program_job("command", USE_LICENCE_OR("sleep 0.01; exec echo FAIL no licence") BOWL,
                      ", in_place: true", PLANE "search: {seed: 1, population: 10}\nstop: {evaluations: 20}");
    quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1");
    run_job(0, "--topology", "tree:4");
    assert_no_trace();
    shell("rm -r out");
    run_job(0, "--topology", "tree:4", "--set", "search.model=steady-state");
    assert_true(result_number("out", "failures") == 0);
    shell("rm \"$LICENCE\"");
}

/* A quarter of the candidates take a licence and then fail, in the same words as one that gets none. The
 * first four do too, and keep it so long that all the rest of their generation are refused. */
static void a_lack_of_licences_is_found_out_even_if_it_is_worded_like_a_real_failure(void **state) {
    (void)state;
    offer_licence();
    write_program_job(
        "command",
        "[ $QL_ID -lt 4 ] && HOLD=0.2\n" USE_LICENCE_OR(
            "exec echo FAIL solver failed") "[ $QL_ID -lt 4 ] || [ $((QL_PARAM_a % 4)) = 0 ] && "
                                            "exec echo FAIL solver failed\n" BOWL,
        ", in_place: true", PLANE "search: {seed: 1, population: 16}\nstop: {evaluations: 64}");
    quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1");
    assert_contains(run_job(0, "--topology", "tree:4")->err, "seems to work for only 1 evaluation at a time");
    assert_same_result("out", "plain");
    assert_true(result_number("out", "failures") == result_number("plain", "failures"));
    shell("rm \"$LICENCE\"");
}

static void failures_are_told_apart_by_their_codes_and_not_by_other_numbers(void **state) {
    (void)state;
    static const char *const different[][2] = {
        {"solver exit code 2", "solver exit code 3"},
        {"returned non-zero exit status 2.", "returned non-zero exit status 3."},
        {"FlexLM Error -15: no", "FlexLM Error -4: no"},
        {"[Errno 2] no", "[Errno 28] no"},
        {"failed, rc=1", "failed, rc=11"}};
    static const char *const alike[][2] = {{"diverged at step 75", "diverged at step 69"},
                                           {"error 0.53 is large", "error 12.5 is large"},
                                           {"error 1e9, code 2", "error 2e9, code 2"},
                                           {"7 in /tmp/a1", "8 in /tmp/b"}};
    for (size_t i = 0; i < sizeof different / sizeof *different; i++)
        assert_true(ql_cause_digest(different[i][0]) != ql_cause_digest(different[i][1]));
    for (size_t i = 0; i < sizeof alike / sizeof *alike; i++)
        assert_true(ql_cause_digest(alike[i][0]) == ql_cause_digest(alike[i][1]));
}

static void a_check_gives_the_line_above_a_traceback_and_no_advice_that_cannot_help(void **state) {
    (void)state;
    write_program_job("command",
                      "printf '%s\\n' 'no licence' 'Traceback (most recent call last):' '  File' "
                      "'subprocess.CalledProcessError: status 3.' >&2; exit 1",
                      "", FORTY);
    assert_contains(quadlink_exits(1, "check", "job.yaml")->err,
                    "status 3. Before the traceback: no licence; another --seed");
    write_program_job("command", "./missing", "", FORTY);
    const char *said = quadlink_exits(1, "check", "job.yaml")->err;
    assert_contains(said, "could not start");
    assert_null(strstr(said, "--seed"));
}

static void a_control_leaves_no_folder_and_a_changed_script_is_named_plainly(void **state) {
    (void)state;
    write_text_file("wrap.sh", "mkdir run_$QL_ID; [ $QL_ID = 9 ] && exec echo FAIL invalid\n" BOWL);
    write_text_file("job.yaml", "fitness: {command: sh ./wrap.sh}\n" FORTY);
    run_job(0, "--topology", "tree:1");
    assert_true(result_number("out", "extra_runs.controls") > 0);
    shell("[ -d run_9 ] && ! ls | grep run_4000 && echo >>wrap.sh");
    const char *said = quadlink_exits(2, "resume", "out", "--set", "stop.evaluations=50")->err;
    assert_contains(said, "/wrap.sh (fitness.command)");
    assert_true(!strstr(said, "//") && !strstr(said, "/./"));
}

static void a_program_that_refuses_to_repeat_a_candidate_is_no_outage(void **state) {
    (void)state;
    name_file("CASES", "cases");
    write_program_job("command",
                      "set -e; mkdir -p \"$CASES\"; LC_ALL=C mkdir \"$CASES/$QL_PARAM_a-$QL_PARAM_b\"\n[ "
                      "$((QL_PARAM_a % 3)) = 0 ] && exec echo FAIL invalid\n" BOWL,
                      "", FORTY);
    assert_contains(run_job(0, "--set", "fitness.patience=1s")->err, "cannot run a candidate twice");
    shell("rm -r \"$CASES\"");
    json_t *rows = read_evaluations("out"), *row;
    size_t index;
    json_array_foreach(rows, index, row) {
        assert_string_equal(cell_text(row, "status"), (int)cell_number(row, "a") % 3 ? "ok" : "failed");
    }
}

static void use_stand_in_for_ssh(void) {
    name_file("QUADLINK_SSH", "ssh");
    write_text_file("ssh", "#!/bin/sh\nexport MACHINE=$1\nshift\nexec sh -c \"$*\"\n");
    shell("chmod +x ssh && mv ssh \"$QUADLINK_SSH\"");
}

static void bad_hosts_are_named_and_leave_no_trace(void **state) {
    (void)state;
    use_stand_in_for_ssh();
    write_program_job("command", "case $MACHINE in bad*) echo FAIL no numpy ;; *) " BOWL " ;; esac", "",
                      FORTY);
    quadlink("run", "job.yaml", "--out", "plain");
    const char *said = run_job(0, "--ssh", "good,bad1,bad2", "--topology", "tree:4")->err;
    assert_contains(said, "(bad1): no numpy");
    assert_contains(said, "(bad2): no numpy");
    assert_no_trace();
    shell("rm \"$QUADLINK_SSH\"");
}

static void a_retry_goes_to_another_host_and_a_failure_names_its_machine(void **state) {
    (void)state;
    use_stand_in_for_ssh();
    write_program_job("command",
                      "[ $QL_ID = 3 ] || exec " BOWL
                      "\necho FAIL try $QL_RETRY on node $QL_NODE; echo $QL_RETRY $QL_NODE >>\"$TRIES\"",
                      ", retries: 1", FORTY);
    name_file("TRIES", "tries");
    assert_contains(run_job(0, "--ssh", "other", "--topology", "tree:2")->err,
                    "evaluation 3 failed on host ");
    assert_file_contains("out/failures/3.log", "\nmachine: host ");
    shell("[ $(cut -d ' ' -f 2 \"$TRIES\" | uniq | wc -l) = $(wc -l <\"$TRIES\") ] && grep -q '^1' "
          "\"$TRIES\" && rm \"$TRIES\" \"$QUADLINK_SSH\"");
}

static void a_kill_from_outside_is_tried_again_and_one_that_recurs_is_a_failure(void **state) {
    (void)state;
    name_file("ONCE", "once");
    write_program_job("command",
                      "[ $QL_PARAM_n = 7 ] && mkdir \"$ONCE\" 2>/dev/null && kill -9 $$\n[ $QL_PARAM_n = 2 ] "
                      "&& kill -9 $$\n"
                      "echo RESULT $(((QL_PARAM_n - 7) * (QL_PARAM_n - 7)))",
                      "", "parameters: {n: {integer: [1, 10]}}");
    run_job(0, "--quiet");
    shell("rmdir \"$ONCE\"");
    assert_true(result_number("out", "best.params.n") == 7 && result_number("out", "failures") == 1);
    assert_true(result_number("out", "extra_runs.repeats") == 3);
}

/* Gives the number of times that the root died. */
static int run_past_killer(const char *hosts) {
    write_program_job("command", KILL_HOST_IF("$QL_ID = 5") BOWL, "",
                      PLANE "search: {seed: 1, population: 12}\nstop: {generations: 0}\ntopology: tree:4");
    for (int deaths = 0;; deaths++) {
        assert_true(deaths <= 4);
        program *run =
            start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--resume", "--hosts", hosts), NULL);
        siginfo_t ending;
        assert_int_equal(waitid(P_PID, (id_t)run->pid, &ending, WEXITED | WNOWAIT), 0);
        finish(run, ending.si_code == CLD_KILLED ? -SIGKILL : 0);
        await_orphans();
        if (ending.si_code == CLD_KILLED)
            continue;
        assert_true(result_number("out", "evaluations") == 12 && result_number("out", "failures") == 1);
        assert_file_contains("out/failures/5.log", "its host was lost");
        shell("rm -r out");
        return deaths;
    }
}

static void a_candidate_that_kills_its_host_fails(void **state) {
    (void)state;
    assert_in_range(run_past_killer("4"), 0, 1);
    assert_in_range(run_past_killer("1"), 3, 4);
}

static void checks_add_little_where_candidates_truly_fail(void **state) {
    (void)state;
    static const char *const causes[] = {
        "mesh $n is too coarse", "$(echo $n | tr 0-9 a-j) is no good",
        "see $(echo $id$QL_NODE$$ | tr 0-9 a-j)$((tries += 1))x$(echo \" $tries\" | tr 0-9 a-j)"};
    for (size_t i = 0; i < 3; i++) {
        char script[300];
        snprintf(
            script, sizeof script,
            "while %s; do [ $((n %% 10)) -lt 3 ] && echo FAIL %s || echo RESULT $((n / 10 %% 1000)); done",
            NEXT_CANDIDATE, causes[i]);
        write_program_job("worker", script, "",
                          "parameters: {n: {integer: [0, 999999]}}\nsearch: {seed: 1, method: de}\nstop: "
                          "{evaluations: 600}");
        run_job(0, "--hosts", "2", "--topology", "tree:4");
        assert_in_range(result_number("out", "failures"), 140, 220);
        assert_in_range(extra_runs("out"), 1, 29);
        shell("rm -r out");
    }
}

static void a_small_valid_corner_is_found_but_a_program_that_cannot_start_ends_early(void **state) {
    (void)state;
    static const char *const scripts[] = {
        "[ $((QL_PARAM_a + QL_PARAM_b)) -gt 200 ] && echo FAIL invalid || " BOWL,
        "[ $((QL_PARAM_a + QL_PARAM_b)) -gt 200 ] && exit 1; " BOWL};
    for (size_t i = 0; i < 2; i++) {
        write_program_job("command", scripts[i], "", PLANE "search: {seed: 7}\nstop: {evaluations: 160}");
        run_job(0, "--quiet");
        json_t *rows = read_evaluations("out");
        for (size_t row = 0; row < 32; row++)
            assert_string_equal(cell_text(json_array_get(rows, row), "status"), "failed");
        shell("rm -r out");
    }
    write_program_job("command", "./missing", "", PLANE "stop: {evaluations: 300}");
    assert_contains(run_job(1, "--quiet")->err, "every evaluation failed (32 in all)");
}

static void progress_names_what_it_waits_for(void **state) {
    (void)state;
    write_program_job("command", "[ $QL_ID = 5 ] && sleep 1000; " BOWL, "", FORTY);
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--topology", "tree:2"), NULL);
    await_text(run, "waiting for evaluation 5, which has run for ");
    send_signal(run, SIGINT);
    finish(run, 128 + SIGINT);
}

static void failures_can_be_tried_again_at_no_cost_to_the_budget(void **state) {
    (void)state;
    static const char *const models[] = {"search.model=global", "search.model=steady-state"};
    write_program_job("command",
                      "[ $((QL_PARAM_n % 2)) = 1 ] && [ $QL_PARAM_n -ge $FROM ] && echo FAIL odd || echo "
                      "RESULT $((QL_PARAM_n % 2 ? -QL_PARAM_n : 0))",
                      "", ONE_INTEGER "search: {seed: 1, population: 10}\nstop: {evaluations: 35}");
    for (size_t i = 0; i < 2; i++) {
        setenv("FROM", "0", 1);
        run_job(0, "--set", models[i]);
        double failures = result_number("out", "failures");
        assert_true(failures > 2 && result_number("out", "best.values.fitness") == 0);

        static const char *const limits[] = {"50", "100"};
        for (size_t round = 0; round < 2; round++) {
            setenv("FROM", limits[round], 1);
            quadlink("resume", "out", "--retry-failed");
            json_t *rows = read_evaluations("out");
            assert_true(result_number("out", "evaluations") == 35 &&
                        result_number("out", "failures") < failures);
            assert_true((double)count_rows(rows, "status", "failed") ==
                        (failures = result_number("out", "failures")));
            assert_int_equal(json_array_size(rows) - count_rows(rows, "status", "retried"), 35);
        }
        double best = result_number("out", "best.values.fitness");
        assert_true(failures == 0 && best < -50);
        quadlink("resume", "out", "--set", "stop.evaluations=50");
        assert_true(result_number("out", "failures") == 0 &&
                    result_number("out", "best.values.fitness") <= best);
        assert_true(result_number("out", "evaluations") == 50);
        shell("! grep -q first_failure out/result.json && rm -r out");
    }
    run_job(0, "--set", "fitness={builtin: sphere}", "--set", "parameters={x: {real: [0, 1]}}");
    assert_contains(quadlink_exits(2, "resume", "out", "--retry-failed")->err, "only an expensive fitness");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(an_outage_leaves_no_trace),
        program_test(an_outage_that_lasts_ends_the_run_and_a_resume_loses_nothing),
        program_test(an_outage_at_the_start_leaves_no_trace_either),
        program_test(an_outage_at_the_start_is_found_out_after_a_resume_too),
        program_test(fewer_licences_than_nodes_fail_no_candidate),
        program_test(a_lack_of_licences_is_found_out_even_if_it_is_worded_like_a_real_failure),
        cmocka_unit_test(failures_are_told_apart_by_their_codes_and_not_by_other_numbers),
        program_test(a_check_gives_the_line_above_a_traceback_and_no_advice_that_cannot_help),
        program_test(a_control_leaves_no_folder_and_a_changed_script_is_named_plainly),
        program_test(a_program_that_refuses_to_repeat_a_candidate_is_no_outage),
        program_test(bad_hosts_are_named_and_leave_no_trace),
        program_test(a_retry_goes_to_another_host_and_a_failure_names_its_machine),
        program_test(a_kill_from_outside_is_tried_again_and_one_that_recurs_is_a_failure),
        program_test(a_candidate_that_kills_its_host_fails),
        program_test(checks_add_little_where_candidates_truly_fail),
        program_test(a_small_valid_corner_is_found_but_a_program_that_cannot_start_ends_early),
        program_test(progress_names_what_it_waits_for),
        program_test(failures_can_be_tried_again_at_no_cost_to_the_budget),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
