#include "compat/steps.h"

#include "compat/actions.h"
#include "dsp/dct/dct.h"
#include "fft/transform.h"

#include <tensork/dsp.h>

/* Within the loops round one operation, these operands are its source and its target. */
enum { LOOPED_SRC = TK_COMPAT_ARRAYS, LOOPED_DST };

typedef struct builder {
    tk_call *call;
    const tk_compat_problem *problem;
    bool is_in_place;     /* each line of the output lies over that line of the input */
    bool may_spoil_input; /* it may hold what lies between the passes of a c2r */
} builder;

/* ---- One operation ---- */

/* `code` is a kind of FFT, a type of cosine transform, or 0 for a copy. */
typedef struct operation {
    int32_t code;
    tk_compat_axis_set axes;
    bool is_inverse;
} operation;

/* As many axes as an array can have. The outermost of the others are left to loops. */
static tk_compat_axis_set axes_for_arrays(operation op, const tk_compat_view *dst) {
    tk_compat_axis_set kept = tk_compat_axes_below(dst->rank);
    while (kept != op.axes &&
           (__builtin_popcountll(kept) > TENSORK_MAX_RANK || tk_compat_interleaves(dst, kept))) {
        int32_t outermost = __builtin_ctzll(kept & ~op.axes);
        for (int32_t axis = outermost; axis < dst->rank; axis++)
            if (((kept & ~op.axes) >> axis & 1) &&
                tk_abs(dst->strides[axis]) > tk_abs(dst->strides[outermost]))
                outermost = axis;
        kept &= ~(UINT64_C(1) << outermost);
    }
    return kept;
}

static tk_location location_of(const tk_compat_view *view) {
    return view->array == TK_COMPAT_WORK
               ? (tk_location){TK_SCRATCH, view->offset}
               : tk_past(tk_operand(tk_compat_operand_for(view->array)), view->offset);
}

static void describe_array(tk_shaped *shaped, const tk_compat_view *view, tk_compat_axis_set axes) {
    shaped->array = (tk_array){location_of(view), shaped->dims, shaped->strides, 0, view->dtype};
    for (int32_t axis = 0; axis < view->rank; axis++) {
        if (axes >> axis & 1) {
            shaped->dims[shaped->array.rank] = view->dims[axis];
            shaped->strides[shaped->array.rank++] = view->strides[axis];
        }
    }
}

static bool coincide(const builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    return src->offset == dst->offset &&
           (src->array == dst->array ||
            (b->is_in_place && src->array == TK_COMPAT_IN && dst->array == TK_COMPAT_OUT));
}

/* `kept` has the problem's axes that the arrays have. FFTW scales nothing. */
static tensork_status add_to_arrays(builder *b, operation op, tk_compat_axis_set kept,
                                    const tk_array *in, const tk_array *out, bool may_spoil_input) {
    if (op.code == 0)
        return tk_add_move(b->call, out, in);
    tensork_fft_opts opts = {.direction = op.is_inverse ? TENSORK_FFT_INVERSE : TENSORK_FFT_FORWARD,
                             .norm = op.is_inverse ? TENSORK_NORM_FORWARD : TENSORK_NORM_BACKWARD};
    for (int32_t axis = 0; axis < b->problem->rank; axis++)
        if (op.axes >> axis & 1)
            opts.axes[opts.naxes++] = __builtin_popcountll(kept & tk_compat_axes_below(axis));
    const bool is_cosine = op.code >= TENSORK_DCT1;
    tk_fft_problem problem;
    TK_TRY(tk_fft_describe(b->call->function, is_cosine ? TENSORK_FFT_C2C : op.code, in->rank,
                           in->dims, out->dims, &opts, &problem, (int64_t[TENSORK_MAX_RANK]){0}));
    if (is_cosine)
        TK_TRY(tk_make_cosine_problem(b->call->function, op.code, opts.norm, false, &problem));
    problem.is_double = b->problem->transform.is_double;
    problem.may_spoil_input = may_spoil_input && problem.kind == TENSORK_FFT_C2R;
    return tk_add_fft(b->call, &problem, in, out);
}

