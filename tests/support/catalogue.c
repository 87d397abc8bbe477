#include "catalogue.h"

typedef const tensork_tensor *const *list;

static tensork_status status_of(tensork_tensor x) {
    const tensork_status status = x.status;
    tensork_release(&x);
    return status;
}

#define CALLER(name, expression)                                                                   \
    static tensork_status call_##name(tensork_context *ctx, list t) {                              \
        (void)ctx;                                                                                 \
        return expression;                                                                         \
    }

CALLER(empty_like, status_of(tensork_empty_like(ctx, t[0])))
CALLER(clone, status_of(tensork_clone(ctx, t[0])))
CALLER(retain, status_of(tensork_retain(t[0])))
CALLER(broadcast_dims, tensork_broadcast_dims(2, t, &(int32_t){0}, (int64_t[TENSORK_MAX_RANK]){0}))
CALLER(view_diagonal, tensork_view_diagonal(t[0], 1, 0, 1).status)
CALLER(view_transpose, tensork_view_transpose(t[0], 0, NULL).status)
CALLER(view_slice, tensork_view_slice(t[0], 0, -1, 0, -2).status)
CALLER(view_select, tensork_view_select(t[0], 0, -1).status)
CALLER(view_broadcast, tensork_view_broadcast(t[0], TENSORK_DIMS(2, 6, 34)).status)
CALLER(view_reshape, tensork_view_reshape(t[0], TENSORK_DIMS(6, 2, -1)).status)
CALLER(view_unfold, tensork_view_unfold(t[0], -1, 4, 3).status)
CALLER(view_real, tensork_view_real(t[0]).status)
CALLER(view_imag, tensork_view_imag(t[0]).status)
CALLER(view_as_real, tensork_view_as_real(t[0]).status)
CALLER(view_as_complex, tensork_view_as_complex(t[0]).status)
CALLER(copy, tensork_copy(ctx, t[0], t[1]))
CALLER(fill, tensork_fill(ctx, 1, t[0]))
CALLER(transpose, tensork_transpose(ctx, t[0], 0, NULL, t[1]))
CALLER(transpose_grad, tensork_transpose_grad(ctx, t[0], 0, NULL, t[1]))
CALLER(diagonal_grad, tensork_diagonal_grad(ctx, t[0], 1, 0, 1, t[1]))
CALLER(roll, tensork_roll(ctx, t[0], TENSORK_DIMS(1, -3), t[1]))
CALLER(lerp, tensork_lerp(ctx, t[0], t[1], t[2], t[3]))
CALLER(lerp_scalar, tensork_lerp_scalar(ctx, t[0], t[1], 0.25, t[2]))
CALLER(lerp_grad, tensork_lerp_grad(ctx, t[0], t[1], t[2], t[3], t[4], t[5], t[6]))
CALLER(axpby, tensork_axpby(ctx, 2, t[0], 3, t[1], t[2]))
CALLER(mul, tensork_mul(ctx, t[0], t[1], t[2]))
CALLER(mul_grad, tensork_mul_grad(ctx, t[0], t[1], t[2], t[3], t[4]))
CALLER(mul_sum, tensork_mul_sum(ctx, t[0], t[1], TENSORK_AXES(1), t[2]))
CALLER(mul_sum_grad, tensork_mul_sum_grad(ctx, t[0], t[1], TENSORK_AXES(1), t[2], t[3], t[4]))
CALLER(take, tensork_take(ctx, t[0], 1, t[1], t[2]))
CALLER(take_grad, tensork_take_grad(ctx, t[0], 1, t[1], t[2]))
CALLER(accumulate, tensork_accumulate(ctx, t[0], t[1]))
CALLER(dot, tensork_dot(ctx, t[0], t[1], &(double){0}))
CALLER(arange, tensork_arange(ctx, 1, 2, t[0]))
CALLER(unary, tensork_unary(ctx, TENSORK_OP_ANGLE, t[0], t[1]))
CALLER(unary_grad, tensork_unary_grad(ctx, TENSORK_OP_EXP, t[0], t[1], t[2]))
CALLER(binary, tensork_binary(ctx, TENSORK_OP_POW, t[0], t[1], t[2]))
CALLER(binary_grad, tensork_binary_grad(ctx, TENSORK_OP_DIV, t[0], t[1], t[2], t[3], t[4]))
CALLER(binary_scalar, tensork_binary_scalar(ctx, TENSORK_OP_SUB, t[0], 2, t[1]))
CALLER(binary_scalar_grad, tensork_binary_scalar_grad(ctx, TENSORK_OP_MAX, t[0], 0, t[1], t[2]))
CALLER(reduce, tensork_reduce(ctx, TENSORK_OP_NORM, t[0], TENSORK_AXES(0), t[1]))
CALLER(reduce_grad, tensork_reduce_grad(ctx, TENSORK_OP_MAX, t[0], TENSORK_AXES(1), t[1], t[2]))

