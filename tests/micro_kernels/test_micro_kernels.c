/* Every micro-kernel of every ISA that this CPU has, against scalar C. */
#include "micro_kernels/checks.h"

static void on_every_isa(void **state) {
    const kernel_check *check = *state;
    int number = 0;
    for (const tk_simd *simd = tk_simd_best(); simd; simd = simd->below) {
        for (int round = 0; round < 2 * rounds(150); round++) {
            const bool in_double = round % 2;
            const tensork_dtype real = in_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
            start_case(number++);
            check->run(&(variant){simd, in_double, real,
                                  in_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64,
                                  width_of(real), 2 * width_of(real), epsilon_of(real)});
            close_fences();
        }
    }
}

int main(void) {
    const kernel_check *const lists[] = {move_checks, arithmetic_checks, function_checks,
                                         fft_checks,  dsp_checks,        NULL};
    struct CMUnitTest tests[100];
    size_t count = 0;
    for (int i = 0; lists[i]; i++)
        for (const kernel_check *check = lists[i]; check->name; check++)
            tests[count++] = (struct CMUnitTest){
                .name = check->name, .test_func = on_every_isa, .initial_state = (void *)check};
    return _cmocka_run_group_tests("micro_kernels", tests, count, NULL, NULL);
}
