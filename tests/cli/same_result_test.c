/* One seed gives one result, wherever and however the job runs. */
#include "program.h"

#include <stdio.h>

typedef struct {
    const char *topology, *threads, *shares, *variable;
} placement;

static const placement placements[] = {
    {"tree:1", "1", "search.shares=balanced", NULL},
    {"tree:16", "1", "search.shares=equal", NULL},
    {"tree:16", "2", "search.shares=balanced", NULL},
    {"tree:16", "8", "search.shares=equal", NULL},
    {"ring:5", "2", "search.shares=equal", NULL},
    {"torus:4x4", "8", "search.shares=balanced", NULL},
    {"tree:2", "2", "search.shares=balanced", "QUADLINK_SIMD=avx512"},
    {"tree:2", "2", "search.shares=balanced", "QUADLINK_SIMD=avx2"},
    {"tree:2", "2", "search.shares=balanced", "QUADLINK_SIMD=scalar"},
    {"tree:2", "2", "search.shares=balanced", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"},
};

static void check_everywhere(const char *job) {
    write_text_file("job.yaml", job);
    for (size_t i = 0; i < sizeof placements / sizeof *placements; i++) {
        const placement *place = &placements[i];
        char folder[16];
        snprintf(folder, sizeof folder, "%zu", i);
        finish(start_quadlink(WORDS("run", "job.yaml", "--seed", "7", "--out", folder, "--topology",
                                    place->topology, "--threads", place->threads, "--set", place->shares),
                              &(launch_options){.environment = WORDS(place->variable)}),
               0);
        assert_same_result("0", folder);
    }
    quadlink("run", "job.yaml", "--seed", "8", "--out", "other-seed");
    assert_non_null(result_difference("0", "other-seed"));
}

static void a_truth_table_by_the_genetic_algorithm(void **state) {
    (void)state;
    check_everywhere("network: {data: 'encdec:8', hidden: [3]}\n"
                     "search: {method: ga, population: 50}\n"
                     "stop: {generations: 20}\n");
    assert_true(file_exists("0/model.json"));
}

static void a_truth_table_with_gray_coded_weights(void **state) {
    (void)state;
    check_everywhere("network: {data: 'count:5', hidden: [4], encoding: 'gray:12'}\n"
                     "search: {method: ga, population: 40, selection: rank}\n"
                     "stop: {generations: 10}\n");
}

static void a_table_by_the_memetic_method(void **state) {
    (void)state;
    check_everywhere("network: {data: '" SOURCE_FOLDER "/examples/fruit.csv', target: fruit, ignore: [id],\n"
                     "          hidden: [7, 5], activation: tanh, test: 0.25}\n"
                     "stop: {generations: 2}\n");
    assert_true(file_exists("0/model.json"));
}

static void a_table_by_default(void **state) {
    (void)state;
    check_everywhere("network: {data: '" SOURCE_FOLDER "/examples/fruit.csv', target: fruit, ignore: [id]}\n"
                     "search: {method: adam, steps: 10, seed: 5}\n"
                     "stop: {generations: 2}\n");
}

static void a_function_of_reals(void **state) {
    (void)state;
    check_everywhere("parameters: {x: {real: [-5, 5], count: 13}}\n"
                     "fitness: {builtin: rastrigin}\n"
                     "search: {population: 50}\n"
                     "stop: {evaluations: 1234}\n");
    assert_true(result_number("0", "evaluations") <= 1234);
}

static void local_search_on_islands_whatever_the_shipping(void **state) {
    (void)state;
#define ISLANDS                                                                                              \
    "run", EXAMPLE("fruit.yaml"), "--seed", "1", "--topology", "tree:4", "--set", "search.model=islands",    \
        "--set", "search.population=8", "--set", "stop.generations=2"
    quadlink(ISLANDS, "--out", "in-place");
    quadlink(ISLANDS, "--out", "whole", "--hosts", "2");
    quadlink(ISLANDS, "--out", "on-demand", "--hosts", "2", "--set", "search.shipping=on-demand");
    assert_same_result("in-place", "whole");
    assert_same_result("in-place", "on-demand");
}

static void the_stored_job_repeats_a_run_whose_seed_was_drawn(void **state) {
    (void)state;
    quadlink("train", EXAMPLE("fruit.csv"), "--target", "fruit", "--ignore", "id", "--set",
             "stop.generations=2", "--topology", EXAMPLE("topologies/bowtie.yaml"), "--out", "first");
    quadlink("run", "first/job.yaml", "--out", "second");
    assert_same_result("first", "second");
    assert_true(result_number("first", "seed") == result_number("second", "seed"));
    assert_true(result_number("second", "nodes.4.id") == 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_truth_table_by_the_genetic_algorithm),
        scratch_test(a_truth_table_with_gray_coded_weights),
        scratch_test(a_table_by_the_memetic_method),
        scratch_test(a_table_by_default),
        scratch_test(a_function_of_reals),
        scratch_test(local_search_on_islands_whatever_the_shipping),
        scratch_test(the_stored_job_repeats_a_run_whose_seed_was_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
