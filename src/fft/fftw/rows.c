/* Complex rows, handed to FFTW. */
#include "fft/fftw/library.h"
#include "fft/fftw/methods.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_BYTES = 256 * TK_KIB, /* beyond the second-level cache, the four-step algorithm wins */
    LONGEST_UNROLLED = 15,
    LONGEST_GROUPED = 63 /* shorter lines gain from FFTW vectorising across them */
};

enum { ONE_LINE, ONE_GROUP };

typedef struct fftw_rows {
    tk_dft dft;
    tk_resource resource;
    bool is_double;
    int64_t pitch;     /* within a group, and in scratch */
    void *plans[2][2]; /* for ONE_LINE or ONE_GROUP, and for a negative or positive sign */
} fftw_rows;

/* ---- Running ---- */

static bool suits(const fftw_rows *self, tk_rows rows, int64_t lines) {
    return (uintptr_t)rows.first % TK_FFTW_ALIGNMENT == 0 &&
           (lines == 1 || rows.pitch == self->pitch);
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const fftw_rows *self = (const fftw_rows *)dft;
    const tk_rows inputs = {job->memory, self->pitch}, results = tk_rows_from(inputs, dft->group);
    for (int64_t line = 0, lines = 0; line < job->lines; line += lines) {
        lines = line + dft->group <= job->lines ? dft->group : 1;
        const tk_rows dst = tk_rows_from(job->dst, line), src = tk_rows_from(job->src, line);
        const bool reads_src = suits(self, src, lines),
                   writes_dst = suits(self, dst, lines) && !(reads_src && src.first == dst.first);
        for (int64_t i = 0; i < lines && !reads_src; i++)
            memcpy(tk_rows_from(inputs, i).first, tk_rows_from(src, i).first,
                   (size_t)(dft->length * dft->width));
        const tk_rows out = writes_dst ? dst : results;
        tk_look_ahead(job->ahead, lines * self->pitch);
        tk_fftw_execute(self->is_double, self->plans[lines > 1][job->sign > 0],
                        reads_src ? src.first : inputs.first, out.first);
        for (int64_t i = 0; i < lines && (!writes_dst || job->scale != 1); i++)
            dft->kernels.rows->scale(tk_rows_from(dst, i).first, tk_rows_from(out, i).first,
                                     dft->length, job->scale);
    }
}

/* ---- Planning ---- */

static bool is_grouped(tk_dft_spec spec) {
    return spec.length <= LONGEST_GROUPED && spec.lines == TK_MANY_LINES;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length;
    if (spec.form != TK_COMPLEX_ROWS || n * planner->width > LONGEST_BYTES ||
        tk_without_factors_to(n, TK_LARGEST_FFTW_FACTOR) > 1)
        return;
    const bool is_quick = (n & (n - 1)) == 0 || (n <= LONGEST_UNROLLED && is_grouped(spec));
    const tk_work work = is_quick     ? TK_FFTW_QUICK_POINT
                         : n % 4 == 0 ? TK_FFTW_VECTOR_POINT
                                      : TK_FFTW_SCALAR_POINT;
    /* The quick lengths are bound by the width of a vector, so a double counts as two floats. */
    const int64_t points = is_quick && planner->is_double ? 2 * n : n;
    tk_offer(best, 0,
             tk_price(planner, spec, work) * (double)points * log2((double)n + 1) +
                 tk_price(planner, spec, TK_JOB) / (is_grouped(spec) ? TK_MANY_LINES : 1));
}

static void release(tk_resource *resource) {
    const fftw_rows *self = (const fftw_rows *)((char *)resource - offsetof(fftw_rows, resource));
    for (int i = 0; i < 4; i++)
        if (self->plans[i / 2][i % 2])
            tk_fftw_destroy(self->is_double, self->plans[i / 2][i % 2]);
}

/* Measuring overwrites the arrays, so planning gets a pair of its own. */
static void make_plans(tk_planner *planner, fftw_rows *self) {
    const tk_dft *dft = &self->dft;
    char *arrays = tk_borrow(planner, dft->fixed_bytes);
    for (int i = 0; i < (dft->group > 1 ? 4 : 2) && planner->status == TENSORK_OK; i++) {
        const tk_fftw_problem problem = {.length = (int)dft->length,
                                         .lines = i / 2 == ONE_LINE ? 1 : (int)dft->group,
                                         .distance = (int)(self->pitch / dft->width),
                                         .sign = i % 2 ? 1 : -1,
                                         .effort = (int)planner->ctx->effort,
                                         .is_double = self->is_double};
        self->plans[i / 2][i % 2] =
            tk_fftw_plan(problem, arrays, arrays + dft->group * self->pitch);
        if (!self->plans[i / 2][i % 2])
            planner->status = TK_FAIL(TENSORK_ERR_UNSUPPORTED, planner->ctx->function,
                                      "FFTW has no plan for length %" PRId64, dft->length);
        /* An estimate, for its twiddle factors and its tree of steps. */
        self->resource.bytes += (int64_t)2 * TK_KIB + dft->length * dft->width;
    }
    tk_deallocate(&planner->ctx->allocator, arrays, dft->fixed_bytes);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    fftw_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->resource = (tk_resource){.next = planner->holdings->resources, .release = release};
    planner->holdings->resources = &self->resource;
    self->is_double = planner->is_double;
    self->pitch = tk_ceil_div(spec.length * planner->width, TK_FFTW_ALIGNMENT) * TK_FFTW_ALIGNMENT;
    self->dft.group = is_grouped(spec) ? TK_MANY_LINES : 1;
    self->dft.fixed_bytes = 2 * self->dft.group * self->pitch;
    make_plans(planner, self);
    return planner->status == TENSORK_OK ? &self->dft : NULL;
}

const tk_method tk_fftw_rows = {.name = "FFTW", .propose = propose, .build = build};
