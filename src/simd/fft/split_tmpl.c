/* Levels with the real and the imaginary parts in separate vectors. See lines.h. */
#include "simd/fft/butterfly.h"
#include "simd/fft/levels.h"
#include "simd/fft/untangle.h"

enum { POINT_BYTES = 2 * VEC_BYTES };

/* On x86, gcc would load a vector again for each use. */
TK_INLINE vec load_once(const char *src) {
#if VEC_BYTES == 16 && VEC_REGISTERS == 32
    return vec_load(src);
#else
    return vec_opaque(vec_load(src));
#endif
}

TK_INLINE point load_point(const char *src) {
    return (point){load_once(src), load_once(src + VEC_BYTES)};
}

TK_INLINE point product_of(point a, point b) {
    return (point){vec_multiply_add(-a.im, b.im, a.re * b.re),
                   vec_multiply_add(a.im, b.re, a.re * b.im)};
}

TK_INLINE point load_factors(const char *table) {
    if (VEC_BYTES > 16)
        return load_point(table);
    return (point){load_from_table(table), load_from_table(table + VEC_BYTES)};
}

/* ---- The head and the levels ---- */

/* Parts each butterfly's results into real and imaginary vectors, and stores them at its offset.
 * With 16-byte vectors, the last round of the transposition is a zip, which a store can do. */
TK_INLINE void store_transposed(char *dst, const int32_t *offsets, vec *x, int radix) {
#if VEC_BYTES == 16
    char *const rows[] = {dst + offsets[0], dst + offsets[VEC_PAIRS - 1]};
    TK_UNROLL
    for (int next = 0; next < radix; next += VEC_REALS) {
        vec even[] = {x[next], x[next]}, odd[] = {x[next + 1], x[next + 1]};
        if (VEC_REALS == 4) {
            vec_zip(x[next], x[next + 2], &even[0], &even[1]);
            vec_zip(x[next + 1], x[next + 3], &odd[0], &odd[1]);
        }
        TK_UNROLL
        for (int lane = 0; lane < VEC_PAIRS; lane++)
            vec_store_zipped(rows[lane] + next * PAIR_BYTES, even[lane], odd[lane]);
    }
#else
    TK_UNROLL
    for (int next = 0; next < radix; next += VEC_REALS) {
        vec_transpose(x + next, REAL_BYTES);
        TK_UNROLL
        for (int lane = 0; lane < VEC_PAIRS; lane++) {
            char *results = dst + offsets[lane] + next * PAIR_BYTES;
            vec_store(results, x[next + 2 * lane]);
            vec_store(results + VEC_BYTES, x[next + 2 * lane + 1]);
        }
    }
#endif
}

TK_INLINE void run_head(const tk_level *level, const char *src, char *dst, bool conjugates,
                        uintptr_t ahead, int radix) {
    const int64_t last = level->span - VEC_BYTES;
    leg_walk inputs = walk_of(level->leg);
    const int32_t *offsets = level->offsets;
    for (int64_t at = 0;; at = tk_min(at + VEC_BYTES, last), offsets += VEC_PAIRS) {
        vec x[LARGEST_RADIX];
        if (ahead && at % TK_CACHE_LINE == 0) {
            inputs.at = (char *)((uintptr_t)(src + at) + ahead);
            TK_UNROLL
            for (int q = 0; q < radix; q++)
                tk_prefetch_far((uintptr_t)next_leg(&inputs, q));
        }
        inputs.at = (char *)src + at;
        if (__builtin_expect(conjugates, false)) {
            TK_UNROLL
            for (int q = 0; q < radix; q++)
                x[q] = vec_opaque(vec_conjugate(vec_load(next_leg(&inputs, q))));
        } else {
            TK_UNROLL
            for (int q = 0; q < radix; q++)
                x[q] = load_once(next_leg(&inputs, q));
        }
        butterfly(x, radix, turn_of(-1));
        store_transposed(dst, offsets, x, radix);
        if (at == last)
            return;
    }
}

TK_INLINE void store_outputs(const tk_level *level, tk_split_output output, char *dst, int64_t leg,
                             point *x, const real *scale, int radix) {
    if (__builtin_expect(output == TK_STAYS_SPLIT, true)) {
        TK_UNROLL
        for (int q = 0; q < radix; q++, dst += leg) {
            TK_HIDE_VALUE(dst);
            vec_store(dst, x[q].re);
            vec_store(dst + VEC_BYTES, x[q].im);
        }
    } else if (VEC_BYTES == 16 && output == TK_IN_PLANES) {
        const int64_t plane = level->dst_leg;
        TK_UNROLL
        for (int q = 0; q < radix; q++, dst += leg / 2) {
            TK_HIDE_VALUE(dst);
            vec_store(dst, x[q].re);
            vec_store(dst + plane, x[q].im);
        }
    } else if (scale) {
        const point factors = {vec_splat(scale[0]), vec_splat(scale[1])};
        TK_UNROLL
        for (int q = 0; q < radix; q++, dst += leg) {
            TK_HIDE_VALUE(dst);
            vec_store_zipped(dst, x[q].re * factors.re, x[q].im * factors.im);
        }
    } else {
        TK_UNROLL
        for (int q = 0; q < radix; q++, dst += leg) {
            TK_HIDE_VALUE(dst);
            vec_store_zipped(dst, x[q].re, x[q].im);
        }
    }
}

