/* The first phase of every collective: do all nodes mean the same call? */
#include "collectives/collective.h"

#include <quadlink/internal/message.h>
#include <quadlink/internal/wiring.h>
#include <stdio.h>

/* What a subtree has to say: the call that all its nodes made, or why there is no such call. */
typedef struct {
    ql_status verdict;
    char text[256];
} report;

static report own_report(const ql_collective *call) {
    report own = {QL_MISUSE, ""};
    int id = call->node->id, count = ql_node_count(call->node);
    if (call->root < 0 || call->root >= count) {
        snprintf(own.text, sizeof own.text, "node %d called %s with root %d, but the nodes are 0 to %d", id,
                 call->name, call->root, count - 1);
    } else if (call->size > QL_COLLECTIVE_LIMIT) {
        own.verdict = QL_TOO_BIG;
        snprintf(own.text, sizeof own.text, "node %d called %s with %zu bytes, past the limit of %zu", id,
                 call->name, call->size, QL_COLLECTIVE_LIMIT);
    } else if (call->missing) {
        snprintf(own.text, sizeof own.text, "node %d called %s with NULL for %s", id, call->name,
                 call->missing);
    } else {
        own.verdict = QL_OK;
        if (call->move)
            snprintf(own.text, sizeof own.text, "%s with root %d and %zu bytes", call->name, call->root,
                     call->size);
        else
            snprintf(own.text, sizeof own.text, "%s", call->name);
    }
    return own;
}

static ql_status send_report(const ql_collective *call, int link, const report *said) {
    ql_writer out = {0};
    ql_put_u8(&out, (uint8_t)said->verdict);
    ql_put_text(&out, said->text);
    if (out.failed) {
        ql_writer_free(&out);
        return ql_out_of_memory();
    }
    return ql_collective_send(call, link, ql_message_adopt(out.data, out.size));
}

static ql_status receive_report(const ql_collective *call, int link, report *heard) {
    ql_message *message = NULL;
    QL_TRY(ql_collective_receive(call, link, &message));
    ql_reader in = ql_reader_of(ql_message_data(message), ql_message_size(message));
    *heard = (report){.verdict = (ql_status)ql_get_u8(&in)};
    strncat(heard->text, ql_get_text(&in), sizeof heard->text - 1);
    ql_message_free(message);
    return ql_reader_status(&in, "a collective's message");
}

static ql_status hear_child(const ql_collective *call, int link, report *subtree) {
    report heard;
    QL_TRY(receive_report(call, link, &heard));
    if (subtree->verdict != QL_OK)
        return QL_OK;
    if (heard.verdict != QL_OK) {
        *subtree = heard;
    } else if (strcmp(heard.text, subtree->text) != 0) {
        report clash = {QL_MISUSE, ""};
        snprintf(clash.text, sizeof clash.text,
                 "node %d called %.64s, but node %d called %.64s; every node must make the same call",
                 call->node->id, subtree->text, ql_link_peer(call->node, link), heard.text);
        *subtree = clash;
    }
    return QL_OK;
}

/* Leaves the whole network's report in *outcome. */
static ql_status agree(const ql_collective *call, report *outcome) {
    const ql_node *node = call->node;
    *outcome = own_report(call);
    for (int link = 0; link < QL_LINKS; link++)
        if (ql_topology_child(node->topology, node->id, link) >= 0)
            QL_TRY(hear_child(call, link, outcome));
    int up = ql_topology_place(node->topology, node->id)->up_link;
    if (up >= 0) {
        QL_TRY(send_report(call, up, outcome));
        QL_TRY(receive_report(call, up, outcome));
    }
    for (int link = 0; link < QL_LINKS; link++)
        if (ql_topology_child(node->topology, node->id, link) >= 0)
            QL_TRY(send_report(call, link, outcome));
    return QL_OK;
}

ql_status ql_collective_run(const ql_collective *call) {
    ql_node *node = call->node;
    if (node->id >= ql_node_count(node))
        return ql_fail(QL_MISUSE, "node %d joined the run, and has no part in %s", node->id, call->name);
    if (atomic_exchange(&node->in_collective, true))
        return ql_fail(QL_MISUSE, "node %d called %s while another of its processes was in a collective",
                       node->id, call->name);
    report outcome;
    ql_status status = agree(call, &outcome);
    if (status == QL_OK && outcome.verdict == QL_OK && call->move)
        status = call->move(call);
    if (status != QL_OK)
        ql_node_end_collectives(node);
    else if (outcome.verdict != QL_OK)
        status = ql_fail(outcome.verdict, "%s", outcome.text);
    atomic_store(&node->in_collective, false);
    return status;
}

ql_status ql_barrier(ql_node *node, ql_time deadline) {
    return ql_collective_run(&(ql_collective){.node = node, .name = "ql_barrier", .deadline = deadline});
}
