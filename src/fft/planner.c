#include "fft/planner.h"

#include <inttypes.h>
#include <math.h>

/* ---- Choosing ---- */

tk_dft_spec tk_spec_of_rows(const tk_simd *simd, tk_form form, int64_t length, int64_t lines) {
    int16_t batch = 1;
    while (batch < TK_MANY_LINES && 3 * batch <= 2 * lines && length <= TK_LONGEST_COLUMNS)
        batch *= 2;
    return (tk_dft_spec){.length = length, .simd = simd, .form = form, .lines = batch};
}

static bool same_spec(tk_dft_spec a, tk_dft_spec b) {
    return a.length == b.length && a.simd == b.simd && a.form == b.form && a.lines == b.lines &&
           a.variant == b.variant;
}

/* A row may leave lanes of wide vectors empty, or lack a head for them. Narrower vectors are
 * searched too, unless even a row that suited those well would cost more there. */
static bool may_suit_narrower_vectors(const tk_planner *planner, tk_dft_spec spec, double cost) {
    const int64_t wide = spec.simd->vector_bytes, points = tk_pairs_in(spec);
    spec.simd = spec.simd->below;
    if (!tk_is_rows(spec.form) || !spec.simd || spec.simd->vector_bytes == wide)
        return false;
    const double untangling =
        spec.form == TK_REAL_ROWS ? tk_sweep_cost(planner, spec, points, TK_UNTANGLING) : 0;
    return untangling + tk_least_butterflies_cost(planner, spec) < cost &&
           spec.length <= TK_LONGEST_COLUMNS;
}

static tk_choice best_proposal(tk_planner *planner, tk_dft_spec spec, double bound) {
    const tk_method *const *methods =
        spec.variant ? planner->real_to_real_methods : planner->methods;
    tk_choice best = {.simd = spec.simd, .cost = bound};
    for (;; spec.simd = spec.simd->below) {
        for (const tk_method *const *method = methods; *method; method++) {
            const double before = best.cost;
            (*method)->propose(planner, spec, &best);
            if (best.cost < before) {
                best.method = *method;
                best.simd = spec.simd;
            }
        }
        if (!may_suit_narrower_vectors(planner, spec, best.cost))
            return best;
    }
}

/* Proposals share most of their parts, so choices are remembered. So is a search that found nothing
 * below its bound: it has no method, and that bound as its cost. */
static tk_choice choose_below(tk_planner *planner, tk_dft_spec spec, double bound) {
    const uint64_t mixed = ((uint64_t)spec.length * 64 + spec.form * 8 + (uint64_t)spec.simd->isa) *
                           UINT64_C(0x9e3779b97f4a7c15);
    tk_remembered_choice *slot = &planner->choices[(mixed >> 48) % TK_REMEMBERED_CHOICES];
    if (!same_spec(slot->spec, spec) || (!slot->choice.method && slot->choice.cost < bound)) {
        const tk_choice choice = best_proposal(planner, spec, bound); /* which may use the slot */
        *slot = (tk_remembered_choice){spec, choice};
    }
    return slot->choice;
}

tk_choice tk_choose(tk_planner *planner, tk_dft_spec spec) {
    return choose_below(planner, spec, INFINITY);
}

double tk_cost_with(tk_planner *planner, const tk_choice *best, double own_cost, double times,
                    tk_dft_spec part) {
    if (own_cost >= best->cost)
        return INFINITY;
    const tk_choice choice = choose_below(planner, part, (best->cost - own_cost) / times);
    return choice.method ? own_cost + times * choice.cost : INFINITY;
}

/* ---- Lengths ---- */

int64_t tk_without_factors_to(int64_t n, int64_t largest) {
    n >>= __builtin_ctzll((unsigned long long)n);
    int64_t factor = 3;
    for (; factor <= largest && factor * factor <= n; factor += 2)
        while (n % factor == 0)
            n /= factor;
    return n <= largest ? 1 : n;
}

int64_t tk_largest_prime_of(int64_t n, int64_t limit) {
    int64_t largest = n % 2 ? 1 : 2;
    n >>= __builtin_ctzll((unsigned long long)n);
    for (int64_t factor = 3; factor <= limit && factor * factor <= n; factor += 2)
        for (; n % factor == 0; n /= factor)
            largest = factor;
    return tk_max(n, largest);
}

bool tk_has_large_primes(int64_t n) {
    return tk_without_factors_to(n, TK_LARGEST_RADIX) > TK_LONGEST_FOLDED;
}

int64_t tk_padded_length(int64_t needed, int index) {
    static const int64_t odd_parts[TK_PADDED_LENGTHS] = {1, 3, 5, 7, 9, 15, 21, 25, 27};
    int64_t length = odd_parts[index];
    while (length < needed)
        length *= 2;
    return length;
}

/* ---- Building ---- */

static void *noted(tk_planner *planner, void *memory) {
    if (!memory)
        planner->status = TENSORK_ERR_MEMORY;
    return memory;
}

