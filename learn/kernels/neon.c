/* The kernels for AArch64's NEON. A tile of 6 units by 4 vectors takes 24 of the 32 registers. */
#include "kernels/kernel.h"

#if QL_SIMD_ARM
#include <arm_neon.h>

#define KERNEL ql_kernel_neon
#define KERNEL_TARGET
enum { VECTOR_WIDTH = 4, TILE_VECTORS = 4, WORK_PER_PACE = 500000 };

typedef float32x4_t vector;
typedef uint32x4_t vector_bits;

static inline vector splat(float x) {
    return vdupq_n_f32(x);
}

static inline vector multiply_add(vector a, vector b, vector c) {
    return vfmaq_f32(c, a, b);
}

/* NEON's own minimum and maximum would choose otherwise among NaNs and zeros. */
static inline vector lesser(vector a, vector b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

static inline vector greater(vector a, vector b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

static inline vector if_positive(vector test, vector x) {
    return vreinterpretq_f32_u32(vcgtzq_f32(test) & vreinterpretq_u32_f32(x));
}

static inline vector evens(vector a, vector b) {
    return vuzp1q_f32(a, b);
}

static inline vector odds(vector a, vector b) {
    return vuzp2q_f32(a, b);
}

static inline void deal_within_quads(vector *a, vector *b) {
    vector even = evens(*a, *b);
    *b = odds(*a, *b);
    *a = even;
}

/* A vector is one quad, so each is in its place already. */
static inline void deal_quads(const vector *a, const vector *b) {
    (void)a;
    (void)b;
}

#include "kernels/generic/kernel_body.h"
#endif
