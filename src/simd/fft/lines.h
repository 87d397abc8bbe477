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
    TK_LARGEST_SPLIT_RADIX = 8,
    TK_LARGEST_SPLIT_PRIME = 7,
    TK_FINE_POINTS = 32, /* see tk_level.coarse */
    TK_LONGEST_FOLDED =
        173, /* FFTW sums by the definition up to here, so we keep to its accuracy */
    TK_MOST_SHORT_FOLDED = 4, /* vectors of bins, in a folded line that has kernels of its own */
    TK_MOST_REGISTER_VECTORS = 16, /* of a line that stays in registers */
    TK_MOST_MATRIX_VECTORS = 8,    /* of a result that is found by the definition */
};

typedef enum tk_line_kind { TK_C2C, TK_R2C, TK_C2R, TK_LINE_KINDS } tk_line_kind;

typedef union tk_pair {
    float in_float[2];
    double in_double[2];
} tk_pair;

/* What planning works out for a kernel. Each kernel below says which tables it reads. */
typedef struct tk_line_tables {
    int64_t length; /* the points in a line */
    union {
        const char *twiddles;
        const char *matrix; /* for c2c or r2c by the definition */
    };
    union {
        const char *untangling;     /* -i exp(-2 pi i k / length), for a real line */
        const char *inverse_matrix; /* for c2r by the definition */
    };
    const struct tk_level *levels, *last_level;
    const struct tk_rader_tables *rader;
} tk_line_tables;

typedef struct tk_line_job {
    tk_line_tables tables;
    int64_t lines;
    int64_t src_pitch, dst_pitch; /* bytes between lines */
    int64_t src_step, dst_step;   /* bytes between points; only a lone c2c butterfly heeds them */
    /* Bytes from each line to a later one that it should prefetch; or 0. */
    uintptr_t src_ahead, dst_ahead;
    /* Factors for a bin's two parts. With s for the transform's scale, they are (s, s), or for an
     * inverse (s, -s), which also conjugates the bin. Untangling doubles a bin, so for a line that
     * is untangled, s is half the scale. */
    tk_pair scale;
    tk_pair opposite_scale;    /* the conjugate of `scale` */
    tk_pair dc_nyquist_weight; /* (w, 0), where w is a further factor on bins 0 and length / 2 */
    bool conjugates;           /* the transform is an inverse one */
    bool scales;               /* `scale` is not (1, 1) */
} tk_line_job;

/* src and dst are apart, or are the same. It returns TENSORK_OK, so that a call can end in it. */
typedef tensork_status (*tk_line_fn)(const void *job, const char *src, char *dst, char *scratch);

/* In a table, a *vector of factors* takes two vectors: one has each factor's real part twice, and
 * the other its imaginary part twice. Loading those takes less time than making them. */

/* ---- Lines in registers, or by the definition ---- */

typedef struct tk_short_line_kernels {
    /* Kernels that keep a line in registers, by its number of vectors; NULL for some. `twiddles`
     * has a vector of factors for each q from 1 to below that number, whose lane k is the root to
     * the power k q. `untangling` starts at k = 0. */
    tk_line_fn in_registers[TK_MOST_REGISTER_VECTORS + 1][TK_LINE_KINDS];
    /* Kernels that take a line as one butterfly, by its number of complex points; NULL for some.
     * `untangling` is plain pairs, and starts at k = 1. */
    tk_line_fn by_one_butterfly[TK_LONGEST_LONE_BUTTERFLY + 1][TK_LINE_KINDS];
    /* Kernels that multiply a line by a matrix, by the number of vectors in the result. The matrix
     * has a row of that many vectors for each real of the input that matters. If a row has several,
     * its last slides back. For c2c, `length` counts reals, so that the kernel serves any real
     * matrix. For c2r, the matrix is `inverse_matrix`. */
    tk_line_fn by_matrix[TK_MOST_MATRIX_VECTORS + 1][TK_LINE_KINDS];
    /* How many lines a c2c kernel of `by_one_butterfly` takes at once. */
    int64_t lines_in_one_butterfly;
} tk_short_line_kernels;

