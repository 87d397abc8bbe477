/* Broadcasts over short axes, between guard pages: lanes load whole vectors wherever they may. */
#include "core/context.h"
#include "simd/isas.h"
#include "support/fence.h"

static shape short_axes(int64_t most) {
    shape s = {.rank = (int32_t)random_between(2, 5)};
    for (int32_t axis = s.rank - 1; axis >= 0; axis--) {
        const int64_t wanted = axis == 0 ? most : random_between(2, one_in(3) ? 40 : 8);
        s.dims[axis] = wanted < most ? wanted : most;
        most = (most + s.dims[axis] - 1) / s.dims[axis];
    }
    return s;
}

/* Its last axis sometimes has a gap after it, as RGB has in RGBA. */
static tensork_tensor fenced_tensor(tensork_dtype dtype, shape s) {
    int64_t strides[TENSORK_MAX_RANK], stride = 1, span = 1;
    for (int32_t axis = s.rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        span += (s.dims[axis] - 1) * stride;
        stride *= s.dims[axis] + (axis == s.rank - 1 && one_in(5));
    }
    const int64_t bytes = span * width_of(dtype);
    return tensork_wrap(fenced(bytes, dtype), (size_t)bytes, dtype, s.rank, s.dims, strides);
}

static tensork_tensor fenced_part(tensork_dtype dtype, shape whole) {
    for (int32_t axis = one_in(3) ? whole.rank : 0; axis < whole.rank; axis++)
        whole.dims[axis] = one_in(2) ? 1 : whole.dims[axis];
    return fenced_tensor(dtype, whole);
}

static tensork_status apply(tensork_context *ctx, int kind, const tensork_tensor *t) {
    switch (kind) {
    case 0: return tensork_lerp(ctx, &t[0], &t[1], &t[2], &t[3]);
    case 1: return tensork_mul(ctx, &t[0], &t[1], &t[3]);
    case 2: return tensork_axpby(ctx, 2, &t[0], 3, &t[1], &t[3]);
    default: return tensork_binary(ctx, TENSORK_OP_DIV, &t[0], &t[2], &t[3]);
    }
}

static bool plan_says(tensork_context *ctx, const char *words) {
    tensork_plan *plan = NULL;
    char text[1000];
    expect_ok(tensork_record_end(ctx, 0, NULL, &plan));
    (void)tensork_plan_format(plan, text, sizeof text);
    tensork_plan_destroy(plan);
    return strstr(text, words);
}

/* Element by element, with no help from the library. */
static tensork_tensor expanded(const tensork_tensor *x, shape whole) {
    const tensork_tensor copy = dense_tensor(x->dtype, whole);
    for (int64_t i = 0; i < count_of(whole); i++)
        memcpy(element_at(&copy, whole, i), element_at(x, whole, i), (size_t)width_of(x->dtype));
    return copy;
}

