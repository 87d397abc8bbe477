/* Checking FFTW's wisdom before FFTW sees it. */
#ifndef TK_FFT_FFTW_WISDOM_H
#define TK_FFT_FFTW_WISDOM_H

#include "core/error.h"

/* Takes the text for float and for double. Gives TENSORK_ERR_UNSUPPORTED if another build wrote
 * them, and TENSORK_ERR_FORMAT if they are malformed. Sets no message. */
tensork_status tk_check_wisdom(const char *const wisdom[2]);

#endif
