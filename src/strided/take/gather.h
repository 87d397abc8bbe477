/* The engine of tensork_take. A *piece* is what lies adjacent in both arrays, and so is moved
 * whole: an element, a pixel or a row. A *line* is the pieces along the indexed axis. A task is
 * some of the indices, for some neighbouring lines. */
#ifndef TK_STRIDED_TAKE_GATHER_H
#define TK_STRIDED_TAKE_GATHER_H

#include "strided/nest.h"
#include "strided/take/indices.h"

typedef struct tk_gather_plan {
    tk_indices indices;
    tk_axis along; /* the indexed axis */
    int64_t width; /* of a piece */
    int64_t task_indices, task_lines;
    int64_t fetched_bytes; /* of a source line, before its pieces are picked */
    int32_t workers;
    bool is_line_by_line; /* or else by a list of offsets, which all of a task's lines share */
    tk_nest others;       /* the other axes; last, so that only those in use are kept */
} tk_gather_plan;

/* Plans a gather along an axis. Neither array is empty. */
void tk_plan_gather(const tk_machine *machine, tk_gather_plan *plan, const tk_array *dst,
                    const tk_array *src, int32_t axis, tk_indices indices);

/* Runs the gather. It checks all the indices before it writes. */
tensork_status tk_run_gather(const tk_machine *machine, const tk_gather_plan *plan, char *dst,
                             const char *src, const char *indices, const char *function);

#endif
