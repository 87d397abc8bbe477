#include "fft/schedule.h"

#include "os/sort.h"

enum {
    LARGEST_ITEM_BYTES = 2 * TK_MIB,
    SMALL_ITEM_BYTES = 128 * TK_KIB,
    CHUNK_BYTES = 16 * TK_KIB, /* smaller items are taken several at a time */
    PADDED_BYTES = 4 * TK_CACHE_LINE,
    PADDED_BYTES_IF_SHARED = 16 * TK_CACHE_LINE, /* it is large, so it may grow by only 6% */
    COST_PER_BYTE = 2                            /* of a transform, relative to a copy */
};

/* No more fits in memory, and below this no offset in the work array overflows. */
static const int64_t largest_work_bytes = INT64_C(1) << 56;

/* What is known while a schedule is worked out. */
typedef struct draft {
    tk_call *call;
    tk_schedule *schedule;
    const tk_fft_problem *problem;
    tk_array arrays[TK_FFT_ARRAYS];
    int32_t work; /* the index in `arrays` of the one that holds the results between passes */
    int32_t rank, workers;
    bool is_cold; /* too large to be found in the cache */
    tk_fft_axis order[TENSORK_MAX_RANK];
    int32_t by_stride[TENSORK_MAX_RANK]; /* the axes, innermost first */
    int64_t largest[TENSORK_MAX_RANK];   /* the shape that holds every intermediate result */
    int64_t work_strides[TENSORK_MAX_RANK];
} draft;

/* How a phase cuts the array. */
typedef struct cut {
    int32_t begin, end;  /* the range of passes that the phase has */
    uint32_t outer_axes; /* a bit for each axis that tells the phase's items apart */
    int32_t chunk_axis;  /* the innermost of them */
    int64_t chunk;       /* the items in one */
    int64_t items, item_bytes;
} cut;

/* ---- The order of the passes ---- */

static bool has_smaller_step(const void *a, const void *b, const void *array) {
    return tk_abs(tk_step(array, *(const int32_t *)a)) <
           tk_abs(tk_step(array, *(const int32_t *)b));
}

/* The passes follow the layout of the array in which most of them will work. */
static void sort_axes(draft *d) {
    const bool works_in_input = d->problem->kind == TENSORK_FFT_C2R && d->problem->may_spoil_input;
    for (int32_t i = 0; i < d->rank; i++)
        d->by_stride[i] = d->rank - 1 - i;
    tk_sort(d->by_stride, d->rank, sizeof *d->by_stride, has_smaller_step,
            &d->arrays[works_in_input ? TK_FFT_IN : TK_FFT_OUT]);
}

/* The real side meets the halved axis. The others go from the inside out, or for C2R the reverse,
 * which keeps the passes that can form a phase together. */
static void order_passes(draft *d) {
    const tk_fft_problem *problem = d->problem;
    const int32_t last = problem->naxes - 1,
                  free_axes = problem->naxes - (problem->kind != TENSORK_FFT_C2C);
    const bool backward = problem->kind == TENSORK_FFT_C2R;
    int32_t ordered = problem->naxes - free_axes;
    d->order[backward ? last : 0] = problem->axes[last];
    for (int32_t i = 0; i < d->rank; i++) {
        for (int32_t listed = 0; listed < free_axes; listed++) {
            if (problem->axes[listed].axis == d->by_stride[i]) {
                d->order[backward ? last - ordered : ordered] = problem->axes[listed];
                ordered++;
            }
        }
        d->largest[i] = d->arrays[TK_FFT_OUT].dims[i];
    }
    assert(ordered == problem->naxes);
    for (int32_t pass = 0; pass <= last; pass++) {
        const tk_fft_axis *axis = &d->order[pass];
        d->largest[axis->axis] =
            tk_max(pass > 0 ? axis->in_length : 1, pass < last ? axis->out_length : 1);
    }
}

/* The shape that a pass reads; one past the last gives the shape of the result. */
static void shape_before(const draft *d, int32_t pass, int64_t *dims) {
    for (int32_t axis = 0; axis < d->rank; axis++)
        dims[axis] = d->arrays[TK_FFT_OUT].dims[axis];
    for (int32_t i = 0; i < d->problem->naxes; i++)
        dims[d->order[i].axis] = i < pass ? d->order[i].out_length : d->order[i].in_length;
}

/* ---- Phases ---- */

static cut cut_for(const draft *d, int32_t begin, int32_t end) {
    cut c = {
        .begin = begin, .end = end, .items = 1, .item_bytes = tk_width(tk_work_dtype(d->problem))};
    uint32_t pending = 0;
    for (int32_t pass = begin; pass < end; pass++)
        pending |= 1U << d->order[pass].axis;
    int64_t dims[TENSORK_MAX_RANK];
    shape_before(d, begin, dims);
    for (int32_t i = 0; i < d->rank; i++) {
        const int32_t axis = d->by_stride[i];
        if (pending != 0) {
            c.item_bytes = tk_size_mul(c.item_bytes, d->largest[axis]);
        } else if (dims[axis] > 1) {
            c.chunk_axis = c.outer_axes ? c.chunk_axis : axis;
            c.outer_axes |= 1U << axis;
            c.items = tk_size_mul(c.items, dims[axis]);
        }
        pending &= ~(1U << axis);
    }
    assert(c.item_bytes > 0);
    c.chunk = c.outer_axes ? tk_clamp(CHUNK_BYTES / c.item_bytes, 1, dims[c.chunk_axis]) : 1;
    return c;
}