TK_INLINE void run_level(const tk_level *level, const char *src, char *dst, const real *scale,
                         int radix, bool is_factored, tk_split_output output) {
    const int64_t leg = level->leg, span = level->span,
                  dst_step = output == TK_IN_PLANES ? VEC_BYTES : POINT_BYTES;
    const char *const end = src + level->bytes;
    const char *const fine_end =
        is_factored ? level->twiddles + (radix - 1) * TK_FINE_POINTS * PAIR_BYTES : NULL;
    do {
        const char *twiddles = level->twiddles, *const span_end = src + span;
        const real *coarse = (const real *)level->coarse;
        do {
            point x[LARGEST_RADIX];
            const char *from = src;
            TK_UNROLL
            for (int q = 0; q < radix; q++, from += leg) {
                TK_HIDE_VALUE(from);
                x[q] = load_point(from);
                if (q > 0)
                    x[q] = product_of(x[q], load_factors(twiddles + (q - 1) * POINT_BYTES));
            }
            if (is_factored) {
                TK_UNROLL
                for (int q = 1; q < radix; q++)
                    x[q] = product_of(
                        x[q], (point){vec_splat(coarse[2 * q - 2]), vec_splat(coarse[2 * q - 1])});
            }
            split_butterfly(x, radix);
            store_outputs(level, output, dst, leg, x, scale, radix);
            twiddles += (radix - 1) * POINT_BYTES;
            if (is_factored && twiddles == fine_end) {
                twiddles = level->twiddles;
                coarse += 2 * (radix - 1);
            }
            src += POINT_BYTES;
            dst += dst_step;
            TK_HIDE_VALUE(twiddles);
            TK_HIDE_VALUES(src, dst);
        } while (src < span_end);
        src += radix * leg - span;
        dst += radix * leg - span;
    } while (src < end);
}

/* A loop that knows its kind of output can store each result as soon as it has it, and so needs
 * fewer registers. Wide vectors serve only long lines, where just the inner levels of the usual
 * radices are busy enough to repay that code. A level that leaves planes is never factored or
 * scaled. */
TK_INLINE void run_any_level(const tk_level *level, const char *src, char *dst, const real *scale,
                             int radix) {
    const bool is_too_rare = TK_IS_FALLBACK && (radix == 7 || REAL_BYTES == 8),
               has_own_loops = VEC_BYTES == 16 ? !is_too_rare : radix % 4 == 0,
               is_plain = has_own_loops && !level->coarse && !scale;
    if (is_plain && level->output == TK_STAYS_SPLIT)
        run_level(level, src, dst, NULL, radix, false, TK_STAYS_SPLIT);
    else if (is_plain && VEC_BYTES == 16 && level->output == TK_IN_PAIRS)
        run_level(level, src, dst, NULL, radix, false, TK_IN_PAIRS);
    else if (is_plain && VEC_BYTES == 16)
        run_level(level, src, dst, NULL, radix, false, TK_IN_PLANES);
    else
        run_level(level, src, dst, scale, radix, level->coarse != NULL,
                  has_own_loops && level->output != TK_STAYS_SPLIT ? TK_IN_PAIRS : level->output);
}

#define HEAD(radix)                                                                                \
    static void split_head_##radix(const tk_level *level, const char *src, char *dst,              \
                                   bool conjugates, uintptr_t ahead) {                             \
        if ((radix) % VEC_REALS == 0)                                                              \
            run_head(level, src, dst, conjugates, ahead, radix);                                   \
    }
#define LEVEL(radix)                                                                               \
    static void split_level_##radix(const tk_level *level, const char *src, char *dst,             \
                                    const void *scale, uintptr_t ahead) {                          \
        (void)ahead;                                                                               \
        run_any_level(level, src, dst, scale, radix);                                              \
    }

#define HEADS(F) F(4) F(8) F(12) F(16)
#define RADICES(F) F(2) F(3) F(4) F(5) F(6) F(7) F(8)

HEADS(HEAD)
RADICES(LEVEL)

/* ---- Lines ---- */

#if VEC_BYTES == 16
TK_INLINE void transform(const tk_line_job *job, const tk_level *last, const char *src, char *dst,
                         char *work) {
    const tk_level *head = job->tables.levels;
    head->run_head(head, src, work, job->conjugates, job->src_ahead);
    tk_run_levels_below(head + 1, job->tables.last_level, work);
    last->run(last, work, dst, job->scales ? &job->scale : NULL, 0);
}

