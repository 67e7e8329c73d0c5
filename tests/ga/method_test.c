#include "trial.h"

#include <math.h>
#include <quadlink/internal/simd.h>

static const char mixed[] =
    "x: {real: [-5, 5], count: 37}, mask: {bits: 9}, rate: {real: [1e-3, 1], scale: log}";

static void check_same_state(const trial *one, const trial *other) {
    ql_writer first = trial_save(one), second = trial_save(other);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
    ql_writer_free(&first);
    ql_writer_free(&second);
}

static void generations_count_ids_and_keep_their_elites(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, mixed, "builtin: rastrigin",
                          "population: 25, elites: 3, mutation_rate: 0.5, crossover_rate: 0.4", 1));
    double best = INFINITY;
    unsigned crossed = 0;
    for (uint64_t generation = 0; generation <= 40; generation++) {
        const ql_recipe *recipes;
        const ql_scored *members;
        size_t count;
        assert_ok(run.method->type->propose(run.state, &(ql_request){0}, &recipes, &count));
        assert_int_equal(count, 25);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(recipes[i].id, generation * 25 + i);
            assert_int_equal(recipes[i].input_count > 0, generation > 0);
            crossed += recipes[i].input_count == 2;
        }
        trial_run(&run, 1);
        assert_int_equal(run.method->type->members(run.state, &members), generation ? 28 : 25);
        assert_true(trial_best(&run)->values[0] <= best);
        best = trial_best(&run)->values[0];
    }
    assert_in_range(crossed, 310, 430); /* 0.4 of 1,000, less those that drew one member twice */
    double again = 0;
    assert_ok(
        ql_problem_evaluate(run.problem, run.workspace, 1,
                            &(ql_evaluation){.genome = trial_best(&run)->genome->data, .values = &again}, 1));
    assert_true(again == best);
    trial_end(&run);
}

static void children_made_together_are_those_made_alone(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, mixed, "builtin: sphere", "population: 32, crossover_rate: 0.5", 3));
    trial_run(&run, 2);
    const ql_recipe *planned;
    const ql_scored *members;
    size_t count, size = run.problem->genome_size;
    assert_ok(run.method->type->propose(run.state, &(ql_request){0}, &planned, &count));
    run.method->type->members(run.state, &members);
    ql_recipe recipes[QL_MADE_TOGETHER];
    memcpy(recipes, planned, sizeof recipes);
    recipes[3] = ql_recipe_copy(&members[0]);
    recipes[7] = (ql_recipe){.id = 7};
    void *together[QL_MADE_TOGETHER], *alone = malloc(size);
    for (size_t i = 0; i < QL_MADE_TOGETHER; i++)
        together[i] = malloc(size);
    ql_method_make_several(run.method, recipes, QL_MADE_TOGETHER, together);
    for (size_t i = 0; i < QL_MADE_TOGETHER; i++) {
        ql_method_make(run.method, &recipes[i], alone);
        assert_memory_equal(together[i], alone, size);
        free(together[i]);
    }
    free(alone);
    trial_end(&run);
}

static void a_saved_or_adopted_population_goes_on_the_same(void **state) {
    (void)state;
    trial runs[3];
    for (int i = 0; i < 3; i++)
        assert_ok(trial_start(&runs[i], mixed, "builtin: sphere", "population: 20, selection: rank", 7));
    trial_run(&runs[0], 5);
    const ql_recipe *recipes;
    const ql_scored *members;
    size_t count;
    assert_ok(runs[0].method->type->propose(runs[0].state, &(ql_request){0}, &recipes, &count));
    ql_writer saved = trial_save(&runs[0]);
    for (size_t size = 0; size < saved.size; size += 97) {
        ql_reader cut = ql_reader_of(saved.data, size);
        assert_fails(runs[1].method->type->load(runs[1].state, &cut), QL_INVALID, "damaged");
    }
    ql_reader whole = ql_reader_of(saved.data, saved.size);
    assert_ok(runs[1].method->type->load(runs[1].state, &whole));
    ql_writer_free(&saved);
    count = runs[0].method->type->members(runs[0].state, &members);
    assert_ok(runs[2].method->type->adopt(runs[2].state, members, count, 100));
    assert_ok(runs[0].method->type->adopt(runs[0].state, members, count, 100));
    for (int i = 0; i < 3; i++) {
        trial_run(&runs[i], 5);
        check_same_state(&runs[0], &runs[i]);
    }
    for (int i = 0; i < 3; i++)
        trial_end(&runs[i]);
}

