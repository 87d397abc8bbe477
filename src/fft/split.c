/* The four-step algorithm: a long line seen as a matrix, so that each step works on short
 * transforms that fit the cache and can be shared among threads.
 *
 * The first step transforms the columns of `in`, applies the twiddle factors, and stores each
 * column as a row of `out`. The second transforms the columns of `out` in place. */
#include "core/parallel.h"
#include "fft/dft.h"
#include "fft/tables.h"
#include "strided/plane.h"

typedef struct step {
    const tk_dft *dft;
    const tk_dft *column; /* the transform of one column */
    char *src, *dst;
    double scale;
    tk_workspace work;
} step;

static int64_t pitch_of(const tk_dft *column) {
    return tk_padded_pitch(column->length * column->width);
}

/* Results land one group of lines below their inputs, on lines that have already been read. */
static int64_t tile_bytes(const tk_dft *column) {
    return (TK_SPLIT_COLUMNS + column->group) * pitch_of(column);
}

static void deliver_twiddled(const step *s, tk_lines results, int64_t first, int64_t count) {
    const int64_t height = s->column->length, row_bytes = height * s->dft->width;
    const char *table = s->dft->plan->table;
    for (int64_t i = 0; i < count; i++) {
        const int64_t column = first + i;
        s->dft->kernels->multiply(
            s->dst + column * row_bytes, tk_lines_from(results, i).first,
            table + column % TK_SPLIT_COLUMNS * row_bytes,
            table + (TK_SPLIT_COLUMNS + column / TK_SPLIT_COLUMNS) * row_bytes, height);
    }
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const step *s = arg;
    const tk_dft *column = s->column;
    const tk_simd *simd = s->work.ctx->simd;
    const tensork_dtype dtype = tk_floating_dtype(column->is_double, true);
    const int64_t columns = s->dft->length / column->length;
    const bool is_first_step = column == &s->dft->inner[0];
    const tk_lines results = {s->work.memory + worker * s->dft->team_bytes, pitch_of(column)};
    const tk_lines inputs = tk_lines_from(results, column->group);
    const tk_workspace work = {results.first + tile_bytes(column), s->work.ctx, 1};

    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t first = tile * TK_SPLIT_COLUMNS,
                      count = tk_min(TK_SPLIT_COLUMNS, columns - first);
        const tk_plane matrix = {s->src + first * column->width, column->width,
                                 columns * column->width, dtype};
        tk_move_plane(simd, (tk_plane){inputs.first, inputs.pitch, column->width, dtype}, matrix,
                      count, column->length, false);
        for (int64_t done = 0; done < count; done += column->group) {
            const int64_t lines = tk_min(column->group, count - done);
            const tk_lines target = is_first_step ? results : tk_lines_from(results, done);
            tk_dft_run(column, tk_lines_from(inputs, done), target, lines, s->scale, work);
            if (is_first_step)
                deliver_twiddled(s, target, first + done, lines);
        }
        if (!is_first_step)
            tk_move_plane(simd, matrix,
                          (tk_plane){results.first, results.pitch, column->width, dtype}, count,
                          column->length, false);
    }
}

static void run(const tk_dft *dft, tk_lines in, tk_lines out, int64_t count, double scale,
                tk_workspace work) {
    for (int64_t line = 0; line < count; line++) {
        char *dst = tk_lines_from(out, line).first;
        step steps[] = {{dft, &dft->inner[0], tk_lines_from(in, line).first, dst, scale, work},
                        {dft, &dft->inner[1], dst, dst, 1, work}};
        for (int i = 0; i < 2; i++)
            tk_parallel_for(work.ctx, work.workers,
                            tk_ceil_div(dft->inner[1 - i].length, TK_SPLIT_COLUMNS), run_tiles,
                            &steps[i]);
    }
}

static tensork_status bind(tensork_context *ctx, tk_dft *dft, int64_t in_pitch, int64_t out_pitch) {
    (void)in_pitch;
    (void)out_pitch;
    const tk_plan_key key = {.length = dft->length,
                             .kind = TK_PLAN_SPLIT_TWIDDLES,
                             .flags = tk_plan_flags(dft->is_double, dft->sign)};
    const int64_t table_bytes = tk_split_twiddle_rows(dft) * dft->inner[0].length * dft->width;
    TK_TRY(tk_plan_get(ctx, &key, table_bytes, tk_tables(dft->is_double)->split_twiddles, dft,
                       &dft->plan));
    for (int i = 0; i < 2; i++)
        TK_TRY(
            tk_dft_bind(ctx, &dft->inner[i], pitch_of(&dft->inner[i]), pitch_of(&dft->inner[i])));
    return TENSORK_OK;
}

tensork_status tk_split_describe(tensork_context *ctx, tk_dft *dft, int64_t height) {
    static const tk_dft_algorithm split = {bind, run};
    dft->inner = tk_scratch(ctx, 2 * sizeof *dft->inner);
    if (!dft->inner)
        return TENSORK_ERR_MEMORY;
    dft->team_bytes = 0;
    for (int i = 0; i < 2; i++) {
        tk_dft *column = &dft->inner[i];
        *column =
            tk_inner_dft(dft, i == 0 ? height : dft->length / height, dft->sign, TK_SPLIT_COLUMNS);
        TK_TRY(tk_dft_describe(ctx, column));
        dft->team_bytes = tk_max(dft->team_bytes, tile_bytes(column) + column->work_bytes);
    }
    dft->algorithm = &split;
    dft->needs_alignment = false;
    dft->group = 1;
    dft->work_bytes = dft->team_bytes;
    return TENSORK_OK;
}
