/* Works out the steps of a program. Plans are made for imaginary addresses, since they depend only
 * on layouts and on whether two arrays coincide. */
#include "compat/program.h"
#include "os/system.h"
#include "simd/simd.h"

#include <stdlib.h>
#include <tensork/dsp.h>

enum { CHUNK_BYTES = 128 * TK_KIB, SMALLEST_CHUNK_BYTES = 2 * TK_KIB };

typedef struct builder {
    tensork_context *ctx;
    tk_compat_problem problem; /* of one chunk */
    tk_compat_program *program;
    tk_compat_step **next_step;
    bool is_in_place, has_failed;
    int64_t threads;
    int64_t work_bytes, plan_bytes; /* in use now; the most that any plan needs */
} builder;

/* ---- One step ---- */

/* `code` is a kind of FFT, a type of cosine transform, or 0 for a copy. */
typedef struct operation {
    int32_t code;
    tk_compat_axis_set axes;
    bool is_inverse;
} operation;

static tk_compat_step *append_step(builder *b, const tk_compat_view *src, const tk_compat_view *dst,
                                   int32_t loops) {
    tk_compat_step *step =
        b->has_failed ? NULL : malloc(sizeof *step + (size_t)loops * sizeof(tk_compat_loop));
    b->has_failed = !step;
    if (step) {
        *step = (tk_compat_step){.arrays = {src->array, dst->array},
                                 .offsets = {src->offset, dst->offset}};
        *b->next_step = step;
        b->next_step = &step->next;
    }
    return step;
}

