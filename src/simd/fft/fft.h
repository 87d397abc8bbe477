/* The micro-kernels of the FFT, in one precision. All steps and pitches are in bytes.
 *
 * A line is the sequence that one transform takes. Kernels for *columns* work on lines that lie
 * side by side: row j holds point j of each, and is a whole number of vectors long. So they never
 * look inside a vector. Kernels for *rows* work along one line of adjacent points. */
#ifndef TK_SIMD_FFT_FFT_H
#define TK_SIMD_FFT_FFT_H

#include "simd/fft/lines.h"
#include "simd/lookahead.h"

enum {
    TK_LARGEST_RADIX = 127,   /* odd radices that are not unrolled share one loop, up to this */
    TK_BINS_AT_ONCE = 4,      /* how many bins that loop finds at a time */
    TK_LONGEST_SHORT_ROW = 10 /* longer ones gain little over a transposition through memory */
};

typedef struct tk_rows {
    char *first;
    int64_t pitch;
} tk_rows;

static inline tk_rows tk_rows_from(tk_rows rows, int64_t index) {
    return (tk_rows){rows.first + index * rows.pitch, rows.pitch};
}

/* ---- Butterflies ---- */

/* Leg q of butterfly j in band b is the row at first + q leg + j step + b band_step. */
typedef struct tk_legs {
    char *first;
    int64_t leg, step, band_step;
} tk_legs;

/* One level of a transform of columns. It may work in place. */
typedef struct tk_butterflies {
    tk_legs src, dst;
    int64_t count, bands, row_bytes;
    /* Factors for outputs 1 and up of each butterfly in a band. If NULL, `scale` applies. */
    const void *twiddles;
    double scale;
    /* The roots for a radix that is not unrolled: exp(2 pi i j k / radix), for j and k from 1 to
     * radix / 2. The table has TK_BINS_AT_ONCE values of k for each j in turn. */
    const void *roots;
    int32_t radix, sign;
    tk_lookahead *ahead;
} tk_butterflies;

/* Forward butterflies of an odd radix on real columns. Output 0 is real, and goes to `sums`.
 * Outputs 1 to radix / 2 are the legs of dst, whose rows are twice as long. The rest are their
 * conjugates. Every radix needs `roots`, `row_bytes` is src's, and there is one band. */
typedef struct tk_real_butterflies {
    tk_butterflies of;
    tk_rows sums;
} tk_real_butterflies;

typedef struct tk_butterfly_kernels {
    void (*columns)(const tk_butterflies *job);
    void (*real_columns)(const tk_real_butterflies *job);
    /* Each butterfly is a whole row, from a vector long to TK_LONGEST_SHORT_ROW. There is one
     * band, and `leg`, `row_bytes` and `twiddles` are unused. Some ISAs have NULL here. */
    void (*short_rows)(const tk_butterflies *job);
    int32_t largest_unrolled; /* radix */
} tk_butterfly_kernels;

/* ---- Other steps on columns ---- */

/* Rows of src to rows of dst, apart unless stated. `row_bytes` is that of the complex side. */
typedef struct tk_sweep {
    tk_rows dst, src;
    int64_t count, row_bytes;
    const int32_t *order; /* the row of src to take at each step */
    const void *factors;  /* complex, for each step */
    double scale, dc_nyquist_scale;
    int32_t sign;
} tk_sweep;

/* A transposition between lines as rows and the same lines as columns. Spare columns, which must at
 * least fill the last vector, get copies of the last line. */
typedef struct tk_transposition {
    tk_rows rows, columns;
    int64_t lines, spare_lines, length;
    bool is_real;
    tk_lookahead *ahead;
} tk_transposition;

/* Columns to rows as above, with point k of line j multiplied by common[k] and by point k of row j
 * of `own`, or for a positive sign by their conjugates. Both sides are at least a vector long. */
