/* A move that is no transposition is a stack of planes, cut into tasks. */
#include "strided/move.h"

#include "core/parallel.h"
#include "strided/convert.h"
#include "strided/plane.h"

enum { TASK_BYTES = 128 * TK_KIB };

typedef struct plane_tasks {
    const tk_move_job *job;
    int64_t rows, columns; /* of one task */
    int64_t row_tasks, column_tasks;
} plane_tasks;

static tk_plane plane_of(const tk_nest *nest, const tk_cursor *outer, int operand,
                         tensork_dtype dtype) {
    return (tk_plane){nest->first[operand] + outer->offset[operand], nest->axes[1].step[operand],
                      nest->axes[0].step[operand], dtype};
}

static void move_planes(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const plane_tasks *tasks = arg;
    const tk_move_job *job = tasks->job;
    const tk_nest *nest = &job->nest;
    const int64_t per_plane = tasks->row_tasks * tasks->column_tasks;
    tk_cursor outer;
    tk_cursor_start(&outer, nest, 2, begin / per_plane);
    int64_t row = begin % per_plane / tasks->column_tasks * tasks->rows;
    int64_t column = begin % tasks->column_tasks * tasks->columns;
    for (int64_t task = begin; task < end; task++) {
        tk_move_plane(job->simd, tk_plane_at(plane_of(nest, &outer, TK_DST, job->to), row, column),
                      tk_plane_at(plane_of(nest, &outer, TK_SRC, job->from), row, column),
                      tk_min(tasks->rows, nest->axes[1].length - row),
                      tk_min(tasks->columns, nest->axes[0].length - column), job->streams);
        column += tasks->columns;
        if (column >= nest->axes[0].length) {
            column = 0;
            row += tasks->rows;
        }
        if (row >= nest->axes[1].length) {
            row = 0;
            (void)tk_cursor_next(&outer);
        }
    }
    if (job->streams)
        job->simd->move->fence();
}

void tk_move_nest(tk_move_job *job) {
    tk_nest *nest = &job->nest;
    tk_nest_simplify(nest, TK_DST);
    if (tk_try_transposing(job))
        return;

    const int32_t fastest = tk_nest_fastest_axis(nest, TK_SRC, 0);
    const bool crosses = fastest > 0 && nest->axes[0].step[TK_SRC] != 0;
    if (crosses)
        tk_nest_move_axis(nest, fastest, 1);
    while (nest->rank < 2)
        tk_nest_insert_axis(nest, nest->rank);

    const int64_t capacity = TASK_BYTES / tk_max(tk_width(job->to), tk_width(job->from));
    const int64_t min_rows = crosses ? TK_MAX_CHANNELS : 1; /* a pixel stays in one task */
    plane_tasks tasks = {.job = job, .columns = tk_min(nest->axes[0].length, capacity / min_rows)};
    tasks.rows = capacity / tasks.columns;
    tasks.row_tasks = tk_ceil_div(nest->axes[1].length, tasks.rows);
    tasks.column_tasks = tk_ceil_div(nest->axes[0].length, tasks.columns);
    tk_parallel_for(job->ctx, job->workers,
                    tasks.row_tasks * tasks.column_tasks * tk_nest_count(nest, 2), move_planes,
                    &tasks);
}

void tk_move(const tensork_context *ctx, const tk_array *dst, const tk_array *src) {
    const int64_t count = tk_count(dst->rank, dst->dims);
    if (count == 0)
        return;
    tk_move_job job;
    job.ctx = ctx;
    job.simd = ctx->simd;
    job.to = dst->dtype;
    job.from = src->dtype;
    job.workers = tk_workers_for(ctx, count * tk_width(job.to));
    job.streams = count * tk_width(job.to) >= TK_STREAMING_BYTES;
    tk_nest_init(&job.nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_move_nest(&job);
}

void tk_fill(const tensork_context *ctx, const tk_array *dst, double value) {
    double element[2];
    tk_convert(ctx->simd, element, dst->dtype, &value, TENSORK_FLOAT64, 1);
    tk_move(ctx, dst, &(tk_array){.first = (char *)element, .dtype = dst->dtype});
}
