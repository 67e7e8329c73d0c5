/* The kernels for AVX-512. A tile of 6 units by 4 vectors takes 24 of the 32 registers. */
#include "kernels/kernel.h"

#if QL_SIMD_X86
#include <immintrin.h>

#define KERNEL ql_kernel_avx512
#define KERNEL_TARGET QL_TARGET_AVX512
enum { VECTOR_WIDTH = 16, TILE_VECTORS = 4, WORK_PER_PACE = 2000000 };

typedef __m512 vector;
typedef unsigned vector_bits __attribute__((vector_size(sizeof(vector))));

KERNEL_TARGET static inline vector splat(float x) {
    return _mm512_set1_ps(x);
}

KERNEL_TARGET static inline vector multiply_add(vector a, vector b, vector c) {
    return _mm512_fmadd_ps(a, b, c);
}

KERNEL_TARGET static inline vector lesser(vector a, vector b) {
    return _mm512_min_ps(a, b);
}

KERNEL_TARGET static inline vector greater(vector a, vector b) {
    return _mm512_max_ps(a, b);
}

KERNEL_TARGET static inline vector if_positive(vector test, vector x) {
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(test, splat(0), _CMP_GT_OQ), x);
}

KERNEL_TARGET static inline vector evens(vector a, vector b) {
    __m512i lanes = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_ps(a, lanes, b);
}

KERNEL_TARGET static inline vector odds(vector a, vector b) {
    __m512i lanes = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_permutex2var_ps(a, lanes, b);
}

KERNEL_TARGET static inline void deal_within_quads(vector *a, vector *b) {
    vector even = _mm512_shuffle_ps(*a, *b, _MM_SHUFFLE(2, 0, 2, 0));
    *b = _mm512_shuffle_ps(*a, *b, _MM_SHUFFLE(3, 1, 3, 1));
    *a = even;
}

KERNEL_TARGET static inline void deal_quads(vector *a, vector *b) {
    vector even = _mm512_shuffle_f32x4(*a, *b, _MM_SHUFFLE(2, 0, 2, 0));
    *b = _mm512_shuffle_f32x4(*a, *b, _MM_SHUFFLE(3, 1, 3, 1));
    *a = even;
}

#include "kernels/generic/kernel_body.h"
#endif
