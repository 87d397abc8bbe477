/* Runs a convolution: fetches and transforms blocks, multiplies them, and stores the results. */
#include "core/parallel.h"
#include "dsp/convolve/convolver.h"
#include "simd/dsp/dsp.h"
#include "simd/reduce/two_sum.h"
#include "strided/copy/plane.h"

/* Where a product's blocks are: in the batch, and along each convolved axis. */
typedef struct place {
    int64_t offset[TK_CONVOLVED_OPERANDS], filter;
    int64_t out_start[TENSORK_MAX_RANK], filter_start[TENSORK_MAX_RANK];
} place;

/* `index` counts products, or with `among_filters` the distinct filters. */
static void locate(const tk_convolver *v, int64_t index, bool among_filters, place *p) {
    p->offset[TK_SIGNAL] = p->offset[TK_FILTER] = p->offset[TK_RESULT] = p->filter = 0;
    for (int32_t axis = 0; axis < v->c.naxes; axis++)
        p->out_start[axis] = p->filter_start[axis] = 0;
    for (const tk_product_axis *axis = v->axes; index > 0 && axis < v->axes + v->rank; axis++) {
        if (among_filters && axis->filter_step == 0)
            continue;
        const int64_t own = index % axis->of.length;
        index /= axis->of.length;
        p->filter += own * axis->filter_step;
        if (axis->cuts < 0)
            for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
                p->offset[i] += own * axis->of.step[i];
        else if (axis->is_summed)
            p->filter_start[axis->cuts] = own * v->blocks[axis->cuts].filter;
        else
            p->out_start[axis->cuts] = own * v->blocks[axis->cuts].out;
    }
}

/* ---- Between the operands and plain blocks ---- */

static tk_block_fn formula_of(const tk_convolver *v, tk_formula formula) {
    return v->machine->simd->real[v->c.is_double].formulas->run[formula];
}

static void conjugate(const tk_convolver *v, const tk_block_layout *layout, char *block) {
    float float_signs[] = {1, -1};
    double double_signs[] = {1, -1};
    formula_of(v, TK_MUL)(
        &(tk_block){
            .rows = layout->rows,
            .columns = 2 * layout->dims[0],
            .operands = {{.row_step = layout->pitch}, {.repeats = 2}, {.row_step = layout->pitch}}},
        (char *[]){block, v->c.is_double ? (char *)double_signs : (char *)float_signs, block},
        (const double[2]){0});
}

static void fetch(const tk_convolver *v, int operand, const place *p, char *block) {
    const tk_block_layout *layout = &v->plain[operand];
    tk_box_side dst = {block, layout->dtype},
                src = {tk_address(v->bindings, v->c.first[operand]) + p->offset[operand],
                       v->c.dtype[operand]};
    bool is_filled = true, is_empty = false;
    tk_nest box;
    tk_nest_start(&box);
    for (int32_t i = 0; i < v->c.naxes && !is_empty; i++) {
        const tk_convolved_axis *axis = &v->c.axes[i];
        const tk_blocks *b = &v->blocks[i];
        const int64_t start = operand == TK_FILTER
                                  ? p->filter_start[i]
                                  : axis->start + p->out_start[i] - p->filter_start[i] - b->lead;
        const int64_t wanted =
            tk_min(layout->dims[i], operand == TK_FILTER ? b->filter : b->lead + b->out);
        const int64_t low = tk_max(start, 0),
                      count = tk_min(start + wanted, axis->length[operand]) - low;
        is_filled &= count == layout->dims[i];
        if ((is_empty = count <= 0))
            break;
        /* A direct sum takes its weights in the order of the segment. */
        const bool is_reversed = v->is_direct && operand == TK_FILTER;
        dst.first += (low - start) * layout->steps[i];
        src.first += (is_reversed ? low + count - 1 : low) * axis->step[operand];
        tk_nest_append(&box, count, layout->steps[i],
                       is_reversed ? -axis->step[operand] : axis->step[operand]);
    }
    if (!is_filled)
        memset(block, 0, (size_t)layout->bytes);
    if (!is_empty)
        tk_move_box(v->machine->simd, dst, src, &box, false);
    if (v->c.is_conjugated[operand])
        conjugate(v, layout, block);
}

