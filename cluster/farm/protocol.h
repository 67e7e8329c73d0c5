/* The farm's messages. Each begins with an envelope; the structs here travel as they are, so they have no
 * padding.
 *
 * A message from the master carries its own route, so other nodes keep no routing table that healing would
 * have to mend. A message to the master simply follows each node's link to its parent.
 *
 *     down   GREETING  ql_node_greeting              answered by WELCOME, once the node can run tasks
 *            BATCH     ql_batch_head, tasks          answered by one or more REPORTs
 *            CANCEL    ql_batch_head, u32 positions  of tasks in that batch
 *            CREDIT    ql_credit                     lets the node send more PROGRESS
 *            REPLY     ql_reply_head, bytes          answers a PROGRESS that was a question
 *            AUDIT                                   answered by ACCOUNT
 *     up     WELCOME   ql_welcome, and a ql_needs if the service says what the host offers
 *            REPORT    ql_report_head, outputs
 *            PROGRESS  ql_progress_head, bytes
 *            ACCOUNT   ql_tally
 *     to the master from its own host, not by a link
 *            FAILURE   u32 status, text
 *            EVENT     ql_cluster_event
 *            WAKE                                    only ends the master's wait
 *
 * A task is a ql_task_head, a ql_task_tag if it has a key, a ql_task_grant if it has needs, the names of any
 * GPUs as a text, its blobs' ids and its input, each padded to 16 bytes. An output is a u32 size and that
 * many bytes, with QL_HAS_PRODUCT set if the u64 id of a product follows them. A task that was not finished
 * has QL_OUTPUT_CANCELLED or QL_OUTPUT_RETURNED for its output.
 *
 * A message down may end with cargo, which changes the blobs that the host stores: a count and the ids to
 * discard, then to the end of the message each new blob's id and bytes. */
#ifndef CLUSTER_FARM_PROTOCOL_H
#define CLUSTER_FARM_PROTOCOL_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/mailbox.h>

enum {
    QL_FARM_GREETING,
    QL_FARM_BATCH,
    QL_FARM_AUDIT,
    QL_FARM_WELCOME,
    QL_FARM_REPORT,
    QL_FARM_ACCOUNT,
    QL_FARM_PROGRESS,
    QL_FARM_CANCEL,
    QL_FARM_CREDIT,
    QL_FARM_REPLY,
    QL_FARM_FAILURE, /* this and all later kinds never leave the root host */
    QL_FARM_EVENT,
    QL_FARM_WAKE
};

static inline bool ql_travels_up(uint32_t kind) {
    return kind >= QL_FARM_WELCOME && kind <= QL_FARM_PROGRESS;
}

/* One batch to run and one to follow it hide the round trip, and bound every queue on the way. */
enum { QL_BATCHES_AT_ONCE = 2 };
/* A batch that is shorter than this spends too much of its time in transit to another host or thread. */
#define QL_SHORT_BATCH_NS (2 * QL_MILLISECOND)

enum { QL_FARM_ALIGNMENT = 16 };
#define QL_HAS_PRODUCT (UINT32_C(1) << 31)
/* No output has these sizes, since no message could hold it. */
#define QL_OUTPUT_CANCELLED (UINT32_C(1) << 30)
#define QL_OUTPUT_RETURNED (QL_OUTPUT_CANCELLED + 1)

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
    uint32_t epoch;         /* counts this node's greetings; a batch of an earlier epoch is void */
    uint32_t acknowledged;  /* the master has all reports up to this number */
    uint32_t keep_reports;  /* whether the way up can fail, so that reports must be kept until acknowledged */
    uint32_t least_held_ns; /* the result of a quicker task is not worth holding */
} ql_node_greeting;

typedef struct {
    uint32_t epoch;
    uint32_t last_batch; /* the last that reached the node; later ones were lost on the way */
} ql_welcome;

/* Batches and reports are numbered from 1 for each node, and progress is numbered as a report. The numbers
 * may wrap round. */
typedef struct {
    uint32_t epoch, acknowledged, number, count;
} ql_batch_head;

enum {
    QL_FLAG_WATCHED = 1,
    QL_FLAG_CANCELLABLE = 2,
    QL_FLAG_RETURNABLE = 4, /* it is handed back if the tasks before it have taken far longer than expected */
    QL_FLAG_GRANT = 8,      /* it has a ql_task_grant */
    QL_FLAG_TAG = 16        /* it has a ql_task_tag */
};

typedef struct {
    uint64_t id;
    uint32_t size;
    uint16_t kind;
    uint8_t blob_count, flags;
} ql_task_head;

typedef struct {
    uint64_t key;
    uint32_t saves;   /* counts the calls of ql_farm_note_saved */
    uint32_t is_held; /* the host has said so, and is to answer from that */
} ql_task_tag;

typedef struct {
    int32_t cores, gpus; /* the task's needs */
    uint64_t given_gpus;
} ql_task_grant;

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

/* It is about a task of the node's oldest open batch. Positions count from 0, in the batch as it was sent. */
typedef struct {
    uint32_t number, position;
} ql_progress_head;

typedef struct {
    uint32_t epoch, acknowledged;
    uint64_t limit; /* on the summed cost of all the progress that the node has sent */
} ql_credit;

typedef struct {
    uint32_t question; /* the number of that progress */
} ql_reply_head;

/* About the memory that progress of this size takes on its way. */
static inline uint64_t ql_progress_cost(size_t size) {
    return size + 256;
}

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
