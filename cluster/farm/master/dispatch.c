/* Shares out the tasks in the backlog's queues, unless the task scheduler is in charge. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* Less work than this is over before another thread could have begun it. */
#define LEAST_WORK_FOR_A_THREAD_NS (50 * QL_MICROSECOND)

/* ---- Equal shares ---- */

static ql_status send_portion(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    while (member->portion > 0 && member->batch_count < QL_BATCHES_AT_ONCE) {
        QL_TRY(ql_send_from_backlog(farm, node, member->portion));
        size_t sent = member->batches[member->batch_count - 1].tasks.count;
        member->portion -= sent;
        farm->portioned -= sent;
    }
    return QL_OK;
}

/* A portion that was sent stays with its node. So none is dealt while orphans are being attached again, or
 * they would get no share. */
static bool is_healing(const ql_farm *farm) {
    return farm->ready_count < farm->begun_count;
}

static ql_status deal_portions(ql_farm *farm) {
    size_t fresh = farm->backlog.waiting - farm->portioned;
    if (fresh == 0 || farm->ready_count == 0 || is_healing(farm))
        return QL_OK;
    size_t each = fresh / (size_t)farm->ready_count;
    for (size_t extra = fresh % (size_t)farm->ready_count; extra > 0;) {
        farm->next_extra = (farm->next_extra + 1) % farm->member_count;
        if (farm->members[farm->next_extra].state == QL_MEMBER_READY) {
            farm->members[farm->next_extra].portion++;
            extra--;
        }
    }
    farm->portioned += fresh;
    /* The farthest nodes first and the master last: their portions take longest to arrive. */
    for (int node = farm->member_count - 1; node >= 0; node--) {
        if (farm->members[node].state == QL_MEMBER_READY) {
            farm->members[node].portion += each;
            QL_TRY(send_portion(farm, node));
        }
    }
    return QL_OK;
}

/* ---- Balanced shares ---- */

static ql_status send_ahead(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    size_t ready = (size_t)farm->ready_count;
    bool worthwhile = member->host != 0 && farm->task_ns > 0 && farm->task_ns <= QL_LONG_TASK_NS;
    if (!worthwhile || member->batch_count != 1 || member->batches[0].scheduled ||
        farm->backlog.waiting < ready + (size_t)farm->line_length)
        return QL_OK;
    return ql_send_from_backlog(farm, node, ql_balanced_batch_size(farm, member, ready));
}

/* Where nodes only share one host's threads, a little work is quickest in one batch for each thread, or in
 * just one. The nodes then take turns. */
static size_t count_worth_feeding(const ql_farm *farm) {
    size_t in_line = (size_t)farm->line_length, threads = (size_t)ql_thread_count();
    if (!farm->shares_threads || farm->task_ns == 0 || farm->task_ns >= QL_SHORT_LOCAL_BATCH_NS)
        return in_line;
    size_t work_ns = farm->backlog.waiting * (size_t)farm->task_ns;
    size_t ways = work_ns / LEAST_WORK_FOR_A_THREAD_NS;
    if (ways > threads)
        ways = ql_divide_up(work_ns, threads * QL_SHORT_LOCAL_BATCH_NS) * threads;
    return ways < 1 ? 1 : ways < in_line ? ways : in_line;
}

static ql_status feed_line(ql_farm *farm) {
    int first_fed = farm->first_in_line, fed = 0;
    size_t claimants = count_worth_feeding(farm);
    for (; farm->line_length > 0 && farm->backlog.waiting > 0; farm->line_length--, fed++) {
        int node = farm->first_in_line;
        ql_member *member = &farm->members[node];
        farm->first_in_line = member->next_in_line;
        member->in_line = false;
        /* Since it joined the line, it may have gone out of touch or got a task from the scheduler. */
        if (member->idle)
            QL_TRY(ql_send_from_backlog(farm, node, ql_balanced_batch_size(farm, member, claimants)));
        claimants -= claimants > 1;
    }
    for (int node = first_fed; fed > 0; fed--, node = farm->members[node].next_in_line)
        if (farm->members[node].state == QL_MEMBER_READY)
            QL_TRY(send_ahead(farm, node));
    return QL_OK;
}

static void join_line(ql_farm *farm, int node) {
    if (farm->members[node].in_line)
        return;
    farm->members[node].in_line = true;
    if (farm->line_length++ == 0)
        farm->first_in_line = node;
    else
        farm->members[farm->last_in_line].next_in_line = node;
    farm->last_in_line = node;
}

/* ---- Working alone ---- */

void ql_farm_work_alone(ql_farm *farm, bool alone) {
    farm->works_alone = alone && farm->shares_threads && !farm->settings.equal_shares;
}

ql_time ql_farm_task_time(const ql_farm *farm) {
    return farm->task_ns;
}

/* The master hears nothing while it computes, so the tasks must be known to be short. */
static bool is_for_master(const ql_farm *farm) {
    return farm->works_alone && farm->task_ns > 0 && farm->task_ns <= QL_SHORT_BATCH_NS &&
           farm->tracked.count == 0;
}

/* Node 0 keeps its place in the line. */
static ql_status feed_master(ql_farm *farm) {
    if (!farm->members[0].idle)
        return QL_OK;
    size_t fitting = (size_t)(QL_SHORT_BATCH_NS / farm->task_ns), waiting = farm->backlog.waiting;
    farm->station->diverts_batch = true;
    ql_status status = ql_send_from_backlog(farm, 0, fitting < waiting ? fitting : waiting);
    farm->station->diverts_batch = false;
    return status;
}

/* ---- Any of them ---- */

ql_status ql_dispatch_to(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    if (member->state != QL_MEMBER_READY)
        return QL_OK;
    if (!farm->settings.equal_shares && member->batch_count == 0) {
        join_line(farm, node);
        return QL_OK;
    }
    if (ql_scheduler_is_in_charge(farm))
        return ql_place_ahead(farm, node);
    return farm->settings.equal_shares ? send_portion(farm, node) : send_ahead(farm, node);
}

ql_status ql_dispatch(ql_farm *farm) {
    if (farm->settled)
        return QL_OK;
    if (ql_scheduler_is_in_charge(farm)) {
        ql_members_withdraw_portions(farm);
        QL_TRY(ql_place_tasks(farm));
    }
    if (farm->backlog.waiting == 0 || ql_scheduler_is_in_charge(farm))
        return QL_OK;
    if (is_for_master(farm))
        return feed_master(farm);
    return farm->settings.equal_shares ? deal_portions(farm) : feed_line(farm);
}
