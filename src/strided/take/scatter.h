/* The engine of tensork_take_grad. Terms and sums are dense: *items*, each of which has a *row* of
 * reals for each index along the axis. Sums are doubles.
 *
 * Where the indices are far fewer than the rows, as for a table of embeddings, the rows that they
 * name are first numbered from 0. Only those get sums, which are then put in their places:
 *
 *     indices    70 12 70 -1      positions  70 12 99
 *     numbers     0  1  0  2 */
#ifndef TK_STRIDED_TAKE_SCATTER_H
#define TK_STRIDED_TAKE_SCATTER_H

#include "strided/nest.h"
#include "strided/take/indices.h"

typedef struct tk_scatter_plan {
    tk_indices indices;
    int64_t items;
    int64_t reals; /* in one row */
    int32_t workers;
    bool is_double; /* then the terms are added with compensation, whose errors follow the sums */
} tk_scatter_plan;

/* Adds the terms into the sums that their indices name. The sums, and any errors, must start at
 * 0. */
void tk_run_scatter(const tk_machine *machine, const tk_scatter_plan *plan, double *sums,
                    const char *terms, const char *indices);

/* The table that numbering needs, in int64 values. */
int64_t tk_numbering_room(int64_t count);

/* Writes `count` numbers, and as many positions, of which the unused ones are -1. */
void tk_number_rows(const tk_indices *list, const char *indices, int64_t *numbers,
                    int64_t *positions, int64_t *table);

typedef struct tk_placing {
    tensork_dtype to, from;
    tk_axis along; /* the indexed axis, with as many rows as there are positions */
    tk_nest others;
} tk_placing;

void tk_place_rows(const tk_simd *simd, const tk_placing *plan, char *dst, char *sums,
                   const int64_t *positions);

#endif
