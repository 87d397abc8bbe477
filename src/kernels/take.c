/* tensork_take and its gradient. Each checks every index before it writes. */
#include "call/call.h"
#include "core/parallel.h"
#include "simd/reduce/two_sum.h"

#include <tensork/copy.h>

#include <inttypes.h>

enum { IN, INDICES, OUT };
enum {
    LISTED_INDICES = 1024,
    LONG_LINE = 256,
    CHECKED_TOGETHER = 32,
    TASK_BYTES = 32 * TK_KIB,
    FEWEST_LINES = 8,
    WIDEST_GATHERED = 2 * TK_CACHE_LINE
};

/* ---- Indices ---- */

typedef struct index_list {
    tk_location first;
    int64_t count, step;
    int64_t limit; /* the length of the axis that they index */
    bool is_wide;
    const char *function; /* for a message */
} index_list;

TK_INLINE int64_t index_at(const index_list *list, const char *first, int64_t i) {
    const char *at = first + i * list->step;
    return list->is_wide ? *(const int64_t *)at : *(const int32_t *)at;
}

TK_INLINE int64_t position_at(const index_list *list, const char *first, int64_t i) {
    const int64_t index = index_at(list, first, i);
    return index < 0 ? index + list->limit : index;
}

/* Whether the indices are adjacent, in range and not negative. It has no branch on them, so that
 * it is vectorised: either term has its top bit set for any other index. */
TK_INLINE bool are_plain(index_list list, const char *first, bool is_wide) {
    const int64_t width = is_wide ? sizeof(int64_t) : sizeof(int32_t);
    if (list.step != width || list.count < CHECKED_TOGETHER)
        return false;
    list.is_wide = is_wide;
    list.step = width;
    uint64_t bits = 0;
    for (int64_t next = 0; next < list.count; next += CHECKED_TOGETHER) {
        const char *some = first + tk_min(next, list.count - CHECKED_TOGETHER) * width;
        for (int64_t at = 0; at < CHECKED_TOGETHER * width; at += TK_CACHE_LINE)
            tk_prefetch_far((uintptr_t)(some + at) + TK_FAR_FETCH_BYTES);
        for (int64_t i = 0; i < CHECKED_TOGETHER; i++) {
            const uint64_t index = (uint64_t)index_at(&list, some, i);
            bits |= index | ((uint64_t)list.limit - 1 - index);
        }
    }
    return bits >> 63 == 0;
}

static tensork_status check_indices(index_list list, const char *first, bool *plain) {
    *plain = list.is_wide ? are_plain(list, first, true) : are_plain(list, first, false);
    for (int64_t i = *plain ? list.count : 0; i < list.count; i++)
        if ((uint64_t)index_at(&list, first, i) + (uint64_t)list.limit >= 2 * (uint64_t)list.limit)
            return TK_FAIL(TENSORK_ERR_ARGUMENT, list.function,
                           "indices[%" PRId64 "] is %" PRId64 ", expected at least %" PRId64
                           " and below %" PRId64,
                           i, index_at(&list, first, i), -list.limit, list.limit);
    return TENSORK_OK;
}

typedef struct checking {
    tk_action action;
    index_list list;
} checking;

static tensork_status run_check(const tk_action *action, const tk_bindings *bindings) {
    const index_list *list = &((const checking *)action)->list;
    return check_indices(*list, tk_address(bindings, list->first), &(bool){false});
}

static void describe_check(const tk_action *action, tk_text *text) {
    tk_print(text, "check of %" PRId64 " indices", ((const checking *)action)->list.count);
}

static tensork_status add_check(tk_call *call, index_list list) {
    const checking check = {{.run = run_check, .describe = describe_check}, list};
    return tk_add_action(call, &check.action, sizeof check);
}

/* `whole` is the operand that is indexed. */
static tensork_status begin_plan(tk_call *call, int32_t whole, int32_t *axis, index_list *list) {
    const tk_array *indexed = &call->arrays[whole], *indices = &call->arrays[INDICES];
    *axis = *(const int32_t *)call->arguments;
    TK_TRY(tk_check_axis(call->function, "axis", indexed->rank, axis, &(uint32_t){0}));
    if (indices->dtype != TENSORK_INT32 && indices->dtype != TENSORK_INT64)
        return tk_fail_dtype(call, INDICES, "int32 or int64");
    if (call->arrays[OUT].dtype != call->arrays[IN].dtype)
        return tk_fail_dtype(call, OUT, tensork_dtype_name(call->arrays[IN].dtype));
    TK_TRY(tk_expect_shape(call, INDICES, 1, &call->extents[INDICES].count));
    tk_shaped taken;
    tk_shape_like(&taken, indexed);
    taken.dims[*axis] = indices->dims[0];
    TK_TRY(tk_expect_shape(call, whole == IN ? OUT : IN, indexed->rank, taken.dims));
    TK_TRY(tk_isolate(call, TK_ANY_ORDER));
    *list = (index_list){indices->first,
                         indices->dims[0],
                         tk_step(indices, 0),
                         indexed->dims[*axis],
                         indices->dtype == TENSORK_INT64,
                         call->function};
    return TENSORK_OK;
}

