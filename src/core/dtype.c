#include "simd/dtype.h"

size_t tensork_dtype_size(tensork_dtype dtype) {
    return tk_dtype_is_known(dtype) ? (size_t)tk_width(dtype) : 0;
}

const char *tensork_dtype_name(tensork_dtype dtype) {
    return tk_dtypes[tk_dtype_is_known(dtype) ? dtype : 0].name;
}
