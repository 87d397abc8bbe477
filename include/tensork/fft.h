/* Fourier transforms over any axes, and their gradients. In NumPy's names, with * the default:
 *
 *             FORWARD    INVERSE
 *     c2c     fftn *     ifftn
 *     r2c     rfftn *    ihfftn      or with TWOSIDED, fftn and ifftn of real input
 *     c2r     hfftn      irfftn *
 *
 * The axis listed last is the halved one: a real signal of length n has n / 2 + 1 bins along it.
 *
 * A complex64 spectrum goes with a float32, float16 or bfloat16 signal, and a complex128 one with
 * float64. c2c keeps its dtype. Inputs are left intact unless out overlaps them. Like irfftn, c2r
 * discards the part of its input that is not Hermitian. The last bits depend on the engine, the
 * ISA, the layout and the thread count.
 *
 * An empty batch is fine. Rank 0, or a transform of length 0, is ERR_SHAPE. */
#ifndef TENSORK_FFT_H
#define TENSORK_FFT_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

/* No nonzero value appears in two groups, so one put in the wrong field is caught. */
enum { TENSORK_FFT_C2C = 1, TENSORK_FFT_R2C = 2, TENSORK_FFT_C2R = 3 };
enum { TENSORK_FFT_DEFAULT = 0, TENSORK_FFT_FORWARD = 16, TENSORK_FFT_INVERSE = 17 };
enum { TENSORK_NORM_BACKWARD = 0, TENSORK_NORM_ORTHO = 32, TENSORK_NORM_FORWARD = 33 };
enum { TENSORK_FFT_TWOSIDED = 256 }; /* a flag, for r2c and r2c_grad */

/* A NULL pointer and a zeroed struct both mean the last axis, with all defaults. */
typedef struct tensork_fft_opts {
    /* How many of `axes` and `sizes` count. 0 stands for the last axis alone, with sizes[0]. The
     * other sizes and all the axes must then be 0, or it is ERR_ARGUMENT; axes[0] may also be -1.
     */
    int32_t naxes;
    int32_t direction;
    int32_t norm;
    uint32_t flags;
    int32_t axes[TENSORK_MAX_RANK];
    /* NumPy's `s`: the input is cropped or zero-padded to sizes[i] along axes[i], or for c2r's
     * halved axis to sizes[i] / 2 + 1. With 0 the input's length is used; c2r then takes n from the
     * real tensor, and needs exactly n / 2 + 1 bins. Negative sizes are ERR_ARGUMENT. */
    int64_t sizes[TENSORK_MAX_RANK];
    int64_t reserved[4]; /* must be 0 */
} tensork_fft_opts;

/* Lists the axes and counts them, in an initialiser. It needs C, not C++:
 *     tensork_fft_opts opts = {TENSORK_FFT_AXES(1, 2), .norm = TENSORK_NORM_ORTHO}; */
#define TENSORK_FFT_AXES(...)                                                                      \
    .naxes = (int32_t)(sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)), .axes = {__VA_ARGS__}

TENSORK_API tensork_status tensork_fft_c2c(tensork_context *ctx, const tensork_tensor *x,
                                           const tensork_fft_opts *opts, const tensork_tensor *out);
TENSORK_API tensork_status tensork_fft_r2c(tensork_context *ctx, const tensork_tensor *x,
                                           const tensork_fft_opts *opts, const tensork_tensor *out);
TENSORK_API tensork_status tensork_fft_c2r(tensork_context *ctx, const tensork_tensor *x,
                                           const tensork_fft_opts *opts, const tensork_tensor *out);

/* Pass the same opts as to the forward call. dout has that call's output shape, dx its input's. */
TENSORK_API tensork_status tensork_fft_c2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                const tensork_fft_opts *opts,
                                                const tensork_tensor *dx);
TENSORK_API tensork_status tensork_fft_r2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                const tensork_fft_opts *opts,
                                                const tensork_tensor *dx);
TENSORK_API tensork_status tensork_fft_c2r_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                const tensork_fft_opts *opts,
                                                const tensork_tensor *dx);

/* Writes to result[0..rank) the output shape of a `kind` transform of an input of shape dims.
 * Without a size, c2r assumes the even length 2 (bins - 1). */
TENSORK_API tensork_status tensork_fft_dims(int32_t kind, int32_t rank, const int64_t *dims,
                                            const tensork_fft_opts *opts, int64_t *result);

/* A good length to pad to: the smallest even one, not below n, whose prime factors are at most 7.
 * Returns 0 if n < 1 or int64 has no such length. */
TENSORK_API int64_t tensork_fft_fast_size(int64_t n);

/* Saves or loads the results of FFTW's MEASURE and PATIENT planning. They belong to the process,
 * and cover both precisions. Loading a damaged file (ERR_FORMAT) or one made with a different build
 * of FFTW (ERR_UNSUPPORTED) has no effect. Without FFTW, both calls are ERR_UNSUPPORTED. */
TENSORK_API tensork_status tensork_fft_tuning_save(const char *path);
TENSORK_API tensork_status tensork_fft_tuning_load(const char *path);

TENSORK_END_DECLS

#endif
