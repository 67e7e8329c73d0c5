/* The farm's messages. Each begins with an envelope; the structs here travel as they are, so they have no
 * padding.
 *
 * A message from the master carries its own route, so other nodes keep no table that healing would have to
 * mend. A message to the master simply follows each node's link to its parent.
 *
 *     down   GREETING  ql_greeting                 answered by WELCOME, once the node can run tasks
 *            BATCH     ql_batch_head, tasks        answered by one or more REPORTs
 *            AUDIT                                 answered by ACCOUNT
 *     up     WELCOME   ql_welcome
 *            REPORT    ql_report_head, outputs
 *            ACCOUNT   ql_tally
 *     to the master from its own host, not by a link
 *            FAILURE   u32 status, text
 *            EVENT     ql_cluster_event
 *
 * A task is a ql_task_head, its blobs' ids and its input, each padded to 16 bytes. An output is a u32 size,
 * with QL_HAS_PRODUCT set if the u64 id of a product follows the bytes.
 *
 * A message down may end with cargo for the host's store: a count and the ids to discard, then to the end of
 * the message each new blob's id and bytes. */
#ifndef CLUSTER_FARM_PROTOCOL_H
#define CLUSTER_FARM_PROTOCOL_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/mailbox.h>

enum {
    QL_FARM_GREETING,
    QL_FARM_BATCH,
    QL_FARM_AUDIT,
    QL_FARM_WELCOME, /* this and all later kinds travel up */
    QL_FARM_REPORT,
    QL_FARM_ACCOUNT,
    QL_FARM_FAILURE, /* this and the next never leave the root host */
    QL_FARM_EVENT
};

enum { QL_FARM_ALIGNMENT = 16 };
#define QL_HAS_PRODUCT (UINT32_C(1) << 31)

/* The route follows: one link number a hop, the last hop first, padded to 16 bytes. */
typedef struct {
    uint32_t kind;
    uint32_t node, host; /* where it goes; on the way up, the node that it comes from */
    uint32_t route_length, hops_left;
    uint32_t cargo_offset; /* 0: there is none, or it has been unloaded */
} ql_envelope;

typedef struct {
    uint64_t setup_id;
    int64_t report_ns;
    uint32_t epoch;        /* counts this node's greetings; a batch of an earlier epoch is void */
    uint32_t acknowledged; /* the master has all reports up to this number */
    uint32_t keep_reports; /* whether the way up can fail, so that reports must be kept until acknowledged */
    uint32_t unused;
} ql_greeting;

typedef struct {
    uint32_t epoch;
    uint32_t last_batch; /* the last that reached the node; later ones were lost on the way */
} ql_welcome;

/* Batches and reports are numbered from 1 for each node. The numbers may wrap round. */
typedef struct {
    uint32_t epoch, acknowledged, number, count;
} ql_batch_head;

typedef struct {
    uint64_t id;
    uint32_t size;
    uint16_t kind, blob_count;
} ql_task_head;

/* A node's running totals. */
typedef struct {
    int64_t compute_ns, communicate_ns;
    uint64_t bytes_sent, bytes_received;
} ql_tally;

/* It covers the next `count` tasks of the node's oldest open batch. A count of 0 hands that batch back,
 * because the host lacks one of its blobs. */
typedef struct {
    uint32_t number, count;
    uint64_t evaluations;
    ql_tally tally; /* here too, so that a lost node leaves its last figures */
} ql_report_head;

/* Whether `number` comes after `other`. */
static inline bool ql_number_after(uint32_t number, uint32_t other) {
    return (int32_t)(number - other) > 0;
}

/* Starts a message to the master. */
void ql_put_upward_envelope(ql_writer *writer, uint32_t kind, int node);
/* Turns the writer into a message, and empties it in any case. */
ql_status ql_seal(ql_writer *writer, ql_message **message);
/* The message's envelope, in place, and a reader of what follows the route. NULL if it is malformed. */
ql_envelope *ql_unseal(ql_message *message, ql_reader *body);

/* For a message that must not be lost: failing that, the inbox is closed, which ends the run. Empties the
 * writer. */
void ql_post_to_master(ql_mailbox *inbox, ql_writer *writer);

void ql_empty_message_queue(ql_mailbox *queue);
/* Frees a mailbox with the messages in it. Accepts NULL. */
void ql_free_message_queue(ql_mailbox *queue);

#endif
