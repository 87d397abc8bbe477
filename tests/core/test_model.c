/* Random programs of views and kernels, held against the naive model. Operands alias each other,
 * and sizes straddle the tile, threading and streaming thresholds. */
#include "support/definitions.h"

enum { MOST_INPUTS = 4 };

typedef struct step {
    tensork_context *ctx;
    shape whole;
    int inputs, outputs;
    tensork_tensor in[MOST_INPUTS], out[3];
    value *values[MOST_INPUTS];
    char *before[3];
    int32_t op; /* these three are for functions and reductions */
    double number;
    bool is_gradient;
} step;

/* ---- Operands ---- */

static tensork_dtype random_floating(bool complex_one) {
    if (complex_one)
        return one_in(2) ? TENSORK_COMPLEX64 : TENSORK_COMPLEX128;
    return one_in(2) ? TENSORK_FLOAT32
                     : (tensork_dtype)random_between(TENSORK_FLOAT16, TENSORK_FLOAT64);
}

/* The same elements of x, reversed or transposed, or just the same. */
static tensork_tensor alias_of(const tensork_tensor *x) {
    tensork_tensor view = *x;
    const int32_t a = (int32_t)random_between(0, 15), b = (int32_t)random_between(0, 15);
    if (x->rank > 0 && one_in(2))
        view = tensork_view_slice(x, a % x->rank, INT64_MAX, INT64_MIN, -1);
    if (x->rank > 0 && x->dims[a % x->rank] == x->dims[b % x->rank]) {
        const int64_t stride = view.strides[a % x->rank];
        view.strides[a % x->rank] = view.strides[b % x->rank];
        view.strides[b % x->rank] = stride;
    }
    return tensork_retain(&view);
}

static tensork_tensor *add_input(step *s, tensork_dtype dtype, shape dims) {
    tensork_tensor *x = &s->in[s->inputs];
    if (one_in(6)) {
        tensork_tensor small = scattered_tensor(dtype, random_broadcast_source(dims));
        const tensork_tensor view = tensork_view_broadcast(&small, dims.rank, dims.dims);
        *x = tensork_retain(&view);
        tensork_release(&small);
    } else {
        *x = scattered_tensor(dtype, dims);
    }
    s->values[s->inputs++] = values_of(x);
    return x;
}

static tensork_tensor *add_broadcast_input(step *s, tensork_dtype dtype) {
    return add_input(s, dtype, one_in(2) ? s->whole : random_broadcast_source(s->whole));
}

static bool can_become_output(const step *s, const tensork_tensor *x, tensork_dtype dtype,
                              shape dims) {
    bool fits = x->dtype == dtype && x->rank == dims.rank;
    for (int32_t axis = 0; fits && axis < dims.rank; axis++)
        fits = x->dims[axis] == dims.dims[axis] && x->strides[axis] != 0;
    for (int i = 0; i < s->outputs; i++)
        fits = fits && s->out[i].data != x->data;
    return fits;
}

static tensork_tensor *add_output(step *s, tensork_dtype dtype, shape dims) {
    const tensork_tensor *input = &s->in[random_between(0, s->inputs - 1)];
    tensork_tensor *out = &s->out[s->outputs];
    *out = can_become_output(s, input, dtype, dims) && one_in(2) ? alias_of(input)
                                                                 : scattered_tensor(dtype, dims);
    s->before[s->outputs++] = snapshot(out);
    return out;
}

static value input_at(const step *s, int input, int64_t position) {
    return s->values[input][broadcast_position(shape_of(&s->in[input]), s->whole, position)];
}

static tensork_dtype working_dtype(const step *s) {
    bool any = false;
    for (int i = 0; i < s->inputs + s->outputs; i++)
        any |= is_double(i < s->inputs ? s->in[i].dtype : s->out[i - s->inputs].dtype);
    return any ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
}

static void finish(step *s) {
    for (int i = 0; i < s->outputs; i++) {
        expect_only_elements_changed(&s->out[i], s->before[i]);
        tensork_release(&s->out[i]);
    }
    for (int i = 0; i < s->inputs; i++) {
        free(s->values[i]);
        tensork_release(&s->in[i]);
    }
}

/* ---- Moving ---- */

