/* Kernels that take whole rows from start to finish, with nothing between them and the caller.
 *
 * Their tables are those of a forward complex transform. An inverse one conjugates its points and
 * then its bins. A real one of even length is a complex one of its points in pairs; see untangle.h.
 */
#ifndef TK_SIMD_FFT_LINES_H
#define TK_SIMD_FFT_LINES_H

#include "os/caches.h"
#include "simd/simd.h"

enum {
    TK_LARGEST_UNROLLED_RADIX = 16, /* every radix up to here has code of its own */
    TK_LARGEST_HEAD = 27,           /* and so do a few more, as heads */
    TK_LONGEST_LONE_BUTTERFLY = 20,
    TK_LARGEST_SPLIT_RADIX = 10,
    TK_LARGEST_SPLIT_PRIME = 7,
    TK_FINE_POINTS = 32, /* see tk_level.coarse */
    TK_LONGEST_FOLDED =
        173, /* FFTW sums by the definition up to here, so we keep to its accuracy */
    TK_MOST_HELD_VECTORS = 16,  /* of a line that stays in registers */
    TK_MOST_MATRIX_VECTORS = 8, /* of a result that is found by the definition */
};

typedef enum tk_line_kind { TK_C2C, TK_R2C, TK_C2R, TK_LINE_KINDS } tk_line_kind;

typedef union tk_pair {
    float in_float[2];
    double in_double[2];
} tk_pair;

typedef struct tk_line_tables {
    int64_t length;
    const char *twiddles;   /* or a matrix */
    const char *untangling; /* -i exp(-2 pi i k / length), for a real line */
    const struct tk_level *levels, *last_level;
    const struct tk_rader_tables *rader;
} tk_line_tables;

typedef struct tk_line_job {
    tk_line_tables tables;
    int64_t lines, src_pitch, dst_pitch;
    int64_t src_step, dst_step;     /* between points; only a lone c2c butterfly heeds them */
    uintptr_t src_ahead, dst_ahead; /* from each line to one that it should fetch; or 0 */
    /* (s, s) and (s, -s), or for a positive sign the other way round. From a real line of even
     * length, and not by a matrix, s is half the scale. */
    tk_pair scale, opposite_scale;
    tk_pair dc_nyquist_weight; /* (a further factor on those two bins, 0) */
    bool conjugates, scales;   /* the second if `scale` is not (1, 1) */
} tk_line_job;

/* src and dst are apart, or are the same. It returns TENSORK_OK, so that a call can end in it. */
typedef tensork_status (*tk_line_fn)(const void *job, const char *src, char *dst, char *scratch);

/* In a table, a *vector of factors* is two: their real parts, each twice, and then their imaginary
 * parts. Those take less time to load than to make. */

/* ---- Lines in registers, or by the definition ---- */

typedef struct tk_short_line_kernels {
    /* By the number of vectors in a line; NULL for some. `twiddles` has a vector of factors for
     * each q from 1 to below that number, whose lane k is the root to the power k q. `untangling`
     * starts at 0. */
    tk_line_fn in_registers[TK_MOST_HELD_VECTORS + 1][TK_LINE_KINDS];
    /* By the number of points, which are then one butterfly; NULL for some. `untangling` is plain
     * pairs, and starts at 1. */
    tk_line_fn by_one_butterfly[TK_LONGEST_LONE_BUTTERFLY + 1][TK_LINE_KINDS];
    /* By the number of vectors in a result. The matrix has a row of that many for each real of the
     * input, less those that are ignored. A last vector that is not the first slides back. For
     * c2c the length counts reals, so that it serves any real matrix. For c2r, the matrix is
     * `untangling`. */
    tk_line_fn by_matrix[TK_MOST_MATRIX_VECTORS + 1][TK_LINE_KINDS];
    int64_t lines_in_one_butterfly; /* that the second kind takes at once, for c2c */
} tk_short_line_kernels;

/* ---- Longer lines, by decimation in time ----
 *
 * The first level, the *head*, has no twiddle factors. Its vectors hold neighbouring butterflies,
 * and it transposes them, so that each leaves a short transform in adjacent points of a work array.
 * Each further level joins `radix` adjacent transforms into one, in place.
 *
 * The head's results are padded to whole vectors. If they are more than one, the last slides back
 * over its neighbour. The last level drops that padding as it writes the output.
 *
 * A real line of odd length has a *real head*, which leaves only outputs 0 to radix / 2, doubled.
 * The others would lead to the conjugates of the same bins. */
typedef struct tk_level tk_level;
/* Unless `ahead` is 0, these two fetch a line from there on, evenly over their work. */
typedef void (*tk_head_fn)(const tk_level *level, const char *src, char *dst, bool conjugates,
                           uintptr_t ahead);
/* Given a pair of factors for the two parts, it writes as a last level. Otherwise dst is laid out
 * as src is. */
typedef void (*tk_level_fn)(const tk_level *level, const char *src, char *dst, const void *scale,
                            uintptr_t ahead);

