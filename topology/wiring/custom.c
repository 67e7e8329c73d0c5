/* Custom wiring: a list of links, each written node.link-node.link. */
#include <quadlink/internal/graph.h>

#include <quadlink/internal/settings.h>

static bool scan_port(const char **text, char ending, ql_port *port) {
    port->node = ql_scan_count(text);
    if (port->node < 0 || *(*text)++ != '.')
        return false;
    port->link = ql_scan_count(text);
    return port->link >= 0 && *(*text)++ == ending;
}

static ql_status read_link(const ql_yaml *item, ql_port ends[2]) {
    const char *text = NULL;
    QL_TRY(ql_yaml_text(item, "a link", &text));
    if (!scan_port(&text, '-', &ends[0]) || !scan_port(&text, '\0', &ends[1]))
        return ql_yaml_fail(item, "cannot read the link \"%.60s\"; write node.link-node.link, as in 0.1-1.0",
                            item->text);
    for (int i = 0; i < 2; i++) {
        if (ends[i].node >= QL_NODE_LIMIT)
            return ql_yaml_fail(item,
                                "%.60s names a node past the limit of %d nodes, which are numbered from 0",
                                item->text, QL_NODE_LIMIT);
        if (ends[i].link >= QL_LINKS)
            return ql_yaml_fail(
                item, "node %d has no link %d: a node has four links, numbered 0 to 3, and no fifth",
                ends[i].node, ends[i].link);
    }
    return QL_OK;
}

static int count_wired(const ql_topology *topology, int node) {
    int wired = 0;
    for (int link = 0; link < QL_LINKS; link++)
        wired += topology->peers[node][link].node >= 0;
    return wired;
}

static ql_status plug(ql_topology *topology, const ql_yaml *item, ql_port port, ql_port peer) {
    ql_port *slot = &topology->peers[port.node][port.link];
    if (slot->node < 0) {
        *slot = peer;
        return QL_OK;
    }
    bool full = count_wired(topology, port.node) == QL_LINKS;
    return ql_yaml_fail(item, "link %d of node %d is used twice: %d.%d already leads to %d.%d; %s", port.link,
                        port.node, port.node, port.link, slot->node, slot->link,
                        full ? "this would be its fifth link, and a node has four"
                             : "choose a free link, and list each link only once");
}

static ql_status wire(ql_topology *topology, const ql_yaml *links) {
    for (size_t i = 0; i < links->count; i++) {
        ql_port ends[2];
        QL_TRY(read_link(links->items[i], ends));
        QL_TRY(plug(topology, links->items[i], ends[0], ends[1]));
        QL_TRY(plug(topology, links->items[i], ends[1], ends[0]));
    }
    ql_topology_span(topology);
    if (topology->reached == topology->node_count)
        return QL_OK;

    int lost = 1;
    while (topology->places[lost].size > 0)
        lost++;
    int bare = count_wired(topology, 0) == 0 ? 0 : count_wired(topology, lost) == 0 ? lost : -1;
    if (bare >= 0)
        return ql_yaml_fail(links,
                            "node %d is unreachable, since node %d has no links; number the nodes from 0, "
                            "without gaps",
                            lost, bare);
    return ql_yaml_fail(links, "node %d is unreachable from node 0; add a link that joins it to the rest",
                        lost);
}

ql_status ql_topology_from_links(const ql_yaml *links, ql_topology **topology) {
    if (links->kind != QL_YAML_LIST)
        return ql_yaml_fail(links, "links must be a list, as in [0.1-1.0, 0.2-2.0]");
    int highest = 0;
    for (size_t i = 0; i < links->count; i++) {
        ql_port ends[2];
        QL_TRY(read_link(links->items[i], ends));
        for (int end = 0; end < 2; end++)
            highest = ends[end].node > highest ? ends[end].node : highest;
    }
    ql_topology *made = ql_topology_allocate(NULL, highest + 1);
    if (!made)
        return ql_out_of_memory();
    ql_status status = wire(made, links);
    if (status == QL_OK)
        *topology = made;
    else
        ql_topology_free(made);
    return status;
}
