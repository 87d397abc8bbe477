/* What the library asks of its allocator, and what it does when refused. */
#include "support/catalogue.h"
#include "support/heap.h"

/* Fails each request in turn until the call gets through. */
static void fail_each_request(tensork_status (*call)(tensork_context *,
                                                     const tensork_tensor *const *),
                              operands *o, bool must_warm_up) {
    const int engine = TESTS_HAVE_FFTW && one_in(2) ? TENSORK_ENGINE_FFTW : TENSORK_ENGINE_BUILTIN;
    for (int64_t failing = 1;; failing++) {
        heap h = {.failing_request = failing};
        tensork_context *ctx = NULL;
        tensork_status status = create_context_on(&h, &ctx);
        if (status == TENSORK_OK) {
            expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, engine));
            status = call(ctx, o->pointers);
        }
        const bool was_refused = h.requests >= failing;
        expect_status(status, was_refused ? TENSORK_ERR_MEMORY : TENSORK_OK);
        h.failing_request = 0;
        for (int i = 0; i < o->count && was_refused; i++)
            assert_memory_equal(o->snapshots[i], o->tensors[i].data, (size_t)o->tensors[i].nbytes);
        if (ctx) {
            expect_ok(call(ctx, o->pointers));
            const int64_t requests = h.requests;
            expect_ok(call(ctx, o->pointers));
            assert_true(!must_warm_up || h.requests == requests);
            for (int i = o->inputs; i < o->count; i++)
                memcpy(o->tensors[i].data, o->snapshots[i], (size_t)o->tensors[i].nbytes);
        }
        tensork_context_destroy(ctx);
        assert_int_equal(h.live_bytes, 0);
        if (!was_refused)
            return;
    }
}

static bool returns_new_memory(const entry *e) {
    return strstr(e->name, "empty") || strstr(e->name, "clone") || strstr(e->name, "dlpack");
}

static void every_function_survives_each_refusal(void **state) {
    for (int round = 0; round < 4 * catalogue_size; round++) {
        start_case(round);
        const entry *e = &catalogue[round % catalogue_size];
        operands o;
        make_operands(e, &o);
        tensork_tensor overlapping;
        if (round / catalogue_size % 2)
            overlap_with_output(&o, &overlapping);
        fail_each_request(e->call, &o, !returns_new_memory(e));
        finish_operands(&o, TENSORK_OK);
    }
}

static tensork_status make_and_load(tensork_context *ctx, const tensork_tensor *const *unused) {
    tensork_tensor x = tensork_zeros(ctx, TENSORK_INT8, TENSORK_DIMS(5));
    const tensork_status status = x.status;
    tensork_release(&x);
    x = status ? (tensork_tensor){.status = status}
               : tensork_npy_load(ctx, TESTS_DATA "/version1.npy");
    const tensork_status loaded = x.status;
    tensork_release(&x);
    return loaded;
}

static void constructors_survive_each_refusal(void **state) {
    static operands none;
    fail_each_request(make_and_load, &none, false);
}

static tensork_status r2c(tensork_context *ctx, const tensork_tensor *const *t) {
    return tensork_fft_r2c(ctx, t[0], NULL, t[1]);
}

/* These lengths take every method of building a plan. */
static void transforms_survive_each_refusal(void **state) {
    const shape signals[] = {SHAPE(1, 2 * INT64_C(20011)),
                             SHAPE(1, 99225),
                             SHAPE(16, 257),
                             SHAPE(16, 514),
                             SHAPE(16, 45),
                             SHAPE(2, 1024)};
    for (int round = 0; round < 4 * COUNT(signals); round++) {
        start_case(round);
        const shape s = signals[round % COUNT(signals)];
        operands o = {2,
                      1,
                      {dense_tensor(TENSORK_FLOAT32, s),
                       dense_tensor(TENSORK_COMPLEX64, SHAPE(s.dims[0], s.dims[1] / 2 + 1))},
                      {&o.tensors[0], &o.tensors[1]}};
        for (int i = 0; i < 2; i++)
            o.snapshots[i] = snapshot(&o.tensors[i]);
        fail_each_request(r2c, &o, true);
        finish_operands(&o, TENSORK_OK);
    }
}

