/* The hosts of a task scheduler in order of merit, so that choosing one takes a time that grows only with the
 * logarithm of their number. */
#ifndef CLUSTER_FARM_HOST_RANKING_H
#define CLUSTER_FARM_HOST_RANKING_H

#include <quadlink/internal/task_scheduler.h>

/* ---- Room ---- */

static inline bool is_large_enough(const ql_host_load *host, ql_needs needs) {
    return host->nodes > 0 && needs.cores <= host->offer.cores && needs.gpus <= host->offer.gpus;
}

/* Cores are counted in parts, as many to a core as the host has nodes, so that a share is a whole number. */
static inline int64_t parts_for(const ql_host_load *host, int cores) {
    return cores ? (int64_t)cores * host->nodes : host->offer.cores;
}

static inline int64_t free_parts(const ql_host_load *host) {
    return (int64_t)(host->offer.cores - host->cores) * host->nodes -
           (int64_t)host->shares * host->offer.cores;
}

static inline int free_gpus(const ql_host_load *host) {
    return host->offer.gpus - (host->gpus ? __builtin_popcountll(host->gpus) : 0);
}

static inline double free_cores(const ql_host_load *host) {
    return host->nodes ? (double)free_parts(host) / host->nodes : 0;
}

/* Whether the task can start now. `kept`, unless it is NULL, is what must remain for another task. */
static inline bool has_room(const ql_host_load *host, ql_needs needs, const ql_needs *kept) {
    return host->idle_nodes > (kept ? 1 : 0) &&
           parts_for(host, needs.cores) + (kept ? parts_for(host, kept->cores) : 0) <= free_parts(host) &&
           (needs.gpus == 0 || needs.gpus + (kept ? kept->gpus : 0) <= free_gpus(host));
}

/* Of a host's free cores, those that are left over once it is filled with the widest tasks. A narrow task
 * does least harm in the smallest such gap that holds it: the larger gaps then grow until they hold a wide
 * task again. One that fits no gap takes a wide task's room, which counts as the largest gap. */
static inline int gap_for(const ql_task_scheduler *scheduler, const ql_host_load *host, ql_needs needs) {
    int gap = needs.cores > 0 && scheduler->widest > 0 ? (int)free_cores(host) % scheduler->widest : 0;
    return gap >= needs.cores ? gap : scheduler->widest;
}

/* ---- Rankings ---- */

/* Both orders leave out the hosts that rest or are too small. */
typedef enum {
    QL_BEST_TO_START, /* among those that have room now */
    QL_MOST_FREE_CORES,
    QL_HOST_ORDERS
} ql_host_order;

/* The hosts for the tasks that have these needs. It lasts as long as its scheduler. */
typedef struct ql_host_ranking {
    ql_needs needs;
    int large_hosts,
        working_hosts; /* the present ones that are large enough, and those of them not resting */
    /* A tournament for each order. Entry `leaves` + n is host n, or -1 if that is left out, and each earlier
     * entry i is the winner of entries 2i and 2i + 1. */
    int (*winners)[QL_HOST_ORDERS];
    size_t leaves;
    struct ql_host_ranking *next;
} ql_host_ranking;

/* NULL if no task has had these needs. */
ql_host_ranking *ql_ranking_find(const ql_task_scheduler *scheduler, ql_needs needs);
/* Finds or makes it. NULL if memory is short. */
ql_host_ranking *ql_ranking_for(ql_task_scheduler *scheduler, ql_needs needs);
/* Before the list of hosts grows to that length. */
ql_status ql_rankings_reserve(ql_task_scheduler *scheduler, size_t hosts);
void ql_rankings_clear(ql_task_scheduler *scheduler);

/* Call it with -1 before a change to the host's offer, nodes or resting, and with 1 after. */
void ql_rankings_count(ql_task_scheduler *scheduler, int host, int change);

/* For any change to the host's load. */
static inline void ql_rankings_note_change(ql_task_scheduler *scheduler, int host) {
    ql_host_load *load = &scheduler->hosts.items[host];
    if (load->has_changed)
        return;
    load->has_changed = true;
    load->next_changed = scheduler->first_changed;
    scheduler->first_changed = ql_choose_host(host);
}

/* Takes in the changes. The next two calls, and the scheduler's `wide_places`, are right only after it. */
void ql_rankings_update(ql_task_scheduler *scheduler);
/* The first in that order among the hosts from `begin` to just before `end`, or -1. Of equals, the lowest. */
int ql_ranking_first(const ql_task_scheduler *scheduler, const ql_host_ranking *ranking, ql_host_order order,
                     size_t begin, size_t end);
/* `rival` if it comes strictly before `host`, and otherwise `host`. Either may be -1, which comes last. */
int ql_ranking_winner(const ql_task_scheduler *scheduler, const ql_host_ranking *ranking, ql_host_order order,
                      int host, int rival);

#endif
