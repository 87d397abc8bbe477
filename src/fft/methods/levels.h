/* What the methods share that take a row through a head and levels; see simd/fft/lines.h. */
#ifndef TK_FFT_METHODS_LEVELS_H
#define TK_FFT_METHODS_LEVELS_H

#include "fft/methods/methods.h"

/* The radices of a row, and how it lies in the work array. */
typedef struct tk_layout {
    tk_dft_spec spec;
    bool is_split;
    int64_t width;  /* of a point */
    int64_t lanes;  /* the points that a vector of factors serves */
    int64_t rows;   /* the head's butterflies */
    int64_t kept;   /* the outputs that each of those leaves */
    int64_t padded; /* the room for those outputs */
    int64_t gap; /* bytes after each leg of the last level, to keep them in different cache sets */
    int32_t count; /* of radices, of which the head's is the first */
    uint8_t radices[TK_MOST_PASSES];
} tk_layout;

static inline bool tk_is_odd_real(tk_dft_spec spec) {
    return spec.form == TK_REAL_ROWS && spec.length % 2;
}

/* The length of the complex transform that the levels take. */
static inline int64_t tk_points_of(tk_dft_spec spec) {
    return spec.form == TK_REAL_ROWS && spec.length % 2 == 0 ? spec.length / 2 : spec.length;
}

/* Returns a layout that has only its head so far. */
tk_layout tk_begin_layout(const tk_planner *planner, tk_dft_spec spec, int64_t head_radix,
                          bool is_split);

/* Appends the cheapest levels whose radices multiply to `product`. Returns what they cost for each
 * vector of the work array, or infinity if there are none that cost less than `bound`. */
double tk_add_levels(const tk_planner *planner, tk_layout *layout, int64_t product, double bound);

/* Returns what the head of a split layout costs for each vector. */
double tk_split_head_cost(const tk_planner *planner, const tk_layout *layout);

/* ---- Building ---- */

/* Decimation in time takes its inputs in digit-reversed order. Of the short transforms that the
 * levels from `first` to below `end` join, number j must lie at places[j]. Its lowest digit is its
 * leg in the last of those levels. So for radices 2 and 3, the places are 0, 2, 4, 1, 3 and 5. */
void tk_reverse_digits(const tk_layout *layout, int32_t first, int32_t end, int32_t *places);

/* The offsets of a head whose vectors have `lanes` butterflies. */
const int32_t *tk_new_head_offsets(tk_planner *planner, const tk_layout *layout, int64_t lanes);

/* The bin of a transform that is in lane 0 of a vector of the work array. */
int64_t tk_first_bin_of(const tk_layout *layout, int64_t vector);

/* Returns room for the head, then the levels, and then room for one more. Levels that cover up to
 * `merged_bytes` together each run over that much at once. */
tk_level *tk_new_levels(tk_planner *planner, const tk_layout *layout, int64_t merged_bytes);

#endif
