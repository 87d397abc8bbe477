#include "simd/dsp/cosine.h"
#include "simd/dsp/dsp.h"
#include "simd/tables.h"

TK_TABLES(tk_dsp_kernels, dsp);

const tk_dsp_kernels *tk_dsp_kernels_for(const tk_simd *simd, bool is_double) {
    return dsp_tables[simd->isa][is_double];
}

TK_TABLES(tk_cosine_kernels, cosine);

const tk_cosine_kernels *tk_cosine_kernels_for(const tk_simd *simd, bool is_double) {
    return cosine_tables[simd->isa][is_double];
}
