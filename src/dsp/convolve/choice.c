/* Chooses a convolution's method, and how to cut it. Costs are roughly in cycles. */
#include "dsp/convolve/convolution.h"
#include "fft/planner.h"
#include "os/sort.h"

#include <math.h>

enum { PRODUCT_CYCLES = 400 }; /* to find, fetch and store one, however small */

typedef struct estimate {
    const tk_convolution *c;
    double batch;                         /* items in all */
    double stored[TK_CONVOLVED_OPERANDS]; /* distinct items in each operand */
    double width;                         /* bytes of an element */
    double lanes;                         /* elements in a vector */
} estimate;

static double volume_of(const tk_convolution *c, int operand) {
    double volume = 1;
    for (int32_t axis = 0; axis < c->naxes; axis++)
        volume *= (double)c->axes[axis].length[operand];
    return volume;
}

static void swap_values(int64_t *pair) {
    const int64_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static void swap_inputs(tk_convolution *c) {
    const tk_convolution given = *c;
    for (int i = TK_SIGNAL; i <= TK_FILTER; i++) {
        c->first[i] = given.first[1 - i];
        c->dtype[i] = given.dtype[1 - i];
        c->is_conjugated[i] = given.is_conjugated[1 - i];
    }
    for (int32_t axis = 0; axis < c->naxes; axis++) {
        swap_values(c->axes[axis].length);
        swap_values(c->axes[axis].step);
    }
    for (int32_t axis = 0; axis < c->batch.rank; axis++)
        swap_values(c->batch.axes[axis].step);
}

/* An axis without a step goes last. */
static bool lies_inside(const void *a, const void *b, const void *unused) {
    (void)unused;
    const int64_t own = tk_abs(((const tk_convolved_axis *)a)->step[TK_SIGNAL]),
                  other = tk_abs(((const tk_convolved_axis *)b)->step[TK_SIGNAL]);
    return own != 0 && (other == 0 || own < other);
}

/* An axis along which the filter has one tap is not really convolved. */
static void move_plain_axes_to_batch(tk_convolution *c) {
    for (int32_t i = c->naxes - 1; i >= 0 && c->naxes > 1; i--) {
        const tk_convolved_axis *a = &c->axes[i];
        if (a->length[TK_FILTER] > 1 || a->start != 0 ||
            a->length[TK_SIGNAL] != a->length[TK_RESULT])
            continue;
        c->batch.axes[c->batch.rank] =
            (tk_axis){a->length[TK_RESULT], {a->step[TK_SIGNAL], 0, a->step[TK_RESULT]}};
        c->batch.rank += a->length[TK_RESULT] > 1;
        memmove(&c->axes[i], &c->axes[i + 1], (size_t)(--c->naxes - i) * sizeof *c->axes);
    }
}

/* ---- By transforms ---- */

/* A transform is circular, so the zeros before the signal and those after it can be the same ones.
 * That shortens the lead. */
static tk_sections one_section(const tk_convolved_axis *axis) {
    const int64_t out = axis->length[TK_RESULT], filter = axis->length[TK_FILTER];
    const int64_t zeros =
        tk_min(filter - 1 - axis->start, axis->start + out - axis->length[TK_SIGNAL]);
    const int64_t lead = filter - 1 - tk_clamp(zeros, 0, tk_min(out, filter) - 1);
    int64_t size = lead + out == 1 ? 1 : INT64_MAX;
    for (int i = 0; i < TK_PADDED_LENGTHS; i++)
        size = tk_min(size, 2 * tk_padded_length((lead + out + 1) / 2, i));
    return (tk_sections){size, out, filter, lead};
}

static double sections_in(int64_t length, int64_t section) {
    return (double)tk_ceil_div(length, section);
}

static double cost_by_transforms(const estimate *e, const tk_sections *sections) {
    double volume = 1, outs = 1, filters = 1;
    for (int32_t axis = 0; axis < e->c->naxes; axis++) {
        volume *= (double)sections[axis].size;
        outs *= sections_in(e->c->axes[axis].length[TK_RESULT], sections[axis].out);
        filters *= sections_in(e->c->axes[axis].length[TK_FILTER], sections[axis].filter);
    }
    const double products = e->batch * outs * filters, levels = log2(volume),
                 beyond_cache = fmax(levels + log2(e->width / (16 * TK_KIB)), 0);
    const double vector_cycles = (1.6 * levels + 6 * e->c->naxes + 4) * (1 + 0.08 * beyond_cache),
                 transform = volume * (vector_cycles / e->lanes + 25 / (double)sections[0].size);
    return transform *
               (e->stored[TK_SIGNAL] * outs * filters +
                (filters > 1 ? products : e->stored[TK_FILTER]) + e->stored[TK_RESULT] * outs) +
           products * ((double)PRODUCT_CYCLES + 4 * volume / e->lanes);
}

/* Tries sizes of 1, 2, 3, 4, 6, 8, 12 and so on, cutting the longer of out and the filter. */
static double improve_axis(const estimate *e, tk_sections *sections, int32_t axis,
                           tk_sections whole, double cost) {
    tk_sections best = sections[axis];
    const int64_t kept = tk_min(whole.out, whole.filter);
    for (int64_t size = 1; size < whole.size + whole.size / 2;
         size += size & (size - 1) ? size / 3 : (size + 1) / 2) {
        if (size < kept)
            continue;
        const int64_t cut = size - kept + 1;
        sections[axis] = size >= whole.size          ? whole
                         : whole.out >= whole.filter ? (tk_sections){size, cut, kept, kept - 1}
                                                     : (tk_sections){size, kept, cut, cut - 1};
        const double tried = cost_by_transforms(e, sections);
        if (tried < cost) {
            cost = tried;
            best = sections[axis];
        }
    }
    sections[axis] = best;
    return cost;
}

/* ---- Choosing ---- */

static double choose_sections(const tk_simd *simd, const tk_convolution *c, tk_sections *sections) {
    const double width = (double)tk_width(tk_floating_dtype(c->is_double, c->is_complex));
    estimate e = {c, 1, {1, 1, 1}, width, (double)simd->vector_bytes / width};
    for (const tk_axis *axis = c->batch.axes; axis < c->batch.axes + c->batch.rank; axis++) {
        e.batch *= (double)axis->length;
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
            e.stored[i] *= axis->step[i] != 0 ? (double)axis->length : 1;
    }
    assert(c->naxes > 0);
    for (int32_t axis = 0; axis < c->naxes; axis++)
        sections[axis] = one_section(&c->axes[axis]);
    double cost = cost_by_transforms(&e, sections);
    for (int32_t turn = 2 * c->naxes - 2; turn >= 0; turn--)
        cost = improve_axis(&e, sections, turn % c->naxes, one_section(&c->axes[turn % c->naxes]),
                            cost);
    /* Transforms must gather their lines from among any channels. */
    const int32_t fastest = tk_nest_fastest_axis(&c->batch, TK_SIGNAL, 0);
    const bool has_channels = fastest >= 0 && tk_abs(c->batch.axes[fastest].step[TK_SIGNAL]) <
                                                  tk_abs(c->axes->step[TK_SIGNAL]);
    return cost + (has_channels ? 3 * e.batch * volume_of(c, TK_RESULT) : 0);
}

tensork_status tk_add_convolution(tk_call *call, tk_convolution *c) {
    if (volume_of(c, TK_FILTER) > volume_of(c, TK_SIGNAL))
        swap_inputs(c);
    tk_sort(c->axes, c->naxes, sizeof *c->axes, lies_inside, NULL);
    move_plain_axes_to_batch(c);
    tk_sections sections[TENSORK_MAX_RANK];
    const tk_simd *simd = call->machine->simd;
    return tk_cost_of_direct_sums(simd, c) < choose_sections(simd, c, sections)
               ? tk_add_direct_sums(call, c)
               : tk_add_products(call, c, sections);
}
