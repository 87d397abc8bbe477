#include "strided/nest.h"

#include "os/sort.h"

void tk_nest_init(tk_nest *nest, int32_t rank, const int64_t *dims, int32_t operands,
                  const tk_array *const *arrays) {
    nest->rank = 0;
    nest->operands = operands;
    for (int32_t i = 0; i < operands; i++)
        nest->origin[i] = 0;
    for (int32_t back = 1; back <= rank; back++) {
        if (dims[rank - back] == 1)
            continue;
        tk_axis *axis = &nest->axes[nest->rank++];
        *axis = (tk_axis){.length = dims[rank - back]};
        for (int32_t i = 0; i < operands; i++)
            if (arrays[i] && back <= arrays[i]->rank)
                axis->step[i] = tk_step(arrays[i], arrays[i]->rank - back);
    }
}

void tk_nest_move_axis(tk_nest *nest, int32_t from, int32_t to) {
    const tk_axis moved = nest->axes[from];
    for (const int32_t direction = to > from ? 1 : -1; from != to; from += direction)
        nest->axes[from] = nest->axes[from + direction];
    nest->axes[to] = moved;
}

tk_axis tk_nest_remove_axis(tk_nest *nest, int32_t axis) {
    tk_nest_move_axis(nest, axis, nest->rank - 1);
    return nest->axes[--nest->rank];
}

void tk_nest_insert_axis(tk_nest *nest, int32_t axis) {
    nest->axes[nest->rank] = (tk_axis){.length = 1};
    tk_nest_move_axis(nest, nest->rank++, axis);
}

/* The first operand that moves along both axes decides, starting with the lead. */
static bool belongs_inside(const void *a, const void *b, const void *lead) {
    for (int32_t i = -1; i < TK_MAX_OPERANDS; i++) {
        const int32_t operand = i < 0 ? *(const int32_t *)lead : i;
        const int64_t step_a = tk_abs(((const tk_axis *)a)->step[operand]),
                      step_b = tk_abs(((const tk_axis *)b)->step[operand]);
        if (step_a != 0 && step_b != 0 && step_a != step_b)
            return step_a < step_b;
    }
    return false;
}

void tk_nest_sort(tk_nest *nest, int32_t lead) {
    tk_sort(nest->axes, nest->rank, sizeof *nest->axes, belongs_inside, &lead);
}

void tk_nest_flip_axis(tk_nest *nest, int32_t index) {
    tk_axis *axis = &nest->axes[index];
    for (int32_t i = 0; i < nest->operands; i++) {
        nest->origin[i] += (axis->length - 1) * axis->step[i];
        axis->step[i] = -axis->step[i];
    }
}

void tk_nest_merge(tk_nest *nest) {
    for (int32_t axis = nest->rank - 1; axis > 0; axis--)
        if (tk_continues(nest, &nest->axes[axis - 1], &nest->axes[axis]))
            nest->axes[axis - 1].length *= tk_nest_remove_axis(nest, axis).length;
}

void tk_nest_simplify(tk_nest *nest, int32_t lead) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[lead] < 0)
            tk_nest_flip_axis(nest, axis);
    tk_nest_sort(nest, lead);
    tk_nest_merge(nest);
}

void tk_nest_choose_plane(tk_nest *nest) {
    tk_nest_merge(nest);
    while (nest->rank < 2)
        nest->axes[nest->rank++] = (tk_axis){.length = 1};
    for (int32_t axis = 2; axis < nest->rank; axis++)
        if (nest->axes[0].length * nest->axes[1].length < TK_SMALL_PLANE &&
            nest->axes[axis].length > nest->axes[1].length)
            tk_nest_move_axis(nest, axis, 1);
}

int32_t tk_nest_fastest_axis(const tk_nest *nest, int32_t operand, int32_t begin) {
    int32_t fastest = -1;
    int64_t smallest = INT64_MAX;
    for (int32_t axis = begin; axis < nest->rank; axis++) {
        const int64_t step = tk_abs(nest->axes[axis].step[operand]);
        if (step != 0 && step < smallest) {
            smallest = step;
            fastest = axis;
        }
    }
    return fastest;
}

int64_t tk_nest_overlapping_step(const tk_nest *nest, int32_t operand) {
    int64_t largest = -1;
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        const int64_t step = tk_abs(nest->axes[axis].step[operand]);
        int64_t reach = 0;
        for (int32_t other = 0; other < nest->rank; other++) {
            const int64_t other_step = tk_abs(nest->axes[other].step[operand]);
            if (other != axis && other_step <= step)
                reach += other_step * (nest->axes[other].length - 1);
        }
        if (step <= reach)
            largest = tk_max(largest, step);
    }
    return largest;
}

int64_t tk_nest_count(const tk_nest *nest, int32_t begin) {
    int64_t count = 1;
    for (int32_t axis = begin; axis < nest->rank; axis++)
        count *= nest->axes[axis].length;
    return count;
}

void tk_cursor_start(tk_cursor *cursor, const tk_nest *nest, int32_t begin, int64_t position) {
    cursor->axes = nest->axes + begin;
    cursor->rank = nest->rank - begin;
    cursor->operands = nest->operands;
    memset(cursor->offset, 0, sizeof cursor->offset);
    for (int32_t i = 0; i < cursor->rank; i++) {
        const tk_axis *axis = &cursor->axes[i];
        cursor->index[i] = position < axis->length ? position : position % axis->length;
        position = position < axis->length ? 0 : position / axis->length;
        for (int32_t operand = 0; operand < cursor->operands; operand++)
            cursor->offset[operand] += cursor->index[i] * axis->step[operand];
    }
}
