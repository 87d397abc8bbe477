/* One training step of the example layer, against finite differences. */
#include "../../examples/fno_layer.h"
#include "support/model.h"

static void gradients_match_finite_differences(void **state) {
    enum { MODES = 2 };
    tensork_tensor in[] = {dense_tensor(TENSORK_FLOAT64, SHAPE(3, 2, 6, 5)),
                           dense_tensor(TENSORK_COMPLEX128, SHAPE(2, MODES, MODES, 2, 2))};
    tensork_tensor d[] = {tensork_empty_like(NULL, &in[0]), tensork_empty_like(NULL, &in[1])};
    tensork_tensor target = dense_tensor(TENSORK_FLOAT64, shape_of(&in[0]));
    fno_layer *layer = fno_create(&in[0], MODES);
    for (int which = 0; which < 2; which++) {
        fno_step(layer, &in[0], &in[1], &target, &d[0], &d[1]);
        value *gradient = values_of(&d[which]);
        for (int64_t i = 0; i < tensork_numel(&in[which]); i++) {
            const value centre = get(&in[which], i), nudge = which ? cexp(I * (double)i) : 1;
            double losses[2]; /* quadratic between the ReLU's kinks, so only rounding errs */
            for (int side = 0; side < 2; side++) {
                set(&in[which], i, centre + (2 * side - 1) * 0x1p-10 * nudge);
                losses[side] = fno_step(layer, &in[0], &in[1], &target, &d[0], &d[1]);
            }
            set(&in[which], i, centre);
            expect_close((losses[1] - losses[0]) / 2, creal(conj(gradient[i]) * nudge) * 0x1p-10,
                         1e-14);
        }
        free(gradient);
    }
    fno_destroy(layer);
    release_all(&in[0], &in[1], &d[0], &d[1], &target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
