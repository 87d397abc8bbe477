/* What our other libraries borrow from libtensork, so that all check and schedule in one way.
 *
 * They reach it through one table. Private symbols with a version would serve only on ELF, and a
 * release's number would not tell apart two builds whose structs differ. */
#ifndef TK_CALL_SERVICES_H
#define TK_CALL_SERVICES_H

#include "call/call.h"
#include "os/system.h"
#include "strided/copy/move.h"
#include "strided/copy/plane.h"
#include "strided/view.h"

/* Raise the number with any change to this table or tk_backend, or to what their functions take and
 * do. The sizes catch most changes that forget to. */
#define TK_SERVICES_VERSION                                                                        \
    (5 + 64 * (sizeof(tk_services) + 3 * sizeof(tk_call) + 5 * sizeof(tensork_context) +           \
               7 * sizeof(tk_nest) + 11 * sizeof(tk_simd) + 13 * sizeof(tk_backend) +              \
               17 * sizeof(tk_loop)))

#define TK_SERVICES(ROW)                                                                           \
    ROW(on_fork)                                                                                   \
    ROW(defer_cancellation)                                                                        \
    ROW(restore_cancellation)                                                                      \
    ROW(semaphore_init)                                                                            \
    ROW(semaphore_post)                                                                            \
    ROW(semaphore_wait)                                                                            \
    ROW(perform_on_any)                                                                            \
    ROW(begin_call)                                                                                \
    ROW(take_scratch)                                                                              \
    ROW(end_call)                                                                                  \
    ROW(isolate)                                                                                   \
    ROW(expect_shape)                                                                              \
    ROW(expect_host)                                                                               \
    ROW(fail_dtype)                                                                                \
    ROW(plan_memory)                                                                               \
    ROW(add_action)                                                                                \
    ROW(begin_repeat)                                                                              \
    ROW(end_repeat)                                                                                \
    ROW(print)                                                                                     \
    ROW(add_move)                                                                                  \
    ROW(add_zeros)                                                                                 \
    ROW(reserve)                                                                                   \
    ROW(borrow_scratch)                                                                            \
    ROW(use_dft)                                                                                   \
    ROW(check_shape)                                                                               \
    ROW(show_shape)                                                                                \
    ROW(broadcast_with)                                                                            \
    ROW(dense_strides)                                                                             \
    ROW(permute)                                                                                   \
    ROW(begin_work)                                                                                \
    ROW(end_work)                                                                                  \
    ROW(allocate)                                                                                  \
    ROW(arena_take)                                                                                \
    ROW(nest_init)                                                                                 \
    ROW(nest_simplify)                                                                             \
    ROW(nest_merge)                                                                                \
    ROW(nest_move_axis)                                                                            \
    ROW(nest_fastest_axis)                                                                         \
    ROW(nest_overlapping_step)                                                                     \
    ROW(nest_count)                                                                                \
    ROW(cursor_start)                                                                              \
    ROW(tell_recording)                                                                            \
    ROW(move_plane)                                                                                \
    ROW(move)                                                                                      \
    ROW(parallel_for)

#define TK_SERVICE_FIELD(name) __typeof__(tk_##name) *(name);

typedef struct tk_services {
    /* These two are first in every release, or else the table's name changes. */
    uintptr_t version;
    void (*set_error)(const char *, const char *, ...) TK_PRINTF(2);

    TK_SERVICES(TK_SERVICE_FIELD)
} tk_services;

TENSORK_API const tk_services *tensork_private_core(void);

static inline const tk_services *tk_core(void) {
    return tensork_private_core();
}

/* TK_FAIL, for the other libraries. */
#define TK_CORE_FAIL(status, function, ...)                                                        \
    (tk_core()->set_error(function, __VA_ARGS__), (tensork_status)(status))

/* tk_outcome, for the other libraries. */
static inline tensork_status tk_core_outcome(tensork_context *ctx, tensork_status status) {
    if (status != TENSORK_OK && tk_core()->version == TK_SERVICES_VERSION)
        tk_core()->tell_recording(ctx, status);
    return status;
}

/* Comes before any other use of the table. */
static inline tensork_status tk_check_version(const char *function, const char *library) {
    if (tk_core()->version == TK_SERVICES_VERSION)
        return TENSORK_OK;
    return TK_CORE_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                        "%s and libtensork come from different releases; install both from the "
                        "same one",
                        library);
}

#endif