static tensork_dtype random_target(tensork_dtype from) {
    if (!one_in(3))
        return from;
    return is_complex(from) || one_in(2)
               ? random_floating(is_complex(from))
               : (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_COMPLEX128);
}

static tensork_dtype random_dtype(void) {
    return one_in(4) ? TENSORK_FLOAT32
                     : (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_COMPLEX128);
}

static void copy_step(step *s) {
    const tensork_tensor *x = add_broadcast_input(s, random_dtype());
    const tensork_tensor *out = add_output(s, random_target(x->dtype), s->whole);
    expect_ok(tensork_copy(s->ctx, x, out));
    for (int64_t i = 0; i < count_of(s->whole); i++)
        expect_close(get(out, i), rounded(input_at(s, 0, i), out->dtype), 0);
}

/* The position in `whole` of the same element, if axis i of `permuted` is its axes[i]. */
static int64_t unpermuted_position(shape whole, shape permuted, const int32_t *axes,
                                   int64_t position) {
    int64_t index[TENSORK_MAX_RANK] = {0}, result = 0;
    for (int32_t i = whole.rank - 1; i >= 0; position /= permuted.dims[i--])
        index[axes[i]] = position % permuted.dims[i];
    for (int32_t axis = 0; axis < whole.rank; axis++)
        result = result * whole.dims[axis] + index[axis];
    return result;
}

static void transpose_step(step *s) {
    int32_t axes[TENSORK_MAX_RANK];
    shape permuted = s->whole;
    random_permutation(permuted.rank, axes);
    for (int32_t i = 0; i < permuted.rank; i++)
        permuted.dims[i] = s->whole.dims[axes[i]];
    const bool backward = one_in(3);
    const tensork_tensor *x = add_input(s, random_dtype(), backward ? permuted : s->whole);
    const tensork_tensor *out =
        add_output(s, random_target(x->dtype), backward ? s->whole : permuted);
    expect_ok((backward ? tensork_transpose_grad : tensork_transpose)(s->ctx, x, permuted.rank,
                                                                      axes, out));
    for (int64_t i = 0; i < count_of(permuted); i++) {
        const int64_t other = unpermuted_position(s->whole, permuted, axes, i);
        expect_close(get(out, backward ? other : i),
                     rounded(s->values[0][backward ? i : other], out->dtype), 0);
    }
}

static void roll_step(step *s) {
    int64_t shifts[TENSORK_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < s->whole.rank; axis++)
        shifts[axis] = one_in(2) ? 0 : random_between(-1000, 1000);
    const tensork_tensor *x = add_input(s, random_dtype(), s->whole);
    const tensork_tensor *out = add_output(s, random_target(x->dtype), s->whole);
    expect_ok(tensork_roll(s->ctx, x, x->rank, shifts, out));
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        int64_t target = 0, unit = 1;
        for (int32_t axis = x->rank - 1; axis >= 0; unit *= x->dims[axis--])
            target += (i / unit + shifts[axis] + 1000 * x->dims[axis]) % x->dims[axis] * unit;
        expect_close(get(out, target), rounded(s->values[0][i], out->dtype), 0);
    }
}

static void arange_step(step *s) {
    const double start = 100 * random_real(), increment = one_in(2) ? 1 : random_real();
    add_input(s, TENSORK_BOOL, SHAPE(1));
    const tensork_tensor *out = add_output(s, random_dtype(), s->whole);
    expect_ok(tensork_arange(s->ctx, start, increment, out));
    for (int64_t i = 0; i < count_of(s->whole); i++)
        expect_close(get(out, i), rounded(start + (double)i * increment, out->dtype), 0);
}

/* ---- Arithmetic ---- */

static double lerp_part(double x, double y, double w, tensork_dtype working) {
    if (working == TENSORK_FLOAT64)
        return w < 0.5 ? x + w * (y - x) : y - (1 - w) * (y - x);
    const float a = (float)x, b = (float)y, t = (float)w;
    return t < 0.5F ? a + t * (b - a) : b - (1 - t) * (b - a);
}

static bool add_ends(step *s) {
    const bool complex_ends = one_in(4);
    const tensork_dtype first = random_floating(complex_ends && !one_in(4));
    add_broadcast_input(s, first);
    add_broadcast_input(s, one_in(2) ? first : random_floating(complex_ends && !one_in(4)));
    return is_complex(s->in[0].dtype) || is_complex(s->in[1].dtype);
}

