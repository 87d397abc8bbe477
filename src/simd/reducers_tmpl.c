/* Folds other than the sum. An accumulator is one or more doubles, `error_offset` bytes apart:
 *
 *     squares            their sum. For double terms, a sum and its error in each of TK_RANGES.
 *     extreme            the largest of sign times a term, or NaN.
 *     place_of_extreme   that, and its place. */
#include "simd/functions.h"
#include "simd/vec_sums.h"

enum { SCANNED_BATCH = 32 * VEC_REALS, SCANNED_ROWS = 16 };

/* ---- Squares ---- */

static const double lowest_square = 0x1p-800, highest_square = 0x1p800;

/* Adds the squares of terms `step` bytes apart, whose plain sum is `total`. */
TK_INLINE void add_squares(const tk_fold *job, char *sum, double total, const real *terms,
                           int64_t step, int64_t count) {
    if (COMPENSATED && !(total > lowest_square && total < highest_square)) {
        const bool is_low = total <= lowest_square;
        sum += 2 * (is_low ? TK_LOW_RANGE : TK_HIGH_RANGE) * job->error_offset;
        total = 0;
        for (int64_t i = 0; i < count; i++) {
            const double term = *(const real *)((const char *)terms + i * step) *
                                (is_low ? TK_RANGE_SCALE : 1 / TK_RANGE_SCALE);
            add_to(sum, job->error_offset, term * term);
        }
    }
    add_to(sum, job->error_offset, total);
}

static void squares_of_rows(const tk_fold *job) {
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t batch = COMPENSATED ? BATCH : FLOAT_BATCH;
        for (int64_t i = 0; i < job->columns * job->parts; i += batch) {
            const real *terms = terms_of(job, row) + i;
            const int64_t count = tk_min(batch, job->columns * job->parts - i);
            double totals[2];
            sum_batch(terms, terms, true, false, count, totals);
            add_squares(job, job->sums + row * job->row_step, totals[0] + totals[1], terms,
                        REAL_BYTES, count);
        }
    }
}

/* Over some rows, for a vector of columns. */
TK_INLINE wide squares_of_strip(const tk_fold *job, const char *terms, int64_t rows,
                                int64_t parts) {
    wide totals[2] = {{0}};
    for (int64_t row = 0; row < rows; row++) {
        TK_UNROLL
        for (int64_t k = 0; k < parts; k++) {
            const wide term =
                load_wide((const real *)(terms + row * job->term_row_step) + k * WIDE_DOUBLES);
            totals[k] += term * term;
        }
    }
    if (parts == 1)
        return totals[0];
    double flat[2 * WIDE_DOUBLES];
    memcpy(flat, totals, sizeof flat);
    wide pairs;
    TK_UNROLL
    for (int k = 0; k < WIDE_DOUBLES; k++)
        pairs[k] = flat[2 * k] + flat[2 * k + 1];
    return pairs;
}

/* Rows that share their sums are taken a few at a time. */
TK_INLINE void squares_of_columns(const tk_fold *job, int64_t parts) {
    const int64_t strip = job->row_step == 0 ? STRIP_ROWS : 1;
    for (int64_t first = 0; first < job->rows; first += strip) {
        const int64_t rows = tk_min(strip, job->rows - first);
        char *sums = job->sums + first * job->row_step;
        for (int64_t i = 0; i < job->columns; i++) {
            const real *terms = terms_of(job, first) + i * parts;
            if (job->step == 8 && i % WIDE_DOUBLES == 0 && i + WIDE_DOUBLES <= job->columns) {
                const wide totals = squares_of_strip(job, (const char *)terms, rows, parts);
                if (!COMPENSATED ||
                    !bytes_any((bytes) ~((totals > lowest_square) & (totals < highest_square)))) {
                    add_wide_to(sums + i * 8, job->error_offset, totals);
                    i += WIDE_DOUBLES - 1;
                    continue;
                }
            }
            for (const real *part = terms; part < terms + parts; part++) {
                double total = 0;
                for (int64_t row = 0; row < rows; row++) {
                    const double term =
                        *(const real *)((const char *)part + row * job->term_row_step);
                    total += term * term;
                }
                add_squares(job, sums + i * job->step, total, part, job->term_row_step, rows);
            }
        }
    }
}

