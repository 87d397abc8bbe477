/* Prepared plans, against the ordinary calls that the other tests check. */
#include "support/heap.h"
#include "support/model.h"

enum { FFT, FFT_GRAD, DCT, COPY, KERNELS, GUARD_BYTES = 64 };

typedef struct request {
    int kernel;
    int32_t kind;
    tensork_fft_opts opts;
    tensork_tensor x, out;
} request;

static request random_request(int64_t most) {
    request r = {(int)random_between(0, KERNELS - 1),
                 (int32_t)random_between(TENSORK_FFT_C2C, TENSORK_FFT_C2R)};
    shape shapes[2];
    do
        shapes[0] = shapes[1] = random_shape(4, most);
    while (r.kernel != COPY && (shapes[0].rank == 0 || count_of(shapes[0]) == 0));
    const tensork_dtype real = one_in(2) ? TENSORK_FLOAT32 : TENSORK_FLOAT64,
                        spectrum = is_double(real) ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    tensork_dtype dtypes[2] = {real, real};
    if (r.kernel == COPY) {
        dtypes[0] = (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_FLOAT64);
    } else {
        r.opts.naxes = (int32_t)random_between(1, shapes[0].rank);
        r.opts.norm = one_in(2) ? TENSORK_NORM_ORTHO : 0;
        random_permutation(shapes[0].rank, r.opts.axes);
    }
    if (r.kernel == DCT)
        r.kind = one_in(2) ? TENSORK_DCT2 : TENSORK_DST4;
    if (r.kernel == FFT || r.kernel == FFT_GRAD) {
        dtypes[1] = spectrum;
        dtypes[0] = r.kind == TENSORK_FFT_C2C ? spectrum : real;
        int64_t *halved = &shapes[1].dims[r.opts.axes[r.opts.naxes - 1]];
        *halved = r.kind == TENSORK_FFT_C2C ? *halved : *halved / 2 + 1;
    }
    const int in = r.kernel <= FFT_GRAD && (r.kind == TENSORK_FFT_C2R) != (r.kernel == FFT_GRAD);
    r.x = (one_in(2) ? scattered_tensor : dense_tensor)(dtypes[in], shapes[in]);
    r.out = (one_in(2) ? scattered_tensor : dense_tensor)(dtypes[!in], shapes[!in]);
    return r;
}

static tensork_status prepare(tensork_context *ctx, const request *r, tensork_plan **plan) {
    switch (r->kernel) {
    case FFT: return tensork_fft_plan(ctx, r->kind, &r->x, &r->opts, &r->out, plan);
    case FFT_GRAD: return tensork_fft_grad_plan(ctx, r->kind, &r->x, &r->opts, &r->out, plan);
    case DCT: return tensork_dct_plan(ctx, r->kind, &r->x, &r->opts, &r->out, plan);
    default: return tensork_copy_plan(ctx, &r->x, &r->out, plan);
    }
}

static tensork_status call(tensork_context *ctx, const request *r) {
    static __typeof__(tensork_fft_c2c) *const transforms[][4] = {
        {NULL, tensork_fft_c2c, tensork_fft_r2c, tensork_fft_c2r},
        {NULL, tensork_fft_c2c_grad, tensork_fft_r2c_grad, tensork_fft_c2r_grad}};
    return r->kernel == COPY  ? tensork_copy(ctx, &r->x, &r->out)
           : r->kernel == DCT ? tensork_dct(ctx, r->kind, &r->x, &r->opts, &r->out)
                              : transforms[r->kernel][r->kind](ctx, &r->x, &r->opts, &r->out);
}

/* A copy of x's whole storage at another alignment. Free *memory. */
static tensork_tensor shifted(const tensork_tensor *x, char **memory) {
    const int64_t part = width_of(x->dtype) >> is_complex(x->dtype);
    tensork_tensor copy = *x;
    *memory = allocate((size_t)(x->nbytes + 16 * part));
    copy.data = memcpy(*memory + part * random_between(0, 15), x->data, (size_t)x->nbytes);
    copy.holder = NULL;
    copy.flags = 0;
    return copy;
}

