#include "cluster/chores.h"

#include <poll.h>
#include <quadlink/internal/error.h>
#include <stdlib.h>

chore_book chores;

/* ---- On the nodes ---- */

typedef struct {
    atomic_int number, cores;
    _Atomic uint64_t gpus;
} chore_host;

static ql_status open_host(const void *setup, size_t size, void **context) {
    (void)setup, (void)size;
    *context = calloc(1, sizeof(chore_host));
    return *context ? QL_OK : ql_out_of_memory();
}

static ql_status open_node(void *context, int node, void **workspace) {
    (void)node;
    *workspace = context;
    return QL_OK;
}

static void close_node(void *workspace) {
    (void)workspace;
}

static ql_needs offer(void *context, int host) {
    ((chore_host *)context)->number = host;
    return chores.offers[host];
}

static void raise_to(atomic_int *peak, int value) {
    for (int seen = *peak; seen < value && !atomic_compare_exchange_weak(peak, &seen, value);)
        continue;
}

typedef struct {
    const ql_task *task;
    ql_outputs *outputs;
    ql_status status;
} blocking_chore;

static void work_blocking(void *arg) {
    blocking_chore *self = arg;
    const chore_input *input = self->task->input;
    for (uint32_t stage = 0; stage < input->stages && self->status == QL_OK; stage++)
        self->status = ql_output_progress(self->outputs, self->task, &stage, sizeof stage);
    struct pollfd cancellation = {ql_cancel_descriptor(), POLLIN, 0};
    if (input->work && poll(&cancellation, 1, -1) == 1)
        self->status = ql_cancelled() ? QL_CANCELLED : ql_fail(QL_FAILED, "only the descriptor fired");
}

static ql_status send_bulk(const ql_task *task, ql_outputs *outputs, uint32_t stage) {
    QL_TRY(ql_output_await_room(outputs));
    uint32_t *bulk = calloc(1, CHORE_BULK);
    if (!bulk)
        return ql_out_of_memory();
    *bulk = stage;
    chores.list[task->id].bulk_sent++;
    ql_status status = ql_output_progress(outputs, task, bulk, CHORE_BULK);
    free(bulk);
    return status;
}

/* A question has eight bytes, which no stage has, and its answer is its complement. */
static ql_status ask(const ql_task *task, ql_outputs *outputs, uint64_t question) {
    ql_reader answer;
    QL_TRY(ql_output_ask(outputs, task, &question, sizeof question, &answer));
    chores.wrong_answers += ql_get_u64(&answer) != ~question;
    chores.answers++;
    return QL_OK;
}

static ql_status work(const ql_task *task, ql_outputs *outputs) {
    const chore_input *input = task->input;
    for (uint64_t i = 0; i < 2 && input->asks && task->watched; i++)
        QL_TRY(ask(task, outputs, 2 * task->id + i));
    if (input->blocks) {
        blocking_chore call = {task, outputs, QL_OK};
        QL_TRY(ql_blocking(work_blocking, &call));
        return call.status;
    }
    for (uint32_t stage = 0; stage < input->stages; stage++) {
        QL_TRY(ql_sleep(input->work / input->stages));
        QL_TRY(input->bulky ? send_bulk(task, outputs, stage)
                            : ql_output_progress(outputs, task, &stage, sizeof stage));
    }
    return input->stages ? QL_OK : ql_sleep(input->work);
}

static ql_status run_one(chore_host *host, const ql_task *task, ql_outputs *outputs) {
    chore *record = &chores.list[task->id];
    int cores = task->needs.cores ? task->needs.cores : CHORE_CORES_PER_NODE, here = 1 + host->number;
    raise_to(&chores.peak_cores[host->number], atomic_fetch_add(&host->cores, cores) + cores);
    chores.gpu_faults += (atomic_fetch_or(&host->gpus, task->given_gpus) & task->given_gpus) ||
                         __builtin_popcountll(task->given_gpus) != record->task.needs.gpus ||
                         task->given_gpus >> chores.offers[host->number].gpus;
    record->gpus = task->given_gpus;
    record->runs++;
    record->running_on = here;
    /* An interruption leaves this output unended, which the farm must not report. */
    ql_put_u64(ql_output_begin(outputs), task->id);
    ql_status status = work(task, outputs);
    atomic_compare_exchange_strong(&record->running_on, &here, 0);
    record->interruptions += status == QL_CANCELLED;
    host->gpus &= ~task->given_gpus;
    host->cores -= cores;
    if (status == QL_OK)
        ql_output_end(outputs, 1, NULL);
    return status;
}

/* Like the service of a user's program, it stops after a slow task. */
static ql_status run(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    raise_to(&chores.longest_call, (int)count);
    for (size_t i = 0; i < count; i++) {
        QL_TRY(run_one(workspace, &tasks[i], outputs));
        if (((const chore_input *)tasks[i].input)->work > 2 * QL_MILLISECOND)
            break;
    }
    return QL_OK;
}

