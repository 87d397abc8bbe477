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

/* Adds a flat position over axes [begin, end) to the offsets. Returns its index on the cut axis. */
TK_INLINE int64_t locate(const tk_walk *walk, int32_t begin, int32_t end, int64_t position,
                         int32_t operands, int64_t *offsets) {
    int64_t on_cut_axis = 0;
    NEVER_UNROLL
    for (int32_t axis = begin; axis < end; axis++) {
        int64_t index = position;
        if (axis + 1 < end) {
            position = (int64_t)((uint64_t)position / (uint64_t)walk->axes[axis].length);
            index -= position * walk->axes[axis].length;
        }
        on_cut_axis = axis == walk->cut_axis ? index : on_cut_axis;
        TK_UNROLL
        for (int32_t i = 0; i < operands; i++)
            offsets[i] += index * walk->axes[axis].step[i];
    }
    return on_cut_axis;
}

/* Finds a thread's first item, and returns how many of `most` it has. */
TK_INLINE int32_t locate_items(const tk_walk *walk, int64_t position, int32_t most,
                               int32_t operands, int64_t *offsets) {
    if (position >= walk->threads)
        return 0;
    const int64_t index = locate(walk, 0, walk->rank, position, operands, offsets);
    int32_t items = 1;
    TK_UNROLL
    for (int32_t k = 1; k < most; k++)
        items += index + k * walk->axes[walk->cut_axis].length < walk->uncut_length;
    return items;
}

TK_INLINE int64_t item_step(const tk_walk *walk, int32_t operand) {
    return walk->axes[walk->cut_axis].length * walk->axes[walk->cut_axis].step[operand];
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
    case TENSORK_FLOAT16: return tk_float16_to_float(LOAD(uint16_t, at));
    case TENSORK_BFLOAT16: return tk_bfloat16_to_float(LOAD(uint16_t, at));
    case TENSORK_FLOAT32: return LOAD(float, at);
    default: return (real)LOAD(double, at);
    }
}

TK_INLINE void store_real(char *at, tensork_dtype dtype, real value) {
    switch (dtype) {
    case TENSORK_FLOAT16: STORE(uint16_t, at, tk_float_to_float16(odd_float(value))); break;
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
