/* A sequential method's search depends on the seed and `parallel` alone: not on the order in which trials
 * end, on being saved and replayed, or on having had a smaller budget. */
#include "support/property.h"
#include "trial.h"

#include <quadlink/internal/study.h>

#include <stdio.h>

enum { MOST_IDS = 4096, SIDE = 12, MOST_OUT = 16 };

/* ---- A method that follows its best, and checks the protocol ---- */

typedef struct {
    uint64_t observed, proposed;
    double points[MOST_IDS][2], values[MOST_IDS];
} record;

typedef struct {
    const ql_method *method;
    record seen;
    ql_recipe recipe;
    ql_scored best;
} follower;

static ql_status configure(ql_method *method, ql_yaml *search) {
    return ql_method_read_keys(method, search, (const ql_setting *const[]){NULL}, 0);
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    (void)population, (void)island;
    follower *self = *state = calloc(1, sizeof *self);
    self->method = method;
    self->recipe = (ql_recipe){.input_count = 1, .inputs = {ql_blob_new(method->problem->genome_size)}};
    return QL_OK;
}

static void destroy(void *state) {
    follower *self = state;
    ql_blob_release(self->recipe.inputs[0]);
    ql_blob_release(self->best.genome);
    free(self);
}

static size_t best_below(const record *seen, uint64_t end) {
    size_t best = 0;
    for (size_t id = 1; id < end; id++)
        best = seen->values[id] < seen->values[best] ? id : best;
    return best;
}

static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    follower *self = state;
    uint64_t id = request->next_id, window = (uint64_t)self->method->window,
             usable = id < window ? 0 : id - window + 1;
    assert_int_equal(id, self->seen.proposed++);
    assert_true(id < MOST_IDS && self->seen.observed >= usable);
    assert_int_equal(self->seen.observed + request->pending_count, id);
    ql_random random;
    ql_random_start(&random, (uint64_t)self->method->seed, 0, id, QL_RANDOM_AUTO);
    double *point = (double *)self->recipe.inputs[0]->data;
    for (size_t i = 0; i < 2; i++) {
        double centre = usable > 0 ? self->seen.points[best_below(&self->seen, usable)][i] : 0;
        point[i] = fmin(fmax(centre + ql_random_below(&random, 5) - 2, 0), SIDE - 1);
    }
    *recipes = &self->recipe;
    *count = 1;
    return QL_OK;
}

static void find_best(follower *self) {
    size_t id = best_below(&self->seen, self->seen.observed);
    ql_blob_release(self->best.genome);
    self->best = (ql_scored){.id = id,
                             .genome = ql_blob_copy(self->seen.points[id], sizeof self->seen.points[id]),
                             .values = &self->seen.values[id],
                             .failed = isinf(self->seen.values[id])};
}

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    follower *self = state;
    assert_int_equal(count, 1);
    assert_int_equal(trials->id, self->seen.observed++);
    memcpy(self->seen.points[trials->id], trials->genome->data, sizeof *self->seen.points);
    self->seen.values[trials->id] = trials->failed ? INFINITY : trials->values[0];
    find_best(self);
    return QL_OK;
}

static size_t members(const void *state, const ql_scored **list) {
    const follower *self = state;
    *list = &self->best;
    return self->seen.observed > 0;
}

static void save(const void *state, ql_writer *out) {
    ql_put_raw(out, &((const follower *)state)->seen, sizeof(record));
}

static ql_status load(void *state, ql_reader *in) {
    ql_get_into(in, &((follower *)state)->seen, sizeof(record));
    find_best(state);
    return QL_OK;
}

static const ql_method_type following = {.name = "following",
                                         .sequential = true,
                                         .configure = configure,
                                         .create = create,
                                         .destroy = destroy,
                                         .propose = propose,
                                         .observe = observe,
                                         .members = members,
                                         .save = save,
                                         .load = load};

/* ---- Running it ---- */

typedef struct {
    ql_event event;
    double value;
} kept_event;

typedef struct {
    dice *rolls; /* NULL for the plain run, which ends each trial before it asks for the next */
    ql_study_settings settings;
    ql_study *study;
    QL_LIST(kept_event) events;
    ql_writer saved;
    struct {
        uint64_t evaluations;
        double score, mean;
    } history[MOST_IDS];
} run;

