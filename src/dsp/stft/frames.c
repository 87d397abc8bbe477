/* Analysis and synthesis, a tile of frames at a time. Frames exist only in that tile. */
#include "dsp/stft/windows.h"
#include "fft/tiles.h"

#include <inttypes.h>

enum {
    TILE_BYTES = 16 * TK_KIB,
    SHORTEST_PIECE = 2048, /* positions */
    PIECES_PER_TASK = 8    /* at least, since two tasks both compute the frames between them */
};
enum { SIGNAL, SPECTRUM, WINDOW, OPERANDS };

typedef struct stft_plan {
    tk_action action;
    tk_stft_problem problem;
    tk_location firsts[OPERANDS], scratch;
    tk_plane planes[OPERANDS]; /* without their addresses */
    int64_t window_length;
    const tk_dft *dft;
    tensork_dtype dtype; /* real */
    int64_t width, bins, tile_frames, pitch;
    int64_t piece; /* the positions that synthesis finishes at once */
    int64_t tasks_per_signal;
    int32_t workers;
    bool is_cold;
    int64_t stretch_bytes, worker_bytes;
    tk_nest batch; /* last, so that only its axes in use are kept */
} stft_plan;

typedef struct stft_job {
    const stft_plan *plan;
    const tk_bindings *bindings;
    tk_windows windows;
} stft_job;

/* One worker's scratch, and the signal that it is on. */
typedef struct stft_worker {
    const stft_plan *plan;
    const tk_bindings *bindings;
    const tk_windows *windows;
    const tk_simd *simd;
    tk_rows tile;
    char *spare_window, *stretch, *memory; /* a stretch is some adjacent positions */
    tk_plane signal, spectrum;
    tk_lookahead ahead;
} stft_worker;

static void start_worker(stft_worker *w, const stft_job *job, int32_t worker) {
    const stft_plan *plan = job->plan;
    *w = (stft_worker){plan, job->bindings, &job->windows, job->bindings->machine->simd,
                       .ahead = tk_idle_lookahead()};
    w->tile = (tk_rows){tk_address(job->bindings, plan->scratch) + worker * plan->worker_bytes,
                        plan->pitch};
    w->spare_window = tk_rows_from(w->tile, plan->tile_frames).first;
    w->stretch = w->spare_window + plan->pitch;
    w->memory = w->stretch + plan->stretch_bytes;
}

static tk_plane plane_of(const stft_plan *plan, const tk_bindings *bindings, int operand,
                         int64_t offset) {
    tk_plane plane = plan->planes[operand];
    plane.first = tk_address(bindings, plan->firsts[operand]) + offset;
    return plane;
}

static void take_signal(stft_worker *w, int64_t index) {
    tk_cursor at;
    tk_cursor_start(&at, &w->plan->batch, 0, index);
    w->signal = plane_of(w->plan, w->bindings, SIGNAL, at.offset[SIGNAL]);
    w->spectrum = plane_of(w->plan, w->bindings, SPECTRUM, at.offset[SPECTRUM]);
}

/* ---- Steps that go either way ---- */

/* Transforms the tile into `count` frames of the spectrum, or for synthesis the other way round. */
static void transform_tile(stft_worker *w, int64_t frame, int64_t count) {
    const stft_plan *plan = w->plan;
    const tk_stft_problem *p = &plan->problem;
    const tk_plane given = tk_plane_at(w->spectrum, frame, 0),
                   staged = {w->tile.first, w->tile.pitch, 2 * plan->width, given.dtype};
    const bool to_real = !p->is_analysis, is_staged = given.step != staged.step;
    const tk_rows bins = is_staged ? w->tile : (tk_rows){given.first, given.row_step};
    const double scale = p->scale * w->windows->scale;
    if (plan->is_cold && !is_staged) {
        const int64_t step =
            plan->problem.hop <= plan->problem.size ? plan->problem.hop * plan->width : 0;
        tk_aim(&w->ahead,
               (tk_region){(uintptr_t)given.first + (uintptr_t)(count * given.row_step), count,
                           given.row_step, plan->bins * staged.step},
               (tk_region){
                   (uintptr_t)w->signal.first +
                       (uintptr_t)((frame + count) * step + plan->problem.margin * plan->width),
                   1, 0, count * step});
    }
    if (is_staged && to_real)
        tk_move_plane(w->simd, staged, given, count, plan->bins, false);
    plan->dft->run(plan->dft, &(tk_dft_job){.dst = to_real ? w->tile : bins,
                                            .src = to_real ? bins : w->tile,
                                            .lines = count,
                                            .scale = scale,
                                            .dc_nyquist_scale = scale * p->dc_nyquist_weight,
                                            .sign = p->sign,
                                            .to_real = to_real,
                                            .workers = 1,
                                            .machine = w->bindings->machine,
                                            .memory = w->memory,
                                            .ahead = &w->ahead});
    if (is_staged && !to_real)
        tk_move_plane(w->simd, given, staged, count, plan->bins, false);
}

