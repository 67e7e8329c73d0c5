#include "support/testing.h"

#include "methods/selection.h"

#include <float.h>
#include <math.h>

enum { TOURNAMENT, RANK, ROULETTE, MOST = 100 };

typedef struct {
    ql_objective objective;
    ql_problem problem;
    ql_scored members[MOST];
    ql_ranking ranking;
} field;

/* A value that is not finite is a failure. */
static void enter(field *self, const double *values, size_t count, bool maximize) {
    *self = (field){.objective = {"fitness", maximize}, .problem = {.objectives = &self->objective}};
    for (size_t i = 0; i < count; i++)
        self->members[i] = (ql_scored){.values = &values[i], .failed = !isfinite(values[i])};
    assert_ok(ql_ranking_start(&self->ranking, &self->problem, count));
}

/* Each member's share of the parents, over many seeds. */
static void check_shares(int selection, const double values[4], bool maximize, const double weights[4]) {
    enum { SEEDS = 2000, PARENTS = 10 };
    field self;
    enter(&self, values, 4, maximize);
    double chosen[4] = {0}, total = weights[0] + weights[1] + weights[2] + weights[3];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ql_random random;
        uint32_t parents[PARENTS];
        ql_random_start(&random, seed, 0, 0, QL_RANDOM_SELECT);
        ql_ranking_set(&self.ranking, self.members, 4, &random);
        ql_select(&self.ranking, &(ql_breeding){.selection = selection, .tournament_size = 2}, &random,
                  parents, PARENTS);
        for (int i = 0; i < PARENTS; i++)
            chosen[parents[i]]++;
    }
    for (int i = 0; i < 4; i++)
        if (fabs(chosen[i] / SEEDS / PARENTS - weights[i] / total) > (weights[i] > 0 ? 0.015 : 0))
            fail_msg("%s gave member %d a share of %g", ql_selection_names[selection], i,
                     chosen[i] / SEEDS / PARENTS);
    ql_ranking_clear(&self.ranking);
}

static void each_selection_gives_its_shares_in_both_directions(void **state) {
    (void)state;
    const double values[] = {-2, -1, 1, 2};
    check_shares(TOURNAMENT, values, false, (double[]){7, 5, 3, 1});
    check_shares(TOURNAMENT, values, true, (double[]){1, 3, 5, 7});
    check_shares(RANK, values, false, (double[]){4, 3, 2, 1});
    check_shares(RANK, values, true, (double[]){1, 2, 3, 4});
    check_shares(ROULETTE, values, false, (double[]){5, 4, 2, 1});
    check_shares(ROULETTE, values, true, (double[]){1, 2, 4, 5});
    check_shares(ROULETTE, (double[]){-DBL_MAX, 0, 0, DBL_MAX}, true, (double[]){1, 3, 3, 5});
}

static void ties_are_broken_from_the_seed(void **state) {
    (void)state;
    for (int selection = TOURNAMENT; selection <= ROULETTE; selection++)
        for (int maximize = 0; maximize < 2; maximize++) {
            check_shares(selection, (double[]){0, -0.0, 0, 0}, maximize, (double[]){1, 1, 1, 1});
            check_shares(selection, (double[]){NAN, INFINITY, NAN, -INFINITY}, maximize,
                         (double[]){1, 1, 1, 1});
        }
}

static void failures_rank_last_even_among_negative_values(void **state) {
    (void)state;
    const double values[] = {INFINITY, -3, -2, -1};
    check_shares(TOURNAMENT, values, true, (double[]){1, 3, 5, 7});
    check_shares(RANK, values, true, (double[]){1, 2, 3, 4});
    check_shares(ROULETTE, values, true, (double[]){0, 1, 3, 5});
}

static void the_best_come_in_the_order_of_ql_better(void **state) {
    (void)state;
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_TIES);
    double values[MOST];
    for (int i = 0; i < MOST; i++)
        values[i] = i % 9 ? (i % 2 ? -1 : 1) * (1 + DBL_EPSILON * ql_random_below(&random, 20)) : NAN;
    for (size_t wanted = 1; wanted <= MOST; wanted++) {
        field self;
        enter(&self, values, MOST, wanted % 2);
        self.members[40].solved = self.members[41].solved = true;
        ql_ranking_set(&self.ranking, self.members, MOST, &random);
        const uint32_t *best = ql_ranking_best(&self.ranking, wanted);
        assert_true(self.members[best[0]].solved);
        bool taken[MOST] = {0};
        for (size_t place = 0; place < wanted; place++) {
            assert_false(taken[best[place]]);
            taken[best[place]] = true;
            for (int other = 0; other < MOST; other++)
                assert_true(taken[other] ||
                            !ql_better(&self.problem, &self.members[other], &self.members[best[place]]));
        }
        ql_ranking_clear(&self.ranking);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_selection_gives_its_shares_in_both_directions),
        cmocka_unit_test(ties_are_broken_from_the_seed),
        cmocka_unit_test(failures_rank_last_even_among_negative_values),
        cmocka_unit_test(the_best_come_in_the_order_of_ql_better),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
