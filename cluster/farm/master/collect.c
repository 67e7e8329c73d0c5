#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/pace.h>

static size_t results_of(const ql_farm *farm, ql_task_result **results) {
    *results = (ql_task_result *)farm->results.data;
    return farm->results.size / sizeof **results;
}

ql_status ql_farm_claim(ql_farm *farm, ql_task_result *result, ql_blob *copy) {
    if (!result->product_id || result->product || copy->id)
        return ql_fail(QL_MISUSE, "only a product that is on another host can be claimed, and only once");
    copy->id = result->product_id;
    result->product = copy;
    return ql_ledger_record(&farm->ledger, copy, farm->members[result->node].host);
}

static ql_status forget_results(ql_farm *farm) {
    ql_task_result *results;
    size_t count = results_of(farm, &results);
    farm->results.size = 0;
    ql_message_free(farm->report);
    farm->report = NULL;
    for (size_t i = 0; i < count; i++)
        if (results[i].product_id && !results[i].product)
            QL_TRY(
                ql_ledger_discard(&farm->ledger, results[i].product_id, farm->members[results[i].node].host));
    return QL_OK;
}

/* The ledger keeps the product alive for the caller. */
static ql_status find_local_product(ql_farm *farm, ql_task_result *result) {
    result->product = ql_site_fetch(farm->ledger.root, result->product_id);
    if (!result->product)
        return ql_fail(QL_INVALID, "node %d reports a product that it does not have", result->node);
    ql_status status = ql_ledger_record(&farm->ledger, result->product, 0);
    ql_blob_release(result->product);
    return status;
}

static ql_status decode_results(ql_farm *farm, int node, ql_reader *body, size_t count) {
    ql_member *member = &farm->members[node];
    ql_task_result *results = ql_put_space(&farm->results, count * sizeof *results);
    if (!results)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        uint32_t word = ql_get_u32(body), size = word & ~QL_HAS_PRODUCT;
        results[i] = (ql_task_result){.id = ql_backlog_finish(&farm->backlog, &member->batches[0].tasks),
                                      .output = ql_get_raw(body, size),
                                      .size = size,
                                      .node = node};
        if (word & QL_HAS_PRODUCT)
            results[i].product_id = ql_get_u64(body);
    }
    QL_TRY(ql_reader_status(body, "a report"));
    for (size_t i = 0; i < count && member->host == 0; i++)
        if (results[i].product_id)
            QL_TRY(find_local_product(farm, &results[i]));
    return QL_OK;
}

static void learn_task_time(ql_farm *farm, ql_time work, size_t count) {
    ql_time each = work / (ql_time)count + 1;
    farm->task_ns = farm->task_ns ? farm->task_ns + (each - farm->task_ns) / 4 : each;
}

static ql_status accept_report(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_report_head head;
    ql_get_into(body, &head, sizeof head);
    QL_TRY(ql_reader_status(body, "a report"));
    /* Any other is a repeat, or follows one that was lost and will be repeated after it. */
    if (head.number != member->last_report + 1)
        return QL_OK;
    if (member->batch_count == 0 || head.count > member->batches[0].tasks.count)
        return ql_fail(QL_INVALID, "node %d reports tasks that it was not given", node);
    member->last_report = head.number;

    if (head.count == 0) {
        ql_dispatch_take_back(farm, member->host, &member->batches[0]);
    } else {
        QL_TRY(decode_results(farm, node, body, head.count));
        learn_task_time(farm, head.tally.compute_ns - member->tally.compute_ns, head.count);
    }
    member->evaluations += head.evaluations;
    member->tally = head.tally;
    if (member->batches[0].tasks.count > 0)
        return QL_OK;
    member->batch_count--;
    memmove(member->batches, member->batches + 1, (size_t)member->batch_count * sizeof *member->batches);
    return ql_dispatch_to(farm, node);
}

static ql_status accept_account(ql_farm *farm, int node, ql_reader *body) {
    ql_get_into(body, &farm->members[node].tally, sizeof(ql_tally));
    farm->members[node].audited = true;
    return ql_reader_status(body, "an account");
}

static ql_status accept_failure(int node, ql_reader *body) {
    ql_status status = (ql_status)ql_get_u32(body);
    const char *text = ql_get_text(body);
    /* The caller of collect gives these three a meaning of its own. */
    if (status == QL_OK || status == QL_TIMEOUT || status == QL_CANCELLED)
        status = QL_FAILED;
    return ql_fail(status, "node %d: %s", node, text);
}

static ql_status accept_event(ql_farm *farm, ql_reader *body) {
    ql_cluster_event event;
    ql_get_into(body, &event, sizeof event);
    return ql_heal(farm, &event);
}

static ql_status accept_message(ql_farm *farm, ql_message *message) {
    ql_reader body;
    const ql_envelope *envelope = ql_unseal(message, &body);
    if (!envelope || envelope->node >= (uint32_t)farm->member_count)
        return ql_fail(QL_INVALID, "a message came from a node that is not in the run");
    int node = (int)envelope->node;
    if (farm->members[node].state == QL_MEMBER_LOST)
        return QL_OK; /* its tasks have gone to others */
    switch (envelope->kind) {
    case QL_FARM_EVENT:
        return accept_event(farm, &body);
    case QL_FARM_WELCOME:
        return ql_members_welcome(farm, node, &body);
    case QL_FARM_REPORT:
        return farm->settled ? QL_OK : accept_report(farm, node, &body);
    case QL_FARM_ACCOUNT:
        return accept_account(farm, node, &body);
    default:
        return accept_failure(node, &body);
    }
}

/* Encoding and decoding are node 0's communication. */
static ql_status accept_and_dispatch(ql_farm *farm, ql_message *message) {
    ql_time start = ql_work_clock();
    ql_status status = message ? accept_message(farm, message) : QL_OK;
    /* A sweep must not take a product that the caller has yet to see. */
    if (status == QL_OK && farm->results.size == 0)
        status = ql_ledger_sweep(&farm->ledger);
    if (status == QL_OK)
        status = ql_dispatch(farm);
    farm->station->communicate_ns += ql_work_clock() - start;
    return status;
}

ql_status ql_farm_step(ql_farm *farm, ql_time deadline) {
    QL_TRY(forget_results(farm));
    if (farm->backlog.waiting > 0)
        QL_TRY(accept_and_dispatch(farm, NULL));
    void *message;
    QL_TRY(ql_mailbox_take(farm->inbox, &message, deadline));
    farm->report = message;
    return accept_and_dispatch(farm, message);
}

ql_status ql_farm_collect(ql_farm *farm, ql_task_result **results, size_t *count, ql_time deadline) {
    *count = 0;
    do
        QL_TRY(ql_farm_step(farm, deadline));
    while (farm->results.size == 0);
    *count = results_of(farm, results);
    return QL_OK;
}
