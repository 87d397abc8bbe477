/* From options and shapes to a problem. */
#include "fft/problem.h"

#include <inttypes.h>
#include <math.h>

tensork_status tk_fft_check_kind(const char *function, int32_t kind) {
    if (kind < TENSORK_FFT_C2C || kind > TENSORK_FFT_C2R)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "kind is %d, expected TENSORK_FFT_C2C, _R2C or _C2R", kind);
    return TENSORK_OK;
}

tensork_status tk_check_norm_and_reserved(const char *function, int32_t norm,
                                          const int64_t reserved[4]) {
    if (norm != TENSORK_NORM_BACKWARD && norm != TENSORK_NORM_ORTHO && norm != TENSORK_NORM_FORWARD)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->norm is %d, expected TENSORK_NORM_BACKWARD, _ORTHO or _FORWARD",
                       norm);
    if (reserved[0] | reserved[1] | reserved[2] | reserved[3])
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts has a nonzero reserved field, expected zeros");
    return TENSORK_OK;
}

/* Even the last axis by its own number is suspect: {1} is also how {1, 0} looks. */
static bool lists_several_or_other_axes(const tensork_fft_opts *opts) {
    bool is_listed = opts->axes[0] != 0 && opts->axes[0] != -1;
    for (int32_t i = 1; i < TENSORK_MAX_RANK; i++)
        is_listed |= opts->axes[i] != 0 || opts->sizes[i] != 0;
    return is_listed;
}

static tensork_status check_options(const char *function, int32_t kind, int32_t rank,
                                    const tensork_fft_opts *opts) {
    const uint32_t allowed_flags = kind == TENSORK_FFT_R2C ? TENSORK_FFT_TWOSIDED : 0;
    if (opts->direction != TENSORK_FFT_DEFAULT && opts->direction != TENSORK_FFT_FORWARD &&
        opts->direction != TENSORK_FFT_INVERSE)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->direction is %d, expected TENSORK_FFT_DEFAULT, _FORWARD or _INVERSE",
                       opts->direction);
    TK_TRY(tk_check_norm_and_reserved(function, opts->norm, opts->reserved));
    if (opts->flags & ~allowed_flags)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->flags is 0x%x, expected 0, or for r2c TENSORK_FFT_TWOSIDED",
                       opts->flags);
    if (rank == 0)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "the input has rank 0, expected an axis to transform");
    if (opts->naxes < 0 || opts->naxes > rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->naxes is %d, expected 0 to the rank, %d", opts->naxes, rank);
    if (opts->naxes == 0 && lists_several_or_other_axes(opts))
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts lists axes or sizes, but opts->naxes is 0, which means the last axis "
                       "alone; list the axes with TENSORK_FFT_AXES");
    return TENSORK_OK;
}

/* The real length of c2r's halved axis when no size is given. */
static tensork_status implied_real_length(const char *function, int32_t axis, int64_t bins,
                                          const int64_t *real_dims, int64_t *length) {
    if (!real_dims) {
        if (bins > INT64_MAX / 2)
            return TK_FAIL(TENSORK_ERR_LIMIT, function,
                           "%" PRId64 " bins imply a length beyond int64", bins);
        *length = tk_max(2 * (bins - 1), 0);
        return TENSORK_OK;
    }
    *length = real_dims[axis];
    if (*length > 0 && bins != *length / 2 + 1)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "the spectrum has %" PRId64 " bins on axis %d, expected %" PRId64
                       " for a signal of length %" PRId64
                       ". opts->sizes would resample the signal; to crop it, transform it whole "
                       "and take a slice",
                       bins, axis, *length / 2 + 1, *length);
    return TENSORK_OK;
}

static tensork_status describe_axis(const char *function, const tk_fft_problem *problem,
                                    bool is_last, const int64_t *dims, const int64_t *real_dims,
                                    int64_t size, tk_fft_axis *axis) {
    const bool reads_half = is_last && problem->kind == TENSORK_FFT_C2R;
    const bool writes_half = is_last && problem->kind == TENSORK_FFT_R2C && !problem->is_two_sided;
    const int64_t given = dims[axis->axis];
    if (size < 0)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->sizes has %" PRId64 " for axis %d, expected 0 or a length", size,
                       axis->axis);
    int64_t n = size > 0 ? size : given;
    if (reads_half && size == 0)
        TK_TRY(implied_real_length(function, axis->axis, given, real_dims, &n));
    if (n == 0)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "the transform along axis %d has length 0, expected at least 1", axis->axis);
    axis->length = n;
    axis->in_length = tk_min(given, reads_half ? n / 2 + 1 : n);
    axis->out_length = writes_half ? n / 2 + 1 : n;
    return TENSORK_OK;
}