static const tensork_fft_opts both_axes = {.naxes = 2, .axes = {0, 1}};

CALLER(fft_c2c, tensork_fft_c2c(ctx, t[0], &both_axes, t[1]))
CALLER(fft_r2c, tensork_fft_r2c(ctx, t[0], &both_axes, t[1]))
CALLER(fft_c2r, tensork_fft_c2r(ctx, t[0], &both_axes, t[1]))
CALLER(fft_c2c_grad, tensork_fft_c2c_grad(ctx, t[0], &both_axes, t[1]))
CALLER(fft_r2c_grad, tensork_fft_r2c_grad(ctx, t[0], &both_axes, t[1]))
CALLER(fft_c2r_grad, tensork_fft_c2r_grad(ctx, t[0], &both_axes, t[1]))
CALLER(dct, tensork_dct(ctx, TENSORK_DCT2, t[0], &both_axes, t[1]))
CALLER(dct_grad, tensork_dct_grad(ctx, TENSORK_DST4, t[0], &both_axes, t[1]))
CALLER(convolve, tensork_convolve(ctx, t[0], t[1], TENSORK_CONV_SAME, TENSORK_AXES(0, 1), t[2]))
CALLER(convolve_grad,
       tensork_convolve_grad(ctx, t[0], t[1], TENSORK_CONV_CAUSAL, 0, NULL, t[2], t[3], t[4]))

CALLER(upfirdn, tensork_upfirdn(ctx, t[0], t[1], 3, 2, 1, 1, t[2]))
CALLER(upfirdn_grad, tensork_upfirdn_grad(ctx, t[0], t[1], 3, 2, 1, 0, t[2]))

static const tensork_stft_opts six_frames = {.size = 34, .hop = 6};

CALLER(stft, tensork_stft(ctx, t[0], t[1], &six_frames, t[2]))
CALLER(stft_grad, tensork_stft_grad(ctx, t[0], t[1], &six_frames, t[2]))
CALLER(istft, tensork_istft(ctx, t[0], t[1], &six_frames, t[2]))
CALLER(istft_grad, tensork_istft_grad(ctx, t[0], t[1], &six_frames, t[2]))
#if TESTS_HAVE_BLAS
CALLER(matmul, tensork_matmul(ctx, t[0], t[1], t[2]))
CALLER(matmul_grad, tensork_matmul_grad(ctx, t[0], t[1], t[2], t[3], t[4]))
#endif

static tensork_status call_to_dlpack(tensork_context *ctx, list t) {
    struct DLManagedTensorVersioned *managed = NULL;
    const tensork_status status = tensork_to_dlpack(ctx, t[0], &managed);
    return status ? status : status_of(tensork_from_dlpack(ctx, managed));
}

static tensork_status call_to_dlpack_legacy(tensork_context *ctx, list t) {
    struct DLManagedTensor *managed = NULL;
    const tensork_status status = tensork_to_dlpack_legacy(ctx, t[0], &managed);
    return status ? status : status_of(tensork_from_dlpack_legacy(ctx, managed));
}

CALLER(npy_save, tensork_npy_save(ctx, t[0], NOWHERE))

