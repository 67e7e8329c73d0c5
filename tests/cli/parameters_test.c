/* Steps, listed values, booleans, conditions and bounds, from the job to every output. */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It has 2 * (1 + 2 * (1 + 3)) candidates. */
#define NESTED                                                                                               \
    "parameters:\n"                                                                                          \
    "  pitch: {real: [0.6, 0.7], step: 0.1}\n"                                                               \
    "  damped: {boolean: true}\n"                                                                            \
    "  cap: {values: [0.47, 1, 2.2], when: damped and ribs >= 8}\n"                                          \
    "  ribs: {integer: [0, 12], step: 4, when: damped}\n"
enum { NESTED_CANDIDATES = 18 };

/* Scores only what agrees between the environment and the JSON. */
#define NESTED_SCRIPT                                                                                        \
    "read -r line\n"                                                                                         \
    "case $line in *'\"damped\": '$QL_PARAM_damped*) ;; *) exit 1;; esac\n"                                  \
    "case $line in *'\"pitch\": '$QL_PARAM_pitch,*) ;; *) exit 1;; esac\n"                                   \
    "case $line in *cap*) printenv QL_PARAM_cap;; *) ! printenv QL_PARAM_cap;; esac || exit 1\n"             \
    "awk \"BEGIN { print \\\"RESULT\\\", -$QL_PARAM_pitch - 0$QL_PARAM_ribs / 4 + ($QL_PARAM_cap - 1)^2 "    \
    "}\"\n"

static void each_method_tries_each_candidate_once(void **state) {
    (void)state;
    static const char *const methods[] = {"ga", "cmaes", "de"};
    write_program_job("command", NESTED_SCRIPT, "", NESTED "stop: {evaluations: 100}\n");
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        char method[32];
        snprintf(method, sizeof method, "search.method=%s", methods[i]);
        program *run =
            quadlink("run", "job.yaml", "--out", methods[i], "--set", method, "--set", "search.population=6");
        assert_result_text(methods[i], "stopped_by", "exhausted");
        assert_contains(run->out, "  pitch: 0.7\n  damped: true\n  cap: 1\n  ribs: 12\n"
                                  "On a bound: ribs is at the high end of the range, 12.\nA wider range");
        assert_contains(run->out, "\nImportance: damped ");
        assert_null(strstr(run->err, "QL_PARAM"));
        assert_result_text(methods[i], "on_bound.0.parameter", "ribs");
        json_t *rows = read_evaluations(methods[i]);
        assert_int_equal(json_array_size(rows), NESTED_CANDIDATES);
        assert_int_equal(count_rows(rows, "status", "ok"), NESTED_CANDIDATES);
        assert_int_equal(count_rows(rows, "pitch", "0.7"), NESTED_CANDIDATES / 2);
        assert_int_equal(count_rows(rows, "damped", "false"), 2);
        assert_int_equal(count_rows(rows, "ribs", ""), 2);
        assert_int_equal(count_rows(rows, "cap", ""), 6);
    }
    assert_file_contains("ga/report.html", "“ribs” at the high end of its range, 12.");
    assert_contains(run_job(0, "--set", "search.start=ga/evaluations.csv")->err, "start: 18 candidates");
}

static void a_table_needs_only_the_active_cells(void **state) {
    (void)state;
    write_text_file("job.yaml", NESTED
                    "fitness: {builtin: sphere}\nsearch: {start: known.csv}\nstop: {generations: 0}\n");
    write_text_file("known.csv",
                    "pitch,damped,cap,ribs\n0.6,FALSE,,\n0.6,0,NA,4\n0.7000000000000001,True,1,8\n");
    assert_contains(run_job(0, "--topology", "tree:1")->err, "start: 2 distinct candidates");
    json_t *result = read_result("out"), *expected = json_pack("{sf sb}", "pitch", 0.6, "damped", false);
    assert_true(json_equal(json_object_get(json_object_get(result, "best"), "params"), expected));
    json_decref(result);
    json_decref(expected);
    write_text_file("known.csv", "pitch,damped,cap,ribs\n0.6,true,,8\n");
    assert_contains(quadlink_exits(2, "check", "job.yaml")->err,
                    "row 1, parameter \"cap\": the cell is empty");
}

static void inactive_parameters_are_not_a_sign_of_no_effect(void **state) {
    (void)state;
    write_program_job("command", "echo RESULT 1\n", "",
                      "parameters: {n: {integer: [1, 1]}, x: {real: [0, 1], when: n > 5}}\n");
    run_job(0, "--topology", "tree:1");
    assert_true(result_number("out", "evaluations") == 1);
    char *result = read_run_file("out", "result.json");
    assert_null(strstr(result, "no_effect"));
    free(result);
}

static void a_front_is_the_same_on_any_placement_and_through_a_resume(void **state) {
    (void)state;
    write_text_file("job.yaml",
                    "parameters:\n"
                    "  a: {real: [0, 1], step: 0.05}\n"
                    "  b: {values: [0, 0.1, 0.5, 1], count: 2}\n"
                    "  c: {real: [0, 1], step: 0.25, when: a > 0.5}\n"
                    "fitness: {builtin: zdt1}\nsearch: {seed: 2, population: 40}\nstop: {generations: 40}\n");
    assert_contains(quadlink("run", "job.yaml", "--out", "plain", "--topology", "tree:1")->out,
                    "On a bound: 2 values of b are at the low end of the range, 0.\nOn a bound: c is");
    assert_true(result_number("plain", "front.size") == 21);
    assert_file_contains("plain/front.csv", "0.35,0 0,,0.35,");
    assert_file_contains("plain/front.csv", "0.7,0 0,0,0.7,");
    run_job(0, "--topology", "ring:3", "--hosts", "2", "--set", "stop.generations=3");
    quadlink("resume", "out", "--set", "stop.generations=40");
    assert_same_result("plain", "out");
}

static void bare_booleans_among_choices_are_refused_but_a_stored_run_resumes(void **state) {
    (void)state;
    shell("cp -R '" SOURCE_FOLDER "/tests/cli/stored/format-1/runs/bare-choices' one && chmod -R u+w one && "
          "cp -R one other && cp one/job.yaml .");
    assert_contains(quadlink_exits(2, "check", "job.yaml")->err,
                    "write {boolean: true} for a switch, or put quotes");
    quadlink("resume", "one", "--set", "stop.generations=4");
    quadlink("resume", "one", "--set", "stop.generations=6");
    assert_result_text("one", "best.params.damper", "true");
    quadlink("run", "job.yaml", "--resume", "--out", "other", "--set", "stop.generations=6");
    assert_same_result("one", "other");
    quadlink("run", "one/job.yaml", "--out", "anew");
    assert_same_result("one", "anew");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(each_method_tries_each_candidate_once),
        scratch_test(a_table_needs_only_the_active_cells),
        program_test(inactive_parameters_are_not_a_sign_of_no_effect),
        scratch_test(a_front_is_the_same_on_any_placement_and_through_a_resume),
        scratch_test(bare_booleans_among_choices_are_refused_but_a_stored_run_resumes),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
