#include <quadlink/internal/simd.h>

#include <quadlink/internal/error.h>
#include <stdlib.h>
#include <string.h>

atomic_int ql_simd_chosen = -1;

/* What each value of QUADLINK_SIMD allows here. It caps the width of a vector, so that one value can serve
 * hosts of both architectures. A level's own name is the first that allows it. */
static const struct {
    const char *name;
    ql_simd most;
} caps[] = {
#if QL_SIMD_X86
    {"scalar", QL_SIMD_SCALAR}, {"neon", QL_SIMD_SCALAR}, {"avx2", QL_SIMD_AVX2}, {"avx512", QL_SIMD_AVX512}
#else
    {"scalar", QL_SIMD_SCALAR}, {"neon", QL_SIMD_NEON}, {"avx2", QL_SIMD_NEON}, {"avx512", QL_SIMD_NEON}
#endif
};

static ql_simd best_supported(void) {
#if QL_SIMD_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return QL_SIMD_SCALAR;
    bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return wide ? QL_SIMD_AVX512 : QL_SIMD_AVX2;
#else
    return QL_SIMD_NEON;
#endif
}

const char *ql_simd_name(ql_simd level) {
    size_t i = 0;
    while (caps[i].most != level)
        i++;
    return caps[i].name;
}

bool ql_simd_force(ql_simd level) {
    if (level > best_supported())
        return false;
    atomic_store_explicit(&ql_simd_chosen, (int)level, memory_order_relaxed);
    return true;
}

ql_status ql_simd_choose(void) {
    const char *cap = getenv("QUADLINK_SIMD");
    ql_simd most = QL_SIMD_LEVELS;
    for (size_t i = 0; cap && i < sizeof caps / sizeof *caps; i++)
        if (strcmp(cap, caps[i].name) == 0)
            most = caps[i].most;
    if (!ql_simd_force(most))
        ql_simd_force(best_supported());
    if (cap && *cap && most == QL_SIMD_LEVELS)
        return ql_fail(QL_INVALID,
                       "QUADLINK_SIMD is \"%s\"; set it to avx512, avx2, neon or scalar, or unset it", cap);
    return QL_OK;
}
