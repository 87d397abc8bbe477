/* tensork_arange: pieces are computed in double, and moved to the output as planes. */
#include "call/call.h"
#include "core/parallel.h"
#include "strided/copy/plane.h"

#include <tensork/copy.h>

enum { PIECE = 1024 };

/* The nest's second operand counts elements in row-major order. */
typedef struct arange_job {
    const tk_simd *simd;
    const tk_array *out;
    double start, step;
    int64_t rows, columns; /* of a piece */
    int64_t row_pieces, column_pieces;
    tk_nest nest;
} arange_job;

static void write_pieces(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const arange_job *job = arg;
    const tk_axis *axes = job->nest.axes;
    const double start = job->start, step = job->step, stride = (double)axes[0].step[TK_SRC];
    for (int64_t piece = begin; piece < end; piece++) {
        tk_cursor outer;
        tk_cursor_start(&outer, &job->nest, 2, piece / job->column_pieces / job->row_pieces);
        const int64_t row = piece / job->column_pieces % job->row_pieces * job->rows,
                      column = piece % job->column_pieces * job->columns;
        const int64_t rows = tk_min(job->rows, axes[1].length - row);
        const int32_t columns = (int32_t)tk_min(job->columns, axes[0].length - column);
        double values[PIECE];
        for (int64_t r = 0; r < rows; r++) {
            const double first =
                (double)(job->nest.origin[TK_SRC] + outer.offset[TK_SRC] +
                         (row + r) * axes[1].step[TK_SRC] + column * axes[0].step[TK_SRC]);
            for (int32_t i = 0; i < columns; i++)
                values[r * columns + i] = start + (first + i * stride) * step;
        }
        const tk_plane dst = tk_plane_of(
            &job->nest, TK_DST, job->out->first + job->nest.origin[TK_DST] + outer.offset[TK_DST],
            job->out->dtype);
        tk_move_plane(job->simd, tk_plane_at(dst, row, column),
                      tk_dense_plane(values, TENSORK_FLOAT64, columns), rows, columns, false);
    }
}

static void arange(const tensork_context *ctx, const tk_array *out, double start, double step) {
    arange_job job = {.simd = ctx->simd, .out = out, .start = start, .step = step};
    int64_t strides[TENSORK_MAX_RANK];
    const int64_t count = tk_dense_strides(out->rank, out->dims, strides);
    const tk_array indices = {NULL, out->dims, strides, out->rank, TENSORK_UINT8};
    tk_nest_init(&job.nest, out->rank, out->dims, 2, (const tk_array *[]){out, &indices});
    tk_nest_simplify(&job.nest, TK_DST);
    tk_nest_choose_plane(&job.nest);
    job.columns = tk_min(job.nest.axes[0].length, PIECE);
    job.rows = PIECE / job.columns;
    job.column_pieces = tk_ceil_div(job.nest.axes[0].length, job.columns);
    job.row_pieces = tk_ceil_div(job.nest.axes[1].length, job.rows);
    tk_parallel_for(ctx, tk_workers_for(ctx, tk_size_mul(count, sizeof(double))),
                    job.column_pieces * job.row_pieces * tk_nest_count(&job.nest, 2), write_pieces,
                    &job);
}

tensork_status tensork_arange(tensork_context *ctx, double start, double step,
                              const tensork_tensor *out) {
    const tk_operand operands[] = {{"out", out, TK_OUTPUT}};
    tk_call call;
    TK_TRY(tk_call_begin_anywhere(&call, ctx, __func__, operands, 1, 0));
    tensork_status status = TENSORK_OK;
    if (call.extents[0].count > 0 && call.ctx->device)
        status = call.ctx->device->backend->arange(call.ctx, &call.arrays[0], start, step);
    else if (call.extents[0].count > 0)
        arange(call.ctx, &call.arrays[0], start, step);
    return tk_call_end(&call, status);
}
