/* Walks one slab of a loop: stages each block's inputs, calls the kernel, delivers its outputs. */
#include "strided/convert.h"
#include "strided/loop_plan.h"
#include "strided/plane.h"

static const double zero[2];

typedef struct walk {
    const tk_loop_plan *plan;
    const tk_axis *axes;
    const tk_sum_kernels *sum_kernels;
    tensork_dtype working;
    int64_t extent[TK_BLOCK_RANK]; /* of the current block */
    char *buffers[TK_MAX_OPERANDS];
    struct {
        const char *source;
        int64_t run, rows;
    } staged[TK_MAX_OPERANDS]; /* what each input's buffer holds, which a broadcast one reuses */
} walk;

static tk_block_fn kernel_of(const tk_simd *simd, const tk_loop *loop) {
    const tk_real_kernels *kernels = &simd->real[loop->is_double];
    return loop->formula == TK_DOT ? kernels->sums->dot : kernels->formulas->run[loop->formula];
}

/* What an operand's buffer holds outside the kernel: a real operand stays real. */
static tensork_dtype buffer_dtype(const walk *w, int32_t operand) {
    return tk_is_complex(w->plan->loop->arrays[operand]->dtype) ? w->working
                                                                : tk_part_dtype(w->working);
}

static bool uses_both_parts(const walk *w, int32_t operand) {
    return w->plan->loop->both_parts >> operand & 1;
}

/* A block is one plane of rows, or if it has lines, one plane of lines for each row. */
static int32_t plane_axis(const int64_t *extent) {
    return extent[TK_LINES] > 1 ? TK_LINES : TK_ROWS;
}

static void move_block(const walk *w, int32_t operand, char *first, const int64_t *extent) {
    const tk_loop *loop = w->plan->loop;
    const int32_t axis = plane_axis(extent);
    tk_plane memory = {first, w->axes[axis].step[operand], w->axes[TK_COLUMNS].step[operand],
                       loop->arrays[operand]->dtype};
    tk_plane buffer =
        tk_dense_plane(w->buffers[operand], buffer_dtype(w, operand), extent[TK_COLUMNS]);
    const int64_t planes = axis == TK_LINES ? extent[TK_ROWS] : 1;
    for (int64_t i = 0; i < planes; i++) {
        memory.first = first + i * w->axes[TK_ROWS].step[operand];
        if (operand < loop->inputs)
            tk_move_plane(w->plan->simd, buffer, memory, extent[axis], extent[TK_COLUMNS], false);
        else
            tk_move_plane(w->plan->simd, memory, buffer, extent[axis], extent[TK_COLUMNS],
                          w->plan->streams[operand]);
        buffer.first += extent[axis] * buffer.row_step;
    }
}

static tk_block_operand stage_input(walk *w, int32_t operand, char *first) {
    const bool repeats = w->plan->repeats[operand], has_rows = w->axes[TK_ROWS].step[operand] != 0;
    const int64_t extent[] = {repeats ? 1 : w->extent[TK_COLUMNS],
                              repeats ? 1 : w->extent[TK_LINES], has_rows ? w->extent[TK_ROWS] : 1};
    const int64_t run = extent[TK_COLUMNS] * extent[TK_LINES];
    if (w->staged[operand].source != first || w->staged[operand].run != run ||
        w->staged[operand].rows != extent[TK_ROWS]) {
        move_block(w, operand, first, extent);
        if (buffer_dtype(w, operand) != w->working)
            w->sum_kernels->expand(w->buffers[operand], run * extent[TK_ROWS],
                                   uses_both_parts(w, operand));
        w->staged[operand].source = first;
        w->staged[operand].run = run;
        w->staged[operand].rows = extent[TK_ROWS];
    }
    return (tk_block_operand){w->buffers[operand], has_rows ? run * tk_width(w->working) : 0,
                              repeats ? 1 + tk_is_complex(w->working) : 0, false, false};
}

static tk_block_operand kernel_operand(walk *w, int32_t operand, char *first) {
    const tk_loop_plan *plan = w->plan;
    const bool is_input = operand < plan->loop->inputs;
    if (plan->routes[operand] == TK_ABSENT)
        return (tk_block_operand){is_input ? (char *)zero : NULL, 0, 1, false, false};
    if (!w->buffers[operand]) {
        const tensork_dtype dtype = plan->loop->arrays[operand]->dtype;
        return (tk_block_operand){first, w->axes[TK_ROWS].step[operand],
                                  plan->repeats[operand] ? 1 + tk_is_complex(dtype) : 0,
                                  plan->streams[operand], dtype == plan->half_dtype};
    }
    if (is_input)
        return stage_input(w, operand, first);
    return (tk_block_operand){w->buffers[operand],
                              w->extent[TK_COLUMNS] * w->extent[TK_LINES] * tk_width(w->working), 0,
                              false, false};
}