double tk_fft_scale(int32_t norm, int32_t sign, double points) {
    if (norm == (sign < 0 ? TENSORK_NORM_BACKWARD : TENSORK_NORM_FORWARD))
        return 1;
    return 1 / (norm == TENSORK_NORM_ORTHO ? sqrt(points) : points);
}

tensork_status tk_fft_describe(const char *function, int32_t kind, int32_t rank,
                               const int64_t *dims, const int64_t *real_dims,
                               const tensork_fft_opts *opts, tk_fft_problem *problem,
                               int64_t *out_dims) {
    static const tensork_fft_opts defaults;
    opts = opts ? opts : &defaults;
    TK_TRY(check_options(function, kind, rank, opts));
    const bool is_inverse = opts->direction == TENSORK_FFT_DEFAULT
                                ? kind == TENSORK_FFT_C2R
                                : opts->direction == TENSORK_FFT_INVERSE;
    problem->kind = kind;
    problem->sign = is_inverse ? 1 : -1;
    problem->is_two_sided = opts->flags & TENSORK_FFT_TWOSIDED;
    problem->may_spoil_input = false;
    problem->dc_nyquist_weight = 1;
    problem->recipe = (tk_recipe){0};
    problem->naxes = opts->naxes > 0 ? opts->naxes : 1;

    memcpy(out_dims, dims, (size_t)rank * sizeof *dims);
    uint32_t seen = 0;
    double points = 1;
    for (int32_t i = 0; i < problem->naxes; i++) {
        tk_fft_axis axis = {.axis = opts->naxes > 0 ? opts->axes[i] : -1};
        TK_TRY(tk_check_axis(function, "opts->axes", rank, &axis.axis, &seen));
        TK_TRY(describe_axis(function, problem, i == problem->naxes - 1, dims, real_dims,
                             opts->sizes[i], &axis));
        problem->axes[i] = axis;
        out_dims[axis.axis] = axis.out_length;
        points *= (double)axis.length;
    }
    problem->scale = tk_fft_scale(opts->norm, problem->sign, points);
    return TENSORK_OK;
}

/* The adjoint of padding is cropping and the reverse, and that of a DFT has the other sign. C2R
 * counts each inner bin twice, for its mirror image: so R2C's adjoint must halve those bins, and
 * C2R's must double them. */
void tk_fft_take_adjoint(tk_fft_problem *problem) {
    problem->sign = -problem->sign;
    for (int32_t i = 0; i < problem->naxes; i++) {
        const int64_t in_length = problem->axes[i].in_length;
        problem->axes[i].in_length = problem->axes[i].out_length;
        problem->axes[i].out_length = in_length;
    }
    if (problem->kind == TENSORK_FFT_C2C)
        return;
    problem->kind = problem->kind == TENSORK_FFT_R2C ? TENSORK_FFT_C2R : TENSORK_FFT_R2C;
    if (!problem->is_two_sided) {
        problem->dc_nyquist_weight = problem->kind == TENSORK_FFT_C2R ? 2 : 0.5;
        problem->scale /= problem->dc_nyquist_weight;
    }
}

tensork_status tensork_fft_dims(int32_t kind, int32_t rank, const int64_t *dims,
                                const tensork_fft_opts *opts, int64_t *result) {
    TK_TRY(tk_fft_check_kind(__func__, kind));
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "result is NULL");
    TK_TRY(tk_check_shape(__func__, TENSORK_UINT8, rank, dims));
    tk_fft_problem problem;
    int64_t out_dims[TENSORK_MAX_RANK];
    TK_TRY(tk_fft_describe(__func__, kind, rank, dims, NULL, opts, &problem, out_dims));
    TK_TRY(tk_check_shape(__func__, TENSORK_UINT8, rank, out_dims));
    memcpy(result, out_dims, (size_t)rank * sizeof *result);
    return TENSORK_OK;
}

/* Tries each odd part 3^a 5^b 7^c, doubled until it reaches n. INT64_MAX stands for overflow. */
int64_t tensork_fft_fast_size(int64_t n) {
    int64_t best = INT64_MAX;
    for (int64_t sevens = 2; sevens < best; sevens = tk_size_mul(sevens, 7)) {
        for (int64_t fives = sevens; fives < best; fives = tk_size_mul(fives, 5)) {
            for (int64_t threes = fives; threes < best; threes = tk_size_mul(threes, 3)) {
                int64_t length = threes;
                while (length < n)
                    length = tk_size_mul(length, 2);
                best = tk_min(best, length);
            }
        }
    }
    return n < 1 || best == INT64_MAX ? 0 : best;
}
