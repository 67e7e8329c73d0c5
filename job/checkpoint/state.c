#include "checkpoint/state.h"

#include "checkpoint/file.h"

#include <stdlib.h>

static const char what[] = "the checkpoint";

/* A count or a time, which must leave room to be added to. */
static int64_t get_counter(ql_reader *in, int64_t least) {
    int64_t value = ql_get_i64(in);
    in->failed |= value < least || value > INT64_MAX / 2;
    return in->failed ? least : value;
}

static void put_progress(ql_writer *out, const ql_problem *problem, const ql_search_progress *progress) {
    ql_put_i64(out, progress->generation);
    ql_put_u64(out, progress->evaluations);
    ql_put_u64(out, progress->gradient_passes);
    ql_put_u64(out, progress->failures);
    ql_put_u64(out, progress->hosts_lost);
    ql_put_i64(out, progress->elapsed_ns);
    ql_put_f64(out, progress->mean);
    const ql_scored *best = &progress->best;
    ql_put_u8(out, best->genome != NULL);
    if (!best->genome)
        return;
    ql_put_u64(out, best->id);
    ql_put_u8(out, best->solved);
    ql_put_bytes(out, best->values, problem->value_count * sizeof(double));
    ql_put_bytes(out, best->genome->data, problem->genome_size);
}

static ql_status get_progress(ql_reader *in, const ql_problem *problem, ql_standing *standing) {
    ql_search_progress *progress = &standing->progress;
    progress->generation = get_counter(in, -1);
    progress->evaluations = (uint64_t)get_counter(in, 0);
    progress->gradient_passes = ql_get_u64(in);
    progress->failures = ql_get_u64(in);
    progress->hosts_lost = ql_get_u64(in);
    progress->elapsed_ns = get_counter(in, 0);
    progress->mean = ql_get_f64(in);
    if (!ql_get_u8(in))
        return ql_reader_status(in, what);
    ql_scored *best = &progress->best;
    best->id = ql_get_u64(in);
    best->solved = ql_get_u8(in);
    if (!(best->genome = ql_blob_new(problem->genome_size)))
        return ql_out_of_memory();
    best->values = standing->best_values;
    in->failed |= ql_get_u64(in) != problem->value_count * sizeof(double);
    ql_get_into(in, standing->best_values, problem->value_count * sizeof(double));
    progress->score = best->values[0];
    in->failed |= ql_get_u64(in) != problem->genome_size;
    ql_get_genome(in, problem, best->genome);
    return ql_reader_status(in, what);
}

static void put_front(ql_writer *out, const ql_standing *standing) {
    if (!standing->front)
        return;
    ql_put_f64(out, standing->progress.score);
    ql_front_save(standing->front, out);
}

static ql_status get_front(ql_reader *in, ql_standing *standing) {
    if (!standing->front)
        return QL_OK;
    standing->progress.score = ql_get_f64(in);
    return ql_front_load(standing->front, in);
}

static void put_failures(ql_writer *out, const ql_search_state *state) {
    if (!state->first_failure && !state->timed_out)
        return;
    size_t mark = ql_section_begin(out, QL_SECTION_FAILURES);
    ql_put_u8(out, state->timed_out);
    ql_put_u64(out, state->first_failure_id);
    ql_put_text(out, state->first_failure ? state->first_failure : "");
    ql_section_end(out, mark);
}

static void get_failures(const ql_writer *checkpoint, ql_search_state *state) {
    ql_reader in = ql_section_find(checkpoint, QL_SECTION_FAILURES, 0);
    state->timed_out = ql_get_u8(&in);
    state->first_failure_id = ql_get_u64(&in);
    const char *cause = ql_get_text(&in);
    state->first_failure = *cause ? strdup(cause) : NULL;
}

/* The fields that only some jobs need are stored only for them. */
void ql_state_save(const ql_job *job, const ql_search_state *state, ql_writer *out) {
    size_t mark = ql_section_begin(out, QL_SECTION_STANDING);
    put_progress(out, job->problem, &state->standing.progress);
    ql_put_i64(out, state->standing.improved_in);
    ql_put_u64(out, state->portion_count);
    ql_put_u8(out, state->stale);
    if (job->problem->expensive)
        ql_put_i64(out, state->standing.barren);
    if (job->method->model == QL_MODEL_STEADY_STATE)
        ql_put_u64(out, state->next_id);
    put_front(out, &state->standing);
    ql_section_end(out, mark);
    put_failures(out, state);
    mark = ql_section_begin(out, QL_SECTION_METHOD);
    state->steps->save(state->method, out);
    ql_section_end(out, mark);
}

ql_status ql_state_load(const ql_job *job, const ql_writer *checkpoint, ql_search_state *state) {
    ql_standing *standing = &state->standing;
    ql_reader in = ql_section_find(checkpoint, QL_SECTION_STANDING, 0);
    QL_TRY(get_progress(&in, job->problem, standing));
    standing->improved_in = get_counter(&in, -1);
    state->portion_count = ql_get_u64(&in);
    state->stale = ql_get_u8(&in);
    if (job->problem->expensive)
        standing->barren = get_counter(&in, 0);
    if (job->method->model == QL_MODEL_STEADY_STATE)
        state->next_id = ql_get_u64(&in);
    QL_TRY(get_front(&in, standing));
    in.failed |= state->portion_count == 0;
    QL_TRY(ql_reader_status(&in, what));
    get_failures(checkpoint, state);
    in = ql_section_find(checkpoint, QL_SECTION_METHOD, 0);
    return state->steps->load(state->method, &in);
}

