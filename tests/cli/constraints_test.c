/* Written constraints, with programs and in a run's files. */
#include "evaluations.h"

#include <stdlib.h>

#define AMPLIFIER                                                                                            \
    "parameters: {width: {real: [0, 10]}, pitch: {real: [0, 10]}}\n"                                         \
    "search: {seed: 1, method: ga, population: 8}\nstop: {evaluations: 32}\n"

static void write_job(void) {
    write_text_file("amp.yaml", AMPLIFIER
                    "fitness:\n"
                    "  command: echo RESULT $QL_PARAM_width gain=81.2 stress=-1 offset=0.1\n"
                    "  constraints: [gain >= 80, stress, offset == 0 +- 0.5, width + pitch <= 3]\n");
}

static void results_are_shown_as_they_were_printed(void **state) {
    (void)state;
    static const char lines[] =
        "Best stress: -1\ngain 81.2 (at least 80)\noffset 0.1 (0 +- 0.5)\nwidth + pitch ";
    write_job();
    assert_contains(quadlink("run", "amp.yaml", "--out", "run")->out, lines);
    assert_contains(quadlink("resume", "run")->out, lines);
    assert_contains(quadlink("resume", "run", "--set", "stop.evaluations=40")->out, lines);
    assert_true(result_number("run", "best.values.gain") == 81.2);
    assert_true(result_number("run", "best.constraints.0.at_least") == 80);
    assert_true(result_number("run", "best.feasible") == 1);
    shell("head -1 run/evaluations.csv | grep -q ',width,pitch,fitness,gain,stress,offset$' && "
          "awk -F, 'NR > 1 && ($7 + $8 > 3 || $10 != 81.2) {exit 1}' run/evaluations.csv");
    assert_contains(quadlink("run", "amp.yaml", "--set", "fitness.constraints=[gain >= 81.2000001]")->out,
                    "gain 81.2 (must be at least 81.2000001)");
}

static void a_misspelt_parameter_and_a_bad_start_are_named(void **state) {
    (void)state;
    write_job();
    assert_contains(
        quadlink_exits(1, "check", "amp.yaml", "--set", "fitness.constraints=[widht <= 1]")->err,
        "RESULT lacks widht, which the job's constraints name; did you mean the parameter \"width\"?");
    write_text_file("start.csv", "width,pitch\n1,1\n2,2\n");
    assert_contains(
        quadlink_exits(2, "run", "amp.yaml", "--set", "search.start=start.csv")->err,
        "start.csv:3: row 2: it breaks the constraint width + pitch <= 3, since width + pitch is 4");
}

static void a_library_gives_results_after_its_objectives(void **state) {
    (void)state;
    write_text_file("fit.c",
                    "#include <stddef.h>\nint quadlink_fitness(const double *x, size_t n, double *v) {"
                    "v[0] = x[0]; v[1] = -x[0]; v[2] = 7.5; return 0; }\n");
    shell("cc -shared -fPIC fit.c -o fit.so");
    write_text_file("amp.yaml", AMPLIFIER "fitness: {library: fit.so, constraints: [gain == 7 +- 1],\n"
                                          "          objectives: {a: minimize, b: minimize}}\n");
    quadlink("run", "amp.yaml", "--out", "run", "--set", "search.method=nsga2");
    shell("head -1 run/front.csv | grep -q 'width,pitch,a,b,gain,id$' && tail -1 run/front.csv | grep -q "
          "',7.5,[0-9]*$'");
    assert_contains(quadlink_exits(1, "check", "amp.yaml", "--set", "search.method=nsga2", "--set",
                                   "fitness.constraints=[gain >= 1, unset <= 1]")
                        ->err,
                    "gave unset as nan");
}

static void known_constraints_give_one_result_on_any_hosts(void **state) {
    (void)state;
    write_text_file("mix.yaml", "parameters: {x: {real: [0, 1], count: 4}}\n"
                                "fitness: {builtin: sphere, constraints: [sum(x) == 1 +- 1e-9]}\n"
                                "search: {seed: 1, method: ga, population: 32}\nstop: {generations: 20}\n");
    quadlink("run", "mix.yaml", "--out", "here");
    quadlink("run", "mix.yaml", "--out", "spread", "--hosts", "2", "--set", "search.shipping=on-demand");
    assert_same_result("here", "spread");
    double best = result_number("here", "best.values.fitness");
    assert_true(best > 0.24999 && best < 0.251);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(results_are_shown_as_they_were_printed),
        scratch_test(a_misspelt_parameter_and_a_bad_start_are_named),
        scratch_test(a_library_gives_results_after_its_objectives),
        scratch_test(known_constraints_give_one_result_on_any_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
