/* A network among the parameters. */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREDICT EMULATOR " '" BUILD_FOLDER "/quadlink' predict "
#define POLES "cp '" BUILD_FOLDER "/examples/poles.so' '" SOURCE_FOLDER "/examples/poles/poles.yaml' ."

static void two_poles_are_balanced_by_the_same_network_on_any_hosts(void **state) {
    (void)state;
    shell(POLES);
    assert_contains(quadlink("run", "poles.yaml", "--out", "here", "--set", "topology=tree:1")->out,
                    "The network policy is in here/model.json");
    assert_true(result_number("here", "best.values.steps") == 100000);
    assert_true(result_number("here", "evaluations") < 1500);
    quadlink("run", "poles.yaml", "--out", "spread", "--set", "topology=tree:4", "--hosts", "4", "--set",
             "fitness.files=[poles.so]");
    assert_same_result("here", "spread");
}

static void every_method_for_numbers_takes_a_network(void **state) {
    (void)state;
    static const char *const methods[] = {"ga", "cmaes", "de", "random", "sobol"};
    shell(POLES);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        char setting[40];
        snprintf(setting, sizeof setting, "search.method=%s", methods[i]);
        quadlink("run", "poles.yaml", "--out", methods[i], "--set", setting, "--set", "stop.evaluations=150");
        /* With no push the poles fall after 17 steps. */
        assert_true(result_number(methods[i], "best.values.steps") > 25);
        assert_result_text(methods[i], "models.policy", "model.json");
    }
    assert_contains(quadlink_exits(2, "run", "poles.yaml", "--set", "search.method=grid")->err,
                    "too many weights for a grid");
}

/* The score is the second network's output, so the saved model must predict the best score. */
static void a_command_gets_the_models_that_are_saved(void **state) {
    (void)state;
    write_text_file("seen.csv", "0.5,-1\n");
    write_text_file("score.sh", "test \"$QL_SHAPE_b\" = '2 3:relu 1:linear' && test -f \"$QL_MODEL_a\" &&\n"
                                "echo RESULT $(" PREDICT "\"$QL_MODEL_b\" seen.csv | tail -n 1)\n");
    write_text_file("job.yaml",
                    "parameters:\n  a: {network: {inputs: 1, outputs: 2}}\n  n: {choice: [p, q]}\n"
                    "  b: {network: {inputs: 2, hidden: 3, outputs: 1, activation: relu,\n"
                    "                output_activation: linear}}\n"
                    "fitness: {command: sh score.sh, files: [score.sh, seen.csv]}\nsearch: {seed: 1}\nstop: "
                    "{evaluations: 4}\n");
    assert_contains(quadlink("run", "job.yaml", "--out", "out")->out, "b: a network of 13 weights");
    assert_true(result_number("out", "failures") == 0);
    const char *answers = strchr(quadlink("predict", "out/model-b.json", "seen.csv")->out, '\n');
    assert_true(strtod(answers, NULL) == result_number("out", "best.values.fitness"));
    quadlink("eval", "out", "best", "--in", "again");
    shell("cmp again/model.json out/model.json && cmp again/model-b.json out/model-b.json");
}

static void bad_networks_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"p: {network: 6}", "needs its inputs and outputs"},
        {"p: {network: {inputs: 6, hiden: [8], outputs: 1}}", "did you mean \"hidden\""},
        {"p: {network: {inputs: 6, hidden: [8, 0], outputs: 1}}", "hidden"},
        {"p: {network: {inputs: 6, outputs: 1, output_activation: softmax}}", "always 1"},
        {"p: {network: {inputs: 6, outputs: 1, bound: 1, spread: 2}}", "raise bound"},
        {"p: {network: {inputs: 9000, hidden: [9000], outputs: 1}}", "pass the limit"},
        {"../p: {network: {inputs: 6, outputs: 1}}", "rename \"../p\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char job[200];
        snprintf(job, sizeof job, "parameters:\n  %s\nfitness: {command: echo RESULT 1}\n", cases[i][0]);
        write_text_file("job.yaml", job);
        assert_contains(quadlink_exits(2, "check", "job.yaml")->err, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(two_poles_are_balanced_by_the_same_network_on_any_hosts),
        program_test(every_method_for_numbers_takes_a_network),
        program_test(a_command_gets_the_models_that_are_saved),
        program_test(bad_networks_are_refused),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