/* With just the scratch that it asks for, full of NaNs; or with none. */
static void run(const tensork_plan *plan, const tensork_tensor *x, const tensork_tensor *out) {
    const size_t bytes = tensork_plan_scratch_size(plan);
    char *memory = allocate(bytes + 64 + GUARD_BYTES), *scratch = memory + -(uintptr_t)memory % 64;
    memset(scratch, 0xff, bytes + GUARD_BYTES);
    expect_ok(
        tensork_plan_run(plan, tensork_data(x), tensork_data(out), one_in(4) ? NULL : scratch));
    for (size_t i = bytes; i < bytes + GUARD_BYTES; i++)
        assert_int_equal(scratch[i] & 0xff, 0xff);
    free(memory);
}

static void a_plan_gives_the_bits_of_its_call_anywhere(void **state) {
    for (int round = 0; round < rounds(3000); round++) {
        start_case(round);
        request r = random_request(round % 40 ? 2000 : 200000);
        tensork_context *ctx = context_at((int)random_between(0, context_count() - 1));
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
        const bool is_in_place = one_in(3) && r.x.dtype == r.out.dtype;
        if (is_in_place) {
            tensork_release(&r.x);
            r.x = tensork_retain(&r.out);
            if (r.x.rank > 0 && one_in(3))
                r.x = tensork_view_slice(&r.x, 0, INT64_MAX, INT64_MIN, -1),
                r.x.flags = r.out.flags;
        }
        char *memory[2], *before = snapshot(&r.out);
        const tensork_tensor out = shifted(&r.out, &memory[0]);
        tensork_tensor x = shifted(&r.x, &memory[1]);
        x.data = is_in_place ? out.data : x.data;
        tensork_plan *plan = NULL;
        expect_ok(prepare(ctx, &r, &plan));
        expect_unchanged(&r.out, before);
        assert_int_equal(tensork_write_count(&r.out), 0);
        expect_ok(call(ctx, &r));
        run(plan, &x, &out);
        assert_memory_equal(out.data, r.out.data, (size_t)out.nbytes);
        assert_memory_equal(x.data, r.x.data, (size_t)x.nbytes);
        tensork_plan_destroy(plan);
        free(memory[0]);
        free(memory[1]);
        release_all(&r.x, &r.out);
    }
}

