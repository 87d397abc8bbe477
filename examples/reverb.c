/* Convolves a recording with an impulse response, in blocks as a real-time effect would. */
#include "check.h"
#include "resample.h"
#include "reverberator.h"

#include <stdbool.h>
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

/* Such an impulse has a channel for each path: left to left, left to right, right to left, and
 * right to right. */
static bool is_true_stereo(const recording *in, const recording *impulse) {
    return in->channels == 2 && impulse->channels == 4;
}

static void expect_match(const recording *in, const recording *impulse) {
    if (in->channels == impulse->channels || in->channels == 1 || impulse->channels == 1 ||
        is_true_stereo(in, impulse))
        return;
    char reason[100];
    (void)snprintf(reason, sizeof reason, "it has %d channels, but the input has %d",
                   impulse->channels, in->channels);
    give_up("use", impulse->path, reason);
}

/* [frames, paths] as [frames, sources, the paths from each]. */
static tensork_tensor by_source(const tensork_tensor *x, int64_t sources) {
    return tensork_view_reshape(x, TENSORK_DIMS(x->dims[0], sources, -1));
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

/* The file keeps a peak above 1, but a player would clip it. */
static void save_with_peak(const char *path, int rate, const tensork_tensor *frames) {
    save_recording(path, rate, frames);
    double peak = 0;
    check(tensork_unary(NULL, TENSORK_OP_ABS, frames, frames));
    check(tensork_reduce(
        NULL, TENSORK_OP_MAX, frames, 0, NULL,
        TENSORK_REF(tensork_wrap(&peak, sizeof peak, TENSORK_FLOAT64, 0, NULL, NULL))));
    printf("the peak is %.3g times full scale%s\n", peak,
           peak > 1 ? ", so turn it down before you play it" : "");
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
    const tensork_tensor heard = read_whole(&in, &memory[0]);
    tensork_tensor response =
        resample_response(&impulse, TENSORK_REF(read_whole(&impulse, &memory[1])), in.rate);

    /* The signal has a channel for each path from a channel of the input to one of the result. */
    const int64_t frames = heard.dims[0] + response.dims[0] - 1,
                  blocks = (frames + BLOCK_FRAMES - 1) / BLOCK_FRAMES,
                  paths = in.channels > impulse.channels ? in.channels : impulse.channels;
    tensork_tensor signal =
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(blocks * BLOCK_FRAMES, paths));
    const tensork_tensor start = tensork_view_slice(&signal, 0, 0, heard.dims[0], 1),
                         wet = tensork_view_slice(&signal, 0, 0, frames, 1);
    check(tensork_copy(NULL, TENSORK_REF(by_source(&heard, in.channels)),
                       TENSORK_REF(by_source(&start, in.channels))));
    tensork_tensor dry = tensork_clone(NULL, &start);
    free(memory[0].first);
    free(memory[1].first);

    const double seconds = process(&response, &signal),
                 distance = distance_from_whole(&dry, &response, &wet);
    printf("%.1f us for each block of %d frames, which lasts %.0f us\n", 1e6 * seconds,
           BLOCK_FRAMES, 1e6 * BLOCK_FRAMES / in.rate);
    printf("%.1e from tensork_convolve, relative to its size\n", distance);
    if (!(distance < 1e-4))
        give_up("write", argv[3], "the blocks and the whole convolution differ, or are not finite");

    const int64_t sources = is_true_stereo(&in, &impulse) ? 2 : 1;
    tensork_tensor mixed =
        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(frames, paths / sources));
    check(tensork_reduce(NULL, TENSORK_OP_SUM, TENSORK_REF(by_source(&wet, sources)),
                         TENSORK_AXES(1), &mixed));
    save_with_peak(argv[3], in.rate, &mixed);
    RELEASE_ALL(&response, &signal, &dry, &mixed);
    return EXIT_SUCCESS;
}
