/* The steady-state and island models, as users run them. */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_job(const char *search, const char *stop) {
    char text[512];
    snprintf(text, sizeof text,
             "parameters: {x: {real: [-5, 5], count: 5}}\nfitness: {builtin: sphere, shift: 1}\n"
             "search: {seed: 4, population: 20, %s}\nstop: {%s}\ntopology: ring:4\n",
             search, stop);
    write_text_file("job.yaml", text);
}

static void islands_give_one_result_on_any_placement_and_through_resumes(void **state) {
    (void)state;
    write_job("model: islands", "generations: 40");
    quadlink("run", "job.yaml", "--out", "whole", "--threads", "1");
    assert_true(result_number("whole", "evaluations") == 4 * 20 * 41);
    assert_true(result_number("whole", "best.values.fitness") < 1e-3);
    quadlink("run", "job.yaml", "--out", "hosts", "--hosts", "3", "--set", "search.shipping=on-demand");
    assert_same_result("whole", "hosts");
    quadlink("run", "job.yaml", "--out", "parts", "--set", "stop.generations=7");
    quadlink("resume", "parts", "--set", "stop.generations=19", "--topology", "tree:2");
    quadlink("resume", "parts", "--set", "stop.generations=40", "--topology", "chain:9");
    assert_same_result("whole", "parts");
    quadlink("run", "job.yaml", "--out", "chain", "--topology", "chain:4");
    assert_non_null(result_difference("whole", "chain"));
}

static size_t history_rows(const char *folder) {
    char *text = read_run_file(folder, "history.csv");
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    free(text);
    return lines - 1;
}

static void the_steady_state_keeps_its_budget_and_can_be_extended(void **state) {
    (void)state;
    write_job("model: steady-state", "evaluations: 1010");
    quadlink("run", "job.yaml", "--out", "run", "--hosts", "2");
    assert_true(result_number("run", "evaluations") == 1010);
    assert_int_equal(history_rows("run"), 51);
    double before = result_number("run", "best.values.fitness");
    quadlink("resume", "run", "--set", "stop.evaluations=4000");
    assert_true(result_number("run", "evaluations") == 4000);
    assert_int_equal(history_rows("run"), 200);
    assert_true(result_number("run", "best.values.fitness") < before);
    assert_true(result_number("run", "best.values.fitness") < 0.01);
}

static void the_steady_state_counts_generations_and_meets_goals(void **state) {
    (void)state;
    write_job("model: steady-state", "generations: 3");
    quadlink("run", "job.yaml", "--out", "counted");
    assert_true(result_number("counted", "evaluations") == 80);
    assert_result_text("counted", "stopped_by", "generations");
    write_job("model: steady-state", "fitness: 0.01");
    quadlink("run", "job.yaml", "--out", "goal");
    assert_true(result_number("goal", "best.values.fitness") <= 0.01);
    assert_result_text("goal", "stopped_by", "fitness");
}

static void networks_train_under_both_models(void **state) {
    (void)state;
    write_text_file("job.yaml", "network: {data: 'encdec:4', hidden: [2]}\ntopology: tree:3\n");
    quadlink("run", "job.yaml", "--seed", "1", "--out", "islands", "--set", "search.model=islands");
    assert_result_text("islands", "stopped_by", "solved");
    quadlink("run", "job.yaml", "--seed", "1", "--out", "steady", "--set", "search.model=steady-state");
    assert_result_text("steady", "stopped_by", "solved");
}

static void keys_that_do_not_suit_the_model_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"model: steady-state, elites: 2", "replaces only the worst"},
        {"model: steady-state, shares: equal", "cannot be equal"},
        {"model: steady-state, local_generations: 2", "model: steady-state does not have"},
        {"model: islands, local_generations: 2", "model: islands does not have"},
        {"migrants: 2", "only for model: islands"},
        {"replacement: best, elites: 1", "every member is an elite"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_job(cases[i][0], "generations: 1");
        const char *said = quadlink_exits(2, "run", "job.yaml", "--out", "run")->err;
        assert_contains(said, "job.yaml:3:");
        assert_contains(said, cases[i][1]);
        assert_false(file_exists("run"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(islands_give_one_result_on_any_placement_and_through_resumes),
        scratch_test(the_steady_state_keeps_its_budget_and_can_be_extended),
        scratch_test(the_steady_state_counts_generations_and_meets_goals),
        scratch_test(networks_train_under_both_models),
        scratch_test(keys_that_do_not_suit_the_model_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
