/* The record of a run, however many trials it has had and however long they are. */
#include "record/record.h"
#include "support/property.h"

#include <quadlink/internal/evaluation.h>

#include <stdio.h>

static void check_sample(const ql_run_record *record, uint64_t trials, uint64_t best_place, size_t weight) {
    const ql_trial_sample *sample = &record->sample;
    size_t count = ql_trial_sample_count(sample),
           latest = trials < QL_LATEST_TRIALS ? trials : QL_LATEST_TRIALS;
    bool has_best = false;
    for (size_t i = 0; i < count; i++) {
        const ql_sampled_trial *trial = ql_trial_sample_at(sample, i);
        assert_true(i == 0 || trial->place > ql_trial_sample_at(sample, i - 1)->place);
        assert_true(trial->id == 7 * trial->place &&
                    *(const double *)ql_sampled_parts_of(sample, trial).genome == (double)trial->place);
        has_best |= trial->place == best_place;
    }
    assert_true(has_best);
    assert_int_equal(ql_trial_sample_at(sample, count - latest)->place, trials - latest + 1);
    if (trials <= 10000 && trials * weight < 4000000)
        assert_int_equal(count, trials);
    assert_in_range(count, trials < 300 ? trials : 300, 10001);
    assert_true((count - latest) * weight < 4500000);
}

static void the_sample_is_bounded_and_keeps_the_best_and_the_latest(dice *rolls) {
    char text[200];
    int genes = roll_size(rolls, 1, 200);
    bool maximize = roll_one_in(rolls, 2), descends = roll_one_in(rolls, 3);
    snprintf(text, sizeof text,
             "parameters: {x: {real: [0, 1e9], count: %d}}\nfitness: {command: a, objectives: {y: %s}}",
             genes, maximize ? "maximize" : "minimize");
    ql_yaml *job;
    ql_problem *problem;
    ql_run_record *record;
    assert_ok(ql_yaml_parse("job", text, strlen(text), &job));
    assert_ok(ql_problem_read(ql_yaml_get(job, "parameters"), ql_yaml_get(job, "fitness"), &problem));
    assert_ok(ql_run_record_read("/nonexistent", problem, true, &record));
    ql_blob *genome = ql_blob_copy((double[200]){0}, problem->genome_size);

    uint64_t trials = (uint64_t)roll_size(rolls, 1, 40000), turn = roll(rolls) % trials, best_place = 0;
    double least = INFINITY;
    for (uint64_t place = 1; place <= trials; place++) {
        double cost = descends && place <= turn ? -(double)place : roll_share(rolls),
               value = maximize ? -cost : cost;
        bool failed = place > 1 && roll_one_in(rolls, 9);
        *(double *)genome->data = (double)place;
        ql_event ending = {failed ? QL_EVENT_FAILED : QL_EVENT_DONE,
                           {7 * place, genome, &value, .failed = failed},
                           .seconds = (double)place,
                           .trace = {failed ? "failed" : "ok", "", .seconds = 1}};
        assert_ok(ql_run_record_add(record, &ending, 0));
        best_place = !failed && cost < least ? place : best_place;
        least = best_place == place ? cost : least;
    }
    check_sample(record, trials, best_place, 22 * (size_t)(genes + 4) + 1);
    const ql_curve *curve = ql_run_record_curve(record);
    assert_true(curve->improved.evaluations == (double)best_place && curve->points.count < 3000);
    assert_true(ql_curve_best_at(curve, (double)trials) == (maximize ? -least : least));

    ql_blob_release(genome);
    ql_run_record_free(record);
    ql_problem_free(problem);
    ql_yaml_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(the_sample_is_bounded_and_keeps_the_best_and_the_latest, 80),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
