#include "strided/take/indices.h"

#include <inttypes.h>

static bool is_in_range(const tk_indices *list, int64_t index) {
    return index >= -list->limit && index < list->limit;
}

/* Returns the least and the greatest index. It reads them backwards in parts, so that the next pass
 * finds the first ones in the cache. */
static tk_bounds bounds_of(const tk_simd *simd, const tk_indices *list, const char *first,
                           int64_t count) {
    enum { PART = 512 * TK_CONVERSION_STEP };
    tk_bounds all = {0, 0};
    for (int64_t end = count; end > 0; end -= PART) {
        const int64_t begin = tk_max(end - PART, 0);
        const tk_bounds part = simd->convert->bounds_of(first + begin * list->step, list->is_wide,
                                                        (end - begin) / TK_CONVERSION_STEP);
        all = (tk_bounds){tk_min(all.least, part.least), tk_max(all.most, part.most)};
    }
    return all;
}

tensork_status tk_check_indices(const tk_simd *simd, const tk_indices *list, const char *first,
                                const char *function, bool *has_negative) {
    const int64_t width = list->is_wide ? sizeof(int64_t) : sizeof(int32_t);
    int64_t checked = list->step == width ? list->count - list->count % TK_CONVERSION_STEP : 0;
    const tk_bounds bounds = bounds_of(simd, list, first, checked);
    if (!is_in_range(list, bounds.least) || !is_in_range(list, bounds.most))
        checked = 0; /* to find the first that is not */
    *has_negative = bounds.least < 0;
    for (int64_t i = checked; i < list->count; i++) {
        const int64_t index = tk_index_at(list, first, i);
        if (!is_in_range(list, index))
            return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                           "indices[%" PRId64 "] is %" PRId64 ", expected at least %" PRId64
                           " and below %" PRId64,
                           i, index, -list->limit, list->limit);
        *has_negative |= index < 0;
    }
    return TENSORK_OK;
}
