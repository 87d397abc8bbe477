#include "simd/math/functions.h"
#include "simd/math/lanes.h"
#include "simd/tables.h"

TK_TABLES(tk_formula_kernels, formulas);
TK_TABLES(tk_lane_kernels, lanes);
TK_TABLES(tk_function_kernels, functions);
TK_TABLES(tk_program_kernels, programs);
TK_TABLES(tk_reducer_kernels, reducers);

const tk_function_kernels *tk_function_kernels_for(const tk_simd *simd, bool is_double) {
    return functions_tables[simd->isa][is_double];
}

const tk_program_kernels *tk_program_kernels_for(const tk_simd *simd, bool is_double) {
    return programs_tables[simd->isa][is_double];
}

const tk_reducer_kernels *tk_reducer_kernels_for(const tk_simd *simd, bool is_double) {
    return reducers_tables[simd->isa][is_double];
}

const tk_formula_kernels *tk_formula_kernels_for(const tk_simd *simd, bool is_double) {
    return formulas_tables[simd->isa][is_double];
}

const tk_lane_kernels *tk_lane_kernels_for(const tk_simd *simd, bool is_double) {
    return lanes_tables[simd->isa][is_double];
}
