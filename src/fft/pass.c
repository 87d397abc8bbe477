/* Plans a pass. */
#include "fft/pass.h"

enum {
    ROW_TILE_BYTES = 16 * TK_KIB,
    /* Lines that are columns on one side only are taken as columns up to this length. */
    LONGEST_TURNED = 512,
    SHORT_RUN = 8 /* lines: fewer than this are not worth following through memory */
};

static tk_pass_side side_of(const tk_array *array, int32_t axis, tensork_dtype dft_dtype,
                            int64_t length) {
    const int64_t given = array->dims[axis];
    return (tk_pass_side){.dtype = array->dtype,
                          .length = given,
                          .step = given > 1 ? tk_step(array, axis) : tk_width(array->dtype),
                          .dft_dtype = dft_dtype,
                          .dft_length = length};
}

static bool is_columns(const tk_pass_side *side) {
    return tk_is_strided(side) && side->line_step == tk_width(side->dtype);
}

/* A tile takes neighbouring lines. Where only a few short ones are neighbours, it takes them along
 * a longer axis instead, so that it still fills the vectors. */
static void list_lines(tk_pass *pass, const tk_array *src, const tk_array *dst, int32_t axis) {
    tk_nest *lines = &pass->lines;
    int64_t dims[TENSORK_MAX_RANK];
    for (int32_t other = 0; other < src->rank; other++)
        dims[other] = other == axis ? 1 : src->dims[other];
    tk_nest_init(lines, src->rank, dims, 2, (const tk_array *[]){dst, src});
    tk_nest_sort(lines, tk_is_strided(&pass->src) ? TK_SRC : TK_DST);
    tk_nest_merge(lines);
    if (lines->rank == 0)
        tk_nest_insert_axis(lines, 0);
    const bool is_tiny = pass->src.length < TK_MANY_LINES;
    for (int32_t other = 1; other < lines->rank && is_tiny; other++)
        if (lines->axes[0].length < SHORT_RUN && lines->axes[other].length >= TK_MANY_LINES)
            tk_nest_move_axis(lines, other, 0);
    pass->src.line_step = lines->axes[0].step[TK_SRC];
    pass->dst.line_step = lines->axes[0].step[TK_DST];
}

/* Strided lines are taken as columns if they fill the widest vectors. Short ones may use narrower
 * vectors; longer ones are quicker staged as rows. */
static tk_dft_spec spec_of(const tk_simd *widest, const tk_pass *pass, int64_t length) {
    const int64_t lines = pass->lines.axes[0].length;
    static const tk_form as_rows[] = {TK_REAL_TO_REAL_ROWS, TK_REAL_ROWS, TK_COMPLEX_ROWS},
                         as_columns[] = {TK_REAL_TO_REAL_COLUMNS, TK_REAL_COLUMNS,
                                         TK_COMPLEX_COLUMNS};
    const int complex_sides =
        tk_is_complex(pass->src.dft_dtype) + tk_is_complex(pass->dst.dft_dtype);
    /* A cosine transform may stand on a DFT of twice its length and 2 more. */
    const int64_t longest = complex_sides > 0 ? TK_LONGEST_COLUMNS : TK_LONGEST_COLUMNS / 2 - 1;
    const int64_t bytes =
        lines * tk_min(tk_width(pass->src.dft_dtype), tk_width(pass->dst.dft_dtype));
    const bool is_short = length < (lines <= 3 ? 32 : 128);
    const bool suits_columns =
        (tk_is_strided(&pass->src) && tk_is_strided(&pass->dst)) ||
        ((is_columns(&pass->src) || is_columns(&pass->dst)) && length <= LONGEST_TURNED);
    if (suits_columns && length <= longest && lines > 1)
        for (const tk_simd *simd = widest; simd && (simd == widest || is_short); simd = simd->below)
            if (bytes >= simd->vector_bytes)
                return (tk_dft_spec){
                    .length = length, .simd = simd, .form = as_columns[complex_sides], .lines = 1};
    return tk_spec_of_rows(widest, as_rows[complex_sides], length, lines);
}

