/* Every kernel, with traps on and signalling NaNs in its scratch, its stack, its outputs and the
 * gaps between its elements. The inputs are such that no result calls for an exception. */
#include "support/catalogue.h"
#include "support/traps.h"

static void *allocate_poisoned(void *user, size_t bytes, size_t align) {
    void *memory = aligned_alloc(align, (bytes + align - 1) / align * align);
    if (memory)
        poison(memory, bytes);
    return memory;
}

static void deallocate(void *user, void *memory, size_t bytes) {
    free(memory);
}

/* A new one for each call, since scratch is poisoned only when it is allocated. */
static tensork_context *new_context(void) {
    tensork_context *like = random_context(), *ctx = NULL;
    expect_ok(tensork_context_create(allocate_poisoned, deallocate, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_ISA, context_value(like, TENSORK_OPT_ISA)));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, random_between(1, 3)));
    return ctx;
}

static void prepare_output(const tensork_tensor *x) {
    poison(x->data, (size_t)x->nbytes);
}

static void prepare_input(const tensork_tensor *x) {
    if (x->dtype == TENSORK_INT32)
        return;
    prepare_output(x);
    for (int64_t i = 0, count = tensork_numel(x); i < count; i++)
        set(x, i, make_value(0.3 + random_real() / 8, 0.3 + random_real() / 8));
}

static tensork_dtype start_with_dtype(int number) {
    start_case(number);
    const tensork_dtype real = random_signal_dtype();
    poisons_doubles = is_double(real);
    return real;
}

static int64_t random_length(double longest) {
    return llround(pow(longest, (random_real() + 1) / 2));
}

static tensork_status call_with_traps(const entry *e, const tensork_tensor *const *tensors) {
    tensork_context *ctx = new_context();
    set_traps();
    const tensork_status status = e->call(ctx, tensors);
    const bool leaves_upper_halves = are_upper_halves_in_use();
    if (clear_traps())
        fail_msg("%s raised an exception", e->name);
    if (leaves_upper_halves)
        fail_msg("%s left the upper halves of the registers in use", e->name);
    tensork_context_destroy(ctx);
    return status;
}

static void every_kernel(void **state) {
    for (int i = 0; i < catalogue_size; i++) {
        const entry *e = &catalogue[i];
        for (int round = 0; round <= rounds(60); round++) {
            const tensork_dtype real = start_with_dtype(1000 * i + round);
            operands o;
            if (round % 10 == 0)
                make_operands_like(e, 6, 34, TENSORK_FLOAT32 + poisons_doubles, &o);
            else
                make_operands_like(e, one_in(3) ? 6 : random_length(70), random_length(300), real,
                                   &o);
            for (int k = 0; k < o.count; k++)
                (k < o.inputs || strstr(e->name, "accumulate") ? prepare_input
                                                               : prepare_output)(&o.tensors[k]);
            const tensork_status status = call_with_traps(e, o.pointers);
            if (round % 10 == 0)
                expect_ok(status);
            for (int k = 0; k < o.count; k++) {
                free(o.snapshots[k]);
                tensork_release(&o.tensors[k]);
            }
        }
    }
}

/* ---- The kernels whose method depends on an option, or on the factors of a length ---- */

/* The arguments of the call under way. */
static int32_t code;
static tensork_fft_opts fft_opts;
static tensork_stft_opts stft_opts;
static int64_t up, down;

typedef const tensork_tensor *const *list;

/* The cosine transforms and libtensork_fftw3 leave unwritten the parts that a c2r ignores. */
static void poison_ignored_parts(const tensork_tensor *bins) {
    const int64_t n = fft_opts.sizes[0], width = width_of(bins->dtype) / 2;
    uint64_t pattern;
    poison(&pattern, sizeof pattern);
    for (int64_t bin = 0; bin <= n / 2; bin += n % 2 ? n : n / 2) {
        const tensork_tensor ends = tensork_view_select(bins, fft_opts.axes[0], bin);
        for (int64_t i = 0; i < ends.dims[0]; i++)
            memcpy(element_at(&ends, shape_of(&ends), i) + width, &pattern, (size_t)width);
    }
}

static tensork_status transform(tensork_context *ctx, list t) {
    if (code == TENSORK_FFT_C2R)
        poison_ignored_parts(t[0]);
    return code == TENSORK_FFT_C2C   ? tensork_fft_c2c(ctx, t[0], &fft_opts, t[1])
           : code == TENSORK_FFT_R2C ? tensork_fft_r2c(ctx, t[0], &fft_opts, t[1])
           : code == TENSORK_FFT_C2R ? tensork_fft_c2r(ctx, t[0], &fft_opts, t[1])
                                     : tensork_dct(ctx, code, t[0], &fft_opts, t[1]);
}

static tensork_status apply(tensork_context *ctx, list t) {
    if (code >= TENSORK_OP_SUM)
        return tensork_reduce(ctx, code, t[0], TENSORK_AXES(0), t[3]);
    tensork_status status = tensork_unary(ctx, code, t[0], t[2]);
    if (status == TENSORK_OK)
        return tensork_unary_grad(ctx, code, t[0], t[1], t[2]);
    status = tensork_binary(ctx, code, t[0], t[1], t[2]);
    return status ? status : tensork_binary_grad(ctx, code, t[0], t[1], t[1], t[2], NULL);
}

