#include "fft/line.h"

#include "core/parallel.h"
#include "fft/tables.h"

enum { UNTANGLE_BINS = 4096 }; /* per task, when threads share a line */

/* ---- Single numbers, for the bins at the edges ---- */

static double load_real(const tk_line *line, const char *values, int64_t index) {
    return line->dft.is_double ? ((const double *)values)[index] : ((const float *)values)[index];
}

static void store_complex(const tk_line *line, char *values, int64_t index, double re, double im) {
    if (line->dft.is_double) {
        ((double *)values)[2 * index] = re;
        ((double *)values)[2 * index + 1] = im;
    } else {
        ((float *)values)[2 * index] = (float)re;
        ((float *)values)[2 * index + 1] = (float)im;
    }
}

/* ---- Even lengths, through a transform of half the length ---- */

typedef struct untangling {
    const tk_line *line;
    char *dst;
    const char *src;
    double factor;
} untangling;

static void untangle_bins(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const untangling *u = arg;
    const int64_t half = u->line->dft.length;
    u->line->dft.kernels->untangle(u->dst, u->src, u->line->twiddles->table, half,
                                   1 + begin * UNTANGLE_BINS,
                                   1 + tk_min(end * UNTANGLE_BINS, half / 2), u->factor);
}

static void untangle(untangling u, tk_workspace work) {
    tk_parallel_for(work.ctx, work.workers, tk_ceil_div(u.line->dft.length / 2, UNTANGLE_BINS),
                    untangle_bins, &u);
}

static void halved_r2c(const tk_line *line, tk_lines in, tk_lines buffer, tk_lines out,
                       int64_t count, tk_workspace work) {
    const double edge = line->scale * line->edge_weight;
    tk_dft_run(&line->dft, in, buffer, count, 1, work);
    for (int64_t i = 0; i < count; i++) {
        const char *packed = tk_lines_from(buffer, i).first;
        char *bins = tk_lines_from(out, i).first;
        const double even = load_real(line, packed, 0), odd = load_real(line, packed, 1);
        store_complex(line, bins, 0, (even + odd) * edge, 0);
        untangle((untangling){line, bins, packed, line->scale / 2}, work);
        store_complex(line, bins, line->dft.length, (even - odd) * edge, 0);
    }
}

static void halved_c2r(const tk_line *line, tk_lines in, tk_lines buffer, tk_lines out,
                       int64_t count, tk_workspace work) {
    const double edge = line->scale * line->edge_weight;
    for (int64_t i = 0; i < count; i++) {
        const char *bins = tk_lines_from(in, i).first;
        char *packed = tk_lines_from(buffer, i).first;
        untangle((untangling){line, packed, bins, line->scale}, work);
        const double first = load_real(line, bins, 0), last = load_real(line, bins, line->length);
        store_complex(line, packed, 0, (first + last) * edge, (first - last) * edge);
    }
    tk_dft_run(&line->dft, buffer, out, count, 1, work);
}

/* ---- Odd lengths and two-sided spectra, through a transform of the whole length ---- */

static void whole_r2c(const tk_line *line, tk_lines in, tk_lines buffer, tk_lines out,
                      int64_t count, tk_workspace work) {
    const tk_spectral_kernels *kernels = line->dft.kernels;
    const tk_lines results = tk_lines_from(buffer, line->dft.group);
    for (int64_t i = 0; i < count; i++)
        kernels->widen(tk_lines_from(buffer, i).first, tk_lines_from(in, i).first, line->length);
    tk_dft_run(&line->dft, buffer, results, count, 1, work);
    for (int64_t i = 0; i < count; i++) {
        char *bins = tk_lines_from(out, i).first;
        kernels->scale(bins, tk_lines_from(results, i).first, 2 * line->out.count, line->scale);
        store_complex(line, bins, 0, load_real(line, bins, 0) * line->edge_weight, 0);
    }
}

/* A bin and its mirror image add up to twice the real part of either, so the one-sided spectrum is
 * doubled and not mirrored. */
