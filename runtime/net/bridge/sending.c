/* The caller of each static function holds the mutex. */
#include "net/bridge/lane.h"

#include <quadlink/internal/message.h>

/* How long a withdrawal may go unanswered before the peer is asked whether it is there, and how long it has
 * to say so. */
#define ENQUIRY_DELAY (50 * QL_MILLISECOND)
#define ENQUIRY_PATIENCE (200 * QL_MILLISECOND)

/* A post of this size usually goes straight into frames, and then needs no copy of its own. */
enum { LEAST_LENT = 16 << 10, MOST_LENT = 448 << 10 };

static const char awaits[] = "waits to send to another host on link";

/* ---- Verdicts and credit ---- */

/* A message to a host that is frozen, or short of cores, is not moving for most of its journey, and the peer
 * cannot say so. The best crossing bounds the link's latency from above, and the best time for a byte bounds
 * its bandwidth from below, so whatever a crossing takes beyond the two is waiting. */
static void count_crossing(const ql_bridge_lane *way, ql_time crossing_ns) {
    ql_bridge *bridge = way->bridge;
    double taken = (double)crossing_ns, size = (double)way->offered_size + 1;
    bool first = bridge->best_crossing_ns == 0;
    if (first || taken < bridge->best_crossing_ns)
        bridge->best_crossing_ns = taken;
    if (first || taken / size < bridge->best_byte_ns)
        bridge->best_byte_ns = taken / size;
    double unhindered = bridge->best_crossing_ns + bridge->best_byte_ns * size;
    ql_time moving_ns = taken < unhindered ? crossing_ns : (ql_time)unhindered;
    ql_wire_clock_add(ql_link_wire_clock(bridge->end),
                      (ql_interval){way->offered_at, way->offered_at + moving_ns});
}

void ql_lane_decide(ql_bridge_lane *way, ql_status verdict) {
    if (!way->undecided)
        return;
    way->undecided = false;
    way->verdict = verdict;
    way->accepted += verdict == QL_OK;
    ql_condition_broadcast(&way->decided);
}

void ql_lane_hear_verdict(ql_bridge_lane *way, const ql_note *note, ql_time arrived_at) {
    if (note->kind == QL_NOTE_INPUT_CLOSED)
        ql_channel_close(ql_link_output(way->bridge->end, way->pair));
    ql_net_lock();
    if (way->undecided && arrived_at - way->offered_at > note->value)
        count_crossing(way, arrived_at - way->offered_at - note->value);
    ql_lane_decide(way, note->kind == QL_NOTE_DELIVERED       ? QL_OK
                        : note->kind == QL_NOTE_NOT_DELIVERED ? QL_TIMEOUT
                                                              : QL_CLOSED);
    ql_net_unlock();
}

void ql_lane_hear_credit(ql_bridge_lane *way, int64_t cleared) {
    if (cleared > way->cleared)
        way->cleared = cleared;
}

/* ---- Waiting ---- */

static ql_status await_decision(ql_bridge_lane *way, ql_time deadline) {
    ql_status status = QL_OK;
    while (way->undecided && status == QL_OK)
        status = ql_condition_wait(&way->decided, awaits, deadline);
    return way->undecided ? status : QL_OK;
}

/* False if the offer is still open then. */
static bool await_decision_regardless(ql_bridge_lane *way, ql_time deadline) {
    while (way->undecided && ql_now() < deadline)
        ql_condition_wait_regardless(&way->decided, awaits, deadline);
    return !way->undecided;
}

/* The time by which a note that is sent now should have been answered, by way of a relay if need be. */
static ql_time answer_due_at(const ql_bridge *bridge, ql_time patience) {
    const ql_link_costs *costs = &bridge->stream->connection->costs;
    return ql_later_of(ql_now(), bridge->stream->drained_at) + 4 * (costs->latency_ns + costs->jitter_ns) +
           patience;
}

/* The verdict needs a scheduler thread at the other host, but an enquiry does not. So a host that computes is
 * awaited, and its answer is exact. False if the host shows no life, and takes no more of a long message. */
