/* An *instance* is a template, which is a *_tmpl.c file, compiled for one ISA and one precision:
 *
 *     #define TK_FOR_AVX2          or TK_FOR_PORTABLE, TK_FOR_AVX512 or TK_FOR_NEON
 *     #define TK_REAL_BYTES 4      or 8; a template that only moves bytes ignores it
 *     #include "simd/instance_begin.h"
 *     #if TK_HAS_INSTANCE
 *     #include "simd/fft/levels_tmpl.c"
 *     #endif
 *     #include "simd/instance_end.h"
 *
 * The ISA is chosen here, by pragmas. So an instance needs no flags of its own, and no build can
 * give it another's. */

/* These options come before any header, since gcc inlines a function only into others that have the
 * same options. */
#ifndef __clang__
/* The kernels take care of exceptions themselves, so a condition need not become a branch. */
#pragma GCC optimize("no-trapping-math")
/* Without this, short vector loops would become string instructions, which are slow to start. */
#pragma GCC optimize("no-tree-loop-distribute-patterns")
/* Without this, branches that each end in stores would copy all their registers, to share one set
 * of stores. */
#pragma GCC optimize("no-tree-sink")
/* Without this, the values that a short loop leaves would be worked out again after it. */
#pragma GCC optimize("no-tree-scev-cprop")
#ifdef TK_FOR_NEON
/* Without this, more values would be copied to the adjoining registers that some stores need. */
#pragma GCC optimize("rename-registers")
#endif
#else
/* A shared loop may have a count that is not constant. A request to unroll it is only a hint. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#include "os/common.h"
#include "simd/isas.h"

#if defined(TK_FOR_AVX512)
#define TK_HAS_INSTANCE TK_HAVE_AVX512
#define TK_TABLE_OF_ISA(name, suffix) tk_##name##_avx512##suffix
#elif defined(TK_FOR_AVX2)
#define TK_HAS_INSTANCE TK_HAVE_AVX2
#define TK_TABLE_OF_ISA(name, suffix) tk_##name##_avx2##suffix
#elif defined(TK_FOR_NEON)
#define TK_HAS_INSTANCE TK_HAVE_NEON
#define TK_TABLE_OF_ISA(name, suffix) tk_##name##_neon##suffix
#else
#define TK_HAS_INSTANCE 1
#define TK_TABLE_OF_ISA(name, suffix) tk_##name##_portable##suffix
#endif

/* Where the build has a wider ISA, the portable one serves only old CPUs. It then has fewer special
 * loops, to keep the library small. */
#if defined(TK_FOR_PORTABLE) && (TK_HAVE_AVX2 || TK_HAVE_NEON)
#define TK_IS_FALLBACK 1
#else
#define TK_IS_FALLBACK 0
#endif

/* The names of an instance's tables of kernels, such as tk_move_avx2 and tk_levels_avx2_float. */
#define TK_BYTE_TABLE(name) TK_TABLE_OF_ISA(name, )
#if TK_REAL_BYTES == 4
#define TK_TABLE(name) TK_TABLE_OF_ISA(name, _float)
#else
#define TK_TABLE(name) TK_TABLE_OF_ISA(name, _double)
#endif

#if TK_HAS_INSTANCE && (defined(TK_FOR_AVX2) || defined(TK_FOR_AVX512))
#define TK_HAS_TARGET

#include <immintrin.h>
#include <math.h>

#if defined(TK_FOR_AVX512) && !TK_EMULATES_AVX512 && defined(__clang__)
#pragma clang attribute push(                                                                      \
    __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl"))),                   \
    apply_to = function)
#elif defined(TK_FOR_AVX512) && !TK_EMULATES_AVX512
#pragma GCC target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c")
#endif

TK_ALLOW_WIDE_SPILLS
#endif