/* Dense operands take the plain kernels, which the model test holds against the definitions. */
static void broadcasts_give_the_bits_of_dense_operands(void **state) {
    int by_lanes = 0, buffered_by_lanes = 0;
    /* The portable code has no kernels for lanes in a build that also has a wider ISA. */
    bool has_lanes = !(TK_HAVE_AVX2 || TK_HAVE_NEON);
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        tensork_context *ctx = random_context();
        has_lanes |= ctx->machine.simd->isa != TENSORK_ISA_PORTABLE;
        const tk_caches real_caches = ctx->machine.caches;
        if (one_in(3))
            ctx->machine.caches = (tk_caches){TK_KIB, TK_KIB << random_between(0, 4)};
        const int kind = round % 4;
        const tensork_dtype real = one_in(3) ? TENSORK_FLOAT64 : TENSORK_FLOAT32,
                            dtype = one_in(4) ? TENSORK_COMPLEX64 + is_double(real) : real;
        const shape whole = short_axes(random_between(2, one_in(30) ? 100000 : 6000));
        tensork_tensor t[4] = {fenced_part(dtype, whole), fenced_part(dtype, whole),
                               fenced_part(real, whole), fenced_tensor(dtype, whole)},
                       dense[4];
        if (one_in(5))
            t[0] = t[3];
        if (one_in(4) && !is_complex(dtype))
            set(&t[1], random_between(0, tensork_numel(&t[1]) - 1), INFINITY);
        for (int i = 0; i < 4; i++)
            dense[i] = expanded(&t[i], whole);
        expect_ok(apply(ctx, kind, dense));
        for (int buffered = 0; buffered < 2; buffered++) {
            expect_ok(tensork_record_begin(ctx));
            expect_ok(apply(ctx, kind, t));
            *(buffered ? &buffered_by_lanes : &by_lanes) +=
                plan_says(ctx, buffered ? "buffered by lanes" : "elements, by lanes");
        }
        remember_fenced();
        expect_ok(apply(ctx, kind, t));
        for (int64_t i = 0; i < count_of(whole); i++)
            want_bytes(element_at(&t[3], whole, i), element_at(&dense[3], whole, i),
                       width_of(dtype));
        close_fences();
        release_all(&dense[0], &dense[1], &dense[2], &dense[3]);
        ctx->machine.caches = real_caches;
        expect_ok(tensork_context_trim(ctx));
    }
    if (has_lanes)
        assert_true(by_lanes >= rounds(1500) / 4 && buffered_by_lanes >= rounds(1500) / 30);
}

static void expect_sums(const tensork_tensor *gradient, shape whole, const value *terms) {
    const shape own = shape_of(gradient);
    value *sums = allocate((size_t)count_of(own) * sizeof *sums);
    double *sizes = allocate((size_t)count_of(own) * sizeof *sizes);
    for (int64_t i = 0; i < count_of(whole); i++) {
        const int64_t at = broadcast_position(own, whole, i);
        sums[at] += is_complex(gradient->dtype) ? terms[i] : creal(terms[i]);
        sizes[at] += cabs(terms[i]);
    }
    for (int64_t i = 0; i < count_of(own); i++)
        assert_true(cabs(get(gradient, i) - sums[i]) <=
                    (is_double(gradient->dtype) ? 64 : 8) * epsilon_of(gradient->dtype) * sizes[i]);
    free(sums);
    free(sizes);
}

/* The term that one element of dout adds to a gradient of lerp, or else of mul. */
static value term_of(bool is_lerp, int gradient, const tensork_tensor *in,
                     const tensork_tensor *dout, int64_t index) {
    value at[3];
    for (int i = 0; i < 3; i++)
        at[i] = get(&in[i], broadcast_position(shape_of(&in[i]), shape_of(dout), index));
    if (!is_lerp)
        return get(dout, index) * conj(at[1 - gradient]);
    return get(dout, index) * (gradient == 0   ? 1 - at[2]
                               : gradient == 1 ? at[2]
                                               : conj(at[1] - at[0]));
}

static tensork_status differentiate(tensork_context *ctx, bool is_lerp, const tensork_tensor *in,
                                    const tensork_tensor *dout, const tensork_tensor *const *d) {
    return is_lerp ? tensork_lerp_grad(ctx, in, in + 1, in + 2, dout, d[0], d[1], d[2])
                   : tensork_mul_grad(ctx, in, in + 1, dout, d[0], d[1]);
}

