/* Runs an FFT problem on cuFFT, which takes only plain transforms of well-ordered arrays:
 *
 *     in --adjust--> arrays[SRC] --cuFFT--> arrays[DST] --adjust--> out
 *
 * Each of the two arrays is the operand itself if cuFFT can use that, and otherwise is in scratch.
 * cuFFT takes at most three axes, so any more get passes of their own, in place on the spectrum. */
#include "cuda/dfts.h"
#include "cuda/walk.h"
#include "fft/problem.h"
#include "os/sort.h"

enum {
    SRC,
    DST,
    MOST_PASSES = (TENSORK_MAX_RANK + TK_CUFFT_AXES - 1) / TK_CUFFT_AXES,
    SMALLEST_RUN = 1 << 16 /* elements: several runs of fewer cost more than staging does */
};

typedef struct pass {
    int src, dst;
    tk_cufft_spec spec;
    const tk_cufft_dft *dft;
    tk_nest runs; /* the batch axes beyond cuFFT's one */
} pass;

typedef struct transform {
    tk_call *call;
    const tk_fft_problem *problem;
    int32_t kind;                          /* c2c if the halved axis has length 1 */
    int32_t naxes, axes[TENSORK_MAX_RANK]; /* those longer than 1, with the halved one last */
    int64_t lengths[TENSORK_MAX_RANK];     /* by axis, with those of the batch */
    int64_t dims[2][TENSORK_MAX_RANK], staged_strides[2][TENSORK_MAX_RANK];
    int64_t counts[2];
    bool is_staged[2];
    tk_array arrays[2];
    int32_t npasses;
    pass passes[MOST_PASSES];
} transform;

static const tk_fft_axis *halved_axis(const tk_fft_problem *problem) {
    return problem->kind == TENSORK_FFT_C2C ? NULL : &problem->axes[problem->naxes - 1];
}

/* ---- What cuFFT computes ---- */

static void list_axes(transform *t, const tk_array *in) {
    const tk_fft_axis *halved = halved_axis(t->problem);
    t->kind = halved && halved->length > 1 ? t->problem->kind : TENSORK_FFT_C2C;
    memcpy(t->lengths, in->dims, (size_t)in->rank * sizeof *in->dims);
    for (int32_t axis = 0; axis < in->rank; axis++) {
        for (const tk_fft_axis *a = t->problem->axes; a < t->problem->axes + t->problem->naxes;
             a++) {
            t->lengths[a->axis] = a->length;
            if (a->axis == axis && a != halved && a->length > 1)
                t->axes[t->naxes++] = axis;
        }
    }
    if (t->kind != TENSORK_FFT_C2C)
        t->axes[t->naxes++] = halved->axis;
}

static tensork_dtype dtype_of(const transform *t, int side) {
    return tk_floating_dtype(t->problem->is_double,
                             t->kind != (side == SRC ? TENSORK_FFT_R2C : TENSORK_FFT_C2R));
}

/* In scratch, the transformed axes are innermost. */
static void shape_array(transform *t, int side, int32_t rank) {
    int64_t *dims = t->dims[side], *strides = t->staged_strides[side], count = 1;
    memcpy(dims, t->lengths, sizeof t->lengths);
    if (t->kind != TENSORK_FFT_C2C && tk_is_complex(dtype_of(t, side)))
        dims[t->axes[t->naxes - 1]] = dims[t->axes[t->naxes - 1]] / 2 + 1;
    for (int32_t i = t->naxes + rank - 1; i >= 0; i--) {
        const int32_t axis = i >= rank ? t->axes[i - rank] : i;
        if (strides[axis] == 0) {
            strides[axis] = count;
            count = tk_size_mul(count, dims[axis]);
        }
    }
    t->counts[side] = count;
}

/* Whether an operand holds just what cuFFT reads or writes. It does not promise to spare gaps. */
static bool may_be_direct(const transform *t, int side, const tk_array *operand) {
    const tk_fft_problem *problem = t->problem;
    bool fits = operand->dtype == dtype_of(t, side) && t->naxes > 0 &&
                (side == SRC ? problem->kind != TENSORK_FFT_C2R
                             : problem->kind != TENSORK_FFT_R2C || !problem->is_two_sided);
    for (const tk_fft_axis *a = problem->axes; a < problem->axes + problem->naxes; a++)
        fits &= (side == SRC ? a->in_length : operand->dims[a->axis]) == t->dims[side][a->axis];
    if (!fits)
        return false;
    tk_nest nest;
    tk_nest_of_two(&nest, operand, NULL);
    return side == SRC ? tk_core()->nest_overlapping_step(&nest, 0) < 0
                       : nest.rank == 1 && nest.axes[0].step[0] == tk_width(operand->dtype);
}

