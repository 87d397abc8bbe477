/* Rows by decimation in time. See lines.h. */
#include "simd/fft/large_radix.h"
#include "simd/fft/levels.h"
#include "simd/fft/untangle.h"

/* A last level can store part of a vector only where that costs nothing. */
#ifdef VEC_HAS_MASKS
enum { STORES_PARTS = true, SMALLEST_HEAD = VEC_PAIRS / 2 + 1 };
#else
enum { STORES_PARTS = false, SMALLEST_HEAD = VEC_PAIRS };
#endif

/* ---- Levels ---- */

/* Lane i goes to offsets[i * stride]. Spare lanes go first, since they share a real one's. */
TK_INLINE void store_transposed(char *dst, const int32_t *offsets, int stride, const vec *x,
                                int count) {
    TK_UNROLL
    for (int next = 0; next < count; next += VEC_PAIRS) {
        vec square[VEC_PAIRS];
        transpose_outputs(square, x, count, next);
        TK_UNROLL
        for (int i = VEC_PAIRS - 1; i >= 0; i--)
            vec_store(dst + offsets[i * stride] + next * PAIR_BYTES, square[i]);
    }
}

/* Two neighbouring real butterflies have been done as the two parts of a complex one. */
TK_INLINE void separate_and_store(char *dst, const int32_t *offsets, const vec *x, int radix) {
    vec even[LARGEST_RADIX], odd[LARGEST_RADIX];
    TK_UNROLL
    for (int k = 0; k <= radix / 2; k++) {
        const vec image = vec_conjugate(x[(radix - k) % radix]);
        even[k] = x[k] + image;
        odd[k] = vec_conjugate(vec_swap_parts(x[k] - image));
    }
    store_transposed(dst, offsets + 1, 2, odd, radix / 2 + 1);
    store_transposed(dst, offsets, 2, even, radix / 2 + 1);
}

/* Loads legs that are shorter than a vector, with zeros after each. Masked loads can be slow, so
 * they take only the last legs, where a whole vector might pass the end of the line. */
TK_INLINE void load_short_legs(vec *x, int radix, leg_walk *legs, bool is_real) {
    const int shortest_leg = is_real ? 3 * REAL_BYTES : 2 * PAIR_BYTES;
    const vec_bits is_in_leg = vec_first_lanes(legs->leg / REAL_BYTES);
    TK_UNROLL
    for (int q = 0; q < radix; q++) {
        const char *src = next_leg(legs, q);
        x[q] = (radix - q) * shortest_leg >= VEC_BYTES ? vec_where(is_in_leg, vec_load(src))
                                                       : (vec)bytes_load_part(src, legs->leg);
    }
}

TK_INLINE void run_head(const tk_level *level, const char *src, char *dst, bool conjugates,
                        uintptr_t ahead, int radix, bool is_real) {
    const int64_t leg = level->leg, last = tk_max(leg - VEC_BYTES, 0);
    leg_walk inputs = walk_of(leg);
    const int32_t *offsets = level->offsets;
    const int butterflies = is_real ? VEC_REALS : VEC_PAIRS; /* in one vector */
    for (int64_t at = 0;; at = tk_min(at + VEC_BYTES, last), offsets += butterflies) {
        vec x[LARGEST_RADIX];
        fetch_share(&ahead, radix);
        if (butterflies > 2 && __builtin_expect(leg < VEC_BYTES, 0)) {
            inputs.at = (char *)src;
            load_short_legs(x, radix, &inputs, is_real);
        } else {
            load_legs(x, radix, &inputs, src + at);
        }
        if (conjugates && !is_real) {
            TK_UNROLL
            for (int q = 0; q < radix; q++)
                x[q] = vec_opaque(vec_conjugate(x[q]));
        }
        butterfly_with_roots(x, radix, turn_of(-1), (const real *)level->twiddles);
        if (is_real)
            separate_and_store(dst, offsets, x, radix);
        else
            store_transposed(dst, offsets, 1, x, radix);
        if (at == last)
            return;
    }
}

