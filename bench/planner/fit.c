#include "fit.h"

#include <math.h>
#include <stdio.h>

/* The last unknown is what any call of a plan costs, which the planner need not know. */
enum { PRICES = TK_PRICED_ISAS * TK_KINDS_OF_WORK, UNKNOWNS = PRICES + 1, SWEEPS = 3000 };

/* The normal equations: products x = targets. */
static double products[UNKNOWNS][UNKNOWNS], targets[UNKNOWNS];

static double *price_at(int unknown) {
    return &prices_in_use[unknown / TK_KINDS_OF_WORK].cycles[unknown % TK_KINDS_OF_WORK];
}

/* A way counts less the further it is behind the best, since it is then no contender. */
void add_to_fit(problem p, const ways *w) {
    double best = INFINITY;
    for (int i = 1; i < w->count; i++)
        best = fmin(best, w->all[i].cycles);
    for (const way *one = w->all + 1; one < w->all + w->count; one++) {
        const double weight = sqrt(best / one->cycles);
        double row[UNKNOWNS];
        for (int i = 0; i < PRICES; i++)
            row[i] = weight * one->work[i / TK_KINDS_OF_WORK][i % TK_KINDS_OF_WORK] / one->cycles;
        row[PRICES] = weight / ((double)p.lines * one->cycles);
        for (int i = 0; i < UNKNOWNS; i++) {
            for (int j = 0; j < UNKNOWNS && row[i] != 0; j++)
                products[i][j] += row[i] * row[j];
            targets[i] += row[i] * weight;
        }
    }
}

/* By Gauss and Seidel's method. Some kinds of work nearly always go together, and times cannot tell
 * their prices apart. So each price in use counts as evidence too, as much as a fraction of a time.
 */
void fit_prices(void) {
    const double inertia = 0.3, small_price = 0.2;
    double x[UNKNOWNS] = {0};
    for (int i = 0; i < UNKNOWNS; i++) {
        x[i] = i < PRICES ? *price_at(i) : 0;
        const double weight = i < PRICES ? inertia / pow(x[i] + small_price, 2) : 0;
        products[i][i] += weight;
        targets[i] += weight * x[i];
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int i = 0; i < UNKNOWNS; i++) {
            double residual = targets[i];
            for (int j = 0; j < UNKNOWNS; j++)
                residual -= products[i][j] * x[j];
            x[i] = fmax(x[i] + residual / products[i][i], 0);
        }
    }
    for (int i = 0; i < PRICES; i++)
        *price_at(i) = x[i];
    memset(products, 0, sizeof products);
    memset(targets, 0, sizeof targets);
}

#define NAMED(constant) [constant] = #constant

static const char *const work_names[] = {NAMED(TK_JOB),
                                         NAMED(TK_INNER_JOB),
                                         NAMED(TK_COLUMN_CALL),
                                         NAMED(TK_LEVEL_CALL),
                                         NAMED(TK_REAL_ENDS),
                                         NAMED(TK_SHORT_ENDS),
                                         NAMED(TK_FOLDED_ENDS),
                                         NAMED(TK_LONE_OPERATION),
                                         NAMED(TK_REGISTER_OPERATION),
                                         NAMED(TK_LEVEL_OPERATION),
                                         NAMED(TK_SPLIT_OPERATION),
                                         NAMED(TK_COLUMN_OPERATION),
                                         NAMED(TK_BUTTERFLY_TURN),
                                         NAMED(TK_SPILL),
                                         NAMED(TK_COLLISION),
                                         NAMED(TK_FULL_COLLISION),
                                         NAMED(TK_MATRIX_TERM),
                                         NAMED(TK_MATRIX_ROW),
                                         NAMED(TK_FOLDED_TERM),
                                         NAMED(TK_FOLDED_ROW),
                                         NAMED(TK_FOLDED_VECTOR),
                                         NAMED(TK_LARGE_TERM),
                                         NAMED(TK_LARGE_LEG),
                                         NAMED(TK_LONE_POINT),
                                         NAMED(TK_REGISTER_VECTOR),
                                         NAMED(TK_HEAD_VECTOR),
                                         NAMED(TK_LEVEL_VECTOR),
                                         NAMED(TK_PADDED_VECTOR),
                                         NAMED(TK_SPLIT_HEAD_VECTOR),
                                         NAMED(TK_SPLIT_VECTOR),
                                         NAMED(TK_FACTORED_VECTOR),
                                         NAMED(TK_TILE_VECTOR),
                                         NAMED(TK_COLUMN_VECTOR),
                                         NAMED(TK_REAL_COLUMN_VECTOR),
                                         NAMED(TK_SHUFFLE),
                                         NAMED(TK_TRANSPOSITION),
                                         NAMED(TK_UNTANGLING),
                                         NAMED(TK_REGISTER_UNTANGLING),
                                         NAMED(TK_SPLIT_UNTANGLING),
                                         NAMED(TK_MIRRORING),
                                         NAMED(TK_SWEEP),
                                         NAMED(TK_TWIST),
                                         NAMED(TK_STRIDED_VECTOR),
                                         NAMED(TK_POINT),
                                         NAMED(TK_FIRST_LEVEL_MISS),
                                         NAMED(TK_SECOND_LEVEL_MISS),
                                         NAMED(TK_LAST_LEVEL_MISS),
                                         NAMED(TK_FFTW_QUICK_POINT),
                                         NAMED(TK_FFTW_VECTOR_POINT),
                                         NAMED(TK_FFTW_SCALAR_POINT)};
_Static_assert(sizeof work_names / sizeof *work_names == TK_KINDS_OF_WORK, "a kind has no name");

void print_prices(int32_t isa) {
    static const char *const isa_names[] = {NAMED(TENSORK_ISA_PORTABLE), NAMED(TENSORK_ISA_AVX2),
                                            NAMED(TENSORK_ISA_NEON), NAMED(TENSORK_ISA_AVX512)};
    printf("    [%s] = {.registers = %d, .cycles = {\n", isa_names[isa],
           prices_in_use[isa].registers);
    for (int kind = 0; kind < TK_KINDS_OF_WORK; kind++)
        printf("        [%s] = %.3g,\n", work_names[kind], prices_in_use[isa].cycles[kind]);
    printf("    }},\n");
}
