/* What libtensork_mpi borrows of the FFT. It is apart from tk_services, whose version covers it, so
 * that a static link of the other libraries takes no FFT. */
#ifndef TK_FFT_SERVICES_H
#define TK_FFT_SERVICES_H

#include "fft/transform.h"

typedef struct tk_fft_services {
    __typeof__(tk_fft_check) *check;
    __typeof__(tk_add_fft) *add;
} tk_fft_services;

TENSORK_API const tk_fft_services *tensork_private_fft(void);

#endif
