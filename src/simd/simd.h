/* Micro-kernels on raw memory, in one table per instruction set. All steps are in bytes. */
#ifndef TK_SIMD_SIMD_H
#define TK_SIMD_SIMD_H

#include "simd/dtype.h"
#include "simd/operations.h"

/* ---- Movement, by element width ---- */

enum { TK_MAX_CHANNELS = 4 };

/* `channels` planes of `count` elements, and the same elements packed pixel by pixel. */
typedef struct tk_channels {
    char *packed;
    char *planes;
    int64_t plane_step; /* 0 repeats one plane into every channel */
    int64_t count;
    int64_t width;    /* 1, 2, 4 or 8 */
    int64_t channels; /* 2 to TK_MAX_CHANNELS */
    int64_t wanted;   /* deinterleave only: the leading channels that exist and get a plane */
} tk_channels;

/* Packed pixels of uint8 and planes of float32. */
typedef struct tk_picture {
    char *packed, *planes;
    int64_t plane_step, count, channels;
    bool to_planes, streams;
} tk_picture;

enum { TK_GRANULE_BYTES = 16, TK_MAX_SHUFFLED_GRANULES = 8 };

/* Any rearrangement of a few granules of 16 bytes. Byte b of output o is byte lookups[o][i][b] of
 * the one input i for which that is not 0x80. */
typedef struct tk_shuffle {
    int32_t inputs, outputs;
    int64_t src_offsets[TK_MAX_SHUFFLED_GRANULES], dst_offsets[TK_MAX_SHUFFLED_GRANULES];
    int64_t dst_step, src_step; /* from one group of granules to the next */
    uint8_t lookups[TK_MAX_SHUFFLED_GRANULES][TK_MAX_SHUFFLED_GRANULES][TK_GRANULE_BYTES];
} tk_shuffle;

/* A transposing gather: run c of dst receives, for each r, the element at
 * src + row_offsets[r] + c * column_step. */
typedef struct tk_gather {
    char *dst;
    int64_t run_step;
    const char *src;
    const int64_t *row_offsets;
    int64_t column_step;
    int64_t rows, columns;
    int64_t width; /* any; vector tiles serve 1, 2, 4, 8 and 16 when columns are adjacent */
    /* If not 0, the src and row offsets of a later gather like this one, to fetch meanwhile. */
    uintptr_t ahead;
    const int64_t *ahead_offsets;
} tk_gather;

/* Runs to copy. Streaming (non-temporal) stores are fast only for whole cache lines. So where two
 * runs adjoin in dst, the later one writes all of the line that they share. For that, a cache
 * line's worth of bytes must be readable on both sides of each run, and of each carry. */
typedef struct tk_stream {
    char *dst;
    const int64_t *dst_offsets;
    const char *src;
    int64_t src_step;
    int64_t runs, bytes;
    int64_t seam; /* if not 0, run i + seam may start where run i ends; none is under a line long */
    /* Each run may be one piece of a longer one, and hand its last line to the next job. */
    char *carries;
    bool has_piece_before, has_piece_after;
    bool streams;
    bool is_aligned; /* every run is made of whole lines of dst */
    int64_t done;    /* runs */
    int64_t credit;  /* bytes that a gather has moved, beyond those written */
} tk_stream;

typedef struct tk_move_kernels {
    /* Meanwhile it writes as many bytes of some other runs, unless those are NULL. */
    void (*gather)(const tk_gather *job, tk_stream *meanwhile);
    /* The same with streaming stores, where run c lies at dst + run_offsets[c] and is made of whole
     * lines. Columns are adjacent, and either each element is whole lines too, or each run is one
     * line of elements of 2, 4, 8 or 16 bytes, and a row is at least a granule. */
    void (*stream_gather)(const tk_gather *job, const int64_t *run_offsets);
    void (*interleave)(const tk_channels *job);
    void (*deinterleave)(const tk_channels *job);
    /* These two are NULL if the ISA has no instruction for them. The first converts by the rules in
     * tensork/copy.h, and returns how many leading pixels it did: all but a few. */
    int64_t (*convert_picture)(const tk_picture *job);
    void (*shuffle)(const tk_shuffle *job, char *dst, const char *src, int64_t groups);
    void (*copy_strided)(char *dst, int64_t dst_step, const char *src, int64_t src_step,
                         int64_t count, int64_t width);
    void (*write_runs)(tk_stream *job); /* those not yet done */
    /* Must follow streaming stores before another thread reads them. */
    void (*fence)(void);
} tk_move_kernels;

