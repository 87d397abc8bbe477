/* The planner chooses and builds a DFT, without timing anything.
 *
 * An engine is a list of methods. Each method proposes the ways in which it could compute a
 * transform, with a cost that includes the shorter transforms it uses. The cheapest is built. */
#ifndef TK_FFT_PLANNER_H
#define TK_FFT_PLANNER_H

#include "call/call.h"
#include "fft/dft.h"
#include "fft/prices.h"
#include "fft/roots.h"

enum {
    TK_MANY_LINES = 16,        /* enough to fill any vector */
    TK_LONGEST_COLUMNS = 16384 /* longer ones may have two large prime factors, and fit no cache */
};

/* No line this long fits in memory, and below it no size computed from a length overflows. */
#define TK_LONGEST_LINE (INT64_C(1) << 40)

typedef struct tk_dft_spec {
    int64_t length;
    const tk_simd *simd; /* rows may use a narrower one */
    tk_form form;
    int16_t lines; /* how many rows will be at hand together, up to TK_MANY_LINES */
    /* Which real-to-real transform this is, in a code that its methods know; 0 for a DFT. */
    uint16_t variant;
} tk_dft_spec;

typedef struct tk_planner tk_planner;
typedef struct tk_method tk_method;

/* Returns the spec for `lines` rows in all. It rounds that number to a power of two, so that
 * similar batches share a DFT. */
tk_dft_spec tk_spec_of_rows(const tk_simd *simd, tk_form form, int64_t length, int64_t lines);

/* How a layer above builds a transform of its own from DFTs. All zero for a plain DFT. */
typedef struct tk_recipe {
    const tk_dft *(*build)(tk_planner *planner, tk_dft_spec spec, int64_t parameter);
    int64_t parameter; /* which tells it from all others in the cache */
} tk_recipe;

typedef struct tk_choice {
    const tk_method *method; /* NULL if there is none */
    const tk_simd *simd;
    int64_t parameter; /* the method's own: a radix, a factor or a padded length */
    double cost;       /* roughly the cycles for one line; infinite if there is no method */
} tk_choice;

struct tk_method {
    const char *name;
    /* Calls tk_offer for each way. It may skip those that cannot cost less than the best so far. */
    void (*propose)(tk_planner *planner, tk_dft_spec spec, tk_choice *best);
    /* Returns NULL after setting the planner's status. */
    const tk_dft *(*build)(tk_planner *planner, tk_dft_spec spec, int64_t parameter);
    bool is_one_kernel; /* its DFTs have line kernels */
};

typedef struct tk_remembered_choice {
    tk_dft_spec spec;
    tk_choice choice;
} tk_remembered_choice;

enum { TK_REMEMBERED_CHOICES = 128, TK_FEW_ROOTS = 1024 / 8 + 1 };

struct tk_planner {
    tensork_context *ctx;
    int32_t engine;
    const tk_method *const *methods;              /* ends with NULL */
    const tk_method *const *real_to_real_methods; /* such a list, which a recipe supplies */
    const tk_prices *prices;                      /* for each ISA */
    const tk_dft **next_part; /* where to note the next part of the DFT that is being built */
    bool is_double;
    int64_t width; /* of a complex number */
    tk_holdings *holdings;
    tensork_status status;
    tk_remembered_choice choices[TK_REMEMBERED_CHOICES];
    tk_complex few_roots[TK_FEW_ROOTS]; /* spares short lengths an allocation */
};

/* Finds the DFT in the context's cache, or builds it. It serves both signs and, if it is real, both
 * directions. In cache.c. */
tensork_status tk_get_dft(tk_call *call, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                          const tk_dft **dft);

/* Looks for a complex DFT of the spec's length whose line kernel takes points at any step. If there
 * is one, this completes the spec and returns its recipe. Otherwise the recipe is all zero. */
tk_recipe tk_recipe_for_any_step(tk_dft_spec *spec, bool is_double);

/* ---- For proposing ---- */

tk_choice tk_choose(tk_planner *planner, tk_dft_spec spec);

