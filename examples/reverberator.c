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

/* One block of an array [channels, SIZE], as [frames, channels]. */
static tensork_tensor half_of(const tensork_tensor *x, int64_t which) {
    const tensork_tensor half =
        tensork_view_slice(x, 1, which * BLOCK_FRAMES, (which + 1) * BLOCK_FRAMES, 1);
    return tensork_view_transpose(&half, 0, NULL);
}

/* The ring stays put, and a window on the responses slides so that the first meets the newest. */
static tensork_tensor window_on_responses(const reverberator *r) {
    const int64_t first = r->partitions - 1 - r->newest;
    return tensork_view_slice(&r->responses, 0, first, first + r->partitions, 1);
}

/* Any failure within a recording comes back from its end. */
static void record_listening(tensork_context *ctx, reverberator *r, const tensork_tensor *block) {
    const tensork_tensor slot = tensork_view_select(&r->history, 0, 0);
    check(tensork_record_begin(ctx));
    (void)tensork_copy(ctx, block, TENSORK_REF(half_of(&r->heard, 1)));
    (void)tensork_fft_r2c(ctx, &r->heard, NULL, &slot);
    (void)tensork_copy(ctx, block, TENSORK_REF(half_of(&r->heard, 0)));
    check(tensork_record_end(ctx, 2, (const tensork_tensor *[]){block, &slot}, &r->listen));
}

static void record_responding(tensork_context *ctx, reverberator *r, const tensork_tensor *block) {
    const int64_t channels = block->dims[1];
    check(tensork_record_begin(ctx));
    const tensork_tensor window = window_on_responses(r),
                         sum = tensork_temporary(ctx, TENSORK_COMPLEX64,
                                                 TENSORK_DIMS(channels, BINS)),
                         wet =
                             tensork_temporary(ctx, TENSORK_FLOAT32, TENSORK_DIMS(channels, SIZE));
    (void)tensork_mul_sum(ctx, &r->history, &window, TENSORK_AXES(0), &sum);
    (void)tensork_fft_c2r(ctx, &sum, NULL, &wet);
    (void)tensork_copy(ctx, TENSORK_REF(half_of(&wet, 1)), block);
    check(tensork_record_end(ctx, 2, (const tensork_tensor *[]){&window, block}, &r->respond));
}

reverberator create_reverberator(const tensork_tensor *response, int64_t channels) {
    const int64_t partitions = (response->dims[0] + BLOCK_FRAMES - 1) / BLOCK_FRAMES;
    reverberator r = {partitions,
                      .heard = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(channels, SIZE)),
                      .history = new_spectra(partitions, channels),
                      .responses = spectra_of(response, partitions)};
    tensork_tensor block =
        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(BLOCK_FRAMES, channels));
    tensork_context *ctx = real_time_context();
    record_listening(ctx, &r, &block);
    record_responding(ctx, &r, &block);
    tensork_context_destroy(ctx);
    tensork_release(&block);
    const size_t bytes = tensork_plan_scratch_size(r.listen) + tensork_plan_scratch_size(r.respond);
    r.scratch = tensork_zeros(NULL, TENSORK_UINT8, TENSORK_DIMS((int64_t)bytes));
    check(r.scratch.status);
    return r;
}

void reverberate(reverberator *r, const tensork_tensor *block, const tensork_tensor *out) {
    r->newest = (r->newest + 1) % r->partitions;
    const tensork_tensor slot = tensork_view_select(&r->history, 0, r->newest),
                         window = window_on_responses(r);
    check(tensork_plan_run(r->listen, tensork_data(block), tensork_data(&slot), r->scratch.data));
    check(tensork_plan_run(r->respond, tensork_data(&window), tensork_data(out), r->scratch.data));
}

void destroy_reverberator(reverberator *r) {
    tensork_plan_destroy(r->listen);
    tensork_plan_destroy(r->respond);
    RELEASE_ALL(&r->heard, &r->history, &r->responses, &r->scratch);
}
