/* Runs a problem as one pass for each axis: from the input to a work array, in place there, and at
 * last to the output. The work array is the output itself where that has room.
 *
 * Neighbouring passes form a stage if the array falls into items that they can finish one by one
 * while each is in the cache: the planes of a volume, or the images of a batch. */
#include "core/parallel.h"
#include "fft/pass.h"
#include "strided/move.h"

#include <inttypes.h>

enum {
    LARGEST_ITEM_BYTES = 2 * TK_MIB,
    SMALLEST_ITEM_BYTES = 32 * TK_KIB, /* smaller ones are taken several at a time */
    COST_PER_BYTE = 4                  /* of a transform, relative to a copy */
};

/* No line this long fits in memory, and below it no size computed from a length overflows. */
static const int64_t longest_line = INT64_C(1) << 40;

enum { IN, WORK, OUT, ARRAYS };

typedef struct stage {
    int32_t begin, end;   /* passes */
    uint32_t outer_axes;  /* those that tell items apart; 0 if the whole array is one item */
    int32_t chunk_axis;   /* the innermost of them */
    int64_t chunk, items; /* an item covers `chunk` indices of it */
    int32_t workers;      /* that take items; with one item, its passes use them instead */
    int64_t worker_bytes;
} stage;

typedef struct schedule {
    const tensork_context *ctx;
    const tk_fft_problem *problem;
    tk_array arrays[ARRAYS];
    const tk_fft_axis *order[TENSORK_MAX_RANK];
    int32_t by_stride[TENSORK_MAX_RANK]; /* the output's axes, innermost first */
    int64_t largest[TENSORK_MAX_RANK];   /* the shape that holds every intermediate result */
    int64_t work_strides[TENSORK_MAX_RANK];
    int64_t private_work_bytes; /* if not 0, each worker has a work array of one item */
    int32_t workers, stage_count;
    stage stages[TENSORK_MAX_RANK];
    tk_pass *passes;
    char *memory;
} schedule;

static int64_t complex_width(const schedule *s) {
    return tk_width(tk_floating_dtype(s->problem->is_double, true));
}

static int source_of(int32_t pass) {
    return pass == 0 ? IN : WORK;
}

static int target_of(const schedule *s, int32_t pass) {
    return pass == s->problem->naxes - 1 ? OUT : WORK;
}

/* ---- The order of the passes ---- */

static void sort_axes(schedule *s) {
    const tk_array *out = &s->arrays[OUT];
    for (int32_t sorted = 0; sorted < out->rank; sorted++) {
        const int32_t axis = out->rank - 1 - sorted;
        int32_t place = sorted;
        for (; place > 0 &&
               tk_abs(tk_step(out, s->by_stride[place - 1])) > tk_abs(tk_step(out, axis));
             place--)
            s->by_stride[place] = s->by_stride[place - 1];
        s->by_stride[place] = axis;
    }
}

/* The real side meets the halved axis. The others go from the inside out, or for C2R the reverse,
 * which keeps the passes that can form a stage together. */
static void order_passes(schedule *s) {
    const tk_fft_problem *problem = s->problem;
    const int32_t last = problem->naxes - 1,
                  free_axes = problem->naxes - (problem->kind != TENSORK_FFT_C2C);
    const bool backward = problem->kind == TENSORK_FFT_C2R;
    int32_t placed = problem->naxes - free_axes;
    s->order[backward ? last : 0] = &problem->axes[last];
    for (int32_t i = 0; i < s->arrays[OUT].rank; i++) {
        for (int32_t listed = 0; listed < free_axes; listed++) {
            if (problem->axes[listed].axis == s->by_stride[i]) {
                s->order[backward ? last - placed : placed] = &problem->axes[listed];
                placed++;
            }
        }
        s->largest[i] = s->arrays[OUT].dims[i];
    }
    assert(placed == problem->naxes);
    for (int32_t pass = 0; pass <= last; pass++) {
        const tk_fft_axis *axis = s->order[pass];
        s->largest[axis->axis] =
            tk_max(pass > 0 ? axis->in_length : 1, pass < last ? axis->out_length : 1);
    }
}

/* ---- Stages ---- */

/* The shape that a pass reads; one past the last gives the shape of the result. */
static void shape_before(const schedule *s, int32_t pass, int64_t *dims) {
    for (int32_t axis = 0; axis < s->arrays[OUT].rank; axis++)
        dims[axis] = s->arrays[OUT].dims[axis];
    for (int32_t i = 0; i < s->problem->naxes; i++)
        dims[s->order[i]->axis] = i < pass ? s->order[i]->out_length : s->order[i]->in_length;
}

