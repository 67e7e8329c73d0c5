#include "methods/selection.h"

#include <math.h>

/* Scaling a word favours some members by one part in 2^32 / count, which no search can feel. */
static inline uint32_t any_member(uint32_t word, uint64_t count) {
    return (uint32_t)(word * count >> 32);
}

/* Many tournaments advance one round at a time, so that none waits for its last comparison. */
static void by_tournament(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random,
                          uint32_t *parents, size_t count) {
    enum { TOGETHER = 256 };
    const ql_standing *standings = ranking->standings;
    uint64_t members = ranking->count;
    uint32_t words[TOGETHER];
    ql_random_fill(random, parents, count);
    for (size_t i = 0; i < count; i++)
        parents[i] = any_member(parents[i], members);
    for (size_t first = 0; first < count; first += TOGETHER) {
        size_t together = count - first < TOGETHER ? count - first : TOGETHER;
        for (int64_t round = 1; round < breeding->tournament_size; round++) {
            ql_random_fill(random, words, together);
            for (size_t i = 0; i < together; i++) {
                uint32_t leader = parents[first + i], rival = any_member(words[i], members);
                /* By arithmetic, since the outcome cannot be predicted. */
                uint32_t beaten = standings[rival] < standings[leader];
                parents[first + i] = leader + beaten * (rival - leader);
            }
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

/* The higher is the better. Halved, so that the difference of any two is finite. */
static double merit(const ql_ranking *ranking, size_t member) {
    return ranking->members[member].values[0] * (ranking->problem->objectives[0].maximize ? 0.5 : -0.5);
}

/* Weights are measured from the worst member, so the sign and origin of fitness do not matter. Each also gets
 * 1/n of the best one's lead, so the worst keeps a chance, and equal members have equal ones. */
static void by_roulette(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random,
                        uint32_t *parents, size_t count) {
    (void)breeding;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < ranking->count; i++)
        if (!ranking->members[i].failed) {
            least = fmin(least, merit(ranking, i));
            most = fmax(most, merit(ranking, i));
        }
    bool all_failed = least > most;
    for (size_t i = 0; i < ranking->count; i++) {
        if (ranking->members[i].failed)
            ranking->wheel[i] = all_failed;
        else
            ranking->wheel[i] = 1 / (double)ranking->count +
                                (most > least ? (merit(ranking, i) - least) / (most - least) : 0);
    }
    spin(ranking, random, parents, count);
}

const char *const ql_selection_names[] = {"tournament", "rank", "roulette", NULL};

void ql_select(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random, uint32_t *parents,
               size_t count) {
    static __typeof__(ql_select) *const selections[] = {by_tournament, by_rank, by_roulette};
    selections[breeding->selection](ranking, breeding, random, parents, count);
}
