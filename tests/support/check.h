/* Assertions, seeded random numbers and contexts for the tests. CMocka fails by longjmp, so assert
 * only on the main thread. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <tensork.h>

#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __wasi__
#include <setjmp.h>
#endif

#include <cmocka.h>

/* Somewhere to save to, and forget. */
#if defined(_WIN32)
#define NOWHERE "NUL"
#elif defined(__wasi__)
#define NOWHERE "nowhere.npy"
#else
#define NOWHERE "/dev/null"
#endif

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define expect_status(call, status) check_status(call, status, #call, __FILE__, __LINE__)
#define expect_ok(call) expect_status(call, TENSORK_OK)
void check_status(tensork_status found, tensork_status expected, const char *call, const char *file,
                  int line);

/* Unlike CMocka's own, NaN equals only NaN and an infinity only itself. */
#define expect_close(found, expected, tolerance)                                                   \
    check_close(found, expected, tolerance, __FILE__, __LINE__)
bool is_close(double complex found, double complex expected, double tolerance);
void check_close(double complex found, double complex expected, double tolerance, const char *file,
                 int line);

#define expect_message(text) check_message(text, __FILE__, __LINE__)
void check_message(const char *text, const char *file, int line);

/* Restarts the random numbers for one case, which any failure then names. TENSORK_TEST_SEED shifts
 * them all. */
void start_case(int number);
uint64_t random_bits(void);
int64_t random_between(int64_t low, int64_t high); /* inclusive */
bool one_in(int chances);
double random_real(void); /* in [-1, 1) */
void random_permutation(int32_t count, int32_t *order);

/* `usual` scaled by the percentage in TENSORK_TEST_EFFORT, and at least 1. */
int rounds(int usual);

/* Contexts for each ISA of this CPU, with 1, 2 and 7 threads. They last until the process ends. */
int context_count(void);
tensork_context *context_at(int index);
tensork_context *random_context(void); /* with any FFT engine, too */

int64_t context_value(tensork_context *ctx, int32_t key);

/* calloc that ends the process instead of returning NULL. */
void *allocate(size_t bytes);

#endif
