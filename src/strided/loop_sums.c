/* The accumulators behind a summed output: one for each distinct element that it reaches. */
#include "simd/two_sum.h"
#include "strided/loop_plan.h"
#include "strided/move.h"

static int64_t gcd(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

static tensork_dtype accumulator_dtype(const tk_loop_plan *plan, int32_t operand) {
    return tk_floating_dtype(true, tk_is_complex(plan->loop->arrays[operand]->dtype));
}

/* Tangled axes keep their proportions, so that they meet where the output's do. The others are
 * packed densely around them. */
tk_sum tk_sum_layout(const tk_loop_plan *plan, int32_t operand, int32_t split_axis,
                     int64_t slab_length) {
    const tk_nest *nest = &plan->nest;
    const int64_t width = tk_width(accumulator_dtype(plan, operand));
    const int64_t tangled = tk_max(tk_nest_tangled_step(nest, operand), 0);
    int64_t unit = 0, bytes = width;
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (tk_abs(nest->axes[axis].step[operand]) <= tangled)
            unit = gcd(unit, tk_abs(nest->axes[axis].step[operand]));

    tk_sum sum = {.is_local = tk_abs(nest->axes[split_axis].step[operand]) > tangled};
    for (int32_t axis = 0; axis < nest->rank && unit != 0; axis++) {
        const int64_t step = nest->axes[axis].step[operand];
        if (tk_abs(step) > tangled)
            continue;
        const int64_t size = tk_size_mul(tk_abs(step) / unit, width);
        const int64_t reach = tk_size_mul(size, nest->axes[axis].length - 1);
        sum.step[axis] = step < 0 ? -size : size;
        sum.origin = tk_size_add(sum.origin, step < 0 ? reach : 0);
        bytes = tk_size_add(bytes, reach);
    }
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        if (tk_abs(nest->axes[axis].step[operand]) > tangled) {
            sum.step[axis] = bytes;
            bytes = tk_size_mul(bytes, axis == split_axis ? slab_length : nest->axes[axis].length);
        }
    }
    sum.has_errors = plan->loop->is_double || plan->loop->formula == TK_DOT;
    sum.error_offset = bytes;
    sum.copy_bytes = tk_whole_lines(tk_size_mul(bytes, 1 + sum.has_errors));
    return sum;
}

/* Copies between the output and its accumulators. Tangled elements are copied more than once. */
static void exchange(const tk_loop_plan *plan, int32_t operand, const tk_nest *part, char *copy,
                     bool to_output) {
    const tk_sum *sum = &plan->sums[operand];
    const int output = to_output ? TK_DST : TK_SRC, accumulators = to_output ? TK_SRC : TK_DST;
    const tensork_dtype own = plan->loop->arrays[operand]->dtype,
                        wide = accumulator_dtype(plan, operand);
    tk_move_job job = {.simd = plan->simd,
                       .to = to_output ? own : wide,
                       .from = to_output ? wide : own,
                       .workers = 1,
                       .nest.operands = 2};
    job.nest.first[output] = part->first[operand];
    job.nest.first[accumulators] = copy + sum->origin;
    for (int32_t axis = 0; axis < part->rank; axis++) {
        if (sum->step[axis] == 0 || part->axes[axis].length == 1)
            continue;
        tk_axis *kept = &job.nest.axes[job.nest.rank++];
        kept->length = part->axes[axis].length;
        kept->step[output] = part->axes[axis].step[operand];
        kept->step[accumulators] = sum->step[axis];
    }
    tk_move_nest(&job);
}

void tk_sum_start(const tk_loop_plan *plan, int32_t operand, const tk_nest *part, char *copy,
                  bool is_first) {
    memset(copy, 0, (size_t)plan->sums[operand].copy_bytes);
    if (is_first && plan->loop->formula == TK_IDENTITY)
        exchange(plan, operand, part, copy, false);
}

void tk_sum_merge(const tk_sum *sum, char *into, const char *copy) {
    const int64_t count = sum->error_offset / 8;
    double *sums = (double *)into;
    const double *terms = (const double *)copy;
    for (int64_t i = 0; i < count; i++) {
        if (sum->has_errors) {
            tk_two_sum(&sums[i], &sums[count + i], terms[i]);
            sums[count + i] += terms[count + i];
        } else {
            sums[i] += terms[i];
        }
    }
}

void tk_sum_finish(const tk_loop_plan *plan, int32_t operand, const tk_nest *part, char *copy) {
    const tk_sum *sum = &plan->sums[operand];
    const int64_t count = sum->error_offset / 8;
    double *sums = (double *)copy;
    for (int64_t i = 0; i < count && sum->has_errors; i++)
        sums[i] = tk_two_sum_result(sums[i], sums[count + i]);
    exchange(plan, operand, part, copy, true);
}