/* The gradient of a padded transform needs a line of the full size, though no tensor holds one. */
static void absurd_sizes_are_never_planned(void **state) {
    heap h = {.cap = 100000000};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    tensork_tensor one = dense_tensor(TENSORK_COMPLEX64, SHAPE(1)),
                   dx = dense_tensor(TENSORK_COMPLEX64, SHAPE(4));
    const int64_t sizes[] = {INT32_MAX, INT64_C(1) << 36, 999999999989, INT64_C(1) << 59};
    for (int i = 0; i < COUNT(sizes); i++) {
        const tensork_tensor dout = tensork_view_broadcast(&one, 1, &sizes[i]);
        expect_status(
            tensork_fft_c2c_grad(ctx, &dout, &(tensork_fft_opts){.sizes = {sizes[i]}}, &dx),
            TENSORK_ERR_MEMORY);
    }
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), 0);
    tensork_context_destroy(ctx);
    release_all(&one, &dx);
}

static int64_t peak_of_c2r(shape signal, int32_t naxes) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 2);
    tensork_tensor out = tensork_empty(NULL, TENSORK_FLOAT32, signal.rank, signal.dims);
    signal.dims[signal.rank - 1] = signal.dims[signal.rank - 1] / 2 + 1;
    tensork_tensor x = tensork_zeros(NULL, TENSORK_COMPLEX64, signal.rank, signal.dims);
    expect_ok(tensork_fft_c2r(
        ctx, &x, &(tensork_fft_opts){.naxes = naxes, .axes = {-naxes, 1 - naxes, 2 - naxes}},
        &out));
    tensork_context_destroy(ctx);
    release_all(&x, &out);
    return h.peak_bytes;
}

static void fft_scratch_is_one_spectrum_and_tiles(void **state) {
    assert_true(peak_of_c2r(SHAPE(64, 128, 128), 3) < 64 * 128 * 65 * 8 + 500000);
    assert_int_equal(peak_of_c2r(SHAPE(10, 64, 94), 2), peak_of_c2r(SHAPE(100, 64, 94), 2));
    assert_int_equal(peak_of_c2r(SHAPE(40, 1009), 1), peak_of_c2r(SHAPE(400, 1009), 1));
}

/* The system's heap also shows what FFTW holds. */
static void a_million_calls_keep_memory_flat(void **state) {
    heap h = {0};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_CAPACITY, 60));
    tensork_tensor x = tensork_zeros(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(8, 64)),
                   y = tensork_empty_like(NULL, &x);
    const int calls = rounds(1000000);
    int64_t settled = 0;
    size_t settled_heap = 0;
    start_case(0);
    for (int call = 0; call < calls; call++) {
        const int64_t rows = random_between(1, 8), columns = random_between(1, 64);
        const tensork_tensor a =
            tensork_wrap(x.data, (size_t)x.nbytes, x.dtype, TENSORK_DIMS(rows, columns), NULL);
        const tensork_tensor b =
            tensork_wrap(y.data, (size_t)y.nbytes, y.dtype, TENSORK_DIMS(rows, columns), NULL);
        const tensork_tensor row = tensork_view_select(&b, 0, 0);
        if (call % 20 == 0)
            expect_ok(tensork_fft_c2c(ctx, &a, NULL, &b));
        else
            expect_ok(call % 2 ? tensork_mul_grad(ctx, &row, &a, &a, &row, NULL)
                               : tensork_roll(ctx, &b, TENSORK_DIMS(1, 1), &b));
        if (call == calls / 2) {
            settled = h.peak_bytes;
            settled_heap = system_heap_in_use();
        }
    }
    assert_true(h.peak_bytes < settled + 50000 && system_heap_in_use() < settled_heap + 500000);
    tensork_context_destroy(ctx);
    release_all(&x, &y);
}

