/* Folds other than the sum. An accumulator is one or more doubles, `error_offset` bytes apart:
 *
 *     squares            their sum. For double terms, a sum and its error in each of TK_RANGES.
 *     extreme            the largest of sign times a term, or NaN.
 *     position_of_extreme   that, and its position.
 *
 * NaN is kept out of vec_max and >, which would raise the invalid flag. */
#include "simd/math/functions.h"
#include "simd/reduce/vec_sums.h"

enum {
    GROUP = 4 * VEC_REALS,   /* terms of a row that are compared at once */
    SCANNED_BATCH = 1 << 20, /* a float can count this many */
    SCANNED_ROWS = 16
};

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
        for (int64_t i = 0; i < job->columns * job->parts; i += BATCH) {
            const real *terms = terms_of(job, row) + i;
            const int64_t count = tk_min(BATCH, job->columns * job->parts - i);
            double totals[2];
            sum_batch(terms, terms, true, false, count, totals);
            add_squares(job, job->sums + row * job->row_step, totals[0] + totals[1], terms,
                        REAL_BYTES, count);
        }
    }
}

/* Returns the sums of squares down some rows, for one vector of columns. */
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

static void take_roots(double *sums, int64_t count) {
    int64_t i = 0;
    for (; i + WIDE_DOUBLES <= count; i += WIDE_DOUBLES)
        bytes_store((char *)(sums + i), doubles_sqrt(bytes_load((const char *)(sums + i))));
    for (; i < count; i++)
        sums[i] = sqrt(sums[i]);
}

/* ---- Extremes ---- */

TK_INLINE void offer(double *restrict best, double *restrict best_position, bool has_position,
                     double term, double position) {
    const bool takes_over =
        has_position ? tk_takes_over(term, position, *best, *best_position)
                     : isgreater(term, *best) | (term != term); // NOLINT(misc-redundant-expression)
    *best = takes_over ? term : *best;
    if (has_position)
        *best_position = takes_over ? position : *best_position;
}

/* Returns the largest of v's lanes, in every lane. */
TK_INLINE vec largest_lane(vec v) {
    v = vec_max(v, vec_swap_parts(v));
    if (VEC_REALS > 2)
        v = vec_max(v, VEC_PICK(v, v, FLIPPED_BITS, 2 % VEC_REALS));
    if (VEC_REALS > 4)
        v = vec_max(v, VEC_PICK(v, v, FLIPPED_BITS, 4 % VEC_REALS));
    if (VEC_REALS > 8)
        v = vec_max(v, VEC_PICK(v, v, FLIPPED_BITS, 8 % VEC_REALS));
    return v;
}

/* Vectors that would pass the last one of the row slide back to it. Returns false for NaN. */
TK_INLINE bool largest_in_group(const real *terms, int64_t last, vec_bits flips, vec *largest) {
    vec v[4];
    TK_UNROLL
    for (int i = 0; i < 4; i++)
        v[i] = vec_load(terms + tk_min(i * VEC_REALS, last));
    if (vec_any_nan(v[0], v[1], v[2], v[3]))
        return false;
    TK_UNROLL
    for (int i = 0; i < 4; i++)
        v[i] = vec_flip_signs(vec_opaque(v[i]), flips);
    *largest = vec_max(vec_max(v[0], v[1]), vec_max(v[2], v[3]));
    return true;
}

/* Returns the largest of the terms, which must fill at least a vector. *start is set to the start
 * of the first group that has it, or for a negative direction the last. */
TK_INLINE real largest_of(const real *terms, int64_t count, vec_bits flips, real direction,
                          int64_t *start) {
    vec best = vec_splat(-INFINITY), rank = {0}, best_rank = {0};
    *start = 0;
    for (int64_t i = 0; i < count; i += GROUP, rank -= direction * (real)GROUP) {
        vec v;
        if (!(i + GROUP <= count ? largest_in_group(terms + i, GROUP - VEC_REALS, flips, &v)
                                 : largest_in_group(terms + i, count - VEC_REALS - i, flips, &v)))
            return NAN;
        best_rank = vec_select(direction > 0 ? (vec_bits)(v > best) : (vec_bits)(v >= best), rank,
                               best_rank);
        best = vec_max(best, v);
    }
    const vec largest = largest_lane(best);
    *start = (int64_t)(-direction * largest_lane(vec_select((vec_bits)(best == largest), best_rank,
                                                            vec_splat(-SCANNED_BATCH)))[0]);
    return largest[0];
}

/* Returns the position of the first term that is `wanted` or NaN, or `from_end` the last. The
 * caller knows that there is one. */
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

