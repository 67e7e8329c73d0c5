#include "methods/auto/leaders.h"

#include <string.h>

static bool precedes(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    return ql_better(problem, a, b) || (!ql_better(problem, b, a) && a->id < b->id);
}

static bool is_no_worse(const ql_problem *problem, const double *a, const double *b) {
    for (size_t k = 0; k < problem->objective_count; k++)
        if (problem->objectives[k].maximize ? a[k] < b[k] : a[k] > b[k])
            return false;
    return true;
}

/* The gaps between a member's neighbours on either side, summed over the objectives as shares of their
 * ranges. It is infinite at an end of the front, and 0 for a member that is not on it. */
static double room_about(const ql_leaders *leaders, const ql_problem *problem, size_t member) {
    const double *own = leaders->members[member].values;
    double room = 0;
    for (size_t k = 0; k < problem->objective_count; k++) {
        double below = -INFINITY, above = INFINITY, least = own[k], most = own[k];
        for (size_t i = 0; i < leaders->count; i++) {
            const double *other = leaders->members[i].values;
            if (i == member)
                continue;
            if (is_no_worse(problem, other, own))
                return 0;
            below = other[k] <= own[k] ? fmax(below, other[k]) : below;
            above = other[k] >= own[k] ? fmin(above, other[k]) : above;
            least = fmin(least, other[k]);
            most = fmax(most, other[k]);
        }
        room += most > least ? (above - below) / (most - least) : 0;
    }
    return room;
}

static size_t most_crowded(const ql_leaders *leaders, const ql_problem *problem) {
    size_t chosen = leaders->count - 1;
    double least = INFINITY;
    for (size_t i = leaders->count; i-- > 0;) {
        double room = room_about(leaders, problem, i);
        if (room < least)
            least = room, chosen = i;
    }
    return chosen;
}

void ql_leaders_offer(ql_leaders *leaders, const ql_problem *problem, const ql_scored *trial) {
    ql_scored *members = leaders->members;
    if (trial->pruned)
        return;
    size_t place = leaders->count++;
    for (; place > 0 && precedes(problem, trial, &members[place - 1]); place--)
        members[place] = members[place - 1];
    members[place] = *trial;
    if (leaders->count <= QL_LEADERS)
        return;
    const ql_scored *last = &members[QL_LEADERS];
    bool all_feasible = !last->failed && ql_violation(problem, last->values) == 0;
    place = problem->objective_count > 1 && all_feasible ? most_crowded(leaders, problem) : QL_LEADERS;
    memmove(members + place, members + place + 1, (--leaders->count - place) * sizeof *members);
}