static void apply_windows(const stft_worker *w, void (*kernel)(const tk_windowing *job),
                          tk_rows dst, tk_rows src, int64_t frame, int64_t count) {
    for (int64_t done = 0, rows = count; done < count; done += rows, rows = count - done) {
        const char *window = tk_window_of(w->windows, frame + done, &rows, w->spare_window);
        kernel(&(tk_windowing){tk_rows_from(dst, done), tk_rows_from(src, done), window, rows,
                               w->plan->problem.size});
    }
}

/* ---- Analysis ---- */

/* Returns the end of what it wrote. */
static char *copy_samples(const stft_worker *w, char *dst, int64_t first, int64_t count,
                          int64_t direction) {
    if (count > 0) {
        tk_plane src = tk_plane_at(w->signal, 0, first);
        src.step *= direction;
        tk_move_plane(w->simd, tk_dense_plane(dst, w->plan->dtype, count), src, 1, count, false);
    }
    return dst + count * w->plan->width;
}

/* Samples from `first` on, which may lie in a margin or beyond. */
static void gather(const stft_worker *w, char *dst, int64_t first, int64_t count) {
    const int64_t samples = w->plan->problem.samples, before = tk_clamp(-first, 0, count),
                  inside = tk_clamp(samples - tk_max(first, 0), 0, count - before),
                  after = count - before - inside;
    if (w->plan->problem.reflects) {
        dst = copy_samples(w, dst, -first, before, -1);
        dst = copy_samples(w, dst, first + before, inside, 1);
        copy_samples(w, dst, samples - 2 - (tk_max(first, samples) - samples), after, -1);
        return;
    }
    if (inside < count)
        memset(dst, 0, (size_t)(count * w->plan->width));
    copy_samples(w, dst + before * w->plan->width, first + before, inside, 1);
}

/* The frames' samples, where they lie if that is possible. */
static tk_rows samples_of(const stft_worker *w, int64_t frame, int64_t count) {
    const tk_stft_problem *p = &w->plan->problem;
    const int64_t width = w->plan->width, first = tk_size_mul(frame, p->hop) - p->margin,
                  span = tk_size_add(tk_size_mul(count - 1, p->hop), p->size);
    if (w->signal.dtype == w->plan->dtype && w->signal.step == width && first >= 0 &&
        span <= p->samples - first)
        return (tk_rows){w->signal.first + first * width, tk_min(p->hop, span) * width};
    const tk_rows rows = {w->stretch, tk_min(p->hop, p->size) * width};
    if (p->hop <= p->size) {
        gather(w, rows.first, first, span);
    } else {
        for (int64_t i = 0; i < count; i++)
            gather(w, tk_rows_from(rows, i).first, tk_size_mul(frame + i, p->hop) - p->margin,
                   p->size);
    }
    return rows;
}

static void analyse(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stft_plan *plan = ((const stft_job *)arg)->plan;
    stft_worker w;
    start_worker(&w, arg, worker);
    for (int64_t task = begin; task < end; task++) {
        const int64_t frame = task % plan->tasks_per_signal * plan->tile_frames,
                      count = tk_min(plan->tile_frames, plan->problem.frames - frame);
        if (task == begin || frame == 0)
            take_signal(&w, task / plan->tasks_per_signal);
        apply_windows(&w, w.windows->kernels->window, w.tile, samples_of(&w, frame, count), frame,
                      count);
        transform_tile(&w, frame, count);
    }
}

