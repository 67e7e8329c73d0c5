#include <quadlink/internal/graph.h>

#include <stdlib.h>

ql_topology *ql_topology_allocate(const ql_form *form, int node_count) {
    ql_topology *topology = malloc(sizeof *topology);
    if (!topology)
        return NULL;
    size_t count = (size_t)node_count;
    *topology = (ql_topology){
        .form = form ? *form : (ql_form){NULL, {-1, -1}},
        .node_count = node_count,
        .peers = calloc(count, sizeof *topology->peers),
        .places = calloc(count, sizeof *topology->places),
        .order = calloc(count, sizeof *topology->order),
        .distances = form ? NULL : calloc(count, sizeof *topology->distances),
    };
    if (!topology->peers || !topology->places || !topology->order || (!form && !topology->distances)) {
        ql_topology_free(topology);
        return NULL;
    }
    for (int node = 0; node < node_count; node++)
        for (int link = 0; link < QL_LINKS; link++)
            topology->peers[node][link] = QL_NO_PORT;
    return topology;
}

void ql_topology_free(ql_topology *topology) {
    if (!topology)
        return;
    for (int node = 0; topology->distances && node < topology->node_count; node++)
        free(topology->distances[node]);
    free((void *)topology->distances);
    free(topology->order);
    free(topology->places);
    free(topology->peers);
    free(topology);
}

int ql_topology_node_count(const ql_topology *topology) {
    return topology->node_count;
}

static ql_port peer_of(const ql_topology *topology, int node, int link) {
    bool exists = node >= 0 && node < topology->node_count && link >= 0 && link < QL_LINKS;
    return exists ? topology->peers[node][link] : QL_NO_PORT;
}

int ql_topology_peer(const ql_topology *topology, int node, int link) {
    return peer_of(topology, node, link).node;
}

int ql_topology_peer_link(const ql_topology *topology, int node, int link) {
    return peer_of(topology, node, link).link;
}

bool ql_topology_link_begins(const ql_topology *topology, int node, int link) {
    ql_port peer = peer_of(topology, node, link);
    return peer.node > node || (peer.node == node && peer.link > link);
}

const char *ql_topology_shape(const ql_topology *topology) {
    return topology->form.shape ? topology->form.shape->name : "custom";
}

int ql_topology_dimension(const ql_topology *topology, int axis) {
    return axis >= 0 && axis < QL_AXES ? topology->form.size[axis] : -1;
}
