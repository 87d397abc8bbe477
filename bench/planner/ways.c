/* The linker sends the core's calls of tk_build and tk_offer here. So a plan that is made through
 * the public API can be given any way that a method proposes, and is timed as a user's would be. */
#include "ways.h"

#include "os/sort.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_OFFERS = 512,
    WORST_LIKELY = 3, /* a way that seems this many times dearer than the best is not timed */
    ROUNDS = 7,
    YARDSTICK_LENGTH = 480,
    POINTS_PER_ROUND = 6000
};

tk_prices prices_in_use[TK_PRICED_ISAS];

void require(bool condition, const char *what) {
    if (condition)
        return;
    (void)fprintf(stderr, "bench_planner: %s %s\n", what, tensork_last_error());
    exit(EXIT_FAILURE);
}

/* ---- Listening to the methods ---- */

typedef struct offer {
    const tk_method *method;
    int64_t parameter;
    double cost;
} offer;

/* Its cost stays infinite, so that no method skips an offer. */
static tk_choice listener = {.cost = INFINITY};
static offer offers[MOST_OFFERS];
static int offer_count;

/* What to do when the next plan builds its DFT. */
static struct {
    bool is_pending, counts_work;
    ways *to_list;
    const way *to_build;
} order;

// NOLINTBEGIN(*reserved-identifier,cert-dcl*)
__typeof__(tk_offer) __real_tk_offer, __wrap_tk_offer;
__typeof__(tk_build) __real_tk_build, __wrap_tk_build;
// NOLINTEND(*reserved-identifier,cert-dcl*)

void __wrap_tk_offer(tk_choice *best, int64_t parameter, double cost) {
    if (best != &listener)
        __real_tk_offer(best, parameter, cost);
    else if (cost < INFINITY && offer_count < MOST_OFFERS)
        offers[offer_count++] = (offer){listener.method, parameter, cost};
}

static bool is_cheaper(const void *a, const void *b, const void *unused) {
    (void)unused;
    return ((const offer *)a)->cost < ((const offer *)b)->cost;
}

static void hear_offers(tk_planner *planner, tk_dft_spec spec) {
    memset(planner->choices, 0, sizeof planner->choices);
    offer_count = 0;
    for (const tk_method *const *method = planner->methods; *method; method++) {
        listener.method = *method;
        (*method)->propose(planner, spec, &listener);
    }
}

/* A cost is a sum of counts times prices, so a small rise in one price shows its count. */
static void count_work(tk_planner *planner, tk_dft_spec spec, ways *w, int32_t isa, int kind) {
    const double price = prices_in_use[isa].cycles[kind], rise = 1e-6;
    prices_in_use[isa].cycles[kind] += rise;
    hear_offers(planner, spec);
    prices_in_use[isa].cycles[kind] = price;
    for (way *one = w->all + 1; one < w->all + w->count; one++)
        for (const offer *o = offers; o < offers + offer_count; o++)
            if (o->method == one->method && o->parameter == one->parameter)
                one->work[isa][kind] = (float)((o->cost - one->cost) / rise);
}

/* No method takes all the places, so that each gets its turn. */
static void list_ways(tk_planner *planner, tk_dft_spec spec, ways *w) {
    hear_offers(planner, spec);
    tk_sort(offers, offer_count, sizeof *offers, is_cheaper, NULL);
    for (const offer *o = offers; o < offers + offer_count && w->count < MOST_WAYS; o++) {
        int of_same_method = 0;
        for (const offer *before = offers; before < o; before++)
            of_same_method += before->method == o->method;
        if (o->cost <= WORST_LIKELY * offers->cost && of_same_method < MOST_WAYS / 3)
            w->all[w->count++] = (way){o->method, o->parameter, o->cost, .plan = NULL};
    }
    for (const tk_simd *simd = spec.simd; simd && order.counts_work; simd = simd->below)
        for (int kind = 0; kind < TK_KINDS_OF_WORK; kind++)
            count_work(planner, spec, w, simd->isa, kind);
    memset(planner->choices, 0, sizeof planner->choices);
}

const tk_dft *__wrap_tk_build(tk_planner *planner, tk_dft_spec spec) {
    if (!order.is_pending) /* it is a part */
        return __real_tk_build(planner, spec);
    order.is_pending = false;
    planner->prices = prices_in_use;
    if (order.to_build->method)
        return tk_build_by(planner, order.to_build->method, spec, order.to_build->parameter);
    list_ways(planner, spec, order.to_list);
    return __real_tk_build(planner, spec);
}

/* ---- Plans ---- */

static char *input, *output, *scratch;

static tensork_tensor side_of(problem p, char *data, bool is_real) {
    int64_t dims[2];
    dims[!p.is_columns] = is_real || p.kind == TENSORK_FFT_C2C ? p.length : p.length / 2 + 1;
    dims[p.is_columns] = p.lines;
    return tensork_wrap(data, LARGEST_BYTES, tk_floating_dtype(p.is_double, !is_real), 2, dims,
                        NULL);
}

