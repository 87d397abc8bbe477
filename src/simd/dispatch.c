/* Stacks the compiled templates into one table for each ISA, and asks the CPU which it can run. */
#include "simd/copy/boxes.h"
#include "simd/isas.h"
#include "simd/math/lanes.h"

#include <tensork/context.h>

#if TK_HAVE_AVX2
#include <cpuid.h>
#endif

#define DECLARE_KERNELS(isa)                                                                       \
    extern const tk_move_kernels tk_move_##isa;                                                    \
    extern const tk_channel_kernels tk_channels_##isa;                                             \
    extern const tk_box_kernels tk_boxes_##isa;                                                    \
    extern const tk_convert_kernels tk_convert_##isa;                                              \
    extern const tk_lane_copy_kernel tk_lane_copy_##isa##_float, tk_lane_copy_##isa##_double;      \
    extern const tk_sum_kernels tk_sums_##isa##_float, tk_sums_##isa##_double

#define KERNELS_OF(isa)                                                                            \
    .channels = &tk_channels_##isa, .boxes = &tk_boxes_##isa, .convert = &tk_convert_##isa,        \
    .lane_copy = {&tk_lane_copy_##isa##_float, &tk_lane_copy_##isa##_double},                      \
    .sums = {&tk_sums_##isa##_float, &tk_sums_##isa##_double}

DECLARE_KERNELS(portable);
static const tk_simd portable = {.isa = TENSORK_ISA_PORTABLE,
                                 .vector_bytes = 16,
                                 .move = &tk_move_portable,
                                 KERNELS_OF(portable)};

#if TK_HAVE_AVX2
DECLARE_KERNELS(avx2);
static const tk_simd avx2 = {.isa = TENSORK_ISA_AVX2,
                             .vector_bytes = 32,
                             .below = &portable,
                             .move = &tk_move_avx2,
                             KERNELS_OF(avx2)};

#if TK_HAVE_AVX512
DECLARE_KERNELS(avx512);
static const tk_simd avx512 = {.isa = TENSORK_ISA_AVX512,
                               .has_masks = true,
                               .vector_bytes = 64,
                               .below = &avx2,
                               .move = &tk_move_avx2,
                               KERNELS_OF(avx512)};
static const tk_simd *const widest = &avx512;
#else
static const tk_simd *const widest = &avx2;
#endif

static const tk_simd *best = &portable;

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

/* The system must save the registers too. The compilers' own test needs a run-time library that
 * clang-cl does not link. */
static const tk_simd *widest_supported(void) {
    enum { SAVES_YMM = 0x6, SAVES_ZMM = 0xe6 };
    unsigned basic = 0, extended = 0, saved = 0, eax = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &extended, &basic, &edx) ||
        !has_all(basic, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) ||
        !__get_cpuid_count(7, 0, &eax, &extended, &ecx, &edx))
        return &portable;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !has_all(extended, bit_AVX2))
        return &portable;
    const bool has_avx512 =
        has_all(saved, SAVES_ZMM) &&
        has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | (unsigned)bit_AVX512VL);
    return has_avx512 || TK_EMULATES_AVX512 ? widest : &avx2;
}

/* Asked once, since cpuid traps in a virtual machine. The priority puts this ahead of a statically
 * linked host's own constructors. */
__attribute__((constructor(101))) static void detect_isa(void) {
    best = widest_supported();
}
#elif TK_HAVE_NEON
DECLARE_KERNELS(neon);
static const tk_simd neon = {.isa = TENSORK_ISA_NEON,
                             .vector_bytes = 16,
                             .below = &portable,
                             .move = &tk_move_neon,
                             KERNELS_OF(neon)};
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
