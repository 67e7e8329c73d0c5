#include "methods/selection.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

ql_status ql_ranking_start(ql_ranking *ranking, const ql_problem *problem, size_t capacity) {
    *ranking = (ql_ranking){
        .problem = problem,
        .keys = calloc(capacity, sizeof *ranking->keys),
        .order = calloc(capacity, sizeof *ranking->order),
        .wheel = calloc(capacity, sizeof *ranking->wheel),
    };
    return ranking->keys && ranking->order && ranking->wheel ? QL_OK : ql_out_of_memory();
}

void ql_ranking_clear(ql_ranking *ranking) {
    free(ranking->keys);
    free(ranking->order);
    free(ranking->wheel);
}

/* An integer that sorts as the double does. */
static uint64_t sortable(double value) {
    uint64_t bits;
    value += 0.0; /* turns -0 into 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | UINT64_C(1) << 63);
}

/* A violation is ranked as a float, whose bits sort as it does. */
static uint32_t status_of(const ql_problem *problem, const ql_scored *member) {
    enum { SOLVED, UNSOLVED, INFEASIBLE };
    if (member->failed)
        return UINT32_MAX - member->pruned;
    double violation = ql_violation(problem, member->values);
    if (violation == 0)
        return member->solved ? SOLVED : UNSOLVED;
    float rounded = (float)fmin(violation, FLT_MAX);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return INFEASIBLE + bits;
}

void ql_ranking_set(ql_ranking *ranking, const ql_scored *members, size_t count, ql_random *ties) {
    uint64_t reverse = ranking->problem->objectives[0].maximize ? UINT64_MAX : 0;
    ranking->members = members;
    ranking->count = count;
    ql_random_fill(ties, ranking->order, count);
    for (size_t i = 0; i < count; i++) {
        const ql_scored *member = &members[i];
        ql_rank_key status = status_of(ranking->problem, member) * ((ql_rank_key)1 << 96);
        ql_rank_key fitness = member->failed && !member->pruned ? 0 : sortable(member->values[0]) ^ reverse;
        ranking->keys[i] = status | fitness << 32 | ranking->order[i];
    }
}

/* A total order, so that the result does not depend on the C library's sort. */
static int compare(const void *left, const void *right, void *context) {
    const ql_rank_key *keys = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (keys[a] != keys[b])
        return keys[a] < keys[b] ? -1 : 1;
    return (a > b) - (a < b);
}

/* One pass, in which most members are only compared with the worst that is kept. */
static void keep_few_best(const ql_ranking *ranking, size_t count) {
    const ql_rank_key *keys = ranking->keys;
    uint32_t *best = ranking->order;
    for (uint32_t member = 0; member < ranking->count; member++) {
        size_t at = member < count ? member : count;
        for (; at > 0 && keys[member] < keys[best[at - 1]]; at--)
            if (at < count)
                best[at] = best[at - 1];
        if (at < count)
            best[at] = member;
    }
}

const uint32_t *ql_ranking_best(ql_ranking *ranking, size_t count) {
    enum { FEW = 32 };
    if (count <= FEW) {
        keep_few_best(ranking, count);
        return ranking->order;
    }
    for (uint32_t member = 0; member < ranking->count; member++)
        ranking->order[member] = member;
    qsort_r(ranking->order, ranking->count, sizeof *ranking->order, compare, ranking->keys);
    return ranking->order;
}
