/* Suppresses the steady noise in a recording, a block at a time as a real-time effect would. */
#include "check.h"
#include "denoiser.h"
#include "recording.h"

enum { BLOCK_FRAMES = 1000 }; /* any number would do */

/* One such sample would stay in the noise estimate, and spoil all that follows. */
static void expect_sound(const char *path, const tensork_tensor *block) {
    double norm = 0;
    check(tensork_reduce(
        NULL, TENSORK_OP_NORM, block, 0, NULL,
        TENSORK_REF(tensork_wrap(&norm, sizeof norm, TENSORK_FLOAT64, 0, NULL, NULL))));
    if (!(norm < 1e15))
        give_up("use", path, "it has a sample that is huge or not a number");
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: denoise IN OUT.wav\n", stderr);
        return EXIT_FAILURE;
    }
    recording in = open_recording(argv[1]);
    tensork_context *ctx = real_time_context();
    denoiser d = create_denoiser(ctx, in.channels);
    tensork_context_destroy(ctx);

    /* Silence follows the recording, until its end has come out. */
    samples all = {0};
    for (int64_t done = 0; done < in.frames_read + DENOISER_DELAY; done += BLOCK_FRAMES) {
        const tensork_tensor more = extend(&all, (int64_t)BLOCK_FRAMES * in.channels),
                             block = tensork_view_reshape(&more,
                                                          TENSORK_DIMS(BLOCK_FRAMES, in.channels));
        (void)read_frames(&in, &block);
        expect_sound(in.path, &block);
        denoise(&d, tensork_data(&block), BLOCK_FRAMES);
    }
    close_recording(&in);
    destroy_denoiser(&d);

    const int64_t delay = (int64_t)DENOISER_DELAY * in.channels;
    const tensork_tensor result =
        tensork_wrap(all.first + delay, (size_t)(all.count - delay) * sizeof(float),
                     TENSORK_FLOAT32, TENSORK_DIMS(in.frames_read, in.channels), NULL);
    save_recording(argv[2], in.rate, &result);
    free(all.first);
    return EXIT_SUCCESS;
}
