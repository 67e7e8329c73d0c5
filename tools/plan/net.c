/* The net's places are kinds of entry in an object space, and each individual is a process that fires one
 * step after another:
 *
 *     "turn" + `parallel` x "processor"  ->  "turn back",
 *     and after the step's time          ->  `parallel` x "processor" + "done"
 *
 * There is one turn, so two steps never hold half of what each needs. The dispatcher hands it to the step
 * that the queue chooses, and gives the individuals their mutations.
 *
 * Steps start and stop on even nanoseconds, and the dispatcher acts on the odd one after. It has then heard
 * of all that stopped together, and takes them in order of individual, so that no figure depends on the order
 * in which the runtime happens to run processes. */
#include "plan/net.h"

#include "plan/queue.h"

#include <quadlink/objects.h>

#include <math.h>
#include <stdlib.h>

enum { TICK = 2, STACK_SIZE = 64 * 1024 };

#define CLOCK_LIMIT_YEARS 290
#define CLOCK_LIMIT_NS (CLOCK_LIMIT_YEARS * 365.25 * 86400 * 1e9)

typedef struct net net;

typedef struct {
    net *owner;
    uint32_t number;
    uint32_t mutation, step; /* the dispatcher's */
} individual;

struct net {
    ql_plan_simulation *simulation;
    const ql_plan *plan;
    ql_object_space *space;
    ql_step_queue *queue;
    individual *individuals;
    uint32_t *stopped; /* room for the individuals whose steps stop together */
    uint32_t individual_count, mutations_begun, mutations_ended;
    ql_status status;        /* the first failure */
    ql_error_slot complaint; /* and its text, which would end with its process */
};

static const ql_template any_processor = {.kind = "processor"}, turn_back = {.kind = "turn back"},
                         any_done = {.kind = "done"};

static void give_up(net *self, ql_status status) {
    if (self->status == QL_OK) {
        self->status = status;
        self->complaint = ql_error_take();
    }
    ql_object_space_close(self->space);
}

/* ---- An individual ---- */

static void record(ql_schedule *schedule, ql_firing firing, const uint32_t *held, size_t width) {
    firing.first_processor = (uint32_t)schedule->processor_count;
    schedule->firings[schedule->firing_count++] = firing;
    memcpy(schedule->processors + schedule->processor_count, held, width * sizeof *held);
    schedule->processor_count += width;
}

static ql_status fire(const individual *self, uint32_t *held) {
    const net *owner = self->owner;
    ql_firing turn = {.individual = self->number};
    ql_template my_turn = {"turn", &turn, {QL_FIELD(ql_firing, individual)}};
    QL_TRY(ql_object_take(owner->space, &my_turn, &turn, sizeof turn, NULL, QL_FOREVER));
    size_t width = (size_t)owner->plan->steps[turn.step].parallel;
    for (size_t i = 0; i < width; i++)
        QL_TRY(ql_object_take(owner->space, &any_processor, &held[i], sizeof *held, NULL, QL_FOREVER));
    if (owner->simulation->schedule)
        record(owner->simulation->schedule, turn, held, width);
    QL_TRY(ql_object_write(owner->space, turn_back.kind, NULL, 0));

    QL_TRY(ql_sleep_until(turn.stop));
    for (size_t i = 0; i < width; i++)
        QL_TRY(ql_object_write(owner->space, any_processor.kind, &held[i], sizeof *held));
    return ql_object_write(owner->space, any_done.kind, &self->number, sizeof self->number);
}

static void live(void *an_individual) {
    const individual *self = an_individual;
    uint32_t *held = malloc((size_t)self->owner->plan->widest * sizeof *held);
    ql_status status = held ? QL_OK : ql_out_of_memory();
    while (status == QL_OK)
        status = fire(self, held);
    if (status != QL_CANCELLED)
        give_up(self->owner, status);
    free(held);
}

/* ---- The dispatcher ---- */

static void enqueue(net *self, const individual *ready) {
    const ql_plan_step *step = &self->plan->steps[ready->step];
    ql_step_queue_add(self->queue, ready->number, step->parallel, step->time.mean / (double)step->parallel);
}

static void begin_mutation(net *self, individual *parent) {
    if (self->mutations_begun == self->plan->offspring)
        return;
    parent->mutation = self->mutations_begun++;
    parent->step = 0;
    enqueue(self, parent);
}

static void begin_generation(net *self) {
    for (uint32_t i = 0; i < self->individual_count; i++)
        begin_mutation(self, &self->individuals[i]);
}

static void advance(net *self, individual *stopped) {
    ql_step_queue_finish(self->queue, stopped->number);
    if (++stopped->step < self->plan->step_count) {
        enqueue(self, stopped);
        return;
    }
    self->mutations_ended++;
    if (self->simulation->model == QL_PLAN_STEADY_STATE)
        begin_mutation(self, stopped);
    else if (self->mutations_ended == self->mutations_begun)
        begin_generation(self);
}

