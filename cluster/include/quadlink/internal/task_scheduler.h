/* Decides which waiting task runs next, and on which host. It sends nothing and reads no clock, so a real run
 * and a forecast can make the same choices.
 *
 * A running task occupies one node of its host, and the cores and GPUs that it needs. Tasks start in order of
 * rank and then of being added, and the first in that order is called the oldest. Later ones may use room
 * that the oldest cannot (backfill). So that no task waits for ever, a host is reserved for the oldest:
 *
 * - Once as many tasks have overtaken it as it needs cores. From then on that host starts only tasks that
 *   leave enough for the oldest.
 * - At once, if the oldest and all running tasks have expected durations. The reservation then has a time,
 *   and the host also starts tasks that are expected to end by then, or that the oldest will leave room for.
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
    ql_host_choice preferred; /* it goes there if that has room, unless wider tasks need the room */
    ql_host_choice avoided;   /* it goes there only if no other host can take it */
    ql_host_choice only;      /* it goes nowhere else, and comes before the requests that have no such host */
    uint64_t rank;            /* a lower one comes first; only so many may follow that are lower still */
    double expected_ns;       /* 0: unknown. Give few distinct values, such as one for each kind of task */

    /* The rest is the scheduler's. */
    uint64_t order;              /* from 1; it is kept, so a request that is added again regains its place */
    int gave_way;                /* how often, to a request that preferred the host with room */
    struct ql_task_queue *queue; /* NULL unless it waits */
    TAILQ_ENTRY(ql_task_request) entry;
} ql_task_request;

/* The rank of a trial's step. `under_way` is the most trials at once if each ending lets another begin, and 0
 * for generations. With fewer trials than nodes, the earliest should finish first, so that the narrow steps
 * of new ones overlap the wide steps of others. Otherwise the order of arrival is better: it keeps the wide
 * steps running, and gathers narrow ones until they fill the room that they take. */
static inline uint64_t ql_step_rank(uint64_t trial, size_t under_way, size_t nodes) {
    return under_way > 0 && under_way < nodes ? trial + 1 : 0;
}

/* What a running task holds. */
typedef struct {
    int host;
    int cores;        /* 0: one node's share */
    uint64_t gpus;    /* bit n is the host's GPU n */
    uint32_t booking; /* the scheduler's: from 1, for a task with an expected duration */
} ql_grant;

/* A running task that has an expected duration. */
typedef struct {
    int host; /* -1: the entry is unused */
    ql_needs needs;
    double end_ns;
    uint64_t borrowed_from; /* the order of the task whose reservation's spare room it holds, or 0 */
    uint32_t next_unused;   /* from 1 */
} ql_booking;

typedef struct {
    ql_needs offer;
    int nodes; /* 0: the host is not present */
    int idle_nodes;
    bool rests;        /* it starts only the tasks that are for it alone */
    int shares, cores; /* held by its tasks: those without a count of cores, and the sum of the others' */
    uint64_t gpus;     /* held likewise */

    /* The rest is for the scheduler's rankings of hosts. */
    size_t wide_places; /* how many of the widest tasks it has room for */
    bool has_changed;
    ql_host_choice next_changed;
} ql_host_load;

/* All zero is a scheduler without hosts. Others may read the first five fields, and set the next two. */
typedef struct {
    QL_LIST(ql_host_load) hosts; /* by number */
    size_t waiting;
    int idle_nodes, resting_hosts;
    size_t sized_grants; /* those that hold cores or GPUs of their own, and not just a share */

    bool never_backfills;
    double now_ns; /* the caller's clock, which matters only with expected durations */

    LIST_HEAD(, ql_task_queue) queues;
    uint64_t last_order;
    size_t next_host; /* where the search for a host begins, so that equal hosts take turns */
    /* The oldest task, while it finds no room. */
    uint64_t blocked_order;
    int overtaken;
    ql_host_choice reserved;
    bool is_timed;      /* the reservation has the next two */
    double reserved_ns; /* when the host is expected to have room */
    ql_needs spare;     /* what the oldest will leave free then */

    int widest;            /* the most cores that a task has been granted, or has waited for */
    size_t untimed_grants; /* those without a booking */
    QL_LIST(ql_booking) bookings, sorted_bookings;
    uint32_t unused_booking; /* from 1 */

    struct ql_host_ranking *rankings;
    ql_host_choice first_changed; /* of the hosts whose changes the rankings have yet to take in */
    int ranked_widest;            /* `widest`, as they know it */
    size_t wide_places;           /* of all hosts */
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
/* Gives the grant these GPUs in place of its own, if they are as many and no other task has them. */
void ql_task_scheduler_swap_gpus(ql_task_scheduler *scheduler, ql_grant *grant, uint64_t gpus);
void ql_task_scheduler_release(ql_task_scheduler *scheduler, ql_grant grant);

#endif
