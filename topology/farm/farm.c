/* Starts the farm's program on every node, and the master beside node 0's. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/node.h>
#include <stdlib.h>

typedef struct {
    const ql_farm_settings *settings;
    ql_status (*master)(ql_farm *farm, void *arg);
    void *arg;
    ql_site *site;
    ql_channel *over; /* closed when the master has returned */
    ql_status status;
    char *error; /* the master's, carried to the caller's process */
} farm_run;

static ql_status lead(farm_run *run, ql_farm *farm, ql_node *node) {
    QL_TRY(ql_station_start(node, run->site, farm->inbox, &farm->station));
    QL_TRY(ql_members_enrol(farm, ql_node_topology(node)));
    while (farm->ready_count < farm->member_count)
        QL_TRY(ql_farm_step(farm, QL_FOREVER));
    ql_time start = ql_now();
    for (int id = 0; id < farm->member_count; id++)
        farm->members[id].joined = start;
    return run->master(farm, run->arg);
}

static void run_master(farm_run *run, ql_node *node) {
    ql_farm farm = {.settings = *run->settings, .inbox = ql_mailbox_new(), .ledger.root = run->site};
    run->status = farm.inbox ? lead(run, &farm, node) : ql_out_of_memory();
    if (run->status != QL_OK)
        run->error = strdup(ql_error_text());
    ql_channel_close(run->over);
    ql_station_stop(farm.station);
    ql_free_message_queue(farm.inbox);
    ql_message_free(farm.report);
    ql_writer_free(&farm.results);
    ql_ledger_clear(&farm.ledger);
    ql_backlog_clear(&farm.backlog);
    free(farm.members);
}

static int node_program(ql_node *node, void *arg) {
    farm_run *run = arg;
    if (ql_node_id(node) == 0) {
        run_master(run, node);
        return 0;
    }
    ql_station *station;
    if (ql_station_start(node, run->site, NULL, &station) != QL_OK)
        return 1;
    ql_receive(run->over, NULL, 0, NULL, QL_FOREVER);
    ql_station_stop(station);
    return 0;
}

ql_status ql_farm_run(const ql_topology *topology, const ql_farm_settings *settings,
                      ql_status (*master)(ql_farm *farm, void *arg), void *arg) {
    farm_run run = {.settings = settings,
                    .master = master,
                    .arg = arg,
                    .site = ql_site_new(settings->service),
                    .over = ql_channel_new_shared(QL_SHARED_RECEIVERS)};
    ql_status status =
        run.site && run.over ? ql_topology_run(topology, node_program, &run) : ql_out_of_memory();
    if (status == QL_OK && run.status != QL_OK)
        status = ql_fail(run.status, "%s", run.error ? run.error : "out of memory");
    free(run.error);
    ql_channel_free(run.over);
    ql_site_free(run.site);
    return status;
}
