/* What our other libraries borrow from libtensork, so that all check and schedule in one way. */
#ifndef TK_KERNELS_SERVICES_H
#define TK_KERNELS_SERVICES_H

#include "core/parallel.h"
#include "core/plan_cache.h"
#include "strided/call.h"
#include "strided/loop.h"
#include "strided/plane.h"

/* Raise the number with any change to this table or tk_backend, or to what their functions take and
 * do. The sizes catch most changes that forget to. */
#define TK_SERVICES_VERSION                                                                        \
    (3 + 64 * (sizeof(tk_services) + 3 * sizeof(tk_call) + 5 * sizeof(tensork_context) +           \
               7 * sizeof(tk_nest) + 11 * sizeof(tk_simd) + 13 * sizeof(tk_backend) +              \
               17 * sizeof(tk_loop)))

typedef struct tk_services {
    /* These places never change. A library from before there were versions begins every call
     * through the first, and its own table has set_error where this one has. */
    tensork_status (*refuse)(void *call, tensork_context *ctx, const char *function,
                             const void *operands, int32_t count);
    uintptr_t version, unused[3];
    void (*set_error)(const char *, const char *, ...) __attribute__((format(printf, 2, 3)));

    tensork_status (*call_begin)(tk_call *, tensork_context *, const char *, const tk_operand *,
                                 int32_t);
    tensork_status (*call_end)(tk_call *, tensork_status);
    tensork_status (*call_isolate)(tk_call *, tk_access);
    tensork_status (*expect_shape)(const tk_call *, int32_t, int32_t, const int64_t *);
    tensork_status (*fail_dtype)(const tk_call *, int32_t, const char *);
    tk_shape_text (*show_shape)(int32_t, const int64_t *);
    bool (*broadcast_with)(int32_t *, int64_t *, int32_t, const int64_t *);
    void *(*scratch)(tensork_context *, int64_t);
    void (*nest_init)(tk_nest *, int32_t, const int64_t *, int32_t, const tk_array *const *);
    void (*nest_move_axis)(tk_nest *, int32_t, int32_t);
    int64_t (*nest_count)(const tk_nest *, int32_t);
    void (*cursor_start)(tk_cursor *, const tk_nest *, int32_t, int64_t);
    void (*move_plane)(const tk_simd *, tk_plane, tk_plane, int64_t, int64_t, bool);
    void (*move)(const tensork_context *, const tk_array *, const tk_array *);
    void (*fill)(const tensork_context *, const tk_array *, double);
    int32_t (*workers_for)(const tensork_context *, int64_t);
    void (*parallel_for)(const tensork_context *, int32_t, int64_t, tk_range_fn, void *);
    tensork_status (*begin_work)(tensork_context **, const char *);
    void (*end_work)(tensork_context *);
    void *(*allocate)(const tk_allocator *, const char *, int64_t);
    void *(*arena_take)(tk_arena *, const tk_allocator *, const char *, int64_t);
    int64_t (*dense_strides)(int32_t, const int64_t *, int64_t *);
    void (*nest_simplify)(tk_nest *, int32_t);
    void (*nest_merge)(tk_nest *);
    int32_t (*nest_fastest_axis)(const tk_nest *, int32_t, int32_t);
    int64_t (*nest_overlapping_step)(const tk_nest *, int32_t);
    tensork_status (*plans_find)(tensork_context *, const tk_plan_order *, tk_plan_entry **);
} tk_services;

TENSORK_API const tk_services *tensork_private_services(void);

static inline tensork_status tk_fail_mismatch(const tk_services *services, const char *function,
                                              const char *library) {
    services->set_error(function,
                        "%s and libtensork come from different releases; install both from the "
                        "same one",
                        library);
    return TENSORK_ERR_UNSUPPORTED;
}

#endif