/* ---- Conversion of adjacent elements ---- */

enum { TK_CONVERSION_STEP = 64 };

typedef struct tk_convert_kernels {
    /* Between two real dtypes, by the rules in tensork/copy.h, for whole TK_CONVERSION_STEPs. A
     * half converts only to and from float32. */
    void (*convert)(void *restrict dst, tensork_dtype to, const void *restrict src,
                    tensork_dtype from, int64_t steps);
    /* From a 32-bit or 64-bit dtype to float32, rounding to odd: an inexact result gets its last
     * bit set. Rounding that to a half then gives what rounding the original would. */
    void (*to_odd_floats)(void *restrict dst, const void *restrict src, tensork_dtype from,
                          int64_t steps);
} tk_convert_kernels;

/* ---- Elementwise formulas, in float or double ---- */

typedef struct tk_block_operand {
    int64_t row_step;
    int32_t repeats; /* inputs: 0 if a row is a run of values, else 1 or 2 values fill the row */
    bool streams;    /* outputs: bypass the cache */
    bool adds;       /* outputs of mul and the gradients: add to what is there */
    bool is_half;    /* its runs are in the block's half_dtype */
} tk_block_operand;

typedef struct tk_block {
    int64_t rows, columns;    /* columns count reals: two for each complex element */
    int32_t function, inputs; /* for TK_FUNCTION */
    bool is_tiny;             /* one short row of plain runs, with every output present */
    bool fetches_far;         /* for the formulas, whose inputs come from memory */
    tensork_dtype half_dtype; /* of every operand that is_half; only in float */
    tk_block_operand operands[TK_MAX_OPERANDS]; /* inputs, then outputs */
} tk_block;

/* `data` has the first element of each operand. NULL skips an output. */
typedef void (*tk_block_fn)(const tk_block *block, char *const *data, const double scalars[2]);

typedef struct tk_formula_kernels {
    tk_block_fn run[TK_FORMULA_KERNELS];
} tk_formula_kernels;

/* ---- Sums ---- */

/* Adds rows of terms into sums of doubles. A step of 0 adds that whole axis into one sum. With
 * double terms, each sum has its rounding error `error_offset` bytes after it. */
typedef struct tk_fold {
    char *sums;
    int64_t row_step, step, error_offset;
    const char *terms;
    int64_t term_row_step;
    int64_t rows, columns;
    int64_t parts;  /* 2 for complex terms and sums */
    bool may_round; /* a few float terms may be added in float, as in a pairwise sum */
    /* For the reducers in functions.h. */
    double sign;
    int64_t position, position_row_step, position_step;
} tk_fold;

typedef struct tk_sum_kernels {
    void (*fold)(const tk_fold *job);
    /* Divides `count` sums. With double terms it first adds their errors, which follow them. */
    void (*finish)(double *sums, int64_t count, double divisor);
    tk_block_fn dot;
    /* Between `count` reals and `count` pairs. Expanding gives (v, v) if both_parts, else (v, 0).
     * Collapsing is the adjoint of that, and may work in place. */
    void (*expand)(void *restrict pairs, const void *restrict reals, int64_t count,
                   bool both_parts);
    void (*collapse)(void *reals, const void *pairs, int64_t count, bool both_parts);
} tk_sum_kernels;

/* ---- The tables ---- */

typedef struct tk_real_kernels {
    const tk_formula_kernels *formulas;
    const tk_sum_kernels *sums;
} tk_real_kernels;

/* An ISA is a layer on a narrower one, whose kernels it keeps where it has no better. */
typedef struct tk_simd {
    int32_t isa;
    int64_t vector_bytes;
    const struct tk_simd *below; /* NULL for the portable one */
    const tk_move_kernels *move;
    const tk_convert_kernels *convert;
    tk_real_kernels real[2]; /* indexed by is_double */
} tk_simd;

/* The table for a TENSORK_ISA_* value, or NULL if this build or CPU lacks it. */
const tk_simd *tk_simd_for(int64_t isa);
const tk_simd *tk_simd_best(void);
const char *tk_isa_name(int64_t isa);

#endif
