/* A sender offers its message and waits for the verdict. At the other host a courier process offers it on the
 * link's input in the sender's stead, so the rendezvous is a real one, and only that host decides whether it
 * took place. One reader process hands out what arrives, and never waits for a partner.
 *
 * Each pair has at most one offer open in each direction, which bounds what a bridge holds. */
#include "channel/channel.h"
#include "net/connection.h"
#include "net/note.h"

#include <stdlib.h>

/* One pair. The mutex of condition.h guards all that changes, except `couriers`, which is the reader's. */
typedef struct {
    ql_bridge *bridge;
    int pair;

    bool undecided; /* our sender's offer is open */
    ql_status verdict;
    ql_time offered_at;
    size_t offered_size;
    ql_condition decided;

    ql_queued_message *offer; /* the peer's, until its verdict; the courier may have given its message away */
    bool brief;
    bool paid; /* belongs to whoever presents the offer */
    ql_condition offered;
    ql_group *couriers; /* of one, made when it is needed, and cancelled to withdraw */
} lane;

struct ql_bridge {
    ql_link *end;
    ql_stream *stream;
    ql_processor *processor;
    ql_group *group; /* the reader's */
    void (*on_down)(void *arg);
    void *arg;
    atomic_bool failed_here, freeing;
    /* The quickest that any message has crossed, and the quickest for each byte; 0 before the first. The
     * mutex guards them, and the wire clock. */
    double best_crossing_ns, best_byte_ns;
    lane lanes[QL_LINK_PAIRS];
};

/* Takes `body` over, if there is one. The caller holds the mutex. */
static ql_status say(lane *way, ql_note_kind kind, ql_time held_ns, ql_queued_message *body) {
    ql_queued_message *note = ql_queued_of(ql_note_encode((ql_note){kind, way->pair, held_ns}));
    if (!note) {
        ql_queued_free(body);
        ql_stream_end(way->bridge->stream);
        return ql_wait_failure(QL_LINK_DOWN);
    }
    note->next = body;
    note->role = body ? QL_QUEUED_HEADING : kind >= QL_NOTE_DELIVERED ? QL_QUEUED_RECEIPT : QL_QUEUED_PLAIN;
    return ql_stream_post(way->bridge->stream, note);
}

