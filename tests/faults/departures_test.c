/* Whole runs through which more hosts come and go than the root remembers. */
#include "support/testing.h"
#include "wrap.h"

#include "../../job/hosts.h"
#include "search/service.h"

#include <quadlink/internal/job.h>
#include <quadlink/internal/simulation.h>

#include <math.h>
#include <stdio.h>

enum { JOINERS = 600, HOSTS_AT_ONCE = 12 };
#define EVALUATION_NS (10 * QL_MILLISECOND)

static struct {
    bool has_joiners;
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
    ql_simulation *simulation;
    ql_status status;
} run;

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *unused) {
    (void)unused;
    return ql_farm_serve(exchange, ticket, &ql_search_service);
}

static void come_and_go(void *unused) {
    (void)unused;
    for (int host = 0; host < JOINERS && ql_sleep(4 * QL_MILLISECOND) == QL_OK;) {
        if (ql_simulation_join(run.simulation, 1 + host % 3, true, &host) != QL_OK)
            return;
        if (host > HOSTS_AT_ONCE)
            (host % 2 ? ql_simulation_kill : ql_simulation_leave)(run.simulation, host - HOSTS_AT_ONCE);
    }
}

static void lead_hosts(void *unused) {
    ql_simulation_settings settings = {
        .cluster = {.program = "search", .open = true, .timeout = QL_SECOND},
        .costs = {.latency_ns = QL_MILLISECOND / 4, .jitter_ns = QL_MILLISECOND},
        .serve = serve};
    if ((run.status = ql_simulation_new(&settings, &run.simulation)) != QL_OK)
        return;
    ql_group *faults = ql_group_new();
    if (!run.has_joiners || (run.status = ql_spawn(faults, "joiners", come_and_go, unused)) == QL_OK)
        run.status = run.lead(ql_simulation_cluster(run.simulation), run.arg);
    if (run.status != QL_OK)
        print_error("%s\n", ql_error_text());
    ql_group_free(faults);
    (void)ql_simulation_free(run.simulation);
}

STAND_IN(ql_status, ql_job_lead_hosts, ql_job *job, const ql_job_settings *settings,
         const ql_job_leader *leader) {
    (void)job, (void)settings;
    run.lead = leader->lead;
    run.arg = leader->arg;
    QL_TRY(ql_run(lead_hosts, NULL, &(ql_settings){.virtual_clock = true}));
    return run.status;
}

STAND_IN(ql_status, ql_problem_evaluate, const ql_problem *problem, void *workspace, uint64_t seed,
         ql_evaluation *list, size_t count) {
    QL_TRY(ql_charge((ql_time)count * EVALUATION_NS));
    return real_ql_problem_evaluate(problem, workspace, seed, list, count);
}

/* A tenth of the points fail, so that failures are held for hosts that then go. */
static int score(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)seed, (void)context;
    values[0] = 0;
    for (size_t i = 0; i < count; i++)
        values[0] += x[i] * x[i];
    return fmod(values[0] * 1000, 10) < 1;
}

static ql_result *run_job(const char *rest, bool has_joiners, const char *folder) {
    char text[300];
    snprintf(text, sizeof text, "parameters: {x: {real: [-5, 5], count: 8}}\ntopology: tree:1\n%s", rest);
    ql_job *job;
    ql_result *result;
    assert_ok(ql_job_parse("job", text, &job));
    if (!strstr(rest, "builtin"))
        assert_ok(ql_job_set_fitness(job, score, NULL));
    run.has_joiners = has_joiners;
    assert_ok(ql_job_run(job, &(ql_job_settings){.folder = folder}, &result));
    ql_job_free(job);
    return result;
}

static double fact(const ql_result *result, size_t node, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "nodes.%zu.%s", node, name);
    return ql_result_number(result, path);
}

/* Gives the evaluations in the nodes' accounts. */
static double check_accounts(const ql_result *result) {
    size_t count = ql_result_count(result, "nodes");
    assert_in_range(count, QL_REMEMBERED_HOSTS, 3 * (QL_REMEMBERED_HOSTS + 2 * HOSTS_AT_ONCE));
    assert_true(fact(result, count - 1, "merged_hosts") > QL_REMEMBERED_HOSTS);
    assert_true(fact(result, count - 1, "evaluations") > 0 && fact(result, count - 1, "compute_s") > 0);
    double evaluations = 0;
    for (size_t node = 0; node < count; node++) {
        assert_true(fact(result, node, "host") < QL_REMEMBERED_HOSTS + 3 * HOSTS_AT_ONCE);
        evaluations += fact(result, node, "evaluations");
    }
    return evaluations;
}

static void check_job(const char *rest, const char *folder) {
    char path[64];
    snprintf(path, sizeof path, "%s-alone", folder);
    ql_result *alone = run_job(rest, false, path), *crowded = run_job(rest, true, folder);
    assert_true(ql_result_number(crowded, "best.id") == ql_result_number(alone, "best.id"));
    assert_true(ql_result_number(crowded, "best.params.x.0") == ql_result_number(alone, "best.params.x.0"));
    assert_true(check_accounts(crowded) == ql_result_number(alone, "evaluations"));
    assert_ok(ql_job_report(folder));
    snprintf(path, sizeof path, "%s/report.html", folder);
    char *page = read_text_file(path);
    assert_contains(page, "gone within");
    free(page);

    /* Resuming a finished run writes its result again, from the checkpoint. */
    ql_job *job;
    ql_result *again;
    assert_ok(ql_job_load_run(folder, &job));
    if (!strstr(rest, "builtin"))
        assert_ok(ql_job_set_fitness(job, score, NULL));
    assert_ok(ql_job_run(job, &(ql_job_settings){.folder = folder, .resume = true}, &again));
    assert_true(check_accounts(again) == ql_result_number(alone, "evaluations"));
    ql_job_free(job);
    ql_result_free(again);
    ql_result_free(alone);
    ql_result_free(crowded);
}

static void genomes_that_stay_on_their_hosts_are_not_confused(void **state) {
    (void)state;
    check_job("fitness: {builtin: rastrigin}\nsearch: {seed: 1, population: 100, shipping: on-demand}\n"
              "stop: {generations: 50}",
              "cheap");
}

static void an_expensive_search_counts_each_evaluation_once(void **state) {
    (void)state;
    check_job("fitness: {expensive: true}\nsearch: {seed: 1, population: 100}\nstop: {generations: 35}",
              "expensive");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(genomes_that_stay_on_their_hosts_are_not_confused),
                                       cmocka_unit_test(an_expensive_search_counts_each_evaluation_once)};
    return run_in_memory_folder(tests);
}
