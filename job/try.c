/* Scoring one candidate as a node would, and reckoning from that how long the run will take. */
#include "try.h"

#include "result/result.h"
#include "search/scorer.h"

#include <quadlink/internal/launch.h>
#include <quadlink/internal/shards.h>

#include <math.h>
#include <stdlib.h>

#define GLANCE_NS (50 * QL_MILLISECOND)
/* A fitness that is quicker than this, and costs nothing to repeat, is timed over many calls. */
#define WORTH_TIMING_NS (20 * QL_MILLISECOND)

typedef struct {
    ql_job *job;
    ql_trial_listener *listen;
    void *context;
    const ql_chosen_trial *chosen; /* NULL for the job's first candidate */
    const char *folder;            /* for the files of a chosen one */
    ql_search_state state;
    ql_blob *genome;
    size_t generation_size; /* in evaluations */
    ql_scorer *scorer;
    json_t *document;
    ql_channel *ended;
    ql_status status;
    ql_error_slot failure; /* its text, which must outlive the process that met it */
} check;

static void pass_on(ql_heard kind, const char *text, size_t size, void *context) {
    static const ql_trial_stream streams[] = {
        [QL_HEARD_SETTING] = QL_TRIAL_SETTING, [QL_HEARD_INPUT] = QL_TRIAL_INPUT,
        [QL_HEARD_OUTPUT] = QL_TRIAL_OUTPUT,   [QL_HEARD_ERRORS] = QL_TRIAL_ERRORS,
        [QL_HEARD_REMARK] = QL_TRIAL_REMARK,   [QL_HEARD_DECK] = QL_TRIAL_DECK,
        [QL_HEARD_MATCH] = QL_TRIAL_MATCH};
    const check *self = context;
    if (self->listen && size > 0)
        self->listen(streams[kind], text, size, self->context);
}

/* ---- The report ---- */

static json_t *notes_of(ql_reader notes) {
    json_t *object = json_object();
    while (ql_reader_left(&notes) > 0 && !notes.failed) {
        const char *name = ql_get_text(&notes);
        object = ql_json_with(object, name, ql_json_text(ql_get_text(&notes)));
    }
    return object;
}

static json_t *kept_of(ql_reader files) {
    json_t *object = json_object();
    while (ql_reader_left(&files) > 0 && !files.failed) {
        const char *path = ql_get_text(&files);
        object = ql_json_with(object, path, json_integer((json_int_t)ql_get_u64(&files)));
    }
    return object;
}

static ql_status describe(check *self, const ql_evaluation *done, double *seconds) {
    const ql_job *job = self->job;
    ql_trace trace = {.status = done->failed ? "failed" : "ok", .cause = "it gave no finite fitness"};
    if (done->trace) {
        ql_reader in = ql_reader_of(done->trace->data, done->trace->size);
        ql_trace_get(&in, &trace);
    }
    if (job->problem->expensive)
        *seconds = trace.seconds;
    json_t *params = job->trains_network ? NULL : ql_space_params(job->problem->space, self->genome->data);
    if (!params && !job->trains_network)
        return ql_out_of_memory();
    self->document =
        json_pack("{si ss ss* sI so* so so}", "format", 1, "status", ql_trace_stored_status(&trace), "cause",
                  done->failed ? trace.cause : NULL, "seed", (json_int_t)job->seed, "params", params,
                  "values", done->failed ? json_object() : ql_values_json(job->problem, done->values),
                  "notes", self->chosen ? ql_notes_json(trace.notes) : notes_of(trace.notes));
    if (!self->chosen)
        self->document = ql_json_with(self->document, "kept", kept_of(trace.files));
    ql_scored scored = {.genome = self->genome, .values = done->values, .failed = done->failed};
    self->document = ql_json_with_constraints(self->document, job->problem, &scored);
    if (strcmp(trace.status, QL_TRACE_BROKEN) == 0)
        self->document = ql_json_with(self->document, "started", json_false());
    return self->document ? QL_OK : ql_out_of_memory();
}

/* NAN where the job has no such limit, which fmin passes over. */
static double limit_of(int64_t rule) {
    return rule < 0 ? NAN : (double)rule;
}

