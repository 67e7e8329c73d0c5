#include "numbers/philox.h"

#include <Random123/philox.h>
#include <quadlink/internal/simd.h>
#include <string.h>

enum { ROUNDS = 10 };

static void philox_scalar(uint64_t key, const uint32_t counter[4], uint32_t *words, size_t groups) {
    philox4x32_key_t halves = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    philox4x32_ctr_t block = {{counter[0], counter[1], counter[2], counter[3]}};
    for (size_t at = 0; at < groups * QL_PHILOX_GROUP; at += 4, block.v[0]++) {
        philox4x32_ctr_t output = philox4x32(block, halves);
        memcpy(words + at, &output, sizeof output);
    }
}

#if QL_SIMD_X86
#include <immintrin.h>

/* These forms keep each block's four words side by side. One widening multiply then gives both of a round's
 * products, reversing the four words puts their halves in place, and the output needs no transposing. */
enum { REVERSE = 0x1b, XOR_OF_THREE = 0x96 };

/* In words 0 and 2 of a block. */
static inline __m128i spread(uint32_t first, uint32_t second) {
    return _mm_set_epi64x(second, first);
}

/* Word by word: the caller has just stored them so, and one wide load would stall until they had landed. */
static inline __m128i load_counter(const volatile uint32_t counter[4]) {
    return _mm_setr_epi32((int)counter[0], (int)counter[1], (int)counter[2], (int)counter[3]);
}

QL_TARGET_AVX2 static void philox_avx2(uint64_t key, const uint32_t counter[4], uint32_t *words,
                                       size_t groups) {
    const __m256i multipliers = _mm256_broadcastsi128_si256(spread(PHILOX_M4x32_0, PHILOX_M4x32_1));
    const __m256i key_step = _mm256_broadcastsi128_si256(spread(PHILOX_W32_0, PHILOX_W32_1));
    __m256i next =
        _mm256_add_epi32(_mm256_broadcastsi128_si256(load_counter(counter)), _mm256_setr_epi64x(0, 0, 1, 0));
    for (size_t at = 0; at < groups * QL_PHILOX_GROUP; at += 8) {
        __m256i state = next,
                keys = _mm256_broadcastsi128_si256(spread((uint32_t)key, (uint32_t)(key >> 32)));
#pragma GCC unroll 10
        for (int round = 0; round < ROUNDS; round++) {
            __m256i products = _mm256_shuffle_epi32(_mm256_mul_epu32(state, multipliers), REVERSE);
            state = _mm256_xor_si256(products, _mm256_xor_si256(_mm256_srli_epi64(state, 32), keys));
            keys = _mm256_add_epi32(keys, key_step);
        }
        _mm256_storeu_si256((__m256i *)(words + at), state);
        next = _mm256_add_epi32(next, _mm256_setr_epi64x(2, 0, 2, 0));
    }
}

QL_TARGET_AVX512 static void philox_avx512(uint64_t key, const uint32_t counter[4], uint32_t *words,
                                           size_t groups) {
    const __m512i multipliers = _mm512_broadcast_i32x4(spread(PHILOX_M4x32_0, PHILOX_M4x32_1));
    const __m512i key_step = _mm512_broadcast_i32x4(spread(PHILOX_W32_0, PHILOX_W32_1));
    __m512i next = _mm512_add_epi32(_mm512_broadcast_i32x4(load_counter(counter)),
                                    _mm512_setr_epi64(0, 0, 1, 0, 2, 0, 3, 0));
    for (size_t at = 0; at < groups * QL_PHILOX_GROUP; at += 16) {
        __m512i state = next, keys = _mm512_broadcast_i32x4(spread((uint32_t)key, (uint32_t)(key >> 32)));
#pragma GCC unroll 10
        for (int round = 0; round < ROUNDS; round++) {
            __m512i products =
                _mm512_shuffle_epi32(_mm512_mul_epu32(state, multipliers), (_MM_PERM_ENUM)REVERSE);
            state = _mm512_ternarylogic_epi32(products, _mm512_srli_epi64(state, 32), keys, XOR_OF_THREE);
            keys = _mm512_add_epi32(keys, key_step);
        }
        _mm512_storeu_si512(words + at, state);
        next = _mm512_add_epi32(next, _mm512_broadcast_i32x4(spread(4, 0)));
    }
}
#endif

#if QL_SIMD_ARM
#include <arm_neon.h>

typedef struct {
    uint32x4_t low, high;
} wide_products;

static inline wide_products multiply_wide(uint32x4_t words, uint32_t multiplier) {
    uint32x4_t first = vreinterpretq_u32_u64(vmull_n_u32(vget_low_u32(words), multiplier));
    uint32x4_t second = vreinterpretq_u32_u64(vmull_high_n_u32(words, multiplier));
    return (wide_products){vuzp1q_u32(first, second), vuzp2q_u32(first, second)};
}

/* Here a vector holds the same word of a group's four blocks, since the store can transpose them. */
static void philox_neon(uint64_t key, const uint32_t counter[4], uint32_t *words, size_t groups) {
    uint32x4x4_t next = {{(uint32x4_t){0, 1, 2, 3} + counter[0], vdupq_n_u32(counter[1]),
                          vdupq_n_u32(counter[2]), vdupq_n_u32(counter[3])}};
    for (size_t at = 0; at < groups * QL_PHILOX_GROUP; at += QL_PHILOX_GROUP, next.val[0] += 4) {
        uint32x4x4_t state = next;
        uint32_t low_key = (uint32_t)key, high_key = (uint32_t)(key >> 32);
#pragma GCC unroll 10
        for (int round = 0; round < ROUNDS; round++) {
            wide_products first = multiply_wide(state.val[0], PHILOX_M4x32_0);
            wide_products second = multiply_wide(state.val[2], PHILOX_M4x32_1);
            state = (uint32x4x4_t){{second.high ^ state.val[1] ^ low_key, second.low,
                                    first.high ^ state.val[3] ^ high_key, first.low}};
            low_key += PHILOX_W32_0;
            high_key += PHILOX_W32_1;
        }
        vst4q_u32(words + at, state);
    }
}
#endif

void ql_philox(uint64_t key, uint32_t counter[4], uint32_t *words, size_t groups) {
    switch (ql_simd_level()) {
#if QL_SIMD_X86
    case QL_SIMD_AVX512:
        philox_avx512(key, counter, words, groups);
        break;
    case QL_SIMD_AVX2:
        philox_avx2(key, counter, words, groups);
        break;
#else
    case QL_SIMD_NEON:
        philox_neon(key, counter, words, groups);
        break;
#endif
    default:
        philox_scalar(key, counter, words, groups);
    }
    counter[0] += (uint32_t)(groups * QL_PHILOX_GROUP / 4);
}
