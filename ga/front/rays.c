/* The exact hypervolume takes time exponential in the number of objectives, so it is estimated along rays.
 *
 * The reference point is one corner of a unit cube, and rays lead from it to evenly drawn points on the far
 * faces. If the dominated region extends a share t along a ray, the mean of t^objectives is its volume. The
 * rays are the same in every run, and a new point can only extend them, so the estimate never falls. */
#include "front/archive.h"

#include <quadlink/internal/compute.h>
#include <stdlib.h>

ql_status ql_rays_start(ql_front *front) {
    front->slopes = calloc(front->width, QL_RAYS * sizeof(double));
    front->reaches = calloc(QL_RAYS, sizeof(double));
    front->units = calloc(front->width, sizeof(double));
    if (!front->slopes || !front->reaches || !front->units)
        return ql_out_of_memory();
    ql_random random;
    ql_random_start(&random, 0, 0, 0, QL_RANDOM_SELECT);
    for (size_t i = 0; i < front->width; i++)
        for (size_t ray = 0; ray < QL_RAYS; ray++)
            front->slopes[i * QL_RAYS + ray] = ray % front->width == i ? 1 : 1 / ql_random_fraction(&random);
    return QL_OK;
}

static double depth(const ql_front *front, const double *costs, size_t objective) {
    return (front->limit[objective] - costs[objective]) / front->units[objective];
}

static void extend(ql_front *front, const double *costs) {
    enum { BUNDLE = 256 };
    for (size_t first = 0; first < QL_RAYS; first += BUNDLE) {
        double exits[BUNDLE], *reaches = front->reaches + first;
        for (size_t ray = 0; ray < BUNDLE; ray++)
            exits[ray] = INFINITY;
        for (size_t i = 0; i < front->width; i++) {
            const double *slopes = front->slopes + i * QL_RAYS + first, along = depth(front, costs, i);
            for (size_t ray = 0; ray < BUNDLE; ray++)
                exits[ray] = along * slopes[ray] < exits[ray] ? along * slopes[ray] : exits[ray];
        }
        for (size_t ray = 0; ray < BUNDLE; ray++)
            reaches[ray] = exits[ray] > reaches[ray] ? exits[ray] : reaches[ray];
    }
}

/* A region that has far outgrown the cube would be sampled unevenly. */
void ql_rays_extend(ql_front *front, const double *costs) {
    if (!front->aimed || !ql_front_encloses(front, costs))
        return;
    for (size_t i = 0; i < front->width; i++)
        front->aimed &= depth(front, costs, i) < 1.5;
    if (front->aimed)
        extend(front, costs);
}

static void aim(ql_front *front) {
    memset(front->units, 0, front->width * sizeof(double));
    memset(front->reaches, 0, QL_RAYS * sizeof(double));
    for (size_t member = 0; member < front->count; member++) {
        const double *costs = ql_front_costs(front, member);
        if (!ql_front_encloses(front, costs))
            continue;
        front->aimed = true;
        for (size_t i = 0; i < front->width; i++)
            front->units[i] = fmax(front->units[i], front->limit[i] - costs[i]);
    }
    for (size_t member = 0; member < front->count; member++) {
        if (ql_front_encloses(front, ql_front_costs(front, member)))
            extend(front, ql_front_costs(front, member));
        ql_compute_pace();
    }
}

double ql_rays_estimate(ql_front *front) {
    if (!front->aimed)
        aim(front);
    double sum = 0;
    for (size_t ray = 0; ray < QL_RAYS; ray++) {
        double power = 1;
        for (size_t i = 0; i < front->width; i++)
            power *= front->reaches[ray];
        sum += power;
    }
    double volume = sum / QL_RAYS;
    for (size_t i = 0; i < front->width; i++)
        volume *= front->units[i];
    return volume;
}
