/* The instruction set that vector code uses, chosen at run time. Every level gives the same bits. */
#ifndef QUADLINK_INTERNAL_SIMD_H
#define QUADLINK_INTERNAL_SIMD_H

#include <quadlink/status.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Vector code stands inside `#if QL_SIMD_X86` or `#if QL_SIMD_ARM`. On x86 each of its functions bears one of
 * these attributes; NEON needs none, since every AArch64 processor has it. */
#ifdef __x86_64__
#define QL_SIMD_X86 1
#define QL_SIMD_ARM 0
#define QL_TARGET_AVX2 __attribute__((target("avx2,fma")))
#define QL_TARGET_AVX512 __attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")))
#else
#define QL_SIMD_X86 0
#define QL_SIMD_ARM 1
#endif

/* This architecture's levels, narrowest first. A processor that has one has those before it. */
typedef enum {
    QL_SIMD_SCALAR,
#if QL_SIMD_X86
    QL_SIMD_AVX2,
    QL_SIMD_AVX512,
#else
    QL_SIMD_NEON,
#endif
    QL_SIMD_LEVELS
} ql_simd;

/* Reads QUADLINK_SIMD and chooses the best level that it and the processor allow. A program calls it once at
 * its start, to report a bad value, which is QL_INVALID and caps nothing. */
ql_status ql_simd_choose(void);

/* For tests. False, with nothing changed, if the processor lacks the level. */
bool ql_simd_force(ql_simd level);

/* As QUADLINK_SIMD spells it. */
const char *ql_simd_name(ql_simd level);

extern atomic_int ql_simd_chosen; /* a ql_simd, or -1 before the choice; read it through ql_simd_level */

static inline ql_simd ql_simd_level(void) {
    if (atomic_load_explicit(&ql_simd_chosen, memory_order_relaxed) < 0)
        (void)ql_simd_choose();
    return (ql_simd)atomic_load_explicit(&ql_simd_chosen, memory_order_relaxed);
}

#endif
