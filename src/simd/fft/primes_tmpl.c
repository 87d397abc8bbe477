/* Rows with a large prime factor: by the folded definition, and by Rader's algorithm.
 *
 * Let n = 2 h + 1, and take points j and -j together, as s = x[j] + x[-j] and d = x[j] - x[-j].
 * With the sums over j from 1 to h, and the angle 2 pi j k / n,
 *
 *     X[k], X[-k]  =  x[0] + sum of s cos  -+  i sum of d sin
 *
 * So bins k and -k share all their products, and the whole takes a quarter of the definition's. The
 * table has pairs (cos, sin). A *term* is a pair too, which is loaded into every lane:
 *
 *     (re s, im d) gives the two sums in the real parts of those bins, and (im s, re d) the others.
 *
 * A real line needs only one term, (s, -d), whose sums are the two parts of X[k]. */
#include "simd/fft/large_radix.h"
#include "simd/fft/untangle.h"

/* Even and odd terms have sums of their own, which hides latency and lessens the error. */
enum { BLOCK = VEC_REGISTERS == 32 ? 4 : 3, MOST_PAIRS = TK_LONGEST_FOLDED / 2 };

/* One folded transform. */
typedef struct folded {
    vec first;  /* x[0], in every pair */
    vec factor; /* for the results */
    vec turn;
    const char *table;
    int64_t length;
    const char *terms[2]; /* the terms for j = 1; a real line uses only terms[0] */
    int64_t term_step;
    char *dst; /* of bin 0, which is left to the caller */
} folded;

/* ---- The sums ---- */

TK_INLINE const char *add_term(const folded *f, const char *table, int64_t at, two_vectors *sums,
                               int count, bool is_real) {
    const vec a = vec_load_pair((const real *)(f->terms[0] + at)),
              b = is_real ? a : vec_load_pair((const real *)(f->terms[1] + at));
    TK_UNROLL
    for (int i = 0; i < count; i++, table += VEC_BYTES) {
        const vec roots = is_real ? vec_load(table) : vec_opaque(vec_load(table));
        sums[i].first = vec_multiply_add(roots, a, sums[i].first);
        sums[i].second = vec_multiply_add(roots, b, sums[i].second);
    }
    return table;
}

/* `count` vectors of bins from bin k on, and their mirror images. Returns the next block's table.
 */
TK_INLINE const char *find_block(const folded *f, const char *table, int64_t k, int count,
                                 bool is_real) {
    const int64_t n = f->length, pairs = n / 2, step = f->term_step;
    two_vectors even[BLOCK], odd[BLOCK];
    TK_UNROLL
    for (int i = 0; i < count; i++)
        even[i] = odd[i] = (two_vectors){{0}, {0}};
    int64_t at = 0;
    for (; at < (pairs - 1) * step; at += 2 * step)
        table = add_term(f, add_term(f, table, at, even, count, is_real), at + step, odd, count,
                         is_real);
    if (pairs % 2)
        table = add_term(f, table, at, even, count, is_real);
    TK_UNROLL
    for (int i = 0; i < count; i++) {
        const int64_t bin = tk_min(k + i * VEC_PAIRS, pairs + 1 - VEC_PAIRS);
        two_vectors sums = {even[i].first + odd[i].first, even[i].second + odd[i].second};
        if (is_real) {
            vec_store(f->dst + bin * PAIR_BYTES, (f->first + sums.first) * f->factor);
            continue;
        }
        vec_exchange_parts(&sums.first, &sums.second);
        vec own, image;
        add_and_subtract(f->first + sums.first, f->turn, sums.second, &own, &image);
        vec_store(f->dst + bin * PAIR_BYTES, own * f->factor);
        vec_store(f->dst + (n + 1 - VEC_PAIRS - bin) * PAIR_BYTES,
                  vec_reverse_pairs(image * f->factor));
    }
    return table;
}

TK_INLINE void find_bins_as(const folded *f, bool is_real) {
    const char *table = f->table;
    int64_t k = 1, left = (f->length / 2 + VEC_PAIRS - 1) / VEC_PAIRS;
    for (; left >= BLOCK; left -= BLOCK, k += BLOCK * VEC_PAIRS)
        table = find_block(f, table, k, BLOCK, is_real);
    TK_UNROLL
    for (int count = 1; count < BLOCK; count++)
        if (left == count)
            (void)find_block(f, table, k, count, is_real);
}

static __attribute__((noinline)) void find_complex_bins(const folded *restrict f) {
    find_bins_as(f, false);
}

static __attribute__((noinline)) void find_real_bins(const folded *restrict f) {
    find_bins_as(f, true);
}

/* ---- Whole lines ---- */

