/* With two or three objectives a member is worth the volume that it alone dominates. The one that leaves is
 * never worth more than the newcomer, so the hypervolume cannot fall. With more, those volumes are too
 * expensive, and a member is worth the margin by which it escapes being dominated.
 *
 * Weighing one member takes a pass over all, so worths are remembered. A newcomer's neighbours are weighed
 * again, as is any member before it leaves, and everyone after as many newcomers as there are members. */
#include "front/archive.h"

#include <float.h>
#include <quadlink/internal/compute.h>

/* How much better `rival` would have to be in every objective to dominate or equal `costs`. */
static double margin_over(const ql_front *front, const double *costs, const double *rival) {
    double margin = -DBL_MAX;
    for (size_t i = 0; i < front->width; i++) {
        double lead = (rival[i] - costs[i]) / front->spans[i];
        margin = lead > margin ? lead : margin;
    }
    return margin;
}

static double least_margin(const ql_front *front, size_t member) {
    double least = DBL_MAX;
    for (size_t i = 0; i < front->count; i++) {
        double margin = margin_over(front, ql_front_costs(front, member), ql_front_costs(front, i));
        least = margin < least && i != member ? margin : least;
    }
    return least;
}

/* Members outside the reference point add no volume. They come below all others, but above repeats. */
static double weigh(ql_front *front, size_t member) {
    const double *costs = ql_front_costs(front, member);
    if (member > 0 && ql_costs_compare(costs - front->width, costs, front->width) == 0)
        return QL_NO_WORTH;
    if (member + 1 < front->count && ql_costs_compare(costs, costs + front->width, front->width) == 0)
        return QL_NO_WORTH;
    if (!ql_front_encloses(front, costs))
        return -1 / fmax(least_margin(front, member), DBL_MIN);
    return ql_front_is_estimated(front) ? least_margin(front, member) : ql_volume_owned(front, member);
}

static void forget_closest(ql_front *front, size_t newcomer, size_t first, size_t end) {
    size_t closest = newcomer;
    double least = INFINITY;
    for (size_t i = first; i < end; i++) {
        double margin = margin_over(front, ql_front_costs(front, i), ql_front_costs(front, newcomer));
        if (margin < least) {
            least = margin;
            closest = i;
        }
    }
    front->worths[closest] = QL_NO_WORTH;
}

void ql_thinning_note(ql_front *front, size_t newcomer) {
    if (front->weighings_left == 0)
        return;
    front->weighings_left--;
    size_t reach = front->width == 2 ? 1 : front->count, after = newcomer + 1;
    forget_closest(front, newcomer, newcomer > reach ? newcomer - reach : 0, newcomer);
    forget_closest(front, newcomer, after, after + reach < front->count ? after + reach : front->count);
    if (!ql_front_encloses(front, ql_front_costs(front, newcomer)))
        ql_reference_follow(front);
}

static void forget_all(ql_front *front) {
    ql_reference_follow(front);
    for (size_t i = 0; i < front->width; i++) {
        double least, most;
        ql_front_extent(front, i, &least, &most);
        front->spans[i] = most > least ? fmin(most - least, DBL_MAX) : 1;
    }
    for (size_t i = 0; i < front->count; i++)
        front->worths[i] = QL_NO_WORTH;
    front->weighings_left = front->count;
}

static size_t least_worthy(const ql_front *front) {
    size_t found = 0;
    double least = front->worths[0];
    for (size_t i = 1; i < front->count; i++) {
        if (front->worths[i] < least) {
            least = front->worths[i];
            found = i;
        }
    }
    return found;
}

size_t ql_thinning_choose(ql_front *front) {
    enum { WEIGHINGS_BETWEEN_PACES = 16 };
    if (front->weighings_left == 0)
        forget_all(front);
    for (size_t round = 1;; round++) {
        size_t member = least_worthy(front);
        double worth = weigh(front, member);
        if (!(worth > front->worths[member]))
            return member;
        front->worths[member] = worth;
        if (round % WEIGHINGS_BETWEEN_PACES == 0)
            ql_compute_pace();
    }
}