static void put_finalists(ql_writer *out, const ql_problem *problem, const ql_search_outcome *outcome) {
    ql_put_u64(out, outcome->finalist_count);
    for (const ql_finalist *finalist = outcome->finalists;
         finalist < outcome->finalists + outcome->finalist_count; finalist++) {
        ql_put_u64(out, finalist->mean.id);
        ql_put_u64(out, finalist->count);
        ql_put_f64(out, finalist->standard_error);
        ql_put_raw(out, finalist->mean.values, problem->value_count * sizeof(double));
        ql_put_raw(out, finalist->mean.genome->data, problem->genome_size);
    }
}

static ql_status get_finalists(ql_reader *in, const ql_problem *problem, ql_search_outcome *outcome) {
    size_t count = ql_get_count(in, problem->genome_size);
    in->failed |= count > QL_MOST_FINALISTS;
    while (!in->failed && outcome->finalist_count < count) {
        ql_finalist *finalist = &outcome->finalists[outcome->finalist_count++];
        double *values = calloc(problem->value_count, sizeof *values);
        finalist->mean = (ql_scored){.genome = ql_blob_new(problem->genome_size), .values = values};
        if (!values || !finalist->mean.genome)
            return ql_out_of_memory();
        finalist->mean.id = ql_get_u64(in);
        finalist->count = ql_get_u64(in);
        finalist->mean.failed = finalist->count == 0;
        finalist->standard_error = ql_get_f64(in);
        ql_get_into(in, values, problem->value_count * sizeof *values);
        ql_get_genome(in, problem, finalist->mean.genome);
    }
    return QL_OK;
}

void ql_outcome_save(const ql_job *job, const ql_search_outcome *outcome, ql_writer *out) {
    put_progress(out, job->problem, &outcome->standing.progress);
    ql_put_text(out, ql_stop_reason_name(outcome->standing.progress.stopped_by));
    ql_put_u64(out, outcome->earlier_evaluations);
    ql_put_i64(out, outcome->earlier_ns);
    ql_put_u64(out, outcome->node_count);
    for (size_t i = 0; i < outcome->node_count; i++) {
        const ql_node_account *node = &outcome->nodes[i];
        ql_put_i64(out, node->id);
        ql_put_i64(out, node->host);
        ql_put_u64(out, node->evaluations);
        ql_put_i64(out, node->compute_ns);
        ql_put_i64(out, node->communicate_ns);
        ql_put_i64(out, node->idle_ns);
        ql_put_u64(out, node->bytes_sent);
        ql_put_u64(out, node->bytes_received);
    }
    put_front(out, &outcome->standing);
    if (job->problem->noisy)
        put_finalists(out, job->problem, outcome);
    for (const ql_node_account *node = outcome->nodes; node < outcome->nodes + outcome->node_count; node++) {
        ql_put_i64(out, node->parent);
        ql_put_u32(out, node->fate);
        ql_put_i64(out, node->gone_ns);
    }
}

/* By name, so that the list of reasons may grow anywhere. */
static ql_stop_reason get_reason(ql_reader *in) {
    const char *name = ql_get_text(in);
    for (ql_stop_reason reason = QL_RUNNING; reason < QL_STOP_INTERRUPTED; reason++)
        if (strcmp(name, ql_stop_reason_name(reason)) == 0)
            return reason;
    in->failed = true;
    return QL_RUNNING;
}

ql_status ql_outcome_load(const ql_job *job, ql_reader *in, ql_search_outcome *outcome) {
    enum { ACCOUNT_SIZE = 8 * sizeof(uint64_t) };
    QL_TRY(ql_standing_start(job, &outcome->standing));
    QL_TRY(get_progress(in, job->problem, &outcome->standing));
    outcome->standing.progress.stopped_by = get_reason(in);
    outcome->earlier_evaluations = ql_get_u64(in);
    outcome->earlier_ns = get_counter(in, 0);
    size_t count = ql_get_count(in, ACCOUNT_SIZE);
    outcome->nodes = calloc(count + 1, sizeof *outcome->nodes);
    if (!outcome->nodes)
        return ql_out_of_memory();
    while (outcome->node_count < count) {
        ql_node_account *node = &outcome->nodes[outcome->node_count++];
        node->id = (int)ql_get_i64(in);
        node->host = (int)ql_get_i64(in);
        node->evaluations = ql_get_u64(in);
        node->compute_ns = ql_get_i64(in);
        node->communicate_ns = ql_get_i64(in);
        node->idle_ns = ql_get_i64(in);
        node->bytes_sent = ql_get_u64(in);
        node->bytes_received = ql_get_u64(in);
    }
    QL_TRY(get_front(in, &outcome->standing));
    if (job->problem->noisy)
        QL_TRY(get_finalists(in, job->problem, outcome));
    bool placed = ql_reader_left(in) > 0; /* the section may end here */
    for (ql_node_account *node = outcome->nodes; node < outcome->nodes + count; node++) {
        node->parent = placed ? (int)ql_get_i64(in) : -1;
        node->fate = placed ? ql_get_u32(in) : QL_NODE_STAYED;
        node->gone_ns = placed ? ql_get_i64(in) : 0;
    }
    return ql_reader_status(in, what);
}