TK_INLINE void run_level(const tk_level *level, const char *src, char *dst, const void *scale,
                         uintptr_t ahead, int radix) {
    const int64_t span = level->span,
                  apart = scale ? 0 : (int64_t)((uintptr_t)dst - (uintptr_t)src);
    const char *const end = src + level->bytes;
    leg_walk legs = walk_of(level->leg);
    do {
        const char *twiddles = level->twiddles, *const span_end = src + span;
        const int32_t *offsets = level->offsets;
        do {
            vec x[LARGEST_RADIX];
            fetch_share(&ahead, radix);
            legs.at = (char *)src;
            TK_UNROLL
            for (int q = 0; q < radix; q++) {
                x[q] = vec_opaque(vec_load(next_leg(&legs, q)));
                x[q] = q > 0 ? twiddled(x[q], twiddles + (q - 1) * TWIDDLE_BYTES) : x[q];
            }
            butterfly(x, radix, turn_of(-1));
            if (__builtin_expect(!scale, 1)) {
                legs.at = (char *)((uintptr_t)src + (uintptr_t)apart);
                TK_UNROLL
                for (int q = 0; q < radix; q++)
                    vec_store(next_leg(&legs, q), x[q]);
            } else {
                const vec factor = vec_load_pair(scale);
                const int64_t dst_leg = level->dst_leg,
                              stored_bytes = level->stored_bytes; // NOLINT(*DeadStores)
                char *to = dst + *offsets++;
                TK_UNROLL
                for (int q = 0; q < radix; q++, to += dst_leg) {
                    if (STORES_PARTS)
                        bytes_store_part(to, (bytes)(x[q] * factor), stored_bytes);
                    else
                        vec_store(to, x[q] * factor);
                }
            }
            twiddles += (radix - 1) * TWIDDLE_BYTES;
            src += VEC_BYTES;
            TK_HIDE_VALUES(src, scale);
        } while (src < span_end);
        src += radix * legs.leg - span;
    } while (src < end);
}

TK_INLINE void store_bin(const tk_level *level, char *dst, vec bin, const void *scale) {
    if (!scale)
        vec_store(dst, bin);
    else if (STORES_PARTS)
        bytes_store_part(dst, (bytes)(bin * vec_load_pair(scale)), level->stored_bytes);
    else
        vec_store(dst, bin * vec_load_pair(scale));
}

TK_INLINE void large_butterfly(const tk_level *level, const char *src, char *dst,
                               const char *twiddles, const void *scale) {
    const int64_t radix = level->radix, pairs = radix / 2, in = level->leg,
                  out = scale ? level->dst_leg : in;
    two_vectors terms[MOST_TERMS];
    vec total = vec_load(src);
    terms[0] = term_of_first(total);
    for (int64_t j = 1; j <= pairs; j++) {
        const vec a = twiddled(vec_load(src + j * in), twiddles + (j - 1) * TWIDDLE_BYTES),
                  b = twiddled(vec_load(src + (radix - j) * in),
                               twiddles + (radix - j - 1) * TWIDDLE_BYTES);
        terms[j] = term_of(a, b);
        total += a + b;
    }
    store_bin(level, dst, total, scale);
    for (int64_t done = 0; done < pairs; done += TK_BINS_AT_ONCE) {
        two_vectors sums[TK_BINS_AT_ONCE];
        sum_bins(terms, pairs, (const real *)level->roots + 2 * done * pairs, TK_BINS_AT_ONCE,
                 sums);
        TK_UNROLL
        for (int64_t i = 0; i < TK_BINS_AT_ONCE; i++) {
            const int64_t k = done + i + 1;
            if (k > pairs)
                break;
            const two_vectors bins = opposite_bins(sums[i], turn_of(-1));
            store_bin(level, dst + k * out, bins.first, scale);
            store_bin(level, dst + (radix - k) * out, bins.second, scale);
        }
    }
}

/* A level of a large radix has so much work for each byte that it need not prefetch. */
static void large_level(const tk_level *given, const char *src, char *dst, const void *scale,
                        uintptr_t ahead) {
    (void)ahead;
    const tk_level level = *given;
    for (int64_t start = 0; start < level.bytes; start += level.radix * level.leg)
        for (int64_t i = 0, at = start; at < start + level.span; i++, at += VEC_BYTES)
            large_butterfly(&level, src + at, dst + (scale ? level.offsets[i] : at),
                            level.twiddles + i * (level.radix - 1) * TWIDDLE_BYTES, scale);
}

