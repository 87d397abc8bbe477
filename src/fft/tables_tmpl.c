/* Compiled once for each precision; see tables.h. */
#include "fft/dft.h"
#include "fft/tables.h"

#include <math.h>

#if TK_REAL_BYTES == 4
typedef float stored;
typedef double precise;
#define precise_cos cos
#define precise_sin sin
#else
typedef double stored;
typedef long double precise;
#define precise_cos cosl
#define precise_sin sinl
#endif

typedef struct number {
    precise re, im;
} number;

static number times(number a, number b) {
    return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void store(char *table, int64_t index, number value) {
    ((stored *)table)[2 * index] = (stored)value.re;
    ((stored *)table)[2 * index + 1] = (stored)value.im;
}

/* ---- Roots of unity, as products from two tables of about sqrt(n) ---- */

typedef struct roots {
    int shift;
    number *fine, *coarse;
    int64_t bytes;
} roots;

/* Whole quarter turns are taken out first, so that they come out exact. */
static number exact_root(int64_t k, int64_t n, int32_t sign) {
    static const precise quarter_turn = (precise)1.570796326794896619231321691639751442L;
    const precise angle = quarter_turn * (precise)(4 * k % n) / (precise)n;
    number root = {precise_cos(angle), precise_sin(angle)};
    for (int64_t turns = 4 * k / n; turns > 0; turns--)
        root = (number){-root.im, root.re};
    return (number){root.re, (precise)sign * root.im};
}

static tensork_status create_roots(tensork_context *ctx, roots *r, int64_t n, int32_t sign) {
    r->shift = (64 - __builtin_clzll((unsigned long long)n)) / 2;
    const int64_t fine_count = INT64_C(1) << r->shift, coarse_count = (n >> r->shift) + 1;
    r->bytes = (fine_count + coarse_count) * (int64_t)sizeof(number);
    r->fine = tk_allocate(&ctx->allocator, ctx->function, r->bytes);
    if (!r->fine)
        return TENSORK_ERR_MEMORY;
    r->coarse = r->fine + fine_count;
    for (int64_t k = 0; k < fine_count; k++)
        r->fine[k] = exact_root(k, n, sign);
    for (int64_t k = 0; k < coarse_count; k++)
        r->coarse[k] = exact_root(k << r->shift, n, sign);
    return TENSORK_OK;
}

static void destroy_roots(const tensork_context *ctx, const roots *r) {
    tk_deallocate(&ctx->allocator, r->fine, r->bytes);
}

/* exp(sign 2 pi i k / n), for k below n. */
static number root(const roots *r, int64_t k) {
    return times(r->coarse[k >> r->shift], r->fine[k & ((INT64_C(1) << r->shift) - 1)]);
}

/* ---- Twiddle factors ---- */

static tensork_status build_real_twiddles(tensork_context *ctx, tk_plan *plan, const void *arg) {
    const tk_dft *half = arg;
    const int64_t n = plan->key.length;
    const number rotation = {0, plan->key.in ? 1 : -1};
    roots r;
    TK_TRY(create_roots(ctx, &r, n, half->sign));
    for (int64_t k = 0; k <= n / 4; k++)
        store(plan->table, k,
              times(4 * k == n ? exact_root(k, n, half->sign) : root(&r, k), rotation));
    destroy_roots(ctx, &r);
    return TENSORK_OK;
}

static tensork_status build_split_twiddles(tensork_context *ctx, tk_plan *plan, const void *arg) {
    const tk_dft *dft = arg;
    const int64_t height = dft->inner[0].length, rows = tk_split_twiddle_rows(dft);
    roots r;
    TK_TRY(create_roots(ctx, &r, dft->length, dft->sign));
    for (int64_t row = 0; row < rows; row++) {
        const int64_t column =
            row < TK_SPLIT_COLUMNS ? row : (row - TK_SPLIT_COLUMNS) * TK_SPLIT_COLUMNS;
        for (int64_t k = 0; k < height; k++)
            store(plan->table, row * height + k, root(&r, column * k));
    }
    destroy_roots(ctx, &r);
    return TENSORK_OK;
}

/* ---- Bluestein's chirp ---- */

typedef struct spectrum {
    roots r;
    int64_t length;
    char *table;
} spectrum;

/* A plain decimation-in-frequency FFT, divided by its length. `values` holds the `count` numbers
 * that make up bins first, first + stride, and so on. The odd factor that is left is tiny. */
static void transform(const spectrum *s, number *values, int64_t count, int64_t first,
                      int64_t stride) {
    if (count % 2 == 1) {
        for (int64_t k = 0; k < count; k++) {
            number sum = values[0];
            for (int64_t j = 1; j < count; j++) {
                const number term = times(values[j], root(&s->r, j * k % count * stride));
                sum = (number){sum.re + term.re, sum.im + term.im};
            }
            store(s->table, first + k * stride,
                  (number){sum.re / (precise)s->length, sum.im / (precise)s->length});
        }
        return;
    }
    const int64_t half = count / 2;
    for (int64_t j = 0; j < half; j++) {
        const number a = values[j], b = values[half + j], difference = {a.re - b.re, a.im - b.im};
        values[j] = (number){a.re + b.re, a.im + b.im};
        values[half + j] = j == 0 ? difference : times(difference, root(&s->r, j * stride));
    }
    transform(s, values, half, first, 2 * stride);
    transform(s, values + half, half, first + stride, 2 * stride);
}

/* The chirp is exp(sign pi i j^2 / n). The filter is its conjugate at each distance from an input
 * to an output, wrapped round the padded length. */
static tensork_status fill_chirp(tensork_context *ctx, const tk_dft *dft, char *table,
                                 number *filter) {
    const int64_t n = dft->length, padded = dft->inner[0].length;
    roots r;
    TK_TRY(create_roots(ctx, &r, 2 * n, dft->sign));
    for (int64_t j = 0; j < padded; j++)
        filter[j] = (number){0, 0};
    for (int64_t j = 0, square = 0; j < n; square = (square + 2 * j + 1) % (2 * n), j++) {
        const number value = root(&r, square), conjugate = {value.re, -value.im};
        store(table, j, value);
        if (j < dft->out_length)
            filter[j] = conjugate;
        if (j > 0 && j < dft->in_length)
            filter[padded - j] = conjugate;
    }
    destroy_roots(ctx, &r);
    return TENSORK_OK;
}

static tensork_status fill_chirp_tables(tensork_context *ctx, const tk_dft *dft, char *table,
                                        number *filter) {
    spectrum s = {.length = dft->inner[0].length, .table = table + tk_chirp_bytes(dft)};
    TK_TRY(fill_chirp(ctx, dft, table, filter));
    TK_TRY(create_roots(ctx, &s.r, s.length, dft->inner[0].sign));
    transform(&s, filter, s.length, 0, 1);
    destroy_roots(ctx, &s.r);
    return TENSORK_OK;
}

static tensork_status build_chirp(tensork_context *ctx, tk_plan *plan, const void *arg) {
    const tk_dft *dft = arg;
    const int64_t bytes = dft->inner[0].length * (int64_t)sizeof(number);
    number *filter = tk_allocate(&ctx->allocator, ctx->function, bytes);
    if (!filter)
        return TENSORK_ERR_MEMORY;
    const tensork_status status = fill_chirp_tables(ctx, dft, plan->table, filter);
    tk_deallocate(&ctx->allocator, filter, bytes);
    return status;
}

const tk_table_builders TK_TABLE = {build_real_twiddles, build_chirp, build_split_twiddles};
