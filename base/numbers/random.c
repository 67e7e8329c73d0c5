#include <quadlink/internal/random.h>

#include "numbers/philox.h"

#include <math.h>
#include <quadlink/internal/maths.h>

void ql_random_refill(ql_random *random) {
    /* Most streams belong to one candidate and end within their first group. */
    size_t count = random->counter[0] == 0 ? QL_PHILOX_GROUP : QL_RANDOM_BUFFER;
    random->used = QL_RANDOM_BUFFER - count;
    ql_philox(random->seed, random->counter, random->words + random->used, count / QL_PHILOX_GROUP);
}

void ql_random_prime(ql_random *streams, size_t count) {
    enum { START = QL_RANDOM_BUFFER - QL_PHILOX_GROUP };
    for (; count >= QL_PHILOX_TOGETHER; count -= QL_PHILOX_TOGETHER, streams += QL_PHILOX_TOGETHER) {
        uint32_t *counters[QL_PHILOX_TOGETHER], *words[QL_PHILOX_TOGETHER];
        for (size_t i = 0; i < QL_PHILOX_TOGETHER; i++) {
            streams[i].used = START;
            counters[i] = streams[i].counter;
            words[i] = streams[i].words + START;
        }
        ql_philox_several(streams->seed, counters, words);
    }
    for (size_t i = 0; i < count; i++)
        ql_random_refill(&streams[i]);
}

void ql_random_fill(ql_random *random, uint32_t *words, size_t count) {
    size_t at = 0;
    while (at < count && random->used < QL_RANDOM_BUFFER)
        words[at++] = ql_random_word(random);
    size_t groups = (count - at) / QL_PHILOX_GROUP;
    if (groups)
        ql_philox(random->seed, random->counter, words + at, groups);
    for (at += groups * QL_PHILOX_GROUP; at < count; at++)
        words[at] = ql_random_word(random);
}

/* Box and Muller's transform: a normal pair is a point at this distance, in a uniform direction. */
static double normal_radius(ql_random *random) {
    return sqrt(-2 * ql_log(1 - ql_random_uniform(random)));
}

double ql_random_normal(ql_random *random) {
    double radius = normal_radius(random);
    return radius * ql_cos_turns(ql_random_fraction(random));
}

void ql_random_fill_normal(ql_random *random, float *numbers, size_t count, double deviation) {
    enum { BLOCK = 64 };
    double radii[BLOCK / 2], cosines[BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t length = count - first < BLOCK ? count - first : BLOCK, drawn = 0;
        for (; drawn < length; drawn += 2) {
            radii[drawn / 2] = deviation * normal_radius(random);
            cosines[drawn] = ql_random_fraction(random);
            cosines[drawn + 1] = cosines[drawn] - 0.25;
        }
        ql_cos_turns_each(cosines, drawn);
        for (size_t i = 0; i < length; i++)
            numbers[first + i] = (float)(radii[i / 2] * cosines[i]);
    }
}

void ql_random_shuffle(ql_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        uint32_t chosen = ql_random_below(random, (uint32_t)left);
        uint32_t item = items[chosen];
        items[chosen] = items[left - 1];
        items[left - 1] = item;
    }
}

uint32_t ql_candidate_seed(uint64_t seed, uint32_t island, uint64_t id) {
    ql_random random;
    ql_random_start(&random, seed, island, id, QL_RANDOM_PROGRAM);
    return ql_random_word(&random) >> 1;
}
