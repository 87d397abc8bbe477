/* Works out the plan of a program. */
#include "compat/actions.h"
#include "compat/program.h"
#include "dsp/dct/dct.h"
#include "fft/transform.h"
#include "os/system.h"

#include <stdlib.h>
#include <tensork/dsp.h>

enum { CHUNK_BYTES = 128 * TK_KIB, SMALLEST_CHUNK_BYTES = 2 * TK_KIB };

/* Within the loops round one operation, these operands are its source and its target. */
enum { LOOPED_SRC = TK_COMPAT_ARRAYS, LOOPED_DST };

typedef struct builder {
    tk_call call;
    tk_compat_problem problem; /* of one chunk */
    bool is_in_place;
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
        return tk_add_move(&b->call, out, in);
    tensork_fft_opts opts = {.direction = op.is_inverse ? TENSORK_FFT_INVERSE : TENSORK_FFT_FORWARD,
                             .norm = op.is_inverse ? TENSORK_NORM_FORWARD : TENSORK_NORM_BACKWARD};
    for (int32_t axis = 0; axis < b->problem.rank; axis++)
        if (op.axes >> axis & 1)
            opts.axes[opts.naxes++] = __builtin_popcountll(kept & tk_compat_axes_below(axis));
    const bool is_cosine = op.code >= TENSORK_DCT1;
    tk_fft_problem problem;
    TK_TRY(tk_fft_describe(b->call.function, is_cosine ? TENSORK_FFT_C2C : op.code, in->rank,
                           in->dims, out->dims, &opts, &problem, (int64_t[TENSORK_MAX_RANK]){0}));
    if (is_cosine)
        TK_TRY(tk_make_cosine_problem(b->call.function, op.code, opts.norm, false, &problem));
    problem.is_double = b->problem.transform.is_double;
    problem.may_spoil_input = may_spoil_input && problem.kind != TENSORK_FFT_C2C;
    return tk_add_fft(&b->call, &problem, in, out);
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
        const tk_repeat loop = {dst->dims[axis],
                                2,
                                {{LOOPED_SRC, in.array.first, tk_compat_step_of(src, axis)},
                                 {LOOPED_DST, out.array.first, tk_compat_step_of(dst, axis)}}};
        tk_repeat *repeat = tk_begin_repeat(&b->call, &loop);
        if (!repeat)
            return TENSORK_ERR_MEMORY;
        outermost = outermost ? outermost : repeat;
        in.array.first = tk_operand(LOOPED_SRC);
        out.array.first = tk_operand(LOOPED_DST);
    }
    TK_TRY(add_to_arrays(b, op, kept, &in.array, &out.array, coincide(b, src, dst)));
    if (outermost)
        tk_end_repeat(&b->call, outermost);
    return TENSORK_OK;
}

static tensork_status add_copy(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    if (tk_compat_dense_bytes(dst) == 0 || coincide(b, src, dst))
        return TENSORK_OK;
    return add_operation(b, (operation){0}, src, dst);
}

static tk_compat_view new_work(builder *b, const tk_compat_view *like, bool is_complex) {
    tk_compat_view work =
        tk_compat_dense_like(like, tk_floating_dtype(b->problem.transform.is_double, is_complex));
    work.offset = tk_reserve(&b->call, tk_compat_dense_bytes(&work)).offset;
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
    const int64_t kind = b->problem.axes[axis].r2r_kind, reserved = b->call.reserved[0];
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
            TK_TRY(tk_compat_add_hartley(&b->call, location_of(&bins), elements_in(&bins),
                                         b->problem.transform.is_double));
        TK_TRY(add_reordering(b, dst, &bins, axis, false));
    }
    b->call.reserved[0] = reserved; /* the next axis may use the bins' memory */
    return TENSORK_OK;
}

