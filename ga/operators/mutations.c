/* Mutations of one site. The method chooses the sites. */
#include "operators/operator.h"
#include "space/real.h"

/* Moves a real gene by a share of its range. */
static inline void move(const ql_parameter *parameter, void *genes, size_t gene, double share) {
    ql_real_set(parameter, genes, gene,
                ql_real_get(parameter, genes, gene) + share * ql_real_width(parameter));
}

/* By arithmetic, since a branch on a coin is mispredicted half of the time. */
static inline double random_sign(ql_random *random) {
    return 1 - 2 * (int)(ql_random_word(random) & 1);
}

/* Every size of step is as likely as its half, so one setting both leaves local optima and polishes. A
 * double's bits rise evenly through each octave, so subtracting from the bits of 1 stands in for a power of
 * two. */
static void mutate_log_uniform(const ql_parameter *parameter, const ql_steps *steps, ql_random *random,
                               void *genes, size_t site) {
    uint32_t word = ql_random_word(random);
    uint64_t fall = (uint64_t)(int64_t)(steps->octaves * 0x1p21 * (word >> 1));
    uint64_t bits = ((UINT64_C(1023) << 52) - fall) | (uint64_t)word << 63;
    double share;
    memcpy(&share, &bits, sizeof share);
    move(parameter, genes, site, steps->scale * share);
}

const ql_operator ql_mutation_log_uniform = {"log-uniform", .mutate = mutate_log_uniform,
                                             .steps = {0.25, 14}};

static void mutate_gaussian(const ql_parameter *parameter, const ql_steps *steps, ql_random *random,
                            void *genes, size_t site) {
    move(parameter, genes, site, steps->scale * ql_random_normal(random));
}

const ql_operator ql_mutation_gaussian = {"gaussian", .mutate = mutate_gaussian, .steps = {.scale = 0.1}};

/* Deb and Goyal (1996), with index 20. */
static void mutate_polynomial(const ql_parameter *parameter, const ql_steps *steps, ql_random *random,
                              void *genes, size_t site) {
    double largest = random_sign(random) * steps->scale;
    move(parameter, genes, site, largest * (1 - ql_pow(ql_random_fraction(random), 1. / 21)));
}

const ql_operator ql_mutation_polynomial = {"polynomial", .mutate = mutate_polynomial, .steps = {.scale = 1}};

static void reset_real(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                       size_t site) {
    (void)steps;
    ql_real_set(parameter, genes, site,
                parameter->start + ql_real_width(parameter) * ql_random_uniform(random));
}

const ql_operator ql_mutation_reset_real = {"reset", .mutate = reset_real};

static void flip_bit(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                     size_t site) {
    (void)parameter, (void)steps, (void)random;
    ((uint8_t *)genes)[site / 8] ^= (uint8_t)(1U << site % 8);
}

const ql_operator ql_mutation_bit_flip = {"bit-flip", .mutate = flip_bit};

static void reset_bit(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                      size_t site) {
    if (ql_random_word(random) & 1)
        flip_bit(parameter, steps, random, genes, site);
}

const ql_operator ql_mutation_reset_bit = {"reset", .mutate = reset_bit};
