/* Rows that are short enough for straight code, or for the definition. See lines.h. */
#include "simd/fft/butterfly.h"
#include "simd/fft/legs.h"
#include "simd/fft/untangle.h"

/* ---- In registers ----
 *
 * This is straight code for one length, which FFTW would call a codelet. Let the line have n = V L
 * points, in V vectors of L lanes, and let w_m be the root of order m. Cooley and Tukey's identity
 * makes the transform two levels of butterflies:
 *
 *     X[i L + k] = sum over j < V of w_V^(i j) w_n^(j k) S[j][k]
 *        S[j][k] = sum over q < L of w_L^(q k) x[q V + j]
 *
 * A butterfly must run across vectors, since lanes do not talk to each other cheaply. So the inner
 * sum wants j in the lanes, and the outer sum wants k there. One transposition in between does
 * that. With V = L = 4, where "jk" stands for S[j][k] and each row is a vector:
 *
 *      loaded           inner butterfly    transposed         twiddled, and outer butterfly
 *     x0  x1  x2  x3      00 10 20 30      00 01 02 03        X0  X1  X2  X3
 *     x4  x5  x6  x7      01 11 21 31      10 11 12 13        X4  X5  X6  X7
 *     x8  x9  x10 x11     02 12 22 32      20 21 22 23        X8  X9  X10 X11
 *     x12 x13 x14 x15     03 13 23 33      30 31 32 33        X12 X13 X14 X15
 *
 * Both points and bins are in their natural order, so nothing is permuted in memory. If V is more
 * than L, the inner sum takes one such square for each L values of j. Below, V is `count`. */

/* Returns the first j of the square that should begin at `next`. A last square slides back. */
TK_INLINE int64_t first_of(int next, int count) {
    return tk_max(tk_min(next, count - VEC_PAIRS), 0);
}

TK_INLINE void twiddle(vec *x, int count, const char *twiddles) {
    TK_UNROLL
    for (int q = 1; q < count; q++)
        x[q] = twiddled(x[q], twiddles + (q - 1) * TWIDDLE_BYTES);
}

/* Loads a line and leaves its bins in x, in order. This is decimation in time. */
TK_INLINE void load_and_transform(vec *x, int count, const char *src, const char *twiddles) {
    TK_UNROLL
    for (int next = 0; next < count; next += VEC_PAIRS) {
        const int64_t first = first_of(next, count);
        vec square[VEC_PAIRS];
        TK_UNROLL
        for (int q = 0; q < VEC_PAIRS; q++)
            square[q] = vec_opaque(vec_load_some(src + (q * count + first) * PAIR_BYTES,
                                                 2 * tk_min(count, VEC_PAIRS)));
        butterfly(square, VEC_PAIRS, turn_of(-1));
        vec_transpose(square, PAIR_BYTES);
        TK_UNROLL
        for (int i = 0; i < VEC_PAIRS; i++)
            if (first + i >= next && first + i < count)
                x[first + i] = square[i];
    }
    twiddle(x, count, twiddles);
    butterfly(x, count, turn_of(-1));
}

/* Transforms the line in x, and stores its bins. This is the transpose of load_and_transform:
 * decimation in frequency. */
TK_INLINE void transform_and_store(vec *x, int count, char *dst, const char *twiddles) {
    butterfly(x, count, turn_of(-1));
    twiddle(x, count, twiddles);
    TK_UNROLL
    for (int next = 0; next < count; next += VEC_PAIRS) {
        vec square[VEC_PAIRS];
        transpose_outputs(square, x, count, next);
        butterfly(square, VEC_PAIRS, turn_of(-1));
        TK_UNROLL
        for (int q = 0; q < VEC_PAIRS; q++)
            vec_store_some(dst + (q * count + first_of(next, count)) * PAIR_BYTES, square[q],
                           2 * tk_min(count, VEC_PAIRS));
    }
}

#define MIRRORED(i, unused) ((i) < 2 ? VEC_REALS + (i) : VEC_REALS - (i) + 2 * ((i) % 2))

/* The two vectors hold consecutive bins, with bin b in lane 0 of `next`. Returns the bins from b
 * downward. */
TK_INLINE vec mirrored(vec previous, vec next) {
    return VEC_PICK(previous, next, MIRRORED, 0);
}

/* An inverse transform is a forward one with its bins in reverse order. */
TK_INLINE void complex_line(const tk_line_job *job, const char *src, char *dst, int count) {
    vec x[LARGEST_RADIX];
    load_and_transform(x, count, src, job->tables.twiddles);
    if (__builtin_expect(!job->scales, 1)) {
        TK_UNROLL
        for (int i = 0; i < count; i++)
            vec_store(dst + i * VEC_BYTES, x[i]);
        return;
    }
    const vec scale = vec_splat(*(const real *)&job->scale);
    if (job->conjugates) {
        TK_UNROLL
        for (int i = 0; i < count; i++)
            vec_store(dst + i * VEC_BYTES,
                      mirrored(x[count - 1 - i], x[(count - i) % count]) * scale);
        return;
    }
    TK_UNROLL
    for (int i = 0; i < count; i++)
        vec_store(dst + i * VEC_BYTES, x[i] * scale);
}