static ql_status keep(void *context, const ql_event *event) {
    run *self = context;
    if (event->kind == QL_EVENT_GENERATION) {
        self->history[event->generation].evaluations = event->progress->evaluations;
        self->history[event->generation].score = event->progress->score;
        self->history[event->generation].mean = event->progress->mean;
        return QL_OK;
    }
    /* No result is paid for twice. */
    for (size_t i = 0; ql_event_is_ending(event) && i < self->events.count; i++) {
        const ql_event *old = &self->events.items[i].event;
        assert_false(ql_event_is_ending(old) &&
                     (self->settings.problem->noisy
                          ? old->trial.id == event->trial.id
                          : ql_same_candidate(self->settings.problem, &old->trial, &event->trial)));
    }
    kept_event kept = {*event, event->trial.values ? event->trial.values[0] : 0};
    if (event->trial.genome)
        kept.event.trial.genome = ql_blob_copy(event->trial.genome->data, event->trial.genome->size);
    return ql_list_append(&self->events, kept);
}

static void end_trial(run *self, uint64_t id) {
    ql_trials one = ql_study_find(self->study, id);
    assert_int_equal(one.count, 1);
    ql_scored *scored = &one.batch->scored[one.first];
    const double *x = (const double *)scored->genome->data;
    double noise = self->settings.problem->noisy ? ql_candidate_seed(1, 0, id) * 0x1p-30 : 0;
    scored->failed = x[0] == 3;
    *ql_batch_values(one.batch, self->settings.problem, one.first) =
        scored->failed ? 0 : (x[0] - 9) * (x[0] - 9) + (x[1] - 7) * (x[1] - 7) + noise;
    assert_ok(ql_study_tell(self->study, one, &(ql_outcome){.effort = {1, 0, scored->failed, 0}}));
}

static void save_study(run *self) {
    self->saved.size = 0;
    ql_study_save(self->study, &self->saved);
}

static void resume(run *self) {
    ql_study_free(self->study);
    assert_ok(ql_study_new(&self->settings, &self->study));
    if (self->saved.size > 0)
        assert_ok(ql_study_load(self->study, ql_reader_of(self->saved.data, self->saved.size)));
    for (kept_event *kept = self->events.items; kept < self->events.items + self->events.count; kept++) {
        kept->event.trial.values = kept->event.trial.values ? &kept->value : NULL;
        assert_ok(ql_study_replay(self->study, &kept->event));
    }
}

static void finish(run *self) {
    uint64_t out[MOST_OUT];
    size_t count = 0, most = self->rolls ? (size_t)self->settings.method->parallel : 1;
    resume(self);
    while (!ql_study_has_ended(self->study)) {
        ql_trials one = {0};
        int action = self->rolls ? roll_between(self->rolls, 0, 59) : 59;
        if (action == 0) {
            resume(self);
            count = 0;
        } else if (action == 1) {
            save_study(self);
        } else if (count < most && (action > 20 || count == 0)) {
            assert_ok(ql_study_ask(self->study, 1, &one));
            assert_true(one.count + count > 0 || ql_study_stopped(self->study) != QL_RUNNING);
        }
        if (one.count > 0) {
            out[count++] = one.batch->scored[one.first].id;
        } else if (count > 0) {
            size_t place = self->rolls ? roll(self->rolls) % count : 0;
            end_trial(self, out[place]);
            out[place] = out[--count];
        }
        if (ql_study_stopped(self->study) != QL_RUNNING)
            assert_ok(ql_study_end(self->study, ql_study_stopped(self->study)));
    }
}

/* It frees the run. */
static ql_writer outcome_of(run *self) {
    ql_writer out = {0};
    ql_study_put_ending(self->study, &out);
    ql_study_put_winners(self->study, &out);
    ql_put_raw(&out, self->history,
               (size_t)(ql_study_progress(self->study).generation + 1) * sizeof *self->history);
    ql_study_free(self->study);
    for (size_t i = 0; i < self->events.count; i++)
        ql_blob_release(self->events.items[i].event.trial.genome);
    ql_list_free(&self->events);
    ql_writer_free(&self->saved);
    free(self);
    return out;
}

static run *new_run(const ql_method *method, ql_stop_rules stop, dice *rolls) {
    run *self = calloc(1, sizeof *self);
    self->rolls = rolls;
    self->settings = (ql_study_settings){method->problem, method, stop, 1, .listener = {keep, self}};
    return self;
}

