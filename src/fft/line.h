/* The transform of one axis, on lines of adjacent elements in the working precision: complex, or to
 * or from a real signal. */
#ifndef TK_FFT_LINE_H
#define TK_FFT_LINE_H

#include "fft/dft.h"
#include "fft/problem.h"

typedef struct tk_line_side {
    tensork_dtype dtype;
    int64_t count;
    bool needs_alignment;
} tk_line_side;

typedef struct tk_line {
    int32_t kind;
    bool is_two_sided;
    bool is_halved; /* an even real signal, taken as a complex one of half the length */
    int64_t length;
    double scale, edge_weight;
    tk_line_side in, out;
    int64_t pitch; /* of its own buffers */
    int64_t work_bytes;
    tk_dft dft;
    const tk_plan *twiddles;
} tk_line;

/* Only the problem's halved axis has its kind, and only that one applies its scale. At most
 * `max_lines` lines will be at hand together. */
tensork_status tk_line_describe(tensork_context *ctx, tk_line *line, const tk_fft_problem *problem,
                                const tk_fft_axis *axis, int64_t max_lines);
tensork_status tk_line_bind(tensork_context *ctx, tk_line *line, int64_t in_pitch,
                            int64_t out_pitch);

/* Takes up to dft.group lines. `in` is left as it was, and must not overlap `out`. */
void tk_line_run(const tk_line *line, tk_lines in, tk_lines out, int64_t count, tk_workspace work);

#endif