/* Returns the sum of a vector's pairs, in each of them. */
TK_INLINE vec add_pairs(vec v) {
#if VEC_BYTES / TK_REAL_BYTES > 8
    v += VEC_PICK(v, v, FLIPPED_BITS, 8);
#endif
#if VEC_BYTES / TK_REAL_BYTES > 4
    v += VEC_PICK(v, v, FLIPPED_BITS, 4);
#endif
#if VEC_BYTES / TK_REAL_BYTES > 2
    v += VEC_PICK(v, v, FLIPPED_BITS, 2);
#endif
    return v;
}

/* Terms beyond h are folded too, and never used. */
typedef vec term_row[MOST_PAIRS / VEC_PAIRS + 3];

static void complex_line(const tk_line_job *job, int64_t n, const char *src, char *dst,
                         real scale) {
    term_row terms[2];
    vec total = {0};
    for (int64_t j = 0; j < n / 2; j += VEC_PAIRS) {
        const vec a = vec_load(src + (j + 1) * PAIR_BYTES),
                  b = vec_reverse_pairs(vec_load(src + (n - j - VEC_PAIRS) * PAIR_BYTES));
        const two_vectors term = term_of(a + b, a - b);
        terms[0][j / VEC_PAIRS] = term.first;
        terms[1][j / VEC_PAIRS] = term.second;
        total += vec_where(vec_first_lanes(n - 1 - 2 * j), a + b);
    }
    const folded f = {.first = vec_load_pair((const real *)src),
                      .factor = vec_splat(scale),
                      .turn = job->conjugates ? turn_of(1) : turn_of(-1),
                      .table = job->tables.twiddles,
                      .length = n,
                      .terms = {(char *)terms[0], (char *)terms[1]},
                      .term_step = PAIR_BYTES,
                      .dst = dst};
    find_complex_bins(&f);
    vec_store_some(dst, (f.first + add_pairs(total)) * scale, 2);
}

static void from_odd_reals(const tk_line_job *job, const real *src, real *dst) {
    const int64_t n = job->tables.length;
    term_row terms;
    vec total = {0};
    for (int64_t j = 0; j < n / 2; j += VEC_REALS) {
        const vec a = vec_load(src + j + 1), b = vec_reverse(vec_load(src + n - j - VEC_REALS));
        vec_zip(a + b, b - a, &terms[j / VEC_PAIRS], &terms[j / VEC_PAIRS + 1]);
        total += vec_where(vec_first_lanes(n / 2 - j), a + b);
    }
    const real first = src[0];
    find_real_bins(&(folded){.first = vec_pair(first, 0),
                             .factor = vec_of(&job->scale),
                             .table = job->tables.twiddles,
                             .length = n,
                             .terms = {(char *)terms},
                             .term_step = PAIR_BYTES,
                             .dst = (char *)dst});
    total = add_pairs(total);
    dst[0] = (first + (total[0] + total[1])) * *(const real *)&job->scale *
             *(const real *)&job->dc_nyquist_weight;
    dst[1] = 0;
}

/* Bins are terms as they are. Their two sums give x[j] and x[-j], as a difference and a sum. */
static void to_odd_reals(const tk_line_job *job, const real *src, real *dst) {
    const int64_t n = job->tables.length;
    const real half_dc = src[0] * *(const real *)&job->dc_nyquist_weight / 2,
               factor = 2 * *(const real *)&job->scale;
    term_row sums;
    find_real_bins(&(folded){.first = vec_pair(half_dc, 0),
                             .factor = vec_splat(factor),
                             .table = job->tables.twiddles,
                             .length = n,
                             .terms = {(const char *)(src + 2)},
                             .term_step = PAIR_BYTES,
                             .dst = (char *)sums});
    vec total = {0};
    int64_t at = 2;
    for (; at + VEC_REALS <= n + 1; at += VEC_REALS)
        total += vec_load(src + at);
    total += vec_where(~vec_first_lanes(at + VEC_REALS - n - 1), vec_load(src + n + 1 - VEC_REALS));
    *(real *)sums = (half_dc + add_pairs(total)[0]) * factor;
    hartley_row(dst, (const real *)sums, n / 2 + 1, job->conjugates ? 1 : -1, 1);
}

TK_INLINE void folded_line(const tk_line_job *job, const char *src, char *dst, tk_line_kind kind) {
    const int64_t n = job->tables.length;
    if (kind == TK_C2C) {
        complex_line(job, n, src, dst, *(const real *)&job->scale);
    } else if (n % 2) {
        (kind == TK_R2C ? from_odd_reals : to_odd_reals)(job, (const real *)src, (real *)dst);
    } else if (kind == TK_R2C) {
        complex_line(job, n / 2, src, dst, 1);
        untangle_range(job, dst, dst, 1, n / 4 + 1, false);
        untangle_dc_and_nyquist(job, dst, dst, false);
    } else {
        untangle_dc_and_nyquist(job, src, dst, true);
        untangle_range(job, src, dst, 1, n / 4 + 1, true);
        complex_line(job, n / 2, dst, dst, 1);
    }
}