/* ---- Taking. A task is some of the indices, for some lines along the next axis. ---- */

typedef struct taking {
    tk_action action;
    tk_location dst, src;
    index_list list;
    tk_axis along; /* of the indices */
    int64_t width; /* of what is adjacent on both sides, and so is one element here */
    int64_t task_indices, task_lines;
    int64_t fetched_bytes; /* of a source line, before its elements are picked */
    int32_t workers;
    bool is_line_by_line;
    tk_nest others; /* last, so that only its axes in use are kept */
} taking;

typedef struct take_job {
    const taking *self;
    const tk_move_kernels *kernels;
    char *dst;
    const char *src, *indices;
    bool lists_offsets;
} take_job;

/* Where each plain index serves one small element, listing offsets would double the work. */
TK_INLINE void take_elements(const take_job *job, char *restrict dst, const char *src,
                             int64_t first, int64_t count, size_t width, bool is_wide) {
    index_list list = job->self->list;
    list.is_wide = is_wide;
    list.step = is_wide ? sizeof(int64_t) : sizeof(int32_t);
    const int64_t step = job->self->along.step[TK_SRC];
    const char *indices = job->indices + first * list.step;
    TK_UNROLL_BY_4
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + (size_t)i * width, src + index_at(&list, indices, i) * step, width);
}

TK_INLINE void take_of_width(const take_job *job, char *dst, const char *src, int64_t first,
                             int64_t count, size_t width) {
    if (job->self->list.is_wide)
        take_elements(job, dst, src, first, count, width, true);
    else
        take_elements(job, dst, src, first, count, width, false);
}

static void take_line(const take_job *job, char *dst, const char *src, int64_t first,
                      int64_t count) {
    switch (job->self->width) {
    case 1: take_of_width(job, dst, src, first, count, 1); break;
    case 2: take_of_width(job, dst, src, first, count, 2); break;
    case 4: take_of_width(job, dst, src, first, count, 4); break;
    default: take_of_width(job, dst, src, first, count, 8);
    }
}

static void take_lines(const take_job *job, char *dst, const char *src, const ptrdiff_t *offsets,
                       int64_t count, int64_t lines) {
    const taking *self = job->self;
    const int64_t *steps = self->others.axes->step, width = self->width;
    if (self->along.step[TK_DST] == width && width <= WIDEST_GATHERED) {
        job->kernels->gather(&(tk_gather){dst, steps[TK_DST], src, offsets, steps[TK_SRC], count,
                                          lines, .width = width});
        return;
    }
    for (int64_t i = 0; i < count; i++, dst += i < count ? self->along.step[TK_DST] : 0) {
        tk_prefetch(src + offsets[tk_min(i + 2, count - 1)], tk_min(width, 2 * TK_CACHE_LINE));
        if (lines == 1 && width > WIDEST_GATHERED)
            memcpy(dst, src + offsets[i], (size_t)width);
        else
            job->kernels->copy_strided(dst, steps[TK_DST], src + offsets[i], steps[TK_SRC], lines,
                                       width);
    }
}

static void run_tasks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const take_job *job = arg;
    const taking *self = job->self;
    const index_list list = self->list;
    const tk_axis *lines = self->others.axes;
    const int64_t parts = tk_ceil_div(list.count, self->task_indices),
                  bands = tk_ceil_div(lines->length, self->task_lines),
                  step = self->along.step[TK_SRC];
    assert(parts > 0 && bands > 0);
    ptrdiff_t offsets[LISTED_INDICES];
    for (int64_t task = begin; task < end; task++) {
        const int64_t first = task % parts * self->task_indices,
                      line = task / parts % bands * self->task_lines,
                      count = tk_min(self->task_indices, list.count - first);
        assert(count > 0);
        for (int64_t i = 0; job->lists_offsets && (parts > 1 || task == begin) && i < count; i++)
            offsets[i] = (ptrdiff_t)(position_at(&list, job->indices, first + i) * step);
        tk_cursor outer;
        tk_cursor_start(&outer, &self->others, 1, task / parts / bands);
        char *dst = job->dst + outer.offset[TK_DST] + line * lines->step[TK_DST] +
                    first * self->along.step[TK_DST];
        const char *src = job->src + outer.offset[TK_SRC] + line * lines->step[TK_SRC];
        if (first == 0)
            tk_prefetch(src, self->fetched_bytes);
        if (job->lists_offsets)
            take_lines(job, dst, src, offsets, count,
                       tk_min(self->task_lines, lines->length - line));
        else
            take_line(job, dst, src, first, count);
    }
}

