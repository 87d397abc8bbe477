/* Finds a phase mask whose far field shows a picture, by gradient descent. Writes the mask beside
 * what it shows. Usage: hologram [OUT.png] */
#include "check.h"
#include "pictures.h"

#include <math.h>

enum { STEPS = 100, RGB = 3 };

static const tensork_fft_opts lens = {TENSORK_FFT_AXES(1, 2), .norm = TENSORK_NORM_ORTHO};

/* Each colour's wanted amplitude, [3, height, width], with the energy that the mask passes. */
static tensork_tensor amplitudes_of(const tensork_tensor *picture) {
    const tensork_tensor planes = tensork_view_transpose(picture, TENSORK_AXES(2, 0, 1));
    tensork_tensor target = tensork_empty(NULL, TENSORK_FLOAT32, planes.rank, planes.dims),
                   means = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(RGB, 1, 1));
    check(tensork_copy(NULL, &planes, &target));
    check(tensork_reduce(NULL, TENSORK_OP_MEAN, &target, TENSORK_AXES(1, 2), &means));
    check(tensork_binary(NULL, TENSORK_OP_DIV, &target, &means, &target));
    check(tensork_unary(NULL, TENSORK_OP_SQRT, &target, &target));
    tensork_release(&means);
    return target;
}

static void save(const tensork_tensor *phase, const tensork_tensor *far, const char *path) {
    const int64_t height = phase->dims[1], width = phase->dims[2];
    tensork_tensor picture =
                       tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(height, 2 * width, RGB)),
                   shades =
                       tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(RGB, height, 2 * width));
    const tensork_tensor left = tensork_view_slice(&shades, 2, 0, width, 1),
                         right = tensork_view_slice(&shades, 2, width, 2 * width, 1);
    check(tensork_unary(NULL, TENSORK_OP_COS, phase, &left));
    check(tensork_binary_scalar(NULL, TENSORK_OP_ADD, &left, 1, &left));
    check(tensork_unary(NULL, TENSORK_OP_ABS2, far, &right));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &shades, 90, &shades));
    check(tensork_transpose(NULL, &shades, TENSORK_AXES(1, 2, 0), &picture));
    save_picture(&picture, path);
    printf("wrote %s\n", path);
    RELEASE_ALL(&picture, &shades);
}

int main(int argc, char **argv) {
    tensork_tensor picture = draw_discs(), target = amplitudes_of(&picture);
    tensork_tensor phase = tensork_empty_like(NULL, &target),
                   error = tensork_empty_like(NULL, &target),
                   velocity = tensork_zeros(NULL, target.dtype, target.rank, target.dims),
                   far = tensork_empty(NULL, TENSORK_COMPLEX64, target.rank, target.dims),
                   field = tensork_empty_like(NULL, &far);
    const tensork_tensor one =
        tensork_wrap(&(float){1}, sizeof(float), TENSORK_FLOAT32, 0, NULL, NULL);
    fill_with_noise(&phase, 100);
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &phase, 2.4, &phase));

    double loss = 0;
    for (int step = 0; step <= STEPS; step++) {
        check(tensork_binary(NULL, TENSORK_OP_POLAR, &one, &phase, &field));
        check(tensork_fft_c2c(NULL, &field, &lens, &far));
        check(tensork_unary(NULL, TENSORK_OP_ABS, &far, &error));
        loss = squared_distance(&error, &target, &error) / (double)tensork_numel(&target);
        if (step % 20 == 0)
            printf("step %3d  loss %.2e\n", step, loss);

        /* The same calls backward, each given the gradient of the one after it. */
        check(tensork_unary_grad(NULL, TENSORK_OP_ABS, &far, &error, &field));
        check(tensork_fft_c2c_grad(NULL, &field, &lens, &field));
        check(tensork_binary_grad(NULL, TENSORK_OP_POLAR, &one, &phase, &field, NULL, &error));
        check(tensork_axpby(NULL, 0.9, &velocity, -1.5, &error, &velocity));
        check(tensork_accumulate(NULL, &velocity, &phase));
    }

    save(&phase, &far, argc > 1 ? argv[1] : "hologram.png");
    RELEASE_ALL(&picture, &target, &phase, &error, &velocity, &far, &field);
    return sqrt(loss) < 0.1 ? EXIT_SUCCESS : EXIT_FAILURE; /* the target's own size is 1 */
}
