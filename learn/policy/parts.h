/* What a policy is made of. */
#ifndef LEARN_POLICY_PARTS_H
#define LEARN_POLICY_PARTS_H

#include "kernels/chosen.h"

#include <quadlink/policy.h>

struct ql_policy {
    ql_network network;
    float *weights;
    const ql_kernel *kernel;
    ql_pass pass;  /* it has only what a prediction needs */
    float *inputs; /* a column of QL_LANES for each, and then the pass's columns */
};

#endif
