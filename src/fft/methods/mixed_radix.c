/* Complex columns by Cooley and Tukey's algorithm, with decimation in frequency.
 *
 * A level of butterflies turns a *band* of rows into `radix` shorter bands. The first level reads
 * src and writes scratch, later ones work in place there, and the last writes each bin to its row
 * of dst. So nothing is ever copied or reordered. A large prime factor has a DFT of its own instead
 * of the last level. */
#include "fft/methods/methods.h"

enum {
    CACHED_BYTES = 16 * TK_KIB, /* larger sets of bands are finished one band at a time */
    CACHE_WAYS = 8,
    ROWS_PER_WAY = 64
};

typedef struct level {
    int32_t radix;
    int64_t count; /* of butterflies in a band, and so of rows in the next level's bands */
    tk_twiddles twiddles;
    const char *roots;
} level;

typedef struct mixed_radix {
    tk_dft dft;
    const tk_dft *prime; /* or NULL */
    int32_t level_count;
    level levels[];
} mixed_radix;

/* ---- Running ---- */

typedef struct walk {
    const mixed_radix *self;
    const tk_dft_job *job;
    char *memory; /* for the prime */
    tk_butterflies butterflies;
} walk;

/* Sibling bands in scratch. Bin k of band b belongs at dst.first + b dst_step + k dst.pitch. */
typedef struct bands {
    tk_rows rows;
    int64_t count, step;
    tk_rows dst;
    int64_t dst_step;
} bands;

static void run_level(walk *w, const level *l, int64_t count, int64_t band_count) {
    tk_butterflies *butterflies = &w->butterflies;
    butterflies->count = count;
    butterflies->bands = band_count;
    butterflies->twiddles = l->twiddles.by_sign[butterflies->sign > 0];
    butterflies->roots = l->roots;
    butterflies->radix = l->radix;
    w->self->dft.kernels.butterflies->columns(butterflies);
}

static bands one_of(const bands *all, int64_t index) {
    bands one = *all;
    one.rows.first += index * all->step;
    one.dst.first += index * all->dst_step;
    one.count = 1;
    return one;
}

/* Returns the shorter bands into which a level turns one band. */
static bands parts_of(const bands *band, const level *l) {
    return (bands){band->rows,
                   l->radix,
                   l->count * band->rows.pitch,
                   {band->dst.first, l->radix * band->dst.pitch},
                   band->dst.pitch};
}

static void run_last_level(walk *w, const level *l, const bands *b, const bands *parents) {
    w->butterflies.src = (tk_legs){b->rows.first, b->rows.pitch, b->step, parents->step};
    w->butterflies.dst = (tk_legs){b->dst.first, b->dst.pitch, b->dst_step, parents->dst_step};
    run_level(w, l, b->count, parents->count);
}

static void run_one_by_one(const tk_dft *dft, const tk_dft_job *job, const bands *b, char *memory) {
    for (int64_t i = 0; i < b->count; i++) {
        const bands one = one_of(b, i);
        tk_dft_job step = tk_step_of(job, one.dst, one.rows, memory);
        step.scale = job->scale;
        dft->run(dft, &step);
    }
}

/* Runs level l and all after it. */
static void finish(walk *w, const level *l, const bands *b) {
    if (l == w->self->levels + w->self->level_count) {
        assert(w->self->prime);
        run_one_by_one(w->self->prime, w->job, b, w->memory);
    } else if (l->count == 1) {
        run_last_level(w, l, b, &(bands){.count = 1});
    } else if (b->count > 1 &&
               b->count * l->radix * l->count * w->butterflies.row_bytes > CACHED_BYTES) {
        for (int64_t i = 0; i < b->count; i++) {
            const bands one = one_of(b, i);
            finish(w, l, &one);
        }
    } else {
        w->butterflies.src = w->butterflies.dst =
            (tk_legs){b->rows.first, l->count * b->rows.pitch, b->rows.pitch, b->step};
        run_level(w, l, l->count, b->count);
        const bool next_is_last =
            !w->self->prime && l + 2 == w->self->levels + w->self->level_count;
        for (int64_t i = 0; i < (next_is_last ? 1 : b->count); i++) {
            const bands one = one_of(b, i), parts = parts_of(&one, l);
            if (next_is_last)
                run_last_level(w, l + 1, &parts, b);
            else
                finish(w, l + 1, &parts);
        }
    }
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    walk w;
    w.self = (const mixed_radix *)dft;
    w.job = job;
    w.butterflies.row_bytes = job->lines * dft->width;
    w.butterflies.scale = job->scale;
    w.butterflies.sign = job->sign;
    w.butterflies.ahead = job->ahead;
    w.memory = job->memory + (dft->length + w.self->levels->radix) * w.butterflies.row_bytes;
    const level *first = w.self->levels;
    const int64_t row_bytes = w.butterflies.row_bytes;
    if (first->count == 1) {
        w.butterflies.src = (tk_legs){job->src.first, job->src.pitch, 0, 0};
        w.butterflies.dst = (tk_legs){job->dst.first, job->dst.pitch, 0, 0};
        run_level(&w, first, 1, 1);
        return;
    }
    const bands whole = {.rows = job->src, .count = 1, .dst = job->dst};
    /* A spare row after each band keeps the legs in different cache sets. */
    bands parts = parts_of(&whole, first);
    parts.rows = (tk_rows){job->memory, row_bytes};
    parts.step = (first->count | 1) * row_bytes;
    w.butterflies.src = (tk_legs){job->src.first, first->count * job->src.pitch, job->src.pitch, 0};
    w.butterflies.dst = (tk_legs){job->memory, parts.step, row_bytes, 0};
    run_level(&w, first, first->count, 1);
    finish(&w, first + 1, &parts);
}