void *tk_keep(tk_planner *planner, int64_t bytes) {
    if (planner->status != TENSORK_OK)
        return NULL;
    return noted(planner, tk_arena_take(&planner->holdings->arena, planner->ctx->function, bytes));
}

void *tk_borrow(tk_planner *planner, int64_t bytes) {
    if (planner->status != TENSORK_OK)
        return NULL;
    return noted(planner, tk_allocate(&planner->ctx->allocator, planner->ctx->function, bytes));
}

void *tk_new_dft(tk_planner *planner, tk_dft_spec spec, int64_t bytes,
                 void (*run)(const tk_dft *dft, const tk_dft_job *job)) {
    tk_dft *dft = tk_keep(planner, bytes);
    if (!dft)
        return NULL;
    memset(dft, 0, (size_t)bytes);
    dft->run = run;
    dft->kernels = tk_fft_kernels_for(spec.simd, planner->is_double);
    dft->length = spec.length;
    const bool has_only_reals =
        spec.form == TK_REAL_TO_REAL_ROWS || spec.form == TK_REAL_TO_REAL_COLUMNS;
    dft->width = has_only_reals ? planner->width / 2 : planner->width;
    dft->form = spec.form;
    dft->is_double = planner->is_double;
    if (tk_is_rows(spec.form))
        dft->group = 1;
    else if (spec.form == TK_REAL_COLUMNS || has_only_reals)
        dft->group = 2 * tk_lanes(planner, spec);
    else
        dft->group = tk_lanes(planner, spec);
    return dft;
}

static void put_roots(const tk_planner *planner, char *table, int64_t count, int64_t step,
                      int64_t n) {
    for (int64_t i = 0; i < count; i++)
        tk_put(planner, table, i, tk_root(i * step, n));
}

tk_rows tk_new_twiddle_rows(tk_planner *planner, int64_t rows, int64_t count, int64_t step,
                            int64_t n) {
    const int64_t pitch = tk_padded_pitch(count * planner->width);
    const tk_rows table = {tk_keep(planner, rows * pitch), pitch};
    if (table.first) {
        for (int64_t row = 0; row < rows; row++)
            put_roots(planner, tk_rows_from(table, row).first, count, row * step, n);
    }
    return table;
}

const char *tk_new_untangling_factors(tk_planner *planner, int64_t n) {
    enum { BATCH = 128 };
    char *factors = tk_new_table(planner, n / 4 + 1);
    if (!factors)
        return NULL;
    for (int64_t done = 0; done < n / 4; done += BATCH) {
        const int32_t count = (int32_t)tk_min(BATCH, n / 4 - done);
        tk_complex roots[BATCH];
        tk_list_roots(roots, done + 1, count, n);
        for (int32_t i = 0; i < count; i++)
            tk_put(planner, factors, done + i, tk_times_minus_i(roots[i]));
    }
    return factors;
}

static int64_t bytes_of_roots(int64_t n) {
    return tk_count_distinct_roots(n) * (int64_t)sizeof(tk_complex);
}

tk_complex *tk_borrow_roots(tk_planner *planner, int64_t n) {
    tk_complex *roots = bytes_of_roots(n) <= (int64_t)sizeof planner->few_roots
                            ? planner->few_roots
                            : tk_borrow(planner, bytes_of_roots(n));
    if (planner->status != TENSORK_OK)
        return NULL;
    tk_list_distinct_roots(roots, n);
    return roots;
}

void tk_return_roots(tk_planner *planner, tk_complex *roots, int64_t n) {
    if (roots != planner->few_roots)
        tk_deallocate(&planner->ctx->allocator, roots, bytes_of_roots(n));
}

const tk_dft *tk_build_by(tk_planner *planner, const tk_method *method, tk_dft_spec spec,
                          int64_t parameter) {
    const tk_dft *parts[2] = {NULL}, **own_entry = planner->next_part;
    planner->next_part = parts;
    tk_dft *dft = (tk_dft *)method->build(planner, spec, parameter);
    planner->next_part = own_entry + 1;
    if (dft) {
        dft->method = method->name;
        memcpy(dft->parts, parts, sizeof parts);
    }
    return *own_entry = dft;
}

const tk_dft *tk_build(tk_planner *planner, tk_dft_spec spec) {
    if (planner->status != TENSORK_OK)
        return NULL;
    const tk_choice choice = tk_choose(planner, spec);
    assert(choice.method);
    spec.simd = choice.simd;
    return tk_build_by(planner, choice.method, spec, choice.parameter);
}

/* ---- Describing ---- */

void tk_describe_dft(const tk_dft *dft, tk_text *text) {
    tk_print(text, "%s %" PRId64, dft->method, dft->length);
    for (int i = 0; i < TK_MOST_PASSES && dft->radices[i]; i++)
        tk_print(text, "%s%d", i == 0 ? " = " : " x ", dft->radices[i]);
    for (int i = 0; i < 2 && dft->parts[i]; i++) {
        tk_print(text, i == 0 ? " (" : ", ");
        tk_describe_dft(dft->parts[i], text);
    }
    tk_print(text, "%s", dft->parts[0] ? ")" : "");
}
