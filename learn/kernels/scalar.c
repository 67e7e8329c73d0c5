/* The kernels in plain C, for any processor: a vector is one float. fmaf is exact even where it is emulated.
 */
#include "kernels/kernel.h"

#include <math.h>

#define KERNEL ql_kernel_scalar
#define KERNEL_TARGET
enum { VECTOR_WIDTH = 1, TILE_VECTORS = 2, WORK_PER_PACE = 20000 };

typedef float vector;
typedef unsigned vector_bits;

static inline vector splat(float x) {
    return x;
}

static inline vector multiply_add(vector a, vector b, vector c) {
    return fmaf(a, b, c);
}

static inline vector lesser(vector a, vector b) {
    return a < b ? a : b;
}

static inline vector greater(vector a, vector b) {
    return a > b ? a : b;
}

static inline vector if_positive(vector test, vector x) {
    return test > 0 ? x : 0;
}

static inline vector evens(vector a, vector b) {
    (void)b;
    return a;
}

static inline vector odds(vector a, vector b) {
    (void)a;
    return b;
}

/* One lane has nothing to transpose. */
static inline void deal_within_quads(const vector *a, const vector *b) {
    (void)a;
    (void)b;
}

static inline void deal_quads(const vector *a, const vector *b) {
    (void)a;
    (void)b;
}

#include "kernels/generic/kernel_body.h"