static inline double tk_cost(tk_planner *planner, tk_dft_spec spec) {
    return tk_choose(planner, spec).cost;
}

/* The cost of a way that does some work of its own, and runs `part` that many times. It is infinite
 * if the way cannot beat `best`, which spares most of the search for the part. */
double tk_cost_with(tk_planner *planner, const tk_choice *best, double own_cost, double times,
                    tk_dft_spec part);

void tk_offer(tk_choice *best, int64_t parameter, double cost);

/* Another transform on the same ISA. Rows are taken one at a time. */
static inline tk_dft_spec tk_part_of(tk_dft_spec spec, tk_form form, int64_t length) {
    return (tk_dft_spec){.length = length, .simd = spec.simd, .form = form, .lines = 1};
}

/* Returns how many complex numbers a vector holds. */
static inline int64_t tk_lanes(const tk_planner *planner, tk_dft_spec spec) {
    return planner->is_double ? spec.simd->vector_bytes / 16 : spec.simd->vector_bytes / 8;
}

/* Returns how many points of a signal a vector holds. A real signal has two in each lane. */
static inline int64_t tk_points_per_vector(const tk_planner *planner, tk_dft_spec spec) {
    return tk_is_complex_form(spec.form) ? tk_lanes(planner, spec) : 2 * tk_lanes(planner, spec);
}

/* Returns how many complex numbers a row's signal is, where a real one is taken in pairs. */
static inline int64_t tk_pairs_in(tk_dft_spec spec) {
    return tk_is_complex_form(spec.form) ? spec.length : spec.length / 2;
}

static inline double tk_price(const tk_planner *planner, tk_dft_spec spec, tk_work work) {
    return planner->prices[spec.simd->isa].cycles[work];
}

/* Returns how many vectors some complex points fill. */
static inline double tk_vectors_in(const tk_planner *planner, tk_dft_spec spec, int64_t points) {
    return (double)points / (double)tk_lanes(planner, spec);
}

/* Returns the cost of taking some complex points through one kind of work. */
static inline double tk_sweep_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points,
                                   tk_work step) {
    return tk_vectors_in(planner, spec, points) * tk_price(planner, spec, step);
}

/* Returns what cache misses add to each sweep of those points, if the work as a whole covers
 * `bytes` of memory. */
double tk_cache_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points, int64_t bytes);
/* Returns the cost, for each vector, of transposing squares of `side` elements in registers. */
double tk_shuffling_cost(const tk_planner *planner, tk_dft_spec spec, int64_t side);
/* Returns the cost of moving some points from rows to columns, or back. */
double tk_transposing_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points);
/* Returns the cost of untangling a real row of even length. */
double tk_untangling_cost(const tk_planner *planner, tk_dft_spec spec);

/* Returns a cost that the butterflies of a row cannot beat, whatever their radices. It spares the
 * search for ways that are hopeless. */
double tk_least_butterflies_cost(const tk_planner *planner, tk_dft_spec spec);
/* Returns the cost, for each line, of starting a method that runs `inner_jobs` of other DFTs. */
double tk_job_cost(const tk_planner *planner, tk_dft_spec spec, int64_t inner_jobs);
/* Returns the cost of a product with a matrix that has `terms` rows of that many vectors. */
double tk_matrix_cost(const tk_planner *planner, tk_dft_spec spec, int64_t terms, int64_t vectors);
/* Returns the factor by which rounding `count` up to whole groups multiplies the work. */
double tk_waste(int64_t count, int64_t group);

/* Returns n divided by all its prime factors up to `largest`. */
int64_t tk_without_factors_to(int64_t n, int64_t largest);

/* The largest prime factor of n, or any larger number than `limit` if that factor is. */
int64_t tk_largest_prime_of(int64_t n, int64_t limit);

/* Both a and b must be below the modulus. */
static inline int64_t tk_add_modulo(int64_t a, int64_t b, int64_t modulus) {
    return a + b < modulus ? a + b : a + b - modulus;
}

/* Whether n needs Bluestein's algorithm. Other lengths have methods with a smaller error. */
bool tk_has_large_primes(int64_t n);

