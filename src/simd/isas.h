/* The ISAs that this build has beside the portable one. */
#ifndef TK_SIMD_ISAS_H
#define TK_SIMD_ISAS_H

/* Our own scripts define TK_ONLY_PORTABLE, to compile less. */
#if defined(__x86_64__) && !defined(TK_ONLY_PORTABLE)
#define TK_HAVE_AVX2 1
#else
#define TK_HAVE_AVX2 0
#endif

#if TK_HAVE_AVX2 && !defined(TENSORK_NO_AVX512)
#define TK_HAVE_AVX512 1
#else
#define TK_HAVE_AVX512 0
#endif

#if defined(__aarch64__) && !defined(TK_ONLY_PORTABLE)
#define TK_HAVE_NEON 1
#else
#define TK_HAVE_NEON 0
#endif

/* A test build can run the AVX-512 templates on AVX2, with emulated intrinsics. */
#ifndef TK_EMULATES_AVX512
#define TK_EMULATES_AVX512 0
#endif

#endif
