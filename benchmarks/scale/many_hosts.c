/* many_hosts HOSTS...: the processor time of each phase in the life of a cluster on the modelled network. It
 * covers every host's work, so it should grow as the hosts do, times the depth of their tree. */
#include <quadlink/internal/error.h>
#include <quadlink/internal/farm.h>
#include <quadlink/internal/simulation.h>

#include <stdio.h>
#include <time.h>

#define TASK_NS (60 * QL_SECOND)

typedef struct {
    int hosts;
    ql_simulation *simulation;
    uint64_t submitted, finished;
    double lap_began;
    ql_status status;
} cluster_life;

static ql_status open_host(const void *setup, size_t size, void **context) {
    (void)setup, (void)size;
    *context = NULL;
    return QL_OK;
}

static ql_status open_node(void *context, int node, void **workspace) {
    (void)node;
    *workspace = context;
    return QL_OK;
}

static ql_status run_task(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    (void)workspace, (void)tasks, (void)count;
    QL_TRY(ql_charge(TASK_NS));
    ql_output_begin(outputs);
    ql_output_end(outputs, 1, NULL);
    return QL_OK;
}

static void close_nothing(void *unused) {
    (void)unused;
}

static const ql_service service = {open_host, open_node, run_task, close_nothing,
                                   .close_host = close_nothing};

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *unused) {
    (void)unused;
    return ql_farm_serve(exchange, ticket, &service);
}

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static ql_status submit(ql_farm *farm, cluster_life *self, uint64_t id) {
    return ql_farm_submit(farm, &(ql_task){.id = id, .input = self, .watched = true});
}

/* Lets that much time pass, checks the nodes, and prints the phase's microseconds for each host. */
static ql_status end_phase(ql_farm *farm, cluster_life *self, ql_time duration, int nodes) {
    ql_task_result *results;
    size_t count;
    ql_status status;
    for (ql_time end = ql_after(duration); (status = ql_farm_collect(farm, &results, &count, end)) == QL_OK;)
        for (size_t i = 0; i < count; i++) {
            self->finished += results[i].event == QL_TASK_FINISHED;
            QL_TRY(results[i].event == QL_TASK_LOST ? submit(farm, self, results[i].id) : QL_OK);
        }
    QL_TRY(status == QL_TIMEOUT ? QL_OK : status);
    if (ql_farm_ready_nodes(farm) != nodes)
        return ql_fail(QL_FAILED, "%d nodes are ready, not %d", ql_farm_ready_nodes(farm), nodes);
    printf(" %10.0f", (processor_seconds() - self->lap_began) * 1e6 / self->hosts);
    self->lap_began = processor_seconds();
    return QL_OK;
}

static ql_status live(ql_farm *farm, void *arg) {
    cluster_life *self = arg;
    self->lap_began = processor_seconds();
    for (int host = 1; host < self->hosts; host++)
        QL_TRY(ql_simulation_join(self->simulation, 1, true, NULL));
    QL_TRY(end_phase(farm, self, 10 * QL_SECOND, self->hosts));
    while (self->submitted < 5 * (uint64_t)self->hosts)
        QL_TRY(submit(farm, self, self->submitted++));
    QL_TRY(end_phase(farm, self, 9 * TASK_NS / 2, self->hosts));
    for (int host = 1; host < self->hosts; host += 2)
        ql_simulation_kill(self->simulation, host);
    QL_TRY(end_phase(farm, self, 3 * TASK_NS, (self->hosts + 1) / 2));
    return self->finished == self->submitted ? QL_OK : ql_fail(QL_FAILED, "some tasks did not finish");
}

static ql_status simulate(cluster_life *self, const ql_topology *alone, ql_blob *setup) {
    ql_simulation_settings settings = {
        .cluster = {.program = "many", .open = true, .timeout = 30 * QL_SECOND},
        .costs = {.latency_ns = QL_MILLISECOND, .jitter_ns = QL_MILLISECOND},
        .serve = serve};
    QL_TRY(ql_simulation_new(&settings, &self->simulation));
    return ql_farm_run(ql_simulation_cluster(self->simulation), alone,
                       &(ql_farm_settings){.service = &service, .setup = setup}, live, self);
}

static void run_cluster(void *arg) {
    cluster_life *self = arg;
    ql_topology *alone = NULL;
    ql_blob *setup = ql_blob_copy("job", 4);
    self->status = setup ? ql_topology_new("tree:1", &alone) : ql_out_of_memory();
    if (self->status == QL_OK)
        self->status = simulate(self, alone, setup);
    if (self->status != QL_OK)
        fprintf(stderr, "%s\n", ql_error_text());
    (void)ql_simulation_free(self->simulation);
    ql_blob_release(setup);
    ql_topology_free(alone);
}

int main(int count, char **arguments) {
    puts("Modelled hosts, in microseconds of processor time for each host:");
    printf("%6s %10s %10s %10s\n", "hosts", "all join", "4 tasks", "half lost");
    for (int i = 1; i < count; i++) {
        cluster_life life = {.hosts = (int)strtol(arguments[i], NULL, 10)};
        printf("%6d", life.hosts);
        if (ql_run(run_cluster, &life, &(ql_settings){.virtual_clock = true}) != QL_OK ||
            life.status != QL_OK)
            return 1;
        putchar('\n');
    }
    return 0;
}
