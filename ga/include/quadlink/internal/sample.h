/* A bounded sample of a search's trials, with their genomes and objectives. Which trials it has depends only
 * on their ids. Early ones are favoured, since a search spreads those most widely. */
#ifndef QUADLINK_INTERNAL_SAMPLE_H
#define QUADLINK_INTERNAL_SAMPLE_H

#include <quadlink/internal/list.h>
#include <quadlink/internal/problem.h>

typedef struct {
    uint64_t id;
    double key; /* the trials with the least keys stay */
} ql_sampled;

/* All zero is a sample that takes nothing. */
typedef struct {
    size_t capacity;
    QL_LIST(ql_sampled) trials; /* in no order */
    QL_LIST(double) numbers;    /* for each trial, its objectives and then its genome */
    size_t next_out;            /* the place of the greatest key */
} ql_sample;

/* What suits the width of the problem's genomes. */
size_t ql_sample_capacity(const ql_problem *problem);
/* Frees its trials. It may then take others. */
void ql_sample_clear(ql_sample *sample);
ql_status ql_sample_copy(ql_sample *copy, const ql_sample *sample);
bool ql_samples_are_equal(const ql_sample *a, const ql_sample *b);
/* Passes over trials that have failed or not ended. A pruned one counts with its estimate. */
ql_status ql_sample_offer(ql_sample *sample, const ql_problem *problem, const ql_scored *trials,
                          size_t count);

const double *ql_sample_objectives(const ql_sample *sample, const ql_problem *problem, size_t place);
/* It is aligned as a double is. */
const void *ql_sample_genome(const ql_sample *sample, const ql_problem *problem, size_t place);

void ql_sample_save(const ql_sample *sample, const ql_problem *problem, ql_writer *out);
/* Into an empty sample. The caller checks the reader. */
ql_status ql_sample_load(ql_sample *sample, const ql_problem *problem, ql_reader *in);

#endif
