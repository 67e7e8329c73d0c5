#include "launch/seat_table.h"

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

static ql_status list_from_placement(const ql_placement *placement, ql_seat_table *table) {
    int64_t local = placement->hosts ? placement->hosts : 1, count = local + (placement->ssh != NULL);
    for (const char *at = placement->ssh; at && *at; at++)
        count += *at == ',';
    if (local < 1 || count > QL_HOST_LIMIT)
        return ql_fail(QL_INVALID, "a run may start with 1 to %d hosts, not %lld", QL_HOST_LIMIT,
                       (long long)count);
    QL_TRY(make_list(&table->list, (int)count));
    if (placement->ssh && !(table->names = strdup(placement->ssh)))
        return ql_out_of_memory();
    char *rest = table->names;
    for (ql_listed_host *host = table->list.hosts + local; rest; host++) {
        host->ssh = trimmed(strsep(&rest, ","));
        if (ql_check_ssh_name(NULL, host->ssh) != QL_OK)
            return ql_fail(QL_INVALID, "--ssh: %s", ql_error_text());
    }
    return QL_OK;
}

static ql_status choose_hosts(const ql_placement *placement, ql_seat_table *table) {
    bool alone = placement->hosts == 1 && !placement->ssh, given = placement->hosts || placement->ssh;
    table->in_step = !alone && ql_step_find(&table->step);
    if (table->in_step && given)
        return ql_fail(QL_INVALID,
                       "under %s each task is a host already; leave out --hosts and --ssh, or give --hosts 1 "
                       "to keep the tasks apart",
                       table->step.starter);
    if (table->in_step && table->step.size > QL_HOST_LIMIT)
        return ql_fail(QL_INVALID, "%d tasks are more than the limit of %d hosts", table->step.size,
                       QL_HOST_LIMIT);
    if (table->in_step)
        return make_list(&table->list, table->step.size);
    return given || table->list.count == 0 ? list_from_placement(placement, table) : QL_OK;
}

/* A simulation is one thread of one host, whatever hosts the topology lists. */
static ql_status choose_simulation(const ql_placement *placement, ql_seat_table *table) {
    if (placement->hosts > 1 || placement->ssh || placement->listen || placement->threads > 1)
        return ql_fail(QL_INVALID, "--machine simulates every node on one thread here; leave out --hosts, "
                                   "--ssh, --listen and --threads");
    if (!placement->hosts && ql_step_find(&table->step))
        return ql_fail(QL_INVALID, "--machine needs no %s; run it alone, or give --hosts 1",
                       table->step.starter);
    return make_list(&table->list, 1);
}

ql_status ql_seat_table_make(const ql_launch *launch, ql_seat_table *table) {
    *table = (ql_seat_table){0};
    const ql_placement *placement = &launch->placement;
    if (placement->listen && !placement->key_file)
        return ql_fail(QL_INVALID, "--listen needs --key FILE; quadlink keygen FILE makes one");
    if (placement->key_file && !placement->listen)
        return ql_fail(QL_INVALID, "--key is for hosts that join, so it needs --listen tcp://HOST:PORT");
    QL_TRY(ql_host_list_read(launch->topology, &table->list));
    QL_TRY(placement->machine ? choose_simulation(placement, table) : choose_hosts(placement, table));
    const ql_host_list *list = &table->list;
    /* The cluster would refuse this too, but only once the hosts had been started. */
    if (launch->node_count > 0 && list->count > launch->node_count)
        return ql_fail(
            QL_INVALID,
            "there are %d hosts, but the topology has only %d node%s; use fewer hosts, or a larger "
            "--topology",
            list->count, launch->node_count, launch->node_count == 1 ? "" : "s");
    if (!(table->seats = calloc((size_t)list->count, sizeof *table->seats)))
        return ql_out_of_memory();
    for (int seat = 0; seat < list->count; seat++)
        table->seats[seat] = (ql_seat){list->hosts[seat].ssh, (int)list->hosts[seat].nodes};
    return QL_OK;
}

void ql_seat_table_clear(ql_seat_table *table) {
    free(table->list.hosts);
    free(table->seats);
    free(table->names);
}

/* Among the seats below `end`. */
static int count_on_same_machine(const ql_seat_table *table, int seat, int end) {
    const char *machine = table->list.hosts[seat].ssh;
    int sharers = 0;
    for (int i = 0; i < end; i++) {
        const char *other = table->list.hosts[i].ssh;
        sharers += machine && other ? strcmp(machine, other) == 0 : machine == other;
    }
    return sharers;
}

int ql_seat_table_sharers(const ql_seat_table *table, int seat) {
    return table->in_step ? table->step.sharers : count_on_same_machine(table, seat, table->list.count);
}

int ql_seat_table_place(const ql_seat_table *table, int seat) {
    return table->in_step ? table->step.place : count_on_same_machine(table, seat, seat);
}

bool ql_seat_table_is_local(const ql_seat_table *table) {
    return ql_seat_table_sharers(table, 0) == table->list.count;
}

const char *ql_listen_like(const char *address) {
    static const char *const loopback[] = {"tcp://127.", "tcp://localhost:", "tcp://[::1]:"};
    for (size_t i = 0; i < sizeof loopback / sizeof *loopback; i++)
        if (strncmp(address, loopback[i], strlen(loopback[i])) == 0)
            return QL_LOOPBACK;
    return QL_EVERYWHERE;
}
