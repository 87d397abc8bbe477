#include "simd/fft/fft.h"
#include "simd/tables.h"

TK_TABLES(tk_butterfly_kernels, butterflies);
TK_TABLES(tk_column_kernels, columns);
TK_TABLES(tk_row_kernels, rows);
TK_TABLES(tk_short_line_kernels, short_lines);
TK_TABLES(tk_level_kernels, levels);
TK_TABLES(tk_split_kernels, split);
TK_TABLES(tk_folded_kernels, folded);
TK_TABLES(tk_rader_kernels, rader);

tk_fft_kernels tk_fft_kernels_for(const tk_simd *simd, bool is_double) {
    return (tk_fft_kernels){.butterflies = butterflies_tables[simd->isa][is_double],
                            .columns = columns_tables[simd->isa][is_double],
                            .rows = rows_tables[simd->isa][is_double],
                            .short_lines = short_lines_tables[simd->isa][is_double],
                            .levels = levels_tables[simd->isa][is_double],
                            .split = split_tables[simd->isa][is_double],
                            .folded = folded_tables[simd->isa][is_double],
                            .rader = rader_tables[simd->isa][is_double]};
}

void tk_run_levels_to(const tk_level *first, const tk_level *level, char *work) {
    tk_run_levels_below(first, level, work);
    level->run(level, work, work, NULL, 0);
}