const ql_service chore_service = {open_host, open_node, run, close_node, free, .offer = offer};

/* ---- On the master ---- */

ql_status submit_chore(ql_farm *farm, ql_task task, chore_input input) {
    if (chores.submitted == MOST_CHORES)
        return ql_fail(QL_FAILED, "too many chores");
    chore *record = &chores.list[chores.submitted];
    record->input.work = input.work;
    record->input.stages = input.stages;
    record->input.blocks = input.blocks;
    record->input.asks = input.asks;
    record->input.bulky = input.bulky;
    task.id = chores.submitted;
    task.input = &record->input;
    task.size = sizeof input;
    record->task = task;
    QL_TRY(ql_farm_submit(farm, &task));
    chores.submitted++;
    return QL_OK;
}

ql_status cancel_chore(ql_farm *farm, size_t id) {
    chores.list[id].cancelled = true;
    chores.cancel_calls++;
    return ql_farm_cancel(farm, id);
}

static bool is_next_stage(chore *record, const ql_task_result *event) {
    uint32_t stage;
    if (event->size != (record->input.bulky ? CHORE_BULK : sizeof stage))
        return false;
    memcpy(&stage, event->output, sizeof stage);
    /* A chore begins again if it shared a service call with one that was cancelled. */
    if (stage == 0 && chores.cancel_calls > 0 && record->interruptions > 0)
        record->stages_seen = 0;
    return stage == record->stages_seen++;
}

static const char *take_ending(chore *record, const ql_task_result *event) {
    record->ended = true;
    record->ending = event->event;
    record->ended_at = ql_now();
    chores.ended++;
    if (event->event == QL_TASK_CANCELLED) {
        if (event->host >= 0 && record->running_on == 1 + event->host)
            chores.left_running[event->host] = true;
        return record->cancelled ? NULL : "was cancelled unasked";
    }
    record->host = event->host;
    if (event->size != sizeof event->id || memcmp(event->output, &event->id, sizeof event->id) != 0)
        return "has the wrong output";
    if (record->task.watched && (!record->started || record->stages_seen != record->input.stages))
        return "finished without its start or all its progress";
    return NULL;
}

/* What is wrong with the event, or NULL. */
static const char *take_event(chore *record, const ql_task_result *event) {
    bool is_ending = event->event == QL_TASK_FINISHED || event->event == QL_TASK_CANCELLED;
    if (record->ended)
        return "came after the ending";
    if (!record->task.watched)
        return is_ending && event->attempt >= 1 ? take_ending(record, event) : "is not for an unwatched task";
    if (event->attempt != record->losses - record->losses_when_submitted + 1)
        return "has the wrong attempt";
    if (record->started && event->host != record->host)
        return "changed host within an attempt";
    if (is_ending)
        return take_ending(record, event);
    if (record->started == (event->event == QL_TASK_STARTED))
        return "is a second start, or came before the start";
    if (event->event == QL_TASK_PROGRESS)
        return is_next_stage(record, event) ? NULL : "is progress out of order";
    record->started = event->event == QL_TASK_STARTED;
    record->started_at = ql_now();
    record->host = event->host;
    record->stages_seen = 0;
    record->losses += event->event != QL_TASK_STARTED;
    if (event->event == QL_TASK_LOST) {
        record->losses_when_submitted = record->losses;
        record->losses_of_host++;
        chores.said_lost[event->host] = true;
    }
    return NULL;
}

ql_status collect_chores(ql_farm *farm, ql_time deadline) {
    ql_task_result *events;
    size_t count;
    QL_TRY(ql_farm_collect(farm, &events, &count, deadline));
    for (size_t i = 0; i < count; i++) {
        uint64_t answer;
        if (events[i].event == QL_TASK_PROGRESS && events[i].size == sizeof answer) {
            memcpy(&answer, events[i].output, sizeof answer);
            answer = ~answer;
            QL_TRY(ql_farm_reply(farm, &events[i], &answer, sizeof answer));
            continue;
        }
        const char *fault = take_event(&chores.list[events[i].id], &events[i]);
        if (fault)
            return ql_fail(QL_FAILED, "event %d of chore %d %s", events[i].event, (int)events[i].id, fault);
        chore *record = &chores.list[events[i].id];
        if (events[i].event != QL_TASK_LOST)
            continue;
        /* The order to cancel it may have come when the farm had let it go already. */
        QL_TRY(ql_farm_submit(farm, &record->task));
        QL_TRY(record->cancelled ? ql_farm_cancel(farm, record->task.id) : QL_OK);
    }
    return QL_OK;
}

ql_status finish_chores(ql_farm *farm, ql_time deadline) {
    while (chores.ended < chores.submitted)
        QL_TRY(collect_chores(farm, deadline));
    return QL_OK;
}

ql_status follow_chores(ql_farm *farm, ql_time deadline) {
    ql_status status;
    while ((status = collect_chores(farm, deadline)) == QL_OK)
        continue;
    return status == QL_TIMEOUT ? QL_OK : status;
}
