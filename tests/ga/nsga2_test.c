/* NSGA-II's order of merit, and its steps as a method. */
#include "tradeoff.h"

#include "methods/nsga2/pareto.h"

#include <math.h>
#include <stdlib.h>

static tradeoff job;
static ql_pareto *pareto;
static ql_random stream;

static void begin(const char *goals, const char *search) {
    assert_ok(tradeoff_start(&job, goals, search));
    pareto = ql_pareto_new(&job.problem, QL_DENSITY_CROWDING, 20000);
    ql_random_start(&stream, 1, 0, 0, QL_RANDOM_MAKE);
}

static void end(void) {
    ql_pareto_free(pareto);
    tradeoff_end(&job);
}

static const uint32_t *rank(size_t kept, uint64_t salt) {
    return ql_pareto_rank(pareto, job.candidates, job.count, kept, salt);
}

static void layers_come_in_the_order_that_peeling_gives(void **state) {
    (void)state;
    enum { COUNT = 150 };
    static const char *const goals[] = {"-+", "--c", "+--", "-+-+cc"};
    for (size_t kind = 0; kind < sizeof goals / sizeof *goals; kind++) {
        begin(goals[kind], "");
        for (int i = 0; i < COUNT; i++)
            tradeoff_random_candidate(&job, &stream, 8);
        int layers[COUNT] = {0};
        for (bool changed = true; changed;) {
            changed = false;
            for (int a = 0; a < COUNT; a++) {
                for (int b = 0; b < COUNT; b++) {
                    if (layers[b] <= layers[a] &&
                        tradeoff_dominates(&job, &job.candidates[a], &job.candidates[b])) {
                        layers[b] = layers[a] + 1;
                        changed = true;
                    }
                }
            }
        }
        const uint32_t *order = rank(COUNT, 1);
        bool seen[COUNT] = {0};
        for (int i = 0; i < COUNT; i++) {
            assert_false(seen[order[i]]);
            seen[order[i]] = true;
            assert_true(i == 0 || layers[order[i - 1]] <= layers[order[i]]);
        }
        end();
    }
}

static void an_objective_that_is_equal_across_a_front_adds_nothing(void **state) {
    (void)state;
    static const char *const goals[] = {"--", "---", "---"};
    for (size_t kind = 0; kind < 3; kind++) {
        begin(goals[kind], "");
        static const double along[] = {0, 1, 4, 8};
        for (int i = 0; i < 4; i++)
            (void)(kind == 2 ? CANDIDATE(&job, 7, along[i], -along[i])
                             : CANDIDATE(&job, along[i], -along[i], 7));
        const uint32_t *order = rank(4, 1);
        assert_true(order[2] == 2 && order[3] == 1);
        assert_true(isinf(ql_pareto_crowding(pareto, 0)) && isinf(ql_pareto_crowding(pareto, 1)));
        assert_true(ql_pareto_crowding(pareto, 2) == 1.75 && ql_pareto_crowding(pareto, 3) == 1);
        end();
    }
}

static void two_close_points_do_not_both_go(void **state) {
    (void)state;
    begin("--", "");
    static const double along[] = {0, 20, 39, 40, 41.5, 42, 60, 80};
    for (int i = 0; i < 8; i++)
        CANDIDATE(&job, along[i], -along[i]);
    const uint32_t *order = rank(5, 1);
    int middle = 0;
    for (int i = 0; i < 5; i++)
        middle += order[i] >= 2 && order[i] <= 5;
    assert_int_equal(middle, 1);
    end();
}

static void copies_and_then_failures_come_last(void **state) {
    (void)state;
    begin("++c", "");
    tradeoff_candidate(&job, NULL);
    const ql_scored *best = CANDIDATE(&job, -1, -1, 0);
    memcpy(CANDIDATE(&job, -1, -1, 0)->genome->data, best->genome->data, best->genome->size);
    CANDIDATE(&job, 5, 5, 2);
    CANDIDATE(&job, 0, 0, 1);
    CANDIDATE(&job, -2, -2, -1);
    assert_memory_equal(rank(6, 1), ((uint32_t[]){1, 5, 4, 3, 2, 0}), 6 * sizeof(uint32_t));
    end();
}

