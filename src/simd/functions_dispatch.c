#include "simd/functions.h"

#include <tensork/context.h>

#define DECLARE_KERNELS(isa)                                                                       \
    extern const tk_function_kernels tk_functions_##isa##_float, tk_functions_##isa##_double;      \
    extern const tk_reducer_kernels tk_reducers_##isa##_float, tk_reducers_##isa##_double

#define KERNELS(isa)                                                                               \
    {                                                                                              \
        {&tk_functions_##isa##_float, &tk_functions_##isa##_double}, {                             \
            &tk_reducers_##isa##_float, &tk_reducers_##isa##_double                                \
        }                                                                                          \
    }

DECLARE_KERNELS(portable);
DECLARE_KERNELS(avx2);
DECLARE_KERNELS(avx512);
DECLARE_KERNELS(neon);

static const struct {
    const tk_function_kernels *functions[2];
    const tk_reducer_kernels *reducers[2];
} tables[] = {
    [TENSORK_ISA_PORTABLE] = KERNELS(portable),
#if TK_HAVE_AVX2
    [TENSORK_ISA_AVX2] = KERNELS(avx2),
    [TENSORK_ISA_AVX512] = KERNELS(avx512),
#elif TK_HAVE_NEON
    [TENSORK_ISA_NEON] = KERNELS(neon),
#endif
};

const tk_function_kernels *tk_function_kernels_for(const tk_simd *simd, bool is_double) {
    return tables[simd->isa].functions[is_double];
}

const tk_reducer_kernels *tk_reducer_kernels_for(const tk_simd *simd, bool is_double) {
    return tables[simd->isa].reducers[is_double];
}