static void fold_block(const walk *w, int32_t operand, char *sums, const char *terms,
                       int64_t term_row_step) {
    const tensork_dtype dtype = buffer_dtype(w, operand);
    const int32_t axis = plane_axis(w->extent);
    tk_fold job = {
        .row_step = w->axes[axis].step[operand],
        .step = w->axes[TK_COLUMNS].step[operand],
        .error_offset = w->plan->sums[operand].error_offset,
        .term_row_step = axis == TK_LINES ? w->extent[TK_COLUMNS] * tk_width(dtype) : term_row_step,
        .rows = w->extent[axis],
        .columns = w->extent[TK_COLUMNS],
        .parts = 1 + tk_is_complex(dtype),
    };
    const int64_t planes = axis == TK_LINES ? w->extent[TK_ROWS] : 1;
    for (int64_t i = 0; i < planes; i++) {
        job.sums = sums + i * w->axes[TK_ROWS].step[operand];
        job.terms = terms + i * term_row_step;
        w->sum_kernels->fold(&job);
    }
}

static void deliver_output(const walk *w, int32_t operand, char *first) {
    const tensork_dtype dtype = buffer_dtype(w, operand);
    const int64_t run = w->extent[TK_COLUMNS] * w->extent[TK_LINES];
    if (dtype != w->working)
        w->sum_kernels->collapse(w->buffers[operand], run * w->extent[TK_ROWS],
                                 uses_both_parts(w, operand));
    if (w->plan->routes[operand] == TK_SUMMED)
        fold_block(w, operand, first, w->buffers[operand], run * tk_width(dtype));
    else
        move_block(w, operand, first, w->extent);
}

static void run_block(walk *w, char *const *firsts) {
    const tk_loop *loop = w->plan->loop;
    tk_block block;
    block.half_format = tk_format_of(w->plan->half_dtype);
    block.rows = w->extent[TK_ROWS];
    block.columns = w->extent[TK_COLUMNS] * w->extent[TK_LINES] << loop->is_complex;
    memcpy(block.scalars, loop->scalars, sizeof block.scalars);
    for (int32_t i = 0; i < loop->count; i++)
        block.operands[i] = kernel_operand(w, i, firsts[i]);
    if (loop->formula == TK_IDENTITY) {
        assert(loop->count == 2);
        fold_block(w, 1, firsts[1], block.operands[0].data, block.operands[0].row_step);
        return;
    }
    kernel_of(w->plan->simd, loop)(&block);
    for (int32_t i = loop->inputs; i < loop->count; i++)
        if (w->buffers[i])
            deliver_output(w, i, firsts[i]);
}

/* Covers the first three axes at one position of the others. */
static void run_blocks(walk *w, const tk_nest *slab, const int64_t *outer_offsets) {
    const int64_t *size = w->plan->block;
    int64_t at[TK_BLOCK_RANK] = {0};
    while (at[TK_ROWS] < w->axes[TK_ROWS].length) {
        char *firsts[TK_MAX_OPERANDS] = {NULL};
        for (int32_t i = 0; i < slab->operands; i++) {
            int64_t offset = outer_offsets[i];
            for (int32_t axis = 0; axis < TK_BLOCK_RANK; axis++)
                offset += at[axis] * w->axes[axis].step[i];
            firsts[i] = slab->first[i] ? slab->first[i] + offset : NULL;
        }
        for (int32_t axis = 0; axis < TK_BLOCK_RANK; axis++)
            w->extent[axis] = tk_min(size[axis], w->axes[axis].length - at[axis]);
        run_block(w, firsts);

        int32_t axis = TK_COLUMNS;
        while ((at[axis] += w->extent[axis]) == w->axes[axis].length && axis < TK_ROWS)
            at[axis++] = 0;
    }
}

void tk_walk_blocks(const tk_loop_plan *plan, const tk_nest *slab) {
    const tk_loop *loop = plan->loop;
    _Alignas(TK_CACHE_LINE) char pool[TK_BUFFER_POOL_BYTES];
    walk w = {.plan = plan,
              .axes = slab->axes,
              .sum_kernels = plan->simd->real[loop->is_double].sums,
              .working = tk_working_dtype(loop)};
    char *unused = pool;
    for (int32_t i = 0; i < loop->count; i++) {
        if (tk_needs_buffer(plan, i)) {
            w.buffers[i] = unused;
            unused += plan->buffer_bytes;
        }
    }
    tk_cursor outer;
    tk_cursor_start(&outer, slab, TK_BLOCK_RANK, 0);
    do
        run_blocks(&w, slab, outer.offset);
    while (tk_cursor_next(&outer));
}