/* Returns the size of an item, for passes [begin, end) taken together. */
static int64_t find_items(const schedule *s, stage *st) {
    uint32_t pending = 0;
    for (int32_t pass = st->begin; pass < st->end; pass++)
        pending |= 1U << s->order[pass]->axis;
    int64_t dims[TENSORK_MAX_RANK], bytes = complex_width(s);
    shape_before(s, st->begin, dims);
    st->items = st->chunk = 1;
    for (int32_t i = 0; i < s->arrays[OUT].rank; i++) {
        const int32_t axis = s->by_stride[i];
        if (pending != 0) {
            bytes = tk_size_mul(bytes, s->largest[axis]);
        } else if (dims[axis] > 1) {
            st->chunk_axis = st->outer_axes ? st->chunk_axis : axis;
            st->outer_axes |= 1U << axis;
            st->items = tk_size_mul(st->items, dims[axis]);
        }
        pending &= ~(1U << axis);
    }
    if (st->outer_axes) {
        assert(bytes > 0);
        st->chunk = tk_clamp(SMALLEST_ITEM_BYTES / bytes, 1, dims[st->chunk_axis]);
        while (st->chunk > 1 && dims[st->chunk_axis] % st->chunk != 0)
            st->chunk--;
        st->items /= st->chunk;
    }
    return bytes;
}

static void form_stages(schedule *s) {
    s->stage_count = 0;
    for (int32_t begin = 0; begin < s->problem->naxes;) {
        stage best = {.begin = begin, .end = begin + 1, .items = 1, .workers = 1};
        for (int32_t end = begin + 2; end <= s->problem->naxes; end++) {
            stage longer = {.begin = begin, .end = end, .workers = s->workers};
            if (find_items(s, &longer) <= LARGEST_ITEM_BYTES && longer.items >= 2 * s->workers)
                best = longer;
        }
        s->stages[s->stage_count++] = best;
        begin = best.end;
    }
}

static void restrict_to_item(const stage *st, int32_t rank, int64_t *dims) {
    for (int32_t axis = 0; axis < rank; axis++)
        if (st->outer_axes >> axis & 1)
            dims[axis] = axis == st->chunk_axis ? st->chunk : 1;
}

/* ---- Memory and plans ---- */

static tensork_status choose_work_array(tensork_context *ctx, schedule *s) {
    const tk_array *out = &s->arrays[OUT];
    assert(out->rank > 0);
    bool output_serves = tk_is_complex(out->dtype);
    for (int32_t axis = 0; axis < out->rank; axis++)
        output_serves &= s->largest[axis] <= out->dims[axis];
    s->arrays[WORK] = *out;
    s->private_work_bytes = 0;
    if (output_serves || s->problem->naxes == 1)
        return TENSORK_OK;

    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, s->largest, (size_t)out->rank * sizeof *dims);
    const bool is_private = s->stage_count == 1;
    if (is_private)
        restrict_to_item(&s->stages[0], out->rank, dims);
    /* Between a strided pass and a contiguous one, the array is kept transposed. Then both gather,
     * and neither has to scatter, which is slower. */
    const tk_fft_problem *problem = s->problem;
    const bool transposes = !is_private && problem->kind == TENSORK_FFT_C2R &&
                            problem->naxes == 2 && problem->axes[1].axis == s->by_stride[0];
    const int32_t innermost = transposes ? problem->axes[0].axis : s->by_stride[0];
    int64_t count = dims[innermost];
    s->work_strides[innermost] = 1;
    for (const int32_t *axis = s->by_stride; axis < s->by_stride + out->rank; axis++) {
        if (*axis != innermost) {
            s->work_strides[*axis] = count;
            count = tk_size_mul(count, dims[*axis]);
        }
    }
    const int64_t bytes = tk_whole_lines(tk_size_mul(count, complex_width(s)));
    s->private_work_bytes = is_private ? bytes : 0;
    char *first = tk_scratch(ctx, is_private ? bytes * s->workers : bytes);
    s->arrays[WORK] = (tk_array){first, s->largest, s->work_strides, out->rank,
                                 tk_floating_dtype(s->problem->is_double, true)};
    return first ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tensork_status describe_stage(tensork_context *ctx, schedule *s, stage *st) {
    const int32_t rank = s->arrays[OUT].rank;
    st->worker_bytes = 0;
    for (int32_t pass = st->begin; pass < st->end; pass++) {
        int64_t src_dims[TENSORK_MAX_RANK], dst_dims[TENSORK_MAX_RANK];
        tk_array src = s->arrays[source_of(pass)], dst = s->arrays[target_of(s, pass)];
        shape_before(s, pass, src_dims);
        shape_before(s, pass + 1, dst_dims);
        const tk_pass_setting setting = {st->outer_axes ? 1 : s->workers,
                                         tk_count(rank, dst_dims) * tk_width(dst.dtype),
                                         pass == st->end - 1};
        restrict_to_item(st, rank, src_dims);
        restrict_to_item(st, rank, dst_dims);
        src.dims = src_dims;
        dst.dims = dst_dims;
        TK_TRY(tk_pass_describe(ctx, &s->passes[pass], s->problem, s->order[pass], &src, &dst,
                                setting));
        st->worker_bytes = tk_max(st->worker_bytes, s->passes[pass].work_bytes);
    }
    return TENSORK_OK;
}

