/* Trains a Fourier neural operator layer to match a teacher, and saves a running average of its
 * weights. Usage: fno [WEIGHTS.npy] */
#include "check.h"
#include "fno_layer.h"

enum { BATCH = 32, CHANNELS = 4, SIDE = 32, MODES = 6, STEPS = 240 };

static tensork_tensor noise(double seed, tensork_dtype dtype, int32_t rank, const int64_t *dims) {
    const tensork_tensor x = tensork_empty(NULL, dtype, rank, dims);
    if (dtype == TENSORK_COMPLEX64) {
        fill_with_noise(TENSORK_REF(tensork_view_real(&x)), seed);
        fill_with_noise(TENSORK_REF(tensork_view_imag(&x)), 2 * seed);
    } else {
        fill_with_noise(&x, seed);
    }
    return x;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "fno_weights.npy";
    tensork_tensor x = noise(100, TENSORK_FLOAT32, TENSORK_DIMS(BATCH, CHANNELS, SIDE, SIDE));
    tensork_tensor teacher =
        noise(300, TENSORK_COMPLEX64, TENSORK_DIMS(2, MODES, MODES, CHANNELS, CHANNELS));
    tensork_tensor weights = tensork_zeros(NULL, teacher.dtype, teacher.rank, teacher.dims);
    tensork_tensor average = tensork_clone(NULL, &weights),
                   d_weights = tensork_clone(NULL, &weights);
    tensork_tensor dx = tensork_empty_like(NULL, &x);
    fno_layer *layer = fno_create(&x, MODES);
    fno_forward(layer, &x, &teacher);
    tensork_tensor target = tensork_clone(NULL, &layer->y);

    /* The loss is a mean over all of a sample's elements, so the rate grows with their number. */
    const double rate = 0.7 * CHANNELS * SIDE * SIDE;
    for (int step = 0; step < STEPS; step++) {
        const double loss = fno_step(layer, &x, &weights, &target, &dx, &d_weights);
        check(tensork_axpby(NULL, 1, &weights, -rate, &d_weights, &weights));
        check(tensork_lerp_scalar(NULL, &average, &weights, 0.1, &average));
        if (step % 30 == 0)
            printf("step %3d  loss %.2e\n", step, loss);
    }

    check(tensork_npy_save(NULL, &average, path));
    tensork_tensor loaded = tensork_npy_load(NULL, path);
    const double loss = fno_step(layer, &x, &loaded, &target, &dx, &d_weights);
    printf("the averaged weights in %s have loss %.2e\n", path, loss);

    RELEASE_ALL(&x, &dx, &target, &teacher, &weights, &d_weights, &average, &loaded);
    fno_destroy(layer);
    return loss < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
