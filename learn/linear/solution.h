/* The genome of the exact method. The findings lie in it so that a checkpoint keeps them with the weights. */
#ifndef LEARN_LINEAR_SOLUTION_H
#define LEARN_LINEAR_SOLUTION_H

#include "linear/solve.h"

typedef struct {
    ql_linear_findings findings;
    double weights[];
} ql_solution;

#endif