static void whole_c2r(const tk_line *line, tk_lines in, tk_lines buffer, tk_lines out,
                      int64_t count, tk_workspace work) {
    const tk_dft *dft = &line->dft;
    const tk_lines results = tk_lines_from(buffer, dft->group);
    for (int64_t i = 0; i < count; i++) {
        const char *bins = tk_lines_from(in, i).first;
        char *padded = tk_lines_from(buffer, i).first;
        dft->kernels->scale(padded, bins, 2 * line->in.count,
                            line->is_two_sided ? line->scale : 2 * line->scale);
        store_complex(line, padded, 0, load_real(line, bins, 0) * line->scale * line->edge_weight,
                      0);
        memset(padded + line->in.count * dft->width, 0,
               (size_t)((dft->in_length - line->in.count) * dft->width));
    }
    tk_dft_run(dft, buffer, results, count, 1, work);
    for (int64_t i = 0; i < count; i++)
        dft->kernels->real_parts(tk_lines_from(out, i).first, tk_lines_from(results, i).first,
                                 line->length);
}

/* ---- Setting up and running ---- */

void tk_line_run(const tk_line *line, tk_lines in, tk_lines out, int64_t count, tk_workspace work) {
    const tk_lines buffer = {work.memory, line->pitch};
    work.memory += line->work_bytes - line->dft.work_bytes;
    if (line->kind == TENSORK_FFT_C2C)
        tk_dft_run(&line->dft, in, out, count, line->scale, work);
    else if (line->kind == TENSORK_FFT_R2C)
        (line->is_halved ? halved_r2c : whole_r2c)(line, in, buffer, out, count, work);
    else
        (line->is_halved ? halved_c2r : whole_c2r)(line, in, buffer, out, count, work);
}

tensork_status tk_line_describe(tensork_context *ctx, tk_line *line, const tk_fft_problem *problem,
                                const tk_fft_axis *axis, int64_t max_lines) {
    const bool is_last_listed = axis == &problem->axes[problem->naxes - 1];
    const int32_t kind = is_last_listed ? problem->kind : TENSORK_FFT_C2C;
    const int64_t n = axis->length, bins = problem->is_two_sided ? n : n / 2 + 1;
    line->kind = kind;
    line->is_two_sided = problem->is_two_sided;
    line->is_halved = kind != TENSORK_FFT_C2C && n % 2 == 0 && !problem->is_two_sided;
    line->length = n;
    line->scale = is_last_listed ? problem->scale : 1;
    line->edge_weight = problem->edge_weight;
    line->in.dtype = tk_floating_dtype(problem->is_double, kind != TENSORK_FFT_R2C);
    line->out.dtype = tk_floating_dtype(problem->is_double, kind != TENSORK_FFT_C2R);
    line->in.count = kind == TENSORK_FFT_C2R ? bins : n;
    line->out.count = kind == TENSORK_FFT_R2C ? bins : n;

    tk_dft *dft = &line->dft;
    dft->length = line->is_halved ? n / 2 : n;
    dft->in_length = line->is_halved ? n / 2 : line->in.count;
    dft->out_length = line->is_halved ? n / 2 : line->out.count;
    dft->group = max_lines;
    dft->sign = problem->sign;
    dft->is_double = problem->is_double;
    TK_TRY(tk_dft_describe(ctx, dft));

    const bool shares_lines = kind == TENSORK_FFT_C2C || line->is_halved;
    line->in.needs_alignment = dft->needs_alignment && shares_lines && kind != TENSORK_FFT_C2R;
    line->out.needs_alignment = dft->needs_alignment && shares_lines && kind != TENSORK_FFT_R2C;
    line->pitch = tk_padded_pitch(dft->length * dft->width);
    const int64_t buffers = kind == TENSORK_FFT_C2C ? 0 : line->is_halved ? 1 : 2;
    line->work_bytes = buffers * dft->group * line->pitch + dft->work_bytes;
    return TENSORK_OK;
}

tensork_status tk_line_bind(tensork_context *ctx, tk_line *line, int64_t in_pitch,
                            int64_t out_pitch) {
    tk_dft *dft = &line->dft;
    if (line->is_halved) {
        const tk_plan_key key = {.length = line->length,
                                 .in = line->kind == TENSORK_FFT_C2R,
                                 .kind = TK_PLAN_REAL_TWIDDLES,
                                 .flags = tk_plan_flags(dft->is_double, dft->sign)};
        TK_TRY(tk_plan_get(ctx, &key, (line->length / 4 + 1) * dft->width,
                           tk_tables(dft->is_double)->real_twiddles, dft, &line->twiddles));
    }
    /* The sides that FFTW reaches directly are the ones that need alignment. */
    return tk_dft_bind(ctx, dft, line->in.needs_alignment ? in_pitch : line->pitch,
                       line->out.needs_alignment ? out_pitch : line->pitch);
}
