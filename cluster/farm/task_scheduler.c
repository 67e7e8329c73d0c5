#include <quadlink/internal/task_scheduler.h>

/* The requests with the same needs and the same hosts to avoid or keep to, the oldest first. If the first
 * finds no room then neither do the others, so a search looks at one request of each queue. No queue is
 * empty. */
typedef struct ql_task_queue {
    ql_needs needs;
    int avoided, only; /* -1: none */
    int large_hosts;   /* the present hosts that are large enough */
    TAILQ_HEAD(request_list, ql_task_request) requests;
    LIST_ENTRY(ql_task_queue) entry;
} queue;

/* ---- Hosts ---- */

static bool is_large_enough(const ql_host_load *host, ql_needs needs) {
    return host->nodes > 0 && needs.cores <= host->offer.cores && needs.gpus <= host->offer.gpus;
}

static int count_large_hosts(const ql_task_scheduler *scheduler, ql_needs needs) {
    int count = 0;
    for (size_t host = 0; host < scheduler->hosts.count; host++)
        count += is_large_enough(&scheduler->hosts.items[host], needs);
    return count;
}

bool ql_task_scheduler_can_hold(const ql_task_scheduler *scheduler, ql_needs needs) {
    for (size_t host = 0; host < scheduler->hosts.count; host++)
        if (is_large_enough(&scheduler->hosts.items[host], needs))
            return true;
    return false;
}

void ql_task_scheduler_rest(ql_task_scheduler *scheduler, int host, bool rests) {
    ql_host_load *load = &scheduler->hosts.items[host];
    rests &= load->nodes > 0;
    scheduler->resting_hosts += rests - load->rests;
    load->rests = rests;
}

ql_status ql_task_scheduler_set_host(ql_task_scheduler *scheduler, int host, ql_needs offer, int nodes) {
    while (scheduler->hosts.count <= (size_t)host)
        QL_TRY(ql_list_append(&scheduler->hosts, (ql_host_load){0}));
    ql_host_load *load = &scheduler->hosts.items[host], before = *load;
    load->offer = (ql_needs){offer.cores, offer.gpus < QL_HOST_GPUS ? offer.gpus : QL_HOST_GPUS};
    load->nodes = nodes;
    ql_task_scheduler_rest(scheduler, host, load->rests);
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry)
    each->large_hosts += is_large_enough(load, each->needs) - is_large_enough(&before, each->needs);
    return QL_OK;
}

void ql_task_scheduler_count_idle(ql_task_scheduler *scheduler, int host, int change) {
    scheduler->hosts.items[host].idle_nodes += change;
    scheduler->idle_nodes += change;
}

/* Cores are counted in parts, as many to a core as the host has nodes, so that a share is a whole number. */
static int64_t parts_for(const ql_host_load *host, int cores) {
    return cores ? (int64_t)cores * host->nodes : host->offer.cores;
}

static int64_t free_parts(const ql_host_load *host) {
    return (int64_t)(host->offer.cores - host->cores) * host->nodes -
           (int64_t)host->shares * host->offer.cores;
}

static int free_gpus(const ql_host_load *host) {
    return host->offer.gpus - (host->gpus ? __builtin_popcountll(host->gpus) : 0);
}

static double free_cores(const ql_host_load *host) {
    return (double)free_parts(host) / host->nodes;
}

/* Whether the task can start now. `kept`, unless it is NULL, is what must remain for another task. */
static bool has_room(const ql_host_load *host, ql_needs needs, const ql_needs *kept) {
    return host->idle_nodes > (kept ? 1 : 0) &&
           parts_for(host, needs.cores) + (kept ? parts_for(host, kept->cores) : 0) <= free_parts(host) &&
           (needs.gpus == 0 || needs.gpus + (kept ? kept->gpus : 0) <= free_gpus(host));
}

/* ---- Waiting requests ---- */

