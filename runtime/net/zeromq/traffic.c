/* What a line receives and sends in each turn of the hub, and when it is given up for silence. */
#include "net/zeromq/hub.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>

/* Added to a ROUTER's name for a peer, so that as a number none is 0. */
#define ROUTE_MARK (UINT64_C(1) << 63)
#define LAST_PROBE_GAP QL_SECOND
/* When the exchange closes: how long a peer may be silent, and how long it may take in all. */
#define CLOSING_SILENCE (2 * QL_SECOND)
#define CLOSING_LIMIT (10 * QL_SECOND)

enum { PINGS_PER_TIMEOUT = 4, SWEEPS_PER_PING = 2, MOST_REPRIEVES = 20 };

/* Ends a line and tells the peer. A dialler does so by hanging up; a ROUTER cannot, so it sends a farewell.
 */
static void dismiss(ql_line *line, const char *reason) {
    if (line->route)
        ql_line_send(line, QL_FAREWELL, QL_FAREWELL_SIZE);
    ql_line_drop(line, reason);
}

/* ---- Receiving ---- */

static const char *read_frame(ql_line *line, const void *data, size_t size) {
    if (line->state == QL_LINE_GREETED) {
        if (!ql_line_open(line))
            return "out of memory";
        ql_exchange_admit(&line->hub->exchange, line->connection);
    }
    return ql_frame_parse(&line->framing, line->connection, data, size);
}

void ql_line_hear(ql_line *line, zmq_msg_t *message) {
    const void *data = zmq_msg_data(message);
    size_t size = zmq_msg_size(message);
    if (!size) /* a probe */
        return;
    line->heard_at = line->hub->now;
    line->reprieves = 0;
    line->hub->has_heard = true;
    ql_line_activate(line);
    if (line->state == QL_LINE_DIALLING) {
        ql_attempt_hear(line, message);
    } else if (ql_is_farewell(data, size)) {
        dismiss(line, QL_CONNECTION_CLOSED);
    } else if (line->state == QL_LINE_GREETED || line->state == QL_LINE_OPEN) {
        ql_time peer_timeout = line->framing.peer_timeout;
        ql_net_lock();
        const char *reason = read_frame(line, data, size);
        ql_net_unlock();
        line->hub->timing_changed |= peer_timeout != line->framing.peer_timeout;
        line->has_news = true; /* it may have brought credit, or call for some */
        if (reason)
            dismiss(line, reason);
    }
}

void ql_hub_empty_router(ql_hub *hub) {
    zmq_msg_t part;
    zmq_msg_init(&part);
    uint64_t route = 0;
    for (bool is_name = true; ql_socket_receive(&hub->router.data, &part); is_name = !zmq_msg_more(&part)) {
        if (is_name) {
            route = zmq_msg_size(&part) == QL_ROUTE_SIZE ? ROUTE_MARK : 0;
            if (route)
                memcpy(&route, zmq_msg_data(&part), QL_ROUTE_SIZE);
        } else if (route) {
            ql_line **found = tfind(&route, &hub->routes, ql_compare_keys);
            if (found)
                ql_line_hear(*found, &part);
            else
                ql_hub_hear_newcomer(hub, route, &part);
            hub->has_heard = true;
        }
    }
    zmq_msg_close(&part);
}

void ql_line_empty_port(ql_line *line) {
    zmq_msg_t message;
    zmq_msg_init(&message);
    while (line->state != QL_LINE_GONE && ql_socket_receive(&line->port.data, &message))
        ql_line_hear(line, &message);
    zmq_msg_close(&message);
}

/* The monitor comes first, so that all which arrived before a disconnection is read before the verdict. */
static void read_port(ql_line *line) {
    for (int event, value; ql_monitored_socket_next_event(&line->port, &event, &value);) {
        line->port.data.stirred = true;
        if (event == ZMQ_EVENT_DISCONNECTED)
            line->severed = true;
        else if (line->state == QL_LINE_DIALLING)
            ql_attempt_notice(line, event);
    }
    ql_line_empty_port(line);
}

/* ---- Sending ---- */

static void sweep_by(ql_hub *hub, ql_time time) {
    hub->sweeps_at = ql_earlier_of(hub->sweeps_at, time);
}

/* Often enough for whichever end is less patient. The time is rounded down, so that one sweep serves many
 * lines. */
static ql_time next_ping_at(const ql_line *line) {
    if (!line->spoke_at)
        return 0;
    ql_time theirs = line->framing.peer_timeout ? line->framing.peer_timeout : QL_FOREVER;
    ql_time gap = ql_later_of(ql_earlier_of(theirs, line->hub->timeout) / PINGS_PER_TIMEOUT, QL_MILLISECOND);
    ql_time due = ql_later(line->spoke_at, gap);
    return due - due % (gap / SWEEPS_PER_PING);
}

/* Only a send shows which of the ROUTER's peers has gone, and only once libzmq's own thread has cleared up.
 */
