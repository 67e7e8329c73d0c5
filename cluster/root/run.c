/* The root's part in a run: it starts the hosts, handles its events, and tells them how it ended. */
#include "root/root.h"

#include <quadlink/internal/graph.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_any_member_disconnected(const ql_cluster *cluster) {
    const ql_host *member;
    TAILQ_FOREACH(member, &cluster->members, entry)
    if (ql_host_is_disconnected(member))
        return true;
    return false;
}

/* A neighbour may find a host silent before the root does, and must not be taken for the cause. */
static void name_lost_links(const ql_cluster *cluster, const ql_host *sender,
                            const ql_control_message *failure) {
    const ql_topology *topology = cluster->topology;
    for (int link = 0; link < QL_LINKS && failure->number < (uint64_t)topology->node_count; link++) {
        int peer = topology->peers[failure->number][link].node;
        const ql_host *other =
            peer >= 0 && failure->other >> link & 1 ? ql_cluster_find_host(cluster, peer) : NULL;
        if (other && other != sender)
            ql_error_format("%s; it had lost its link %d, to node %d on %s", ql_error_text(), link, peer,
                            other->title);
    }
}

static ql_status hear_failure(ql_cluster *cluster, ql_host *sender, const ql_control_message *control) {
    bool heals = cluster->program->notify != NULL;
    /* The node has probably failed because its link to a lost host went down, so that loss is reported
     * instead. */
    if (!heals && is_any_member_disconnected(cluster))
        return QL_OK;
    const char *host = sender->peer && !heals ? sender->title : NULL;
    size_t size = (size_t)ql_control_explain_failure(control, host, NULL, 0) + 1;
    char *text = malloc(size);
    if (!text)
        return ql_out_of_memory();
    ql_control_explain_failure(control, host, text, size);
    ql_status status;
    if (heals && sender->peer) {
        ql_root_order(cluster, sender,
                      &(ql_control_message){.kind = QL_CONTROL_END, .value = true, .text = text});
        status = ql_membership_lose(cluster, sender, text);
    } else {
        cluster->exit_status = control->value;
        status = ql_fail(QL_FAILED, "%s", text);
        if (!heals)
            name_lost_links(cluster, sender, control);
    }
    free(text);
    return status;
}

static ql_status serve_space(ql_cluster *cluster, ql_host *sender, const ql_control_message *control) {
    if (!sender->peer) {
        const ql_host *asker = control->number ? ql_id_map_get(&cluster->by_identity, control->number) : NULL;
        if (asker)
            ql_root_order(cluster, asker, control);
        return QL_OK;
    }
    if (!sender->space_client) {
        sender->space_route = (ql_space_route){.loop = &cluster->loop, .identity = sender->exchange};
        sender->space_client = ql_space_client_new(cluster->table.space, ql_space_post, &sender->space_route);
    }
    if (!sender->space_client)
        return ql_out_of_memory();
    ql_status status = ql_space_client_hear(sender->space_client, control->body, control->body_size);
    return status == QL_INVALID ? ql_membership_lose(cluster, sender, "it sent a damaged message") : status;
}

static void free_space_clients(ql_cluster *cluster) {
    ql_host *member;
    TAILQ_FOREACH(member, &cluster->members, entry) {
        ql_space_client_free(member->space_client);
        member->space_client = NULL;
    }
}

static ql_status hear_report(ql_cluster *cluster, ql_host *sender, const ql_control_message *control) {
    switch (control->kind) {
    case QL_CONTROL_DIALLED:
    case QL_CONTROL_JOINED:
    case QL_CONTROL_BROKEN:
    case QL_CONTROL_WIRE:
        return ql_wirings_hear(cluster, sender, control);
    case QL_CONTROL_FINISHED:
        cluster->unfinished -= !cluster->program->notify || !sender->peer;
        return QL_OK;
    case QL_CONTROL_SPACE:
        return serve_space(cluster, sender, control);
    case QL_CONTROL_FAILED:
        return hear_failure(cluster, sender, control);
    default:
        break;
    }
    if (sender->peer)
        return ql_membership_lose(cluster, sender, "it sent a damaged message");
    return ql_link_table_obey(&cluster->table, control);
}

