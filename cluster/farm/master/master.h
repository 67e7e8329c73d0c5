/* The master's state. Only the master's process touches it, so nothing here is locked.
 *
 * Each file calls only those above it:
 *
 *     orphans.c   which orphan is attached next, and where
 *     events.c    what the caller has yet to collect
 *     members.c   the nodes and hosts that take part, and the route to each
 *     offers.c    the tasks that hosts have brought back from an earlier root
 *     tasks.c     a task's attempts, from its submission to its ending
 *     departures.c forgetting the hosts that went long ago
 *     absences.c  tasks that wait for their lost host to come back
 *     cancel.c    cancelling tasks, wherever they are
 *     credit.c    flow control for progress
 *     batches.c   putting tasks into a message
 *     placing.c   sending the tasks that the task scheduler places
 *     dispatch.c  sharing out all other tasks, equally or in balance
 *     greeting.c  greeting nodes, and acting on their welcomes
 *     healing.c   hosts that come and go
 *     reports.c   what nodes say about their tasks
 *     collect.c   waiting for messages
 *     audit.c     the nodes' accounts */
#ifndef CLUSTER_FARM_MASTER_MASTER_H
#define CLUSTER_FARM_MASTER_MASTER_H

#include "farm/master/backlog.h"
#include "farm/node/station.h"

/* As QL_SHORT_BATCH_NS, for tasks that run on the master's own scheduler threads. */
#define QL_SHORT_LOCAL_BATCH_NS (50 * QL_MICROSECOND)
/* Beside a longer task a round trip is nothing, and a task that was sent ahead could wait behind a slow one.
 */
#define QL_LONG_TASK_NS (5 * QL_MILLISECOND)

/* The record of a task that is watched, or has needs or a choice of host. Other tasks are called plain. They
 * come by the million, and have only their slot in the backlog. */
struct ql_tracked_task {
    ql_task_request request; /* first, so that a request from the task scheduler leads to its task */
    uint32_t slot;
    bool watched;
    bool scheduled; /* it waits in the task scheduler, and not in the backlog's queues */
    bool started;   /* its present attempt has started */
    bool cancelled; /* it is on a node, which has been told or will be */
    int node;       /* -1 while it waits */
    uint32_t batch, position;
    uint64_t key;
    ql_time started_at; /* if it has a key */
    bool is_held;       /* by the host that it is bound to */
    bool is_absent;     /* its node is lost, and may come back */
    uint64_t held_gpus; /* on which it is running there */
};

typedef struct {
    uint32_t number;
    ql_task_list tasks; /* those that have not been reported */
    bool tracked;       /* some task of it has a ql_tracked_task */
    bool scheduled;     /* its tasks came from the task scheduler */
    bool returnable; /* they are also watched and have no needs, so their time decides how many go at once */
} ql_sent_batch;

typedef enum {
    QL_MEMBER_OUT_OF_TOUCH, /* some link on the way to it is not up, or its greeting is held back */
    QL_MEMBER_GREETED,      /* gets no tasks until its welcome arrives */
    QL_MEMBER_READY,
    QL_MEMBER_LOST
} ql_member_state;

typedef QL_LIST(int) ql_node_list;

/* A node, as the master sees it. The master and its caller know it by its place in the list of members. That
 * is the id which the cluster gave it, unless it has taken the place of one that is forgotten. */
typedef struct {
    int id; /* in messages and for the cluster; -1 while the place is unused */
    int host;
    ql_member_state state;

    /* Its place in the spanning tree. */
    int parent;             /* -1 at node 0 and in an orphan */
    int former_parent;      /* the id of the last that it was cut from, or -1 */
    int parent_link;        /* the parent's link to it */
    int up_link;            /* its link to whichever parent it has; -1 at node 0 */
    int children[QL_LINKS]; /* by link; -1: none */
    int depth;              /* as of its last greeting */
    uint64_t wiring;        /* of the link to its parent */
    bool wired;             /* that link is up */
    bool is_held_back;      /* it is listed among those whose greetings wait */
    int next_orphan;
    int heap_places[2]; /* from 1, among the vacancies of the farm and of its host; otherwise 0 */

    uint32_t epoch, last_batch, last_report;
    ql_sent_batch batches[QL_BATCHES_AT_ONCE]; /* the oldest first */
    int batch_count;
    ql_grant grant; /* its part of its host, for as long as it has a batch */
    bool has_grant;
    bool idle;      /* it is ready and has no batch, and the task scheduler counts it so */
    size_t portion; /* under equal shares, the tasks that it is still due */
    bool in_line;   /* under balanced shares, it is in the line of nodes that wait for plain tasks */
    int next_in_line;
    bool audited;      /* its final account is in, or none is awaited */
    bool brings_setup; /* its greeting carries the set-up, and is not yet answered */
    bool has_begun;    /* it has sent a welcome */
    bool took_leave;   /* its host left, and was not lost */
    ql_time joined, left;
    uint64_t progress_collected, progress_limit; /* see ql_credit */
    uint64_t evaluations;
    ql_tally tally;
} ql_member;

