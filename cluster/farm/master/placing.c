/* The task scheduler chooses a task and a host. This file chooses the node, and how many tasks go with it. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* How many watched tasks a node may get at once, or 0 unless they are known to be quick.
 *
 * Quick tasks end first, so the mean is too low at the start of a run: a few candidates may have failed at
 * once while the others take an hour. Batches therefore grow only with the tasks that have been timed. */
static size_t quick_batch_size(const ql_farm *farm) {
    enum { TIMED_FOR_EACH_NODE = 4 };
    size_t trusted = farm->watched_timed / (TIMED_FOR_EACH_NODE * (size_t)farm->ready_count);
    size_t fitting = farm->watched_ns ? (size_t)(QL_SHORT_BATCH_NS / farm->watched_ns) : 0;
    return fitting < trusted ? fitting : trusted;
}

/* `first` has left the scheduler. The batch is at most an equal share for each of the `claimants`. */
static ql_status send_share(ql_farm *farm, int node, ql_tracked_task *first, size_t claimants) {
    size_t quick = quick_batch_size(farm), share = ql_divide_up(farm->scheduler.waiting + 1, claimants);
    return ql_send_scheduled(farm, node, first, quick < 1 ? 1 : quick < share ? quick : share);
}

ql_status ql_place_ahead(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    size_t ready = (size_t)farm->ready_count;
    if (member->batch_count != 1 || !member->batches[0].returnable || quick_batch_size(farm) == 0 ||
        farm->scheduler.waiting < ready + (size_t)farm->scheduler.idle_nodes)
        return QL_OK;
    ql_tracked_task *first = ql_next_follower(farm, member->host);
    if (!first)
        return QL_OK;
    ql_task_scheduler_remove(&farm->scheduler, &first->request);
    return send_share(farm, node, first, ready);
}

/* The host must have an idle node. Its nodes take turns, but GPUs go to one that had them last or has had
 * none, since a program that stays on a node must start again when they change. */
static int find_idle_node(ql_farm *farm, ql_grant grant) {
    ql_member_host *host = &farm->hosts.items[grant.host];
    int without_gpus = -1;
    for (size_t i = 0; grant.gpus && i < host->nodes.count; i++) {
        const ql_member *member = &farm->members[host->nodes.items[i]];
        if (member->idle && member->grant.gpus == grant.gpus)
            return host->nodes.items[i];
        without_gpus = member->idle && !member->grant.gpus ? host->nodes.items[i] : without_gpus;
    }
    if (without_gpus >= 0)
        return without_gpus;
    for (;;) {
        int node = host->nodes.items[host->turn++ % host->nodes.count];
        if (farm->members[node].idle)
            return node;
    }
}

/* The backlog's tasks have one request between them, which goes to the back of the queue after each batch. So
 * they neither starve a wide task nor are starved. */
static ql_status queue_backlog_turn(ql_farm *farm) {
    if (farm->backlog.waiting == 0)
        ql_task_scheduler_remove(&farm->scheduler, &farm->backlog_turn);
    if (farm->backlog.waiting == 0 || farm->backlog_turn.queue)
        return QL_OK;
    farm->backlog_turn = (ql_task_request){0};
    return ql_task_scheduler_add(&farm->scheduler, &farm->backlog_turn);
}

static ql_status send_granted(ql_farm *farm, ql_task_request *request, ql_grant grant) {
    if (request != &farm->backlog_turn && ((ql_tracked_task *)request)->is_held)
        ql_task_scheduler_swap_gpus(&farm->scheduler, &grant, ((ql_tracked_task *)request)->held_gpus);
    int node = find_idle_node(farm, grant);
    ql_member *member = &farm->members[node];
    member->grant = grant;
    member->has_grant = true;
    size_t claimants = (size_t)farm->scheduler.idle_nodes;
    if (request == &farm->backlog_turn) {
        /* Under equal shares the backlog has watched tasks too. */
        size_t wanted = farm->settings.equal_shares ? 1 : ql_balanced_batch_size(farm, member, claimants);
        return ql_send_from_backlog(farm, node, wanted);
    }
    QL_TRY(send_share(farm, node, (ql_tracked_task *)request, claimants));
    return ql_list_append(&farm->just_fed, node);
}

ql_status ql_place_tasks(ql_farm *farm) {
    farm->just_fed.count = 0;
    while (ql_scheduler_is_in_charge(farm)) {
        QL_TRY(queue_backlog_turn(farm));
        ql_grant grant;
        ql_task_request *request = ql_task_scheduler_next(&farm->scheduler, &grant);
        if (!request)
            break;
        QL_TRY(send_granted(farm, request, grant));
    }
    for (size_t i = 0; i < farm->just_fed.count; i++)
        QL_TRY(ql_place_ahead(farm, farm->just_fed.items[i]));
    if (!ql_scheduler_is_in_charge(farm))
        ql_task_scheduler_remove(&farm->scheduler, &farm->backlog_turn);
    return QL_OK;
}
