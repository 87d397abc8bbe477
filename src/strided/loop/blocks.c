/* Walks one slab of a loop: stages each block's inputs, calls the kernel, delivers its outputs. */
#include "strided/copy/plane.h"
#include "strided/loop/parts.h"

static const double zero[2];

typedef struct walk {
    const tk_slab *slab;
    const tk_loop_plan *plan;
    const tk_axis *axes;
    const tk_sum_kernels *sum_kernels;
    char *pool;
    int64_t columns, rows; /* of the current block, along axis 0 and the row axis */
    int64_t run;           /* the elements in each of the kernel's rows */
    int64_t position;      /* of its first term */
    /* What each buffer holds. A broadcast input finds it there again, and a sum adds to it. */
    tk_rectangle buffered[TK_MAX_OPERANDS];
    int64_t added[TK_MAX_OPERANDS]; /* the terms in each element of a sum's buffer */
    tk_block block;
    char *data[TK_MAX_OPERANDS];
} walk;

/* Returns how many elements each of the kernel's rows has. */
static int64_t run_of(const walk *w, int64_t columns, int64_t rows) {
    if (w->plan->is_joined) {
        for (int32_t axis = 1; axis <= w->plan->row_axis; axis++)
            columns *= axis < w->plan->row_axis ? w->axes[axis].length : rows;
    }
    return columns;
}

/* Returns the dtype that a buffer holds outside the kernel. There a real operand stays real. */
static tensork_dtype staged_dtype(const tk_loop_operand *operand) {
    return tk_is_complex(operand->dtype) ? operand->kernel_dtype
                                         : tk_part_dtype(operand->kernel_dtype);
}

/* The block as a nest over an operand's memory and a dense buffer, which is on the given side. */
static void describe_box(const walk *w, int32_t operand, int64_t columns, int64_t rows,
                         int buffer_side, int64_t width, tk_nest *box) {
    tk_nest_start(box);
    const bool has_positions = w->plan->has_positions && operand >= w->plan->inputs;
    box->operands += has_positions;
    for (int32_t axis = 0; axis <= w->plan->row_axis; axis++) {
        int64_t length = columns > 1 ? w->axes[axis].length : 1;
        if (axis == 0)
            length = columns;
        else if (axis == w->plan->row_axis)
            length = rows;
        const int64_t step = w->axes[axis].step[operand];
        box->axes[box->rank].step[TK_POSITIONS] = w->axes[axis].step[TK_POSITIONS];
        tk_nest_append(box, length, buffer_side == TK_DST ? width : step,
                       buffer_side == TK_DST ? step : width);
        width *= length;
    }
}

/* Moves a block from an input's memory to its buffer, or from an output's buffer to its memory.
 * Most blocks are one plane. */
TK_INLINE void move_block(const walk *w, int32_t index, tk_rectangle part, tk_nest_side buffer) {
    const bool is_input = index < w->plan->inputs, streams = w->slab->streams >> index & 1;
    const tk_nest_side own = {part.first, w->plan->operands[index].dtype};
    if (w->plan->row_axis == 1) {
        const tk_plane dense = tk_dense_plane(buffer.first, buffer.dtype, part.columns),
                       plane = tk_plane_of(&w->slab->nest, index, own.first, own.dtype);
        tk_move_plane(w->slab->simd, is_input ? dense : plane, is_input ? plane : dense, part.rows,
                      part.columns, streams);
        return;
    }
    tk_nest box;
    describe_box(w, index, part.columns, part.rows, is_input ? TK_DST : TK_SRC,
                 tk_width(buffer.dtype), &box);
    tk_move_nest(w->slab->simd, is_input ? buffer : own, is_input ? own : buffer, &box, streams);
}

/* ---- Inputs ---- */

static void fill_buffer(const walk *w, int32_t index, tk_rectangle wanted, char *buffer) {
    const tk_loop_operand *operand = &w->plan->operands[index];
    const tensork_dtype dtype = staged_dtype(operand);
    if (operand->copy) {
        tk_copy_lanes(operand->copy, buffer, wanted.first, wanted.rows, w->plan->block_rows);
        return;
    }
    if (dtype == operand->kernel_dtype) {
        move_block(w, index, wanted, (tk_nest_side){buffer, dtype});
        return;
    }
    const int64_t run = operand->repeats ? 1 : w->run, rows = w->plan->is_joined ? 1 : wanted.rows;
    char *reals = wanted.first;
    if (dtype != operand->dtype || !operand->is_one_run ||
        (rows > 1 && w->axes[1].step[index] != run * tk_width(dtype))) {
        reals = w->pool + TK_BUFFER_POOL_BYTES - rows * run * tk_width(dtype);
        move_block(w, index, wanted, (tk_nest_side){reals, dtype});
    }
    w->sum_kernels->expand(buffer, reals, rows * run, operand->both_parts);
}

