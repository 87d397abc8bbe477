#include "checks.h"

static tk_fft_kernels kernels_of(const variant *v) {
    return tk_fft_kernels_for(v->simd, v->is_double);
}

static tk_lookahead *idle(void) {
    static tk_lookahead ahead;
    ahead = tk_idle_lookahead();
    return &ahead;
}

static int32_t random_sign(void) {
    return one_in(2) ? -1 : 1;
}

static value root(int32_t sign, int64_t k, int64_t n) {
    return cexp(sign * 2 * M_PI * I * (double)(k % n) / (double)n);
}

static value conjugated_if(bool conjugates, value z) {
    return conjugates ? conj(z) : z;
}

/* ---- Matrices in fenced memory ---- */

typedef struct matrix {
    tk_rows rows;
    tensork_dtype dtype;
} matrix;

static matrix new_matrix(tensork_dtype dtype, int64_t rows, int64_t columns) {
    const int64_t pitch = (columns + random_between(0, 1)) * width_of(dtype);
    return (matrix){{fenced((rows - 1) * pitch + columns * width_of(dtype), dtype), pitch}, dtype};
}

static char *at(matrix m, int64_t row, int64_t column) {
    return m.rows.first + row * m.rows.pitch + column * width_of(m.dtype);
}

static value old(matrix m, int64_t row, int64_t column) {
    return old_value(at(m, row, column), m.dtype);
}

/* Inputs are below 1, so a few roundings of each term are the whole error. */
static void want(matrix m, int64_t row, int64_t column, value expected, int64_t terms) {
    want_value(at(m, row, column), m.dtype, expected, 6 * (double)terms * epsilon_of(m.dtype));
}

static int64_t lanes_of(const variant *v) {
    return v->simd->vector_bytes / v->pair_bytes;
}

/* ---- Butterflies ---- */

static const char *new_roots(const variant *v, int64_t radix) {
    const int64_t pairs = radix / 2, groups = tk_ceil_div(pairs, TK_BINS_AT_ONCE),
                  count = groups * pairs * TK_BINS_AT_ONCE;
    const matrix roots = new_matrix(v->pair, 1, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = i / TK_BINS_AT_ONCE % pairs + 1,
                      k = i / TK_BINS_AT_ONCE / pairs * TK_BINS_AT_ONCE + i % TK_BINS_AT_ONCE + 1;
        put_value(at(roots, 0, i), v->pair, root(1, j * k, radix));
    }
    return roots.rows.first;
}

static value bin_of(matrix m, int64_t first, int64_t leg, int64_t column, int32_t sign,
                    int64_t radix, int64_t k) {
    value sum = 0;
    for (int64_t q = 0; q < radix; q++)
        sum += old(m, first + q * leg, column) * root(sign, q * k, radix);
    return sum;
}

static tk_legs legs_of(matrix m, int64_t radix, int64_t count) {
    return (tk_legs){m.rows.first, count * m.rows.pitch, m.rows.pitch,
                     radix * count * m.rows.pitch};
}

static void butterflies(const variant *v) {
    const int64_t unrolled = kernels_of(v).butterflies->largest_unrolled,
                  radix = one_in(12) ? 2 * random_between(unrolled / 2, TK_LARGEST_RADIX / 2) + 1
                                     : random_between(1, unrolled);
    const int64_t most = radix > unrolled ? 1 : 2;
    const int64_t count = random_between(1, 2), bands = random_between(1, most),
                  lines = lanes_of(v) * random_between(1, most), rows = bands * radix * count;
    const matrix src = new_matrix(v->pair, rows, lines),
                 dst = one_in(2) ? src : new_matrix(v->pair, rows, lines),
                 twiddles = new_matrix(v->pair, 1, count * (radix - 1));
    const tk_butterflies job = {.src = legs_of(src, radix, count),
                                .dst = legs_of(dst, radix, count),
                                .count = count,
                                .bands = bands,
                                .row_bytes = lines * v->pair_bytes,
                                .twiddles = one_in(2) ? twiddles.rows.first : NULL,
                                .scale = random_real(),
                                .roots = new_roots(v, radix),
                                .radix = (int32_t)radix,
                                .sign = random_sign(),
                                .ahead = idle()};
    remember_fenced();
    kernels_of(v).butterflies->columns(&job);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t j = row % count, k = row / count % radix;
        const value factor = !job.twiddles ? job.scale
                             : k == 0      ? 1
                                           : old(twiddles, 0, j * (radix - 1) + k - 1);
        for (int64_t line = 0; line < lines; line++)
            want(dst, row, line,
                 factor * bin_of(src, row - k * count, count, line, job.sign, radix, k), radix);
    }
}

