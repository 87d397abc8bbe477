/* The collective kernels: compare the arguments, check and prepare, agree, and only then run. */
#include "mpi/agreement.h"
#include "mpi/steps.h"

typedef struct collective {
    const tk_mpi_request *request;
    tk_mpi_group group;
    tk_call call;
    tk_plan plan;
    tk_stop ends[2];
    tensork_tensor permuted_block;
    tk_exchange_step *exchanges;
} collective;

static tensork_status check_presence(const tk_mpi_request *request) {
    for (int i = TK_IN; i <= TK_OUT; i++)
        if (request->tensors[i])
            TK_TRY(request->tensors[i]->block.status);
    for (int i = TK_IN; i <= TK_OUT; i++)
        if (!request->tensors[i])
            return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, request->function,
                                "%s is NULL, expected a tensor", tk_operand_name(request, i));
    return TENSORK_OK;
}

static tensork_status check_block(collective *c, int index) {
    const char *function = c->request->function, *name = tk_operand_name(c->request, index);
    const tensork_mpi_tensor *x = c->request->tensors[index];
    const int32_t rank = x->block.rank;
    tk_stop *end = &c->ends[index];
    if (x->reserved[0] | x->reserved[1] | x->reserved[2] | x->reserved[3])
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, function,
                            "%s has a nonzero reserved field, expected zeros", name);
    TK_TRY(
        tk_layout_from(function, &c->group, x->block.dtype, rank, x->dims, x->parts, &end->layout));
    end->shape.rank = rank;
    memcpy(end->shape.dims, x->dims, (size_t)rank * sizeof *x->dims);
    const tk_mpi_box box = tk_block_of(&end->layout, &end->shape, c->group.process);
    if (!tk_same_shape(rank, x->block.dims, rank, box.lengths))
        return TK_CORE_FAIL(TENSORK_ERR_SHAPE, function, "%s has a block of shape %s, expected %s",
                            name, tk_core()->show_shape(rank, x->block.dims).text,
                            tk_core()->show_shape(rank, box.lengths).text);
    return TENSORK_OK;
}

/* The call as if it were on the whole tensors, for the checks that the serial kernels make. */
static tk_call whole_call(const collective *c) {
    tk_call whole = c->call;
    for (int i = TK_IN; i <= TK_OUT; i++)
        whole.arrays[i].dims = c->ends[i].shape.dims;
    return whole;
}

/* Permuting x, or dx in the gradient, leaves a redistribution. */
static tensork_status check_transpose(collective *c) {
    const tk_mpi_request *request = c->request;
    const int index = request->is_gradient ? TK_OUT : TK_IN;
    tk_stop *end = &c->ends[index];
    tensork_tensor whole = c->permuted_block = request->tensors[index]->block;
    for (int32_t axis = 0; axis < whole.rank; axis++) {
        whole.dims[axis] = end->shape.dims[axis];
        whole.strides[axis] = axis; /* to tell where each came from */
    }
    TK_TRY(tk_core()->permute(request->function, &whole, request->naxes, request->axes));
    TK_TRY(
        tk_core()->permute(request->function, &c->permuted_block, request->naxes, request->axes));
    memcpy(end->shape.dims, whole.dims, (size_t)whole.rank * sizeof *whole.dims);
    for (tk_cut *cut = end->layout.cuts; cut < end->layout.cuts + end->layout.count; cut++) {
        int32_t axis = 0;
        while (whole.strides[axis] != cut->axis)
            axis++;
        cut->axis = axis;
    }
    c->call.arrays[index].dims = c->permuted_block.dims;
    c->call.arrays[index].strides = c->permuted_block.strides;

    const tk_call call = whole_call(c);
    TK_TRY(tk_core()->expect_shape(&call, 1 - index, whole.rank, whole.dims));
    return tk_is_complex(call.arrays[TK_IN].dtype) && !tk_is_complex(call.arrays[TK_OUT].dtype)
               ? tk_core()->fail_dtype(&call, TK_OUT, "a complex dtype for a complex input")
               : TENSORK_OK;
}

static tensork_status prepare(collective *c) {
    const tk_mpi_request *request = c->request;
    TK_TRY(check_block(c, TK_IN));
    TK_TRY(check_block(c, TK_OUT));
    const bool is_fft = request->kind != TK_MPI_TRANSPOSE;
    const tk_call whole = whole_call(c);
    tk_fft_problem problem;
    TK_TRY(is_fft ? tensork_private_fft()->check(&whole, request->kind, request->is_gradient,
                                                 request->opts, &problem)
                  : check_transpose(c));
    TK_TRY(tk_add_steps(&c->call, &c->group, is_fft ? &problem : NULL, &c->ends[TK_IN],
                        &c->ends[TK_OUT], &c->exchanges));
    return tk_core()->take_scratch(&c->call, &c->plan);
}

