/* The names that begin with fftw_ and dfftw_. */
typedef double real;
enum { IS_DOUBLE = 1 };

#define X(name) fftw_##name
#include "compat/api_tmpl.c" // NOLINT

#define F(name) dfftw_##name##_
#include "compat/fortran_tmpl.c" // NOLINT

#define F(name) dfftw_##name##__
#include "compat/fortran_tmpl.c" // NOLINT
