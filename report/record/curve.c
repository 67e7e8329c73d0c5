#include "record/curve.h"

#include <math.h>

ql_status ql_curve_add(ql_curve *curve, ql_curve_point point) {
    enum { RESOLUTION = 500 };
    if (!isnan(point.best) && (!curve->has_best || point.best != curve->improved.best)) {
        curve->improved = point;
        curve->has_best = true;
    }
    curve->points.count -= curve->drops_latest;
    curve->drops_latest = ++curve->added < curve->next_kept;
    if (!curve->drops_latest)
        curve->next_kept = curve->added + 1 + curve->added / RESOLUTION;
    return ql_list_append(&curve->points, point);
}

double ql_curve_best_at(const ql_curve *curve, double evaluations) {
    if (curve->has_best && curve->improved.evaluations <= evaluations)
        return curve->improved.best;
    double best = NAN;
    for (size_t i = 0; i < curve->points.count && curve->points.items[i].evaluations <= evaluations; i++)
        best = curve->points.items[i].best;
    return best;
}
