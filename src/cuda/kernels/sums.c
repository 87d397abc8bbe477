/* The later steps of a reduction, and sums into an output that overlaps itself. Each result belongs
 * to one thread, so there are no atomics and the order is fixed. It is compiled in double. */
#include "cuda/kernels/accumulators.h"

TK_INLINE tk_accumulator merged(const tk_partials *sums, int64_t position, int64_t kept) {
    tk_accumulator total = of_no_terms(sums->op);
    for (; position < sums->partials * sums->results; position += kept * sums->results)
        merge(sums->op, &total, LOAD(tk_accumulator, sums->accumulators + position));
    return total;
}

KERNEL(merge, tk_merge_job) {
    if (POSITION < job.kept * job.sums.results) {
        const tk_accumulator total = merged(&job.sums, POSITION, job.kept);
        STORE(tk_accumulator, job.sums.accumulators + POSITION, total);
    }
}

TK_INLINE void add_element(tk_accumulator *total, const tk_port *port, int64_t offset) {
    const pair p = load_pair(port, offset);
    merge(TENSORK_OP_SUM, total, accumulator_of(p.re, p.im));
}

TK_INLINE pair sum_in(tk_accumulator total) {
    const pair p = {tk_two_sum_result(total.first, total.first_error),
                    tk_two_sum_result(total.second, total.second_error)};
    return p;
}

KERNEL(finish, tk_merge_job) {
    if (POSITION >= job.sums.results)
        return;
    const int32_t op = job.sums.op;
    int64_t offset = 0;
    (void)locate(&job.walk, 0, job.walk.rank, POSITION, 1, &offset, false);
    tk_accumulator total = merged(&job.sums, POSITION, 1);
    if (job.adds_to_output)
        add_element(&total, &job.out, offset);
    pair result = sum_in(total);
    if (op == TENSORK_OP_SUM) {
        result.re /= job.divisor;
        result.im /= job.divisor;
    } else {
        result.re = picks_a_term(op) ? sign_for(op) * total.first
                                     : sqrt(result.re) * range_factor(total.second);
    }
    if (job.out.part == TENSORK_INT64)
        STORE(int64_t, job.out.first + offset, (int64_t)total.second);
    else
        store_pair(&job.out, offset, result);
}

/* ---- Overlap ---- */

/* The indices on one axis that may still lead to the thread's element. */
typedef struct choices {
    int64_t index, end;
    int64_t distance, src_offset; /* before this axis is counted */
} choices;

TK_INLINE choices choices_on(const tk_walk_axis *axis, int64_t distance, int64_t src_offset) {
    const int64_t step = axis->step[DST], least = tk_max(distance - axis->step[TK_INNER_REACH], 0);
    const choices c = {step > 0 ? (least + step - 1) / step : 0,
                       step > 0 ? tk_min(distance / step + 1, axis->length) : axis->length,
                       distance, src_offset};
    return c;
}

/* Searches, from the longest step down, for every index that lands on the thread's element. */
KERNEL(overlap_add, tk_overlap_job) {
    if (POSITION >= job.walk.threads)
        return;
    const tk_walk_axis *axes = job.walk.axes;
    const int64_t offset = POSITION * job.unit;
    tk_accumulator total = of_no_terms(TENSORK_OP_SUM);
    bool is_reached = false;
    choices levels[TK_WALK_RANK];
    int32_t axis = job.walk.rank - 1;
    levels[axis] = choices_on(&axes[axis], offset, 0);
    while (axis < job.walk.rank) {
        choices *c = &levels[axis];
        if (c->index >= c->end) {
            axis++;
            continue;
        }
        const int64_t distance = c->distance - c->index * axes[axis].step[DST],
                      src_offset = c->src_offset + c->index * axes[axis].step[SRC];
        c->index++;
        if (axis > 0) {
            axis--;
            levels[axis] = choices_on(&axes[axis], distance, src_offset);
        } else {
            add_element(&total, &job.src, src_offset);
            is_reached = true;
        }
    }
    if (is_reached) {
        add_element(&total, &job.dst, offset);
        store_pair(&job.dst, offset, sum_in(total));
    }
}
