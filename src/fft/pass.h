/* A pass transforms every line of an array along one axis, a tile of lines at a time, as rows or as
 * columns. */
#ifndef TK_FFT_PASS_H
#define TK_FFT_PASS_H

#include "fft/problem.h"
#include "fft/staging.h"
#include "fft/tiles.h"
#include "strided/nest.h"

typedef struct tk_pass {
    const struct tk_pass *next; /* the schedule sets this field and the next two */
    int32_t source, target;
    int32_t axis;
    const tk_dft *dft;
    tk_dft_job job; /* the part of the DFT's job that is the same for every tile */
    /* If this is not NULL, it stands in for the DFT on a tile of the usual number of lines. */
    tk_line_fn line_kernel;
    tk_line_job line_job;
    bool takes_any_step; /* the line kernel reads and writes strided lines where they lie */
    tk_pass_side src, dst;
    tk_tiles tiles;     /* along the first axis of `lines` */
    int64_t tile_count; /* in all */
    int32_t workers;    /* how many threads take tiles */
    int64_t staging_bytes, worker_bytes;
    bool looks_ahead;
    tk_nest lines; /* the other axes; last, so that only those in use are kept */
} tk_pass;

/* src and dst differ in shape only along the axis. Their addresses are not used. If they are cold,
 * each tile fetches the next. */
tensork_status tk_pass_plan(tk_call *call, tk_pass *pass, const tk_fft_problem *problem,
                            const tk_fft_axis *axis, const tk_array *src, const tk_array *dst,
                            int32_t workers, bool is_cold);

static inline int64_t tk_pass_bytes(const tk_pass *pass) {
    return pass->workers * pass->worker_bytes;
}

/* A function that runs a pass of one worker with less ado than tk_pass_run, if there is one. */
tk_shortcut tk_shortcut_of_pass(const tk_pass *pass);

void tk_describe_pass(const tk_pass *pass, tk_text *text);

/* src and dst are apart, or are the same array. */
void tk_pass_run(const tk_machine *machine, const tk_pass *pass, char *dst, char *src, char *memory,
                 tk_lookahead *ahead);

#endif
