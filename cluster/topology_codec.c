/* A topology on its way from the root to another host. */
#include "control_message.h"
#include <quadlink/internal/graph.h>

#include <stdio.h>

void ql_put_topology(ql_writer *writer, const ql_topology *topology) {
    const ql_form *form = &topology->form;
    char text[64] = "";
    if (form->shape && form->shape->axes == 1)
        snprintf(text, sizeof text, "%s:%d", form->shape->name, form->size[0]);
    else if (form->shape)
        snprintf(text, sizeof text, "%s:%dx%d", form->shape->name, form->size[0], form->size[1]);
    ql_put_text(writer, text);
    if (form->shape)
        return;
    ql_put_u32(writer, (uint32_t)topology->node_count);
    for (int node = 0; node < topology->node_count; node++)
        for (int link = 0; link < QL_LINKS; link++) {
            ql_port peer = topology->peers[node][link];
            ql_put_u32(writer, peer.node < 0 ? UINT32_MAX : (uint32_t)ql_port_number(peer.node, peer.link));
        }
}

/* Whether every link leads to another port, and back from there. */
static bool is_mutual(const ql_topology *topology) {
    for (int node = 0; node < topology->node_count; node++)
        for (int link = 0; link < QL_LINKS; link++) {
            ql_port peer = topology->peers[node][link];
            if (peer.node >= 0 && (ql_topology_peer(topology, peer.node, peer.link) != node ||
                                   ql_topology_peer_link(topology, peer.node, peer.link) != link ||
                                   (peer.node == node && peer.link == link)))
                return false;
        }
    return true;
}

static bool get_links(ql_reader *reader, ql_topology *topology) {
    for (int node = 0; node < topology->node_count; node++)
        for (int link = 0; link < QL_LINKS; link++) {
            uint32_t port = ql_get_u32(reader);
            if (port != UINT32_MAX)
                topology->peers[node][link] = (ql_port){(int)(port / QL_LINKS), (int)(port % QL_LINKS)};
        }
    if (reader->failed || !is_mutual(topology))
        return false;
    ql_topology_span(topology);
    return topology->reached == topology->node_count;
}

static ql_status refuse_damage(void) {
    return ql_fail(QL_INVALID, "the topology that the root sent is damaged");
}

ql_status ql_get_topology(ql_reader *reader, ql_topology **topology) {
    const char *form = ql_get_text(reader);
    if (form[0])
        return ql_form_is_known(form) ? ql_topology_new(form, topology) : refuse_damage();
    uint32_t count = ql_get_u32(reader);
    if (count < 1 || count > QL_NODE_LIMIT)
        return refuse_damage();
    ql_topology *made = ql_topology_allocate(NULL, (int)count);
    if (!made)
        return ql_out_of_memory();
    if (!get_links(reader, made)) {
        ql_topology_free(made);
        return refuse_damage();
    }
    *topology = made;
    return QL_OK;
}
