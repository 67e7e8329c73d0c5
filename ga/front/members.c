#include "front/archive.h"

#include <stdlib.h>

bool ql_front_is_estimated(const ql_front *front) {
    return front->width > QL_EXACT_OBJECTIVES;
}

/* An array that cannot grow stays as it is. */
static void *resized(void *array, size_t count, size_t size, bool *failed) {
    void *larger = reallocarray(array, count, size);
    *failed |= !larger;
    return larger ? larger : array;
}

static ql_status make_room(ql_front *front) {
    if (front->count < front->room)
        return QL_OK;
    size_t room = front->room ? 2 * front->room : 64;
    bool failed = false;
    front->members = resized(front->members, room, sizeof *front->members, &failed);
    front->costs = resized(front->costs, room, front->width * sizeof *front->costs, &failed);
    front->worths = resized(front->worths, room, sizeof *front->worths, &failed);
    front->stairs = resized(front->stairs, room, sizeof *front->stairs, &failed);
    if (failed)
        return ql_out_of_memory();
    front->room = room;
    return QL_OK;
}

static void move(ql_front *front, size_t to, size_t from, size_t count) {
    memmove(front->members + to, front->members + from, count * sizeof *front->members);
    memmove(ql_front_costs(front, to), ql_front_costs(front, from), count * front->width * sizeof(double));
    memmove(front->worths + to, front->worths + from, count * sizeof *front->worths);
}

ql_status ql_front_insert(ql_front *front, size_t place, const ql_scored *candidate) {
    QL_TRY(make_room(front));
    size_t size = front->problem->value_count * sizeof(double);
    double *values = malloc(size);
    if (!values)
        return ql_out_of_memory();
    move(front, place + 1, place, front->count++ - place);
    front->members[place] = (ql_scored){.id = candidate->id,
                                        .genome = ql_blob_hold(candidate->genome),
                                        .values = memcpy(values, candidate->values, size)};
    ql_costs_of(front->problem, values, ql_front_costs(front, place));
    front->worths[place] = QL_NO_WORTH;
    return QL_OK;
}

void ql_front_remove(ql_front *front, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        ql_blob_release(front->members[i].genome);
        free((double *)front->members[i].values);
    }
    move(front, first, end, front->count - end);
    front->count -= end - first;
}

/* The greatest cost below `bound`, or `most` if that is greater, and how many members are below it. */
static size_t count_below(const ql_front *front, size_t objective, double bound, double *most) {
    size_t below = 0;
    for (size_t i = 0; i < front->count; i++) {
        double cost = ql_front_costs(front, i)[objective];
        below += cost < bound;
        *most = cost < bound && cost > *most ? cost : *most;
    }
    return below;
}

/* Costs are penalties if they lie beyond a gap of a thousand times the size of the lesser ones, and are at
 * most half of the members or all the same. */
void ql_front_extent(const ql_front *front, size_t objective, double *least, double *most) {
    const double gap = 1000;
    *least = *most = front->costs[objective];
    for (size_t i = 1; i < front->count; i++) {
        double cost = ql_front_costs(front, i)[objective];
        *least = cost < *least ? cost : *least;
        *most = cost > *most ? cost : *most;
    }
    for (double ordinary = *least, bound = 0; ordinary < *most;) {
        double wider = gap * fmax(fmax(fabs(*least), fabs(ordinary)), 1), next = ordinary;
        if (wider > *most)
            return;
        size_t below = count_below(front, objective, wider, &ordinary);
        if (wider > bound) {
            bound = wider;
        } else if (2 * below >= front->count || count_below(front, objective, *most, &next) == below) {
            *most = ordinary;
        } else {
            ordinary = wider;
        }
    }
}
