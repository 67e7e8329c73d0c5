/* A network's weights as a space of one parameter. */
#include "space/bits.h"
#include "space/position.h"

#include <math.h>

ql_status ql_space_of_weights(const ql_weight_range *range, ql_space **space) {
    /* A bound that is itself a float cannot be passed by rounding a weight to a float. */
    float bound = (float)range->bound;
    if (bound > range->bound)
        bound = nextafterf(bound, 0);
    ql_parameter weights = {
        .name = "weights",
        .kind = range->gray_bits ? &ql_gray_genes : &ql_float_genes,
        .count = range->count,
        .listed = true,
        .gene_sites = range->gray_bits ? range->gray_bits : 1,
        .site_bits = range->gray_bits ? 1 : 32,
        .low = -bound,
        .high = bound,
        .start = -bound,
        .end = bound,
        .spread = range->spread,
    };
    *space = ql_space_new(1);
    if (!*space)
        return ql_out_of_memory();
    (*space)->weights = true;
    if (ql_space_add(*space, &weights))
        return QL_OK;
    ql_space_free(*space);
    *space = NULL;
    return ql_fail(QL_INVALID, "the network has %zu weights, past the limit of %d; use fewer units or inputs",
                   range->count, QL_MOST_GENES);
}

const float *ql_space_weights(const ql_space *space, const void *genome, float *scratch) {
    const ql_parameter *parameter = space->parameters;
    if (parameter->kind == &ql_float_genes)
        return genome;
    for (size_t i = 0; i < parameter->count; i++)
        scratch[i] = (float)ql_gray_get(parameter, genome, i);
    return scratch;
}
