/* Sound files for the examples, through FFmpeg's libraries. These end the program with one line if
 * they fail, or if a part of the recording is missing or damaged. */
#ifndef EXAMPLES_RECORDING_H
#define EXAMPLES_RECORDING_H

#include <tensork.h>

typedef struct recording {
    const char *path;
    struct decoder *decoder;
    int rate, channels;
    int64_t frames_read; /* a frame has one sample of each channel */
} recording;

recording open_recording(const char *path);

/* Fills a dense float32 tensor [frames, channels], with silence after the end. Returns how many
 * frames the file still had. */
int64_t read_frames(recording *r, const tensork_tensor *frames);

void close_recording(const recording *r);

/* As a WAV of floats, which never clips. */
void save_recording(const char *path, int rate, const tensork_tensor *frames);

/* Floats that grow at the end. A header's own count of them is not to be trusted. */
typedef struct samples {
    float *first; /* for the caller to free */
    int64_t count, capacity;
} samples;

/* Returns the new part, as a vector. */
tensork_tensor extend(samples *s, int64_t count);

#endif
