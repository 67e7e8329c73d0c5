/* How the best has changed, thinned so that a point is kept each time their count has grown by 0.2%. */
#ifndef REPORT_RECORD_CURVE_H
#define REPORT_RECORD_CURVE_H

#include <quadlink/internal/list.h>

typedef struct {
    double generation, evaluations, seconds;
    double best, mean; /* NAN where there is none */
} ql_curve_point;

/* All zero is an empty one. */
typedef struct {
    QL_LIST(ql_curve_point) points; /* the latest is always among them */
    size_t added, next_kept;
    bool drops_latest;
    bool has_best;
    ql_curve_point improved; /* the first point that had the latest best */
} ql_curve;

ql_status ql_curve_add(ql_curve *curve, ql_curve_point point);
/* The best once so many evaluations had ended, or NAN. */
double ql_curve_best_at(const ql_curve *curve, double evaluations);

#endif
