#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/pace.h>

static ql_status accept_account(ql_farm *farm, int node, ql_reader *body) {
    ql_get_into(body, &farm->members[node].tally, sizeof(ql_tally));
    farm->members[node].audited = true;
    return ql_reader_status(body, "an account");
}

static ql_status accept_failure(int node, ql_reader *body) {
    ql_status status = (ql_status)ql_get_u32(body);
    const char *text = ql_get_text(body);
    /* From collect, these three would mean success, its deadline and the master's own cancellation. */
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
    if (!envelope || envelope->node >= (uint32_t)farm->next_id)
        return ql_fail(QL_INVALID, "a message came from a node that is not in the run");
    int node = ql_members_find(farm, (int)envelope->node);
    if (node < 0 || farm->members[node].state == QL_MEMBER_LOST)
        return QL_OK; /* its tasks have gone to others */
    switch (envelope->kind) {
    case QL_FARM_EVENT:
        return accept_event(farm, &body);
    case QL_FARM_WELCOME:
        QL_TRY(ql_accept_welcome(farm, node, &body));
        return ql_can_greet_more(farm) ? ql_extend_tree(farm) : QL_OK;
    case QL_FARM_REPORT:
        return farm->settled ? QL_OK : ql_accept_report(farm, node, &body);
    case QL_FARM_PROGRESS:
        return farm->settled ? QL_OK : ql_accept_progress(farm, node, &body);
    case QL_FARM_WAKE:
        return QL_OK;
    case QL_FARM_ACCOUNT:
        return accept_account(farm, node, &body);
    default:
        return accept_failure(node, &body);
    }
}

/* Takes the message over, and keeps it for as long as the events that point into it. */
static ql_status accept_and_keep(ql_farm *farm, ql_message *message) {
    ql_event_list *pending = &farm->pending;
    size_t before = pending->results.count;
    ql_status status = ql_list_reserve(&pending->messages, 1);
    if (status == QL_OK)
        status = accept_message(farm, message);
    if (pending->results.count > before)
        pending->messages.items[pending->messages.count++] = message;
    else
        ql_message_free(message);
    return status;
}

/* The time spent here, mostly in encoding and decoding, counts as node 0's communication. */
static ql_status accept_and_dispatch(ql_farm *farm, ql_message *message) {
    ql_time start = ql_work_clock();
    ql_status status = message ? accept_and_keep(farm, message) : QL_OK;
    /* A sweep would discard a product that the caller has had no chance to take a reference to. */
    if (status == QL_OK && farm->pending.results.count == 0 && farm->collected.results.count == 0)
        status = ql_ledger_sweep(&farm->ledger);
    if (status == QL_OK)
        status = ql_dispatch(farm);
    farm->station->communicate_ns += ql_work_clock() - start;
    return status;
}

static ql_status send_waiting(ql_farm *farm) {
    return farm->backlog.waiting > 0 || farm->scheduler.waiting > 0 ? accept_and_dispatch(farm, NULL) : QL_OK;
}

ql_status ql_farm_send_now(ql_farm *farm) {
    QL_TRY(send_waiting(farm));
    ql_offer_work();
    return QL_OK;
}

static ql_status await_message(ql_farm *farm, ql_time deadline) {
    void *message;
    QL_TRY(farm->station->diverted ? ql_worker_run_diverted(farm->station) : QL_OK);
    ql_status status = ql_mailbox_take(farm->inbox, &message, deadline);
    /* Only ql_post_to_master closes the inbox, when it has no memory for a message. */
    QL_TRY(status == QL_CLOSED ? ql_out_of_memory() : status);
    return accept_and_dispatch(farm, message);
}

ql_status ql_farm_step(ql_farm *farm, ql_time deadline) {
    QL_TRY(send_waiting(farm));
    return await_message(farm, deadline);
}

ql_status ql_farm_await_nodes(ql_farm *farm, ql_time deadline) {
    while (farm->ready_count < farm->live_count)
        QL_TRY(ql_farm_step(farm, deadline));
    ql_time start = ql_now();
    for (int node = 0; node < farm->member_count; node++)
        farm->members[node].joined = start;
    return QL_OK;
}

ql_status ql_farm_collect(ql_farm *farm, ql_task_result **results, size_t *count, ql_time deadline) {
    *count = 0;
    QL_TRY(ql_events_forget_collected(farm));
    do {
        QL_TRY(farm->absences.count > 0 ? ql_absences_tend(farm) : QL_OK);
        QL_TRY(send_waiting(farm));
        if (farm->pending.results.count > 0)
            break;
        QL_TRY(farm->departures.count > QL_REMEMBERED_HOSTS ? ql_departures_forget(farm) : QL_OK);
        QL_TRY(ql_tasks_check_needs(farm));
        bool is_due_first = farm->absences.count > 0 && farm->absences_due < deadline;
        ql_status status = await_message(farm, is_due_first ? farm->absences_due : deadline);
        QL_TRY(status == QL_TIMEOUT && is_due_first ? QL_OK : status);
    } while (farm->pending.results.count == 0);
    ql_event_list emptied = farm->collected;
    farm->collected = farm->pending;
    farm->pending = emptied;
    *results = farm->collected.results.items;
    *count = farm->collected.results.count;
    return farm->progress_pending > 0 ? ql_credit_collected(farm) : QL_OK;
}

/* ---- Waiting for a call ---- */

typedef struct {
    ql_status (*function)(void *arg);
    void *arg;
    ql_mailbox *inbox;
    ql_status status;
    ql_error_slot error;
    atomic_bool ended;
} side_call;

static void make_side_call(void *arg) {
    side_call *call = arg;
    ql_offer_work(); /* the nodes that were just given tasks may be waiting for this thread */
    call->status = call->function(call->arg);
    call->error = ql_error_take();
    call->ended = true;
    ql_writer writer = {0};
    ql_put_upward_envelope(&writer, QL_FARM_WAKE, 0);
    ql_post_to_master(call->inbox, &writer);
}

ql_status ql_farm_meanwhile(ql_farm *farm, ql_status (*call)(void *arg), void *arg) {
    QL_TRY(send_waiting(farm));
    side_call side = {.function = call, .arg = arg, .inbox = farm->inbox};
    ql_group *group = ql_group_new();
    ql_status status = group ? ql_spawn(group, "beside the master", make_side_call, &side) : QL_NO_MEMORY;
    while (status == QL_OK && !side.ended)
        status = await_message(farm, QL_FOREVER);
    /* Freeing the group is a wait, and must not replace the text of the farm's failure. */
    ql_error_slot cause = ql_error_take();
    ql_group_free(group);
    ql_error_restore(status == QL_OK && side.status != QL_OK ? &side.error : &cause);
    ql_error_slot_clear(&side.error);
    ql_error_slot_clear(&cause);
    return status == QL_OK ? side.status : status;
}