/* ---- Synthesis ---- */

/* The adjoint of reflecting: adds a margin, which lies on one side of a sample, to the other. */
static void add_margin(const stft_worker *w, char *edge, int64_t outward) {
    const stft_plan *plan = w->plan;
    const int64_t margin = plan->problem.margin, step = outward * plan->width;
    if (margin == 0)
        return;
    char *target = edge - (outward > 0 ? margin : -1) * plan->width;
    tk_move_plane(
        w->simd, tk_dense_plane(w->spare_window, plan->dtype, margin),
        (tk_plane){edge + (outward > 0 ? margin : 1) * step, 0, -plan->width, plan->dtype}, 1,
        margin, false);
    tk_formula_kernels_for(w->simd, plan->problem.is_double)
        ->run[TK_AXPBY](&(tk_block){.rows = 1, .columns = margin},
                        (char *[]){target, w->spare_window, target}, (const double[]){1, 1});
}

/* Positions [at, end) go through the stretch a piece at a time, with a frame's room on each side.
 * The last piece takes the remainder, so that each margin is in one piece with its mirror image. */
static void synthesise_positions(stft_worker *w, int64_t at, int64_t end) {
    const stft_plan *plan = w->plan;
    const tk_stft_problem *p = &plan->problem;
    const int64_t n = p->size, width = plan->width, last_sample = p->margin + p->samples - 1;
    char *piece = w->stretch + tk_aligned_size(n * width);
    memset(w->stretch, 0, (size_t)(piece - w->stretch + n * width));
    for (int64_t frame = at < n ? 0 : (at - n) / p->hop + 1, length = 0; at < end; at += length) {
        length = end - at > plan->piece + n ? plan->piece : end - at;
        memset(piece + n * width, 0, (size_t)(length * width));
        for (const int64_t stop = tk_min(tk_ceil_div(at + length, p->hop), p->frames);
             frame < stop;) {
            const int64_t count = tk_min(plan->tile_frames, stop - frame);
            transform_tile(w, frame, count);
            apply_windows(w, w->windows->kernels->overlap_add,
                          (tk_rows){piece + (frame * p->hop - at) * width,
                                    tk_min(p->hop, length + n) * width},
                          w->tile, frame, count);
            frame += count;
        }
        if (p->reflects && at == 0)
            add_margin(w, piece + p->margin * width, -1);
        if (p->reflects && at + length > last_sample)
            add_margin(w, piece + (last_sample - at) * width, 1);
        const int64_t from = tk_max(at, p->margin),
                      count = tk_min(at + length, last_sample + 1) - from;
        tk_move_plane(w->simd, tk_plane_at(w->signal, 0, from - p->margin),
                      tk_dense_plane(piece + (from - at) * width, plan->dtype, count), 1, count,
                      false);
        memmove(piece, piece + length * width, (size_t)(n * width));
    }
}

static void synthesise(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stft_plan *plan = ((const stft_job *)arg)->plan;
    const tk_stft_problem *p = &plan->problem;
    const int64_t share = p->samples / plan->tasks_per_signal, folded = p->reflects ? p->margin : 0;
    stft_worker w;
    start_worker(&w, arg, worker);
    for (int64_t task = begin; task < end; task++) {
        const int64_t part = task % plan->tasks_per_signal, first = p->margin + part * share;
        take_signal(&w, task / plan->tasks_per_signal);
        synthesise_positions(&w, part > 0 ? first : first - folded,
                             part + 1 < plan->tasks_per_signal ? first + share
                                                               : p->margin + p->samples + folded);
    }
}

static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    const stft_plan *plan = (const stft_plan *)action;
    stft_job job = {
        plan, bindings,
        tk_make_windows(bindings->machine->simd, &plan->problem,
                        plane_of(plan, bindings, WINDOW, 0), plan->window_length,
                        tk_address(bindings, plan->scratch) + plan->workers * plan->worker_bytes)};
    tk_parallel_for(bindings->machine, plan->workers,
                    tk_nest_count(&plan->batch, 0) * plan->tasks_per_signal,
                    plan->problem.is_analysis ? analyse : synthesise, &job);
    return TENSORK_OK;
}

