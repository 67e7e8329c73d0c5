/* The trials that the proposers of `auto` share. A point goes from `pending` to `points` when the method may
 * use its values, which can be well after it has ended. */
#ifndef GA_METHODS_AUTO_HISTORY_H
#define GA_METHODS_AUTO_HISTORY_H

#include "methods/auto/box.h"
#include "methods/auto/visits.h"

#include <quadlink/internal/method.h>

/* Who proposed a point, and why. The numbers are stored. */
typedef enum {
    QL_FROM_OUTSIDE,
    QL_FROM_OPENING,
    QL_FROM_STEP,     /* the trust region's best point */
    QL_FROM_GEOMETRY, /* one that improves its model */
    QL_FROM_SAMPLE,   /* of the evolution strategy */
    QL_FROM_OPTIMUM,  /* of that one's model */
    QL_FROM_PROCESS,  /* the Gaussian process */
    QL_FROM_CHANCE,
    QL_SOURCE_COUNT
} ql_source;

typedef struct {
    ql_source source;
    uint32_t generation, place; /* of a sample */
} ql_origin;

typedef struct {
    ql_scored scored; /* it holds the genome and the residuals; `values` is NULL until it has ended */
    double *x;        /* its block has room for the values too */
    ql_origin origin;
    bool was_centre; /* a trust region has begun or ended here */
    bool spread;     /* a trust region proposed it while it was still wide */
} ql_record;

static inline bool ql_is_by_region(const ql_record *point) {
    return point->origin.source == QL_FROM_STEP || point->origin.source == QL_FROM_GEOMETRY;
}

static inline bool ql_is_by_evolution(const ql_record *point) {
    return point->origin.source == QL_FROM_SAMPLE || point->origin.source == QL_FROM_OPTIMUM;
}

typedef QL_LIST(ql_record) ql_record_list;

typedef struct {
    const ql_method *method;
    const ql_problem *problem;
    ql_box box;
    size_t constraints;
    ql_record_list points;  /* in the order in which they were taken up */
    ql_record_list pending; /* in order of id */
    ql_visits visits;       /* of both */
    bool has_estimates;     /* a pruned trial is among the points that the proposers have heard of */
} ql_past;

/* Whether the models must smooth the values, and not pass through them. */
static inline bool ql_past_is_rough(const ql_past *history) {
    return history->problem->noisy || history->has_estimates;
}

/* Makes a point that has not ended. Clear it either way. */
ql_status ql_record_start(ql_record *point, const ql_past *history, uint64_t id, ql_blob *genome,
                          ql_origin origin);
void ql_record_clear(ql_record *point);
/* For a point that the study has replaced. */
void ql_record_move(ql_record *point, const ql_past *history, ql_blob *genome);
void ql_record_end(ql_record *point, const ql_past *history, const ql_scored *trial);
/* For a point that is being taken up. If it was pruned, the models are to see its estimate and not a wall, so
 * it loses `failed`. Nothing is known of its constraints, and it gets those of the nearest point that
 * finished. */
void ql_record_take_estimate(ql_record *point, const ql_past *history);
void ql_records_clear(ql_record_list *list);
void ql_records_save(const ql_record_list *list, const ql_past *history, ql_writer *out);
ql_status ql_records_load(ql_record_list *list, const ql_past *history, ql_reader *in);

/* An objective with the sign that makes less better, or a constraint. */
static inline double ql_record_value(const ql_past *history, const ql_record *point, size_t value) {
    const ql_problem *problem = history->problem;
    double given = point->scored.values[value];
    return value < problem->objective_count && problem->objectives[value].maximize ? -given : given;
}

/* Whether a pending point, or one of the `latest` others, has these coordinates. */
bool ql_past_has_among(const ql_past *history, const double *x, size_t latest);

/* For the many candidates of one proposal. */
static inline bool ql_past_has(const ql_past *history, const double *x) {
    enum { LATEST = 400 };
    return ql_past_has_among(history, x, LATEST);
}

/* Moves a point that breaks a known constraint to a near one that does not, if it can. */
void ql_past_repair(const ql_past *history, ql_random *random, double *x);

/* ---- Sorting by a number ---- */

typedef struct {
    double key;
    size_t index;
} ql_keyed;

/* Puts the `least` smallest keys first and in order, with ties in order of index. No key may be NaN. */
void ql_sort_keyed(ql_keyed *items, size_t count, size_t least);

#endif