/* Finds the best group, and only then the position within it. The last batch slides back. */
TK_INLINE void offer_row(const tk_fold *job, bool has_position, real direction) {
    const vec_bits flips = vec_sign_bits(vec_splat((real)job->sign));
    for (int64_t next = 0; next < job->columns; next += SCANNED_BATCH) {
        const int64_t first = tk_min(next, job->columns - VEC_REALS),
                      count = tk_min(SCANNED_BATCH, job->columns - first);
        const real *terms = terms_of(job, 0) + first;
        int64_t column;
        const real best = largest_of(terms, count, flips, direction, &column);
        if (has_position) {
            const int64_t length = isnan(best) ? count : tk_min(GROUP, count);
            column = tk_clamp(column, 0, count - length);
            column += find(terms + column, length, (real)job->sign * best, direction < 0);
        }
        offer((double *)job->sums, (double *)(job->sums + job->error_offset), has_position, best,
              (double)(job->position + (first + column) * job->position_step));
    }
}

TK_INLINE void offer_lanes(double *bests, double *positions, bool has_position, vec terms, vec rows,
                           const tk_fold *job) {
    real own[2][VEC_REALS];
    vec_store(own[0], terms);
    vec_store(own[1], rows);
    TK_UNROLL
    for (int i = 0; i < VEC_REALS; i += WIDE_DOUBLES) {
        const wide term = load_wide(own[0] + i), best = (wide)bytes_load((char *)(bests + i));
        // NOLINTNEXTLINE(misc-redundant-expression)
        const bytes is_nan = (bytes)(term != term), was_nan = (bytes)(best != best);
        bytes takes_over =
            is_nan | (~was_nan & (bytes)((wide)vec_without((vec_bits)is_nan, (vec)term) >
                                         (wide)vec_without((vec_bits)was_nan, (vec)best)));
        if (has_position) { /* as in tk_takes_over */
            const wide position = (double)job->position +
                                  load_wide(own[1] + i) * (double)job->position_row_step,
                       best_position = (wide)bytes_load((char *)(positions + i));
            takes_over = (takes_over & ~was_nan) |
                         (((bytes)(term == best) | is_nan) & (bytes)(position < best_position));
            bytes_store((char *)(positions + i),
                        bytes_select(takes_over, (bytes)position, (bytes)best_position));
        }
        bytes_store((char *)(bests + i), bytes_select(takes_over, (bytes)term, (bytes)best));
    }
}

/* A few rows that share their accumulators meet in registers first, in the order of their
 * positions. The last vector of columns overlaps its neighbour. */
TK_INLINE void offer_strip(const tk_fold *job, bool has_position) {
    const vec_bits flips = vec_sign_bits(vec_splat((real)job->sign));
    const int64_t direction = job->position_row_step < 0 ? -1 : 1,
                  first = direction < 0 ? job->rows - 1 : 0;
    for (int64_t next = 0; next < job->columns; next += VEC_REALS) {
        const int64_t i = tk_min(next, job->columns - VEC_REALS);
        vec best = vec_splat(-INFINITY), row = vec_splat((real)first), best_row = row;
        vec_bits nans = {0};
        for (int64_t k = 0; k < job->rows; k++, row += (real)direction) {
            const vec term = vec_load(terms_of(job, first + k * direction) + i);
            const vec_bits is_nan = vec_is_nan(term);
            const vec v = vec_without(is_nan, vec_flip_signs(term, flips));
            if (has_position)
                best_row = vec_select(((vec_bits)(v > best) | is_nan) & ~nans, row, best_row);
            best = vec_max(v, best);
            nans |= is_nan;
        }
        best = (vec)((vec_bits)best | nans);
        double *sums = (double *)job->sums + i;
        offer_lanes(sums, sums + job->error_offset / 8, has_position, best, best_row, job);
    }
}

TK_INLINE void extreme_as(tk_fold job, bool has_position) {
    const bool has_strips = job.step == 8 && job.position_step == 0 && job.columns >= VEC_REALS;
    const bool has_whole_rows = job.step == 0 && job.columns >= VEC_REALS;
    const int64_t all_rows = job.rows;
    for (int64_t done = 0; done < all_rows; done += job.rows) {
        job.rows = has_strips && job.row_step == 0 ? tk_min(SCANNED_ROWS, all_rows - done) : 1;
        if (has_strips)
            offer_strip(&job, has_position);
        else if (has_whole_rows && has_position && job.position_step < 0)
            offer_row(&job, has_position, -1);
        else if (has_whole_rows)
            offer_row(&job, has_position, 1);
        else
            for (int64_t i = 0; i < job.columns; i++)
                offer((double *)(job.sums + i * job.step),
                      (double *)(job.sums + i * job.step + job.error_offset), has_position,
                      job.sign * terms_of(&job, 0)[i],
                      (double)(job.position + i * job.position_step));
        job.sums += job.rows * job.row_step;
        job.terms += job.rows * job.term_row_step;
        job.position += job.rows * job.position_row_step;
    }
}

static void extreme(const tk_fold *job) {
    extreme_as(*job, false);
}

static void position_of_extreme(const tk_fold *job) {
    extreme_as(*job, true);
}

const tk_reducer_kernels TK_TABLE(reducers) = {.squares = squares,
                                               .take_roots = take_roots,
                                               .extreme = extreme,
                                               .position_of_extreme = position_of_extreme};
