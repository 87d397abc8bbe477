/* All use of FFTW. We ask it only for short, complex, out-of-place transforms of adjacent elements:
 * those it plans well without measuring, and runs without allocating. */
#ifndef TK_FFT_FFTW_H
#define TK_FFT_FFTW_H

#include "fft/plan_cache.h"

/* A plan runs only on arrays aligned as those it was made for. */
enum { TK_FFTW_ALIGNMENT = 16 };

/* A tk_plan_builder for TK_PLAN_FFTW. */
tensork_status tk_fftw_build(tensork_context *ctx, tk_plan *plan, const void *unused);
void tk_fftw_destroy(bool is_double, void *fftw);
int64_t tk_fftw_plan_bytes(const tk_plan_key *key);

/* Leaves `in` as it was. */
void tk_fftw_execute(const tk_plan *plan, const void *in, void *out);

/* FFTW's wisdom for float and for double, as text. Each string is the caller's to free, and is NULL
 * if memory ran out. */
void tk_fftw_export_wisdom(char *wisdom[2]);

/* Checks both before adding either: TENSORK_ERR_UNSUPPORTED if another build wrote them, and
 * TENSORK_ERR_FORMAT if they are malformed. Sets no message. */
tensork_status tk_fftw_import_wisdom(const char *const wisdom[2]);

#endif
