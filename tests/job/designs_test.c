/* The designs, `search.parallel`, `search.known` and guesses. */
#include "asking.h"

#include <quadlink/internal/job.h>

#include <stdio.h>

#define PLANE "parameters: {x: {real: [0, 1]}, y: {real: [0, 1]}}\n"
#define EXPENSIVE "fitness: {expensive: true}\n"

/* Every candidate's parameters, one to a line. */
static void check_points(const char *job, const char *search, const char *expected, const char *ending) {
    ql_ga *ga = open_search(job, search);
    ql_writer text = {0};
    const ql_candidate *asked;
    size_t count;
    for (assert_ok(ql_ga_ask_for(ga, 1, &asked, &count)); count > 0;
         assert_ok(ql_ga_ask_for(ga, 1, &asked, &count))) {
        for (size_t i = 0; i < ql_ga_gene_count(ga); i++)
            ql_put_format(&text, "%s%g", i ? " " : "", asked->x[i]);
        ql_put_format(&text, ";");
        assert_ok(ql_ga_tell(ga, asked->id, asked->x));
    }
    assert_string_equal(ql_writer_text(&text), expected);
    assert_string_equal(ql_ga_stopped(ga), ending);
    ql_writer_free(&text);
    ql_ga_free(ga);
}

static void a_grid_has_every_combination(void **state) {
    (void)state;
    check_points(
        "parameters: {x: {real: [1, 100], scale: log}, c: {choice: [a, b]}}\nstop: {evaluations: 7}\n",
        "method: grid", "1 0;10 0;100 0;1 1;10 1;100 1;", "exhausted");
    check_points("parameters: {t: {permutation: 2}, b: {bits: 1}, n: {integer: [4, 4]}}\n", "method: grid",
                 "0 1 0 4;1 0 0 4;0 1 1 4;1 0 1 4;", "exhausted");
    check_points("parameters: {s: {sequence: AB, length: [1, 2]}}\n", "method: grid",
                 "1 0 0;1 1 0;2 0 0;2 1 0;2 0 1;2 1 1;", "exhausted");
    check_points("parameters: {x: {real: [0, 3], encoding: 'gray:2'}}\n", "method: grid, levels: 2", "0;3;",
                 "exhausted");
    check_points("parameters: {n: {integer: [1, 3]}}\n" EXPENSIVE, "method: grid, start: [{n: 2}]", "2;1;3;",
                 "exhausted");
    check_points("parameters: {on: {boolean: true}, x: {real: [0.1, 0.3], step: 0.1, when: on}}\n",
                 "method: grid", "0 nan;1 0.1;1 0.2;1 0.3;", "exhausted");
    ql_ga *ga;
    assert_fails(try_search(PLANE, "method: grid", &ga), QL_INVALID,
                 "give search.levels or stop.evaluations");
    assert_fails(try_search(REALS(30), "method: grid", &ga), QL_INVALID, "more than ten million points");
}

static void sobol_points_fill_each_axis_and_plane_evenly(void **state) {
    (void)state;
    enum { AXES = 10, POINTS = 256 };
    ql_ga *ga = open_search("parameters: {x: {real: [0, 1], count: 9}, c: {choice: [a, b, c, d]}}\n",
                            "method: sobol");
    const ql_candidate *asked;
    size_t count;
    assert_ok(ql_ga_ask_for(ga, POINTS, &asked, &count));
    assert_int_equal(count, POINTS);
    for (size_t a = 0; a < AXES - 1; a++) {
        int slices[POINTS] = {0};
        for (size_t i = 0; i < POINTS; i++)
            assert_int_equal(slices[(int)(asked[i].x[a] * POINTS)]++, 0);
        for (size_t b = a + 1; b < AXES; b++) {
            int squares[4][4] = {{0}};
            for (size_t i = 0; i < POINTS; i++)
                assert_true(
                    ++squares[(int)(asked[i].x[a] * 4)][(int)(asked[i].x[b] * (b < AXES - 1 ? 4 : 1))] <=
                    POINTS / 16);
        }
    }
    ql_ga_free(ga);
}

static void a_small_space_is_exhausted(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        ql_ga *ga = open_search("parameters: {t: {permutation: 4}}\n" EXPENSIVE,
                                i ? "method: sobol" : "method: random");
        drive(ga, rosenbrock, 24);
        size_t count;
        assert_ok(ql_ga_ask_for(ga, 1, &(const ql_candidate *){NULL}, &count));
        assert_int_equal(count, 0);
        assert_string_equal(ql_ga_stopped(ga), "exhausted");
        ql_ga_free(ga);
    }
}

