/* One description for all six FFT kernels. A gradient is a transform of the opposite kind and sign
 * with different weights, so nothing below this knows about gradients. */
#ifndef TK_FFT_PROBLEM_H
#define TK_FFT_PROBLEM_H

#include "core/tensor.h"
#include "fft/planner.h"

#include <tensork/fft.h>

typedef struct tk_fft_axis {
    int32_t axis;
    int64_t length;     /* n */
    int64_t in_length;  /* input elements used; the rest count as zero */
    int64_t out_length; /* results kept; the rest of the output is set to zero */
} tk_fft_axis;

typedef struct tk_fft_problem {
    int32_t kind; /* TENSORK_FFT_C2C, _R2C or _C2R */
    int32_t sign; /* of the exponent */
    bool is_double;
    bool is_two_sided; /* all n bins on the halved axis; C2R then takes the real part */
    bool may_spoil_input;
    double scale;
    double dc_nyquist_weight; /* a further factor on the one-sided bins 0 and n / 2 */
    tk_recipe recipe;         /* if it has one, the problem is like C2C but on reals */
    int32_t naxes;
    tk_fft_axis axes[TENSORK_MAX_RANK]; /* the halved one last */
} tk_fft_problem;

/* Returns the dtype of the values that one pass hands to the next. */
static inline tensork_dtype tk_work_dtype(const tk_fft_problem *problem) {
    return tk_floating_dtype(problem->is_double, !problem->recipe.build);
}

/* Checks the options of a `kind` transform of an input shaped `dims`, and describes it. `out_dims`
 * gets the output's shape. `real_dims`, unless NULL, is the shape given for c2r's output. */
tensork_status tk_fft_describe(const char *function, int32_t kind, int32_t rank,
                               const int64_t *dims, const int64_t *real_dims,
                               const tensork_fft_opts *opts, tk_fft_problem *problem,
                               int64_t *out_dims);

tensork_status tk_fft_check_kind(const char *function, int32_t kind);
tensork_status tk_check_norm_and_reserved(const char *function, int32_t norm,
                                          const int64_t reserved[4]);

/* Returns the factor that a norm puts on a transform of that many points in all. */
double tk_fft_scale(int32_t norm, int32_t sign, double points);

/* Turns a transform into its gradient. */
void tk_fft_take_adjoint(tk_fft_problem *problem);

#endif
