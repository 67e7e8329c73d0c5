/* The virtual clock has one thread, so nothing here needs a lock. */
#include <quadlink/internal/simulation.h>

#include <quadlink/internal/error.h>
#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/processor.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ql_simulation *simulation;
    ql_exchange *exchange; /* NULL once it has ended */
    uint64_t id;
    ql_ticket ticket;
    ql_group *group;   /* while it lives */
    ql_mailbox *ended; /* closed then */
    bool stopped, killed;
    ql_time silent_until;
    ql_status status;
    ql_error_slot error;
} simulated_host;

struct ql_simulation {
    ql_simulation_settings settings;
    ql_network_model *model;
    ql_cluster *cluster;
    ql_group *processes;
    char *root_addresses;
    simulated_host **hosts;
    int host_count;
};

/* ---- Hosts ---- */

static void serve(void *arg) {
    simulated_host *host = arg;
    const ql_simulation_settings *settings = &host->simulation->settings;
    host->status = settings->serve(host->exchange, &host->ticket, settings->arg);
    host->error = ql_error_take();
}

static void close_exchange(simulated_host *host) {
    ql_exchange *exchange = host->exchange;
    host->exchange = NULL;
    ql_exchange_close(exchange);
}

/* A group is nested in its maker's. This process makes the host's, so that it owes nothing to whoever started
 * the host. */
static void keep_host(void *arg) {
    simulated_host *host = arg;
    ql_processor_enter(NULL);
    ql_group *group = host->group = ql_group_new();
    host->status = host->stopped ? QL_CANCELLED
                   : group       ? ql_spawn(group, "simulated host", serve, host)
                                 : QL_NO_MEMORY;
    if (host->status == QL_OK)
        ql_group_join(group);
    host->group = NULL;
    ql_group_free(group);
    close_exchange(host);
    ql_mailbox_close(host->ended);
}

static ql_status add_host(ql_simulation *simulation, simulated_host **added) {
    simulated_host **hosts = (simulated_host **)reallocarray(
        (void *)simulation->hosts, (size_t)simulation->host_count + 1, sizeof *hosts);
    if (!hosts)
        return ql_out_of_memory();
    simulation->hosts = hosts;
    simulated_host *host = *added = calloc(1, sizeof *host);
    if (!host)
        return ql_out_of_memory();
    hosts[simulation->host_count++] = host;
    host->simulation = simulation;
    QL_TRY(
        ql_exchange_open_modelled(simulation->model, simulation->settings.cluster.timeout, &host->exchange));
    host->id = ql_exchange_id(host->exchange);
    return QL_OK;
}

static const char any_address[] = "tcp://*:*";

static ql_status start_host(ql_simulation *simulation, int seat, int nodes, bool listens) {
    simulated_host *host = NULL;
    QL_TRY(add_host(simulation, &host));
    const ql_cluster_settings *cluster = &simulation->settings.cluster;
    host->ticket = (ql_ticket){.program = cluster->program,
                               .root = simulation->root_addresses,
                               .listen = listens ? any_address : NULL,
                               .seat = seat,
                               .cores = 1,
                               .nodes = nodes,
                               .deadline = ql_after(cluster->timeout)};
    if (!(host->ended = ql_mailbox_new()))
        return ql_out_of_memory();
    ql_status status = host->status = ql_spawn(simulation->processes, "simulation", keep_host, host);
    if (status != QL_OK)
        ql_mailbox_close(host->ended);
    return status;
}

ql_status ql_simulation_join(ql_simulation *simulation, int nodes, bool listens, int *host) {
    if (host)
        *host = simulation->host_count;
    return start_host(simulation, -1, nodes, listens);
}

static ql_status await_end(simulated_host *host, ql_time deadline) {
    void *unused;
    ql_status status = host->ended ? ql_mailbox_take(host->ended, &unused, deadline) : QL_CLOSED;
    return status == QL_CLOSED ? QL_OK : status;
}

ql_status ql_simulation_await(ql_simulation *simulation, int host) {
    simulated_host *awaited = simulation->hosts[host];
    QL_TRY(await_end(awaited, QL_FOREVER));
    return awaited->status == QL_OK ? QL_OK
                                    : ql_fail(awaited->status, "%s",
                                              awaited->error.text ? awaited->error.text : "it never started");
}

/* ---- Faults ---- */

static void isolate(simulated_host *host, ql_fault fault) {
    if (host->exchange && !host->killed)
        ql_network_model_fault(host->simulation->model, host->id, 0, fault);
}