#define FIRST_PAIR(i, unused) ((i) < 2 ? VEC_REALS + (i) : (i))
#define IS_NOT_FIRST_IMAGINARY(i, unused) ((i) == 1 ? 0 : ~(real_bits)0)

/* Lane 0 holds DC or Nyquist. This drops its imaginary part, which must be 0, and applies its
 * weight. */
TK_INLINE vec weighted(vec bins, const tk_line_job *job) {
    const vec_bits mask = {EACH_ELEMENT(IS_NOT_FIRST_IMAGINARY, 0)};
    return vec_where(mask, bins) *
           VEC_PICK(vec_splat(1), vec_of(&job->dc_nyquist_weight), FIRST_PAIR, 0);
}

TK_INLINE bin_pair either_way(bin_pair bins, const tk_line_job *job, int vector, bool tangles) {
    const char *factors = job->tables.untangling + vector * TWIDDLE_BYTES;
    return (tangles ? tangled : untangled)(bins, vec_load(factors), vec_load(factors + VEC_BYTES),
                                           scales_of(job));
}

/* This function and the next work from the middle bin outward. That bin is its own mirror image. */
TK_INLINE void from_real_line(const tk_line_job *job, const char *src, char *dst, int count) {
    vec x[LARGEST_RADIX];
    load_and_transform(x, count, src, job->tables.twiddles);
    const tk_line_job own = *job;
    vec inner = (x[count / 2] + x[count / 2]) * vec_of(&own.opposite_scale);
    TK_UNROLL
    for (int i = (count - 1) / 2; i >= 0; i--) {
        const int image = count - 1 - i;
        const bin_pair bins = either_way(
            (bin_pair){x[i], mirrored(x[image], x[(image + 1) % count])}, &own, i, false);
        vec_store(dst + i * VEC_BYTES, i == 0 ? weighted(bins.low, &own) : bins.low);
        if (image > i)
            vec_store(dst + image * VEC_BYTES, mirrored(bins.high, inner));
        inner = bins.high;
    }
    vec_store_some(dst + count * VEC_BYTES, weighted(inner, &own), 2);
}

TK_INLINE void to_real_line(const tk_line_job *job, const char *src, char *dst, int count) {
    vec x[LARGEST_RADIX], inner = vec_load(src + count / 2 * VEC_BYTES) * vec_of(&job->scale);
    inner += inner;
    TK_UNROLL
    for (int i = (count - 1) / 2; i >= 0; i--) {
        const int image = count - 1 - i;
        bin_pair bins = {vec_load(src + i * VEC_BYTES),
                         vec_reverse_pairs(vec_load(src + image * VEC_BYTES + PAIR_BYTES))};
        if (i == 0)
            bins = (bin_pair){weighted(bins.low, job), weighted(bins.high, job)};
        bins = either_way(bins, job, i, true);
        x[image] = mirrored(bins.high, inner);
        x[i] = bins.low;
        inner = bins.high;
    }
    transform_and_store(x, count, dst, job->tables.twiddles);
}

/* ---- In one butterfly, of which only lane 0 counts ---- */

TK_INLINE void untangle_points(vec *x, int radix, const tk_line_job *job, bool tangles) {
    const scales by = scales_of(job);
    const real *factors = (const real *)job->tables.untangling;
    TK_UNROLL
    for (int k = 1; k <= radix / 2; k++, factors += 2) {
        const bin_pair bins = (tangles ? tangled : untangled)(
            (bin_pair){x[k], x[radix - k]}, vec_splat(factors[0]), vec_splat(factors[1]), by);
        x[radix - k] = bins.high;
        x[k] = bins.low;
    }
}

TK_INLINE void real_butterfly_line(const tk_line_job *job, const char *src, char *dst, int radix,
                                   tk_line_kind kind) {
    vec x[LARGEST_RADIX];
    real first[2];
    if (kind == TK_C2R)
        untangle_dc_and_nyquist(job, src, (char *)first, true);
    TK_UNROLL
    for (int q = 0; q < radix; q++)
        x[q] = kind == TK_C2R && q == 0 ? vec_pair(first[0], first[1])
                                        : vec_load_pair((const real *)src + 2 * q);
    if (kind == TK_C2R)
        untangle_points(x, radix, job, true);
    butterfly(x, radix, turn_of(-1));
    if (kind == TK_R2C) {
        untangle_points(x, radix, job, false);
        untangle_dc_and_nyquist(job, (char *)(real[]){x[0][0], x[0][1]}, dst, false);
    }
    TK_UNROLL
    for (int q = kind == TK_R2C ? 1 : 0; q < radix; q++) {
        const vec result = x[q];
        memcpy(dst + q * PAIR_BYTES, &result, PAIR_BYTES);
    }
}

