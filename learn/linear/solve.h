/* From the triangle of a whole table to the weights of a linear model. */
#ifndef LEARN_LINEAR_SOLVE_H
#define LEARN_LINEAR_SOLVE_H

#include "linear/triangle.h"

#include <stdbool.h>
#include <stdint.h>

enum { QL_DEPENDENCES_LISTED = 8, QL_PARTNERS_LISTED = 6 };

/* What is known of an input before any row is seen. */
typedef struct {
    double grain;   /* how far rounding may have moved its values, as a share of their size */
    bool redundant; /* the other inputs of its category imply it, so it is left out without a word */
} ql_linear_input;

/* An input that earlier ones account for. */
typedef struct {
    size_t input;
    uint8_t nearly;       /* it was kept; otherwise its weights are 0 */
    size_t partner_count; /* the earlier inputs, of which the first few are listed */
    size_t partners[QL_PARTNERS_LISTED];
} ql_dependence;

/* A checkpoint stores it as it is, so its flags are bytes: not every byte is a bool. */
typedef struct {
    double missed; /* the squared errors, summed over rows and targets */
    /* There are fewer rows than unknowns. Of all the best fits, the one with the least weights was taken, and
     * no dependence is listed. */
    uint8_t too_few_rows;
    size_t unknowns;
    size_t dependence_count; /* of which the first few are listed */
    ql_dependence dependences[QL_DEPENDENCES_LISTED];
} ql_linear_findings;

/* The triangle's columns are a column of ones, the inputs, and at least one target. It is reduced, has rows,
 * and is used up. `weights` gets a layer's: for each target, its inputs' weights and then its bias. */
ql_status ql_linear_solve(ql_triangle *triangle, const ql_linear_input *inputs, size_t input_count,
                          double *weights, ql_linear_findings *findings);

#endif