typedef struct {
    int host;
    ql_node_list nodes;
} ql_departure;

/* A host, as the master sees it. */
typedef struct {
    ql_node_list vacancies; /* these seven are for orphans.c */
    int first_orphan, last_orphan, orphan_count;
    int being_wired; /* its nodes that have a parent, but whose link to it is not yet up */
    bool is_due;
    int next_due;

    ql_node_list nodes; /* none once it has gone */
    size_t turn;        /* where the search for an idle one begins */
    bool has_offered;   /* a welcome has told its cores and GPUs */
    uint64_t identity;  /* a joiner's */
    ql_id_list offered; /* the keys of the tasks that it brought back */
    ql_time offered_at;
    bool has_other_tasks; /* it has since been sent one that it did not hold */
} ql_member_host;

/* The tasks that were running on one lost host. */
typedef struct {
    int host;
    uint64_t identity;
    ql_time until;
    ql_task_list tasks;
} ql_absence;

typedef struct {
    QL_LIST(ql_task_result) results;
    QL_LIST(ql_message *) messages; /* into which their outputs point */
} ql_event_list;

struct ql_farm {
    ql_farm_settings settings;
    ql_cluster *cluster;
    bool shares_threads; /* all tasks run on this host's own threads, by the real clock */
    bool works_alone;    /* see ql_farm_work_alone */
    ql_station *station; /* node 0's */
    ql_mailbox *inbox;
    ql_member *members;            /* by place */
    QL_LIST(ql_member_host) hosts; /* by number */
    int member_count, live_count, ready_count;
    int hosts_lost;
    size_t member_room;
    size_t setups_under_way;
    ql_node_list held_back; /* from `first_held_back` on, their greetings wait until fewer are under way */
    size_t first_held_back;
    int begun_count;        /* live nodes that have sent a welcome */
    ql_node_list vacancies; /* a heap of the reachable nodes that have a free link */
    int first_due, last_due, due_hosts;
    int next_id;

    ql_id_map places; /* each a ql_member's place, under its id, where those differ */
    ql_node_list unused_nodes;
    QL_LIST(ql_departure) departures; /* of joiners, the earliest first */
    ql_node_account merged;           /* of those that are forgotten */

    ql_backlog backlog;
    ql_ledger ledger;

    int first_in_line, last_in_line, line_length; /* the longest waiting is first */
    size_t portioned;                             /* the sum of the members' portions */
    int next_extra; /* under equal shares, the last node to get one of the tasks that did not divide evenly */
    ql_time task_ns; /* a running mean over the backlog's tasks; 0 until one has ended */

    ql_id_map tracked; /* of ql_tracked_task, under the task's id + 1 */
    ql_task_scheduler scheduler;
    ql_task_request backlog_turn; /* stands for the backlog's next batch while the scheduler is in charge */
    ql_time watched_ns;           /* as `task_ns`, over returnable batches */
    size_t watched_timed;         /* the tasks that have gone into that mean */
    QL_LIST(int) just_fed;        /* scratch memory of placing.c */

    ql_id_map offers;   /* by key; see offers.c */
    size_t taking_back; /* the tasks that are `is_held` */
    QL_LIST(ql_absence) absences;
    ql_time absences_due; /* when they must next be looked at, if there are any */
    ql_time longest_ns;   /* of the tasks with keys; 0 until one has ended */
    uint32_t saves;

    ql_time own_work_ns; /* the master's, beside node 0's tasks */
    bool settled;        /* the run is over, and reports are dropped */

    size_t progress_pending; /* the PROGRESS events that have not been credited */
    ql_event_list pending;   /* for the next collect */
    ql_event_list collected; /* what the last collect gave, which the caller may still be reading */
};

static inline bool ql_member_is_reachable(const ql_member *member) {
    return member->state == QL_MEMBER_GREETED || member->state == QL_MEMBER_READY;
}

