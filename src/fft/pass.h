/* A pass transforms every line of an array along one axis, a tile of lines at a time, as rows or as
 * columns. A side that lies neither way, or is padded, cropped or of half precision, is staged: it
 * goes through a tile in scratch. */
#ifndef TK_FFT_PASS_H
#define TK_FFT_PASS_H

#include "fft/problem.h"
#include "fft/tiles.h"
#include "strided/nest.h"

typedef struct tk_pass_side {
    tensork_dtype dtype;
    int64_t length, step, line_step; /* of the array's lines */
    tensork_dtype dft_dtype;
    int64_t dft_length;
    bool is_staged;
    int64_t tile_offset, tile_pitch;
} tk_pass_side;

typedef struct tk_pass {
    const struct tk_pass *next; /* these three are its schedule's */
    int32_t source, target;
    int32_t axis;
    const tk_dft *dft;
    tk_dft_job job; /* all of it that is the same in each call */
    tk_pass_side src, dst;
    tk_tiles tiles;     /* along the first axis of `lines` */
    int64_t tile_count; /* in all */
    int32_t workers;    /* that take tiles */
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

/* Returns the kernel, if the whole pass is one call of it. */
tk_line_fn tk_pass_as_one_call(const tk_pass *pass, tk_line_job *line_job);

void tk_describe_pass(const tk_pass *pass, tk_text *text);

/* src and dst are apart, or are the same array. */
void tk_pass_run(const tk_machine *machine, const tk_pass *pass, char *dst, char *src, char *memory,
                 tk_lookahead *ahead);

#endif