static tensork_status prepare(tensork_context *ctx, schedule *s) {
    const int32_t passes = s->problem->naxes;
    const tk_array *in = &s->arrays[IN], *out = &s->arrays[OUT];
    const int64_t elements = tk_max(tk_count(in->rank, in->dims), tk_count(out->rank, out->dims));
    s->workers = tk_workers_for(ctx, tk_size_mul(elements, COST_PER_BYTE * complex_width(s) / 2));
    sort_axes(s);
    order_passes(s);
    form_stages(s);

    TK_TRY(choose_work_array(ctx, s));
    s->passes = tk_scratch(ctx, passes * (int64_t)sizeof *s->passes);
    if (!s->passes)
        return TENSORK_ERR_MEMORY;
    int64_t bytes = 0;
    for (stage *st = s->stages; st < s->stages + s->stage_count; st++) {
        TK_TRY(describe_stage(ctx, s, st));
        bytes = tk_max(bytes, st->worker_bytes * st->workers);
    }
    s->memory = tk_scratch(ctx, bytes);
    if (!s->memory)
        return TENSORK_ERR_MEMORY;
    for (int32_t pass = 0; pass < passes; pass++)
        TK_TRY(tk_pass_bind(ctx, &s->passes[pass]));
    return TENSORK_OK;
}

/* ---- Running ---- */

typedef struct stage_job {
    const schedule *s;
    const stage *st;
    tk_nest items;
} stage_job;

static void run_items(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stage_job *job = arg;
    const schedule *s = job->s;
    tk_cursor item;
    tk_cursor_start(&item, &job->items, 0, begin);
    for (; begin < end; begin++, tk_cursor_next(&item)) {
        const int64_t offsets[ARRAYS] = {item.offset[IN],
                                         s->private_work_bytes ? worker * s->private_work_bytes
                                                               : item.offset[WORK],
                                         item.offset[OUT]};
        for (int32_t pass = job->st->begin; pass < job->st->end; pass++)
            tk_pass_run(s->ctx, &s->passes[pass], offsets[source_of(pass)],
                        offsets[target_of(s, pass)], s->memory + worker * job->st->worker_bytes);
    }
}

static void run_stage(const schedule *s, const stage *st) {
    if (!st->outer_axes) {
        tk_pass_run(s->ctx, &s->passes[st->begin], 0, 0, s->memory);
        return;
    }
    stage_job job = {s, st, {.operands = ARRAYS}};
    int64_t dims[TENSORK_MAX_RANK];
    shape_before(s, st->begin, dims);
    for (int32_t i = 0; i < s->arrays[OUT].rank; i++) {
        const int32_t axis = s->by_stride[i];
        if (!(st->outer_axes >> axis & 1))
            continue;
        const int64_t chunk = axis == st->chunk_axis ? st->chunk : 1;
        tk_axis *outer = &job.items.axes[job.items.rank++];
        outer->length = dims[axis] / chunk;
        for (int array = 0; array < ARRAYS; array++)
            outer->step[array] = tk_step(&s->arrays[array], axis) * chunk;
    }
    tk_parallel_for(s->ctx, st->workers, st->items, run_items, &job);
}

/* A gradient is zero wherever the forward transform cropped its input. */
static void zero_the_margins(const schedule *s) {
    for (int32_t i = 0; i < s->problem->naxes; i++) {
        const tk_fft_axis *axis = &s->problem->axes[i];
        tk_array margin = s->arrays[OUT];
        if (axis->out_length == margin.dims[axis->axis])
            continue;
        int64_t dims[TENSORK_MAX_RANK];
        memcpy(dims, margin.dims, (size_t)margin.rank * sizeof *dims);
        dims[axis->axis] -= axis->out_length;
        margin.first += axis->out_length * tk_step(&margin, axis->axis);
        margin.dims = dims;
        tk_fill(s->ctx, &margin, 0);
    }
}

tensork_status tk_fft_run(tensork_context *ctx, const tk_fft_problem *problem, const tk_array *in,
                          const tk_array *out) {
    if (tk_count(in->rank, in->dims) == 0 || tk_count(out->rank, out->dims) == 0) {
        tk_fill(ctx, out, 0);
        return TENSORK_OK;
    }
    for (int32_t i = 0; i < problem->naxes; i++)
        if (problem->axes[i].length > longest_line)
            return TK_FAIL(TENSORK_ERR_MEMORY, ctx->function,
                           "cannot allocate a line of %" PRId64 " elements",
                           problem->axes[i].length);
    schedule s;
    s.ctx = ctx;
    s.problem = problem;
    s.arrays[IN] = *in;
    s.arrays[OUT] = *out;
    const tensork_status status = prepare(ctx, &s);
    if (status == TENSORK_OK) {
        for (int32_t i = 0; i < s.stage_count; i++)
            run_stage(&s, &s.stages[i]);
        zero_the_margins(&s);
    }
    tk_plans_enforce_bounds(ctx);
    return status;
}
