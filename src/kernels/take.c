/* tensork_take and its gradient. Each checks every index before it writes. */
#include "call/call.h"
#include "core/parallel.h"
#include "strided/take/gather.h"
#include "strided/take/scatter.h"

#include <tensork/copy.h>

#include <inttypes.h>

enum { IN, INDICES, OUT };

/* ---- Indices ---- */

typedef struct checking {
    tk_action action;
    tk_location indices;
    tk_indices list;
} checking;

static tensork_status run_check(const tk_action *action, const tk_bindings *bindings) {
    const checking *self = (const checking *)action;
    return tk_check_indices(bindings->machine->simd, &self->list,
                            tk_address(bindings, self->indices), action->function, &(bool){false});
}

static void describe_check(const tk_action *action, tk_text *text) {
    tk_print(text, "check of %" PRId64 " indices", ((const checking *)action)->list.count);
}

static tensork_status add_check(tk_call *call, tk_indices list) {
    const checking check = {
        {.run = run_check, .describe = describe_check}, call->arrays[INDICES].first, list};
    return tk_add_action(call, &check.action, sizeof check);
}

/* `whole` is the operand that is indexed. */
static tensork_status begin_plan(tk_call *call, int32_t whole, int32_t *axis, tk_indices *list) {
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
    *list = (tk_indices){indices->dims[0], tk_step(indices, 0), indexed->dims[*axis],
                         indices->dtype == TENSORK_INT64};
    return TENSORK_OK;
}

/* ---- Taking ---- */

typedef struct taking {
    tk_action action;
    tk_location dst, src, indices;
    tk_gather_plan plan; /* last, so that only its axes in use are kept */
} taking;

static tensork_status run_take(const tk_action *action, const tk_bindings *bindings) {
    const taking *self = (const taking *)action;
    return tk_run_gather(bindings->machine, &self->plan, tk_address(bindings, self->dst),
                         tk_address(bindings, self->src), tk_address(bindings, self->indices),
                         action->function);
}

static void describe_take(const tk_action *action, tk_text *text) {
    const tk_gather_plan *plan = &((const taking *)action)->plan;
    tk_print(text, "gathering by %" PRId64 " indices, in pieces of %" PRId64 " bytes",
             plan->indices.count, plan->width);
}

static tensork_status plan_take(tk_call *call) {
    int32_t axis = 0;
    tk_indices list = {0};
    TK_TRY(begin_plan(call, IN, &axis, &list));
    const tk_array *x = &call->arrays[IN], *out = &call->arrays[OUT];
    if (tk_count(out->rank, out->dims) == 0 || list.limit == 0)
        return add_check(call, list);
    taking self = {{.run = run_take, .describe = describe_take},
                   out->first,
                   x->first,
                   .indices = call->arrays[INDICES].first};
    tk_plan_gather(call->machine, &self.plan, out, x, axis, list);
    return tk_add_action(call, &self.action, tk_nest_end(&self.plan.others) - (char *)&self);
}

tensork_status tensork_take(tensork_context *ctx, const tensork_tensor *x, int32_t axis,
                            const tensork_tensor *indices, const tensork_tensor *out) {
    static const tk_operands operands = {
        2, 3, {{"x", TK_INPUT}, {"indices", TK_INPUT}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_take, sizeof axis,
                                     .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, indices, out), &axis, NULL);
}

/* ---- The gradient ---- */

/* Numbering a row and putting it in place take as long as summing this many reals. */
enum { REALS_PER_NAMED_ROW = 64 };

typedef struct scattering {
    tk_action action;
    tk_location terms, indices, sums;
    tk_scatter_plan plan;
    /* The rest serves if only the rows that are named have sums. */
    bool is_sparse;
    tk_indices list;
    tk_location dx, numbers; /* the positions and the table follow the numbers */
    tk_placing placing;      /* last, so that only its axes in use are kept */
} scattering;

static tensork_status run_scatter(const tk_action *action, const tk_bindings *bindings) {
    const scattering *self = (const scattering *)action;
    char *sums = tk_address(bindings, self->sums);
    const char *terms = tk_address(bindings, self->terms),
               *indices = tk_address(bindings, self->indices);
    if (!self->is_sparse) {
        tk_run_scatter(bindings->machine, &self->plan, (double *)sums, terms, indices);
        return TENSORK_OK;
    }
    int64_t *numbers = (int64_t *)tk_address(bindings, self->numbers),
            *positions = numbers + self->list.count;
    tk_number_rows(&self->list, indices, numbers, positions, positions + self->list.count);
    tk_run_scatter(bindings->machine, &self->plan, (double *)sums, terms, (const char *)numbers);
    tk_place_rows(bindings->machine->simd, &self->placing, tk_address(bindings, self->dx), sums,
                  positions);
    return TENSORK_OK;
}

