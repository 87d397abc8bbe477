/* The steps of one product but its transforms: finding, fetching, multiplying and storing. */
#include "dsp/convolve/convolver.h"

void tk_locate_product(const tk_convolver *v, int64_t index, bool among_filters, tk_product_at *p) {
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

tk_span tk_span_of_product(const tk_convolver *v, int operand, const tk_product_at *p,
                           int32_t axis) {
    const tk_convolved_axis *given = &v->c.axes[axis];
    const tk_sections *cut = &v->sections[axis];
    const tk_section_layout *layout = &v->plain[operand];
    tk_span span = {p->out_start[axis], cut->out, given->length[operand], given->step[operand],
                    layout->steps[axis]};
    if (operand == TK_FILTER) {
        span.start = p->filter_start[axis];
        span.count = cut->filter;
    } else if (operand == TK_SIGNAL) {
        span.start += given->start - p->filter_start[axis] - cut->lead;
        span.count += cut->lead;
    }
    span.count = tk_min(span.count, layout->dims[axis]);
    return span;
}

static tk_block_fn formula_of(const tk_convolver_run *run, tk_formula formula) {
    return tk_formula_kernels_for(run->bindings->machine->simd, run->v->c.is_double)->run[formula];
}

static void conjugate(const tk_convolver_run *run, const tk_section_layout *layout, char *section) {
    float float_signs[] = {1, -1};
    double double_signs[] = {1, -1};
    formula_of(run, TK_MUL)(
        &(tk_block){
            .rows = layout->rows,
            .columns = 2 * layout->dims[0],
            .operands = {{.row_step = layout->pitch}, {.repeats = 2}, {.row_step = layout->pitch}}},
        (char *[]){section, run->v->c.is_double ? (char *)double_signs : (char *)float_signs,
                   section},
        (const double[2]){0});
}

static tk_nest_side operand_at(const tk_convolver_run *run, int operand, const tk_product_at *p) {
    const tk_convolution *c = &run->v->c;
    return (tk_nest_side){tk_address(run->bindings, c->first[operand]) + p->offset[operand],
                          c->dtype[operand]};
}

static int64_t bytes_of_lead(const tk_convolver *v) {
    int64_t bytes = 0;
    for (int32_t axis = 0; axis < v->c.naxes; axis++)
        bytes += v->sections[axis].lead * v->plain[TK_RESULT].steps[axis];
    return bytes;
}

void tk_fetch_plain(const tk_convolver_run *run, int operand, const tk_product_at *p,
                    char *section) {
    const tk_convolver *v = run->v;
    const tk_section_layout *layout = &v->plain[operand];
    tk_span spans[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < v->c.naxes; axis++)
        spans[axis] = tk_span_of_product(v, operand, p, axis);
    const int64_t row_bytes = layout->dims[0] * layout->steps[0],
                  skipped = operand == TK_RESULT ? bytes_of_lead(v) : 0;
    tk_fetch_section(run->bindings->machine->simd, (tk_nest_side){section + skipped, layout->dtype},
                     layout->bytes - layout->pitch + row_bytes - skipped,
                     operand_at(run, operand, p), spans, v->c.naxes);
    if (operand != TK_RESULT && v->c.is_conjugated[operand])
        conjugate(run, layout, section);
}

/* A real result takes the real parts. */
void tk_store_plain(const tk_convolver_run *run, const tk_product_at *p, char *section) {
    const tk_convolver *v = run->v;
    tk_span spans[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < v->c.naxes; axis++)
        spans[axis] = tk_span_of_product(v, TK_RESULT, p, axis);
    const tensork_dtype dtype =
        tk_floating_dtype(v->c.is_double, tk_is_complex(v->c.dtype[TK_RESULT]));
    tk_store_section(run->bindings->machine->simd, operand_at(run, TK_RESULT, p),
                     (tk_nest_side){section + bytes_of_lead(v), dtype}, spans, v->c.naxes);
}

void tk_multiply_ready(const tk_convolver_run *run, char *product, char *segment, char *filter) {
    const tk_section_layout *layout = &run->v->ready[TK_RESULT];
    const tk_block_operand rows = {.row_step = layout->pitch};
    formula_of(run, TK_COMPLEX_MUL)(&(tk_block){.rows = layout->rows,
                                                .columns = 2 * layout->dims[0],
                                                .operands = {rows, rows, rows}},
                                    (char *[]){segment, filter, product}, (const double[2]){0});
}
