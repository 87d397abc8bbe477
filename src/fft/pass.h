/* A pass transforms every line of an array along one axis, a tile of lines at a time. Lines that
 * are strided, misaligned, padded, cropped or of half precision go through a tile in scratch. */
#ifndef TK_FFT_PASS_H
#define TK_FFT_PASS_H

#include "fft/line.h"
#include "strided/nest.h"

typedef struct tk_pass_side {
    tensork_dtype dtype;
    int64_t step, length; /* along a line */
    bool is_direct;
} tk_pass_side;

typedef struct tk_pass {
    tk_line line;
    tk_pass_side src, dst;
    bool prefetches, streams;
    int64_t tile_lines, tiles_across, tiles;
    int64_t pitch, tile_bytes;
    int32_t workers;
    bool shares_lines;  /* the workers take each line together, as there are too few to go round */
    int64_t work_bytes; /* for all of them */
    tk_nest lines;      /* the other axes; a tile lies along the first */
} tk_pass;

typedef struct tk_pass_setting {
    int32_t workers;
    int64_t total_bytes; /* that the pass writes, over all items of its stage */
    bool ends_stage;     /* nothing reads its results while they are in the cache */
} tk_pass_setting;

/* src and dst differ in shape only along the axis, and are apart or have the same strides. */
tensork_status tk_pass_describe(tensork_context *ctx, tk_pass *pass, const tk_fft_problem *problem,
                                const tk_fft_axis *axis, const tk_array *src, const tk_array *dst,
                                tk_pass_setting setting);
tensork_status tk_pass_bind(tensork_context *ctx, tk_pass *pass);

/* Runs on the arrays as described, moved by the given bytes. */
void tk_pass_run(const tensork_context *ctx, const tk_pass *pass, int64_t src_offset,
                 int64_t dst_offset, char *memory);

#endif
