/* FFTW 3.3's API, as libtensork_fftw3 provides it. The names, signatures and constants are those of
 * FFTW's manual, which is the reference. This file is part of libtensork, and under its licence. */
#ifndef FFTW3_H
#define FFTW3_H

#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(TK_BUILDING_DLL)
#define FFTW_EXTERN extern __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define FFTW_EXTERN extern __attribute__((visibility("default")))
#else
#define FFTW_EXTERN extern
#endif

#if defined(_WIN32)
#define FFTW_CDECL __cdecl
#else
#define FFTW_CDECL
#endif

#define FFTW_FORWARD (-1)
#define FFTW_BACKWARD (+1)
#define FFTW_NO_TIMELIMIT (-1.0)

/* These two flags have an effect here. */
#define FFTW_PRESERVE_INPUT 0x10U
#define FFTW_WISDOM_ONLY 0x200000U

/* These steer FFTW's search for a plan. We accept them, and search for none. */
#define FFTW_MEASURE 0U
#define FFTW_DESTROY_INPUT 0x1U
#define FFTW_UNALIGNED 0x2U
#define FFTW_CONSERVE_MEMORY 0x4U
#define FFTW_EXHAUSTIVE 0x8U
#define FFTW_PATIENT 0x20U
#define FFTW_ESTIMATE 0x40U
#define FFTW_ESTIMATE_PATIENT 0x80U
#define FFTW_BELIEVE_PCOST 0x100U
#define FFTW_NO_DFT_R2HC 0x200U
#define FFTW_NO_NONTHREADED 0x400U
#define FFTW_NO_BUFFERING 0x800U
#define FFTW_NO_INDIRECT_OP 0x1000U
#define FFTW_ALLOW_LARGE_GENERIC 0x2000U
#define FFTW_NO_RANK_SPLITS 0x4000U
#define FFTW_NO_VRANK_SPLITS 0x8000U
#define FFTW_NO_VRECURSE 0x10000U
#define FFTW_NO_SIMD 0x20000U
#define FFTW_NO_SLOW 0x40000U
#define FFTW_NO_FIXED_RADIX_LARGE_N 0x80000U
#define FFTW_ALLOW_PRUNING 0x100000U

/* The odd tags below are FFTW's. C++ puts a tag into the symbol of each function that takes the
 * type, so objects that were compiled with either header link only if the tags agree. */
enum fftw_r2r_kind_do_not_use_me {
    FFTW_R2HC = 0,
    FFTW_HC2R = 1,
    FFTW_DHT = 2,
    FFTW_REDFT00 = 3,
    FFTW_REDFT01 = 4,
    FFTW_REDFT10 = 5,
    FFTW_REDFT11 = 6,
    FFTW_RODFT00 = 7,
    FFTW_RODFT01 = 8,
    FFTW_RODFT10 = 9,
    FFTW_RODFT11 = 10
};

/* An axis: its length, and its strides in the input and the output. */
struct fftw_iodim_do_not_use_me {
    int n, is, os;
};

struct fftw_iodim64_do_not_use_me {
    ptrdiff_t n, is, os;
};

typedef void(FFTW_CDECL *fftw_write_char_func_do_not_use_me)(char c, void *data);
typedef int(FFTW_CDECL *fftw_read_char_func_do_not_use_me)(void *data);

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros take types and names */

/* A program that has included complex.h gets C's own complex numbers. */
#if defined(_Complex_I) && defined(complex) && defined(I) && !defined(FFTW_NO_Complex)
#define TENSORK_FFTW_HAS_C_COMPLEX
#define FFTW_DEFINE_COMPLEX(REAL, COMPLEX) typedef REAL _Complex COMPLEX
#else
#define FFTW_DEFINE_COMPLEX(REAL, COMPLEX) typedef REAL COMPLEX[2]
#endif

#define FFTW_CONCAT(prefix, name) prefix##name
#define FFTW_MANGLE_DOUBLE(name) FFTW_CONCAT(fftw_, name)
#define FFTW_MANGLE_FLOAT(name) FFTW_CONCAT(fftwf_, name)
#define FFTW_MANGLE_LONG_DOUBLE(name) FFTW_CONCAT(fftwl_, name)
#define FFTW_MANGLE_QUAD(name) FFTW_CONCAT(fftwq_, name)

#include "fftw3_functions.h"

FFTW_DEFINE_API(FFTW_MANGLE_DOUBLE, double, fftw_complex)
FFTW_DEFINE_API(FFTW_MANGLE_FLOAT, float, fftwf_complex)

/* A program that calls these must also link FFTW's own libfftw3l or libfftw3q. */
FFTW_DEFINE_API(FFTW_MANGLE_LONG_DOUBLE, long double, fftwl_complex)
#if defined(__SIZEOF_FLOAT128__) && (defined(__x86_64__) || defined(__i386__)) &&                  \
    !defined(__CUDACC__) && !defined(__INTEL_COMPILER) && !defined(__PGI)
#ifdef TENSORK_FFTW_HAS_C_COMPLEX
/* gcc does not take `__float128 _Complex`, but it does take the machine mode of that type. */
typedef _Complex float tensork_fftw_complex_quad __attribute__((mode(TC)));
#pragma push_macro("FFTW_DEFINE_COMPLEX")
#undef FFTW_DEFINE_COMPLEX
#define FFTW_DEFINE_COMPLEX(REAL, COMPLEX) typedef tensork_fftw_complex_quad COMPLEX
FFTW_DEFINE_API(FFTW_MANGLE_QUAD, __float128, fftwq_complex)
#pragma pop_macro("FFTW_DEFINE_COMPLEX")
#else
FFTW_DEFINE_API(FFTW_MANGLE_QUAD, __float128, fftwq_complex)
#endif
#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif
