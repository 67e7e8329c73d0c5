/* The master's state. Only the master's process touches it, so nothing here is locked.
 *
 *     members.c   who takes part, and the route to each
 *     healing.c   hosts that come and go
 *     dispatch.c  how many tasks each node gets, and when
 *     collect.c   what comes back
 *     audit.c     the nodes' accounts */
#ifndef CLUSTER_FARM_MASTER_MASTER_H
#define CLUSTER_FARM_MASTER_MASTER_H

#include "farm/master/backlog.h"
#include "farm/node/station.h"

/* One batch to run and one to follow it hide the round trip, and bound every queue on the way. */
enum { QL_BATCHES_AT_ONCE = 2 };

typedef struct {
    uint32_t number;
    ql_task_list tasks; /* those that have no result yet */
} ql_batch;

typedef enum {
    QL_MEMBER_OUT_OF_TOUCH, /* some link on the way to it is not up, or its greeting is held back */
    QL_MEMBER_GREETED,      /* gets no tasks until its welcome arrives */
    QL_MEMBER_READY,
    QL_MEMBER_LOST
} ql_member_state;

/* A node, as the master sees it. */
typedef struct {
    int host;
    ql_member_state state;

    /* Its place in the spanning tree. */
    int parent;             /* -1 at node 0 and in an orphan */
    int former_parent;      /* the last that it was cut from, or -1 */
    int parent_link;        /* the parent's link to it */
    int up_link;            /* its link to whichever parent it has; -1 at node 0 */
    int children[QL_LINKS]; /* by link; -1: none */
    int depth;              /* as of its last greeting */
    uint64_t wiring;        /* of the link to its parent */
    bool wired;             /* that link is up */

    uint32_t epoch, last_batch, last_report;
    ql_batch batches[QL_BATCHES_AT_ONCE]; /* the oldest first */
    int batch_count;
    size_t portion; /* under equal shares, the tasks that it is still due */
    bool hungry;    /* it is in the line for work */
    int next_hungry;
    bool audited;
    bool brings_setup; /* its greeting carries the set-up, and is not yet answered */
    bool has_begun;    /* it has sent a welcome */
    bool took_leave;   /* its host left, and was not lost */
    ql_time joined, left;
    uint64_t evaluations;
    ql_tally tally;
} ql_member;

struct ql_farm {
    ql_farm_settings settings;
    ql_cluster *cluster;
    bool shares_threads; /* all tasks run on this host's own threads, by the real clock */
    ql_station *station; /* node 0's */
    ql_mailbox *inbox;
    ql_member *members; /* by node id */
    int member_count, live_count, ready_count;
    int hosts_lost;
    size_t setups_under_way;
    bool holds_back; /* some greeting waits until there are fewer of those */
    ql_backlog backlog;
    ql_ledger ledger;

    int first_hungry, last_hungry, hungry_count; /* the nodes with no batch, longest waiting first */
    size_t portioned;                            /* the sum of the members' portions */
    int next_extra;  /* under equal shares, who is first in line for what does not divide */
    ql_time task_ns; /* a running mean; 0 until a task has ended */

    ql_time own_work_ns; /* the master's, beside node 0's tasks */
    bool settled;        /* the run is over, and reports are dropped */

    ql_message *report; /* the latest, into which the results point */
    ql_writer results;  /* an array of ql_task_result */
};

static inline bool ql_member_is_reachable(const ql_member *member) {
    return member->state == QL_MEMBER_GREETED || member->state == QL_MEMBER_READY;
}

/* ---- members.c ---- */

/* Enrols the topology's nodes and greets them. */
ql_status ql_members_enrol(ql_farm *farm, const ql_topology *topology);
/* Enrols the next `count` nodes as orphans. */
ql_status ql_members_add(ql_farm *farm, int host, int count);
/* Walks the subtree of `top` along links that are up, parents first: the node after `at`, or -1. */
int ql_members_next(const ql_farm *farm, int top, int at);
/* Greets those of that subtree that are out of touch, though it may hold some back. */
ql_status ql_members_greet(ql_farm *farm, int top);
/* Notes that the member's greeting is answered or lost. */
void ql_members_end_greeting(ql_farm *farm, ql_member *member);
/* Whether a greeting that was held back can go now. */
bool ql_members_may_catch_up(const ql_farm *farm);
ql_status ql_members_welcome(ql_farm *farm, int node, ql_reader *body);
/* Starts a message to the node. */
void ql_members_address(const ql_farm *farm, int node, uint32_t kind, ql_writer *writer);
/* Sends it with the cargo, which holds blobs, and with the host's discards. Empties both writers. */
ql_status ql_members_send(ql_farm *farm, ql_writer *writer, ql_writer *cargo);

/* ---- healing.c ---- */

ql_status ql_heal(ql_farm *farm, const ql_cluster_event *event);
/* Sends the greetings that need no longer be held back, and hangs the orphans for which there is a place. */
ql_status ql_extend_tree(ql_farm *farm);

/* ---- dispatch.c ---- */

/* Notes that the node may have room for more tasks. */
ql_status ql_dispatch_to(ql_farm *farm, int node);
/* Queues a batch's tasks again, when the node's host has not received it or lacks one of its blobs. */
void ql_dispatch_take_back(ql_farm *farm, int host, ql_batch *batch);
/* Gives the waiting tasks to the nodes that have none. */
ql_status ql_dispatch(ql_farm *farm);

/* ---- collect.c ---- */

/* Waits for one message and acts on it. It may leave results in `farm->results`. */
ql_status ql_farm_step(ql_farm *farm, ql_time deadline);

#endif