static void stage_input(walk *w, int32_t index, char *first) {
    const tk_loop_operand *operand = &w->plan->operands[index];
    const bool has_rows =
        w->plan->is_joined ? !operand->repeats : w->axes[w->plan->row_axis].step[index] != 0;
    const tk_rectangle wanted = {first, operand->repeats ? 1 : w->columns, has_rows ? w->rows : 1};
    if (!tk_begins_with(w->buffered[index], wanted)) {
        fill_buffer(w, index, wanted, w->pool + operand->buffer);
        w->buffered[index] = wanted;
    }
    w->block.operands[index].row_step =
        has_rows ? wanted.columns * tk_width(operand->kernel_dtype) : 0;
}

/* ---- Outputs ---- */

static void fold_block(const walk *w, int32_t index, tk_rectangle sums, const char *terms,
                       int64_t term_row_step) {
    const tensork_dtype dtype = staged_dtype(&w->plan->operands[w->plan->kernel ? index : 0]);
    tk_nest box;
    describe_box(w, index, sums.columns, sums.rows, TK_SRC, tk_width(dtype), &box);
    if (!w->plan->is_joined && sums.rows > 1)
        box.axes[box.rank - 1].step[TK_SRC] = term_row_step;
    /* The kernel needs adjacent terms along its rows. */
    if (box.rank > 0 && box.axes[0].step[TK_SRC] != tk_width(dtype))
        tk_nest_insert_axis(&box, 0);
    /* Rows that share their sums are joined into vectors, which beats a longer plane. */
    if (box.rank < 2 || box.axes[1].step[TK_DST] != 0 ||
        box.axes[0].length * box.axes[1].length < TK_FEWEST_JOINED_TERMS)
        tk_nest_choose_plane(&box);
    tk_fold job = {.row_step = box.axes[1].step[TK_DST],
                   .step = box.axes[0].step[TK_DST],
                   .error_offset = w->plan->sums[index - w->plan->inputs].error_offset,
                   .term_row_step = box.axes[1].step[TK_SRC],
                   .rows = box.axes[1].length,
                   .columns = box.axes[0].length,
                   .parts = 1 + tk_is_complex(dtype),
                   .may_round = w->plan->reducer.may_round,
                   .sign = w->plan->reducer.sign};
    const bool has_positions = w->plan->has_positions;
    if (has_positions) {
        job.position_row_step = box.axes[1].step[TK_POSITIONS];
        job.position_step = box.axes[0].step[TK_POSITIONS];
    }
    tk_cursor outer;
    tk_cursor_start(&outer, &box, 2, 0);
    do {
        job.sums = sums.first + outer.offset[TK_DST];
        job.terms = terms + outer.offset[TK_SRC];
        job.position = has_positions ? w->position + outer.offset[TK_POSITIONS] : 0;
        tk_fold_terms(&w->plan->reducer, job, tk_width(dtype));
    } while (tk_cursor_next(&outer));
}

static void deliver_output(walk *w, int32_t index) {
    const tk_loop_operand *operand = &w->plan->operands[index];
    const tensork_dtype dtype = staged_dtype(operand);
    const tk_rectangle part = w->buffered[index];
    const int64_t run = run_of(w, part.columns, part.rows);
    char *buffer = w->pool + operand->buffer;
    if (dtype != operand->kernel_dtype)
        w->sum_kernels->collapse(buffer, buffer, run * (w->plan->is_joined ? 1 : part.rows),
                                 operand->both_parts);
    if (operand->route == TK_SUMMED)
        fold_block(w, index, part, buffer, run * tk_width(dtype));
    else if (operand->copy)
        tk_copy_lanes(operand->copy, part.first, buffer, part.rows, w->plan->block_rows);
    else
        move_block(w, index, part, (tk_nest_side){buffer, dtype});
    w->added[index] = 0;
}