#if TESTS_HAVE_BLAS
static tensork_status gradient_of_x(tensork_context *ctx, const tensork_tensor *const *t) {
    return tensork_matmul_grad(ctx, t[0], TENSORK_REF(tensork_view_transpose(t[1], 0, NULL)), t[2],
                               t[3], NULL);
}
#endif

/* BLAS cannot conjugate without transposing, so this product turns a matrix in scratch. */
static void conjugated_products_survive_each_refusal(void **state) {
#if TESTS_HAVE_BLAS
    operands o = {.count = 4, .inputs = 3};
    for (int i = 0; i < o.count; i++) {
        o.tensors[i] = dense_tensor(TENSORK_COMPLEX64, SHAPE(120, 120));
        o.pointers[i] = &o.tensors[i];
        o.snapshots[i] = snapshot(&o.tensors[i]);
    }
    fail_each_request(gradient_of_x, &o, true);
    finish_operands(&o, TENSORK_OK);
#else
    skip();
#endif
}

/* One of several kernels, on the first `rows` by `columns` of each array. */
static void call_on_part(tensork_context *ctx, int kernel, int64_t rows, int64_t columns,
                         const tensork_tensor *memory) {
    tensork_tensor t[3];
    for (int i = 0; i < 3; i++)
        t[i] = tensork_wrap(memory[i].data, (size_t)memory[i].nbytes, memory[i].dtype,
                            TENSORK_DIMS(rows, i < 2 ? columns : columns / 2 + 1), NULL);
    const tensork_tensor row = tensork_view_select(&t[1], 0, 0),
                         taps = tensork_view_slice(&row, 0, 0, rows, 1);
    const tensork_fft_opts both = {TENSORK_FFT_AXES(0, 1)};
    const tensork_stft_opts frames = {.size = columns, .hop = columns / 2};
    const tensork_tensor signal = tensork_wrap(t[0].data, (size_t)t[0].nbytes, t[0].dtype,
                                               TENSORK_DIMS((rows - 1) * frames.hop), NULL);
    switch (kernel) {
    case 0: expect_ok(tensork_fft_r2c(ctx, &t[0], &both, &t[2])); break;
    case 1: expect_ok(tensork_fft_c2r(ctx, &t[2], &both, &t[0])); break;
    case 2: expect_ok(tensork_dct(ctx, TENSORK_DCT2, &t[0], &both, &t[1])); break;
    case 3:
        expect_ok(tensork_convolve(ctx, &t[0], &taps, TENSORK_CONV_CAUSAL, 0, NULL, &t[0]));
        break;
    case 4:
        expect_ok(tensork_fill(NULL, 1, &row));
        expect_ok(tensork_istft(ctx, &t[2], &row, &frames, &signal));
        break;
    case 5: expect_ok(tensork_mul_grad(ctx, &row, &t[0], &t[0], &row, NULL)); break;
    default: expect_ok(tensork_roll(ctx, &t[0], TENSORK_DIMS(1, 1), &t[0]));
    }
}

static void a_sequence_that_has_run_allocates_nothing_in_any_order(void **state) {
    enum { CALLS = 60, LONGEST = 300 };
    tensork_tensor memory[3];
    for (int i = 0; i < 3; i++)
        memory[i] = tensork_zeros(NULL, i < 2 ? TENSORK_FLOAT32 : TENSORK_COMPLEX64,
                                  TENSORK_DIMS(LONGEST, LONGEST));
    for (int round = 0; round < rounds(12); round++) {
        start_case(round);
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 1 + round % 3);
        int64_t calls[CALLS][3];
        for (int i = 0; i < CALLS; i++) {
            memcpy(calls[i],
                   (int64_t[]){random_between(0, 6), random_between(2, LONGEST),
                               2 * random_between(1, LONGEST / 2)},
                   sizeof *calls);
            call_on_part(ctx, (int)calls[i][0], calls[i][1], calls[i][2], memory);
        }
        const int64_t requests = h.requests;
        for (int i = 0; i < 2 * CALLS; i++) {
            const int64_t *call = calls[random_between(0, CALLS - 1)];
            call_on_part(ctx, (int)call[0], call[1], call[2], memory);
        }
        assert_int_equal(h.requests, requests);
        tensork_context_destroy(ctx);
    }
    release_all(&memory[0], &memory[1], &memory[2]);
}

