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

/* A group's four blocks: a vector for each word, which lies in the low half of a 64-bit lane. The high halves
 * hold anything, since a widening multiply ignores them. */
typedef struct {
    __m256i words[4];
} group_state;

/* The blocks lie in the order 0, 2, 1, 3, which unpacking puts right. */
QL_TARGET_AVX2 static inline group_state start_group(const uint32_t counter[4], size_t group) {
    __m256i first = _mm256_set1_epi32((int)(counter[0] + 4 * (uint32_t)group));
    return (group_state){{_mm256_add_epi32(first, _mm256_setr_epi64x(0, 2, 1, 3)),
                          _mm256_set1_epi32((int)counter[1]), _mm256_set1_epi32((int)counter[2]),
                          _mm256_set1_epi32((int)counter[3])}};
}

QL_TARGET_AVX2 static inline void store_group(const group_state *state, uint32_t *words) {
    enum { ODD_WORDS = 0xaa };
    __m256i front = _mm256_blend_epi32(state->words[0], _mm256_slli_epi64(state->words[1], 32), ODD_WORDS);
    __m256i back = _mm256_blend_epi32(state->words[2], _mm256_slli_epi64(state->words[3], 32), ODD_WORDS);
    _mm256_storeu_si256((__m256i *)words, _mm256_unpacklo_epi64(front, back));
    _mm256_storeu_si256((__m256i *)words + 1, _mm256_unpackhi_epi64(front, back));
}

/* Each round waits for the last, so several groups go side by side. */
QL_TARGET_AVX2 static inline __attribute__((always_inline)) void run_rounds(uint64_t key, group_state *states,
                                                                            size_t count) {
    __m256i low_key = _mm256_set1_epi32((int)key), high_key = _mm256_set1_epi32((int)(key >> 32));
#pragma GCC unroll 1
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const __m256i *words = states[i].words;
            __m256i first = _mm256_mul_epu32(words[0], _mm256_set1_epi64x(PHILOX_M4x32_0));
            __m256i second = _mm256_mul_epu32(words[2], _mm256_set1_epi64x(PHILOX_M4x32_1));
            states[i] = (group_state){{_mm256_srli_epi64(second, 32) ^ (words[1] ^ low_key), second,
                                       _mm256_srli_epi64(first, 32) ^ (words[3] ^ high_key), first}};
        }
        low_key = _mm256_add_epi32(low_key, _mm256_set1_epi32((int)PHILOX_W32_0));
        high_key = _mm256_add_epi32(high_key, _mm256_set1_epi32((int)PHILOX_W32_1));
    }
}

QL_TARGET_AVX2 static inline __attribute__((always_inline)) void
make_groups(uint64_t key, const uint32_t counter[4], size_t first, size_t count, uint32_t *words) {
    group_state states[QL_PHILOX_TOGETHER];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        states[i] = start_group(counter, first + i);
    run_rounds(key, states, count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        store_group(&states[i], words + (first + i) * QL_PHILOX_GROUP);
}

QL_TARGET_AVX2 static void philox_avx2(uint64_t key, const uint32_t counter[4], uint32_t *words,
                                       size_t groups) {
    size_t group = 0;
    for (; group + QL_PHILOX_TOGETHER <= groups; group += QL_PHILOX_TOGETHER)
        make_groups(key, counter, group, QL_PHILOX_TOGETHER, words);
    for (; group < groups; group++)
        make_groups(key, counter, group, 1, words);
}

QL_TARGET_AVX2 static void philox_several_avx2(uint64_t key, uint32_t *const *counters,
                                               uint32_t *const *words) {
    group_state states[QL_PHILOX_TOGETHER];
#pragma GCC unroll 4
    for (size_t i = 0; i < QL_PHILOX_TOGETHER; i++)
        states[i] = start_group(counters[i], 0);
    run_rounds(key, states, QL_PHILOX_TOGETHER);
#pragma GCC unroll 4
    for (size_t i = 0; i < QL_PHILOX_TOGETHER; i++) {
        store_group(&states[i], words[i]);
        counters[i][0] += QL_PHILOX_GROUP / 4;
    }
}

/* The form for AVX-512 keeps each block's four words side by side. One widening multiply then gives both of a
 * round's products, reversing the four words puts their halves in place, and the output needs no transposing.
 */
enum { REVERSE = 0x1b, XOR_OF_THREE = 0x96 };

/* In words 0 and 2 of a block. */
static inline __m128i spread(uint32_t first, uint32_t second) {
    return _mm_set_epi64x(second, first);
}

/* Word by word: the caller has just stored them so, and one wide load would stall until they had landed. */
static inline __m128i load_counter(const volatile uint32_t counter[4]) {
    return _mm_setr_epi32((int)counter[0], (int)counter[1], (int)counter[2], (int)counter[3]);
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

void ql_philox_several(uint64_t key, uint32_t *const *counters, uint32_t *const *words) {
#if QL_SIMD_X86
    if (ql_simd_level() == QL_SIMD_AVX2) {
        philox_several_avx2(key, counters, words);
        return;
    }
#endif
    for (size_t i = 0; i < QL_PHILOX_TOGETHER; i++)
        ql_philox(key, counters[i], words[i], 1);
}
