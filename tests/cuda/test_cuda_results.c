/* Every kernel that has device code, against the host's, on random operands. */
#include "cases.h"
#include "twins.h"

#include <float.h>

typedef const tensork_tensor *const *list;

#define CALLER(name, ...)                                                                          \
    static tensork_status call_##name(tensork_context *ctx, const trial *t, list o) {              \
        return tensork_##name(ctx, __VA_ARGS__);                                                   \
    }

CALLER(copy, o[0], o[1])
CALLER(fill, t->numbers[0], o[0])
CALLER(arange, t->numbers[0], t->numbers[1], o[0])
CALLER(transpose, o[0], t->naxes, t->axes, o[1])
CALLER(transpose_grad, o[0], t->naxes, t->axes, o[1])
CALLER(diagonal_grad, o[0], t->shifts[0], t->axes[0], t->axes[1], o[1])
CALLER(roll, o[0], t->naxes, t->shifts, o[1])
CALLER(lerp, o[0], o[1], o[2], o[3])
CALLER(lerp_scalar, o[0], o[1], t->numbers[0], o[2])
CALLER(lerp_grad, o[0], o[1], o[2], o[3], o[4], o[5], o[6])
CALLER(axpby, t->numbers[0], o[0], t->numbers[1], o[1], o[2])
CALLER(mul, o[0], o[1], o[2])
CALLER(mul_grad, o[0], o[1], o[2], o[3], o[4])
CALLER(accumulate, o[0], o[1])
CALLER(unary, t->op, o[0], o[1])
CALLER(unary_grad, t->op, o[0], o[1], o[2])
CALLER(binary, t->op, o[0], o[1], o[2])
CALLER(binary_grad, t->op, o[0], o[1], o[2], o[3], o[4])
CALLER(binary_scalar, t->op, o[0], t->numbers[0], o[1])
CALLER(binary_scalar_grad, t->op, o[0], t->numbers[0], o[1], o[2])
CALLER(reduce, t->op, o[0], t->naxes, t->axes, o[1])
CALLER(reduce_grad, t->op, o[0], t->naxes, t->axes, o[1], o[2])
CALLER(fft_c2c, o[0], &t->opts, o[1])
CALLER(fft_r2c, o[0], &t->opts, o[1])
CALLER(fft_c2r, o[0], &t->opts, o[1])
CALLER(fft_c2c_grad, o[0], &t->opts, o[1])
CALLER(fft_r2c_grad, o[0], &t->opts, o[1])
CALLER(fft_c2r_grad, o[0], &t->opts, o[1])

/* ---- Operands ---- */

/* If set, operands are tidy, as the fast kernels want them: of this dtype, with aligned rows. */
static tensork_dtype tidy_dtype;

static tensork_tensor tidy_tensor(tensork_dtype dtype, shape s) {
    shape padded = s;
    if (s.rank > 0 && !one_in(4))
        padded.dims[s.rank - 1] += -s.dims[s.rank - 1] & 7;
    tensork_tensor x = tensork_zeros(NULL, dtype, s.rank, padded.dims);
    randomise(&x);
    memcpy(x.dims, s.dims, sizeof s.dims);
    return x;
}

static shape any_shape(void) {
    if (tidy_dtype) {
        shape s = random_shape(3, one_in(4) ? 300 : 20);
        const int64_t longest = one_in(10) ? 30000 / count_of(s) : 70;
        s.dims[s.rank++] =
            one_in(2) ? random_between(1, longest) : 8 * random_between(1, longest / 8);
        return s;
    }
    shape s = random_shape(one_in(10) ? 9 : 4, one_in(12) ? 30000 : one_in(2) ? 900 : 60);
    if (s.rank > 0 && one_in(30))
        s.dims[random_between(0, s.rank - 1)] = 0;
    return s;
}

static tensork_dtype any_dtype(void) {
    return (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_COMPLEX128);
}

static tensork_dtype floating(bool has_parts) {
    if (tidy_dtype)
        return has_parts ? TENSORK_COMPLEX64 + is_double(tidy_dtype) : tidy_dtype;
    return has_parts   ? TENSORK_COMPLEX64 + one_in(4)
           : one_in(2) ? TENSORK_FLOAT32
                       : (tensork_dtype)random_between(TENSORK_FLOAT16, TENSORK_FLOAT64);
}

