#include "fft/pass.h"

#include "strided/copy/plane.h"

enum {
    ROW_TILE_BYTES = 16 * TK_KIB,
    SHORT_RUN = 8 /* lines: fewer than this are not worth following through memory */
};

/* ---- Planning ---- */

static tk_pass_side side_of(const tk_array *array, int32_t axis, tensork_dtype dft_dtype,
                            int64_t length) {
    const int64_t given = array->dims[axis];
    return (tk_pass_side){.dtype = array->dtype,
                          .length = given,
                          .step = given > 1 ? tk_step(array, axis) : tk_width(array->dtype),
                          .dft_dtype = dft_dtype,
                          .dft_length = length};
}

static bool is_strided(const tk_pass_side *side) {
    return side->step != tk_width(side->dtype);
}

/* A tile takes neighbouring lines. Where only a few short ones are neighbours, it takes them along
 * a longer axis instead, so that it still fills the vectors. */
static void list_lines(tk_pass *pass, const tk_array *src, const tk_array *dst, int32_t axis) {
    tk_nest *lines = &pass->lines;
    int64_t dims[TENSORK_MAX_RANK];
    for (int32_t other = 0; other < src->rank; other++)
        dims[other] = other == axis ? 1 : src->dims[other];
    tk_nest_init(lines, src->rank, dims, 2, (const tk_array *[]){dst, src});
    tk_nest_sort(lines, is_strided(&pass->src) ? TK_SRC : TK_DST);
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
    if (is_strided(&pass->src) && is_strided(&pass->dst) && length <= longest && lines > 1)
        for (const tk_simd *simd = widest; simd && (simd == widest || is_short); simd = simd->below)
            if (bytes >= simd->vector_bytes)
                return (tk_dft_spec){length, simd, as_columns[complex_sides], 1};
    return tk_spec_of_rows(widest, as_rows[complex_sides], length, lines);
}

static int64_t line_bytes(const tk_pass_side *side) {
    return side->dft_length * tk_width(side->dft_dtype);
}

/* Strided rows are staged a cache line's worth at a time, or as many as leave work for all. */
static tk_tiles tiles_of_rows(const tk_pass *pass, int32_t workers) {
    const tk_dft *dft = pass->dft;
    const int64_t all = pass->lines.axes[0].length;
    int64_t lines = tk_max(ROW_TILE_BYTES / line_bytes(&pass->src), 1);
    if (is_strided(&pass->src) || is_strided(&pass->dst))
        lines = tk_max(lines, tk_min(tk_nest_count(&pass->lines, 0) / (INT64_C(2) * workers),
                                     TK_CACHE_LINE / tk_width(pass->src.dtype)));
    lines = tk_min(tk_ceil_div(lines, dft->group) * dft->group, all);
    return (tk_tiles){tk_ceil_div(all, lines), lines, lines, all};
}

/* Returns the bytes of the side's tile. */
static int64_t plan_staging(const tk_pass *pass, tk_pass_side *side) {
    const bool is_rows = tk_is_rows(pass->dft->form);
    const int64_t width = tk_width(side->dft_dtype);
    side->is_staged = side->dtype != side->dft_dtype || side->length != side->dft_length ||
                      (is_rows ? side->step : side->line_step) != width;
    side->tile_pitch = is_rows
                           ? tk_padded_pitch(tk_max(line_bytes(&pass->src), line_bytes(&pass->dst)))
                           : tk_aligned_size(pass->tiles.most_lines * width);
    return side->is_staged
               ? side->tile_pitch * (is_rows ? pass->tiles.most_lines : side->dft_length)
               : 0;
}

static void plan_tiles(tk_pass *pass, int32_t workers) {
    const tk_dft *dft = pass->dft;
    const bool is_rows = tk_is_rows(dft->form);
    pass->tiles = is_rows ? tiles_of_rows(pass, workers)
                          : tk_tiles_of_columns(dft, pass->lines.axes[0].length);
    pass->tile_count = pass->tiles.count * tk_nest_count(&pass->lines, 1);
    const int64_t src_bytes = plan_staging(pass, &pass->src),
                  dst_bytes = plan_staging(pass, &pass->dst);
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
    TK_TRY(tk_get_dft(call, spec_of(call->machine->simd, pass, n), problem->is_double,
                      problem->recipe, &pass->dft));
    plan_tiles(pass, workers);
    is_cold &=
        pass->tiles.lines * line_bytes(&pass->src) <= TK_LARGEST_LOOKAHEAD && pass->tile_count > 1;
    pass->job.is_cold =
        is_cold && pass->dft->line_kernels && !pass->src.is_staged && !pass->dst.is_staged;
    pass->looks_ahead = is_cold && !pass->job.is_cold;
    return TENSORK_OK;
}

tk_line_fn tk_pass_as_one_call(const tk_pass *pass, tk_line_job *line_job) {
    if (pass->lines.rank > 1 || pass->workers > 1 || pass->looks_ahead || pass->src.is_staged ||
        pass->dst.is_staged)
        return NULL;
    tk_dft_job job = pass->job;
    job.lines = pass->tiles.all_lines;
    job.src.pitch = pass->src.line_step;
    job.dst.pitch = pass->dst.line_step;
    return tk_line_job_of(pass->dft, &job, line_job);
}

