/* Analysis and synthesis, a tile of frames at a time. Frames exist only in that tile. */
#include "core/parallel.h"
#include "dsp/stft/windows.h"
#include "fft/plans.h"
#include "fft/tiles.h"
#include "strided/copy/plane.h"

enum {
    TILE_BYTES = 16 * TK_KIB,
    SHORTEST_PIECE = 2048, /* positions */
    PIECES_PER_TASK = 8    /* at least, since two tasks both compute the frames between them */
};
enum { SIGNAL, SPECTRUM };

typedef struct stft_job {
    const tensork_context *ctx;
    const tk_stft_problem *problem;
    const tk_dft *dft;
    tk_windows windows;
    tensork_dtype dtype; /* real */
    int64_t width, bins, tile_frames, pitch;
    int64_t piece; /* the positions that synthesis finishes at once */
    int64_t tasks_per_signal;
    bool is_cold;
    char *memory;
    int64_t stretch_bytes, worker_bytes;
    tk_nest batch;
} stft_job;

/* One worker's scratch, and the signal that it is on. */
typedef struct stft_worker {
    const stft_job *job;
    tk_rows tile;
    char *spare_window, *stretch, *memory; /* a stretch is some adjacent positions */
    tk_plane signal, spectrum;
    tk_lookahead ahead;
} stft_worker;

static void start_worker(stft_worker *w, const stft_job *job, int32_t worker) {
    w->job = job;
    w->tile = (tk_rows){job->memory + worker * job->worker_bytes, job->pitch};
    w->spare_window = tk_rows_from(w->tile, job->tile_frames).first;
    w->stretch = w->spare_window + job->pitch;
    w->memory = w->stretch + job->stretch_bytes;
    w->ahead = tk_idle_lookahead();
}

static void take_signal(stft_worker *w, int64_t index) {
    const tk_array *signal = w->job->problem->signal, *spectrum = w->job->problem->spectrum;
    tk_cursor at;
    tk_cursor_start(&at, &w->job->batch, 0, index);
    w->signal = (tk_plane){signal->first + at.offset[SIGNAL], 0, tk_step(signal, signal->rank - 1),
                           signal->dtype};
    w->spectrum =
        (tk_plane){spectrum->first + at.offset[SPECTRUM], tk_step(spectrum, spectrum->rank - 2),
                   tk_step(spectrum, spectrum->rank - 1), spectrum->dtype};
}

/* ---- Steps that go either way ---- */

/* Between the tile and `count` frames of the spectrum. */
static void transform_tile(stft_worker *w, int64_t frame, int64_t count) {
    const stft_job *job = w->job;
    const tk_fft_problem *transform = &job->problem->transform;
    const tk_plane given = tk_plane_at(w->spectrum, frame, 0),
                   staged = {w->tile.first, w->tile.pitch, 2 * job->width, given.dtype};
    const bool to_real = transform->kind == TENSORK_FFT_C2R, is_staged = given.step != staged.step;
    const tk_rows bins = is_staged ? w->tile : (tk_rows){given.first, given.row_step};
    const double scale = transform->scale * job->windows.scale;
    if (job->is_cold && !is_staged) {
        const int64_t step =
            job->problem->hop <= job->problem->size ? job->problem->hop * job->width : 0;
        tk_aim(
            &w->ahead,
            (tk_region){(uintptr_t)given.first + (uintptr_t)(count * given.row_step), count,
                        given.row_step, job->bins * staged.step},
            (tk_region){(uintptr_t)w->signal.first +
                            (uintptr_t)((frame + count) * step + job->problem->margin * job->width),
                        1, 0, count * step});
    }
    if (is_staged && to_real)
        tk_move_plane(job->ctx->simd, staged, given, count, job->bins, false);
    job->dft->run(job->dft, &(tk_dft_job){.dst = to_real ? w->tile : bins,
                                          .src = to_real ? bins : w->tile,
                                          .lines = count,
                                          .scale = scale,
                                          .edge_scale = scale * transform->edge_weight,
                                          .sign = transform->sign,
                                          .to_real = to_real,
                                          .workers = 1,
                                          .ctx = job->ctx,
                                          .memory = w->memory,
                                          .ahead = &w->ahead});
    if (is_staged && !to_real)
        tk_move_plane(job->ctx->simd, given, staged, count, job->bins, false);
}

static void apply_windows(const stft_worker *w, void (*kernel)(const tk_windowing *job),
                          tk_rows dst, tk_rows src, int64_t frame, int64_t count) {
    for (int64_t done = 0, rows = count; done < count; done += rows, rows = count - done) {
        const char *window = tk_window_of(&w->job->windows, frame + done, &rows, w->spare_window);
        kernel(&(tk_windowing){tk_rows_from(dst, done), tk_rows_from(src, done), window, rows,
                               w->job->problem->size});
    }
}