static void real_butterflies(const variant *v) {
    const int64_t pairs = random_between(1, one_in(12) ? TK_LARGEST_RADIX / 2 : 6),
                  radix = 2 * pairs + 1;
    const int64_t count = random_between(1, 2), lines = 2 * lanes_of(v) * random_between(1, 2);
    const matrix src = new_matrix(v->real, radix * count, lines),
                 dst = new_matrix(v->pair, pairs * count, lines),
                 sums = new_matrix(v->real, count, lines),
                 twiddles = new_matrix(v->pair, 1, count * pairs);
    const tk_real_butterflies job = {{.src = legs_of(src, radix, count),
                                      .dst = legs_of(dst, pairs, count),
                                      .count = count,
                                      .row_bytes = lines * v->real_bytes,
                                      .twiddles = one_in(2) ? twiddles.rows.first : NULL,
                                      .roots = new_roots(v, radix),
                                      .radix = (int32_t)radix,
                                      .ahead = idle()},
                                     sums.rows};
    remember_fenced();
    kernels_of(v).butterflies->real_columns(&job);
    for (int64_t i = 0; i < count * lines; i++) {
        const int64_t j = i / lines, line = i % lines;
        want(sums, j, line, bin_of(src, j, count, line, -1, radix, 0), radix);
        for (int64_t k = 1; k <= pairs; k++)
            want(dst, (k - 1) * count + j, line,
                 bin_of(src, j, count, line, -1, radix, k) *
                     (job.of.twiddles ? old(twiddles, 0, j * pairs + k - 1) : 1),
                 radix);
    }
}

static void short_rows(const variant *v) {
    if (!kernels_of(v).butterflies->short_rows)
        return;
    const int64_t radix = random_between(lanes_of(v), TK_LONGEST_SHORT_ROW),
                  lines = random_between(1, 3 * lanes_of(v));
    const matrix src = new_matrix(v->pair, lines, radix),
                 dst = one_in(2) ? src : new_matrix(v->pair, lines, radix);
    const tk_butterflies job = {.src = {src.rows.first, .step = src.rows.pitch},
                                .dst = {dst.rows.first, .step = dst.rows.pitch},
                                .count = lines,
                                .scale = random_real(),
                                .radix = (int32_t)radix,
                                .sign = random_sign(),
                                .ahead = idle()};
    remember_fenced();
    kernels_of(v).butterflies->short_rows(&job);
    for (int64_t line = 0; line < lines; line++) {
        const matrix row = {{at(src, line, 0), v->pair_bytes}, v->pair};
        for (int64_t k = 0; k < radix; k++)
            want(dst, line, k, job.scale * bin_of(row, 0, 1, 0, job.sign, radix, k), radix);
    }
}

/* ---- Whole rows. Their tables are intricate, so a plan makes those. ---- */

static int64_t random_smooth_length(void) {
    static const int64_t factors[] = {2, 2, 2, 2, 3, 3, 4, 5, 5, 7, 8, 11, 13, 17};
    int64_t n = random_between(1, 16);
    while (n < 60 && !one_in(4))
        n *= factors[random_between(0, COUNT(factors) - 1)];
    return n;
}

static tensork_tensor tensor_of_matrix(matrix m, int64_t rows, int64_t columns) {
    const int64_t width = width_of(m.dtype);
    return tensork_wrap(m.rows.first, (size_t)((rows - 1) * m.rows.pitch + columns * width),
                        m.dtype, TENSORK_DIMS(rows, columns), (int64_t[]){m.rows.pitch / width, 1});
}

static value point_of(matrix src, int64_t line, int64_t j, int64_t n, bool is_mirrored) {
    return is_mirrored && 2 * j > n ? conj(old(src, line, n - j)) : old(src, line, j);
}

