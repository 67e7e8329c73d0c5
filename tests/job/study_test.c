/* What ask and tell gains from the study: asking for a few, stop rules, the cache, points from outside,
 * reports, and saving in the middle of things. */
#include "asking.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const searches[] = {
    "method: ga, population: 12", "method: cmaes", "method: de, population: 12",
    "method: ga, population: 12, model: steady-state", "method: de, population: 12, model: steady-state"};
enum { SEARCH_COUNT = sizeof searches / sizeof *searches };

static double bowl(const ql_candidate *candidate) {
    return (candidate->x[0] - 1) * (candidate->x[0] - 1) + (candidate->x[1] - 2) * (candidate->x[1] - 2);
}

/* Gives how many candidates it was asked to score. */
static size_t drive_to_the_end(ql_ga *ga, size_t at_once, double noise) {
    size_t scored = 0, count;
    for (const ql_candidate *list; !ql_ga_stopped(ga); scored += count) {
        assert_ok(ql_ga_ask_for(ga, at_once, &list, &count));
        assert_true(count <= at_once && (count > 0 || ql_ga_stopped(ga)));
        for (size_t i = 0; i < count; i++)
            assert_ok(ql_ga_tell(ga, list[i].id, &(double){bowl(&list[i]) + noise * list[i].seed}));
    }
    return scored;
}

static ql_ga *reloaded(ql_ga *ga) {
    void *bytes;
    size_t size;
    assert_ok(ql_ga_save(ga, &bytes, &size));
    ql_ga_free(ga);
    assert_ok(ql_ga_restore(bytes, size, &ga));
    free(bytes);
    return ga;
}

static int as_callback(const double *x, size_t count, uint32_t seed, double *values, void *noise) {
    (void)count;
    values[0] = bowl(&(ql_candidate){.x = x}) + *(const double *)noise * seed;
    return 0;
}

static void it_stops_where_a_run_does_and_with_the_same_best(void **state) {
    (void)state;
    static const char *const cases[] = {REALS(2) "stop: {evaluations: 101}\n",
                                        REALS(2) "stop: {generations: 7}\n",
                                        REALS(2) "stop: {fitness: 0.01}\n",
                                        REALS(2) "stop: {stall: 2}\n",
                                        REALS(2) "fitness: {noisy: true}\nstop: {evaluations: 333}\n",
                                        ("parameters: {x: {integer: [0, 3], count: 2}}\n"
                                         "fitness: {expensive: true}\nstop: {evaluations: 99}\n")};
    for (size_t i = 0; i < SEARCH_COUNT * sizeof cases / sizeof *cases; i++) {
        const char *job_text = cases[i / SEARCH_COUNT], *search = searches[i % SEARCH_COUNT];
        bool steady = strstr(search, "steady");
        double noise = strstr(job_text, "noisy") ? 1e-10 : 0;
        if (steady && noise > 0)
            continue;
        ql_ga *ga = open_search(job_text, search);
        size_t scored = drive_to_the_end(ga, steady ? 1 : 5, noise);
        ga = reloaded(ga);

        char text[400];
        snprintf(text, sizeof text, "%ssearch: {seed: 1, %s}\ntopology: tree:1", job_text, search);
        ql_job *job;
        ql_result *result;
        assert_ok(ql_job_parse("job", text, &job));
        assert_ok(ql_job_set_fitness(job, as_callback, &noise));
        assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &result));
        assert_string_equal(ql_ga_stopped(ga), ql_result_text(result, "stopped_by"));
        assert_int_equal(scored, ql_result_number(result, "evaluations"));
        assert_int_equal(scored, ql_ga_evaluations(ga));
        assert_true(only_best(ga).values[0] == ql_result_number(result, "best.values.fitness"));

        const ql_candidate *list;
        size_t count;
        assert_fails(ql_ga_ask(ga, &list, &count), QL_MISUSE, "has stopped");
        assert_fails(ql_ga_add(ga, "{x: [0, 0]}", NULL), QL_MISUSE, "has stopped");
        ql_result_free(result);
        ql_job_free(job);
        ql_ga_free(ga);
    }
}

