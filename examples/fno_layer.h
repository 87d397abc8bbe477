/* The spectral layer of a Fourier neural operator: it mixes the channels of each low frequency by a
 * matrix of its own, drops the other frequencies, and applies a ReLU. */
#ifndef EXAMPLES_FNO_LAYER_H
#define EXAMPLES_FNO_LAYER_H

#include <tensork.h>

/* Signals are [batch, channels, height, width]. Weights are complex, [2, modes, modes, channels,
 * channels]: for the lowest positive and then negative rows, by row, column, input and output. */
typedef struct fno_layer {
    int64_t modes;
    tensork_tensor rows;          /* the input transformed along its width */
    tensork_tensor input, output; /* spectra, of the kept columns alone */
    tensork_tensor d_rows, d_input, d_output;
    tensork_tensor linear; /* y before the ReLU */
    tensork_tensor y, dy;
} fno_layer;

fno_layer *fno_create(const tensork_tensor *x, int64_t modes);
void fno_destroy(fno_layer *layer);

/* Leaves the result in layer->y. */
void fno_forward(fno_layer *layer, const tensork_tensor *x, const tensork_tensor *weights);

/* Returns the mean squared error against `target`, and writes its gradients. */
double fno_step(fno_layer *layer, const tensork_tensor *x, const tensork_tensor *weights,
                const tensork_tensor *target, const tensork_tensor *dx,
                const tensork_tensor *d_weights);

#endif
