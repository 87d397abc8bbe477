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

#define FFTW_FORWARD (-1)
#define FFTW_BACKWARD (+1)
#define FFTW_NO_TIMELIMIT (-1.0)

/* Of these, only the last has any effect here. */
#define FFTW_MEASURE 0U
#define FFTW_DESTROY_INPUT 0x1U
#define FFTW_UNALIGNED 0x2U
#define FFTW_CONSERVE_MEMORY 0x4U
#define FFTW_EXHAUSTIVE 0x8U
#define FFTW_PRESERVE_INPUT 0x10U
#define FFTW_PATIENT 0x20U
#define FFTW_ESTIMATE 0x40U
#define FFTW_NO_SIMD 0x20000U
#define FFTW_WISDOM_ONLY 0x200000U

typedef enum tensork_r2r_kind {
    FFTW_R2HC,
    FFTW_HC2R,
    FFTW_DHT,
    FFTW_REDFT00,
    FFTW_REDFT01,
    FFTW_REDFT10,
    FFTW_REDFT11,
    FFTW_RODFT00,
    FFTW_RODFT01,
    FFTW_RODFT10,
    FFTW_RODFT11
} fftw_r2r_kind,
    fftwf_r2r_kind, fftwl_r2r_kind;

/* An axis: its length, and its strides in the input and the output. */
typedef struct tensork_iodim {
    int n, is, os;
} fftw_iodim, fftwf_iodim, fftwl_iodim;

typedef struct tensork_iodim64 {
    ptrdiff_t n, is, os;
} fftw_iodim64, fftwf_iodim64, fftwl_iodim64;

/* A C program that has included complex.h gets C's own complex numbers. */
#if defined(_Complex_I) && defined(complex) && defined(I) && !defined(FFTW_NO_Complex) &&          \
    !defined(__cplusplus)
typedef double _Complex fftw_complex;
typedef float _Complex fftwf_complex;
typedef long double _Complex fftwl_complex;
#else
typedef double fftw_complex[2];
typedef float fftwf_complex[2];
typedef long double fftwl_complex[2];
#endif

#define FFTW_MANGLE_DOUBLE(name) fftw_##name
#define FFTW_MANGLE_FLOAT(name) fftwf_##name
#define FFTW_MANGLE_LONG_DOUBLE(name) fftwl_##name

#define FFTW3_NAME FFTW_MANGLE_DOUBLE
#define FFTW3_REAL double
#define FFTW3_COMPLEX fftw_complex
#include "fftw3_functions.h"

#define FFTW3_NAME FFTW_MANGLE_FLOAT
#define FFTW3_REAL float
#define FFTW3_COMPLEX fftwf_complex
#include "fftw3_functions.h"

/* A program that calls these must link FFTW's own libfftw3l too. */
#define FFTW3_NAME FFTW_MANGLE_LONG_DOUBLE
#define FFTW3_REAL long double
#define FFTW3_COMPLEX fftwl_complex
#include "fftw3_functions.h"

#ifdef __cplusplus
}
#endif

#endif
