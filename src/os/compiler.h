/* What our results need of the compiler. It stands in the source, so that no build can forget it.
 */
#ifndef TK_OS_COMPILER_H
#define TK_OS_COMPILER_H

#include <float.h>

/* These options let the compiler reorder sums, and assume that NaN, infinity and -0 never occur. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error                                                                                             \
    "-ffast-math, -Ofast and their parts would make libtensork's results wrong. Add -fno-fast-math."
#endif

#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "The x87 unit would round libtensork's results otherwise. Add -msse2 -mfpmath=sse."
#endif

/* A fused multiply-add that the source does not spell out would make results depend on the CPU. */
#if defined(__CUDACC__)
/* nvcc is told so on its command line. */
#elif defined(__clang__)
#pragma clang fp contract(off) reassociate(off)
#else
#pragma GCC optimize("fp-contract=off")
/* A few plain loops count on the vectoriser, which gcc's -O2 holds back. */
#pragma GCC optimize("tree-vectorize", "vect-cost-model=cheap")
/* These save a tenth of the code's size, and cost no time that we can measure. */
#pragma GCC optimize("no-align-jumps", "no-align-labels", "no-align-functions",                    \
                     "no-inline-functions")
#endif

/* A file that uses vectors wider than 16 bytes starts with TK_ALLOW_WIDE_SPILLS. On Windows, gcc
 * spills such vectors as if the stack were aligned for them, which it is not. So there, macros of
 * the assembler's turn each aligned move into an unaligned one. */
#if defined(_WIN32) && !defined(__clang__)
#define TK_ASSEMBLE_AS(aligned, unaligned)                                                         \
    __asm__(".ifndef .Ltk_" aligned "\n.set .Ltk_" aligned ", 1\n.macro " aligned                  \
            " operands:vararg\n" unaligned " \\operands\n.endm\n.endif");
// clang-format off
#define TK_ALLOW_WIDE_SPILLS                                                                       \
    TK_ASSEMBLE_AS("vmovaps", "vmovups")                                                           \
    TK_ASSEMBLE_AS("vmovapd", "vmovupd")                                                           \
    TK_ASSEMBLE_AS("vmovdqa", "vmovdqu")                                                           \
    TK_ASSEMBLE_AS("vmovdqa32", "vmovdqu32")                                                       \
    TK_ASSEMBLE_AS("vmovdqa64", "vmovdqu64")
// clang-format on
#else
#define TK_ALLOW_WIDE_SPILLS
#endif

#endif
