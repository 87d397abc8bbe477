/* The naive model that results are held against: index loops and arithmetic from the definitions.
 * It reads a tensor's fields directly, and calls the library only to own memory. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "check.h"

typedef double complex value;

typedef struct shape {
    int32_t rank;
    int64_t dims[TENSORK_MAX_RANK];
} shape;

#define SHAPE(...) ((shape){(int32_t)COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

shape shape_of(const tensork_tensor *x);
int64_t count_of(shape s);
/* Up to `most` elements in all, with lengths that are often 1, short, or near a power of two. */
shape random_shape(int32_t max_rank, int64_t most);
/* A shape that broadcasts to `s`. */
shape random_broadcast_source(shape s);

/* Real and floating, and seldom a half. */
tensork_dtype random_signal_dtype(void);

value make_value(double re, double im);
bool is_complex(tensork_dtype dtype);
bool is_double(tensork_dtype dtype);
int64_t width_of(tensork_dtype dtype);
double epsilon_of(tensork_dtype dtype);

/* One real number to and from any dtype, by the rules of tensork_copy. */
long double decode(const void *element, tensork_dtype dtype);
void encode(void *element, tensork_dtype dtype, long double number);
value rounded(value v, tensork_dtype dtype);

/* The element of x at a row-major position of `whole`, to which x broadcasts. */
char *element_at(const tensork_tensor *x, shape whole, int64_t position);
/* The row-major position in `part` that a position of `whole` reads when part is broadcast. */
int64_t broadcast_position(shape part, shape whole, int64_t position);

value get(const tensork_tensor *x, int64_t position);
void set(const tensork_tensor *x, int64_t position, value v);
/* The elements in row-major order, for the caller to free. */
value *values_of(const tensork_tensor *x);

/* Owners with random elements and guard bytes on both sides. A scattered one has its axes in any
 * order, some of them reversed or with gaps. */
tensork_tensor dense_tensor(tensork_dtype dtype, shape s);
tensork_tensor scattered_tensor(tensork_dtype dtype, shape s);
tensork_tensor tensor_of(tensork_dtype dtype, shape s, const value *values);
#define TENSOR(dtype, s, ...) tensor_of(dtype, s, (const value[]){__VA_ARGS__})
void randomise(const tensork_tensor *x);
/* Often gives all of x one sign, so that infinite terms can agree, and sometimes a zero. */
void vary_signs(const tensork_tensor *x);
/* Puts in a few NaNs and infinities, or many. */
void put_non_finite(const tensork_tensor *x);
#define release_all(...) release_tensors((tensork_tensor *[]){__VA_ARGS__, NULL})
void release_tensors(tensork_tensor *const *tensors);

/* A copy of x's whole storage, to compare with after a call. */
char *snapshot(const tensork_tensor *x);
/* Checks that nothing in the storage but x's own elements changed, and frees the snapshot. */
void expect_only_elements_changed(const tensork_tensor *x, char *before);
void expect_unchanged(const tensork_tensor *x, char *before);

#define expect_values(x, tolerance, ...)                                                           \
    check_values(x, (const value[]){__VA_ARGS__}, COUNT(((const value[]){__VA_ARGS__})),           \
                 tolerance, __FILE__, __LINE__)
void check_values(const tensork_tensor *x, const value *expected, int64_t count, double tolerance,
                  const char *file, int line);

/* Re sum(conj(x) y) */
double inner_product(const tensork_tensor *x, const tensork_tensor *y);

#endif
