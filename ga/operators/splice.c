/* Crossovers that copy each site whole from one parent or the other, and so suit sites of any width. */
#include "operators/operator.h"
#include "space/notes.h"

#include <quadlink/internal/simd.h>

/* Four bytes of a genome, whatever they hold. */
typedef uint32_t __attribute__((may_alias)) word;

static void copy_first(const ql_parameter *parameter, ql_mating *mating, const void *first,
                       const void *second, void *child) {
    (void)mating, (void)second;
    memcpy(child, first, parameter->size);
    if (parameter->kind->has_site_notes)
        memcpy(ql_notes_of(parameter, child), ql_notes_of(parameter, first),
               parameter->sites * sizeof(float));
}

const ql_operator ql_crossover_none = {"none", .cross = copy_first};

static inline word mix(word first, word second, uint32_t from_second) {
    return first ^ ((first ^ second) & from_second);
}

/* Each random word decides 32 sites, lowest bit first. Looking each word's bit up, instead of shifting, lets
 * the compiler use even SSE2's vectors. */
static void mix_sites(const ql_parameter *parameter, ql_random *random, const word *first, const word *second,
                      word *restrict child) {
#define NARROW(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
#define WIDE(n) 1U << (n), 1U << (n), 2U << (n), 2U << (n), 4U << (n), 4U << (n), 8U << (n), 8U << (n)
    static const uint32_t narrow[] = {NARROW(0),  NARROW(4),  NARROW(8),  NARROW(12),
                                      NARROW(16), NARROW(20), NARROW(24), NARROW(28)};
    static const uint32_t wide[] = {WIDE(0),  WIDE(4),  WIDE(8),  WIDE(12),
                                    WIDE(16), WIDE(20), WIDE(24), WIDE(28)};
    const uint32_t *bit_of = parameter->site_bits == 32 ? narrow : wide;
    size_t words = parameter->size / sizeof(word), run = parameter->site_bits;
    for (size_t at = 0; at < words; at += run) {
        uint32_t choices = ql_random_word(random);
        size_t count = words - at < run ? words - at : run;
        for (size_t i = 0; i < count; i++)
            child[at + i] = mix(first[at + i], second[at + i], choices & bit_of[i] ? UINT32_MAX : 0);
    }
}

#if QL_SIMD_X86
#include <immintrin.h>

/* A blend looks at each lane's top bit, so each lane's choice is shifted up to there. */
QL_TARGET_AVX2 static inline void mix_four(const double *first, const double *second, double *child,
                                           __m256i choices) {
    _mm256_storeu_pd(child, _mm256_blendv_pd(_mm256_loadu_pd(first), _mm256_loadu_pd(second),
                                             _mm256_castsi256_pd(choices)));
}

QL_TARGET_AVX2 static void mix_doubles_avx2(size_t count, ql_random *random, const double *first,
                                            const double *second, double *child) {
    size_t at = 0;
    for (; at + 32 <= count; at += 32) {
        __m256i choices =
            _mm256_sllv_epi64(_mm256_set1_epi32((int)ql_random_word(random)), _mm256_setr_epi64x(3, 2, 1, 0));
#pragma GCC unroll 8
        for (size_t i = 0; i < 32; i += 4)
            mix_four(first + at + i, second + at + i, child + at + i,
                     _mm256_slli_epi64(choices, 28 - (int)i));
    }
    uint32_t choices = at < count ? ql_random_word(random) : 0;
    for (; at + 4 <= count; at += 4, choices >>= 4)
        mix_four(first + at, second + at, child + at,
                 _mm256_sllv_epi64(_mm256_set1_epi32((int)choices), _mm256_setr_epi64x(31, 30, 29, 28)));
    for (; at < count; at++, choices >>= 1)
        memcpy(child + at, (choices & 1 ? second : first) + at, sizeof *child);
}

QL_TARGET_AVX512 static void mix_doubles_avx512(size_t count, ql_random *random, const double *first,
                                                const double *second, double *child) {
    for (size_t run = 0; run < count; run += 32) {
        uint32_t choices = ql_random_word(random);
        size_t at = run, end = count - run < 32 ? count : run + 32;
        for (; at + 8 <= end; at += 8, choices >>= 8)
            _mm512_storeu_pd(child + at, _mm512_mask_blend_pd((__mmask8)choices, _mm512_loadu_pd(first + at),
                                                              _mm512_loadu_pd(second + at)));
        if (at < end) {
            __mmask8 present = (__mmask8)((1U << (end - at)) - 1);
            __m512d mixed = _mm512_mask_loadu_pd(_mm512_maskz_loadu_pd(present, first + at),
                                                 present & (__mmask8)choices, second + at);
            _mm512_mask_storeu_pd(child + at, present, mixed);
        }
    }
}
#endif

