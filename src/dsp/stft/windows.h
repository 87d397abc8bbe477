/* The window of each frame, in the working precision and as long as the frame. */
#ifndef TK_DSP_STFT_WINDOWS_H
#define TK_DSP_STFT_WINDOWS_H

#include "dsp/stft/frames.h"
#include "simd/dsp/dsp.h"
#include "strided/copy/plane.h"

/* Dual windows differ only among the first and last `reach` frames, which lack some neighbours. So
 * the envelope is kept for only `slots` frames, whose middle one stands for all the others. */
typedef struct tk_windows {
    const tk_dsp_kernels *kernels;
    int64_t size, frames, reach, slots, slot_step;
    char *given, *usual, *inverse_envelope;
    double scale; /* a further factor on all of them */
} tk_windows;

int64_t tk_window_bytes(const tk_stft_problem *problem);

/* Makes the windows from the `length` elements of the plane's first row, in the given memory. */
tk_windows tk_make_windows(const tk_simd *simd, const tk_stft_problem *problem, tk_plane window,
                           int64_t length, char *memory);

/* Returns the window of a frame, which it may put in `spare`. Lowers *count to the number of frames
 * from there on that share it. */
const char *tk_window_of(const tk_windows *windows, int64_t frame, int64_t *count, char *spare);

#endif