/* A complex one is sometimes aligned only like its parts. */
static tensork_tensor *add(trial *t, tensork_dtype dtype, shape s) {
    tensork_tensor *x = &t->operands[t->count++];
    *x = (tidy_dtype ? tidy_tensor : scattered_tensor)(dtype, s);
    if (!tidy_dtype && is_complex(dtype) && one_in(6)) {
        x->data = (char *)x->data + width_of(dtype) / 2;
        x->nbytes -= width_of(dtype) / 2;
    }
    return x;
}

/* It may be an input itself, or that input reversed. */
static void add_output(trial *t, tensork_dtype dtype, shape s) {
    const tensork_tensor *in = &t->operands[random_between(0, t->inputs > 0 ? t->inputs - 1 : 0)];
    bool may_share = t->inputs > 0 && in->dtype == dtype && in->rank == s.rank &&
                     memcmp(in->dims, s.dims, (size_t)s.rank * sizeof *s.dims) == 0;
    for (int other = t->inputs; other < t->count; other++)
        may_share &= t->operands[other].holder != in->holder;
    if (!may_share || one_in(2))
        add(t, dtype, s);
    else if (s.rank == 0 || one_in(2))
        t->operands[t->count++] = tensork_retain(in);
    else
        t->operands[t->count++] =
            tensork_retain(TENSORK_REF(tensork_view_slice(in, 0, -1, INT64_MIN, -1)));
}

static double special_number(void) {
    static const double specials[] = {
        0,     1,      0.5,    INFINITY, NAN,    FLT_MAX, DBL_MAX, 1e-40,
        65520, 0x1p31, 0x1p63, 0x1p64,   1e-310, 255.5,   0x1p-25, 1 + 0x1p-11 + 0x1p-40};
    return (one_in(2) ? -1 : 1) * specials[random_between(0, COUNT(specials) - 1)];
}

static void add_specials(const tensork_tensor *x) {
    for (int64_t i = 0, count = count_of(shape_of(x)); i < count; i++) {
        if (one_in(4))
            set(x, i, make_value(special_number(), special_number()));
    }
}

static void scramble(const tensork_tensor *x) {
    for (int64_t i = 0; i < x->nbytes; i++)
        ((uint8_t *)x->data)[i] = one_in(3) ? 0 : (uint8_t)random_bits();
}

/* ---- Moves ---- */

static shape permuted(shape s, const int32_t *axes) {
    shape result = {s.rank, {0}};
    for (int32_t axis = 0; axis < s.rank; axis++)
        result.dims[axis] = s.dims[axes[axis]];
    return result;
}

static void moves_give_the_same_bits(int round) {
    const shape s = any_shape();
    const tensork_dtype from = any_dtype(), to = one_in(2)          ? from
                                                 : is_complex(from) ? floating(true)
                                                                    : any_dtype();
    trial t = {.inputs = 1, .naxes = s.rank, .numbers = {300 * random_real(), random_real()}};
    random_permutation(s.rank, t.axes);
    for (int32_t axis = 0; axis < s.rank; axis++)
        t.shifts[axis] = random_between(-9, 9);
    shape in = s, out = s;
    const trial_fn calls[] = {call_copy, call_transpose, call_transpose_grad, call_roll,
                              call_fill, call_arange,    call_diagonal_grad};
    t.call = calls[random_between(0, COUNT(calls) - 1 - (s.rank < 2))];
    if (t.call == call_copy)
        in = random_broadcast_source(s);
    if (t.call == call_transpose || t.call == call_transpose_grad)
        *(t.call == call_transpose ? &out : &in) = permuted(s, t.axes);
    if (t.call == call_diagonal_grad) {
        tensork_tensor whole = dense_tensor(TENSORK_BOOL, s);
        in =
            shape_of(TENSORK_REF(tensork_view_diagonal(&whole, t.shifts[0], t.axes[0], t.axes[1])));
        tensork_release(&whole);
    }
    if (t.call == call_fill || t.call == call_arange)
        t.inputs = 0;
    else
        (one_in(2) ? scramble : add_specials)(add(&t, from, in));
    add_output(&t, to, out);
    expect_ok(compare(&t));
}

