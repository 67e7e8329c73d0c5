#include "net/bridge/lane.h"

/* Tells of the room that has been made, if that is at least `least` places. The caller holds the mutex. */
static void give_credit(ql_bridge_lane *way, size_t least) {
    int64_t cleared = ql_lane_cleared_here(way);
    if (cleared - way->credited < (int64_t)least)
        return;
    way->credited = cleared;
    ql_lane_say(way, QL_NOTE_CREDIT, cleared, NULL);
}

/* The caller holds the mutex. */
static ql_status take_body(ql_bridge_lane *way, ql_queued_message **body) {
    QL_TRY(way->offer ? QL_INVALID : ql_stream_take(way->bridge->stream, body, QL_FOREVER));
    ql_bridge_count_note(way->bridge, -1);
    return QL_OK;
}

/* ---- Offers ---- */

/* The caller holds the mutex. */
static void give_verdict(ql_bridge_lane *way, ql_note_kind verdict) {
    ql_time held_ns = ql_now() - way->offer->arrived_at;
    ql_queued_free(way->offer);
    way->offer = NULL;
    way->deposited += verdict == QL_NOTE_DELIVERED;
    give_credit(way, 2); /* the first place was the offer's own */
    ql_lane_say(way, verdict, held_ns, NULL);
}

/* False if the courier must stop, and leave the offer open. The caller holds the mutex. */
static bool present_offer(ql_bridge_lane *way) {
    ql_queued_message *offer = way->offer;
    ql_time deadline = way->brief ? 0 : QL_FOREVER;
    ql_net_unlock();
    ql_status status = way->paid ? QL_OK : ql_bridge_pay(way->bridge, offer->size);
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
    ql_bridge_lane *way = arg;
    ql_net_lock();
    while (way->offer ? present_offer(way)
                      : ql_condition_wait(&way->offered, "waits for another host to send on link",
                                          QL_FOREVER) == QL_OK)
        continue;
    ql_net_unlock();
}

void ql_lane_dismiss_courier(ql_bridge_lane *way) {
    ql_group_free(way->couriers);
    way->couriers = NULL;
}

ql_status ql_lane_hear_offer(ql_bridge_lane *way, bool brief) {
    ql_queued_message *body;
    ql_net_lock();
    ql_status status = take_body(way, &body);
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
void ql_lane_hear_withdrawal(ql_bridge_lane *way) {
    ql_lane_dismiss_courier(way);
    ql_net_lock();
    way->brief = true;
    if (way->offer)
        present_offer(way);
    if (way->offer)
        give_verdict(way, QL_NOTE_NOT_DELIVERED);
    ql_net_unlock();
}

/* ---- Posts ---- */

ql_status ql_lane_hear_capacity(ql_bridge_lane *way, int64_t capacity) {
    if (capacity > QL_LINK_CAPACITY_LIMIT || (size_t)capacity <= way->input_capacity)
        return QL_INVALID;
    QL_TRY(ql_channel_widen(ql_link_input(way->bridge->end, way->pair), (size_t)capacity));
    ql_net_lock();
    way->input_capacity = (size_t)capacity;
    ql_keep_freed_memory();
    ql_net_unlock();
    return QL_OK;
}

ql_status ql_lane_hear_post(ql_bridge_lane *way) {
    ql_queued_message *body;
    ql_net_lock();
    ql_status status = take_body(way, &body);
    ql_net_unlock();
    QL_TRY(status);
    ql_message *message = ql_queued_unwrap(body);
    status = ql_bridge_pay(way->bridge, ql_message_size(message));
    if (status == QL_OK)
        status = ql_send_message(ql_link_input(way->bridge->end, way->pair), message, 0);
    if (status != QL_OK)
        ql_message_free(message);
    ql_net_lock();
    if (status == QL_OK) {
        way->deposited++;
        give_credit(way, way->input_capacity / 4 + 2);
    } else if (status == QL_CLOSED) {
        /* If the stream is ending, what has arrived for the other pairs must still be read. */
        (void)ql_lane_say(way, QL_NOTE_INPUT_CLOSED, 0, NULL);
        status = QL_OK;
    }
    ql_net_unlock();
    return status == QL_TIMEOUT ? QL_INVALID : status; /* the peer had no credit */
}
