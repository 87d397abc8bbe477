/* tensork_arange: pieces are computed in double, and moved to the output as planes. */
#include "call/call.h"
#include "strided/copy/plane.h"
#include "strided/tile_cursor.h"

#include <tensork/copy.h>

#include <inttypes.h>

enum { PIECE = 1024 };

/* The nest's second operand counts elements in row-major order. */
typedef struct arange_action {
    tk_action action;
    tk_location out, scalars;
    tensork_dtype dtype;
    int32_t workers;
    int64_t rows, columns; /* of a piece */
    int64_t row_pieces, column_pieces;
    tk_nest nest;
} arange_action;

typedef struct arange_job {
    const arange_action *self;
    const tk_bindings *bindings;
} arange_job;

static void write_pieces(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const tk_bindings *bindings = ((const arange_job *)arg)->bindings;
    const arange_action *self = ((const arange_job *)arg)->self;
    const double *scalars = (const double *)tk_address(bindings, self->scalars);
    char *out = tk_address(bindings, tk_past(self->out, self->nest.origin[TK_DST]));
    const tk_axis *axes = self->nest.axes;
    const double start = scalars[0], step = scalars[1], stride = (double)axes[0].step[TK_SRC];
    tk_tile_cursor at;
    tk_tile_cursor_start(&at, (tk_cut_side){axes[0].length, self->columns},
                         (tk_cut_side){axes[1].length, self->rows}, &self->nest, 2, begin);
    for (; begin < end; begin++, tk_tile_cursor_next(&at)) {
        const int64_t column = at.start[0], row = at.start[1], rows = tk_tile_length(&at, 1);
        const int32_t columns = (int32_t)tk_tile_length(&at, 0);
        double values[PIECE];
        for (int64_t r = 0; r < rows; r++) {
            const double first =
                (double)(self->nest.origin[TK_SRC] + at.plane.offset[TK_SRC] +
                         (row + r) * axes[1].step[TK_SRC] + column * axes[0].step[TK_SRC]);
            for (int32_t i = 0; i < columns; i++)
                values[r * columns + i] = start + (first + i * stride) * step;
        }
        const tk_plane dst =
            tk_plane_of(&self->nest, TK_DST, out + at.plane.offset[TK_DST], self->dtype);
        tk_move_plane(bindings->machine->simd, tk_plane_at(dst, row, column),
                      tk_dense_plane(values, TENSORK_FLOAT64, columns), rows, columns, false);
    }
}

static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    const arange_action *self = (const arange_action *)action;
    tk_parallel_for(bindings->machine, self->workers,
                    self->column_pieces * self->row_pieces * tk_nest_count(&self->nest, 2),
                    write_pieces, &(arange_job){self, bindings});
    return TENSORK_OK;
}

static void describe(const tk_action *action, tk_text *text) {
    tk_print(text, "sequence of %" PRId64,
             tk_nest_count(&((const arange_action *)action)->nest, 0));
}

static tensork_status plan(tk_call *call) {
    const tk_array *out = &call->arrays[0];
    int64_t strides[TENSORK_MAX_RANK];
    const int64_t count = tk_dense_strides(out->rank, out->dims, strides);
    if (count == 0)
        return TENSORK_OK;
    if (call->ctx->device)
        return call->ctx->device->backend->add_arange(call, out);
    arange_action self = {{.run = run, .describe = describe},
                          out->first,
                          call->scalars,
                          out->dtype,
                          .workers =
                              tk_workers_for(call->machine, tk_size_mul(count, sizeof(double)))};
    const tk_array indices = {tk_fixed(NULL), out->dims, strides, out->rank, TENSORK_UINT8};
    tk_nest_init(&self.nest, out->rank, out->dims, 2, (const tk_array *[]){out, &indices});
    tk_nest_simplify(&self.nest, TK_DST);
    tk_nest_choose_plane(&self.nest);
    self.columns = tk_min(self.nest.axes[0].length, PIECE);
    self.rows = PIECE / self.columns;
    self.column_pieces = tk_ceil_div(self.nest.axes[0].length, self.columns);
    self.row_pieces = tk_ceil_div(self.nest.axes[1].length, self.rows);
    return tk_add_action(call, &self.action, tk_nest_end(&self.nest) - (char *)&self);
}

tensork_status tensork_arange(tensork_context *ctx, double start, double step,
                              const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_only_out, plan, .scalar_count = 2};
    return tk_perform(ctx, &kernel, &out, NULL, (double[]){start, step});
}
