#include "reverberator.h"

#include "check.h"

enum { SIZE = 2 * BLOCK_FRAMES, BINS = SIZE / 2 + 1, PITCH = 136 /* bins: whole cache lines */ };

static tensork_tensor new_spectra(int64_t count, int64_t channels) {
    tensork_tensor spectra =
        tensork_zeros(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(count, channels, PITCH));
    spectra.dims[2] = BINS;
    return spectra;
}

static tensork_tensor spectra_of(const tensork_tensor *response, int64_t partitions) {
    const int64_t channels = response->dims[1];
    tensork_tensor padded =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(partitions * BLOCK_FRAMES, channels));
    const tensork_tensor spectra = new_spectra(2 * partitions, channels),
                         parts = tensork_view_unfold(&padded, 0, BLOCK_FRAMES, BLOCK_FRAMES),
                         backwards = tensork_view_slice(&parts, 0, -1, INT64_MIN, -1),
                         first = tensork_view_slice(&spectra, 0, 0, partitions, 1);
    check(tensork_copy(NULL, response,
                       TENSORK_REF(tensork_view_slice(&padded, 0, 0, response->dims[0], 1))));
    check(tensork_fft_r2c(NULL, &backwards, &(tensork_fft_opts){.sizes = {SIZE}}, &first));
    check(tensork_copy(NULL, &first,
                       TENSORK_REF(tensork_view_slice(&spectra, 0, partitions, INT64_MAX, 1))));
    tensork_release(&padded);
    return spectra;
}

reverberator create_reverberator(const tensork_tensor *response, int64_t channels) {
    const int64_t partitions = (response->dims[0] + BLOCK_FRAMES - 1) / BLOCK_FRAMES;
    reverberator r = {partitions,
                      .heard = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(channels, SIZE)),
                      .history = new_spectra(partitions, channels),
                      .responses = spectra_of(response, partitions),
                      .sum = tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(channels, BINS)),
                      .wet = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(channels, SIZE))};
    check(tensork_fft_plan(NULL, TENSORK_FFT_R2C, &r.heard, NULL,
                           TENSORK_REF(tensork_view_select(&r.history, 0, 0)), &r.forward));
    check(tensork_fft_plan(NULL, TENSORK_FFT_C2R, &r.sum, NULL, &r.wet, &r.inverse));
    const size_t bytes =
        tensork_plan_scratch_size(r.forward) + tensork_plan_scratch_size(r.inverse);
    r.scratch = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS((int64_t)bytes));

    /* A block of silence gives the context the scratch that later ones need. */
    tensork_tensor silence =
                       tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(BLOCK_FRAMES, channels)),
                   out = tensork_empty_like(NULL, &silence);
    reverberate(&r, &silence, &out);
    RELEASE_ALL(&silence, &out);
    return r;
}

/* One block of an array [channels, SIZE], as [frames, channels]. */
static tensork_tensor half_of(const tensork_tensor *x, int64_t which) {
    const tensork_tensor half =
        tensork_view_slice(x, 1, which * BLOCK_FRAMES, (which + 1) * BLOCK_FRAMES, 1);
    return tensork_view_transpose(&half, 0, NULL);
}

/* The ring stays put, and a window on the responses slides so that the first meets the newest. */
void reverberate(reverberator *r, const tensork_tensor *block, const tensork_tensor *out) {
    r->newest = (r->newest + 1) % r->partitions;
    const int64_t first = r->partitions - 1 - r->newest;
    const tensork_tensor earlier = half_of(&r->heard, 0), later = half_of(&r->heard, 1),
                         slot = tensork_view_select(&r->history, 0, r->newest),
                         aligned =
                             tensork_view_slice(&r->responses, 0, first, first + r->partitions, 1);
    check(tensork_copy(NULL, block, &later));
    check(tensork_plan_run(r->forward, r->heard.data, tensork_data(&slot), r->scratch.data));
    check(tensork_copy(NULL, block, &earlier));
    check(tensork_mul_sum(NULL, &r->history, &aligned, TENSORK_AXES(0), &r->sum));
    check(tensork_plan_run(r->inverse, r->sum.data, r->wet.data, r->scratch.data));
    check(tensork_copy(NULL, TENSORK_REF(half_of(&r->wet, 1)), out));
}

void destroy_reverberator(reverberator *r) {
    tensork_plan_destroy(r->forward);
    tensork_plan_destroy(r->inverse);
    RELEASE_ALL(&r->heard, &r->history, &r->responses, &r->sum, &r->wet, &r->scratch);
}