static void ties_are_broken_by_the_salt_and_not_by_position(void **state) {
    (void)state;
    begin("--", "");
    ql_scored reversed[4];
    for (int i = 0; i < 4; i++)
        reversed[3 - i] = *CANDIDATE(&job, 1, 1);
    int wins[4] = {0};
    for (uint64_t salt = 0; salt < 400; salt++) {
        uint32_t winner = rank(1, salt)[0];
        wins[winner]++;
        assert_int_equal(ql_pareto_rank(pareto, reversed, 4, 1, salt)[0], 3 - winner);
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(wins[i], 60, 140);
    end();
}

static void twenty_thousand_layers_are_sorted(void **state) {
    (void)state;
    begin("---", "");
    for (int i = 20000; i > 0; i--)
        CANDIDATE(&job, i, i, i);
    const uint32_t *order = rank(10000, 1);
    for (uint32_t i = 0; i < 10000; i++)
        assert_int_equal(order[i], 19999 - i);
    end();
}

static void *create(void) {
    void *made;
    assert_ok(job.method->type->create(job.method, (size_t)job.method->population, 0, &made));
    return made;
}

static void every_population_keeps_its_exact_size(void **state) {
    (void)state;
    static const char *const searches[] = {"population: 1", "population: 2", "population: 25"};
    for (size_t kind = 0; kind < 3; kind++) {
        begin("-+", searches[kind]);
        void *population = create();
        for (int generation = 0; generation < 4; generation++) {
            const ql_recipe *recipes;
            const ql_scored *members, *first = job.candidates + job.count;
            size_t count;
            assert_ok(job.method->type->propose(population, &(ql_request){0}, &recipes, &count));
            assert_int_equal(count, job.method->population);
            for (size_t i = 0; i < count; i++) {
                assert_int_equal(recipes[i].id, tradeoff_random_candidate(&job, &stream, 0)->id);
                assert_int_equal(recipes[i].input_count > 0, generation > 0);
            }
            assert_ok(job.method->type->observe(population, recipes, first, count));
            assert_int_equal(job.method->type->members(population, &members), count);
        }
        job.method->type->destroy(population);
        end();
    }
}

static void starting_candidates_are_copied_and_the_rest_drawn(void **state) {
    (void)state;
    begin("--", "population: 3");
    ql_method method = *job.method;
    method.start = &CANDIDATE(&job, 0, 0)->genome;
    method.start_count = 1;
    void *population;
    assert_ok(job.method->type->create(&method, 3, 0, &population));
    const ql_recipe *recipes;
    size_t count;
    assert_ok(job.method->type->propose(population, &(ql_request){0}, &recipes, &count));
    for (uint64_t id = 0; id < 3; id++)
        assert_ptr_equal(recipes[id].inputs[0], id == 0 ? method.start[0] : NULL);
    method.model = QL_MODEL_STEADY_STATE;
    for (uint64_t id = 0; id < 3; id++) {
        assert_ok(job.method->type->propose(population, &(ql_request){.next_id = id}, &recipes, &count));
        assert_true(count == 1 && (recipes->variant == QL_VARIANT_COPY) == (id == 0));
        assert_ptr_equal(recipes->inputs[0], id == 0 ? method.start[0] : NULL);
    }
    job.method->type->destroy(population);
    end();
}

static void *reloaded(void *population) {
    ql_writer saved = {0};
    job.method->type->save(population, &saved);
    job.method->type->destroy(population);
    ql_reader in = ql_reader_of(saved.data, saved.size - 1);
    population = create();
    assert_fails(job.method->type->load(population, &in), QL_INVALID, "the saved population");
    job.method->type->destroy(population);
    in = ql_reader_of(saved.data, saved.size);
    population = create();
    assert_ok(job.method->type->load(population, &in));
    ql_writer_free(&saved);
    return population;
}

static void the_steady_state_keeps_the_best_through_saving(void **state) {
    (void)state;
    static const char *const searches[] = {"population: 5, model: steady-state",
                                           "population: 300, model: steady-state"};
    for (size_t kind = 0; kind < 2; kind++) {
        begin("--", searches[kind]);
        void *population = create();
        for (int i = 0; i < 500; i++) {
            assert_ok(
                job.method->type->observe(population, NULL, CANDIDATE(&job, i * 7 % 500, i * 7 % 500), 1));
            if (i % 33 == 0)
                population = reloaded(population);
        }
        assert_ok(job.method->type->observe(population, NULL, tradeoff_candidate(&job, NULL), 1));
        const ql_scored *members;
        size_t count = job.method->type->members(population, &members);
        assert_int_equal(count, job.method->population);
        for (size_t i = 0; i < count; i++)
            assert_true(members[i].values[0] == (double)i);
        job.method->type->destroy(population);
        end();
    }
}

static void adopted_members_are_ranked_and_ids_go_on(void **state) {
    (void)state;
    begin("--", "population: 3");
    void *population = create();
    for (int i = 3; i > 0; i--)
        CANDIDATE(&job, i, i);
    const ql_scored *members;
    assert_ok(job.method->type->adopt(population, NULL, 0, 10));
    assert_ok(job.method->type->adopt(population, job.candidates, 3, 20));
    assert_int_equal(job.method->type->members(population, &members), 3);
    assert_ok(job.method->type->adopt(population, members, 3, 70));
    job.method->type->members(population, &members);
    assert_true(members[0].id == 2 && members[2].id == 0);
    const ql_recipe *recipes;
    size_t count;
    assert_ok(job.method->type->propose(population, &(ql_request){0}, &recipes, &count));
    assert_int_equal(recipes[0].id, 70);
    job.method->type->destroy(population);
    end();
}

static void what_makes_no_sense_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"-", "", "this job has one"},
        {"--", "method: ga", "use method: nsga2"},
        {"-", "method: ga, reference: [1]", "reference is only for several objectives"},
        {"-", "method: ga, front_size: 5", "front_size is only for several objectives"},
        {"--", "local_generations: 2", "use model: islands"},
        {"--", "elites: 2", "unknown key \"elites\""},
        {"--", "front_size: 1", "front_size"},
        {"--", "reference: 11", "each of the 2 objectives"},
        {"--", "reference: {a: 1}", "each of the 2 objectives"},
        {"--c", "reference: {a: 1, c: 1}", "\"c\" is not an objective"},
        {"--", "reference: [1, x]", "job.yaml:2:"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(tradeoff_start(&job, cases[i][0], cases[i][1]), QL_INVALID, cases[i][2]);
        tradeoff_end(&job);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_come_in_the_order_that_peeling_gives),
        cmocka_unit_test(an_objective_that_is_equal_across_a_front_adds_nothing),
        cmocka_unit_test(two_close_points_do_not_both_go),
        cmocka_unit_test(copies_and_then_failures_come_last),
        cmocka_unit_test(ties_are_broken_by_the_salt_and_not_by_position),
        cmocka_unit_test(twenty_thousand_layers_are_sorted),
        cmocka_unit_test(every_population_keeps_its_exact_size),
        cmocka_unit_test(starting_candidates_are_copied_and_the_rest_drawn),
        cmocka_unit_test(the_steady_state_keeps_the_best_through_saving),
        cmocka_unit_test(adopted_members_are_ranked_and_ids_go_on),
        cmocka_unit_test(what_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
