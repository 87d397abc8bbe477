/* Chooses an algorithm for a length, and holds the simplest: hand the line to FFTW. */
#include "fft/dft.h"

#include "fft/fftw.h"

#include <math.h>

enum {
    LONGEST_DIRECT_BYTES = 256 * TK_KIB, /* beyond the second-level cache, splitting wins */
    LONGEST_GROUPED = 63,                /* shorter lines gain from FFTW vectorising across them */
    WIDEST_GROUP_PITCH = 4096            /* elements; bounds the arrays that planning needs */
};

/* ---- Directly ---- */

static tensork_status bind_direct(tensork_context *ctx, tk_dft *dft, int64_t in_pitch,
                                  int64_t out_pitch) {
    const uint8_t flags =
        (uint8_t)(tk_plan_flags(dft->is_double, dft->sign) | ctx->effort << TK_PLAN_EFFORT_SHIFT);
    tk_plan_key key = {.length = dft->length, .lines = 1, .kind = TK_PLAN_FFTW, .flags = flags};
    dft->group_plan = NULL;
    TK_TRY(tk_plan_get(ctx, &key, 0, tk_fftw_build, NULL, &dft->plan));
    if (dft->group == 1 || tk_min(in_pitch, out_pitch) <= 0 ||
        tk_max(in_pitch, out_pitch) > WIDEST_GROUP_PITCH * dft->width)
        return TENSORK_OK;
    key.lines = (uint16_t)dft->group;
    key.in = (uint16_t)(in_pitch / dft->width);
    key.out = (uint16_t)(out_pitch / dft->width);
    return tk_plan_get(ctx, &key, 0, tk_fftw_build, NULL, &dft->group_plan);
}

static void run_direct(const tk_dft *dft, tk_lines in, tk_lines out, int64_t count, double scale,
                       tk_workspace work) {
    (void)work;
    const tk_plan *group = dft->group_plan;
    const bool can_group =
        group && group->key.in * dft->width == in.pitch && group->key.out * dft->width == out.pitch;
    for (int64_t line = 0; line < count;) {
        const tk_plan *plan = can_group && line + dft->group <= count ? group : dft->plan;
        tk_fftw_execute(plan, tk_lines_from(in, line).first, tk_lines_from(out, line).first);
        for (const int64_t end = line + plan->key.lines; line < end; line++) {
            char *result = tk_lines_from(out, line).first;
            if (scale != 1)
                dft->kernels->scale(result, result, 2 * dft->length, scale);
        }
    }
}

/* ---- Choosing ---- */

/* FFTW has fast code for factors up to 13. For any larger one, Bluestein's algorithm beats it. */
static bool has_only_small_factors(int64_t n) {
    static const int64_t odd_primes[] = {3, 5, 7, 11, 13};
    n >>= __builtin_ctzll((unsigned long long)n);
    for (size_t i = 0; i < sizeof odd_primes / sizeof *odd_primes && n > 1; i++)
        while (n % odd_primes[i] == 0)
            n /= odd_primes[i];
    return n == 1;
}

static int64_t largest_factor_to_root(int64_t n) {
    int64_t factor = (int64_t)sqrt((double)n);
    while (n % factor != 0)
        factor--;
    return factor;
}

tensork_status tk_dft_describe(tensork_context *ctx, tk_dft *dft) {
    static const tk_dft_algorithm direct = {bind_direct, run_direct};
    dft->kernels = ctx->simd->real[dft->is_double].spectral;
    dft->width = dft->is_double ? 2 * sizeof(double) : 2 * sizeof(float);
    const bool is_long = dft->length * dft->width > LONGEST_DIRECT_BYTES;
    const int64_t height = is_long ? largest_factor_to_root(dft->length) : 1;
    const bool splits = height >= TK_SPLIT_COLUMNS;
    if (!splits && !has_only_small_factors(dft->length))
        return tk_bluestein_describe(ctx, dft);

    dft->in_length = dft->out_length = dft->length;
    if (splits)
        return tk_split_describe(ctx, dft, height);
    dft->algorithm = &direct;
    dft->needs_alignment = true;
    dft->group = dft->length <= LONGEST_GROUPED ? tk_min(dft->group, TK_GROUP_LINES) : 1;
    dft->work_bytes = dft->team_bytes = 0;
    return TENSORK_OK;
}
