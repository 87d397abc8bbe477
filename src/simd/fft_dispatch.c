#include "simd/fft.h"

#include <tensork/context.h>

#define DECLARE_KERNELS(name)                                                                      \
    extern const tk_butterfly_kernels tk_fft_butterflies_##name;                                   \
    extern const tk_column_kernels tk_fft_columns_##name;                                          \
    extern const tk_row_kernels tk_fft_rows_##name

#define KERNELS(name)                                                                              \
    { &tk_fft_butterflies_##name, &tk_fft_columns_##name, &tk_fft_rows_##name }

DECLARE_KERNELS(portable_float);
DECLARE_KERNELS(portable_double);
DECLARE_KERNELS(avx2_float);
DECLARE_KERNELS(avx2_double);
DECLARE_KERNELS(avx512_float);
DECLARE_KERNELS(avx512_double);
DECLARE_KERNELS(neon_float);
DECLARE_KERNELS(neon_double);

static const tk_fft_kernels tables[][2] = {
    [TENSORK_ISA_PORTABLE] = {KERNELS(portable_float), KERNELS(portable_double)},
#if TK_HAVE_AVX2
    [TENSORK_ISA_AVX2] = {KERNELS(avx2_float), KERNELS(avx2_double)},
    [TENSORK_ISA_AVX512] = {KERNELS(avx512_float), KERNELS(avx512_double)},
#elif TK_HAVE_NEON
    [TENSORK_ISA_NEON] = {KERNELS(neon_float), KERNELS(neon_double)},
#endif
};

tk_fft_kernels tk_fft_kernels_for(const tk_simd *simd, bool is_double) {
    return tables[simd->isa][is_double];
}