void tk_describe_pass(const tk_pass *pass, tk_text *text) {
    tk_print(text, "axis %d, %s%s: ", pass->axis, tk_is_rows(pass->dft->form) ? "rows" : "columns",
             pass->src.is_staged || pass->dst.is_staged ? " through scratch" : "");
    tk_describe_dft(pass->dft, text);
}

/* ---- Running ---- */

typedef struct pass_job {
    const tk_machine *machine;
    const tk_pass *pass;
    char *dst, *src, *memory;
    tk_lookahead *ahead; /* of the phase, if there is one worker */
} pass_job;

/* In these planes, each row is a line. */
static tk_plane plane_in_array(const tk_pass_side *side, char *first) {
    return (tk_plane){first, side->line_step, side->step, side->dtype};
}

static tk_plane plane_in_tile(const tk_pass_side *side, bool is_rows, char *memory) {
    const int64_t width = tk_width(side->dft_dtype);
    return (tk_plane){memory + side->tile_offset, is_rows ? side->tile_pitch : width,
                      is_rows ? width : side->tile_pitch,
                      tk_is_complex(side->dtype) ? side->dft_dtype
                                                 : tk_part_dtype(side->dft_dtype)};
}

static tk_rows rows_of(const tk_pass_side *side, bool is_rows, char *first, char *memory) {
    return side->is_staged ? (tk_rows){memory + side->tile_offset, side->tile_pitch}
                           : (tk_rows){first, is_rows ? side->line_step : side->step};
}

static void stage_in(const tk_simd *simd, const tk_pass_side *side, bool is_rows, char *src,
                     int64_t lines, char *memory) {
    const tk_plane tile = plane_in_tile(side, is_rows, memory);
    tk_move_plane(simd, tile, plane_in_array(side, src), lines, side->length, false);
    const int64_t padding = (side->dft_length - side->length) * tile.step;
    for (int64_t line = 0; padding > 0 && line < (is_rows ? lines : 1); line++)
        memset(tk_plane_at(tile, line, side->length).first, 0, (size_t)padding);
}

static void run_tile(const pass_job *j, char *dst, char *src, int64_t lines, char *memory,
                     tk_lookahead *ahead) {
    const tk_pass *pass = j->pass;
    const tk_dft *dft = pass->dft;
    const bool is_rows = tk_is_rows(dft->form);
    tk_dft_job job = pass->job;
    job.dst = rows_of(&pass->dst, is_rows, dst, memory);
    job.src = rows_of(&pass->src, is_rows, src, memory);
    job.lines = lines;
    job.machine = j->machine;
    job.ahead = ahead;
    job.memory = memory + pass->staging_bytes;
    if (pass->src.is_staged)
        stage_in(j->machine->simd, &pass->src, is_rows, src, lines, memory);
    (is_rows ? dft->run : tk_run_tile)(dft, &job);
    if (pass->dst.is_staged)
        tk_move_plane(j->machine->simd, plane_in_array(&pass->dst, dst),
                      plane_in_tile(&pass->dst, is_rows, memory), lines, pass->dst.length, false);
}

static tk_region region_of(const tk_pass_side *side, const char *first, int64_t lines) {
    const int64_t width = tk_width(side->dtype);
    if (is_strided(side))
        return (tk_region){(uintptr_t)first, side->length, side->step,
                           side->line_step == width ? lines * width : 0};
    if (side->line_step == side->length * width)
        return (tk_region){(uintptr_t)first, 1, lines * side->line_step, lines * side->line_step};
    return (tk_region){(uintptr_t)first, lines, side->line_step, side->length * width};
}

typedef struct tile_address {
    char *dst, *src;
    int64_t lines;
} tile_address;

static tile_address tile_at(const pass_job *j, const tk_cursor *outer, int64_t tile) {
    const tk_pass *pass = j->pass;
    const int64_t line = tile * pass->tiles.lines;
    return (tile_address){j->dst + outer->offset[TK_DST] + line * pass->dst.line_step,
                          j->src + outer->offset[TK_SRC] + line * pass->src.line_step,
                          tk_lines_in_tile(&pass->tiles, tile)};
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const pass_job *j = arg;
    const tk_pass *pass = j->pass;
    tk_lookahead own = tk_idle_lookahead(), *ahead = pass->workers > 1 ? &own : j->ahead;
    tk_cursor outer;
    tk_cursor_start(&outer, &pass->lines, 1, begin > 0 ? begin / pass->tiles.count : 0);
    int64_t tile = begin > 0 ? begin % pass->tiles.count : 0;
    for (tile_address next = tile_at(j, &outer, tile); begin < end; begin++) {
        const tile_address now = next;
        if (++tile == pass->tiles.count) {
            tile = 0;
            (void)tk_cursor_next(&outer);
        }
        next = tile_at(j, &outer, tile);
        if (pass->looks_ahead)
            tk_aim(ahead, region_of(&pass->src, next.src, next.lines),
                   region_of(&pass->dst, next.dst, next.lines));
        run_tile(j, now.dst, now.src, now.lines, j->memory + worker * pass->worker_bytes, ahead);
    }
}

void tk_pass_run(const tk_machine *machine, const tk_pass *pass, char *dst, char *src, char *memory,
                 tk_lookahead *ahead) {
    pass_job j = {machine, pass, dst, src, memory, ahead};
    if (pass->tile_count == 1)
        run_tile(&j, dst, src, pass->tiles.all_lines, memory, ahead);
    else
        tk_parallel_for(machine, pass->workers, pass->tile_count, run_tiles, &j);
}
