/* Changing a recording's sample rate. */
#ifndef EXAMPLES_RESAMPLE_H
#define EXAMPLES_RESAMPLE_H

#include "recording.h"

/* Mixes the channels down, and appends what scipy.signal.resample_poly would make of that. */
void append_resampled(recording *r, int rate, samples *result);

/* From an impulse response [frames, channels] that was read from r, a new one of the same gain. */
tensork_tensor resample_response(const recording *r, const tensork_tensor *response, int rate);

#endif
