/* Facts about element types. Apart from tk_dtype_is_known, these take a known dtype. */
#ifndef TK_CORE_DTYPE_H
#define TK_CORE_DTYPE_H

#include "os/base.h"

#include <tensork/dtype.h>

static inline bool tk_dtype_is_known(tensork_dtype dtype) {
    return dtype >= TENSORK_BOOL && dtype <= TENSORK_COMPLEX128;
}

static inline int64_t tk_width(tensork_dtype dtype) {
    static const uint8_t widths[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 16};
    return widths[dtype];
}

/* Real or complex. */
static inline bool tk_is_floating(tensork_dtype dtype) {
    return dtype >= TENSORK_FLOAT16;
}

static inline bool tk_is_complex(tensork_dtype dtype) {
    return dtype >= TENSORK_COMPLEX64;
}

static inline bool tk_is_double(tensork_dtype dtype) {
    return dtype == TENSORK_FLOAT64 || dtype == TENSORK_COMPLEX128;
}

static inline tensork_dtype tk_floating_dtype(bool is_double, bool is_complex) {
    return (is_complex ? TENSORK_COMPLEX64 : TENSORK_FLOAT32) + is_double;
}

/* The dtype of one part of a complex number; any other dtype is its own part. */
static inline tensork_dtype tk_part_dtype(tensork_dtype dtype) {
    return tk_is_complex(dtype) ? tk_floating_dtype(tk_is_double(dtype), false) : dtype;
}

static inline int64_t tk_alignment(tensork_dtype dtype) {
    return tk_width(dtype) >> tk_is_complex(dtype);
}

#endif