static tensork_dtype like_first_input(const step *s, bool complex_one) {
    return is_complex(s->in[0].dtype) == complex_one && !one_in(3) ? s->in[0].dtype
                                                                   : random_floating(complex_one);
}

static void lerp_step(step *s) {
    const bool complex_result = add_ends(s), scalar = one_in(4);
    const double weight = random_real();
    if (!scalar)
        add_broadcast_input(s, like_first_input(s, false));
    const tensork_tensor *out = add_output(s, like_first_input(s, complex_result), s->whole);
    expect_ok(scalar ? tensork_lerp_scalar(s->ctx, &s->in[0], &s->in[1], weight, out)
                     : tensork_lerp(s->ctx, &s->in[0], &s->in[1], &s->in[2], out));
    const tensork_dtype working = working_dtype(s);
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        const value x = input_at(s, 0, i), y = input_at(s, 1, i);
        const double w = scalar ? weight : creal(input_at(s, 2, i));
        expect_close(get(out, i),
                     rounded(make_value(lerp_part(creal(x), creal(y), w, working),
                                        lerp_part(cimag(x), cimag(y), w, working)),
                             out->dtype),
                     0);
    }
}

/* Terms here are below 16 in size, and their rounding errors add up like a random walk. Broadcast
 * terms are equal and err alike, which adds a few roundings relative to the sum. */
static void expect_sum(const step *s, const tensork_tensor *out, value found,
                       long double complex sum, int64_t terms) {
    const value expected = is_complex(out->dtype) ? (value)sum : (double)creall(sum);
    expect_close(found, expected,
                 epsilon_of(working_dtype(s)) * (16 * sqrt((double)terms) + 4 * cabs(expected)) +
                     epsilon_of(out->dtype) * (cabs(expected) + 0x1p-14) +
                     s->is_gradient * GRADIENT_ERROR * (double)terms);
}

typedef value (*term_fn)(const step *s, int output, int64_t position);

static void expect_sums(const step *s, const tensork_tensor *out, int output, term_fn term) {
    if (!out)
        return;
    const shape own = shape_of(out);
    long double complex *sums = allocate((size_t)count_of(own) * sizeof *sums);
    for (int64_t i = 0; i < count_of(s->whole); i++)
        sums[broadcast_position(own, s->whole, i)] += term(s, output, i);
    for (int64_t i = 0; i < count_of(own); i++)
        expect_sum(s, out, get(out, i), sums[i], count_of(s->whole) / count_of(own));
    free(sums);
}

static value product_term(const step *s, int is_axpby, int64_t i) {
    return is_axpby ? 0.75 * input_at(s, 0, i) - 1.5 * input_at(s, 1, i)
                    : input_at(s, 0, i) * input_at(s, 1, i);
}

static void product_step(step *s) {
    const bool complex_result = add_ends(s), is_axpby = one_in(2);
    const tensork_tensor *out = add_output(s, like_first_input(s, complex_result), s->whole);
    expect_ok(is_axpby ? tensork_axpby(s->ctx, 0.75, &s->in[0], -1.5, &s->in[1], out)
                       : tensork_mul(s->ctx, &s->in[0], &s->in[1], out));
    expect_sums(s, out, is_axpby, product_term);
}

static value gradient_term(const step *s, int output, int64_t i) {
    const value dout = input_at(s, s->inputs - 1, i);
    if (s->inputs == 3)
        return dout * conj(input_at(s, 1 - output, i));
    if (output == 2)
        return conj(input_at(s, 1, i) - input_at(s, 0, i)) * dout;
    return dout * (output == 0 ? 1 - input_at(s, 2, i) : input_at(s, 2, i));
}

