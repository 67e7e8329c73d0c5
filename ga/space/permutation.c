/* The numbers from 0 in some order, each in 32 bits. */
#include "operators/operator.h"
#include "space/text.h"

#include <stdlib.h>

typedef struct {
    int64_t count;
    ql_yaml *when;
} permutation_keys;

static const ql_setting permutation_settings[] = {
    {"permutation", QL_SETTING_INTEGER, offsetof(permutation_keys, count), 1, QL_MOST_GENES,
     .help = "this many numbers from 0, in some order"},
    QL_WHEN_SETTING(offsetof(permutation_keys, when)),
    {0},
};

static ql_status read_permutation(ql_parameter *parameter, ql_yaml *map) {
    const ql_yaml *given = ql_yaml_get(map, "permutation");
    if (given->kind == QL_YAML_LIST)
        return ql_yaml_fail(given,
                            "a permutation is given by its length; write permutation: %zu, and let the "
                            "program look each number up",
                            given->count);
    permutation_keys keys = {0};
    QL_TRY(ql_settings_read(permutation_settings, map, &keys));
    parameter->count = (size_t)keys.count;
    parameter->listed = parameter->whole = true;
    parameter->gene_sites = 1;
    parameter->site_bits = 32;
    parameter->high = (double)(keys.count - 1);
    return QL_OK;
}

static void put_in_order(const ql_parameter *parameter, void *genes) {
    for (uint32_t i = 0; i < parameter->count; i++)
        ((uint32_t *)genes)[i] = i;
}

static void draw(const ql_parameter *parameter, ql_random *random, void *genes) {
    memset(genes, 0, parameter->size);
    put_in_order(parameter, genes);
    ql_random_shuffle(random, genes, parameter->count);
}

static void exchange(uint32_t *a, uint32_t *b) {
    uint32_t held = *a;
    *a = *b;
    *b = held;
}

/* In the order of a dictionary. The falling tail begins at `tail`, and has been through all its orders. */
static bool step(const ql_parameter *parameter, void *genes) {
    uint32_t *items = genes;
    size_t last = parameter->count - 1, tail = last;
    while (tail > 0 && items[tail - 1] > items[tail])
        tail--;
    for (size_t left = tail, right = last; left < right; left++, right--)
        exchange(&items[left], &items[right]);
    if (tail == 0)
        return true;
    size_t larger = tail;
    while (items[larger] < items[tail - 1])
        larger++;
    exchange(&items[tail - 1], &items[larger]);
    return false;
}

static uint64_t scatter(uint64_t item) {
    const uint64_t odd = 0x9E3779B97F4A7C15;
    item = (item + 1) * odd;
    item = (item ^ item >> 32) * odd;
    return item ^ item >> 29;
}

/* A sum of hashes is the same in any order, so it shows a repeat without memory to mark the items in. */
static bool holds(const ql_parameter *parameter, const void *genes) {
    const uint32_t *items = genes;
    uint64_t difference = 0;
    for (size_t i = 0; i < parameter->count; i++) {
        if (items[i] >= parameter->count)
            return false;
        difference += scatter(items[i]) - scatter(i);
    }
    return difference == 0;
}

static double number(const ql_parameter *parameter, const void *genes, size_t gene) {
    (void)parameter;
    return ((const uint32_t *)genes)[gene];
}

static void store(const ql_parameter *parameter, void *genes, size_t gene, double value) {
    (void)parameter;
    ((uint32_t *)genes)[gene] = (uint32_t)value;
}

static ql_status refuse_repeats(const uint32_t *items, size_t count, bool *seen) {
    for (size_t i = 0; i < count; i++) {
        if (seen[items[i]])
            return ql_fail(QL_INVALID, "%u stands twice; a permutation has each number from 0 to %zu once",
                           items[i], count - 1);
        seen[items[i]] = true;
    }
    return QL_OK;
}

static ql_status parse(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    QL_TRY(ql_parse_numbers(parameter, value, genes, store));
    bool *seen = calloc(parameter->count, sizeof *seen);
    ql_status status = seen ? refuse_repeats(genes, parameter->count, seen) : ql_out_of_memory();
    free(seen);
    return status;
}

const ql_gene_kind ql_permutation_genes = {
    .keys = permutation_settings,
    .example = "{permutation: N}",
    .noun = "permutations",
    .read = read_permutation,
    .draw = draw,
    .step = step,
    .settle = put_in_order,
    .holds = holds,
    .number = number,
    .put = ql_put_numbers,
    .parse = parse,
    .crossovers =
        (const ql_operator *const[]){&ql_crossover_mixed, &ql_crossover_edge, &ql_crossover_order,
                                     &ql_crossover_pmx, &ql_crossover_cycle, &ql_crossover_none, NULL},
    .mutations = (const ql_operator *const[]){&ql_mutation_mixed, &ql_mutation_inversion,
                                              &ql_mutation_insertion, &ql_mutation_swap, NULL},
};
