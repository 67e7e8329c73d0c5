#include "nodes/crew.h"

#include <quadlink/internal/graph.h>

#include <quadlink/internal/drain.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_with_node(const void *id, const void *node) {
    return *(const int *)id - ((const ql_node *)node)->id;
}

ql_node *ql_crew_node(ql_crew *crew, int id) {
    return id < 0 ? NULL : bsearch(&id, crew->nodes, (size_t)crew->count, sizeof(ql_node), compare_with_node);
}

static ql_status equip(ql_crew *crew, ql_node *node, int id) {
    node->topology = crew->settings.topology;
    node->id = id;
    node->crew = crew;
    if (!(node->processor = ql_processor_new()))
        return ql_out_of_memory();
    if (crew->settings.machine)
        ql_processor_set_speeds(node->processor, crew->settings.machine->speeds);
    for (int link = 0; link < QL_LINKS; link++) {
        if (!(node->links[link] = ql_link_new()) ||
            (crew->settings.rewirable && !(node->new_peers[link] = ql_mailbox_new())))
            return ql_out_of_memory();
        ql_link_set_wire_clock(node->links[link], &node->wire_clock);
    }
    return QL_OK;
}

static ql_status join_links(ql_crew *crew, ql_node *node) {
    for (int link = 0; link < QL_LINKS; link++) {
        ql_node *peer = ql_crew_node(crew, ql_link_peer(node, link));
        if (!peer || !ql_topology_link_begins(node->topology, node->id, link))
            continue;
        ql_wire_end near = {node->links[link], node->processor},
                    far = {peer->links[ql_link_peer_link(node, link)], peer->processor};
        QL_TRY(crew->settings.machine
                   ? ql_wire_lay(near, far, &crew->settings.machine->link, &node->wires[link])
                   : ql_link_join_memory(near.end, far.end));
    }
    return QL_OK;
}

static void run_node(void *argument) {
    ql_node *node = argument;
    const ql_crew_settings *settings = &node->crew->settings;
    ql_processor_enter(node->processor);
    int exit_status = settings->program->run(node, settings->program->arg);
    if (ql_cancelled())
        return;
    /* A failing node closes nothing, or a neighbour might fail in turn and be taken for the cause. The
     * program's own channels always stay open: a closed one is a ready guard, and would upset a neighbour
     * that is still choosing among its other links. */
    if (exit_status == 0)
        ql_node_end_collectives(node);
    settings->calls->returned(settings->owner, node, exit_status, exit_status ? ql_error_text() : "");
}

static ql_status assemble(ql_crew *crew, const int *ids) {
    for (int i = 0; i < crew->count; i++)
        QL_TRY(equip(crew, &crew->nodes[i], ids[i]));
    for (int i = 0; i < crew->count; i++)
        QL_TRY(join_links(crew, &crew->nodes[i]));
    if (!(crew->group = ql_group_new()))
        return ql_out_of_memory();
    for (int i = 0; i < crew->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "node %d", ids[i]);
        QL_TRY(ql_spawn(crew->group, name, run_node, &crew->nodes[i]));
    }
    return QL_OK;
}

ql_status ql_crew_start(const ql_crew_settings *settings, const int *ids, int count, ql_crew **crew) {
    ql_crew *made = calloc(1, sizeof *made + (size_t)count * sizeof *made->nodes);
    if (!made)
        return ql_out_of_memory();
    made->settings = *settings;
    made->count = count;
    ql_status status = assemble(made, ids);
    if (status == QL_OK)
        *crew = made;
    else
        ql_crew_free(made);
    return status;
}

void ql_crew_free(ql_crew *crew) {
    if (!crew)
        return;
    ql_group_drain(crew->group);
    ql_group_free(crew->group);
    for (int i = 0; i < crew->count * QL_LINKS; i++)
        ql_wire_free(crew->nodes[i / QL_LINKS].wires[i % QL_LINKS]);
    for (ql_node *node = crew->nodes; node < crew->nodes + crew->count; node++) {
        for (int link = 0; link < QL_LINKS; link++) {
            ql_link_free(node->links[link]);
            ql_mailbox_free(node->new_peers[link]);
        }
        ql_processor_free(node->processor);
    }
    free(crew);
}

int ql_node_host(const ql_node *node) {
    return node->crew->settings.machine ? node->id : node->crew->settings.host;
}

bool ql_node_may_be_rewired(const ql_node *node) {
    return node->crew->settings.rewirable;
}

ql_status ql_node_await_peer(ql_node *node, int link) {
    const ql_crew_settings *settings = &node->crew->settings;
    if (!settings->rewirable || link < 0 || link >= QL_LINKS)
        return ql_fail(QL_MISUSE, "link %d of node %d will never have a new peer", link, node->id);
    settings->calls->awaits(settings->owner, node->id, link);
    void *unused;
    return ql_mailbox_take(node->new_peers[link], &unused, QL_FOREVER);
}

void ql_node_unplug(ql_node *node) {
    const ql_crew_settings *settings = &node->crew->settings;
    if (settings->rewirable)
        settings->calls->unplugs(settings->owner, node->id);
}