static tensork_status add_operation(builder *b, operation op, const tk_compat_view *src,
                                    const tk_compat_view *dst) {
    const tk_compat_axis_set kept = axes_for_arrays(op, dst);
    tk_shaped in, out;
    describe_array(&in, src, kept);
    describe_array(&out, dst, kept);
    tk_repeat *outermost = NULL;
    for (int32_t axis = 0; axis < dst->rank; axis++) {
        if (kept >> axis & 1)
            continue;
        const tk_repeat loop = {
            dst->dims[axis], 2,
            .rebindings = {{LOOPED_SRC, in.array.first, tk_compat_step_of(src, axis)},
                           {LOOPED_DST, out.array.first, tk_compat_step_of(dst, axis)}}};
        tk_repeat *repeat = tk_begin_repeat(b->call, &loop);
        if (!repeat)
            return TENSORK_ERR_MEMORY;
        outermost = outermost ? outermost : repeat;
        in.array.first = tk_operand(LOOPED_SRC);
        out.array.first = tk_operand(LOOPED_DST);
    }
    TK_TRY(add_to_arrays(b, op, kept, &in.array, &out.array,
                         b->may_spoil_input || src->array == TK_COMPAT_WORK));
    if (outermost)
        tk_end_repeat(b->call, outermost);
    return TENSORK_OK;
}

static tensork_status add_copy(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    if (tk_compat_dense_bytes(dst) == 0 || coincide(b, src, dst))
        return TENSORK_OK;
    return add_operation(b, (operation){0}, src, dst);
}

static tk_compat_view new_work(builder *b, const tk_compat_view *like, bool is_complex) {
    tk_compat_view work =
        tk_compat_dense_like(like, tk_floating_dtype(b->problem->transform.is_double, is_complex));
    work.offset = tk_reserve(b->call, tk_compat_dense_bytes(&work)).offset;
    return work;
}

static int64_t elements_in(const tk_compat_view *view) {
    return tk_compat_dense_bytes(view) / tk_width(view->dtype);
}

/* ---- Transforms. The first step of each reads src, and the later ones work in dst. ---- */

/* The last of the axes, up to as many as an array can have. */
static tk_compat_axis_set last_of(tk_compat_axis_set axes) {
    while (__builtin_popcountll(axes) > TENSORK_MAX_RANK)
        axes &= axes - 1;
    return axes;
}

/* It leaves *src pointing to where the values now are. */
static tensork_status add_along(builder *b, operation op, const tk_compat_view **src,
                                const tk_compat_view *dst) {
    for (tk_compat_axis_set left = op.axes; left; left &= ~op.axes) {
        op.axes = last_of(left);
        TK_TRY(add_operation(b, op, *src, dst));
        *src = dst;
    }
    return TENSORK_OK;
}

/* Halfcomplex order has the real parts of the bins, and then backwards the imaginary parts that are
 * not always 0. */
static tensork_status add_reordering(builder *b, const tk_compat_view *line,
                                     const tk_compat_view *bins, int32_t axis, bool to_bins) {
    const int64_t n = line->dims[axis];
    for (int is_imaginary = 0; is_imaginary < 2; is_imaginary++) {
        tk_compat_view parts = tk_compat_part_of(bins, is_imaginary), stored = *line;
        const int64_t count = is_imaginary ? (n - 1) / 2 : n / 2 + 1;
        tk_compat_slice(&parts, axis, is_imaginary, count, 1);
        tk_compat_slice(&stored, axis, is_imaginary ? n - 1 : 0, count, is_imaginary ? -1 : 1);
        TK_TRY(add_copy(b, to_bins ? &stored : &parts, to_bins ? &parts : &stored));
    }
    return TENSORK_OK;
}