/* What a split level writes. */
typedef enum tk_split_output {
    TK_STAYS_SPLIT,
    TK_IN_PAIRS, /* interleaved, and scaled if it is given factors */
    TK_IN_PLANES /* all the real parts, and `dst_leg` bytes after them all the imaginary ones */
} tk_split_output;

/* All sizes are in bytes. */
struct tk_level {
    union {
        tk_head_fn run_head;
        tk_level_fn run;
    };
    int64_t radix;
    int64_t leg;   /* from one input of a butterfly to the next */
    int64_t span;  /* the part of a leg that one run takes */
    int64_t bytes; /* of the work array, that one run of a level covers */
    /* For a level: for each vector of a span, a vector of factors for each leg but the first. For a
     * head: the powers of the root of its order, or for a folded one its table. */
    const char *twiddles;
    /* For a head: where the results of each lane go. Its last vector slides back, and any lanes
     * that are still spare have the offset of the last butterfly. For a last level that is
     * interleaved: where each vector of a span goes. */
    const int32_t *offsets;
    int64_t dst_leg;      /* for a last level */
    int64_t stored_bytes; /* of each vector, by such a level */
    const char *roots;    /* for a large radix, as in tk_butterflies */
    /* If this is not NULL, a split level's factors are *factored*. Its span falls into stretches of
     * TK_FINE_POINTS, and `twiddles` has only the factors of the first. For each stretch and leg,
     * this has the one number by which to multiply them. */
    const char *coarse;
    tk_split_output output;
};

void tk_run_levels_to(const tk_level *first, const tk_level *level, char *work);

/* Runs the levels from `first` to below `level`, on what one run of `level` covers. What fits the
 * cache goes through one level after another. The rest goes a leg at a time. */
TK_INLINE void tk_run_levels_below(const tk_level *first, const tk_level *level, char *work) {
    if (__builtin_expect(first->bytes == level->bytes, 1)) {
        for (; first < level; first++)
            first->run(first, work, work, NULL, 0);
    } else {
        for (int64_t at = 0; at < level->bytes; at += level->leg)
            tk_run_levels_to(first, level - 1, work + at);
    }
}

typedef struct tk_level_kernels {
    /* These three by radix; NULL for some. */
    tk_head_fn heads[TK_LARGEST_HEAD + 1], real_heads[TK_LARGEST_HEAD + 1];
    tk_level_fn levels[TK_LARGEST_UNROLLED_RADIX + 1];
    tk_level_fn large_level;             /* for any odd radix up to TK_LARGEST_RADIX */
    tk_line_fn by_levels[TK_LINE_KINDS]; /* `untangling` is plain pairs, and starts at 1 */
    /* After a real head. Beyond the work array, c2r needs room for the bins. */
    tk_line_fn by_odd_levels[TK_LINE_KINDS];
} tk_level_kernels;

/* ---- The same with split parts; see butterfly.h ----
 *
 * The head is still interleaved. It transposes a square of reals instead of pairs, and that alone
 * parts the real from the imaginary. So its radix is a multiple of the reals in a vector, and
 * nothing is padded. Each vector of factors is a vector of real parts and one of imaginary parts.
 */
typedef struct tk_split_kernels {
    /* These two by radix; NULL for some. A head's `ahead` is a distance from what it loads. */
    tk_head_fn heads[TK_LARGEST_UNROLLED_RADIX + 1];
    tk_level_fn levels[TK_LARGEST_SPLIT_RADIX + 1];
    /* NULL where vectors are wide, since those gain nothing in the cache. For r2c, the level after
     * the last is a copy of it that leaves planes, and `roots` of that has (1 - i w^k) / 2 in
     * vectors of factors. Scratch has the two planes, and then room for a line. */
    tk_line_fn by_levels[TK_LINE_KINDS];
} tk_split_kernels;

/* ---- Lines with a large prime factor ---- */

/* For Rader's algorithm along a row. fft/methods/rader.h explains it. */
typedef struct tk_rader_tables {
    tk_line_fn transform;  /* forward, of one point less than the line */
    tk_line_job job;       /* for that */
    const int32_t *points; /* the order in which to take points 1 and up */
    const int32_t *bins;   /* where each of bins 1 and up is found */
    const char *filter;
    int64_t row_bytes; /* scratch has two such rows, and then what `transform` needs */
} tk_rader_tables;

/* A *folded* transform is the definition, for an odd length n = 2 h + 1 with h at least the pairs
 * in a vector. primes_tmpl.c derives it. Its table has (cos, sin) of 2 pi j k / n, for j and k from
 * 1 to h. The vectors lie along k, and the last slides back. They come in blocks of up to
 * `folded_vectors`, and each block has its vectors for each j in turn. */
typedef struct tk_prime_kernels {
    /* A real line may also have twice such a length. Its `untangling` is then as for levels. */
    tk_line_fn folded[TK_LINE_KINDS];
    tk_head_fn folded_head, folded_real_head; /* with one offset for each butterfly */
    tk_line_fn by_rader[TK_LINE_KINDS];
    int64_t folded_vectors;
} tk_prime_kernels;

#endif