static void a_search_without_rules_has_no_budget(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2), "");
    drive(ga, rosenbrock, 101000);
    assert_null(ql_ga_stopped(ga));
    ql_ga_free(ga);
}

static void time_stops_it_once_there_is_an_answer(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2) "stop: {time: 1ns}\n", "population: 10");
    assert_int_equal(drive_to_the_end(ga, 3, 0), 3);
    assert_string_equal(ql_ga_stopped(ga), "time");
    ql_ga_free(ga);
}

static void parameters_go_by_name(void **state) {
    (void)state;
    ql_ga *ga = open_search(
        "parameters: {tour: {permutation: 3}, solver: {choice: [cg, direct solve]}, span: {real: [0, 9]}}\n",
        "population: 2");
    size_t first, count;
    assert_ok(ql_ga_find(ga, "span", &first, &count));
    assert_true(first == 4 && count == 1);
    assert_fails(ql_ga_find(ga, "spam", &first, &count), QL_INVALID, "no parameter \"spam\"");
    assert_fails(ql_ga_add(ga, "{tour: [2, 0, 1], solver: cg, span: 10}", NULL), QL_INVALID, "span");
    assert_ok(ql_ga_add(ga, "{span: 1.5, solver: direct solve, tour: [2, 0, 1]}", NULL));

    static const char expected[] = "{\"tour\": [2, 0, 1], \"solver\": \"direct solve\", \"span\": 1.5}";
    const ql_candidate *list;
    const char *json;
    assert_ok(ql_ga_ask(ga, &list, &count));
    assert_ok(ql_ga_params(ga, list[0].id, &json));
    assert_string_equal(json, expected);
    assert_ok(ql_ga_tell(ga, 0, &(double){1}));
    assert_ok(ql_ga_tell(ga, 1, &(double){2}));
    assert_ok(ql_ga_params(ga, only_best(ga).id, &json));
    assert_string_equal(json, expected);
    assert_fails(ql_ga_params(ga, 1, &json), QL_MISUSE, "candidate 1 is neither");
    ql_ga_free(ga);
}

/* A needle that no method would find, in the middle of a small basin. */
static void needle(const ql_candidate *candidate, size_t gene_count, double *values) {
    double distance = 0;
    for (size_t i = 0; i < gene_count; i++)
        distance += (candidate->x[i] - 4) * (candidate->x[i] - 4);
    values[0] = distance < 2 ? distance - 100 : -distance / 100;
}

static void every_method_learns_from_a_point_from_outside(void **state) {
    (void)state;
    static const char point[] = "{x: [4.3, 4.3, 4.3, 4.3, 4.3, 4.3]}";
    for (size_t i = 0; i < 2 * (size_t)SEARCH_COUNT; i++) {
        ql_ga *ga = open_search(REALS(6), searches[i / 2]);
        drive(ga, needle, 100);
        assert_true(only_best(ga).values[0] > -10);
        uint64_t before = ql_ga_evaluations(ga);
        assert_ok(ql_ga_add(ga, point, i % 2 ? &(double){-99.46} : NULL));
        ga = reloaded(ga);
        assert_true((only_best(ga).values[0] < -99) == i % 2 && ql_ga_evaluations(ga) == before);
        const ql_candidate *list;
        size_t count;
        assert_ok(ql_ga_ask(ga, &list, &count));
        for (size_t at = 0; at < count; at++) {
            double value;
            if (at == 0 && i % 2 == 0)
                assert_true(list->x[0] == 4.3 && list->x[5] == 4.3);
            needle(&list[at], 6, &value);
            assert_ok(ql_ga_tell(ga, list[at].id, &value));
        }
        drive(ga, needle, 3000);
        if (only_best(ga).values[0] > -99.5)
            fail_msg("%s did not follow the point", searches[i / 2]);
        ql_ga_free(ga);
    }
}