/* Short strided lines can be transformed one by one, where they lie. That beats filling vectors
 * with them if they are few, or if both sides would be copied a point of 16 bytes at a time. */
static bool suits_any_step(const tk_pass *pass) {
    const tk_pass_side *src = &pass->src, *dst = &pass->dst;
    if (!tk_is_as_dft_has_it(src) || !tk_is_as_dft_has_it(dst) || src->dtype != dst->dtype ||
        !tk_is_complex(src->dtype) || !(tk_is_strided(src) || tk_is_strided(dst)))
        return false;
    return pass->lines.axes[0].length < SHORT_RUN ||
           (src->dtype == TENSORK_COMPLEX128 && !is_columns(src) && !is_columns(dst));
}

static tensork_status choose_dft(tk_call *call, tk_pass *pass, const tk_fft_problem *problem,
                                 int64_t length) {
    tk_dft_spec spec = spec_of(call->machine->simd, pass, length);
    tk_recipe recipe = problem->recipe;
    if (suits_any_step(pass) && (call->is_public || call->ctx->engine != TENSORK_ENGINE_FFTW)) {
        recipe = tk_recipe_for_any_step(&spec, problem->is_double);
        pass->takes_any_step = recipe.build != NULL;
    }
    return tk_get_dft(call, spec, problem->is_double, recipe, &pass->dft);
}

static int64_t line_bytes(const tk_pass_side *side) {
    return side->dft_length * tk_width(side->dft_dtype);
}

/* Strided rows are staged a cache line's worth at a time, or as many as leave work for all. */
static tk_tiles tiles_of_rows(const tk_pass *pass, int32_t workers) {
    const tk_dft *dft = pass->dft;
    const int64_t all = pass->lines.axes[0].length;
    int64_t lines = tk_max(ROW_TILE_BYTES / line_bytes(&pass->src), 1);
    if (tk_is_strided(&pass->src) || tk_is_strided(&pass->dst))
        lines = tk_max(lines, tk_min(tk_nest_count(&pass->lines, 0) / (INT64_C(2) * workers),
                                     TK_CACHE_LINE / tk_width(pass->src.dtype)));
    lines = tk_min(tk_ceil_div(lines, dft->group) * dft->group, all);
    return (tk_tiles){tk_ceil_div(all, lines), lines, lines, all};
}

/* Returns the bytes of the side's tile. */
static int64_t plan_side(const tk_simd *simd, const tk_pass *pass, tk_pass_side *side) {
    if (pass->takes_any_step) {
        side->pitch = side->line_step;
        return 0;
    }
    const bool is_rows = tk_is_rows(pass->dft->form);
    const int64_t tile_pitch =
        is_rows ? tk_padded_pitch(tk_max(line_bytes(&pass->src), line_bytes(&pass->dst)))
                : tk_aligned_size(pass->tiles.most_lines * tk_width(side->dft_dtype));
    tk_plan_staging(simd, side, side == &pass->src, is_rows, tile_pitch,
                    tk_lines_in_tile(&pass->tiles, 0));
    if (!side->is_staged)
        return 0;
    return tile_pitch * (is_rows ? pass->tiles.most_lines : side->dft_length);
}

static void plan_tiles(const tk_simd *simd, tk_pass *pass, int32_t workers) {
    const tk_dft *dft = pass->dft;
    const bool is_rows = tk_is_rows(dft->form);
    pass->tiles = is_rows ? tiles_of_rows(pass, workers)
                          : tk_tiles_of_columns(dft, pass->lines.axes[0].length);
    pass->tile_count = pass->tiles.count * tk_nest_count(&pass->lines, 1);
    const int64_t src_bytes = plan_side(simd, pass, &pass->src),
                  dst_bytes = plan_side(simd, pass, &pass->dst);
    pass->dst.tile_offset = dft->form == TK_REAL_COLUMNS ? src_bytes : 0;
    pass->staging_bytes = tk_max(src_bytes, pass->dst.tile_offset + dst_bytes);

    /* With too few tiles to go round, the workers take each line together. */
    const bool shares_lines = dft->bytes_per_helper > 0 && pass->tile_count < INT64_C(2) * workers;
    pass->workers = shares_lines ? 1 : (int32_t)tk_min(workers, pass->tile_count);
    pass->job.workers = shares_lines ? workers : 1;
    pass->worker_bytes =
        pass->staging_bytes + (is_rows ? tk_dft_bytes(dft, pass->tiles.lines, pass->job.workers)
                                       : tk_tile_bytes(dft, &pass->tiles));
}