/* ---- Passes ---- */

/* Strides must be positive, and each a multiple of the next that leaves room for it. */
static bool describe_layout(const tk_array *array, const int32_t *axes, int32_t rank,
                            tk_cufft_layout *layout) {
    layout->stride = array->strides[axes[rank - 1]];
    layout->extents[0] = array->dims[axes[0]];
    for (int32_t i = rank - 1; i > 0; i--) {
        const int64_t inner = array->strides[axes[i]], outer = array->strides[axes[i - 1]];
        if (inner <= 0 || outer % inner != 0 || outer / inner < array->dims[axes[i]])
            return false;
        layout->extents[i] = outer / inner;
    }
    layout->distance = array->strides[axes[0]] * layout->extents[0];
    return layout->stride > 0;
}

/* cuFFT gets a batch axis that goes forward on both sides. If one lies inside the transforms, it is
 * the densest, for only then do neighbouring threads read neighbouring elements. Otherwise it is
 * the longest, which leaves the fewest runs. */
static void describe_batch(pass *p, const tk_array *dst, const tk_array *src, const int32_t *axes) {
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, dst->dims, sizeof dims);
    for (int32_t i = 0; i < p->spec.rank; i++)
        dims[axes[i]] = 1;
    tk_core()->nest_init(&p->runs, dst->rank, dims, 2, (const tk_array *[]){dst, src});
    tk_core()->nest_simplify(&p->runs, TK_DST);
    const int64_t widths[] = {[TK_DST] = tk_width(dst->dtype), [TK_SRC] = tk_width(src->dtype)};
    int32_t chosen = -1;
    p->spec.batch = 1;
    for (int32_t i = 0; i < p->runs.rank; i++) { /* from the densest */
        const tk_axis *axis = &p->runs.axes[i];
        const bool is_inside = axis->step[TK_DST] / widths[TK_DST] < p->spec.out.stride;
        if (axis->step[TK_SRC] <= 0 || (axis->length <= p->spec.batch && !is_inside))
            continue;
        chosen = i;
        p->spec.batch = axis->length;
        p->spec.out.distance = axis->step[TK_DST] / widths[TK_DST];
        p->spec.in.distance = axis->step[TK_SRC] / widths[TK_SRC];
        if (is_inside)
            break;
    }
    if (chosen >= 0)
        tk_core()->nest_move_axis(&p->runs, chosen, --p->runs.rank);
}

/* Even real data must be aligned like complex. */
static bool is_aligned(const transform *t, const pass *p) {
    uint64_t bits = tk_low_bits(t->call, tk_past(t->arrays[p->dst].first, p->runs.origin[TK_DST])) |
                    tk_low_bits(t->call, tk_past(t->arrays[p->src].first, p->runs.origin[TK_SRC]));
    for (int32_t i = 0; i < p->runs.rank; i++)
        bits |= (uint64_t)(p->runs.axes[i].step[TK_DST] | p->runs.axes[i].step[TK_SRC]);
    return bits % (uint64_t)tk_width(tk_work_dtype(t->problem)) == 0;
}

/* Pass 0 has the last axes, and goes from one array to the other. Any layout in scratch will do. */
static bool describe_pass(const transform *t, int32_t index, pass *p) {
    const int32_t end = t->naxes - index * TK_CUFFT_AXES,
                  rank = (int32_t)tk_min(end, TK_CUFFT_AXES);
    const int32_t *axes = t->axes + end - rank;
    const int spectrum = t->kind == TENSORK_FFT_C2R ? SRC : DST;
    p->src = index == 0 ? SRC : spectrum;
    p->dst = index == 0 ? DST : spectrum;
    p->spec = (tk_cufft_spec){.kind = (int16_t)(index == 0 ? t->kind : TENSORK_FFT_C2C),
                              .is_double = t->problem->is_double,
                              .rank = rank};
    for (int32_t i = 0; i < rank; i++)
        p->spec.lengths[i] = t->lengths[axes[i]];
    if (!describe_layout(&t->arrays[p->src], axes, rank, &p->spec.in) ||
        !describe_layout(&t->arrays[p->dst], axes, rank, &p->spec.out))
        return false;
    describe_batch(p, &t->arrays[p->dst], &t->arrays[p->src], axes);
    const int64_t runs = tk_core()->nest_count(&p->runs, 0);
    return is_aligned(t, p) && (runs == 1 || t->counts[DST] / runs >= SMALLEST_RUN ||
                                (t->is_staged[p->src] && t->is_staged[p->dst]));
}