/* Let Z be the spectrum of the m pairs, d = Z[k] - conj(Z[m - k]), and g = (1 - i w^k) / 2. Then
 * X[k] = conj(Z[m - k]) + g d, and conj(X[m - k]) = Z[k] - g d. */
TK_INLINE void untangle_planes(const tk_level *last, real *re, int64_t m, char *dst,
                               const real *scale) {
    real *im = (real *)((char *)re + last->dst_leg);
    re[m] = re[0];
    im[m] = im[0];
    const char *factors = last->roots;
    const point by = {vec_splat(scale ? 2 * scale[0] : 1), vec_splat(scale ? 2 * scale[1] : 1)};
    for (int64_t k = 0, image = m + 1 - VEC_REALS; k < image;
         k += VEC_REALS, image -= VEC_REALS, factors += POINT_BYTES) {
        const point a = {vec_load(re + k), vec_load(im + k)},
                    b = {vec_reverse(vec_load(re + image)), vec_reverse(vec_load(im + image))},
                    t = product_of((point){a.re - b.re, a.im + b.im}, load_factors(factors));
        point low = {b.re + t.re, t.im - b.im}, high = {a.re - t.re, t.im - a.im};
        if (scale) {
            low = (point){low.re * by.re, low.im * by.im};
            high = (point){high.re * by.re, high.im * by.im};
        }
        /* Here gcc would spill the operands of vec_store_zipped. */
        vec bins[2], images[2];
        vec_zip(low.re, low.im, &bins[0], &bins[1]);
        vec_zip(high.re, high.im, &images[1], &images[0]);
        TK_UNROLL
        for (int i = 0; i < 2; i++)
            vec_store(dst + k * PAIR_BYTES + i * VEC_BYTES, bins[i]);
        TK_UNROLL
        for (int i = 0; i < 2; i++)
            vec_store(dst + image * PAIR_BYTES + i * VEC_BYTES, vec_reverse_pairs(images[i]));
    }
    ((real *)dst)[m] = re[m / 2] * by.re[0];
    ((real *)dst)[m + 1] = -im[m / 2] * by.im[0];
}

TK_INLINE void from_reals(const tk_line_job *job, const char *src, char *dst, char *scratch) {
    const tk_level *last = job->tables.last_level + 1;
    const real *scale = (const real *)&job->scale, weight = *(const real *)&job->dc_nyquist_weight;
    const int64_t n = job->tables.length;
    transform(job, last, src, scratch, src == dst ? scratch + 2 * last->dst_leg : dst);
    if (scale[0] == (real)0.5 && scale[1] == (real)0.5)
        untangle_planes(last, (real *)scratch, n / 2, dst, NULL);
    else
        untangle_planes(last, (real *)scratch, n / 2, dst, scale);
    real *bins = (real *)dst;
    bins[0] *= weight;
    bins[n] *= weight;
    bins[1] = bins[n + 1] = 0;
}

TK_INLINE tensork_status by_levels(const tk_line_job *job, const char *src, char *dst,
                                   char *scratch, tk_line_kind kind) {
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        if (kind == TK_C2C) {
            transform(job, job->tables.last_level, src, dst, src == dst ? scratch : dst);
        } else if (kind == TK_R2C) {
            from_reals(job, src, dst, scratch);
        } else {
            untangle_dc_and_nyquist(job, src, scratch, true);
            untangle_range(job, src, scratch, 1, job->tables.length / 4 + 1, true);
            transform(job, job->tables.last_level, scratch, dst, dst);
        }
        if (__builtin_expect(--left == 0, 1))
            return TENSORK_OK;
        TK_HIDE_VALUE(job); /* or gcc prepares for many lines, at the cost of one */
    }
}

static tensork_status c2c(const void *job, const char *src, char *dst, char *scratch) {
    return by_levels(job, src, dst, scratch, TK_C2C);
}

static tensork_status r2c(const void *job, const char *src, char *dst, char *scratch) {
    return by_levels(job, src, dst, scratch, TK_R2C);
}

static tensork_status c2r(const void *job, const char *src, char *dst, char *scratch) {
    return by_levels(job, src, dst, scratch, TK_C2R);
}

#define LINES c2c, r2c, c2r
#else
#define LINES NULL
#endif

#define HEAD_ENTRY(radix) [radix] = (radix) % VEC_REALS == 0 ? split_head_##radix : NULL,
#define LEVEL_ENTRY(radix) [radix] = split_level_##radix,

const tk_split_kernels TK_TABLE(split) = {{HEADS(HEAD_ENTRY)}, {RADICES(LEVEL_ENTRY)}, {LINES}};
