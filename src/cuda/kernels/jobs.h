/* The one argument of each kernel. Steps are in bytes, and axes are innermost first. */
#ifndef TK_CUDA_KERNELS_JOBS_H
#define TK_CUDA_KERNELS_JOBS_H

#include "simd/operations.h"

#include <tensork/functions.h>

enum { TK_BLOCK_THREADS = 256, TK_WALK_RANK = TENSORK_MAX_RANK + 1 };

/* An operand's element where a walk starts. An input with no address reads as its constant. */
typedef struct tk_port {
    char *first;
    double constant;
    int64_t span_step;  /* from one of a thread's items, or words, to the next in a loop */
    tensork_dtype part; /* the dtype, or that of one part of a complex number */
    int32_t width;      /* of a part */
    bool is_complex, is_signed;
    bool both_parts; /* as in tk_loop */
    bool repeats;    /* one element serves a whole word */
} tk_port;

/* A GPU has no instruction that divides integers. Below 2^31, multiplying by this does it. */
typedef struct tk_reciprocal {
    uint32_t multiplier, shift;
} tk_reciprocal;

static inline tk_reciprocal tk_reciprocal_of(int64_t divisor) {
    assert(divisor > 0);
    if (divisor > INT32_MAX)
        return (tk_reciprocal){0, 31};
    tk_reciprocal r = {0, 0};
    uint64_t power = 1;
    for (; power < (uint64_t)divisor; power *= 2)
        r.shift++;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): clang 14 overlooks the assertion above */
    r.multiplier = (uint32_t)((power << 32) / (uint64_t)divisor + 1); /* without its top bit */
    return r;
}

/* Divides `*number`, and returns the remainder. If `is_small`, it is known to be below 2^31. */
TK_INLINE int64_t tk_divide(int64_t *number, int64_t divisor, tk_reciprocal r, bool is_small) {
    const int64_t whole = *number;
    if (!is_small && whole > INT32_MAX) {
        *number = (int64_t)((uint64_t)whole / (uint64_t)divisor);
        return whole - *number * divisor;
    }
    const uint32_t n = (uint32_t)whole,
                   quotient = ((uint32_t)((uint64_t)n * r.multiplier >> 32) + n) >> r.shift;
    *number = quotient;
    return n - quotient * (uint32_t)divisor;
}

typedef struct tk_walk_axis {
    int64_t length;
    tk_reciprocal reciprocal;
    int64_t step[TK_MAX_OPERANDS];
} tk_walk_axis;

/* A thread for each index. To keep enough loads in flight, a thread may take several items: one
 * axis is cut into that many equal spans, and the walk covers only the first. */
typedef struct tk_walk {
    int64_t threads;
    int64_t uncut_length;
    int32_t rank, cut_axis;
    tk_walk_axis axes[TK_WALK_RANK];
} tk_walk;

/* ---- Moves. The operands are dst and src. ---- */

enum { TK_MOVED_ITEMS = 4, TK_WIDEST_WORD = 16 };

typedef struct __attribute__((aligned(TK_WIDEST_WORD))) tk_word {
    uint64_t low, high;
} tk_word;

/* To transpose, axis 0 is dst's fastest and axis 1 is src's, and a block takes a square of them. */
typedef struct tk_copy_job {
    tk_word constant; /* if there is no src */
    char *dst;
    const char *src;
    int32_t width;  /* a power of two */
    bool is_packed; /* a transpose moves narrow elements TK_PACKED_BYTES at a time */
    tk_walk walk;
} tk_copy_job;

enum { TK_PACKED_BYTES = 4 };

TK_INLINE int32_t tk_tile_side(int32_t width, bool is_packed) {
    return width == 1 && is_packed ? 128 : width <= 4 ? 64 : 32;
}

/* With no src, a value is src.constant + step times src's offset from `origin`. */
typedef struct tk_convert_job {
    tk_port dst, src;
    double step;
    int64_t origin;
    tk_walk walk;
} tk_convert_job;

/* ---- Loops ---- */

enum { TK_INPUT_PORTS = 4, TK_POSITION_PORT = 3, TK_OUTPUT_PORTS = 3 };
enum { TK_REAL_ITEMS = 4, TK_PAIR_ITEMS = 2, TK_FUNCTION_ITEMS = 1 };

/* For a sum, both parts and their rounding errors. For a norm, a sum of squares and its range. For
 * an extreme, the value and its position. */
typedef struct __attribute__((aligned(16))) tk_accumulator {
    double first, second, first_error, second_error;
} tk_accumulator;

/* Partial p of result r is accumulator p results + r. */
typedef struct tk_partials {
    tk_accumulator *accumulators;
    int64_t results, partials;
    int32_t op; /* a TENSORK_OP_ reduction */
} tk_partials;

typedef struct tk_loop_job {
    int32_t formula;
    bool is_by_parts; /* a real formula takes each part of complex numbers in turn */
    bool wants_second;
    double scalars[2];
    tk_port ports[TK_INPUT_PORTS + TK_OUTPUT_PORTS];
    tk_walk walk;

    /* If the walk is of words. A run is the operands' innermost axis. */
    tensork_dtype part;
    int64_t run_length; /* in elements */
    bool cuts_run;

    /* To fold one output. The walk's first axes lead to its results, and the rest to terms. Threads
     * take a result's terms in turn, and a group of them in one block makes a partial. */
    tk_partials sums;
    int64_t walked_results, terms, position;
    int32_t folded_output, result_rank;
    int32_t group;           /* a power of two */
    bool has_adjacent_terms; /* so neighbouring threads share a result; if not, a group is 1 */
} tk_loop_job;

/* Merging leaves the first `kept` partials of each result. Finishing walks the results. */
typedef struct tk_merge_job {
    tk_partials sums;
    int64_t kept;
    tk_port out;
    double divisor;
    bool adds_to_output;
    tk_walk walk;
} tk_merge_job;

/* A thread for every `unit` bytes of dst. Axes rise by dst's step, which is not negative. */
enum { TK_INNER_REACH = 2 }; /* in place of a third operand's step: how far the axes inside go */
typedef struct tk_overlap_job {
    tk_port dst, src;
    int64_t unit;
    tk_walk walk;
} tk_overlap_job;

/* ---- What comes before and after a Fourier transform ---- */

typedef struct tk_spectral_axis {
    int64_t length, dst_step, src_step;
    int64_t kept;   /* dst is 0 from here on */
    int64_t given;  /* src counts as 0 from here on */
    int64_t period; /* 0 if the axis is not transformed */
    tk_reciprocal reciprocal;
} tk_spectral_axis;

/* A bin's image is the conjugate of the bin at the opposite frequency. Where the two are both
 * stored, a Hermitian result takes their mean. */
typedef enum tk_symmetry {
    TK_AS_GIVEN,
    TK_HERMITIAN_FROM_HALF,
    TK_HERMITIAN_FROM_WHOLE
} tk_symmetry;

enum { TK_SPECTRAL_ITEMS = 8 };

/* A thread takes items of axis 0 that are `span` apart. A plain bin is its source, scaled. */
typedef struct tk_spectral_job {
    tk_port dst, src;
    double scale, dc_nyquist_weight;
    int32_t symmetry;
    bool conjugates;
    int64_t threads, span;
    tk_reciprocal span_reciprocal;
    int64_t plain_begin, plain_end; /* on axis 0; none if the operands need converting */
    int32_t rank, halved;           /* -1 if none is */
    tk_spectral_axis axes[TENSORK_MAX_RANK];
} tk_spectral_job;

#endif
