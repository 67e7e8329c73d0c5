#include "methods/selection.h"

#include <float.h>
#include <math.h>

/* Scaling a word favours some members by one part in 2^32 / count, which no search can feel. */
static void draw_members(ql_random *random, uint32_t members, uint32_t *drawn, size_t count) {
    ql_random_fill(random, drawn, count);
    for (size_t i = 0; i < count; i++)
        drawn[i] = (uint32_t)((uint64_t)drawn[i] * members >> 32);
}

static inline uint32_t better_of(const ql_rank_key *keys, uint32_t leader, uint32_t rival) {
    /* By a mask, since the outcome cannot be predicted. */
    uint32_t beaten = -(uint32_t)(keys[rival] < keys[leader]);
    return leader ^ ((leader ^ rival) & beaten);
}

/* Many tournaments advance one round at a time, so that none waits for its last comparison. */
static void by_tournament(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random,
                          uint32_t *parents, size_t count) {
    enum { TOGETHER = 256 };
    const ql_rank_key *keys = ranking->keys;
    uint32_t members = (uint32_t)ranking->count, rivals[TOGETHER];
    draw_members(random, members, parents, count);
    for (size_t first = 0; first < count; first += TOGETHER) {
        size_t together = count - first < TOGETHER ? count - first : TOGETHER;
        for (int64_t round = 1; round < breeding->tournament_size; round++) {
            draw_members(random, members, rivals, together);
#pragma GCC unroll 4
            for (size_t i = 0; i < together; i++)
                parents[first + i] = better_of(keys, parents[first + i], rivals[i]);
        }
    }
}

/* The wheel holds each member's weight. At least one is above 0. */
static void spin(const ql_ranking *ranking, ql_random *random, uint32_t *parents, size_t count) {
    double *wheel = ranking->wheel;
    for (size_t i = 1; i < ranking->count; i++)
        wheel[i] += wheel[i - 1];
    for (size_t i = 0; i < count; i++) {
        double mark = ql_random_uniform(random) * wheel[ranking->count - 1];
        size_t first = 0;
        for (size_t left = ranking->count; left > 1; left -= left / 2)
            first += wheel[first + left / 2 - 1] <= mark ? left / 2 : 0;
        parents[i] = (uint32_t)first;
    }
}

/* Of n members the best has weight n, and the worst 1. */
static void by_rank(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random, uint32_t *parents,
                    size_t count) {
    (void)breeding;
    const uint32_t *order = ql_ranking_best(ranking, ranking->count);
    for (size_t place = 0; place < ranking->count; place++)
        ranking->wheel[order[place]] = (double)(ranking->count - place);
    spin(ranking, random, parents, count);
}

typedef enum { FEASIBLE, INFEASIBLE, FAILED } grade;

static grade grade_of(const ql_ranking *ranking, size_t member) {
    const ql_scored *scored = &ranking->members[member];
    return scored->failed                                       ? FAILED
           : ql_violation(ranking->problem, scored->values) > 0 ? INFEASIBLE
                                                                : FEASIBLE;
}

/* Within a grade, the higher is the better. Halved, so that the difference of any two is finite. */
static double merit(const ql_ranking *ranking, size_t member, grade within) {
    const double *values = ranking->members[member].values;
    if (within == FEASIBLE)
        return values[0] * (ranking->problem->objectives[0].maximize ? 0.5 : -0.5);
    return within == INFEASIBLE ? -0.5 * fmin(ql_violation(ranking->problem, values), DBL_MAX) : 0;
}

/* Weights are measured from the worst member of the best grade, so the sign and origin of fitness do not
 * matter. Each also gets 1/n of the best one's lead, so the worst keeps a chance, and equal members have
 * equal ones. The infeasible get half that beside the feasible, and failures nothing beside either. */
static void by_roulette(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random,
                        uint32_t *parents, size_t count) {
    (void)breeding;
    grade top = FAILED;
    for (size_t i = 0; i < ranking->count; i++)
        top = grade_of(ranking, i) < top ? grade_of(ranking, i) : top;
    double least = INFINITY, most = -INFINITY, smallest = 1 / (double)ranking->count;
    for (size_t i = 0; i < ranking->count; i++)
        if (grade_of(ranking, i) == top) {
            least = fmin(least, merit(ranking, i, top));
            most = fmax(most, merit(ranking, i, top));
        }
    for (size_t i = 0; i < ranking->count; i++) {
        if (grade_of(ranking, i) == top)
            ranking->wheel[i] =
                smallest + (most > least ? (merit(ranking, i, top) - least) / (most - least) : 0);
        else
            ranking->wheel[i] = grade_of(ranking, i) == INFEASIBLE ? smallest / 2 : 0;
    }
    spin(ranking, random, parents, count);
}

const char *const ql_selection_names[] = {"tournament", "rank", "roulette", NULL};

void ql_select(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random, uint32_t *parents,
               size_t count) {
    static __typeof__(ql_select) *const selections[] = {by_tournament, by_rank, by_roulette};
    selections[breeding->selection](ranking, breeding, random, parents, count);
}