/* A line kernel on the arrays themselves fetches ahead by itself. Any other DFT gets a lookahead.
 */
static void plan_fetching(tk_pass *pass, bool is_cold) {
    const bool fetches = is_cold && pass->tile_count > 1 && !pass->takes_any_step &&
                         pass->tiles.lines * line_bytes(&pass->src) <= TK_LARGEST_LOOKAHEAD;
    pass->job.is_cold = fetches && pass->dft->line_kernels && pass->staging_bytes == 0;
    pass->looks_ahead = fetches && !pass->job.is_cold;
}

static void plan_line_kernel(tk_pass *pass) {
    /* With nothing to stage and no one to share with, a tile may as well have all the lines. */
    if (pass->dft->line_kernels && pass->staging_bytes == 0 && pass->workers == 1) {
        const int64_t all = pass->tiles.all_lines;
        pass->tiles = (tk_tiles){1, all, all, all};
        pass->tile_count = tk_nest_count(&pass->lines, 1);
    }
    pass->job.src.pitch = pass->src.pitch;
    pass->job.dst.pitch = pass->dst.pitch;
    pass->job.lines = tk_lines_in_tile(&pass->tiles, 0);
    if (pass->dft->line_kernels)
        pass->line_kernel = tk_line_job_of(pass->dft, &pass->job, &pass->line_job);
    pass->line_job.src_step = pass->takes_any_step ? pass->src.step : pass->dft->width;
    pass->line_job.dst_step = pass->takes_any_step ? pass->dst.step : pass->dft->width;
}

/* The pass along the halved axis is the real one, and applies the scale. All others are complex. So
 * is that one in a two-sided C2R, whose result is the real part of a complex transform. */
tensork_status tk_pass_plan(tk_call *call, tk_pass *pass, const tk_fft_problem *problem,
                            const tk_fft_axis *axis, const tk_array *src, const tk_array *dst,
                            int32_t workers, bool is_cold) {
    const bool is_halved = axis->axis == problem->axes[problem->naxes - 1].axis;
    const int32_t kind = is_halved && !problem->is_two_sided ? problem->kind : TENSORK_FFT_C2C;
    const int64_t n = axis->length, bins = n / 2 + 1;
    const double scale = is_halved ? problem->scale : 1;
    pass->job = (tk_dft_job){.scale = scale,
                             .dc_nyquist_scale = scale * problem->dc_nyquist_weight,
                             .sign = problem->sign,
                             .to_real = kind == TENSORK_FFT_C2R};
    const tensork_dtype real = tk_floating_dtype(problem->is_double, false),
                        work = tk_work_dtype(problem);
    pass->src = side_of(src, axis->axis, kind == TENSORK_FFT_R2C ? real : work,
                        kind == TENSORK_FFT_C2R ? bins : n);
    pass->dst = side_of(dst, axis->axis, kind == TENSORK_FFT_C2R ? real : work,
                        kind == TENSORK_FFT_R2C ? bins : n);
    pass->axis = axis->axis;
    list_lines(pass, src, dst, axis->axis);
    TK_TRY(choose_dft(call, pass, problem, n));
    plan_tiles(call->machine->simd, pass, workers);
    plan_fetching(pass, is_cold);
    plan_line_kernel(pass);
    return TENSORK_OK;
}

void tk_describe_pass(const tk_pass *pass, tk_text *text) {
    const char *form = tk_is_rows(pass->dft->form) ? "rows" : "columns";
    tk_print(text, "axis %d, %s%s: ", pass->axis, pass->takes_any_step ? "strided lines" : form,
             pass->src.is_staged || pass->dst.is_staged ? " through scratch" : "");
    tk_describe_dft(pass->dft, text);
}