static queue *queue_for(ql_task_scheduler *scheduler, ql_needs needs, int avoided, int only) {
    queue *found;
    LIST_FOREACH(found, &scheduler->queues, entry)
    if (found->needs.cores == needs.cores && found->needs.gpus == needs.gpus && found->avoided == avoided &&
        found->only == only)
        return found;
    if (!(found = malloc(sizeof *found)))
        return NULL;
    *found = (queue){
        .needs = needs, .avoided = avoided, .only = only, .large_hosts = count_large_hosts(scheduler, needs)};
    TAILQ_INIT(&found->requests);
    LIST_INSERT_HEAD(&scheduler->queues, found, entry);
    return found;
}

ql_status ql_task_scheduler_add(ql_task_scheduler *scheduler, ql_task_request *request) {
    queue *home = request->queue =
        queue_for(scheduler, request->needs, ql_chosen_host(request->avoided), ql_chosen_host(request->only));
    if (!home)
        return ql_out_of_memory();
    ql_task_request *later = request->order ? TAILQ_FIRST(&home->requests) : NULL;
    while (later && later->order < request->order)
        later = TAILQ_NEXT(later, entry);
    if (later)
        TAILQ_INSERT_BEFORE(later, request, entry);
    else
        TAILQ_INSERT_TAIL(&home->requests, request, entry);
    if (!request->order)
        request->order = ++scheduler->last_order;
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
    ql_list_free(&scheduler->hosts);
    *scheduler = (ql_task_scheduler){0};
}

static bool comes_before(const ql_task_request *request, const ql_task_request *other) {
    bool is_bound = request->queue->only >= 0;
    return is_bound == (other->queue->only >= 0) ? request->order < other->order : is_bound;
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
    if (each->large_hosts > 0 && (!oldest || comes_before(TAILQ_FIRST(&each->requests), oldest)))
        oldest = TAILQ_FIRST(&each->requests);
    return oldest;
}

ql_task_request *ql_task_scheduler_too_large(const ql_task_scheduler *scheduler) {
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry)
    if (each->large_hosts == 0)
        return TAILQ_FIRST(&each->requests);
    return NULL;
}

/* ---- Choosing ---- */

static bool has_other_host(const ql_task_scheduler *scheduler, ql_needs needs, int host) {
    for (size_t other = 0; other < scheduler->hosts.count; other++)
        if ((int)other != host && !scheduler->hosts.items[other].rests &&
            is_large_enough(&scheduler->hosts.items[other], needs))
            return true;
    return false;
}

/* Whether the request may go to that host, now or later. A broken host fails its tasks quickly, and so is
 * often the only one with room. That is why a task waits rather than go to the host that it avoids. */
static bool is_suited(const ql_task_scheduler *scheduler, const ql_task_request *request, int host) {
    if (host < 0 || (size_t)host >= scheduler->hosts.count ||
        !is_large_enough(&scheduler->hosts.items[host], request->needs))
        return false;
    if (request->queue->only >= 0)
        return host == request->queue->only;
    return !scheduler->hosts.items[host].rests &&
           (host != request->queue->avoided || !has_other_host(scheduler, request->needs, host));
}

static bool can_start(const ql_task_scheduler *scheduler, const ql_task_request *request, int host,
                      const ql_task_request *oldest) {
    bool reserved = request != oldest && host == ql_chosen_host(scheduler->reserved);
    return is_suited(scheduler, request, host) &&
           has_room(&scheduler->hosts.items[host], request->needs, reserved ? &oldest->needs : NULL);
}

/* Tasks that take a share are spread evenly. The others are packed tightly, away from GPUs that they would
 * leave without cores, so that wide tasks find room. */
static bool is_better(const ql_host_load *host, const ql_host_load *rival, ql_needs needs) {
    if (needs.cores == 0 && needs.gpus == 0)
        return host->idle_nodes > rival->idle_nodes;
    if (free_gpus(host) != free_gpus(rival))
        return free_gpus(host) < free_gpus(rival);
    return free_cores(host) < free_cores(rival);
}

