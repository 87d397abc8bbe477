/* A vector of indices along one axis. A negative one counts from the end. */
#ifndef TK_STRIDED_TAKE_INDICES_H
#define TK_STRIDED_TAKE_INDICES_H

#include "core/tensor.h"

typedef struct tk_indices {
    int64_t count, step;
    int64_t limit; /* the length of the axis that they index */
    bool is_wide;  /* int64, and not int32 */
} tk_indices;

TK_INLINE int64_t tk_index_at(const tk_indices *list, const char *first, int64_t i) {
    const char *at = first + i * list->step;
    return list->is_wide ? *(const int64_t *)at : *(const int32_t *)at;
}

TK_INLINE int64_t tk_position_at(const tk_indices *list, const char *first, int64_t i) {
    const int64_t index = tk_index_at(list, first, i);
    return index < 0 ? index + list->limit : index;
}

/* Reads them once, and refuses any that is out of range. */
tensork_status tk_check_indices(const tk_simd *simd, const tk_indices *list, const char *first,
                                const char *function, bool *has_negative);

#endif