static bool try_staging(transform *t, const tk_array *const *operands, bool stages_src,
                        bool stages_dst) {
    t->is_staged[SRC] = stages_src;
    t->is_staged[DST] = stages_dst;
    for (int side = SRC; side <= DST; side++) {
        const tk_array *operand = operands[side];
        if (!t->is_staged[side] && !may_be_direct(t, side, operand))
            return false;
        t->arrays[side] =
            (tk_array){t->is_staged[side] ? tk_fixed(NULL) : operand->first, t->dims[side],
                       t->is_staged[side] ? t->staged_strides[side] : operand->strides,
                       operand->rank, dtype_of(t, side)};
    }
    for (t->npasses = 0; t->npasses * TK_CUFFT_AXES < t->naxes; t->npasses++)
        if (!describe_pass(t, t->npasses, &t->passes[t->npasses]))
            return false;
    return true;
}

/* Stages as little as it can. cuFFT may refuse a layout that its manual allows, so a refusal only
 * leads to the next choice. The last, with both arrays staged, can always be described. */
static tensork_status choose_passes(transform *t, const tk_array *const *operands) {
    tensork_status status = TENSORK_OK;
    for (int choice = 0; choice < 4; choice++) {
        if (!try_staging(t, operands, choice % 2, choice / 2))
            continue;
        status = TENSORK_OK;
        for (pass *p = t->passes; p < t->passes + t->npasses && status == TENSORK_OK; p++)
            status = tk_find_cufft(t->call, &p->spec, &p->dft);
        if (status == TENSORK_OK)
            break;
    }
    return status;
}

static tensork_status add_pass(const transform *t, const pass *p) {
    const int32_t sign = t->kind == TENSORK_FFT_C2C   ? t->problem->sign
                         : t->kind == TENSORK_FFT_R2C ? -1
                                                      : 1;
    return tk_add_cufft(t->call, p->dft, sign, &p->runs, t->arrays[p->dst].first,
                        t->arrays[p->src].first);
}

/* ---- Adjusting ---- */

static void append_axis(tk_spectral_job *job, tk_spectral_axis axis) {
    axis.reciprocal = tk_reciprocal_of(axis.length);
    job->axes[job->rank++] = axis;
    job->threads *= axis.length;
}

static bool lies_inside(const void *a, const void *b, const void *arg) {
    (void)arg;
    return tk_abs(((const tk_spectral_axis *)a)->dst_step) <
           tk_abs(((const tk_spectral_axis *)b)->dst_step);
}

static void describe_axes(const transform *t, int side, const tk_array *dst, const tk_array *src,
                          tk_spectral_job *job) {
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, dst->dims, (size_t)dst->rank * sizeof *dims);
    const tk_fft_axis *axes = t->problem->axes, *end = axes + t->problem->naxes;
    for (const tk_fft_axis *a = axes; a < end; a++)
        dims[a->axis] = 1;
    tk_nest batch;
    tk_core()->nest_init(&batch, dst->rank, dims, 2, (const tk_array *[]){dst, src});
    tk_core()->nest_merge(&batch);
    for (const tk_axis *a = batch.axes; a < batch.axes + batch.rank; a++)
        append_axis(job, (tk_spectral_axis){a->length, a->step[TK_DST], a->step[TK_SRC],
                                            .kept = a->length, .given = a->length});
    for (const tk_fft_axis *a = axes; a < end; a++) {
        const int64_t computed = t->dims[side][a->axis];
        append_axis(job, (tk_spectral_axis){
                             dst->dims[a->axis], tk_step(dst, a->axis), tk_step(src, a->axis),
                             .kept = side == SRC ? computed : a->out_length,
                             .given = side == SRC ? a->in_length : computed, .period = a->length});
    }
    /* The halved axis is the last, and a stable sort keeps it after its equals. */
    job->halved = -1;
    if (halved_axis(t->problem)) {
        for (int32_t i = 0; i < job->rank; i++)
            job->halved += !lies_inside(&job->axes[job->rank - 1], &job->axes[i], NULL);
    }
    tk_sort(job->axes, job->rank, sizeof *job->axes, lies_inside, NULL);
}

