/* The public calls that begin and end a recording, and what a kernel does during one. */
#include "call/public_plan.h"

#include <stdatomic.h>

/* It lies in the arena of its notes. */
typedef struct recording {
    tk_recording shared;
    /* No other recording has this number, so its temporaries cannot pass for theirs. */
    uint64_t serial;
    tk_notes notes;
} recording;

static recording *recording_of(const tensork_context *ctx) {
    return (recording *)ctx->recording;
}

/* ---- Beginning and ending ---- */

static void drop_recording(tk_recording *shared) {
    tk_free_notes(&((recording *)shared)->notes);
}

static tensork_status begin(tensork_context *ctx) {
    static atomic_uint_fast64_t serials;
    TK_TRY(tk_expect_host(ctx, ctx->function));
    TK_TRY(tk_expect_no_recording(ctx));
    tk_arena arena = {.allocator = ctx->allocator};
    recording *self = tk_arena_take(&arena, ctx->function, sizeof *self);
    if (!self)
        return TENSORK_ERR_MEMORY;
    *self = (recording){{.drop = drop_recording}, ++serials, {.arena = arena}};
    ctx->recording = &self->shared;
    /* A call that found its plan there would run without asking whether the context records. */
    memset((void *)ctx->recent_plans, 0, sizeof ctx->recent_plans);
    return TENSORK_OK;
}

tensork_status tensork_record_begin(tensork_context *ctx) {
    TK_TRY(tk_enter(&ctx, __func__));
    const tensork_status status = begin(ctx);
    tk_leave(ctx);
    return tk_outcome(ctx, status);
}

static TK_COLD tensork_status fail_without_recording(const char *function) {
    return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                   "ctx is not recording; call tensork_record_begin first");
}

static tensork_status finish(tensork_context *ctx, const recording *self, int32_t narrays,
                             const tensork_tensor *const *arrays, tensork_plan **result) {
    if (!self)
        return fail_without_recording(ctx->function);
    if (self->shared.status != TENSORK_OK) {
        tk_restore_error(self->shared.message);
        return self->shared.status;
    }
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function, "result is NULL");
    return tk_compile(ctx, &self->notes, narrays, arrays, result);
}

tensork_status tensork_record_end(tensork_context *ctx, int32_t narrays,
                                  const tensork_tensor *const *arrays, tensork_plan **result) {
    if (result)
        *result = NULL;
    TK_TRY(tk_enter(&ctx, __func__));
    const recording *self = recording_of(ctx);
    ctx->recording = NULL;
    const tensork_status status = finish(ctx, self, narrays, arrays, result);
    tk_leave(ctx);
    if (self)
        tk_free_notes(&self->notes);
    return status;
}

/* ---- Temporaries ---- */

static tensork_status describe_temporary(const tensork_context *ctx, tensork_tensor *x,
                                         const int64_t *dims) {
    recording *self = recording_of(ctx);
    if (!self)
        return fail_without_recording(ctx->function);
    TK_TRY(tk_check_shape(ctx->function, x->dtype, x->rank, dims));
    for (int32_t axis = 0; axis < x->rank; axis++)
        x->dims[axis] = dims[axis];
    x->nbytes = tk_dense_strides(x->rank, x->dims, x->strides) * tk_width(x->dtype);
    if ((uint64_t)x->nbytes > PTRDIFF_MAX)
        return TK_FAIL(TENSORK_ERR_MEMORY, ctx->function, "no memory could hold shape %s",
                       tk_show_shape(x->rank, x->dims).text);
    x->reserved[TK_TEMPORARY_NUMBER] = tk_note_temporary(&self->notes, ctx->function, x->nbytes);
    memcpy(&x->reserved[TK_TEMPORARY_SERIAL], &self->serial, sizeof self->serial);
    return x->reserved[TK_TEMPORARY_NUMBER] ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

tensork_tensor tensork_temporary(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                                 const int64_t *dims) {
    tensork_tensor x = {.dtype = dtype, .rank = rank, .flags = TK_TEMPORARY};
    tensork_status status = tk_enter(&ctx, __func__);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    status = describe_temporary(ctx, &x, dims);
    tk_leave(ctx);
    return tk_outcome(ctx, status) == TENSORK_OK ? x : tk_failed_tensor(status);
}

static bool is_temporary_of(const recording *self, const tensork_tensor *x) {
    const int32_t number = x->reserved[TK_TEMPORARY_NUMBER];
    return memcmp(&x->reserved[TK_TEMPORARY_SERIAL], &self->serial, sizeof self->serial) == 0 &&
           number <= self->notes.temporary_count &&
           x->nbytes <= tk_temporary_with(&self->notes, number)->bytes;
}

/* ---- Calls ---- */

tensork_status tk_check_against_recording(const tk_call *call) {
    const recording *self = recording_of(call->ctx);
    if (call->kernel->timing == TK_NEEDS_ELEMENTS)
        TK_TRY(tk_expect_no_recording(call->ctx));
    for (int32_t i = 0; i < call->count; i++)
        if (call->extents[i].temporary && !(self && is_temporary_of(self, call->tensors[i])))
            return tk_fail_temporary(call->function, tk_name_of(call, i));
    return TENSORK_OK;
}

tensork_status tk_record_call(tk_call *call, const double *scalars) {
    tk_plan trial;
    tk_start_plan(call, &trial);
    call->is_public = true;
    tk_candidate candidate = {0};
    call->candidate = &candidate;
    tensork_status status = call->kernel->plan(call);
    tk_free_plan(&trial);
    if (status == TENSORK_OK)
        status = tk_note_call(&recording_of(call->ctx)->notes, call, scalars);
    call->candidate = NULL;
    return status;
}

/* ---- A recording of one call ---- */

static tensork_status compile_one_call(const tk_call *call, tk_notes *notes,
                                       tensork_plan **result) {
    TK_TRY(tk_expect_no_recording(call->ctx));
    TK_TRY(tk_check_against_recording(call));
    TK_TRY(tk_note_call(notes, call, NULL));
    return tk_compile_unfused(call->ctx, notes, call->count, call->tensors, result);
}

static tensork_status prepare(tensork_context *ctx, const tk_kernel *kernel,
                              const tensork_tensor *const *tensors, const void *arguments,
                              tensork_plan **result) {
    tk_call call;
    TK_TRY(tk_check_call(&call, ctx, kernel, tensors, arguments));
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, kernel->name, "result is NULL");
    TK_TRY(tk_enter(&call.ctx, kernel->name));
    tk_first_room room;
    tk_notes notes = {.arena = tk_arena_in(&room, call.ctx->allocator)};
    const tensork_status status = compile_one_call(&call, &notes, result);
    tk_leave(call.ctx);
    tk_free_notes(&notes);
    return status;
}

tensork_status tk_prepare(tensork_context *ctx, const tk_kernel *kernel, const tensork_tensor *x,
                          const tensork_tensor *out, const void *arguments, tensork_plan **result) {
    if (result)
        *result = NULL;
    return tk_outcome(ctx, prepare(ctx, kernel, TK_TENSORS(x, out), arguments, result));
}
