/* Points that fill the space more evenly than random ones, at any count and best at a power of two. The seed
 * shifts each axis's digits, which keeps that evenness. Genes that have no order to fill, such as a
 * permutation's, and those past the last axis, are drawn at random. */
#include "methods/designs/design.h"
#include "methods/designs/directions.h"
#include "space/bits.h"
#include "space/position.h"

#include <stdlib.h>

static bool is_packed(const ql_parameter *parameter) {
    return parameter->kind == &ql_gray_genes || parameter->kind == &ql_bit_genes;
}

static bool has_axes(const ql_parameter *parameter) {
    return parameter->low < parameter->high && parameter->spread == 0 &&
           (parameter->kind->has_positions || parameter->kind->number == ql_double_gene ||
            is_packed(parameter));
}

/* `share` is in (0, 1). A packed gene must still be zero. */
static void set_gene(const ql_parameter *parameter, void *genes, size_t gene, double share) {
    double position = parameter->start + ql_real_width(parameter) * share;
    if (parameter->kind->has_positions)
        ql_real_set(parameter, genes, gene, position);
    else if (parameter->kind == &ql_gray_genes)
        ql_gray_put(parameter, genes, gene, position);
    else if (parameter->kind == &ql_bit_genes)
        ((uint8_t *)genes)[gene / 8] |= (uint8_t)((share > 0.5) << gene % 8);
    else
        ((double *)genes)[gene] = parameter->low + floor(share * (parameter->high - parameter->low + 1));
}

static double coordinate(const ql_directions *axis, uint64_t number, uint32_t shift) {
    for (int bit = 0; number > 0 && bit < QL_SOBOL_BITS; bit++, number >>= 1)
        shift ^= number & 1 ? axis->numbers[bit] : 0;
    return ((double)shift + 0.5) * 0x1p-32;
}

static bool place(ql_design *design, uint64_t number) {
    const ql_space *space = design->method->problem->space;
    const ql_directions *axes = design->own;
    ql_random shifts;
    ql_random_start(&shifts, (uint64_t)design->method->seed, 0, 0, QL_RANDOM_SELECT);
    ql_design_draw(design, number);
    for (size_t i = 0, used = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        void *genes = design->genome->data + parameter->offset;
        if (!has_axes(parameter) || (is_packed(parameter) && used + parameter->count > QL_SOBOL_MOST_AXES))
            continue;
        if (is_packed(parameter))
            memset(genes, 0, parameter->size);
        for (size_t gene = 0; gene < parameter->count && used < QL_SOBOL_MOST_AXES; gene++)
            set_gene(parameter, genes, gene, coordinate(&axes[used++], number, ql_random_word(&shifts)));
    }
    return true;
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    (void)population, (void)island;
    size_t genes = method->problem->space->gene_count,
           count = genes < QL_SOBOL_MOST_AXES ? genes : QL_SOBOL_MOST_AXES;
    ql_directions *axes = calloc(count, sizeof *axes);
    if (!axes)
        return ql_out_of_memory();
    ql_directions_compute(axes, count);
    return ql_design_create(method, place, axes, state);
}

const ql_method_type ql_method_sobol = {
    .name = "sobol", .configure = ql_design_configure, .create = create, QL_DESIGN_STEPS};