static cut longest_phase_from(const draft *d, int32_t begin) {
    for (int32_t end = d->problem->naxes; end > begin + 1; end--) {
        const cut c = cut_for(d, begin, end);
        if (c.item_bytes <= LARGEST_ITEM_BYTES && c.items >= 2 * c.chunk * d->workers)
            return c;
    }
    return (cut){.begin = begin, .end = begin + 1};
}

static void restrict_to_chunk(const draft *d, const cut *c, int64_t chunk, int64_t *dims) {
    for (int32_t axis = 0; axis < d->rank; axis++)
        if (c->outer_axes >> axis & 1)
            dims[axis] = axis == c->chunk_axis ? chunk : 1;
}

/* ---- The work array ---- */

static bool can_be_work_array(const draft *d, int32_t operand) {
    const tk_array *array = &d->arrays[operand];
    bool has_room = array->dtype == tk_work_dtype(d->problem);
    for (int32_t axis = 0; axis < d->rank; axis++)
        has_room &= d->largest[axis] <= array->dims[axis];
    return has_room;
}

/* Such a work array costs nothing, and its rows are aligned where the output's may not be. */
static bool stays_in_cache(const draft *d, const cut *first_phase) {
    return first_phase->outer_axes && first_phase->end == d->problem->naxes &&
           first_phase->item_bytes <= SMALL_ITEM_BYTES;
}

/* Long rows are padded, so that vectors of columns are aligned. */
static void lay_out_work_array(draft *d, const cut *first_phase) {
    const int64_t width = tk_width(tk_work_dtype(d->problem));
    const bool is_private = first_phase->end == d->problem->naxes;
    int64_t dims[TENSORK_MAX_RANK], bytes = width;
    memcpy(dims, d->largest, (size_t)d->rank * sizeof *dims);
    if (is_private)
        restrict_to_chunk(d, first_phase, first_phase->chunk, dims);
    for (const int32_t *axis = d->by_stride; axis < d->by_stride + d->rank; axis++) {
        d->work_strides[*axis] = bytes / width;
        bytes = tk_size_mul(bytes, dims[*axis]);
        if (dims[*axis] > 1 && bytes > (is_private ? PADDED_BYTES : PADDED_BYTES_IF_SHARED))
            bytes = tk_padded_pitch(bytes);
    }
    bytes = tk_aligned_size(bytes);
    d->schedule->private_work_bytes = is_private ? bytes : 0;
    d->schedule->work_bytes = is_private ? bytes * d->workers : bytes;
    d->arrays[TK_FFT_WORK] =
        (tk_array){tk_fixed(NULL), d->largest, d->work_strides, d->rank, tk_work_dtype(d->problem)};
}

static void choose_work_array(draft *d, const cut *first_phase) {
    const bool wants_own = stays_in_cache(d, first_phase);
    d->work = d->problem->naxes == 1 || (!wants_own && can_be_work_array(d, TK_FFT_OUT))
                  ? TK_FFT_OUT
              : !wants_own && d->problem->may_spoil_input && can_be_work_array(d, TK_FFT_IN)
                  ? TK_FFT_IN
                  : TK_FFT_WORK;
    if (d->work == TK_FFT_WORK)
        lay_out_work_array(d, first_phase);
}

/* ---- Passes ---- */

static int32_t source_of(const draft *d, int32_t pass) {
    return pass == 0 ? TK_FFT_IN : d->work;
}

static int32_t target_of(const draft *d, int32_t pass) {
    return pass == d->problem->naxes - 1 ? TK_FFT_OUT : d->work;
}

static tensork_status plan_passes(const draft *d, const cut *c, int64_t chunk, tk_phase *phase,
                                  const tk_pass **link) {
    for (int32_t i = c->begin; i < c->end; i++) {
        tk_pass pass = {.source = source_of(d, i), .target = target_of(d, i)};
        int64_t src_dims[TENSORK_MAX_RANK], dst_dims[TENSORK_MAX_RANK];
        tk_array src = d->arrays[pass.source], dst = d->arrays[pass.target];
        shape_before(d, i, src_dims);
        shape_before(d, i + 1, dst_dims);
        restrict_to_chunk(d, c, chunk, src_dims);
        restrict_to_chunk(d, c, chunk, dst_dims);
        src.dims = src_dims;
        dst.dims = dst_dims;
        TK_TRY(tk_pass_plan(d->call, &pass, d->problem, &d->order[i], &src, &dst,
                            c->outer_axes ? 1 : d->workers,
                            d->is_cold && phase->chunk_bytes[0] == 0));
        phase->worker_bytes = tk_max(phase->worker_bytes, tk_pass_bytes(&pass));
        tk_pass *kept = tk_plan_copy(d->call, &pass, tk_nest_end(&pass.lines) - (char *)&pass);
        if (!kept)
            return TENSORK_ERR_MEMORY;
        *link = kept;
        link = &kept->next;
    }
    return TENSORK_OK;
}

