/* Short-time Fourier transforms, convolution, resampling, and cosine and sine transforms, with
 * their gradients. A gradient takes the same options as the forward call. The last bits depend on
 * the FFT engine, the ISA, the layout and the thread count. */
#ifndef TENSORK_DSP_H
#define TENSORK_DSP_H

#include "fft.h"

TENSORK_BEGIN_DECLS

/* ---- Short-time Fourier transforms ---- */

enum {
    TENSORK_PAD_REFLECT = 0, /* mirrors n / 2 samples at each end, of a signal longer than that */
    TENSORK_PAD_ZERO = 48,   /* adds n / 2 zeros at each end, of at least 1 sample */
    TENSORK_PAD_NONE = 49    /* center=False in PyTorch, for at least n samples */
};

/* NULL or all zeros gives the defaults of torch.stft. A negative size or hop is ERR_ARGUMENT. */
typedef struct tensork_stft_opts {
    int64_t size; /* n, the length of a frame; 0 takes the window's */
    int64_t hop;  /* 0 takes n / 4, or 1 if that is more */
    int32_t padding;
    int32_t norm;        /* as in fft.h; normalized=True in PyTorch is TENSORK_NORM_ORTHO */
    int64_t reserved[4]; /* must be 0 */
} tensork_stft_opts;

/* From real x [..., samples] to out [..., frames, n / 2 + 1], with the dtypes of tensork_fft_r2c.
 * For PyTorch's order, transpose the last two axes. There are 1 + (padded length - n) / hop frames.
 *
 * The window is a real floating vector of 1 to n elements, which starts (n - its length) / 2 into
 * the frame. It is rounded to the spectrum's precision, and has no gradient. Any other shape, or
 * too short a signal, is ERR_SHAPE. A sample that is not finite may spoil all the frames around it,
 * even where the window is 0. */
TENSORK_API tensork_status tensork_stft(tensork_context *ctx, const tensork_tensor *x,
                                        const tensork_tensor *window, const tensork_stft_opts *opts,
                                        const tensork_tensor *out);
TENSORK_API tensork_status tensork_stft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                             const tensork_tensor *window,
                                             const tensork_stft_opts *opts,
                                             const tensork_tensor *dx);

/* Undoes tensork_stft, as torch.istft does: it adds up the windowed frames, and divides by the sum
 * of the squared windows. out has any length, and starts n / 2 into the first frame unless the
 * padding is PAD_NONE. No frames at all is ERR_SHAPE.
 *
 * out is 0 where no frame reaches. It is also 0 where the windows are too weak to divide by: where
 * that sum is at most (e m)^2, with m the window's largest size and e the epsilon of x's dtype. */
TENSORK_API tensork_status tensork_istft(tensork_context *ctx, const tensork_tensor *x,
                                         const tensork_tensor *window,
                                         const tensork_stft_opts *opts, const tensork_tensor *out);
TENSORK_API tensork_status tensork_istft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                              const tensork_tensor *window,
                                              const tensork_stft_opts *opts,
                                              const tensork_tensor *dx);

/* The frames of tensork_stft, or its failure. */
TENSORK_API tensork_status tensork_stft_frames(int64_t samples, int64_t window_length,
                                               const tensork_stft_opts *opts, int64_t *result);

/* ---- Convolution ---- */

/* The part of the result that is kept, along an axis on which x has n elements and y has m. */
enum {
    TENSORK_CONV_FULL = 80,  /* n + m - 1 elements */
    TENSORK_CONV_SAME = 81,  /* n, from index (m - 1) / 2 */
    TENSORK_CONV_VALID = 82, /* n - m + 1, from index m - 1; ERR_SHAPE if m > n */
    TENSORK_CONV_CAUSAL = 83 /* the first n */
};

/* Convolves along the listed axes of out, or along the last if naxes is 0, as
 * scipy.signal.fftconvolve does; but VALID never swaps x and y. Shapes are aligned at the right.
 * Both inputs must have each of those axes, with 1 to 2^48 elements, and their other axes broadcast
 * to out. Dtypes mix as in tensork_mul. To correlate, reverse and conjugate y.
 *
 * The library picks the method. Errors are thus relative to the norms of x and y along those axes.
 * A NaN or an infinity reaches only the results that have it in a term, and gives there what the
 * sum of the terms gives. dx or dy may be NULL. */
TENSORK_API tensork_status tensork_convolve(tensork_context *ctx, const tensork_tensor *x,
                                            const tensork_tensor *y, int32_t mode, int32_t naxes,
                                            const int32_t *axes, const tensork_tensor *out);
TENSORK_API tensork_status tensork_convolve_grad(tensork_context *ctx, const tensork_tensor *x,
                                                 const tensork_tensor *y, int32_t mode,
                                                 int32_t naxes, const int32_t *axes,
                                                 const tensork_tensor *dout,
                                                 const tensork_tensor *dx,
                                                 const tensork_tensor *dy);

/* ---- Resampling ---- */

/* Along one axis, raises the rate of x by `up`, filters it, and lowers the rate by `down`:
 *     out[k] = the sum of taps[j] x[i] over all i and j with i up + j = start + k down
 * Start 0 gives scipy.signal.upfirdn. For m taps, start (m - 1) / 2 gives resample_poly. Rates of 1
 * give a direct convolution. Only those terms are added, so the error of a result is relative to
 * them, and a value that is not finite reaches no other result.
 *
 * x and out may have any lengths along that axis, out up to 2^38, and must agree along the others.
 * Both are real or both complex, and dtypes mix as in tensork_mul. taps is a real vector with at
 * least one element, and has no gradient. Rates outside 1 to 2^24, or a start beyond 2^48 either
 * way, are ERR_ARGUMENT. */
TENSORK_API tensork_status tensork_upfirdn(tensork_context *ctx, const tensork_tensor *x,
                                           const tensork_tensor *taps, int64_t up, int64_t down,
                                           int64_t start, int32_t axis, const tensork_tensor *out);
TENSORK_API tensork_status tensork_upfirdn_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                const tensork_tensor *taps, int64_t up,
                                                int64_t down, int64_t start, int32_t axis,
                                                const tensork_tensor *dx);

/* ---- Cosine and sine transforms ---- */

enum { TENSORK_DCT1 = 96, TENSORK_DCT2, TENSORK_DCT3, TENSORK_DCT4 };
enum { TENSORK_DST1 = 100, TENSORK_DST2, TENSORK_DST3, TENSORK_DST4 };

/* SciPy's dctn and dstn, or with TENSORK_FFT_INVERSE idctn and idstn. As there, NORM_ORTHO makes
 * them orthogonal. opts is as for tensork_fft_c2c, and so means the last axis by default. x and out
 * have any real floating dtypes, and the work is in double if either is. DCT1 of size 1 is
 * ERR_SHAPE. */
TENSORK_API tensork_status tensork_dct(tensork_context *ctx, int32_t type, const tensork_tensor *x,
                                       const tensork_fft_opts *opts, const tensork_tensor *out);
TENSORK_API tensork_status tensork_dct_grad(tensork_context *ctx, int32_t type,
                                            const tensork_tensor *dout,
                                            const tensork_fft_opts *opts, const tensork_tensor *dx);

TENSORK_END_DECLS

#endif