static void gradient_step(step *s) {
    const bool complex_result = add_ends(s), of_lerp = one_in(2);
    if (of_lerp)
        add_broadcast_input(s, like_first_input(s, false));
    add_input(s, like_first_input(s, complex_result), s->whole);
    const tensork_tensor *d[3] = {NULL}, *in = s->in;
    for (int i = 0; i < s->inputs - 1; i++)
        if (!one_in(5))
            d[i] = add_output(s, like_first_input(s, is_complex(in[i].dtype)), shape_of(&in[i]));
    expect_ok(of_lerp ? tensork_lerp_grad(s->ctx, &in[0], &in[1], &in[2], &in[3], d[0], d[1], d[2])
                      : tensork_mul_grad(s->ctx, &in[0], &in[1], &in[2], d[0], d[1]));
    for (int i = 0; i < 3; i++)
        expect_sums(s, d[i], i, gradient_term);
}

/* `kept` has the reduced axes at length 1, and `own` is a result's shape. */
static int32_t choose_reduced_axes(shape whole, int32_t *axes, shape *kept, shape *own) {
    random_permutation(whole.rank, axes);
    const int32_t naxes = (int32_t)random_between(0, one_in(2) && whole.rank > 0 ? 1 : whole.rank);
    *kept = whole;
    *own = (shape){0};
    uint32_t reduced = 0;
    for (int32_t i = 0; i < (naxes ? naxes : whole.rank); i++) {
        kept->dims[axes[i]] = 1;
        reduced |= 1U << axes[i];
        axes[i] -= one_in(2) ? whole.rank : 0;
    }
    for (int32_t axis = 0, keeps = one_in(2); axis < whole.rank; axis++)
        if (keeps || !(reduced >> axis & 1))
            own->dims[own->rank++] = kept->dims[axis];
    return naxes;
}

/* The tensor under another shape, with the same elements in the same order. */
static tensork_tensor reshaped(const tensork_tensor *x, shape s) {
    return tensork_view_reshape(x, s.rank, s.dims);
}

/* Each axis belongs to x, to y or to both, so that many of these are matrix products. */
static void mul_sum_step(step *s) {
    int32_t axes[TENSORK_MAX_RANK];
    shape kept, own, shapes[2] = {s->whole, s->whole};
    const int32_t naxes = choose_reduced_axes(s->whole, axes, &kept, &own);
    for (int32_t axis = 0, side = one_in(2); axis < s->whole.rank; axis++)
        if (!one_in(kept.dims[axis] > 1 ? 4 : 1) || one_in(8))
            shapes[side ^= 1].dims[axis] = 1;
    const tensork_dtype dtype = random_floating(one_in(3));
    for (int i = 0; i < 2; i++)
        add_input(s, one_in(4) ? random_floating(one_in(3)) : dtype, shapes[i]);
    tensork_tensor *in = s->in;
    const tensork_dtype result =
        like_first_input(s, is_complex(in[0].dtype) || is_complex(in[1].dtype));
    if (one_in(2)) {
        const tensork_tensor *out = add_output(s, result, own),
                             with_every_axis = reshaped(out, kept);
        expect_ok(tensork_mul_sum(s->ctx, &in[0], &in[1], naxes, axes, out));
        expect_sums(s, &with_every_axis, 0, product_term);
        return;
    }
    const tensork_tensor dout = reshaped(add_input(s, result, kept), own), *d[2] = {NULL};
    for (int i = 0; i < 2; i++)
        if (!one_in(5))
            d[i] = add_output(s, like_first_input(s, is_complex(in[i].dtype)), shapes[i]);
    expect_ok(tensork_mul_sum_grad(s->ctx, &in[0], &in[1], naxes, axes, &dout, d[0], d[1]));
    for (int i = 0; i < 2; i++)
        expect_sums(s, d[i], i, gradient_term);
}

