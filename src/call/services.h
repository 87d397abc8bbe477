/* What our other libraries borrow from libtensork, so that all check and schedule in one way. */
#ifndef TK_CALL_SERVICES_H
#define TK_CALL_SERVICES_H

#include "call/call.h"
#include "core/parallel.h"
#include "core/plan_cache.h"
#include "os/system.h"
#include "strided/copy/move.h"
#include "strided/copy/plane.h"
#include "strided/loop/loop.h"
#include "strided/view.h"

/* Raise the number with any change to this table or tk_backend, or to what their functions take and
 * do. The sizes catch most changes that forget to. */
#define TK_SERVICES_VERSION                                                                        \
    (3 + 64 * (sizeof(tk_services) + 3 * sizeof(tk_call) + 5 * sizeof(tensork_context) +           \
               7 * sizeof(tk_nest) + 11 * sizeof(tk_simd) + 13 * sizeof(tk_backend) +              \
               17 * sizeof(tk_loop)))

#define TK_SERVICES(ROW)                                                                           \
    ROW(on_fork)                                                                                   \
    ROW(semaphore_init)                                                                            \
    ROW(semaphore_post)                                                                            \
    ROW(semaphore_wait)                                                                            \
    ROW(call_begin)                                                                                \
    ROW(call_end)                                                                                  \
    ROW(call_isolate)                                                                              \
    ROW(expect_shape)                                                                              \
    ROW(expect_host)                                                                               \
    ROW(fail_dtype)                                                                                \
    ROW(check_shape)                                                                               \
    ROW(show_shape)                                                                                \
    ROW(broadcast_with)                                                                            \
    ROW(dense_strides)                                                                             \
    ROW(permute)                                                                                   \
    ROW(begin_work)                                                                                \
    ROW(end_work)                                                                                  \
    ROW(allocate)                                                                                  \
    ROW(arena_take)                                                                                \
    ROW(scratch)                                                                                   \
    ROW(plans_find)                                                                                \
    ROW(nest_init)                                                                                 \
    ROW(nest_simplify)                                                                             \
    ROW(nest_merge)                                                                                \
    ROW(nest_move_axis)                                                                            \
    ROW(nest_fastest_axis)                                                                         \
    ROW(nest_overlapping_step)                                                                     \
    ROW(nest_count)                                                                                \
    ROW(cursor_start)                                                                              \
    ROW(move_plane)                                                                                \
    ROW(move)                                                                                      \
    ROW(move_part)                                                                                 \
    ROW(fill)                                                                                      \
    ROW(workers_for)                                                                               \
    ROW(parallel_for)

#define TK_SERVICE_FIELD(name) __typeof__(tk_##name) *(name);

typedef struct tk_services {
    /* These places never change. A library from before there were versions begins every call
     * through the first, and its own table has set_error where this one has. */
    tensork_status (*refuse)(void *call, tensork_context *ctx, const char *function,
                             const void *operands, int32_t count);
    uintptr_t version, unused[3];
    void (*set_error)(const char *, const char *, ...) TK_PRINTF(2);

    TK_SERVICES(TK_SERVICE_FIELD)
} tk_services;

TENSORK_API const tk_services *tensork_private_services(void);

static inline const tk_services *tk_core(void) {
    return tensork_private_services();
}

/* TK_FAIL, for the other libraries. */
#define TK_CORE_FAIL(status, function, ...)                                                        \
    (tk_core()->set_error(function, __VA_ARGS__), (tensork_status)(status))

static inline tensork_status tk_fail_mismatch(const char *function, const char *library) {
    return TK_CORE_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                        "%s and libtensork come from different releases; install both from the "
                        "same one",
                        library);
}

/* Comes before any other use of the table. */
static inline tensork_status tk_check_version(const char *function, const char *library) {
    return tk_core()->version == TK_SERVICES_VERSION ? TENSORK_OK
                                                     : tk_fail_mismatch(function, library);
}

#endif
