/* Links. One mutex guards the wiring of them all, since it changes rarely and a message never takes it.
 *
 * A sender reads its output's destination without a lock, so it may arrive at an input after the link has
 * failed. The input's `source` turns it away then, and each end keeps its former peers' memory alive so that
 * there is still an input to arrive at. */
#include <quadlink/internal/link.h>
#include <quadlink/internal/list.h>

#include "channel/channel.h"

#include <stdlib.h>

typedef struct {
    ql_channel channel; /* its lock guards the rest; `transport` and `context` change under the mutex too */
    const ql_transport *transport;
    void *context;
    size_t capacity; /* that its peer's input is to have; it changes under the mutex too */
    bool sending;    /* a process is inside the transport */
} output;

typedef enum { UNJOINED, JOINED, DOWN } link_state;

struct ql_link {
    ql_channel inputs[QL_LINK_PAIRS];
    output outputs[QL_LINK_PAIRS];
    link_state state;
    ql_wire_clock *wire_clock;
    ql_link *peer;           /* while it is joined in memory */
    QL_LIST(ql_link *) kept; /* every end that it has been joined to */
    size_t references;       /* its owner, and the ends that keep it */
};

static pthread_mutex_t wiring = PTHREAD_MUTEX_INITIALIZER;

/* ---- An output that is not joined in memory ---- */

/* How a send goes on: by the transport, which is then reserved for it, or if that is NULL, in memory. */
typedef struct {
    output *way_out;
    const ql_transport *transport;
    void *context;
    size_t capacity;
} route;

static ql_status await_route(ql_process *self, void *object) {
    route *found = object;
    output *way_out = found->way_out;
    ql_wait_point *point = &way_out->channel.point;
    for (;;) {
        if (!ql_point_enter(self, point))
            return ql_wait_failure(QL_CANCELLED);
        ql_status state = ql_peek(&way_out->channel.state);
        bool second = way_out->sending || ql_peek(&point->first);
        if (state != QL_OK || second) {
            ql_point_leave(self, point);
            return state != QL_OK ? ql_wait_failure(state) : ql_refuse_second_sender();
        }
        if (way_out->transport || ql_peek(&way_out->channel.destination)) {
            *found = (route){way_out, way_out->transport, way_out->context, way_out->capacity};
            way_out->sending = way_out->transport != NULL;
            ql_point_leave(self, point);
            return QL_OK;
        }
        QL_TRY(ql_point_wait(self, point, "waits for a peer to join the link with output"));
    }
}

static ql_status send_by_transport(const route *way, const ql_waiter *outgoing, ql_time deadline) {
    ql_message *message = outgoing->message;
    ql_status status =
        way->transport->send(way->context, outgoing->data, outgoing->size, way->capacity, deadline);
    if (status == QL_OK)
        ql_message_free(message);
    ql_lock_take(&way->way_out->channel.point.lock);
    way->way_out->sending = false;
    ql_point_release_all(&way->way_out->channel.point, QL_OK);
    return status;
}

static ql_status send_by_detour(ql_process *self, ql_channel *channel, ql_time deadline) {
    route way = {.way_out = (output *)channel};
    QL_TRY(ql_attempt_until(self, await_route, &way, deadline));
    return way.transport ? send_by_transport(&way, &self->waiter, deadline)
                         : ql_channel_send(self, channel, deadline);
}

/* Tells whatever the output is joined to that it is closed. The caller holds the mutex. */
static void pass_on_close(output *way_out) {
    ql_channel *destination = ql_peek(&way_out->channel.destination);
    if (destination)
        ql_channel_lock_and_shut(destination, QL_CLOSED);
    else if (way_out->transport)
        way_out->transport->close(way_out->context);
}

static void close_output(ql_channel *channel) {
    pthread_mutex_lock(&wiring);
    if (ql_peek(&channel->state) != QL_CLOSED) {
        ql_channel_lock_and_shut(channel, QL_CLOSED);
        pass_on_close((output *)channel);
    }
    pthread_mutex_unlock(&wiring);
}