static void transposes_of_each_width_fill_and_overrun_tiles(int round) {
    const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32, TENSORK_FLOAT64,
                                    TENSORK_COMPLEX128};
    const int64_t unit = round % 3 == 0 ? 1 : 4; /* narrow elements then move as words */
    const shape s =
        SHAPE(unit * random_between(8, 150 / unit), 3, unit * random_between(8, 150 / unit));
    trial t = {call_transpose, .inputs = 1, .count = 2, .naxes = 3, .axes = {2, 1, 0}};
    t.operands[0] = (unit > 1 ? tidy_tensor : dense_tensor)(dtypes[round % COUNT(dtypes)], s);
    t.operands[1] =
        (unit > 1 ? tidy_tensor : dense_tensor)(t.operands[0].dtype, permuted(s, t.axes));
    expect_ok(compare(&t));
}

static void copies_cross_with_any_layout(int round) {
    const shape s = any_shape(), small = random_broadcast_source(s);
    const tensork_dtype from = any_dtype(), to = is_complex(from) ? floating(true) : any_dtype();
    const tensork_dtype between = one_in(2) ? from : to;
    tensork_tensor x = scattered_tensor(from, small), found = scattered_tensor(to, s),
                   expected = dense_tensor(to, s);
    const shape middle = one_in(2) ? s : small;
    tensork_tensor owner = tensork_empty(gpu(), between, middle.rank, middle.dims), far = owner;
    if (middle.rank > 0 && one_in(2))
        far = tensork_view_slice(&owner, -1, -1, INT64_MIN, -1);
    char *before = snapshot(&found);
    expect_ok(tensork_copy(NULL, &x, &expected));
    expect_ok(tensork_copy(gpu(), &x, &far));
    memset(x.data, 0, (size_t)x.nbytes);
    expect_ok(tensork_copy(gpu(), &far, &found));
    for (int64_t i = 0; i < count_of(s); i++)
        expect_close(get(&found, i), get(&expected, i), 0);
    expect_only_elements_changed(&found, before);
    release_all(&x, &found, &expected, &owner);
}

/* ---- Loops ---- */

/* Inputs are 'r' for real, 'p' for positive, 'c' for complex and 'e' for either. */
typedef struct formula {
    trial_fn forward, gradient;
    const char *inputs;
    int32_t op;
    char result; /* 'r', 'c', or 0 to follow the inputs */
} formula;

#define UNARY(op, ...) call_unary, call_unary_grad, __VA_ARGS__, TENSORK_OP_##op
#define BINARY(op, ...) call_binary, call_binary_grad, __VA_ARGS__, TENSORK_OP_##op
#define WITH_NUMBER(op, ...)                                                                       \
    call_binary_scalar, call_binary_scalar_grad, __VA_ARGS__, TENSORK_OP_##op

static const formula formulas[] = {{call_lerp, call_lerp_grad, "eer"},
                                   {call_lerp, call_lerp_grad, "rrr"},
                                   {call_lerp_scalar, NULL, "ee"},
                                   {call_axpby, NULL, "ee"},
                                   {call_mul, call_mul_grad, "ee"},
                                   {UNARY(CONJ, "e")},
                                   {UNARY(SIGN, "e")},
                                   {UNARY(EXP, "e")},
                                   {UNARY(ABS, "e"), 'r'},
                                   {UNARY(ABS2, "e"), 'r'},
                                   {UNARY(ANGLE, "c"), 'r'},
                                   {UNARY(SQRT, "p")},
                                   {UNARY(LOG, "p")},
                                   {UNARY(SIN, "r")},
                                   {UNARY(COS, "r")},
                                   {UNARY(ROUND, "r")},
                                   {UNARY(TANH, "r")},
                                   {BINARY(GREATER, "rr")},
                                   {BINARY(ADD, "ee")},
                                   {BINARY(SUB, "ee")},
                                   {BINARY(MUL, "ee")},
                                   {BINARY(DIV, "ee")},
                                   {BINARY(MAX, "rr")},
                                   {BINARY(MIN, "rr")},
                                   {BINARY(POW, "pr")},
                                   {BINARY(POLAR, "rr"), 'c'},
                                   {WITH_NUMBER(SUB, "e")},
                                   {WITH_NUMBER(DIV, "e")},
                                   {WITH_NUMBER(MAX, "r")},
                                   {WITH_NUMBER(POW, "p")}};

