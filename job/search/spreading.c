#include "search/spreading.h"

#include <math.h>

#define WINDOW_NS QL_MILLISECOND
/* Beside a task and a generation that are both longer than these, handing them to a thread costs nothing. */
#define LONG_TASK_NS (50 * QL_MICROSECOND)
#define LONG_GENERATION_NS (5 * QL_MILLISECOND)
/* A trial wins if it takes less than this share of the time, so that a tie changes nothing. */
#define WINNING_SHARE 0.98

/* On a busy machine, a way can be quicker for most of the time and yet lose, by rare long waits for a core.
 * So a trial must stay ahead for this long, or for as long as its rival was timed. */
#define PROOF_NS (50.0 * QL_MILLISECOND)

enum {
    MOST_FIRST_TURNS = 64,
    SURE_GAIN = 4 /* so many busy threads are quicker than one, however much they slow each other */
};

static double task_time(ql_timed_work work) {
    return work.ns / work.tasks;
}

static ql_timed_work sum(ql_timed_work one, ql_timed_work other) {
    return (ql_timed_work){.ns = one.ns + other.ns, .tasks = one.tasks + other.tasks};
}

static bool could_other_way_win(const ql_spreading *self, ql_time task_ns, double generation_ns) {
    bool is_long = task_ns > LONG_TASK_NS && generation_ns > LONG_GENERATION_NS;
    return self->alone || !(is_long || (double)task_ns > SURE_GAIN * task_time(self->settled));
}

static void go_on_settled(ql_spreading *self, ql_generation_start start, ql_timed_work window) {
    if (self->settled.ns > 2 * PROOF_NS)
        self->settled = (ql_timed_work){.ns = self->settled.ns / 2, .tasks = self->settled.tasks / 2};
    self->settled = sum(self->settled, window);
    if (start.now >= self->next_trial &&
        could_other_way_win(self, start.task_ns, window.ns / (double)self->window_generations)) {
        self->alone = !self->alone;
        self->stage = QL_SPREADING_WARMING;
    }
}

/* One pause of the machine can decide a trial, so a verdict is soon tested again. The more often it has
 * stood, the longer it lasts, until trials waste a 256th of the time. */
static void go_on_trying(ql_spreading *self, ql_time now, ql_timed_work window) {
    self->tried = sum(self->tried, window);
    if (task_time(self->tried) >= WINNING_SHARE * task_time(self->settled)) {
        ql_timed_work whole = sum(self->warming, self->tried);
        double wasted_ns = fmax(whole.ns - whole.tasks * task_time(self->settled), WINDOW_NS / 2.0);
        self->alone = !self->alone;
        self->lost_trials += self->lost_trials < 3;
        self->next_trial = now + (ql_time)wasted_ns * (4 << 2 * self->lost_trials);
    } else if (self->tried.ns >= fmin(self->settled.ns, PROOF_NS)) {
        self->settled = self->tried;
        self->lost_trials = 0;
        self->next_trial = now + 2 * (ql_time)self->tried.ns;
    } else {
        return;
    }
    self->stage = QL_SPREADING_SETTLED;
}

static void end_window(ql_spreading *self, ql_generation_start start) {
    ql_timed_work window = {.ns = (double)(start.now - self->window_began),
                            .tasks = (double)self->window_tasks};
    switch (self->stage) {
    case QL_SPREADING_STARTING:
        /* Every node has a turn first, and the first generations are slow for reasons of their own. */
        if (self->generations > start.nodes || self->generations > MOST_FIRST_TURNS)
            self->stage = QL_SPREADING_SETTLED;
        break;
    case QL_SPREADING_SETTLED:
        go_on_settled(self, start, window);
        break;
    case QL_SPREADING_WARMING:
        /* That window woke the threads, or moved the population between their caches. */
        self->warming = window;
        self->tried = (ql_timed_work){0};
        self->stage = QL_SPREADING_TRYING;
        break;
    case QL_SPREADING_TRYING:
        go_on_trying(self, start.now, window);
        break;
    }
    self->window_tasks = self->window_generations = 0;
}

bool ql_spreading_choose(ql_spreading *spreading, ql_generation_start start) {
    if (spreading->window_tasks > 0 && start.now - spreading->window_began >= WINDOW_NS)
        end_window(spreading, start);
    if (spreading->window_tasks == 0)
        spreading->window_began = start.now;
    spreading->window_tasks += start.tasks;
    spreading->window_generations++;
    spreading->generations++;
    return spreading->alone;
}
