/* Starts the farm's program on a host's nodes, and the master beside node 0's. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/node.h>
#include <stdlib.h>

typedef struct {
    ql_site *site;
    /* The rest is for the root host. */
    ql_farm farm;
    ql_status (*master)(ql_farm *farm, void *arg);
    void *arg;
    ql_status status;
    ql_error_slot error; /* the master's, carried to the caller's process */
} farm_host;

static ql_status lead(farm_host *host, ql_node *node) {
    ql_farm *farm = &host->farm;
    QL_TRY(ql_station_start(node, host->site, farm->inbox, &farm->station));
    QL_TRY(ql_greet_topology(farm, ql_node_topology(node)));
    return host->master(farm, host->arg);
}

static int run_master(farm_host *host, ql_node *node) {
    host->status = lead(host, node);
    host->error = ql_error_take();
    ql_station_stop(host->farm.station);
    return host->status != QL_OK;
}

static int run_node(ql_node *node, void *arg) {
    farm_host *host = arg;
    if (ql_node_id(node) == 0)
        return run_master(host, node);
    bool simulated = host->farm.cluster && ql_cluster_is_simulated(host->farm.cluster);
    ql_site *site = simulated ? ql_site_new_beside(host->site) : host->site;
    ql_station *station = NULL;
    ql_status status = site ? ql_station_start(node, site, host->farm.inbox, &station) : ql_out_of_memory();
    if (status == QL_OK)
        status = ql_station_await_failure(station);
    /* Stopping is a wait, and must not replace the reason. */
    ql_error_slot cause = ql_error_take();
    ql_station_stop(station);
    if (simulated)
        ql_site_free(site);
    ql_error_restore(&cause);
    return status != QL_CANCELLED;
}

static void pass_to_master(const ql_cluster_event *event, void *arg) {
    const farm_host *host = arg;
    ql_writer writer = {0};
    ql_put_upward_envelope(&writer, QL_FARM_EVENT, 0);
    ql_put_raw(&writer, event, sizeof *event);
    ql_post_to_master(host->farm.inbox, &writer);
}

/* ---- On the other hosts, which have a site for each root that they serve ---- */

typedef struct {
    const ql_service *service;
    ql_holdings *holdings;
} guest;

static void end_stay(void *stay) {
    ql_site_free(((farm_host *)stay)->site);
    free(stay);
}

static ql_status begin_stay(void *arg, void **stay) {
    const guest *self = arg;
    farm_host *host = *stay = calloc(1, sizeof *host);
    return host && (host->site = ql_site_new(self->service, self->holdings)) ? QL_OK : ql_out_of_memory();
}

static void orphan_stay(void *stay) {
    const ql_site *site = ((farm_host *)stay)->site;
    ql_holdings_orphan(ql_site_holdings(site), site);
}

static bool is_stay_busy(void *stay) {
    const ql_site *site = ((farm_host *)stay)->site;
    return ql_holdings_has_nodes(ql_site_holdings(site), site);
}

static size_t list_held(void *arg, ql_writer *out) {
    return ql_holdings_list(((guest *)arg)->holdings, out);
}

ql_status ql_farm_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_service *service) {
    static const ql_lingering lingering = {begin_stay, orphan_stay, is_stay_busy, end_stay, list_held};
    guest self = {service, ql_holdings_new()};
    if (!self.holdings)
        return ql_out_of_memory();
    ql_status status = ql_cluster_serve(
        exchange, ticket,
        &(ql_node_program){.run = run_node, .arg = &self, .notify = pass_to_master, .lingering = &lingering});
    ql_holdings_free(self.holdings);
    return status;
}

/* ---- On the root ---- */

static void clear_farm(ql_farm *farm) {
    ql_free_message_queue(farm->inbox);
    ql_events_clear(&farm->pending);
    ql_events_clear(&farm->collected);
    ql_ledger_clear(&farm->ledger);
    ql_absences_clear(farm);
    ql_offers_clear(farm);
    ql_tasks_clear(farm);
    ql_members_clear(farm);
    ql_departures_clear(farm);
    ql_list_free(&farm->just_fed);
}

ql_status ql_farm_run(ql_cluster *cluster, const ql_topology *topology, const ql_farm_settings *settings,
                      ql_status (*master)(ql_farm *farm, void *arg), void *arg) {
    farm_host host = {.site = ql_site_new(settings->service, NULL), .master = master, .arg = arg};
    host.farm = (ql_farm){
        .settings = *settings, .cluster = cluster, .inbox = ql_mailbox_new(), .ledger.root = host.site};
    host.farm.shares_threads =
        !settings->out_of_process && !ql_cluster_is_spread(cluster) && !ql_cluster_is_simulated(cluster);
    ql_node_program program = {run_node, &host, .notify = pass_to_master};
    ql_status status =
        host.site && host.farm.inbox ? ql_cluster_run(cluster, topology, &program, NULL) : ql_out_of_memory();
    if (host.status != QL_OK && host.status != QL_CANCELLED)
        status = ql_fail(host.status, "%s", host.error.text);
    ql_error_slot_clear(&host.error);
    clear_farm(&host.farm);
    ql_site_free(host.site);
    return status;
}