static void an_expensive_search_asks_for_no_point_twice_even_through_saving(void **state) {
    (void)state;
    for (size_t i = 0; i < SEARCH_COUNT; i++) {
        ql_ga *ga = open_search("parameters: {x: {integer: [0, 4], count: 2}}\nfitness: {expensive: true}\n",
                                searches[i]);
        bool seen[5][5] = {[3][3] = true};
        assert_ok(ql_ga_add(ga, "{x: [3, 3]}", &(double){5}));
        while (!ql_ga_stopped(ga)) {
            const ql_candidate *list;
            size_t count;
            assert_ok(ql_ga_ask_for(ga, 2, &list, &count));
            if (count > 0) {
                assert_false(seen[(int)list->x[0]][(int)list->x[1]]);
                seen[(int)list->x[0]][(int)list->x[1]] = true;
                assert_ok(ql_ga_tell(ga, list->id, &(double){bowl(list)}));
            }
            ga = reloaded(ga);
        }
        assert_string_equal(ql_ga_stopped(ga), "exhausted");
        assert_true(only_best(ga).values[0] == 0);
        ql_ga_free(ga);
    }
}

static void candidates_that_were_under_way_come_first_after_a_restore(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2), "model: steady-state, population: 4");
    drive(ga, rosenbrock, 20);
    const ql_candidate *list;
    size_t count;
    assert_ok(ql_ga_ask_for(ga, 3, &list, &count));
    double first = list[0].x[0], third = list[2].x[0];
    assert_ok(ql_ga_tell(ga, 21, &(double){1}));
    ga = reloaded(ga);
    assert_ok(ql_ga_ask_for(ga, 3, &list, &count));
    assert_true(count == 3 && list[0].id == 20 && list[1].id == 22 && list[2].id == 23);
    assert_true(list[0].x[0] == first && list[1].x[0] == third);
    ql_ga_free(ga);
}

/* Each step comes nearer to the candidate's true value, from above. Gives the steps that were taken. */
static size_t train(ql_ga *ga, const ql_candidate *candidate, size_t steps) {
    bool go_on = true;
    size_t step = 0;
    while (go_on && step < steps) {
        step++;
        assert_ok(ql_ga_report(ga, candidate->id, (int64_t)step, bowl(candidate) + 1 / (double)step, &go_on));
    }
    assert_ok(ql_ga_tell(ga, candidate->id, go_on ? &(double){bowl(candidate)} : NULL));
    return step;
}

static void reports_end_poor_candidates_early_whatever_the_order(void **state) {
    (void)state;
    enum { STEPS = 40, EVALUATIONS = 200 };
    size_t spent[2] = {0};
    for (size_t backwards = 0; backwards < 2; backwards++) {
        ql_ga *ga = open_search(REALS(2), "population: 10, mutation_rate: 1");
        while (ql_ga_evaluations(ga) < EVALUATIONS) {
            const ql_candidate *list;
            size_t count;
            assert_ok(ql_ga_ask(ga, &list, &count));
            for (size_t i = 0; i < count; i++)
                spent[backwards] += train(ga, &list[backwards ? count - 1 - i : i], STEPS);
            ga = backwards ? reloaded(ga) : ga;
        }
        assert_true(only_best(ga).values[0] < 0.1);
        assert_fails(ql_ga_report(ga, 0, 1, 1, &(bool){0}), QL_MISUSE, "told already");
        ql_ga_free(ga);
    }
    assert_int_equal(spent[0], spent[1]);
    assert_in_range(spent[0], 2 * EVALUATIONS, STEPS * EVALUATIONS * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_stops_where_a_run_does_and_with_the_same_best),
        cmocka_unit_test(a_search_without_rules_has_no_budget),
        cmocka_unit_test(time_stops_it_once_there_is_an_answer),
        cmocka_unit_test(parameters_go_by_name),
        cmocka_unit_test(every_method_learns_from_a_point_from_outside),
        cmocka_unit_test(an_expensive_search_asks_for_no_point_twice_even_through_saving),
        cmocka_unit_test(candidates_that_were_under_way_come_first_after_a_restore),
        cmocka_unit_test(reports_end_poor_candidates_early_whatever_the_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
