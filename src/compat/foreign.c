#include "compat/foreign.h"

#include <stdio.h>
#include <stdlib.h>

/* A plan of FFTW's starts with a pointer to an inner plan. That starts with a pointer to its table
 * of methods, which is a constant of the library that made it. */
static const void *methods_of(const void *plan) {
    const void *const *inner_plan = *(const void *const *const *)plan;
    return inner_plan ? *inner_plan : NULL;
}

tk_any_function tk_compat_find_for_plan(const void *plan, const char *name) {
    const tk_any_function hidden = tk_hidden_function(name);
    return hidden ? hidden : tk_function_beside(methods_of(plan), name);
}

tk_any_function tk_compat_expect_for_plan(const void *plan, const char *name) {
    const tk_any_function found = tk_compat_find_for_plan(plan, name);
    if (found)
        return found;
    (void)fprintf(stderr, "libtensork_fftw3: %s got a plan that no loaded library made\n", name);
    abort();
}

tk_any_function tk_compat_find_for_mpi(bool is_double, const char *name) {
    const bool has_mpi = tk_hidden_function(is_double ? "fftw_mpi_init" : "fftwf_mpi_init");
    return has_mpi ? tk_hidden_function(name) : NULL;
}