/* Returns whether the call went by lanes. A complex product may be fused on some ISAs only. */
static bool check_gradients(bool is_lerp, tensork_dtype dtype, tensork_dtype real, shape whole) {
    const tensork_tensor in[3] = {fenced_part(dtype, whole), fenced_part(dtype, whole),
                                  fenced_part(real, whole)},
                         dout = fenced_tensor(dtype, whole);
    const bool has_fixed_bits = is_lerp || !is_complex(dtype);
    tensork_tensor d[3];
    const tensork_tensor *wanted[3];
    const int surely_wanted = (int)random_between(0, is_lerp ? 2 : 1);
    for (int i = 0; i < 3; i++) {
        d[i] = dense_tensor(in[i].dtype, shape_of(&in[i]));
        wanted[i] = i == surely_wanted || ((is_lerp || i < 2) && !one_in(5)) ? &d[i] : NULL;
    }
    for (int c = 0; c < context_count(); c++) {
        char *before[3];
        for (int i = 0; i < 3; i++)
            before[i] = snapshot(&d[i]);
        expect_ok(differentiate(context_at(c), is_lerp, in, &dout, wanted));
        for (int i = 0; i < 3; i++)
            (wanted[i] && (c == 0 || !has_fixed_bits) ? expect_only_elements_changed
                                                      : expect_unchanged)(&d[i], before[i]);
    }
    value *terms = allocate((size_t)count_of(whole) * sizeof *terms);
    for (int k = 0; k < 3; k++) {
        for (int64_t i = 0; i < count_of(whole) && wanted[k]; i++)
            terms[i] = term_of(is_lerp, k, in, &dout, i);
        if (wanted[k])
            expect_sums(&d[k], whole, terms);
    }
    free(terms);
    expect_ok(tensork_record_begin(NULL));
    expect_ok(differentiate(NULL, is_lerp, in, &dout, wanted));
    const bool by_lanes = plan_says(NULL, "by sums of lanes");
    remember_fenced();
    close_fences();
    release_all(&d[0], &d[1], &d[2]);
    return by_lanes;
}

static void gradients_are_sums_of_their_terms_on_every_isa(void **state) {
    int by_lanes = 0;
    for (int round = 0; round < rounds(600); round++) {
        start_case(round);
        const tensork_dtype real = one_in(3) ? TENSORK_FLOAT64 : TENSORK_FLOAT32,
                            dtype = one_in(4) ? TENSORK_COMPLEX64 + is_double(real) : real;
        shape whole = short_axes(random_between(200, one_in(20) ? 150000 : 5000));
        /* The first axis is the long one, and so it sometimes changes places. */
        const int64_t other = one_in(2) ? random_between(0, whole.rank - 1) : 0,
                      longest = whole.dims[0];
        whole.dims[0] = whole.dims[other];
        whole.dims[other] = longest;
        by_lanes += check_gradients(!one_in(3), dtype, real, whole);
    }
    assert_true(by_lanes >= rounds(600) / 3);
}

/* The walk follows dy, so dx is written across its own order, from a buffer. */
static void gradients_may_lie_in_different_orders(void **state) {
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        const shape whole =
            SHAPE(random_between(1, 12), random_between(2, 9), random_between(2, 4));
        const tensork_dtype dtype = one_in(3) ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
        const tensork_tensor x = fenced_tensor(dtype, whole), y = fenced_tensor(dtype, whole),
                             dout = fenced_tensor(dtype, whole), dy = fenced_tensor(dtype, whole),
                             swapped = fenced_tensor(
                                 dtype, SHAPE(whole.dims[0], whole.dims[2], whole.dims[1])),
                             dx = tensork_view_transpose(&swapped, TENSORK_AXES(0, 2, 1));
        remember_fenced();
        expect_ok(tensork_mul_grad(random_context(), &x, &y, &dout, &dx, &dy));
        for (int64_t i = 0; i < count_of(whole); i++) {
            expect_close(get(&dx, i), rounded(get(&dout, i) * get(&y, i), dtype), 0);
            expect_close(get(&dy, i), rounded(get(&dout, i) * get(&x, i), dtype), 0);
            want_bytes(element_at(&dx, whole, i), element_at(&dx, whole, i), width_of(dtype));
            want_bytes(element_at(&dy, whole, i), element_at(&dy, whole, i), width_of(dtype));
        }
        close_fences();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broadcasts_give_the_bits_of_dense_operands),
        cmocka_unit_test(gradients_may_lie_in_different_orders),
        cmocka_unit_test(gradients_are_sums_of_their_terms_on_every_isa)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