/* Terms then have a bounded size, and so do their sums' errors. */
static void keep_from_zero(const tensork_tensor *x, bool is_positive) {
    for (int64_t i = 0, count = count_of(shape_of(x)); i < count; i++) {
        const value v = get(x, i);
        set(x, i, is_positive ? fabs(creal(v)) + 0.5 : v + copysign(0.5, creal(v)));
    }
}

static void loops_agree(int round) {
    const formula *f = &formulas[round % COUNT(formulas)];
    const bool is_gradient = f->gradient && one_in(2);
    const bool is_lerp = f->forward == call_lerp || f->forward == call_lerp_scalar;
    const shape s = any_shape();
    trial t = {is_gradient ? f->gradient : f->forward, .op = f->op,
               .tolerance = is_lerp && !is_gradient ? 0 : 16, .floor = 4,
               .numbers = {1 + random_real(), random_real()}};
    bool has_parts = false;
    for (const char *kind = f->inputs; *kind; kind++) {
        const tensork_tensor *x = add(&t, floating(*kind == 'c' || (*kind == 'e' && one_in(3))),
                                      one_in(2) ? s : random_broadcast_source(s));
        keep_from_zero(x, *kind == 'p');
        has_parts |= is_complex(x->dtype);
    }
    if (!is_gradient && (is_lerp || (!has_parts && !f->result && f->op != 0)))
        for (int i = 0; i < t.count; i++)
            add_specials(&t.operands[i]);
    const tensork_dtype result = floating(f->result ? f->result == 'c' : has_parts);
    if (is_gradient)
        add(&t, result, s);
    t.inputs = t.count;
    if (!is_gradient)
        add_output(&t, result, s);
    for (int i = 0; is_gradient && f->inputs[i]; i++) {
        const tensork_tensor *x = &t.operands[i];
        if (one_in(4))
            t.count++;
        else
            add_output(&t, floating(is_complex(x->dtype)), shape_of(x));
        t.floor = fmax(t.floor, 8 * sqrt((double)count_of(s) / (double)(1 + tensork_numel(x))));
    }
    expect_ok(compare(&t));
}

/* dx takes dout's place, and both of the sums need dout. */
static void sums_read_an_input_before_it_is_overwritten(int round) {
    trial t = {call_lerp_grad, .inputs = 4, .tolerance = 16, .floor = 16};
    const shape shapes[] = {SHAPE(5, 7), SHAPE(7), SHAPE(5, 1), SHAPE(5, 7)};
    for (int i = 0; i < t.inputs; i++)
        add(&t, TENSORK_FLOAT32, shapes[i]);
    t.operands[t.count++] = tensork_retain(&t.operands[3]);
    add(&t, TENSORK_FLOAT32, shapes[1]);
    add(&t, TENSORK_FLOAT32, shapes[2]);
    expect_ok(compare(&t));
}

static void reductions_agree(int round) {
    const int32_t ops[] = {TENSORK_OP_SUM, TENSORK_OP_MEAN,   TENSORK_OP_NORM,  TENSORK_OP_MAX,
                           TENSORK_OP_MIN, TENSORK_OP_ARGMAX, TENSORK_OP_ARGMIN};
    const int which = round % COUNT(ops);
    const bool picks = which >= 3, gives_place = which >= 5,
               is_gradient = !gives_place && one_in(2), has_parts = !picks && one_in(3);
    const shape s = any_shape();
    trial t = {is_gradient ? call_reduce_grad : call_reduce, .op = ops[which],
               .tolerance = gives_place ? 0 : 8, .naxes = (int32_t)random_between(0, s.rank)};
    random_permutation(s.rank, t.axes);
    shape result = s;
    for (int32_t i = 0; i < (t.naxes > 0 ? t.naxes : s.rank); i++)
        result.dims[t.axes[i]] = 1;
    const tensork_tensor *x = add(&t, floating(has_parts), s);
    const double scale = which == 2 && is_double(x->dtype) && !is_gradient
                             ? ldexp(1, (int)random_between(-1000, 1000))
                             : 1;
    for (int64_t i = 0; i < count_of(s); i++)
        set(x, i,
            picks ? (one_in(500) && !is_gradient ? NAN : floor(8 * creal(get(x, i))))
                  : scale * get(x, i));
    t.floor = which < 2 ? sqrt((double)count_of(s)) : is_gradient;
    const tensork_dtype dtype = gives_place  ? TENSORK_INT64
                                : scale != 1 ? TENSORK_FLOAT64
                                             : floating(has_parts && which < 2);
    if (is_gradient)
        add(&t, dtype, result);
    t.inputs = t.count;
    add_output(&t, is_gradient ? floating(has_parts) : dtype, is_gradient ? s : result);
    const tensork_status status = compare(&t);
    assert_true(status == TENSORK_OK || (picks && count_of(s) == 0));
}

