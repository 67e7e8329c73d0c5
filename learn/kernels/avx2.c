/* The kernels for AVX2 with FMA. A tile of 6 units by 2 vectors takes 12 of the 16 registers. */
#include "kernels/kernel.h"

#if QL_SIMD_X86
#include <immintrin.h>

#define KERNEL ql_kernel_avx2
#define KERNEL_TARGET QL_TARGET_AVX2
enum { VECTOR_WIDTH = 8, TILE_VECTORS = 2, WORK_PER_PACE = 1000000 };

typedef __m256 vector;
typedef unsigned vector_bits __attribute__((vector_size(sizeof(vector))));

KERNEL_TARGET static inline vector splat(float x) {
    return _mm256_set1_ps(x);
}

KERNEL_TARGET static inline vector multiply_add(vector a, vector b, vector c) {
    return _mm256_fmadd_ps(a, b, c);
}

KERNEL_TARGET static inline vector lesser(vector a, vector b) {
    return _mm256_min_ps(a, b);
}

KERNEL_TARGET static inline vector greater(vector a, vector b) {
    return _mm256_max_ps(a, b);
}

KERNEL_TARGET static inline vector if_positive(vector test, vector x) {
    return _mm256_and_ps(_mm256_cmp_ps(test, splat(0), _CMP_GT_OQ), x);
}

/* A shuffle works on each half of the registers alone, and leaves the middle quarters swapped. */
KERNEL_TARGET static inline vector swap_middle(vector x) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(x), _MM_SHUFFLE(3, 1, 2, 0)));
}

KERNEL_TARGET static inline vector evens(vector a, vector b) {
    return swap_middle(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)));
}

KERNEL_TARGET static inline vector odds(vector a, vector b) {
    return swap_middle(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)));
}

KERNEL_TARGET static inline void deal_within_quads(vector *a, vector *b) {
    vector even = _mm256_shuffle_ps(*a, *b, _MM_SHUFFLE(2, 0, 2, 0));
    *b = _mm256_shuffle_ps(*a, *b, _MM_SHUFFLE(3, 1, 3, 1));
    *a = even;
}

KERNEL_TARGET static inline void deal_quads(vector *a, vector *b) {
    vector even = _mm256_permute2f128_ps(*a, *b, 0x20);
    *b = _mm256_permute2f128_ps(*a, *b, 0x31);
    *a = even;
}

#include "kernels/generic/kernel_body.h"
#endif
