/* A planned convolution: what products_plan.c works out, and products.c runs. */
#ifndef TK_DSP_CONVOLVE_CONVOLVER_H
#define TK_DSP_CONVOLVE_CONVOLVER_H

#include "dsp/convolve/convolution.h"
#include "fft/schedule.h"

/* Products are counted along the batch axes and those that are cut into blocks. The *terms* of one
 * block of out come first, and then any products that share a segment. */
typedef struct tk_product_axis {
    tk_batch_axis of;
    int32_t cuts; /* a convolved axis, or -1 */
    bool is_summed, shares_segment;
    int64_t filter_step; /* among the distinct filters */
} tk_product_axis;

/* One block in scratch. Only its innermost axis is padded, so it is also a plane. */
typedef struct tk_block_layout {
    tensork_dtype dtype;
    int64_t dims[TENSORK_MAX_RANK], steps[TENSORK_MAX_RANK]; /* innermost first */
    int64_t rows, pitch, bytes;
} tk_block_layout;

/* Small blocks are transformed several at a time, as a tile. */
typedef struct tk_convolver {
    tk_action action;
    const tk_machine *machine;
    const tk_bindings *bindings;
    tk_location scratch;
    int64_t filter_bytes;
    tk_convolution c;
    bool is_direct;
    tk_blocks blocks[TENSORK_MAX_RANK];
    int32_t rank, workers;
    tk_product_axis axes[TENSORK_MAX_RANK];
    int64_t products, terms, sharing; /* in all; for a block of out; for a segment */
    int64_t tile;
    /* Each operand's blocks before and after their transform, which a direct sum leaves out. */
    tk_block_layout plain[TK_CONVOLVED_OPERANDS], ready[TK_CONVOLVED_OPERANDS];
    tk_schedule schedules[TK_CONVOLVED_OPERANDS];
    /* A filter that serves several products is made ready once, beforehand. */
    int64_t kept_filters;
    char *filters, *memory;
    /* Where a worker has its things. */
    int64_t ready_at[TK_CONVOLVED_OPERANDS], plain_at, sums_at, schedule_at, worker_bytes;
} tk_convolver;

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings);

#endif