static void with_tidy_operands(void (*run)(int round), int round) {
    tidy_dtype = floating(false);
    run(round);
    tidy_dtype = 0;
}

static void tidy_loops_agree(int round) {
    with_tidy_operands(loops_agree, round);
}

static void tidy_reductions_agree(int round) {
    with_tidy_operands(reductions_agree, round);
}

static void outputs_that_overlap_themselves_get_every_term(int round) {
    const shape s = random_shape(4, one_in(8) ? 5000 : 200);
    const bool has_parts = one_in(3);
    trial t = {call_accumulate, .inputs = 1, .tolerance = 2, .floor = 1};
    add(&t, floating(has_parts), one_in(2) ? s : random_broadcast_source(s));
    int64_t strides[TENSORK_MAX_RANK] = {0}, before = 0, span = 1;
    for (int32_t axis = 0; axis < s.rank; axis++) {
        strides[axis] = one_in(3) ? 0 : one_in(4) ? span : random_between(-7, 7);
        span += llabs(strides[axis]) * (s.dims[axis] - 1);
        before += strides[axis] < 0 ? -strides[axis] * (s.dims[axis] - 1) : 0;
    }
    tensork_tensor *out = &t.operands[t.count++];
    *out = dense_tensor(floating(has_parts), SHAPE(span));
    out->rank = s.rank;
    out->offset += before;
    memcpy(out->dims, s.dims, sizeof s.dims);
    memcpy(out->strides, strides, sizeof strides);
    t.floor = sqrt((double)count_of(s));
    expect_ok(compare(&t));
}

static void dot_waits_for_its_result(int round) {
    const shape s = any_shape();
    tensork_tensor x = scattered_tensor(floating(one_in(2)), s),
                   y = scattered_tensor(floating(one_in(2)), s), far_x = tensork_clone(gpu(), &x),
                   far_y = tensork_clone(gpu(), &y);
    double found = NAN;
    expect_ok(tensork_dot(gpu(), &far_x, &far_y, &found));
    expect_close(found, inner_product(&x, &y), 1e-15 * (double)count_of(s));
    release_all(&x, &y, &far_x, &far_y);
}

static void a_long_sum_keeps_its_small_terms(int round) {
    tensork_tensor x = tensork_empty(gpu(), TENSORK_FLOAT64, TENSORK_DIMS(300001)),
                   sum = tensork_empty(gpu(), TENSORK_FLOAT64, 0, NULL),
                   found = dense_tensor(TENSORK_FLOAT64, (shape){0});
    expect_ok(tensork_fill(gpu(), 0x1p-60, &x));
    expect_ok(tensork_fill(gpu(), 1, TENSORK_REF(tensork_view_select(&x, 0, 0))));
    const tensork_tensor terms =
        tensork_view_slice(&x, 0, 0, INT64_MAX, 1 + round); /* both paths */
    expect_ok(tensork_reduce(gpu(), TENSORK_OP_SUM, &terms, 0, NULL, &sum));
    expect_ok(tensork_copy(gpu(), &sum, &found));
    expect_values(&found, 0, 1 + (double)(tensork_numel(&terms) - 1) * 0x1p-60);
    release_all(&x, &sum, &found);
}

/* ---- FFTs ---- */

