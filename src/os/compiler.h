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

#endif
