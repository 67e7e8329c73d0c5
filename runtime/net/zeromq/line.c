#include "net/zeromq/hub.h"

#include <stdlib.h>
#include <sys/eventfd.h>

void ql_hub_wake(ql_hub *hub) {
    hub->woken = true;
    if (hub->asleep)
        eventfd_write(hub->alarm, 1);
    hub->asleep = false;
}

bool ql_hub_send(ql_hub *hub, uint64_t route, const void *data, size_t size) {
    return ql_socket_send(&hub->router.data, &route, QL_ROUTE_SIZE, ZMQ_SNDMORE) &&
           ql_socket_send(&hub->router.data, data, size, 0);
}

void ql_line_activate(ql_line *line) {
    if (line->active)
        return;
    line->active = true;
    line->next_active = line->hub->active;
    line->hub->active = line;
}

ql_line *ql_line_new(ql_hub *hub, ql_line_state state) {
    ql_line *line = malloc(sizeof *line);
    if (line) {
        *line = (ql_line){.hub = hub, .state = state, .heard_at = hub->now, .descriptor = -1};
        LIST_INSERT_HEAD(&hub->lines, line, among_all);
        ql_line_activate(line);
    }
    return line;
}

void ql_line_begin_alert(ql_line *line) {
    if (!line->alerted)
        LIST_INSERT_HEAD(&line->hub->alerted, line, among_alerted);
    line->alerted = true;
}

static void alert(void *carrier) {
    ql_line *line = carrier;
    ql_line_begin_alert(line);
    ql_hub_wake(line->hub);
}

void ql_line_end_alert(ql_line *line) {
    if (line->alerted)
        LIST_REMOVE(line, among_alerted);
    line->alerted = false;
}

void ql_hub_take_alerts(ql_hub *hub) {
    for (ql_line *line; (line = LIST_FIRST(&hub->alerted));) {
        ql_line_end_alert(line);
        line->has_news = true;
        ql_line_activate(line);
    }
}

bool ql_line_open(ql_line *line) {
    if (!(line->connection = ql_connection_new(alert, line)))
        return false;
    line->connection->foreign = true;
    line->connection->send_directly = line->hub->send_directly;
    line->state = QL_LINE_OPEN;
    line->heard_at = line->hub->now;
    return true;
}

void ql_line_lose_connection(ql_line *line, const char *reason) {
    if (!line->connection)
        return;
    ql_net_lock();
    if (reason)
        ql_connection_lose(line->connection, reason);
    else
        ql_connection_lose_to_silence(line->connection, line->hub->timeout);
    ql_line_end_alert(line);
    ql_net_unlock();
    line->connection = NULL;
}

void ql_line_drop(ql_line *line, const char *reason) {
    ql_line_lose_connection(line, reason);
    line->state = QL_LINE_GONE;
}

void ql_line_send(ql_line *line, const void *data, size_t size) {
    line->spoke_at = line->hub->now;
    if (!(line->route ? ql_hub_send(line->hub, line->route, data, size)
                      : ql_socket_send(&line->port.data, data, size, 0)))
        line->severed = true;
}

void ql_line_give(ql_line *line, void *data, size_t size) {
    ql_socket *socket = line->route ? &line->hub->router.data : &line->port.data;
    line->spoke_at = line->hub->now;
    bool is_routed = !line->route || ql_socket_send(socket, &line->route, QL_ROUTE_SIZE, ZMQ_SNDMORE);
    if (!is_routed)
        free(data);
    line->severed |= !is_routed || !ql_socket_give(socket, data, size);
}
