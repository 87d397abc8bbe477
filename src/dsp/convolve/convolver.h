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
    int64_t products; /* in all */
    int64_t terms;    /* products that add up to one section of out */
    int64_t sharing;  /* products that share one segment */
    int64_t tile;
    /* Each operand's sections before and after their transform. */
    tk_section_layout plain[TK_CONVOLVED_OPERANDS], ready[TK_CONVOLVED_OPERANDS];
    tk_schedule schedules[TK_CONVOLVED_OPERANDS];
    /* A filter that serves several products is made ready once, beforehand. */
    int64_t kept_filters, filter_bytes;
    /* The offsets of a worker's buffers within its scratch, and the size of that scratch. */
    int64_t ready_at[TK_CONVOLVED_OPERANDS], plain_at, sums_at, schedule_at, worker_bytes;
} tk_convolver;

typedef struct tk_convolver_run {
    const tk_convolver *v;
    const tk_bindings *bindings;
    char *memory; /* the scratch of the first worker */
} tk_convolver_run;

/* ---- products.c ---- */

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings);

/* ---- non_finite_products.c ---- */

/* Adds the terms of an input's NaNs and infinities to results that were computed without them. */
void tk_add_non_finite_products(const tk_convolver_run *run, int input);

/* ---- one_product.c ---- */

/* Where a product's sections are: in the batch, and along each convolved axis. */
typedef struct tk_product_at {
    int64_t offset[TK_CONVOLVED_OPERANDS], filter;
    int64_t out_start[TENSORK_MAX_RANK], filter_start[TENSORK_MAX_RANK];
} tk_product_at;

/* `index` counts products, or with `among_filters` the distinct filters. */
void tk_locate_product(const tk_convolver *v, int64_t index, bool among_filters, tk_product_at *p);

/* The part of an operand that a product has, along one convolved axis. */
tk_span tk_span_of_product(const tk_convolver *v, int operand, const tk_product_at *p,
                           int32_t axis);

/* A section of the result is fetched to where tk_store_plain takes it from, after the lead. */
void tk_fetch_plain(const tk_convolver_run *run, int operand, const tk_product_at *p,
                    char *section);
void tk_store_plain(const tk_convolver_run *run, const tk_product_at *p, char *section);

void tk_multiply_ready(const tk_convolver_run *run, char *product, char *segment, char *filter);

#endif
