/* One description for a convolution, for resampling, and for their gradients:
 *
 *     out[o] = the sum of filter[j] signal[i] over all i and j with i up + j = start + o down
 *
 * along each convolved axis. Only the first axis may have rates other than 1. Where out is
 * broadcast along another axis, it gets the sum. A gradient has dout for its signal, and the other
 * input, reversed and conjugated, for its filter.
 *
 * Long axes are cut into *sections*. Each section of out needs one *segment* of the signal, which
 * is copied to scratch with zeros beyond the signal's ends. */
#ifndef TK_DSP_CONVOLVE_CONVOLUTION_H
#define TK_DSP_CONVOLVE_CONVOLUTION_H

#include "call/call.h"
#include "strided/copy/plane.h"

enum { TK_SIGNAL, TK_FILTER, TK_RESULT, TK_CONVOLVED_OPERANDS };

typedef struct tk_convolved_axis {
    int64_t length[TK_CONVOLVED_OPERANDS], step[TK_CONVOLVED_OPERANDS], start;
} tk_convolved_axis;

/* A convolution to be planned. None of its operands is empty. */
typedef struct tk_convolution {
    tk_location first[TK_CONVOLVED_OPERANDS];
    tensork_dtype dtype[TK_CONVOLVED_OPERANDS];
    bool is_conjugated[2];
    bool is_double;  /* the sums are worked in double */
    bool is_complex; /* and in complex numbers */
    int64_t up, down;
    int32_t naxes;
    tk_convolved_axis axes[TENSORK_MAX_RANK]; /* innermost first, once a method has been chosen */
    tk_nest batch;                            /* the other axes */
} tk_convolution;

/* Makes it a gradient's, along one axis. */
static inline void tk_reverse_filter(tk_convolution *c, tk_convolved_axis *axis) {
    const int64_t last = axis->length[TK_FILTER] - 1;
    c->first[TK_FILTER].offset += last * axis->step[TK_FILTER];
    axis->step[TK_FILTER] = -axis->step[TK_FILTER];
    axis->start = last - axis->start;
}

/* ---- choice.c ---- */

/* Adds the convolution, by whichever method a cost estimate favours. It must not resample. */
tensork_status tk_add_convolution(tk_call *call, tk_convolution *c);

/* ---- direct_plan.c: by the definition, for a real filter and a result without sums ---- */

tensork_status tk_add_direct_sums(tk_call *call, const tk_convolution *c);
/* Estimates the cycles that direct sums would take. Returns infinity if they cannot serve. */
double tk_cost_of_direct_sums(const tk_simd *simd, const tk_convolution *c);

/* ---- products_plan.c and products.c: by transforms ----
 *
 * Either out or the filter may be cut along an axis. A *product* convolves one section of the
 * filter with the segment that one section of out needs. That is overlap-save:
 *
 *     signal    . . . a b c d e f g h . . .      segment of 8, for 3 taps
 *     product         ? ? C D E F G H            the first 2, the lead, wrap round and are dropped
 *     out             . . C D E F G H . . .      section of 6 */

/* How one convolved axis is cut into sections. */
typedef struct tk_sections {
    int64_t size; /* of the transform */
    int64_t out, filter, lead;
} tk_sections;

tensork_status tk_add_products(tk_call *call, const tk_convolution *c, const tk_sections *sections);

/* ---- sections.c ---- */

/* A range along one axis: `count` elements of an operand from `start` on. It may reach beyond the
 * operand's ends. */
typedef struct tk_span {
    int64_t start, count;
    int64_t length; /* of the operand along this axis */
    int64_t step;   /* between the operand's elements */
    int64_t scratch_step;
} tk_span;

/* Copies the elements of the spans that lie within the operand, and leaves zeros in the rest of the
 * `bytes` of scratch. */
void tk_fetch_section(const tk_simd *simd, tk_nest_side scratch, int64_t bytes,
                      tk_nest_side operand, const tk_span *spans, int32_t rank);
void tk_store_section(const tk_simd *simd, tk_nest_side operand, tk_nest_side scratch,
                      const tk_span *spans, int32_t rank);

/* ---- non_finite.c ----
 *
 * A NaN or an infinity would spread through a whole transform, and a tap that is one would meet the
 * zeros beyond the signal. So both methods first compute with a finite number in its place. Then
 * two more convolutions, of small whole numbers, tell what the terms that were left out add up to:
 *
 *     a result's *count* is how many of its terms have a non-finite factor from one input;
 *     its *balance* is the sum of those terms' signs, in which a NaN or a zero factor gives 0.
 *
 * If the two have the same size, all those terms are infinities of one sign. Otherwise their sum is
 * NaN. The functions here take reals of the working type, so a complex number is two of them. */

typedef struct tk_census {
    int64_t non_finite, infinite;
} tk_census;

tk_census tk_take_census(const char *reals, int64_t length, bool is_double);

/* What stands in for a number. The sign of a zero or a NaN is 0. */
typedef enum tk_stand_in { TK_AS_ITSELF, TK_AS_ZERO, TK_AS_ONE, TK_AS_SIGN } tk_stand_in;

void tk_replace_reals(char *reals, int64_t length, bool is_double, tk_stand_in for_finite,
                      tk_stand_in for_non_finite);

/* Adds an infinity or a NaN to each result whose count is not 0. A balance may be off by less than
 * a half. */
void tk_add_non_finite_terms(char *results, const int32_t *counts, const char *balances,
                             int64_t length, bool is_double);

#endif
