/* Decides which waiting task runs next, and on which host. It sends nothing and reads no clock, so a real run
 * and a forecast can make the same choices.
 *
 * A running task occupies one node of its host, and the cores and GPUs that it needs. Tasks start in the
 * order in which they were added, except that later ones may use room that the oldest cannot (backfill). Once
 * as many tasks have overtaken the oldest as it needs cores, a host is reserved for it. From then on that
 * host starts only tasks that leave enough for the oldest, so no task waits for ever.
 *
 *     ql_task_scheduler_set_host(&scheduler, 0, (ql_needs){.cores = 16}, 16);
 *     ql_task_scheduler_count_idle(&scheduler, 0, 16);
 *     ql_task_scheduler_add(&scheduler, &request);
 *     while ((next = ql_task_scheduler_next(&scheduler, &grant)))
 *         ... the task starts; when it ends, release the grant and count its node as idle again ... */
#ifndef QUADLINK_INTERNAL_TASK_SCHEDULER_H
#define QUADLINK_INTERNAL_TASK_SCHEDULER_H

#include <quadlink/internal/list.h>

#include <stdint.h>
#include <sys/queue.h>

/* The most GPUs of one host that are used. */
enum { QL_HOST_GPUS = 64 };

/* What a task needs, or what a host offers. A task with 0 cores takes one node's share: its host's cores,
 * divided by its host's nodes. */
typedef struct {
    int cores, gpus;
} ql_needs;

/* A host, or none. All zero is none. */
typedef struct {
    int number_from_1;
} ql_host_choice;

/* -1 gives none. */
static inline ql_host_choice ql_choose_host(int host) {
    return (ql_host_choice){host + 1};
}

/* -1 for none. */
static inline int ql_chosen_host(ql_host_choice choice) {
    return choice.number_from_1 - 1;
}

/* A waiting task. The caller owns it, zeroes it before its first use, and must not move it while it waits. */
typedef struct ql_task_request {
    ql_needs needs;
    ql_host_choice preferred; /* it goes there if that host has room when its turn comes */
    ql_host_choice avoided;   /* it goes there only if no other host can take it */
    ql_host_choice only;      /* it goes nowhere else, and comes before the requests that have no such host */

    /* The rest is the scheduler's. */
    uint64_t order;              /* from 1; it is kept, so a request that is added again regains its place */
    struct ql_task_queue *queue; /* NULL unless it waits */
    TAILQ_ENTRY(ql_task_request) entry;
} ql_task_request;

/* What a running task holds. */
typedef struct {
    int host;
    int cores;     /* 0: one node's share */
    uint64_t gpus; /* bit n is the host's GPU n */
} ql_grant;

typedef struct {
    ql_needs offer;
    int nodes; /* 0: the host is not present */
    int idle_nodes;
    bool rests;        /* it starts only the tasks that are for it alone */
    int shares, cores; /* held by its tasks: those without a count of cores, and the sum of the others' */
    uint64_t gpus;     /* held likewise */
} ql_host_load;

/* All zero is a scheduler without hosts. Others may read the first five fields. */
typedef struct {
    QL_LIST(ql_host_load) hosts; /* by number */
    size_t waiting;
    int idle_nodes, resting_hosts;
    size_t sized_grants; /* those that hold cores or GPUs of their own, and not just a share */

    LIST_HEAD(, ql_task_queue) queues;
    uint64_t last_order;
    size_t next_host; /* where the search for a host begins, so that equal hosts take turns */
    /* The oldest task, while it finds no room. */
    uint64_t blocked_order;
    int overtaken;
    ql_host_choice reserved;
} ql_task_scheduler;

void ql_task_scheduler_clear(ql_task_scheduler *scheduler);

/* Adds a host, or with 0 nodes takes it away. Grants on a host that has gone are still released. */
ql_status ql_task_scheduler_set_host(ql_task_scheduler *scheduler, int host, ql_needs offer, int nodes);
/* Notes that `change` more nodes of a host that was added can start a task, or fewer if it is negative. */
void ql_task_scheduler_count_idle(ql_task_scheduler *scheduler, int host, int change);
/* For a host that was added. One that is taken away stops resting. */
void ql_task_scheduler_rest(ql_task_scheduler *scheduler, int host, bool rests);
/* Whether any present host is large enough, once it has nothing else to run. */
bool ql_task_scheduler_can_hold(const ql_task_scheduler *scheduler, ql_needs needs);

ql_status ql_task_scheduler_add(ql_task_scheduler *scheduler, ql_task_request *request);
/* Does nothing to a request that is not waiting. */
void ql_task_scheduler_remove(ql_task_scheduler *scheduler, ql_task_request *request);
/* The oldest request that some present host is large enough for, or NULL. */
ql_task_request *ql_task_scheduler_oldest(const ql_task_scheduler *scheduler);
/* A request that is for this host alone, or NULL. */
ql_task_request *ql_task_scheduler_bound_to(const ql_task_scheduler *scheduler, int host);
/* A request that no present host is large enough for, or NULL. It holds up no other. */
ql_task_request *ql_task_scheduler_too_large(const ql_task_scheduler *scheduler);

/* Removes the request that should start now and gives it its grant, or answers NULL. The caller then counts
 * one node of the grant's host as no longer idle. */
ql_task_request *ql_task_scheduler_next(ql_task_scheduler *scheduler, ql_grant *grant);
/* Grants one node's share without a request. Only for when no request waits and no grant is sized. */
ql_grant ql_task_scheduler_take_share(ql_task_scheduler *scheduler, int host);
void ql_task_scheduler_release(ql_task_scheduler *scheduler, ql_grant grant);

#endif
