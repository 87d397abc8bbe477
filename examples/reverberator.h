/* Convolution with a long impulse response, a short block at a time: overlap-save, with the
 * response cut into partitions of one block. After set-up it allocates nothing, on any thread. */
#ifndef EXAMPLES_REVERBERATOR_H
#define EXAMPLES_REVERBERATOR_H

#include <tensork.h>

enum { BLOCK_FRAMES = 128 };

typedef struct reverberator {
    int64_t partitions, newest;
    tensork_tensor heard;     /* [channels, two blocks] */
    tensork_tensor history;   /* the spectra of that, in a ring: [partitions, channels, bins] */
    tensork_tensor responses; /* the partitions' spectra from the last to the first, twice over */
    tensork_tensor scratch;
    tensork_plan *listen;  /* from a block to its slot in the ring */
    tensork_plan *respond; /* from a window on the responses to a block */
} reverberator;

/* All signals are float32 [frames, channels]. A block is row-major. The response may have one
 * channel for all. */
reverberator create_reverberator(const tensork_tensor *response, int64_t channels);
void reverberate(reverberator *r, const tensork_tensor *block, const tensork_tensor *out);
void destroy_reverberator(reverberator *r);

#endif
