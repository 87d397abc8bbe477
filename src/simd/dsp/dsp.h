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

/* Row r of dst gets `scale` times a sum of `terms` runs of `count` reals. Run j starts j run_step
 * after row r of src, and has weight j of row r of `weights`. */
typedef struct tk_weighted_sum {
    tk_rows dst, src, weights;
    int64_t run_step, terms, rows, count;
    double scale;
    bool adds; /* to what dst holds */
} tk_weighted_sum;

typedef struct tk_dsp_kernels {
    void (*window)(const tk_windowing *job);
    /* The same, but added to rows that may overlap. */
    void (*overlap_add)(const tk_windowing *job);
    void (*weighted_sum)(const tk_weighted_sum *job);
} tk_dsp_kernels;

const tk_dsp_kernels *tk_dsp_kernels_for(const tk_simd *simd, bool is_double);

#endif
