/* Between an operand and a section of it in scratch. */
#include "dsp/convolve/convolution.h"

/* Returns how many elements exist. The nest gets steps for scratch as TK_DST. */
static int64_t clip(const tk_span *spans, int32_t rank, tk_nest *box, char **in_scratch,
                    char **in_operand) {
    int64_t count = 1;
    tk_nest_start(box);
    for (const tk_span *span = spans; span < spans + rank; span++) {
        const int64_t low = tk_max(span->start, 0),
                      length = tk_min(span->start + span->count, span->length) - low;
        if (length <= 0)
            return 0;
        *in_scratch += (low - span->start) * span->scratch_step;
        *in_operand += low * span->step;
        tk_nest_append(box, length, span->scratch_step, span->step);
        count *= length;
    }
    return count;
}

void tk_fetch_section(const tk_simd *simd, tk_nest_side scratch, int64_t bytes,
                      tk_nest_side operand, const tk_span *spans, int32_t rank) {
    char *whole = scratch.first;
    tk_nest box;
    const int64_t count = clip(spans, rank, &box, &scratch.first, &operand.first);
    if (count * tk_width(scratch.dtype) < bytes)
        memset(whole, 0, (size_t)bytes);
    if (count > 0)
        tk_move_nest(simd, scratch, operand, &box, false);
}

void tk_store_section(const tk_simd *simd, tk_nest_side operand, tk_nest_side scratch,
                      const tk_span *spans, int32_t rank) {
    tk_nest box;
    if (clip(spans, rank, &box, &scratch.first, &operand.first) == 0)
        return;
    for (tk_axis *axis = box.axes; axis < box.axes + box.rank; axis++)
        *axis = (tk_axis){axis->length, {axis->step[TK_SRC], axis->step[TK_DST]}};
    tk_move_nest(simd, operand, scratch, &box, false);
}
