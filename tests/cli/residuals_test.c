/* Fitting a model by its residuals. The model is a line through (0, 1), (1, 3), (2, 4) and (3, 8), whose best
 * has the intercept 0.7 and the slope 2.2, with a sum of squares of 1.8. */
#include "evaluations.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LINE "parameters: {a: {real: [-5, 5]}, b: {real: [-5, 5]}}\n"
#define SEARCH "search: {seed: 1, method: cmaes}\nstop: {evaluations: 400}\n"

static void assert_line_errors(const char *folder) {
    assert_true(fabs(result_number(folder, "best.values.fitness") - 1.8) < 1e-3);
    assert_true(fabs(result_number(folder, "fit.standard_errors.a") - sqrt(0.9 * 0.7)) < 1e-3);
    assert_true(fabs(result_number(folder, "fit.standard_errors.b") - sqrt(0.9 / 5)) < 1e-3);
    assert_true(result_number(folder, "fit.degrees_of_freedom") == 2);
}

static void build_library(const char *intercept) {
    char source[512];
    snprintf(
        source, sizeof source,
        "#include <stddef.h>\nint quadlink_fitness(const double *x, size_t n, double *v) {"
        "double y[] = {1, 3, 4, 8}; for (int i = 0; i < 4; i++) v[i] = %s + x[1] * i - y[i]; return 0; }\n",
        intercept);
    write_text_file("fit.c", source);
    shell("cc -shared -fPIC fit.c -o fit.so");
}

static void a_worker_gets_standard_errors_that_outlast_a_resume(void **state) {
    (void)state;
    write_text_file("line.py", "import json, sys\nfor line in sys.stdin:\n"
                               "    p = json.loads(line)['params']\n"
                               "    print('RESIDUALS are being computed')\n"
                               "    r = [p['a'] + p['b'] * x - y for x, y in enumerate([1, 3, 4, 8])]\n"
                               "    print('solving...RESIDUALS', *r, flush=True)\n"
                               "    print('RESULT peak=%r' % max(r), flush=True)\n");
    write_text_file("line.yaml", LINE SEARCH
                    "fitness: {worker: python3 line.py, residuals: true, constraints: [peak <= 9]}");
    assert_contains(quadlink("run", "line.yaml", "--out", "run")->out, "  a: +- 0.794\n  b: +- 0.424\n");
    assert_line_errors("run");
    quadlink("resume", "run");
    assert_line_errors("run");
    assert_file_contains("run/report.html", "Standard error");
    quadlink("resume", "run", "--set", "stop.evaluations=401");
    assert_line_errors("run");
    assert_contains(quadlink_exits(1, "check", "line.yaml", "--set",
                                   "fitness={worker: 'while read -r l; do echo RESIDUALS 1 2; done'}")
                        ->err,
                    "set fitness.residuals: true");
}

static void a_known_best_has_errors_and_a_bound_in_a_flat_valley_gives_none(void **state) {
    (void)state;
    build_library("x[0]");
    write_text_file("line.yaml", LINE
                    "search: {seed: 1}\nstop: {evaluations: 60}\nfitness: {library: fit.so, residuals: 4}");
    quadlink("run", "line.yaml", "--out", "first");
    quadlink("run", "line.yaml", "--out", "second", "--set", "search.known=[first]", "--set",
             "parameters.a.real=[-900, 5000]");
    assert_line_errors("second");
    /* One new trial could not give the slopes. */
    quadlink("run", "line.yaml", "--out", "third", "--set", "search.known=[first]", "--set",
             "stop.evaluations=1");
    assert_line_errors("third");
    quadlink("resume", "third", "--set", "stop.evaluations=2");
    assert_line_errors("third");
    assert_null(strstr(quadlink("run", "line.yaml", "--set", "parameters.a.real=[0, 5000]")->out, "bound"));
    build_library("x[0] + x[2]");
    quadlink("run", "line.yaml", "--out", "flat", "--set", "parameters.c={real: [0, 1]}", "--set",
             "search.start=[{a: 0.7, b: 2.2, c: 0}]");
    assert_result_text("flat", "fit.reasons.a", "not determined");
}

static void a_library_gets_them_too_and_hears_of_bounds_and_of_idle_parameters(void **state) {
    (void)state;
    build_library("x[0]");
    write_text_file("line.yaml", LINE SEARCH "fitness: {library: fit.so, residuals: 4}");
    quadlink("run", "line.yaml", "--out", "free", "--hosts", "2");
    assert_line_errors("free");
    quadlink("run", "line.yaml", "--out", "held", "--set", "parameters.b.real=[0, 2]", "--set",
             "stop.evaluations=900");
    assert_result_text("held", "fit.reasons.b", "on a bound");
    assert_true(fabs(result_number("held", "fit.standard_errors.a") - sqrt(2. / 3 / 4)) < 1e-3);
    quadlink("run", "line.yaml", "--out", "idle", "--set", "parameters.c.real=[0, 1]");
    assert_result_text("idle", "fit.reasons.c", "not determined");
    build_library("x[0] + x[2]");
    quadlink("run", "line.yaml", "--out", "twins", "--set", "parameters.c.real=[-5, 5]");
    assert_result_text("twins", "fit.reasons.a", "not determined");
    assert_contains(quadlink_exits(2, "check", "line.yaml", "--set", "fitness.residuals=true")->err,
                    "need their count");
}

static void bad_answers_have_their_causes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"command: echo RESULT 1", "RESULT has no line such as RESIDUALS"},
        {"worker: 'while read l; do echo RESULT 1; done'", "RESULT has no line such as RESIDUALS"},
        {"command: echo RESIDUALS 1 2, constraints: [g]", "needs a RESULT line"},
        {"command: 'echo RESIDUALS 1, 2'", "where it needs a number"},
        {"command: echo RESIDUALS 1 nan", "residual 2 of 2 as nan"},
        {"command: echo RESIDUALS 1 2; echo last RESIDUALS 3 4", "it is unclear"},
        {"command: echo FAIL no mesh", "no mesh"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char job[512];
        snprintf(job, sizeof job, LINE SEARCH "fitness: {residuals: true, %s}", cases[i][0]);
        write_text_file("line.yaml", job);
        assert_contains(quadlink_exits(1, "check", "line.yaml")->err, cases[i][1]);
    }
}

static void a_count_that_changes_is_a_failure(void **state) {
    (void)state;
    write_text_file("model.sh",
                    "case $(cat) in '{\"id\": 5,'*) echo RESIDUALS 1 ;; *) echo RESIDUALS 1 2 ;; esac");
    write_text_file("line.yaml", LINE "search: {seed: 1, method: ga, population: 4}\nstop: {evaluations: 8}\n"
                                      "fitness: {command: sh model.sh, residuals: true}");
    assert_contains(quadlink("run", "line.yaml", "--out", "run")->out,
                    "it gave 1 residuals, where the first evaluation gave 2");
    assert_true(result_number("run", "failures") == 1 && result_number("run", "best.values.fitness") == 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_worker_gets_standard_errors_that_outlast_a_resume),
        scratch_test(a_library_gets_them_too_and_hears_of_bounds_and_of_idle_parameters),
        scratch_test(a_known_best_has_errors_and_a_bound_in_a_flat_valley_gives_none),
        scratch_test(bad_answers_have_their_causes),
        scratch_test(a_count_that_changes_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