/* A modelled processor's part in moving a message. */
static ql_status pay_for(const ql_bridge *bridge, size_t size) {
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

/* A message to a host that is frozen, or short of cores, is not moving for most of its journey, and the peer
 * cannot say so. The best crossing bounds the link's latency from above, and the best time for a byte bounds
 * its bandwidth from below, so whatever a crossing takes beyond the two is waiting. The caller holds the
 * mutex. */
static void count_crossing(const lane *way, ql_time crossing_ns) {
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

/* ---- Sending; the caller of the first two holds the mutex ---- */

static void decide(lane *way, ql_status verdict) {
    if (!way->undecided)
        return;
    way->undecided = false;
    way->verdict = verdict;
    ql_condition_broadcast(&way->decided);
}

static ql_status await_verdict(lane *way, bool brief, ql_time deadline) {
    static const char awaits[] = "waits to send to another host on link";
    ql_status patience = QL_OK;
    while (way->undecided && patience == QL_OK)
        patience = ql_condition_wait(&way->decided, awaits, brief ? QL_FOREVER : deadline);
    if (way->undecided)
        say(way, QL_NOTE_WITHDRAW, 0, NULL);
    while (way->undecided)
        ql_condition_wait_uncancellable(&way->decided, awaits);
    ql_status verdict = way->verdict == QL_TIMEOUT && patience != QL_OK ? patience : way->verdict;
    return verdict == QL_OK ? QL_OK : ql_wait_failure(verdict);
}

static ql_status send_across(void *context, const void *data, size_t size, ql_time deadline) {
    lane *way = context;
    QL_TRY(pay_for(way->bridge, size));
    ql_queued_message *body = ql_queued_lent(data, size, way);
    if (!body)
        return ql_out_of_memory();
    ql_time now = ql_now();
    bool brief = deadline <= now;
    ql_net_lock();
    ql_status status = say(way, brief ? QL_NOTE_BRIEF_OFFER : QL_NOTE_OFFER, 0, body);
    if (status == QL_OK) {
        way->undecided = true;
        way->offered_at = now;
        way->offered_size = size;
        status = await_verdict(way, brief, deadline);
        ql_stream_recall(way->bridge->stream, way);
    }
    ql_net_unlock();
    return status;
}

/* A send that is under way returns with its verdict, once the peer has closed its input. */
static void close_across(void *context) {
    ql_net_lock();
    say(context, QL_NOTE_OUTPUT_CLOSED, 0, NULL);
    ql_net_unlock();
}

static void fail_across(void *context) {
    ql_bridge *bridge = ((lane *)context)->bridge;
    bridge->failed_here = true;
    ql_group_cancel(bridge->group);
}

static void hear_verdict(lane *way, const ql_note *note, ql_time arrived_at) {
    if (note->kind == QL_NOTE_INPUT_CLOSED)
        ql_channel_close(ql_link_output(way->bridge->end, way->pair));
    ql_net_lock();
    if (way->undecided && arrived_at - way->offered_at > note->held_ns)
        count_crossing(way, arrived_at - way->offered_at - note->held_ns);
    decide(way, note->kind == QL_NOTE_DELIVERED       ? QL_OK
                : note->kind == QL_NOTE_NOT_DELIVERED ? QL_TIMEOUT
                                                      : QL_CLOSED);
    ql_net_unlock();
}

/* ---- Receiving ---- */

/* The caller holds the mutex. */
static void give_verdict(lane *way, ql_note_kind verdict) {
    say(way, verdict, ql_now() - way->offer->arrived_at, NULL);
    ql_queued_free(way->offer);
    way->offer = NULL;
}

/* False if the courier must stop, and leave the offer open. The caller holds the mutex. */
static bool present_offer(lane *way) {
    ql_queued_message *offer = way->offer;
    ql_time deadline = way->brief ? 0 : QL_FOREVER;
    ql_net_unlock();
    ql_status status = way->paid ? QL_OK : pay_for(way->bridge, offer->size);
    way->paid = status == QL_OK;
    if (status == QL_OK)
        status = ql_send_message(ql_link_input(way->bridge->end, way->pair), offer->message, deadline);
    ql_net_lock();
    if (status == QL_CANCELLED || status == QL_LINK_DOWN)
        return false;
    if (status == QL_OK)
        offer->message = NULL;
    give_verdict(way, status == QL_OK       ? QL_NOTE_DELIVERED
                      : status == QL_CLOSED ? QL_NOTE_INPUT_CLOSED
                                            : QL_NOTE_NOT_DELIVERED);
    return true;
}

static void courier(void *arg) {
    lane *way = arg;
    ql_net_lock();
    while (way->offer ? present_offer(way)
                      : ql_condition_wait(&way->offered, "waits for another host to send on link",
                                          QL_FOREVER) == QL_OK)
        continue;
    ql_net_unlock();
}

static void dismiss_courier(lane *way) {
    ql_group_free(way->couriers);
    way->couriers = NULL;
}

static ql_status hear_offer(lane *way, bool brief) {
    ql_queued_message *body;
    ql_net_lock();
    ql_status status = way->offer ? QL_INVALID : ql_stream_take(way->bridge->stream, &body, QL_FOREVER);
    if (status == QL_OK) {
        way->offer = body;
        way->brief = brief;
        way->paid = false;
        ql_condition_broadcast(&way->offered);
    }
    ql_net_unlock();
    if (status != QL_OK || way->couriers)
        return status;
    way->couriers = ql_group_new();
    return way->couriers ? ql_spawn(way->couriers, "link courier", courier, way) : QL_NO_MEMORY;
}

/* Every offer gets a last chance, or a deadline shorter than the journey could never be met. */
static void hear_withdrawal(lane *way) {
    dismiss_courier(way);
    ql_net_lock();
    way->brief = true;
    if (way->offer)
        present_offer(way);
    if (way->offer)
        give_verdict(way, QL_NOTE_NOT_DELIVERED);
    ql_net_unlock();
}

static ql_status hear_note(ql_bridge *bridge) {
    ql_queued_message *queued;
    ql_net_lock();
    ql_status status = ql_stream_take(bridge->stream, &queued, QL_FOREVER);
    ql_net_unlock();
    QL_TRY(status);
    ql_note note;
    ql_time arrived_at = queued->arrived_at;
    bool sound = ql_note_decode(queued->data, queued->size, &note);
    ql_queued_free(queued);
    if (!sound)
        return QL_INVALID;
    lane *way = &bridge->lanes[note.pair];
    if (note.kind == QL_NOTE_OFFER || note.kind == QL_NOTE_BRIEF_OFFER)
        return hear_offer(way, note.kind == QL_NOTE_BRIEF_OFFER);
    if (note.kind == QL_NOTE_WITHDRAW)
        hear_withdrawal(way);
    else if (note.kind == QL_NOTE_OUTPUT_CLOSED)
        ql_channel_close(ql_link_input(bridge->end, way->pair));
    else
        hear_verdict(way, &note, arrived_at);
    return QL_OK;
}

/* ---- Beginning and end ---- */

/* The couriers end before the stream does, so the peer hears of every message that was delivered. */
static void wind_up(ql_bridge *bridge) {
    ql_link_fail(bridge->end);
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++)
        dismiss_courier(&bridge->lanes[pair]);
    ql_net_lock();
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        lane *way = &bridge->lanes[pair];
        if (ql_peek(&ql_link_input(bridge->end, pair)->state) == QL_CLOSED)
            say(way, QL_NOTE_INPUT_CLOSED, 0, NULL);
        ql_queued_free(way->offer);
        decide(way, QL_LINK_DOWN);
    }
    ql_stream_end(bridge->stream);
    ql_net_unlock();
}

