/* CMA-ES and differential evolution, as users run them. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION(name, count)                                                                                \
    "parameters: {x: {real: [-5, 5], count: " #count "}}\nfitness: {builtin: " #name ", shift: 1}\n"
/* The least of (x - LEAST)^2 + (n - 3)^2, with NOISE added. */
#define WORKER(least, noise)                                                                                 \
    "import json, random, sys\n"                                                                             \
    "for line in sys.stdin:\n"                                                                               \
    "    ask = json.loads(line)\n"                                                                           \
    "    x, n = ask['params']['x'], ask['params']['n']\n"                                                    \
    "    print('RESULT', (x - " #least ") ** 2 + (n - 3) ** 2 + random.Random(ask['seed']).gauss(0, " #noise \
    "))\n"
#define PROGRAM                                                                                              \
    "parameters: {x: {real: [-5, 5]}, n: {integer: [0, 9]}}\nfitness: {worker: python3 score.py}\n"

static void write_job(const char *problem, const char *search, int evaluations) {
    char text[512];
    snprintf(text, sizeof text, "%ssearch: {seed: 5, %s}\nstop: {evaluations: %d}\ntopology: ring:4\n",
             problem, search, evaluations);
    write_text_file("job.yaml", text);
}

static void check_everywhere(const char *problem, const char *search, int evaluations) {
    char part[64], all[64];
    snprintf(part, sizeof part, "stop.evaluations=%d", evaluations * 2 / 3 + 1);
    snprintf(all, sizeof all, "stop.evaluations=%d", evaluations);
    write_job(problem, search, evaluations);
    quadlink("run", "job.yaml", "--out", "whole", "--threads", "1");
    quadlink("run", "job.yaml", "--out", "hosts", "--hosts", "3", "--set", "search.shipping=on-demand");
    assert_same_result("whole", "hosts");
    finish(start_quadlink(
               WORDS("run", "job.yaml", "--out", "plain", "--set", "search.shares=equal"),
               &(launch_options){.environment = WORDS("GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
                                                      "QUADLINK_SIMD=scalar")}),
           0);
    assert_same_result("whole", "plain");
    quadlink("run", "job.yaml", "--out", "parts", "--set", part);
    quadlink("resume", "parts", "--set", all, "--topology", "tree:7");
    assert_same_result("whole", "parts");
}

static void cmaes_gives_one_result_through_its_restarts(void **state) {
    (void)state;
    check_everywhere(FUNCTION(rastrigin, 2), "method: cmaes", 2500);
    assert_true(result_number("whole", "generations") < 2500.0 / 6 - 50);
}

static void cmaes_gives_one_result_with_a_matrix_that_takes_a_thread(void **state) {
    (void)state;
    check_everywhere(FUNCTION(rosenbrock, 50), "method: cmaes", 400);
}

static void cmaes_gives_one_network(void **state) {
    (void)state;
    check_everywhere("network: {data: 'encdec:32', hidden: [16]}\n", "method: cmaes", 400);
    assert_true(file_exists("whole/model.json"));
}

static void cmaes_solves_a_truth_table(void **state) {
    (void)state;
    write_job("network: {data: 'encdec:8', hidden: [3]}\n", "method: cmaes, covariance: separable", 10000);
    quadlink("run", "job.yaml", "--out", "run", "--topology", "tree:1");
    assert_result_text("run", "stopped_by", "solved");
}

static void evolution_gives_one_result(void **state) {
    (void)state;
    check_everywhere(FUNCTION(rastrigin, 5), "method: de", 2500);
}

static void evolution_gives_one_result_on_islands(void **state) {
    (void)state;
    check_everywhere(FUNCTION(sphere, 3), "method: de, model: islands, population: 10", 3000);
    assert_true(result_number("whole", "best.values.fitness") < 1e-8);
    quadlink("run", "job.yaml", "--out", "apart", "--set", "search.migrants=0");
    assert_non_null(result_difference("whole", "apart"));
}

static void evolution_runs_in_the_steady_state(void **state) {
    (void)state;
    write_job(FUNCTION(sphere, 3), "method: de, model: steady-state", 1000);
    quadlink("run", "job.yaml", "--out", "run");
    quadlink("resume", "run", "--set", "stop.evaluations=4000");
    assert_true(result_number("run", "best.values.fitness") < 1e-6);
}

static const char *const searches[] = {"method: cmaes", "method: de, population: 10"};

static void a_changed_program_is_followed_to_its_new_optimum(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        const char *folder = i ? "de" : "cmaes";
        write_text_file("score.py", WORKER(1, 0));
        write_job(PROGRAM, searches[i], 400);
        quadlink("run", "job.yaml", "--out", folder, "--topology", "tree:1");
        assert_true(fabs(result_number(folder, "best.params.x") - 1) < 1e-2);
        write_text_file("score.py", WORKER(-2, 0));
        quadlink("resume", folder, "--accept-changes", "--set", "stop.evaluations=3000");
        assert_true(fabs(result_number(folder, "best.params.x") + 2) < 1e-3);
        assert_true(result_number(folder, "best.params.n") == 3);
    }
}

static void a_noisy_program_gets_a_tested_winner(void **state) {
    (void)state;
    write_text_file("score.py", WORKER(1, 0.3));
    for (size_t i = 0; i < 2; i++) {
        const char *folder = i ? "de" : "cmaes";
        write_job(PROGRAM, searches[i], 1000);
        quadlink("run", "job.yaml", "--out", folder, "--topology", "tree:1", "--set", "fitness.noisy=true");
        assert_true(fabs(result_number(folder, "best.params.x") - 1) < 0.4);
        assert_true(fabs(result_number(folder, "best.values.fitness")) < 0.3);
    }
}

static void models_that_do_not_suit_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"method: cmaes, model: islands", "no members that could migrate"},
        {"method: cmaes, local_generations: 2", "cannot run local generations"},
        {"method: de, local_generations: 2", "would forget what it has learnt"},
        {"method: de, population: 3", "job.yaml:3:43: method de needs a population of at least 4"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_job(FUNCTION(sphere, 2), cases[i][0], 100);
        assert_contains(quadlink_exits(2, "run", "job.yaml", "--out", "run")->err, cases[i][1]);
        assert_false(file_exists("run"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(cmaes_gives_one_result_through_its_restarts),
        scratch_test(cmaes_gives_one_result_with_a_matrix_that_takes_a_thread),
        scratch_test(cmaes_gives_one_network),
        scratch_test(cmaes_solves_a_truth_table),
        scratch_test(evolution_gives_one_result),
        scratch_test(evolution_gives_one_result_on_islands),
        scratch_test(evolution_runs_in_the_steady_state),
        scratch_test(a_changed_program_is_followed_to_its_new_optimum),
        scratch_test(a_noisy_program_gets_a_tested_winner),
        scratch_test(models_that_do_not_suit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