/* The whole is the taken array. */
static void take_step(step *s) {
    s->whole = s->whole.rank > 0 ? s->whole : SHAPE(3);
    const int32_t axis = (int32_t)random_between(0, s->whole.rank - 1);
    const int64_t count = s->whole.dims[axis], n = random_between(1, 2 * count);
    shape indexed = s->whole;
    indexed.dims[axis] = n;
    const bool backward = one_in(3);
    const tensork_tensor *x = add_input(s, backward ? random_floating(one_in(3)) : random_dtype(),
                                        backward ? s->whole : indexed),
                         *out = add_output(s, x->dtype, backward ? indexed : s->whole);
    tensork_tensor indices =
        scattered_tensor(one_in(2) ? TENSORK_INT32 : TENSORK_INT64, SHAPE(count));
    for (int64_t i = 0; i < count; i++)
        set(&indices, i, (double)random_between(-n, n - 1));
    expect_ok((backward ? tensork_take_grad : tensork_take)(
        s->ctx, x, axis - (one_in(2) ? x->rank : 0), &indices, out));
    long double complex *sums = allocate((size_t)count_of(indexed) * sizeof *sums);
    int64_t inner = 1;
    for (int32_t later = axis + 1; later < x->rank; later++)
        inner *= x->dims[later];
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        const int64_t index = ((int64_t)creal(get(&indices, i / inner % count)) + n) % n,
                      source = (i / inner / count * n + index) * inner + i % inner;
        if (backward)
            sums[source] += s->values[0][i];
        else
            expect_close(get(out, i), s->values[0][source], 0);
    }
    for (int64_t i = 0; backward && i < count_of(indexed); i++)
        expect_sum(s, out, get(out, i), sums[i], 1);
    free(sums);
    tensork_release(&indices);
}

/* Any strides at all, so that the view may overlap itself in any way. */
static tensork_tensor overlapping_tensor(tensork_dtype dtype, shape s) {
    int64_t strides[TENSORK_MAX_RANK], reach = 1;
    const int64_t unit = random_between(1, 2);
    for (int32_t axis = s.rank - 1; axis >= 0; axis--) {
        const int64_t size = one_in(3) ? 0 : one_in(2) ? unit * random_between(1, 4) : reach;
        strides[axis] = one_in(5) ? -size : size;
        reach += size * (s.dims[axis] - 1);
    }
    tensork_tensor x = dense_tensor(dtype, SHAPE(reach));
    x.rank = s.rank;
    for (int32_t axis = 0; axis < s.rank; axis++) {
        x.dims[axis] = s.dims[axis];
        x.strides[axis] = strides[axis];
        x.offset += strides[axis] < 0 ? -strides[axis] * (s.dims[axis] - 1) : 0;
    }
    return x;
}

static void accumulate_step(step *s) {
    const tensork_tensor *x = add_broadcast_input(s, random_floating(one_in(4)));
    tensork_tensor *out = add_output(s, like_first_input(s, is_complex(x->dtype)), s->whole);
    if (!one_in(3)) {
        const tensork_dtype dtype = out->dtype;
        tensork_release(out);
        free(s->before[0]);
        *out = overlapping_tensor(dtype, s->whole);
        s->before[0] = snapshot(out);
    }
    const int64_t slots = out->nbytes / width_of(out->dtype);
    long double complex *sums = allocate((size_t)slots * sizeof *sums);
    int64_t *terms = allocate((size_t)slots * sizeof *terms);
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        const int64_t slot =
            (element_at(out, s->whole, i) - (char *)out->data) / width_of(out->dtype);
        sums[slot] +=
            input_at(s, 0, i) + (long double complex)(terms[slot]++ == 0 ? get(out, i) : 0);
    }
    expect_ok(tensork_accumulate(s->ctx, x, out));
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        const int64_t slot =
            (element_at(out, s->whole, i) - (char *)out->data) / width_of(out->dtype);
        expect_sum(s, out, get(out, i), sums[slot], terms[slot]);
    }
    free(sums);
    free(terms);
}

static void dot_step(step *s) {
    const tensork_tensor *x = add_input(s, random_floating(one_in(3)), s->whole);
    const tensork_tensor *y = add_input(s, like_first_input(s, one_in(3)), s->whole);
    double result = NAN;
    expect_ok(tensork_dot(s->ctx, x, y, &result));
    const double expected = inner_product(x, y);
    expect_close(result, expected, 0x1p-48 * (sqrt((double)count_of(s->whole)) + fabs(expected)));
}

/* ---- Functions and reductions ---- */

static void tame_inputs(step *s, int32_t op) {
    for (int i = 0; i < s->inputs; i++) {
        for (int64_t at = 0; at < count_of(shape_of(&s->in[i])); at++) {
            s->values[i][at] = tame(op, i, s->values[i][at], is_complex(s->in[i].dtype));
            set(&s->in[i], at, s->values[i][at]);
        }
    }
}

