/* The micro-kernels that fill a vector from several short axes at once. strided/lanes.h explains
 * them. They count in words of 4 bytes, so a real is one word or two. */
#ifndef TK_SIMD_MATH_LANES_H
#define TK_SIMD_MATH_LANES_H

#include "simd/simd.h"

enum { TK_MOST_WORDS = 16, TK_LANE_INPUTS = 3, TK_LANE_OUTPUT = TK_LANE_INPUTS, TK_LANE_OPERANDS };

/* How one operand's words lie in a vector that holds some *items*. */
typedef struct tk_lane_pattern {
    /* For an input, the word that each lane takes. Spare lanes repeat the first real, so they raise
     * no exception of their own. For the output, the lane that each word takes. */
    int32_t picks[TK_MOST_WORDS];
    uint32_t written;  /* of the output: a bit for each word that is no gap */
    int32_t item_span; /* the words from the first of an item to its last */
    int32_t item_step; /* the words from one item to the next */
    bool is_plain;     /* every lane has the word of its own number */
    ptrdiff_t step;    /* the bytes from one vector of a row to the next */
} tk_lane_pattern;

typedef struct tk_lane_layout {
    tk_lane_pattern patterns[TK_LANE_OPERANDS];
    int32_t items;      /* in a whole vector */
    int32_t item_words; /* the words that each item takes */
    uint32_t moving;    /* a bit for each input whose step is not 0 */
    bool has_gaps;      /* in the output */
    bool may_overrun; /* spare lanes can be stored, since the next vector of the row covers them */
    bool is_plain;    /* the output and every input that moves need no picking */
    bool is_in_place;
    bool prefetches;
    const int32_t (*row_starts)[TK_LANE_OPERANDS];
} tk_lane_layout;

typedef struct tk_lane_block {
    char *data[TK_LANE_OPERANDS];
    int64_t rows, vectors;
    int32_t last_items; /* in the last vector of each row */
    /* Whether each row has at least one whole vector's items, and every vector but the block's last
     * may be loaded and stored whole, where an operand moves. */
    bool may_be_loose;
    const double *scalars;
} tk_lane_block;

typedef void (*tk_lane_fn)(const tk_lane_layout *lanes, const tk_lane_block *block);

struct tk_lane_copy_kernel {
    tk_lane_fn run;
};

typedef struct tk_lane_kernels {
    tk_lane_fn lerp, axpby, mul, complex_mul; /* an ISA may have NULL for them */
} tk_lane_kernels;

const tk_lane_kernels *tk_lane_kernels_for(const tk_simd *simd, bool is_double);

#endif