static inline size_t ql_divide_up(size_t amount, size_t ways) {
    return (amount + ways - 1) / ways;
}

/* ---- orphans.c ---- */

/* Any link that the tree does not use is free. -1 if there is none. */
int ql_free_link_of(const ql_member *member);
/* Call it when a node has become reachable or ceased to be, or one of its links has changed. */
void ql_orphans_review(ql_farm *farm, int node);
void ql_orphans_add(ql_farm *farm, int node);
/* Takes an orphan for which there is a place. There is none only while some link is being wired, or some
 * greeting is held back. */
bool ql_orphans_next(ql_farm *farm, int *orphan, int *parent);

/* ---- events.c ---- */

/* Frees what the last collect gave, and discards the products that were not claimed. */
ql_status ql_events_forget_collected(ql_farm *farm);
void ql_events_clear(ql_event_list *events);

/* ---- members.c ---- */

/* Adds the nodes with the next ids, as orphans. With a `host` of -1 they are the topology's, wherever those
 * are.
 */
ql_status ql_members_add(ql_farm *farm, int host, int count);
void ql_members_clear(ql_farm *farm);
/* The place of the node with this id, or -1 if there is none or it is forgotten. */
int ql_members_find(const ql_farm *farm, int id);
/* Frees a lost node's place. The list of unused nodes has room. */
void ql_members_forget(ql_farm *farm, int node);
/* Walks the subtree of `top` along links that are up, parents first: the node after `at`, or -1. */
int ql_members_next(const ql_farm *farm, int top, int at);
/* The same, but it leaves out the nodes below `at`. */
int ql_members_skip(const ql_farm *farm, int top, int at);
/* Tells the task scheduler of a change in the member's state or batches. */
void ql_members_recount(ql_farm *farm, ql_member *member);
/* Cancels every node's portion. The tasks are dealt again at the next dispatch. */
void ql_members_withdraw_portions(ql_farm *farm);
/* Starts a message to the node. */
void ql_members_address(const ql_farm *farm, int node, uint32_t kind, ql_writer *writer);
/* Sends it with the cargo, which holds blobs, and with the host's discards. Empties both writers. */
ql_status ql_members_send(ql_farm *farm, ql_writer *writer, ql_writer *cargo);

/* ---- offers.c ---- */

ql_status ql_offers_add(ql_farm *farm, int host, ql_held_task held);
/* Binds a task that is in no queue to the host that holds it, if one does. */
void ql_offers_claim(ql_farm *farm, ql_tracked_task *task);
/* For a host that has gone, or is sent a task that it does not hold: gives up the offers that are of no more
 * use. */
ql_status ql_offers_decline(ql_farm *farm, int host, bool has_gone);
void ql_offers_clear(ql_farm *farm);

/* ---- tasks.c ---- */

/* Gives the STARTED of a task on a node, unless this attempt has had it. */
ql_status ql_task_start(ql_farm *farm, ql_tracked_task *task);
/* Starts the node's first unfinished task, unless it is cancelled and so likely to be skipped. */
ql_status ql_task_start_first(ql_farm *farm, int node);
/* An event about the task in that slot, as it is now. */
ql_task_result ql_task_event_of(const ql_farm *farm, uint32_t slot, ql_task_event event);
/* Forgets a task that is in no list. */
void ql_task_free(ql_farm *farm, uint32_t slot);
/* The same, and gives its CANCELLED. */
ql_status ql_task_end_cancelled(ql_farm *farm, uint32_t slot);
/* Empties a list of tasks that were on a node and did not finish. Each waits again, unless it is cancelled,
 * or is watched and was running when its host was lost. */
ql_status ql_tasks_requeue(ql_farm *farm, ql_task_list *tasks, bool host_was_lost);
/* Cancels the waiting tasks that were for this host alone. */
ql_status ql_tasks_unbind(ql_farm *farm, int host);
/* The same for a batch that the host did not receive, or for which it lacks a blob. */
ql_status ql_tasks_take_back(ql_farm *farm, int host, ql_sent_batch *batch);
/* Fails if a waiting task is too large for every host, and no other host can come. */
ql_status ql_tasks_check_needs(const ql_farm *farm);
void ql_tasks_clear(ql_farm *farm);

/* ---- departures.c ---- */

