/* Assembles the compiled templates into one table per ISA, and asks the CPU which it can run. */
#include "simd/simd.h"

#include <tensork/context.h>

#if TK_HAVE_AVX2
#include <cpuid.h>
#endif

#define DEFINE_TABLE(name, id)                                                                     \
    extern const tk_move_kernels tk_move_##name;                                                   \
    extern const tk_convert_kernels tk_convert_##name;                                             \
    extern const tk_formula_kernels tk_formulas_##name##_float, tk_formulas_##name##_double;       \
    extern const tk_sum_kernels tk_sums_##name##_float, tk_sums_##name##_double;                   \
    extern const tk_spectral_kernels tk_spectral_##name##_float, tk_spectral_##name##_double;      \
    static const tk_simd name = {                                                                  \
        id,                                                                                        \
        &tk_move_##name,                                                                           \
        &tk_convert_##name,                                                                        \
        {{&tk_formulas_##name##_float, &tk_sums_##name##_float, &tk_spectral_##name##_float},      \
         {&tk_formulas_##name##_double, &tk_sums_##name##_double, &tk_spectral_##name##_double}}}

DEFINE_TABLE(portable, TENSORK_ISA_PORTABLE);

#if TK_HAVE_AVX2
DEFINE_TABLE(avx2, TENSORK_ISA_AVX2);

static bool has_avx2;

/* Asked once, since cpuid traps in a virtual machine. The priority puts this ahead of a statically
 * linked host's own constructors. */
__attribute__((constructor(101))) static void detect_avx2(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __builtin_cpu_init();
    has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

#if TK_HAVE_NEON
DEFINE_TABLE(neon, TENSORK_ISA_NEON);
#endif

const tk_simd *tk_simd_best(void) {
#if TK_HAVE_AVX2
    return has_avx2 ? &avx2 : &portable;
#elif TK_HAVE_NEON
    return &neon;
#else
    return &portable;
#endif
}

const tk_simd *tk_simd_for(int64_t isa) {
    if (isa == TENSORK_ISA_PORTABLE)
        return &portable;
    return isa == tk_simd_best()->isa ? tk_simd_best() : NULL;
}
