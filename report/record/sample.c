#include "record/sample.h"

#include <quadlink/internal/folder.h>
#include <quadlink/internal/numeral.h>

enum {
    TRIAL_LIMIT = 10000,
    WEIGHT_LIMIT = 4 << 20,
    GENE_LIMIT = 10000,
    NOTES_LIMIT = 8192,
    CAUSE_LIMIT = 700,
    NUMBER_WEIGHT = 22,
};

static size_t stored_genome_size(const ql_problem *problem) {
    return ql_space_gene_count(problem->space) <= GENE_LIMIT ? problem->genome_size : 0;
}

static size_t values_offset(const ql_problem *problem) {
    return (stored_genome_size(problem) + sizeof(double) - 1) / sizeof(double) * sizeof(double);
}

static size_t weight_of(const ql_problem *problem, const ql_sampled_trial *trial) {
    size_t genes = stored_genome_size(problem) ? ql_space_gene_count(problem->space) : 0;
    size_t texts = trial->bytes.size - values_offset(problem) - problem->value_count * sizeof(double);
    return NUMBER_WEIGHT * (genes + problem->value_count + 3) + texts;
}

/* The place is scrambled, since a method's turns would show in every nth trial. */
static bool stays(const ql_trial_sample *sample, const ql_sampled_trial *trial) {
    uint64_t scrambled = trial->place * UINT64_C(0x9E3779B97F4A7C15);
    scrambled = (scrambled ^ scrambled >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return trial->pinned || trial->place == sample->best_place ||
           (unsigned)__builtin_clzll(scrambled | 1) >= sample->halvings;
}

static void thin(ql_trial_sample *sample) {
    ql_sampled_trial *trials = sample->earlier.items;
    size_t count = sample->earlier.count, pinned = 0;
    for (size_t i = 0; i < count; i++)
        pinned += trials[i].pinned;
    bool has_many_pinned = pinned > count / 2;
    sample->halvings += !has_many_pinned;
    sample->earlier.count = sample->weight = pinned = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_many_pinned && trials[i].pinned)
            trials[i].pinned = pinned++ % 2;
        if (!stays(sample, &trials[i])) {
            ql_writer_free(&trials[i].bytes);
            continue;
        }
        sample->weight += weight_of(sample->problem, &trials[i]);
        trials[sample->earlier.count++] = trials[i];
    }
}

/* Makes room in the ring. The bytes of a trial that goes are used again. */
static ql_status retire(ql_trial_sample *sample, ql_sampled_trial *trial) {
    if (!stays(sample, trial))
        return QL_OK;
    QL_TRY(ql_list_append(&sample->earlier, *trial));
    sample->weight += weight_of(sample->problem, trial);
    trial->bytes = (ql_writer){0};
    if (sample->earlier.count > TRIAL_LIMIT - QL_LATEST_TRIALS || sample->weight > WEIGHT_LIMIT)
        thin(sample);
    return QL_OK;
}

ql_status ql_trial_sample_add(ql_trial_sample *sample, const ql_event *ending, ql_ending_kind kind,
                              bool pinned, bool is_best) {
    const ql_problem *problem = sample->problem;
    ql_sampled_trial *trial = &sample->latest[sample->ended % QL_LATEST_TRIALS];
    QL_TRY(sample->ended >= QL_LATEST_TRIALS ? retire(sample, trial) : QL_OK);
    *trial = (ql_sampled_trial){ending->trial.id, ++sample->ended,       ending->node,
                                ending->seconds,  ending->trace.seconds, kind,
                                pinned,           trial->bytes};
    sample->best_place = is_best ? trial->place : sample->best_place;

    ql_writer *out = &trial->bytes;
    size_t notes_size = ql_reader_left(&ending->trace.notes);
    out->size = 0;
    ql_put_raw(out, ending->trial.genome->data, stored_genome_size(problem));
    ql_put_padding(out, sizeof(double));
    ql_put_raw(out, ending->trial.values, problem->value_count * sizeof(double));
    ql_put_raw(out, ending->trace.cause, strnlen(ending->trace.cause, CAUSE_LIMIT));
    ql_put_u8(out, 0);
    ql_put_raw(out, ending->trace.notes.at, notes_size < NOTES_LIMIT ? notes_size : NOTES_LIMIT);
    return ql_writer_status(out);
}

void ql_trial_sample_clear(ql_trial_sample *sample) {
    for (size_t i = 0; i < sample->earlier.count; i++)
        ql_writer_free(&sample->earlier.items[i].bytes);
    for (size_t i = 0; i < QL_LATEST_TRIALS; i++)
        ql_writer_free(&sample->latest[i].bytes);
    ql_list_free(&sample->earlier);
    sample->ended = sample->best_place = sample->weight = sample->halvings = 0;
}

size_t ql_trial_sample_count(const ql_trial_sample *sample) {
    return sample->earlier.count + (sample->ended < QL_LATEST_TRIALS ? sample->ended : QL_LATEST_TRIALS);
}

const ql_sampled_trial *ql_trial_sample_at(const ql_trial_sample *sample, size_t index) {
    if (index < sample->earlier.count)
        return &sample->earlier.items[index];
    return &sample->latest[(sample->ended - (ql_trial_sample_count(sample) - index)) % QL_LATEST_TRIALS];
}

ql_sampled_parts ql_sampled_parts_of(const ql_trial_sample *sample, const ql_sampled_trial *trial) {
    const ql_problem *problem = sample->problem;
    const double *values = (const double *)(trial->bytes.data + values_offset(problem));
    const char *cause = (const char *)(values + problem->value_count), *notes = cause + strlen(cause) + 1;
    return (ql_sampled_parts){
        stored_genome_size(problem) ? trial->bytes.data : NULL,
        trial->kind <= QL_ENDED_INFEASIBLE ? values : NULL, cause,
        ql_reader_of(notes, trial->bytes.size - (size_t)(notes - (const char *)trial->bytes.data))};
}

const char *ql_sampled_cell(const ql_trial_sample *sample, ql_sampled_parts parts, size_t column,
                            ql_writer *scratch) {
    const ql_problem *problem = sample->problem;
    size_t parameters = ql_space_parameter_count(problem->space);
    scratch->size = 0;
    if (column < parameters && !parts.genome)
        return "(see " QL_EVALUATIONS_FILE ")";
    if (column < parameters)
        ql_space_put_text(problem->space, column, parts.genome, scratch);
    else if (parts.values)
        ql_put_chars(scratch,
                     ql_number_format(parts.values[ql_reported_place(problem, column - parameters)], 0).text);
    ql_put_u8(scratch, 0);
    return scratch->failed ? "" : ql_writer_text(scratch);
}

const char *ql_ending_name(ql_ending_kind kind) {
    static const char *const names[] = {"ok", "infeasible", "failed", QL_TRACE_TIMEOUT, QL_TRACE_PRUNED};
    return names[kind];
}
