/* Linked statically, this must take no FFT. */
#include <tensork.h>

int main(void) {
    float numbers[] = {1, 5};
    const tensork_tensor x = tensork_wrap(numbers, 4, TENSORK_FLOAT32, 0, NULL, NULL),
                         y = tensork_wrap(numbers + 1, 4, TENSORK_FLOAT32, 0, NULL, NULL);
    return tensork_lerp_scalar(NULL, &x, &y, 0.25, &x) || numbers[0] != 2;
}
