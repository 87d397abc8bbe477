/* Calls into both libraries, and through them FFTW and OpenBLAS. */
#include <string.h>
#include <tensork.h>

int main(void) {
    double numbers[2][2] = {{1, 0}, {2, 0}}, product[2];
    const tensork_tensor x =
        tensork_wrap(numbers, sizeof numbers, TENSORK_COMPLEX128, TENSORK_DIMS(2), NULL);
    const tensork_tensor out =
        tensork_wrap(product, sizeof product, TENSORK_COMPLEX128, 0, NULL, NULL);
    /* The spectrum is (3, -1). */
    return tensork_fft_c2c(NULL, &x, NULL, &x) || tensork_matmul(NULL, &x, &x, &out) ||
           product[0] != 10 || !tensork_npy_load(NULL, "absent.npy").status ||
           !strstr(tensork_last_error(), "No such file");
}