/* -1 if it cannot start now. */
static int find_host(const ql_task_scheduler *scheduler, const ql_task_request *request,
                     const ql_task_request *oldest) {
    if (can_start(scheduler, request, ql_chosen_host(request->preferred), oldest))
        return ql_chosen_host(request->preferred);
    const ql_host_load *hosts = scheduler->hosts.items;
    int best = -1, unseen = scheduler->idle_nodes;
    size_t count = scheduler->hosts.count, host = scheduler->next_host;
    for (size_t i = 0; i < count && unseen > 0; i++, host++) {
        host = host < count ? host : 0;
        unseen -= hosts[host].idle_nodes;
        if (hosts[host].idle_nodes > 0 && can_start(scheduler, request, (int)host, oldest) &&
            (best < 0 || is_better(&hosts[host], &hosts[best], request->needs)))
            best = (int)host;
    }
    return best;
}

/* The preferred host, or else the one that has least to finish first. */
static int host_to_reserve(const ql_task_scheduler *scheduler, const ql_task_request *request) {
    if (is_suited(scheduler, request, ql_chosen_host(request->preferred)))
        return ql_chosen_host(request->preferred);
    const ql_host_load *hosts = scheduler->hosts.items;
    int best = -1;
    for (int host = 0; (size_t)host < scheduler->hosts.count; host++)
        if (is_suited(scheduler, request, host) &&
            (best < 0 || free_cores(&hosts[host]) > free_cores(&hosts[best])))
            best = host;
    return best;
}

/* The earliest request that can start although the oldest cannot, or NULL. */
static ql_task_request *backfill(ql_task_scheduler *scheduler, const ql_task_request *oldest, int *host) {
    if (scheduler->blocked_order != oldest->order) {
        scheduler->blocked_order = oldest->order;
        scheduler->overtaken = 0;
        scheduler->reserved = (ql_host_choice){0};
    }
    bool has_waited = scheduler->overtaken >= oldest->needs.cores;
    if (has_waited && !is_suited(scheduler, oldest, ql_chosen_host(scheduler->reserved)))
        scheduler->reserved = ql_choose_host(host_to_reserve(scheduler, oldest));
    ql_task_request *chosen = NULL;
    queue *each;
    LIST_FOREACH(each, &scheduler->queues, entry) {
        ql_task_request *first = TAILQ_FIRST(&each->requests);
        if (first == oldest || each->large_hosts == 0 || (chosen && comes_before(chosen, first)))
            continue;
        int found = find_host(scheduler, first, oldest);
        if (found >= 0) {
            chosen = first;
            *host = found;
        }
    }
    scheduler->overtaken += chosen && !has_waited;
    return chosen;
}

/* ---- Grants ---- */

static ql_grant occupy(ql_task_scheduler *scheduler, int host, ql_needs needs) {
    ql_host_load *load = &scheduler->hosts.items[host];
    ql_grant grant = {.host = host, .cores = needs.cores};
    for (int i = 0; i < needs.gpus; i++) {
        uint64_t lowest_free = ~load->gpus & (load->gpus + 1);
        grant.gpus |= lowest_free;
        load->gpus |= lowest_free;
    }
    load->shares += grant.cores == 0;
    load->cores += grant.cores;
    scheduler->sized_grants += grant.cores || grant.gpus;
    return grant;
}

ql_task_request *ql_task_scheduler_next(ql_task_scheduler *scheduler, ql_grant *grant) {
    ql_task_request *chosen = scheduler->idle_nodes > 0 ? ql_task_scheduler_oldest(scheduler) : NULL;
    if (!chosen)
        return NULL;
    int host = find_host(scheduler, chosen, chosen);
    if (host < 0 && !(chosen = backfill(scheduler, chosen, &host)))
        return NULL;
    ql_task_scheduler_remove(scheduler, chosen);
    scheduler->next_host = (size_t)host + 1;
    *grant = occupy(scheduler, host, chosen->needs);
    return chosen;
}

ql_grant ql_task_scheduler_take_share(ql_task_scheduler *scheduler, int host) {
    return occupy(scheduler, host, (ql_needs){0});
}

void ql_task_scheduler_release(ql_task_scheduler *scheduler, ql_grant grant) {
    ql_host_load *load = &scheduler->hosts.items[grant.host];
    load->shares -= grant.cores == 0;
    load->cores -= grant.cores;
    load->gpus &= ~grant.gpus;
    scheduler->sized_grants -= grant.cores || grant.gpus;
}
