#include <quadlink/internal/wire.h>

#include "channel/channel.h"

#include <stdlib.h>

/* One pair's way across. */
typedef struct {
    ql_wire *wire;
    int from, pair;
} lane;

struct ql_wire {
    ql_link_costs costs;
    ql_wire_end ends[2];
    ql_time line_free_at[2]; /* by the side that sends */
    lane lanes[2][QL_LINK_PAIRS];
    bool down;
};

static ql_channel *far_input(const lane *way) {
    return ql_link_input(way->wire->ends[!way->from].end, way->pair);
}

static void account(const ql_wire *wire, int side, ql_time end, ql_time length) {
    ql_wire_clock_add(ql_link_wire_clock(wire->ends[side].end), (ql_interval){end - length, end});
}

static ql_status handle(const ql_wire *wire, int side, size_t size) {
    ql_time work = wire->costs.message_cpu_ns + (ql_time)(wire->costs.byte_cpu_ns * (double)size + 0.5);
    QL_TRY(ql_processor_interrupt(wire->ends[side].processor, work));
    account(wire, side, ql_now(), work);
    return QL_OK;
}

static ql_status cross(ql_wire *wire, int side, size_t size) {
    ql_time now = ql_now(), crossing = ql_time_for((double)size, wire->costs.bytes_per_second);
    ql_time sent = (wire->line_free_at[side] > now ? wire->line_free_at[side] : now) + crossing;
    wire->line_free_at[side] = sent;
    QL_TRY(ql_sleep_until(sent + wire->costs.latency_ns));
    account(wire, side, sent, crossing);
    return QL_OK;
}

/* As over a real connection, the deadline is judged where the message is offered. */
static ql_status send_across(void *context, const void *data, size_t size, ql_time deadline) {
    const lane *way = context;
    ql_wire *wire = way->wire;
    QL_TRY(handle(wire, way->from, size));
    QL_TRY(cross(wire, way->from, size));
    QL_TRY(handle(wire, !way->from, size));
    if (wire->down)
        return ql_wait_failure(QL_LINK_DOWN);
    QL_TRY(ql_send(far_input(way), data, size, deadline));
    (void)ql_sleep(wire->costs.latency_ns); /* it is delivered, whatever cuts this short */
    return QL_OK;
}

static void close_lane(void *context) {
    ql_channel_lock_and_shut(far_input(context), QL_CLOSED);
}

static void fail_side(void *context) {
    const lane *first = context;
    first->wire->down = true;
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++)
        ql_channel_lock_and_shut(far_input(first + pair), QL_LINK_DOWN);
}

ql_status ql_wire_lay(ql_wire_end a, ql_wire_end b, const ql_link_costs *costs, ql_wire **wire) {
    static const ql_transport transport = {send_across, close_lane, fail_side};
    ql_wire *made = *wire = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_wire){.costs = *costs, .ends = {a, b}};
    for (int side = 0; side < 2; side++) {
        void *contexts[QL_LINK_PAIRS];
        for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
            made->lanes[side][pair] = (lane){made, side, pair};
            contexts[pair] = &made->lanes[side][pair];
        }
        QL_TRY(ql_link_join_transport(made->ends[side].end, &transport, contexts));
    }
    return QL_OK;
}

void ql_wire_free(ql_wire *wire) {
    for (int side = 0; wire && side < 2; side++)
        ql_link_fail(wire->ends[side].end);
    for (int side = 0; wire && side < 2; side++)
        ql_link_await_senders(wire->ends[side].end);
    free(wire);
}