/* A draw is addressed by repeat, mutation and step, so every model and cluster is given the same work. */
static ql_status pass_turn(net *self, const individual *chosen, ql_time now) {
    const ql_plan_step *step = &self->plan->steps[chosen->step];
    ql_random random;
    ql_random_start(&random, (uint64_t)self->plan->seed, self->simulation->repeat,
                    (uint64_t)chosen->mutation * QL_STEP_LIMIT + chosen->step, QL_RANDOM_PLAN);
    double lasts = ql_step_time_draw(&step->time, &random) / (double)step->parallel;
    if ((double)now + lasts > CLOCK_LIMIT_NS)
        return ql_yaml_fail(step->place,
                            "step \"%s\" takes the plan past the clock's limit of %d years; check the units "
                            "of the times, or lower offspring",
                            step->name, CLOCK_LIMIT_YEARS);
    ql_time duration = TICK * (ql_time)fmax(1, round(lasts / TICK));
    self->simulation->active_s += ql_plan_seconds(duration) * (double)step->parallel;
    ql_firing turn = {now, now + duration, chosen->number, chosen->mutation, chosen->step, 0};
    QL_TRY(ql_object_write(self->space, "turn", &turn, sizeof turn));
    return ql_object_take(self->space, &turn_back, NULL, 0, NULL, QL_FOREVER);
}

static int ascending(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Waits for the next moment at which steps stop. */
static ql_status hear_of_stops(net *self, ql_time *now) {
    uint32_t number = 0;
    QL_TRY(ql_object_take(self->space, &any_done, &number, sizeof number, NULL, QL_FOREVER));
    *now = ql_now();
    size_t count = 0;
    ql_status status = QL_OK;
    while (status == QL_OK) {
        self->stopped[count++] = number;
        status = ql_object_take(self->space, &any_done, &number, sizeof number, NULL, *now + 1);
    }
    if (status != QL_TIMEOUT)
        return status;
    qsort(self->stopped, count, sizeof *self->stopped, ascending);
    for (size_t i = 0; i < count; i++)
        advance(self, &self->individuals[self->stopped[i]]);
    return QL_OK;
}

static ql_status populate(net *self, ql_group *group) {
    /* Further processors would never be needed. */
    for (uint32_t i = 0; i < self->simulation->processors && i < ql_plan_plenty(self->plan); i++)
        QL_TRY(ql_object_write(self->space, any_processor.kind, &i, sizeof i));
    QL_TRY(ql_group_set_stack_size(group, STACK_SIZE));
    for (uint32_t i = 0; i < self->individual_count; i++) {
        self->individuals[i] = (individual){.owner = self, .number = i};
        QL_TRY(ql_spawn(group, "individual", live, &self->individuals[i]));
    }
    return QL_OK;
}

static ql_status direct(net *self, ql_group *group) {
    QL_TRY(populate(self, group));
    begin_generation(self);
    ql_time now = 0;
    while (self->mutations_ended < self->plan->offspring) {
        for (uint32_t chosen; ql_step_queue_start(self->queue, now, &chosen);)
            QL_TRY(pass_turn(self, &self->individuals[chosen], now));
        QL_TRY(hear_of_stops(self, &now));
    }
    self->simulation->total_s = ql_plan_seconds(now);
    if (self->simulation->schedule)
        self->simulation->schedule->end = now;
    return QL_OK;
}

static void dispatcher(void *a_net) {
    ql_group *group = ql_group_new();
    ql_status status = group ? direct(a_net, group) : QL_NO_MEMORY;
    if (status != QL_OK)
        give_up(a_net, status);
    ql_group_free(group);
}

/* ---- One repeat ---- */

static bool make_room(ql_schedule *schedule, const ql_plan *plan) {
    schedule->firings = calloc((size_t)plan->offspring * plan->step_count, sizeof *schedule->firings);
    schedule->processors = calloc((size_t)(plan->offspring * plan->total_width), sizeof(uint32_t));
    return schedule->firings && schedule->processors;
}

void ql_schedule_clear(ql_schedule *schedule) {
    free(schedule->firings);
    free(schedule->processors);
    *schedule = (ql_schedule){0};
}

ql_status ql_plan_simulate(ql_plan_simulation *simulation) {
    const ql_plan *plan = simulation->plan;
    uint32_t count = (uint32_t)ql_plan_individuals(plan);
    net self = {
        .simulation = simulation,
        .plan = plan,
        .space = ql_object_space_new(),
        .queue = ql_step_queue_new(count, simulation->processors, plan->scheduler == QL_SCHEDULER_BACKFILL),
        .individuals = calloc(count, sizeof *self.individuals),
        .stopped = calloc(count, sizeof *self.stopped),
        .individual_count = count,
    };
    simulation->active_s = 0;
    bool ready = self.space && self.queue && self.individuals && self.stopped &&
                 (!simulation->schedule || make_room(simulation->schedule, plan));
    ql_status status =
        ready ? ql_run(dispatcher, &self, &(ql_settings){.virtual_clock = true}) : ql_out_of_memory();
    if (self.status != QL_OK) {
        status = self.status;
        ql_error_restore(&self.complaint);
    }
    free(self.stopped);
    free(self.individuals);
    ql_step_queue_free(self.queue);
    ql_object_space_free(self.space);
    return status;
}
