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

enum { TK_GRANULE_BYTES = 16 }; /* the part of a vector within which shuffles are cheap */

/* A transposing gather: run c of dst receives, for each r, the element at
 * src + row_offsets[r] + c * column_step. */
typedef struct tk_gather {
    char *dst;
    int64_t run_step;
    const char *src;
    const ptrdiff_t *row_offsets;
    int64_t column_step;
    int64_t rows, columns;
    int64_t width; /* any; vector tiles serve 1, 2, 4, 8 and 16 when columns are adjacent */
} tk_gather;

/* A copy of rows x columns elements that may lie at any steps, which are in bytes. */
typedef struct tk_grid {
    int64_t rows, columns;
    int64_t dst_row_step, dst_step;
    int64_t src_row_step, src_step;
} tk_grid;

typedef void (*tk_grid_fn)(const tk_grid *grid, char *dst, const char *src);

typedef struct tk_move_kernels {
    void (*gather)(const tk_gather *job);
    /* NULL if the ISA has no lookup. It converts by the rules in tensork/copy.h, and returns how
     * many leading pixels it did: all but a few. */
    int64_t (*convert_picture)(const tk_picture *job);
    void (*copy_strided)(char *dst, int64_t dst_step, const char *src, int64_t src_step,
                         int64_t count, int64_t width);
    tk_grid_fn copy_grid[3]; /* for elements of 4, 8 and 16 bytes */
    /* A copy whose whole cache lines bypass the cache, by streaming (non-temporal) stores. */
    void (*stream)(char *dst, const char *src, int64_t size);
    /* Must follow streaming stores before another thread reads them. */
    void (*fence)(void);
} tk_move_kernels;

typedef struct tk_channel_kernels {
    void (*interleave)(const tk_channels *job);
    void (*deinterleave)(const tk_channels *job);
} tk_channel_kernels;

typedef struct tk_box_kernels tk_box_kernels; /* in copy/boxes.h */

/* ---- Conversion of adjacent elements ---- */

enum { TK_CONVERSION_STEP = 64 };

typedef struct tk_bounds {
    int64_t least, most;
} tk_bounds;

/* To keep the kernels small, rare pairs of dtypes have none, and convert by way of a third: halves
 * by float32, and wide unsigned integers to and from other rare ones by a signed integer. */
TK_INLINE bool tk_is_common_and_wide(tensork_dtype dtype) {
    return tk_width(dtype) >= 4 && dtype != TENSORK_UINT32 && dtype != TENSORK_UINT64;
}

TK_INLINE bool tk_converts_directly(tensork_dtype to, tensork_dtype from) {
    if (tk_is_half(to) || tk_is_half(from))
        return to == TENSORK_FLOAT32 || from == TENSORK_FLOAT32;
    return tk_is_common_and_wide(to) || tk_is_common_and_wide(from) ||
           (tk_width(to) < 4 && tk_width(from) < 4);
}

typedef struct tk_convert_kernels {
    /* Converts whole TK_CONVERSION_STEPs between two real dtypes that convert directly, by the
     * rules in tensork/copy.h. */
    void (*convert)(void *restrict dst, tensork_dtype to, const void *restrict src,
                    tensork_dtype from, int64_t steps);
    /* Converts a 32-bit or 64-bit dtype to float32, rounding to odd: an inexact result gets its
     * last bit set. Rounding that to a half then gives what rounding the original would. */
    void (*to_odd_floats)(void *restrict dst, const void *restrict src, tensork_dtype from,
                          int64_t steps);
    /* Returns the least and the greatest of some int32 or int64 values and 0. */
    tk_bounds (*bounds_of)(const void *src, bool is_wide, int64_t steps);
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
    int64_t rows;
    int64_t columns;          /* in reals: two for each complex element */
    int32_t formula;          /* for the kernel that all functions share */
    int32_t inputs;           /* how many of the operands are inputs */
    bool is_tiny;             /* one short row of plain runs, with every output present */
    bool fetches_far;         /* for the formulas, whose inputs come from memory */
    tensork_dtype half_dtype; /* of every operand that is_half; only in float */
    tk_block_operand operands[TK_MAX_OPERANDS]; /* inputs, then outputs */
} tk_block;

/* `data` has the first element of each operand. NULL skips an output. */
typedef void (*tk_block_fn)(const tk_block *block, char *const *data, const double scalars[2]);

typedef struct tk_formula_kernels {
    tk_block_fn run[TK_FIRST_FUNCTION]; /* for the arithmetic formulas */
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
    /* The fields from here on serve the reducers in functions.h. */
    double sign;
    int64_t position, position_row_step, position_step;
} tk_fold;

typedef struct tk_sum_kernels {
    void (*fold)(const tk_fold *job);
    /* Divides `count` sums. With double terms it first adds their errors, which follow them. */
    void (*finish)(double *sums, int64_t count, double divisor);
    tk_block_fn dot;
    /* `expand` turns `count` reals v into pairs: (v, v) if both_parts, and otherwise (v, 0).
     * `collapse` is the adjoint of that, and may work in place. */
    void (*expand)(void *restrict pairs, const void *restrict reals, int64_t count,
                   bool both_parts);
    void (*collapse)(void *reals, const void *pairs, int64_t count, bool both_parts);
} tk_sum_kernels;

/* ---- The tables ---- */

typedef struct tk_lane_copy_kernel tk_lane_copy_kernel; /* in math/lanes.h */

/* This table holds only what every copy may need. Other kernels are looked up by functions such as
 * tk_formula_kernels_for, so that a static link leaves out those that a program does not reach.
 *
 * An ISA is a layer on a narrower one, whose kernels it keeps where it has no better. */
typedef struct tk_simd {
    int32_t isa;
    bool has_masks; /* storing some lanes of a vector is as quick as storing all */
    int64_t vector_bytes;
    const struct tk_simd *below; /* NULL for the portable one */
    const tk_move_kernels *move;
    const tk_channel_kernels *channels;
    const tk_box_kernels *boxes;
    const tk_convert_kernels *convert;
    const tk_lane_copy_kernel *lane_copy[2]; /* indexed by is_double */
    const tk_sum_kernels *sums[2];           /* indexed by is_double */
} tk_simd;

/* A row that is shorter than a vector goes faster on a narrower ISA. */
static inline const tk_channel_kernels *tk_channel_kernels_for(const tk_simd *simd,
                                                               const tk_channels *job) {
    return (simd->vector_bytes > 32 && job->count * job->width <= simd->vector_bytes ? simd->below
                                                                                     : simd)
        ->channels;
}

static inline void tk_interleave(const tk_simd *simd, const tk_channels *job) {
    tk_channel_kernels_for(simd, job)->interleave(job);
}

static inline void tk_deinterleave(const tk_simd *simd, const tk_channels *job) {
    tk_channel_kernels_for(simd, job)->deinterleave(job);
}

const tk_formula_kernels *tk_formula_kernels_for(const tk_simd *simd, bool is_double);

/* The table for a TENSORK_ISA_* value, or NULL if this build or CPU lacks it. */
const tk_simd *tk_simd_for(int64_t isa);
const tk_simd *tk_simd_best(void);
const char *tk_isa_name(int64_t isa);

#endif
