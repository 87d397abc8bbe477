#include "simd/reduce/lane_sums.h"
#include "simd/reduce/products.h"
#include "simd/tables.h"

TK_TABLES(tk_lane_sum_kernels, lane_sums);
TK_TABLES(tk_product_kernels, products);

const tk_product_kernels *tk_product_kernels_for(const tk_simd *simd, bool is_double) {
    return products_tables[simd->isa][is_double];
}

const tk_lane_sum_kernels *tk_lane_sum_kernels_for(const tk_simd *simd, bool is_double) {
    return lane_sums_tables[simd->isa][is_double];
}
