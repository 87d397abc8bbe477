/* The vocabulary of the *_tmpl.c files. CMake compiles each with TK_ISA_HEADER naming an isa_*.h,
 * TK_TABLE naming the table to define and, for arithmetic, TK_REAL_BYTES.
 *
 * An isa_*.h supplies `bytes`, a vector of one or two 16-byte lanes, and:
 *     bytes_load_lanes, _store_lanes   each lane at its own address; one lane ignores the second
 *     bytes_load_part                  the first `size` bytes (a multiple of 4), and zeros
 *     bytes_zip_low, _zip_high         interleave the elements of two half lanes, lane by lane
 *     bytes_lookup                     permute within lanes; index 0x80 gives 0. If VEC_HAS_LOOKUP.
 *     bytes_any, bytes_select          on the result of a comparison
 *     bytes_stream, bytes_fence        an aligned store that bypasses the cache
 *     *_multiply_subtract_add          a b - c in even elements, a b + c in odd ones
 *     halves_widen, halves_narrow      VEC_HALVES float16 values to and from float */
#ifndef TK_SIMD_VEC_H
#define TK_SIMD_VEC_H

#include "simd/simd.h"

typedef uint8_t lane __attribute__((vector_size(16)));

#ifdef __clang__
#define VEC_SHUFFLE(index_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define VEC_SHUFFLE(index_type, a, b, ...) __builtin_shuffle(a, b, (index_type){__VA_ARGS__})
#endif

#include TK_ISA_HEADER

enum { LANE_BYTES = 16, VEC_LANES = VEC_BYTES / LANE_BYTES };

TK_INLINE bytes bytes_load(const char *src) {
    bytes v;
    memcpy(&v, src, sizeof v);
    return v;
}

TK_INLINE void bytes_store(char *dst, bytes v) {
    memcpy(dst, &v, sizeof v);
}

/* Writes the first `size` bytes, a multiple of 4. AVX2's masked store is slow on AMD. */
TK_INLINE void bytes_store_part(char *dst, bytes v, int64_t size) {
    char held[VEC_BYTES];
    bytes_store(held, v);
    int64_t done = 0;
    TK_UNROLL
    for (int64_t piece = VEC_BYTES / 2; piece >= 4; piece /= 2) {
        if (size & piece) {
            memcpy(dst + done, held + done, (size_t)piece);
            done += piece;
        }
    }
}

#endif
