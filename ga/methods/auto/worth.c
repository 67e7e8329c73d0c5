#include "methods/auto/worth.h"

#include <math.h>
#include <quadlink/internal/maths.h>

/* ---- The normal distribution ---- */

static double log_density(double z) {
    return -z * z / 2 - 0.9189385332046727;
}

/* Laplace's continued fraction: the chance of more than t is the density over (t + this). Its tail is closed,
 * which makes it good to three digits even at 0. */
static double continued_fraction(double t) {
    enum { DEPTH = 12 };
    double tail = 2 * (DEPTH - 0.5) / (sqrt(t * t + 4 * (DEPTH - 0.5)) + t);
    for (int level = DEPTH - 1; level > 0; level--)
        tail = level / (t + tail);
    return tail;
}

double ql_log_chance_below(double z) {
    double t = fmin(fabs(z), 1e100), log_tail = log_density(t) - ql_log(t + continued_fraction(t));
    return z < 0 ? log_tail : ql_log1p(-ql_exp(log_tail));
}

double ql_log_expected_gain(double z) {
    double t = fmin(fabs(z), 1e100), fraction = continued_fraction(t);
    double log_tail = log_density(t) + ql_log(fraction / (t + fraction));
    return z < 0 ? log_tail : ql_log(t + ql_exp(log_tail));
}

/* ---- Hypervolume ---- */

void ql_ray_set_start(ql_ray_set *rays, ql_pool *pool, size_t objectives) {
    *rays = (ql_ray_set){.objectives = objectives, .count = objectives == 2 ? 512 : 1024};
    rays->slants = ql_pool_doubles(pool, objectives * rays->count);
    rays->lengths = ql_pool_doubles(pool, rays->count);
    rays->reaches = ql_pool_doubles(pool, rays->count);
}

void ql_ray_set_draw(ql_ray_set *rays, ql_random *random) {
    for (size_t ray = 0; ray < rays->count; ray++) {
        double *slants = rays->slants + ray, sum = 0;
        for (size_t k = 0; k < rays->objectives; k++) {
            double part = slants[k * rays->count] = fabs(ql_random_normal(random)) + 1e-9;
            sum += part * part;
        }
        for (size_t k = 0; k < rays->objectives; k++)
            slants[k * rays->count] = sqrt(sum) / slants[k * rays->count];
        rays->lengths[ray] = 0;
    }
}

static void reach(const ql_ray_set *rays, const double *point) {
    double *restrict reaches = rays->reaches;
    for (size_t ray = 0; ray < rays->count; ray++)
        reaches[ray] = point[0] * rays->slants[ray];
    for (size_t k = 1; k < rays->objectives; k++)
        for (size_t ray = 0; ray < rays->count; ray++) {
            double length = point[k] * rays->slants[k * rays->count + ray];
            reaches[ray] = length < reaches[ray] ? length : reaches[ray];
        }
}

void ql_ray_set_add(ql_ray_set *rays, const double *point) {
    reach(rays, point);
    for (size_t ray = 0; ray < rays->count; ray++)
        rays->lengths[ray] =
            rays->reaches[ray] > rays->lengths[ray] ? rays->reaches[ray] : rays->lengths[ray];
}

double ql_ray_set_gain(const ql_ray_set *rays, const double *point) {
    reach(rays, point);
    double gain = 0, nearest = -INFINITY;
    for (size_t ray = 0; ray < rays->count; ray++) {
        double new = rays->reaches[ray], old = rays->lengths[ray], new_power = new, old_power = old;
        nearest = new - old > nearest ? new - old : nearest;
        if (new <= old)
            continue;
        for (size_t k = 1; k < rays->objectives; k++)
            new_power *= new, old_power *= old;
        gain += new_power - old_power;
    }
    return gain > 0 ? gain / (double)rays->count : nearest;
}