static void squares(const tk_fold *given) {
    const tk_fold job = *given;
    if (job.step == 0)
        squares_of_rows(&job);
    else if (job.parts == 1)
        squares_of_columns(&job, 1);
    else
        squares_of_columns(&job, 2);
}

/* ---- Extremes ---- */

TK_INLINE void offer(double *restrict best, double *restrict best_place, bool has_place,
                     double term, double place) {
    const bool takes_over =
        has_place ? tk_takes_over(term, place, *best, *best_place)
                  : (term > *best) | (term != term); // NOLINT(misc-redundant-expression)
    *best = takes_over ? term : *best;
    if (has_place)
        *best_place = takes_over ? place : *best_place;
}

/* Of at least a vector's worth. The last vector overlaps its neighbour. */
TK_INLINE real largest_of(const real *terms, int64_t count, vec_bits flips) {
    vec best = vec_flip_signs(vec_load(terms + count - VEC_REALS), flips);
    vec_bits nans = vec_is_nan(best);
    int64_t i = 0;
    for (; i + 2 * VEC_REALS < count; i += 2 * VEC_REALS) {
        const vec a = vec_flip_signs(vec_load(terms + i), flips),
                  b = vec_flip_signs(vec_load(terms + i + VEC_REALS), flips),
                  larger = vec_max(a, b);
        best = vec_max(best, larger);
        nans |= ~(vec_bits)(a <= larger);
    }
    if (i + VEC_REALS < count) {
        best = vec_max(best, vec_flip_signs(vec_load(terms + i), flips));
        nans |= vec_is_nan(vec_load(terms + i));
    }
    best = vec_max(best, vec_swap_parts(best));
    if (VEC_REALS > 2)
        best = vec_max(best, VEC_PICK(best, best, FLIPPED_BITS, 2 % VEC_REALS));
    if (VEC_REALS > 4)
        best = vec_max(best, VEC_PICK(best, best, FLIPPED_BITS, 4 % VEC_REALS));
    if (VEC_REALS > 8)
        best = vec_max(best, VEC_PICK(best, best, FLIPPED_BITS, 8 % VEC_REALS));
    return vec_any(nans) ? NAN : best[0];
}

/* The first term, or the last, that is `wanted` or NaN. There is one. */
TK_INLINE int64_t find(const real *terms, int64_t count, real wanted, bool from_end) {
    int64_t start = 0;
    vec_bits found = {0};
    for (int64_t passed = 0; !vec_any(found); passed += VEC_REALS) {
        start = tk_min(passed, count - VEC_REALS);
        start = from_end ? count - VEC_REALS - start : start;
        found = (vec_bits)(vec_load(terms + start) == wanted) | vec_is_nan(vec_load(terms + start));
    }
    uint32_t lanes = 0;
    for (int i = 0; i < VEC_REALS; i++)
        lanes |= (uint32_t)found[i] & 1U << i;
    return start + (from_end ? 31 - __builtin_clz(lanes) : __builtin_ctz(lanes));
}

/* Finds the best batch, and only then the place within it. */
TK_INLINE void offer_row(const tk_fold *job, bool has_place) {
    const real *terms = terms_of(job, 0);
    const vec_bits flips = vec_sign_bits(vec_splat((real)job->sign));
    char *sum = job->sums;
    if (!has_place) {
        offer((double *)sum, NULL, false, largest_of(terms, job->columns, flips), 0);
        return;
    }
    const int64_t batch = tk_min(SCANNED_BATCH, job->columns);
    double best = -INFINITY, best_start = INFINITY;
    const double direction = job->place_step < 0 ? -1 : 1;
    for (int64_t next = 0; next < job->columns; next += batch) {
        const int64_t start = tk_min(next, job->columns - batch);
        offer(&best, &best_start, true, largest_of(terms + start, batch, flips),
              direction * (double)start);
    }
    int64_t column = (int64_t)(direction * best_start);
    column += find(terms + column, batch, (real)(job->sign * best), direction < 0);
    offer((double *)sum, (double *)(sum + job->error_offset), has_place, best,
          (double)(job->place + column * job->place_step));
}