void ql_simulation_leave(ql_simulation *simulation, int host) {
    simulation->hosts[host]->stopped = true;
    if (simulation->hosts[host]->group)
        ql_group_cancel(simulation->hosts[host]->group);
}

void ql_simulation_kill(ql_simulation *simulation, int host) {
    isolate(simulation->hosts[host], QL_FAULT_CLOSED);
    simulation->hosts[host]->killed = true;
    ql_simulation_leave(simulation, host);
}

static void end_silence(void *arg) {
    simulated_host *host = arg;
    ql_time until = host->silent_until;
    if (until != QL_FOREVER && ql_sleep_until(until) == QL_OK && host->silent_until == until)
        isolate(host, QL_FAULT_NONE);
}

ql_status ql_simulation_silence(ql_simulation *simulation, int host, ql_time duration) {
    simulated_host *silenced = simulation->hosts[host];
    ql_time until = duration == QL_FOREVER ? QL_FOREVER : ql_after(duration);
    if (until <= silenced->silent_until)
        return QL_OK;
    silenced->silent_until = until;
    isolate(silenced, QL_FAULT_SILENT);
    return ql_spawn(simulation->processes, "simulated silence", end_silence, silenced);
}

void ql_simulation_cut(ql_simulation *simulation, int a, int b, ql_fault fault) {
    const simulated_host *one = simulation->hosts[a], *other = simulation->hosts[b];
    if (a != b && one->exchange && other->exchange)
        ql_network_model_fault(simulation->model, one->id, other->id, fault);
}

/* ---- The whole ---- */

static ql_status populate(ql_simulation *simulation) {
    const ql_simulation_settings *settings = &simulation->settings;
    simulation->model = ql_network_model_new(&settings->costs, settings->seed);
    simulation->processes = ql_group_new();
    if (!simulation->model || !simulation->processes)
        return ql_out_of_memory();
    simulated_host *root = NULL;
    QL_TRY(add_host(simulation, &root));
    QL_TRY(ql_exchange_listen(root->exchange, any_address));
    if (!(simulation->root_addresses = strdup(ql_exchange_addresses(root->exchange))))
        return ql_out_of_memory();
    QL_TRY(ql_cluster_found(root->exchange, &settings->cluster, &simulation->cluster));
    for (int seat = 1; seat < settings->cluster.seat_count; seat++)
        QL_TRY(start_host(simulation, seat, 0, !settings->relayed));
    return QL_OK;
}

static void dismantle(ql_simulation *simulation) {
    ql_cluster_free(simulation->cluster);
    ql_group_free(simulation->processes);
    for (int i = 0; i < simulation->host_count; i++) {
        simulated_host *host = simulation->hosts[i];
        close_exchange(host);
        ql_mailbox_free(host->ended);
        ql_error_slot_clear(&host->error);
        free(host);
    }
    ql_network_model_free(simulation->model);
    free((void *)simulation->hosts);
    free(simulation->root_addresses);
    free(simulation);
}

ql_status ql_simulation_new(const ql_simulation_settings *settings, ql_simulation **simulation) {
    *simulation = NULL;
    if (!ql_clock_is_virtual())
        return ql_fail(QL_MISUSE, "a simulated cluster needs the virtual clock");
    ql_simulation *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->settings = *settings;
    ql_status status = populate(made);
    if (status == QL_OK)
        *simulation = made;
    else
        dismantle(made);
    return status;
}

ql_status ql_simulation_free(ql_simulation *simulation) {
    if (!simulation)
        return QL_OK;
    ql_cluster_free(simulation->cluster);
    simulation->cluster = NULL;
    close_exchange(simulation->hosts[0]);
    ql_time timeout = simulation->settings.cluster.timeout;
    ql_time deadline = timeout > QL_FOREVER / 3 ? QL_FOREVER : ql_after(3 * timeout);
    int straggler = 0;
    for (int host = 1; host < simulation->host_count && !straggler; host++)
        if (await_end(simulation->hosts[host], deadline) == QL_TIMEOUT)
            straggler = host;
    dismantle(simulation);
    return straggler ? ql_fail(QL_FAILED, "simulated host %d did not end with the run", straggler) : QL_OK;
}

ql_cluster *ql_simulation_cluster(const ql_simulation *simulation) {
    return simulation->cluster;
}

int ql_simulation_host_count(const ql_simulation *simulation) {
    return simulation->host_count;
}
