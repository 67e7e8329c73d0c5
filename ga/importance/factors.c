#include "importance/factors.h"

#include "space/position.h"

/* Lists are taken gene by gene while that leaves no more factors than this. */
enum { MOST_SPLIT = 32 };
/* A wider factor is folded into so many coordinates, with random signs, which keeps distances on average. */
enum { MOST_COORDINATES = 32 };

static bool is_choice(const ql_parameter *parameter) {
    return parameter->kind == &ql_choice_genes;
}

static bool is_fixed(const ql_parameter *parameter) {
    return parameter->low == parameter->high && parameter->kind != &ql_sequence_genes;
}

static bool is_whole(const ql_parameter *parameter, size_t longest_split) {
    return parameter->count > longest_split || parameter->kind == &ql_sequence_genes ||
           parameter->kind == &ql_permutation_genes || parameter->kind == &ql_network_genes;
}

static size_t count_factors(const ql_space *space, size_t longest_split) {
    size_t count = 0;
    for (const ql_parameter *at = space->parameters; at < space->parameters + space->parameter_count; at++)
        count += is_fixed(at) ? 0 : is_whole(at, longest_split) ? 1 : at->count;
    return count;
}

/* ---- Coordinates ---- */

/* From 0 to 1, on the parameter's own scale; or the number of an option. */
static double coordinate_of(const ql_parameter *parameter, const void *genes, size_t gene) {
    if (parameter->kind->has_positions)
        return (ql_real_get(parameter, genes, gene) - parameter->start) / ql_real_width(parameter);
    double number = parameter->kind->number(parameter, genes, gene);
    if (!parameter->kind->reals)
        return number;
    return parameter->logarithmic ? (ql_log(number) - ql_log(parameter->low)) /
                                        (ql_log(parameter->high) - ql_log(parameter->low))
                                  : (number - parameter->low) / (parameter->high - parameter->low);
}

static void fold(double *coordinates, uint64_t feature, double amount) {
    uint64_t bits = (feature + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xBF58476D1CE4E5B9);
    coordinates[(bits >> 40) % MOST_COORDINATES] += bits >> 63 ? amount : -amount;
}

static bool has_labels(const ql_parameter *parameter) {
    return is_choice(parameter) || parameter->kind == &ql_sequence_genes;
}

/* A permutation's coordinates are the places of its items. */
static void read_whole(const ql_parameter *parameter, const void *genes, double *coordinates) {
    size_t count = parameter->count;
    double scale = 1 / sqrt((double)count);
    for (size_t gene = 0; gene < count; gene++) {
        double value = coordinate_of(parameter, genes, gene);
        size_t place = gene;
        if (parameter->kind == &ql_permutation_genes) {
            place = (size_t)value;
            value = (double)gene / (double)count;
        }
        if (has_labels(parameter))
            fold(coordinates, (uint64_t)gene << 32 | (uint64_t)value, scale / 2);
        else if (count > MOST_COORDINATES)
            fold(coordinates, place, scale * value);
        else
            coordinates[place] = scale * value;
    }
}

static const void *draw(const ql_factors *factors, size_t place, uint64_t id) {
    const ql_parameter *parameter = &factors->space->parameters[place];
    void *genes = (char *)factors->scratch + parameter->offset;
    ql_random random;
    ql_random_start(&random, place, 0, id, QL_RANDOM_IMPORTANCE);
    parameter->kind->draw(parameter, &random, genes);
    return genes;
}

void ql_factors_read(const ql_factors *factors, const void *genome, uint64_t id, double *row) {
    const void *genes = genome;
    for (const ql_factor *factor = factors->items; factor < factors->items + factors->count; factor++) {
        const ql_parameter *parameter = &factors->space->parameters[factor->parameter];
        if (factor->gene == 0)
            genes = ql_space_is_active(factors->space, factor->parameter, genome)
                        ? (const char *)genome + parameter->offset
                        : draw(factors, factor->parameter, id);
        if (factor->whole)
            read_whole(parameter, genes, row + factor->first);
        else
            row[factor->first] = coordinate_of(parameter, genes, factor->gene);
    }
}

/* ---- Nodes ---- */

/* Where a gene has few values that are equally likely, each is one node. */
static size_t count_nodes(const ql_parameter *parameter) {
    double values = parameter->high - parameter->low + 1;
    bool even = parameter->whole && !parameter->logarithmic;
    return even && values < QL_FACTOR_NODES ? (size_t)values : QL_FACTOR_NODES;
}

/* The coordinate of the value that lies at this share of a gene's range. */
static double node_at(const ql_parameter *parameter, double share) {
    if (parameter->kind->reals)
        return share;
    if (!parameter->kind->has_positions)
        return floor(share * (parameter->high + 1));
    double value = ql_real_value(parameter, parameter->start + share * ql_real_width(parameter));
    return coordinate_of(parameter, &value, 0);
}

static void place_nodes(const ql_factors *factors, ql_factor *factor) {
    const ql_parameter *parameter = &factors->space->parameters[factor->parameter];
    factor->node_count = factor->whole ? QL_FACTOR_NODES : count_nodes(parameter);
    for (size_t node = 0; node < factor->node_count; node++) {
        double *coordinates = factors->nodes + node * factors->width + factor->first;
        if (factor->whole)
            read_whole(parameter, draw(factors, factor->parameter, UINT64_MAX - node), coordinates);
        else
            *coordinates = node_at(parameter, ((double)node + 0.5) / (double)factor->node_count);
    }
}

static void add_factors(ql_factors *factors, size_t place, bool whole) {
    const ql_parameter *parameter = &factors->space->parameters[place];
    bool folded = has_labels(parameter) || parameter->count > MOST_COORDINATES;
    size_t width = !whole ? 1 : folded ? MOST_COORDINATES : parameter->count;
    for (size_t gene = 0; gene < (whole ? 1 : parameter->count); gene++) {
        factors->items[factors->count++] = (ql_factor){.parameter = place,
                                                       .gene = gene,
                                                       .whole = whole,
                                                       .unordered = !whole && is_choice(parameter),
                                                       .first = factors->width,
                                                       .width = width};
        factors->width += width;
    }
}

ql_status ql_factors_start(ql_factors *factors, const ql_space *space, ql_pool *pool) {
    *factors = (ql_factors){.space = space};
    if (count_factors(space, 1) > QL_MOST_FACTORS)
        return QL_OK;
    size_t longest_split = MOST_SPLIT;
    while (longest_split > 1 && count_factors(space, longest_split) > MOST_SPLIT)
        longest_split--;
    for (size_t i = 0; i < space->parameter_count; i++)
        if (!is_fixed(&space->parameters[i]))
            add_factors(factors, i, is_whole(&space->parameters[i], longest_split));
    factors->nodes = ql_pool_doubles(pool, QL_FACTOR_NODES * factors->width);
    factors->scratch = ql_pool_take(pool, space->genome_size, 1);
    QL_TRY(ql_pool_status(pool));
    for (size_t i = 0; i < factors->count; i++)
        place_nodes(factors, &factors->items[i]);
    return QL_OK;
}
