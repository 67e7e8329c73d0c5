/* The choice among the kernels. */
#ifndef LEARN_KERNELS_CHOSEN_H
#define LEARN_KERNELS_CHOSEN_H

#include "kernels/kernel.h"

/* That of the widest instruction set that the processor and QUADLINK_SIMD allow. */
const ql_kernel *ql_kernel_chosen(void);

#endif