static const ql_detour detour = {send_by_detour, close_output};

/* ---- Wiring; the caller of a static function here holds the mutex ---- */

static void admit(ql_channel *input, ql_channel *source) {
    ql_lock_take(&input->point.lock);
    input->source = source;
    ql_lock_release(&input->point.lock);
}

static void connect_output(output *way_out, ql_channel *destination, const ql_transport *transport,
                           void *context) {
    ql_lock_take(&way_out->channel.point.lock);
    atomic_store(&way_out->channel.destination, destination);
    way_out->transport = transport;
    way_out->context = context;
    ql_point_release_all(&way_out->channel.point, QL_OK);
    if (ql_peek(&way_out->channel.state) == QL_CLOSED)
        pass_on_close(way_out);
}

static void take_down(ql_link *end) {
    const output first = {.transport = end->outputs[0].transport, .context = end->outputs[0].context};
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        output *way_out = &end->outputs[pair];
        ql_channel *destination = ql_peek(&way_out->channel.destination);
        bool closed = destination && ql_peek(&destination->state) == QL_CLOSED;
        ql_lock_take(&way_out->channel.point.lock);
        ql_poke(&way_out->channel.destination, NULL);
        way_out->transport = NULL;
        ql_channel_shut(&way_out->channel, closed ? QL_CLOSED : QL_LINK_DOWN);
        ql_channel_lock_and_shut(&end->inputs[pair], QL_LINK_DOWN);
    }
    end->state = DOWN;
    end->peer = NULL;
    if (first.transport)
        first.transport->fail(first.context);
}

static void fail_both(ql_link *end) {
    ql_link *peer = end->peer;
    take_down(end);
    if (peer)
        take_down(peer);
}

static bool keep(ql_link *end, ql_link *peer) {
    for (size_t i = 0; i < end->kept.count; i++)
        if (end->kept.items[i] == peer)
            return true;
    if (ql_list_append(&end->kept, peer) != QL_OK)
        return false;
    peer->references++;
    return true;
}

static void let_go(ql_link *end) {
    if (--end->references > 0)
        return;
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        ql_point_retire(&end->inputs[pair].point);
        ql_message_buffer_free(&end->inputs[pair].buffer);
        ql_point_retire(&end->outputs[pair].channel.point);
    }
    free(end);
}

static void point_at(ql_link *end, ql_link *peer) {
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        admit(&peer->inputs[pair], &end->outputs[pair].channel);
        connect_output(&end->outputs[pair], &peer->inputs[pair], NULL, NULL);
    }
    end->state = JOINED;
    end->peer = peer;
}

static ql_status check_unjoined(const ql_link *end) {
    if (end->state == UNJOINED)
        return QL_OK;
    return ql_fail(QL_MISUSE, "cannot join a link's end that is %s",
                   end->state == JOINED ? "joined already" : "down; reset it first");
}

static ql_status join_memory(ql_link *a, ql_link *b) {
    if (a == b)
        return ql_fail(QL_MISUSE, "cannot join a link's end to itself");
    QL_TRY(check_unjoined(a));
    QL_TRY(check_unjoined(b));
    if (!keep(a, b) || !keep(b, a))
        return ql_out_of_memory();
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        QL_TRY(ql_channel_widen(&b->inputs[pair], a->outputs[pair].capacity));
        QL_TRY(ql_channel_widen(&a->inputs[pair], b->outputs[pair].capacity));
    }
    point_at(a, b);
    point_at(b, a);
    return QL_OK;
}

static void reopen(ql_channel *channel) {
    ql_lock_take(&channel->point.lock);
    channel->source = channel;
    ql_message_buffer_free(&channel->buffer);
    ql_poke(&channel->state, QL_OK);
    ql_lock_release(&channel->point.lock);
}

ql_link *ql_link_new(void) {
    ql_link *end = aligned_alloc(_Alignof(ql_link), sizeof *end);
    if (!end) {
        (void)ql_out_of_memory();
        return NULL;
    }
    *end = (ql_link){.references = 1};
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        ql_channel_init(&end->inputs[pair], 0);
        end->inputs[pair].in_link = true;
        end->outputs[pair].channel = (ql_channel){.detour = &detour, .in_link = true};
    }
    return end;
}

