#include "space/position.h"

#include "operators/operator.h"

void ql_positions_place(ql_parameter *parameter) {
    double margin = parameter->whole ? 0.5 : 0;
    /* Half a step below the first of several steps may lie below 0, which has no logarithm. */
    double below = parameter->logarithmic ? fmin(margin, (parameter->low + parameter->origin) / 2) : margin;
    parameter->start = ql_real_position(parameter, parameter->low - below);
    parameter->end = ql_real_position(parameter, parameter->high + margin);
}

void ql_positions_draw(const ql_parameter *parameter, ql_random *random, void *genes) {
    for (size_t gene = 0; gene < parameter->count; gene++)
        ql_real_set(parameter, genes, gene, ql_real_draw(parameter, random));
}

/* The middle of the range. Adding 0 turns -0 into 0. */
void ql_positions_settle(const ql_parameter *parameter, void *genes) {
    double middle = ql_real_value(parameter, parameter->start + ql_real_width(parameter) / 2) + 0.0;
    for (size_t gene = 0; gene < parameter->count; gene++)
        ((double *)genes)[gene] = middle;
}

const ql_operator *const ql_whole_mutations[] = {&ql_mutation_log_uniform_whole, &ql_mutation_gaussian,
                                                 &ql_mutation_polynomial, &ql_mutation_reset_real, NULL};
const ql_operator *const ql_position_crossovers[] = {&ql_crossover_uniform,   &ql_crossover_one_point,
                                                     &ql_crossover_two_point, &ql_crossover_midpoint,
                                                     &ql_crossover_blend,     &ql_crossover_sbx,
                                                     &ql_crossover_line,      &ql_crossover_hybrid,
                                                     &ql_crossover_none,      NULL};
