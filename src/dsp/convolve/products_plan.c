/* Orders a convolution's products, and lays out their scratch. */
#include "dsp/convolve/convolver.h"
#include "os/sort.h"

#include <inttypes.h>

enum { TILE_BYTES = 16 * TK_KIB, LARGEST_TILE = 32 };

/* ---- The order of the products ---- */

static bool comes_before(const void *first, const void *second, const void *unused) {
    (void)unused;
    const tk_product_axis *a = first, *b = second;
    return a->is_summed != b->is_summed ? a->is_summed
           : a->shares_segment != b->shares_segment
               ? a->shares_segment
               : tk_abs(a->of.step[TK_SIGNAL]) < tk_abs(b->of.step[TK_SIGNAL]);
}

static void add_axis(tk_convolver *v, tk_product_axis axis) {
    if (axis.of.length > 1)
        v->axes[v->rank++] = axis;
}

static void order_products(tk_convolver *v) {
    const tk_convolution *c = &v->c;
    for (const tk_axis *axis = c->batch.axes; axis < c->batch.axes + c->batch.rank; axis++)
        add_axis(v, (tk_product_axis){*axis, -1, axis->step[TK_RESULT] == 0,
                                      .shares_segment = axis->step[TK_SIGNAL] == 0});
    bool cuts_filter = false;
    for (int32_t i = 0; i < c->naxes; i++) {
        const int64_t outs = tk_ceil_div(c->axes[i].length[TK_RESULT], v->sections[i].out),
                      filters = tk_ceil_div(c->axes[i].length[TK_FILTER], v->sections[i].filter);
        const int64_t rough_step =
            tk_size_mul(tk_abs(c->axes[i].step[TK_SIGNAL]), v->sections[i].size);
        add_axis(v, (tk_product_axis){{outs * filters, {rough_step}}, i, .is_summed = filters > 1});
        cuts_filter |= filters > 1;
    }
    tk_sort(v->axes, v->rank, sizeof *v->axes, comes_before, NULL);
    int64_t filters = v->products = v->terms = v->sharing = 1;
    for (tk_product_axis *axis = v->axes; axis < v->axes + v->rank; axis++) {
        const bool still_shares = axis->shares_segment && v->sharing == v->products;
        v->products = tk_size_mul(v->products, axis->of.length);
        v->terms = axis->is_summed ? v->products : v->terms;
        v->sharing = still_shares ? v->products : v->sharing;
        axis->filter_step = axis->of.step[TK_FILTER] != 0 ? filters : 0;
        filters *= axis->filter_step != 0 ? axis->of.length : 1;
    }
    v->kept_filters = !cuts_filter && filters < v->products ? filters : 0;
}

/* ---- Sections in scratch ---- */

static void set_steps(tk_section_layout *layout, int32_t naxes) {
    const int64_t row_bytes = tk_size_mul(layout->dims[0], tk_width(layout->dtype));
    layout->steps[0] = tk_width(layout->dtype);
    layout->bytes = layout->pitch =
        row_bytes > INT64_C(4) * TK_CACHE_LINE ? tk_padded_pitch(row_bytes) : row_bytes;
    layout->rows = 1;
    for (int32_t axis = 1; axis < naxes; axis++) {
        layout->steps[axis] = layout->bytes;
        layout->bytes = tk_size_mul(layout->bytes, layout->dims[axis]);
        layout->rows = tk_size_mul(layout->rows, layout->dims[axis]);
    }
}

/* Along its outer axes, a plain section leaves out what the transform can pad or crop by itself. */
static void lay_out_sections(tk_convolver *v, int operand) {
    const tk_convolution *c = &v->c;
    tk_section_layout *plain = &v->plain[operand], *ready = &v->ready[operand];
    plain->dtype = tk_floating_dtype(c->is_double, c->is_complex);
    for (int32_t axis = 0; axis < c->naxes; axis++) {
        const tk_sections *b = &v->sections[axis];
        const tk_convolved_axis *given = &c->axes[axis];
        int64_t length = operand == TK_FILTER ? b->filter : b->lead + b->out;
        if (operand == TK_SIGNAL && b->filter == given->length[TK_FILTER])
            length = tk_clamp(given->length[TK_SIGNAL] - (given->start - b->lead), 1, length);
        plain->dims[axis] = axis == 0 ? b->size : length;
        ready->dims[axis] = axis == 0 && !c->is_complex ? b->size / 2 + 1 : b->size;
    }
    set_steps(plain, c->naxes);
    ready->dtype = tk_floating_dtype(c->is_double, true);
    set_steps(ready, c->naxes);
}

static const tk_array *tile_of(tk_shaped *t, const tk_convolver *v,
                               const tk_section_layout *layout) {
    const int32_t naxes = v->c.naxes, rank = naxes + (v->tile > 1);
    for (int32_t axis = 0; axis < rank; axis++) {
        t->dims[rank - 1 - axis] = axis < naxes ? layout->dims[axis] : v->tile;
        t->strides[rank - 1 - axis] =
            (axis < naxes ? layout->steps[axis] : layout->bytes) / layout->steps[0];
    }
    t->array = (tk_array){tk_fixed(NULL), t->dims, t->strides, rank, layout->dtype};
    return &t->array;
}

