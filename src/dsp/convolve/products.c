/* Runs a convolution: fetches and transforms sections, multiplies them, and stores the results. */
#include "dsp/convolve/convolver.h"
#include "simd/reduce/two_sum.h"

#include <math.h>

/* Where a product's sections are: in the batch, and along each convolved axis. */
typedef struct product_at {
    int64_t offset[TK_CONVOLVED_OPERANDS], filter;
    int64_t out_start[TENSORK_MAX_RANK], filter_start[TENSORK_MAX_RANK];
} product_at;

/* `index` counts products, or with `among_filters` the distinct filters. */
static void locate(const tk_convolver *v, int64_t index, bool among_filters, product_at *p) {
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
            p->filter_start[axis->cuts] = own * v->sections[axis->cuts].filter;
        else
            p->out_start[axis->cuts] = own * v->sections[axis->cuts].out;
    }
}

/* ---- Between the operands and plain sections ---- */

typedef struct job {
    const tk_convolver *v;
    const tk_bindings *bindings;
    const tk_simd *simd;
    char *filters, *memory;
    atomic_bool has_non_finite[2];
} job;

static tk_block_fn formula_of(const job *j, tk_formula formula) {
    return j->simd->real[j->v->c.is_double].formulas->run[formula];
}

static void conjugate(const job *j, const tk_section_layout *layout, char *section) {
    float float_signs[] = {1, -1};
    double double_signs[] = {1, -1};
    formula_of(j, TK_MUL)(
        &(tk_block){
            .rows = layout->rows,
            .columns = 2 * layout->dims[0],
            .operands = {{.row_step = layout->pitch}, {.repeats = 2}, {.row_step = layout->pitch}}},
        (char *[]){section, j->v->c.is_double ? (char *)double_signs : (char *)float_signs,
                   section},
        (const double[2]){0});
}

static tk_box_side operand_at(const job *j, int operand, const product_at *p) {
    return (tk_box_side){tk_address(j->bindings, j->v->c.first[operand]) + p->offset[operand],
                         j->v->c.dtype[operand]};
}

static void fetch(const job *j, int operand, const product_at *p, char *section) {
    const tk_convolver *v = j->v;
    const tk_section_layout *layout = &v->plain[operand];
    tk_span spans[TENSORK_MAX_RANK];
    for (int32_t i = 0; i < v->c.naxes; i++) {
        const tk_convolved_axis *axis = &v->c.axes[i];
        const tk_sections *cut = &v->sections[i];
        spans[i] = (tk_span){
            operand == TK_FILTER ? p->filter_start[i]
                                 : axis->start + p->out_start[i] - p->filter_start[i] - cut->lead,
            tk_min(layout->dims[i], operand == TK_FILTER ? cut->filter : cut->lead + cut->out),
            axis->length[operand], axis->step[operand], layout->steps[i]};
    }
    const int64_t row_bytes = layout->dims[0] * layout->steps[0];
    tk_fetch_section(j->simd, (tk_box_side){section, layout->dtype},
                     layout->bytes - layout->pitch + row_bytes, operand_at(j, operand, p), spans,
                     v->c.naxes);
    if (v->c.is_conjugated[operand])
        conjugate(j, layout, section);
}

/* A real result takes the real parts. */
static void store(const job *j, const product_at *p, char *section) {
    const tk_convolver *v = j->v;
    const tk_section_layout *layout = &v->plain[TK_RESULT];
    tk_span spans[TENSORK_MAX_RANK];
    for (int32_t i = 0; i < v->c.naxes; i++) {
        section += v->sections[i].lead * layout->steps[i];
        spans[i] = (tk_span){p->out_start[i], v->sections[i].out, v->c.axes[i].length[TK_RESULT],
                             v->c.axes[i].step[TK_RESULT], layout->steps[i]};
    }
    const bool is_complex = tk_is_complex(v->c.dtype[TK_RESULT]);
    tk_store_section(
        j->simd, operand_at(j, TK_RESULT, p),
        (tk_box_side){section, is_complex ? layout->dtype : tk_part_dtype(layout->dtype)}, spans,
        v->c.naxes);
}

/* ---- Tiles ---- */

/* The distinct sections of an input that are ready in a worker's tile. */
typedef struct held {
    int64_t first, end;
} held;

/* DC is the sum of a section's elements, so it is finite only if they all are. */
static bool has_finite_dc(const tk_convolver *v, const char *spectrum) {
    const double *in_double = (const double *)spectrum;
    const float *in_float = (const float *)spectrum;
    return v->c.is_double ? isfinite(in_double[0]) && isfinite(in_double[1])
                          : isfinite(in_float[0]) && isfinite(in_float[1]);
}

/* Returns whether it had to change any. */
static bool keep_only_finite(const tk_convolver *v, int operand, char *plain, const char *ready) {
    const tk_section_layout *layout = &v->plain[operand];
    bool has_any = false;
    for (int64_t slot = 0; slot < v->tile; slot++, plain += layout->bytes)
        for (int64_t row = 0;
             row < layout->rows && !has_finite_dc(v, ready + slot * v->ready[operand].bytes); row++)
            has_any |= tk_zero_non_finite(plain + row * layout->pitch,
                                          layout->dims[0] << v->c.is_complex, v->c.is_double);
    return has_any;
}