static ql_method *start_following(trial *job, int parallel, int seed) {
    char search[64];
    snprintf(search, sizeof search, "method: random, population: 8, parallel: %d", parallel);
    assert_ok(trial_start(job, "x: {integer: [0, 11], count: 2}", "builtin: sphere", search, seed));
    ql_method *method;
    assert_ok(ql_method_read(ql_yaml_get(job->job, "search"), &following, job->problem, &method));
    return method;
}

static unsigned endings[QL_STOP_INTERRUPTED];

static void the_result_does_not_depend_on_timing_or_resumes(dice *rolls) {
    trial job;
    ql_method *method = start_following(&job, roll_between(rolls, 1, 8), roll_between(rolls, 0, 9999));
    job.problem->expensive = !roll_one_in(rolls, 4);
    job.problem->noisy = roll_one_in(rolls, 4);
    ql_stop_rules stop = QL_NO_STOP_RULES;
    stop.evaluations = roll_between(rolls, 20, 180);
    stop.fitness = roll_one_in(rolls, 3) ? 2 : NAN;
    stop.stall = roll_one_in(rolls, 3) ? 2 : -1;

    run *plain = new_run(method, stop, NULL), *disturbed = new_run(method, stop, rolls);
    finish(plain);
    endings[ql_study_stopped(plain->study)]++;
    if (roll_one_in(rolls, 2)) {
        disturbed->settings.stop.evaluations = roll_between(rolls, 10, (int)stop.evaluations);
        disturbed->settings.stop.fitness = roll_one_in(rolls, 2) ? 30 : stop.fitness;
        finish(disturbed);
        save_study(disturbed);
        disturbed->settings.stop = stop;
    }
    finish(disturbed);
    ql_writer expected = outcome_of(plain), actual = outcome_of(disturbed);
    assert_int_equal(expected.size, actual.size);
    assert_memory_equal(expected.data, actual.data, expected.size);
    ql_writer_free(&expected);
    ql_writer_free(&actual);
    ql_method_free(method);
    trial_end(&job);
}

static void every_rule_has_ended_some_search(void **state) {
    (void)state;
    if (endings[QL_STOP_EVALUATIONS] < 20)
        skip();
    assert_true(endings[QL_STOP_FITNESS] > 0 && endings[QL_STOP_STALL] > 0 && endings[QL_STOP_EXHAUSTED] > 0);
}

static void an_interruption_counts_all_that_has_ended(void **state) {
    (void)state;
    trial job;
    ql_method *method = start_following(&job, 8, 1);
    run *self = new_run(method, QL_NO_STOP_RULES, NULL);
    resume(self);
    ql_trials one;
    assert_ok(ql_study_ask(self->study, 1, &one));
    for (assert_ok(ql_study_ask(self->study, 1, &one)); one.count > 0;
         assert_ok(ql_study_ask(self->study, 1, &one)))
        end_trial(self, one.batch->scored->id);
    assert_int_equal(ql_study_look(self->study).totals->progress.evaluations, 0);
    assert_int_equal(ql_study_progress(self->study).evaluations, method->window - 1);
    assert_ok(ql_study_end(self->study, QL_STOP_INTERRUPTED));
    assert_int_equal(ql_study_look(self->study).totals->progress.evaluations, method->window - 1);
    assert_non_null(ql_study_look(self->study).totals->progress.best.genome);
    ql_writer outcome = outcome_of(self);
    ql_writer_free(&outcome);
    ql_method_free(method);
    trial_end(&job);
}

static void only_a_repeatable_search_has_a_window(void **state) {
    (void)state;
    trial job;
    ql_method *method = start_following(&job, 64, 1);
    assert_int_equal(method->window, 140);
    assert_int_equal(job.method->window, 0);
    ql_method_free(method);
    assert_ok(ql_yaml_put_text(job.job, "search.model", "steady-state"));
    assert_ok(ql_method_read(ql_yaml_get(job.job, "search"), &following, job.problem, &method));
    assert_int_equal(method->window, 0);
    ql_method_free(method);
    trial_end(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {property_test(the_result_does_not_depend_on_timing_or_resumes, 300),
                                       cmocka_unit_test(every_rule_has_ended_some_search),
                                       cmocka_unit_test(only_a_repeatable_search_has_a_window),
                                       cmocka_unit_test(an_interruption_counts_all_that_has_ended)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
