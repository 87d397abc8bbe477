/* Judges the FFT's planner on this CPU, and retunes it. See docs/architecture.md. */
#include "fit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: bench_planner every [LONGEST]   what the picks lose, for one row of every length\n"
    "       bench_planner sample [COUNT]    the same for random rows, batches and columns\n"
    "       bench_planner fit [COUNT]       new tables of prices, from such a sample\n"
    "       bench_planner show LENGTH       every likely way for one row of that length\n";

enum { USUAL_LONGEST = 4096, USUAL_COUNT = 3000, FITS = 2, MOST_METHODS = 32 };

static const double notable_loss = 1.25;
static const char *const isa_names[] = {"", "portable", "AVX2", "NEON", "AVX-512"};
static ways found[MOST_ISAS];

/* ---- Problems ---- */

static double random_fraction(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (double)(state >> 11) * 0x1p-53;
}

static int64_t random_length(double longest) {
    return (int64_t)(2 * pow(longest / 2, random_fraction()));
}

/* Half the lengths have only small factors, as most users' do. One in eight is long. */
static problem random_problem(bool may_be_long) {
    const double layout = random_fraction(), kind = random_fraction();
    problem p = {.lines = layout < 0.6 ? 1 : 32,
                 .kind = kind < 0.5   ? TENSORK_FFT_C2C
                         : kind < 0.8 ? TENSORK_FFT_R2C
                                      : TENSORK_FFT_C2R,
                 .is_double = random_fraction() < 0.35,
                 .is_columns = layout > 0.8};
    const bool is_long = may_be_long && layout < 0.125;
    const double longest = random_fraction() < 0.2 ? 1500 : 100;
    p.length = is_long ? (int64_t)(2048 * pow(longest, random_fraction()))
                       : random_length(p.lines > 1 ? 1100 : 9000);
    const int64_t largest_factor = random_fraction() < 0.6 ? 7 : 5,
                  twos = random_fraction() < 0.5 ? 1 : 1 + p.length / 32;
    if (random_fraction() < (is_long ? 0.85 : 0.5))
        while (tk_without_factors_to(p.length, largest_factor) > 1 || (p.length & -p.length) < twos)
            p.length++;
    return p;
}

static void print_problem(problem p, int32_t isa) {
    static const char *const kinds[] = {
        [TENSORK_FFT_C2C] = "c2c", [TENSORK_FFT_R2C] = "r2c", [TENSORK_FFT_C2R] = "c2r"};
    printf("%-8s %s %s %7" PRId64 " %-7s", isa_names[isa], p.is_double ? "f64" : "f32",
           kinds[p.kind], p.length,
           p.is_columns  ? "columns"
           : p.lines > 1 ? "rows"
                         : "");
}

/* ---- Judging ---- */

typedef struct score {
    double log_losses, worst_loss;
    int problems, notable, behind_narrower;
    /* For each method: how often it is the best, and the most by which it then beats all others. */
    struct {
        const tk_method *method;
        int wins;
        double widest_lead;
    } methods[MOST_METHODS];
} score;

static score scores[TK_PRICED_ISAS];

static const way *best_way(const ways *w, const tk_method *excluded) {
    const way *best = NULL;
    for (const way *one = w->all + 1; one < w->all + w->count; one++)
        if (one->method != excluded && (!best || one->cycles < best->cycles))
            best = one;
    return best;
}

static void credit_method(score *s, const ways *w) {
    const way *best = best_way(w, NULL), *rival = best_way(w, best->method);
    if (w->all->cycles < best->cycles / notable_loss) /* a narrower ISA is better still */
        return;
    int i = 0;
    while (s->methods[i].method && s->methods[i].method != best->method)
        i++;
    s->methods[i].method = best->method;
    s->methods[i].wins++;
    s->methods[i].widest_lead =
        fmax(s->methods[i].widest_lead, rival ? rival->cycles / best->cycles : INFINITY);
}

static double loss_of(const ways *w) {
    return fmax(w->all->cycles / best_way(w, NULL)->cycles, 1);
}

static bool is_behind_narrower(int index, int isas) {
    return index + 1 < isas &&
           found[index].all->cycles > notable_loss * found[index + 1].all->cycles;
}