static void whole_rows(const variant *v) {
    const int32_t kind = (int32_t)random_between(TENSORK_FFT_C2C, TENSORK_FFT_C2R),
                  sign = random_sign();
    const int64_t n = random_smooth_length(), lines = random_between(1, 2), bins = n / 2 + 1,
                  inputs = kind == TENSORK_FFT_C2R ? bins : n,
                  results = kind == TENSORK_FFT_R2C ? bins : n;
    const matrix src = new_matrix(kind == TENSORK_FFT_R2C ? v->real : v->pair, lines, inputs),
                 dst =
                     kind == TENSORK_FFT_C2C && one_in(3)
                         ? src
                         : new_matrix(kind == TENSORK_FFT_C2R ? v->real : v->pair, lines, results);
    const tensork_tensor x = tensor_of_matrix(src, lines, inputs),
                         out = tensor_of_matrix(dst, lines, results);
    const tensork_fft_opts opts = {.direction =
                                       sign < 0 ? TENSORK_FFT_FORWARD : TENSORK_FFT_INVERSE};
    tensork_plan *plan = NULL;
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_ISA, v->simd->isa));
    expect_ok(tensork_fft_plan(NULL, kind, &x, &opts, &out, &plan));
    remember_fenced();
    expect_ok(tensork_plan_run(plan, x.data, out.data, NULL));
    tensork_plan_destroy(plan);
    value *roots = allocate((size_t)n * sizeof *roots);
    for (int64_t k = 0; k < n; k++)
        roots[k] = root(sign, k, n) / (sign < 0 ? 1 : (double)n);
    for (int64_t i = 0; i < lines * results; i++) {
        value sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += point_of(src, i / results, j, n, kind == TENSORK_FFT_C2R) *
                   roots[i % results * j % n];
        want(dst, i / results, i % results, kind == TENSORK_FFT_C2R ? creal(sum) : sum,
             sign < 0 ? n : 1);
    }
    free(roots);
}

/* ---- Other steps on columns ---- */

static void transpositions(const variant *v) {
    const bool is_real = one_in(2), to_rows = one_in(2);
    const tensork_dtype dtype = is_real ? v->real : v->pair;
    const int64_t side = v->simd->vector_bytes / width_of(dtype), lines = random_between(1, 40),
                  length = random_between(1, 40), all = tk_ceil_div(lines, side) * side;
    const matrix rows = new_matrix(dtype, lines, length), columns = new_matrix(dtype, length, all);
    for (int64_t i = 0; to_rows && i < length * (all - lines); i++)
        memcpy(at(columns, i % length, lines + i / length), at(columns, i % length, lines - 1),
               (size_t)width_of(dtype));
    remember_fenced();
    (to_rows ? kernels_of(v).columns->to_rows : kernels_of(v).columns->from_rows)(
        &(tk_transposition){rows.rows, columns.rows, lines, all - lines, length, is_real, idle()});
    for (int64_t i = 0; i < all * length; i++) {
        const int64_t line = i / length, j = i % length;
        if (!to_rows)
            want(columns, j, line, old(rows, tk_min(line, lines - 1), j), 0);
        else if (line < lines)
            want(rows, line, j, old(columns, j, line), 0);
    }
}

static void twist(const variant *v) {
    const int64_t lines = random_between(lanes_of(v), 30), length = random_between(lanes_of(v), 30);
    const matrix rows = new_matrix(v->pair, lines, length),
                 own = new_matrix(v->pair, lines, length),
                 columns = new_matrix(v->pair, length, lines),
                 common = new_matrix(v->pair, 1, length);
    const tk_twist job = {{rows.rows, columns.rows, lines, 0, length, false, idle()},
                          common.rows.first,
                          own.rows,
                          random_sign()};
    remember_fenced();
    kernels_of(v).columns->twist(&job);
    for (int64_t line = 0; line < lines; line++)
        for (int64_t k = 0; k < length; k++)
            want(rows, line, k,
                 old(columns, k, line) *
                     conjugated_if(job.sign > 0, old(common, 0, k) * old(own, line, k)),
                 2);
}

enum { MOST_STEPS = 12 };

typedef struct sweep {
    tk_sweep job;
    int64_t count, lines;
    matrix dst, src, factors;
    int32_t order[2 * MOST_STEPS];
} sweep;

