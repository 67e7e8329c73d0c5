/* The points that a trust region proposes. */
#include "algebra/matrix.h"
#include "methods/auto/optimum.h"
#include "methods/auto/region.h"

static double merit_at(ql_local *local, const double *z) {
    return ql_local_merit(local, ql_local_predict(local, z));
}

static bool has_pending(const ql_local *local) {
    return local->model.factored > local->model.count;
}

/* Of the way from the middle to either end, the share within which the model's least point is in doubt.
 * Trials that are proposed together must close in on that point without waiting for the radius to shrink. */
static double share_in_doubt(ql_local *local, const double *const ends[2], double curvature) {
    double doubt = ql_local_doubt_between(local, ends[0], ends[1]) / 2;
    return curvature > 0 ? ql_clamp(ql_pow(13.5 * doubt / curvature, 0.7), 0.18, 1) : 1;
}

/* Puts in `region->z` a point that lies this way or the opposite way from `about`, within the radius. */
static void go_along(ql_region *region, const double *about, const double *direction, double radius,
                     bool uphill) {
    ql_local *local = &region->local;
    double factor = radius / ql_local_length(local, direction), *ends[2] = {region->z, region->x}, merits[2];
    for (int side = 0; side < 2; side++) {
        for (size_t j = 0; j < local->d; j++)
            ends[side][j] = about[j] + (side ? -factor : factor) * direction[j];
        merits[side] = merit_at(local, ends[side]);
    }
    if (has_pending(local))
        factor *= share_in_doubt(local, (const double *const *)ends,
                                 merits[0] + merits[1] - 2 * merit_at(local, about));
    for (size_t j = 0; j < local->d; j++)
        region->z[j] = about[j] + ((merits[1] < merits[0]) != uphill ? -factor : factor) * direction[j];
}

/* Tries directions from `about`, mostly on the side that the model prefers, and gives the point whose
 * prediction is most in doubt. It returns that doubt, or -1 if every point has been tried. */
static double find_doubtful(ql_region *region, ql_random *random, const double *about, double radius,
                            double *x) {
    ql_local *local = &region->local;
    size_t d = local->d, count = d < 20 ? 3 * d + 4 : 64;
    double most = -1, doubt_there = -1, *z = region->z, *direction = region->values;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < d; j++)
            direction[j] = i < d && d < 20 ? i == j : ql_random_normal(random);
        go_along(region, about, direction, radius, i % 4 == 3);
        ql_local_leave(local, z, region->x);
        ql_past_repair(local->history, random, region->x);
        ql_local_enter(local, region->x, z);
        double doubt = ql_quadratic_doubt(&local->model, z) * (ql_local_will_fail(local, z) ? 1e-3 : 1);
        /* Rounding can take a point far out, where the doubt is great but tells little about the region. */
        double length =
            ql_local_length(&region->local, z) / (radius + ql_local_length(&region->local, about));
        doubt /= length > 1 ? ql_pow(length, 8) : 1;
        if (doubt > most && !ql_past_has(local->history, region->x)) {
            most = doubt;
            doubt_there = ql_local_doubt(local, z);
            ql_copy(x, region->x, local->history->box.size);
        }
    }
    return doubt_there;
}

static bool is_new_step(ql_region *region, const double *z, double *x) {
    ql_local_leave(&region->local, z, x);
    return ql_local_distance_to_pending(&region->local, z) > 0.5 * ql_local_length(&region->local, z) &&
           !ql_past_has(region->local.history, x);
}

/* While one step is under way, others of another length may be tried. */
static bool find_step(ql_region *region, double *x) {
    static const double radii[] = {2, 0.85, 4.8};
    if (region->promise > 0 && is_new_step(region, region->step, x))
        return true;
    for (size_t i = 0; i < sizeof radii / sizeof *radii && has_pending(&region->local) && region->promise > 0;
         i++) {
        if (ql_local_length(&region->local, region->step) < fmin(radii[i], 0.9))
            continue;
        ql_local_minimise(&region->local, radii[i], region->best);
        if (is_new_step(region, region->best, x))
            return true;
    }
    return false;
}

/* Far more trials than a slope needs would crowd the older ones out of the model, and leave it blind beyond
 * one spot. So those are spread over many distances. */
static double radius_for_geometry(const ql_local *local, ql_random *random) {
    double surplus = fmax(1, (double)local->history->pending.count / (double)(2 * local->d));
    return (local->residuals ? 0.35 : 0.65) * ql_pow(surplus, 1.2 * ql_random_uniform(random) - 0.45);
}

bool ql_region_propose(ql_region *region, ql_random *random, double *x, ql_origin *origin) {
    ql_local *local = &region->local;
    if (!region->placed || region->resting || !local->fitted)
        return false;
    enum { MOST_REPAIRS = 2 };
    ql_local_expect(local);
    bool knows_slope = local->model.count > local->d, busy = has_pending(local);
    bool steps = knows_slope && find_step(region, x);
    *origin = (ql_origin){.source = QL_FROM_STEP};
    if (steps && (busy || (region->advancing && local->residuals) || region->repairs >= MOST_REPAIRS))
        return true;
    /* By the time that this point is known, the steps under way may have moved the centre. */
    ql_zero(region->best, local->d);
    ql_add_scaled(region->best, busy && knows_slope ? 1 : 0, region->step, local->d);
    double *doubtful = region->doubtful;
    double doubt = find_doubtful(region, random, region->best, radius_for_geometry(local, random), doubtful);
    if (doubt < 0 || (steps && region->promise > (local->residuals ? 0.17 : 1.7) * doubt))
        return steps;
    ql_copy(x, doubtful, local->history->box.size);
    origin->source = QL_FROM_GEOMETRY;
    return true;
}
