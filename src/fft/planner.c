#include "fft/planner.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_ON_NARROWER_VECTORS = 512 };

/* ---- Choosing ---- */

tk_dft_spec tk_spec_of_rows(const tk_simd *simd, tk_form form, int64_t length, int64_t lines) {
    int32_t batch = 1;
    while (batch < TK_MANY_LINES && 3 * batch <= 2 * lines && length <= TK_LONGEST_COLUMNS)
        batch *= 2;
    return (tk_dft_spec){length, simd, form, batch};
}

static bool same_spec(tk_dft_spec a, tk_dft_spec b) {
    return a.length == b.length && a.simd == b.simd && a.form == b.form && a.lines == b.lines;
}

static tk_choice best_proposal(tk_planner *planner, tk_dft_spec spec) {
    tk_choice best = {.simd = spec.simd, .cost = INFINITY};
    for (const tk_method *const *method = planner->methods; *method; method++) {
        const double before = best.cost;
        (*method)->propose(planner, spec, &best);
        best.method = best.cost < before ? *method : best.method;
    }
    /* A few short rows may not fill wide vectors. */
    if (!tk_is_rows(spec.form) || spec.length > LONGEST_ON_NARROWER_VECTORS || !spec.simd->below)
        return best;
    spec.simd = spec.simd->below;
    const tk_choice narrower = tk_choose(planner, spec);
    return narrower.cost < best.cost ? narrower : best;
}

/* Proposals share most of their parts, so choices are remembered. */
tk_choice tk_choose(tk_planner *planner, tk_dft_spec spec) {
    const uint64_t mixed = ((uint64_t)spec.length * 64 + spec.form * 8 + (uint64_t)spec.simd->isa) *
                           UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t slot = (mixed >> 48) % TK_REMEMBERED_CHOICES;
    if (!same_spec(planner->choices[slot].spec, spec)) {
        const tk_choice choice = best_proposal(planner, spec);
        planner->choices[slot].spec = spec;
        planner->choices[slot].choice = choice;
    }
    return planner->choices[slot].choice;
}

/* ---- Costs ---- */

/* No CPU so far does a 64-byte vector as quickly as a narrower one. */
double tk_sweep_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points, double cycles) {
    const double slowness = spec.simd->vector_bytes > 32 ? 1.3 : 1;
    return (double)points * cycles * slowness / (double)tk_lanes(planner, spec);
}

double tk_cache_cost(const tk_planner *planner, int64_t points, int64_t bytes) {
    enum { FIRST_LEVEL = 32 * TK_KIB, SECOND_LEVEL = 640 * TK_KIB };
    const double cycles_per_byte = bytes <= FIRST_LEVEL ? 0 : bytes <= SECOND_LEVEL ? 0.04 : 0.15;
    return (double)(points * planner->width) * cycles_per_byte;
}

double tk_waste(int64_t count, int64_t group) {
    return (double)((count + group - 1) & -group) / (double)count;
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

/* FFTW sums by the definition up to this prime, and we keep to its accuracy. */
bool tk_has_large_primes(int64_t n) {
    enum { LARGEST_SMALL_PRIME = 173 };
    return tk_without_factors_to(n, TK_LARGEST_RADIX) > LARGEST_SMALL_PRIME;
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
    dft->width = planner->width >> has_only_reals;
    dft->form = spec.form;
    dft->is_double = planner->is_double;
    dft->group = tk_is_rows(spec.form)
                     ? 1
                     : tk_lanes(planner, spec) << (spec.form == TK_REAL_COLUMNS || has_only_reals);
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
    for (int64_t row = 0; table.first && row < rows; row++)
        put_roots(planner, tk_rows_from(table, row).first, count, row * step, n);
    return table;
}

const char *tk_new_untangling_factors(tk_planner *planner, int64_t n) {
    char *factors = tk_new_table(planner, n / 4 + 1);
    for (int64_t k = 1; factors && k <= n / 4; k++)
        tk_put(planner, factors, k - 1, tk_untangling_factor(k, n));
    return factors;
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
