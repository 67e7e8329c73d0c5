/* What the hosts of a cluster say to each other on stream 0 of a connection, and what a host's processes say
 * to its desk. The root decides everything; the others obey and report. Its own nodes report as any host's
 * do, by way of its own desk.
 *
 * A port is one link of one node. A wiring joins two ports, and its number is that of its stream. A pair is
 * the connection between two hosts other than the root. */
#ifndef CLUSTER_MEMO_H
#define CLUSTER_MEMO_H

#include <quadlink/internal/codec.h>
#include <quadlink/topology.h>

typedef enum {
    /* Orders, from the root. */
    QL_MEMO_TERMS,       /* `number` is the run's timeout, and `other` the root's exchange */
    QL_MEMO_WELCOME,     /* `value` is the host's number */
    QL_MEMO_REFUSAL,     /* `text` says why */
    QL_MEMO_START,       /* `value` is the host's number; the body has the topology and its nodes' ids */
    QL_MEMO_CLAIM,       /* `port` now belongs to wiring `number`; `value`: which is a link of the topology */
    QL_MEMO_JOIN_MEMORY, /* the wiring of `port` leads to port `other` of the same host */
    QL_MEMO_JOIN_STREAM, /* wiring `number` leads from `port` over pair `other`, or with 0 to the root */
    QL_MEMO_RELEASE,     /* the wiring of `port` is over */
    QL_MEMO_DIAL,        /* make pair `number` with exchange `other` at the addresses in `text` */
    QL_MEMO_HANG_UP,     /* pair `number` is over */
    QL_MEMO_END,         /* the run is over; `value`: it failed, and `text` says why */

    /* Reports, to the root. */
    QL_MEMO_HELLO,    /* the body is a greeting */
    QL_MEMO_DIALLED,  /* `value`: pair `number` has been made */
    QL_MEMO_JOINED,   /* one end of wiring `number` is joined */
    QL_MEMO_BROKEN,   /* wiring `number` is down */
    QL_MEMO_FINISHED, /* the host's part of the program has returned */
    QL_MEMO_FAILED,   /* node `number` returned `value`, with error `text` and the links in `other` down */
    QL_MEMO_GOODBYE,  /* with a `text` if the host cannot go on */

    /* Between neighbours: from the one that dialled, and then back. */
    QL_MEMO_INTRODUCTION, /* this connection is pair `number` */

    /* Within a host. */
    QL_MEMO_ACCEPTED, /* the contact has dialled this host */
    QL_MEMO_REACHED,  /* the contact is pair `number`; without one, dialling failed */
    QL_MEMO_CLOSED,   /* the contact is lost, and `text` says how */
    QL_MEMO_AWAITED,  /* the node of `port` awaits a peer there */
    QL_MEMO_UNPLUG,   /* `port` is to stay away from other hosts */
    QL_MEMO_WIRE,     /* make wiring `number`, from the parent's `port` to the child's port `other` */
    QL_MEMO_STRANGER  /* the root's exchange has refused a host, and `text` says why */
} ql_memo_kind;

typedef struct {
    ql_memo_kind kind;
    uint64_t number, other;
    int port, value;
    const char *text; /* NULL is sent as "" */
    const void *body;
    size_t body_size;
} ql_memo;

/* Past this, the numbers of a node's ports would not fit an int. */
#define QL_NODE_ID_LIMIT (INT32_MAX / QL_LINKS)

static inline int ql_port_number(int node, int link) {
    return node * QL_LINKS + link;
}

/* NULL if memory is short. */
ql_message *ql_memo_encode(const ql_memo *memo);
/* The memo points into the message. False if that is damaged. */
bool ql_memo_decode(const ql_message *message, ql_memo *memo);

/* What a host says of itself. */
typedef struct {
    const char *release, *program, *name, *addresses;
    int seat, cores, nodes; /* as on its ticket */
    uint64_t exchange;
} ql_greeting;

void ql_put_greeting(ql_writer *writer, const ql_greeting *greeting);
/* `release` comes first, so it is right even if the rest, being another release's, cannot be read. */
void ql_get_greeting(ql_reader *reader, ql_greeting *greeting);

/* A topology as hosts learn it: its short form if it has one, and otherwise its links. */
void ql_put_topology(ql_writer *writer, const ql_topology *topology);
ql_status ql_get_topology(ql_reader *reader, ql_topology **topology);

#endif
