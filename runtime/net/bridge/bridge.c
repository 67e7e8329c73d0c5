#include "net/bridge/lane.h"

#include <stdlib.h>

/* A send that is under way returns with its verdict, once the peer has closed its input. */
static void close_across(void *context) {
    ql_net_lock();
    ((ql_bridge_lane *)context)->closed = true;
    ql_lane_say(context, QL_NOTE_OUTPUT_CLOSED, 0, NULL);
    ql_net_unlock();
}

static void fail_across(void *context) {
    ql_bridge *bridge = ((ql_bridge_lane *)context)->bridge;
    bridge->failed_here = true;
    ql_group_cancel(bridge->group);
}

/* ---- Listening ---- */

/* It runs in the carrier, so an enquiry is answered even while every scheduler thread computes. */
static void notice_arrival(void *arg, const ql_message *message) {
    ql_bridge *bridge = arg;
    ql_note note;
    bool is_note =
        !bridge->body_is_next && ql_note_decode(ql_message_data(message), ql_message_size(message), &note);
    bridge->arrivals++;
    if (bridge->body_is_next)
        ql_bridge_note_size(bridge, ql_message_size(message));
    bridge->body_is_next = is_note && ql_note_has_body(note.kind);
    if (is_note && note.kind == QL_NOTE_ENQUIRY)
        ql_lane_say(&bridge->lanes[note.pair], QL_NOTE_ALIVE, 0, NULL);
}

static ql_status heed(ql_bridge_lane *way, const ql_note *note, ql_time arrived_at) {
    if (note->kind == QL_NOTE_POST)
        return ql_lane_hear_post(way);
    if (ql_note_has_body(note->kind))
        return ql_lane_hear_offer(way, note->kind == QL_NOTE_BRIEF_OFFER);
    if (note->kind == QL_NOTE_CAPACITY)
        return ql_lane_hear_capacity(way, note->value);
    if (note->kind == QL_NOTE_WITHDRAW)
        ql_lane_hear_withdrawal(way);
    else if (note->kind == QL_NOTE_OUTPUT_CLOSED)
        ql_channel_close(ql_link_input(way->bridge->end, way->pair));
    else if (ql_note_is_verdict(note->kind))
        ql_lane_hear_verdict(way, note, arrived_at);
    return QL_OK;
}

/* The caller holds the mutex. */
static ql_status take_note(ql_bridge *bridge, ql_note *note, ql_time *arrived_at) {
    ql_queued_message *queued;
    QL_TRY(ql_stream_take(bridge->stream, &queued, QL_FOREVER));
    *arrived_at = queued->arrived_at;
    bool sound = ql_note_decode(queued->data, queued->size, note);
    ql_queued_free(queued);
    if (!sound)
        return QL_INVALID;
    ql_bridge_count_note(bridge, -1);
    if (note->kind == QL_NOTE_POST || note->kind == QL_NOTE_CREDIT)
        ql_lane_hear_credit(&bridge->lanes[note->pair], note->value);
    return QL_OK;
}

static ql_status hear_note(ql_bridge *bridge) {
    ql_note note;
    ql_time arrived_at;
    ql_net_lock();
    ql_status status = take_note(bridge, &note, &arrived_at);
    ql_net_unlock();
    return status == QL_OK ? heed(&bridge->lanes[note.pair], &note, arrived_at) : status;
}

/* ---- Beginning and end ---- */

/* The couriers end before the stream does, so the peer hears of every message that was delivered. */
static void wind_up(ql_bridge *bridge) {
    ql_link_fail(bridge->end);
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++)
        ql_lane_dismiss_courier(&bridge->lanes[pair]);
    ql_net_lock();
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        ql_bridge_lane *way = &bridge->lanes[pair];
        if (ql_peek(&ql_link_input(bridge->end, pair)->state) == QL_CLOSED)
            ql_lane_say(way, QL_NOTE_INPUT_CLOSED, 0, NULL);
        ql_queued_free(way->offer);
        ql_lane_decide(way, QL_LINK_DOWN);
    }
    ql_stream_end(bridge->stream);
    ql_bridge_set_counted(bridge, false);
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
    static const ql_transport transport = {ql_lane_send, close_across, fail_across};
    void *contexts[QL_LINK_PAIRS];
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        bridge->lanes[pair] = (ql_bridge_lane){.bridge = bridge, .pair = pair};
        contexts[pair] = &bridge->lanes[pair];
    }
    if (!(bridge->group = ql_group_new()))
        return QL_NO_MEMORY;
    ql_net_lock();
    ql_stream *stream = bridge->stream;
    stream->bridged = !stream->ending && !stream->connection->down_reason[0];
    stream->connection->bridges += stream->bridged;
    ql_bridge_set_counted(bridge, true);
    ql_net_unlock();
    ql_stream_watch(stream, notice_arrival, bridge);
    QL_TRY(ql_link_join_transport(bridge->end, &transport, contexts));
    ql_status status = ql_spawn(bridge->group, "link reader", reader, bridge);
    if (status != QL_OK) {
        wind_up(bridge);
        ql_link_await_senders(bridge->end);
    }
    return status;
}

static void destroy(ql_bridge *bridge) {
    ql_stream_watch(bridge->stream, NULL, NULL);
    ql_net_lock();
    ql_bridge_set_counted(bridge, false);
    ql_net_unlock();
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