/* ---- Planning ---- */

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length;
    if (spec.form != TK_COMPLEX_COLUMNS)
        return;
    if (n == 1)
        tk_offer(best, 1, tk_sweep_cost(planner, spec, 1, TK_COLUMN_VECTOR));
    const int64_t unrolled = tk_largest_unrolled(spec);
    for (int64_t radix = 1; (radix = tk_next_radix(n, radix, unrolled));) {
        const int64_t rest = n / radix;
        /* The last level has no twiddle factors. Legs that share a cache set evict the lines that
         * narrow vectors have yet to finish. */
        const bool evicts = radix > CACHE_WAYS && rest % (ROWS_PER_WAY / 4) == 0 &&
                            spec.simd->vector_bytes < TK_CACHE_LINE;
        const double butterfly = radix <= unrolled
                                     ? tk_butterfly_cost(planner, spec, radix, TK_COLUMN_OPERATION)
                                     : tk_large_butterfly_cost(planner, spec, radix);
        double cost = tk_vectors_in(planner, spec, rest) * butterfly +
                      tk_sweep_cost(planner, spec, n, TK_COLUMN_VECTOR) +
                      (evicts ? tk_sweep_cost(planner, spec, n, TK_COLLISION) : 0) +
                      tk_cache_cost(planner, spec, n, n * 2 * spec.simd->vector_bytes);
        if (rest > 1)
            cost =
                tk_cost_with(planner, best, cost, (double)radix, tk_part_of(spec, spec.form, rest));
        tk_offer(best, radix, cost);
    }
}

static level new_level(tk_planner *planner, int64_t length, int64_t radix, int64_t unrolled) {
    level l = {.radix = (int32_t)radix, .count = length / radix};
    if (radix > unrolled)
        l.roots = tk_new_butterfly_roots(planner, radix);
    if (l.count > 1)
        l.twiddles = tk_new_twiddles(planner, l.count * (radix - 1));
    if (l.twiddles.by_sign[1]) {
        for (int64_t j = 0, index = 0; j < l.count; j++)
            for (int64_t q = 1; q < radix; q++)
                tk_put_twiddle(planner, l.twiddles, index++, tk_root(j * q, length));
    }
    return l;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t first_radix) {
    int64_t radices[TK_MOST_PASSES] = {first_radix};
    int32_t count = 1;
    tk_dft_spec rest = tk_part_of(spec, spec.form, spec.length / first_radix);
    for (; rest.length > 1 && tk_choose(planner, rest).method == &tk_mixed_radix; count++) {
        radices[count] = tk_choose(planner, rest).parameter;
        rest.length /= radices[count];
    }
    const tk_dft *prime = rest.length > 1 ? tk_build(planner, rest) : NULL;
    mixed_radix *self =
        tk_new_dft(planner, spec, (int64_t)(sizeof *self + (size_t)count * sizeof(level)), run);
    if (!self)
        return NULL;
    self->prime = prime;
    self->level_count = count;
    for (int64_t i = 0, length = spec.length; i < count; length /= radices[i++]) {
        self->levels[i] = new_level(planner, length, radices[i], tk_largest_unrolled(spec));
        self->dft.radices[i] = (uint8_t)radices[i];
    }
    self->dft.bytes_per_line =
        (spec.length + first_radix) * planner->width + (prime ? prime->bytes_per_line : 0);
    return planner->status == TENSORK_OK ? &self->dft : NULL;
}

const tk_method tk_mixed_radix = {.name = "columns", .propose = propose, .build = build};