#define DEFINE_HEAD(name, radix, is_real)                                                          \
    static void name(const tk_level *level, const char *src, char *dst, bool conjugates,           \
                     uintptr_t ahead) {                                                            \
        run_head(level, src, dst, conjugates, ahead, radix, is_real);                              \
    }
#define HEAD(radix) DEFINE_HEAD(head_##radix, radix, false)
#define REAL_HEAD(radix) DEFINE_HEAD(real_head_##radix, radix, true)
#define LEVEL(radix)                                                                               \
    static void level_##radix(const tk_level *level, const char *src, char *dst,                   \
                              const void *scale, uintptr_t ahead) {                                \
        run_level(level, src, dst, scale, ahead, radix);                                           \
    }

/* The portable code is for CPUs that we do not know, so it stays small. The widest vectors have
 * larger heads, so that odd factors leave few of their lanes empty. */
#define FEW_HEADS(F) F(2) F(3) F(4) F(5) F(6) F(7) F(8)
#if defined(VEC_LACKS_FMA)
#define HEADS FEW_HEADS
#define RADICES FEW_HEADS
#define REAL_HEADS(F) F(3) F(5) F(7)
#else
#define USUAL_HEADS(F) FEW_HEADS(F) F(9) F(10) F(11) F(12) F(13) F(15) F(16)
#define RADICES USUAL_HEADS
#if VEC_BYTES == 64
#define HEADS(F) USUAL_HEADS(F) F(20) F(25) F(27)
#define REAL_HEADS(F) F(7) F(9) F(11) F(13) F(15) F(25)
#else
#define HEADS USUAL_HEADS
#define REAL_HEADS(F) F(3) F(5) F(7) F(9) F(15)
#endif
#endif

HEADS(HEAD)
REAL_HEADS(REAL_HEAD)
RADICES(LEVEL)

/* ---- Lines ---- */

TK_INLINE void transform(const tk_line_job *job, const char *src, char *dst, char *work,
                         const uintptr_t ahead[2]) {
    static const real ones[] = {1, 1};
    const tk_level *head = job->tables.levels, *last = job->tables.last_level;
    head->run_head(head, src, work, job->conjugates, ahead[0]);
    tk_run_levels_below(head + 1, last, work);
    last->run(last, work, dst,
              job->scales                  ? (const void *)&job->scale
              : last->leg != last->dst_leg ? ones
                                           : NULL,
              ahead[1]);
}