static sweep random_sweep(const variant *v) {
    sweep s = {.count = random_between(1, MOST_STEPS),
               .lines = 2 * lanes_of(v) * random_between(1, 2)};
    s.factors = new_matrix(v->pair, 1, 2 * s.count);
    s.job = (tk_sweep){.count = s.count,
                       .row_bytes = s.lines * v->pair_bytes,
                       .factors = s.factors.rows.first,
                       .scale = random_real(),
                       .dc_nyquist_scale = random_real(),
                       .sign = random_sign()};
    return s;
}

/* A negative entry stands for a conjugate. */
static void shuffle(sweep *s, int64_t count, bool has_conjugates) {
    random_permutation((int32_t)count, s->order);
    for (int64_t i = 0; has_conjugates && i < count; i++)
        s->order[i] *= random_sign();
    s->job.order = s->order;
}

static value picked(const sweep *s, int64_t step, int64_t line) {
    const int64_t row = s->job.order ? s->order[step] : step;
    return conjugated_if(row < 0, old(s->src, llabs(row), line));
}

static void run_sweep(sweep *s, void (*kernel)(const tk_sweep *job), matrix dst, matrix src) {
    s->dst = dst;
    s->src = src;
    s->job.dst = dst.rows;
    s->job.src = src.rows;
    remember_fenced();
    kernel(&s->job);
}

static void pair(const variant *v) {
    sweep s = random_sweep(v);
    if (one_in(2))
        shuffle(&s, 2 * s.count, false);
    run_sweep(&s, kernels_of(v).columns->pair, new_matrix(v->pair, s.count, s.lines),
              new_matrix(v->real, 2 * s.count, s.lines));
    for (int64_t i = 0; i < s.count; i++)
        for (int64_t line = 0; line < s.lines; line++)
            want(s.dst, i, line, picked(&s, 2 * i, line) + I * picked(&s, 2 * i + 1, line), 0);
}

static double part_in_pairs(matrix pairs, int64_t index, int64_t line) {
    return (index % 2 ? cimag : creal)(old(pairs, index / 2, line));
}

static void unpair(const variant *v) {
    sweep s = random_sweep(v);
    run_sweep(&s, kernels_of(v).columns->unpair, new_matrix(v->real, 2 * s.count, s.lines),
              new_matrix(v->pair, s.count, s.lines));
    for (int64_t i = 0; i < 2 * s.count; i++)
        for (int64_t line = 0; line < s.lines; line++)
            want(s.dst, i, line, part_in_pairs(s.src, i, line), 0);
}

static void pick(const variant *v) {
    sweep s = random_sweep(v);
    shuffle(&s, s.count, true);
    run_sweep(&s, kernels_of(v).columns->pick, new_matrix(v->pair, s.count, s.lines),
              new_matrix(v->pair, s.count, s.lines));
    for (int64_t i = 0; i < s.count; i++)
        for (int64_t line = 0; line < s.lines; line++)
            want(s.dst, i, line, s.job.scale * conjugated_if(s.job.sign > 0, picked(&s, i, line)),
                 1);
}

/* Result k of either direction, from inputs k and m - k. A spectrum of pairs is that of a forward
 * transform, so tangling reverses its bins. */
static value untangled(bool tangles, value low, value high, int64_t k, int64_t m, int32_t sign) {
    if (!tangles)
        return conjugated_if(sign > 0,
                             low + conj(high) - I * root(-1, k, 2 * m) * (low - conj(high))) /
               2;
    const value own = k == 0 ? creal(low) : conjugated_if(sign < 0, high),
                image = k == 0 ? creal(high) : conjugated_if(sign < 0, low);
    return own + conj(image) + I * root(1, (m - k) % m, 2 * m) * (own - conj(image));
}

static void put_untangling_factors(matrix factors, int64_t m) {
    for (int64_t k = 1; k <= m / 2; k++)
        put_value(at(factors, 0, k - 1), factors.dtype, -I * root(-1, k, 2 * m));
}

