/* What the hosts of a cluster say to each other on stream 0 of a connection, and what a host's processes say
 * to its event loop. The root decides everything; the others obey and report. Its own nodes report as any
 * host's do, by way of its own event loop.
 *
 * A port is one link of one node. A wiring joins two ports, and its number is that of its stream. A pair is
 * the connection between two hosts other than the root. */
#ifndef CLUSTER_CONTROL_MESSAGE_H
#define CLUSTER_CONTROL_MESSAGE_H

#include <quadlink/internal/cluster.h>
#include <quadlink/internal/codec.h>
#include <quadlink/internal/descriptor_limit.h>
#include <quadlink/topology.h>

typedef enum {
    /* Orders, from the root. */
    QL_CONTROL_TERMS, /* `number` is the run's timeout, `other` and `text` the root's exchange and addresses,
                         and the body a ql_succession. From a host that has dialled, it is a later root's
                         summons */
    QL_CONTROL_WELCOME, /* `value` is the host's number */
    QL_CONTROL_REFUSAL, /* `text` says why */
    QL_CONTROL_START,   /* `value` is the host's number, and `number` the descriptors that it will open; the
                           body has the topology and its nodes' ids, and `text` is the run folder */
    QL_CONTROL_CLAIM, /* `port` now belongs to wiring `number`; `value` is true for a link of the topology */
    QL_CONTROL_JOIN_MEMORY, /* the wiring of `port` leads to port `other` of the same host */
    QL_CONTROL_JOIN_STREAM, /* wiring `number` leads from `port` over pair `other`, or with 0 to the root */
    QL_CONTROL_RELEASE,     /* the wiring of `port` is over */
    QL_CONTROL_DIAL,        /* make pair `number` with exchange `other` at the addresses in `text` */
    QL_CONTROL_HANG_UP,     /* pair `number` is over */
    QL_CONTROL_END,         /* the run is over; `value`: it failed, and `text` says why */

    /* Reports, to the root. */
    QL_CONTROL_HELLO,    /* the body is a greeting, and `number` its `slurm_job` */
    QL_CONTROL_DIALLED,  /* `value`: pair `number` has been made */
    QL_CONTROL_JOINED,   /* one end of wiring `number` is joined */
    QL_CONTROL_BROKEN,   /* wiring `number` is down */
    QL_CONTROL_FINISHED, /* the host's part of the program has returned */
    QL_CONTROL_FAILED,   /* node `number` returned `value`, with error `text` and the links in `other` down */
    QL_CONTROL_GOODBYE,  /* the host leaves; any `text` says why it cannot go on */

    /* Between neighbours: from the one that dialled, and then back. */
    QL_CONTROL_INTRODUCTION, /* this connection is pair `number` */

    /* Either way between the root and a host. From the host itself, it is to be passed on. */
    QL_CONTROL_SPACE, /* the body is a message of the object space, on the root for the exchange `number` */

    /* The root's question whether a host is still, and the answer. */
    QL_CONTROL_SURVEY,   /* wave `number` has begun; `value`: name the processes */
    QL_CONTROL_SURVEYED, /* in wave `number`. If the host is still, the body is its ql_link_traffic, and
                            `text` may name its `other` processes */

    /* Within a host. */
    QL_CONTROL_ACCEPTED,    /* the peer has dialled this host */
    QL_CONTROL_REACHED,     /* the peer is pair `number`; without one, dialling failed with status `value` and
                               `text`. Pair 0 is the root */
    QL_CONTROL_CLOSED,      /* the peer is lost, and `text` says how */
    QL_CONTROL_AWAITED,     /* the node of `port` awaits a peer there */
    QL_CONTROL_UNPLUG,      /* take down `port`'s link to another host, for good */
    QL_CONTROL_WIRE,        /* make wiring `number`, from the parent's `port` to the child's port `other` */
    QL_CONTROL_HOST_REFUSED /* the root's exchange has refused a host, and `text` says why */
} ql_control_kind;

typedef struct {
    ql_control_kind kind;
    uint64_t number, other;
    int port, value;
    const char *text; /* NULL is sent as "" */
    const void *body;
    size_t body_size;
    const void *tail; /* is sent after the body, and arrives as part of it */
    size_t tail_size;
} ql_control_message;

/* Past this, the ids of the blobs that a node makes would not fit 63 bits. */
#define QL_NODE_ID_LIMIT ((1 << 23) - 1)

static inline int ql_port_number(int node, int link) {
    return node * QL_LINKS + link;
}

/* NULL if memory is short. */
ql_message *ql_control_encode(const ql_control_message *control);
/* False if the bytes are damaged. The result's text and body point into `message`. */
bool ql_control_decode(const ql_message *message, ql_control_message *control);

/* Words a QL_CONTROL_FAILED as snprintf would. `host` is NULL where the place does not matter. */
int ql_control_explain_failure(const ql_control_message *failure, const char *host, char *text, size_t size);

/* What a host says of itself. */
typedef struct {
    const char *release, *program, *name, *addresses, *gpus;
    int seat, cores, nodes; /* as on its ticket */
    uint64_t slurm_job;     /* likewise; it travels beside the rest */
    uint64_t exchange;
    ql_descriptor_count descriptors;
    bool returns;      /* it has served a root of this run */
    const char *label; /* as on its ticket */
    ql_reader held;    /* a ql_held_task for each */
} ql_host_greeting;

void ql_put_host_greeting(ql_writer *writer, const ql_host_greeting *greeting);
/* `release` comes first, so it is right even if the rest, being another release's, cannot be read. */
void ql_get_host_greeting(ql_reader *reader, ql_host_greeting *greeting);

/* A topology as hosts learn it: its short form if it has one, and otherwise its links. */
void ql_put_topology(ql_writer *writer, const ql_topology *topology);
ql_status ql_get_topology(ql_reader *reader, ql_topology **topology);

#endif