#define ENTRY(name, operands)                                                                      \
    { "tensork_" #name, operands, call_##name }

const entry catalogue[] = {
    ENTRY(empty_like, "r>"),
    ENTRY(clone, "r>"),
    ENTRY(retain, "r>"),
    ENTRY(broadcast_dims, "rv>"),
    ENTRY(view_diagonal, "r>"),
    ENTRY(view_transpose, "r>"),
    ENTRY(view_slice, "r>"),
    ENTRY(view_select, "r>"),
    ENTRY(view_broadcast, "r>"),
    ENTRY(view_reshape, "r>"),
    ENTRY(view_unfold, "r>"),
    ENTRY(view_real, "c>"),
    ENTRY(view_imag, "c>"),
    ENTRY(view_as_real, "c>"),
    ENTRY(view_as_complex, "2>"),
    ENTRY(copy, "r>r"),
    ENTRY(fill, ">r"),
    ENTRY(transpose, "r>t"),
    ENTRY(transpose_grad, "t>r"),
    ENTRY(diagonal_grad, "d>r"),
    ENTRY(roll, "r>r"),
    ENTRY(lerp, "rrv>r"),
    ENTRY(lerp_scalar, "cr>c"),
    ENTRY(lerp_grad, "rvvr>rvv"),
    ENTRY(axpby, "rv>r"),
    ENTRY(mul, "cv>c"),
    ENTRY(mul_grad, "cvc>cv"),
    ENTRY(mul_sum, "rv>d"),
    ENTRY(mul_sum, "3t>s"),
    ENTRY(mul_sum_grad, "3ts>3t"),
    ENTRY(take, "ri>s"),
    ENTRY(take_grad, "si>r"),
    ENTRY(accumulate, "v>r"),
    ENTRY(dot, "rr>"),
    ENTRY(arange, ">r"),
    ENTRY(unary, "c>r"),
    ENTRY(unary_grad, "rr>r"),
    ENTRY(binary, "rv>r"),
    ENTRY(binary_grad, "cvc>cv"),
    ENTRY(binary_scalar, "c>c"),
    ENTRY(binary_scalar_grad, "rr>r"),
    ENTRY(reduce, "c>v"),
    ENTRY(reduce_grad, "rd>r"),
    ENTRY(lerp, "ppp>p"),
    ENTRY(mul_grad, "ppp>pp"),
    ENTRY(fft_c2c, "c>c"),
    ENTRY(fft_r2c, "r>h"),
    ENTRY(fft_c2r, "h>r"),
    ENTRY(fft_c2c_grad, "c>c"),
    ENTRY(fft_r2c_grad, "h>r"),
    ENTRY(fft_c2r_grad, "r>h"),
    ENTRY(dct, "r>r"),
    ENTRY(dct_grad, "r>r"),
    ENTRY(convolve, "rt>r"),
    ENTRY(convolve_grad, "cvc>cv"),
    ENTRY(upfirdn, "cd>h"),
    ENTRY(upfirdn_grad, "rv>r"),
    ENTRY(stft, "vd>h"),
    ENTRY(stft_grad, "hd>v"),
    ENTRY(istft, "hv>v"),
    ENTRY(istft_grad, "vv>h"),
#if TESTS_HAVE_BLAS
    ENTRY(matmul, "rt>s"),
    ENTRY(matmul_grad, "rts>rt"),
#endif
    ENTRY(to_dlpack, "r>"),
    ENTRY(to_dlpack_legacy, "r>"),
    ENTRY(npy_save, "r>"),
};
const int catalogue_size = COUNT(catalogue);

bool is_recordable(const entry *e) {
    return e->operands[strlen(e->operands) - 1] != '>';
}

static tensork_tensor operand_for(char letter, int64_t rows, int64_t columns, tensork_dtype real) {
    const tensork_dtype with_parts = TENSORK_COMPLEX64 + is_double(real);
    switch (letter) {
    case 'p': return dense_tensor(real, SHAPE(rows, columns));
    case 'i': return TENSOR(TENSORK_INT32, SHAPE(6), 0, -1, 2, 2, 1, -3);
    case '3': return scattered_tensor(real, SHAPE(rows, columns, 1));
    case '2': return dense_tensor(real, SHAPE(rows, 2));
    case 'r': return scattered_tensor(real, SHAPE(rows, columns));
    case 'c': return scattered_tensor(with_parts, SHAPE(rows, columns));
    case 't': return scattered_tensor(real, SHAPE(columns, rows));
    case 's': return scattered_tensor(real, SHAPE(rows, rows));
    case 'h': return scattered_tensor(with_parts, SHAPE(rows, columns / 2 + 1));
    case 'd': return scattered_tensor(real, SHAPE(rows));
    default: return scattered_tensor(real, SHAPE(columns));
    }
}

void make_operands(const entry *e, operands *o) {
    make_operands_like(e, 6, 34, TENSORK_FLOAT32, o);
}

void make_operands_like(const entry *e, int64_t rows, int64_t columns, tensork_dtype real,
                        operands *o) {
    *o = (operands){0};
    for (const char *letter = e->operands; *letter; letter++) {
        if (*letter == '>') {
            o->inputs = o->count;
            continue;
        }
        o->tensors[o->count] = operand_for(*letter, rows, columns, real);
        o->pointers[o->count] = &o->tensors[o->count];
        o->snapshots[o->count] = snapshot(&o->tensors[o->count]);
        o->count++;
    }
}

void overlap_with_output(operands *o, tensork_tensor *input) {
    if (o->inputs == 0 || o->inputs == o->count)
        return;
    const tensork_tensor *out = &o->tensors[o->count - 1];
    *input = o->tensors[0];
    input->data = out->data;
    input->holder = out->holder;
    input->nbytes = out->nbytes;
    input->offset = out->offset * width_of(out->dtype) / width_of(input->dtype);
    memset(input->strides, 0, sizeof input->strides);
    o->pointers[0] = input;
}

void finish_operands(operands *o, tensork_status status) {
    for (int i = 0; i < o->count; i++) {
        if (status == TENSORK_OK && i >= o->inputs)
            expect_only_elements_changed(o->pointers[i] ? o->pointers[i] : &o->tensors[i],
                                         o->snapshots[i]);
        else
            expect_unchanged(&o->tensors[i], o->snapshots[i]);
        tensork_release(&o->tensors[i]);
    }
}