/* As it stands at that time. */
ql_node_account ql_account_of(const ql_farm *farm, int node, ql_time end);
/* Takes over the list of nodes of a host that has gone. */
ql_status ql_departures_add(ql_farm *farm, int number);
/* Only while there are no events, pending or collected, since those name nodes and hosts. */
ql_status ql_departures_forget(ql_farm *farm);
void ql_departures_clear(ql_farm *farm);

/* ---- absences.c ---- */

/* Before a lost host's nodes are taken out: sets aside their running tasks that are worth waiting for. */
ql_status ql_absence_begin(ql_farm *farm, const ql_cluster_event *loss);
/* The host has joined, and may be one that was lost. */
void ql_absence_note_return(ql_farm *farm, const ql_cluster_event *joining);
/* It can take tasks now, and gets those that it holds. */
ql_status ql_absence_end(ql_farm *farm, int host);
/* Ends the tasks that are cancelled, or have waited long enough. */
ql_status ql_absences_tend(ql_farm *farm);
void ql_absences_clear(ql_farm *farm);

/* ---- cancel.c ---- */

/* Orders a ready node to cancel each of its tasks that is cancelled, even if it has been told before. */
ql_status ql_cancel_remind(ql_farm *farm, int node);

/* ---- credit.c ---- */

/* Gives credit for the progress that the caller is about to get. */
ql_status ql_credit_collected(ql_farm *farm);
/* Tells a ready node its limit, which also lets it free the reports that the master has. */
ql_status ql_credit_send(ql_farm *farm, int node);

/* ---- batches.c ---- */

/* Sends up to `wanted` of the backlog's tasks, and at least one. */
ql_status ql_send_from_backlog(ql_farm *farm, int node, size_t wanted);
/* The size for such a batch under balanced shares, if `claimants` nodes are about to get one. */
size_t ql_balanced_batch_size(const ql_farm *farm, const ql_member *member, size_t claimants);
/* The scheduler's oldest task, if it may queue behind watched tasks on that host; otherwise NULL. */
ql_tracked_task *ql_next_follower(ql_farm *farm, int host);
/* Sends `first`, which has left the scheduler. If it is watched and has no needs, followers join it until
 * there are `wanted`. */
ql_status ql_send_scheduled(ql_farm *farm, int node, ql_tracked_task *first, size_t wanted);

/* ---- placing.c ---- */

/* While a scheduled task waits, one holds cores or GPUs, or a host rests, all tasks take their turn in the
 * scheduler. */
static inline bool ql_scheduler_is_in_charge(const ql_farm *farm) {
    return farm->scheduler.waiting > (farm->backlog_turn.queue ? 1U : 0U) ||
           farm->scheduler.sized_grants > 0 || farm->scheduler.resting_hosts > 0;
}

/* Sends all that the scheduler finds room for. */
ql_status ql_place_tasks(ql_farm *farm);
/* Sends a second batch of watched tasks to a node that has one, if they are quick. */
ql_status ql_place_ahead(ql_farm *farm, int node);

/* ---- dispatch.c ---- */

/* Notes that the node may have room for more tasks. */
ql_status ql_dispatch_to(ql_farm *farm, int node);
/* Gives the waiting tasks to the nodes that have none. */
ql_status ql_dispatch(ql_farm *farm);

/* ---- greeting.c ---- */

/* Adds the topology's nodes and greets them. */
ql_status ql_greet_topology(ql_farm *farm, const ql_topology *topology);
/* Greets the nodes of that subtree that are out of touch, though it may hold some back. */
ql_status ql_greet_subtree(ql_farm *farm, int top);
/* Notes that the member's greeting is answered or lost. */
void ql_end_greeting(ql_farm *farm, ql_member *member);
/* Whether a greeting that was held back can go now. */
bool ql_can_greet_more(const ql_farm *farm);
ql_status ql_greet_held_back(ql_farm *farm);
ql_status ql_accept_welcome(ql_farm *farm, int node, ql_reader *body);

/* ---- healing.c ---- */

ql_status ql_heal(ql_farm *farm, const ql_cluster_event *event);
/* Sends the greetings that need no longer be held back, and attaches the orphans for which there is a place.
 */
ql_status ql_extend_tree(ql_farm *farm);

/* ---- reports.c ---- */

/* The events that these add point into the message. */
ql_status ql_accept_report(ql_farm *farm, int node, ql_reader *body);
ql_status ql_accept_progress(ql_farm *farm, int node, ql_reader *body);

/* ---- collect.c ---- */

/* Dispatches, then waits for one message and acts on it. */
ql_status ql_farm_step(ql_farm *farm, ql_time deadline);

#endif
