/* What task_queues.c, which records the hosts and the waiting requests, shares with task_scheduler.c. */
#ifndef CLUSTER_FARM_TASK_QUEUES_H
#define CLUSTER_FARM_TASK_QUEUES_H

#include "farm/host_ranking.h"

/* The requests with the same needs, expected duration and hosts to avoid or keep to, the oldest first. If the
 * first finds no room then neither do the others, so a search looks at one request of each queue. No queue is
 * empty. */
typedef struct ql_task_queue {
    ql_needs needs;
    double expected_ns;
    int avoided, only; /* -1: none */
    const ql_host_ranking *ranking;
    TAILQ_HEAD(request_list, ql_task_request) requests;
    LIST_ENTRY(ql_task_queue) entry;
} queue;

static inline bool is_older(const ql_task_request *request, const ql_task_request *other) {
    return request->rank != other->rank ? request->rank < other->rank : request->order < other->order;
}

static inline bool comes_before(const ql_task_request *request, const ql_task_request *other) {
    bool is_bound = request->queue->only >= 0;
    return is_bound == (other->queue->only >= 0) ? is_older(request, other) : is_bound;
}

#endif
