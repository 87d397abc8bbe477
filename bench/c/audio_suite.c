/* Filtering a block of audio: r2c, mul and c2r, against FFTW's kept plans and a loop. */
#include "harness.h"

#include <math.h>
#include <stdio.h>

#include <fftw3.h>

typedef struct filter {
    tensork_tensor signal, spectrum, response, result;
    fftwf_plan forward, backward;
} filter;

static void run_ours(void *arg) {
    static const tensork_fft_opts unscaled = {.norm = TENSORK_NORM_FORWARD};
    const filter *f = arg;
    require_ok(tensork_fft_r2c(NULL, &f->signal, NULL, &f->spectrum) ||
               tensork_mul(NULL, &f->spectrum, &f->response, &f->spectrum) ||
               tensork_fft_c2r(NULL, &f->spectrum, &unscaled, &f->result));
}

static void run_raw(void *arg) {
    const filter *f = arg;
    float *restrict bins = f->spectrum.data;
    const float *restrict by = f->response.data;
    fftwf_execute(f->forward);
    for (int64_t i = 0; i < 2 * f->spectrum.dims[0]; i += 2) {
        const float re = bins[i], im = bins[i + 1];
        bins[i] = re * by[i] - im * by[i + 1];
        bins[i + 1] = re * by[i + 1] + im * by[i];
    }
    fftwf_execute(f->backward);
}

static void bench_block(const settings *s, int n) {
    filter f = {.signal = random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(n)),
                .spectrum = random_tensor(TENSORK_COMPLEX64, TENSORK_DIMS(n / 2 + 1)),
                .response = random_tensor(TENSORK_COMPLEX64, TENSORK_DIMS(n / 2 + 1)),
                .result = random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(n))};
    tensork_tensor kept = tensork_clone(NULL, &f.signal);
    f.forward = fftwf_plan_dft_r2c_1d(n, f.signal.data, f.spectrum.data, FFTW_MEASURE);
    f.backward = fftwf_plan_dft_c2r_1d(n, f.spectrum.data, f.result.data, FFTW_MEASURE);
    require_ok(tensork_copy(NULL, &kept, &f.signal));
    run_ours(&f);
    require_ok(tensork_copy(NULL, &f.result, &kept));
    run_raw(&f);
    for (int i = 0; i < n; i++)
        require(fabsf(((float *)kept.data)[i] - ((float *)f.result.data)[i]) < 1e-5F * (float)n,
                "our block and FFTW's differ");

    contestant both[] = {{run_ours, &f, 0}, {run_raw, &f, 0}};
    race(s, both, 2);
    char name[32];
    (void)snprintf(name, sizeof name, "float32 %d", n);
    report("audio block", name, both[0].seconds, 0, "FFTW", both[1].seconds);
    fftwf_destroy_plan(f.forward);
    fftwf_destroy_plan(f.backward);
    tensork_tensor *all[] = {&f.signal, &f.spectrum, &f.response, &f.result, &kept};
    for (int i = 0; i < 5; i++)
        tensork_release(all[i]);
}

void bench_audio(const settings *s) {
    static const int lengths[] = {64, 128, 256, 480, 1024, 4096};
    use_threads(1);
    for (size_t i = 0; i < (s->is_toy ? 1 : sizeof lengths / sizeof *lengths); i++)
        bench_block(s, lengths[i]);
}
