/* The real search, farm, healing and membership on a modelled network, under seeded faults. Whatever strikes,
 * the result must be that of one undisturbed host. QUADLINK_TEST_SEED=N replays one schedule and tells its
 * story. */
#include "support/testing.h"

#include "search/search.h"
#include "search/service.h"

#include <inttypes.h>
#include <quadlink/internal/simulation.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum { MOST_SEATS = 8 };
#if defined(__SANITIZE_THREAD__)
enum { SCHEDULES = 10 };
#elif defined(__SANITIZE_ADDRESS__)
enum { SCHEDULES = 200 };
#else
enum { SCHEDULES = 1000 };
#endif
#define TIMEOUT_NS (200 * QL_MILLISECOND)
/* Far beyond any schedule: a run that is still going by then has hung. */
#define PATIENCE_NS (600 * QL_SECOND)

typedef struct {
    uint64_t seed;
    bool verbose, faulty;
    ql_random random;
    ql_job *job;
    int seat_count;
    ql_simulation *simulation;

    uint64_t digest; /* of every generation's row and best genome */
    uint64_t evaluations, accounted, hosts_lost, joined_work;
    char error[300];
} schedule;

static uint32_t below(schedule *run, uint32_t bound) {
    return ql_random_below(&run->random, bound);
}

static void tell_story(const char *line, void *context) {
    if (((schedule *)context)->verbose)
        printf("%10.3f ms  %s\n", (double)ql_now() / QL_MILLISECOND, line);
}

static void strike(schedule *run) {
    ql_simulation *simulation = run->simulation;
    uint32_t count = (uint32_t)ql_simulation_host_count(simulation);
    int host = 1 + (int)below(run, count - 1), other = (int)below(run, count);
    static const char *const names[] = {"kill", "leave", "freeze", "stall", "break", "cut", "join", "join"};
    uint32_t kind = below(run, 8);
    char line[64];
    snprintf(line, sizeof line, "fault: %s %d (%d)", names[kind], host, other);
    tell_story(line, run);
    if (kind == 0)
        ql_simulation_kill(simulation, host);
    else if (kind == 1)
        ql_simulation_leave(simulation, host);
    else if (kind <= 3)
        ql_simulation_silence(simulation, host, kind == 2 ? QL_FOREVER : below(run, 2 * TIMEOUT_NS));
    else if (kind <= 5 && other != host)
        ql_simulation_cut(simulation, host, other, kind == 4 ? QL_FAULT_CLOSED : QL_FAULT_SILENT);
    else
        ql_simulation_join(simulation, 1 + (int)below(run, 5), below(run, 4) != 0, NULL);
}

/* Faults often come in bursts, so that one strikes while another is being healed. */
static void make_trouble(void *arg) {
    schedule *run = arg;
    for (uint32_t left = 1 + below(run, 12); left > 0; left--) {
        uint32_t longest_pause = below(run, 2) ? 3 * QL_MILLISECOND : 150 * QL_MILLISECOND;
        if (ql_sleep(below(run, longest_pause)) != QL_OK)
            return;
        strike(run);
    }
}

static ql_status digest_generation(void *context, const ql_event *event) {
    const ql_search_progress *progress = event->progress;
    schedule *run = context;
    double row[] = {(double)progress->generation, (double)progress->evaluations, progress->best.values[0],
                    progress->mean};
    run->digest = XXH64(row, sizeof row, run->digest);
    run->digest = XXH64(progress->best.genome->data, progress->best.genome->size, run->digest);
    return QL_OK;
}

static ql_status notice_hang(void *context, const ql_search_progress *progress) {
    (void)context, (void)progress;
    return ql_now() > PATIENCE_NS ? ql_fail(QL_FAILED, "the run hangs") : QL_OK;
}

static ql_status search_on(schedule *run, ql_cluster *cluster) {
    ql_search_state state;
    ql_search_accounts accounts = {0};
    ql_status status = ql_search_state_start(run->job, (ql_study_listener){digest_generation, run}, &state);
    if (status == QL_OK) {
        status = ql_search_run(run->job, cluster, &state, &(ql_search_callbacks){NULL, notice_hang, run},
                               &accounts);
        run->evaluations = ql_study_progress(state.study).evaluations;
        run->hosts_lost = ql_study_progress(state.study).hosts_lost;
    }
    for (const ql_node_account *node = accounts.nodes; node < accounts.nodes + accounts.node_count; node++) {
        run->accounted += node->evaluations;
        run->joined_work += node->host >= run->seat_count ? node->evaluations : 0;
    }
    free(accounts.nodes);
    ql_search_state_clear(run->job, &state);
    return status;
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *arg) {
    (void)arg;
    return ql_farm_serve(exchange, ticket, &ql_search_service);
}

static void note(schedule *run, ql_status status) {
    if (status != QL_OK && !run->error[0])
        snprintf(run->error, sizeof run->error, "%s: %s", ql_status_name(status), ql_error_text());
}

