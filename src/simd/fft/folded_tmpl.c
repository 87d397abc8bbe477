/* Rows with a large prime factor, by the folded definition.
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
enum {
    BLOCK = VEC_REGISTERS == 32 ? 4 : 3,
    LARGE_BLOCK = TK_IS_FALLBACK ? 3 : 6,
    MOST_PAIRS = TK_LONGEST_FOLDED / 2
};

/* The terms of one line, or of a vector of lines. Any beyond h are never used. */
typedef vec term_row[MOST_PAIRS + 1];

/* One folded transform. */
typedef struct folded {
    int64_t length;
    /* The term for j = 1. A complex line's other terms are one term_row after its first. */
    const char *terms;
    int64_t term_step;
    char *dst;  /* of bin 0, which is left to the caller */
    vec first;  /* x[0], in every pair */
    vec factor; /* for the results */
    vec turn;
} folded;

/* ---- The sums ---- */

TK_INLINE const char *add_term(const char *table, const char *term, two_vectors *sums, int count,
                               bool is_real) {
    const vec a = vec_load_pair((const real *)term),
              b = is_real ? a : vec_load_pair((const real *)(term + sizeof(term_row)));
    TK_UNROLL
    for (int i = 0; i < count; i++, table += VEC_BYTES) {
        const vec roots = is_real ? vec_load(table) : vec_opaque(vec_load(table));
        sums[i].first = vec_multiply_add(roots, a, sums[i].first);
        sums[i].second = vec_multiply_add(roots, b, sums[i].second);
    }
    return table;
}

/* Adds all the terms to `count` vectors of even and odd sums, and returns the next block's table.
 */
TK_INLINE const char *add_terms(folded f, const char *table, two_vectors *even, two_vectors *odd,
                                int count, bool is_real) {
    const char *term = f.terms, *const last = term + ((f.length >> 1) - 1) * f.term_step;
    do {
        table = add_term(table, term, even, count, is_real);
        table = add_term(table, term + f.term_step, odd, count, is_real);
        term += 2 * f.term_step;
        TK_HIDE_VALUES(table, term);
    } while (term < last);
    return term == last ? add_term(table, term, even, count, is_real) : table;
}

/* The same where the block is a whole line. That has a term for each bin, so only the last vector's
 * worth is in doubt, and the loop can be written out. */
TK_INLINE const char *add_few_terms(folded f, const char *table, two_vectors *even,
                                    two_vectors *odd, int count, bool is_real) {
    const char *term = f.terms;
    TK_HIDE_VALUE(term); /* or gcc takes the terms from registers, by shuffles that cost more */
    TK_UNROLL
    for (int j = 0; j < count * VEC_PAIRS; j++, term += f.term_step) {
        if (j > (count - 1) * VEC_PAIRS && j == f.length >> 1)
            break;
        table = add_term(table, term, j % 2 ? odd : even, count, is_real);
    }
    return table;
}

/* `count` vectors of bins from bin k on, and their mirror images. Returns the next block's table.
 * Complex terms are too much work for more than two vectors to gain by add_few_terms. */
TK_INLINE const char *find_block(folded f, const char *table, int64_t k, int count, bool is_real,
                                 bool is_whole_line) {
    const int64_t pairs = f.length >> 1;
    two_vectors even[LARGE_BLOCK], odd[LARGE_BLOCK];
    TK_UNROLL
    for (int i = 0; i < count; i++)
        even[i] = odd[i] = (two_vectors){{0}, {0}};
    table = is_whole_line && (is_real || count <= 2)
                ? add_few_terms(f, table, even, odd, count, is_real)
                : add_terms(f, table, even, odd, count, is_real);
    const vec first = f.first * f.factor, turn = f.turn * f.factor;
    TK_UNROLL
    for (int i = 0; i < count; i++, k += VEC_PAIRS) {
        const int64_t last = pairs + 1 - VEC_PAIRS, bin = i + 1 < count   ? k
                                                          : is_whole_line ? last
                                                                          : tk_min(k, last);
        two_vectors sums = {even[i].first + odd[i].first, even[i].second + odd[i].second};
        if (is_real) {
            vec_store(f.dst + bin * PAIR_BYTES, vec_multiply_add(sums.first, f.factor, first));
            continue;
        }
        vec_exchange_parts(&sums.first, &sums.second);
        vec own, image;
        add_and_subtract(vec_multiply_add(sums.first, f.factor, first), turn, sums.second, &own,
                         &image);
        vec_store(f.dst + bin * PAIR_BYTES, own);
        vec_store(f.dst + (f.length + 1 - VEC_PAIRS - bin) * PAIR_BYTES, vec_reverse_pairs(image));
    }
    return table;
}