/* ---- Planning ---- */

static void size_tiles(stft_plan *plan) {
    const int64_t n = plan->problem.size, step = tk_min(plan->problem.hop, n),
                  group = plan->dft->group;
    plan->pitch = tk_padded_pitch(2 * plan->bins * plan->width);
    /* Strided bins are staged a cache line's worth of frames at a time. */
    const bool is_strided =
        plan->planes[SPECTRUM].step != 2 * plan->width && n < TK_LONGEST_COLUMNS;
    plan->tile_frames =
        tk_ceil_div(tk_max(TILE_BYTES / plan->pitch, is_strided ? TK_CACHE_LINE / plan->width : 1),
                    group) *
        group;
    plan->piece = tk_ceil_div(tk_max(2 * n, SHORTEST_PIECE), plan->tile_frames * step) *
                  plan->tile_frames * step;
    plan->stretch_bytes = tk_aligned_size((plan->piece + 3 * n) * plan->width + TK_CACHE_LINE);
    plan->worker_bytes = (plan->tile_frames + 1) * plan->pitch + plan->stretch_bytes +
                         tk_dft_bytes(plan->dft, plan->tile_frames, 1);
}

static void share_out(stft_plan *plan, const tk_machine *machine) {
    const tk_stft_problem *p = &plan->problem;
    const int64_t count = tk_nest_count(&plan->batch, 0),
                  bytes = count * p->frames * plan->bins * 2 * plan->width;
    const int32_t wanted = tk_workers_for(machine, tk_size_mul(bytes, 2));
    plan->is_cold = tk_should_prefetch(&machine->caches, bytes) &&
                    plan->tile_frames * plan->pitch <= TK_LARGEST_LOOKAHEAD;
    plan->tasks_per_signal = p->is_analysis
                                 ? tk_ceil_div(p->frames, plan->tile_frames)
                                 : tk_max(tk_min(tk_ceil_div(INT64_C(4) * wanted - 3, count),
                                                 p->samples / (PIECES_PER_TASK * plan->piece)),
                                          1);
    plan->workers = (int32_t)tk_min(wanted, count * plan->tasks_per_signal);
}

static void describe(const tk_action *action, tk_text *text) {
    const stft_plan *plan = (const stft_plan *)action;
    tk_print(text,
             "%s of %" PRId64 " frames: ", plan->problem.is_analysis ? "analysis" : "synthesis",
             plan->problem.frames);
    tk_describe_dft(plan->dft, text);
}

tensork_status tk_add_stft(tk_call *call, const tk_stft_problem *p, const tk_array *signal,
                           const tk_array *window, const tk_array *spectrum) {
    const int32_t last = signal->rank - 1;
    stft_plan plan = {
        {.run = run, .describe = describe},
        *p,
        {signal->first, spectrum->first, window->first},
        .planes = {{NULL, 0, tk_step(signal, last), signal->dtype},
                   {NULL, tk_step(spectrum, last), tk_step(spectrum, last + 1), spectrum->dtype},
                   {NULL, 0, tk_step(window, 0), window->dtype}},
        .window_length = window->dims[0],
        .dtype = tk_floating_dtype(p->is_double, false),
        .bins = p->size / 2 + 1};
    plan.width = tk_width(plan.dtype);
    TK_TRY(tk_get_dft(call, tk_spec_of_rows(call->machine->simd, TK_REAL_ROWS, p->size, p->frames),
                      p->is_double, (tk_recipe){0}, &plan.dft));
    tk_array signals = *signal, spectra = *spectrum;
    spectra.rank = signals.rank = last;
    tk_nest_init(&plan.batch, last, signals.dims, 2, (const tk_array *[]){&signals, &spectra});
    size_tiles(&plan);
    share_out(&plan, call->machine);
    plan.scratch =
        tk_borrow_scratch(call, TK_SCRATCH, plan.workers * plan.worker_bytes + tk_window_bytes(p));
    return tk_add_action(call, &plan.action, tk_nest_end(&plan.batch) - (char *)&plan);
}