static void run_with_faults(schedule *run) {
    static const ql_seat seats[MOST_SEATS];
    ql_simulation_settings settings = {.cluster = {.program = "search",
                                                   .seats = seats,
                                                   .seat_count = run->seat_count,
                                                   .open = true,
                                                   .timeout = TIMEOUT_NS,
                                                   .say = tell_story,
                                                   .context = run},
                                       .seed = run->seed,
                                       .serve = serve};
    settings.relayed = below(run, 8) == 0;
    settings.costs.latency_ns = below(run, 2 * QL_MILLISECOND);
    settings.costs.jitter_ns = below(run, 2) ? below(run, 5 * QL_MILLISECOND) : 0;
    settings.costs.bytes_per_second = below(run, 2) ? 1e6 : 0;
    note(run, ql_simulation_new(&settings, &run->simulation));
    if (!run->simulation)
        return;
    ql_cluster *cluster = ql_simulation_cluster(run->simulation);
    ql_group *trouble = ql_group_new();
    note(run, ql_cluster_await_seats(cluster, PATIENCE_NS));
    note(run, ql_spawn(trouble, "trouble", make_trouble, run));
    note(run, search_on(run, cluster));
    ql_group_free(trouble);
    note(run, ql_simulation_free(run->simulation));
}

static void run_schedule(void *arg) {
    schedule *run = arg;
    if (run->faulty) {
        run_with_faults(run);
        return;
    }
    ql_cluster *cluster = NULL;
    note(run, ql_cluster_found(NULL, NULL, &cluster));
    if (cluster)
        note(run, search_on(run, cluster));
    ql_cluster_free(cluster);
}

/* The undisturbed run has the plainest placement that must give the same result. */
static schedule play(uint64_t seed, bool faulty, bool verbose) {
    static const char *const shapes[] = {"tree:16", "tree:8",    "binary:9",   "chain:8",
                                         "ring:8",  "torus:3x3", "hypercube:3"};
    schedule run = {.seed = seed, .faulty = faulty, .verbose = verbose};
    ql_random_start(&run.random, seed, 0, 0, QL_RANDOM_PROGRAM);
    const char *shape = shapes[below(&run, sizeof shapes / sizeof *shapes)];
    run.seat_count = 2 + (int)below(&run, MOST_SEATS - 1);
    unsigned cost_us = 200U << below(&run, 9), local_generations = below(&run, 6) == 0 ? 2 : 0;
    bool equal = below(&run, 2) && faulty, on_demand = below(&run, 2) && faulty;
    char text[400];
    snprintf(text, sizeof text,
             "parameters: {x: {real: [-5, 5], count: 60}}\nfitness: {builtin: sphere, cost: %uus}\n"
             "search: {seed: %" PRIu64 ", population: 48, local_generations: %u, shares: %s, shipping: %s}\n"
             "stop: {generations: %d}\ntopology: %s\n",
             faulty ? cost_us : 0, seed, local_generations, equal ? "equal" : "balanced",
             on_demand ? "on-demand" : "whole", cost_us < 2000 ? 30 : 6,
             faulty || local_generations ? shape : "tree:1");
    if (verbose)
        printf("%son %d hosts\n", text, run.seat_count);
    assert_ok(ql_job_parse("schedule", text, &run.job));
    assert_ok(ql_job_check(run.job));
    note(&run, ql_run(run_schedule, &run, &(ql_settings){.virtual_clock = true, .seed = seed}));
    ql_job_free(run.job);
    return run;
}

static void every_schedule_ends_with_the_fault_free_result(void **state) {
    (void)state;
    const char *replay = getenv("QUADLINK_TEST_SEED");
    uint64_t first = replay ? strtoull(replay, NULL, 10) : 1, end = first + (replay ? 1 : SCHEDULES);
    unsigned with_losses = 0, with_working_joiners = 0;
    for (uint64_t seed = first; seed < end; seed++) {
        schedule calm = play(seed, false, false), stormy = play(seed, true, replay != NULL);
        assert_string_equal(calm.error, "");
        if (stormy.error[0] || stormy.digest != calm.digest || stormy.accounted != calm.evaluations)
            fail_msg("%s; replay it with QUADLINK_TEST_SEED=%" PRIu64,
                     stormy.error[0] ? stormy.error : "the result differs", seed);
        with_losses += stormy.hosts_lost > 0;
        with_working_joiners += stormy.joined_work > 0;
    }
    print_message("%u schedules lost hosts, and in %u a joiner did work\n", with_losses,
                  with_working_joiners);
    assert_true(replay || (with_losses > SCHEDULES / 3 && with_working_joiners > SCHEDULES / 5));
}

static void a_seed_replays_its_schedule(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        schedule once = play(seed, true, false), again = play(seed, true, false);
        assert_int_equal(once.hosts_lost, again.hosts_lost);
        assert_int_equal(once.joined_work, again.joined_work);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_schedule_ends_with_the_fault_free_result),
        cmocka_unit_test(a_seed_replays_its_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
