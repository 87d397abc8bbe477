/* Trains a Fourier neural operator layer to match a teacher, and saves a running average of its
 * weights. Usage: fno [WEIGHTS.npy] */
#include "check.h"
#include "fno_layer.h"

enum { BATCH = 32, CHANNELS = 4, SIDE = 32, MODES = 6, STEPS = 200 };

/* Uniform numbers in [-1, 1). */
static tensork_tensor noise(tensork_dtype dtype, int32_t rank, const int64_t *dims) {
    static uint32_t state = 1;
    const tensork_tensor x = tensork_empty(NULL, dtype, rank, dims);
    check(x.status);
    for (int64_t i = 0; i < x.nbytes / (int64_t)sizeof(float); i++) {
        state = state * 1664525 + 1013904223;
        ((float *)x.data)[i] = (float)(state >> 8) * 0x1p-23F - 1;
    }
    return x;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "fno_weights.npy";
    tensork_tensor x = noise(TENSORK_FLOAT32, TENSORK_DIMS(BATCH, CHANNELS, SIDE, SIDE));
    tensork_tensor teacher =
        noise(TENSORK_COMPLEX64, TENSORK_DIMS(2, MODES, MODES, CHANNELS, CHANNELS));
    tensork_tensor weights = tensork_zeros(NULL, teacher.dtype, teacher.rank, teacher.dims);
    tensork_tensor average = tensork_clone(NULL, &weights),
                   d_weights = tensork_clone(NULL, &weights);
    tensork_tensor dx = tensork_empty_like(NULL, &x);
    fno_layer *layer = fno_create(&x, MODES);
    fno_forward(layer, &x, &teacher);
    tensork_tensor target = tensork_clone(NULL, &layer->y);

    /* The loss is a mean over all of a sample's elements, so the rate grows with their number. */
    const double rate = 0.4 * CHANNELS * SIDE * SIDE;
    for (int step = 0; step < STEPS; step++) {
        const double loss = fno_step(layer, &x, &weights, &target, &dx, &d_weights);
        check(tensork_axpby(NULL, 1, &weights, -rate, &d_weights, &weights));
        check(tensork_lerp_scalar(NULL, &average, &weights, 0.1, &average));
        if (step % 20 == 0)
            printf("step %3d  loss %.2e\n", step, loss);
    }

    check(tensork_npy_save(NULL, &average, path));
    tensork_tensor loaded = tensork_npy_load(NULL, path);
    const double loss = fno_step(layer, &x, &loaded, &target, &dx, &d_weights);
    printf("the averaged weights in %s have loss %.2e\n", path, loss);

    tensork_tensor *owners[] = {&x,       &dx,        &target,  &teacher,
                                &weights, &d_weights, &average, &loaded};
    for (size_t i = 0; i < sizeof owners / sizeof owners[0]; i++)
        tensork_release(owners[i]);
    fno_destroy(layer);
    return loss < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