static tensork_status run_take(const tk_action *action, const tk_bindings *bindings) {
    const taking *self = (const taking *)action;
    const char *indices = tk_address(bindings, self->list.first);
    bool plain = false;
    TK_TRY(check_indices(self->list, indices, &plain));
    take_job job = {self,
                    bindings->machine->simd->move,
                    tk_address(bindings, self->dst),
                    tk_address(bindings, self->src),
                    indices,
                    !plain || !self->is_line_by_line};
    tk_parallel_for(bindings->machine, self->workers,
                    tk_ceil_div(self->list.count, self->task_indices) *
                        tk_ceil_div(self->others.axes->length, self->task_lines) *
                        tk_nest_count(&self->others, 1),
                    run_tasks, &job);
    return TENSORK_OK;
}

static void describe_take(const tk_action *action, tk_text *text) {
    const taking *self = (const taking *)action;
    tk_print(text, "gathering by %" PRId64 " indices, in pieces of %" PRId64 " bytes",
             self->list.count, self->width);
}

static tensork_status plan_take(tk_call *call) {
    taking self = {.action = {.run = run_take, .describe = describe_take}};
    int32_t axis = 0;
    TK_TRY(begin_plan(call, IN, &axis, &self.list));
    const tk_array *x = &call->arrays[IN], *out = &call->arrays[OUT];
    if (tk_count(out->rank, out->dims) == 0 || self.list.limit == 0)
        return add_check(call, self.list);
    tk_shaped line;
    tk_shape_like(&line, out);
    line.dims[axis] = 1;
    tk_nest *others = &self.others;
    tk_nest_init(others, out->rank, line.dims, 2, (const tk_array *[]){out, x});
    tk_nest_simplify(others, TK_DST);
    self.dst = tk_past(out->first, others->origin[TK_DST]);
    self.src = tk_past(x->first, others->origin[TK_SRC]);
    self.along = (tk_axis){self.list.count, {tk_step(out, axis), tk_step(x, axis)}};
    self.width = tk_width(out->dtype);
    if (others->rank > 0 && others->axes->step[TK_DST] == self.width &&
        others->axes->step[TK_SRC] == self.width)
        self.width *= tk_nest_remove_axis(others, 0).length;
    if (others->rank == 0)
        tk_nest_insert_axis(others, 0);
    const int64_t elements = tk_max(TASK_BYTES / self.width, FEWEST_LINES);
    self.task_indices = tk_min(tk_min(self.list.count, LISTED_INDICES), elements);
    self.task_lines =
        tk_max(elements / self.task_indices, self.width < TK_CACHE_LINE ? FEWEST_LINES : 1);
    self.is_line_by_line = 8 % self.width == 0 && self.along.step[TK_DST] == self.width &&
                           self.list.count >= LONG_LINE;
    if (self.is_line_by_line) {
        self.task_lines = 1;
        /* A line that is mostly needed comes from memory faster in order than at random. */
        const int64_t line_bytes = tk_max(self.list.limit * self.along.step[TK_SRC], 0);
        if (line_bytes <= call->machine->caches.private_bytes &&
            line_bytes / TK_CACHE_LINE <= self.list.count)
            self.fetched_bytes = line_bytes;
    }
    self.workers = tk_workers_for(call->machine, tk_stored_bytes(out));
    return tk_add_action(call, &self.action, tk_nest_end(others) - (char *)&self);
}

tensork_status tensork_take(tensork_context *ctx, const tensork_tensor *x, int32_t axis,
                            const tensork_tensor *indices, const tensork_tensor *out) {
    static const tk_operands operands = {
        2, 3, {{"x", TK_INPUT}, {"indices", TK_INPUT}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_take, sizeof axis,
                                     .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, indices, out), &axis, NULL);
}

/* ---- The gradient. Terms and sums are dense: items, of lines along the axis, of reals. ---- */

enum { TASK_REALS = 512 };

