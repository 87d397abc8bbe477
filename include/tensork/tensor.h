/* The tensor: making one, owning it and asking about it. */
#ifndef TENSORK_TENSOR_H
#define TENSORK_TENSOR_H

#include "context.h"
#include "dtype.h"

TENSORK_BEGIN_DECLS

#define TENSORK_MAX_RANK 16

/* DIMS and AXES each expand to two arguments, a count and an array:
 *     tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(n, 3))
 * REF gives a view's address. Do not pass it an owner, which would leak.
 *     tensork_fill(NULL, 0, TENSORK_REF(tensork_view_imag(&x)))
 * What they point to lasts to the end of the block in C, and of the expression in C++11. */
#if !defined(__cplusplus) || (__cplusplus < 201103L && !defined(_MSC_VER))
#define TENSORK_DIMS(...)                                                                          \
    (int32_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), ((const int64_t[]){__VA_ARGS__})
#define TENSORK_AXES(...)                                                                          \
    (int32_t)(sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)), ((const int32_t[]){__VA_ARGS__})
#define TENSORK_REF(view) ((const tensork_tensor[]){view})
#else
#define TENSORK_DIMS(...)                                                                          \
    tensork_detail::count<decltype(tensork_detail::list<int64_t>(__VA_ARGS__))>(),                 \
        tensork_detail::list<int64_t>(__VA_ARGS__).address()
#define TENSORK_AXES(...)                                                                          \
    tensork_detail::count<decltype(tensork_detail::list<int32_t>(__VA_ARGS__))>(),                 \
        tensork_detail::list<int32_t>(__VA_ARGS__).address()
#define TENSORK_REF(view) (tensork_detail::list<tensork_tensor>(view).address())

/* This serves only those three. */
extern "C++" {
namespace tensork_detail {
template <typename T, size_t N> struct values {
    T items[N];
    const T *address() const {
        return items;
    }
};
template <typename T, typename... Given> values<T, sizeof...(Given)> list(Given... given) {
    return {{static_cast<T>(given)...}};
}
template <typename List> constexpr int32_t count() {
    return static_cast<int32_t>(sizeof(List::items) / sizeof(List::items[0]));
}
} // namespace tensork_detail
}
#endif

/* What all views of one storage share: a reference count, a write count and a way to free it. */
typedef struct tensork_holder tensork_holder;

enum { TENSORK_OWNER = 1, TENSORK_READONLY = 2 };

/* A tensor's device is DLPack's device type times 65536, plus an ordinal. Any but these is
 * ERR_UNSUPPORTED. To wrap a GPU's memory, set the field after tensork_wrap; see gpu.h. */
#define TENSORK_DEVICE_HOST 0
#define TENSORK_DEVICE_CUDA(ordinal) (0x20000 + (ordinal))

/* You may set offset, rank, dims and strides yourself: each call checks them against nbytes. */
typedef struct tensork_tensor {
    void *data;             /* the storage's first byte */
    tensork_holder *holder; /* NULL for wrapped memory */
    int64_t nbytes;         /* the storage's size */
    int64_t offset;         /* where index (0, ..., 0) lies, in elements after data */
    tensork_dtype dtype;
    int32_t rank;
    uint32_t flags;
    tensork_status status;
    int32_t device;      /* where data lies; see above */
    int32_t reserved[3]; /* must be 0, except in a temporary */
    int64_t dims[TENSORK_MAX_RANK];
    int64_t strides[TENSORK_MAX_RANK]; /* in elements, of any sign */
} tensork_tensor;

/* New owners on the context's device, row-major and 64-byte aligned. Negative lengths are
 * ERR_SHAPE. */
TENSORK_API tensork_tensor tensork_empty(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                                         const int64_t *dims);
TENSORK_API tensork_tensor tensork_zeros(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                                         const int64_t *dims);
TENSORK_API tensork_tensor tensork_empty_like(tensork_context *ctx, const tensork_tensor *x);
TENSORK_API tensork_tensor tensork_clone(tensork_context *ctx, const tensork_tensor *x);

/* Describes your memory and allocates nothing. `data` is the lowest address even where strides are
 * negative. Pass NULL strides for row-major. The const form is READONLY. */
TENSORK_API tensork_tensor tensork_wrap(void *data, size_t nbytes, tensork_dtype dtype,
                                        int32_t rank, const int64_t *dims, const int64_t *strides);
TENSORK_API tensork_tensor tensork_wrap_const(const void *data, size_t nbytes, tensork_dtype dtype,
                                              int32_t rank, const int64_t *dims,
                                              const int64_t *strides);

/* Makes an owner of wrapped memory. `done`, unless NULL, is called exactly once: after the last
 * release, or right away if this call fails. */
typedef void (*tensork_done_fn)(void *user);
TENSORK_API tensork_tensor tensork_adopt(tensork_context *ctx, const tensork_tensor *wrapped,
                                         tensork_done_fn done, void *user);

/* A new owner with x's layout, which keeps the storage alive. ERR_ARGUMENT if x has no holder. */
TENSORK_API tensork_tensor tensork_retain(const tensork_tensor *x);

/* Drops x's reference if it is an owner, and zeroes *x. Accepts NULL. */
TENSORK_API void tensork_release(tensork_tensor *x);

/* Each query gives NULL or 0 for a tensor that failed or is malformed. */
TENSORK_API void *tensork_data(const tensork_tensor *x); /* element (0, ..., 0) */
TENSORK_API int64_t tensork_numel(const tensork_tensor *x);
/* Whether x is row-major without gaps. Strides of length-1 axes do not count. */
TENSORK_API int32_t tensork_is_contiguous(const tensork_tensor *x);

/* Grows each time a kernel writes to x's storage through any view, which lets an autograd engine
 * detect a changed input. Always 0 without a holder. Report your own writes with mark_written. */
TENSORK_API uint64_t tensork_write_count(const tensork_tensor *x);
TENSORK_API void tensork_mark_written(const tensork_tensor *x);

/* The common shape of n tensors by NumPy's rule. `dims` must hold TENSORK_MAX_RANK lengths. */
TENSORK_API tensork_status tensork_broadcast_dims(int32_t n, const tensork_tensor *const *tensors,
                                                  int32_t *rank, int64_t *dims);

TENSORK_END_DECLS

#endif