static void compare_transform(trial *t, int32_t kind, bool is_gradient, shape s, bool is_dense) {
    const trial_fn calls[][2] = {[TENSORK_FFT_C2C] = {call_fft_c2c, call_fft_c2c_grad},
                                 [TENSORK_FFT_R2C] = {call_fft_r2c, call_fft_r2c_grad},
                                 [TENSORK_FFT_C2R] = {call_fft_c2r, call_fft_c2r_grad}};
    shape result = {s.rank, {0}};
    expect_ok(tensork_fft_dims(kind, s.rank, s.dims, &t->opts, result.dims));
    const tensork_dtype spectrum = floating(true);
    const tensork_dtype signal = kind == TENSORK_FFT_C2C ? spectrum
                                 : is_double(spectrum)   ? TENSORK_FLOAT64
                                 : one_in(8)             ? TENSORK_BFLOAT16
                                                         : TENSORK_FLOAT32;
    const bool reads_spectrum = (kind == TENSORK_FFT_C2R) != is_gradient;
    const tensork_dtype in = reads_spectrum ? spectrum : signal,
                        out = reads_spectrum ? signal : spectrum;
    t->call = calls[kind][is_gradient];
    t->inputs = 1;
    t->tolerance = 32;
    if (is_dense) {
        t->operands[t->count++] = dense_tensor(in, is_gradient ? result : s);
        t->operands[t->count++] = dense_tensor(out, is_gradient ? s : result);
    } else {
        add(t, in, is_gradient ? result : s);
        add_output(t, out, is_gradient ? s : result);
    }
    /* Errors are relative to the size of a typical result. */
    tensork_tensor typical = dense_tensor(out, shape_of(&t->operands[1]));
    expect_ok(t->call(NULL, t, (const tensork_tensor *[]){&t->operands[0], &typical}));
    for (int64_t i = 0; i < tensork_numel(&typical); i++)
        t->floor = fmax(t->floor, cabs(get(&typical, i)) / 2);
    t->floor = fmax(t->floor, tensork_numel(&typical) < 8
                                  ? sqrt((double)count_of(result) + (double)count_of(s))
                                  : 0);
    tensork_release(&typical);
    expect_ok(compare(t));
}

static void transforms_agree(int round) {
    const int32_t kind = TENSORK_FFT_C2C + round % 3;
    shape s = random_shape(one_in(5) ? 8 : 4, one_in(10) ? 4000 : 300);
    if (s.rank == 0)
        s = SHAPE(random_between(2, 40));
    trial t = {.opts = {.naxes = (int32_t)random_between(1, s.rank),
                        .direction = one_in(2) ? TENSORK_FFT_FORWARD : TENSORK_FFT_INVERSE,
                        .norm = one_in(2) ? TENSORK_NORM_BACKWARD : TENSORK_NORM_ORTHO + one_in(2),
                        .flags = kind == TENSORK_FFT_R2C && one_in(3) ? TENSORK_FFT_TWOSIDED : 0}};
    random_permutation(s.rank, t.opts.axes);
    for (int32_t i = 0; i < t.opts.naxes; i++) {
        const int64_t length = s.dims[t.opts.axes[i]];
        t.opts.sizes[i] = one_in(5) || length == 1 ? random_between(1, length + 2) : 0;
    }
    compare_transform(&t, kind, one_in(2), s, one_in(2));
}

/* cuFFT's c2r is known to need a Hermitian input at 8192. A middle axis takes several runs. */
static void large_transforms_agree(int round) {
    const struct {
        shape s;
        tensork_fft_opts opts;
    } cases[] = {{SHAPE(2, 4097)},
                 {SHAPE(6, 4097), {TENSORK_FFT_AXES(0, 1)}},
                 {SHAPE(2, 258, 512), {TENSORK_FFT_AXES(1)}}};
    trial t = {.opts = cases[round / 6].opts};
    if (round < 12 || round % 2 == 0)
        compare_transform(&t, TENSORK_FFT_C2C + round % 3, round % 2, cases[round / 6].s, true);
}

int main(int argc, char **argv) {
    const family families[] = {
        FAMILY(moves_give_the_same_bits, rounds(1500)),
        FAMILY(transposes_of_each_width_fill_and_overrun_tiles, 60),
        FAMILY(copies_cross_with_any_layout, rounds(300)),
        FAMILY(loops_agree, rounds(3000)),
        FAMILY(sums_read_an_input_before_it_is_overwritten, 1),
        FAMILY(reductions_agree, rounds(1000)),
        FAMILY(tidy_loops_agree, rounds(2000)),
        FAMILY(tidy_reductions_agree, rounds(700)),
        FAMILY(outputs_that_overlap_themselves_get_every_term, rounds(400)),
        FAMILY(dot_waits_for_its_result, rounds(100)),
        FAMILY(a_long_sum_keeps_its_small_terms, 2),
        FAMILY(transforms_agree, rounds(1500)),
        FAMILY(large_transforms_agree, 18),
    };
    return run_families(families, COUNT(families), argc, argv);
}
