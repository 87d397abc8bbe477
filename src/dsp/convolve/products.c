/* Runs a convolution by transforms, a tile of sections at a time. */
#include "dsp/convolve/convolver.h"
#include "simd/reduce/long_sums.h"

#include <math.h>

typedef struct job {
    tk_convolver_run run;
    char *filters;
    atomic_bool has_non_finite[2];
} job;

/* ---- Tiles ---- */

/* The distinct sections of an input that are ready in a worker's tile. */
typedef struct ready_range {
    int64_t first, end;
} ready_range;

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
    const int64_t columns = tk_reals_in(layout->dims[0], v->c.is_complex);
    for (int64_t slot = 0; slot < v->tile; slot++, plain += layout->bytes) {
        if (has_finite_dc(v, ready + slot * v->ready[operand].bytes))
            continue;
        for (int64_t row = 0; row < layout->rows; row++) {
            char *reals = plain + row * layout->pitch;
            if (tk_take_census(reals, columns, v->c.is_double).non_finite == 0)
                continue;
            tk_replace_reals(reals, columns, v->c.is_double, TK_AS_ITSELF, TK_AS_ZERO);
            has_any = true;
        }
    }
    return has_any;
}

/* A last, short tile repeats its last section. */
static void make_ready(job *j, int operand, int64_t first, char *ready, char *memory) {
    const tk_convolver *v = j->run.v;
    const bool is_kept = operand == TK_FILTER && v->kept_filters;
    const int64_t spacing = operand == TK_SIGNAL ? v->sharing : 1,
                  count = is_kept ? v->kept_filters : v->products / spacing;
    char *plain = memory + v->plain_at;
    for (int64_t slot = 0; slot < v->tile; slot++) {
        tk_product_at p;
        tk_locate_product(v, tk_min(first + slot, count - 1) * spacing, is_kept, &p);
        tk_fetch_plain(&j->run, operand, &p, plain + slot * v->plain[operand].bytes);
    }
    for (;; j->has_non_finite[operand] = true) {
        tk_run_schedule(j->run.bindings->machine, &v->schedules[operand], plain, ready,
                        memory + v->schedule_at);
        if (!keep_only_finite(v, operand, plain, ready))
            return;
    }
}

static char *ready_section(job *j, int operand, int64_t product, ready_range *h, char *memory) {
    const tk_convolver *v = j->run.v;
    if (operand == TK_FILTER && v->kept_filters) {
        tk_product_at p;
        tk_locate_product(v, v->kept_filters > 1 ? product : 0, false, &p);
        return j->filters + p.filter * v->ready[operand].bytes;
    }
    const int64_t index = operand == TK_SIGNAL && v->sharing > 1 ? product / v->sharing : product;
    if (index >= h->end) {
        *h = (ready_range){index, index + v->tile};
        make_ready(j, operand, index, memory + v->ready_at[operand], memory);
    }
    return memory + v->ready_at[operand] + (index - h->first) * v->ready[operand].bytes;
}

/* ---- Products ---- */

/* Adds a product to the long sums. The last product is replaced by the total. */
static void add_term(const job *j, int64_t term, char *product, double *sums) {
    const tk_convolver *v = j->run.v;
    const tk_section_layout *layout = &v->ready[TK_RESULT];
    const int64_t columns = 2 * layout->dims[0];
    const tk_long_sums totals = {j->run.bindings->machine->simd, sums, layout->rows, columns,
                                 v->c.is_double};
    if (term == 0)
        tk_start_long_sums(&totals);
    tk_add_to_long_sums(&totals, product, layout->pitch);
    if (term + 1 < v->terms)
        return;
    tk_finish_long_sums(&totals);
    const tensork_dtype part = tk_part_dtype(layout->dtype);
    tk_move_plane(j->run.bindings->machine->simd,
                  (tk_plane){product, layout->pitch, tk_width(part), part},
                  tk_dense_plane(sums, TENSORK_FLOAT64, columns), layout->rows, columns, false);
}

/* ---- Running ---- */

static void keep_filters(void *arg, int64_t begin, int64_t end, int32_t worker) {
    job *j = arg;
    const tk_convolver *v = j->run.v;
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile)
        make_ready(j, TK_FILTER, first, j->filters + first * v->ready[TK_FILTER].bytes,
                   j->run.memory + worker * v->worker_bytes);
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    job *j = arg;
    const tk_convolver *v = j->run.v;
    char *memory = j->run.memory + worker * v->worker_bytes,
         *ready = memory + v->ready_at[TK_RESULT], *plain = memory + v->plain_at;
    const int64_t ready_bytes = v->ready[TK_RESULT].bytes;
    ready_range segments = {0}, filters = {0};
    for (int64_t first = begin * v->tile; first < end * v->tile; first += v->tile) {
        const int64_t count = tk_min(v->tile, v->products / v->terms - first);
        for (int64_t slot = 0, index = first * v->terms; slot < count; slot++) {
            for (int64_t term = 0; term < v->terms; term++, index++) {
                char *product = ready + slot * ready_bytes,
                     *segment = ready_section(j, TK_SIGNAL, index, &segments, memory);
                tk_multiply_ready(&j->run, product, segment,
                                  ready_section(j, TK_FILTER, index, &filters, memory));
                if (v->terms > 1)
                    add_term(j, term, product, (double *)(memory + v->sums_at));
            }
        }
        memset(ready + count * ready_bytes, 0, (size_t)((v->tile - count) * ready_bytes));
        tk_run_schedule(j->run.bindings->machine, &v->schedules[TK_RESULT], ready, plain,
                        memory + v->schedule_at);
        for (int64_t slot = 0; slot < count; slot++) {
            tk_product_at p;
            tk_locate_product(v, (first + slot) * v->terms, false, &p);
            tk_store_plain(&j->run, &p, plain + slot * v->plain[TK_RESULT].bytes);
        }
    }
}

tensork_status tk_run_convolver(const tk_action *action, const tk_bindings *bindings) {
    const tk_convolver *v = (const tk_convolver *)action;
    const tk_machine *machine = bindings->machine;
    char *scratch = tk_address(bindings, v->scratch);
    job j = {{v, bindings, scratch + v->filter_bytes}, scratch, {false, false}};
    const int64_t filter_tiles = tk_ceil_div(v->kept_filters, v->tile);
    if (filter_tiles > 0)
        tk_parallel_for(machine, (int32_t)tk_min(v->workers, filter_tiles), filter_tiles,
                        keep_filters, &j);
    tk_parallel_for(machine, v->workers, tk_ceil_div(v->products / v->terms, v->tile), run_tiles,
                    &j);
    for (int operand = TK_SIGNAL; operand <= TK_FILTER; operand++)
        if (j.has_non_finite[operand])
            tk_add_non_finite_products(&j.run, operand);
    return TENSORK_OK;
}
