/* The hosts and the waiting requests of a task scheduler. */
#include "farm/task_queues.h"

/* ---- Hosts ---- */

bool ql_task_scheduler_can_hold(const ql_task_scheduler *scheduler, ql_needs needs) {
    const ql_host_ranking *ranking = ql_ranking_find(scheduler, needs);
    if (ranking)
        return ranking->large_hosts > 0;
    for (size_t host = 0; host < scheduler->hosts.count; host++)
        if (is_large_enough(&scheduler->hosts.items[host], needs))
            return true;
    return false;
}

void ql_task_scheduler_rest(ql_task_scheduler *scheduler, int host, bool rests) {
    ql_host_load *load = &scheduler->hosts.items[host];
    rests &= load->nodes > 0;
    scheduler->resting_hosts += rests - load->rests;
    ql_rankings_count(scheduler, host, -1);
    load->rests = rests;
    ql_rankings_count(scheduler, host, 1);
}

ql_status ql_task_scheduler_set_host(ql_task_scheduler *scheduler, int host, ql_needs offer, int nodes) {
    QL_TRY(ql_rankings_reserve(scheduler, (size_t)host + 1));
    while (scheduler->hosts.count <= (size_t)host)
        QL_TRY(ql_list_append(&scheduler->hosts, (ql_host_load){0}));
    ql_host_load *load = &scheduler->hosts.items[host];
    ql_rankings_count(scheduler, host, -1);
    load->offer = (ql_needs){offer.cores, offer.gpus < QL_HOST_GPUS ? offer.gpus : QL_HOST_GPUS};
    load->nodes = nodes;
    ql_rankings_count(scheduler, host, 1);
    ql_task_scheduler_rest(scheduler, host, load->rests);
    return QL_OK;
}

void ql_task_scheduler_count_idle(ql_task_scheduler *scheduler, int host, int change) {
    scheduler->hosts.items[host].idle_nodes += change;
    scheduler->idle_nodes += change;
    ql_rankings_note_change(scheduler, host);
}

/* ---- Waiting requests ---- */

static queue *queue_for(ql_task_scheduler *scheduler, const ql_task_request *request) {
    ql_needs needs = request->needs;
    int avoided = ql_chosen_host(request->avoided), only = ql_chosen_host(request->only);
    queue *found;
    LIST_FOREACH(found, &scheduler->queues, entry)
    if (found->needs.cores == needs.cores && found->needs.gpus == needs.gpus && found->avoided == avoided &&
        found->only == only && found->expected_ns == request->expected_ns)
        return found;
    const ql_host_ranking *ranking = ql_ranking_for(scheduler, needs);
    if (!ranking || !(found = malloc(sizeof *found)))
        return NULL;
    *found = (queue){.needs = needs,
                     .expected_ns = request->expected_ns,
                     .avoided = avoided,
                     .only = only,
                     .ranking = ranking};
    TAILQ_INIT(&found->requests);
    LIST_INSERT_HEAD(&scheduler->queues, found, entry);
    return found;
}

/* The search begins at the end where the request is likely to belong. */
static void insert(queue *home, ql_task_request *request, bool is_new) {
    ql_task_request *later = is_new ? NULL : TAILQ_FIRST(&home->requests);
    while (later && is_older(later, request))
        later = TAILQ_NEXT(later, entry);
    for (ql_task_request *each = TAILQ_LAST(&home->requests, request_list);
         is_new && each && is_older(request, each); each = TAILQ_PREV(each, request_list, entry))
        later = each;
    if (later)
        TAILQ_INSERT_BEFORE(later, request, entry);
    else
        TAILQ_INSERT_TAIL(&home->requests, request, entry);
}

ql_status ql_task_scheduler_add(ql_task_scheduler *scheduler, ql_task_request *request) {
    if (request->expected_ns > 0) { /* so that choosing needs no memory */
        QL_TRY(ql_list_reserve(&scheduler->bookings, scheduler->waiting + 1));
        QL_TRY(ql_list_reserve(&scheduler->sorted_bookings, scheduler->bookings.capacity));
    }
    queue *home = request->queue = queue_for(scheduler, request);
    if (!home)
        return ql_out_of_memory();
    bool is_new = !request->order;
    if (is_new)
        request->order = ++scheduler->last_order;
    insert(home, request, is_new);
    if (home->ranking->large_hosts > 0 && request->needs.cores > scheduler->widest)
        scheduler->widest = request->needs.cores;
    scheduler->waiting++;
    return QL_OK;
}

void ql_task_scheduler_remove(ql_task_scheduler *scheduler, ql_task_request *request) {
    queue *home = request->queue;
    if (!home)
        return;
    TAILQ_REMOVE(&home->requests, request, entry);
    request->queue = NULL;
    scheduler->waiting--;
    if (TAILQ_EMPTY(&home->requests)) {
        LIST_REMOVE(home, entry);
        free(home);
    }
}

void ql_task_scheduler_clear(ql_task_scheduler *scheduler) {
    for (queue *each = LIST_FIRST(&scheduler->queues), *next; each; each = next) {
        next = LIST_NEXT(each, entry);
        free(each);
    }
    ql_rankings_clear(scheduler);
    ql_list_free(&scheduler->hosts);
    ql_list_free(&scheduler->bookings);
    ql_list_free(&scheduler->sorted_bookings);
    *scheduler = (ql_task_scheduler){0};
}

ql_task_request *ql_task_scheduler_bound_to(const ql_task_scheduler *scheduler, int host) {
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry)
    if (each->only == host)
        return TAILQ_FIRST(&each->requests);
    return NULL;
}

ql_task_request *ql_task_scheduler_oldest(const ql_task_scheduler *scheduler) {
    ql_task_request *oldest = NULL;
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry)
    if (each->ranking->large_hosts > 0 && (!oldest || comes_before(TAILQ_FIRST(&each->requests), oldest)))
        oldest = TAILQ_FIRST(&each->requests);
    return oldest;
}

ql_task_request *ql_task_scheduler_too_large(const ql_task_scheduler *scheduler) {
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry)
    if (each->ranking->large_hosts == 0)
        return TAILQ_FIRST(&each->requests);
    return NULL;
}
