#include "simd/fft.h"
#include "simd/tables.h"

TK_TABLES(tk_butterfly_kernels, fft_butterflies);
TK_TABLES(tk_column_kernels, fft_columns);
TK_TABLES(tk_row_kernels, fft_rows);

tk_fft_kernels tk_fft_kernels_for(const tk_simd *simd, bool is_double) {
    return (tk_fft_kernels){fft_butterflies_tables[simd->isa][is_double],
                            fft_columns_tables[simd->isa][is_double],
                            fft_rows_tables[simd->isa][is_double]};
}
