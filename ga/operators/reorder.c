/* Mutations of a permutation. Each works between the chosen site and another, drawn evenly. */
#include "operators/operator.h"

static void exchange(uint32_t *items, size_t one, size_t other) {
    uint32_t held = items[one];
    items[one] = items[other];
    items[other] = held;
}

static size_t other_site(const ql_parameter *parameter, ql_random *random, size_t site) {
    if (parameter->count == 1)
        return site;
    size_t other = ql_random_below(random, (uint32_t)parameter->count - 1);
    return other + (other >= site);
}

/* Changes two places. */
static void swap(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                 size_t site) {
    (void)steps;
    exchange(genes, site, other_site(parameter, random, site));
}

/* Changes two pairs of neighbours: a tour's 2-opt move. */
static void invert(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                   size_t site) {
    (void)steps;
    size_t other = other_site(parameter, random, site);
    for (size_t low = site < other ? site : other, high = site + other - low; low < high; low++, high--)
        exchange(genes, low, high);
}

/* Changes what comes before and after one item. */
static void insert(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                   size_t site) {
    (void)steps;
    uint32_t *items = genes, moved = items[site];
    size_t other = other_site(parameter, random, site);
    if (site < other)
        memmove(items + site, items + site + 1, (other - site) * sizeof *items);
    else
        memmove(items + other + 1, items + other, (site - other) * sizeof *items);
    items[other] = moved;
}

const ql_operator ql_mutation_swap = {"swap", .mutate = swap};
const ql_operator ql_mutation_inversion = {"inversion", .mutate = invert};
const ql_operator ql_mutation_insertion = {"insertion", .mutate = insert};

static void mutate_mixed(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                         size_t site) {
    static const ql_operator *const kinds[] = {&ql_mutation_inversion, &ql_mutation_insertion,
                                               &ql_mutation_swap};
    kinds[ql_random_below(random, 3)]->mutate(parameter, steps, random, genes, site);
}

const ql_operator ql_mutation_mixed = {"mixed", .mutate = mutate_mixed};