static tensork_status perform_together(tensork_context *ctx, MPI_Comm comm,
                                       const tk_mpi_request *request) {
    const char *function = request->function;
    collective c = {.request = request};
    TK_TRY(tk_join_group(function, comm, &c.group));
    tensork_status status = tk_compare_requests(&c.group, request, check_presence(request));
    if (status != TENSORK_OK)
        return tk_agree(&c.group, function, status);
    const tk_kernel kernel = {function, request->is_gradient ? &tk_dout_to_dx : &tk_x_to_out,
                              .domain = TK_HOST_ONLY, .timing = TK_NEEDS_ELEMENTS};
    const tensork_tensor *const blocks[] = {&request->tensors[TK_IN]->block,
                                            &request->tensors[TK_OUT]->block};
    status = tk_core()->begin_call(&c.call, &c.plan, ctx, &kernel, blocks);
    if (status != TENSORK_OK)
        return tk_agree(&c.group, function, status);

    status = tk_agree(&c.group, function, prepare(&c));
    if (status == TENSORK_OK)
        status = tk_run_actions(c.plan.actions, &c.call.bindings);
    tk_free_exchanges(c.exchanges);
    return tk_core()->end_call(&c.call, status);
}

static tensork_status perform(tensork_context *ctx, MPI_Comm comm, const tk_mpi_request *request) {
    return tk_core_outcome(ctx, perform_together(ctx, comm, request));
}

tensork_status tensork_mpi_transpose(tensork_context *ctx, MPI_Comm comm,
                                     const tensork_mpi_tensor *x, int32_t naxes,
                                     const int32_t *axes, const tensork_mpi_tensor *out) {
    return perform(ctx, comm,
                   &(tk_mpi_request){
                       __func__, TK_MPI_TRANSPOSE, false, {x, out}, .naxes = naxes, .axes = axes});
}

tensork_status tensork_mpi_transpose_grad(tensork_context *ctx, MPI_Comm comm,
                                          const tensork_mpi_tensor *dout, int32_t naxes,
                                          const int32_t *axes, const tensork_mpi_tensor *dx) {
    return perform(ctx, comm,
                   &(tk_mpi_request){
                       __func__, TK_MPI_TRANSPOSE, true, {dout, dx}, .naxes = naxes, .axes = axes});
}

tensork_status tensork_mpi_fft_c2c(tensork_context *ctx, MPI_Comm comm, const tensork_mpi_tensor *x,
                                   const tensork_fft_opts *opts, const tensork_mpi_tensor *out) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_C2C, false, {x, out}, .opts = opts});
}

tensork_status tensork_mpi_fft_r2c(tensork_context *ctx, MPI_Comm comm, const tensork_mpi_tensor *x,
                                   const tensork_fft_opts *opts, const tensork_mpi_tensor *out) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_R2C, false, {x, out}, .opts = opts});
}

tensork_status tensork_mpi_fft_c2r(tensork_context *ctx, MPI_Comm comm, const tensork_mpi_tensor *x,
                                   const tensork_fft_opts *opts, const tensork_mpi_tensor *out) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_C2R, false, {x, out}, .opts = opts});
}

tensork_status tensork_mpi_fft_c2c_grad(tensork_context *ctx, MPI_Comm comm,
                                        const tensork_mpi_tensor *dout,
                                        const tensork_fft_opts *opts,
                                        const tensork_mpi_tensor *dx) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_C2C, true, {dout, dx}, .opts = opts});
}

tensork_status tensork_mpi_fft_r2c_grad(tensork_context *ctx, MPI_Comm comm,
                                        const tensork_mpi_tensor *dout,
                                        const tensork_fft_opts *opts,
                                        const tensork_mpi_tensor *dx) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_R2C, true, {dout, dx}, .opts = opts});
}

tensork_status tensork_mpi_fft_c2r_grad(tensork_context *ctx, MPI_Comm comm,
                                        const tensork_mpi_tensor *dout,
                                        const tensork_fft_opts *opts,
                                        const tensork_mpi_tensor *dx) {
    return perform(ctx, comm,
                   &(tk_mpi_request){__func__, TENSORK_FFT_C2R, true, {dout, dx}, .opts = opts});
}
