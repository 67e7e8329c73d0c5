/* Answers to progress, and its flow control. A node counts the bytes that it has ever sent, and the master
 * tells it how far that count may go. The limit moves only as the caller collects, so a caller that is slow
 * or busy slows the senders. */
#include "farm/master/master.h"

/* The nodes share one allowance, so that the root and the hosts on the way need no more memory for a thousand
 * senders than for ten, apart from the one message that each may always send. */
enum { BYTES_FOR_ALL = 16 << 20, MOST_BYTES_FOR_ONE = 2 << 20 };

static uint64_t window_of(const ql_farm *farm) {
    uint64_t share = BYTES_FOR_ALL / (uint64_t)farm->live_count;
    return share < MOST_BYTES_FOR_ONE ? share : MOST_BYTES_FOR_ONE;
}

ql_status ql_credit_send(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    if (member->state != QL_MEMBER_READY || member->progress_limit == 0)
        return QL_OK;
    ql_writer writer = {0}, cargo = {0};
    ql_members_address(farm, node, QL_FARM_CREDIT, &writer);
    ql_credit credit = {member->epoch, member->last_report, member->progress_limit};
    ql_put_raw(&writer, &credit, sizeof credit);
    return ql_members_send(farm, &writer, &cargo);
}

/* A node that is out of touch asks again once it has been greeted. */
ql_status ql_farm_reply(ql_farm *farm, const ql_task_result *question, const void *data, size_t size) {
    if (farm->members[question->node].state != QL_MEMBER_READY)
        return QL_OK;
    ql_writer writer = {0}, cargo = {0};
    ql_members_address(farm, question->node, QL_FARM_REPLY, &writer);
    ql_put_raw(&writer, &(ql_reply_head){question->question}, sizeof(ql_reply_head));
    ql_put_bytes(&writer, data, size);
    return ql_members_send(farm, &writer, &cargo);
}

ql_status ql_credit_collected(ql_farm *farm) {
    for (const ql_task_result *result = farm->collected.results.items; farm->progress_pending > 0; result++) {
        if (result->event != QL_TASK_PROGRESS)
            continue;
        farm->progress_pending--;
        ql_member *member = &farm->members[result->node];
        member->progress_collected += ql_progress_cost(result->size);
        if (member->progress_collected + window_of(farm) / 2 < member->progress_limit)
            continue;
        member->progress_limit = member->progress_collected + window_of(farm);
        QL_TRY(ql_credit_send(farm, result->node));
    }
    return QL_OK;
}
