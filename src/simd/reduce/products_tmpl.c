/* Matrix products, a tile of registers at a time. A complex row of a is taken as two real ones, of
 * its real and its imaginary parts, whose results are put together at the end. */
#include "simd/reduce/products.h"
#include "simd/vec/real.h"

enum { ROWS = TK_PRODUCT_ROWS, WIDEST_TILE = VEC_BYTES == 64 ? 4 : 2 };

typedef vec tile_row[WIDEST_TILE];

/* `count` reals of each row, from `column` on. Only a tile of one vector may be partial. */
TK_INLINE void add_terms(const tk_matrix_job *job, const char *const *a, int64_t column,
                         int vectors, int64_t count, tile_row *sums) {
    const char *b = job->b + column * REAL_BYTES;
    for (int64_t left = job->terms, at = 0; left > 0; left--, at += job->a_term_step) {
        tile_row factors;
        TK_UNROLL
        for (int k = 0; k < vectors; k++)
            factors[k] = vectors > 1 ? vec_load(b + k * VEC_BYTES) : vec_load_some(b, count);
        b += left > 1 ? job->b_term_step : 0;
        TK_UNROLL
        for (int i = 0; i < ROWS * vectors; i++)
            sums[i / vectors][i % vectors] =
                vec_multiply_add(vec_splat(*(const real *)(a[i / vectors] + at)),
                                 factors[i % vectors], sums[i / vectors][i % vectors]);
    }
}

/* a conj(b) is the conjugate of conj(a) b. */
TK_INLINE void join_parts(const tk_matrix_job *job, int vectors, tile_row *sums) {
    const vec turn = job->conjugates_a != job->conjugates_b ? vec_pair(1, -1) : vec_pair(-1, 1);
    TK_UNROLL
    for (int i = 0; i < ROWS / 2 * vectors; i++) {
        const int row = i / vectors, k = i % vectors;
        sums[row][k] =
            vec_multiply_add(vec_swap_parts(sums[2 * row + 1][k]), turn, sums[2 * row][k]);
    }
}

TK_INLINE void store_row(const tk_matrix_job *job, char *out, int vectors, int64_t count,
                         const vec *sums) {
    const vec_bits signs = job->conjugates_b ? (vec_bits)vec_pair(0, -(real)0) : (vec_bits){0};
    TK_UNROLL
    for (int k = 0; k < vectors; k++) {
        vec sum = vec_flip_signs(sums[k], signs);
        if (job->adds)
            sum += vec_load_some(out + k * VEC_BYTES, count);
        vec_store_some(out + k * VEC_BYTES, sum, count);
    }
}

/* A last tile with too few rows repeats one of them, and does not store it again. */
TK_INLINE void multiply_strip(const tk_matrix_job *restrict job, int64_t column, int vectors,
                              int64_t count) {
    /* A complex row of a takes two rows of the tile, one for each of its parts. */
    const bool is_complex = job->has_complex_a;
    const int64_t rows_at_once = is_complex ? ROWS / 2 : ROWS;
    for (int64_t first = 0; first < job->rows; first += rows_at_once) {
        const int64_t rows = tk_min(job->rows - first, rows_at_once);
        const char *a[ROWS];
        TK_UNROLL
        for (int i = 0; i < ROWS; i++)
            a[i] = job->a + (first + tk_min(is_complex ? i / 2 : i, rows - 1)) * job->a_row_step +
                   (is_complex ? i % 2 * REAL_BYTES : 0);
        tile_row sums[ROWS] = {{{0}}};
        add_terms(job, a, column, vectors, count, sums);
        if (is_complex)
            join_parts(job, vectors, sums);
        TK_UNROLL
        for (int i = 0; i < ROWS; i++)
            if (i < rows)
                store_row(job, job->out + (first + i) * job->out_row_step + column * REAL_BYTES,
                          vectors, count, sums[i]);
    }
}

static void multiply(const tk_matrix_job *job) {
    int64_t column = 0;
    for (; column + WIDEST_TILE * VEC_REALS <= job->columns; column += WIDEST_TILE * VEC_REALS)
        multiply_strip(job, column, WIDEST_TILE, VEC_REALS);
    if (WIDEST_TILE > 2 && column + 2 * VEC_REALS <= job->columns) {
        multiply_strip(job, column, 2, VEC_REALS);
        column += 2 * VEC_REALS;
    }
    for (; column < job->columns; column += VEC_REALS)
        multiply_strip(job, column, 1, tk_min(job->columns - column, VEC_REALS));
}

const tk_product_kernels TK_TABLE(products) = {.multiply = multiply};
