/* The loops around the butterflies: over columns, over real columns, and along rows. */
#include "simd/fft/large_radix.h"
#include "simd/fft/legs.h"

/* ---- Unrolled radices ---- */

TK_INLINE void run_band(const tk_butterflies *job, int radix, const char *src, char *dst) {
    const vec turn = turn_of(job->sign), scale = vec_splat((real)job->scale);
    leg_walk inputs = walk_of(job->src.leg), outputs = walk_of(job->dst.leg);
    const real *twiddles = job->twiddles;
    int64_t left = job->count;
    do {
        int64_t at = 0;
        do {
            vec x[LARGEST_RADIX];
            tk_look_ahead(job->ahead, radix * VEC_BYTES);
            load_legs(x, radix, &inputs, src + at);
            butterfly(x, radix, turn);
            outputs.at = dst + at;
            if (twiddles) {
                TK_UNROLL
                for (int q = 0; q < radix; q++)
                    vec_store(next_leg(&outputs, q),
                              q == 0 ? x[q] : vec_multiply_by(x[q], twiddles + 2 * q - 2));
            } else {
                TK_UNROLL
                for (int q = 0; q < radix; q++)
                    vec_store(next_leg(&outputs, q), x[q] * scale);
            }
        } while ((at += VEC_BYTES) < job->row_bytes);
        src += job->src.step;
        dst += job->dst.step;
        if (twiddles)
            twiddles += 2 * (radix - 1);
    } while (--left > 0);
}

TK_INLINE void run_bands(const tk_butterflies *job, int radix) {
    for (int64_t band = 0; band < job->bands; band++)
        run_band(job, radix, job->src.first + band * job->src.band_step,
                 job->dst.first + band * job->dst.band_step);
}

/* A vector's worth of rows are transposed in registers. Spare lanes repeat the last row. */
TK_INLINE void run_short_rows(const tk_butterflies *job, int radix) {
    const vec turn = turn_of(job->sign), scale = vec_splat((real)job->scale);
    for (int64_t line = 0; line < job->count; line += VEC_PAIRS) {
        const int64_t last = job->count - 1 - line, src_step = job->src.step,
                      dst_step = job->dst.step;
        const char *src = job->src.first + line * src_step;
        char *dst = job->dst.first + line * dst_step;
        vec x[LARGEST_RADIX], square[VEC_PAIRS];
        tk_look_ahead(job->ahead, radix * VEC_BYTES);
        TK_UNROLL
        for (int next = 0; next < radix; next += VEC_PAIRS) {
            const int64_t first = tk_min(next, radix - VEC_PAIRS);
            TK_UNROLL
            for (int i = 0; i < VEC_PAIRS; i++)
                x[first + i] = vec_load(src + tk_min(i, last) * src_step + first * PAIR_BYTES);
            vec_transpose(&x[first], PAIR_BYTES);
        }
        butterfly(x, radix, turn);
        TK_UNROLL
        for (int next = 0; next < radix; next += VEC_PAIRS) {
            const int64_t first = tk_min(next, radix - VEC_PAIRS);
            TK_UNROLL
            for (int i = 0; i < VEC_PAIRS; i++)
                square[i] = x[first + i] * scale;
            vec_transpose(square, PAIR_BYTES);
            TK_UNROLL
            for (int i = 0; i < VEC_PAIRS; i++)
                vec_store(dst + tk_min(i, last) * dst_step + first * PAIR_BYTES, square[i]);
        }
    }
}

typedef enum role { COLUMNS, SHORT_ROWS } role;

TK_INLINE void run_as(const tk_butterflies *job, role what, int radix) {
    if (what == COLUMNS)
        run_bands(job, radix);
    else if (radix >= VEC_PAIRS && radix <= TK_LONGEST_SHORT_ROW)
        run_short_rows(job, radix);
}

TK_INLINE void run_unrolled(const tk_butterflies *job, role what) {
    switch (job->radix) {
    case 2: run_as(job, what, 2); break;
    case 3: run_as(job, what, 3); break;
    case 4: run_as(job, what, 4); break;
    case 5: run_as(job, what, 5); break;
    case 6: run_as(job, what, 6); break;
    case 7: run_as(job, what, 7); break;
    case 8: run_as(job, what, 8); break;
    case 9: run_as(job, what, 9); break;
    case 10: run_as(job, what, 10); break;
#ifndef VEC_LACKS_FMA /* the portable code stays small */
    case 11: run_as(job, what, 11); break;
    case 12: run_as(job, what, 12); break;
    case 13: run_as(job, what, 13); break;
    case 14: run_as(job, what, 14); break;
    case 15: run_as(job, what, 15); break;
    case 16: run_as(job, what, 16); break;
#endif
    default: run_as(job, what, 1);
    }
}

#ifdef VEC_LACKS_FMA
enum { LARGEST_UNROLLED = 10 };
#else
enum { LARGEST_UNROLLED = TK_LARGEST_UNROLLED_RADIX };
#endif

/* ---- Any odd radix ---- */

