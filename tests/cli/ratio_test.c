/* quadlink ratio, mostly on simulated machines, whose figures are exact. */
#include "program.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The goal is met at once, and must not end a row. */
static void write_job(void) {
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5], count: 10}}\n"
                                "fitness: {builtin: sphere, cost: 10us}\n"
                                "search: {population: 32}\n"
                                "stop: {fitness: 1e9}\n"
                                "topology: torus:3x3\n");
}

#define sweep(...) parse(quadlink("ratio", "job.yaml", "--json", __VA_ARGS__))

static json_t *parse(const program *ran) {
    json_t *document = json_loads(ran->out, 0, NULL);
    assert_non_null(document);
    return document;
}

static json_t *member(const json_t *document, const char *list, size_t index, const char *name) {
    json_t *value = json_object_get(json_array_get(json_object_get(document, list), index), name);
    assert_non_null(value);
    return value;
}

static double figure(const json_t *document, size_t row, const char *name) {
    return json_number_value(member(document, "rows", row, name));
}

static size_t row_count(const json_t *document) {
    return json_array_size(json_object_get(document, "rows"));
}

static void assert_file_holds(const char *path, const char *part) {
    char *text = read_text_file(path);
    assert_contains(text, part);
    free(text);
}

static void a_row_is_the_run_that_it_stands_for(void **state) {
    (void)state;
    write_job();
    json_t *found =
        sweep("--machine", "gigabit", "--nodes", "6,2", "--shape", "torus", "--seed", "1", "--out", "sweep");
    const char *const topologies[] = {"tree:1", "torus:3x2"};
    for (size_t i = 0; i < 2; i++)
        quadlink("run", "job.yaml", "--machine", "gigabit", "--topology", topologies[i], "--seed", "1",
                 "--set", "stop={generations: 10}", "--out", i ? "six" : "one");
    assert_int_equal(row_count(found), 2);
    assert_true(json_is_true(json_object_get(found, "simulated")));
    assert_true(figure(found, 1, "evaluations") == result_number("six", "evaluations"));
    assert_true(figure(found, 1, "seconds") == result_number("six", "seconds"));
    assert_true(figure(found, 1, "ratio") == result_number("six", "ratio"));
    assert_true(figure(found, 1, "speedup") ==
                result_number("one", "seconds") / result_number("six", "seconds"));
    assert_true(figure(found, 1, "efficiency") == figure(found, 1, "speedup") / 6);
    assert_file_holds("sweep/ratio.csv", "torus:3x2,true\n");
    assert_file_holds("sweep/ratio.html", "Simulated");
    assert_contains(quadlink_exits(2, "ratio", "job.yaml", "--out", "sweep")->err, "never overwritten");
    json_decref(found);
}

static void the_ratio_grows_in_step_with_the_rows(void **state) {
    (void)state;
    FILE *table = fopen("table.csv", "w");
    fputs("a,b,c,d,y\n", table);
    for (int row = 0; row < 4096; row++)
        fprintf(table, "%d,%d,%d,%d,%d\n", row % 7, row % 11, row % 13, row % 17, row % 7 * (row % 11));
    fclose(table);
    write_text_file("job.yaml", "network: {data: table.csv, target: y, hidden: [8]}\n"
                                "search: {method: ga, population: 32, shares: equal, seed: 1}\n");
    json_t *found = sweep("--machine", "t800", "--nodes", "4", "--generations", "3", "--vary",
                          "network.rows=64,512,4096");
    double exponent = json_number_value(member(found, "fits", 0, "exponent"));
    assert_true(fabs(exponent - 1) < 0.05);
    /* Through three evenly spaced points, the least-squares slope is that of the outer two. */
    assert_true(fabs(exponent - log(figure(found, 2, "ratio") / figure(found, 0, "ratio")) / log(64)) < 1e-9);
    assert_true(json_is_real(member(found, "fits", 0, "error")));
    assert_true(figure(found, 1, "value") == 512);
    /* Shipping the table comes before the search, and is no part of its communication. */
    assert_true(figure(found, 2, "communicate_s") < 1.01 * figure(found, 0, "communicate_s"));
    json_decref(found);
}

