/* Element types. */
#ifndef TENSORK_DTYPE_H
#define TENSORK_DTYPE_H

#include "base.h"

TENSORK_BEGIN_DECLS

typedef int32_t tensork_dtype;
enum {
    TENSORK_BOOL = 1,
    TENSORK_INT8 = 2,
    TENSORK_UINT8 = 3,
    TENSORK_INT16 = 4,
    TENSORK_UINT16 = 5,
    TENSORK_INT32 = 6,
    TENSORK_UINT32 = 7,
    TENSORK_INT64 = 8,
    TENSORK_UINT64 = 9,
    TENSORK_FLOAT16 = 10,
    TENSORK_BFLOAT16 = 11,
    TENSORK_FLOAT32 = 12,
    TENSORK_FLOAT64 = 13,
    TENSORK_COMPLEX64 = 14, /* real part, then imaginary; aligned like one part */
    TENSORK_COMPLEX128 = 15
};

/* Bytes per element, or 0 for a value that is no dtype. */
TENSORK_API size_t tensork_dtype_size(tensork_dtype dtype);

/* The name NumPy uses, such as "float32". Never NULL. */
TENSORK_API const char *tensork_dtype_name(tensork_dtype dtype);

TENSORK_END_DECLS

#endif
