#include "launch/lineup.h"

#include <quadlink/internal/wiring.h>
#include <stdlib.h>

static ql_status make_list(ql_host_list *list, int count) {
    free(list->hosts);
    list->hosts = calloc((size_t)count, sizeof *list->hosts);
    list->count = count;
    return list->hosts ? QL_OK : ql_out_of_memory();
}

static char *trimmed(char *name) {
    name += strspn(name, " ");
    for (size_t length = strlen(name); length > 0 && name[length - 1] == ' ';)
        name[--length] = '\0';
    return name;
}

static ql_status list_from_placement(const ql_placement *placement, ql_lineup *lineup) {
    int64_t local = placement->hosts ? placement->hosts : 1, count = local + (placement->ssh != NULL);
    for (const char *at = placement->ssh; at && *at; at++)
        count += *at == ',';
    if (local < 1 || count > QL_HOST_LIMIT)
        return ql_fail(QL_INVALID, "a run may start with 1 to %d hosts, not %lld", QL_HOST_LIMIT,
                       (long long)count);
    QL_TRY(make_list(&lineup->list, (int)count));
    if (placement->ssh && !(lineup->names = strdup(placement->ssh)))
        return ql_out_of_memory();
    char *rest = lineup->names;
    for (ql_listed_host *host = lineup->list.hosts + local; rest; host++) {
        host->ssh = trimmed(strsep(&rest, ","));
        if (ql_check_ssh_name(NULL, host->ssh) != QL_OK)
            return ql_fail(QL_INVALID, "--ssh: %s", ql_error_text());
    }
    return QL_OK;
}

static ql_status choose_hosts(const ql_placement *placement, ql_lineup *lineup) {
    bool alone = placement->hosts == 1 && !placement->ssh, given = placement->hosts || placement->ssh;
    lineup->in_step = !alone && ql_step_find(&lineup->step);
    if (lineup->in_step && given)
        return ql_fail(QL_INVALID,
                       "under %s each task is a host already; leave out --hosts and --ssh, or give --hosts 1 "
                       "to keep the tasks apart",
                       lineup->step.starter);
    if (lineup->in_step && lineup->step.size > QL_NODE_LIMIT)
        return ql_fail(QL_INVALID, "%d tasks are more than the limit of %d nodes", lineup->step.size,
                       QL_NODE_LIMIT);
    if (lineup->in_step)
        return make_list(&lineup->list, lineup->step.size);
    return given || lineup->list.count == 0 ? list_from_placement(placement, lineup) : QL_OK;
}

/* A simulation is one thread of one host, whatever hosts the topology lists. */
static ql_status choose_simulation(const ql_placement *placement, ql_lineup *lineup) {
    if (placement->hosts > 1 || placement->ssh || placement->listen || placement->threads > 1)
        return ql_fail(QL_INVALID, "--machine simulates every node on one thread here; leave out --hosts, "
                                   "--ssh, --listen and --threads");
    if (!placement->hosts && ql_step_find(&lineup->step))
        return ql_fail(QL_INVALID, "--machine needs no %s; run it alone, or give --hosts 1",
                       lineup->step.starter);
    return make_list(&lineup->list, 1);
}

ql_status ql_lineup_draw_up(const ql_launch *launch, ql_lineup *lineup) {
    *lineup = (ql_lineup){0};
    const ql_placement *placement = &launch->placement;
    if (placement->listen && !placement->key_file)
        return ql_fail(QL_INVALID, "--listen needs --key FILE; quadlink keygen FILE makes one");
    if (placement->key_file && !placement->listen)
        return ql_fail(QL_INVALID, "--key is for hosts that join, so it needs --listen tcp://HOST:PORT");
    QL_TRY(ql_host_list_read(launch->topology, &lineup->list));
    if (!placement->machine)
        QL_TRY(ql_check_real_nodes(launch->topology, launch->node_count));
    QL_TRY(placement->machine ? choose_simulation(placement, lineup) : choose_hosts(placement, lineup));
    const ql_host_list *list = &lineup->list;
    /* The cluster would refuse this too, but only once the hosts had been started. */
    if (launch->node_count > 0 && list->count > launch->node_count)
        return ql_fail(
            QL_INVALID,
            "there are %d hosts, but the topology has only %d node%s; use fewer hosts, or a larger "
            "--topology",
            list->count, launch->node_count, launch->node_count == 1 ? "" : "s");
    if (!(lineup->seats = calloc((size_t)list->count, sizeof *lineup->seats)))
        return ql_out_of_memory();
    for (int seat = 0; seat < list->count; seat++)
        lineup->seats[seat] = (ql_seat){list->hosts[seat].ssh, (int)list->hosts[seat].nodes};
    return QL_OK;
}

void ql_lineup_clear(ql_lineup *lineup) {
    free(lineup->list.hosts);
    free(lineup->seats);
    free(lineup->names);
}

int ql_lineup_sharers(const ql_lineup *lineup, int seat) {
    if (lineup->in_step)
        return lineup->step.sharers;
    const char *machine = lineup->list.hosts[seat].ssh;
    int sharers = 0;
    for (int i = 0; i < lineup->list.count; i++) {
        const char *other = lineup->list.hosts[i].ssh;
        sharers += machine && other ? strcmp(machine, other) == 0 : machine == other;
    }
    return sharers;
}

bool ql_lineup_is_local(const ql_lineup *lineup) {
    return ql_lineup_sharers(lineup, 0) == lineup->list.count;
}

const char *ql_listen_like(const char *address) {
    static const char *const loopback[] = {"tcp://127.", "tcp://localhost:", "tcp://[::1]:"};
    for (size_t i = 0; i < sizeof loopback / sizeof *loopback; i++)
        if (strncmp(address, loopback[i], strlen(loopback[i])) == 0)
            return QL_LOOPBACK;
    return QL_EVERYWHERE;
}
