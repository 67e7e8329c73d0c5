#include "host/local_nodes.h"

#include "host/space.h"

#include <quadlink/internal/graph.h>

#include <quadlink/internal/drain.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_with_node(const void *id, const void *node) {
    return *(const int *)id - ((const ql_node *)node)->id;
}

ql_node *ql_local_nodes_find(ql_local_nodes *local, int id) {
    return id < 0 ? NULL
                  : bsearch(&id, local->nodes, (size_t)local->count, sizeof(ql_node), compare_with_node);
}

static ql_status equip(ql_local_nodes *local, ql_node *node, int id) {
    node->topology = local->settings.topology;
    node->id = id;
    node->local = local;
    node->group = local->group;
    ql_node_prepare_messages(node);
    node->simulated = local->settings.machine != NULL;
    node->host_node_count = local->count;
    node->has_own_thread = ql_thread_count() > 1 && local->count <= ql_thread_count();
    if (!(node->processor = ql_processor_new()))
        return ql_out_of_memory();
    node->space = local->settings.space;
    if (local->settings.machine && id > 0 &&
        !(node->space =
              ql_space_on_machine(node->space, local->settings.machine, node->topology->places[id].depth)))
        return ql_out_of_memory();
    if (local->settings.machine)
        ql_processor_set_speeds(node->processor, local->settings.machine->speeds);
    for (int link = 0; link < QL_LINKS; link++) {
        if (!(node->links[link] = ql_link_new()) ||
            (local->settings.rewirable && !(node->new_peers[link] = ql_mailbox_new())))
            return ql_out_of_memory();
        ql_link_set_wire_clock(node->links[link], &node->wire_clock);
    }
    return QL_OK;
}

static ql_status join_links(ql_local_nodes *local, ql_node *node) {
    for (int link = 0; link < QL_LINKS; link++) {
        ql_node *peer = node->neighbours[link] = ql_local_nodes_find(local, ql_link_peer(node, link));
        if (!peer || !ql_topology_link_begins(node->topology, node->id, link))
            continue;
        ql_wire_end near = {node->links[link], node->processor},
                    far = {peer->links[ql_link_peer_link(node, link)], peer->processor};
        QL_TRY(local->settings.machine
                   ? ql_wire_lay(near, far, &local->settings.machine->link, &node->wires[link])
                   : ql_link_join_memory(near.end, far.end));
    }
    return QL_OK;
}

static void run_node(void *argument) {
    ql_node *node = argument;
    const ql_local_nodes_settings *settings = &node->local->settings;
    ql_processor_enter(node->processor);
    /* Packets may have to pass through a node that never uses them. A farm has none. */
    bool ready = settings->program->notify || ql_node_listen(node) == QL_OK;
    int exit_status = ready ? settings->program->run(node, settings->program->arg) : EXIT_FAILURE;
    if (ql_cancelled())
        return;
    /* A failing node closes nothing, or a neighbour might fail in turn and be taken for the cause. The
     * program's own channels always stay open: a closed one is a ready guard, and would upset a neighbour
     * that is still choosing among its other links. */
    if (exit_status == 0) {
        ql_node_end_collectives(node);
        ql_node_end_messages(node);
    }
    settings->calls->returned(settings->owner, node, exit_status, exit_status ? ql_error_text() : "");
}

static void run_worker_beside_master(void *argument) {
    ql_node *node = argument;
    const ql_local_nodes *local = node->local;
    int exit_status = local->roles->worker(node, local->roles->arg);
    if (exit_status != 0 && !ql_cancelled())
        local->settings.calls->returned(local->settings.owner, node, exit_status, ql_error_text());
}

int ql_roles_run(ql_node *node, void *roles) {
    const ql_roles *given = roles;
    if (ql_node_listen(node) != QL_OK)
        return EXIT_FAILURE;
    if (node->id != 0)
        return given->worker(node, given->arg);
    node->local->roles = given;
    if (ql_spawn(node->local->group, "worker of node 0", run_worker_beside_master, node) != QL_OK)
        return EXIT_FAILURE;
    return given->master(node, given->arg);
}

void ql_roles_notify(const ql_cluster_event *event, void *arg) {
    (void)event, (void)arg;
}

static ql_status assemble(ql_local_nodes *local, const int *ids) {
    if (!(local->group = ql_group_new()))
        return ql_out_of_memory();
    for (int i = 0; i < local->count; i++)
        QL_TRY(equip(local, &local->nodes[i], ids[i]));
    for (int i = 0; i < local->count; i++)
        QL_TRY(join_links(local, &local->nodes[i]));
    for (int i = 0; i < local->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "node %d", ids[i]);
        QL_TRY(ql_spawn(local->group, name, run_node, &local->nodes[i]));
    }
    return QL_OK;
}

ql_status ql_local_nodes_start(const ql_local_nodes_settings *settings, const int *ids, int count,
                               ql_local_nodes **local) {
    ql_local_nodes *made = calloc(1, sizeof *made + (size_t)count * sizeof *made->nodes);
    if (!made)
        return ql_out_of_memory();
    made->settings = *settings;
    made->count = count;
    ql_status status = assemble(made, ids);
    if (status == QL_OK)
        *local = made;
    else
        ql_local_nodes_free(made);
    return status;
}

void ql_local_nodes_free(ql_local_nodes *local) {
    if (!local)
        return;
    ql_group_drain(local->group);
    ql_group_free(local->group);
    for (int i = 0; i < local->count * QL_LINKS; i++)
        ql_wire_free(local->nodes[i / QL_LINKS].wires[i % QL_LINKS]);
    for (ql_node *node = local->nodes; node < local->nodes + local->count; node++) {
        for (int link = 0; link < QL_LINKS; link++) {
            ql_link_free(node->links[link]);
            ql_mailbox_free(node->new_peers[link]);
        }
        ql_node_free_messages(node);
        ql_processor_free(node->processor);
        if (node->space != local->settings.space)
            ql_shared_space_free(node->space);
    }
    free(local);
}

int ql_node_host(const ql_node *node) {
    return node->local->settings.machine ? node->id : node->local->settings.host;
}

bool ql_node_may_be_rewired(const ql_node *node) {
    return node->local->settings.rewirable;
}

ql_status ql_node_await_peer(ql_node *node, int link) {
    const ql_local_nodes_settings *settings = &node->local->settings;
    if (!settings->rewirable || link < 0 || link >= QL_LINKS)
        return ql_fail(QL_MISUSE, "link %d of node %d will never have a new peer", link, node->id);
    settings->calls->awaits(settings->owner, node->id, link);
    void *unused;
    return ql_mailbox_take(node->new_peers[link], &unused, QL_FOREVER);
}

void ql_node_unplug(ql_node *node) {
    const ql_local_nodes_settings *settings = &node->local->settings;
    if (settings->rewirable)
        settings->calls->unplugs(settings->owner, node->id);
}