static tensork_status add_halfcomplex(builder *b, int32_t axis, const tk_compat_view *src,
                                      const tk_compat_view *dst) {
    const int64_t kind = b->problem->axes[axis].r2r_kind, reserved = b->call->reserved[0];
    const tk_compat_axis_set axes = UINT64_C(1) << axis;
    tk_compat_view bins = *dst;
    bins.dims[axis] = bins.dims[axis] / 2 + 1;
    bins = new_work(b, &bins, true);
    if (kind == FFTW_HC2R) {
        TK_TRY(add_reordering(b, src, &bins, axis, true));
        TK_TRY(add_operation(b, (operation){TENSORK_FFT_C2R, axes, true}, &bins, dst));
    } else {
        TK_TRY(add_operation(b, (operation){TENSORK_FFT_R2C, axes, false}, src, &bins));
        if (kind == FFTW_DHT)
            TK_TRY(tk_compat_add_hartley(b->call, location_of(&bins), elements_in(&bins),
                                         b->problem->transform.is_double));
        TK_TRY(add_reordering(b, dst, &bins, axis, false));
    }
    b->call->reserved[0] = reserved; /* the next axis may use the bins' memory */
    return TENSORK_OK;
}

static tensork_status add_r2r(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    static const int32_t types[] = {
        [FFTW_REDFT00] = TENSORK_DCT1, [FFTW_REDFT10] = TENSORK_DCT2, [FFTW_REDFT01] = TENSORK_DCT3,
        [FFTW_REDFT11] = TENSORK_DCT4, [FFTW_RODFT00] = TENSORK_DST1, [FFTW_RODFT10] = TENSORK_DST2,
        [FFTW_RODFT01] = TENSORK_DST3, [FFTW_RODFT11] = TENSORK_DST4};
    tk_compat_axis_set of_kind[FFTW_RODFT11 + 1] = {0};
    for (int32_t axis = b->problem->batch_rank; axis < b->problem->rank; axis++) {
        of_kind[b->problem->axes[axis].r2r_kind] |= UINT64_C(1) << axis;
        if (b->problem->axes[axis].r2r_kind <= FFTW_DHT) {
            TK_TRY(add_halfcomplex(b, axis, src, dst));
            src = dst;
        }
    }
    for (int kind = FFTW_REDFT00; kind <= FFTW_RODFT11; kind++)
        TK_TRY(add_along(b, (operation){types[kind], of_kind[kind], false}, &src, dst));
    return add_copy(b, src, dst);
}

static tensork_status add_transform(builder *b, const tk_compat_view *src,
                                    const tk_compat_view *dst) {
    const tk_compat_problem *p = b->problem;
    const tk_compat_axis_set all = tk_compat_axes_below(p->rank) &
                                   ~tk_compat_axes_below(p->batch_rank),
                             last = last_of(all);
    switch (p->transform.kind) {
    case TK_COMPAT_C2C:
        TK_TRY(add_along(b, (operation){TENSORK_FFT_C2C, all, p->transform.is_inverse}, &src, dst));
        return add_copy(b, src, dst);
    case TK_COMPAT_R2C:
        TK_TRY(add_operation(b, (operation){TENSORK_FFT_R2C, last, false}, src, dst));
        return add_along(b, (operation){TENSORK_FFT_C2C, all & ~last, false}, &dst, dst);
    case TK_COMPAT_C2R: /* with more axes than an array can have, src is a copy */
        TK_TRY(add_along(b, (operation){TENSORK_FFT_C2C, all & ~last, true}, &src, src));
        return add_operation(b, (operation){TENSORK_FFT_C2R, last, true}, src, dst);
    default: return add_r2r(b, src, dst);
    }
}

/* ---- Staging ---- */

/* The elements that follow one another at these two strides, in the two views. */
static int64_t elements_in_step(const tk_compat_view *a, int64_t a_stride, const tk_compat_view *b,
                                int64_t b_stride) {
    int64_t count = 1;
    for (int32_t round = 0; round < a->rank; round++)
        for (int32_t axis = 0; axis < a->rank; axis++)
            if (a->strides[axis] == count * a_stride && b->strides[axis] == count * b_stride)
                count *= a->dims[axis];
    return count;
}

