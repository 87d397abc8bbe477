/* Runs a plan of lanes, a block at a time. */
#include "core/parallel.h"
#include "strided/lanes/lanes.h"

enum { OUT = TK_LANE_OUTPUT };

void tk_copy_lanes(const tk_lane_plan *plan, char *dst, const char *src, int64_t done,
                   int64_t whole) {
    tk_lane_shape part;
    tk_lane_block block = {.shape = &plan->whole_shape, .data = {[0] = (char *)src, [OUT] = dst}};
    if (done < whole) {
        part = tk_shape_of_block(plan, plan->block_length / whole * done);
        block.shape = &part;
    }
    plan->kernel(&plan->lanes, &block);
}

/* ---- Streaming ---- */

/* The blocks of a dense output, on their way to memory. They take two buffers in turn, so that the
 * kernel can stream out one while it fills the other. A buffer is aligned as the output is, and
 * starts with the part of a cache line that the block before it left. The two are half a page out
 * of step, since a load waits for a store to the same offset in another page. */
typedef struct outflow {
    char *dst;       /* where the current buffer's first byte in use belongs */
    int64_t waiting; /* the bytes in use */
    int current;
    _Alignas(TK_CACHE_LINE) char buffers[2][2 * TK_STREAMED_BLOCK_BYTES + TK_PAGE / 2];
} outflow;

static char *first_waiting(outflow *flow) {
    return flow->buffers[flow->current] + tk_misalignment(flow->dst);
}

/* Returns the current buffer's whole lines, and turns to the other buffer. A line that begins
 * before the output does is written at once. */
static tk_lane_backlog take_whole_lines(outflow *flow) {
    const char *src = first_waiting(flow);
    const int64_t head = tk_gap_to_alignment(flow->dst, TK_CACHE_LINE);
    if (flow->waiting < head)
        return (tk_lane_backlog){0};
    if (head > 0)
        memcpy(flow->dst, src, (size_t)head);
    const int64_t bytes = (flow->waiting - head) & -TK_CACHE_LINE;
    const tk_lane_backlog lines = {flow->dst + head + bytes, src + head + bytes, -bytes};
    flow->current = 1 - flow->current;
    flow->dst = lines.dst_end;
    memcpy(first_waiting(flow), lines.src_end, TK_CACHE_LINE);
    flow->waiting -= head + bytes;
    return lines;
}

static void stream_out(const tk_simd *simd, tk_lane_backlog lines) {
    if (lines.next < 0)
        simd->move->stream(lines.dst_end + lines.next, lines.src_end + lines.next, -lines.next);
}

static void finish_outflow(const tk_simd *simd, outflow *flow, tk_lane_backlog backlog) {
    stream_out(simd, backlog);
    memcpy(flow->dst, first_waiting(flow), (size_t)flow->waiting);
}

/* ---- Blocks ---- */

typedef struct job {
    const tk_simd *simd;
    const tk_lane_plan *plan;
    char *const *firsts;
    const double *scalars;
} job;

static void run_blocks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const job *j = arg;
    const tk_lane_plan *plan = j->plan;
    const tk_axis *cut = plan->blocks.axes;
    tk_cursor cursor;
    tk_cursor_start(&cursor, &plan->blocks, 0, begin);
    outflow flow;
    flow.dst = j->firsts[OUT] + cursor.offset[OUT];
    flow.waiting = 0;
    flow.current = 0;
    const bool is_aligned = tk_misalignment(flow.dst) % plan->vector_bytes == 0,
               skips_buffers = plan->may_skip_buffers && is_aligned,
               uses_buffers = plan->streams && !skips_buffers;
    tk_lane_block block = {.scalars = j->scalars};
    for (; begin < end; begin++, (void)tk_cursor_next(&cursor)) {
        block.shape = cursor.index[0] + 1 < cut->length ? &plan->whole_shape : &plan->last_shape;
        TK_UNROLL
        for (int i = 0; i < TK_LANE_OPERANDS; i++)
            block.data[i] = j->firsts[i] + cursor.offset[i];
        block.streams = skips_buffers && block.shape->last_items == plan->lanes.items;
        if (uses_buffers)
            block.data[OUT] = first_waiting(&flow) + flow.waiting;
        plan->kernel(&plan->lanes, &block);
        if (uses_buffers) {
            flow.waiting += block.shape->output_bytes;
            const tk_lane_backlog lines = take_whole_lines(&flow);
            if (plan->leaves_backlogs)
                block.backlog = lines;
            else
                stream_out(j->simd, lines);
        }
    }
    if (uses_buffers)
        finish_outflow(j->simd, &flow, block.backlog);
    if (plan->streams)
        j->simd->move->fence();
}

void tk_run_lanes(const tk_machine *machine, const tk_lane_plan *plan, char *const *firsts,
                  const double *scalars) {
    if (plan->block_count == 1) {
        const tk_lane_block block = {.shape = &plan->whole_shape,
                                     .data = {firsts[0], firsts[1], firsts[2], firsts[OUT]},
                                     .scalars = scalars};
        plan->kernel(&plan->lanes, &block);
        return;
    }
    job j = {machine->simd, plan, firsts, scalars};
    tk_parallel_for(machine, plan->workers, plan->block_count, run_blocks, &j);
}