TK_INLINE tensork_status by_levels(const tk_line_job *job, const char *src, char *dst,
                                   char *scratch, tk_line_kind kind) {
    const bool is_padded = job->tables.last_level->leg != job->tables.last_level->dst_leg;
    const int64_t bins = job->tables.length / 4 + 1;
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        char *work = is_padded || src == dst || (uintptr_t)dst % VEC_BYTES ? scratch : dst;
        const uintptr_t ahead[] = {ahead_of(src, job->src_ahead), ahead_of(dst, job->dst_ahead)};
        if (kind == TK_C2C) {
            transform(job, src, dst, work, ahead);
        } else if (kind == TK_R2C) {
            char *pairs = is_padded ? dst : work;
            transform(job, src, pairs, work, ahead);
            untangle_range(job, pairs, dst, 1, bins, false);
            untangle_dc_and_nyquist(job, pairs, dst, false);
        } else {
            char *pairs = work == dst ? scratch : dst;
            untangle_dc_and_nyquist(job, src, pairs, true);
            untangle_range(job, src, pairs, 1, bins, true);
            transform(job, pairs, dst, work, ahead);
        }
        if (--left == 0)
            return TENSORK_OK;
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

/* ---- Real lines of odd length ---- */

/* Stores the words of a vector that have a bit in `mask`. Only a vector with masks ever has more
 * lanes than a row has bins, so the others store all of theirs. */
TK_INLINE void store_masked(char *dst, vec bins, uint32_t mask) {
#ifdef VEC_HAS_MASKS
    words_store_where(dst, (bytes)bins, mask);
#else
    (void)mask;
    vec_store(dst, bins);
#endif
}

/* Row r of the work array has bins r radix to r radix + radix / 2. The rest of each `radix` bins
 * are the conjugates of those in the row as far from the end. */
TK_INLINE void unfold(const tk_line_job *job, const char *work, char *dst, vec scale) {
    const int64_t radix = job->tables.levels->radix, step = radix * PAIR_BYTES,
                  row_bytes = (radix / 2 + 1) * PAIR_BYTES,
                  pitch = (row_bytes + VEC_BYTES - 1) & -VEC_BYTES,
                  final = tk_max(row_bytes - VEC_BYTES, 0),
                  spare_words = tk_max(VEC_BYTES - row_bytes, 0) / (int64_t)sizeof(uint32_t);
    const uint32_t all_words = (1U << VEC_BYTES / sizeof(uint32_t)) - 1;
    const vec opposite = vec_conjugate(scale);
    const char *image = work + job->tables.last_level->bytes - pitch;
    for (const char *row = work;; row += pitch, image -= pitch, dst += step) {
        for (int64_t at = 0; at < pitch; at += VEC_BYTES)
            store_masked(dst + tk_min(at, final), vec_load(row + at) * scale,
                         all_words >> spare_words);
        if (row == image)
            return;
        for (int64_t at = 0; at < pitch; at += VEC_BYTES)
            store_masked(dst + step + PAIR_BYTES - VEC_BYTES - tk_min(at, final),
                         vec_reverse_pairs(vec_load(image + at) * opposite),
                         all_words << spare_words);
    }
}

/* The factors are no vector, because after a call that takes one, gcc forgets to clear the upper
 * halves of the registers. The caller's SSE code would then be several times slower. */
static void transform_odd(const tk_line_job *job, const char *src, char *dst, char *work,
                          real real_factor, real imaginary_factor, const uintptr_t ahead[2]) {
    const tk_level *head = job->tables.levels, *last = job->tables.last_level;
    head->run_head(head, src, work, false, ahead[0]);
    tk_run_levels_below(head + 1, last, work);
    last->run(last, work, work, NULL, ahead[1]);
    unfold(job, work, dst, vec_pair(real_factor, imaginary_factor));
}

/* Bins become a signal by way of the Hartley transform, which is its own inverse. */
TK_INLINE tensork_status by_odd_levels(const tk_line_job *job, const char *src, char *dst,
                                       char *scratch, tk_line_kind kind) {
    const int64_t count = job->tables.length / 2 + 1;
    const real *scale = (const real *)&job->scale, weight = *(const real *)&job->dc_nyquist_weight;
    real *bins = (real *)(scratch + job->tables.last_level->bytes);
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        const uintptr_t ahead[] = {ahead_of(src, job->src_ahead), ahead_of(dst, job->dst_ahead)};
        if (kind == TK_R2C) {
            transform_odd(job, src, dst, scratch, scale[0] / 2, scale[1] / 2, ahead);
            ((real *)dst)[0] *= weight;
            ((real *)dst)[1] = 0;
        } else {
            hartley_row(bins, (const real *)src, count, job->conjugates ? 1 : -1, weight);
            transform_odd(job, (char *)bins, (char *)bins, scratch, scale[0] / 2, scale[0] / 2,
                          ahead);
            hartley_row((real *)dst, bins, count, 1, 1);
        }
        if (--left == 0)
            return TENSORK_OK;
    }
}

static tensork_status odd_r2c(const void *job, const char *src, char *dst, char *scratch) {
    return by_odd_levels(job, src, dst, scratch, TK_R2C);
}

static tensork_status odd_c2r(const void *job, const char *src, char *dst, char *scratch) {
    return by_odd_levels(job, src, dst, scratch, TK_C2R);
}

#define HEAD_ENTRY(radix) [radix] = (radix) >= SMALLEST_HEAD ? head_##radix : NULL,
#define REAL_HEAD_ENTRY(radix)                                                                     \
    [radix] = (radix) / 2 + 1 >= SMALLEST_HEAD ? real_head_##radix : NULL,
#define LEVEL_ENTRY(radix) [radix] = level_##radix,

const tk_level_kernels TK_TABLE(levels) = {{HEADS(HEAD_ENTRY)},    {REAL_HEADS(REAL_HEAD_ENTRY)},
                                           {RADICES(LEVEL_ENTRY)}, large_level,
                                           {c2c, r2c, c2r},        {NULL, odd_r2c, odd_c2r}};
