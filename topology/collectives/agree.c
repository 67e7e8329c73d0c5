/* The first phase of every collective: do all nodes mean the same call? */
#include "collectives/bundle.h"

#include <inttypes.h>
#include <quadlink/internal/message.h>
#include <quadlink/internal/wiring.h>
#include <stdio.h>
#include <stdlib.h>

/* What a subtree has to say: the call that all its nodes made, or why there is no such call. */
typedef struct {
    ql_status verdict;
    char text[320];
} report;

/* ---- This node's own call ---- */

static size_t largest_part(const ql_collective *call) {
    size_t largest = call->size;
    for (int id = 0; call->sizes && id < ql_node_count(call->node); id++)
        largest = call->sizes[id] > largest ? call->sizes[id] : largest;
    return largest;
}

/* An argument that this node needs but was given as NULL. */
static const char *find_missing(const ql_collective *call) {
    if (call->unequal && !call->sizes)
        return "sizes";
    bool is_root = call->everywhere || call->node->id == call->root;
    bool has_own = ql_part_size(call, call->node->id) > 0, has_all = is_root && ql_root_size(call) > 0;
    switch (call->flow) {
    case QL_FLOW_BROADCAST:
        return has_own && !call->output ? "data" : NULL;
    case QL_FLOW_SCATTER:
        return has_own && !call->output ? "part" : has_all && !call->input ? "parts" : NULL;
    case QL_FLOW_GATHER:
        return has_own && !call->input ? "part" : has_all && !call->output ? "parts" : NULL;
    case QL_FLOW_REDUCE:
        if (has_own && !call->input)
            return "value";
        return has_all && !call->output ? "result" : is_root && !call->combine ? "combine" : NULL;
    default:
        return NULL;
    }
}

static uint64_t checksum_of_sizes(const ql_collective *call) {
    uint64_t sum = 0;
    for (int id = 0; id < ql_node_count(call->node); id++) {
        sum = (sum ^ call->sizes[id]) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        sum ^= sum >> 32;
    }
    return sum;
}

static void describe(const ql_collective *call, report *own) {
    char root[32] = "";
    if (!call->everywhere)
        snprintf(root, sizeof root, "root %d and ", call->root);
    if (call->flow == QL_FLOW_NONE)
        snprintf(own->text, sizeof own->text, "%s", call->name);
    else if (call->unequal)
        snprintf(own->text, sizeof own->text, "%s with %ssizes of sum %zu and checksum %016" PRIx64,
                 call->name, root, ql_root_size(call), checksum_of_sizes(call));
    else
        snprintf(own->text, sizeof own->text, "%s with %s%zu bytes", call->name, root, call->size);
}

static report own_report(const ql_collective *call) {
    report own = {.verdict = QL_MISUSE};
    int id = call->node->id, count = ql_node_count(call->node);
    const char *missing = find_missing(call);
    if (call->root < 0 || call->root >= count) {
        snprintf(own.text, sizeof own.text, "node %d called %s with root %d, but the nodes are 0 to %d", id,
                 call->name, call->root, count - 1);
    } else if (largest_part(call) > QL_COLLECTIVE_LIMIT) {
        own.verdict = QL_TOO_BIG;
        snprintf(own.text, sizeof own.text, "node %d called %s with %zu bytes, past the limit of %zu", id,
                 call->name, largest_part(call), QL_COLLECTIVE_LIMIT);
    } else if (missing) {
        snprintf(own.text, sizeof own.text, "node %d called %s with NULL for %s", id, call->name, missing);
    } else {
        own.verdict = QL_OK;
        describe(call, &own);
    }
    return own;
}

/* ---- Comparing ---- */

/* `bundle` may be NULL. */
static ql_status send_report(const ql_collective *call, int link, const report *said,
                             const ql_writer *bundle) {
    ql_writer out = {0};
    ql_put_u8(&out, (uint8_t)said->verdict);
    ql_put_text(&out, said->text);
    if (bundle && said->verdict == QL_OK)
        ql_put_raw(&out, bundle->data, bundle->size);
    if (out.failed) {
        ql_writer_free(&out);
        return ql_out_of_memory();
    }
    return ql_collective_send(call, link, ql_message_adopt(out.data, out.size));
}