/* Describes a split array as rows of adjacent reals, if it is that and they are long enough. */
static bool find_rows(const tk_compat_view *parts, const tk_compat_view *work,
                      tk_compat_split_array *split) {
    enum { SHORTEST_ROW = 16 };
    split->columns = elements_in_step(work, 1, parts, 1);
    split->rows = 1;
    for (int32_t axis = 0; axis < work->rank; axis++) {
        if (work->dims[axis] > 1 && work->strides[axis] == split->columns) {
            split->rows = elements_in_step(work, split->columns, parts, parts->strides[axis]);
            split->row_step = tk_compat_step_of(parts, axis);
        }
    }
    return split->rows * split->columns == elements_in(work) &&
           (split->rows == 1 || split->columns >= SHORTEST_ROW);
}

/* Copies the input to its work array, or the output from its. */
static tensork_status add_staging(builder *b, int32_t array, const tk_compat_view *work) {
    const bool has_parts = tk_compat_is_split(b->problem, array);
    const tk_compat_view real_parts = tk_compat_view_of(b->problem, array);
    tk_compat_split_array split = {location_of(&real_parts),
                                   tk_operand(tk_compat_operand_for(array + 1)), location_of(work),
                                   .is_double = b->problem->transform.is_double};
    if (has_parts && tk_workers_for(b->call->machine, tk_compat_dense_bytes(work)) == 1 &&
        find_rows(&real_parts, work, &split))
        return tk_compat_add_parts(b->call, &split, array == TK_COMPAT_IN);
    for (int part = 0; part < (has_parts ? 2 : 1); part++) {
        const tk_compat_view own = tk_compat_view_of(b->problem, array + part),
                             copy = has_parts ? tk_compat_part_of(work, part) : *work;
        TK_TRY(array == TK_COMPAT_IN ? add_copy(b, &own, &copy) : add_copy(b, &copy, &own));
    }
    return TENSORK_OK;
}

static bool stages_output(const tk_compat_problem *p) {
    const tk_compat_view out = tk_compat_view_of(p, TK_COMPAT_OUT);
    return tk_compat_is_split(p, TK_COMPAT_OUT) ||
           tk_compat_interleaves(&out, tk_compat_axes_below(p->rank));
}

static bool stages_input(const tk_compat_problem *p, tk_compat_placement placement) {
    const bool is_overwritten_early =
        placement == TK_COMPAT_OVERLAPPING ||
        (placement == TK_COMPAT_IN_PLACE && !tk_compat_lines_coincide(p));
    return tk_compat_is_split(p, TK_COMPAT_IN) || (is_overwritten_early && !stages_output(p)) ||
           (p->transform.kind == TK_COMPAT_C2R && p->rank - p->batch_rank > TENSORK_MAX_RANK);
}

bool tk_compat_needs_work_array(const tk_compat_problem *p, tk_compat_placement placement) {
    for (int32_t axis = p->batch_rank; axis < p->rank; axis++)
        if (p->transform.kind == TK_COMPAT_R2R && p->axes[axis].r2r_kind <= FFTW_DHT)
            return true;
    return stages_input(p, placement) || stages_output(p);
}

tensork_status tk_compat_add_steps(tk_call *call, const tk_compat_problem *p,
                                   tk_compat_placement placement) {
    builder b = {call, p, placement == TK_COMPAT_IN_PLACE && tk_compat_lines_coincide(p),
                 tk_compat_may_spoil_input(p, placement)};
    const int64_t reserved = call->reserved[0];
    tk_compat_view src = tk_compat_view_of(p, TK_COMPAT_IN),
                   dst = tk_compat_view_of(p, TK_COMPAT_OUT);
    if (stages_input(p, placement)) {
        src = new_work(&b, &src, tk_compat_is_complex(p->transform, false));
        TK_TRY(add_staging(&b, TK_COMPAT_IN, &src));
    }
    if (stages_output(p)) {
        const bool shares_work = src.array == TK_COMPAT_WORK && !tk_compat_halves(p->transform);
        dst = shares_work ? src : new_work(&b, &dst, tk_compat_is_complex(p->transform, true));
    }
    TK_TRY(add_transform(&b, &src, &dst));
    if (stages_output(p))
        TK_TRY(add_staging(&b, TK_COMPAT_OUT, &dst));
    call->reserved[0] = reserved;
    return TENSORK_OK;
}
