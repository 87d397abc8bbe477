/* All use of FFTW. Each function is safe on any thread. */
#ifndef TK_FFT_FFTW_LIBRARY_H
#define TK_FFT_FFTW_LIBRARY_H

#include "core/error.h"

/* A plan runs only on arrays aligned as those it was made for. */
enum { TK_FFTW_ALIGNMENT = 16 };

/* Complex lines of adjacent points, out of place, `distance` points apart. */
typedef struct tk_fftw_problem {
    int length, lines, distance, sign, effort;
    bool is_double;
} tk_fftw_problem;

/* May overwrite both arrays. NULL if FFTW has no plan. */
void *tk_fftw_plan(tk_fftw_problem problem, void *in, void *out);
/* Whether the host has told FFTW to make threaded plans. */
bool tk_fftw_has_threads(void);
void tk_fftw_destroy(bool is_double, void *plan);

/* Leaves `in` as it was. */
void tk_fftw_execute(bool is_double, void *plan, const void *in, void *out);

/* FFTW's wisdom for float and for double, as text. Each string is the caller's to free, and is NULL
 * if memory ran out. */
void tk_fftw_export_wisdom(char *wisdom[2]);

/* FFTW may abort on wisdom that has not passed tk_check_wisdom. */
bool tk_fftw_import_wisdom(const char *const wisdom[2]);

#endif