static bool await_last_word(ql_bridge_lane *way) {
    const ql_bridge *bridge = way->bridge;
    while (!await_decision_regardless(way, ql_after(ENQUIRY_DELAY))) {
        uint64_t arrivals = bridge->arrivals;
        size_t sent = bridge->stream->sent;
        ql_lane_say(way, QL_NOTE_ENQUIRY, 0, NULL);
        if (!await_decision_regardless(way, answer_due_at(bridge, ENQUIRY_PATIENCE)) &&
            bridge->arrivals == arrivals && bridge->stream->sent == sent)
            return false;
    }
    return true;
}

static ql_status await_verdict(ql_bridge_lane *way, bool brief, ql_time deadline) {
    ql_status patience = brief ? QL_TIMEOUT : await_decision(way, deadline);
    if (way->undecided && !brief)
        ql_lane_say(way, QL_NOTE_WITHDRAW, 0, NULL);
    if (way->undecided && !await_last_word(way))
        return ql_fail(QL_UNCONFIRMED,
                       "%s, and the other host does not answer; the message may yet be received, once",
                       patience == QL_CANCELLED ? "the process was cancelled" : "the deadline passed");
    ql_status verdict = way->verdict == QL_TIMEOUT && patience != QL_OK ? patience : way->verdict;
    return verdict == QL_OK ? QL_OK : ql_wait_failure(verdict);
}

/* ---- Sending ---- */

static ql_status offer(ql_bridge_lane *way, const void *data, size_t size, ql_time deadline) {
    ql_queued_message *body = ql_queued_lent(data, size, way);
    if (!body)
        return ql_out_of_memory();
    way->undecided = true;
    way->offered_at = ql_now();
    way->offered_size = size;
    bool brief = deadline <= way->offered_at;
    ql_status status = ql_lane_say(way, brief ? QL_NOTE_BRIEF_OFFER : QL_NOTE_OFFER, 0, body);
    if (status != QL_OK) {
        way->undecided = false;
        return status;
    }
    status = await_verdict(way, brief, deadline);
    ql_stream_recall(way->bridge->stream, way);
    return status;
}

/* It brings the peer its credit, so two nodes that take turns need no other note. */
static ql_status post(ql_bridge_lane *way, const void *data, size_t size) {
    bool lends = size >= LEAST_LENT && size <= MOST_LENT;
    ql_net_unlock();
    ql_queued_message *body =
        lends ? ql_queued_lent(data, size, way) : ql_queued_of(ql_message_copy(data, size));
    ql_net_lock();
    if (!body)
        return ql_out_of_memory();
    if (way->closed) {
        ql_queued_free(body);
        return ql_wait_failure(QL_CLOSED);
    }
    way->accepted++;
    way->credited = ql_lane_cleared_here(way);
    ql_status status = ql_lane_say(way, QL_NOTE_POST, way->credited, body);
    if (lends)
        ql_stream_recall(way->bridge->stream, way);
    return status;
}

static ql_status send_in_turn(ql_bridge_lane *way, const void *data, size_t size, size_t capacity,
                              ql_time deadline) {
    /* An earlier send may have ended unconfirmed. */
    QL_TRY(await_decision(way, deadline));
    if (capacity > way->capacity) {
        way->capacity = capacity;
        ql_keep_freed_memory();
        QL_TRY(ql_lane_say(way, QL_NOTE_CAPACITY, (int64_t)capacity, NULL));
    }
    bool has_room = way->capacity && way->accepted - way->cleared < (int64_t)way->capacity;
    return has_room ? post(way, data, size) : offer(way, data, size, deadline);
}

ql_status ql_lane_send(void *context, const void *data, size_t size, size_t capacity, ql_time deadline) {
    ql_bridge_lane *way = context;
    QL_TRY(ql_bridge_pay(way->bridge, size));
    ql_net_lock();
    ql_status status = send_in_turn(way, data, size, capacity, deadline);
    ql_net_unlock();
    return status;
}