static void a_plan_survives_each_refusal_and_its_context(void **state) {
    for (int round = 0; round < rounds(300); round++) {
        start_case(round);
        request r = random_request(5000);
        tensork_plan *plan = NULL;
        heap h = {0};
        for (int64_t failing = 1; !plan; failing++) {
            assert_int_equal(h.live_bytes, 0);
            tensork_context *ctx = context_with_threads_on(&h, 1);
            h.failing_request = h.requests + failing;
            plan = (tensork_plan *)&h;
            const tensork_status status = prepare(ctx, &r, &plan);
            expect_status(status,
                          h.requests >= h.failing_request ? TENSORK_ERR_MEMORY : TENSORK_OK);
            assert_true(!plan == (status != TENSORK_OK));
            tensork_context_destroy(ctx);
        }
        const int64_t requests = h.requests;
        expect_ok(tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
        expect_ok(call(NULL, &r));
        char *expected = snapshot(&r.out);
        randomise(&r.out);
        run(plan, &r.x, &r.out);
        expect_unchanged(&r.out, expected);
        tensork_plan_destroy(plan);
        assert_true(h.requests == requests && h.live_bytes == 0);
        release_all(&r.x, &r.out);
    }
}

static void wrong_addresses_are_refused(void **state) {
    static _Alignas(64) float memory[64] = {1, 2, 3, 4};
    const tensork_tensor all = tensork_wrap(memory, sizeof memory, TENSORK_FLOAT32,
                                            TENSORK_DIMS(64), NULL),
                         x = tensork_view_slice(&all, 0, 0, 4, 1),
                         near = tensork_view_slice(&all, 0, 1, 5, 1),
                         backward = tensork_view_slice(&all, 0, 11, 7, -1),
                         none = tensork_view_slice(&all, 0, 0, 0, 1);
    tensork_plan *apart = NULL, *overlapping = NULL, *empty = NULL;
    expect_ok(tensork_copy_plan(NULL, &x, &backward, &apart));
    expect_ok(tensork_copy_plan(NULL, &x, &near, &overlapping));
    expect_ok(tensork_copy_plan(NULL, &none, &none, &empty));
    for (int distance = -8; distance <= 12; distance++) {
        expect_status(tensork_plan_run(apart, memory + 30, memory + 30 + distance, NULL),
                      distance >= 0 && distance < 7 ? TENSORK_ERR_OVERLAP : TENSORK_OK);
        expect_status(tensork_plan_run(overlapping, memory + 30, memory + 30 + distance, NULL),
                      distance == 1 ? TENSORK_OK : TENSORK_ERR_OVERLAP);
    }
    expect_message("out is 48 bytes after x, expected 4");
    expect_status(tensork_plan_run(NULL, memory, memory + 20, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_plan_run(apart, NULL, memory + 20, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_plan_run(apart, memory, NULL, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_plan_run(apart, (char *)memory + 2, memory + 20, NULL),
                  TENSORK_ERR_LAYOUT);
    expect_status(tensork_plan_run(apart, memory, (char *)memory + 81, NULL), TENSORK_ERR_LAYOUT);
    expect_status(tensork_plan_run(overlapping, memory, memory + 1, memory + 33),
                  TENSORK_ERR_LAYOUT);
    expect_values(&x, 0, 1, 2, 3, 4);
    expect_ok(tensork_plan_run(empty, NULL, NULL, NULL));
    tensork_plan_destroy(apart);
    tensork_plan_destroy(overlapping);
    tensork_plan_destroy(empty);
    tensork_plan_destroy(NULL);
}

static void a_constructor_fails_as_its_kernel_does(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(8)),
                   out = dense_tensor(TENSORK_COMPLEX64, SHAPE(4));
    tensork_plan *plan = (tensork_plan *)&x;
    expect_status(tensork_fft_plan(NULL, TENSORK_FFT_R2C, &x, NULL, &out, &plan),
                  TENSORK_ERR_SHAPE);
    expect_message("tensork_fft_plan: out has shape [4], expected [5]");
    assert_null(plan);
    expect_status(tensork_fft_plan(NULL, 0, &x, NULL, &out, &plan), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_fft_grad_plan(NULL, 4, &x, NULL, &out, &plan), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_dct_plan(NULL, 0, &x, NULL, &x, &plan), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_copy_plan(NULL, &x, NULL, &plan), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_copy_plan(NULL, &x, &x, NULL), TENSORK_ERR_ARGUMENT);
    release_all(&x, &out);
}

static void a_plan_describes_itself(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_COMPLEX64, SHAPE(100, 1009));
    tensork_plan *plan = NULL;
    expect_ok(tensork_fft_plan(NULL, TENSORK_FFT_C2C, &x,
                               &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, &x, &plan));
    char text[1000], start[8];
    const size_t length = tensork_plan_format(plan, text, sizeof text);
    assert_true(length == strlen(text) && strstr(text, "1009") && strstr(text, "100 "));
    assert_int_equal(tensork_plan_format(plan, start, sizeof start), length);
    assert_true(strlen(start) == 7 && strncmp(start, text, 7) == 0);
    assert_int_equal(tensork_plan_format(plan, NULL, 0), length);
    tensork_plan_destroy(plan);
    tensork_release(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_gives_the_bits_of_its_call_anywhere),
        cmocka_unit_test(a_plan_survives_each_refusal_and_its_context),
        cmocka_unit_test(wrong_addresses_are_refused),
        cmocka_unit_test(a_constructor_fails_as_its_kernel_does),
        cmocka_unit_test(a_plan_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
