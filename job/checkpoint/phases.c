#include "checkpoint/phases.h"

#include "checkpoint/file.h"
#include "result/result.h"

void ql_phases_clear(ql_phases *phases) {
    for (size_t i = 0; i <= QL_MOST_FOLDS; i++)
        ql_writer_free(&phases->left[i].state);
    json_decref(phases->scored);
}

static ql_phase_effort effort_of(const ql_study *study) {
    ql_search_progress progress = ql_study_progress(study);
    return (ql_phase_effort){.evaluations = progress.evaluations,
                             .gradient_passes = progress.gradient_passes,
                             .elapsed_ns = progress.elapsed_ns,
                             .generation = progress.generation};
}

static void add_effort(ql_phase_effort *sum, ql_phase_effort more) {
    sum->evaluations += more.evaluations;
    sum->gradient_passes += more.gradient_passes;
    sum->elapsed_ns += more.elapsed_ns;
}

ql_phase_effort ql_phases_other_effort(const ql_phases *phases) {
    ql_phase_effort sum = {0};
    for (size_t i = 0; i <= phases->reached; i++)
        add_effort(&sum, phases->left[i].effort);
    return sum;
}

/* ---- From one phase to another ---- */

static void forget(ql_left_phase *left) {
    ql_writer_free(&left->state);
    *left = (ql_left_phase){0};
}

/* A changed table may give this phase other labels, and so a network that the old weights do not fit. */
static ql_status take_up(const ql_job *job, const ql_left_phase *left, ql_study_listener listener,
                         ql_search_state *state, bool *is_new) {
    QL_TRY(ql_search_state_start(job, listener, state));
    if ((*is_new = left->state.size == 0))
        return QL_OK;
    ql_status status = ql_search_state_load(job, ql_reader_of(left->state.data, left->state.size), state);
    if (!left->stale || status != QL_INVALID)
        return status == QL_OK && left->stale ? ql_study_outdate(state->study) : status;
    *is_new = true;
    ql_search_state_clear(job, state);
    return ql_search_state_start(job, listener, state);
}

static ql_status enter(ql_phases *phases, ql_job *job, size_t phase, ql_study_listener listener,
                       ql_search_state *state, bool *is_new) {
    ql_job_phase former;
    QL_TRY(ql_job_enter_phase(job, phase, &former));
    ql_search_state fresh = {0};
    ql_status status = take_up(job, &phases->left[phase], listener, &fresh, is_new);
    ql_search_state_clear(job, status == QL_OK ? state : &fresh);
    if (status == QL_OK) {
        *state = fresh;
        forget(&phases->left[phase]);
    } else {
        ql_job_return_to_phase(job, &former);
    }
    ql_job_phase_clear(&former);
    return status;
}

ql_status ql_phases_advance(ql_phases *phases, ql_job *job, ql_study_listener listener,
                            ql_search_state *state, bool *is_new) {
    size_t from = job->phase, to = from + 1;
    ql_left_phase left = {.effort = effort_of(state->study)};
    ql_phase_effort recorded = phases->left[to].effort;
    ql_search_state_save(job, state, &left.state);
    json_t *scored = NULL;
    ql_status status = ql_writer_status(&left.state);
    if (status == QL_OK)
        status = ql_scored_models_add(phases->scored, job, &ql_study_look(state->study).totals->progress.best,
                                      &scored);
    if (status == QL_OK)
        status = enter(phases, job, to, listener, state, is_new);
    if (status != QL_OK) {
        ql_writer_free(&left.state);
        json_decref(scored);
        return status;
    }
    phases->left[from] = left;
    json_decref(phases->scored);
    phases->scored = scored;
    *is_new &= to >= phases->reached;
    phases->reached = to > phases->reached ? to : phases->reached;
    /* A generation that was cut short is not in the state, and is done again. */
    add_effort(&phases->earlier, effort_of(state->study));
    phases->earlier.evaluations -= recorded.evaluations;
    phases->earlier.elapsed_ns -= recorded.elapsed_ns;
    return QL_OK;
}

/* ---- In a checkpoint ---- */

void ql_phases_save(const ql_phases *phases, const ql_job *job, const ql_search_state *state,
                    ql_writer *out) {
    size_t mark = ql_section_begin(out, QL_SECTION_PHASES);
    ql_put_u32(out, (uint32_t)job->phase);
    ql_put_u32(out, (uint32_t)phases->reached);
    for (size_t i = 0; i <= phases->reached; i++) {
        const ql_left_phase *left = &phases->left[i];
        ql_phase_effort effort = i == job->phase ? effort_of(state->study) : left->effort;
        ql_put_u64(out, effort.evaluations);
        ql_put_u64(out, effort.gradient_passes);
        ql_put_i64(out, effort.elapsed_ns);
        ql_put_i64(out, effort.generation);
        ql_put_u8(out, left->stale);
        ql_put_bytes(out, left->state.data, left->state.size);
    }
    if (phases->scored)
        ql_put_json(out, phases->scored, JSON_COMPACT);
    ql_section_end(out, mark);
}