/* ---- Analysis ---- */

/* Returns the end of what it wrote. */
static char *copy_samples(const stft_worker *w, char *dst, int64_t first, int64_t count,
                          int64_t direction) {
    if (count > 0) {
        tk_plane src = tk_plane_at(w->signal, 0, first);
        src.step *= direction;
        tk_move_plane(w->job->ctx->simd, tk_dense_plane(dst, w->job->dtype, count), src, 1, count,
                      false);
    }
    return dst + count * w->job->width;
}

/* Samples from `first` on, which may lie in a margin or beyond. */
static void gather(const stft_worker *w, char *dst, int64_t first, int64_t count) {
    const int64_t samples = w->job->problem->samples, before = tk_clamp(-first, 0, count),
                  inside = tk_clamp(samples - tk_max(first, 0), 0, count - before),
                  after = count - before - inside;
    if (w->job->problem->reflects) {
        dst = copy_samples(w, dst, -first, before, -1);
        dst = copy_samples(w, dst, first + before, inside, 1);
        copy_samples(w, dst, samples - 2 - (tk_max(first, samples) - samples), after, -1);
        return;
    }
    if (inside < count)
        memset(dst, 0, (size_t)(count * w->job->width));
    copy_samples(w, dst + before * w->job->width, first + before, inside, 1);
}

/* The frames' samples, where they lie if that is possible. */
static tk_rows samples_of(const stft_worker *w, int64_t frame, int64_t count) {
    const tk_stft_problem *p = w->job->problem;
    const int64_t width = w->job->width, first = tk_size_mul(frame, p->hop) - p->margin,
                  span = tk_size_add(tk_size_mul(count - 1, p->hop), p->size);
    if (w->signal.dtype == w->job->dtype && w->signal.step == width && first >= 0 &&
        span <= p->samples - first)
        return (tk_rows){w->signal.first + first * width, tk_min(p->hop, span) * width};
    const tk_rows rows = {w->stretch, tk_min(p->hop, p->size) * width};
    if (p->hop <= p->size)
        gather(w, rows.first, first, span);
    for (int64_t i = 0; p->hop > p->size && i < count; i++)
        gather(w, tk_rows_from(rows, i).first, tk_size_mul(frame + i, p->hop) - p->margin, p->size);
    return rows;
}

static void analyse(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stft_job *job = arg;
    stft_worker w;
    start_worker(&w, job, worker);
    for (int64_t task = begin; task < end; task++) {
        const int64_t frame = task % job->tasks_per_signal * job->tile_frames,
                      count = tk_min(job->tile_frames, job->problem->frames - frame);
        if (task == begin || frame == 0)
            take_signal(&w, task / job->tasks_per_signal);
        apply_windows(&w, job->windows.kernels->window, w.tile, samples_of(&w, frame, count), frame,
                      count);
        transform_tile(&w, frame, count);
    }
}

/* ---- Synthesis ---- */

/* The adjoint of reflecting: adds a margin, which lies on one side of a sample, to the other. */
static void fold_margin(const stft_worker *w, char *edge, int64_t outward) {
    const stft_job *job = w->job;
    const int64_t margin = job->problem->margin, step = outward * job->width;
    if (margin == 0)
        return;
    char *target = edge - (outward > 0 ? margin : -1) * job->width;
    tk_move_plane(job->ctx->simd, tk_dense_plane(w->spare_window, job->dtype, margin),
                  (tk_plane){edge + (outward > 0 ? margin : 1) * step, 0, -job->width, job->dtype},
                  1, margin, false);
    job->ctx->simd->real[job->problem->transform.is_double].formulas->run[TK_AXPBY](
        &(tk_block){.rows = 1, .columns = margin}, (char *[]){target, w->spare_window, target},
        (const double[]){1, 1});
}

/* Positions [at, end) go through the stretch a piece at a time, with a frame's room on each side.
 * The last piece takes the remainder, so that each margin is in one piece with its mirror image. */
