/* Runs a pass. */
#include "fft/pass.h"

typedef struct pass_job {
    const tk_machine *machine;
    const tk_pass *pass;
    char *dst, *src, *memory;
    tk_lookahead *ahead; /* of the phase, if there is one worker */
} pass_job;

/* Copies a tile of lines from the source array to scratch, or from there to the target. */
TK_INLINE void stage(const pass_job *j, const tk_pass_side *side, char *dst, const char *src,
                     int64_t lines) {
    const tk_pass *pass = j->pass;
    if (!side->copy_grid) {
        (side == &pass->src ? tk_move_to_tile : tk_move_from_tile)(
            j->machine->simd, side, tk_is_rows(pass->dft->form), dst, src, lines);
    } else if (lines == pass->job.lines) {
        side->copy_grid(&side->grid, dst, src);
    } else {
        tk_grid grid = side->grid;
        *(side->has_line_rows ? &grid.rows : &grid.columns) = lines;
        side->copy_grid(&grid, dst, src);
    }
}

static void run_tile(const pass_job *j, char *dst, char *src, int64_t lines, char *memory,
                     tk_lookahead *ahead) {
    const tk_pass *pass = j->pass;
    const tk_dft *dft = pass->dft;
    char *from = pass->src.is_staged ? memory + pass->src.tile_offset : src,
         *to = pass->dst.is_staged ? memory + pass->dst.tile_offset : dst;
    if (pass->src.is_staged)
        stage(j, &pass->src, from, src, lines);
    if (pass->line_kernel && lines == pass->job.lines && ahead->steps <= 0) {
        (void)pass->line_kernel(&pass->line_job, from, to, memory + pass->staging_bytes);
    } else if (pass->takes_any_step) {
        assert(pass->line_kernel);
        tk_line_job job = pass->line_job;
        job.lines = lines;
        (void)pass->line_kernel(&job, from, to, NULL);
    } else {
        tk_dft_job job = pass->job;
        job.dst.first = to;
        job.src.first = from;
        job.lines = lines;
        job.machine = j->machine;
        job.ahead = ahead;
        job.memory = memory + pass->staging_bytes;
        (tk_is_rows(dft->form) ? dft->run : tk_run_tile)(dft, &job);
    }
    if (pass->dst.is_staged)
        stage(j, &pass->dst, dst, to, lines);
}

static tk_region region_of(const tk_pass_side *side, const char *first, int64_t lines) {
    const int64_t width = tk_width(side->dtype);
    if (tk_is_strided(side))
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
    pass_job j = {
        .machine = machine, .pass = pass, .dst = dst, .src = src, .memory = memory, .ahead = ahead};
    if (pass->tile_count == 1)
        run_tile(&j, dst, src, pass->tiles.all_lines, memory, ahead);
    else if (pass->workers == 1)
        run_tiles(&j, 0, pass->tile_count, 0);
    else
        tk_parallel_for(machine, pass->workers, pass->tile_count, run_tiles, &j);
}

/* A pass of one tile, whose DFT is a line kernel, and whose staging needs no general move. */
static tensork_status run_staged_kernel(const void *arg, const char *src, char *dst, char *memory) {
    const tk_pass *pass = arg;
    char *tile = memory; /* for both sides, since the lines are rows */
    if (pass->src.is_staged)
        pass->src.copy_grid(&pass->src.grid, tile, src);
    (void)pass->line_kernel(&pass->line_job, pass->src.is_staged ? tile : src,
                            pass->dst.is_staged ? tile : dst, memory + pass->staging_bytes);
    if (pass->dst.is_staged)
        pass->dst.copy_grid(&pass->dst.grid, dst, tile);
    return TENSORK_OK;
}

static bool needs_general_move(const tk_pass_side *side) {
    return side->is_staged && !side->copy_grid;
}

tk_shortcut tk_shortcut_of_pass(const tk_pass *pass) {
    if (pass->tile_count > 1 || !pass->line_kernel || needs_general_move(&pass->src) ||
        needs_general_move(&pass->dst))
        return (tk_shortcut){0};
    return pass->staging_bytes > 0 ? (tk_shortcut){run_staged_kernel, pass}
                                   : (tk_shortcut){pass->line_kernel, &pass->line_job};
}
