/* Inputs that could make the time run away, each against a tame input of the same kind. */
#include "harness.h"

#include <math.h>
#include <stdio.h>

/* An upfirdn if it has rates, and otherwise a full convolution along every axis. */
typedef struct filtering {
    tensork_tensor x, taps, out;
    int64_t up, down;
} filtering;

static void filter(void *arg) {
    const filtering *f = arg;
    require_ok(f->up ? tensork_upfirdn(NULL, &f->x, &f->taps, f->up, f->down, 0, 0, &f->out)
                     : tensork_convolve(NULL, &f->x, &f->taps, TENSORK_CONV_FULL, f->x.rank,
                                        (int32_t[]){0, 1, 2}, &f->out));
}

static filtering new_filtering(int32_t rank, int64_t samples, int64_t taps, int64_t up,
                               int64_t down) {
    const int64_t results = up ? ((samples - 1) * up + taps - 1) / down + 1 : samples + taps - 1;
    return (filtering){
        random_tensor(TENSORK_FLOAT32, rank, (int64_t[]){samples, samples, samples}),
        random_tensor(TENSORK_FLOAT32, rank, (int64_t[]){taps, taps, taps}),
        tensork_empty(NULL, TENSORK_FLOAT32, rank, (int64_t[]){results, results, results}), up,
        down};
}

/* Releases both. The tame one's time is multiplied by `scale`. */
static void compare(const settings *s, const char *group, const char *name, filtering pair[2],
                    const char *baseline, double scale) {
    contestant both[] = {{filter, &pair[0], 0}, {filter, &pair[1], 0}};
    race(s, both, 2);
    report(group, name, both[0].seconds, 0, baseline, both[1].seconds * scale);
    for (int i = 0; i < 2; i++) {
        tensork_release(&pair[i].x);
        tensork_release(&pair[i].taps);
        tensork_release(&pair[i].out);
    }
}

static void bench_non_finite(const settings *s, double bad) {
    static const struct {
        int32_t rank;
        int64_t samples, taps, up, down;
        int64_t spacing; /* of the bad samples; or 0, and all taps are bad */
    } cases[] = {
        {3, 8, 8, 0, 0, 8},          {3, 32, 32, 0, 0, 32},     {3, 128, 128, 0, 0, 128},
        {3, 64, 64, 0, 0, 1},        {2, 1000, 40, 0, 0, 1000}, {1, 1000000, 1000, 0, 0, 500},
        {1, 1000000, 1000, 0, 0, 0}, {2, 500, 5, 0, 0, 0},      {1, 441000, 8821, 160, 441, 0}};
    for (size_t i = 0; i < (s->is_toy ? 1 : sizeof cases / sizeof *cases); i++) {
        filtering pair[2];
        for (int k = 0; k < 2; k++)
            pair[k] = new_filtering(cases[i].rank, cases[i].samples, cases[i].taps, cases[i].up,
                                    cases[i].down);
        const tensork_tensor *spoilt = cases[i].spacing ? &pair->x : &pair->taps;
        const int64_t spacing = cases[i].spacing ? cases[i].spacing : 1;
        for (int64_t at = 0; at + spacing <= tensork_numel(spoilt); at += spacing)
            ((float *)spoilt->data)[at + random_below(spacing)] = (float)bad;
        char name[96];
        (void)snprintf(name, sizeof name, "%s %ld^%d by %ld^%d, %s",
                       pair->up ? "upfirdn" : "convolve", (long)cases[i].samples, cases[i].rank,
                       (long)cases[i].taps, cases[i].rank, cases[i].spacing ? "in x" : "as taps");
        compare(s, isnan(bad) ? "NaNs" : "infinities", name, pair, "finite", 1);
    }
}

static void bench_long_filters(const settings *s) {
    static const int64_t rates[][2] = {{1, 1}, {3, 2}, {1, 8}, {160, 441}};
    const int64_t taps = s->is_toy ? 1000 : 100000;
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        filtering pair[] = {new_filtering(1, 5, 10 * taps, rates[i][0], rates[i][1]),
                            new_filtering(1, 5, taps, rates[i][0], rates[i][1])};
        char name[96];
        (void)snprintf(name, sizeof name, "upfirdn of 5 samples by %ld / %ld", (long)rates[i][0],
                       (long)rates[i][1]);
        compare(s, "long filters", name, pair, "10 with a tenth", 10);
    }
}

void bench_extremes(const settings *s) {
    use_threads(1);
    seed_choices(s);
    bench_non_finite(s, NAN);
    bench_non_finite(s, INFINITY);
    bench_long_filters(s);
}
