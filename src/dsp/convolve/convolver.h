/* A convolution by transforms: what products_plan.c works out, and products.c runs. */
#ifndef TK_DSP_CONVOLVE_CONVOLVER_H
#define TK_DSP_CONVOLVE_CONVOLVER_H

#include "dsp/convolve/convolution.h"
#include "fft/schedule.h"

/* Products are counted along the batch axes and those that are cut into sections. The *terms* of
 * one section of out come first, and then any products that share a segment. */
typedef struct tk_product_axis {
    tk_axis of;
    int32_t cuts; /* a convolved axis, or -1 */
    bool is_summed, shares_segment;
    int64_t filter_step; /* among the distinct filters */
} tk_product_axis;

/* One section in scratch. Only its innermost axis is padded, so it is also a plane. */
typedef struct tk_section_layout {
    tensork_dtype dtype;
    int64_t dims[TENSORK_MAX_RANK], steps[TENSORK_MAX_RANK]; /* innermost first */
    int64_t rows, pitch, bytes;
} tk_section_layout;

/* Small sections are transformed several at a time, as a tile. */
typedef struct tk_convolver {
    tk_action action;
    tk_location scratch;
    tk_convolution c;
    tk_sections sections[TENSORK_MAX_RANK];
    int32_t rank, workers;
    tk_product_axis axes[TENSORK_MAX_RANK];
    int64_t products, terms, sharing; /* in all; for a section of out; for a segment */
    int64_t tile;
    /* Each operand's sections before and after their transform. */
    tk_section_layout plain[TK_CONVOLVED_OPERANDS], ready[TK_CONVOLVED_OPERANDS];
    tk_schedule schedules[TK_CONVOLVED_OPERANDS];
    /* A filter that serves several products is made ready once, beforehand. */
    int64_t kept_filters, filter_bytes;
    /* Where a worker has its things. */
    int64_t ready_at[TK_CONVOLVED_OPERANDS], plain_at, sums_at, schedule_at, worker_bytes;
} tk_convolver;

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings);

#endif
