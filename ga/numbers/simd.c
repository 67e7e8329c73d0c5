#include <quadlink/internal/simd.h>

#include <quadlink/internal/error.h>
#include <stdlib.h>
#include <string.h>

atomic_int ql_simd_chosen = -1;

static ql_simd best_supported(void) {
#if QL_SIMD_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return QL_SIMD_SCALAR;
    bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return wide ? QL_SIMD_AVX512 : QL_SIMD_AVX2;
#else
    return QL_SIMD_SCALAR;
#endif
}

const char *ql_simd_name(ql_simd level) {
    static const char *const names[QL_SIMD_LEVELS] = {"scalar", "avx2", "avx512"};
    return names[level];
}

bool ql_simd_force(ql_simd level) {
    if (level > best_supported())
        return false;
    atomic_store_explicit(&ql_simd_chosen, (int)level, memory_order_relaxed);
    return true;
}

ql_status ql_simd_choose(void) {
    const char *cap = getenv("QUADLINK_SIMD");
    ql_simd named = QL_SIMD_SCALAR;
    while (named < QL_SIMD_LEVELS && (!cap || strcmp(cap, ql_simd_name(named)) != 0))
        named++;
    if (!ql_simd_force(named))
        ql_simd_force(best_supported());
    if (cap && *cap && named == QL_SIMD_LEVELS)
        return ql_fail(QL_INVALID, "QUADLINK_SIMD is \"%s\"; set it to avx512, avx2 or scalar, or unset it",
                       cap);
    return QL_OK;
}
