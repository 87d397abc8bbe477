/* Conversion between any two dtypes, by the rules in tensork/copy.h. */
#ifndef TK_STRIDED_CONVERT_H
#define TK_STRIDED_CONVERT_H

#include "core/dtype.h"
#include "simd/simd.h"

/* The vector kernels' name for a dtype, or TK_FORMAT_COUNT. */
static inline tk_format tk_format_of(tensork_dtype dtype) {
    switch (dtype) {
    case TENSORK_UINT8: return TK_AS_UINT8;
    case TENSORK_INT16: return TK_AS_INT16;
    case TENSORK_FLOAT16: return TK_AS_FLOAT16;
    case TENSORK_BFLOAT16: return TK_AS_BFLOAT16;
    case TENSORK_FLOAT64: return TK_AS_FLOAT64;
    default: return TK_FORMAT_COUNT;
    }
}

/* Converts `count` adjacent elements. If `from` is complex, so must `to` be. */
void tk_convert(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                tensork_dtype from, int64_t count);

#endif
