/* A model of one objective and its constraints near a point.
 *
 * It works in a frame: coordinates z about a centre, in which the ground of interest is the unit ball. Only
 * the ordered axes take part, and only points with the centre's choices. Where there are residuals it may
 * model each, and the cost is then the sum of their squares. */
#ifndef GA_METHODS_AUTO_LOCAL_H
#define GA_METHODS_AUTO_LOCAL_H

#include "methods/auto/shaping.h"
#include "methods/auto/subproblem.h"

typedef struct {
    const ql_past *history;
    size_t d;

    /* The frame, which the caller sets: z = (x - centre) * to_local, and x = centre + z * from_local. */
    double *centre, *to_local, *from_local;
    ql_variances variances;
    /* What a unit of each constraint's violation costs; the first place is the objective's, and unused. */
    double *prices;

    bool fitted;
    size_t residuals; /* that are modelled, or 0 */
    size_t most_points;
    ql_quadratic model;
    ql_bend bend;
    size_t *places; /* in the history, of the model's points */
    size_t failure_count;
    double *failures; /* the nearest, in the frame */
    ql_subproblem step;
    ql_keyed *nearest;
    double *outputs, *slopes, *mix, *margins, *extents, *offset, *z, *x, *best, *values;
} ql_local;

/* The model's outputs are these, and then the constraints. */
static inline size_t ql_local_cost_outputs(const ql_local *local) {
    return local->model.outputs - local->history->constraints;
}

/* Nothing can be fitted until ql_local_start_model has been called. */
void ql_local_start(ql_local *local, ql_pool *pool, const ql_past *history);
void ql_local_start_model(ql_local *local, ql_pool *pool, size_t most_points, size_t residuals);

void ql_local_enter(const ql_local *local, const double *x, double *z);
double ql_local_length(const ql_local *local, const double *z);
void ql_local_leave_unrounded(const ql_local *local, const double *z, double *x);
/* The nearest point that a genome can have. */
void ql_local_leave(const ql_local *local, const double *z, double *x);

typedef struct {
    size_t seen;                           /* how much of the history to use */
    bool (*takes)(const ql_record *point); /* NULL takes every point */
    const ql_variances *means, *deviations;
    int lessons; /* steps of learning the variances */
    bool bends;  /* the objective may be bent, if it is the only output; see shaping.h */
} ql_local_plan;

/* Fits the nearest points, and sets `fitted`. The rest of this file needs that. */
void ql_local_fit(ql_local *local, const ql_local_plan *plan);
/* Lessens the doubt near the pending points. */
void ql_local_expect(ql_local *local);
/* To the nearest of those. */
double ql_local_distance_to_pending(const ql_local *local, const double *z);

/* The cost, and then each constraint. The result lasts until the next call. */
const double *ql_local_predict(ql_local *local, const double *z);
const double *ql_local_values_of(ql_local *local, const ql_record *point);
/* The cost plus the prices of the violations. */
double ql_local_merit(const ql_local *local, const double *values);
/* The standard deviation of the predicted merit. */
double ql_local_doubt(ql_local *local, const double *z);
/* That of the difference between two. */
double ql_local_doubt_between(ql_local *local, const double *a, const double *b);
/* Whether the nearest point that has been tried has failed. */
bool ql_local_will_fail(const ql_local *local, const double *z);

#endif
