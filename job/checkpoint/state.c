#include "checkpoint/state.h"

#include "checkpoint/file.h"

#include <stdlib.h>

static const char what[] = "the checkpoint";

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

static ql_status get_progress(ql_reader *in, const ql_problem *problem, ql_search_progress *progress,
                              double *best_values) {
    progress->generation = ql_get_i64(in);
    progress->evaluations = ql_get_u64(in);
    progress->gradient_passes = ql_get_u64(in);
    progress->failures = ql_get_u64(in);
    progress->hosts_lost = ql_get_u64(in);
    progress->elapsed_ns = ql_get_i64(in);
    progress->mean = ql_get_f64(in);
    if (!ql_get_u8(in))
        return ql_reader_status(in, what);
    ql_scored *best = &progress->best;
    best->id = ql_get_u64(in);
    best->solved = ql_get_u8(in);
    size_t values_size = 0, genome_size = 0;
    const void *values = ql_get_bytes(in, &values_size), *genome = ql_get_bytes(in, &genome_size);
    in->failed |= values_size != problem->value_count * sizeof(double) || genome_size != problem->genome_size;
    QL_TRY(ql_reader_status(in, what));
    best->values = memcpy(best_values, values, values_size);
    best->genome = ql_blob_copy(genome, genome_size);
    return best->genome ? QL_OK : ql_out_of_memory();
}

void ql_state_save(const ql_job *job, const ql_search_state *state, ql_writer *out) {
    size_t mark = ql_section_begin(out, QL_SECTION_STANDING);
    put_progress(out, job->problem, &state->standing.progress);
    ql_put_i64(out, state->standing.improved_in);
    ql_put_u64(out, state->portion_count);
    ql_put_u8(out, state->stale);
    ql_section_end(out, mark);
    if (state->standing.progress.generation < 0)
        return;
    mark = ql_section_begin(out, QL_SECTION_METHOD);
    job->method->type->save(state->method, out);
    ql_section_end(out, mark);
}

ql_status ql_state_load(const ql_job *job, const ql_writer *checkpoint, ql_search_state *state) {
    ql_standing *standing = &state->standing;
    ql_reader in = ql_section_find(checkpoint, QL_SECTION_STANDING, 0);
    QL_TRY(get_progress(&in, job->problem, &standing->progress, standing->best_values));
    standing->improved_in = ql_get_i64(&in);
    state->portion_count = ql_get_u64(&in);
    state->stale = ql_get_u8(&in);
    in.failed |= state->portion_count == 0;
    QL_TRY(ql_reader_status(&in, what));
    if (standing->progress.generation < 0)
        return QL_OK;
    in = ql_section_find(checkpoint, QL_SECTION_METHOD, 0);
    return job->method->type->load(state->method, &in);
}

void ql_outcome_save(const ql_job *job, const ql_search_outcome *outcome, ql_writer *out) {
    put_progress(out, job->problem, &outcome->progress);
    ql_put_text(out, ql_stop_reason_name(outcome->progress.stopped_by));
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
    outcome->best_values = calloc(job->problem->value_count, sizeof(double));
    if (!outcome->best_values)
        return ql_out_of_memory();
    QL_TRY(get_progress(in, job->problem, &outcome->progress, outcome->best_values));
    outcome->progress.stopped_by = get_reason(in);
    outcome->earlier_evaluations = ql_get_u64(in);
    outcome->earlier_ns = ql_get_i64(in);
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
    return ql_reader_status(in, what);
}