/* Where a vector is two points of 16 bytes, each half can take a line of its own. */
enum { LINES_IN_ONE_BUTTERFLY = VEC_BYTES == 32 && PAIR_BYTES == 16 ? 2 : 1 };

#define HALF_OF_EACH(i, unused) ((i) < VEC_REALS / 2 ? (i) : VEC_REALS + (i))

/* Takes one line or two. Each point is loaded and stored by itself, so they may lie at any step.
 * The second is the first again, unless it `has_next`. */
TK_INLINE void complex_butterfly_lines(const tk_line_job *job, const char *src, char *dst,
                                       int radix, int64_t lines, bool has_next) {
    vec x[LARGEST_RADIX];
    leg_walk walk = walk_of(job->src_step), next = walk;
    walk.at = (char *)src;
    next.at = has_next ? walk.at + job->src_pitch : walk.at;
    TK_UNROLL
    for (int q = 0; q < radix; q++) {
        x[q] = vec_load_pair((const real *)next_leg(&walk, q));
        if (lines > 1)
            x[q] = VEC_PICK(x[q], vec_load_pair((const real *)next_leg(&next, q)), HALF_OF_EACH, 0);
    }
    butterfly(x, radix, job->conjugates ? turn_of(1) : turn_of(-1));
    const vec scale = vec_splat(*(const real *)&job->scale);
    next = walk = walk_of(job->dst_step);
    walk.at = dst;
    next.at = has_next ? dst + job->dst_pitch : dst;
    TK_UNROLL
    for (int q = 0; q < radix; q++) {
        const vec result = x[q] * scale;
        memcpy(next_leg(&walk, q), &result, PAIR_BYTES);
        if (lines > 1)
            memcpy(next_leg(&next, q), (const char *)&result + VEC_BYTES / 2, VEC_BYTES / 2);
    }
}

/* ---- By the definition ---- */

enum { FEW_VECTORS = 4 }; /* up to which two sums for each hide the latency of adding */

TK_INLINE const char *add_term(vec *sums, int count, vec weight, const char *row) {
    TK_UNROLL
    for (int i = 0; i < count; i++)
        sums[i] = vec_multiply_add(weight, vec_load(row + i * VEC_BYTES), sums[i]);
    return row + count * VEC_BYTES;
}

TK_INLINE void matrix_line(const tk_line_job *job, const real *src, real *dst, int count,
                           tk_line_kind kind) {
    const int64_t n = job->tables.length, results = kind == TK_R2C ? n / 2 * 2 + 2 : n;
    const real *end = src + n - 1, weight = *(const real *)&job->dc_nyquist_weight;
    const char *row = kind == TK_C2R ? job->tables.inverse_matrix : job->tables.matrix;
    vec even[TK_MOST_MATRIX_VECTORS] = {{0}}, others[FEW_VECTORS] = {{0}},
        *odd = count <= FEW_VECTORS ? others : even;
    const vec sign = vec_splat(job->conjugates ? -1 : 1);
    if (kind == TK_C2R) {
        row = add_term(even, count, vec_splat(src[0] * weight), row);
        src += 2;
        end++;
    }
    for (; src < end; src += 2) {
        row = add_term(even, count, vec_splat(src[0]), row);
        row = add_term(odd, count, kind == TK_R2C ? vec_splat(src[1]) : sign * src[1], row);
    }
    if (src == end)
        add_term(even, count, vec_splat(kind == TK_C2R ? src[0] * weight : src[0]), row);
    const vec scale = kind == TK_C2R ? vec_splat(*(const real *)&job->scale) : vec_of(&job->scale);
    TK_UNROLL
    for (int i = 0; i < count; i++) {
        const vec result = (odd == even ? even[i] : even[i] + odd[i]) * scale;
        if (count == 1)
            vec_store_some(dst, result, results);
        else
            vec_store(dst + (i + 1 < count ? i * VEC_REALS : results - VEC_REALS), result);
    }
    if (kind == TK_R2C) {
        if (__builtin_expect(weight != 1, 0)) {
            dst[0] *= weight;
            dst[results - 2] *= n % 2 ? 1 : weight;
        }
        dst[1] = dst[n % 2 ? 1 : n + 1] = 0;
    }
}

/* ---- Kernels ---- */

typedef enum technique { REGISTERS, ONE_BUTTERFLY, MATRIX } technique;

