/* Convolves a recording with an impulse response, in blocks as a real-time effect would. */
#include "check.h"
#include "recording.h"
#include "reverberator.h"

#include <time.h>

/* As [frames, channels], on memory that `all` then has. */
static tensork_tensor read_whole(recording *r, samples *all) {
    enum { READ_FRAMES = 4096 };
    for (int64_t count = READ_FRAMES; count == READ_FRAMES;) {
        const tensork_tensor more = extend(all, (int64_t)READ_FRAMES * r->channels);
        count = read_frames(
            r, TENSORK_REF(tensork_view_reshape(&more, TENSORK_DIMS(READ_FRAMES, r->channels))));
    }
    close_recording(r);
    return tensork_wrap(all->first, (size_t)all->count * sizeof(float), TENSORK_FLOAT32,
                        TENSORK_DIMS(r->frames_read, r->channels), NULL);
}

static void expect_match(const recording *in, const recording *impulse) {
    char reason[100] = "";
    if (in->rate != impulse->rate)
        (void)snprintf(reason, sizeof reason, "its sample rate is %d Hz, but the input's is %d Hz",
                       impulse->rate, in->rate);
    else if (in->channels != impulse->channels && in->channels > 1 && impulse->channels > 1)
        (void)snprintf(reason, sizeof reason, "it has %d channels, but the input has %d",
                       impulse->channels, in->channels);
    if (reason[0])
        give_up("use", impulse->path, reason);
}

/* `signal` is whole blocks. Returns the seconds that each took. */
static double process(const tensork_tensor *response, const tensork_tensor *signal) {
    reverberator r = create_reverberator(response, signal->dims[1]);
    const clock_t start = clock();
    for (int64_t at = 0; at < signal->dims[0]; at += BLOCK_FRAMES) {
        const tensork_tensor block = tensork_view_slice(signal, 0, at, at + BLOCK_FRAMES, 1);
        reverberate(&r, &block, &block);
    }
    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    destroy_reverberator(&r);
    return seconds * BLOCK_FRAMES / (double)signal->dims[0];
}

static double distance_from_whole(const tensork_tensor *dry, const tensork_tensor *response,
                                  const tensork_tensor *wet) {
    tensork_tensor whole = tensork_empty_like(NULL, wet);
    double size = 0;
    check(tensork_convolve(NULL, dry, response, TENSORK_CONV_FULL, TENSORK_AXES(0), &whole));
    check(tensork_dot(NULL, &whole, &whole, &size));
    const double squares = squared_distance(wet, &whole, &whole);
    tensork_release(&whole);
    return squares == 0 ? 0 : sqrt(squares / size);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        (void)fputs("usage: reverb IN IMPULSE OUT.wav\n", stderr);
        return EXIT_FAILURE;
    }
    check(tensork_context_set(NULL, TENSORK_OPT_THREADS, 1));
    recording in = open_recording(argv[1]), impulse = open_recording(argv[2]);
    expect_match(&in, &impulse);
    samples memory[2] = {{0}};
    const tensork_tensor dry = read_whole(&in, &memory[0]),
                         response = read_whole(&impulse, &memory[1]);
    const int64_t frames = dry.dims[0] + response.dims[0] - 1,
                  blocks = (frames + BLOCK_FRAMES - 1) / BLOCK_FRAMES,
                  channels = in.channels > impulse.channels ? in.channels : impulse.channels;
    tensork_tensor signal =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(blocks * BLOCK_FRAMES, channels));
    const tensork_tensor wet = tensork_view_slice(&signal, 0, 0, frames, 1);
    check(tensork_copy(NULL, &dry, TENSORK_REF(tensork_view_slice(&signal, 0, 0, dry.dims[0], 1))));
    const double seconds = process(&response, &signal),
                 distance = distance_from_whole(&dry, &response, &wet);
    printf("%.1f us for each block of %d frames, which lasts %.0f us\n", 1e6 * seconds,
           BLOCK_FRAMES, 1e6 * BLOCK_FRAMES / in.rate);
    printf("%.1e from tensork_convolve, relative to its size\n", distance);
    if (!(distance < 1e-4))
        give_up("write", argv[3], "the blocks and the whole convolution differ, or are not finite");
    save_recording(argv[3], in.rate, &wet);
    tensork_release(&signal);
    free(memory[0].first);
    free(memory[1].first);
    return EXIT_SUCCESS;
}
