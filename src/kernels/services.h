/* What libtensork_blas borrows from libtensork, so that both check and schedule in one way. The two
 * libraries must come from the same build. */
#ifndef TK_KERNELS_SERVICES_H
#define TK_KERNELS_SERVICES_H

#include "core/parallel.h"
#include "strided/call.h"

typedef struct tk_services {
    tensork_status (*call_begin)(tk_call *, tensork_context *, const char *, const tk_operand *,
                                 int32_t);
    tensork_status (*call_end)(tk_call *, tensork_status);
    tensork_status (*call_isolate)(tk_call *, tk_access);
    tensork_status (*expect_shape)(const tk_call *, int32_t, int32_t, const int64_t *);
    tensork_status (*fail_dtype)(const tk_call *, int32_t, const char *);
    void (*set_error)(const char *, const char *, ...) __attribute__((format(printf, 2, 3)));
    tk_shape_text (*show_shape)(int32_t, const int64_t *);
    bool (*broadcast_with)(int32_t *, int64_t *, int32_t, const int64_t *);
    tensork_status (*scratch_like)(tensork_context *, const tk_array *, tk_array *);
    void (*copy_stored)(const tensork_context *, const tk_array *, const tk_array *);
    void (*move)(const tensork_context *, const tk_array *, const tk_array *);
    void (*fill)(const tensork_context *, const tk_array *, double);
    int32_t (*workers_for)(const tensork_context *, int64_t);
    void (*parallel_for)(const tensork_context *, int32_t, int64_t, tk_range_fn, void *);
} tk_services;

TENSORK_API const tk_services *tensork_private_services(void);

#endif
