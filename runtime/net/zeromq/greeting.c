/* A dialler greets on every address at once, and the listener greets back whatever the version, so that both
 * can name both. The dialler keeps the first line that will do, and hangs up on the others. */
#include "net/zeromq/hub.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

/* A listener that cannot decrypt us just hangs up. So does one that is ending, but only once. */
enum { HANG_UPS_FOR_WRONG_KEY = 3 };

enum { GREETING_SIZE = QL_WIRE_GREETING_SIZE + sizeof(ql_whereabouts) };

static void write_greeting(const ql_hub *hub, unsigned char greeting[GREETING_SIZE]) {
    ql_wire_greeting_write(hub->greeting, greeting);
    memcpy(greeting + QL_WIRE_GREETING_SIZE, &hub->whereabouts, sizeof hub->whereabouts);
}

static void note_peer(ql_line *line, zmq_msg_t *greeting) {
    line->descriptor = zmq_msg_get(greeting, ZMQ_SRCFD);
    if (zmq_msg_size(greeting) >= GREETING_SIZE)
        memcpy(&line->peer, (char *)zmq_msg_data(greeting) + QL_WIRE_GREETING_SIZE, sizeof line->peer);
}

/* ---- The dialler ---- */

void ql_dial_free(ql_dial *dial) {
    ql_point_retire(&dial->changed.point);
    ql_writer_free(&dial->addresses);
    free(dial);
}

/* Takes one of the dial's attempts off. The caller holds the mutex. */
static void count_off(ql_dial *dial, ql_status failure, const char *text) {
    if (failure != QL_OK && (dial->failure == QL_OK || dial->failure == QL_TIMEOUT)) {
        dial->failure = failure;
        snprintf(dial->text, sizeof dial->text, "%s", text);
    }
    if (--dial->attempts == 0 && dial->abandoned)
        ql_dial_free(dial);
    else
        ql_condition_broadcast(&dial->changed);
}

static void give_up(ql_line *line, ql_status failure, const char *text) {
    ql_net_lock();
    count_off(line->dial, failure, text);
    ql_net_unlock();
    ql_line_drop(line, QL_CONNECTION_CLOSED);
}

void ql_dial_begin(ql_hub *hub, ql_dial *dial) {
    char text[QL_REFUSAL_SIZE] = "";
    size_t begun = 0;
    const char *first = ql_writer_text(&dial->addresses);
    for (const char *address = first; address < first + dial->addresses.size;
         address += strlen(address) + 1) {
        ql_line *line = ql_line_new(hub, QL_LINE_GONE);
        if (line && ql_monitored_socket_dial(&line->port, hub->context, &hub->key, address)) {
            line->state = QL_LINE_DIALLING;
            line->dial = dial;
            line->address = address;
            begun++;
        } else {
            snprintf(text, sizeof text, "cannot dial %s: %s", address, zmq_strerror(errno));
        }
    }
    ql_net_lock();
    dial->attempts += begun;
    count_off(dial, begun ? QL_OK : QL_SYSTEM, text);
    ql_net_unlock();
}

void ql_attempt_notice(ql_line *line, int event) {
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        unsigned char greeting[GREETING_SIZE];
        write_greeting(line->hub, greeting);
        line->severed = false;
        line->failed_handshakes = 0;
        ql_line_send(line, greeting, sizeof greeting);
    } else if (event != ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL ||
               ++line->failed_handshakes == HANG_UPS_FOR_WRONG_KEY) {
        char text[QL_REFUSAL_SIZE];
        snprintf(
            text, sizeof text,
            "wrong key: %s answers, but does not admit this host; use the key of the run that listens there",
            line->address);
        give_up(line, QL_INVALID, text);
    }
}

/* The caller holds the mutex. */
static bool is_wanted(const ql_dial *dial) {
    return !dial->abandoned && !dial->connection;
}

static void win(ql_line *line) {
    ql_net_lock();
    ql_dial *dial = line->dial;
    bool wanted = is_wanted(dial), opened = wanted && ql_line_open(line);
    if (opened)
        dial->connection = line->connection;
    count_off(dial, wanted && !opened ? QL_NO_MEMORY : QL_OK, "out of memory");
    ql_net_unlock();
    line->spoke_at = 0;
    if (!opened)
        ql_line_drop(line, QL_CONNECTION_CLOSED);
}

void ql_attempt_hear(ql_line *line, zmq_msg_t *message) {
    char text[QL_REFUSAL_SIZE];
    ql_wire_greeting theirs;
    if (!ql_wire_greeting_read(zmq_msg_data(message), zmq_msg_size(message), &theirs)) {
        snprintf(text, sizeof text, "%s is unreachable: the host there is not taking calls", line->address);
        give_up(line, QL_TIMEOUT, text);
    } else if (theirs.version != line->hub->greeting.version) {
        ql_exchange_explain_version(&line->hub->exchange, line->address, theirs.version, text, sizeof text);
        give_up(line, QL_INVALID, text);
    } else if (line->dial->expected && theirs.id != line->dial->expected) {
        snprintf(text, sizeof text, "the host is unreachable: %s leads to another", line->address);
        give_up(line, QL_TIMEOUT, text);
    } else {
        note_peer(line, message);
        win(line);
    }
}

void ql_attempt_service(ql_line *line) {
    ql_net_lock();
    bool wanted = is_wanted(line->dial);
    ql_net_unlock();
    if (!wanted)
        give_up(line, QL_OK, "");
}

/* ---- The listener ---- */

static bool expect_first_frame(ql_hub *hub, uint64_t route, zmq_msg_t *greeting) {
    ql_line *line = ql_line_new(hub, QL_LINE_GONE);
    if (!line)
        return false;
    line->route = route;
    note_peer(line, greeting);
    LIST_INSERT_HEAD(&hub->by_descriptor[(unsigned)line->descriptor % QL_DESCRIPTOR_BUCKETS], line,
                     in_bucket);
    if (!tsearch(line, &hub->routes, ql_compare_keys))
        return false;
    line->state = QL_LINE_GREETED;
    return true;
}

void ql_hub_hear_newcomer(ql_hub *hub, uint64_t route, zmq_msg_t *message) {
    ql_wire_greeting theirs;
    bool greets =
        !hub->closing_since && ql_wire_greeting_read(zmq_msg_data(message), zmq_msg_size(message), &theirs);
    bool is_foreign = greets && theirs.version != hub->greeting.version;
    if (is_foreign) {
        const char *place = zmq_msg_gets(message, "Peer-Address");
        ql_net_lock();
        ql_exchange_report_version(&hub->exchange, place ? place : "an unknown address", theirs.version);
        ql_net_unlock();
    }
    if (is_foreign || (greets && expect_first_frame(hub, route, message))) {
        unsigned char greeting[GREETING_SIZE];
        write_greeting(hub, greeting);
        ql_hub_send(hub, route, greeting, sizeof greeting);
    } else {
        /* Most likely libzmq has reconnected a line that is over. There is no second chance. */
        ql_hub_send(hub, route, QL_FAREWELL, QL_FAREWELL_SIZE);
    }
}