/* A real result takes the real parts. */
static void store(const tk_convolver *v, const place *p, char *block) {
    const tk_block_layout *layout = &v->plain[TK_RESULT];
    const tensork_dtype dtype = v->c.dtype[TK_RESULT];
    tk_box_side dst = {tk_address(v->bindings, v->c.first[TK_RESULT]) + p->offset[TK_RESULT],
                       dtype},
                src = {block, tk_is_complex(dtype) ? layout->dtype : tk_part_dtype(layout->dtype)};
    tk_nest box;
    tk_nest_start(&box);
    for (int32_t i = 0; i < v->c.naxes; i++) {
        const tk_convolved_axis *axis = &v->c.axes[i];
        dst.first += p->out_start[i] * axis->step[TK_RESULT];
        src.first += v->is_direct ? 0 : v->blocks[i].lead * layout->steps[i];
        tk_nest_append(&box, tk_min(v->blocks[i].out, axis->length[TK_RESULT] - p->out_start[i]),
                       axis->step[TK_RESULT], layout->steps[i]);
    }
    tk_move_box(v->machine->simd, dst, src, &box, false);
}

/* ---- Tiles ---- */

/* The distinct blocks of an input that are ready in a worker's tile. */
typedef struct held {
    int64_t first, end;
} held;

/* A last, short tile repeats its last block. */
static void make_ready(const tk_convolver *v, int operand, int64_t first, char *ready,
                       char *memory) {
    const bool is_kept = operand == TK_FILTER && v->kept_filters;
    const int64_t spacing = operand == TK_SIGNAL ? v->sharing : 1,
                  count = is_kept ? v->kept_filters : v->products / spacing;
    char *plain = v->is_direct ? ready : memory + v->plain_at;
    for (int64_t slot = 0; slot < v->tile; slot++) {
        place p;
        locate(v, tk_min(first + slot, count - 1) * spacing, is_kept, &p);
        fetch(v, operand, &p, plain + slot * v->plain[operand].bytes);
    }
    if (!v->is_direct)
        tk_run_schedule(v->machine, &v->schedules[operand], plain, ready, memory + v->schedule_at);
}

static char *ready_block(const tk_convolver *v, int operand, int64_t product, held *h,
                         char *memory) {
    if (operand == TK_FILTER && v->kept_filters) {
        place p;
        locate(v, v->kept_filters > 1 ? product : 0, false, &p);
        return v->filters + p.filter * v->ready[operand].bytes;
    }
    const int64_t index = operand == TK_SIGNAL && v->sharing > 1 ? product / v->sharing : product;
    if (index >= h->end) {
        *h = (held){index, index + v->tile};
        make_ready(v, operand, index, memory + v->ready_at[operand], memory);
    }
    return memory + v->ready_at[operand] + (index - h->first) * v->ready[operand].bytes;
}

/* ---- Products ---- */

/* Each row of the filter adds to each plane of the product. */
static void sum_directly(const tk_convolver *v, char *product, char *segment, char *filter) {
    const tk_block_layout *in = &v->ready[TK_SIGNAL], *taps = &v->ready[TK_FILTER],
                          *out = &v->ready[TK_RESULT];
    const int64_t rows = v->c.naxes > 1 ? out->dims[1] : 1;
    for (int64_t row = 0; row < out->rows; row += rows) {
        for (int64_t tap_row = 0; tap_row < taps->rows; tap_row++) {
            char *src = segment;
            for (int64_t axis = 1, own = row, tap = tap_row; axis < v->c.naxes;
                 own /= out->dims[axis], tap /= taps->dims[axis], axis++)
                src += (own % out->dims[axis] + tap % taps->dims[axis]) * in->steps[axis];
            tk_dsp_kernels_for(v->machine->simd, v->c.is_double)
                ->weighted_sum(&(tk_weighted_sum){.dst = {product + row * out->pitch, out->pitch},
                                                  .src = {src, in->pitch},
                                                  .weights = {filter + tap_row * taps->pitch, 0},
                                                  .run_step = in->steps[0],
                                                  .terms = taps->dims[0],
                                                  .rows = rows,
                                                  .count = out->dims[0],
                                                  .scale = 1,
                                                  .adds = tap_row > 0});
        }
    }
}

