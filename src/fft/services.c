#include "fft/services.h"

const tk_fft_services *tensork_private_fft_services(void) {
    static const tk_fft_services services = {
        .check = tk_fft_check, .prepare = tk_fft_prepare, .run = tk_fft_run};
    return &services;
}
