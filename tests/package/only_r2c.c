/* Linked with --gc-sections, this must take little but the FFT. It also serves as a plug-in. */
#include <tensork.h>

int main(void) {
    float samples[] = {1, 2, 3, 4}, bins[6] = {0};
    const tensork_tensor x = tensork_wrap(samples, sizeof samples, TENSORK_FLOAT32, TENSORK_DIMS(4),
                                          NULL),
                         out = tensork_wrap(bins, sizeof bins, TENSORK_COMPLEX64, TENSORK_DIMS(3),
                                            NULL);
    tensork_plan *plan = NULL;
    const int failed = tensork_fft_plan(NULL, TENSORK_FFT_R2C, &x, NULL, &out, &plan) ||
                       tensork_plan_run(plan, samples, bins, NULL);
    tensork_plan_destroy(plan);
    return failed || bins[0] != 10 || bins[3] != 2;
}
