/* Which reports stop a trial, and what it is then taken to be worth. */
#include "support/property.h"

#include "study/pruning.h"

static const ql_objective objectives[] = {{"a", false}, {"b", false}};
static const ql_problem single = {.objectives = objectives, .objective_count = 1, .value_count = 1},
                        pair = {.objectives = objectives, .objective_count = 2, .value_count = 2};

/* A trial that reports `early` at each of 16 steps, and ends with `late`. */
static void finish(ql_reports *reports, const ql_problem *problem, uint64_t id, const double *early,
                   const double *late) {
    for (int step = 1; step <= 16; step++)
        for (size_t k = 0; k < problem->objective_count && ql_reports_is_first(reports, id, step); k++)
            assert_ok(ql_reports_note(reports, k, (ql_kept_report){id, step, early[k]}));
    assert_ok(ql_reports_end(reports, problem, &(ql_scored){.id = id, .values = late, .failed = !late}));
}

static bool stops(const ql_reports *reports, size_t count, uint64_t horizon, double step,
                  const double *costs) {
    ql_writer bars = {0};
    ql_reports_put_bars(reports, count, horizon, &bars);
    bool stopped = ql_bars_stop(ql_reader_of(bars.data, bars.size), count, step, costs);
    ql_writer_free(&bars);
    return stopped;
}

static void the_worse_half_stops_unless_the_best_began_as_badly(void **state) {
    (void)state;
    ql_reports reports = {0};
    for (uint64_t id = 0; id < 8; id++)
        finish(&reports, &single, id, &(double){(double)id}, &(double){10 * (double)id});
    assert_true(stops(&reports, 1, 8, 2, &(double){4.5}) && stops(&reports, 1, 8, 4, &(double){2.5}) &&
                stops(&reports, 1, 8, 4, &(double){INFINITY}));
    assert_false(stops(&reports, 1, 8, 2, &(double){4}) || stops(&reports, 1, 8, 4, &(double){2}));
    /* Too few peers, the last rung, and a step that no peer was judged at. */
    assert_false(stops(&reports, 1, 1, 4, &(double){99}) || stops(&reports, 1, 8, 16, &(double){99}) ||
                 stops(&reports, 1, 8, 5, &(double){99}));

    double estimate;
    assert_ok(ql_reports_note(&reports, 0, (ql_kept_report){20, 4, 6}));
    ql_reports_estimate(&reports, &single, 20, 8, &estimate);
    assert_true(estimate == 60);

    /* Behind every trial that finished, it must not be taken for better than any. */
    assert_ok(ql_reports_note(&reports, 0, (ql_kept_report){20, 4, 9}));
    ql_reports_estimate(&reports, &single, 20, 8, &estimate);
    assert_true(estimate == 90);

    finish(&reports, &single, 8, &(double){7}, &(double){-1});
    assert_true(!stops(&reports, 1, 9, 4, &(double){7}) && stops(&reports, 1, 9, 4, &(double){7.5}));
    ql_reports_clear(&reports);
}

static void a_trial_may_lag_behind_the_best_only_early(void **state) {
    (void)state;
    ql_reports reports = {0};
    for (uint64_t id = 0; id < 2; id++) {
        for (int step = 1; step <= 32; step *= 2)
            assert_ok(ql_reports_note(&reports, 0, (ql_kept_report){id, step, 320.0 / step}));
        assert_ok(ql_reports_end(&reports, &single, &(ql_scored){.id = id, .values = &(double){10}}));
    }
    assert_true(!stops(&reports, 1, 2, 4, &(double){127}) && stops(&reports, 1, 2, 4, &(double){129}));
    assert_true(!stops(&reports, 1, 2, 8, &(double){40}) && stops(&reports, 1, 2, 8, &(double){41}));
    ql_reports_clear(&reports);
}

static void with_two_objectives_only_a_dominated_trial_stops(void **state) {
    (void)state;
    ql_reports reports = {0};
    for (uint64_t id = 0; id < 8; id++) {
        double costs[] = {(double)id, 7 - (double)id};
        finish(&reports, &pair, id, costs, costs);
    }
    assert_true(stops(&reports, 2, 8, 4, (double[]){5, 5}));
    assert_false(stops(&reports, 2, 8, 4, (double[]){3.5, 3.5}) ||
                 stops(&reports, 2, 8, 4, (double[]){-1, 99}));
    ql_reports_clear(&reports);
}

static void bars_ignore_order_repeats_failures_and_later_trials(dice *rolls) {
    enum { MOST = 40 };
    const ql_problem *problem = roll_one_in(rolls, 2) ? &single : &pair;
    int horizon = roll_between(rolls, 8, MOST - 1);
    double costs[MOST][4];
    ql_reports plain = {0}, muddled = {0}, loaded = {0};
    for (int id = 0; id < MOST; id++) {
        for (size_t k = 0; k < 4; k++)
            costs[id][k] = roll_share(rolls);
        if (id < horizon && id % 5 != 0)
            finish(&plain, problem, (uint64_t)id, costs[id], costs[id] + 2);
    }
    for (int turn = 0; turn < 2 * MOST; turn++) {
        int id = turn < MOST ? roll_between(rolls, 0, MOST - 1) : 2 * MOST - 1 - turn;
        const double *own = costs[turn < MOST ? turn : id];
        finish(&muddled, problem, (uint64_t)id, own, turn >= MOST && id % 5 == 0 ? NULL : own + 2);
    }
    ql_writer saved = {0}, expected = {0}, found = {0};
    ql_reports_save(&muddled, &saved);
    ql_reader in = ql_reader_of(saved.data, saved.size);
    assert_ok(ql_reports_load(&loaded, problem->objective_count, &in));
    ql_reports_put_bars(&plain, problem->objective_count, UINT64_MAX, &expected);
    ql_reports_put_bars(&loaded, problem->objective_count, (uint64_t)horizon, &found);
    assert_true(expected.size > 0 && found.size == expected.size);
    assert_memory_equal(found.data, expected.data, found.size);
    ql_writer_free(&saved);
    ql_writer_free(&expected);
    ql_writer_free(&found);
    ql_reports_clear(&plain);
    ql_reports_clear(&muddled);
    ql_reports_clear(&loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worse_half_stops_unless_the_best_began_as_badly),
        cmocka_unit_test(a_trial_may_lag_behind_the_best_only_early),
        cmocka_unit_test(with_two_objectives_only_a_dominated_trial_stops),
        property_test(bars_ignore_order_repeats_failures_and_later_trials, 100),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
