/* A block of the reverb example, against the same in plain C on FFTW's plans. */
#include "../../examples/reverberator.h"
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <fftw3.h>

enum { SIZE = 2 * BLOCK_FRAMES, BINS = SIZE / 2 + 1, PITCH = 2 * 136 /* floats */ };

typedef struct contest {
    reverberator ours;
    tensork_tensor block, out;
    _Alignas(64) float heard[SIZE], wet[SIZE], sum[PITCH];
    float *history, *responses;
    int64_t newest;
    fftwf_plan forward, inverse;
} contest;

static void run_ours(void *arg) {
    contest *c = arg;
    reverberate(&c->ours, &c->block, &c->out);
}

#if defined(__x86_64__) && defined(__GLIBC__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
add_products(float *restrict sum, const float *restrict x, const float *restrict h) {
    for (int k = 0; k < 2 * BINS; k += 2) {
        sum[k] += x[k] * h[k] - x[k + 1] * h[k + 1];
        sum[k + 1] += x[k] * h[k + 1] + x[k + 1] * h[k];
    }
}

static void run_plain(void *arg) {
    contest *c = arg;
    const int64_t count = c->ours.partitions;
    c->newest = (c->newest + 1) % count;
    memcpy(c->heard, c->heard + BLOCK_FRAMES, sizeof c->heard / 2);
    memcpy(c->heard + BLOCK_FRAMES, c->block.data, sizeof c->heard / 2);
    fftwf_execute_dft_r2c(c->forward, c->heard, (fftwf_complex *)(c->history + c->newest * PITCH));
    memset(c->sum, 0, sizeof c->sum);
    for (int64_t age = 0; age < count; age++)
        add_products(c->sum, c->history + (c->newest - age + (age > c->newest ? count : 0)) * PITCH,
                     c->responses + age * PITCH);
    fftwf_execute(c->inverse);
}

static void prepare_plain(contest *c, const float *response, const tensork_tensor *memory) {
    c->history = memory->data;
    c->responses = c->history + c->ours.partitions * PITCH;
    c->forward = fftwf_plan_dft_r2c_1d(SIZE, c->heard, (fftwf_complex *)c->sum, FFTW_MEASURE);
    c->inverse = fftwf_plan_dft_c2r_1d(SIZE, (fftwf_complex *)c->sum, c->wet, FFTW_MEASURE);
    memset(c->heard, 0, sizeof c->heard);
    for (int64_t age = 0; age < c->ours.partitions; age++) {
        for (int i = 0; i < BLOCK_FRAMES; i++)
            c->heard[i] = response[age * BLOCK_FRAMES + i] / SIZE;
        fftwf_execute_dft_r2c(c->forward, c->heard, (fftwf_complex *)(c->responses + age * PITCH));
    }
}

static void bench_response(const settings *s, int64_t partitions) {
    tensork_tensor response =
                       random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(partitions * BLOCK_FRAMES, 1)),
                   memory =
                       tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(2 * partitions, PITCH));
    contest c = {create_reverberator(&response, 1),
                 random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(BLOCK_FRAMES, 1)),
                 .out = random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(BLOCK_FRAMES, 1))};
    require_ok(memory.status);
    prepare_plain(&c, response.data, &memory);
    for (int block = 0; block < 3; block++) {
        run_ours(&c);
        run_plain(&c);
    }
    for (int i = 0; i < BLOCK_FRAMES; i++)
        require(fabsf(((float *)c.out.data)[i] - c.wet[BLOCK_FRAMES + i]) < 1e-4F,
                "the two reverbs differ");
    contestant both[] = {{run_ours, &c, 0}, {run_plain, &c, 0}};
    race(s, both, 2);
    char name[32];
    (void)snprintf(name, sizeof name, "%d partitions", (int)partitions);
    report("reverb block", name, both[0].seconds, 0, "FFTW and a loop", both[1].seconds);
    fftwf_destroy_plan(c.forward);
    fftwf_destroy_plan(c.inverse);
    destroy_reverberator(&c.ours);
    tensork_tensor *owners[] = {&response, &memory, &c.block, &c.out};
    for (int i = 0; i < 4; i++)
        tensork_release(owners[i]);
}

/* Responses from a quarter of a second to four, at 48 kHz. */
void bench_reverb(const settings *s) {
    use_threads(1);
    for (int64_t partitions = 94; partitions <= (s->is_toy ? 94 : 1504); partitions *= 2)
        bench_response(s, partitions);
}
