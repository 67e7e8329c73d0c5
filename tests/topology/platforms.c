#include "topology/platforms.h"

#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/simulation.h>
#include <stdio.h>

enum { MOST_HOSTS = 3, MOST_NODES = 9, WIRINGS = 16 };
#define PATIENCE (60 * QL_SECOND)
#define ANY_PORT "tcp://127.0.0.1:*"

typedef struct {
    platform where;
    uint64_t seed;
    ql_topology *topology;
    ql_node_program program;
    ql_cluster_settings settings;
    ql_key key;
    const char *root;
    _Atomic int last_seat;
    ql_status status;
    char error[512];
} trial;

static ql_status record(trial *run, ql_status status) {
    if (run->status == QL_OK && status != QL_OK) {
        run->status = status;
        snprintf(run->error, sizeof run->error, "%s", ql_error_text());
    }
    return status;
}

static void lead(trial *run, ql_cluster *cluster) {
    if (record(run, ql_cluster_await_seats(cluster, ql_after(PATIENCE))) == QL_OK)
        record(run, ql_cluster_run(cluster, run->topology, &run->program, NULL));
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *run) {
    return ql_cluster_serve(exchange, ticket, &((trial *)run)->program);
}

static void on_a_machine(trial *run) {
    ql_machine machine;
    ql_cluster *cluster = NULL;
    if (record(run, ql_machine_load("gigabit", &machine)) == QL_OK &&
        record(run, ql_cluster_found(NULL, &(ql_cluster_settings){.machine = &machine}, &cluster)) == QL_OK)
        record(run, ql_cluster_run(cluster, run->topology, &run->program, NULL));
    ql_cluster_free(cluster);
}

static void on_modelled_hosts(trial *run) {
    ql_simulation_settings settings = {.cluster = run->settings,
                                       .costs = {.latency_ns = QL_MILLISECOND, .jitter_ns = QL_MILLISECOND},
                                       .seed = run->seed,
                                       .serve = serve,
                                       .arg = run};
    ql_simulation *simulation = NULL;
    if (record(run, ql_simulation_new(&settings, &simulation)) == QL_OK)
        lead(run, ql_simulation_cluster(simulation));
    record(run, ql_simulation_free(simulation));
}

/* The root hears of any failure. */
static void be_real_host(void *argument) {
    trial *run = argument;
    ql_ticket ticket = {.program = run->settings.program,
                        .root = run->root,
                        .listen = ANY_PORT,
                        .seat = ++run->last_seat,
                        .cores = 1,
                        .deadline = ql_after(PATIENCE)};
    ql_exchange *exchange = NULL;
    if (ql_exchange_open(&run->key, PATIENCE, &exchange) == QL_OK)
        (void)serve(exchange, &ticket, run);
    ql_exchange_close(exchange);
}

static ql_status start_real_hosts(trial *run, ql_group *hosts, ql_exchange **exchange, ql_cluster **cluster) {
    QL_TRY(ql_key_generate(&run->key));
    QL_TRY(ql_exchange_open(&run->key, PATIENCE, exchange));
    QL_TRY(ql_exchange_listen(*exchange, ANY_PORT));
    run->root = ql_exchange_addresses(*exchange);
    QL_TRY(ql_cluster_found(*exchange, &run->settings, cluster));
    for (int seat = 1; seat < run->settings.seat_count; seat++)
        QL_TRY(ql_spawn(hosts, "host", be_real_host, run));
    return QL_OK;
}

static void on_real_hosts(trial *run) {
    ql_exchange *exchange = NULL;
    ql_cluster *cluster = NULL;
    ql_group *hosts = ql_group_new();
    if (record(run, start_real_hosts(run, hosts, &exchange, &cluster)) == QL_OK)
        lead(run, cluster);
    ql_cluster_free(cluster);
    ql_group_join(hosts);
    ql_group_free(hosts);
    ql_exchange_close(exchange);
}

static void perform(void *argument) {
    trial *run = argument;
    if (run->where == ON_A_MACHINE)
        on_a_machine(run);
    else if (run->where == ON_MODELLED_HOSTS)
        on_modelled_hosts(run);
    else if (run->where == ON_REAL_HOSTS)
        on_real_hosts(run);
    else
        record(run, ql_topology_run(run->topology, run->program.run, run->program.arg));
}

ql_status run_on(platform where, const char *description, uint64_t seed, int (*program)(ql_node *, void *)) {
    static const ql_seat seats[MOST_HOSTS];
    trial run = {.where = where, .seed = seed, .program = {.run = program, .arg = &seed}};
    QL_TRY(ql_topology_new(description, &run.topology));
    int count = ql_topology_node_count(run.topology);
    run.settings = (ql_cluster_settings){.program = "test",
                                         .seats = seats,
                                         .seat_count = count < MOST_HOSTS ? count : MOST_HOSTS,
                                         .timeout = PATIENCE,
                                         .cores = 1};
    ql_settings settings = {.threads = 2, .virtual_clock = where < ON_REAL_THREADS, .seed = seed};
    ql_status status = ql_run(perform, &run, &settings);
    ql_topology_free(run.topology);
    if (status == QL_OK && run.status == QL_OK)
        return QL_OK;
    return ql_fail(status == QL_OK ? run.status : status, "%s on platform %d with seed %d: %s", description,
                   (int)where, (int)seed, status == QL_OK ? run.error : ql_error_text());
}

uint32_t drawn(uint64_t seed, int a, int b, int c, uint32_t bound) {
    const int keys[] = {a, b, c, 0};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        seed = (seed + (uint64_t)keys[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
        seed ^= seed >> 29;
    }
    return (uint32_t)(seed >> 16) % bound;
}

const char *random_wiring(uint64_t seed) {
    int count = 1 + (int)drawn(seed, -1, 0, 0, MOST_NODES), reached = 1, links = 0;
    bool used[MOST_NODES * QL_LINKS] = {false};
    char text[1024] = "links:\n";
    for (int turn = 0; reached < count || links == 0 || turn < 4 * count; turn++) {
        int near = (int)drawn(seed, -2, turn, 0, (uint32_t)reached * QL_LINKS);
        int far = reached < count ? reached * QL_LINKS + (int)drawn(seed, -3, turn, 0, QL_LINKS)
                                  : (int)drawn(seed, -3, turn, 0, (uint32_t)count * QL_LINKS);
        if (near == far || used[near] || used[far])
            continue;
        used[near] = used[far] = true;
        reached += reached < count;
        links++;
        snprintf(text + strlen(text), sizeof text - strlen(text), "  - %d.%d-%d.%d\n", near / QL_LINKS,
                 near % QL_LINKS, far / QL_LINKS, far % QL_LINKS);
    }
    write_text_file("wiring.yaml", text);
    return "wiring.yaml";
}

void assert_runs_anywhere(int (*program)(ql_node *, void *)) {
    for (int seed = 0; seed < WIRINGS; seed++) {
        const char *wiring = random_wiring((uint64_t)seed);
        for (platform where = 0; where < SIMULATED_PLATFORMS && (seed == 0 || SIMULATED_PLATFORMS > 1);
             where++)
            assert_ok(run_on(where, wiring, (uint64_t)seed, program));
        if (seed < 3)
            assert_ok(run_on(ON_REAL_THREADS, wiring, (uint64_t)seed, program));
    }
    assert_ok(run_on(ON_REAL_THREADS, "torus:2x1", 1, program));
    assert_ok(run_on(ON_REAL_HOSTS, "torus:3x2", 1, program));
}
