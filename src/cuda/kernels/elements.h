/* What all kernels share: finding elements, and reading and writing floating ones. CMake compiles
 * each source with TK_DIALECT_HEADER and TK_REAL_BYTES, which gives its kernels their suffix. */
#ifndef TK_CUDA_KERNELS_ELEMENTS_H
#define TK_CUDA_KERNELS_ELEMENTS_H

#include "cuda/kernels/jobs.h"
#include "simd/copy/half.h"

#include TK_DIALECT_HEADER

#if TK_REAL_BYTES == 4
typedef float real;
#define KERNEL(name, type) DEFINE_KERNEL(tk_##name##_float, type)
#else
typedef double real;
#define KERNEL(name, type) DEFINE_KERNEL(tk_##name##_double, type)
#endif

#define POSITION (BLOCK * TK_BLOCK_THREADS + THREAD)

enum { DST, SRC, REAL_DTYPE = TK_REAL_BYTES == 4 ? TENSORK_FLOAT32 : TENSORK_FLOAT64 };

typedef struct pair {
    real re, im;
} pair;

/* ---- Walking ---- */

typedef struct place {
    int64_t on_first_axis, on_cut_axis;
} place;

/* Adds a flat position over axes [begin, end) to the offsets, and returns two of its indices.
 * If `is_small`, the position and the steps fit in 32 bits. */
TK_INLINE place locate(const tk_walk *walk, int32_t begin, int32_t end, int64_t position,
                       int32_t operands, int64_t *offsets, bool is_small) {
    place p = {0, 0};
    NEVER_UNROLL
    for (int32_t a = begin; a < end; a++) {
        const tk_walk_axis *axis = &walk->axes[a];
        const int64_t index = tk_divide(&position, axis->length, axis->reciprocal, is_small);
        p.on_first_axis = a == begin ? index : p.on_first_axis;
        p.on_cut_axis = a == walk->cut_axis ? index : p.on_cut_axis;
        TK_UNROLL
        for (int32_t i = 0; i < operands; i++)
            offsets[i] +=
                is_small ? (int64_t)(int32_t)index * (int32_t)axis->step[i] : index * axis->step[i];
    }
    return p;
}

/* Finds a thread's first item, and returns how many of `most` it has. */
TK_INLINE int32_t locate_items(const tk_walk *walk, int64_t position, int32_t most,
                               int32_t operands, int64_t *offsets) {
    if (position >= walk->threads)
        return 0;
    const int64_t index =
        locate(walk, 0, walk->rank, position, operands, offsets, false).on_cut_axis;
    int32_t items = 1;
    TK_UNROLL
    for (int32_t k = 1; k < most; k++)
        items += index + k * walk->axes[walk->cut_axis].length < walk->uncut_length;
    return items;
}

TK_INLINE int64_t item_step(const tk_walk *walk, int32_t operand) {
    return walk->axes[walk->cut_axis].length * walk->axes[walk->cut_axis].step[operand];
}

/* ---- Words of any width ---- */

TK_INLINE tk_word load_word(const char *at, int32_t width) {
    tk_word word = {0, 0};
    switch (width) {
    case 1: word.low = LOAD(uint8_t, at); break;
    case 2: word.low = LOAD(uint16_t, at); break;
    case 4: word.low = LOAD(uint32_t, at); break;
    case 8: word.low = LOAD(uint64_t, at); break;
    default: word = LOAD(tk_word, at);
    }
    return word;
}

TK_INLINE void store_word(char *at, int32_t width, tk_word word) {
    switch (width) {
    case 1: STORE(uint8_t, at, (uint8_t)word.low); break;
    case 2: STORE(uint16_t, at, (uint16_t)word.low); break;
    case 4: STORE(uint32_t, at, (uint32_t)word.low); break;
    case 8: STORE(uint64_t, at, word.low); break;
    default: STORE(tk_word, at, word);
    }
}

/* ---- Floating elements ---- */

/* Rounds to odd, so that rounding again to a half gives what rounding once would. */
TK_INLINE float odd_float(real value) {
    const float nearest = (float)value;
    if (TK_REAL_BYTES == 4)
        return nearest;
    const uint32_t toward_zero = tk_float_bits(nearest) - (fabs((real)nearest) > fabs(value));
    return tk_float_from_bits(toward_zero | (nearest != value));
}

TK_INLINE real load_real(const char *at, tensork_dtype dtype) {
    switch (dtype) {
    case TENSORK_FLOAT16: return FROM_FLOAT16(LOAD(uint16_t, at));
    case TENSORK_BFLOAT16: return tk_bfloat16_to_float(LOAD(uint16_t, at));
    case TENSORK_FLOAT32: return LOAD(float, at);
    default: return (real)LOAD(double, at);
    }
}

TK_INLINE void store_real(char *at, tensork_dtype dtype, real value) {
    switch (dtype) {
    case TENSORK_FLOAT16: STORE(uint16_t, at, TO_FLOAT16(odd_float(value))); break;
    case TENSORK_BFLOAT16: STORE(uint16_t, at, tk_float_to_bfloat16(odd_float(value))); break;
    case TENSORK_FLOAT32: STORE(float, at, (float)value); break;
    default: STORE(double, at, value);
    }
}

/* Part by part, since a complex number may be aligned only like its parts. */
TK_INLINE pair load_pair(const tk_port *port, int64_t offset) {
    pair p;
    p.re = port->first ? load_real(port->first + offset, port->part) : (real)port->constant;
    p.im = port->is_complex   ? load_real(port->first + offset + port->width, port->part)
           : port->both_parts ? p.re
                              : 0;
    return p;
}

TK_INLINE void store_pair(const tk_port *port, int64_t offset, pair p) {
    store_real(port->first + offset, port->part, port->both_parts ? p.re + p.im : p.re);
    if (port->is_complex)
        store_real(port->first + offset + port->width, port->part, p.im);
}

#endif