/* Lengths with small factors, from `needed` to twice that, among which to pad a convolution. */
enum { TK_PADDED_LENGTHS = 9 };
int64_t tk_padded_length(int64_t needed, int index);

/* ---- For building. Once the planner has failed, these return NULL. ---- */

/* Builds the cheapest DFT for the spec. A method may build at most two such parts. */
const tk_dft *tk_build(tk_planner *planner, tk_dft_spec spec);
const tk_dft *tk_build_by(tk_planner *planner, const tk_method *method, tk_dft_spec spec,
                          int64_t parameter);

/* Returns memory that lasts as long as the DFT. */
void *tk_keep(tk_planner *planner, int64_t bytes);

/* A zeroed struct that begins with a tk_dft, of which it fills in what the spec tells. */
void *tk_new_dft(tk_planner *planner, tk_dft_spec spec, int64_t bytes,
                 void (*run)(const tk_dft *dft, const tk_dft_job *job));

/* Memory for use while building, to be given back with tk_deallocate. */
void *tk_borrow(tk_planner *planner, int64_t bytes);

static inline char *tk_new_table(tk_planner *planner, int64_t count) {
    return tk_keep(planner, count * planner->width);
}

static inline void tk_put(const tk_planner *planner, char *table, int64_t index, tk_complex z) {
    if (planner->is_double) {
        ((double *)table)[2 * index] = z.re;
        ((double *)table)[2 * index + 1] = z.im;
    } else {
        ((float *)table)[2 * index] = (float)z.re;
        ((float *)table)[2 * index + 1] = (float)z.im;
    }
}

static inline tk_complex tk_get(const tk_planner *planner, const char *table, int64_t index) {
    if (planner->is_double)
        return (tk_complex){((const double *)table)[2 * index],
                            ((const double *)table)[2 * index + 1]};
    return (tk_complex){((const float *)table)[2 * index], ((const float *)table)[2 * index + 1]};
}

/* Stores z as tk_put does, but in a split table. That has the real parts of `lanes` numbers, and
 * then their imaginary parts. */
static inline void tk_put_split(const tk_planner *planner, char *table, int64_t lanes,
                                int64_t index, tk_complex z) {
    const int64_t at = index + (index & -lanes);
    if (planner->is_double) {
        ((double *)table)[at] = z.re;
        ((double *)table)[at + lanes] = z.im;
    } else {
        ((float *)table)[at] = (float)z.re;
        ((float *)table)[at + lanes] = (float)z.im;
    }
}

/* Row j holds the roots of order n to the powers 0, j step, 2 j step and so on, all below n. */
tk_rows tk_new_twiddle_rows(tk_planner *planner, int64_t rows, int64_t count, int64_t step,
                            int64_t n);

/* Lends the list that tk_list_distinct_roots makes, for use while building. Only one such list is
 * lent at a time. */
tk_complex *tk_borrow_roots(tk_planner *planner, int64_t n);
void tk_return_roots(tk_planner *planner, tk_complex *roots, int64_t n);

/* -i exp(-2 pi i k / n), for k from 1 to n / 4. */
const char *tk_new_untangling_factors(tk_planner *planner, int64_t n);

/* Rows from a DFT of columns, or the other way round. */
const tk_dft *tk_new_transposed(tk_planner *planner, tk_dft_spec spec, const tk_dft *inner);

/* Makes the DFT of a method that is all one kernel. `kernels` is indexed by tk_line_kind. */
tk_dft *tk_new_line_dft(tk_planner *planner, tk_dft_spec spec, const tk_line_fn *kernels,
                        tk_line_tables tables, bool untangles);

/* A real matrix of that many terms and results, for a by_matrix kernel. */
typedef double (*tk_entry_fn)(const void *arg, int64_t term, int64_t result);
const char *tk_new_matrix(tk_planner *planner, tk_dft_spec spec, int64_t terms, int64_t results,
                          tk_entry_fn entry, const void *arg);

/* ---- The methods that both engines use ---- */

extern const tk_method tk_halved_rows, tk_odd_rows, tk_transposed_columns, tk_four_step,
    tk_bluestein;

#endif