typedef struct scattering {
    tk_action action;
    tk_location terms, sums, errors;
    index_list list;
    int64_t items, reals;
    int32_t workers;
    bool is_double; /* then the terms are added with compensation */
} scattering;

typedef struct scatter_job {
    const scattering *self;
    const char *terms, *indices;
    double *sums, *errors;
} scatter_job;

static void scatter_part(const scatter_job *job, int64_t item, int64_t first, int64_t count) {
    const scattering self = *job->self;
    const int64_t start = item * self.list.limit * self.reals + first;
    for (int64_t i = 0; i < self.list.count; i++) {
        const int64_t from = (item * self.list.count + i) * self.reals + first,
                      to = start + position_at(&self.list, job->indices, i) * self.reals;
        for (int64_t k = 0; !self.is_double && k < count; k++)
            job->sums[to + k] += ((const float *)job->terms)[from + k];
        for (int64_t k = 0; self.is_double && k < count; k++)
            tk_two_sum(&job->sums[to + k], &job->errors[to + k],
                       ((const double *)job->terms)[from + k]);
    }
    for (int64_t line = 0; self.is_double && line < self.list.limit; line++)
        for (int64_t at = start + line * self.reals, end = at + count; at < end; at++)
            job->sums[at] = tk_two_sum_result(job->sums[at], job->errors[at]);
}

static void scatter_parts(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const scatter_job *job = arg;
    const int64_t reals = job->self->reals, parts = tk_ceil_div(reals, TASK_REALS);
    assert(parts > 0);
    for (int64_t task = begin; task < end; task++)
        scatter_part(job, task / parts, task % parts * TASK_REALS,
                     tk_min(TASK_REALS, reals - task % parts * TASK_REALS));
}

static tensork_status run_scatter(const tk_action *action, const tk_bindings *bindings) {
    const scattering *self = (const scattering *)action;
    scatter_job job = {
        self, tk_address(bindings, self->terms), tk_address(bindings, self->list.first),
        (double *)tk_address(bindings, self->sums), (double *)tk_address(bindings, self->errors)};
    tk_parallel_for(bindings->machine, self->workers,
                    self->items * tk_ceil_div(self->reals, TASK_REALS), scatter_parts, &job);
    return TENSORK_OK;
}

static void describe_scatter(const tk_action *action, tk_text *text) {
    tk_print(text, "sums by %" PRId64 " indices", ((const scattering *)action)->list.count);
}

static tensork_status plan_take_grad(tk_call *call) {
    const tk_array *dout = &call->arrays[IN], *dx = &call->arrays[OUT];
    if (!tk_is_floating(dout->dtype))
        return tk_fail_dtype(call, IN, "a real or complex floating dtype");
    scattering self = {.action = {.run = run_scatter, .describe = describe_scatter},
                       .is_double = tk_is_double(dout->dtype)};
    int32_t axis = 0;
    TK_TRY(begin_plan(call, OUT, &axis, &self.list));
    TK_TRY(add_check(call, self.list));
    if (call->extents[IN].count == 0 || call->extents[OUT].count == 0)
        return tk_add_zeros(call, dx);
    const bool is_complex = tk_is_complex(dx->dtype);
    tk_shaped terms, sums, errors;
    if (call->extents[IN].is_dense && !tk_is_half(dout->dtype))
        terms.array = *dout;
    else
        TK_TRY(tk_add_move(
            call,
            tk_reserve_like(call, &terms, dout, tk_floating_dtype(self.is_double, is_complex)),
            dout));
    TK_TRY(
        tk_add_zeros(call, tk_reserve_like(call, &sums, dx, tk_floating_dtype(true, is_complex))));
    self.terms = terms.array.first;
    self.sums = self.errors = sums.array.first;
    if (self.is_double) {
        TK_TRY(tk_add_zeros(call, tk_reserve_like(call, &errors, dx, sums.array.dtype)));
        self.errors = errors.array.first;
    }
    self.items = tk_count(axis, dx->dims);
    self.reals = sums.strides[axis] << is_complex;
    self.workers = tk_workers_for(call->machine, tk_stored_bytes(&terms.array));
    TK_TRY(tk_add_action(call, &self.action, sizeof self));
    return tk_add_move(call, dx, &sums.array);
}

tensork_status tensork_take_grad(tensork_context *ctx, const tensork_tensor *dout, int32_t axis,
                                 const tensork_tensor *indices, const tensork_tensor *dx) {
    static const tk_operands operands = {
        2, 3, {{"dout", TK_INPUT}, {"indices", TK_INPUT}, {"dx", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_take_grad, sizeof axis,
                                     .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, indices, dx), &axis, NULL);
}