static tensork_status add_r2r(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    static const int32_t types[] = {
        [FFTW_REDFT00] = TENSORK_DCT1, [FFTW_REDFT10] = TENSORK_DCT2, [FFTW_REDFT01] = TENSORK_DCT3,
        [FFTW_REDFT11] = TENSORK_DCT4, [FFTW_RODFT00] = TENSORK_DST1, [FFTW_RODFT10] = TENSORK_DST2,
        [FFTW_RODFT01] = TENSORK_DST3, [FFTW_RODFT11] = TENSORK_DST4};
    tk_compat_axis_set of_kind[FFTW_RODFT11 + 1] = {0};
    for (int32_t axis = b->problem.batch_rank; axis < b->problem.rank; axis++) {
        of_kind[b->problem.axes[axis].r2r_kind] |= UINT64_C(1) << axis;
        if (b->problem.axes[axis].r2r_kind <= FFTW_DHT) {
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
    const tk_compat_problem *p = &b->problem;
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

static bool is_split(const tk_compat_problem *p, int32_t array) {
    return p->transform.is_split && tk_compat_is_complex(p->transform, array == TK_COMPAT_OUT);
}

/* Between one side of the problem and its copy in scratch. */
static tensork_status add_staging(builder *b, int32_t array, const tk_compat_view *work) {
    const bool has_parts = is_split(&b->problem, array);
    const tk_compat_view real_parts = tk_compat_view_of(&b->problem, array);
    bool is_dense = true;
    for (int32_t axis = 0; axis < work->rank; axis++)
        is_dense &= work->dims[axis] == 1 || work->strides[axis] == real_parts.strides[axis];
    if (has_parts && is_dense && b->call.machine->workers == 1) {
        const tk_compat_split_array split = {
            location_of(&real_parts), tk_operand(tk_compat_operand_for(array + 1)),
            location_of(work), elements_in(work), b->problem.transform.is_double};
        return tk_compat_add_parts(&b->call, &split, array == TK_COMPAT_IN);
    }
    for (int part = 0; part <= has_parts; part++) {
        const tk_compat_view own = tk_compat_view_of(&b->problem, array + part),
                             copy = has_parts ? tk_compat_part_of(work, part) : *work;
        TK_TRY(array == TK_COMPAT_IN ? add_copy(b, &own, &copy) : add_copy(b, &copy, &own));
    }
    return TENSORK_OK;
}

/* Whether each line of the output lies over the same line of the input, and over no other. */
static bool lines_coincide(const tk_compat_problem *p) {
    const tk_compat_view in = tk_compat_view_of(p, TK_COMPAT_IN),
                         out = tk_compat_view_of(p, TK_COMPAT_OUT);
    for (int32_t axis = 0; axis < p->rank; axis++)
        if (tk_compat_halves(p->transform) && axis == p->rank - 1
                ? in.strides[axis] != 1 || out.strides[axis] != 1
                : in.dims[axis] > 1 &&
                      tk_compat_step_of(&in, axis) != tk_compat_step_of(&out, axis))
            return false;
    const tk_compat_axis_set all = tk_compat_axes_below(p->rank);
    return !tk_compat_interleaves(&in, all) && !tk_compat_interleaves(&out, all);
}

static tensork_status add_all_steps(builder *b, bool is_tangled) {
    const tk_compat_problem *p = &b->problem;
    const tk_compat_transform t = p->transform;
    tk_compat_view src = tk_compat_view_of(p, TK_COMPAT_IN),
                   dst = tk_compat_view_of(p, TK_COMPAT_OUT);
    const bool stages_output =
        is_split(p, TK_COMPAT_OUT) || tk_compat_interleaves(&dst, tk_compat_axes_below(p->rank));
    const bool stages_input =
        is_split(p, TK_COMPAT_IN) || (is_tangled && !stages_output) ||
        (t.kind == TK_COMPAT_C2R && p->rank - p->batch_rank > TENSORK_MAX_RANK);
    if (stages_input) {
        src = new_work(b, &src, tk_compat_is_complex(t, false));
        TK_TRY(add_staging(b, TK_COMPAT_IN, &src));
    }
    if (stages_output)
        dst = stages_input && !tk_compat_halves(t)
                  ? src
                  : new_work(b, &dst, tk_compat_is_complex(t, true));
    TK_TRY(add_transform(b, &src, &dst));
    return stages_output ? add_staging(b, TK_COMPAT_OUT, &dst) : TENSORK_OK;
}

/* ---- Chunks ---- */

static bool needs_work_array(const tk_compat_problem *p) {
    bool needs = p->transform.is_split;
    for (int32_t axis = p->batch_rank; axis < p->rank; axis++)
        needs |= p->transform.kind == TK_COMPAT_R2R && p->axes[axis].r2r_kind <= FFTW_DHT;
    return needs;
}

/* Cuts the outermost axis into equal parts whose work arrays stay in the cache, if it is one of the
 * batch's and has such parts. All that is added later is repeated for each. */
static tensork_status cut_into_chunks(builder *b) {
    const tk_compat_view in = tk_compat_view_of(&b->problem, TK_COMPAT_IN),
                         out = tk_compat_view_of(&b->problem, TK_COMPAT_OUT);
    int32_t axis = 0;
    for (int32_t other = 1; other < out.rank; other++)
        axis = tk_abs(out.strides[other]) > tk_abs(out.strides[axis]) ? other : axis;
    if (axis >= b->problem.batch_rank)
        return TENSORK_OK;
    const int64_t length = out.dims[axis], item_bytes = tk_compat_dense_bytes(&out) / length;
    int64_t items = tk_clamp(CHUNK_BYTES / item_bytes, 1, length);
    while (length % items != 0)
        items--;
    if (items * item_bytes < SMALLEST_CHUNK_BYTES || items == length)
        return TENSORK_OK;
    b->problem.axes[axis].length = items;
    tk_repeat chunks = {.rounds = length / items};
    for (int32_t array = 0; array < TK_COMPAT_ARRAYS; array++) {
        const int32_t operand = tk_compat_operand_for(array);
        chunks.rebindings[chunks.count++] =
            (tk_rebinding){operand, tk_operand(operand),
                           items * tk_compat_step_of(array < TK_COMPAT_OUT ? &in : &out, axis)};
    }
    return tk_begin_repeat(&b->call, &chunks) ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

/* ---- The whole ---- */

static tensork_status add_problem(builder *b, tk_compat_placement placement) {
    if (b->problem.is_empty)
        return TENSORK_OK;
    b->is_in_place = placement == TK_COMPAT_IN_PLACE && lines_coincide(&b->problem);
    const bool is_tangled = placement != TK_COMPAT_APART && !b->is_in_place;
    if (!is_tangled && b->call.machine->workers == 1 && needs_work_array(&b->problem))
        TK_TRY(cut_into_chunks(b));
    return add_all_steps(b, is_tangled);
}

static bool reserve_scratch(tk_compat_program *program) {
    const int64_t bytes = program->plan.scratch_bytes;
    if (bytes <= TK_COMPAT_STACK_BYTES)
        return true;
    if (bytes <= PTRDIFF_MAX)
        program->scratches[0] = tk_system_allocate((size_t)bytes, TK_CACHE_LINE);
    return program->scratches[0] != NULL;
}

tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement) {
    builder b = {{ctx, "fftw_execute", .is_public = true}, .problem = *problem};
    tk_compat_program *program = calloc(1, sizeof *program);
    if (!program || tk_enter(&ctx, b.call.function) != TENSORK_OK) {
        free(program);
        return NULL;
    }
    tk_start_plan(&b.call, &program->plan);
    const tensork_status status = add_problem(&b, placement);
    (void)tk_find_shortcut(&program->plan);
    tk_enforce_bounds(ctx, &ctx->dfts);
    tk_leave(ctx);
    if (status == TENSORK_OK && reserve_scratch(program))
        return program;
    tk_compat_free_program(program);
    return NULL;
}
