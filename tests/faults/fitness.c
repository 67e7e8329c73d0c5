#include "fitness.h"
#include "disk.h"

#include <quadlink/internal/journal.h>
#include <quadlink/internal/random.h>

#include <stdlib.h>
#include <xxhash.h>

void fitness_start(watched_fitness *fitness, fitness_traits traits) {
    fitness->traits = traits;
    fitness->call_count = fitness->repeats = fitness->controls = fitness->journalled_count = 0;
}

/* Under noise a point is rightly scored again, but as another trial, and so with another seed. */
static void note_call(watched_fitness *fitness, struct fitness_call call) {
    for (size_t i = 0; i < fitness->journalled_count; i++)
        if (fitness->journalled[i].point == call.point &&
            (!fitness->traits.noisy || fitness->journalled[i].seed == call.seed))
            fitness->repeats++;
    size_t place = fitness->call_count++;
    if (place >= MOST_CALLS)
        abort();
    fitness->calls[place] = call;
}

int fitness_score(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    watched_fitness *fitness = context;
    const fitness_traits *traits = &fitness->traits;
    uint64_t point = XXH64(x, count * sizeof *x, 0);
    if (traits->expensive && !fitness->is_control)
        note_call(fitness, (struct fitness_call){point, seed});
    /* Bowls with different centres, so that objectives conflict. */
    for (size_t value = 0; value < traits->value_count; value++) {
        values[value] = (traits->noisy ? seed * 0x1p-32 : 0) - 4.0 * (double)count;
        for (size_t i = 0; i < count; i++)
            values[value] += (x[i] - (double)value) * (x[i] - (double)value);
    }
    return traits->failing && point % traits->failing == 0;
}

typedef struct {
    watched_fitness *fitness;
    uint64_t job_seed;
    bool any_succeeded;
} reading;

/* In the steady state an id that a crash has lost goes to another point, so only its last call counts. */
static ql_status note_ending(void *context, const ql_event *event) {
    reading *self = context;
    watched_fitness *fitness = self->fitness;
    if (!ql_event_is_ending(event))
        return QL_OK;
    self->any_succeeded |= event->kind == QL_EVENT_DONE;
    uint32_t seed = ql_candidate_seed(self->job_seed, 0, event->trial.id);
    for (size_t i = fitness->call_count; i-- > 0;) {
        if (fitness->calls[i].seed == seed) {
            fitness->journalled[fitness->journalled_count++] = fitness->calls[i];
            return QL_OK;
        }
    }
    return ql_fail(QL_FAILED, "the journal has an evaluation that was never made");
}

size_t fitness_read_journal(watched_fitness *fitness, uint64_t job_seed) {
    reading pass = {fitness, job_seed, false};
    bool whole;
    fitness->journalled_count = 0;
    assert_ok(ql_journal_walk(RUN_FOLDER, note_ending, &pass, &whole));
    size_t count = fitness->journalled_count;
    /* While nothing has succeeded, a resume tries the failures again on purpose. */
    if (!pass.any_succeeded)
        fitness->journalled_count = 0;
    return count;
}
