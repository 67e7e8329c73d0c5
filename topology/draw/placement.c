/* The hosts that a topology lists, each with its nodes. */
#include <quadlink/internal/hosts.h>
#include <quadlink/internal/wiring.h>

#include <stdlib.h>

static void put_nodes(ql_writer *out, const int *hosts, int node_count, int host) {
    const char *separator = "";
    for (int node = 0; node < node_count; node++) {
        if (hosts[node] != host)
            continue;
        int first = node;
        while (node + 1 < node_count && hosts[node + 1] == host)
            node++;
        ql_put_format(out, node > first ? "%s%d-%d" : "%s%d", separator, first, node);
        separator = ", ";
    }
}

static ql_status put_hosts(const ql_topology *topology, const ql_yaml *document, const ql_host_list *list,
                           ql_seat *seats, int *hosts, ql_writer *out) {
    int sharing = 0;
    for (int seat = 0; seat < list->count; seat++) {
        seats[seat].nodes = (int)list->hosts[seat].nodes;
        sharing += seats[seat].nodes == 0;
    }
    QL_TRY(ql_place_nodes(topology, seats, NULL, list->count, hosts));
    ql_put_format(out, "\n");
    for (int seat = 0; seat < list->count; seat++) {
        const char *machine = list->hosts[seat].ssh;
        ql_put_format(out, "host %d (%s): ", seat, machine ? machine : seat ? "this machine" : "the root");
        put_nodes(out, hosts, ql_topology_node_count(topology), seat);
        ql_put_format(out, "\n");
    }
    if (sharing > 0 && !ql_topology_is_shaped(document))
        ql_put_format(out, "In a run, a host that gives no count has a node for each of its cores.\n");
    else if (sharing > 1)
        ql_put_format(out, "In a run, hosts that give no count share the rest by their cores.\n");
    return ql_writer_status(out);
}

ql_status ql_topology_draw_placement(const ql_topology *topology, ql_yaml *document, ql_writer *out) {
    ql_host_list list;
    QL_TRY(ql_host_list_read(document, &list));
    if (list.count == 0)
        return QL_OK;
    ql_seat *seats = calloc((size_t)list.count, sizeof *seats);
    int *hosts = calloc((size_t)ql_topology_node_count(topology), sizeof *hosts);
    ql_status status =
        seats && hosts ? put_hosts(topology, document, &list, seats, hosts, out) : ql_out_of_memory();
    free(hosts);
    free(seats);
    free(list.hosts);
    return status;
}
