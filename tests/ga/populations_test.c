/* The methods `anneal` and `many`, and the portfolio that `auto` hands over to. */
#include "tradeoff.h"
#include "trial.h"

#include "methods/anneal/pairs.h"
#include "methods/nsga2/pareto.h"

#include <quadlink/internal/maths.h>

enum { TOWNS = 40 };

static double chord(uint32_t a, uint32_t b) {
    return sqrt(2 - 2 * ql_cos_turns(((double)a - (double)b) / TOWNS));
}

/* The towns lie on a circle, so the shortest tour goes round it. */
static double tour_length(const void *genome) {
    const uint32_t *order = genome;
    double sum = 0;
    for (size_t i = 0; i < TOWNS; i++)
        sum += chord(order[i], order[(i + 1) % TOWNS]);
    return sum;
}

/* Neighbours tell nothing here. */
static double displacement(const void *genome) {
    const uint32_t *order = genome;
    double sum = 0;
    for (size_t i = 0; i < TOWNS; i++)
        sum += fabs((double)(order[i] * 7 % TOWNS) - (double)i);
    return sum;
}

static ql_yaml *towns;

static int read_towns(void **state) {
    (void)state;
    const char *text = "{x: {permutation: 40}}";
    return ql_yaml_parse("job.yaml", text, strlen(text), &towns) != QL_OK;
}

static int free_towns(void **state) {
    (void)state;
    ql_yaml_free(towns);
    return 0;
}

static void start_order(trial *run, double (*score)(const void *genome), const char *search) {
    ql_space *space;
    assert_ok(ql_space_read(towns, &space));
    assert_ok(trial_start_on(run, problem_of(space, score), search, 1));
}

static void start_tour(trial *run) {
    start_order(run, tour_length, "method: anneal");
}

static void start_rastrigin(trial *run) {
    assert_ok(
        trial_start(run, "x: {real: [-4, 6], count: 10}", "builtin: rastrigin", "method: populations", 1));
}

static double least_within(trial *run, int generations, double goal) {
    double least = INFINITY;
    for (int i = 0; i < generations && least > goal; i++) {
        trial_run(run, 1);
        least = fmin(least, trial_best(run)->values[0]);
    }
    trial_end(run);
    return least;
}

static void annealing_solves_a_tour_and_an_assignment(void **state) {
    (void)state;
    trial run;
    double shortest = TOWNS * chord(0, 1) + 1e-9;
    start_tour(&run);
    assert_true(least_within(&run, 400, shortest) <= shortest);
    start_order(&run, displacement, "method: populations");
    assert_true(least_within(&run, 1500, 0) == 0);
}

static void annealing_refuses_other_spaces(void **state) {
    (void)state;
    trial run;
    assert_int_equal(trial_start(&run, "x: {bits: 9}", "builtin: onemax", "method: anneal", 1), QL_INVALID);
    assert_non_null(strstr(ql_error_text(), "permutation"));
    trial_end(&run);
}

static double sum_of_pairs(const ql_pairs *pairs, const uint32_t *order) {
    double sum = 0;
    for (uint32_t i = 0, n = pairs->count; i + !pairs->closed < n; i++)
        sum += pairs->costs[order[i] * (n + 1) + order[(i + 1) % n]];
    return sum;
}

static void a_table_predicts_the_change_in_its_whole_sum(void **state) {
    (void)state;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_MAKE);
    for (uint32_t round = 0; round < 4 * 7; round++) {
        uint32_t n = 2 + round / 4, order[] = {0, 1, 2, 3, 4, 5, 6, 7}, moved[8];
        ql_pairs pairs;
        assert_ok(ql_pairs_start(&pairs, n, round & 1, round & 2));
        for (uint32_t i = 0; i < 400; i++) {
            ql_move move = ql_move_draw((ql_move_kind)(i % QL_MOVE_KINDS), n, &random), read;
            double arguments[2];
            ql_move_write(move, arguments);
            assert_true(ql_move_read(arguments, n, &read));
            assert_memory_equal(&read, &move, sizeof move);
            assert_false(ql_move_read(arguments, move.last, &read));
            ql_move_apply(move, order, moved, n);
            ql_pairs_learn(&pairs, order, move, ql_random_normal(&random), true);
            double change = sum_of_pairs(&pairs, moved) - sum_of_pairs(&pairs, order);
            assert_true(!ql_pairs_cover(&pairs, move.kind) ||
                        fabs(ql_pairs_predict(&pairs, order, move) - change) < 1e-9);
            memcpy(order, moved, n * sizeof *order);
        }
        ql_pairs_clear(&pairs);
    }
}

/* CMA-ES alone ends in a local optimum here, and the genetic algorithm's steps are too long for such digits.
 */
static void the_portfolio_leaves_local_optima_and_refines_the_best(void **state) {
    (void)state;
    trial run;
    start_rastrigin(&run);
    assert_true(least_within(&run, 1500, 1e-9) <= 1e-9);
}

static void assert_resumes(void (*start)(trial *run), int stretches, int generations) {
    trial whole, resumed;
    start(&whole);
    for (int stretch = 0; stretch < stretches; stretch++) {
        ql_writer saved = trial_save(&whole);
        for (size_t cut = 2; cut-- > 0;) {
            start(&resumed);
            ql_reader in = ql_reader_of(saved.data, saved.size - cut);
            assert_int_equal(resumed.method->type->load(resumed.state, &in), cut ? QL_INVALID : QL_OK);
            if (cut)
                trial_end(&resumed);
        }
        trial_run(&whole, generations);
        trial_run(&resumed, generations);
        ql_writer expected = trial_save(&whole), actual = trial_save(&resumed);
        assert_int_equal(actual.size, expected.size);
        assert_memory_equal(actual.data, expected.data, expected.size);
        ql_writer_free(&saved);
        ql_writer_free(&expected);
        ql_writer_free(&actual);
        trial_end(&resumed);
    }
    trial_end(&whole);
}

static void a_saved_state_goes_on_with_the_same_bits(void **state) {
    (void)state;
    assert_resumes(start_tour, 12, 15);
    assert_resumes(start_rastrigin, 100, 7);
}

/* Crowding would keep the last point, which is an extreme. It is barely better in one objective, and far
 * worse in the others. */
static void shifts_drop_a_point_that_lags_behind(void **state) {
    (void)state;
    tradeoff job;
    assert_ok(tradeoff_start(&job, "---", "method: populations"));
    CANDIDATE(&job, 1, 0, 0);
    CANDIDATE(&job, 0, 1, 0);
    CANDIDATE(&job, 0, 0, 1);
    CANDIDATE(&job, 0.4, 0.4, 0.4);
    CANDIDATE(&job, -0.001, 3, 3);
    ql_pareto *pareto = ql_pareto_new(&job.problem, QL_DENSITY_SHIFTS, 5);
    assert_non_null(pareto);
    const uint32_t *order = ql_pareto_rank(pareto, job.candidates, 5, 4, 1);
    for (size_t i = 0; i < 4; i++)
        assert_int_not_equal(order[i], 4);
    ql_pareto_free(pareto);
    tradeoff_end(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(annealing_solves_a_tour_and_an_assignment),
        cmocka_unit_test(annealing_refuses_other_spaces),
        cmocka_unit_test(a_table_predicts_the_change_in_its_whole_sum),
        cmocka_unit_test(the_portfolio_leaves_local_optima_and_refines_the_best),
        cmocka_unit_test(a_saved_state_goes_on_with_the_same_bits),
        cmocka_unit_test(shifts_drop_a_point_that_lags_behind),
    };
    return cmocka_run_group_tests(tests, read_towns, free_towns);
}