static void untangle_columns(const variant *v) {
    sweep s = random_sweep(v);
    const bool tangles = one_in(2), is_in_place = one_in(2);
    const int64_t m = s.count, inputs = m + tangles, results = m + !tangles;
    const matrix src = new_matrix(v->pair, is_in_place ? m + 1 : inputs, s.lines);
    put_untangling_factors(s.factors, m);
    run_sweep(&s, tangles ? kernels_of(v).columns->tangle : kernels_of(v).columns->untangle,
              is_in_place ? src : new_matrix(v->pair, results, s.lines), src);
    for (int64_t k = 0; k < results; k++)
        for (int64_t line = 0; line < s.lines; line++)
            want(s.dst, k, line,
                 untangled(tangles, old(src, k % inputs, line), old(src, (m - k) % inputs, line), k,
                           m, s.job.sign) *
                     (k % m ? s.job.scale : s.job.dc_nyquist_scale),
                 4);
}

static void hartley_columns(const variant *v) {
    sweep s = random_sweep(v);
    const int64_t n = 2 * s.count - 1;
    if (one_in(2))
        shuffle(&s, s.count, true);
    run_sweep(&s, kernels_of(v).columns->hartley, new_matrix(v->real, n, s.lines),
              new_matrix(v->pair, s.count, s.lines));
    for (int64_t k = 0; k < n; k++) {
        for (int64_t line = 0; line < s.lines; line++) {
            const value z = k < s.count ? picked(&s, k, line) : conj(picked(&s, n - k, line));
            want(s.dst, k, line,
                 k ? s.job.scale * (creal(z) - s.job.sign * cimag(z))
                   : s.job.dc_nyquist_scale * creal(z),
                 1);
        }
    }
}

static void filters(const variant *v) {
    sweep s = random_sweep(v);
    const bool in_pairs = one_in(2);
    run_sweep(&s, in_pairs ? kernels_of(v).columns->filter_pairs : kernels_of(v).columns->filter,
              new_matrix(v->pair, s.count, s.lines), new_matrix(v->pair, 1, s.lines));
    for (int64_t line = 0; line < s.lines; line++) {
        const value point = old(s.src, 0, line), total = old(s.dst, 0, line);
        want(s.src, 0, line, in_pairs ? creal(point + total) + cimag(total) : point + total, 1);
        for (int64_t k = 0; k < s.count; k++) {
            const value image = conj(old(s.dst, (s.count - k) % s.count, line));
            want(s.dst, k, line,
                 old(s.dst, k, line) * old(s.factors, 0, k) +
                     (in_pairs ? image * old(s.factors, 0, s.count + k) : 0) +
                     (k == 0 ? point / (1 + in_pairs) : 0),
                 2);
        }
    }
}

static void join_halves(const variant *v) {
    sweep s = random_sweep(v);
    const matrix src = {
        {fenced(s.count * s.job.row_bytes + v->real_bytes, v->real), s.job.row_bytes}, v->pair};
    run_sweep(&s, kernels_of(v).columns->join_halves, new_matrix(v->pair, s.count, s.lines), src);
    for (int64_t k = 0; k < s.count; k++)
        for (int64_t line = 0; line < s.lines; line++)
            want(s.dst, k, line,
                 part_in_pairs(src, k, line) * (1 - I) +
                     part_in_pairs(src, s.count + k, line) * (1 + I),
                 1);
}

/* ---- Steps along one row ---- */

static tk_pair pair_of(const variant *v, value z) {
    tk_pair pair = {0};
    put_value(&pair, v->pair, z);
    return pair;
}

/* In two parts, as threads take it. */
static void untangle_row(const variant *v) {
    const bool tangles = one_in(2), is_in_place = one_in(2);
    const int64_t m = random_between(1, 90), inputs = m + tangles, results = m + !tangles,
                  middle = random_between(1, m / 2 + 1);
    const matrix src = new_matrix(v->pair, 1, is_in_place ? m + 1 : inputs),
                 dst = is_in_place ? src : new_matrix(v->pair, 1, results),
                 factors = new_matrix(v->pair, 1, m / 2 + 1);
    put_untangling_factors(factors, m);
    const int32_t sign = random_sign();
    const double scale = random_real(), weight = random_real(), s = tangles ? scale : scale / 2;
    const tk_line_job job = {.tables = {2 * m, .untangling = factors.rows.first},
                             .scale = pair_of(v, s - I * sign * s),
                             .opposite_scale = pair_of(v, s + I * sign * s),
                             .dc_nyquist_weight = pair_of(v, weight)};
    remember_fenced();
    for (int part = 0; part < 2; part++)
        (tangles ? kernels_of(v).rows->tangle : kernels_of(v).rows->untangle)(
            &job, src.rows.first, dst.rows.first, part ? middle : 0, part ? m / 2 + 1 : middle);
    for (int64_t k = 0; k < results; k++)
        want(
            dst, 0, k,
            untangled(tangles, old(src, 0, k % inputs), old(src, 0, (m - k) % inputs), k, m, sign) *
                scale * (k % m ? 1 : weight),
            4);
}

