/* A streaming noise suppressor: a Wiener filter on overlapping frames. The work of a whole frame is
 * one recorded plan, so after set-up it allocates nothing, on any thread. */
#ifndef EXAMPLES_DENOISER_H
#define EXAMPLES_DENOISER_H

#include <tensork.h>

enum { DENOISER_DELAY = 512 }; /* samples, from the input to the output */

typedef struct denoiser {
    int64_t channels;
    int64_t waiting;      /* the samples that have come since the last frame */
    tensork_tensor heard; /* [channels, a frame], with the newest hop last */
    tensork_tensor sums;  /* the same for the output, whose first hop is complete */
    tensork_tensor scratch;
    tensork_plan *frame;
} denoiser;

/* The context should have one thread. It is not needed afterwards. */
denoiser create_denoiser(tensork_context *ctx, int64_t channels);
/* Replaces any number of samples, which are [count, channels]. */
void denoise(denoiser *d, float *samples, int64_t count);
void destroy_denoiser(denoiser *d);

#endif
