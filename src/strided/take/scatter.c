#include "strided/take/scatter.h"

#include "core/parallel.h"
#include "simd/reduce/two_sum.h"
#include "strided/copy/plane.h"

/* ---- Adding the terms ---- */

enum { TASK_REALS = 512 };

typedef struct job {
    const tk_scatter_plan *plan;
    const char *terms, *indices;
    double *sums;
} job;

static void scatter_part(const job *j, int64_t item, int64_t first, int64_t count) {
    const tk_scatter_plan p = *j->plan;
    const int64_t start = item * p.indices.limit * p.reals + first;
    double *sums = j->sums, *errors = sums + p.items * p.indices.limit * p.reals;
    for (int64_t i = 0; i < p.indices.count; i++) {
        const int64_t from = (item * p.indices.count + i) * p.reals + first,
                      to = start + tk_position_at(&p.indices, j->indices, i) * p.reals;
        if (p.is_double)
            for (int64_t k = 0; k < count; k++)
                tk_two_sum(&sums[to + k], &errors[to + k], ((const double *)j->terms)[from + k]);
        else
            for (int64_t k = 0; k < count; k++)
                sums[to + k] += ((const float *)j->terms)[from + k];
    }
    if (!p.is_double)
        return;
    for (int64_t row = 0; row < p.indices.limit; row++)
        for (int64_t at = start + row * p.reals, end = at + count; at < end; at++)
            sums[at] = tk_two_sum_result(sums[at], errors[at]);
}

static void scatter_parts(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const job *j = arg;
    const int64_t reals = j->plan->reals, parts = tk_ceil_div(reals, TASK_REALS);
    assert(parts > 0);
    for (int64_t task = begin; task < end; task++)
        scatter_part(j, task / parts, task % parts * TASK_REALS,
                     tk_min(TASK_REALS, reals - task % parts * TASK_REALS));
}

void tk_run_scatter(const tk_machine *machine, const tk_scatter_plan *plan, double *sums,
                    const char *terms, const char *indices) {
    job j = {plan, terms, indices, sums};
    tk_parallel_for(machine, plan->workers, plan->items * tk_ceil_div(plan->reals, TASK_REALS),
                    scatter_parts, &j);
}

/* ---- Only the rows that are named ---- */

/* Returns the bits of a hash table that `count` entries leave at most half full. */
static int table_bits(int64_t count) {
    return 65 - __builtin_clzll((uint64_t)count);
}

int64_t tk_numbering_room(int64_t count) {
    return INT64_C(1) << table_bits(count);
}

void tk_number_rows(const tk_indices *list, const char *indices, int64_t *numbers,
                    int64_t *positions, int64_t *table) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15,
                   room = (uint64_t)tk_numbering_room(list->count);
    const int shift = 64 - table_bits(list->count);
    memset(table, -1, (size_t)room * sizeof *table);
    memset(positions, -1, (size_t)list->count * sizeof *positions);
    for (int64_t i = 0, named = 0; i < list->count; i++) {
        const int64_t position = tk_position_at(list, indices, i);
        uint64_t entry = (uint64_t)position * golden_ratio >> shift;
        while (table[entry] >= 0 && positions[table[entry]] != position)
            entry = (entry + 1) & (room - 1);
        if (table[entry] < 0) {
            table[entry] = named;
            positions[named++] = position;
        }
        numbers[i] = table[entry];
    }
}

void tk_place_rows(const tk_simd *simd, const tk_placing *plan, char *dst, char *sums,
                   const int64_t *positions) {
    const int64_t *steps = plan->along.step;
    for (int64_t i = 0; i < plan->along.length && positions[i] >= 0; i++) {
        tk_nest row;
        memcpy(&row, &plan->others,
               (size_t)(tk_nest_end(&plan->others) - (const char *)&plan->others));
        tk_move_nest(simd, (tk_nest_side){dst + positions[i] * steps[TK_DST], plan->to},
                     (tk_nest_side){sums + i * steps[TK_SRC], plan->from}, &row, false);
    }
}