static tensork_status plan_transform(tk_call *call, tk_convolver *v, int operand, int32_t workers) {
    const int32_t naxes = v->c.naxes;
    const bool is_inverse = operand == TK_RESULT;
    const tk_section_layout *src = is_inverse ? &v->ready[operand] : &v->plain[operand],
                            *dst = is_inverse ? &v->plain[operand] : &v->ready[operand];
    tk_fft_problem problem = {.kind = v->c.is_complex ? TENSORK_FFT_C2C
                                      : is_inverse    ? TENSORK_FFT_C2R
                                                      : TENSORK_FFT_R2C,
                              .sign = is_inverse ? 1 : -1,
                              .is_double = v->c.is_double,
                              .scale = 1,
                              .dc_nyquist_weight = 1,
                              .naxes = naxes};
    for (int32_t axis = 0; axis < naxes; axis++) {
        problem.axes[naxes - 1 - axis] =
            (tk_fft_axis){naxes - 1 - axis + (v->tile > 1), v->sections[axis].size, src->dims[axis],
                          dst->dims[axis]};
        problem.scale /= operand == TK_FILTER ? (double)v->sections[axis].size : 1;
    }
    tk_shaped in, out;
    return tk_plan_schedule(call, &v->schedules[operand], &problem, tile_of(&in, v, src),
                            tile_of(&out, v, dst), workers);
}

static void take_scratch(tk_call *call, tk_convolver *v) {
    int64_t plain_bytes = 0, schedule_bytes = 0;
    for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++) {
        /* A segment that serves one product is multiplied where it lies. */
        const bool is_in_place = i == TK_RESULT && v->sharing == 1 && v->terms == 1;
        v->ready_at[i] = is_in_place
                             ? v->ready_at[TK_SIGNAL]
                             : tk_append_bytes(&v->worker_bytes, v->tile * v->ready[i].bytes);
        plain_bytes = tk_max(plain_bytes, v->tile * v->plain[i].bytes);
        schedule_bytes = tk_max(schedule_bytes, v->schedules[i].scratch_bytes);
    }
    v->plain_at = tk_append_bytes(&v->worker_bytes, plain_bytes);
    v->sums_at =
        tk_append_bytes(&v->worker_bytes, v->terms > 1 ? 2 * v->ready[TK_RESULT].bytes : 0);
    v->schedule_at = tk_append_bytes(&v->worker_bytes, schedule_bytes);
    v->filter_bytes = tk_aligned_size(
        tk_size_mul(tk_ceil_div(v->kept_filters, v->tile), v->tile * v->ready[TK_FILTER].bytes));
    v->scratch = tk_borrow_scratch(
        call, TK_SCRATCH, tk_size_add(v->filter_bytes, tk_size_mul(v->workers, v->worker_bytes)));
}

static void describe(const tk_action *action, tk_text *text) {
    const tk_convolver *v = (const tk_convolver *)action;
    tk_print(text, "%" PRId64 " products of spectra, by transforms of", v->products);
    for (int32_t axis = v->c.naxes - 1; axis >= 0; axis--)
        tk_print(text, " %" PRId64 "%s", v->sections[axis].size, axis > 0 ? " x" : "");
}

tensork_status tk_add_products(tk_call *call, const tk_convolution *c,
                               const tk_sections *sections) {
    tk_convolver *v =
        &(tk_convolver){.action = {.run = tk_run_convolver, .describe = describe}, .c = *c};
    memcpy(v->sections, sections, (size_t)c->naxes * sizeof *sections);
    order_products(v);
    for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
        lay_out_sections(v, i);
    const int64_t bytes = v->ready[TK_SIGNAL].bytes;
    if (bytes > TK_LONGEST_LINE || v->products == INT64_MAX)
        return TK_FAIL(TENSORK_ERR_MEMORY, call->function,
                       "cannot allocate the sections of so large a convolution");
    v->tile = c->naxes == TENSORK_MAX_RANK
                  ? 1
                  : tk_clamp(TILE_BYTES / bytes, 1, tk_min(LARGEST_TILE, v->products));

    /* With too few tiles to go round, the workers take each transform together. */
    const int32_t workers = tk_workers_for(call->machine, tk_size_mul(v->products, 4 * bytes));
    const int64_t tiles = tk_ceil_div(v->products / v->terms, v->tile);
    const bool shares_transforms = tiles < INT64_C(2) * workers && bytes > TK_BYTES_PER_WORKER;
    v->workers = shares_transforms ? 1 : (int32_t)tk_min(workers, tiles);
    for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
        TK_TRY(plan_transform(call, v, i, shares_transforms ? workers : 1));
    take_scratch(call, v);
    return tk_add_action(call, &v->action, sizeof *v);
}