/* ---- As a head. Neighbouring butterflies are folded together, a vector of them at a time. ---- */

/* The last vector of a butterfly's results slides back; see lines.h. */
TK_INLINE void slide_last_vector(char *results, int64_t count) {
    vec_store(results + (count - 1) / VEC_PAIRS * VEC_BYTES,
              vec_load(results + count * PAIR_BYTES - VEC_BYTES));
}

/* A vector may reach into the next leg, but not past the last. */
TK_INLINE vec load_leg(const tk_level *level, const char *src, int64_t at, int64_t leg) {
    const int64_t start = at + leg * level->leg, left = level->radix * level->leg - start;
    return left >= VEC_BYTES ? vec_load(src + start) : (vec)bytes_load_part(src + start, left);
}

static void folded_head(const tk_level *given, const char *src, char *dst, bool conjugates,
                        uintptr_t ahead) {
    (void)ahead;
    const tk_level level = *given;
    const int64_t n = level.radix, count = level.leg / PAIR_BYTES;
    two_vectors terms[MOST_PAIRS];
    /* The transform of a conjugate is the conjugate of the inverse transform. */
    folded f = {.factor = vec_pair(1, conjugates ? -1 : 1),
                .turn = conjugates ? turn_of(1) : turn_of(-1),
                .table = level.twiddles,
                .length = n,
                .term_step = sizeof *terms};
    for (int64_t first = 0; first < count; first += VEC_PAIRS) {
        const int64_t at = first * PAIR_BYTES;
        vec total = vec_load(src + at);
        for (int64_t j = 1; j <= n / 2; j++) {
            const vec a = vec_load(src + at + j * level.leg), b = load_leg(&level, src, at, n - j);
            terms[j - 1] = term_of(a + b, a - b);
            total += a + b;
        }
        total *= f.factor;
        for (int64_t i = 0; i < tk_min(count - first, VEC_PAIRS); i++) {
            f.first = vec_load_pair((const real *)(src + at) + 2 * i);
            f.terms[0] = (const char *)&terms->first + i * PAIR_BYTES;
            f.terms[1] = (const char *)&terms->second + i * PAIR_BYTES;
            f.dst = dst + level.offsets[first + i];
            find_complex_bins(&f);
            memcpy(f.dst, (const char *)&total + i * PAIR_BYTES, PAIR_BYTES);
        }
    }
    for (int64_t i = 0; i < count; i++)
        slide_last_vector(dst + level.offsets[i], n);
}

static void folded_real_head(const tk_level *given, const char *src, char *dst, bool conjugates,
                             uintptr_t ahead) {
    (void)conjugates;
    (void)ahead;
    const tk_level level = *given;
    const int64_t n = level.radix, count = level.leg / REAL_BYTES;
    two_vectors terms[MOST_PAIRS];
    folded f = {
        .factor = vec_splat(2), .table = level.twiddles, .length = n, .term_step = sizeof *terms};
    for (int64_t first = 0; first < count; first += VEC_REALS) {
        const int64_t at = first * REAL_BYTES;
        vec total = vec_load(src + at);
        for (int64_t j = 1; j <= n / 2; j++) {
            const vec a = vec_load(src + at + j * level.leg), b = load_leg(&level, src, at, n - j);
            vec_zip(a + b, b - a, &terms[j - 1].first, &terms[j - 1].second);
            total += a + b;
        }
        for (int64_t i = 0; i < tk_min(count - first, VEC_REALS); i++) {
            f.first = vec_pair(((const real *)src)[first + i], 0);
            f.terms[0] = (const char *)terms + i * PAIR_BYTES;
            f.dst = dst + level.offsets[first + i];
            find_real_bins(&f);
            memcpy(f.dst, (const real[]){2 * total[i], 0}, PAIR_BYTES);
        }
    }
    for (int64_t i = 0; i < count; i++)
        slide_last_vector(dst + level.offsets[i], n / 2 + 1);
}

/* ---- Rader's algorithm ---- */

/* A pair as one value, so that it is moved by one instruction. */
typedef real pair __attribute__((vector_size(PAIR_BYTES), aligned(REAL_BYTES), may_alias));

TK_INLINE pair point_at(const real *src, int64_t j, pair signs, tk_line_kind kind) {
    if (kind == TK_R2C)
        return (pair){src[j], 0};
    return ((const pair *)src)[j] * signs;
}