/* As many axes as a plan can take. The outermost of the others are left to loops. */
static tk_compat_axis_set axes_for_plan(operation op, const tk_compat_view *dst) {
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

static tensork_tensor tensor_at(uintptr_t first, const tk_compat_view *view,
                                tk_compat_axis_set axes) {
    const int64_t before = tk_compat_reach(view, axes, false);
    tensork_tensor tensor = {.data = (void *)(first - (uintptr_t)before),
                             .nbytes = before + tk_compat_reach(view, axes, true),
                             .offset = before / tk_width(view->dtype),
                             .dtype = view->dtype};
    for (int32_t axis = 0; axis < view->rank; axis++) {
        if (axes >> axis & 1) {
            tensor.dims[tensor.rank] = view->dims[axis];
            tensor.strides[tensor.rank++] = view->strides[axis];
        }
    }
    return tensor;
}

static bool coincide(const builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    return src->offset == dst->offset &&
           (src->array == dst->array ||
            (b->is_in_place && src->array == TK_COMPAT_IN && dst->array == TK_COMPAT_OUT));
}

/* FFTW scales nothing. */
static tensork_status plan_operation(const builder *b, operation op, const tk_compat_view *src,
                                     const tk_compat_view *dst, tk_compat_axis_set axes,
                                     tensork_plan **plan) {
    const int64_t before = tk_aligned_size(
                      tk_max(tk_compat_reach(src, axes, false), tk_compat_reach(dst, axes, false))),
                  gap = tk_aligned_size(tk_compat_reach(src, axes, true)) + before;
    const uintptr_t first = TK_PAGE + (uintptr_t)before;
    const tensork_tensor x = tensor_at(first, src, axes),
                         out = tensor_at(first + (coincide(b, src, dst) ? 0 : (uintptr_t)gap), dst,
                                         axes);
    tensork_fft_opts opts = {.direction = op.is_inverse ? TENSORK_FFT_INVERSE : TENSORK_FFT_FORWARD,
                             .norm = op.is_inverse ? TENSORK_NORM_FORWARD : TENSORK_NORM_BACKWARD};
    for (int32_t axis = 0; axis < src->rank; axis++)
        if (op.axes >> axis & 1)
            opts.axes[opts.naxes++] = __builtin_popcountll(axes & tk_compat_axes_below(axis));
    if (op.code == 0)
        return tensork_copy_plan(b->ctx, &x, &out, plan);
    return (op.code >= TENSORK_DCT1 ? tensork_dct_plan : tensork_fft_plan)(b->ctx, op.code, &x,
                                                                           &opts, &out, plan);
}

static void add_step(builder *b, operation op, const tk_compat_view *src,
                     const tk_compat_view *dst) {
    const tk_compat_axis_set axes = axes_for_plan(op, dst);
    tk_compat_step *step = append_step(b, src, dst, dst->rank - __builtin_popcountll(axes));
    if (!step)
        return;
    for (int32_t axis = 0; axis < dst->rank; axis++)
        if (!(axes >> axis & 1))
            step->loops[step->loop_count++] = (tk_compat_loop){
                dst->dims[axis], {tk_compat_step_of(src, axis), tk_compat_step_of(dst, axis)}};
    b->has_failed = plan_operation(b, op, src, dst, axes, &step->plan) != TENSORK_OK;
    b->plan_bytes = tk_max(b->plan_bytes, (int64_t)tensork_plan_scratch_size(step->plan));
}

static void add_own_step(builder *b, tk_compat_action action, const tk_compat_view *src,
                         const tk_compat_view *dst) {
    tk_compat_step *step = append_step(b, src, dst, 0);
    if (step) {
        step->action = action;
        step->count = tk_compat_dense_bytes(dst) / tk_width(dst->dtype);
    }
}

static void add_copy(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    if (tk_compat_dense_bytes(dst) > 0 && !coincide(b, src, dst))
        add_step(b, (operation){0}, src, dst);
}

static tk_compat_view new_work(builder *b, const tk_compat_view *like, bool is_complex) {
    const tk_compat_view work = tk_compat_dense_like(
        like, tk_floating_dtype(b->problem.transform.is_double, is_complex), b->work_bytes);
    b->work_bytes += tk_aligned_size(tk_compat_dense_bytes(&work));
    b->program->work_bytes = tk_max(b->program->work_bytes, b->work_bytes);
    return work;
}

/* ---- Transforms. The first step of each reads src, and the later ones work in dst. ---- */

/* The last of the axes, up to as many as a plan takes. */
static tk_compat_axis_set last_of(tk_compat_axis_set axes) {
    while (__builtin_popcountll(axes) > TENSORK_MAX_RANK)
        axes &= axes - 1;
    return axes;
}

/* Returns where the values now are. */
static const tk_compat_view *add_along(builder *b, operation op, const tk_compat_view *src,
                                       const tk_compat_view *dst) {
    for (tk_compat_axis_set left = op.axes; left; left &= ~op.axes, src = dst) {
        op.axes = last_of(left);
        add_step(b, op, src, dst);
    }
    return src;
}

/* Halfcomplex order has the real parts of the bins, and then backwards the imaginary parts that are
 * not always 0. */
static void add_reordering(builder *b, const tk_compat_view *line, const tk_compat_view *bins,
                           int32_t axis, bool to_bins) {
    const int64_t n = line->dims[axis];
    for (int is_imaginary = 0; is_imaginary < 2; is_imaginary++) {
        tk_compat_view parts = tk_compat_part_of(bins, is_imaginary), stored = *line;
        const int64_t count = is_imaginary ? (n - 1) / 2 : n / 2 + 1;
        tk_compat_slice(&parts, axis, is_imaginary, count, 1);
        tk_compat_slice(&stored, axis, is_imaginary ? n - 1 : 0, count, is_imaginary ? -1 : 1);
        add_copy(b, to_bins ? &stored : &parts, to_bins ? &parts : &stored);
    }
}

static void add_halfcomplex(builder *b, int32_t axis, const tk_compat_view *src,
                            const tk_compat_view *dst) {
    const int64_t kind = b->problem.axes[axis].r2r_kind, work_bytes = b->work_bytes;
    tk_compat_view bins = *dst;
    bins.dims[axis] = bins.dims[axis] / 2 + 1;
    bins = new_work(b, &bins, true);
    if (kind == FFTW_HC2R) {
        add_reordering(b, src, &bins, axis, true);
        add_step(b, (operation){TENSORK_FFT_C2R, UINT64_C(1) << axis, true}, &bins, dst);
    } else {
        add_step(b, (operation){TENSORK_FFT_R2C, UINT64_C(1) << axis, false}, src, &bins);
        if (kind == FFTW_DHT)
            add_own_step(b, TK_COMPAT_MAKE_HARTLEY, &bins, &bins);
        add_reordering(b, dst, &bins, axis, false);
    }
    b->work_bytes = work_bytes;
}

static const tk_compat_view *add_r2r(builder *b, const tk_compat_view *src,
                                     const tk_compat_view *dst) {
    static const int32_t types[] = {
        [FFTW_REDFT00] = TENSORK_DCT1, [FFTW_REDFT10] = TENSORK_DCT2, [FFTW_REDFT01] = TENSORK_DCT3,
        [FFTW_REDFT11] = TENSORK_DCT4, [FFTW_RODFT00] = TENSORK_DST1, [FFTW_RODFT10] = TENSORK_DST2,
        [FFTW_RODFT01] = TENSORK_DST3, [FFTW_RODFT11] = TENSORK_DST4};
    tk_compat_axis_set of_kind[FFTW_RODFT11 + 1] = {0};
    for (int32_t axis = b->problem.batch_rank; axis < b->problem.rank; axis++) {
        of_kind[b->problem.axes[axis].r2r_kind] |= UINT64_C(1) << axis;
        if (b->problem.axes[axis].r2r_kind <= FFTW_DHT) {
            add_halfcomplex(b, axis, src, dst);
            src = dst;
        }
    }
    for (int kind = FFTW_REDFT00; kind <= FFTW_RODFT11; kind++)
        src = add_along(b, (operation){types[kind], of_kind[kind], false}, src, dst);
    return src;
}

static void add_transform(builder *b, const tk_compat_view *src, const tk_compat_view *dst) {
    const tk_compat_problem *p = &b->problem;
    const tk_compat_axis_set all = tk_compat_axes_below(p->rank) &
                                   ~tk_compat_axes_below(p->batch_rank),
                             last = last_of(all);
    switch (p->transform.kind) {
    case TK_COMPAT_C2C:
        add_copy(b,
                 add_along(b, (operation){TENSORK_FFT_C2C, all, p->transform.is_inverse}, src, dst),
                 dst);
        break;
    case TK_COMPAT_R2C:
        add_step(b, (operation){TENSORK_FFT_R2C, last, false}, src, dst);
        add_along(b, (operation){TENSORK_FFT_C2C, all & ~last, false}, dst, dst);
        break;
    case TK_COMPAT_C2R: /* with more axes than one plan takes, src is a copy */
        add_along(b, (operation){TENSORK_FFT_C2C, all & ~last, true}, src, src);
        add_step(b, (operation){TENSORK_FFT_C2R, last, true}, src, dst);
        break;
    default: add_copy(b, add_r2r(b, src, dst), dst);
    }
}

/* ---- Staging ---- */

static bool is_split(const tk_compat_problem *p, int32_t array) {
    return p->transform.is_split && tk_compat_is_complex(p->transform, array == TK_COMPAT_OUT);
}

/* Between one side of the problem and its copy in scratch. */
static void add_staging(builder *b, int32_t array, const tk_compat_view *work) {
    const bool has_parts = is_split(&b->problem, array);
    const tk_compat_view real_parts = tk_compat_view_of(&b->problem, array);
    bool is_dense = true;
    for (int32_t axis = 0; axis < work->rank; axis++)
        is_dense &= work->dims[axis] == 1 || work->strides[axis] == real_parts.strides[axis];
    if (has_parts && is_dense && b->threads == 1) {
        if (array == TK_COMPAT_IN)
            add_own_step(b, TK_COMPAT_JOIN_PARTS, &real_parts, work);
        else
            add_own_step(b, TK_COMPAT_SPLIT_PARTS, work, &real_parts);
        return;
    }
    for (int part = 0; part <= has_parts; part++) {
        const tk_compat_view own = tk_compat_view_of(&b->problem, array + part),
                             copy = has_parts ? tk_compat_part_of(work, part) : *work;
        add_copy(b, array == TK_COMPAT_IN ? &own : &copy, array == TK_COMPAT_IN ? &copy : &own);
    }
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

static void add_all_steps(builder *b, bool is_tangled) {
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
        add_staging(b, TK_COMPAT_IN, &src);
    }
    if (stages_output)
        dst = stages_input && !tk_compat_halves(t)
                  ? src
                  : new_work(b, &dst, tk_compat_is_complex(t, true));
    add_transform(b, &src, &dst);
    if (stages_output)
        add_staging(b, TK_COMPAT_OUT, &dst);
}

/* ---- Chunks ---- */

static bool needs_work_array(const tk_compat_problem *p) {
    bool needs = p->transform.is_split;
    for (int32_t axis = p->batch_rank; axis < p->rank; axis++)
        needs |= p->transform.kind == TK_COMPAT_R2R && p->axes[axis].r2r_kind <= FFTW_DHT;
    return needs;
}

/* Cuts the outermost axis into equal parts whose work arrays stay in the cache, if it is one of the
 * batch's and has such parts. */
static void cut_into_chunks(builder *b) {
    const tk_compat_view in = tk_compat_view_of(&b->problem, TK_COMPAT_IN),
                         out = tk_compat_view_of(&b->problem, TK_COMPAT_OUT);
    int32_t axis = 0;
    for (int32_t other = 1; other < out.rank; other++)
        axis = tk_abs(out.strides[other]) > tk_abs(out.strides[axis]) ? other : axis;
    if (axis >= b->problem.batch_rank)
        return;
    const int64_t length = out.dims[axis], item_bytes = tk_compat_dense_bytes(&out) / length;
    int64_t items = tk_clamp(CHUNK_BYTES / item_bytes, 1, length);
    while (length % items != 0)
        items--;
    if (items * item_bytes < SMALLEST_CHUNK_BYTES)
        return;
    b->problem.axes[axis].length = items;
    b->program->chunks = (tk_compat_loop){
        length / items,
        {items * tk_compat_step_of(&in, axis), items * tk_compat_step_of(&out, axis)}};
}

tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement) {
    tk_compat_program *program = calloc(1, sizeof *program);
    if (!program || problem->is_empty)
        return program;
    program->is_double = problem->transform.is_double;
    program->simd = tk_simd_best();
    program->chunks.count = 1;
    const bool is_in_place = placement == TK_COMPAT_IN_PLACE && lines_coincide(problem),
               is_tangled = placement != TK_COMPAT_APART && !is_in_place;
    builder b = {ctx, *problem, program, &program->steps, .is_in_place = is_in_place};
    (void)tensork_context_get(ctx, TENSORK_OPT_THREADS, &b.threads);
    if (!is_tangled && b.threads == 1 && needs_work_array(problem))
        cut_into_chunks(&b);
    add_all_steps(&b, is_tangled);
    program->scratch_bytes = program->work_bytes + b.plan_bytes;
    if (!b.has_failed && program->scratch_bytes > TK_COMPAT_STACK_BYTES) {
        if (program->scratch_bytes <= PTRDIFF_MAX)
            program->scratches[0] =
                tk_system_allocate((size_t)program->scratch_bytes, TK_CACHE_LINE);
        b.has_failed = !program->scratches[0];
    }
    if (!b.has_failed)
        return program;
    tk_compat_free_program(program);
    return NULL;
}
