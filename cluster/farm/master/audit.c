#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/stopwatch.h>

#include <stdlib.h>

/* A node that has not answered by then is given the figures of its last report. */
#define AUDIT_PATIENCE_NS (2 * QL_SECOND)

void ql_farm_add_computing(ql_farm *farm, ql_time work) {
    farm->own_work_ns += work;
}

static ql_status ask_for_accounts(ql_farm *farm) {
    for (int node = 0; node < farm->member_count; node++) {
        ql_member *member = &farm->members[node];
        member->audited = member->state != QL_MEMBER_READY;
        if (member->audited)
            continue;
        ql_writer writer = {0}, cargo = {0};
        ql_members_address(farm, node, QL_FARM_AUDIT, &writer);
        QL_TRY(ql_members_send(farm, &writer, &cargo));
    }
    return QL_OK;
}

static void await_accounts(ql_farm *farm) {
    ql_stopwatch watch = ql_stopwatch_start();
    for (int node = 0; node < farm->member_count; node++) {
        while (!farm->members[node].audited && farm->members[node].state == QL_MEMBER_READY) {
            ql_status status = ql_farm_step(farm, ql_stopwatch_next(&watch, AUDIT_PATIENCE_NS));
            bool has_time = ql_stopwatch_read(&watch) < AUDIT_PATIENCE_NS;
            if (status != QL_OK && !(status == QL_TIMEOUT && has_time))
                return;
        }
    }
}

static ql_node_account account_of(const ql_farm *farm, int node, ql_time end) {
    const ql_member *member = &farm->members[node];
    ql_node_account account = {.id = node,
                               .host = member->host,
                               .evaluations = member->evaluations,
                               .compute_ns = member->tally.compute_ns + (node == 0 ? farm->own_work_ns : 0),
                               .communicate_ns = member->tally.communicate_ns,
                               .bytes_sent = member->tally.bytes_sent,
                               .bytes_received = member->tally.bytes_received,
                               .parent = member->parent >= 0 ? member->parent : member->former_parent};
    if (member->state == QL_MEMBER_LOST) {
        account.fate = member->took_leave ? QL_NODE_LEFT : QL_NODE_LOST;
        account.gone_ns = member->left > farm->members[0].joined ? member->left - farm->members[0].joined : 0;
    }
    /* A node's processes may run side by side on several threads, so its busy time can pass its whole time.
     */
    if (member->state == QL_MEMBER_LOST && member->left < end)
        end = member->left;
    ql_time idle =
        (member->has_begun ? end - member->joined : 0) - account.compute_ns - account.communicate_ns;
    account.idle_ns = idle > 0 ? idle : 0;
    return account;
}

ql_status ql_farm_settle(ql_farm *farm, ql_node_account **accounts, size_t *count) {
    ql_time end = ql_now();
    farm->settled = true;
    QL_TRY(ask_for_accounts(farm));
    await_accounts(farm);
    *accounts = calloc((unsigned)farm->member_count, sizeof **accounts);
    if (!*accounts)
        return ql_out_of_memory();
    *count = (size_t)farm->member_count;
    for (int node = 0; node < farm->member_count; node++)
        (*accounts)[node] = account_of(farm, node, end);
    return QL_OK;
}
