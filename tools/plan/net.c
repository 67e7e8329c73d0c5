/* The net's places are kinds of entry in an object space, and each individual is a process that fires one
 * step after another:
 *
 *     "turn" + `parallel` x "processor"  ->  "turn back",
 *     and after the step's time          ->  `parallel` x "processor" + "done"
 *
 * There is one turn, so two steps never hold half of what each needs. The dispatcher hands it to the step
 * that the task scheduler of real runs chooses, with the host to take processors from, and gives the
 * individuals their mutations.
 *
 * Steps start and stop on even nanoseconds, and the dispatcher acts on the odd one after. It has then heard
 * of all that stopped together, and takes them in order of individual, so that no figure depends on the order
 * in which the runtime happens to run processes. */
#include "plan/net.h"

#include <quadlink/internal/method.h>
#include <quadlink/objects.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { TICK = 2, STACK_SIZE = 64 * 1024 };

#define CLOCK_LIMIT_YEARS 290
#define CLOCK_LIMIT_NS (CLOCK_LIMIT_YEARS * 365.25 * 86400 * 1e9)

typedef struct net net;

typedef struct {
    ql_task_request request; /* first, so that the scheduler's choice leads back here */
    net *owner;
    uint32_t number;
    /* The rest is the dispatcher's. */
    uint32_t mutation, step;
    ql_grant grant;
    bool ends_early;
} individual;

typedef struct {
    uint32_t host, number;
} processor;

struct net {
    ql_plan_simulation *simulation;
    const ql_plan *plan;
    ql_object_space *space;
    ql_task_scheduler scheduler;
    individual *individuals;
    uint32_t *stopped;          /* room for the individuals whose steps stop together */
    uint32_t *idle, idle_count; /* a stack of those that have no mutation */
    bool *has_ended;            /* by mutation */
    uint32_t first_unended, window;
    size_t nodes; /* as a run would have */
    uint32_t individual_count, mutations_begun, mutations_ended;
    ql_status status;        /* the first failure */
    ql_error_slot complaint; /* and its text, which would end with its process */
};

static const ql_template turn_back = {.kind = "turn back"}, any_done = {.kind = "done"};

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
    processor wanted = {.host = turn.host}, taken = {0};
    ql_template on_host = {"processor", &wanted, {QL_FIELD(processor, host)}};
    for (size_t i = 0; i < width; i++) {
        QL_TRY(ql_object_take(owner->space, &on_host, &taken, sizeof taken, NULL, QL_FOREVER));
        held[i] = taken.number;
    }
    if (owner->simulation->schedule)
        record(owner->simulation->schedule, turn, held, width);
    QL_TRY(ql_object_write(owner->space, turn_back.kind, NULL, 0));

    QL_TRY(ql_sleep_until(turn.stop));
    for (size_t i = 0; i < width; i++)
        QL_TRY(
            ql_object_write(owner->space, on_host.kind, &(processor){turn.host, held[i]}, sizeof(processor)));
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

/* A run tells its scheduler no durations, but ranks its trials. */
static ql_status enqueue(net *self, individual *ready) {
    const ql_plan_step *step = &self->plan->steps[ready->step];
    ready->request =
        (ql_task_request){.needs = {(int)step->parallel, self->simulation->unlimited ? 0 : (int)step->gpus},
                          .preferred = ql_choose_host(ready->step > 0 ? ready->grant.host : -1)};
    if (self->plan->scheduler == QL_SCHEDULER_BACKFILL)
        ready->request.expected_ns = fmax(DBL_MIN, step->time.mean / (double)step->parallel);
    if (self->plan->scheduler == QL_SCHEDULER_RUN && self->simulation->model == QL_PLAN_STEADY_STATE)
        ready->request.rank = ql_step_rank(ready->mutation, self->individual_count, self->nodes);
    return ql_task_scheduler_add(&self->scheduler, &ready->request);
}

static ql_status begin_mutations(net *self) {
    while (self->idle_count > 0 && self->mutations_begun < self->plan->offspring &&
           (self->window == 0 || self->mutations_begun - self->first_unended < self->window)) {
        individual *parent = &self->individuals[self->idle[--self->idle_count]];
        parent->mutation = self->mutations_begun++;
        parent->step = 0;
        QL_TRY(enqueue(self, parent));
    }
    return QL_OK;
}

static ql_status begin_generation(net *self) {
    self->idle_count = self->individual_count;
    for (uint32_t i = 0; i < self->idle_count; i++)
        self->idle[i] = self->idle_count - 1 - i;
    return begin_mutations(self);
}

static ql_status advance(net *self, individual *stopped) {
    ql_task_scheduler_release(&self->scheduler, stopped->grant);
    ql_task_scheduler_count_idle(&self->scheduler, stopped->grant.host, 1);
    if (!stopped->ends_early && ++stopped->step < self->plan->step_count)
        return enqueue(self, stopped);
    self->mutations_ended++;
    self->has_ended[stopped->mutation] = true;
    while (self->first_unended < self->mutations_begun && self->has_ended[self->first_unended])
        self->first_unended++;
    if (self->simulation->model == QL_PLAN_GENERATIONAL)
        return self->mutations_ended == self->mutations_begun ? begin_generation(self) : QL_OK;
    self->idle[self->idle_count++] = stopped->number;
    return begin_mutations(self);
}

