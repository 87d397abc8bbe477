#include "fft/engine.h"

#include "fft/fftw/library.h"
#include "fft/fftw/methods.h"
#include "fft/methods/methods.h"

/* The built-in engine's methods. AUTO may put FFTW's rows in front of them. Methods that stand on
 * other DFTs come last, since a low cost from the earlier ones spares them their search. */
static const tk_method *const builtin[] = {
#if TK_WITH_FFTW
    &tk_fftw_rows,
#endif
    &tk_register_rows,   &tk_butterfly_rows,     &tk_matrix_rows,   &tk_folded_rows,
    &tk_split_rows,      &tk_leveled_rows,       &tk_tiled_rows,    &tk_rader_rows,
    &tk_short_rows,      &tk_mixed_radix,        &tk_rader_columns, &tk_even_columns,
    &tk_odd_columns,     &tk_real_rader_columns, &tk_halved_rows,   &tk_bluestein,
    &tk_transposed_rows, &tk_odd_rows,           &tk_four_step,     NULL};

const tk_method *const *tk_methods_for(const tk_planner *planner, int64_t length) {
#if TK_WITH_FFTW
    static const tk_method *const fftw[] = {
        &tk_fftw_rows, &tk_odd_rows, &tk_transposed_columns, &tk_halved_rows, &tk_bluestein,
        &tk_four_step, NULL};
    /* With primes of middle size FFTW is very slow, and Bluestein's algorithm is less accurate. */
    if (planner->engine == TENSORK_ENGINE_FFTW &&
        (tk_without_factors_to(length, TK_LARGEST_FFTW_FACTOR) == 1 || tk_has_large_primes(length)))
        return fftw;
    /* Only the portable ISA lacks vectors that FFTW may have. Its threads would hang a forked
     * child. */
    if (planner->engine == TENSORK_ENGINE_AUTO &&
        planner->ctx->machine.simd->isa == TENSORK_ISA_PORTABLE && !tk_fftw_has_threads())
        return builtin;
#else
    (void)planner;
    (void)length;
#endif
    return builtin + TK_WITH_FFTW;
}