static void multiply(const tk_convolver *v, char *product, char *segment, char *filter) {
    const tk_block_layout *layout = &v->ready[TK_RESULT];
    const tk_block_operand rows = {.row_step = layout->pitch};
    if (v->is_direct)
        sum_directly(v, product, segment, filter);
    else
        formula_of(v, TK_COMPLEX_MUL)(&(tk_block){.rows = layout->rows,
                                                  .columns = 2 * layout->dims[0],
                                                  .operands = {rows, rows, rows}},
                                      (char *[]){segment, filter, product}, (const double[2]){0});
}

/* Terms are added as in any other sum: floats in double, and doubles with their rounding errors.
 * The last leaves the total in its place. */
static void add_term(const tk_convolver *v, int64_t term, char *product, double *sums) {
    const tk_block_layout *layout = &v->ready[TK_RESULT];
    const int64_t columns = layout->dims[0] << tk_is_complex(layout->dtype),
                  count = layout->rows * columns;
    if (term == 0)
        memset(sums, 0, (size_t)(count << v->c.is_double) * sizeof *sums);
    v->machine->simd->real[v->c.is_double].sums->fold(&(tk_fold){.sums = (char *)sums,
                                                                 .row_step = columns * 8,
                                                                 .step = 8,
                                                                 .error_offset = count * 8,
                                                                 .terms = product,
                                                                 .term_row_step = layout->pitch,
                                                                 .rows = layout->rows,
                                                                 .columns = columns,
                                                                 .parts = 1});
    if (term + 1 < v->terms)
        return;
    for (int64_t i = 0; v->c.is_double && i < count; i++)
        sums[i] = tk_two_sum_result(sums[i], sums[count + i]);
    const tensork_dtype part = tk_part_dtype(layout->dtype);
    tk_move_plane(v->machine->simd, (tk_plane){product, layout->pitch, tk_width(part), part},
                  tk_dense_plane(sums, TENSORK_FLOAT64, columns), layout->rows, columns, false);
}

/* ---- Running ---- */

static void keep_filters(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const tk_convolver *v = arg;
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile)
        make_ready(v, TK_FILTER, first, v->filters + first * v->ready[TK_FILTER].bytes,
                   v->memory + worker * v->worker_bytes);
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const tk_convolver *v = arg;
    char *memory = v->memory + worker * v->worker_bytes, *ready = memory + v->ready_at[TK_RESULT],
         *plain = v->is_direct ? ready : memory + v->plain_at;
    const int64_t ready_bytes = v->ready[TK_RESULT].bytes;
    held segments = {0}, filters = {0};
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile) {
        const int64_t count = tk_min(v->tile, v->products / v->terms - first);
        for (int64_t slot = 0, index = first * v->terms; slot < count; slot++) {
            for (int64_t term = 0; term < v->terms; term++, index++) {
                char *product = ready + slot * ready_bytes,
                     *segment = ready_block(v, TK_SIGNAL, index, &segments, memory);
                multiply(v, product, segment, ready_block(v, TK_FILTER, index, &filters, memory));
                if (v->terms > 1)
                    add_term(v, term, product, (double *)(memory + v->sums_at));
            }
        }
        memset(ready + count * ready_bytes, 0, (size_t)((v->tile - count) * ready_bytes));
        if (!v->is_direct)
            tk_run_schedule(v->machine, &v->schedules[TK_RESULT], ready, plain,
                            memory + v->schedule_at);
        for (int64_t slot = 0; slot < count; slot++) {
            place p;
            locate(v, (first + slot) * v->terms, false, &p);
            store(v, &p, plain + slot * v->plain[TK_RESULT].bytes);
        }
    }
}

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings) {
    tk_convolver bound = *(const tk_convolver *)action, *v = &bound;
    v->machine = bindings->machine;
    v->bindings = bindings;
    v->filters = tk_address(bindings, v->scratch);
    v->memory = v->filters + v->filter_bytes;
    const int64_t filter_tiles = tk_ceil_div(v->kept_filters, v->tile);
    if (filter_tiles > 0)
        tk_parallel_for(v->machine, (int32_t)tk_min(v->workers, filter_tiles), filter_tiles,
                        keep_filters, (void *)v);
    tk_parallel_for(v->machine, v->workers, tk_ceil_div(v->products / v->terms, v->tile), run_tiles,
                    (void *)v);
    return TENSORK_OK;
}
