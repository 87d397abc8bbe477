#include "core/dtype.h"

size_t tensork_dtype_size(tensork_dtype dtype) {
    return tk_dtype_is_known(dtype) ? (size_t)tk_width(dtype) : 0;
}

const char *tensork_dtype_name(tensork_dtype dtype) {
    static const char *const names[] = {"unknown", "bool",    "int8",      "uint8",
                                        "int16",   "uint16",  "int32",     "uint32",
                                        "int64",   "uint64",  "float16",   "bfloat16",
                                        "float32", "float64", "complex64", "complex128"};
    return names[tk_dtype_is_known(dtype) ? dtype : 0];
}
