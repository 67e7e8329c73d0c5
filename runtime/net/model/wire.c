#include <quadlink/internal/wire.h>

#include "channel/channel.h"
#include "net/connection.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>

/* One pair's way across. */
typedef struct {
    ql_wire *wire;
    int from, pair;
    ql_message_queue posted; /* by a buffered output; the first is being delivered by a process of its own */
    size_t posted_count;
    ql_condition landed; /* `posted` has become empty */
    bool closed;
} lane;

struct ql_wire {
    ql_link_costs costs;
    ql_wire_end ends[2];
    ql_time line_free_at[2]; /* by the side that sends */
    lane lanes[2][QL_LINK_PAIRS];
    ql_group *couriers;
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

/* Gives the time at which the message will arrive. */
static ql_time book_line(ql_wire *wire, int side, size_t size) {
    wire->line_free_at[side] = ql_later_of(wire->line_free_at[side], ql_now()) +
                               ql_time_for((double)size, wire->costs.bytes_per_second);
    return wire->line_free_at[side] + wire->costs.latency_ns;
}

static ql_status arrive(const lane *way, size_t size, ql_time arrives_at) {
    const ql_wire *wire = way->wire;
    QL_TRY(ql_sleep_until(arrives_at));
    account(wire, way->from, arrives_at - wire->costs.latency_ns,
            ql_time_for((double)size, wire->costs.bytes_per_second));
    QL_TRY(handle(wire, !way->from, size));
    return wire->down ? ql_wait_failure(QL_LINK_DOWN) : QL_OK;
}

/* ---- Messages for which the far input has room ---- */

static void deliver_posted(void *arg) {
    lane *way = arg;
    for (ql_queued_message *queued; (queued = way->posted.first); way->posted_count--) {
        if (arrive(way, queued->size, queued->arrived_at) == QL_OK &&
            ql_send_message(far_input(way), queued->message, 0) == QL_OK)
            queued->message = NULL;
        ql_queued_free(ql_message_queue_take(&way->posted));
    }
    if (way->closed)
        ql_channel_lock_and_shut(far_input(way), QL_CLOSED);
    ql_net_lock();
    ql_condition_broadcast(&way->landed);
    ql_net_unlock();
}

static ql_status post(lane *way, const void *data, size_t size) {
    ql_queued_message *queued = ql_queued_of(ql_message_copy(data, size));
    ql_status status = !queued ? ql_out_of_memory()
                       : way->posted.first
                           ? QL_OK
                           : ql_spawn(way->wire->couriers, "link courier", deliver_posted, way);
    if (status != QL_OK) {
        ql_queued_free(queued);
        return status;
    }
    queued->arrived_at = book_line(way->wire, way->from, size);
    ql_message_queue_append(&way->posted, queued);
    way->posted_count++;
    return QL_OK;
}

static ql_status await_posted(lane *way) {
    ql_status status = QL_OK;
    ql_net_lock();
    while (way->posted.first && status == QL_OK)
        status = ql_condition_wait(&way->landed, "waits to send on link", QL_FOREVER);
    ql_net_unlock();
    return status;
}

/* ---- The transport ---- */

/* As over a real connection, the deadline is judged where the message is offered. */
static ql_status send_across(void *context, const void *data, size_t size, size_t capacity,
                             ql_time deadline) {
    lane *way = context;
    ql_wire *wire = way->wire;
    ql_channel *input = far_input(way);
    QL_TRY(handle(wire, way->from, size));
    QL_TRY(ql_channel_widen(input, capacity));
    if (capacity && !way->closed && ql_peek(&input->state) == QL_OK &&
        way->posted_count + ql_channel_held(input) < capacity)
        return post(way, data, size);
    QL_TRY(arrive(way, size, book_line(wire, way->from, size)));
    QL_TRY(await_posted(way));
    QL_TRY(ql_send(input, data, size, deadline));
    (void)ql_sleep(wire->costs.latency_ns); /* it is delivered, whatever cuts this short */
    return QL_OK;
}

static void close_lane(void *context) {
    lane *way = context;
    way->closed = true;
    if (!way->posted.first)
        ql_channel_lock_and_shut(far_input(way), QL_CLOSED);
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
    *made = (ql_wire){.costs = *costs, .ends = {a, b}, .couriers = ql_group_new()};
    if (!made->couriers)
        return ql_out_of_memory();
    for (int side = 0; side < 2; side++) {
        void *contexts[QL_LINK_PAIRS];
        for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
            made->lanes[side][pair] = (lane){.wire = made, .from = side, .pair = pair};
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
    if (wire)
        ql_group_free(wire->couriers);
    free(wire);
}
