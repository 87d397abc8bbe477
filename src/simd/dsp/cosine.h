/* The micro-kernels of the cosine and sine transforms, in one precision. Pitches are in bytes. */
#ifndef TK_SIMD_DSP_COSINE_H
#define TK_SIMD_DSP_COSINE_H

#include "simd/fft/fft.h"

/* ---- On columns, in whole vectors ---- */

enum { TK_LARGEST_COLUMN_MATRIX = 16 };

/* Row k of dst gets `scale` times the sum over j of entry (j, k) times row j of src. Each row of
 * the matrix has room for the largest length. It may work in place. */
typedef struct tk_column_matrix {
    tk_rows dst, src;
    const char *entries;
    int64_t length, lines;
    double scale;
    tk_lookahead *ahead;
} tk_column_matrix;

/* Link i of a mixing ties pair i to two points of a line, through a 2 x 2 matrix. */
typedef struct tk_mixing_table {
    int64_t links;
    /* The numbers of two points for each link. Where both are written, the first is written
     * last. */
    const int64_t *points;
    const char *matrices; /* row-major */
} tk_mixing_table;

/* Each point has a row of `lines` reals, and each pair a row of complex numbers, or if `is_split`
 * two rows of reals. */
typedef struct tk_mixing {
    tk_rows points, pairs;
    tk_mixing_table table;
    int64_t lines;
    bool is_split, to_points;
    tk_lookahead *ahead;
} tk_mixing;

/* ---- Along rows, which must fill two vectors. The two sides are apart. ---- */

/* Factor k is fine[k % TK_FINE_FACTORS], times coarse[k / TK_FINE_FACTORS] if there is that table.
 * The first runs on for a vector more. */
enum { TK_FINE_FACTORS = 8192 };

typedef struct tk_factors {
    const char *fine, *coarse;
} tk_factors;

typedef struct tk_row_step {
    tk_rows points, work;
    int64_t lines, length;
    double sign;
    bool to_points; /* each step has an opposite */
    tk_factors factors;
} tk_row_step;

typedef struct tk_cosine_kernels {
    void (*column_matrix)(const tk_column_matrix *job);
    void (*mix_columns)(const tk_mixing *job);
    /* work has the even points, and from its end backward `sign` times the odd ones. */
    void (*reorder)(const tk_row_step *job);
    /* For k from 1 to length / 2, complex number k of work times factor k is point k + i sign point
     * (length - k). */
    void (*rotate)(const tk_row_step *job);
    /* Complex number j of work is factor j times (point 2 j + i sign point (length - 1 - 2 j)). The
     * opposite step multiplies by the same factor again. */
    void (*cross)(const tk_row_step *job);
    /* The steps around the real DFT of type 4 at an odd length, less a factor of sqrt 2. A negative
     * sign makes it the sine. dsp/dct/mixing_tables.c derives them. */
    void (*permute)(const tk_row_step *job);
    /* For i below `count`, dst[i] is `factor` times src[-i], plus addend[i] unless that is NULL. */
    void (*reflect)(char *dst, const char *src, const char *addend, int64_t count, double factor);
} tk_cosine_kernels;

const tk_cosine_kernels *tk_cosine_kernels_for(const tk_simd *simd, bool is_double);

#endif
