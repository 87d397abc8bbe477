/* The names that begin with fftwf_ and sfftw_. */
typedef float real;
enum { IS_DOUBLE = 0 };

#define X(name) fftwf_##name
#include "compat/api_tmpl.c" // NOLINT

#define F(name) sfftw_##name##_
#include "compat/fortran_tmpl.c" // NOLINT

#define F(name) sfftw_##name##__
#include "compat/fortran_tmpl.c" // NOLINT