TK_INLINE void large_butterfly(const tk_butterflies *job, const char *src, char *dst,
                               const real *twiddles, two_vectors *terms) {
    const int64_t radix = job->radix, pairs = radix / 2, in = job->src.leg, out = job->dst.leg;
    const vec scale = vec_splat((real)job->scale), turn = turn_of(job->sign);
    vec total = vec_load(src);
    terms[0] = term_of_first(total);
    for (int64_t j = 1; j <= pairs; j++) {
        const vec a = vec_load(src + j * in), b = vec_load(src + (radix - j) * in);
        terms[j] = term_of(a, b);
        total += a + b;
    }
    vec_store(dst, twiddles ? total : total * scale);

    for (int64_t done = 0; done < pairs; done += TK_BINS_AT_ONCE) {
        two_vectors sums[TK_BINS_AT_ONCE];
        tk_look_ahead(job->ahead, 2 * pairs * VEC_BYTES);
        sum_bins(terms, pairs, (const real *)job->roots + 2 * done * pairs, TK_BINS_AT_ONCE, sums);
        TK_UNROLL
        for (int64_t i = 0; i < TK_BINS_AT_ONCE; i++) {
            const int64_t k = done + i + 1, mirror = radix - k;
            if (k > pairs)
                break;
            const two_vectors bins = opposite_bins(sums[i], turn);
            vec_store(dst + k * out, twiddles ? vec_multiply_by(bins.first, twiddles + 2 * k - 2)
                                              : bins.first * scale);
            vec_store(dst + mirror * out,
                      twiddles ? vec_multiply_by(bins.second, twiddles + 2 * mirror - 2)
                               : bins.second * scale);
        }
    }
}

static __attribute__((noinline)) void run_large_radix(const tk_butterflies *job) {
    two_vectors terms[MOST_TERMS];
    for (int64_t band = 0; band < job->bands; band++) {
        for (int64_t j = 0; j < job->count; j++) {
            const char *src = job->src.first + band * job->src.band_step + j * job->src.step;
            char *dst = job->dst.first + band * job->dst.band_step + j * job->dst.step;
            const real *twiddles =
                job->twiddles ? (const real *)job->twiddles + 2 * j * (job->radix - 1) : NULL;
            for (int64_t at = 0; at < job->row_bytes; at += VEC_BYTES)
                large_butterfly(job, src + at, dst + at, twiddles, terms);
        }
    }
}

TK_INLINE void real_butterfly(const tk_butterflies *job, int64_t pairs, int bins_at_once,
                              const char *src, char *dst, char *sum, const real *twiddles,
                              two_vectors *terms) {
    vec total = vec_load(src);
    vec_zip(total, (vec){0}, &terms[0].first, &terms[0].second);
    for (int64_t j = 1; j <= pairs; j++) {
        const vec a = vec_load(src + j * job->src.leg),
                  b = vec_load(src + (2 * pairs + 1 - j) * job->src.leg);
        vec_zip(a + b, b - a, &terms[j].first, &terms[j].second);
        total += a + b;
    }
    vec_store(sum, total);

    for (int64_t done = 0; done < pairs; done += bins_at_once) {
        two_vectors bins[TK_BINS_AT_ONCE];
        tk_look_ahead(job->ahead, 2 * pairs * VEC_BYTES);
        sum_bins(terms, pairs, (const real *)job->roots + 2 * done * pairs, bins_at_once, bins);
        TK_UNROLL
        for (int64_t i = 0; i < bins_at_once; i++, dst += job->dst.leg) {
            if (done + i >= pairs)
                break;
            if (twiddles) {
                bins[i].first = vec_multiply_by(bins[i].first, twiddles + 2 * (done + i));
                bins[i].second = vec_multiply_by(bins[i].second, twiddles + 2 * (done + i));
            }
            vec_store(dst, bins[i].first);
            vec_store(dst + VEC_BYTES, bins[i].second);
        }
    }
}

TK_INLINE void run_real(const tk_real_butterflies *given, int64_t pairs, int bins_at_once,
                        two_vectors *terms) {
    const tk_butterflies job = given->of;
    const tk_rows sums = given->sums;
    for (int64_t j = 0; j < job.count; j++) {
        const real *twiddles = job.twiddles ? (const real *)job.twiddles + 2 * j * pairs : NULL;
        for (int64_t at = 0; at < job.row_bytes; at += VEC_BYTES)
            real_butterfly(&job, pairs, bins_at_once, job.src.first + j * job.src.step + at,
                           job.dst.first + j * job.dst.step + 2 * at,
                           tk_rows_from(sums, j).first + at, twiddles, terms);
    }
}

/* ---- Kernels ---- */

static void columns(const tk_butterflies *job) {
    if (job->radix > LARGEST_UNROLLED)
        run_large_radix(job);
    else
        run_unrolled(job, COLUMNS);
}

static void real_columns(const tk_real_butterflies *job) {
    two_vectors in_registers[4], in_memory[MOST_TERMS];
    switch (job->of.radix) {
    case 3: run_real(job, 1, 1, in_registers); break;
    case 5: run_real(job, 2, 2, in_registers); break;
    case 7: run_real(job, 3, 3, in_registers); break;
    default: run_real(job, job->of.radix / 2, TK_BINS_AT_ONCE, in_memory);
    }
}

/* Wider vectors would lose more by transposing than they gain. And on AVX2, a lone butterfly takes
 * two rows of doubles at once without transposing. */
enum { HAS_SHORT_ROWS = VEC_BYTES == 16 || (VEC_BYTES == 32 && REAL_BYTES == 4) };

static void short_rows(const tk_butterflies *job) {
    run_unrolled(job, SHORT_ROWS);
}

const tk_butterfly_kernels TK_TABLE(butterflies) = {.columns = columns,
                                                    .real_columns = real_columns,
                                                    .short_rows = HAS_SHORT_ROWS ? short_rows
                                                                                 : NULL,
                                                    .largest_unrolled = LARGEST_UNROLLED};
