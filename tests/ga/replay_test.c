/* Whatever happens to a study, its events give it back: from the start, or from any point at which it was
 * saved. */
#include "support/property.h"
#include "trial.h"

#include <quadlink/internal/study.h>

#include <stdio.h>

#ifdef __SANITIZE_ADDRESS__
enum { CASES = 500 };
#else
enum { CASES = 2000 };
#endif

typedef struct {
    ql_event event;
    double values[1];
} kept_event;

typedef struct {
    ql_random random;
    trial job;
    ql_study_settings settings;
    QL_LIST(kept_event) events;
    QL_LIST(uint64_t) out;
} history;

static uint32_t below(history *self, uint32_t bound) {
    return ql_random_below(&self->random, bound);
}

static ql_status keep(void *context, const ql_event *event) {
    history *self = context;
    if (event->kind == QL_EVENT_GENERATION)
        return QL_OK;
    kept_event kept = {*event, {event->trial.values ? event->trial.values[0] : 0}};
    if (event->trial.genome)
        kept.event.trial.genome = ql_blob_copy(event->trial.genome->data, event->trial.genome->size);
    return ql_list_append(&self->events, kept);
}

static double score(const ql_problem *problem, const ql_blob *genome) {
    double scratch[2];
    const double *x = ql_space_genes(problem->space, genome->data, scratch);
    return x[0] == 3 ? NAN : (x[0] - 7) * (x[0] - 7) + x[1];
}

static void tell(ql_study *study, const ql_problem *problem, ql_trials one, bool finished) {
    ql_scored *scored = &one.batch->scored[one.first];
    double value = score(problem, scored->genome);
    scored->failed = !finished || isnan(value);
    *ql_batch_values(one.batch, problem, one.first) = scored->failed ? 0 : value;
    assert_ok(ql_study_tell(study, one, &(ql_outcome){.effort = {1, 0, scored->failed, 0}}));
}

static void add_point(history *self, ql_study *study) {
    const ql_problem *problem = self->job.problem;
    ql_blob *genome = ql_blob_new(problem->genome_size);
    ql_space_draw(problem->space, &self->random, genome->data);
    assert_ok(ql_study_add(study, genome, below(self, 2) ? &(double){score(problem, genome)} : NULL));
    ql_blob_release(genome);
}

static void act_on_a_trial(history *self, ql_study *study) {
    size_t place = below(self, (uint32_t)self->out.count);
    ql_trials one = ql_study_find(study, self->out.items[place]);
    assert_int_equal(one.count, 1);
    uint32_t action = below(self, 10);
    bool go_on = true;
    if (action < 2) {
        assert_ok(ql_study_start(study, one, 0));
        return;
    }
    for (int64_t step = 1; step <= 4 && go_on; step++)
        assert_ok(ql_study_report(study, one, step,
                                  score(self->job.problem, one.batch->scored[one.first].genome), &go_on));
    if (action == 2)
        assert_ok(ql_study_void(study, one));
    else
        tell(study, self->job.problem, one, go_on);
    ql_list_remove(&self->out, place, 1);
}

static void act(history *self, ql_study *study) {
    uint32_t action = below(self, 20);
    ql_trials trials = {0};
    if (action == 0)
        add_point(self, study);
    else if (action < 8 || self->out.count == 0)
        assert_ok(ql_study_ask(study, 1 + below(self, 3), &trials));
    else
        act_on_a_trial(self, study);
    for (size_t i = 0; i < trials.count; i++)
        assert_ok(ql_list_append(&self->out, trials.batch->scored[trials.first + i].id));
}

static ql_study *replayed(history *self, const ql_writer *saved) {
    ql_study *study;
    assert_ok(ql_study_new(&self->settings, &study));
    if (saved)
        assert_ok(ql_study_load(study, ql_reader_of(saved->data, saved->size)));
    for (kept_event *kept = self->events.items; kept < self->events.items + self->events.count; kept++) {
        kept->event.trial.values = kept->event.trial.values ? kept->values : NULL;
        assert_ok(ql_study_replay(study, &kept->event));
    }
    return study;
}

/* Goes on a little, one trial at a time, and gives all that the study then knows. It frees the study. */
static ql_writer continued(const history *self, ql_study *study) {
    /* A study that had run out of new points tries again once it is loaded, and this makes the original do so
     * too. */
    ql_blob *corner = ql_blob_copy((double[]){0, 0}, self->job.problem->genome_size);
    assert_ok(ql_study_add(study, corner, NULL));
    ql_blob_release(corner);
    ql_trials one;
    for (int turn = 0; turn < 40 && ql_study_ask(study, 1, &one) == QL_OK && one.count > 0; turn++)
        tell(study, self->job.problem, one, true);
    ql_writer saved = {0};
    ql_study_save(study, &saved);
    ql_study_free(study);
    return saved;
}

static void the_events_give_the_study_back(dice *rolls) {
    uint64_t seed = roll(rolls);
    static const char *const searches[] = {"method: ga",
                                           "method: cmaes",
                                           "method: de",
                                           "method: ga, model: islands",
                                           "method: ga, model: steady-state",
                                           "method: de, model: steady-state"};
    static const ql_island_links pair[] = {{{1, -1, -1, -1}}, {{0, -1, -1, -1}}};
    history self = {0};
    ql_random_start(&self.random, seed, 0, 0, QL_RANDOM_PROGRAM);
    char search[96];
    snprintf(search, sizeof search, "population: %u, %s", 4 + below(&self, 5), searches[below(&self, 6)]);
    assert_ok(trial_start(&self.job, "x: {integer: [0, 30], count: 2}", "builtin: sphere", search,
                          (int)(seed % 1000)));
    self.job.problem->expensive = true;
    self.settings = (ql_study_settings){
        self.job.problem, self.job.method, QL_NO_STOP_RULES, 2, pair, false, .listener = {keep, &self}};

    ql_study *study;
    ql_writer saved = {0};
    assert_ok(ql_study_new(&self.settings, &study));
    for (uint32_t turn = 0, saving = below(&self, 300), end = saving + 1 + below(&self, 300); turn < end;
         turn++) {
        if (turn == saving)
            ql_study_save(study, &saved);
        act(&self, study);
    }
    for (size_t i = 0; i < self.out.count; i++)
        assert_ok(ql_study_void(study, ql_study_find(study, self.out.items[i])));

    self.settings.listener = (ql_study_listener){0};
    ql_study *again[] = {replayed(&self, NULL), replayed(&self, &saved)};
    ql_writer results[] = {continued(&self, again[0]), continued(&self, again[1]), continued(&self, study)};
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(results[i].size, results[2].size);
        assert_memory_equal(results[i].data, results[2].data, results[2].size);
        ql_writer_free(&results[i]);
    }
    for (size_t i = 0; i < self.events.count; i++)
        ql_blob_release(self.events.items[i].event.trial.genome);
    ql_list_free(&self.events);
    ql_list_free(&self.out);
    ql_writer_free(&saved);
    trial_end(&self.job);
}

int main(void) {
    const struct CMUnitTest tests[] = {property_test(the_events_give_the_study_back, CASES)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