/* Leaves point j of the reordered line in row[j], and returns point 0. A positive sign conjugates.
 */
TK_INLINE pair take_points(const tk_line_job *job, pair *row, const real *src, tk_line_kind kind) {
    const int64_t n = job->tables.length;
    const int32_t *points = job->tables.rader->points;
    const pair *pairs = (const pair *)src, signs = {1, job->conjugates ? -1 : 1};
    if (kind == TK_C2R) { /* the second half of the powers are the first half's negatives */
        for (int64_t j = 0; j < n / 2; j++) {
            const bool is_image = points[j] > n / 2;
            const pair bin = pairs[is_image ? n - points[j] : points[j]] * signs;
            row[is_image ? j + n / 2 : j] = bin;
            row[is_image ? j : j + n / 2] = bin * (pair){1, -1};
        }
        return (pair){src[0] * *(const real *)&job->dc_nyquist_weight, 0};
    }
    TK_UNROLL_BY_4
    for (int64_t j = 0; j < n - 1; j++)
        row[j] = point_at(src, points[j], signs, kind);
    return point_at(src, 0, signs, kind);
}

TK_INLINE void put_bins(const tk_line_job *job, real *dst, const pair *row, pair total,
                        tk_line_kind kind) {
    const int64_t n = job->tables.length;
    const int32_t *bins = job->tables.rader->bins;
    const pair scale = *(const pair *)&job->scale;
    const int64_t count = kind == TK_R2C ? n / 2 + 1 : n;
    TK_UNROLL_BY_4
    for (int64_t k = 1; k < count; k++) {
        if (kind == TK_C2R)
            dst[k] = *(const real *)&row[bins[k - 1]] * scale[0];
        else
            ((pair *)dst)[k] = row[bins[k - 1]] * scale;
    }
    dst[0] = total[0] * scale[0] * (kind == TK_R2C ? *(const real *)&job->dc_nyquist_weight : 1);
    if (kind != TK_C2R)
        dst[1] = kind == TK_R2C ? 0 : total[1] * scale[1];
}

/* The second transform is a forward one too, which only reverses the order of its results. */
TK_INLINE void rader_line(const tk_line_job *job, const char *src, char *dst, char *scratch,
                          tk_line_kind kind) {
    const tk_rader_tables *t = job->tables.rader;
    char *row = scratch, *spectrum = row + t->row_bytes, *rest = spectrum + t->row_bytes;
    const int64_t size = (job->tables.length - 1) * PAIR_BYTES;
    const pair first = take_points(job, (pair *)row, (const real *)src, kind);
    vec_store(spectrum + size - size % VEC_BYTES,
              (vec){0}); /* the last vector is multiplied whole */
    (void)t->transform(&t->job, row, spectrum, rest);
    const pair total = first + *(const pair *)spectrum;
    for (int64_t at = 0; at < size; at += VEC_BYTES)
        vec_store(spectrum + at, vec_complex_multiply(vec_load(spectrum + at),
                                                      vec_opaque(vec_load(t->filter + at))));
    vec_store(spectrum,
              vec_load(spectrum) + vec_where(vec_first_lanes(2), vec_pair(first[0], first[1])));
    (void)t->transform(&t->job, spectrum, row, rest);
    put_bins(job, (real *)dst, (const pair *)row, total, kind);
}

/* ---- Kernels ---- */

TK_INLINE tensork_status run_lines(const tk_line_job *job, const char *src, char *dst,
                                   char *scratch, tk_line_kind kind, bool is_folded) {
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        if (is_folded)
            folded_line(job, src, dst, kind);
        else
            rader_line(job, src, dst, scratch, kind);
        if (--left == 0)
            return TENSORK_OK;
    }
}

#define DEFINE(name, kind, is_folded)                                                              \
    static tensork_status name(const void *job, const char *src, char *dst, char *scratch) {       \
        return run_lines(job, src, dst, scratch, kind, is_folded);                                 \
    }

DEFINE(folded_c2c, TK_C2C, true)
DEFINE(folded_r2c, TK_R2C, true)
DEFINE(folded_c2r, TK_C2R, true)
DEFINE(rader_c2c, TK_C2C, false)
DEFINE(rader_r2c, TK_R2C, false)
DEFINE(rader_c2r, TK_C2R, false)

const tk_prime_kernels TK_TABLE(primes) = {.folded = {folded_c2c, folded_r2c, folded_c2r},
                                           .folded_head = folded_head,
                                           .folded_real_head = folded_real_head,
                                           .by_rader = {rader_c2c, rader_r2c, rader_c2r},
                                           .folded_vectors = BLOCK};