typedef struct tk_twist {
    tk_transposition of;
    const char *common;
    tk_rows own;
    int32_t sign;
} tk_twist;

typedef struct tk_column_kernels {
    void (*from_rows)(const tk_transposition *job);
    void (*to_rows)(const tk_transposition *job);
    void (*twist)(const tk_twist *job);
    /* Real rows 2 i and 2 i + 1, or those that `order` has there, become the two parts of row i. */
    void (*pair)(const tk_sweep *job);
    void (*unpair)(const tk_sweep *job);
    /* Row i is `scale` times row order[i]. A negative entry stands for the conjugate of row
     * -order[i], and a positive sign conjugates them all. */
    void (*pick)(const tk_sweep *job);
    /* `untangle` turns the spectrum of `count` pairs of real points into the count + 1 bins of
     * those points themselves, and `tangle` goes back. untangle.h derives them. They may work in
     * place. */
    void (*untangle)(const tk_sweep *job);
    void (*tangle)(const tk_sweep *job);
    /* Turns `count` bins, found as by `pick` or in order, into the 2 count - 1 real values of the
     * Hartley transform: re - sign im at k, and re + sign im at -k. Bin 0 has dc_nyquist_scale. */
    void (*hartley)(const tk_sweep *job);
    /* The middle of Rader's algorithm; see fft/methods/rader.h. dst is a spectrum, which is
     * filtered in place, and src is the row of point 0, which becomes bin 0. */
    void (*filter)(const tk_sweep *job);
    void (*filter_pairs)(const tk_sweep *job);
    /* Takes 2 count Hartley values, in pairs. Each of the first half and its counterpart in the
     * second half become one bin. It reads one real past the end of src. */
    void (*join_halves)(const tk_sweep *job);
} tk_column_kernels;

/* ---- Steps along one row ---- */

/* dst = scale src a b, where b may be NULL. For a positive sign, a and b are conjugated. */
typedef struct tk_multiplication {
    char *dst;
    const char *src, *a, *b;
    int64_t count;
    double scale;
    int32_t sign;
    bool conjugates_src;
} tk_multiplication;

typedef struct tk_row_kernels {
    /* `untangle` turns the spectrum of a real line's pairs into that line's bins, and `tangle` goes
     * back. Each takes bins k in [first, end) with their mirror images, where end is at most length
     * / 4 + 1. The job's `untangling` starts at k = 1. They may work in place. */
    void (*untangle)(const tk_line_job *job, const char *src, char *dst, int64_t first,
                     int64_t end);
    void (*tangle)(const tk_line_job *job, const char *src, char *dst, int64_t first, int64_t end);
    /* `multiply` and `scale` may work in place. */
    void (*multiply)(const tk_multiplication *job);
    void (*scale)(void *dst, const void *src, int64_t count, double factor);
    /* In each row, dst[-i] is the conjugate of src[i], for i below `count`. */
    void (*mirror)(tk_rows dst, tk_rows src, int64_t rows, int64_t count);
    /* Does for one row what the kernel `hartley` does for columns, with the bins in order. */
    void (*hartley)(void *restrict dst, const void *restrict src, int64_t count, int32_t sign,
                    double dc_nyquist_scale);
    void (*from_reals)(void *restrict dst, const void *restrict src, int64_t count);
    void (*real_parts)(void *restrict dst, const void *restrict src, int64_t count);
} tk_row_kernels;

/* ---- The tables ---- */

typedef struct tk_fft_kernels {
    const tk_butterfly_kernels *butterflies;
    const tk_column_kernels *columns;
    const tk_row_kernels *rows;
    const tk_short_line_kernels *short_lines;
    const tk_level_kernels *levels;
    const tk_split_kernels *split;
    const tk_folded_kernels *folded;
    const tk_rader_kernels *rader;
} tk_fft_kernels;

tk_fft_kernels tk_fft_kernels_for(const tk_simd *simd, bool is_double);

#endif
