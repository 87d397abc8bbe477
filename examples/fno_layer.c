#include "fno_layer.h"

#include "check.h"

enum { BATCH, CHANNELS, HEIGHT, WIDTH };

static const tensork_fft_opts along_height = {TENSORK_FFT_AXES(HEIGHT)};

fno_layer *fno_create(const tensork_tensor *x, int64_t modes) {
    fno_layer *layer = malloc(sizeof *layer);
    if (!layer)
        exit(EXIT_FAILURE);
    const tensork_dtype dtype =
        x->dtype == TENSORK_FLOAT64 ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    const int64_t *n = x->dims, bins = n[WIDTH] / 2 + 1;
    /* The frequencies that are never written stay zero. */
    *layer = (fno_layer){
        .modes = modes,
        .rows = tensork_zeros(NULL, dtype, TENSORK_DIMS(n[BATCH], n[CHANNELS], n[HEIGHT], bins)),
        .input = tensork_zeros(NULL, dtype, TENSORK_DIMS(n[BATCH], n[CHANNELS], n[HEIGHT], modes)),
        .linear = tensork_empty_like(NULL, x),
        .y = tensork_empty_like(NULL, x),
        .dy = tensork_empty_like(NULL, x),
    };
    layer->d_rows = tensork_clone(NULL, &layer->rows);
    layer->output = tensork_clone(NULL, &layer->input);
    layer->d_input = tensork_clone(NULL, &layer->input);
    layer->d_output = tensork_clone(NULL, &layer->input);
    return layer;
}

void fno_destroy(fno_layer *layer) {
    RELEASE_ALL(&layer->rows, &layer->input, &layer->output, &layer->d_rows, &layer->d_input,
                &layer->d_output, &layer->linear, &layer->y, &layer->dy);
    free(layer);
}

/* Both corners of a spectrum as one stack of matrices, [2, modes, modes, batch, channels]. They are
 * the two windows, of `modes` rows, that fit at its ends. */
static tensork_tensor corners(const fno_layer *layer, const tensork_tensor *spectrum) {
    const tensork_tensor windows =
        tensork_view_unfold(spectrum, HEIGHT, layer->modes, spectrum->dims[HEIGHT] - layer->modes);
    return tensork_view_transpose(&windows, TENSORK_AXES(HEIGHT, -1, WIDTH, BATCH, CHANNELS));
}

/* The size pads the kept columns back to a whole spectrum. */
static tensork_fft_opts padded(const tensork_tensor *x) {
    return (tensork_fft_opts){TENSORK_FFT_AXES(HEIGHT, WIDTH), .sizes = {0, x->dims[WIDTH]}};
}

void fno_forward(fno_layer *layer, const tensork_tensor *x, const tensork_tensor *weights) {
    const tensork_tensor kept = tensork_view_slice(&layer->rows, WIDTH, 0, layer->modes, 1);
    const tensork_tensor in = corners(layer, &layer->input), out = corners(layer, &layer->output);
    const tensork_fft_opts inverse = padded(x);
    check(tensork_fft_r2c(NULL, x, NULL, &layer->rows));
    check(tensork_fft_c2c(NULL, &kept, &along_height, &layer->input));
    check(tensork_matmul(NULL, &in, weights, &out));
    check(tensork_fft_c2r(NULL, &layer->output, &inverse, &layer->linear));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MAX, &layer->linear, 0, &layer->y));
}

double fno_step(fno_layer *layer, const tensork_tensor *x, const tensork_tensor *weights,
                const tensork_tensor *target, const tensork_tensor *dx,
                const tensork_tensor *d_weights) {
    const double slope = 2.0 / (double)tensork_numel(x);
    double squares = 0;
    fno_forward(layer, x, weights);
    check(tensork_axpby(NULL, slope, &layer->y, -slope, target, &layer->dy));
    check(tensork_dot(NULL, &layer->dy, &layer->dy, &squares));

    /* The forward calls in reverse, each with the same options and views. */
    const tensork_tensor d_kept = tensork_view_slice(&layer->d_rows, WIDTH, 0, layer->modes, 1);
    const tensork_tensor in = corners(layer, &layer->input);
    const tensork_tensor d_in = corners(layer, &layer->d_input),
                         d_out = corners(layer, &layer->d_output);
    const tensork_fft_opts inverse = padded(x);
    check(tensork_binary_scalar_grad(NULL, TENSORK_OP_MAX, &layer->linear, 0, &layer->dy,
                                     &layer->dy));
    check(tensork_fft_c2r_grad(NULL, &layer->dy, &inverse, &layer->d_output));
    check(tensork_matmul_grad(NULL, &in, weights, &d_out, &d_in, d_weights));
    check(tensork_fft_c2c_grad(NULL, &layer->d_input, &along_height, &d_kept));
    check(tensork_fft_r2c_grad(NULL, &layer->d_rows, NULL, dx));
    return squares / (2 * slope);
}