void ql_link_free(ql_link *end) {
    if (!end)
        return;
    pthread_mutex_lock(&wiring);
    fail_both(end);
    for (size_t i = 0; i < end->kept.count; i++)
        let_go(end->kept.items[i]);
    ql_list_free(&end->kept);
    let_go(end);
    pthread_mutex_unlock(&wiring);
}

ql_channel *ql_link_input(ql_link *end, int pair) {
    return pair >= 0 && pair < QL_LINK_PAIRS ? &end->inputs[pair] : NULL;
}

ql_channel *ql_link_output(ql_link *end, int pair) {
    return pair >= 0 && pair < QL_LINK_PAIRS ? &end->outputs[pair].channel : NULL;
}

ql_status ql_link_buffer_output(ql_link *end, int pair, size_t capacity) {
    if (capacity > QL_LINK_CAPACITY_LIMIT)
        return ql_fail(QL_TOO_BIG, "a link's buffer holds at most %d messages, not %zu",
                       QL_LINK_CAPACITY_LIMIT, capacity);
    output *way_out = &end->outputs[pair];
    pthread_mutex_lock(&wiring);
    ql_status status = end->peer ? ql_channel_widen(&end->peer->inputs[pair], capacity) : QL_OK;
    ql_lock_take(&way_out->channel.point.lock);
    if (status == QL_OK && capacity > way_out->capacity)
        way_out->capacity = capacity;
    ql_lock_release(&way_out->channel.point.lock);
    pthread_mutex_unlock(&wiring);
    return status;
}

ql_status ql_link_join_memory(ql_link *a, ql_link *b) {
    pthread_mutex_lock(&wiring);
    ql_status status = join_memory(a, b);
    pthread_mutex_unlock(&wiring);
    return status;
}

ql_status ql_link_join_transport(ql_link *end, const ql_transport *transport,
                                 void *const contexts[QL_LINK_PAIRS]) {
    pthread_mutex_lock(&wiring);
    ql_status status = check_unjoined(end);
    if (status == QL_OK) {
        for (int pair = 0; pair < QL_LINK_PAIRS; pair++)
            connect_output(&end->outputs[pair], NULL, transport, contexts[pair]);
        end->state = JOINED;
    }
    pthread_mutex_unlock(&wiring);
    return status;
}

void ql_link_fail(ql_link *end) {
    pthread_mutex_lock(&wiring);
    fail_both(end);
    pthread_mutex_unlock(&wiring);
}

bool ql_link_is_down(const ql_link *end) {
    pthread_mutex_lock(&wiring);
    bool down = end->state == DOWN;
    pthread_mutex_unlock(&wiring);
    return down;
}

void ql_link_await_senders(ql_link *end) {
    for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
        ql_wait_point *point = &end->outputs[pair].channel.point;
        for (ql_lock_take(&point->lock); end->outputs[pair].sending; ql_lock_take(&point->lock))
            ql_point_wait(ql_this_process(), point, "waits for a sender to leave the link with output");
        ql_lock_release(&point->lock);
    }
}

void ql_link_set_wire_clock(ql_link *end, ql_wire_clock *clock) {
    end->wire_clock = clock;
}

ql_wire_clock *ql_link_wire_clock(const ql_link *end) {
    return end->wire_clock;
}

ql_status ql_link_reset(ql_link *end) {
    pthread_mutex_lock(&wiring);
    bool down = end->state == DOWN;
    if (down) {
        for (int pair = 0; pair < QL_LINK_PAIRS; pair++) {
            reopen(&end->inputs[pair]);
            reopen(&end->outputs[pair].channel);
        }
        end->state = UNJOINED;
    }
    pthread_mutex_unlock(&wiring);
    return down ? QL_OK : ql_fail(QL_MISUSE, "cannot reset a link's end that is not down; fail it first");
}
