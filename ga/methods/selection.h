/* Ranking a population's members, and choosing parents and elites among them. */
#ifndef GA_METHODS_SELECTION_H
#define GA_METHODS_SELECTION_H

#include <quadlink/internal/breeder.h>

/* A member's place in the order of ql_better, as one number: the lower is the better. From the top, it holds
 * 32 bits of status and violation, 64 of fitness, and 32 random ones that break ties. */
typedef unsigned __int128 ql_rank_key;

typedef struct {
    const ql_problem *problem;
    const ql_scored *members;
    size_t count;
    ql_rank_key *keys;
    uint32_t *order; /* scratch, as is the next */
    double *wheel;
} ql_ranking;

/* Room for `capacity` members. Clear the ranking even after a failure. */
ql_status ql_ranking_start(ql_ranking *ranking, const ql_problem *problem, size_t capacity);
void ql_ranking_clear(ql_ranking *ranking);

/* Ranks these members, and borrows them until the next call. */
void ql_ranking_set(ql_ranking *ranking, const ql_scored *members, size_t count, ql_random *ties);

/* The indices of the `count` best members, best first, valid until the ranking's next use. */
const uint32_t *ql_ranking_best(ql_ranking *ranking, size_t count);

/* The names that ql_breeding's `selection` indexes, ending with NULL. */
extern const char *const ql_selection_names[];

/* Draws the indices of `count` parents, each independently, from a ranking that is not empty. */
void ql_select(ql_ranking *ranking, const ql_breeding *breeding, ql_random *random, uint32_t *parents,
               size_t count);

#endif
