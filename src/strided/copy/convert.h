/* Conversion between any two dtypes, by the rules in tensork/copy.h. */
#ifndef TK_STRIDED_COPY_CONVERT_H
#define TK_STRIDED_COPY_CONVERT_H

#include "simd/simd.h"

/* Converts `count` adjacent elements. If `from` is complex, so must `to` be. */
void tk_convert(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                tensork_dtype from, int64_t count);

#endif
