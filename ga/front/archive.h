/* The inside of a front.
 *
 *     front.c      takes candidates in, and measures them
 *     members.c    the sorted arrays that hold them
 *     reference.c  the reference point
 *     thinning.c   chooses who leaves a full front
 *     volume.c     exact volumes, for two and three objectives
 *     rays.c       estimated ones, for more
 *     store.c      saves and loads
 *
 * All that steers a later choice is saved, so a resumed front goes on exactly as the first would have. */
#ifndef GA_FRONT_ARCHIVE_H
#define GA_FRONT_ARCHIVE_H

#include "front/costs.h"

#include <math.h>
#include <quadlink/internal/front.h>

enum { QL_EXACT_OBJECTIVES = 3, QL_RAYS = 4096 };

/* A member's worth is what it alone adds to the front; see thinning.c. This is the worth of one for which
 * that has not been computed, and of one whose values another shares. */
#define QL_NO_WORTH (-INFINITY)

typedef struct {
    double y, z;
} ql_stair;

struct ql_front {
    const ql_method *method;
    const ql_problem *problem;
    size_t width; /* the number of objectives */

    /* These run in parallel, in the order of ql_costs_compare, and have room for `room` members. */
    ql_scored *members; /* each owns its values */
    double *costs;
    double *worths;   /* what each added to the front when it was last weighed */
    ql_stair *stairs; /* scratch */
    size_t count, room;
    uint64_t weighings_left; /* newcomers until every worth is forgotten; 0 until the front has been full */

    bool advanced;
    double hypervolume;

    /* These have a number for each objective. */
    double *reference, *limit; /* the same point as values and as costs */
    double *spans;             /* the scale of each, for thinning */
    bool has_reference;

    /* Only where the hypervolume is estimated. */
    double *slopes;  /* for each objective, the inverse of that part of each ray's direction */
    double *reaches; /* how far along each ray the dominated region extends */
    double *units;   /* for each objective, the length that the rays count as 1 */
    bool aimed;      /* `reaches` and `units` hold */
};

static inline double *ql_front_costs(const ql_front *front, size_t member) {
    return front->costs + member * front->width;
}

static inline bool ql_front_is_feasible(const ql_front *front) {
    return front->count > 0 && ql_violation(front->problem, front->members[0].values) == 0;
}

static inline bool ql_front_encloses(const ql_front *front, const double *costs) {
    for (size_t i = 0; i < front->width; i++)
        if (costs[i] >= front->limit[i])
            return false;
    return true;
}

/* ---- members.c ---- */

ql_status ql_front_insert(ql_front *front, size_t place, const ql_scored *candidate);
/* Takes out the members from `first` to just before `end`. */
void ql_front_remove(ql_front *front, size_t first, size_t end);
/* The members' least and greatest cost in one objective, leaving out huge penalties. */
void ql_front_extent(const ql_front *front, size_t objective, double *least, double *most);

/* ---- reference.c ---- */

/* Takes the job's reference point, if it gives one. */
ql_status ql_reference_start(ql_front *front);
/* Otherwise, makes it lie beyond every member that has no huge penalty. There must be a member. */
void ql_reference_follow(ql_front *front);

/* ---- thinning.c ---- */

/* To be told of every new point, once those that it dominates have gone. */
void ql_thinning_note(ql_front *front, size_t newcomer);
/* The member that a front with one too many can best spare. */
size_t ql_thinning_choose(ql_front *front);

/* ---- volume.c ---- */

double ql_volume_dominated(ql_front *front);
/* What this member dominates and no other does. It lies within the reference point. */
double ql_volume_owned(ql_front *front, size_t member);

/* ---- rays.c ---- */

ql_status ql_rays_start(ql_front *front);
void ql_rays_extend(ql_front *front, const double *costs);
double ql_rays_estimate(ql_front *front);

#endif
