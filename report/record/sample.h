/* The trials that a page has room for: all of a short run's. Of a long run's it keeps the latest, those that
 * are pinned, and a random share of the rest, which halves whenever they take too much room. */
#ifndef REPORT_RECORD_SAMPLE_H
#define REPORT_RECORD_SAMPLE_H

#include <quadlink/internal/list.h>
#include <quadlink/internal/study.h>

typedef enum {
    QL_ENDED_OK,
    QL_ENDED_INFEASIBLE,
    QL_ENDED_FAILED,
    QL_ENDED_TIMEOUT,
    QL_ENDED_PRUNED
} ql_ending_kind;

typedef struct {
    uint64_t id, place; /* the latter in the order of ending, from 1 */
    int node;
    double ended_s, seconds;
    ql_ending_kind kind;
    bool pinned;
    ql_writer bytes; /* see ql_sampled_parts */
} ql_sampled_trial;

enum { QL_LATEST_TRIALS = 200 };

/* All zero, but for the problem, is an empty one. */
typedef struct {
    const ql_problem *problem;
    uint64_t ended, best_place;
    unsigned halvings;
    size_t weight; /* about the bytes that `earlier` takes in a page */
    QL_LIST(ql_sampled_trial) earlier;
    ql_sampled_trial latest[QL_LATEST_TRIALS]; /* a ring, by place */
} ql_trial_sample;

/* The latest that `is_best` is always kept. Pinned trials are thinned only if they are many. */
ql_status ql_trial_sample_add(ql_trial_sample *sample, const ql_event *ending, ql_ending_kind kind,
                              bool pinned, bool is_best);
/* Leaves it empty. */
void ql_trial_sample_clear(ql_trial_sample *sample);

size_t ql_trial_sample_count(const ql_trial_sample *sample);
/* In the order of ending. */
const ql_sampled_trial *ql_trial_sample_at(const ql_trial_sample *sample, size_t index);

typedef struct {
    const void *genome;   /* NULL if it is too long to show */
    const double *values; /* NULL if the trial has none */
    const char *cause;
    ql_reader notes; /* as in a ql_trace, but the last may be cut short */
} ql_sampled_parts;

ql_sampled_parts ql_sampled_parts_of(const ql_trial_sample *sample, const ql_sampled_trial *trial);
/* The text of a parameter or, after those, of a reported value. It lasts until `scratch` is used again, which
 * also keeps a failure for want of memory. */
const char *ql_sampled_cell(const ql_trial_sample *sample, ql_sampled_parts parts, size_t column,
                            ql_writer *scratch);
const char *ql_ending_name(ql_ending_kind kind);

#endif
