/* Gathers one template's tables, for each ISA of this build and each precision. Such a list is kept
 * apart from tk_simd, so that a static link which calls none of its kernels leaves them out. */
#ifndef TK_SIMD_TABLES_H
#define TK_SIMD_TABLES_H

#include "simd/isas.h"

#include <tensork/context.h>

#if TK_HAVE_AVX512
#define TK_EACH_ISA(F, ...)                                                                        \
    F(PORTABLE, portable, __VA_ARGS__) F(AVX2, avx2, __VA_ARGS__) F(AVX512, avx512, __VA_ARGS__)
#elif TK_HAVE_AVX2
#define TK_EACH_ISA(F, ...) F(PORTABLE, portable, __VA_ARGS__) F(AVX2, avx2, __VA_ARGS__)
#elif TK_HAVE_NEON
#define TK_EACH_ISA(F, ...) F(PORTABLE, portable, __VA_ARGS__) F(NEON, neon, __VA_ARGS__)
#else
#define TK_EACH_ISA(F, ...) F(PORTABLE, portable, __VA_ARGS__)
#endif

#define TK_DECLARE_TABLES(ISA, isa, type, name)                                                    \
    extern const type tk_##name##_##isa##_float, tk_##name##_##isa##_double;
#define TK_LIST_TABLES(ISA, isa, name)                                                             \
    [TENSORK_ISA_##ISA] = {&tk_##name##_##isa##_float, &tk_##name##_##isa##_double},

/* Defines name##_tables[isa][is_double], from name##_tmpl.c. */
#define TK_TABLES(type, name)                                                                      \
    TK_EACH_ISA(TK_DECLARE_TABLES, type, name)                                                     \
    static const type *const name##_tables[][2] = {TK_EACH_ISA(TK_LIST_TABLES, name)}

#endif