static void the_verdict_follows_the_cost_of_an_evaluation(void **state) {
    (void)state;
    write_job();
    json_t *found = sweep("--machine", "gigabit", "--nodes", "1,4", "--seed", "1", "--vary",
                          "fitness.cost=1us,1s", "--set", "search.population=128");
    assert_int_equal(json_integer_value(member(found, "verdicts", 0, "recommended_nodes")), 1);
    assert_contains(json_string_value(member(found, "verdicts", 0, "bottleneck")), "is communication");
    assert_int_equal(json_integer_value(member(found, "verdicts", 1, "recommended_nodes")), 4);
    assert_contains(json_string_value(member(found, "verdicts", 1, "bottleneck")), "is computing");
    json_decref(found);
    assert_contains(quadlink("ratio", "job.yaml", "--machine", "t800", "--nodes", "2")->out, "SIMULATED");
}

static void real_rows_take_turns_and_share_a_drawn_seed(void **state) {
    (void)state;
    write_job();
    const program *ran = quadlink("ratio", "job.yaml", "--json", "--nodes", "1,3", "--hosts", "2",
                                  "--threads", "1", "--repeats", "2");
    assert_contains(ran->err, "run 2 of 4: tree:3\nrun 3 of 4: tree:1\n");
    assert_contains(ran->err, "--machine");
    json_t *found = parse(ran);
    assert_true(figure(found, 0, "hosts") == 1 && figure(found, 1, "hosts") == 2 &&
                figure(found, 1, "repeats") == 2);
    assert_true(figure(found, 0, "evaluations") == figure(found, 1, "evaluations"));
    assert_true(figure(found, 1, "fastest_s") < figure(found, 1, "slowest_s"));
    assert_true(json_is_true(member(found, "rows", 1, "more_nodes_than_cores")));
    json_decref(found);
}

static void an_interruption_keeps_the_rows_that_are_done(void **state) {
    (void)state;
    write_job();
    program *running = start_quadlink(WORDS("ratio", "job.yaml", "--json", "--nodes", "1", "--out", "sweep",
                                            "--vary", "stop.generations=1,1000000000"),
                                      NULL);
    await_text(running, "run 2 of");
    send_signal(running, SIGINT);
    json_t *found = parse(finish(running, 128 + SIGINT));
    assert_int_equal(row_count(found), 1);
    assert_file_holds("sweep/ratio.html", "interrupted after 1 of 6 runs");
    json_decref(found);
}

static void bad_rows_are_refused_before_any_runs(void **state) {
    (void)state;
    write_job();
    const char *const cases[][3] = {
        {"--vary", "search.population=8,many", "--vary search.population=many"},
        {"--vary", "search.populaton=8,9", "did you mean"},
        {"--vary", "topology=ring:2,ring:3", "--shape"},
        {"--set", "topology=ring:2", "--shape"},
        {"--set", "stop.time=1s", "--generations"},
        {"--shape", "hypercube", "not 3"},
        {"--shape", "binry", "did you mean"},
        {"--nodes", "2", "given twice"},
        {"--repeats", "0", "whole number"},
        {"--machine", "t80", "t800"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const program *ran = quadlink_exits(2, "ratio", "job.yaml", "--nodes", "1,3", "--out", "sweep",
                                            cases[i][0], cases[i][1]);
        assert_contains(ran->err, cases[i][2]);
        assert_null(strstr(ran->err, "run 2 of"));
        assert_false(file_exists("sweep"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_row_is_the_run_that_it_stands_for),
        scratch_test(the_ratio_grows_in_step_with_the_rows),
        scratch_test(the_verdict_follows_the_cost_of_an_evaluation),
        scratch_test(real_rows_take_turns_and_share_a_drawn_seed),
        scratch_test(an_interruption_keeps_the_rows_that_are_done),
        scratch_test(bad_rows_are_refused_before_any_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