static void reader(void *arg) {
    ql_bridge *bridge = arg;
    ql_status status;
    while ((status = hear_note(bridge)) == QL_OK)
        continue;
    bool is_news = status != QL_CANCELLED || bridge->failed_here;
    wind_up(bridge);
    if (is_news && bridge->on_down && !bridge->freeing)
        bridge->on_down(bridge->arg);
}

static ql_status start(ql_bridge *bridge) {
    static const ql_transport transport = {send_across, close_across, fail_across};
    void *contexts[QL_LINK_PAIRS];
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        bridge->lanes[pair] = (lane){.bridge = bridge, .pair = pair};
        contexts[pair] = &bridge->lanes[pair];
    }
    if (!(bridge->group = ql_group_new()))
        return QL_NO_MEMORY;
    ql_net_lock();
    ql_stream *stream = bridge->stream;
    stream->bridged = !stream->ending && !stream->connection->down_reason[0];
    stream->connection->bridges += stream->bridged;
    ql_net_unlock();
    QL_TRY(ql_link_join_transport(bridge->end, &transport, contexts));
    ql_status status = ql_spawn(bridge->group, "link reader", reader, bridge);
    if (status != QL_OK) {
        wind_up(bridge);
        ql_link_await_senders(bridge->end);
    }
    return status;
}

static void destroy(ql_bridge *bridge) {
    ql_stream_free(bridge->stream);
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        ql_point_retire(&bridge->lanes[pair].decided.point);
        ql_point_retire(&bridge->lanes[pair].offered.point);
    }
    free(bridge);
}

ql_status ql_bridge_open(ql_link *end, ql_stream *stream, void (*on_down)(void *arg), void *arg,
                         ql_bridge **bridge) {
    *bridge = NULL;
    ql_status status = ql_check_may_wait();
    ql_bridge *made = status == QL_OK ? malloc(sizeof *made) : NULL;
    if (!made) {
        ql_stream_free(stream);
        return status == QL_OK ? ql_out_of_memory() : status;
    }
    *made = (ql_bridge){.end = end,
                        .stream = stream,
                        .processor = ql_this_process()->processor,
                        .on_down = on_down,
                        .arg = arg};
    status = start(made);
    if (status == QL_OK) {
        *bridge = made;
    } else {
        ql_group_free(made->group);
        destroy(made);
    }
    return status;
}

void ql_bridge_free(ql_bridge *bridge) {
    if (!bridge)
        return;
    bridge->freeing = true;
    ql_link_fail(bridge->end); /* after this the end no longer cancels the group */
    ql_group_free(bridge->group);
    ql_link_await_senders(bridge->end);
    destroy(bridge);
}
