/* Fits the prices to times, by least squares on relative errors, with no price below 0. */
#ifndef BENCH_PLANNER_FIT_H
#define BENCH_PLANNER_FIT_H

#include "ways.h"

void add_to_fit(problem p, const ways *w);

/* Replaces the prices in use, and forgets the times. A price with no evidence stays as it is. */
void fit_prices(void);

/* As the text of a table in src/fft/prices.c. */
void print_prices(int32_t isa);

#endif