/* Appends the bundle that comes with it. */
static ql_status receive_report(const ql_collective *call, int link, report *heard, ql_writer *bundle) {
    ql_message *message = NULL;
    QL_TRY(ql_collective_receive(call, link, &message));
    ql_reader in = ql_reader_of(ql_message_data(message), ql_message_size(message));
    *heard = (report){.verdict = (ql_status)ql_get_u8(&in)};
    strncat(heard->text, ql_get_text(&in), sizeof heard->text - 1);
    size_t size = in.failed ? 0 : ql_reader_left(&in);
    if (size)
        ql_put_raw(bundle, ql_get_raw(&in, size), size);
    ql_message_free(message);
    return bundle->failed ? ql_out_of_memory() : ql_reader_status(&in, "a collective's message");
}

static ql_status hear_child(const ql_collective *call, int link, report *subtree, ql_writer *bundle) {
    report heard;
    QL_TRY(receive_report(call, link, &heard, bundle));
    if (subtree->verdict != QL_OK)
        return QL_OK;
    if (heard.verdict != QL_OK) {
        *subtree = heard;
    } else if (strcmp(heard.text, subtree->text) != 0) {
        report clash = {.verdict = QL_MISUSE};
        snprintf(clash.text, sizeof clash.text,
                 "node %d called %.100s, but node %d called %.100s; every node must make the same call",
                 call->node->id, subtree->text, ql_link_peer(call->node, link), heard.text);
        *subtree = clash;
    }
    return QL_OK;
}

/* Turns this node's report into the whole network's, and its bundle into the one that comes down. */
static ql_status agree(const ql_collective *call, bool bundled, report *outcome, ql_writer *bundle) {
    const ql_node *node = call->node;
    for (int link = 0; link < QL_LINKS; link++)
        if (ql_topology_child(node->topology, node->id, link) >= 0)
            QL_TRY(hear_child(call, link, outcome, bundle));
    int up = ql_topology_place(node->topology, node->id)->up_link;
    if (up >= 0) {
        QL_TRY(send_report(call, up, outcome, bundle));
        bundle->size = 0;
        QL_TRY(receive_report(call, up, outcome, bundle));
    } else if (bundled && outcome->verdict == QL_OK) {
        QL_TRY(ql_bundle_turn(call, bundle));
    }
    for (int link = 0; link < QL_LINKS; link++)
        if (ql_topology_child(node->topology, node->id, link) >= 0)
            QL_TRY(
                send_report(call, link, outcome, bundled && ql_bundle_goes_down(call, link) ? bundle : NULL));
    return QL_OK;
}

/* ---- The whole call ---- */

static ql_status move_parts(const ql_collective *call) {
    if (call->flow == QL_FLOW_BROADCAST)
        return ql_move_broadcast(call);
    if (call->flow == QL_FLOW_SCATTER)
        return ql_move_scatter(call);
    QL_TRY(ql_move_inward(call));
    return call->everywhere ? ql_move_broadcast(call) : QL_OK;
}

static ql_status add_up_sizes(ql_collective *call) {
    int count = ql_node_count(call->node);
    if (!(call->offsets = calloc((size_t)count + 1, sizeof *call->offsets)))
        return ql_out_of_memory();
    for (int id = 0; id < count; id++)
        call->offsets[id + 1] = call->offsets[id] + call->sizes[id];
    return QL_OK;
}

static ql_status take_part(ql_collective *call, report *outcome, ql_writer *bundle) {
    if (call->sizes)
        QL_TRY(add_up_sizes(call));
    *outcome = own_report(call);
    bool is_sound = outcome->verdict == QL_OK, bundled = is_sound && ql_bundle_suffices(call);
    if (bundled)
        ql_bundle_put_own(call, bundle);
    if (bundle->failed)
        return ql_out_of_memory();
    QL_TRY(agree(call, bundled, outcome, bundle));
    if (outcome->verdict != QL_OK)
        return QL_OK;
    if (!is_sound)
        return ql_collective_refuse_damage(call);
    return bundled ? ql_bundle_open(call, bundle) : move_parts(call);
}

ql_status ql_collective_run(ql_collective *call) {
    ql_node *node = call->node;
    if (node->id >= ql_node_count(node))
        return ql_fail(QL_MISUSE, "node %d joined the run, and has no part in %s", node->id, call->name);
    if (atomic_exchange(&node->in_collective, true))
        return ql_fail(QL_MISUSE, "node %d called %s while another of its processes was in a collective",
                       node->id, call->name);
    report outcome = {.verdict = QL_OK};
    ql_writer bundle = {0};
    ql_status status = take_part(call, &outcome, &bundle);
    ql_writer_free(&bundle);
    free(call->offsets);
    if (status != QL_OK)
        ql_node_end_collectives(node);
    else if (outcome.verdict != QL_OK)
        status = ql_fail(outcome.verdict, "%s", outcome.text);
    atomic_store(&node->in_collective, false);
    return status;
}