/* A last, short tile repeats its last section. */
static void make_ready(job *j, int operand, int64_t first, char *ready, char *memory) {
    const tk_convolver *v = j->v;
    const bool is_kept = operand == TK_FILTER && v->kept_filters;
    const int64_t spacing = operand == TK_SIGNAL ? v->sharing : 1,
                  count = is_kept ? v->kept_filters : v->products / spacing;
    char *plain = memory + v->plain_at;
    for (int64_t slot = 0; slot < v->tile; slot++) {
        product_at p;
        locate(v, tk_min(first + slot, count - 1) * spacing, is_kept, &p);
        fetch(j, operand, &p, plain + slot * v->plain[operand].bytes);
    }
    for (;; j->has_non_finite[operand] = true) {
        tk_run_schedule(j->bindings->machine, &v->schedules[operand], plain, ready,
                        memory + v->schedule_at);
        if (!keep_only_finite(v, operand, plain, ready))
            return;
    }
}

static char *ready_section(job *j, int operand, int64_t product, held *h, char *memory) {
    const tk_convolver *v = j->v;
    if (operand == TK_FILTER && v->kept_filters) {
        product_at p;
        locate(v, v->kept_filters > 1 ? product : 0, false, &p);
        return j->filters + p.filter * v->ready[operand].bytes;
    }
    const int64_t index = operand == TK_SIGNAL && v->sharing > 1 ? product / v->sharing : product;
    if (index >= h->end) {
        *h = (held){index, index + v->tile};
        make_ready(j, operand, index, memory + v->ready_at[operand], memory);
    }
    return memory + v->ready_at[operand] + (index - h->first) * v->ready[operand].bytes;
}

/* ---- Products ---- */

static void multiply(const job *j, char *product, char *segment, char *filter) {
    const tk_section_layout *layout = &j->v->ready[TK_RESULT];
    const tk_block_operand rows = {.row_step = layout->pitch};
    formula_of(j, TK_COMPLEX_MUL)(&(tk_block){.rows = layout->rows,
                                              .columns = 2 * layout->dims[0],
                                              .operands = {rows, rows, rows}},
                                  (char *[]){segment, filter, product}, (const double[2]){0});
}

/* Terms are added as in any other sum: floats in double, and doubles with their rounding errors.
 * The last is replaced by the total. */
static void add_term(const job *j, int64_t term, char *product, double *sums) {
    const tk_convolver *v = j->v;
    const tk_section_layout *layout = &v->ready[TK_RESULT];
    const int64_t columns = 2 * layout->dims[0], count = layout->rows * columns;
    if (term == 0)
        memset(sums, 0, (size_t)(count << v->c.is_double) * sizeof *sums);
    j->simd->real[v->c.is_double].sums->fold(&(tk_fold){.sums = (char *)sums,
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
    tk_move_plane(j->simd, (tk_plane){product, layout->pitch, tk_width(part), part},
                  tk_dense_plane(sums, TENSORK_FLOAT64, columns), layout->rows, columns, false);
}

/* ---- Running ---- */

static void keep_filters(void *arg, int64_t begin, int64_t end, int32_t worker) {
    job *j = arg;
    const tk_convolver *v = j->v;
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile)
        make_ready(j, TK_FILTER, first, j->filters + first * v->ready[TK_FILTER].bytes,
                   j->memory + worker * v->worker_bytes);
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    job *j = arg;
    const tk_convolver *v = j->v;
    char *memory = j->memory + worker * v->worker_bytes, *ready = memory + v->ready_at[TK_RESULT],
         *plain = memory + v->plain_at;
    const int64_t ready_bytes = v->ready[TK_RESULT].bytes;
    held segments = {0}, filters = {0};
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile) {
        const int64_t count = tk_min(v->tile, v->products / v->terms - first);
        for (int64_t slot = 0, index = first * v->terms; slot < count; slot++) {
            for (int64_t term = 0; term < v->terms; term++, index++) {
                char *product = ready + slot * ready_bytes,
                     *segment = ready_section(j, TK_SIGNAL, index, &segments, memory);
                multiply(j, product, segment, ready_section(j, TK_FILTER, index, &filters, memory));
                if (v->terms > 1)
                    add_term(j, term, product, (double *)(memory + v->sums_at));
            }
        }
        memset(ready + count * ready_bytes, 0, (size_t)((v->tile - count) * ready_bytes));
        tk_run_schedule(j->bindings->machine, &v->schedules[TK_RESULT], ready, plain,
                        memory + v->schedule_at);
        for (int64_t slot = 0; slot < count; slot++) {
            product_at p;
            locate(v, (first + slot) * v->terms, false, &p);
            store(j, &p, plain + slot * v->plain[TK_RESULT].bytes);
        }
    }
}

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings) {
    const tk_convolver *v = (const tk_convolver *)action;
    const tk_machine *machine = bindings->machine;
    char *scratch = tk_address(bindings, v->scratch);
    job j = {v, bindings, machine->simd, scratch, scratch + v->filter_bytes, {false, false}};
    const int64_t filter_tiles = tk_ceil_div(v->kept_filters, v->tile);
    if (filter_tiles > 0)
        tk_parallel_for(machine, (int32_t)tk_min(v->workers, filter_tiles), filter_tiles,
                        keep_filters, &j);
    tk_parallel_for(machine, v->workers, tk_ceil_div(v->products / v->terms, v->tile), run_tiles,
                    &j);
    for (int operand = TK_SIGNAL; operand <= TK_FILTER; operand++)
        if (j.has_non_finite[operand])
            tk_add_non_finite_terms(bindings, &v->c, operand);
    return TENSORK_OK;
}
