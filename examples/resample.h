/* Reading a recording at another rate, a block at a time. */
#ifndef EXAMPLES_RESAMPLE_H
#define EXAMPLES_RESAMPLE_H

#include "recording.h"

/* Mixes the channels down, and appends what scipy.signal.resample_poly would make of that. */
void append_resampled(recording *r, int rate, samples *result);

#endif
