/* Runs one transform between two calls of `mark`, so that model.py can find it in a trace. */
#include <tensork.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 4096 };

void mark(void);

__attribute__((noinline)) void mark(void) {
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char **argv) {
    static _Alignas(64) double signal[2 * LONGEST], spectrum[2 * LONGEST], scratch[64 * LONGEST];
    const int64_t n = argc == 4 ? strtoll(argv[3], NULL, 10) : 0;
    if (n < 1 || n > LONGEST) {
        (void)fputs("usage: traced f32|f64 c2c|r2c|c2r LENGTH, with a length of up to 4096\n",
                    stderr);
        return EXIT_FAILURE;
    }
    const bool is_double = strcmp(argv[1], "f64") == 0, is_complex = strcmp(argv[2], "c2c") == 0,
               to_real = strcmp(argv[2], "c2r") == 0;
    const tensork_dtype complex_dtype = is_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64,
                        real_dtype = is_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
    const tensork_tensor points = tensork_wrap(signal, sizeof signal,
                                               is_complex ? complex_dtype : real_dtype,
                                               TENSORK_DIMS(n), NULL),
                         bins = tensork_wrap(spectrum, sizeof spectrum, complex_dtype,
                                             TENSORK_DIMS(is_complex ? n : n / 2 + 1), NULL),
                         *in = to_real ? &bins : &points, *out = to_real ? &points : &bins;
    const int32_t kind = is_complex ? TENSORK_FFT_C2C : to_real ? TENSORK_FFT_C2R : TENSORK_FFT_R2C;
    tensork_plan *plan = NULL;
    if (tensork_fft_plan(NULL, kind, in, NULL, out, &plan) != TENSORK_OK ||
        tensork_plan_scratch_size(plan) > (int64_t)sizeof scratch) {
        (void)fprintf(stderr, "no plan that fits. %s\n", tensork_last_error());
        return EXIT_FAILURE;
    }
    char text[500];
    (void)tensork_plan_format(plan, text, sizeof text);
    printf("%s\n", strrchr(text, ':') + 2);
    mark();
    const tensork_status status = tensork_plan_run(plan, in->data, out->data, scratch);
    mark();
    tensork_plan_destroy(plan);
    return status == TENSORK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