/* A sum's buffer is delivered only when the next block cannot add to it. */
static void prepare_output(walk *w, int32_t index, char *first) {
    const tk_loop_operand *operand = &w->plan->operands[index];
    const tk_rectangle part = {first, w->columns, operand->adds_rows ? 1 : w->rows};
    const int64_t terms = operand->adds_rows ? w->rows : 1,
                  row_bytes = w->run * tk_width(operand->kernel_dtype);
    if (w->added[index] > 0 && (!tk_is_same_rectangle(w->buffered[index], part) ||
                                w->added[index] + terms > w->plan->added_terms))
        deliver_output(w, index);
    if (w->added[index] == 0 && terms > 1)
        memset(w->pool + operand->buffer, 0, (size_t)row_bytes);
    w->buffered[index] = part;
    w->added[index] += terms;
    w->block.operands[index].adds = w->added[index] > 1;
    w->block.operands[index].row_step = operand->adds_rows ? 0 : row_bytes;
}

/* ---- Blocks ---- */

static void run_block(walk *w, const int64_t *offsets, int64_t row, int64_t column) {
    const tk_loop_plan *plan = w->plan;
    tk_block *block = &w->block;
    w->run = run_of(w, w->columns, w->rows);
    block->rows = plan->is_joined ? 1 : w->rows;
    block->columns = tk_reals_in(w->run, plan->is_complex);

    char *firsts[TK_MAX_OPERANDS] = {NULL};
    for (int32_t i = 0; i < plan->count; i++) {
        const tk_loop_operand *operand = &plan->operands[i];
        if (operand->route == TK_ABSENT)
            continue;
        firsts[i] = w->slab->first[i] + offsets[i] + column * w->axes[0].step[i] +
                    row * w->axes[plan->row_axis].step[i];
        if (operand->buffer < 0)
            w->data[i] = firsts[i];
        else if (i < plan->inputs)
            stage_input(w, i, firsts[i]);
        else
            prepare_output(w, i, firsts[i]);
    }
    if (plan->has_positions)
        w->position = w->slab->position + offsets[TK_POSITIONS] +
                      column * w->axes[0].step[TK_POSITIONS] +
                      row * w->axes[plan->row_axis].step[TK_POSITIONS];
    if (plan->formula == TK_IDENTITY) {
        fold_block(w, 1, (tk_rectangle){firsts[1], w->columns, w->rows}, w->data[0],
                   block->operands[0].row_step);
        return;
    }
    plan->kernel(block, w->data, w->slab->scalars);
    for (int32_t i = plan->inputs; i < plan->count; i++)
        if (plan->operands[i].route == TK_STAGED)
            deliver_output(w, i);
}

static void start_block(walk *w) {
    assert(w->plan->count >= 2);
    w->block = w->plan->block;
    for (int32_t i = 0; i < w->plan->count; i++) {
        const tk_loop_operand *operand = &w->plan->operands[i];
        tk_block_operand *given = &w->block.operands[i];
        w->buffered[i] = (tk_rectangle){0};
        w->added[i] = 0;
        given->streams = operand->buffer < 0 && (w->slab->streams >> i & 1);
        w->data[i] = operand->buffer >= 0  ? w->pool + operand->buffer
                     : i < w->plan->inputs ? (char *)zero
                                           : NULL;
        if (operand->buffer >= 0 && operand->repeats)
            given->repeats = 1 + tk_is_complex(operand->kernel_dtype);
    }
}

static void walk_strip(walk *w, const int64_t *offsets, int64_t first_row, int64_t end_row) {
    for (int64_t column = 0; column < w->axes->length; column += w->columns) {
        w->columns = tk_min(w->plan->block_columns, w->axes->length - column);
        for (int64_t row = first_row; row < end_row; row += w->rows) {
            w->rows = tk_min(w->plan->block_rows, end_row - row);
            run_block(w, offsets, row, column);
        }
    }
}

void tk_walk_blocks(const tk_slab *slab) {
    _Alignas(TK_CACHE_LINE) char pool[TK_BUFFER_POOL_BYTES];
    const tk_loop_plan *plan = slab->plan;
    walk w;
    w.slab = slab;
    w.plan = plan;
    w.axes = slab->nest.axes;
    w.sum_kernels = slab->simd->sums[plan->is_double];
    w.pool = pool;
    w.position = 0;
    start_block(&w);
    const int64_t all_rows = w.axes[plan->row_axis].length;
    tk_cursor outer;
    tk_cursor_start(&outer, &slab->nest, plan->row_axis + 1, 0);
    do {
        for (int64_t row = 0; row < all_rows; row += plan->strip_rows)
            walk_strip(&w, outer.offset, row, tk_min(row + plan->strip_rows, all_rows));
    } while (tk_cursor_next(&outer));
    for (int32_t i = plan->inputs; i < plan->count; i++)
        if (w.added[i] > 0)
            deliver_output(&w, i);
}
