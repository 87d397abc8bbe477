/* Rows as columns, or columns as rows, by way of a tile in scratch. */
#include "fft/methods/methods.h"
#include "strided/copy/plane.h"

enum { TILE_BYTES = 4 * TK_KIB }; /* very short rows come many at a time */

/* The points of a line, or its bins, in elements of the transposition. */
typedef struct side {
    int64_t length, width;
    bool is_real;
} side;

typedef struct transposed {
    tk_dft dft;
    const tk_dft *inner;
    side points, bins;
    int64_t lines;      /* that are transposed at a time */
    int64_t tile_bytes; /* of the scratch that holds them */
} transposed;

/* `all` is the number of lines in the tile, which must be whole groups. */
static tk_rows tile_of(const transposed *self, const side *s, char *memory, int64_t all) {
    return (tk_rows){memory,
                     tk_is_rows(self->dft.form) ? all * s->width : self->tile_bytes / self->lines};
}

static void transpose(const transposed *self, const tk_dft_job *job, const side *s, bool is_input,
                      int64_t line, int64_t lines, int64_t all) {
    const bool is_rows = tk_is_rows(self->dft.form), to_rows = is_rows != is_input;
    tk_rows given = is_input ? job->src : job->dst;
    given.first += line * (is_rows ? given.pitch : s->width);
    const tk_rows tile = tile_of(self, s, job->memory, all), rows = is_rows ? given : tile,
                  columns = is_rows ? tile : given;
    const int64_t spare = is_input ? all - lines : 0;
    /* The copy engine has shuffles for rows that are shorter than a vector. */
    if (is_rows && spare == 0 && s->length <= TK_MAX_CHANNELS &&
        s->length * s->width < TK_GRANULE_BYTES * 2) {
        const tensork_dtype dtype = tk_floating_dtype(self->dft.is_double, !s->is_real);
        const tk_plane across = {rows.first, rows.pitch, s->width, dtype},
                       down = {columns.first, s->width, columns.pitch, dtype};
        tk_move_plane(job->machine->simd, to_rows ? across : down, to_rows ? down : across, lines,
                      s->length, false);
        return;
    }
    (to_rows ? self->dft.kernels.columns->to_rows
             : self->dft.kernels.columns->from_rows)(&(tk_transposition){.rows = rows,
                                                                         .columns = columns,
                                                                         .lines = lines,
                                                                         .spare_lines = spare,
                                                                         .length = s->length,
                                                                         .is_real = s->is_real,
                                                                         .ahead = job->ahead});
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const transposed *self = (const transposed *)dft;
    const side *in = job->to_real ? &self->bins : &self->points,
               *out = job->to_real ? &self->points : &self->bins;
    const int64_t group = tk_is_rows(dft->form) ? self->inner->group : 1;
    tk_dft_job step = *job;
    step.memory += self->tile_bytes;
    for (int64_t line = 0; line < job->lines; line += self->lines) {
        const int64_t lines = tk_min(self->lines, job->lines - line);
        step.lines = (lines + group - 1) & -group;
        step.src = tile_of(self, in, job->memory, step.lines);
        step.dst = tile_of(self, out, job->memory, step.lines);
        transpose(self, job, in, true, line, lines, step.lines);
        self->inner->run(self->inner, &step);
        transpose(self, job, out, false, line, lines, step.lines);
    }
}

const tk_dft *tk_new_transposed(tk_planner *planner, tk_dft_spec spec, const tk_dft *inner) {
    transposed *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    const int64_t n = spec.length, width = planner->width;
    const side reals = {n, width / 2, true};
    self->inner = inner;
    self->points = self->bins = inner->width < width ? reals : (side){n, width, false};
    if (spec.form == TK_REAL_ROWS || spec.form == TK_REAL_COLUMNS) {
        self->points = inner->form == TK_PAIRED_COLUMNS ? (side){n / 2, width, false} : reals;
        self->bins.length = n / 2 + 1;
    }
    const int64_t line_bytes = self->bins.length * self->bins.width;
    if (tk_is_rows(spec.form)) {
        self->dft.group = self->lines =
            tk_max(TILE_BYTES / (line_bytes * inner->group), 1) * inner->group;
        self->tile_bytes = tk_aligned_size(self->lines * line_bytes);
    } else {
        self->lines = tk_max(inner->group, self->dft.group);
        self->tile_bytes = self->lines * tk_padded_pitch(line_bytes);
    }
    self->dft.fixed_bytes = self->tile_bytes + tk_dft_bytes(inner, self->lines, 1);
    return &self->dft;
}

/* ---- The built-in engine takes rows that are short, or awkward in length, as columns ---- */

static tk_dft_spec columns_of(tk_dft_spec spec) {
    return tk_part_of(spec,
                      spec.form == TK_COMPLEX_ROWS ? TK_COMPLEX_COLUMNS
                      : spec.length % 2 == 0       ? TK_PAIRED_COLUMNS
                                                   : TK_REAL_COLUMNS,
                      spec.length);
}

static void propose_rows(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (!tk_is_rows(spec.form))
        return;
    const tk_dft_spec columns = columns_of(spec);
    const int64_t lanes = tk_lanes(planner, spec),
                  group = columns.form == TK_REAL_COLUMNS ? 2 * lanes : lanes;
    const int64_t points = spec.form == TK_REAL_ROWS ? spec.length / 2 + 1 : spec.length;
    const double waste = tk_waste(spec.lines, group),
                 own = 2 * waste *
                           (tk_transposing_cost(planner, spec, points) +
                            tk_cache_cost(planner, spec, points,
                                          3 * points * group * planner->width)) +
                       tk_job_cost(planner, spec, 1);
    tk_offer(best, 0, tk_cost_with(planner, best, own, waste, columns));
}

static const tk_dft *build_rows(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    return tk_new_transposed(planner, spec, tk_build(planner, columns_of(spec)));
}

const tk_method tk_transposed_rows = {
    .name = "transposed", .propose = propose_rows, .build = build_rows};

/* ---- FFTW gets columns as rows ---- */

static tk_dft_spec rows_of(tk_dft_spec spec) {
    return (tk_dft_spec){.length = spec.length,
                         .simd = spec.simd,
                         .form = spec.form == TK_REAL_COLUMNS ? TK_REAL_ROWS : TK_COMPLEX_ROWS,
                         .lines = TK_MANY_LINES};
}

static void propose_columns(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_COMPLEX_COLUMNS || spec.form == TK_REAL_COLUMNS)
        tk_offer(best, 0,
                 tk_cost(planner, rows_of(spec)) +
                     2 * tk_transposing_cost(planner, spec, spec.length));
}

static const tk_dft *build_columns(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    return tk_new_transposed(planner, spec, tk_build(planner, rows_of(spec)));
}

const tk_method tk_transposed_columns = {
    .name = "transposed", .propose = propose_columns, .build = build_columns};
