#include "space/bits.h"

#include "operators/operator.h"
#include "space/position.h"
#include "space/text.h"

#include <math.h>

static const ql_operator *const crossovers[] = {&ql_crossover_uniform, &ql_crossover_one_point,
                                                &ql_crossover_two_point, &ql_crossover_none, NULL};
static const ql_operator *const mutations[] = {&ql_mutation_bit_flip, &ql_mutation_reset_bit, NULL};

typedef struct {
    int64_t count;
    ql_yaml *when;
} bits_keys;

static const ql_setting bits_settings[] = {
    {"bits", QL_SETTING_INTEGER, offsetof(bits_keys, count), 1, QL_MOST_GENES,
     .help = "a list of this many 0s and 1s"},
    QL_WHEN_SETTING(offsetof(bits_keys, when)),
    {0},
};

static ql_status read_bits(ql_parameter *parameter, ql_yaml *map) {
    bits_keys keys = {0};
    QL_TRY(ql_settings_read(bits_settings, map, &keys));
    parameter->count = (size_t)keys.count;
    parameter->listed = parameter->whole = true;
    parameter->high = 1;
    parameter->gene_sites = parameter->site_bits = 1;
    return QL_OK;
}

static bool step(const ql_parameter *parameter, void *genes) {
    uint8_t *bytes = genes;
    for (size_t site = 0; site < parameter->sites; site++) {
        uint8_t bit = (uint8_t)(1U << site % 8);
        bytes[site / 8] ^= bit;
        if (bytes[site / 8] & bit)
            return false;
    }
    return true;
}

static void draw_bits(const ql_parameter *parameter, ql_random *random, void *genes) {
    uint32_t *words = genes;
    memset(genes, 0, parameter->size);
    ql_random_fill(random, words, parameter->sites / 32);
    if (parameter->sites % 32)
        words[parameter->sites / 32] = ql_random_word(random) >> (32 - parameter->sites % 32);
}

static double bit_number(const ql_parameter *parameter, const void *genes, size_t gene) {
    (void)parameter;
    return ((const uint8_t *)genes)[gene / 8] >> gene % 8 & 1;
}

static void store_bit(const ql_parameter *parameter, void *genes, size_t gene, double value) {
    (void)parameter;
    ((uint8_t *)genes)[gene / 8] |= (uint8_t)((unsigned)value << gene % 8);
}

static ql_status parse_bits(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    return ql_parse_numbers(parameter, value, genes, store_bit);
}

const ql_gene_kind ql_bit_genes = {
    .keys = bits_settings,
    .example = "{bits: N}",
    .noun = "bits",
    .read = read_bits,
    .draw = draw_bits,
    .step = step,
    .number = bit_number,
    .put = ql_put_numbers,
    .parse = parse_bits,
    .crossovers = crossovers,
    .mutations = mutations,
};

static uint32_t top_level(const ql_parameter *parameter) {
    return UINT32_MAX >> (32 - parameter->gene_sites);
}

double ql_gray_get(const ql_parameter *parameter, const void *genes, size_t gene) {
    const uint32_t *words = genes;
    size_t first = gene * parameter->gene_sites, last = first + parameter->gene_sites - 1;
    uint64_t window = words[first / 32] | (uint64_t)words[last / 32] << 32;
    uint32_t top = top_level(parameter), level = (uint32_t)(window >> first % 32) & top;
    for (unsigned shift = 1; shift < 32; shift *= 2)
        level ^= level >> shift;
    if (level == top)
        return parameter->high;
    return ql_real_value(parameter, parameter->start + ql_real_width(parameter) / top * level);
}

void ql_gray_put(const ql_parameter *parameter, void *genes, size_t gene, double position) {
    uint32_t *words = genes;
    double share = ql_clamp((position - parameter->start) / ql_real_width(parameter), 0, 1);
    uint32_t level = (uint32_t)floor(share * top_level(parameter) + 0.5);
    size_t first = gene * parameter->gene_sites, last = first + parameter->gene_sites - 1;
    uint64_t window = (uint64_t)(level ^ level >> 1) << first % 32;
    words[first / 32] |= (uint32_t)window;
    words[last / 32] |= (uint32_t)(window >> 32);
}

static void draw_gray(const ql_parameter *parameter, ql_random *random, void *genes) {
    if (parameter->spread == 0) {
        draw_bits(parameter, random, genes);
        return;
    }
    memset(genes, 0, parameter->size);
    for (size_t gene = 0; gene < parameter->count; gene++)
        ql_gray_put(parameter, genes, gene, ql_real_draw(parameter, random));
}

static void store_gray(const ql_parameter *parameter, void *genes, size_t gene, double value) {
    ql_gray_put(parameter, genes, gene, ql_real_position(parameter, value));
}

static ql_status parse_gray(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    return ql_parse_numbers(parameter, value, genes, store_gray);
}

const ql_gene_kind ql_gray_genes = {
    .noun = "Gray-coded bits",
    .reals = true,
    .draw = draw_gray,
    .step = step,
    .number = ql_gray_get,
    .put = ql_put_numbers,
    .parse = parse_gray,
    .crossovers = crossovers,
    .mutations = mutations,
};
