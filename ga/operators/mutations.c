/* Mutations of one site. The method chooses the sites. */
#include "operators/operator.h"
#include "space/position.h"

/* If rounding or an end of the range would undo the step, the integer moves by 1 instead, inward at an end.
 */
static void move_whole(const ql_parameter *parameter, double *genes, size_t gene, double distance) {
    double before = genes[gene], step = distance < 0 ? -1 : 1;
    ql_real_set(parameter, genes, gene, ql_real_get(parameter, genes, gene) + distance);
    if (genes[gene] != before)
        return;
    if (before + step < parameter->low || before + step > parameter->high)
        step = -step;
    genes[gene] = ql_clamp(before + step, parameter->low, parameter->high);
}

/* Moves a real or an integer by a share of its range. */
static inline void move(const ql_parameter *parameter, void *genes, size_t gene, double share) {
    double distance = share * ql_real_width(parameter);
    if (parameter->whole)
        move_whole(parameter, genes, gene, distance);
    else
        ql_real_set(parameter, genes, gene, ql_real_get(parameter, genes, gene) + distance);
}

/* By arithmetic, since a branch on a coin is mispredicted half of the time. */
static inline double random_sign(ql_random *random) {
    return 1 - 2 * (int)(ql_random_word(random) & 1);
}

/* Every size of step is as likely as its half, so one setting serves both to escape local optima and to
 * refine a value. A double's bits rise evenly through each octave, so subtracting from the bits of 1 stands
 * in for a power of two. */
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

/* An integer's steps run from 1 to its whole range, so it needs neither a scale nor octaves. */
static void mutate_log_uniform_whole(const ql_parameter *parameter, const ql_steps *steps, ql_random *random,
                                     void *genes, size_t site) {
    (void)steps;
    double value = ((const double *)genes)[site];
    double least = 0.5 * (parameter->logarithmic ? ql_log1p(1 / (value + parameter->origin)) : 1);
    double size = least * ql_pow(ql_real_width(parameter) / least, ql_random_fraction(random));
    move_whole(parameter, genes, site, random_sign(random) * size);
}

const ql_operator ql_mutation_log_uniform_whole = {"log-uniform", .mutate = mutate_log_uniform_whole};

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

static void reset_choice(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                         size_t site) {
    (void)steps;
    double *choice = (double *)genes + site;
    if (parameter->high > 0) {
        uint32_t other = ql_random_below(random, (uint32_t)parameter->high);
        *choice = other + (other >= *choice);
    }
}

const ql_operator ql_mutation_reset_choice = {"reset", .mutate = reset_choice};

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
