/* Bluestein's algorithm: a transform of any length as a convolution with a chirp, done by two
 * transforms of a length that FFTW is fast at. The second is an inverse, which conjugating its
 * input and its result lets the same plan do. */
#include "fft/dft.h"
#include "fft/tables.h"

/* FFTW's estimated plans are quick for 2^k and 5 2^k, and for 3 2^k only while it is short. */
enum { LONGEST_WITH_THREE = 384 };

static int64_t doubled_to_reach(int64_t length, int64_t needed) {
    while (length < needed)
        length *= 2;
    return length;
}

static int64_t padded_length(int64_t needed) {
    const int64_t best = tk_min(doubled_to_reach(2, needed), doubled_to_reach(10, needed));
    const int64_t with_three = doubled_to_reach(6, needed);
    return with_three <= LONGEST_WITH_THREE ? tk_min(best, with_three) : best;
}

static int64_t pitch_of(const tk_dft *dft) {
    return tk_padded_pitch(dft->inner->length * dft->width);
}

static tensork_status bind(tensork_context *ctx, tk_dft *dft, int64_t in_pitch, int64_t out_pitch) {
    (void)in_pitch;
    (void)out_pitch;
    const tk_plan_key key = {
        .length = dft->length,
        .in = dft->in_length < dft->length,
        .out = dft->out_length < dft->length,
        .kind = TK_PLAN_CHIRP,
        .flags = tk_plan_flags(dft->is_double, dft->sign),
    };
    const int64_t table_bytes = tk_chirp_bytes(dft) + dft->inner->length * dft->width;
    TK_TRY(tk_plan_get(ctx, &key, table_bytes, tk_tables(dft->is_double)->chirp, dft, &dft->plan));
    return tk_dft_bind(ctx, dft->inner, pitch_of(dft), pitch_of(dft));
}

static void run(const tk_dft *dft, tk_lines in, tk_lines out, int64_t count, double scale,
                tk_workspace work) {
    const tk_spectral_kernels *kernels = dft->kernels;
    const int64_t padded = dft->inner->length;
    const char *chirp = dft->plan->table, *filter = chirp + tk_chirp_bytes(dft);
    const tk_lines signal = {work.memory, pitch_of(dft)},
                   spectrum = tk_lines_from(signal, dft->group);
    work.memory = tk_lines_from(spectrum, dft->group).first;

    for (int64_t first = 0; first < count; first += dft->group) {
        const int64_t lines = tk_min(dft->group, count - first);
        for (int64_t i = 0; i < lines; i++) {
            char *line = tk_lines_from(signal, i).first;
            kernels->multiply(line, tk_lines_from(in, first + i).first, chirp, NULL,
                              dft->in_length);
            memset(line + dft->in_length * dft->width, 0,
                   (size_t)((padded - dft->in_length) * dft->width));
        }
        tk_dft_run(dft->inner, signal, spectrum, lines, 1, work);
        for (int64_t i = 0; i < lines; i++) {
            char *line = tk_lines_from(spectrum, i).first;
            kernels->multiply_conjugate(line, line, filter, padded, 1, TK_CONJUGATE_RESULT);
        }
        tk_dft_run(dft->inner, spectrum, signal, lines, 1, work);
        for (int64_t i = 0; i < lines; i++)
            kernels->multiply_conjugate(tk_lines_from(out, first + i).first,
                                        tk_lines_from(signal, i).first, chirp, dft->out_length,
                                        scale, TK_CONJUGATE_INPUT);
    }
}

tensork_status tk_bluestein_describe(tensork_context *ctx, tk_dft *dft) {
    static const tk_dft_algorithm bluestein = {bind, run};
    dft->inner = tk_scratch(ctx, sizeof *dft->inner);
    if (!dft->inner)
        return TENSORK_ERR_MEMORY;
    *dft->inner =
        tk_inner_dft(dft, padded_length(dft->in_length + dft->out_length - 1), -1, dft->group);
    TK_TRY(tk_dft_describe(ctx, dft->inner));
    dft->algorithm = &bluestein;
    dft->needs_alignment = false;
    dft->group = dft->inner->group;
    dft->work_bytes = 2 * dft->group * pitch_of(dft) + dft->inner->work_bytes;
    dft->team_bytes = dft->inner->team_bytes;
    return TENSORK_OK;
}