TK_INLINE int64_t vectors_of_bins(int64_t length) {
    return (int64_t)((uint64_t)(length + VEC_REALS - 3) / VEC_REALS);
}

TK_INLINE void find_bins(folded f, const char *table, bool is_real) {
    int64_t k = 1, left = vectors_of_bins(f.length);
    const int most =
        tk_has_large_blocks(is_real, (f.length >> 1) * left * VEC_BYTES) ? LARGE_BLOCK : BLOCK;
    do {
        const int64_t count = tk_folded_block(left, most);
        TK_UNROLL
        for (int known = 1; known <= LARGE_BLOCK; known++)
            if (count == known && (is_real || known <= BLOCK))
                table = find_block(f, table, k, known, is_real, false);
        k += count * VEC_PAIRS;
        left -= count;
    } while (left > 0);
}

/* These two take a folded transform field by field, so that it stays in registers. */
static __attribute__((noinline)) void find_complex_bins(const char *table, int64_t length,
                                                        const void *terms, int64_t term_step,
                                                        char *dst, vec first, vec factor,
                                                        vec turn) {
    find_bins((folded){length, terms, term_step, dst, first, factor, turn}, table, false);
}

static __attribute__((noinline)) void find_real_bins(const char *table, int64_t length,
                                                     const void *terms, int64_t term_step,
                                                     void *dst, vec first, vec factor) {
    find_bins((folded){length, terms, term_step, dst, first, .factor = factor}, table, true);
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

/* Makes vector i of both rows of terms, and returns its s. The compiler would load `a` for each of
 * its three uses, and that load is never aligned. */
TK_INLINE vec fold_points(term_row terms[2], const char *src, int64_t n, int64_t i) {
    const vec a = vec_opaque(vec_load(src + PAIR_BYTES + i * VEC_BYTES)),
              b = vec_reverse_pairs(vec_load(src + n * PAIR_BYTES - (i + 1) * VEC_BYTES));
    const two_vectors both = term_of(a, b);
    terms[0][i] = both.first;
    terms[1][i] = both.second;
    return a + b;
}

/* The last vector of terms reaches beyond h, and only the lanes before that count towards bin 0.
 * `vectors` is how many vectors of bins a short line has, and 0 for any line. */
TK_INLINE void fold_complex_line(const tk_line_job *job, int64_t n, const char *src, char *dst,
                                 real scale, int vectors) {
    term_row terms[2];
    const int64_t count = vectors > 0 ? vectors : vectors_of_bins(n);
    vec total = vec_splat(-(real)0), sum = total;
    TK_UNROLL
    for (int i = 0; i < vectors; i++) {
        total += sum;
        sum = fold_points(terms, src, n, i);
    }
    for (int64_t i = vectors; i < count; i++) {
        total += sum;
        sum = fold_points(terms, src, n, i);
    }
    total += vec_where(vec_first_lanes(n - 1 - (count - 1) * VEC_REALS), sum);
    const folded f = {n,
                      (char *)terms,
                      PAIR_BYTES,
                      dst,
                      vec_load_pair((const real *)src),
                      vec_splat(scale),
                      job->conjugates ? turn_of(1) : turn_of(-1)};
    if (vectors > 0)
        (void)find_block(f, job->tables.twiddles, 1, vectors, false, true);
    else
        find_complex_bins(job->tables.twiddles, n, terms, PAIR_BYTES, dst, f.first, f.factor,
                          f.turn);
    const vec dc = (f.first + add_pairs(total)) * f.factor;
    memcpy(dst, &dc, PAIR_BYTES);
}

/* An even real line is a complex one of half the length, which is not scaled. */
static __attribute__((noinline)) void fold_pairs(const tk_line_job *job, const char *src,
                                                 char *dst) {
    fold_complex_line(job, job->tables.length / 2, src, dst, 1, 0);
}

TK_INLINE void from_odd_reals(const tk_line_job *job, const real *src, real *dst, int vectors) {
    const int64_t n = job->tables.length,
                  count = ((vectors > 0 ? vectors : vectors_of_bins(n)) + 1) >> 1;
    term_row terms;
    vec total = vec_splat(-(real)0), sum = total;
    for (int64_t i = 0; i < count; i++) {
        const vec a = vec_opaque(vec_load(src + 1 + i * VEC_REALS)),
                  b = vec_reverse(vec_load(src + n - (i + 1) * VEC_REALS));
        total += sum;
        sum = a + b;
        vec_zip(sum, b - a, &terms[2 * i], &terms[2 * i + 1]);
    }
    total += vec_where(vec_first_lanes((n >> 1) - (count - 1) * VEC_REALS), sum);
    const folded f = {n,
                      (char *)terms,
                      PAIR_BYTES,
                      (char *)dst,
                      vec_blend_parts(vec_splat(src[0]), (vec){0}),
                      .factor = vec_of(&job->scale)};
    if (vectors > 0)
        (void)find_block(f, job->tables.twiddles, 1, vectors, true, true);
    else
        find_real_bins(job->tables.twiddles, n, terms, PAIR_BYTES, dst, f.first, f.factor);
    total = add_pairs(total);
    dst[0] =
        (f.first[0] + (total[0] + total[1])) * f.factor[0] * *(const real *)&job->dc_nyquist_weight;
    dst[1] = 0;
}

/* Bins are terms as they are. Their two sums give x[j] and x[-j], as a difference and a sum. */
static void to_odd_reals(const tk_line_job *job, const real *src, real *dst) {
    const int64_t n = job->tables.length;
    const real half_dc = src[0] * *(const real *)&job->dc_nyquist_weight / 2,
               factor = 2 * *(const real *)&job->scale;
    term_row sums;
    find_real_bins(job->tables.twiddles, n, src + 2, PAIR_BYTES, sums, vec_pair(half_dc, 0),
                   vec_splat(factor));
    vec total = {0};
    int64_t at = 2;
    for (; at + VEC_REALS <= n + 1; at += VEC_REALS)
        total += vec_load(src + at);
    total += vec_where(~vec_first_lanes(at + VEC_REALS - n - 1), vec_load(src + n + 1 - VEC_REALS));
    *(real *)sums = (half_dc + add_pairs(total)[0]) * factor;
    hartley_row(dst, (const real *)sums, n / 2 + 1, job->conjugates ? 1 : -1, 1);
}

TK_INLINE void folded_line(const tk_line_job *job, const char *src, char *dst, tk_line_kind kind,
                           int vectors) {
    const int64_t n = job->tables.length;
    if (kind == TK_C2C) {
        fold_complex_line(job, n, src, dst, *(const real *)&job->scale, vectors);
    } else if (kind == TK_R2C && (vectors > 0 || n % 2)) {
        from_odd_reals(job, (const real *)src, (real *)dst, vectors);
    } else if (n % 2) {
        to_odd_reals(job, (const real *)src, (real *)dst);
    } else if (kind == TK_R2C) {
        fold_pairs(job, src, dst);
        untangle_range(job, dst, dst, 1, n / 4 + 1, false);
        untangle_dc_and_nyquist(job, dst, dst, false);
    } else {
        untangle_dc_and_nyquist(job, src, dst, true);
        untangle_range(job, src, dst, 1, n / 4 + 1, true);
        fold_pairs(job, dst, dst);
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
    term_row terms[2];
    /* The transform of a conjugate is the conjugate of the inverse transform. */
    const vec factor = vec_pair(1, conjugates ? -1 : 1),
              turn = conjugates ? turn_of(1) : turn_of(-1);
    for (int64_t first = 0; first < count; first += VEC_PAIRS) {
        const int64_t at = first * PAIR_BYTES;
        vec total = vec_load(src + at);
        for (int64_t j = 1; j <= n / 2; j++) {
            const vec a = vec_opaque(vec_load(src + at + j * level.leg)),
                      b = load_leg(&level, src, at, n - j);
            const two_vectors both = term_of(a, b);
            terms[0][j - 1] = both.first;
            terms[1][j - 1] = both.second;
            total += a + b;
        }
        total *= factor;
        for (int64_t i = 0; i < tk_min(count - first, VEC_PAIRS); i++) {
            char *bins = dst + level.offsets[first + i];
            find_complex_bins(level.twiddles, n, (const char *)terms + i * PAIR_BYTES, VEC_BYTES,
                              bins, vec_load_pair((const real *)(src + at) + 2 * i), factor, turn);
            memcpy(bins, (const char *)&total + i * PAIR_BYTES, PAIR_BYTES);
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
    for (int64_t first = 0; first < count; first += VEC_REALS) {
        const int64_t at = first * REAL_BYTES;
        vec total = vec_load(src + at);
        for (int64_t j = 1; j <= n / 2; j++) {
            const vec a = vec_opaque(vec_load(src + at + j * level.leg)),
                      b = load_leg(&level, src, at, n - j);
            vec_zip(a + b, b - a, &terms[j - 1].first, &terms[j - 1].second);
            total += a + b;
        }
        for (int64_t i = 0; i < tk_min(count - first, VEC_REALS); i++) {
            char *bins = dst + level.offsets[first + i];
            find_real_bins(level.twiddles, n, (const char *)terms + i * PAIR_BYTES, sizeof *terms,
                           bins, vec_pair(((const real *)src)[first + i], 0), vec_splat(2));
            memcpy(bins, (const real[]){2 * total[i], 0}, PAIR_BYTES);
        }
    }
    for (int64_t i = 0; i < count; i++)
        slide_last_vector(dst + level.offsets[i], n / 2 + 1);
}

/* ---- Kernels ---- */

TK_INLINE tensork_status run_lines(const tk_line_job *job, const char *src, char *dst,
                                   tk_line_kind kind, int vectors) {
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        folded_line(job, src, dst, kind, vectors);
        if (__builtin_expect(--left == 0, 1))
            return TENSORK_OK;
        TK_HIDE_VALUE(job); /* or gcc prepares for many lines, at the cost of one */
    }
}

#define DEFINE(name, kind, vectors)                                                                \
    static tensork_status name(const void *job, const char *src, char *dst, char *scratch) {       \
        (void)scratch;                                                                             \
        return run_lines(job, src, dst, kind, vectors);                                            \
    }

DEFINE(folded_c2c, TK_C2C, 0)
DEFINE(folded_r2c, TK_R2C, 0)
DEFINE(folded_c2r, TK_C2R, 0)

/* On narrower vectors, other kernels take lines as short as these. */
#if VEC_BYTES == 64
#define SHORT_LINES(F) F(1) F(2) F(3) F(4)
#elif VEC_BYTES / TK_REAL_BYTES == 8
#define SHORT_LINES(F) F(1) F(2) F(3)
#else
#define SHORT_LINES(F)
#endif

#define DEFINE_SHORT(vectors)                                                                      \
    DEFINE(short_c2c_##vectors, TK_C2C, vectors) DEFINE(short_r2c_##vectors, TK_R2C, vectors)
#define SHORT_ENTRY(vectors) {short_c2c_##vectors, short_r2c_##vectors, folded_c2r},

SHORT_LINES(DEFINE_SHORT)

const tk_folded_kernels TK_TABLE(folded) = {
    .lines = {{folded_c2c, folded_r2c, folded_c2r}, SHORT_LINES(SHORT_ENTRY)},
    .head = folded_head,
    .real_head = folded_real_head,
    .most_in_block = {BLOCK, LARGE_BLOCK}};
