/* What every kind of exchange has. The mutex of condition.h guards it. */
#ifndef RUNTIME_NET_EXCHANGE_H
#define RUNTIME_NET_EXCHANGE_H

#include "net/connection.h"

/* The calls of net.h that differ by kind. Only `notice_change` is called with the mutex held. */
typedef struct {
    /* Gives the addresses, from malloc. */
    ql_status (*listen)(ql_exchange *exchange, const char *address, char **addresses);
    ql_status (*dial)(ql_exchange *exchange, const char *addresses, uint64_t expected, ql_time deadline,
                      ql_connection **connection);
    /* The timeout or the addresses have changed. */
    void (*notice_change)(ql_exchange *exchange);
    void (*close)(ql_exchange *exchange);
} ql_exchange_kind;

/* The first field of each kind's own record. */
struct ql_exchange {
    const ql_exchange_kind *kind;
    uint64_t id;
    uint32_t version;
    ql_time timeout;
    char *addresses; /* NULL until it listens; its kind frees it */
    bool closing;
    ql_connection *first_arrival, *last_arrival; /* not yet accepted */
    ql_condition changed;                        /* for the acceptor */
    void (*on_refusal)(void *arg, const char *text);
    void *refusal_arg;
};

/* The caller of these holds the mutex. */

/* Takes the owner's part in a connection that has dialled in. */
void ql_exchange_admit(ql_exchange *exchange, ql_connection *connection);
/* Writes why a host of another version cannot take part. */
void ql_exchange_explain_version(const ql_exchange *exchange, const char *place, uint32_t version, char *text,
                                 size_t size);
/* Tells whoever watches that such a host has dialled in. */
void ql_exchange_report_version(const ql_exchange *exchange, const char *place, uint32_t version);

enum { QL_REFUSAL_SIZE = 256 };

#endif
