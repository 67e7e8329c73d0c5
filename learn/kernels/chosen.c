#include "kernels/chosen.h"

const ql_kernel *ql_kernel_chosen(void) {
    static const ql_kernel *const kernels[QL_SIMD_LEVELS] = {
        [QL_SIMD_SCALAR] = &ql_kernel_scalar,
#if QL_SIMD_X86
        [QL_SIMD_AVX2] = &ql_kernel_avx2,
        [QL_SIMD_AVX512] = &ql_kernel_avx512,
#else
        [QL_SIMD_NEON] = &ql_kernel_neon,
#endif
    };
    return kernels[ql_simd_level()];
}