/* Anything notable is timed a second time, since it may have been noise. */
static void judge(problem p) {
    int isas = time_ways(p, false, found);
    bool is_notable = false;
    for (int i = 0; i < isas; i++)
        is_notable |= loss_of(&found[i]) > notable_loss || is_behind_narrower(i, isas);
    if (is_notable)
        isas = time_ways(p, false, found);
    for (int i = 0; i < isas; i++) {
        const ways *w = &found[i];
        score *s = &scores[w->isa];
        s->problems++;
        s->log_losses += log(loss_of(w));
        s->worst_loss = fmax(s->worst_loss, loss_of(w));
        credit_method(s, w);
        if (loss_of(w) > notable_loss) {
            s->notable++;
            print_problem(p, w->isa);
            printf(" loses %.2f: %s, to %s\n", loss_of(w), w->all->text, best_way(w, NULL)->text);
        }
        if (is_behind_narrower(i, isas)) {
            s->behind_narrower++;
            print_problem(p, w->isa);
            printf(" is %.2f behind %s: %s, to %s\n", w->all->cycles / w[1].all->cycles,
                   isa_names[w[1].isa], w->all->text, w[1].all->text);
        }
    }
}

static void print_scores(void) {
    for (int32_t isa = 0; isa < TK_PRICED_ISAS; isa++) {
        const score *s = &scores[isa];
        if (s->problems == 0)
            continue;
        printf("%s: the picks take %.3f of the best way's time, and at worst %.2f. Of %d, %d lose "
               "over %.2f, and %d are that far behind a narrower ISA.\n",
               isa_names[isa], exp(s->log_losses / s->problems), s->worst_loss, s->problems,
               s->notable, notable_loss, s->behind_narrower);
        for (int i = 0; s->methods[i].method; i++) {
            printf("    %-20s is best %5d times, ", s->methods[i].method->name, s->methods[i].wins);
            if (isinf(s->methods[i].widest_lead))
                puts("and sometimes has no rival");
            else
                printf("by up to %.2f\n", s->methods[i].widest_lead);
        }
    }
}

/* ---- Commands ---- */

static void judge_every_length(int64_t longest) {
    for (int64_t length = 1; length <= longest; length++) {
        judge((problem){length, 1, .kind = TENSORK_FFT_C2C});
        judge((problem){length, 1, .kind = TENSORK_FFT_R2C});
    }
    print_scores();
}

static void judge_sample(int64_t count) {
    for (int64_t i = 0; i < count; i++)
        judge(random_problem(true));
    print_scores();
}

/* New prices change which parts a way stands on, so it fits again with those. */
static void fit(int64_t count) {
    int isas = 0;
    for (int round = 0; round < FITS; round++) {
        for (int64_t i = 0; i < count; i++) {
            const problem p = random_problem(count >= USUAL_COUNT / 10);
            isas = time_ways(p, true, found);
            for (int isa = 0; isa < isas; isa++)
                add_to_fit(p, &found[isa]);
        }
        fit_prices();
    }
    for (int isa = 0; isa < isas; isa++)
        print_prices(found[isa].isa);
}

static void show(int64_t length) {
    for (int i = 0; i < 4; i++) {
        const problem p = {length, 1, .kind = i % 2 ? TENSORK_FFT_R2C : TENSORK_FFT_C2C,
                           .is_double = i / 2};
        const int isas = time_ways(p, false, found);
        for (const ways *w = found; w < found + isas; w++) {
            for (const way *one = w->all; one < w->all + w->count; one++) {
                print_problem(p, w->isa);
                printf(one->method ? " %9.0f cycles, priced at %9.0f: "
                                   : " %9.0f cycles, the pick: ",
                       one->cycles, one->cost);
                puts(one->text);
            }
        }
    }
}

int main(int argc, char **argv) {
    const char *command = argc == 2 || argc == 3 ? argv[1] : "";
    const int64_t number = argc == 3 ? strtoll(argv[2], NULL, 10) : 0;
    require(number >= 0 && number <= LARGEST_BYTES / 16, usage);
    memcpy(prices_in_use, tk_prices_by_isa, sizeof prices_in_use);
    if (strcmp(command, "every") == 0)
        judge_every_length(number ? number : USUAL_LONGEST);
    else if (strcmp(command, "sample") == 0)
        judge_sample(number ? number : USUAL_COUNT);
    else if (strcmp(command, "fit") == 0)
        fit(number ? number : USUAL_COUNT);
    else if (strcmp(command, "show") == 0 && number > 0)
        show(number);
    else
        require(false, usage);
    return EXIT_SUCCESS;
}