static value function_term(const step *s, int output, int64_t i) {
    const value x = input_at(s, 0, i),
                y = s->inputs - s->is_gradient == 2 ? input_at(s, 1, i) : s->number;
    return s->is_gradient ? op_gradient(s->op, output, is_complex(s->in[output].dtype), x, y,
                                        input_at(s, s->inputs - 1, i))
                          : op_value(s->op, x, y);
}

static void function_step(step *s) {
    const int inputs = 1 + one_in(2);
    const bool has_number = inputs == 1 && one_in(3);
    const int32_t op = s->op =
        (int32_t)(inputs + has_number == 2 ? random_between(TENSORK_OP_ADD, TENSORK_OP_GREATER)
                                           : random_between(TENSORK_OP_CONJ, TENSORK_OP_TANH));
    s->number = has_number ? 1.2578125 : 0;
    s->is_gradient = one_in(2);
    bool any_complex = false;
    for (int i = 0; i < inputs; i++)
        any_complex |=
            is_complex(add_broadcast_input(
                           s, random_floating(takes_complex(op) && (!takes_reals(op) || one_in(2))))
                           ->dtype);
    const tensork_dtype result = like_first_input(s, gives_complex(op, any_complex));
    if (s->is_gradient)
        add_input(s, result, s->whole);
    tame_inputs(s, op);
    const tensork_tensor *in = s->in, *out[2] = {NULL};
    if (s->is_gradient) {
        for (int i = 0; i < inputs; i++)
            if (!one_in(5))
                out[i] =
                    add_output(s, like_first_input(s, is_complex(in[i].dtype)), shape_of(&in[i]));
        expect_ok(inputs == 2 ? tensork_binary_grad(s->ctx, op, in, in + 1, in + 2, out[0], out[1])
                  : has_number
                      ? tensork_binary_scalar_grad(s->ctx, op, in, s->number, in + 1, out[0])
                      : tensork_unary_grad(s->ctx, op, in, in + 1, out[0]));
    } else {
        out[0] = add_output(s, result, s->whole);
        expect_ok(inputs == 2  ? tensork_binary(s->ctx, op, in, in + 1, out[0])
                  : has_number ? tensork_binary_scalar(s->ctx, op, in, s->number, out[0])
                               : tensork_unary(s->ctx, op, in, out[0]));
    }
    for (int i = 0; i < 2; i++)
        expect_sums(s, out[i], i, function_term);
}

typedef struct summary {
    value sum;
    double squares, best;
    int64_t terms, place, ties;
} summary;

/* Tame terms add up exactly. */
static summary *summarise(const step *s, shape kept) {
    const double sign = s->op == TENSORK_OP_MIN || s->op == TENSORK_OP_ARGMIN ? -1 : 1;
    summary *all = allocate((size_t)count_of(kept) * sizeof *all);
    for (int64_t i = 0; i < count_of(s->whole); i++) {
        summary *own = &all[broadcast_position(kept, s->whole, i)];
        const value term = s->values[0][i];
        if (own->terms == 0 || sign * creal(term) > sign * own->best)
            own->best = creal(term), own->place = own->terms, own->ties = 0;
        own->ties += term == own->best;
        own->sum += term;
        own->squares += creal(term * conj(term));
        own->terms++;
    }
    return all;
}

static value reduction_of(int32_t op, const summary *own) {
    return op == TENSORK_OP_SUM      ? own->sum
           : op == TENSORK_OP_MEAN   ? own->sum / (double)own->terms
           : op == TENSORK_OP_NORM   ? sqrt(own->squares)
           : op >= TENSORK_OP_ARGMAX ? (double)own->place
                                     : own->best;
}

static value share_of(int32_t op, const summary *own, value term) {
    return op == TENSORK_OP_SUM    ? 1
           : op == TENSORK_OP_MEAN ? 1 / (double)own->terms
           : op == TENSORK_OP_NORM ? term / sqrt(own->squares)
                                   : (term == own->best) / (double)own->ties;
}

