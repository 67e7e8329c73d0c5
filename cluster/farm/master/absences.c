/* A host that is lost may only be cut off, and go on with its tasks. Running them again at once would waste
 * that work, and waiting without end would hold the run up for a machine that has died. So a long task waits
 * about as long as it would take to run again, and at least as long as a cut commonly lasts. A host whose
 * connection closed has most likely died, and otherwise dials again at once. */
#include "farm/master/master.h"

#include <quadlink/internal/units.h>

#include <stdio.h>

enum { TIMEOUTS_OF_A_CUT = 10, LONG_TASKS_IN_A_TIMEOUT = 4 };
#define REDIAL_NS (3 * QL_SECOND)

static ql_time longer_of(ql_time a, ql_time b) {
    return a > b ? a : b;
}

static ql_time shorter_of(ql_time a, ql_time b) {
    return a < b ? a : b;
}

void ql_farm_note_duration(ql_farm *farm, ql_time duration) {
    farm->longest_ns = longer_of(farm->longest_ns, longer_of(duration, 1));
}

bool ql_farm_awaits_hosts(const ql_farm *farm) {
    return farm->absences.count > 0;
}

/* 0 for a task that is not worth waiting for. */
static ql_time patience_for(const ql_farm *farm, const ql_tracked_task *task, bool fell_silent) {
    if (!task || !task->key || !task->started || task->cancelled ||
        (task->request.only.number_from_1 && !task->is_held))
        return 0;
    ql_time timeout = ql_cluster_timeout(farm->cluster), cut = TIMEOUTS_OF_A_CUT * timeout;
    ql_time length = longer_of(farm->longest_ns, ql_now() - task->started_at - (fell_silent ? timeout : 0));
    if (farm->longest_ns > 0 && length < timeout / LONG_TASKS_IN_A_TIMEOUT)
        return 0;
    return shorter_of(fell_silent ? longer_of(cut, length) : shorter_of(cut, REDIAL_NS),
                      ql_cluster_linger(farm->cluster));
}

static void announce(const ql_farm *farm, const ql_cluster_event *loss, const ql_absence *absence) {
    char line[256];
    snprintf(line, sizeof line,
             "waiting up to %s for %s to come back with its running evaluations, %u in all",
             ql_figure_duration((double)(absence->until - ql_now()) / QL_SECOND).text,
             ql_cluster_host_title(farm->cluster, loss->host).text, absence->tasks.count);
    if (farm->settings.say && loss->fell_silent)
        farm->settings.say(farm->settings.context, line);
}

ql_status ql_absence_begin(ql_farm *farm, const ql_cluster_event *loss) {
    if ((size_t)loss->host >= farm->hosts.count)
        return QL_OK;
    QL_TRY(ql_offers_decline(farm, loss->host, true));
    if (loss->kind != QL_HOST_LOST || farm->settled)
        return QL_OK;
    QL_TRY(ql_list_reserve(&farm->absences, 1));
    ql_absence absence = {.host = loss->host, .identity = loss->identity};
    const ql_member_host *host = &farm->hosts.items[loss->host];
    for (size_t i = 0; i < host->nodes.count; i++) {
        ql_member *member = &farm->members[host->nodes.items[i]];
        ql_task_list *tasks = &member->batches[0].tasks;
        ql_tracked_task *task = member->batch_count ? farm->backlog.slots[tasks->first].tracked : NULL;
        ql_time patience = patience_for(farm, task, loss->fell_silent);
        if (patience == 0)
            continue;
        ql_task_list_append(&farm->backlog, &absence.tasks, ql_task_list_take(&farm->backlog, tasks));
        if (task->is_held)
            task->request.only = (ql_host_choice){0};
        farm->taking_back -= task->is_held;
        task->is_held = false;
        task->is_absent = true;
        absence.until = longer_of(absence.until, ql_after(patience));
    }
    if (absence.tasks.count == 0)
        return QL_OK;
    farm->absences.items[farm->absences.count++] = absence;
    farm->absences_due = 0;
    announce(farm, loss, &absence);
    return QL_OK;
}

/* It has yet to be wired and sent the job. */
void ql_absence_note_return(ql_farm *farm, const ql_cluster_event *joining) {
    farm->hosts.items[joining->host].identity = joining->identity;
    for (size_t i = 0; i < farm->absences.count; i++) {
        ql_absence *absence = &farm->absences.items[i];
        if (absence->identity == joining->identity)
            absence->until = longer_of(absence->until, ql_after(3 * ql_cluster_timeout(farm->cluster)));
    }
}

/* Takes a task that is in no list. */
static ql_status end_wait(ql_farm *farm, uint32_t slot, bool host_is_back) {
    ql_tracked_task *task = farm->backlog.slots[slot].tracked;
    task->is_absent = false;
    if (host_is_back && !task->cancelled)
        ql_offers_claim(farm, task);
    ql_task_list alone = {0};
    ql_task_list_append(&farm->backlog, &alone, slot);
    return ql_tasks_requeue(farm, &alone, !host_is_back);
}

/* Those that had stopped waiting for it, or were submitted before it came. */
static ql_status claim_for_waiting_tasks(ql_farm *farm) {
    for (size_t i = 0; farm->scheduler.waiting > 0 && i < farm->tracked.capacity; i++) {
        ql_tracked_task *task = farm->tracked.slots[i].value;
        if (!task || !task->key || !task->request.queue || !ql_id_map_get(&farm->offers, task->key))
            continue;
        ql_task_scheduler_remove(&farm->scheduler, &task->request);
        ql_offers_claim(farm, task);
        QL_TRY(ql_task_scheduler_add(&farm->scheduler, &task->request));
    }
    return QL_OK;
}

ql_status ql_absence_end(ql_farm *farm, int host) {
    for (size_t i = farm->absences.count; i-- > 0;) {
        ql_absence *absence = &farm->absences.items[i];
        if (absence->identity != farm->hosts.items[host].identity)
            continue;
        while (absence->tasks.count > 0)
            QL_TRY(end_wait(farm, ql_task_list_take(&farm->backlog, &absence->tasks), true));
        *absence = farm->absences.items[--farm->absences.count];
    }
    return farm->hosts.items[host].offered.count > 0 ? claim_for_waiting_tasks(farm) : QL_OK;
}

ql_status ql_absences_tend(ql_farm *farm) {
    ql_time now = ql_now();
    if (now < farm->absences_due)
        return QL_OK;
    farm->absences_due = QL_FOREVER;
    for (size_t i = farm->absences.count; i-- > 0;) {
        ql_absence *absence = &farm->absences.items[i];
        for (uint32_t left = absence->tasks.count; left > 0; left--) {
            uint32_t slot = ql_task_list_take(&farm->backlog, &absence->tasks);
            if (now >= absence->until || farm->backlog.slots[slot].tracked->cancelled)
                QL_TRY(end_wait(farm, slot, false));
            else
                ql_task_list_append(&farm->backlog, &absence->tasks, slot);
        }
        if (absence->tasks.count == 0)
            *absence = farm->absences.items[--farm->absences.count];
        else
            farm->absences_due = shorter_of(farm->absences_due, absence->until);
    }
    return QL_OK;
}

void ql_absences_clear(ql_farm *farm) {
    ql_list_free(&farm->absences);
}