static void trials_come_back_in_any_order_and_across_a_save(void **state) {
    (void)state;
    for (int expensive = 0; expensive < 2; expensive++) {
        ql_ga *ga =
            open_search(expensive ? PLANE EXPENSIVE "stop: {fitness: 1}\n" : PLANE "stop: {fitness: 1}\n",
                        "method: random, parallel: 3");
        const ql_candidate *asked;
        size_t count, size;
        assert_ok(ql_ga_ask_for(ga, 9, &asked, &count));
        assert_int_equal(count, 3);
        assert_fails(ql_ga_ask(ga, &asked, &count), QL_MISUSE, "candidate 0 has been out for longest");
        assert_ok(ql_ga_tell(ga, 2, &(double){0}));
        assert_ok(ql_ga_tell(ga, 1, &(double){1}));
        void *bytes;
        assert_ok(ql_ga_save(ga, &bytes, &size));
        ql_ga_free(ga);
        assert_ok(ql_ga_restore(bytes, size, &ga));
        free(bytes);
        assert_ok(ql_ga_ask_for(ga, 2, &asked, &count));
        assert_true(count == 2 && asked[0].id == 0 && asked[1].id == 3);
        assert_ok(ql_ga_tell(ga, 0, &(double){5}));
        assert_ok(ql_ga_tell(ga, 3, &(double){-1}));
        assert_string_equal(ql_ga_stopped(ga), "fitness");
        assert_int_equal(only_best(ga).id, 1);
        assert_int_equal(ql_ga_evaluations(ga), 2);
        ql_ga_free(ga);
    }
}

/* ---- Whole runs ---- */

static atomic_int calls;
static bool refuses_twos;

static int bowl(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)seed, (void)context;
    calls++;
    *values = 0;
    for (size_t i = 0; i < count; i++)
        *values += (x[i] - 2) * (x[i] - 2);
    return refuses_twos && x[0] == 2;
}

static ql_job *job_of(const char *text) {
    ql_job *job;
    assert_ok(ql_job_parse("job.yaml", text, &job));
    assert_ok(ql_job_set_fitness(job, bowl, NULL));
    return job;
}

static void check_run(const char *text, ql_job_settings settings, int evaluations, double best) {
    ql_job *job = job_of(text);
    ql_result *result;
    calls = 0;
    assert_ok(ql_job_run(job, &settings, &result));
    assert_int_equal(ql_result_number(result, "evaluations"), evaluations);
    assert_true(ql_result_number(result, "best.values.fitness") == best);
    ql_result_free(result);
    ql_job_free(job);
}

static void known_results_are_not_paid_for_again(void **state) {
    (void)state;
    check_run("parameters: {n: {integer: [0, 5]}}\nsearch: {method: grid}\n" EXPENSIVE,
              (ql_job_settings){.folder = "first"}, 6, 0);
    check_run("parameters: {n: {integer: [3, 9]}}\nsearch: {method: grid, known: [first]}\n" EXPENSIVE,
              (ql_job_settings){.folder = "moved"}, 4, 1);
    assert_int_equal(calls, 4);
    check_run("parameters: {n: {integer: [0, 5]}}\nsearch: {method: grid, known: first}\n" EXPENSIVE,
              (ql_job_settings){.folder = "same"}, 0, 0);
    static const char *const methods[] = {"grid", "random", "ga, population: 4",
                                          "ga, model: steady-state, population: 4"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        char text[300];
        snprintf(text, sizeof text,
                 "parameters: {n: {integer: [0, 5]}, m: {integer: [1, 2]}}\n" EXPENSIVE
                 "search: {method: %s, known: [{file: first, with: {m: 2}}]}\n",
                 methods[i]);
        check_run(text, (ql_job_settings){.no_folder = true}, 6, 0);
        assert_int_equal(calls, 6);
    }
}