static void plan_way(tensork_context *ctx, problem p, ways *w, way *one) {
    const tensork_tensor in = side_of(p, input, p.kind == TENSORK_FFT_R2C),
                         out = side_of(p, output, p.kind == TENSORK_FFT_C2R);
    const tensork_fft_opts opts = {.naxes = 1, .axes = {!p.is_columns}};
    tensork_context_trim(ctx);
    order.is_pending = true;
    order.to_list = w;
    order.to_build = one;
    require(tensork_fft_plan(ctx, p.kind, &in, &opts, &out, &one->plan) == TENSORK_OK,
            "planning failed:");
    require(tensork_plan_scratch_size(one->plan) <= INT64_C(4) * LARGEST_BYTES, "too much scratch");
    char text[1024];
    (void)tensork_plan_format(one->plan, text, sizeof text);
    const char *dft = strrchr(text, ':');
    dft = dft ? dft + 2 : text;
    (void)snprintf(one->text, sizeof one->text, "%.*s", (int)strcspn(dft, "\n"), dft);
    one->cycles = INFINITY;
}

/* ---- Timing ---- */

static double now(void) {
    struct timespec t;
    (void)clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* Each addition waits for the last, and takes one cycle. */
static double cycles_per_second(void) {
    enum { STEPS = 100000, ADDITIONS = 16 };
    double best = 0;
    for (int round = 0; round < 100; round++) {
        uint64_t sum = 0, term = 1;
        const double start = now();
        for (int step = 0; step < STEPS; step++) {
            TK_UNROLL
            for (int i = 0; i < ADDITIONS; i++) {
                sum += term;
                __asm__ volatile("" : "+r"(sum), "+r"(term));
            }
        }
        best = fmax(best, STEPS * ADDITIONS / (now() - start));
    }
    return best;
}

static double seconds_of(const tensork_plan *plan, int64_t points) {
    const int64_t repeats = 1 + POINTS_PER_ROUND / (points + 16);
    require(tensork_plan_run(plan, input, output, scratch) == TENSORK_OK, "a plan failed:");
    const double start = now();
    for (int64_t i = 0; i < repeats; i++)
        (void)tensork_plan_run(plan, input, output, scratch);
    return (now() - start) / (double)repeats;
}

/* A busy neighbour can halve a core's speed for minutes. One fixed transform is timed beside the
 * ways, and their times are scaled by how far it is behind its own best. */
static void race(problem p, ways *found, int isas, const tensork_plan *yardstick) {
    static double clock_rate, best_ever = INFINITY;
    clock_rate = clock_rate > 0 ? clock_rate : cycles_per_second();
    double best_now = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        best_now = fmin(best_now, seconds_of(yardstick, YARDSTICK_LENGTH));
        for (ways *w = found; w < found + isas; w++)
            for (way *one = w->all; one < w->all + w->count; one++)
                one->cycles = fmin(one->cycles, seconds_of(one->plan, p.length * p.lines) *
                                                    clock_rate / (double)p.lines);
    }
    best_ever = fmin(best_ever, best_now);
    for (ways *w = found; w < found + isas; w++)
        for (way *one = w->all; one < w->all + w->count; one++)
            one->cycles *= best_ever / best_now;
}

/* Its floats are ordinary numbers as doubles too. The offset keeps arrays in different cache sets.
 */
static char *new_array(int64_t bytes, int64_t offset) {
    float *array = aligned_alloc(TK_PAGE, (size_t)(bytes + TK_PAGE));
    require(array, "no memory");
    for (int64_t i = 0; i < (bytes + TK_PAGE) / (int64_t)sizeof *array; i++)
        array[i] = 1 + (float)(i * i % 1009) / 1009;
    return (char *)array + offset;
}

int time_ways(problem p, bool counts_work, ways found[MOST_ISAS]) {
    static tensork_context *ctx;
    static tensork_plan *yardstick;
    if (!ctx) {
        require(tensork_context_create(NULL, NULL, NULL, &ctx) == TENSORK_OK, "no context:");
        input = new_array(LARGEST_BYTES, 0);
        output = new_array(LARGEST_BYTES, 1280);
        scratch = new_array(INT64_C(4) * LARGEST_BYTES, 2560);
        const problem fixed = {YARDSTICK_LENGTH, 1, .kind = TENSORK_FFT_C2C};
        const tensork_tensor x = side_of(fixed, input, false), out = side_of(fixed, output, false);
        require(tensork_fft_plan(ctx, TENSORK_FFT_C2C, &x, NULL, &out, &yardstick) == TENSORK_OK,
                "planning failed:");
    }
    order.counts_work = counts_work;
    int isas = 0;
    for (int32_t isa = TK_PRICED_ISAS - 1; isa >= TENSORK_ISA_PORTABLE; isa--) {
        if (tensork_context_set(ctx, TENSORK_OPT_ISA, isa) != TENSORK_OK)
            continue;
        ways *w = &found[isas++];
        *w = (ways){.isa = isa, .count = 1};
        for (int i = 0; i < w->count; i++)
            plan_way(ctx, p, w, &w->all[i]);
    }
    race(p, found, isas, yardstick);
    for (ways *w = found; w < found + isas; w++)
        for (int i = 0; i < w->count; i++)
            tensork_plan_destroy(w->all[i].plan);
    return isas;
}