static void describe_scatter(const tk_action *action, tk_text *text) {
    const scattering *self = (const scattering *)action;
    tk_print(text, "sums by %" PRId64 " indices%s", self->list.count,
             self->is_sparse ? ", for only the rows that they name" : "");
}

static tensork_status plan_sparse_sums(tk_call *call, scattering *self, const tk_array *sums,
                                       int32_t axis) {
    const tk_array *dx = &call->arrays[OUT];
    const int64_t count = self->list.count;
    self->plan.indices = (tk_indices){count, sizeof(int64_t), count, true};
    self->dx = dx->first;
    self->numbers =
        tk_reserve(call, tk_size_mul(2 * count + tk_numbering_room(count), sizeof(int64_t)));
    self->placing = (tk_placing){dx->dtype, sums->dtype,
                                 .along = {count, {tk_step(dx, axis), tk_step(sums, axis)}}};
    tk_shaped row;
    tk_shape_like(&row, dx);
    row.dims[axis] = 1;
    tk_nest_init(&self->placing.others, dx->rank, row.dims, 2, (const tk_array *[]){dx, sums});
    return tk_add_zeros(call, dx);
}

/* For doubles, the sums' errors follow them. */
static tensork_status reserve_sums(tk_call *call, tk_shaped *sums, const tk_array *model,
                                   bool is_double) {
    tk_array *array = tk_shape_like(sums, model);
    array->dtype = tk_floating_dtype(true, tk_is_complex(model->dtype));
    const int64_t count = tk_size_mul(tk_dense_strides(array->rank, sums->dims, sums->strides),
                                      is_double ? 2 : 1),
                  stride = 1;
    array->first = tk_reserve(call, tk_size_mul(count, tk_width(array->dtype)));
    return tk_add_zeros(call, &(tk_array){array->first, &count, &stride, 1, array->dtype});
}

static tensork_status plan_take_grad(tk_call *call) {
    const tk_array *dout = &call->arrays[IN], *dx = &call->arrays[OUT];
    if (!tk_is_floating(dout->dtype))
        return tk_fail_dtype(call, IN, "a real or complex floating dtype");
    scattering self = {.action = {.run = run_scatter, .describe = describe_scatter}};
    int32_t axis = 0;
    TK_TRY(begin_plan(call, OUT, &axis, &self.list));
    TK_TRY(add_check(call, self.list));
    if (call->extents[IN].count == 0 || call->extents[OUT].count == 0)
        return tk_add_zeros(call, dx);
    const bool is_double = tk_is_double(dout->dtype), is_complex = tk_is_complex(dx->dtype);
    tk_shaped terms, sums;
    if (call->extents[IN].is_dense && !tk_is_half(dout->dtype))
        terms.array = *dout;
    else
        TK_TRY(tk_add_move(
            call, tk_reserve_like(call, &terms, dout, tk_floating_dtype(is_double, is_complex)),
            dout));
    self.is_sparse = (call->extents[OUT].count - call->extents[IN].count) / REALS_PER_NAMED_ROW >
                     self.list.count;
    TK_TRY(reserve_sums(call, &sums, self.is_sparse ? dout : dx, is_double));
    self.terms = terms.array.first;
    self.indices = call->arrays[INDICES].first;
    self.sums = sums.array.first;
    self.plan = (tk_scatter_plan){
        self.list, tk_count(axis, dx->dims), sums.strides[axis] * (is_complex ? 2 : 1),
        tk_workers_for(call->machine, tk_stored_bytes(&terms.array)), is_double};
    if (self.is_sparse)
        TK_TRY(plan_sparse_sums(call, &self, &sums.array, axis));
    TK_TRY(tk_add_action(call, &self.action, tk_nest_end(&self.placing.others) - (char *)&self));
    return self.is_sparse ? TENSORK_OK : tk_add_move(call, dx, &sums.array);
}

tensork_status tensork_take_grad(tensork_context *ctx, const tensork_tensor *dout, int32_t axis,
                                 const tensork_tensor *indices, const tensork_tensor *dx) {
    static const tk_operands operands = {
        2, 3, {{"dout", TK_INPUT}, {"indices", TK_INPUT}, {"dx", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_take_grad, sizeof axis,
                                     .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, indices, dx), &axis, NULL);
}