ql_status ql_root_handle_event(ql_cluster *cluster, ql_time deadline) {
    const ql_host_event *event = NULL;
    QL_TRY(ql_event_loop_take(&cluster->loop, deadline, &event));
    const ql_control_message *control = &event->control;
    if (control->kind == QL_CONTROL_HOST_REFUSED) {
        ql_membership_note_refusal(cluster, control->text);
        return QL_OK;
    }
    ql_host *sender = event->from ? event->from->member : cluster->seating[0].member;
    if (sender && control->kind == QL_CONTROL_SURVEYED)
        return ql_deadlock_hear(cluster, sender, control);
    ql_deadlock_forget(&cluster->deadlock);
    if (!sender)
        return control->kind == QL_CONTROL_HELLO ? ql_membership_answer(cluster, event->from, control)
                                                 : QL_OK;
    if (control->kind == QL_CONTROL_GOODBYE || control->kind == QL_CONTROL_CLOSED)
        return ql_membership_lose(cluster, sender, control->text[0] ? control->text : NULL);
    return cluster->topology ? hear_report(cluster, sender, control) : QL_OK;
}

static ql_status conduct(ql_cluster *cluster, const ql_topology *topology, const ql_node_program *program) {
    const ql_cluster_settings *settings = &cluster->settings;
    if (cluster->early_loss && !program->notify) {
        cluster->exit_status = 1;
        return ql_fail(QL_FAILED, "%s", cluster->early_loss);
    }
    if (!(cluster->hosts = calloc((size_t)ql_topology_node_count(topology), sizeof *cluster->hosts)))
        return ql_out_of_memory();
    QL_TRY(ql_place_nodes(topology, settings->seats, cluster->cores, settings->seat_count, cluster->hosts));
    cluster->topology = topology;
    cluster->unfinished = program->notify ? 1 : settings->seat_count;
    ql_alarm_watch_hosts(cluster, true);
    QL_TRY(ql_membership_start(cluster));
    QL_TRY(ql_wirings_start(cluster));
    while (cluster->unfinished > 0) {
        ql_status status = ql_root_handle_event(cluster, ql_deadlock_next_wave_at(cluster));
        if (status != QL_TIMEOUT)
            QL_TRY(status);
        else
            ql_deadlock_begin_wave(cluster);
    }
    return QL_OK;
}

ql_status ql_cluster_run(ql_cluster *cluster, const ql_topology *topology, const ql_node_program *program,
                         int *exit_status) {
    if (cluster->program || cluster->seats_taken < cluster->settings.seat_count)
        return ql_fail(QL_MISUSE, "a cluster runs once, when every seat is taken");
    cluster->program = cluster->table.program = program;
    ql_status status = conduct(cluster, topology, program);
    ql_error_slot cause = ql_error_take();
    const char *text = status == QL_OK ? "" : cause.text;
    ql_deadlock_forget(&cluster->deadlock);
    ql_alarm_watch_hosts(cluster, false);
    cluster->table.has_raised_alarm = true;
    if (status != QL_OK && program->on_failure)
        program->on_failure(program->arg, cluster->exit_status, text);
    ql_link_table_cancel(&cluster->table);
    ql_control_message end = {.kind = QL_CONTROL_END,
                              .value = status != QL_OK,
                              .text = status == QL_CANCELLED ? "the run was stopped on the root" : text};
    const ql_cluster_settings *settings = &cluster->settings;
    bool is_replaced = settings->is_replaced && settings->is_replaced(settings->context);
    ql_event_loop_close(&cluster->loop, is_replaced ? NULL : &end);
    ql_wirings_clear(cluster);
    free_space_clients(cluster);
    ql_link_table_stop(&cluster->table);
    ql_error_restore(&cause);
    if (exit_status)
        *exit_status = cluster->exit_status;
    return status;
}
