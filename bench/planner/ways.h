/* Lists and times the ways in which the planner could take one problem. */
#ifndef BENCH_PLANNER_WAYS_H
#define BENCH_PLANNER_WAYS_H

#include "fft/planner.h"

#include <tensork.h>

enum { MOST_WAYS = 12, MOST_ISAS = 3, LARGEST_BYTES = 64 << 20 };

typedef struct problem {
    int64_t length, lines;
    int32_t kind; /* TENSORK_FFT_* */
    bool is_double, is_columns;
} problem;

typedef struct way {
    const tk_method *method; /* NULL for the planner's own pick */
    int64_t parameter;
    double cost;
    /* How much of each kind of work it does for one line, if that was asked for. */
    float work[TK_PRICED_ISAS][TK_KINDS_OF_WORK];
    tensork_plan *plan;
    char text[160];
    double cycles; /* for one line, as timed */
} way;

/* The ways on one ISA. The first is the planner's pick, which may use a narrower ISA. */
typedef struct ways {
    int32_t isa, count;
    way all[MOST_WAYS];
} ways;

/* What the planner goes by. */
extern tk_prices prices_in_use[TK_PRICED_ISAS];

/* Times the likeliest ways on each ISA of this CPU, widest first. Returns the number of ISAs. */
int time_ways(problem p, bool counts_work, ways found[MOST_ISAS]);

void require(bool condition, const char *what);

#endif
