#include "simd/reduce/products.h"
#include "simd/tables.h"

TK_TABLES(tk_product_kernels, products);

const tk_product_kernels *tk_product_kernels_for(const tk_simd *simd, bool is_double) {
    return products_tables[simd->isa][is_double];
}