TK_INLINE void offer_lanes(double *bests, double *places, bool has_place, vec terms, vec rows,
                           const tk_fold *job) {
    real own[2][VEC_REALS];
    vec_store(own[0], terms);
    vec_store(own[1], rows);
    TK_UNROLL
    for (int i = 0; i < VEC_REALS; i += WIDE_DOUBLES) {
        const wide term = load_wide(own[0] + i), best = (wide)bytes_load((char *)(bests + i));
        const bytes is_nan = ~(bytes)(term >= -INFINITY);
        bytes takes_over = (bytes)(term > best) | is_nan;
        if (has_place) { /* as in tk_takes_over */
            const wide place =
                           (double)job->place + load_wide(own[1] + i) * (double)job->place_row_step,
                       best_place = (wide)bytes_load((char *)(places + i));
            takes_over = (takes_over & (bytes)(best >= -INFINITY)) |
                         (((bytes)(term == best) | is_nan) & (bytes)(place < best_place));
            bytes_store((char *)(places + i),
                        bytes_select(takes_over, (bytes)place, (bytes)best_place));
        }
        bytes_store((char *)(bests + i), bytes_select(takes_over, (bytes)term, (bytes)best));
    }
}

/* A few rows that share their accumulators meet in registers first, in the order of their places.
 * The last vector of columns overlaps its neighbour. */
TK_INLINE void offer_strip(const tk_fold *job, bool has_place) {
    const vec_bits flips = vec_sign_bits(vec_splat((real)job->sign));
    const int64_t direction = job->place_row_step < 0 ? -1 : 1,
                  first = direction < 0 ? job->rows - 1 : 0;
    for (int64_t next = 0; next < job->columns; next += VEC_REALS) {
        const int64_t i = tk_min(next, job->columns - VEC_REALS);
        vec best = vec_splat(-INFINITY), row = vec_splat((real)first), best_row = row;
        for (int64_t k = 0; k < job->rows; k++, row += (real)direction) {
            const vec v = vec_flip_signs(vec_load(terms_of(job, first + k * direction) + i), flips);
            if (has_place)
                best_row = vec_select((vec_bits)(v <= best) | vec_is_nan(best), best_row, row);
            best = (vec)((vec_bits)vec_max(v, best) | vec_is_nan(v));
        }
        double *sums = (double *)job->sums + i;
        offer_lanes(sums, sums + job->error_offset / 8, has_place, best, best_row, job);
    }
}

TK_INLINE void extreme_as(tk_fold job, bool has_place) {
    const bool has_strips = job.step == 8 && job.place_step == 0 && job.columns >= VEC_REALS;
    const int64_t all_rows = job.rows;
    for (int64_t done = 0; done < all_rows; done += job.rows) {
        job.rows = has_strips && job.row_step == 0 ? tk_min(SCANNED_ROWS, all_rows - done) : 1;
        if (has_strips)
            offer_strip(&job, has_place);
        else if (job.step == 0 && job.columns >= VEC_REALS)
            offer_row(&job, has_place);
        else
            for (int64_t i = 0; i < job.columns; i++)
                offer((double *)(job.sums + i * job.step),
                      (double *)(job.sums + i * job.step + job.error_offset), has_place,
                      job.sign * terms_of(&job, 0)[i], (double)(job.place + i * job.place_step));
        job.sums += job.rows * job.row_step;
        job.terms += job.rows * job.term_row_step;
        job.place += job.rows * job.place_row_step;
    }
}

static void extreme(const tk_fold *job) {
    extreme_as(*job, false);
}

static void place_of_extreme(const tk_fold *job) {
    extreme_as(*job, true);
}

const tk_reducer_kernels TK_TABLE = {
    .squares = squares, .extreme = extreme, .place_of_extreme = place_of_extreme};
