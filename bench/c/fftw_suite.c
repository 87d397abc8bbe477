/* The transforms against raw FFTW with measured plans, and on two threads against one. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

#include <fftw3.h>

typedef tensork_status (*fft_fn)(tensork_context *, const tensork_tensor *,
                                 const tensork_fft_opts *, const tensork_tensor *);

static const fft_fn kernels[] = {NULL, tensork_fft_c2c, tensork_fft_r2c, tensork_fft_c2r};
static const char *const kind_names[] = {"", "c2c", "r2c", "c2r"};

typedef struct transform {
    int32_t kind;
    tensork_fft_opts opts;
    tensork_tensor in, out;
    bool is_double;
    void *raw_plan;
} transform;

static void run_ours(void *arg) {
    const transform *t = arg;
    require_ok(kernels[t->kind](NULL, &t->in, &t->opts, &t->out));
}

static void run_on_one_thread(void *arg) {
    use_threads(1);
    run_ours(arg);
}

static void run_on_two_threads(void *arg) {
    use_threads(2);
    run_ours(arg);
}

static void run_raw(void *arg) {
    const transform *t = arg;
    if (t->is_double)
        fftw_execute(t->raw_plan);
    else
        fftwf_execute(t->raw_plan);
}

/* Neither side scales, and FFTW is free to destroy c2r's input. */
static transform make_transform(const bench_case *c, int32_t kind) {
    transform t = {
        .kind = kind,
        .opts = {.naxes = c->naxes, .norm = kind == TENSORK_FFT_C2R ? TENSORK_NORM_FORWARD : 0},
        .is_double = c->dtype == TENSORK_FLOAT64};
    memcpy(t.opts.axes, c->axes, sizeof c->axes);
    const tensork_dtype complex_dtype = t.is_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    int64_t bins[TENSORK_MAX_RANK];
    require_ok(tensork_fft_dims(kind == TENSORK_FFT_C2C ? kind : TENSORK_FFT_R2C, c->rank, c->dims,
                                &t.opts, bins));
    const tensork_tensor signal =
        random_tensor(kind == TENSORK_FFT_C2C ? complex_dtype : c->dtype, c->rank, c->dims);
    const tensork_tensor spectrum = random_tensor(complex_dtype, c->rank, bins);
    t.in = kind == TENSORK_FFT_C2R ? spectrum : signal;
    t.out = kind == TENSORK_FFT_C2R ? signal : spectrum;
    return t;
}

static void *plan_raw(const transform *t) {
    const int64_t *lengths = t->kind == TENSORK_FFT_C2R ? t->out.dims : t->in.dims;
    fftw_iodim64 dims[TENSORK_MAX_RANK], batch[TENSORK_MAX_RANK];
    int rank = t->opts.naxes, batch_rank = 0;
    for (int32_t axis = 0; axis < t->in.rank; axis++) {
        int listed = 0;
        while (listed < rank && t->opts.axes[listed] != axis)
            listed++;
        *(listed < rank ? &dims[listed] : &batch[batch_rank++]) =
            (fftw_iodim64){lengths[axis], t->in.strides[axis], t->out.strides[axis]};
    }
    void *in = t->in.data, *out = t->out.data;
    if (t->kind == TENSORK_FFT_C2C)
        return t->is_double ? (void *)fftw_plan_guru64_dft(rank, dims, batch_rank, batch, in, out,
                                                           FFTW_FORWARD, FFTW_MEASURE)
                            : (void *)fftwf_plan_guru64_dft(rank, dims, batch_rank, batch, in, out,
                                                            FFTW_FORWARD, FFTW_MEASURE);
    if (t->kind == TENSORK_FFT_R2C)
        return t->is_double ? (void *)fftw_plan_guru64_dft_r2c(rank, dims, batch_rank, batch, in,
                                                               out, FFTW_MEASURE)
                            : (void *)fftwf_plan_guru64_dft_r2c(rank, dims, batch_rank, batch, in,
                                                                out, FFTW_MEASURE);
    return t->is_double ? (void *)fftw_plan_guru64_dft_c2r(rank, dims, batch_rank, batch, in, out,
                                                           FFTW_MEASURE)
                        : (void *)fftwf_plan_guru64_dft_c2r(rank, dims, batch_rank, batch, in, out,
                                                            FFTW_MEASURE);
}

/* The same transform on arrays of its own, once its result has been checked against ours. */
static transform make_raw(const transform *ours) {
    transform raw = *ours;
    raw.in = tensork_empty_like(NULL, &ours->in);
    raw.out = tensork_empty_like(NULL, &ours->out);
    require_ok(raw.in.status | raw.out.status);
    raw.raw_plan = plan_raw(&raw);
    require(raw.raw_plan, "FFTW has no plan");
    require_ok(tensork_copy(NULL, &ours->in, &raw.in));
    run_raw(&raw);
    double size = 0, error = 0;
    require_ok(tensork_dot(NULL, &raw.out, &raw.out, &size));
    require_ok(tensork_axpby(NULL, 1, &raw.out, -1, &ours->out, &raw.out));
    require_ok(tensork_dot(NULL, &raw.out, &raw.out, &error));
    require(error <= size * (raw.is_double ? 1e-28 : 1e-11), "our transform and FFTW's differ");
    /* Zeros stay finite however often c2r overwrites them, and take as long as other numbers. */
    if (raw.kind == TENSORK_FFT_C2R)
        require_ok(tensork_fill(NULL, 0, &raw.in));
    return raw;
}

static void release_transform(transform *t) {
    if (t->raw_plan && t->is_double)
        fftw_destroy_plan(t->raw_plan);
    else if (t->raw_plan)
        fftwf_destroy_plan(t->raw_plan);
    tensork_release(&t->in);
    tensork_release(&t->out);
}

static void bench_transform(const settings *s, const bench_case *c, int32_t kind, bool is_line) {
    transform t = make_transform(c, kind);
    char name[160];
    (void)snprintf(name, sizeof name, "%s %.127s", kind_names[kind], c->name);
    use_threads(1);
    require_ok(tensork_context_trim(NULL));
    const double start = now();
    run_ours(&t);
    const double first_call = now() - start;

    transform raw = make_raw(&t);
    contestant all[] = {{run_raw, &raw, 0},
                        {is_line ? run_ours : run_on_one_thread, &t, 0},
                        {run_on_two_threads, &t, 0}};
    race(s, all, is_line ? 2 : 3);
    report(is_line ? "one c2c line" : "fft, 1 thread", name, all[1].seconds, first_call, "FFTW",
           all[0].seconds);
    if (!is_line)
        report("fft, 2 threads", name, all[2].seconds, 0, "1 thread", all[1].seconds);
    release_transform(&t);
    release_transform(&raw);
}

void bench_fftw(const settings *s) {
    static bench_case cases[MOST_CASES];
    const int count = read_cases(s, BENCH_SHAPES "/fft.tsv", cases);
    for (int i = 0; i < count; i++)
        for (int32_t kind = TENSORK_FFT_C2C; kind <= TENSORK_FFT_C2R; kind++)
            bench_transform(s, &cases[i], kind, false);
}

void bench_lines(const settings *s) {
    static bench_case cases[MOST_CASES];
    const int count = read_cases(s, BENCH_SHAPES "/lines.tsv", cases);
    for (int i = 0; i < count; i++)
        bench_transform(s, &cases[i], TENSORK_FFT_C2C, true);
}
