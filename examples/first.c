#include <stdio.h>
#include <tensork.h>

int main(void) {
    float samples[4] = {1, 2, 3, 4};
    tensork_tensor x =
        tensork_wrap(samples, sizeof samples, TENSORK_FLOAT32, TENSORK_DIMS(4), NULL);
    tensork_tensor spectrum = tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(3));
    tensork_tensor dx = tensork_empty_like(NULL, &x);

    /* For the loss |spectrum|^2 / 2, the gradient that flows back is the spectrum itself. */
    int failed = tensork_fft_r2c(NULL, &x, NULL, &spectrum) ||
                 tensork_fft_r2c_grad(NULL, &spectrum, NULL, &dx);
    if (failed) {
        puts(tensork_last_error());
    } else {
        char text[256];
        tensork_format(&spectrum, text, sizeof text);
        puts(text);
        tensork_format(&dx, text, sizeof text);
        puts(text);
    }
    tensork_release(&spectrum);
    tensork_release(&dx);
    return failed;
}