static void multiply_or_scale(const variant *v) {
    const int64_t count = random_between(0, 50), factors = random_between(0, 2);
    const matrix src = new_matrix(v->pair, 1, count), a = new_matrix(v->pair, 1, count),
                 b = new_matrix(v->pair, 1, count),
                 dst = one_in(2) ? src : new_matrix(v->pair, 1, count);
    const tk_multiplication job = {
        dst.rows.first, src.rows.first, a.rows.first,  factors == 2 ? b.rows.first : NULL,
        count,          random_real(),  random_sign(), factors > 0 && one_in(2)};
    remember_fenced();
    if (factors == 0)
        kernels_of(v).rows->scale(job.dst, job.src, count, job.scale);
    else
        kernels_of(v).rows->multiply(&job);
    for (int64_t i = 0; i < count; i++)
        want(dst, 0, i,
             job.scale * conjugated_if(job.conjugates_src, old(src, 0, i)) *
                 conjugated_if(job.sign > 0,
                               (factors > 0 ? old(a, 0, i) : 1) * (factors > 1 ? old(b, 0, i) : 1)),
             2);
}

static void mirror(const variant *v) {
    const int64_t rows = random_between(1, 3), count = random_between(1, 40);
    const matrix src = new_matrix(v->pair, rows, count), dst = new_matrix(v->pair, rows, count);
    remember_fenced();
    kernels_of(v).rows->mirror((tk_rows){at(dst, 0, count - 1), dst.rows.pitch}, src.rows, rows,
                               count);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < count; i++)
            want(dst, row, count - 1 - i, conj(old(src, row, i)), 0);
}

static void hartley_row(const variant *v) {
    const int64_t count = random_between(1, 70), n = 2 * count - 1;
    const int32_t sign = random_sign();
    const matrix src = new_matrix(v->pair, 1, count), dst = new_matrix(v->real, 1, n);
    remember_fenced();
    kernels_of(v).rows->hartley(dst.rows.first, src.rows.first, count, sign, 0.5);
    for (int64_t k = 0; k < n; k++) {
        const value z = k < count ? old(src, 0, k) : conj(old(src, 0, n - k));
        want(dst, 0, k, k ? creal(z) - sign * cimag(z) : creal(z) / 2, 1);
    }
}

static void reals(const variant *v) {
    const int64_t count = random_between(0, 70);
    const bool from_reals = one_in(2);
    const matrix src = new_matrix(from_reals ? v->real : v->pair, 1, count),
                 dst = new_matrix(from_reals ? v->pair : v->real, 1, count);
    remember_fenced();
    (from_reals ? kernels_of(v).rows->from_reals
                : kernels_of(v).rows->real_parts)(dst.rows.first, src.rows.first, count);
    for (int64_t i = 0; i < count; i++)
        want(dst, 0, i, creal(old(src, 0, i)), 0);
}

_Static_assert(KERNELS_IN(tk_butterfly_kernels) == 4 && KERNELS_IN(tk_column_kernels) == 12 &&
                   KERNELS_IN(tk_row_kernels) == 8,
               "a kernel lacks a check");

const kernel_check fft_checks[] = {{"butterflies", butterflies},
                                   {"real butterflies", real_butterflies},
                                   {"whole rows", whole_rows},
                                   {"short rows", short_rows},
                                   {"from_rows and to_rows", transpositions},
                                   {"twist", twist},
                                   {"pair", pair},
                                   {"unpair", unpair},
                                   {"pick", pick},
                                   {"untangle and tangle columns", untangle_columns},
                                   {"hartley of columns", hartley_columns},
                                   {"filter and filter_pairs", filters},
                                   {"join_halves", join_halves},
                                   {"untangle and tangle a row", untangle_row},
                                   {"multiply and scale", multiply_or_scale},
                                   {"mirror", mirror},
                                   {"hartley of a row", hartley_row},
                                   {"from_reals and real_parts", reals},
                                   {0}};
