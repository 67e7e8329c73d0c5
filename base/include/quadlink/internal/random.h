/* Random numbers that are addressed, not drawn in turn. A stream depends only on (seed, island, id, purpose),
 * so lost work can be redone exactly and a checkpoint needs no generator state.
 *
 * The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Its key is the seed, and its counter
 * is (block, island * 256 + purpose, id's low half, id's high half). A stream repeats after 2^34 words. */
#ifndef QUADLINK_INTERNAL_RANDOM_H
#define QUADLINK_INTERNAL_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* The numbers are part of every result: add to the end. */
typedef enum {
    QL_RANDOM_SELECT,      /* a generation's parents, addressed by its first id */
    QL_RANDOM_TIES,        /* the order of equally fit members */
    QL_RANDOM_MAKE,        /* a candidate's genome */
    QL_RANDOM_EVALUATE,    /* a candidate's local search */
    QL_RANDOM_PROGRAM,     /* the seed that a user's program gets */
    QL_RANDOM_SPLIT,       /* the rows that are held out */
    QL_RANDOM_SHUFFLE,     /* the order of rows */
    QL_RANDOM_WEIGHTS,     /* a network's starting weights */
    QL_RANDOM_MIGRATE = 9, /* the members that leave an island */
    QL_RANDOM_ARCHIVE,     /* the member that differential evolution forgets */
    QL_RANDOM_PLAN,        /* the time that a step of a plan takes */
    QL_RANDOM_UNTRIED,     /* a point in the place of one that was known already */
    QL_RANDOM_AUTO,        /* the choices of method auto */
    QL_RANDOM_REPAIR = 32, /* a point in the place of one that breaks a known constraint */
    QL_RANDOM_IMPORTANCE,  /* the values over which a parameter's effect is averaged */
} ql_purpose;

enum { QL_RANDOM_BUFFER = 64 };

/* It lives on its user's stack and needs no freeing. The fields are private. */
typedef struct {
    uint32_t words[QL_RANDOM_BUFFER];
    uint32_t counter[4]; /* of the next block to compute */
    uint64_t seed;
    size_t used; /* the words from here to the buffer's end are still to be given */
} ql_random;

/* `island` is below 2^24. */
static inline void ql_random_start(ql_random *random, uint64_t seed, uint32_t island, uint64_t id,
                                   ql_purpose purpose) {
    random->counter[0] = 0;
    random->counter[1] = island << 8 | (uint32_t)purpose;
    random->counter[2] = (uint32_t)id;
    random->counter[3] = (uint32_t)(id >> 32);
    random->seed = seed;
    random->used = QL_RANDOM_BUFFER;
}

void ql_random_refill(ql_random *random);
/* Computes the first words of streams that were just started with one seed, side by side. It changes no
 * number. */
void ql_random_prime(ql_random *streams, size_t count);

static inline uint32_t ql_random_word(ql_random *random) {
    if (random->used == QL_RANDOM_BUFFER)
        ql_random_refill(random);
    return random->words[random->used++];
}

static inline uint64_t ql_random_bits(ql_random *random) {
    uint64_t low = ql_random_word(random);
    return low | (uint64_t)ql_random_word(random) << 32;
}

/* In [0, 1), with 53 random bits. */
static inline double ql_random_uniform(ql_random *random) {
    return (double)(int64_t)(ql_random_bits(random) >> 11) * 0x1p-53;
}

/* In (0, 1), from a single word: enough for a chance or the size of a step, and safe for a logarithm. */
static inline double ql_random_fraction(ql_random *random) {
    return ((double)ql_random_word(random) + 0.5) * 0x1p-32;
}

/* In [0, bound), without bias (Lemire, 2019). `bound` is at least 1. */
static inline uint32_t ql_random_below(ql_random *random, uint32_t bound) {
    uint64_t product = (uint64_t)ql_random_word(random) * bound;
    while (__builtin_expect((uint32_t)product < bound, 0) && (uint32_t)product < -bound % bound)
        product = (uint64_t)ql_random_word(random) * bound;
    return (uint32_t)(product >> 32);
}

/* With mean 0 and standard deviation 1. */
double ql_random_normal(ql_random *random);

/* The same words as `count` calls of ql_random_word, several times faster. */
void ql_random_fill(ql_random *random, uint32_t *words, size_t count);
/* Normal numbers with mean 0. They are made in pairs, so they differ from ql_random_normal's. */
void ql_random_fill_normal(ql_random *random, float *numbers, size_t count, double deviation);

/* Puts fewer than 2^32 items in a random order. */
void ql_random_shuffle(ql_random *random, uint32_t *items, size_t count);

/* A candidate's seed for a user's program. It is below 2^31, which every language's generator accepts. */
uint32_t ql_candidate_seed(uint64_t seed, uint32_t island, uint64_t id);

#endif
