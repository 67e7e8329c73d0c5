#include "plan/measured.h"

#include <quadlink/internal/journal.h>

#include <math.h>

/* A trial that has begun and not ended. */
typedef struct {
    uint64_t id;
    size_t step; /* the first that it has not finished */
    bool is_running;
    double started_s, finished_steps_s;
} open_trial;

typedef struct {
    ql_measured_run *run;
    QL_LIST(open_trial) open;
    int64_t generation, gpus_in_use;
} reading;

static ql_status find_trial(reading *self, uint64_t id, open_trial **trial) {
    size_t i = 0;
    while (i < self->open.count && self->open.items[i].id != id)
        i++;
    if (i == self->open.count)
        QL_TRY(ql_list_append(&self->open, (open_trial){.id = id}));
    *trial = &self->open.items[i];
    return QL_OK;
}

static void set_running(reading *self, open_trial *trial, bool is_running) {
    if (trial->step < self->run->step_count)
        self->gpus_in_use += (is_running - trial->is_running) * self->run->steps[trial->step].gpus;
    trial->is_running = is_running;
    if (self->gpus_in_use > self->run->gpus)
        self->run->gpus = self->gpus_in_use;
}

static bool is_a_time(double seconds) {
    return seconds >= 0 && isfinite(seconds);
}

/* A step holds its cores while its files are copied too, which only the time since its start shows. */
static ql_status finish_step(reading *self, open_trial *trial, const ql_event *event) {
    if (event->step < 0 || (uint64_t)event->step >= self->run->step_count || !is_a_time(event->value))
        return ql_fail(QL_INVALID, "the journal has a step that " QL_JOB_FILE " does not list");
    double held_s = trial->is_running ? fmax(event->value, event->seconds - trial->started_s) : event->value;
    set_running(self, trial, false);
    trial->step = (size_t)event->step + 1;
    trial->finished_steps_s += event->value;
    return ql_list_append(&self->run->steps[event->step].finished, held_s);
}

/* The journal may hear of a failure long after it happened, so the trace's time is the one to trust. */
static ql_status end_trial(reading *self, const open_trial *trial, const ql_event *event) {
    ql_measured_run *run = self->run;
    double seconds = event->trace.seconds;
    if (!is_a_time(seconds) || (seconds == 0 && trial->step == 0))
        return QL_OK; /* its result was known, and nothing ran */
    if (run->trials++ == 0 || event->generation > self->generation) {
        self->generation = event->generation;
        run->generations++;
        run->in_latest_generation = 0;
    }
    run->in_latest_generation++;
    bool is_done = event->kind == QL_EVENT_DONE;
    if (trial->step == run->step_count || (is_done && run->has_steps))
        return QL_OK;
    if (seconds >= trial->finished_steps_s)
        seconds -= trial->finished_steps_s;
    ql_seconds_list *times = is_done ? &run->steps[0].finished : &run->steps[trial->step].ended_early;
    return ql_list_append(times, seconds);
}

static ql_status visit(void *a_reading, const ql_event *event) {
    reading *self = a_reading;
    if (!is_a_time(event->seconds))
        return ql_fail(QL_INVALID, "the journal has an event without a valid time");
    self->run->seconds = fmax(self->run->seconds, event->seconds);
    bool starts = event->kind == QL_EVENT_STARTED, ends = ql_event_is_ending(event);
    if (!starts && !ends && event->kind != QL_EVENT_STEP && event->kind != QL_EVENT_VOIDED)
        return QL_OK;
    if (event->kind != QL_EVENT_VOIDED && event->node >= self->run->nodes)
        self->run->nodes = (int64_t)event->node + 1;
    open_trial *trial = NULL;
    QL_TRY(find_trial(self, event->trial.id, &trial));
    if (event->kind == QL_EVENT_STEP)
        return finish_step(self, trial, event);
    set_running(self, trial, starts);
    trial->started_s = event->seconds;
    if (ends) {
        QL_TRY(end_trial(self, trial, event));
        *trial = self->open.items[--self->open.count];
    }
    return QL_OK;
}

ql_status ql_measured_run_read(const char *folder, ql_measured_run *run) {
    reading self = {.run = run};
    bool whole = false; /* a run that is going may be in the middle of an event */
    ql_status status = ql_journal_walk(folder, visit, &self, &whole);
    ql_list_free(&self.open);
    return status;
}

void ql_measured_run_clear(ql_measured_run *run) {
    for (size_t i = 0; i < run->step_count; i++) {
        ql_list_free(&run->steps[i].finished);
        ql_list_free(&run->steps[i].ended_early);
    }
}
