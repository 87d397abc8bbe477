#include "kernels/services.h"

#include "strided/move.h"

const tk_services *tensork_private_services(void) {
    static const tk_services services = {
        .call_begin = tk_call_begin,
        .call_end = tk_call_end,
        .call_isolate = tk_call_isolate,
        .expect_shape = tk_expect_shape,
        .fail_dtype = tk_fail_dtype,
        .set_error = tk_set_error,
        .show_shape = tk_show_shape,
        .broadcast_with = tk_broadcast_with,
        .scratch_like = tk_scratch_like,
        .copy_stored = tk_copy_stored,
        .move = tk_move,
        .fill = tk_fill,
        .workers_for = tk_workers_for,
        .parallel_for = tk_parallel_for,
    };
    return &services;
}
