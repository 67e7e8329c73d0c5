/* The modelled network. Whatever is under way is an event in one queue, and one process sleeps until the
 * first is due, so an idle network costs nothing. The mutex of condition.h guards it all. */
#ifndef RUNTIME_NET_MODEL_MODEL_H
#define RUNTIME_NET_MODEL_MODEL_H

#include "net/exchange.h"

#include <quadlink/internal/list.h>

typedef struct ql_modelled_host ql_modelled_host;
typedef struct ql_cable ql_cable;
typedef struct ql_plug ql_plug;

typedef enum {
    QL_NETWORK_EVENT_MESSAGE,
    QL_NETWORK_EVENT_STREAM_END,
    QL_NETWORK_EVENT_FAREWELL,
    QL_NETWORK_EVENT_SILENCE
} ql_network_event_kind;

typedef struct ql_network_event {
    ql_time due;
    uint64_t serial; /* orders those that are due together */
    ql_network_event_kind kind;
    ql_plug *to;
    uint64_t stream;
    ql_queued_message *queued;
    struct ql_network_event *next_held;
} ql_network_event;

/* A heap of events. All zero is empty. */
typedef struct {
    QL_LIST(ql_network_event *) events;
    uint64_t serials;
} ql_event_queue;

/* False if memory is short. */
bool ql_event_queue_add(ql_event_queue *queue, ql_network_event *event);
/* The earliest, of a queue that is not empty. */
ql_network_event *ql_event_queue_take(ql_event_queue *queue);

/* One end of a cable. */
struct ql_plug {
    ql_cable *cable;
    ql_modelled_host *host;
    ql_connection *connection; /* NULL once it is unplugged */
    ql_plug *other;
    ql_plug *next, **place; /* in its host's list */
    ql_time drained_at;     /* when all that it has sent will have arrived */
};

/* A connection's two ends. */
struct ql_cable {
    ql_network_model *model;
    ql_plug plugs[2];
    ql_fault fault;
    ql_time silent_since;
    ql_network_event *first_held, *last_held; /* fell due during the silence */
    size_t references;                        /* its plugs and its events */
};

/* A fault, and its place in the order in which faults were set. */
typedef struct {
    uint64_t peer, serial;
    ql_fault fault;
} ql_fault_setting;

/* A modelled exchange. It lasts as long as the model, since what it sent may outlive it. */
struct ql_modelled_host {
    ql_exchange exchange;
    ql_network_model *model;
    ql_plug *plugs;
    ql_fault_setting with_all;
    QL_LIST(ql_fault_setting) with_one; /* for peers with higher ids */
};

struct ql_network_model {
    ql_link_costs costs;
    uint64_t random_state, fault_serials;
    QL_LIST(ql_modelled_host *) hosts; /* by id, from 1 */
    size_t open_count;
    ql_event_queue queue;
    ql_group *pump;             /* while any host is open */
    ql_condition queue_changed; /* the first event has changed */
    ql_condition reach_changed; /* for diallers: who can reach whom has changed */
};

/* Gives a connection at each host. */
ql_status ql_cable_lay(ql_modelled_host *from, ql_modelled_host *to, ql_connection **near,
                       ql_connection **far);
void ql_cable_set_fault(ql_cable *cable, ql_fault fault);
/* Schedules the moment at which this end will give up, if its cable is silent. */
void ql_plug_watch_silence(ql_plug *plug);
/* Takes the connection down without telling the other end. */
void ql_plug_pull(ql_plug *plug, const char *reason);
/* Both take the event over. */
void ql_network_event_happen(ql_network_event *event);
void ql_network_event_free(ql_network_event *event);

#endif