static json_t *estimate_of(const ql_job *job, double generation, double seconds) {
    int nodes = ql_topology_node_count(job->topology);
    double evaluations =
        fmin(limit_of(job->stop.evaluations), (limit_of(job->stop.generations) + 1) * generation);
    if (job->method && job->method->point_count > 0)
        evaluations = fmin(evaluations, (double)job->method->point_count);
    /* A program may only be waiting. Anything else computes, and on one machine shares its cores. */
    bool is_program = ql_job_get(job, "fitness.command") || ql_job_get(job, "fitness.worker") ||
                      (job->problem && job->problem->steps);
    bool shares_cores = !is_program && !ql_job_get(job, "topology.hosts");
    double at_once = shares_cores ? fmin(nodes, ql_usable_cores()) : nodes;
    double turns = ql_job_goes_singly(job)
                       ? ceil(evaluations / (double)ql_job_busy_nodes(job, (size_t)at_once))
                       : floor(evaluations / generation) * ceil(generation / at_once) +
                             ceil(fmod(evaluations, generation) / at_once);
    double phases = (double)ql_job_phase_count(job);
    evaluations *= phases;
    return json_pack("{si so so}", "nodes", nodes, "evaluations",
                     evaluations < 0x1p62 ? json_integer((json_int_t)evaluations) : json_null(), "seconds",
                     ql_json_number(phases * fmin(turns * seconds, limit_of(job->stop.time_ns) / QL_SECOND)));
}

/* ---- The evaluation ---- */

static ql_status make_first_candidate(check *self) {
    const ql_method *method = self->job->method;
    ql_trials first;
    QL_TRY(ql_study_ask(self->state.study, 1, &first));
    if (first.count == 0 && self->job->known.count == 0)
        return ql_fail(QL_INVALID, QL_NO_POINT_TEXT);
    if (first.count == 0)
        return ql_fail(QL_INVALID, "the results of search.known leave nothing to evaluate; remove that key, "
                                   "or change the stop rules");
    QL_TRY(first.batch->scored->genome                     ? QL_OK
           : ql_batch_make_some(first.batch, method, 0, 1) ? QL_OK
                                                           : ql_out_of_memory());
    self->genome = ql_blob_hold(first.batch->scored[first.first].genome);
    size_t islands = method->model == QL_MODEL_ISLANDS ? ql_study_look(self->state.study).node_count : 1;
    self->generation_size = islands * (size_t)(method->population * (1 + method->local_generations));
    return QL_OK;
}

static void set_candidate(check *self, size_t index) {
    const ql_chosen_trial *chosen = self->chosen;
    ql_scorer_set(self->scorer, index, chosen ? chosen->id : 0, 0, self->genome->data);
    self->scorer->list[index].parents = chosen ? chosen->parents : NULL;
    self->scorer->list[index].parent_count = chosen ? chosen->parent_count : 0;
}

static ql_status score_copies(check *self, size_t count, ql_time *lasted) {
    for (size_t i = 0; i < count; i++)
        set_candidate(self, i);
    ql_time start = ql_now();
    QL_TRY(ql_scorer_run(self->scorer, count));
    const ql_problem *problem = self->job->problem;
    for (uint32_t retry = 1; problem->expensive && self->scorer->list->failed && retry <= problem->retries;
         retry++) {
        set_candidate(self, 0);
        self->scorer->list->retry = retry;
        QL_TRY(ql_scorer_run(self->scorer, 1));
    }
    *lasted = ql_now() - start;
    return QL_OK;
}

/* The first call also paid for loading, and for cold caches. */
static ql_status time_again(check *self, double *seconds) {
    ql_time lasted = 0;
    for (size_t count = 1; count <= self->scorer->capacity && lasted < WORTH_TIMING_NS; count *= 2) {
        QL_TRY(score_copies(self, count, &lasted));
        *seconds = (double)lasted / QL_SECOND / (double)count;
    }
    return QL_OK;
}

static ql_status add_estimate(check *self, double seconds) {
    int failed = json_object_set_new(self->document, "seconds", json_real(seconds));
    failed |= json_object_set_new(self->document, "estimate",
                                  estimate_of(self->job, (double)self->generation_size, seconds));
    return failed ? ql_out_of_memory() : QL_OK;
}

static ql_status score_candidate(check *self) {
    const ql_problem *problem = self->job->problem;
    QL_TRY(self->chosen ? QL_OK : make_first_candidate(self));
    ql_fitness_listen(problem, self->scorer->problem_workspace, (ql_listener){pass_on, self});
    ql_time lasted = 0;
    QL_TRY(score_copies(self, 1, &lasted));
    ql_fitness_listen(problem, self->scorer->problem_workspace, (ql_listener){0});
    double seconds = (double)lasted / QL_SECOND;
    QL_TRY(describe(self, self->scorer->list, &seconds));
    if (self->chosen)
        return json_object_set_new(self->document, "seconds", json_real(seconds)) ? ql_out_of_memory()
                                                                                  : QL_OK;
    if (!problem->expensive && !self->scorer->list->failed && lasted < QL_SECOND)
        QL_TRY(time_again(self, &seconds));
    return add_estimate(self, seconds);
}

/* ---- The first epoch, for a trainer ---- */

