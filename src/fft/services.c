#include "fft/services.h"

const tk_fft_services *tensork_private_fft(void) {
    static const tk_fft_services services = {.check = tk_fft_check, .add = tk_add_fft};
    return &services;
}
