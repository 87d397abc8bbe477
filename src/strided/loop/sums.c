/* The accumulators behind a summed output: one for each distinct element that it reaches. */
#include "simd/reduce/two_sum.h"
#include "strided/copy/plane.h"
#include "strided/loop/parts.h"

static tensork_dtype accumulator_dtype(const tk_loop_plan *plan, int32_t operand) {
    return tk_floating_dtype(true, tk_is_complex(plan->operands[operand].dtype));
}

/* Where the output overlaps itself, two indices that reach one element must reach one accumulator.
 * So the axes that overlap keep their steps, divided by the greatest common divisor of those. The
 * other axes are packed densely outside them. */
tk_sum tk_sum_layout(const tk_loop_plan *plan, int32_t operand, int32_t slab_axis,
                     int64_t slab_length) {
    const tk_nest *nest = &plan->nest;
    const int64_t width = tk_width(accumulator_dtype(plan, operand));
    const int64_t overlapping = tk_max(tk_nest_overlapping_step(nest, operand), 0);
    int64_t unit = 0, bytes = width;
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (tk_abs(nest->axes[axis].step[operand]) <= overlapping)
            unit = tk_gcd(unit, tk_abs(nest->axes[axis].step[operand]));

    tk_sum sum = {.is_local = tk_abs(nest->axes[slab_axis].step[operand]) > overlapping,
                  .overlaps = unit != 0};
    for (int32_t axis = 0; axis < nest->rank && unit != 0; axis++) {
        const int64_t step = nest->axes[axis].step[operand];
        if (tk_abs(step) > overlapping)
            continue;
        const int64_t size = tk_size_mul(tk_abs(step) / unit, width);
        const int64_t reach = tk_size_mul(size, nest->axes[axis].length - 1);
        sum.step[axis] = step < 0 ? -size : size;
        sum.origin = tk_size_add(sum.origin, step < 0 ? reach : 0);
        bytes = tk_size_add(bytes, reach);
    }
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        if (tk_abs(nest->axes[axis].step[operand]) > overlapping) {
            sum.step[axis] = bytes;
            bytes = tk_size_mul(bytes, axis == slab_axis ? slab_length : nest->axes[axis].length);
        }
    }
    sum.error_offset = bytes;
    sum.copy_bytes = tk_aligned_size(tk_size_mul(bytes, plan->reducer.layers));
    return sum;
}

/* Two axes that overlap, with no gap between them, cover what one longer axis does. */
static bool absorb(tk_axis *fine, const tk_axis *coarse) {
    const int64_t ratio = coarse->step[TK_DST] / fine->step[TK_DST];
    if (ratio < 1 || ratio > fine->length || coarse->step[TK_DST] != ratio * fine->step[TK_DST] ||
        coarse->step[TK_SRC] != ratio * fine->step[TK_SRC])
        return false;
    fine->length += (coarse->length - 1) * ratio;
    return true;
}

static bool absorb_any(tk_nest *box) {
    for (int32_t fine = 0; fine < box->rank; fine++) {
        for (int32_t coarse = 0; coarse < box->rank; coarse++) {
            if (fine != coarse && absorb(&box->axes[fine], &box->axes[coarse])) {
                (void)tk_nest_remove_axis(box, coarse);
                return true;
            }
        }
    }
    return false;
}

static const tk_sum *sum_of(const tk_sum_copy *copy) {
    return &copy->plan->sums[copy->operand - copy->plan->inputs];
}

/* Copies between the output and its accumulators. It does no harm to copy an element twice. */
static void exchange(const tk_sum_copy *copy, bool to_output) {
    const tk_loop_plan *plan = copy->plan;
    const tk_sum *sum = sum_of(copy);
    tk_nest box;
    tk_nest_start(&box);
    for (int32_t axis = 0; axis < plan->nest.rank; axis++) {
        const int64_t own = plan->nest.axes[axis].step[copy->operand];
        const int64_t length =
            axis == plan->slab_axis ? copy->length : plan->nest.axes[axis].length;
        if (own != 0 && to_output)
            tk_nest_append(&box, length, own, sum->step[axis]);
        else if (own != 0)
            tk_nest_append(&box, length, sum->step[axis], own);
    }
    while (sum->overlaps && absorb_any(&box))
        continue;
    const tk_nest_side output = {copy->output, plan->operands[copy->operand].dtype},
                       sums = {copy->accumulators + sum->origin,
                               accumulator_dtype(plan, copy->operand)};
    tk_move_nest(copy->simd, to_output ? output : sums, to_output ? sums : output, &box, false);
}

static void start_layers(const tk_reducer *reducer, double *layers, int64_t count) {
    memset(layers, 0, (size_t)(reducer->layers * count) * sizeof *layers);
    const double first = reducer->start, second = reducer->second_start;
    if (first != 0) {
        for (int64_t i = 0; i < count; i++)
            layers[i] = first;
    }
    if (second != 0) {
        for (int64_t i = 0; i < count; i++)
            layers[count + i] = second;
    }
}