static tensork_status there_and_back(tensork_context *ctx, list t) {
    return tensork_stft(ctx, t[0], t[1], &stft_opts, t[2]) ||
           tensork_istft(ctx, t[2], t[1], &stft_opts, t[0]) ||
           tensork_istft_grad(ctx, t[0], t[1], &stft_opts, t[2]) ||
           tensork_stft_grad(ctx, t[2], t[1], &stft_opts, t[0]);
}

static tensork_status resample(tensork_context *ctx, list t) {
    return tensork_upfirdn(ctx, t[0], t[1], up, down, 0, code, t[2]);
}

/* Releases the tensors, of which the first few are inputs. */
static tensork_status run(tensork_status (*call)(tensork_context *, list), int inputs, int count,
                          tensork_tensor *tensors) {
    const tensork_tensor *pointers[MOST_OPERANDS];
    for (int i = 0; i < count; i++) {
        pointers[i] = &tensors[i];
        (i < inputs ? prepare_input : prepare_output)(&tensors[i]);
    }
    const tensork_status status = call_with_traps(&(entry){"a kernel", .call = call}, pointers);
    for (int i = 0; i < count; i++)
        tensork_release(&tensors[i]);
    return status;
}

static void transforms_of_every_kind(void **state) {
    for (int round = 0; round < rounds(6000); round++) {
        const tensork_dtype real = start_with_dtype(round) == TENSORK_FLOAT64 ? TENSORK_FLOAT64
                                                                              : TENSORK_FLOAT32,
                            with_parts = TENSORK_COMPLEX64 + is_double(real);
        code = (int32_t)(one_in(2) ? random_between(TENSORK_FFT_C2C, TENSORK_FFT_C2R)
                                   : random_between(TENSORK_DCT1, TENSORK_DST4));
        const int32_t axis = one_in(3) ? 0 : 1;
        const int64_t n =
            1 + (one_in(2) ? random_between(1, 130) : random_length(one_in(20) ? 100000 : 3000));
        shape whole = {2}, half;
        whole.dims[axis] = n;
        whole.dims[1 - axis] = random_length(1 + 3000 / (double)n);
        half = whole;
        half.dims[axis] = n / 2 + 1;
        fft_opts = (tensork_fft_opts){.naxes = 1, .axes = {axis}, .sizes = {n}};
        const bool from_bins = code == TENSORK_FFT_C2R, to_bins = code == TENSORK_FFT_R2C,
                   is_c2c = code == TENSORK_FFT_C2C;
        tensork_tensor (*make)(tensork_dtype, shape) = one_in(3) ? scattered_tensor : dense_tensor;
        expect_ok(run(transform, 1, 2,
                      (tensork_tensor[]){
                          make(from_bins || is_c2c ? with_parts : real, from_bins ? half : whole),
                          make(to_bins || is_c2c ? with_parts : real, to_bins ? half : whole)}));
    }
}

static void every_op(void **state) {
    int accepted = 0;
    for (int round = 0; round < rounds(2000) + 20; round++) {
        const tensork_dtype real = start_with_dtype(round),
                            dtype = one_in(4) ? TENSORK_COMPLEX64 + is_double(real) : real;
        code = (int32_t)(one_in(5)   ? random_between(TENSORK_OP_SUM, TENSORK_OP_NORM)
                         : one_in(2) ? random_between(TENSORK_OP_CONJ, TENSORK_OP_TANH)
                                     : random_between(TENSORK_OP_ADD, TENSORK_OP_GREATER));
        const shape s = SHAPE(random_length(40), random_length(100));
        accepted += !run(apply, 2, 4,
                         (tensork_tensor[]){scattered_tensor(dtype, s), scattered_tensor(dtype, s),
                                            scattered_tensor(dtype, s),
                                            scattered_tensor(dtype, SHAPE(s.dims[1]))});
    }
    assert_true(accepted > rounds(1000));
}

static void frames_and_rates(void **state) {
    for (int round = 0; round < rounds(600); round++) {
        const tensork_dtype real =
            start_with_dtype(round) == TENSORK_FLOAT64 ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
        const int64_t size = random_length(600), rows = random_length(5),
                      samples = size + random_length(2000);
        stft_opts = (tensork_stft_opts){size, random_between(size / 8 + 1, size)};
        int64_t frames = 0;
        expect_ok(tensork_stft_frames(samples, size, &stft_opts, &frames));
        expect_ok(run(there_and_back, 2, 3,
                      (tensork_tensor[]){scattered_tensor(real, SHAPE(rows, samples)),
                                         scattered_tensor(real, SHAPE(size)),
                                         scattered_tensor(TENSORK_COMPLEX64 + is_double(real),
                                                          SHAPE(rows, frames, size / 2 + 1))}));
        up = random_length(8);
        down = random_length(8);
        code = one_in(2);
        shape from = SHAPE(rows, rows), to = from;
        from.dims[code] = random_length(2000);
        to.dims[code] = (from.dims[code] * up + size) / down + 1;
        expect_ok(run(resample, 2, 3,
                      (tensork_tensor[]){scattered_tensor(real, from),
                                         scattered_tensor(real, SHAPE(size)),
                                         scattered_tensor(real, to)}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel),
        cmocka_unit_test(transforms_of_every_kind),
        cmocka_unit_test(every_op),
        cmocka_unit_test(frames_and_rates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