/* A chunk's bytes in an array, if they are one run of memory or nearly so. Otherwise 0. */
static int64_t bytes_to_fetch(const draft *d, const cut *c, int array, int32_t pass) {
    const tk_array *whole = &d->arrays[array];
    int64_t dims[TENSORK_MAX_RANK], before = 0, after = 0;
    shape_before(d, pass, dims);
    restrict_to_chunk(d, c, c->chunk, dims);
    const bool is_one_run = tk_reach(d->rank, dims, whole->strides, &before, &after) &&
                            before == 0 && after < 2 * tk_count(d->rank, dims);
    return is_one_run ? (after + 1) * tk_width(whole->dtype) : 0;
}

static tensork_status plan_phase(const draft *d, const cut *c, tk_phase *phase) {
    int64_t dims[TENSORK_MAX_RANK];
    shape_before(d, c->begin, dims);
    const int64_t short_chunk = c->outer_axes ? dims[c->chunk_axis] % c->chunk : 0;
    *phase = (tk_phase){.source = source_of(d, c->begin),
                        .target = target_of(d, c->end - 1),
                        .chunks = {.operands = TK_FFT_ARRAYS},
                        .workers = c->outer_axes ? d->workers : 1};
    for (const int32_t *axis = d->by_stride; axis < d->by_stride + d->rank; axis++) {
        if (!(c->outer_axes >> *axis & 1))
            continue;
        const int64_t chunk = *axis == c->chunk_axis ? c->chunk : 1;
        tk_axis *outer = &phase->chunks.axes[phase->chunks.rank++];
        outer->length = tk_ceil_div(dims[*axis], chunk);
        for (int array = 0; array < TK_FFT_ARRAYS; array++)
            outer->step[array] = tk_step(&d->arrays[array], *axis) * chunk;
    }
    if (c->outer_axes && d->is_cold && c->chunk * c->item_bytes <= TK_LARGEST_LOOKAHEAD / 2) {
        phase->chunk_bytes[0] = bytes_to_fetch(d, c, phase->source, c->begin);
        phase->chunk_bytes[1] = bytes_to_fetch(d, c, phase->target, c->end);
    }
    TK_TRY(plan_passes(d, c, c->chunk, phase, &phase->passes));
    return short_chunk > 0 ? plan_passes(d, c, short_chunk, phase, &phase->short_passes)
                           : TENSORK_OK;
}

static tensork_status plan_phases(draft *d) {
    tk_schedule *schedule = d->schedule;
    const tk_phase **link = &schedule->phases;
    for (int32_t begin = 0; begin < d->problem->naxes;) {
        const cut c = longest_phase_from(d, begin);
        if (begin == 0)
            choose_work_array(d, &c);
        if (schedule->work_bytes > largest_work_bytes)
            return TK_FAIL(TENSORK_ERR_MEMORY, d->call->function,
                           "cannot allocate a work array of shape %s",
                           tk_show_shape(d->rank, d->largest).text);
        tk_phase phase;
        TK_TRY(plan_phase(d, &c, &phase));
        tk_phase *kept = tk_plan_copy(d->call, &phase, tk_nest_end(&phase.chunks) - (char *)&phase);
        if (!kept)
            return TENSORK_ERR_MEMORY;
        *link = kept;
        link = &kept->next;
        schedule->scratch_bytes = tk_max(schedule->scratch_bytes,
                                         schedule->work_bytes + phase.workers * phase.worker_bytes);
        begin = c.end;
    }
    return TENSORK_OK;
}

tensork_status tk_plan_schedule(tk_call *call, tk_schedule *schedule, const tk_fft_problem *problem,
                                const tk_array *in, const tk_array *out, int32_t most_workers) {
    const int64_t elements = tk_max(tk_count(in->rank, in->dims), tk_count(out->rank, out->dims)),
                  cost = tk_size_mul(elements, COST_PER_BYTE * tk_width(tk_work_dtype(problem)));
    *schedule = (tk_schedule){0};
    draft d = {.call = call,
               .schedule = schedule,
               .problem = problem,
               .arrays = {*in, *out, *out},
               .rank = out->rank,
               .workers = (int32_t)tk_min(most_workers, tk_workers_for(call->machine, cost)),
               .is_cold = tk_should_prefetch(&call->machine->caches,
                                             tk_size_mul(elements, tk_width(out->dtype)))};
    sort_axes(&d);
    order_passes(&d);
    return plan_phases(&d);
}