static void synthesise_positions(stft_worker *w, int64_t at, int64_t end) {
    const stft_job *job = w->job;
    const tk_stft_problem *p = job->problem;
    const int64_t n = p->size, width = job->width, last_sample = p->margin + p->samples - 1;
    char *piece = w->stretch + tk_aligned_size(n * width);
    memset(w->stretch, 0, (size_t)(piece - w->stretch + n * width));
    for (int64_t frame = at < n ? 0 : (at - n) / p->hop + 1, length = 0; at < end; at += length) {
        length = end - at > job->piece + n ? job->piece : end - at;
        memset(piece + n * width, 0, (size_t)(length * width));
        for (const int64_t stop = tk_min(tk_ceil_div(at + length, p->hop), p->frames);
             frame < stop;) {
            const int64_t count = tk_min(job->tile_frames, stop - frame);
            transform_tile(w, frame, count);
            apply_windows(w, job->windows.kernels->overlap_add,
                          (tk_rows){piece + (frame * p->hop - at) * width,
                                    tk_min(p->hop, length + n) * width},
                          w->tile, frame, count);
            frame += count;
        }
        if (p->reflects && at == 0)
            fold_margin(w, piece + p->margin * width, -1);
        if (p->reflects && at + length > last_sample)
            fold_margin(w, piece + (last_sample - at) * width, 1);
        const int64_t from = tk_max(at, p->margin),
                      count = tk_min(at + length, last_sample + 1) - from;
        tk_move_plane(job->ctx->simd, tk_plane_at(w->signal, 0, from - p->margin),
                      tk_dense_plane(piece + (from - at) * width, job->dtype, count), 1, count,
                      false);
        memmove(piece, piece + length * width, (size_t)(n * width));
    }
}

static void synthesise(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stft_job *job = arg;
    const tk_stft_problem *p = job->problem;
    const int64_t share = p->samples / job->tasks_per_signal, folded = p->reflects ? p->margin : 0;
    stft_worker w;
    start_worker(&w, job, worker);
    for (int64_t task = begin; task < end; task++) {
        const int64_t part = task % job->tasks_per_signal, first = p->margin + part * share;
        take_signal(&w, task / job->tasks_per_signal);
        synthesise_positions(&w, part > 0 ? first : first - folded,
                             part + 1 < job->tasks_per_signal ? first + share
                                                              : p->margin + p->samples + folded);
    }
}

/* ---- Planning ---- */

tensork_status tk_run_stft(tensork_context *ctx, const tk_stft_problem *p) {
    const int64_t n = p->size, step = tk_min(p->hop, n);
    const bool is_analysis = p->transform.kind == TENSORK_FFT_R2C;
    stft_job job = {.ctx = ctx,
                    .problem = p,
                    .dtype = tk_floating_dtype(p->transform.is_double, false),
                    .bins = n / 2 + 1};
    tk_plan plan;
    TK_TRY(tk_plan_get(ctx, tk_spec_of_rows(ctx->simd, TK_REAL_ROWS, n, p->frames),
                       p->transform.is_double, (tk_recipe){0}, &plan));
    TK_TRY(tk_make_windows(ctx, p, &job.windows));
    job.dft = plan.dft;
    job.width = tk_width(job.dtype);
    job.pitch = tk_padded_pitch(2 * job.bins * job.width);
    /* Strided bins are staged a cache line's worth of frames at a time. */
    const bool is_strided =
        tk_step(p->spectrum, p->spectrum->rank - 1) != 2 * job.width && n < TK_LONGEST_COLUMNS;
    job.tile_frames =
        tk_ceil_div(tk_max(TILE_BYTES / job.pitch, is_strided ? TK_CACHE_LINE / job.width : 1),
                    job.dft->group) *
        job.dft->group;
    job.piece =
        tk_ceil_div(tk_max(2 * n, SHORTEST_PIECE), job.tile_frames * step) * job.tile_frames * step;
    job.stretch_bytes = tk_aligned_size((job.piece + 3 * n) * job.width + TK_CACHE_LINE);
    job.worker_bytes = (job.tile_frames + 1) * job.pitch + job.stretch_bytes +
                       tk_dft_bytes(job.dft, job.tile_frames, 1);

    tk_array signals = *p->signal, spectra = *p->spectrum;
    spectra.rank = --signals.rank;
    tk_nest_init(&job.batch, signals.rank, signals.dims, 2,
                 (const tk_array *[]){&signals, &spectra});
    const int64_t count = tk_nest_count(&job.batch, 0),
                  bytes = count * p->frames * job.bins * 2 * job.width;
    const int32_t wanted = tk_workers_for(ctx, tk_size_mul(bytes, 2));
    job.is_cold = tk_should_prefetch(&ctx->caches, bytes) &&
                  job.tile_frames * job.pitch <= TK_LARGEST_LOOKAHEAD;
    job.tasks_per_signal = is_analysis ? tk_ceil_div(p->frames, job.tile_frames)
                                       : tk_max(tk_min(tk_ceil_div(INT64_C(4) * wanted - 3, count),
                                                       p->samples / (PIECES_PER_TASK * job.piece)),
                                                1);
    const int32_t workers = (int32_t)tk_min(wanted, count * job.tasks_per_signal);
    if (!(job.memory = tk_scratch(ctx, workers * job.worker_bytes)))
        return TENSORK_ERR_MEMORY;
    tk_parallel_for(ctx, workers, count * job.tasks_per_signal, is_analysis ? analyse : synthesise,
                    &job);
    return TENSORK_OK;
}
