/* Crossovers of permutations. What matters in one may be its items' neighbours, as in a tour, their order, as
 * in a schedule, or their places, as in an assignment. Each crossover keeps one of these. All take linear
 * time. */
#include "operators/operator.h"

#include <stdlib.h>

typedef struct {
    uint32_t count;
    ql_random *random;
    const uint32_t *parents[2];
    uint32_t *places[2]; /* of each item in each parent */
    uint32_t *taken;     /* a flag for each item; all 0 at first */
    uint32_t *child;     /* a copy of the first parent at first */
} family;

/* Where memory has run out the child stays a copy, and the run ends at its next allocation. */
static void cross_with(void (*cross)(const family *), const ql_parameter *parameter, ql_mating *mating,
                       const uint32_t *first, const uint32_t *second, void *child) {
    size_t count = parameter->count;
    memcpy(child, first, parameter->size);
    uint32_t *scratch = calloc(count, 3 * sizeof *scratch);
    if (!scratch)
        return;
    family made = {(uint32_t)count,     mating->random, {first, second}, {scratch, scratch + count},
                   scratch + 2 * count, child};
    for (uint32_t i = 0; i < count; i++)
        made.places[0][first[i]] = made.places[1][second[i]] = i;
    cross(&made);
    free(scratch);
}

/* ---- Neighbours ---- */

/* Writes an item's neighbours that are still free, with both parents as rings, and gives their count. One
 * that the parents share is written once, and sets its bit in `shared`. */
static unsigned free_neighbours(const family *of, uint32_t item, uint32_t found[4], unsigned *shared) {
    unsigned count = 0;
    *shared = 0;
    for (unsigned side = 0; side < 4; side++) {
        uint32_t place = of->places[side / 2][item], last = of->count - 1;
        place = side % 2 ? (place == 0 ? last : place - 1) : (place == last ? 0 : place + 1);
        uint32_t neighbour = of->parents[side / 2][place];
        if (of->taken[neighbour])
            continue;
        unsigned at = 0;
        while (at < count && found[at] != neighbour)
            at++;
        if (at < count)
            *shared |= 1U << at;
        else
            found[count++] = neighbour;
    }
    return count;
}

/* A shared neighbour comes first, and then the one that is closest to being cut off. `count` if none is free.
 */
static uint32_t choose_neighbour(const family *of, uint32_t item) {
    uint32_t neighbours[4], further[4], chosen = of->count, ties = 0;
    unsigned shared, unused, fewest = 5, count = free_neighbours(of, item, neighbours, &shared);
    if (shared)
        return neighbours[__builtin_ctz(shared)];
    for (unsigned i = 0; i < count; i++) {
        unsigned ways = free_neighbours(of, neighbours[i], further, &unused);
        if (ways < fewest) {
            fewest = ways;
            ties = 0;
        }
        if (ways == fewest && ql_random_below(of->random, ++ties) == 0)
            chosen = neighbours[i];
    }
    return chosen;
}

/* Edge recombination (Whitley, Starkweather and Fuquay, 1989). At a dead end it goes on with the first
 * parent's earliest free item. */
static void keep_neighbours(const family *of) {
    uint32_t item = of->count, earliest = 0;
    for (uint32_t i = 0; i < of->count; i++) {
        while (item == of->count || of->taken[item])
            item = of->parents[0][earliest++];
        of->child[i] = item;
        of->taken[item] = true;
        item = choose_neighbour(of, item);
    }
}

/* ---- Order and places ---- */

/* A stretch of at least one place. */
static void draw_stretch(const family *of, uint32_t *from, uint32_t *to) {
    uint32_t one = ql_random_below(of->random, of->count), other = ql_random_below(of->random, of->count);
    *from = one < other ? one : other;
    *to = 1 + (one < other ? other : one);
}

/* Order crossover (Davis, 1985): a stretch of the first parent stays, and the rest have the second's order.
 */
static void keep_order(const family *of) {
    uint32_t from, to, next = 0;
    draw_stretch(of, &from, &to);
    for (uint32_t i = 0; i < of->count; i++) {
        uint32_t item = of->parents[1][i], place = of->places[0][item];
        if (place >= from && place < to)
            continue;
        next = next == from ? to : next;
        of->child[next++] = item;
    }
}

/* Partially mapped crossover (Goldberg and Lingle, 1985): a stretch of the second parent is swapped in. */
static void map_stretch(const family *of) {
    uint32_t from, to, *places = of->places[0];
    draw_stretch(of, &from, &to);
    for (uint32_t i = from; i < to; i++) {
        uint32_t wanted = of->parents[1][i], displaced = of->child[i];
        of->child[places[wanted]] = displaced;
        places[displaced] = places[wanted];
        of->child[i] = wanted;
        places[wanted] = i;
    }
}

/* Cycle crossover (Oliver, Smith and Holland, 1987), with a coin for each cycle. */
static void keep_places(const family *of) {
    for (uint32_t start = 0; start < of->count; start++) {
        if (of->taken[of->parents[0][start]])
            continue;
        const uint32_t *giver = of->parents[ql_random_word(of->random) & 1];
        for (uint32_t place = start; !of->taken[of->parents[0][place]];
             place = of->places[0][of->parents[1][place]]) {
            of->taken[of->parents[0][place]] = true;
            of->child[place] = giver[place];
        }
    }
}

static void keep_any(const family *of) {
    void (*const kinds[])(const family *) = {keep_neighbours, keep_order, map_stretch};
    kinds[ql_random_below(of->random, 3)](of);
}

#define CROSSOVER(name, keep)                                                                                \
    static void cross_##name(const ql_parameter *parameter, ql_mating *mating, const void *first,            \
                             const void *second, void *child) {                                              \
        cross_with(keep, parameter, mating, first, second, child);                                           \
    }                                                                                                        \
    const ql_operator ql_crossover_##name = {#name, .cross = cross_##name}

CROSSOVER(edge, keep_neighbours);
CROSSOVER(order, keep_order);
CROSSOVER(pmx, map_stretch);
CROSSOVER(cycle, keep_places);
CROSSOVER(mixed, keep_any);
