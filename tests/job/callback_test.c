/* A function of the calling program as fitness, and programs as fitness of a job that is run from C. */
#include "support/testing.h"

#include <quadlink/job.h>

#include <pthread.h>
#include <stdatomic.h>

#define PLANE "parameters: {x: {real: [-2, 2]}, n: {integer: [0, 5]}}\nsearch: {seed: 1, population: 20}\n"

typedef struct {
    atomic_uint calls, refusals;
    pthread_barrier_t *meeting;
} tally;

/* With x at most 0.5, the best is -0.25, at x = 0.5 and n = 3. */
static int hill(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)seed;
    tally *counts = context;
    counts->calls++;
    if (counts->meeting)
        pthread_barrier_wait(counts->meeting);
    values[0] = -(x[0] - 1) * (x[0] - 1) - (x[1] - 3) * (x[1] - 3);
    values[1] = x[0] - 0.5;
    counts->refusals += x[1] == 0;
    return count != 2 || x[1] == 0;
}

static ql_job *hill_job(tally *counts) {
    ql_job *job = NULL;
    assert_ok(ql_job_parse(
        "job",
        PLANE "fitness: {objectives: {height: maximize}, constraints: [fence]}\nstop: {generations: 60}",
        &job));
    assert_ok(ql_job_set_fitness(job, hill, counts));
    return job;
}

static void a_callback_is_searched_and_can_be_resumed(void **state) {
    (void)state;
    tally counts = {0};
    ql_job *job = hill_job(&counts);
    ql_result *whole = NULL, *part = NULL;
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &whole));
    double best = ql_result_number(whole, "best.values.height");
    assert_true(best <= -0.25 && best > -0.26 && ql_result_number(whole, "best.params.n") == 3);
    assert_true(counts.calls == ql_result_number(whole, "evaluations"));
    assert_true(counts.refusals > 0 && counts.refusals == ql_result_number(whole, "failures"));

    assert_ok(ql_job_set(job, "stop.generations", "5", NULL));
    assert_ok(ql_job_run(job, &(ql_job_settings){.folder = "out"}, &part));
    ql_result_free(part);
    ql_job_free(job);
    assert_ok(ql_job_load_run("out", &job));
    assert_fails(ql_job_check(job), QL_INVALID, "ql_job_set_fitness");
    assert_ok(ql_job_set_fitness(job, hill, &counts));
    assert_ok(ql_job_set(job, "stop.generations", "60", NULL));
    assert_ok(ql_job_run(job, &(ql_job_settings){.folder = "out", .resume = true}, &part));
    assert_true(ql_result_number(part, "best.values.height") == best);
    ql_result_free(part);
    ql_result_free(whole);
    ql_job_free(job);
}

static void every_node_calls_it_at_once_even_on_one_thread(void **state) {
    (void)state;
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 5);
    tally counts = {.meeting = &meeting};
    ql_job *job = hill_job(&counts);
    assert_ok(ql_job_set(job, "topology", "tree:5", NULL));
    assert_ok(ql_job_set(job, "stop.evaluations", "5", NULL));
    ql_result *result = NULL;
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true, .threads = 1}, &result));
    assert_int_equal(counts.calls, 5);
    ql_result_free(result);
    ql_job_free(job);
    pthread_barrier_destroy(&meeting);
}

static void it_is_refused_on_several_hosts_and_beside_another_fitness(void **state) {
    (void)state;
    ql_job *job = hill_job(&(tally){0});
    ql_result *result = NULL;
    assert_fails(ql_job_run(job, &(ql_job_settings){.hosts = 2}, &result), QL_INVALID, "only one host");
    assert_ok(ql_job_set(job, "fitness.command", "true", NULL));
    assert_fails(ql_job_check(job), QL_INVALID, "both command and callback");
    ql_job_free(job);
}

static void any_program_that_runs_jobs_can_start_commands(void **state) {
    (void)state;
    ql_job *job = NULL;
    ql_result *result = NULL;
    assert_ok(ql_job_parse(
        "job", PLANE "fitness: {command: echo RESULT $QL_PARAM_n}\nstop: {evaluations: 20}", &job));
    assert_ok(ql_job_try(job, NULL, NULL, &result));
    assert_true(ql_result_number(result, "values.fitness") == ql_result_number(result, "params.n"));
    ql_result_free(result);
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &result));
    assert_true(ql_result_number(result, "best.values.fitness") == 0);
    ql_result_free(result);
    ql_job_free(job);
}

static ql_result *simulate_hill(const char *topology, const char *model) {
    tally counts = {0};
    ql_job *job = hill_job(&counts);
    const char *const keys[][2] = {{"fitness.expensive", "true"}, {"fitness.cost", "60s"},
                                   {"search.population", "1500"}, {"stop", "{evaluations: 4500}"},
                                   {"topology", topology},        {"search.model", model}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_ok(ql_job_set(job, keys[i][0], keys[i][1], NULL));
    ql_result *result = NULL;
    assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true, .machine = "gigabit"}, &result));
    assert_true(ql_result_number(result, "evaluations") == 4500 &&
                ql_result_number(result, "failures") > 100);
    ql_job_free(job);
    return result;
}

/* So many nodes that the master reviews their failures only now and then. */
static void failures_on_a_thousand_nodes_count_as_on_a_few(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* a simulation has one thread, and with so many processes this sanitizer takes minutes */
#endif
    ql_result *few = simulate_hill("tree:4", "global"), *many = simulate_hill("tree:1100", "global");
    const char *const figures[] = {"failures", "best.id", "best.values.height"};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        assert_true(ql_result_number(few, figures[i]) == ql_result_number(many, figures[i]));
    ql_result_free(few);
    ql_result_free(many);
    ql_result_free(simulate_hill("tree:1100", "steady-state"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_callback_is_searched_and_can_be_resumed),
        scratch_test(every_node_calls_it_at_once_even_on_one_thread),
        scratch_test(failures_on_a_thousand_nodes_count_as_on_a_few),
        scratch_test(it_is_refused_on_several_hosts_and_beside_another_fitness),
        scratch_test(any_program_that_runs_jobs_can_start_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
