/* The one table of facts about element types. Apart from tk_dtype_is_known, these functions take a
 * known dtype. */
#ifndef TK_SIMD_DTYPE_H
#define TK_SIMD_DTYPE_H

#include "os/common.h"

#include <tensork/dtype.h>

/* The kinds of dtype. Each value is NumPy's letter for that kind. */
typedef enum tk_kind {
    TK_BOOLEAN = 'b',
    TK_SIGNED = 'i',
    TK_UNSIGNED = 'u',
    TK_REAL = 'f',
    TK_COMPLEX = 'c'
} tk_kind;

typedef struct tk_dtype_facts {
    uint8_t width, kind;
    uint8_t part; /* the dtype of one part of a complex number; any other is its own */
    char name[13];
} tk_dtype_facts;

static const tk_dtype_facts tk_dtypes[] = {
    {.name = "unknown"},
    [TENSORK_BOOL] = {1, TK_BOOLEAN, TENSORK_BOOL, "bool"},
    [TENSORK_INT8] = {1, TK_SIGNED, TENSORK_INT8, "int8"},
    [TENSORK_UINT8] = {1, TK_UNSIGNED, TENSORK_UINT8, "uint8"},
    [TENSORK_INT16] = {2, TK_SIGNED, TENSORK_INT16, "int16"},
    [TENSORK_UINT16] = {2, TK_UNSIGNED, TENSORK_UINT16, "uint16"},
    [TENSORK_INT32] = {4, TK_SIGNED, TENSORK_INT32, "int32"},
    [TENSORK_UINT32] = {4, TK_UNSIGNED, TENSORK_UINT32, "uint32"},
    [TENSORK_INT64] = {8, TK_SIGNED, TENSORK_INT64, "int64"},
    [TENSORK_UINT64] = {8, TK_UNSIGNED, TENSORK_UINT64, "uint64"},
    [TENSORK_FLOAT16] = {2, TK_REAL, TENSORK_FLOAT16, "float16"},
    [TENSORK_BFLOAT16] = {2, TK_REAL, TENSORK_BFLOAT16, "bfloat16"},
    [TENSORK_FLOAT32] = {4, TK_REAL, TENSORK_FLOAT32, "float32"},
    [TENSORK_FLOAT64] = {8, TK_REAL, TENSORK_FLOAT64, "float64"},
    [TENSORK_COMPLEX64] = {8, TK_COMPLEX, TENSORK_FLOAT32, "complex64"},
    [TENSORK_COMPLEX128] = {16, TK_COMPLEX, TENSORK_FLOAT64, "complex128"},
};

static inline bool tk_dtype_is_known(tensork_dtype dtype) {
    return dtype > 0 && (size_t)dtype < sizeof tk_dtypes / sizeof *tk_dtypes;
}

static inline int64_t tk_width(tensork_dtype dtype) {
    return tk_dtypes[dtype].width;
}

static inline tk_kind tk_kind_of(tensork_dtype dtype) {
    return (tk_kind)tk_dtypes[dtype].kind;
}

static inline tensork_dtype tk_part_dtype(tensork_dtype dtype) {
    return tk_dtypes[dtype].part;
}

static inline bool tk_is_complex(tensork_dtype dtype) {
    return tk_kind_of(dtype) == TK_COMPLEX;
}

/* Whether the dtype is real or complex, rather than an integer or bool. */
static inline bool tk_is_floating(tensork_dtype dtype) {
    return tk_kind_of(dtype) == TK_REAL || tk_is_complex(dtype);
}

/* Whether the dtype is float16 or bfloat16. */
static inline bool tk_is_half(tensork_dtype dtype) {
    return tk_kind_of(dtype) == TK_REAL && tk_width(dtype) == 2;
}

static inline bool tk_is_double(tensork_dtype dtype) {
    return tk_part_dtype(dtype) == TENSORK_FLOAT64;
}

static inline tensork_dtype tk_floating_dtype(bool is_double, bool is_complex) {
    if (is_complex)
        return is_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    return is_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
}

/* Returns how many reals there are in `count` numbers. */
static inline int64_t tk_reals_in(int64_t count, bool is_complex) {
    return is_complex ? 2 * count : count;
}

static inline int64_t tk_alignment(tensork_dtype dtype) {
    return tk_width(tk_part_dtype(dtype));
}

#endif