TK_INLINE tensork_status run_lines(const tk_line_job *job, const char *src, char *dst, int count,
                                   tk_line_kind kind, technique way) {
    const int64_t at_once = way == ONE_BUTTERFLY && kind == TK_C2C ? LINES_IN_ONE_BUTTERFLY : 1;
    for (int64_t left = job->lines;;
         src += at_once * job->src_pitch, dst += at_once * job->dst_pitch) {
        /* A lone line of even length seldom comes here, so it has no code of its own. */
        if (at_once > 1 && (left > 1 || count % 2 == 0))
            complex_butterfly_lines(job, src, dst, count, at_once, left > 1);
        else if (way == ONE_BUTTERFLY && kind == TK_C2C)
            complex_butterfly_lines(job, src, dst, count, 1, false);
        else if (way == ONE_BUTTERFLY)
            real_butterfly_line(job, src, dst, count, kind);
        else if (way == MATRIX)
            matrix_line(job, (const real *)src, (real *)dst, count, kind);
        else if (kind == TK_C2C)
            complex_line(job, src, dst, count);
        else
            (kind == TK_R2C ? from_real_line : to_real_line)(job, src, dst, count);
        left -= at_once;
        if (__builtin_expect(left <= 0, 1))
            return TENSORK_OK;
        if (job->dst_ahead) {
            for (int at = 0; at < count * (way == ONE_BUTTERFLY ? at_once * PAIR_BYTES : VEC_BYTES);
                 at += TK_CACHE_LINE) {
                tk_prefetch_far((uintptr_t)src + job->src_ahead + (uintptr_t)at);
                tk_prefetch_far((uintptr_t)dst + job->dst_ahead + (uintptr_t)at);
            }
        }
    }
}

#define DEFINE(way, count, kind)                                                                   \
    static tensork_status way##_##kind##_##count(const void *job, const char *src, char *dst,      \
                                                 char *unused) {                                   \
        (void)unused;                                                                              \
        return run_lines(job, src, dst, count, TK_##kind, way);                                    \
    }
#define ENTRY(way, count, kind) [count][TK_##kind] = way##_##kind##_##count,
#define ALL(F, way, count) F(way, count, C2C) F(way, count, R2C) F(way, count, C2R)

/* The portable code is for CPUs that we do not know, so it stays small. The shortest lines are left
 * to narrower vectors than the widest. */
// clang-format off
#define LONGER_LINES(F)                                                                            \
    ALL(F, REGISTERS, 4)  ALL(F, REGISTERS, 5)  ALL(F, REGISTERS, 6)  ALL(F, REGISTERS, 8)                             \
    ALL(F, REGISTERS, 10) ALL(F, REGISTERS, 12) ALL(F, REGISTERS, 15) ALL(F, REGISTERS, 16)
#define LONE(F, count) F(ONE_BUTTERFLY, count, C2C)

#if defined(VEC_LACKS_FMA)
#define REGISTER_LINES(F) ALL(F, REGISTERS, 2) ALL(F, REGISTERS, 4) ALL(F, REGISTERS, 8)
#define BUTTERFLY_LINES(F) LONE(F, 3)
#elif VEC_BYTES == 64
#define REGISTER_LINES(F) LONGER_LINES(F)
#define BUTTERFLY_LINES(F) LONE(F, 3)
#else
#define REGISTER_LINES(F) ALL(F, REGISTERS, 2) ALL(F, REGISTERS, 3) LONGER_LINES(F)
#define BUTTERFLY_LINES(F)                                                                         \
    LONE(F, 2)  LONE(F, 3)  LONE(F, 4)  LONE(F, 5)  LONE(F, 6) LONE(F, 8)                          \
    LONE(F, 11) LONE(F, 12) LONE(F, 13) LONE(F, 14) LONE(F, 16) LONE(F, 20)                                    \
    ALL(F, ONE_BUTTERFLY, 7)  ALL(F, ONE_BUTTERFLY, 9) ALL(F, ONE_BUTTERFLY, 10)                   \
    ALL(F, ONE_BUTTERFLY, 15)
#endif

#define MATRIX_LINES(F)                                                                            \
    ALL(F, MATRIX, 1) ALL(F, MATRIX, 2) ALL(F, MATRIX, 3) ALL(F, MATRIX, 4)                        \
    ALL(F, MATRIX, 5) ALL(F, MATRIX, 6) ALL(F, MATRIX, 7) ALL(F, MATRIX, 8)
// clang-format on

REGISTER_LINES(DEFINE)
BUTTERFLY_LINES(DEFINE)
MATRIX_LINES(DEFINE)

const tk_short_line_kernels TK_TABLE(short_lines) = {{REGISTER_LINES(ENTRY)},
                                                     {BUTTERFLY_LINES(ENTRY)},
                                                     {MATRIX_LINES(ENTRY)},
                                                     LINES_IN_ONE_BUTTERFLY};
