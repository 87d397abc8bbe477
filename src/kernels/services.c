#include "kernels/services.h"

#include "strided/move.h"

static tensork_status refuse(void *call, tensork_context *ctx, const char *function,
                             const void *operands, int32_t count) {
    (void)call, (void)ctx, (void)operands, (void)count;
    return tk_fail_mismatch(tensork_private_services(), function, "libtensork_blas");
}

const tk_services *tensork_private_services(void) {
    static const tk_services services = {
        .refuse = refuse,
        .version = TK_SERVICES_VERSION,
        .call_begin = tk_call_begin,
        .call_end = tk_call_end,
        .call_isolate = tk_call_isolate,
        .expect_shape = tk_expect_shape,
        .fail_dtype = tk_fail_dtype,
        .set_error = tk_set_error,
        .show_shape = tk_show_shape,
        .broadcast_with = tk_broadcast_with,
        .scratch = tk_scratch,
        .nest_init = tk_nest_init,
        .nest_move_axis = tk_nest_move_axis,
        .nest_count = tk_nest_count,
        .cursor_start = tk_cursor_start,
        .move_plane = tk_move_plane,
        .move = tk_move,
        .fill = tk_fill,
        .workers_for = tk_workers_for,
        .parallel_for = tk_parallel_for,
        .begin_work = tk_begin_work,
        .end_work = tk_end_work,
        .allocate = tk_allocate,
        .arena_take = tk_arena_take,
        .dense_strides = tk_dense_strides,
        .nest_simplify = tk_nest_simplify,
        .nest_merge = tk_nest_merge,
        .nest_fastest_axis = tk_nest_fastest_axis,
        .nest_overlapping_step = tk_nest_overlapping_step,
        .plans_find = tk_plans_find,
    };
    return &services;
}
