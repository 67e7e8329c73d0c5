/* The wiring for other programs. Each link appears once, in order of its lower end. */
#include <quadlink/internal/graph.h>

ql_status ql_topology_write_dot(const ql_topology *topology, ql_writer *out) {
    ql_put_format(out, "graph %s {\n  node [shape=box];\n  edge [fontsize=9];\n",
                  ql_topology_shape(topology));
    for (int node = 0; node < topology->node_count; node++)
        ql_put_format(out, "  %d%s;\n", node, node == 0 ? " [style=bold]" : "");
    for (int port = 0; port < topology->node_count * QL_LINKS; port++) {
        int node = port / QL_LINKS, link = port % QL_LINKS;
        ql_port peer = topology->peers[node][link];
        if (ql_topology_link_begins(topology, node, link))
            ql_put_format(out, "  %d -- %d [taillabel=%d, headlabel=%d];\n", node, peer.node, link,
                          peer.link);
    }
    ql_put_format(out, "}\n");
    return ql_writer_status(out);
}

ql_status ql_topology_write_json(const ql_topology *topology, ql_writer *out) {
    int diameter;
    QL_TRY(ql_topology_diameter(topology, &diameter));
    ql_put_format(out, "{\"nodes\": %d, \"links\": [", topology->node_count);
    for (int port = 0, written = 0; port < topology->node_count * QL_LINKS; port++) {
        int node = port / QL_LINKS, link = port % QL_LINKS;
        ql_port peer = topology->peers[node][link];
        if (ql_topology_link_begins(topology, node, link))
            ql_put_format(out, "%s[%d,%d,%d,%d]", written++ ? ", " : "", node, link, peer.node, peer.link);
    }
    ql_put_format(out, "], \"depth\": %d, \"diameter\": %d}\n", ql_topology_depth(topology), diameter);
    return ql_writer_status(out);
}
