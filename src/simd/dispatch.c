/* Stacks the compiled templates into one table for each ISA, and asks the CPU which it can run. */
#include "simd/simd.h"

#include <tensork/context.h>

#if TK_HAVE_AVX2
#include <cpuid.h>
#endif

#define DECLARE_KERNELS(isa)                                                                       \
    extern const tk_move_kernels tk_move_##isa;                                                    \
    extern const tk_convert_kernels tk_convert_##isa;                                              \
    extern const tk_formula_kernels tk_formulas_##isa##_float, tk_formulas_##isa##_double;         \
    extern const tk_sum_kernels tk_sums_##isa##_float, tk_sums_##isa##_double

#define ARITHMETIC_OF(isa)                                                                         \
    .convert = &tk_convert_##isa, .real = {{&tk_formulas_##isa##_float, &tk_sums_##isa##_float},   \
                                           {&tk_formulas_##isa##_double, &tk_sums_##isa##_double}}

DECLARE_KERNELS(portable);
static const tk_simd portable = {.isa = TENSORK_ISA_PORTABLE,
                                 .vector_bytes = 16,
                                 .move = &tk_move_portable,
                                 ARITHMETIC_OF(portable)};

#if TK_HAVE_AVX2
DECLARE_KERNELS(avx2);
static const tk_simd avx2 = {.isa = TENSORK_ISA_AVX2,
                             .vector_bytes = 32,
                             .below = &portable,
                             .move = &tk_move_avx2,
                             ARITHMETIC_OF(avx2)};

/* Moving data is bound by memory, so wider vectors would only add code. */
DECLARE_KERNELS(avx512);
static const tk_simd avx512 = {.isa = TENSORK_ISA_AVX512,
                               .vector_bytes = 64,
                               .below = &avx2,
                               .move = &tk_move_avx2,
                               ARITHMETIC_OF(avx512)};

static const tk_simd *best = &portable;

static bool has_avx2(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx512(void) {
    return TK_EMULATES_AVX512 ||
           (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
}

/* Asked once, since cpuid traps in a virtual machine. The priority puts this ahead of a statically
 * linked host's own constructors. */
__attribute__((constructor(101))) static void detect_isa(void) {
    __builtin_cpu_init();
    if (has_avx2())
        best = has_avx512() ? &avx512 : &avx2;
}
#elif TK_HAVE_NEON
DECLARE_KERNELS(neon);
static const tk_simd neon = {.isa = TENSORK_ISA_NEON,
                             .vector_bytes = 16,
                             .below = &portable,
                             .move = &tk_move_neon,
                             ARITHMETIC_OF(neon)};
static const tk_simd *const best = &neon;
#else
static const tk_simd *const best = &portable;
#endif

const tk_simd *tk_simd_best(void) {
    return best;
}

const tk_simd *tk_simd_for(int64_t isa) {
    const tk_simd *simd = best;
    while (simd && simd->isa != isa)
        simd = simd->below;
    return simd;
}

const char *tk_isa_name(int64_t isa) {
    static const char *const names[] = {[TENSORK_ISA_PORTABLE] = "portable",
                                        [TENSORK_ISA_AVX2] = "AVX2",
                                        [TENSORK_ISA_NEON] = "NEON",
                                        [TENSORK_ISA_AVX512] = "AVX-512"};
    return names[isa];
}
