#include "net/exchange.h"

#include <inttypes.h>
#include <stdio.h>

uint64_t ql_exchange_id(const ql_exchange *exchange) {
    return exchange->id;
}

void ql_exchange_set_timeout(ql_exchange *exchange, ql_time timeout) {
    ql_net_lock();
    if (exchange->timeout != timeout) {
        exchange->timeout = timeout;
        exchange->kind->notice_change(exchange);
    }
    ql_net_unlock();
}

const char *ql_exchange_addresses(const ql_exchange *exchange) {
    ql_net_lock();
    const char *addresses = exchange->addresses ? exchange->addresses : "";
    ql_net_unlock();
    return addresses;
}

ql_status ql_exchange_listen(ql_exchange *exchange, const char *address) {
    if (*ql_exchange_addresses(exchange))
        return ql_fail(QL_MISUSE, "the exchange listens already");
    char *addresses;
    QL_TRY(exchange->kind->listen(exchange, address, &addresses));
    ql_net_lock();
    exchange->addresses = addresses;
    exchange->kind->notice_change(exchange);
    ql_net_unlock();
    return QL_OK;
}

ql_status ql_exchange_dial(ql_exchange *exchange, const char *addresses, uint64_t expected, ql_time deadline,
                           ql_connection **connection) {
    *connection = NULL;
    QL_TRY(ql_check_may_wait());
    return exchange->kind->dial(exchange, addresses, expected, deadline, connection);
}

void ql_exchange_admit(ql_exchange *exchange, ql_connection *connection) {
    if (exchange->closing) {
        ql_connection_disown(connection);
        return;
    }
    *(exchange->first_arrival ? &exchange->last_arrival->next_arrival : &exchange->first_arrival) =
        connection;
    exchange->last_arrival = connection;
    ql_condition_broadcast(&exchange->changed);
}

static ql_connection *take_arrival(ql_exchange *exchange) {
    ql_connection *connection = exchange->first_arrival;
    if (connection)
        exchange->first_arrival = connection->next_arrival;
    return connection;
}

ql_status ql_exchange_accept(ql_exchange *exchange, ql_time deadline, ql_connection **connection) {
    *connection = NULL;
    ql_status status = ql_check_may_wait();
    ql_net_lock();
    while (status == QL_OK && !(*connection = take_arrival(exchange)))
        status = ql_condition_wait(&exchange->changed, "waits for a host to dial exchange", deadline);
    ql_net_unlock();
    return status;
}

void ql_exchange_close(ql_exchange *exchange) {
    if (!exchange)
        return;
    ql_net_lock();
    exchange->closing = true;
    exchange->on_refusal = NULL;
    for (ql_connection *connection; (connection = take_arrival(exchange));)
        ql_connection_disown(connection);
    ql_point_retire(&exchange->changed.point);
    ql_net_unlock();
    exchange->kind->close(exchange);
}

/* ---- Versions ---- */

void ql_exchange_pose_as(ql_exchange *exchange, uint32_t version) {
    ql_net_lock();
    exchange->version = version;
    ql_net_unlock();
}

void ql_exchange_watch_refusals(ql_exchange *exchange, void (*on_refusal)(void *arg, const char *text),
                                void *arg) {
    ql_net_lock();
    exchange->on_refusal = on_refusal;
    exchange->refusal_arg = arg;
    ql_net_unlock();
}

void ql_exchange_explain_version(const ql_exchange *exchange, const char *place, uint32_t version, char *text,
                                 size_t size) {
    snprintf(text, size,
             "the host at %s speaks wire version %" PRIu32 ", and this one speaks version %" PRIu32
             "; install the same Quadlink on both",
             place, version, exchange->version);
}

void ql_exchange_report_version(const ql_exchange *exchange, const char *place, uint32_t version) {
    char text[QL_REFUSAL_SIZE];
    ql_exchange_explain_version(exchange, place, version, text, sizeof text);
    if (exchange->on_refusal)
        exchange->on_refusal(exchange->refusal_arg, text);
}
