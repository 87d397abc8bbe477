#include <stdio.h>
#include <tensork.h>

int main(void) {
    float x[4] = {1, 2, 3, 4}, y[3][2]; /* four samples, and their three complex bins */
    tensork_tensor in = tensork_wrap(x, sizeof x, TENSORK_FLOAT32, TENSORK_DIMS(4), NULL);
    tensork_tensor out = tensork_wrap(y, sizeof y, TENSORK_COMPLEX64, TENSORK_DIMS(3), NULL);
    if (tensork_fft_r2c(NULL, &in, NULL, &out) != TENSORK_OK)
        return 1;
    printf("bin 1 is %g%+gi\n", y[1][0], y[1][1]); /* bin 1 is -2+2i */
}
