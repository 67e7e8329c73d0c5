/* Builds one instruction set's kernels. The file that includes this defines first:
 *
 *   KERNEL                 the name of the table to define
 *   KERNEL_TARGET          the attribute that lets a function use the instructions
 *   vector, vector_bits    VECTOR_WIDTH floats, and as many unsigned integers, with C's operators
 *   VECTOR_WIDTH           a power of two up to QL_LANES
 *   TILE_VECTORS           6 * TILE_VECTORS sums, TILE_VECTORS inputs and a weight must fit the registers
 *   WORK_PER_PACE          see ql_kernel
 *   splat(x)               x in every lane
 *   multiply_add(a, b, c)  a * b + c, rounded once
 *   lesser, greater(a, b)  a < b ? a : b and a > b ? a : b, also for NaN and for zeros of either sign
 *   if_positive(test, x)   test > 0 ? x : 0
 *   evens, odds(a, b)      the even or the odd lanes of a, followed by those of b
 *   deal_within_quads      in each four lanes, gives a the evens of a and b, and gives b their odds
 *   deal_quads             the same over the whole vectors, moving four lanes as one */
#ifndef LEARN_KERNELS_GENERIC_KERNEL_BODY_H
#define LEARN_KERNELS_GENERIC_KERNEL_BODY_H

#include "kernels/generic/forward.h"
#include "kernels/generic/gradient.h"
#include "kernels/generic/interleaved.h"
#include "kernels/generic/line.h"

const ql_kernel KERNEL = {
    .interleaved_count = VECTOR_WIDTH,
    .work_per_pace = WORK_PER_PACE,
    .predict = predict_block,
    .score = score_block,
    .score_interleaved = score_interleaved,
    .gradient = add_gradient,
    .line_sums = add_line_sums,
    .adam = adam_step,
};

#endif
