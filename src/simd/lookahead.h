/* While one tile is transformed in the cache, the butterflies fetch the memory that the next will
 * read and write, evenly over their work, so that neither waits for the other. The pace comes from
 * counting the work that the last tile took. */
#ifndef TK_SIMD_LOOKAHEAD_H
#define TK_SIMD_LOOKAHEAD_H

#include "os/caches.h"

enum { TK_LOOKAHEAD_STEP = 4 * TK_CACHE_LINE };

/* Rows of memory. Its address is an integer because it may lie outside any object. */
typedef struct tk_region {
    uintptr_t first;
    int64_t rows, pitch, row_bytes;
} tk_region;

typedef struct tk_region_cursor {
    uintptr_t at, row_end;
    int64_t pitch, row_bytes;
} tk_region_cursor;

/* Work is counted in bytes of vectors that have been through a kernel. */
typedef struct tk_lookahead {
    int64_t until_step; /* the work to do before fetching more */
    int64_t interval, steps, steps_left;
    tk_region_cursor cursors[2];
} tk_lookahead;

/* An amount of work that no call reaches, so that a fetch which waits for it never happens. */
#define TK_NEVER (INT64_MAX / 2)

static inline tk_lookahead tk_idle_lookahead(void) {
    tk_lookahead idle;
    idle.until_step = TK_NEVER;
    idle.interval = idle.steps = idle.steps_left = 0;
    return idle;
}

static inline int64_t tk_steps_over(tk_region region) {
    return region.rows * ((region.row_bytes + TK_LOOKAHEAD_STEP - 1) / TK_LOOKAHEAD_STEP);
}

/* A region's first, partial cache line came with the tile before it. */
static inline tk_region_cursor tk_cursor_over(tk_region region) {
    const uintptr_t at = region.first + TK_CACHE_LINE - 1;
    return (tk_region_cursor){at, at + (uintptr_t)region.row_bytes, region.pitch, region.row_bytes};
}

/* Call it before each tile, with the regions of the one after. */
static inline void tk_aim(tk_lookahead *ahead, tk_region src, tk_region dst) {
    const int64_t work = (ahead->steps - ahead->steps_left) * ahead->interval +
                         (ahead->steps_left > 0 ? 0 : TK_NEVER) - ahead->until_step;
    const int64_t steps = tk_max(tk_max(tk_steps_over(src), tk_steps_over(dst)), 1);
    *ahead = (tk_lookahead){.interval =
                                tk_max((int64_t)((double)work / (double)steps), TK_LOOKAHEAD_STEP),
                            .steps = steps,
                            .steps_left = steps,
                            .cursors = {tk_cursor_over(src), tk_cursor_over(dst)}};
}

/* Out of line, since there are many loops that call it. */
TK_OUT_OF_LINE void tk_fetch_due_steps(tk_lookahead *ahead) {
    do {
        for (int i = 0; i < 2; i++) {
            tk_region_cursor *c = &ahead->cursors[i];
            for (int line = 0; line < TK_LOOKAHEAD_STEP; line += TK_CACHE_LINE)
                tk_prefetch_far(c->at + (uintptr_t)line);
            c->at += TK_LOOKAHEAD_STEP;
            if (c->at >= c->row_end) {
                c->row_end += (uintptr_t)c->pitch;
                c->at = c->row_end - (uintptr_t)c->row_bytes;
            }
        }
        ahead->until_step += ahead->interval + (--ahead->steps_left > 0 ? 0 : TK_NEVER);
    } while (ahead->until_step < 0);
}

TK_INLINE void tk_look_ahead(tk_lookahead *ahead, int64_t work) {
    if (__builtin_expect((ahead->until_step -= work) < 0, 0))
        tk_fetch_due_steps(ahead);
}

#endif