static ql_status load_left_phase(ql_reader *in, ql_left_phase *left) {
    left->effort.evaluations = ql_get_u64(in);
    left->effort.gradient_passes = ql_get_u64(in);
    left->effort.elapsed_ns = ql_get_i64(in);
    left->effort.generation = ql_get_i64(in);
    left->stale = ql_get_u8(in);
    size_t size = 0;
    const void *state = ql_get_bytes(in, &size);
    in->failed |= left->effort.elapsed_ns < 0 || left->effort.elapsed_ns > INT64_MAX / 4 / QL_MOST_FOLDS;
    QL_TRY(ql_reader_status(in, "the checkpoint"));
    ql_put_raw(&left->state, state, size);
    return ql_writer_status(&left->state);
}

static ql_status load(ql_phases *phases, const ql_job *job, ql_reader sections, size_t *phase) {
    ql_reader in = ql_section_find(sections, QL_SECTION_PHASES);
    *phase = ql_get_u32(&in);
    size_t reached = ql_get_u32(&in);
    in.failed |= *phase > reached || reached >= ql_job_phase_count(job);
    QL_TRY(ql_reader_status(&in, "the checkpoint"));
    phases->reached = reached;
    for (size_t i = 0; i <= reached; i++)
        QL_TRY(load_left_phase(&in, &phases->left[i]));
    ql_writer *present = &phases->left[*phase].state;
    ql_put_raw(present, in.end, (size_t)(sections.end - in.end));
    QL_TRY(ql_writer_status(present));
    if (*phase == 0)
        return QL_OK;
    /* Short of memory, Jansson may report bad syntax or silently drop a character, so two readings must
     * agree. */
    phases->scored = json_loadb((const char *)in.at, ql_reader_left(&in), 0, NULL);
    json_t *again = json_loadb((const char *)in.at, ql_reader_left(&in), 0, NULL);
    bool agree = json_equal(phases->scored, again);
    json_decref(again);
    if (!agree)
        return ql_fail(QL_INVALID,
                       "cannot read the checkpoint's scores: it is damaged, or memory has run out");
    in.failed = !ql_scored_models_are_whole(phases->scored, *phase);
    return ql_reader_status(&in, "the checkpoint");
}

/* Another table is split anew, so the models to be scored may have learnt from rows that are now held out.
 * Only the saved model, or a run that is still in its first phase, goes on from its old weights. */
static void outdate(ql_phases *phases, const ql_job *job) {
    bool keeps_last = phases->reached == 0 || phases->reached + 1 == ql_job_phase_count(job);
    for (size_t i = 0; i < phases->reached + !keeps_last; i++)
        forget(&phases->left[i]);
    phases->left[phases->reached].stale = phases->reached > 0;
}

ql_status ql_phases_resume(ql_phases *phases, ql_job *job, ql_reader sections, ql_training_change change,
                           ql_study_listener listener, ql_search_state *state) {
    size_t phase;
    QL_TRY(load(phases, job, sections, &phase));
    if (change == QL_OTHER_TABLE)
        outdate(phases, job);
    if (change != QL_SAME_TRAINING) {
        phase = 0;
        json_decref(phases->scored);
        phases->scored = NULL;
    }
    QL_TRY(enter(phases, job, phase, listener, state, &(bool){false}));
    phases->earlier = ql_phases_other_effort(phases);
    return QL_OK;
}

/* ---- In a result ---- */

static json_t *with_effort(json_t *object, ql_phase_effort effort) {
    return ql_json_merge(object, json_pack("{sI sI sf}", "evaluations", (json_int_t)effort.evaluations,
                                           "gradient_passes", (json_int_t)effort.gradient_passes, "seconds",
                                           (double)effort.elapsed_ns / QL_SECOND));
}

ql_status ql_phases_add_to_result(const ql_phases *phases, const ql_job *job, const ql_study *study,
                                  json_t *document) {
    if (ql_job_phase_count(job) == 1)
        return QL_OK;
    json_t *list = json_array();
    ql_phase_effort sum = {0};
    int failed = 0;
    for (size_t i = 0; i <= phases->reached; i++) {
        ql_phase_effort effort = i == job->phase ? effort_of(study) : phases->left[i].effort;
        json_int_t generations = effort.generation > 0 ? effort.generation : 0;
        failed |=
            json_array_append_new(list, with_effort(json_pack("{sI}", "generations", generations), effort));
        add_effort(&sum, effort);
    }
    failed |= json_object_set_new(document, "trainings", list);
    failed |= json_object_update_new(document, with_effort(json_object(), sum));
    return failed ? ql_out_of_memory() : QL_OK;
}
