#include "search/master.h"

#include "search/step_traffic.h"

#include <quadlink/internal/pace.h>

static ql_status handle_request(void *context, ql_run_request request, bool *granted) {
    ql_master *master = context;
    if (request.kind == QL_REQUEST_CANCEL)
        return ql_blame_cancel(&master->blame, request.id, granted);
    if (!master->stopping && master->blame.running > 0)
        ql_blame_say(&master->blame, "asked to stop; waiting for the evaluations under way, %zu in all",
                     master->blame.running);
    *granted = master->stopping = true;
    return QL_OK;
}

/* Only expensive trials are worth waiting for, and only they count as running. */
static bool has_work_under_way(const ql_master *master) {
    return master->blame.running > 0 || ql_farm_is_taking_back(master->farm);
}

static ql_status wind_down(const ql_master *master) {
    return has_work_under_way(master) ? ql_farm_cancel_unstarted(master->farm) : QL_CANCELLED;
}

static ql_status tick(ql_master *master) {
    if (master->callbacks->serve)
        QL_TRY(master->callbacks->serve(master->callbacks->context, handle_request, master));
    if (master->stopping && !has_work_under_way(master))
        return QL_CANCELLED;
    QL_TRY(ql_blame_update_root(&master->blame));
    /* Working out the progress may visit every trial that is out, so with very many it is done less often. */
    enum { TRIALS_FOR_A_TICK = 8192 };
    bool is_wide = ql_job_goes_singly(master->job) && !atomic_load(&master->job->interrupted);
    if (is_wide && master->ticks_unshown++ < ql_study_look(master->study).out / TRIALS_FOR_A_TICK)
        return QL_OK;
    master->ticks_unshown = 0;
    QL_TRY(ql_allocations_tend(&master->blame, master->stopping));
    ql_search_progress progress = ql_study_progress(master->study);
    char waiting[256];
    ql_blame_describe_wait(&master->blame, waiting, sizeof waiting);
    QL_TRY(ql_activity_post(master, &progress, waiting));
    return master->callbacks->tick(master->callbacks->context, &progress, waiting);
}

ql_status ql_master_await_nodes(ql_master *master) {
    ql_status status;
    while ((status = ql_farm_await_nodes(master->farm, ql_after(QL_TICK_NS))) == QL_TIMEOUT)
        if ((status = tick(master)) != QL_OK)
            break;
    master->now = ql_now();
    ql_blame_set_clock(&master->blame, master->now);
    master->started = master->now - master->accounts->earlier_ns;
    return status;
}

void ql_master_free_blob_lists(ql_master *master) {
    while (master->blob_lists.count > 0)
        free((void *)master->blob_lists.items[--master->blob_lists.count]);
}

static ql_status add_later_job(ql_master *master, ql_task *task) {
    task->kind += (uint16_t)(master->job->phase * QL_TASK_PHASE_STEP);
    if (task->blob_count++ == 0) {
        task->blobs = &master->later_job;
        return QL_OK;
    }
    if (master->unended == 0)
        ql_master_free_blob_lists(master);
    QL_TRY(ql_list_reserve(&master->blob_lists, 1));
    ql_blob **blobs = (ql_blob **)calloc(task->blob_count, sizeof *blobs);
    if (!blobs)
        return ql_out_of_memory();
    for (size_t i = 0; i < task->blob_count; i++)
        blobs[i] = i + 1 < task->blob_count ? task->blobs[i] : master->later_job;
    task->blobs = master->blob_lists.items[master->blob_lists.count++] = blobs;
    return QL_OK;
}

ql_status ql_master_submit(ql_master *master, ql_task task) {
    QL_TRY(master->later_job ? add_later_job(master, &task) : QL_OK);
    QL_TRY(ql_farm_submit(master->farm, &task));
    master->unended++;
    return QL_OK;
}

ql_status ql_master_drain(ql_master *master) {
    QL_TRY(master->unended > 0 ? ql_farm_cancel_all(master->farm) : QL_OK);
    for (size_t count; master->unended > 0; master->unended -= count) {
        ql_task_result *results;
        QL_TRY(ql_farm_collect(master->farm, &results, &count, QL_FOREVER));
    }
    return QL_OK;
}

void ql_master_read_clock(ql_master *master) {
    master->now = ql_now();
    ql_study_set_clock(master->study, master->now - master->started,
                       master->hosts_lost_earlier + (uint64_t)ql_farm_hosts_lost(master->farm));
}

static ql_status pass_on_files(const ql_master *master, const ql_task_result *results, size_t count) {
    const ql_search_callbacks *callbacks = master->callbacks;
    for (const ql_task_result *each = results; each < results + count; each++) {
        if (each->event != QL_TASK_PROGRESS)
            continue;
        if (master->job->problem->steps && ql_is_step_traffic(each))
            QL_TRY(ql_step_traffic_serve(master->farm, callbacks->step_store, each));
        else if (callbacks->keep)
            QL_TRY(callbacks->keep(callbacks->context, each->id, ql_reader_of(each->output, each->size)));
    }
    return QL_OK;
}

/* Where results come thick and fast, from quick evaluations or from many nodes, most pauses only journal
 * them. The rest is done seldom, and while the nodes are busy. */
static ql_status pause_for_records(ql_master *master) {
    enum { MANY_NODES = 64 };
    const ql_time seldom_ns = 20 * QL_MILLISECOND;
    const ql_search_callbacks *callbacks = master->callbacks;
    bool is_brisk = master->blame.is_quick || master->blame.running >= MANY_NODES;
    if (is_brisk && !master->simulated && !master->stopping) {
        if (master->now < master->next_pause)
            return callbacks->brief_pause(callbacks->context);
        master->next_pause = master->now + seldom_ns;
        QL_TRY(ql_farm_send_now(master->farm));
    }
    QL_TRY(callbacks->pause(callbacks->context, master->now - master->started));
    if (!callbacks->is_saved || callbacks->is_saved(callbacks->context))
        ql_farm_note_saved(master->farm);
    return QL_OK;
}

ql_status ql_master_collect(ql_master *master, ql_task_result **results, size_t *count) {
    const ql_search_callbacks *callbacks = master->callbacks;
    /* When a tick comes must change nothing on a simulated machine's clock. */
    ql_time now = master->simulated ? ql_real_now() : master->now;
    QL_TRY(callbacks->pause ? pause_for_records(master) : QL_OK);
    if (now >= master->next_tick) {
        QL_TRY(tick(master));
        master->next_tick = now + QL_TICK_NS;
    }
    QL_TRY(master->stopping ? wind_down(master) : QL_OK);
    ql_time deadline = master->simulated ? QL_FOREVER : master->next_tick;
    ql_time left = master->job->stop.time_ns - (master->now - master->started);
    if (left > 0 && left < deadline - master->now)
        deadline = master->now + left;
    ql_time due = master->stopping ? QL_FOREVER : ql_blame_due(&master->blame);
    if (master->has_more_to_ask && !master->stopping)
        due = master->now;
    ql_status status = ql_farm_collect(master->farm, results, count, due < deadline ? due : deadline);
    ql_master_read_clock(master);
    ql_blame_set_clock(&master->blame, master->now);
    QL_TRY(status == QL_TIMEOUT ? QL_OK : status);
    master->unended -= master->job->problem->expensive ? 0 : *count;
    return master->job->problem->expensive && *count > 0 ? pass_on_files(master, *results, *count) : QL_OK;
}