void tk_sum_start(const tk_sum_copy *copy, bool is_first) {
    start_layers(&copy->plan->reducer, (double *)copy->accumulators,
                 sum_of(copy)->error_offset / 8);
    if (is_first && copy->plan->adds_to_output)
        exchange(copy, false);
}

void tk_sum_finish(const tk_sum_copy *copy) {
    const tk_reducer *reducer = &copy->plan->reducer;
    reducer->finish(reducer, copy->simd, (double *)copy->accumulators,
                    sum_of(copy)->error_offset / 8);
    exchange(copy, true);
}

/* ---- Folding ---- */

enum {
    WIDENED_REALS = 256,
    FULL_ROW = 16, /* reals that fill the widest vector */
    FEWEST_WIDENED_ROWS = TK_FEWEST_JOINED_TERMS / FULL_ROW,
    AMPLE_WIDENED_ROWS = 24, /* beside which merging the accumulators costs little */
    MOST_LAYERS = 2 * TK_RANGES
};

/* Narrow rows leave most of a vector idle. So `joined` of them are folded as one, into accumulators
 * of their own, whose halves are then merged until one row's worth is left. */
static __attribute__((noinline)) void fold_widened(const tk_reducer *reducer, tk_fold *job,
                                                   int64_t joined) {
    _Alignas(TK_CACHE_LINE) double layers[MOST_LAYERS * WIDENED_REALS];
    const int64_t row = job->columns * job->step / 8, count = joined * row;
    tk_fold wide = *job;
    wide.sums = (char *)layers;
    wide.error_offset = count * 8;
    wide.rows /= joined;
    wide.columns *= joined;
    wide.term_row_step *= joined;
    wide.position_row_step *= joined;
    start_layers(reducer, layers, count);
    reducer->fold(&wide);
    for (int64_t half = joined / 2; half > 0; half /= 2) {
        if (job->position_row_step != 0) {
            for (int64_t i = half * row; i < 2 * half * row; i++)
                layers[count + i] += (double)(half * job->position_row_step);
        }
        reducer->merge(reducer, (tk_accumulators){layers, count},
                       (tk_accumulators){layers + half * row, count}, half * row);
    }
    reducer->merge(reducer, (tk_accumulators){(double *)job->sums, job->error_offset / 8},
                   (tk_accumulators){layers, count}, row);
    job->rows -= wide.rows * joined;
    job->terms += wide.rows * wide.term_row_step;
    job->position += wide.rows * wide.position_row_step;
}

static int64_t rows_to_join(int64_t rows, int64_t reals) {
    int64_t joined = 1;
    while (2 * joined * reals <= WIDENED_REALS &&
           rows >=
               2 * joined * (joined * reals < FULL_ROW ? FEWEST_WIDENED_ROWS : AMPLE_WIDENED_ROWS))
        joined *= 2;
    return joined * reals < FULL_ROW ? 1 : joined;
}

void tk_fold_terms(const tk_reducer *reducer, tk_fold job, int64_t term_width) {
    const bool can_join = job.row_step == 0 && job.step > 0 && job.step <= 8 * job.parts &&
                          job.term_row_step == job.columns * term_width;
    const int64_t joined = can_join ? rows_to_join(job.rows, job.columns * job.parts) : 1;
    if (joined > 1)
        fold_widened(reducer, &job, joined);
    if (job.rows > 0)
        reducer->fold(&job);
}

/* ---- The sum. Layers come in pairs, of sums and their rounding errors, or there is one. ---- */

static void merge_sums(const tk_reducer *self, tk_accumulators into, tk_accumulators other,
                       int64_t count) {
    if (self->layers == 1) {
        for (int64_t i = 0; i < count; i++)
            into.first[i] += other.first[i];
    }
    for (int64_t layer = 0; layer + 1 < self->layers; layer += 2) {
        double *restrict sums = into.first + layer * into.layer_step, *restrict errors =
                                                                          sums + into.layer_step;
        const double *terms = other.first + layer * other.layer_step;
        for (int64_t i = 0; i < count; i++) {
            tk_two_sum(&sums[i], &errors[i], terms[i]);
            errors[i] += terms[other.layer_step + i];
        }
    }
}

static void finish_sums(const tk_reducer *self, const tk_simd *simd, double *layers,
                        int64_t count) {
    simd->sums[self->layers > 1]->finish(layers, count, self->divisor);
}

tk_reducer tk_sum_reducer(const tk_simd *simd, bool is_double) {
    return (tk_reducer){.layers = 1 + is_double,
                        .fold = simd->sums[is_double]->fold,
                        .merge = merge_sums,
                        .finish = finish_sums,
                        .divisor = 1};
}
