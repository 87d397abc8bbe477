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
    bool is_analysis, is_double;
    int32_t sign; /* this field and the next two mean what they do in a frame's tk_fft_problem */
    double scale, dc_nyquist_weight;
    int64_t size, hop, margin, samples, frames;
    bool reflects; /* the margins mirror the signal, and are not zeros */
    bool has_dual_windows;
} tk_stft_problem;

/* Adds an STFT or its inverse to the plan. None of the arrays is empty. */
tensork_status tk_add_stft(tk_call *call, const tk_stft_problem *problem, const tk_array *signal,
                           const tk_array *window, const tk_array *spectrum);

#endif
