#include "net/bridge/lane.h"

#include "scheduler/split_mix.h"

#include <stdlib.h>

static ql_link_traffic traffic; /* under the mutex */

ql_status ql_bridge_pay(const ql_bridge *bridge, size_t size) {
    const ql_link_costs *costs = &bridge->stream->connection->costs;
    ql_time work = costs->message_cpu_ns + (ql_time)(costs->byte_cpu_ns * (double)size);
    if (work <= 0)
        return QL_OK;
    ql_processor *own = ql_this_process()->processor;
    ql_processor_enter(bridge->processor);
    ql_status status = ql_charge(work);
    ql_processor_enter(own);
    QL_TRY(status);
    ql_time now = ql_now();
    ql_net_lock();
    ql_wire_clock_add(ql_link_wire_clock(bridge->end), (ql_interval){now - work, now});
    ql_net_unlock();
    return QL_OK;
}

void ql_bridge_note_size(ql_bridge *bridge, size_t size) {
    enum { BULK = 128 << 10 };
    bridge->stream->changed.bulky = size >= BULK;
}

ql_status ql_lane_say(ql_bridge_lane *way, ql_note_kind kind, int64_t value, ql_queued_message *body) {
    ql_stream *stream = way->bridge->stream;
    ql_queued_message *note = ql_queued_of(ql_note_encode((ql_note){kind, way->pair, value}));
    if (!note) {
        ql_queued_free(body);
        ql_stream_end(stream);
        return ql_wait_failure(QL_LINK_DOWN);
    }
    bool is_receipt = ql_note_is_verdict(kind) || kind == QL_NOTE_CREDIT;
    if (body)
        ql_bridge_note_size(way->bridge, body->size);
    note->next = body;
    note->role = body ? QL_QUEUED_HEADING : is_receipt ? QL_QUEUED_RECEIPT : QL_QUEUED_PLAIN;
    ql_bridge_count_note(way->bridge, body ? 2 : 1);
    return body || kind == QL_NOTE_DELIVERED || kind == QL_NOTE_CREDIT ? ql_stream_post_directly(stream, note)
                                                                       : ql_stream_post(stream, note);
}

/* The input may hold a message that is not counted as deposited yet, which errs on the safe side. */
int64_t ql_lane_cleared_here(const ql_bridge_lane *way) {
    if (!way->input_capacity)
        return way->credited;
    int64_t cleared = way->deposited - (int64_t)ql_channel_held(ql_link_input(way->bridge->end, way->pair));
    return cleared > way->credited ? cleared : way->credited;
}

/* A stream's queues fill and empty all the time. glibc would give their memory back to the kernel each time,
 * and the page faults would cost as much as the encryption. It keeps twice the largest mapped block that has
 * been freed, so freeing one cures that, and unlike mallopt overrules no setting of the program's. */
void ql_keep_freed_memory(void) {
    enum { BLOCK = 8 << 20 };
    static bool is_done;
    void *volatile block = is_done ? NULL : malloc(BLOCK);
    free(block);
    is_done = true;
}

/* ---- The host's traffic ---- */

void ql_bridge_set_counted(ql_bridge *bridge, bool is_counted) {
    if (bridge->is_counted == is_counted)
        return;
    bridge->is_counted = is_counted;
    traffic.events++;
    traffic.balance += is_counted ? bridge->balance : -bridge->balance;
    traffic.ends ^= ql_split_mix(&(uint64_t){bridge->stream->number});
}

void ql_bridge_count_note(ql_bridge *bridge, int change) {
    bridge->balance += change;
    traffic.events++;
    traffic.balance += bridge->is_counted ? change : 0;
}

ql_link_traffic ql_link_traffic_so_far(void) {
    return traffic;
}