static void windows_written_over_their_own_array_cost_one_copy_of_it(void **state) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 2);
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(200000));
    expect_ok(tensork_arange(NULL, 0, 1, &x));
    const tensork_tensor windows = tensork_view_unfold(&x, 0, 100, 1),
                         means = tensork_view_slice(&x, 0, 0, windows.dims[0], 1);
    expect_ok(tensork_reduce(ctx, TENSORK_OP_MEAN, &windows, TENSORK_AXES(1), &means));
    for (int64_t i = 0; i < means.dims[0]; i += 997)
        expect_close(get(&means, i), (double)i + 49.5, 0);
    assert_true(h.peak_bytes < 2 * x.nbytes);
    tensork_context_destroy(ctx);
    tensork_release(&x);
}

static void real_transforms_in_place_keep_little(void **state) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 2);
    const int64_t slices = rounds(196) + 4;
    tensork_tensor padded = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(slices, 256, 129, 2));
    const tensork_tensor spectrum = tensork_view_as_complex(&padded),
                         rows = tensork_view_reshape(&padded, TENSORK_DIMS(slices, 256, 258)),
                         signal = tensork_view_slice(&rows, 2, 0, 256, 1);
    const tensork_fft_opts opts = {TENSORK_FFT_AXES(0, 1, 2)};
    set(&signal, 12345, 1);
    expect_ok(tensork_fft_r2c(ctx, &signal, &opts, &spectrum));
    expect_close(cabs(get(&spectrum, 54321)), 1, 1e-5);
    expect_ok(tensork_fft_c2r(ctx, &spectrum, &opts, &signal));
    expect_close(get(&signal, 12345), 1, 1e-5);
    assert_true(h.peak_bytes < padded.nbytes / slices * 200 / 20);
    tensork_context_destroy(ctx);
    tensork_release(&padded);
}

static void long_cosine_transforms_take_little_memory_and_are_planned_once(void **state) {
    for (int i = 0; i < rounds(8) && i < 8; i++) {
        const int32_t type = TENSORK_DCT1 + (i + 1) % 8;
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 1);
        tensork_tensor x = tensork_zeros(
            NULL, TENSORK_FLOAT32,
            TENSORK_DIMS((1 << 22) + (type == TENSORK_DCT1) - (type == TENSORK_DST1)));
        int64_t misses = 0;
        for (int call = 0; call < (type == TENSORK_DCT2 ? 8 : 1); call++) {
            const tensork_fft_opts opts = {.direction = call & 1 ? TENSORK_FFT_INVERSE : 0};
            expect_ok((call & 2 ? tensork_dct_grad : tensork_dct)(ctx, type, &x, &opts, &x));
            assert_true(call > 0 || h.peak_bytes < 3 * x.nbytes);
            misses = call < 4 ? context_value(ctx, TENSORK_STAT_PLAN_MISSES) : misses;
        }
        assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), misses);
        tensork_context_destroy(ctx);
        tensork_release(&x);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_survives_each_refusal),
        cmocka_unit_test(constructors_survive_each_refusal),
        cmocka_unit_test(transforms_survive_each_refusal),
        cmocka_unit_test(absurd_sizes_are_never_planned),
        cmocka_unit_test(fft_scratch_is_one_spectrum_and_tiles),
        cmocka_unit_test(a_million_calls_keep_memory_flat),
        cmocka_unit_test(conjugated_products_survive_each_refusal),
        cmocka_unit_test(a_sequence_that_has_run_allocates_nothing_in_any_order),
        cmocka_unit_test(windows_written_over_their_own_array_cost_one_copy_of_it),
        cmocka_unit_test(real_transforms_in_place_keep_little),
        cmocka_unit_test(long_cosine_transforms_take_little_memory_and_are_planned_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