static void every_instruction_set_gives_the_same_population(void **state) {
    (void)state;
    trial runs[QL_SIMD_LEVELS];
    ql_simd level = QL_SIMD_SCALAR;
    for (; ql_simd_force(level); level++) {
        assert_ok(trial_start(&runs[level], mixed, "builtin: rastrigin, shift: 0.3", "population: 50", 3));
        trial_run(&runs[level], 20);
        check_same_state(&runs[0], &runs[level]);
    }
    while (level-- > 0)
        trial_end(&runs[level]);
}

static void defaults_are_written_into_the_job(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, mixed, "builtin: sphere", "", 1));
    const ql_yaml *search = ql_yaml_get(run.job, "search");
    const char *const expected[][2] = {{"population", "256"},      {"selection", "tournament"},
                                       {"tournament_size", "4"},   {"elites", "1"},
                                       {"crossover", "uniform"},   {"mutation_rate", "0.0213"},
                                       {"mutation_scale", "0.25"}, {"shares", "balanced"},
                                       {"model", "global"},        {"local_generations", "0"}};
    for (size_t i = 0; i < sizeof expected / sizeof expected[0]; i++)
        assert_string_equal(ql_yaml_get(search, expected[i][0])->text, expected[i][1]);
    assert_string_equal(ql_yaml_get(search, "mutation")->items[0]->text, "bit-flip");
    trial_end(&run);

    assert_ok(trial_start(&run, mixed, "builtin: sphere",
                          "seed: 9007199254740991, shares: equal, local_generations: 3, population: 1", 1));
    assert_int_equal(run.method->seed, 9007199254740991);
    assert_int_equal(run.method->shares, QL_SHARES_EQUAL);
    assert_int_equal(run.method->local_generations, 3);
    trial_run(&run, 3);
    trial_end(&run);
}

static void bad_keys_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"populaton: 5", "job.yaml:3:10: unknown key \"populaton\"; did you mean \"population\"?"},
        {"model: island", "islands"},
        {"population: 0", "population"},
        {"population: 1e9", "GiB of memory"},
        {"population: 4, elites: 5", "5 elites are more than the population of 4"},
        {"seed: -1", "seed"},
        {"seed: 9007199254740992", "seed"},
        {"selection: [rank]", "selection"},
        {"mutation_rate: 1.5", "mutation_rate"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        trial run;
        assert_fails(trial_start(&run, "x: {real: [0, 1], count: 1e5}", "builtin: sphere", cases[i][0], 1),
                     QL_INVALID, cases[i][1]);
        trial_end(&run);
    }
}

static double best_of(const char *parameters, const char *fitness, const char *search, int generations) {
    trial run;
    assert_ok(trial_start(&run, parameters, fitness, search, 1));
    trial_run(&run, generations);
    double best = trial_best(&run)->values[0];
    trial_end(&run);
    return best;
}

/* The value was recorded once. It holds every processor, compiler and C library to the same bits, and a
 * change to it means that old seeds no longer repeat their runs. */
static void a_seed_gives_the_recorded_answer(void **state) {
    (void)state;
    const char *search =
        "population: 30, tournament_size: 3, elites: 2, crossover: [sbx, two-point], crossover_rate: 0.8, "
        "mutation: [gaussian, bit-flip], mutation_rate: 0.05, mutation_scale: 0.1";
    double best = best_of(mixed, "builtin: rastrigin", search, 30);
    if (best != 0x1.94ece96d96cbcp+7)
        fail_msg("the best is %a", best);
}

static void the_defaults_solve_the_test_functions(void **state) {
    (void)state;
    const char *reals = "x: {real: [-5.12, 5.12], count: 100}";
    assert_true(best_of(reals, "builtin: sphere, shift: -3.3", "", 400) <= 0.001);
    assert_true(best_of(reals, "builtin: rastrigin, shift: 1.7", "", 400) <= 5);
    assert_true(best_of("x: {real: [-5, 5], count: 5, encoding: gray:16}", "builtin: sphere, shift: 1",
                        "population: 64", 100) <= 1e-5);
    assert_true(best_of("mask: {bits: 70}", "builtin: onemax", "population: 64, selection: rank", 60) == 70);
    assert_true(best_of("mask: {bits: 70}", "builtin: onemax", "population: 64, selection: roulette", 60) ==
                70);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generations_count_ids_and_keep_their_elites),
        cmocka_unit_test(children_made_together_are_those_made_alone),
        cmocka_unit_test(a_saved_or_adopted_population_goes_on_the_same),
        cmocka_unit_test(every_instruction_set_gives_the_same_population),
        cmocka_unit_test(defaults_are_written_into_the_job),
        cmocka_unit_test(bad_keys_are_refused),
        cmocka_unit_test(a_seed_gives_the_recorded_answer),
        cmocka_unit_test(the_defaults_solve_the_test_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