static void reduce_step(step *s) {
    const int32_t op = s->op =
        (int32_t)(one_in(3) ? TENSORK_OP_MAX + one_in(2)
                            : random_between(TENSORK_OP_SUM, TENSORK_OP_ARGMIN));
    const bool adds = op >= TENSORK_OP_SUM && op <= TENSORK_OP_NORM,
               finds_place = op >= TENSORK_OP_ARGMAX;
    const tensork_tensor *x = add_input(s, random_floating(adds && one_in(3)), s->whole);
    tame_inputs(s, op);
    int32_t axes[TENSORK_MAX_RANK];
    shape kept, own;
    const int32_t naxes = choose_reduced_axes(s->whole, axes, &kept, &own);
    const tensork_dtype dtype =
        finds_place ? TENSORK_INT64
                    : like_first_input(s, is_complex(x->dtype) && op != TENSORK_OP_NORM);
    summary *all = summarise(s, kept);
    if (finds_place || one_in(2)) {
        const tensork_tensor *out = add_output(s, dtype, own);
        expect_ok(tensork_reduce(s->ctx, op, x, naxes, axes, out));
        for (int64_t i = 0; i < count_of(own); i++) {
            const value wanted = reduction_of(op, &all[i]);
            expect_close(get(out, i), rounded(wanted, dtype),
                         adds && op != TENSORK_OP_SUM ? epsilon_of(dtype) * (cabs(wanted) + 0x1p-14)
                                                      : 0);
        }
    } else {
        const tensork_tensor *dout = add_input(s, dtype, own),
                             *dx =
                                 add_output(s, like_first_input(s, is_complex(x->dtype)), s->whole);
        expect_ok(tensork_reduce_grad(s->ctx, op, x, naxes, axes, dout, dx));
        for (int64_t i = 0; i < count_of(s->whole); i++) {
            const int64_t at = broadcast_position(kept, s->whole, i);
            const value wanted = s->values[1][at] * share_of(op, &all[at], s->values[0][i]);
            expect_close(get(dx, i), wanted, 4 * epsilon_of(dx->dtype) * (cabs(wanted) + 0x1p-14));
        }
    }
    free(all);
}

/* ---- Programs ---- */

static void run_steps(int first_case, int cases, int32_t max_rank, int64_t fewest, int64_t most) {
    static void (*const kinds[])(step *) = {
        copy_step,     transpose_step, transpose_step,  roll_step,    lerp_step,     product_step,
        gradient_step, gradient_step,  accumulate_step, dot_step,     function_step, function_step,
        reduce_step,   reduce_step,    arange_step,     mul_sum_step, mul_sum_step,  take_step};
    for (int i = 0; i < rounds(cases); i++) {
        start_case(first_case + i);
        step s = {.ctx = random_context(),
                  .whole = random_shape(max_rank, random_between(fewest, most))};
        kinds[i % COUNT(kinds)](&s);
        finish(&s);
    }
}

static void tiny_tensors(void **state) {
    run_steps(0, 30000, 5, 1, 100);
}

static void every_rank(void **state) {
    run_steps(100000000, 750, TENSORK_MAX_RANK, 100, 10000);
}

static void around_tiles_and_buffers(void **state) {
    run_steps(200000000, 3000, 4, 500, 12000);
}

static void around_threads_and_slabs(void **state) {
    run_steps(300000000, 210, 5, 60000, 200000);
}

/* One long axis among short ones, as in batches of small matrices or of pixels. */
static void small_items(void **state) {
    static void (*const kinds[])(step *) = {
        copy_step,       transpose_step, transpose_step, lerp_step,    gradient_step,
        accumulate_step, function_step,  reduce_step,    mul_sum_step, take_step};
    for (int i = 0; i < rounds(800); i++) {
        start_case(500000000 + i);
        step s = {.ctx = random_context(),
                  .whole = SHAPE(random_between(1, 3), random_between(1, 8), random_between(1, 4))};
        s.whole.dims[s.whole.rank++] = s.whole.dims[i % 4 % 3];
        s.whole.dims[i % 4 % 3] = 1;
        s.whole.dims[i % 4 % 3] = random_between(16400, 20000) / count_of(s.whole) + 1;
        kinds[i / 4 % COUNT(kinds)](&s);
        finish(&s);
    }
}

static void large_tensors(void **state) {
    run_steps(400000000, 18, 4, 1000000, 2500000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_tensors),
        cmocka_unit_test(every_rank),
        cmocka_unit_test(around_tiles_and_buffers),
        cmocka_unit_test(around_threads_and_slabs),
        cmocka_unit_test(small_items),
        cmocka_unit_test(large_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