/* Plain bins are moved whole, so their dtype and alignment must be the kernel's own. */
static void share_out_rows(const transform *t, const tk_array *dst, const tk_array *src,
                           tk_spectral_job *job) {
    const tk_spectral_axis *row = job->axes;
    const int64_t width = tk_width(dst->dtype), sector = TK_SECTOR_BYTES / width;
    assert(row->length > 0);
    job->span = tk_min(tk_max(tk_ceil_div(row->length, TK_SPECTRAL_ITEMS), sector), row->length);
    job->span_reciprocal = tk_reciprocal_of(job->span);
    job->threads = job->threads / row->length * job->span;
    const uintptr_t misalignments =
        tk_low_bits(t->call, dst->first) | tk_low_bits(t->call, src->first);
    if (dst->dtype != src->dtype || tk_is_half(dst->dtype) ||
        tk_is_double(dst->dtype) != t->problem->is_double || misalignments % (uintptr_t)width ||
        job->symmetry == TK_HERMITIAN_FROM_WHOLE)
        return;
    job->plain_begin = job->halved == 0;
    job->plain_end = tk_min(tk_min(row->kept, row->given), row->length);
    if (job->halved == 0)
        job->plain_end = tk_min(job->plain_end, (row->period + 1) / 2);
}

/* cuFFT's r2c has only the forward sign, and its c2r only the inverse: the other is the conjugate.
 * Its c2r can give garbage for an input that is not Hermitian, which ours promises to take. */
static tensork_status adjust(const transform *t, int side, const tk_array *operand) {
    const tk_fft_problem *problem = t->problem;
    const tk_array *dst = side == SRC ? &t->arrays[SRC] : operand,
                   *src = side == SRC ? operand : &t->arrays[DST];
    const bool is_half_spectrum =
        problem->kind == (side == SRC ? TENSORK_FFT_C2R : TENSORK_FFT_R2C);
    tk_spectral_job job = {.scale = side == (t->is_staged[SRC] ? SRC : DST) ? problem->scale : 1,
                           .dc_nyquist_weight = is_half_spectrum ? problem->dc_nyquist_weight : 1,
                           .conjugates = is_half_spectrum && t->kind != TENSORK_FFT_C2C &&
                                         problem->sign == (side == SRC ? -1 : 1),
                           .threads = 1};
    if (is_half_spectrum && (side == SRC || problem->is_two_sided))
        job.symmetry =
            side == SRC && problem->is_two_sided ? TK_HERMITIAN_FROM_WHOLE : TK_HERMITIAN_FROM_HALF;
    if (!t->is_staged[side] && job.scale == 1 && job.dc_nyquist_weight == 1 && !job.conjugates)
        return TENSORK_OK;
    describe_axes(t, side, dst, src, &job);
    if (job.symmetry == TK_AS_GIVEN && job.dc_nyquist_weight == 1)
        job.halved = -1; /* so that no bin is special */
    share_out_rows(t, dst, src, &job);
    tk_launch launch = {.job.spectral = job};
    tk_bind_port(&launch, &launch.job.spectral.dst, dst, 0);
    tk_bind_port(&launch, &launch.job.spectral.src, src, 0);
    return tk_add_launch(t->call, &launch, TK_KERNEL_ADJUST + problem->is_double, job.threads);
}

/* ---- The whole ---- */

static void reserve_arrays(transform *t) {
    for (int side = SRC; side <= DST; side++) {
        tk_array *array = &t->arrays[side];
        if (side == DST && t->is_staged[SRC] && t->is_staged[DST] && t->kind == TENSORK_FFT_C2C)
            array->first = t->arrays[SRC].first;
        else if (t->is_staged[side])
            array->first = tk_core()->reserve(t->call, t->counts[side] * tk_width(array->dtype));
    }
}

tensork_status tk_cuda_add_fft(tk_call *call, const tk_fft_problem *problem, const tk_array *in,
                               const tk_array *out) {
    transform t = {.call = call, .problem = problem};
    list_axes(&t, in);
    shape_array(&t, SRC, in->rank);
    shape_array(&t, DST, in->rank);
    if (tk_max(t.counts[SRC], t.counts[DST]) > TK_LONGEST_LINE)
        return TK_CORE_FAIL(TENSORK_ERR_MEMORY, call->function,
                            "cannot allocate an array of shape %s",
                            tk_core()->show_shape(in->rank, t.lengths).text);
    TK_TRY(choose_passes(&t, (const tk_array *[]){in, out}));
    reserve_arrays(&t);
    TK_TRY(adjust(&t, SRC, in));
    for (int32_t i = 0; i < t.npasses; i++)
        TK_TRY(add_pass(&t, &t.passes[t.kind == TENSORK_FFT_C2R ? t.npasses - 1 - i : i]));
    return adjust(&t, DST, out);
}