/* A draw is addressed by repeat, mutation and step, so every model and cluster is given the same work. */
static ql_status pass_turn(net *self, individual *chosen, ql_time now) {
    const ql_plan_step *step = &self->plan->steps[chosen->step];
    ql_random random;
    ql_random_start(&random, (uint64_t)self->plan->seed, self->simulation->repeat,
                    (uint64_t)chosen->mutation * QL_STEP_LIMIT + chosen->step, QL_RANDOM_PLAN);
    double lasts = ql_step_time_draw(&step->time, &random) / (double)step->parallel;
    chosen->ends_early = step->ends_early > 0 && ql_random_uniform(&random) < step->ends_early;
    if (chosen->ends_early)
        lasts = ql_step_time_draw(&step->early_time, &random) / (double)step->parallel;
    if ((double)now + lasts > CLOCK_LIMIT_NS)
        return ql_yaml_fail(step->place,
                            "step \"%s\" takes the plan past the clock's limit of %d years; check the units "
                            "of the times, or lower offspring",
                            step->name, CLOCK_LIMIT_YEARS);
    ql_time duration = TICK * (ql_time)fmax(1, round(lasts / TICK));
    self->simulation->active_s += ql_plan_seconds(duration) * (double)step->parallel;
    ql_firing turn = {
        now, now + duration, chosen->number, chosen->mutation, chosen->step, (uint32_t)chosen->grant.host, 0};
    QL_TRY(ql_object_write(self->space, "turn", &turn, sizeof turn));
    return ql_object_take(self->space, &turn_back, NULL, 0, NULL, QL_FOREVER);
}

static ql_status start_steps(net *self, ql_time now) {
    self->scheduler.now_ns = (double)now;
    ql_grant grant = {0};
    for (individual *chosen; (chosen = (individual *)ql_task_scheduler_next(&self->scheduler, &grant));) {
        chosen->grant = grant;
        ql_task_scheduler_count_idle(&self->scheduler, grant.host, -1);
        QL_TRY(pass_turn(self, chosen, now));
    }
    return QL_OK;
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
        QL_TRY(advance(self, &self->individuals[self->stopped[i]]));
    return QL_OK;
}

static ql_status add_hosts(net *self, ql_host_walk walk) {
    int64_t plenty = ql_plan_plenty(self->plan);
    processor entry = {0};
    for (ql_needs offer; ql_host_walk_next(&walk, &offer); entry.host++) {
        QL_TRY(ql_task_scheduler_set_host(&self->scheduler, (int)entry.host, offer, offer.cores));
        ql_task_scheduler_count_idle(&self->scheduler, (int)entry.host, offer.cores);
        self->nodes += (size_t)(offer.cores / self->plan->narrowest);
        uint32_t first = entry.number;
        for (; entry.number - first < (uint32_t)offer.cores && entry.number - first < plenty; entry.number++)
            QL_TRY(ql_object_write(self->space, "processor", &entry, sizeof entry));
        entry.number = first + (uint32_t)offer.cores; /* the others would never be needed */
    }
    return QL_OK;
}

static ql_status populate(net *self, ql_group *group) {
    static const ql_plan_hosts one_host;
    const ql_plan *plan = self->plan;
    bool unlimited = self->simulation->unlimited;
    QL_TRY(add_hosts(
        self, (ql_host_walk){.hosts = unlimited ? &one_host : &plan->hosts,
                             .processors = unlimited ? ql_plan_plenty(plan) : self->simulation->processors}));
    int64_t under_way = plan->fills_nodes && (int64_t)self->nodes < plan->population ? (int64_t)self->nodes
                                                                                     : plan->population;
    if (under_way < self->individual_count)
        self->individual_count = (uint32_t)under_way;
    if (self->simulation->model == QL_PLAN_STEADY_STATE)
        self->window = (uint32_t)(plan->window == QL_WINDOW_AUTO ? ql_window_for(under_way) : plan->window);
    QL_TRY(ql_group_set_stack_size(group, STACK_SIZE));
    for (uint32_t i = 0; i < self->individual_count; i++) {
        self->individuals[i] = (individual){.owner = self, .number = i};
        QL_TRY(ql_spawn(group, "individual", live, &self->individuals[i]));
    }
    return QL_OK;
}

static ql_status direct(net *self, ql_group *group) {
    QL_TRY(populate(self, group));
    QL_TRY(begin_generation(self));
    ql_time now = 0;
    while (self->mutations_ended < self->plan->offspring) {
        QL_TRY(start_steps(self, now));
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
        .scheduler.never_backfills = plan->scheduler == QL_SCHEDULER_FIFO,
        .idle = calloc(count, sizeof *self.idle),
        .has_ended = calloc((size_t)plan->offspring, sizeof *self.has_ended),
        .individuals = calloc(count, sizeof *self.individuals),
        .stopped = calloc(count, sizeof *self.stopped),
        .individual_count = count,
    };
    simulation->active_s = 0;
    bool ready = self.space && self.idle && self.has_ended && self.individuals && self.stopped &&
                 (!simulation->schedule || make_room(simulation->schedule, plan));
    ql_status status =
        ready ? ql_run(dispatcher, &self, &(ql_settings){.virtual_clock = true}) : ql_out_of_memory();
    if (self.status != QL_OK) {
        status = self.status;
        ql_error_restore(&self.complaint);
    }
    free(self.stopped);
    free(self.individuals);
    free(self.idle);
    free(self.has_ended);
    ql_task_scheduler_clear(&self.scheduler);
    ql_object_space_free(self.space);
    return status;
}
