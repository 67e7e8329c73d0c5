#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* The ledger has forgotten a host that is lost, and results may be collected after that. */
static bool is_lost(const ql_farm *farm, const ql_task_result *result) {
    return farm->members[result->node].state == QL_MEMBER_LOST;
}

ql_status ql_farm_claim(ql_farm *farm, ql_task_result *result, ql_blob *copy) {
    if (!result->product_id || result->product || copy->id)
        return ql_fail(QL_MISUSE, "only a product that is on another host can be claimed, and only once");
    copy->id = result->product_id;
    result->product = copy;
    return is_lost(farm, result) ? QL_OK : ql_ledger_record(&farm->ledger, copy, result->host);
}

static void empty(ql_event_list *events) {
    for (size_t i = 0; i < events->messages.count; i++)
        ql_message_free(events->messages.items[i]);
    events->messages.count = events->results.count = 0;
}

ql_status ql_events_forget_collected(ql_farm *farm) {
    const ql_task_result *results = farm->collected.results.items;
    size_t count = farm->collected.results.count;
    empty(&farm->collected);
    for (size_t i = 0; i < count; i++)
        if (results[i].product_id && !results[i].product && !is_lost(farm, &results[i]))
            QL_TRY(ql_ledger_discard(&farm->ledger, results[i].product_id, results[i].host));
    return QL_OK;
}

void ql_events_clear(ql_event_list *events) {
    empty(events);
    ql_list_free(&events->messages);
    ql_list_free(&events->results);
}