static ql_status run_shard(check *self, size_t shard, ql_blob *briefing, ql_time *lasted) {
    const ql_trainer *trainer = self->job->trainer;
    const ql_trainer_type *steps = trainer->type;
    ql_blob *rows = NULL;
    QL_TRY(steps->cut(trainer, shard, &rows));
    ql_writer output = {0};
    ql_time start = ql_now();
    ql_status status =
        steps->run(trainer, self->scorer->shard_workspace, &(ql_shard_task){shard, rows, briefing}, &output);
    *lasted += ql_now() - start;
    ql_reader in = ql_reader_of(output.data, output.size);
    if (status == QL_OK && (status = ql_writer_status(&output)) == QL_OK)
        status = steps->fold(self->state.training, shard, &in);
    ql_writer_free(&output);
    ql_blob_release(rows);
    return status;
}

static ql_status run_first_epoch(check *self) {
    const ql_trainer *trainer = self->job->trainer;
    self->generation_size = ql_shard_count(trainer);
    ql_time lasted = 0;
    ql_epoch epoch = {.unfinished = true};
    while (epoch.unfinished) {
        ql_blob *briefing = NULL;
        ql_status status = trainer->type->brief(self->state.training, &briefing);
        for (size_t shard = 0; status == QL_OK && shard < ql_shard_count(trainer); shard++)
            status = run_shard(self, shard, briefing, &lasted);
        ql_blob_release(briefing);
        QL_TRY(status);
        epoch = (ql_epoch){0};
        QL_TRY(trainer->type->conclude(self->state.training, &epoch));
    }
    self->genome = epoch.genome;
    double seconds = (double)lasted / QL_SECOND / (double)ql_shard_count(trainer);
    QL_TRY(
        describe(self, &(ql_evaluation){.values = &epoch.loss, .failed = !isfinite(epoch.loss)}, &seconds));
    return add_estimate(self, seconds);
}

static void keep_status(check *self, ql_status status) {
    self->status = status;
    self->failure = ql_error_take();
}

static void be_node(void *arg) {
    check *self = arg;
    ql_status status =
        self->chosen ? QL_OK : ql_search_state_start(self->job, (ql_study_listener){0}, &self->state);
    if (status == QL_OK && (status = ql_scorer_new(self->job, 0, &self->scorer)) == QL_OK)
        status = self->job->trainer ? run_first_epoch(self) : score_candidate(self);
    keep_status(self, status);
    ql_channel_close(self->ended);
}

static void leave_files(void *arg) {
    check *self = arg;
    ql_status status =
        ql_fitness_leave_files(self->job->problem, self->scorer->problem_workspace, self->folder);
    if (status != QL_OK && self->status == QL_OK)
        keep_status(self, status);
}

static void supervise(void *arg) {
    check *self = arg;
    ql_group *group = ql_group_new();
    self->ended = ql_channel_new();
    ql_status status = group && self->ended ? ql_spawn(group, "check", be_node, self) : ql_out_of_memory();
    if (status != QL_OK)
        keep_status(self, status);
    while (status == QL_OK && !atomic_load(&self->job->interrupted) &&
           ql_receive(self->ended, NULL, 0, NULL, ql_after(GLANCE_NS)) == QL_TIMEOUT)
        continue;
    ql_group_free(group);
    ql_channel_free(self->ended);
    if (self->chosen && self->scorer && self->scorer->problem_workspace &&
        (status = ql_blocking(leave_files, self)) != QL_OK && self->status == QL_OK)
        keep_status(self, status);
    ql_scorer_free(self->scorer);
}

static ql_status make_result(json_t *document, ql_result **result) {
    ql_result *made = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    made->document = json_incref(document);
    ql_status status = ql_result_seal(made, NULL);
    if (status == QL_OK)
        *result = made;
    else
        ql_result_free(made);
    return status;
}

static ql_status carry_out(check self, ql_result **result) {
    ql_job *job = self.job;
    self.status = QL_CANCELLED;
    ql_status status = ql_run(supervise, &self, &(ql_settings){.threads = 1});
    atomic_store(&job->interrupted, false);
    if (status == QL_OK && self.status == QL_CANCELLED)
        status = ql_fail(QL_CANCELLED, "the evaluation was interrupted");
    else if (status == QL_OK && (status = self.status) != QL_OK)
        ql_error_restore(&self.failure);
    if (status == QL_OK)
        status = make_result(self.document, result);
    json_decref(self.document);
    ql_blob_release(self.genome);
    ql_search_state_clear(job, &self.state);
    ql_error_slot_clear(&self.failure);
    return status;
}

ql_status ql_job_try(ql_job *job, ql_trial_listener *listen, void *context, ql_result **result) {
    *result = NULL;
    QL_TRY(ql_job_check(job));
    QL_TRY(ql_fitness_renew(job->problem));
    return carry_out((check){.job = job, .listen = listen, .context = context}, result);
}

ql_status ql_try_chosen(ql_job *job, const ql_chosen_trial *trial, const char *folder,
                        ql_trial_listener *listen, void *context, ql_result **result) {
    return carry_out((check){job, listen, context, trial, folder, .genome = ql_blob_hold(trial->genome)},
                     result);
}