#if QL_SIMD_ARM
#include <arm_neon.h>

static void mix_doubles_neon(size_t count, ql_random *random, const double *first, const double *second,
                             double *child) {
    for (size_t run = 0; run < count; run += 32) {
        uint32_t choices = ql_random_word(random);
        size_t at = run, end = count - run < 32 ? count : run + 32;
        for (uint64x2_t bits = {1, 2}; at + 2 <= end; at += 2, bits <<= 2)
            vst1q_f64(child + at, vbslq_f64(vtstq_u64(vdupq_n_u64(choices), bits), vld1q_f64(second + at),
                                            vld1q_f64(first + at)));
        if (at < end)
            memcpy(child + at, (choices >> (at - run) & 1 ? second : first) + at, sizeof *child);
    }
}
#endif

static void cross_uniform(const ql_parameter *parameter, ql_mating *mating, const void *first,
                          const void *second, void *child) {
#if QL_SIMD_X86
    if (parameter->site_bits == 64 && ql_simd_level() == QL_SIMD_AVX512) {
        mix_doubles_avx512(parameter->sites, mating->random, first, second, child);
        return;
    }
    if (parameter->site_bits == 64 && ql_simd_level() == QL_SIMD_AVX2) {
        mix_doubles_avx2(parameter->sites, mating->random, first, second, child);
        return;
    }
#else
    if (parameter->site_bits == 64 && ql_simd_level() == QL_SIMD_NEON) {
        mix_doubles_neon(parameter->sites, mating->random, first, second, child);
        return;
    }
#endif
    if (parameter->site_bits > 1) {
        mix_sites(parameter, mating->random, first, second, child);
        return;
    }
    for (size_t i = 0; i < parameter->size / sizeof(word); i++)
        ((word *)child)[i] =
            mix(((const word *)first)[i], ((const word *)second)[i], ql_random_word(mating->random));
}

const ql_operator ql_crossover_uniform = {"uniform", .cross = cross_uniform};

/* Where a site of the genome lies among the parameter's bits, or the nearer end if it lies outside. */
static size_t bit_of_site(const ql_parameter *parameter, size_t site) {
    size_t within = site > parameter->first_site ? site - parameter->first_site : 0;
    return (within < parameter->sites ? within : parameter->sites) * parameter->site_bits;
}

static void splice(const ql_parameter *parameter, const ql_mating *mating, const word *first,
                   const word *second, word *child) {
    size_t from = bit_of_site(parameter, mating->from), to = bit_of_site(parameter, mating->to);
    memcpy(child, first, parameter->size);
    if (from == to)
        return;
    size_t head = from / 32, tail = (to - 1) / 32;
    memcpy(child + head, second + head, (tail - head + 1) * sizeof(word));
    child[head] = mix(first[head], child[head], UINT32_MAX << from % 32);
    child[tail] = mix(first[tail], child[tail], UINT32_MAX >> (31 - (to - 1) % 32));
}

/* The cuts fall anywhere in the genome, so they work across many parameters of one gene each. */
void ql_mating_cut_once(ql_mating *mating) {
    size_t sites = mating->site_count;
    if (mating->to == 0 && sites > 1) {
        /* The second parent gives the shorter side. */
        size_t cut = 1 + (size_t)ql_random_below(mating->random, (uint32_t)sites - 1);
        mating->from = 2 * cut < sites ? 0 : cut;
        mating->to = 2 * cut < sites ? cut : sites;
    }
}

static void cross_one_point(const ql_parameter *parameter, ql_mating *mating, const void *first,
                            const void *second, void *child) {
    ql_mating_cut_once(mating);
    splice(parameter, mating, first, second, child);
}

const ql_operator ql_crossover_one_point = {"one-point", .cross = cross_one_point};

/* The genome is a ring with a gap after each site, and two different gaps are cut. */
void ql_mating_cut_twice(ql_mating *mating) {
    uint32_t sites = (uint32_t)mating->site_count;
    if (mating->to == 0 && sites > 1) {
        uint32_t one = ql_random_below(mating->random, sites);
        uint32_t other = ql_random_below(mating->random, sites - 1);
        other += other >= one;
        mating->from = 1 + (size_t)(one < other ? one : other);
        mating->to = 1 + (size_t)(one < other ? other : one);
    }
}

static void cross_two_point(const ql_parameter *parameter, ql_mating *mating, const void *first,
                            const void *second, void *child) {
    ql_mating_cut_twice(mating);
    splice(parameter, mating, first, second, child);
}

const ql_operator ql_crossover_two_point = {"two-point", .cross = cross_two_point};
