/* One description for the four STFT kernels. Analysis cuts a signal into frames, windows them and
 * transforms them. Synthesis is its adjoint: it transforms back, windows, and adds the frames up.
 *
 *     stft        analysis                      istft        synthesis, by dual windows
 *     stft_grad   synthesis                     istft_grad   analysis, by dual windows
 *
 * A frame's dual window is the window over the *envelope*: the sum of all squared windows there.
 *
 * Frame f starts at *position* f hop, and sample i is at position i + margin. */
#ifndef TK_DSP_STFT_FRAMES_H
#define TK_DSP_STFT_FRAMES_H

#include "fft/problem.h"

typedef struct tk_stft_problem {
    tk_fft_problem transform; /* of a frame: R2C for analysis, C2R for synthesis */
    int64_t size, hop, margin, samples, frames;
    bool reflects; /* the margins mirror the signal, and are not zeros */
    bool has_dual_windows;
    const tk_array *signal, *spectrum, *window; /* none is empty */
} tk_stft_problem;

/* Fails only for lack of memory, and then before writing. */
tensork_status tk_run_stft(tensork_context *ctx, const tk_stft_problem *problem);

#endif