static bool probe_is_due(ql_line *line) {
    if (!line->probe_gap)
        return false;
    bool due = line->hub->now >= line->probe_at;
    if (due) {
        line->probe_at = line->hub->now + line->probe_gap;
        line->probe_gap = line->probe_gap < LAST_PROBE_GAP ? 2 * line->probe_gap : 0;
    }
    line->hub->wakes_at = ql_earlier_of(line->hub->wakes_at, line->probe_at);
    return due;
}

/* A frame that will be long is written where libzmq can keep it, which saves a copy. NULL for any other, or
 * if memory is short. The caller holds the mutex. */
static unsigned char *allocate_long_frame(const ql_connection *connection) {
    const ql_stream *stream = connection->first_turn;
    const ql_queued_message *next = stream ? stream->outbox.first : NULL;
    next = next && next->role == QL_QUEUED_HEADING ? next->next : next;
    return next && next->size >= stream->sent + QL_FRAME_LIMIT / 2 ? malloc(QL_FRAME_LIMIT) : NULL;
}

void ql_line_speak(ql_line *line, bool ping, int most_frames) {
    ql_hub *hub = line->hub;
    for (bool more = true; more && !line->severed; ping = false) {
        ql_net_lock();
        ql_line_end_alert(line);
        line->has_news = false;
        unsigned char *own = allocate_long_frame(line->connection);
        size_t size =
            ql_frame_write(&line->framing, line->connection, hub->timeout, ping, own ? own : hub->frame);
        bool spent = ql_connection_is_spent(line->connection);
        more = size && line->connection->first_turn;
        if (more && --most_frames == 0) {
            more = false;
            line->connection->alert(line);
        }
        ql_net_unlock();
        if (size && own)
            ql_line_give(line, own, size);
        else if (size)
            ql_line_send(line, hub->frame, size);
        else
            free(own);
        if (spent) {
            ql_line_send(line, QL_FAREWELL, QL_FAREWELL_SIZE);
            ql_line_lose_connection(line, QL_CONNECTION_CLOSED);
            line->state = QL_LINE_LEAVING;
        }
    }
}

/* ---- Timeouts ---- */

static ql_time gives_up_at(const ql_line *line) {
    const ql_hub *hub = line->hub;
    ql_time limit = ql_later(line->heard_at, hub->timeout);
    if (!hub->closing_since)
        return limit;
    if (line->state == QL_LINE_GREETED)
        return 0;
    limit = ql_earlier_of(limit, ql_later_of(line->heard_at, hub->closing_since) + CLOSING_SILENCE);
    return ql_earlier_of(limit, hub->closing_since + CLOSING_LIMIT);
}

/* Rounded up, so that peers which fall silent together cost a few sweeps, and not one each. */
static ql_time verdict_at(const ql_line *line) {
    ql_time step = ql_earlier_of(line->hub->timeout / 32 + 1, 50 * QL_MILLISECOND), due = gives_up_at(line);
    return ql_later(due - due % step, step);
}

/* On a busy machine, this thread may be on time while libzmq's is far behind, at either end. A peer on this
 * machine can only be stopped, since no network lies between; the limit is for a firewall on loopback. */
static void look_for_life(ql_line *line) {
    ql_hub *hub = line->hub;
    if (line->reprieves < MOST_REPRIEVES && ql_peer_is_runnable(hub->whereabouts, line->peer)) {
        line->reprieves++;
        line->heard_at = hub->now;
        return;
    }
    ql_time silence = ql_socket_silence(line->descriptor);
    if (silence < hub->now - line->heard_at)
        line->heard_at = hub->now - silence;
}

void ql_line_service(ql_line *line) {
    ql_hub *hub = line->hub;
    if (!line->route)
        read_port(line);
    if (line->state == QL_LINE_DIALLING)
        ql_attempt_service(line);
    if (line->state == QL_LINE_DIALLING || line->state == QL_LINE_GONE)
        return;
    if (line->severed) {
        ql_line_drop(line, QL_CONNECTION_CLOSED);
        return;
    }
    if (hub->now >= gives_up_at(line))
        look_for_life(line);
    if (hub->now >= gives_up_at(line)) {
        dismiss(line, NULL);
        return;
    }
    sweep_by(hub, verdict_at(line));
    bool probe = probe_is_due(line);
    if (line->state != QL_LINE_OPEN) {
        /* It sends no pings, but only a turn that comes late shows that this host was stopped. */
        sweep_by(hub, ql_later(hub->now, ql_later_of(hub->timeout / PINGS_PER_TIMEOUT, QL_MILLISECOND)));
        if (probe)
            ql_line_send(line, "", 0);
        return;
    }
    bool ping = probe || hub->now >= next_ping_at(line);
    if (ping || line->has_news)
        ql_line_speak(line, ping, INT_MAX);
    sweep_by(hub, next_ping_at(line));
}
