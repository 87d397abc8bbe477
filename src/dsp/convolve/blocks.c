/* Chooses how to cut a convolution. Costs are roughly in cycles. */
#include "dsp/convolve/convolution.h"
#include "fft/planner.h"

#include <math.h>

enum {
    PRODUCT_CYCLES = 400, /* to find, fetch and store one, however small */
    MOST_DIRECT_TAPS = 1024,
    DIRECT_BLOCK = 4096, /* elements */
    DIRECT_ROW = 512     /* of a block that has several */
};

typedef struct estimate {
    const tk_convolution *c;
    double batch, stored[TK_CONVOLVED_OPERANDS]; /* items in all, and distinct in each operand */
    double width, lanes;                         /* of an element, and those in a vector */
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
    for (int32_t axis = 0; axis < c->batch_rank; axis++)
        swap_values(c->batch[axis].step);
}

/* An axis without a step goes last. */
static int64_t place_in_memory(const tk_convolved_axis *axis) {
    return axis->step[TK_SIGNAL] == 0 ? INT64_MAX : tk_abs(axis->step[TK_SIGNAL]);
}

static void sort_axes(tk_convolution *c) {
    for (int32_t sorted = 1; sorted < c->naxes; sorted++) {
        const tk_convolved_axis axis = c->axes[sorted];
        int32_t place = sorted;
        for (; place > 0 && place_in_memory(&c->axes[place - 1]) > place_in_memory(&axis); place--)
            c->axes[place] = c->axes[place - 1];
        c->axes[place] = axis;
    }
}

/* ---- By transforms ---- */

/* Zeros beyond both ends of the signal can share their places in the circle. */
static tk_blocks one_block(const tk_convolved_axis *axis) {
    const int64_t out = axis->length[TK_RESULT], filter = axis->length[TK_FILTER];
    const int64_t zeros =
        tk_min(filter - 1 - axis->start, axis->start + out - axis->length[TK_SIGNAL]);
    const int64_t lead = filter - 1 - tk_clamp(zeros, 0, tk_min(out, filter) - 1);
    int64_t size = lead + out == 1 ? 1 : INT64_MAX;
    for (int i = 0; i < TK_PADDED_LENGTHS; i++)
        size = tk_min(size, 2 * tk_padded_length((lead + out + 1) / 2, i));
    return (tk_blocks){size, out, filter, lead};
}

static double blocks_in(int64_t length, int64_t block) {
    return (double)tk_ceil_div(length, block);
}

static double cost_by_transforms(const estimate *e, const tk_blocks *blocks) {
    double volume = 1, outs = 1, filters = 1;
    for (int32_t axis = 0; axis < e->c->naxes; axis++) {
        volume *= (double)blocks[axis].size;
        outs *= blocks_in(e->c->axes[axis].length[TK_RESULT], blocks[axis].out);
        filters *= blocks_in(e->c->axes[axis].length[TK_FILTER], blocks[axis].filter);
    }
    const double products = e->batch * outs * filters, levels = log2(volume),
                 beyond_cache = fmax(levels + log2(e->width / (16 * TK_KIB)), 0);
    const double vector_cycles = (2 * levels + 6 * e->c->naxes + 6) * (1 + 0.08 * beyond_cache),
                 transform = volume * (vector_cycles / e->lanes + 25 / (double)blocks[0].size);
    return transform *
               (e->stored[TK_SIGNAL] * outs * filters +
                (filters > 1 ? products : e->stored[TK_FILTER]) + e->stored[TK_RESULT] * outs) +
           products * ((double)PRODUCT_CYCLES + 4 * volume / e->lanes);
}

/* Tries sizes of 1, 2, 3, 4, 6, 8, 12 and so on, cutting the longer of out and the filter. */
static double improve_axis(const estimate *e, tk_blocks *blocks, int32_t axis, tk_blocks whole,
                           double cost) {
    tk_blocks best = blocks[axis];
    const int64_t kept = tk_min(whole.out, whole.filter);
    for (int64_t size = 1; size < whole.size + whole.size / 2;
         size += size & (size - 1) ? size / 3 : (size + 1) / 2) {
        if (size < kept)
            continue;
        const int64_t cut = size - kept + 1;
        blocks[axis] = size >= whole.size          ? whole
                       : whole.out >= whole.filter ? (tk_blocks){size, cut, kept, kept - 1}
                                                   : (tk_blocks){size, kept, cut, cut - 1};
        const double tried = cost_by_transforms(e, blocks);
        if (tried < cost) {
            cost = tried;
            best = blocks[axis];
        }
    }
    blocks[axis] = best;
    return cost;
}

/* ---- By direct sums ---- */

static double cost_of_direct_sums(const estimate *e) {
    const tk_convolution *c = e->c;
    const double taps = volume_of(c, TK_FILTER), columns = (double)c->axes[0].length[TK_RESULT];
    const double vectors = volume_of(c, TK_RESULT) / columns * ceil(columns / e->lanes);
    const double tap_cycles = columns >= 8 * e->lanes || c->naxes > 1 ? 1.6 : 4;
    return c->is_complex || taps > (double)MOST_DIRECT_TAPS
               ? INFINITY
               : e->batch * ((double)PRODUCT_CYCLES +
                             vectors * (10 + taps * (tap_cycles +
                                                     4 / (double)c->axes[0].length[TK_FILTER])));
}

static void cut_for_direct_sums(const tk_convolution *c, tk_blocks *blocks) {
    for (int64_t axis = 0, room = DIRECT_BLOCK; axis < c->naxes; axis++) {
        const int64_t *length = c->axes[axis].length;
        const int64_t out =
            tk_min(length[TK_RESULT], axis == 0 && c->naxes > 1 ? DIRECT_ROW : room);
        blocks[axis] =
            (tk_blocks){out + length[TK_FILTER] - 1, out, length[TK_FILTER], length[TK_FILTER] - 1};
        room /= out;
    }
}

bool tk_choose_blocks(const tk_simd *simd, tk_convolution *c, tk_blocks *blocks) {
    if (volume_of(c, TK_FILTER) > volume_of(c, TK_SIGNAL))
        swap_inputs(c);
    sort_axes(c);
    const double width = (double)tk_width(tk_floating_dtype(c->is_double, c->is_complex));
    estimate e = {c, 1, {1, 1, 1}, width, (double)simd->vector_bytes / width};
    for (const tk_batch_axis *axis = c->batch; axis < c->batch + c->batch_rank; axis++) {
        e.batch *= (double)axis->length;
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
            e.stored[i] *= axis->step[i] != 0 ? (double)axis->length : 1;
    }
    for (int32_t axis = 0; axis < c->naxes; axis++)
        blocks[axis] = one_block(&c->axes[axis]);
    double cost = cost_by_transforms(&e, blocks);
    for (int32_t turn = 2 * c->naxes - 2; turn >= 0; turn--)
        cost =
            improve_axis(&e, blocks, turn % c->naxes, one_block(&c->axes[turn % c->naxes]), cost);
    const bool is_direct = cost_of_direct_sums(&e) < cost;
    if (is_direct)
        cut_for_direct_sums(c, blocks);
    return is_direct;
}
