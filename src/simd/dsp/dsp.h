/* The micro-kernels of the signal transforms, in one precision. Steps and pitches are in bytes. */
#ifndef TK_SIMD_DSP_DSP_H
#define TK_SIMD_DSP_DSP_H

#include "simd/fft/fft.h"

/* Row r of dst gets row r of src times the window. All have `count` reals. */
typedef struct tk_windowing {
    tk_rows dst, src;
    const char *window;
    int64_t rows, count;
} tk_windowing;

/* dst gets a sum of `terms` runs of `count` reals, in whole vectors. Run j starts offsets[j] after
 * src, and its weight is j weight_step after `weights`. With a period, each run has a row of
 * weights that repeats at that, and is written out for TK_WEIGHED_BYTES more. */
typedef struct tk_weighted_sum {
    char *dst;
    const char *src, *weights;
    const int64_t *offsets;
    int64_t weight_step, period, terms, count;
} tk_weighted_sum;

enum { TK_WEIGHED_BYTES = 512 };

/* `count` dot products of the same weights, each with its own stretch of src. Samples, weights and
 * results have 1 or 2 channels, which are summed apart. It may read up to a vector past a stretch.
 */
typedef struct tk_dots {
    char *dst;
    const char *src, *weights;
    int64_t dst_step, src_step;
    int64_t reals; /* in each product, over all channels */
    int64_t channels, count;
} tk_dots;

typedef struct tk_dsp_kernels {
    void (*window)(const tk_windowing *job);
    /* Applies the window as the kernel above does, but adds the results to rows that may
     * overlap. */
    void (*overlap_add)(const tk_windowing *job);
    void (*weighted_sum)(const tk_weighted_sum *job);
    void (*dots)(const tk_dots *job);
} tk_dsp_kernels;

const tk_dsp_kernels *tk_dsp_kernels_for(const tk_simd *simd, bool is_double);

#endif
