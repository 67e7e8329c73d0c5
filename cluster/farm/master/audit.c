#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/stopwatch.h>

#include <stdlib.h>

/* A node that has not answered by then is given the figures of its last report. */
#define AUDIT_PATIENCE_NS (2 * QL_SECOND)

ql_time ql_farm_own_computing(const ql_farm *farm) {
    return farm->own_work_ns;
}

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

ql_status ql_farm_settle(ql_farm *farm, ql_node_account **accounts, size_t *count) {
    ql_time end = ql_now();
    farm->settled = true;
    QL_TRY(ask_for_accounts(farm));
    await_accounts(farm);
    for (int node = 0; node < farm->member_count; node++)
        if (!farm->members[node].audited && farm->members[node].state != QL_MEMBER_LOST)
            ql_cluster_note_straggler(farm->cluster);
    *accounts = calloc((unsigned)farm->member_count + 1, sizeof **accounts);
    if (!*accounts)
        return ql_out_of_memory();
    *count = 0;
    for (int node = 0; node < farm->member_count; node++)
        if (farm->members[node].id >= 0)
            (*accounts)[(*count)++] = ql_account_of(farm, node, end);
    ql_node_account *merged = &farm->merged;
    merged->id = farm->member_count;
    merged->host = (int)farm->hosts.count;
    merged->parent = -1;
    merged->fate = QL_NODE_MERGED;
    if (merged->merged_hosts > 0)
        (*accounts)[(*count)++] = *merged;
    return QL_OK;
}