/* ---- Longer lines, by decimation in time ----
 *
 * A *level* is what others call a pass or a stage: one butterfly of some radix on every point.
 * The first level, the *head*, has no twiddle factors. Its vectors hold neighbouring butterflies,
 * and it transposes them, so that each leaves a short transform in adjacent points of a work array.
 * Each further level joins `radix` adjacent transforms into one, in place.
 *
 * Take 60 points on 4 lanes, with a head of radix 4 and levels of radix 5 and 3. The head has 15
 * butterflies, and number j transforms points j, j + 15, j + 30 and j + 45. Four vectors hold them.
 * The last would be one short, so it *slides back*: it starts earlier, and repeats some work.
 *
 *     butterfly j    0  1  2  3 |  4  5  6  7 |  8  9 10 11 | 11 12 13 14
 *     `offsets`      0 20 40  4 | 24 44  8 28 | 48 12 32 52 | 52 16 36 56    (here in points)
 *
 * The work array then has the 15 short transforms in digit-reversed order:
 *
 *     after the head    [0][3][6][9][12]   [1][4][7][10][13]   [2][5][8][11][14]
 *     after radix 5     [points 0, 3, ...] [points 1, 4, ...]  [points 2, 5, ...]    20 bins each
 *     after radix 3     [                  all 60 bins, in order                ]
 *
 * A head whose radix is no multiple of the lanes has its results padded to whole vectors, of which
 * the last slides back. The last level drops that padding as it writes the output.
 *
 * A real line of odd length has a *real head*, which leaves only outputs 0 to radix / 2, doubled.
 * The others would lead to the conjugates of the same bins. */
typedef struct tk_level tk_level;
/* The kernel of a head. Unless `ahead` is 0, it prefetches a line from that address on, evenly over
 * its work. So does the kernel of a level. */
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

/* One level of a transform, or its head. All sizes are in bytes. */
struct tk_level {
    union {
        tk_head_fn run_head;
        tk_level_fn run;
    };
    int64_t radix;
    int64_t leg;   /* from one input of a butterfly to the next */
    int64_t span;  /* the part of a leg that one run takes */
    int64_t bytes; /* of the work array, that one run of a level covers */
    /* A level has, for each vector of a span, a vector of factors for each leg but the first. A
     * head has the powers of the root of its order, or if it is folded, its table. */
    const char *twiddles;
    /* A head has here the offset at which each lane's results go. Its last vector slides back, and
     * any lanes that are still spare have the offset of the last butterfly. A last level that is
     * interleaved has the offset at which each vector of a span goes. */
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
    /* The heads, the real heads and the levels are each indexed by radix, and are NULL for some. */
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
    /* The heads and the levels are each indexed by radix, and are NULL for some. A split head's
     * `ahead` is a distance from what it loads, not an address. */
    tk_head_fn heads[TK_LARGEST_UNROLLED_RADIX + 1];
    tk_level_fn levels[TK_LARGEST_SPLIT_RADIX + 1];
    /* Kernels for a whole line. They are NULL where vectors are wide, since those gain nothing by
     * split parts in the cache. For r2c, the last level is followed by a copy of it that leaves
     * planes. That copy's `roots` has (1 - i w^k) / 2, in vectors of factors. Scratch has the two
     * planes, and then room for a line. */
    tk_line_fn by_levels[TK_LINE_KINDS];
} tk_split_kernels;

/* ---- Lines with a large prime factor ---- */

/* The tables for Rader's algorithm along a row, which fft/methods/rader.h explains. */
typedef struct tk_rader_tables {
    tk_line_fn transform;  /* forward, of one point less than the line */
    tk_line_job job;       /* the job for `transform` */
    const int32_t *points; /* the order in which to take points 1 and up */
    const int32_t *bins;   /* where each of bins 1 and up is found */
    const char *filter;
    int64_t row_bytes; /* scratch has two such rows, and then what `transform` needs */
} tk_rader_tables;

typedef struct tk_rader_kernels {
    tk_line_fn lines[TK_LINE_KINDS];
} tk_rader_kernels;

/* A *folded* transform is the definition, for an odd length n = 2 h + 1 with h at least the pairs
 * in a vector. folded_tmpl.c derives it. Its table has (cos, sin) of 2 pi j k / n, for j and k from
 * 1 to h. The vectors lie along k, and the last slides back. They come in blocks, and each block
 * has its vectors for each j in turn. */
typedef struct tk_folded_kernels {
    /* The first of these serve any line. A real one may also have twice such a length, and its
     * `untangling` is then as for levels. The others are quicker, and serve an odd line that has so
     * many vectors of bins. They are NULL for some. */
    tk_line_fn lines[TK_MOST_SHORT_FOLDED + 1][TK_LINE_KINDS];
    tk_head_fn head, real_head; /* with one offset for each butterfly */
    int64_t most_in_block[2];   /* vectors; indexed by tk_has_large_blocks */
} tk_folded_kernels;

/* A real line has half the sums of a complex one, and so has room for larger blocks. Those lose
 * if the table comes from beyond the first-level cache. */
static inline bool tk_has_large_blocks(bool is_real, int64_t table_bytes) {
    return is_real && table_bytes <= 52 * TK_KIB;
}

/* Returns how many of the vectors that are left make the next block. The last two blocks share
 * evenly, since a very small one would wait for its own additions. */
static inline int64_t tk_folded_block(int64_t left, int64_t most) {
    return left <= most ? left : left < 2 * most ? (left + 1) >> 1 : most;
}

#endif