static void a_resume_does_without_the_known_table(void **state) {
    (void)state;
#define JOB "parameters: {n: {integer: [0, 9]}}\nsearch: {method: grid, known: [bench.csv]}\n" EXPENSIVE
    write_text_file("bench.csv", "n,fitness\n7,-3\n8,5\n9,\n");
    check_run(JOB "stop: {evaluations: 2}\n", (ql_job_settings){.folder = "run"}, 2, -3);
    assert_int_equal(remove("bench.csv"), 0);
    check_run(JOB "stop: {evaluations: 20}\n", (ql_job_settings){.folder = "run", .resume = true}, 8, -3);
    assert_int_equal(calls, 6);
    write_text_file("bench.csv", "x,y,fitness\n0.5,0.5,-3\n");
    check_run(PLANE "search: {method: cmaes, known: bench.csv}\nstop: {evaluations: 50}\n",
              (ql_job_settings){.no_folder = true}, 50, -3);
}

static void written_constraints_apply_to_grids_guesses_and_known_results(void **state) {
    (void)state;
    const char *job =
        "parameters: {n: {integer: [1, 4]}}\nfitness: {expensive: true, constraints: [n <= 3, gain >= 80]}\n";
    write_text_file("bench.csv", "n,gain,fitness\n1,70,1\n2,90,5\n4,90,0\n");
    ql_ga *ga = open_search(job, "method: grid, known: bench.csv");
    assert_true(only_best(ga).x[0] == 2 && only_best(ga).feasible);
    const ql_candidate *asked;
    size_t count;
    assert_ok(ql_ga_ask_for(ga, 9, &asked, &count));
    assert_true(count == 1 && asked->x[0] == 3);
    ql_ga_free(ga);
    assert_fails(try_search(job, "start: [{n: 4}]", &ga), QL_INVALID, "n <= 3");
}

static void failures_are_tried_again(void **state) {
    (void)state;
    const char *text = "parameters: {n: {integer: [0, 5]}}\nsearch: {method: grid}\n" EXPENSIVE;
    refuses_twos = true;
    check_run(text, (ql_job_settings){.folder = "run"}, 6, 1);
    refuses_twos = false;
    check_run(text, (ql_job_settings){.folder = "run", .resume = true, .retry_failed = true}, 6, 0);
    assert_int_equal(calls, 1);
}

static void check_refusal(const char *search, const char *table, const char *message) {
    ql_ga *ga;
    write_text_file("k.csv", table);
    assert_fails(try_search(PLANE, search, &ga), QL_INVALID, message);
}

static void bad_keys_and_tables_are_refused(void **state) {
    (void)state;
    check_refusal("known: k.csv", "x,fitness\n0,1\n", "with: {y: VALUE}");
    check_refusal("known: k.csv", "x,y\n0,1\n", "no column \"fitness\"");
    check_refusal("known: k.csv", "x,y,fitness\n0,1,2\n0,oops,1\n", "line 3, \"y\"");
    check_refusal("known: k.csv", "x,y,fitness\n0,1,2\n0,1,low\n", "\"low\" is not a finite number");
    check_refusal("known: [{file: k.csv, with: {y: 7}}]", "x,fitness\n0,1\n", "y: ");
    check_refusal("known: [{file: k.csv, with: {z: 7}}]", "x,fitness\n0,1\n", "no parameter \"z\"");
    check_refusal("known: .", "", "has no evaluations.csv");
    check_refusal("start: [{x: 0}]", "", "lacks the parameter \"y\"");
    check_refusal("method: ga, parallel: 4", "", "set population instead");
    check_refusal("method: sobol, parallel: 0", "", "parallel must be all, or a whole number");
}

static void idle_nodes_are_pointed_out(void **state) {
    (void)state;
    ql_job *job = job_of(PLANE "search: {method: sobol, parallel: 5}\ntopology: tree:8\n");
    assert_ok(ql_job_check(job));
    assert_contains(ql_job_description(job),
                    "3 of the 8 nodes stay idle; to use them all, start the run with --parallel 8");
    assert_ok(ql_job_set(job, "search.parallel", "6", NULL));
    assert_ok(ql_job_check(job));
    assert_null(strstr(ql_job_description(job), "idle"));
    ql_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_has_every_combination),
        cmocka_unit_test(sobol_points_fill_each_axis_and_plane_evenly),
        cmocka_unit_test(a_small_space_is_exhausted),
        cmocka_unit_test(trials_come_back_in_any_order_and_across_a_save),
        scratch_test(known_results_are_not_paid_for_again),
        scratch_test(a_resume_does_without_the_known_table),
        scratch_test(written_constraints_apply_to_grids_guesses_and_known_results),
        scratch_test(failures_are_tried_again),
        scratch_test(bad_keys_and_tables_are_refused),
        cmocka_unit_test(idle_nodes_are_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
