/* The micro-kernels that fill a vector from several short axes at once. strided/lanes/lanes.h
 * explains them. They count in words of 4 bytes, so a real is one word or two. */
#ifndef TK_SIMD_MATH_LANES_H
#define TK_SIMD_MATH_LANES_H

#include "simd/simd.h"

enum { TK_WORD_BYTES = 4, TK_MOST_WORDS = 16 };
enum { TK_LANE_INPUTS = 3, TK_LANE_OUTPUT = TK_LANE_INPUTS, TK_LANE_OPERANDS };

/* How one operand's words lie in a vector that holds some *items*. */
typedef struct tk_lane_pattern {
    /* The word that each lane takes. Spare lanes repeat the first element, so they raise no
     * exception of their own. */
    int32_t picks[TK_MOST_WORDS];
    int32_t item_span; /* the words from the first of an item to its last */
    int32_t item_step; /* the words from one item to the next */
    int32_t span;      /* the words from the first of a whole vector's items to their last */
    bool is_plain;     /* every lane has the word of its own number */
    ptrdiff_t step;    /* the bytes from one vector of a row to the next */
} tk_lane_pattern;

static inline int32_t tk_span_of_items(const tk_lane_pattern *pattern, int32_t items) {
    return pattern->item_span + (items - 1) * pattern->item_step;
}

typedef struct tk_lane_layout {
    tk_lane_pattern patterns[TK_LANE_OPERANDS];
    int32_t items;      /* in a whole vector */
    int32_t item_words; /* the lanes that each item takes */
    uint32_t moving;    /* a bit for each input whose step is not 0 */
    uint32_t written;   /* a bit for each lane that belongs to the output */
    bool has_gaps;      /* some lanes between those do not */
    bool may_overrun; /* spare lanes can be stored, since the next vector of the row covers them */
    bool is_plain;    /* the output and every input that moves need no picking */
    bool is_in_place;
    /* Inputs that come from memory are prefetched, and their blocks may have backlogs. */
    bool is_far;
    const int32_t (*row_starts)[TK_LANE_OPERANDS];
} tk_lane_layout;

typedef struct tk_lane_shape {
    int64_t rows, vectors;
    int32_t last_items; /* in the last vector of each row */
    /* Whether that vector can slide back until it is whole, and so do some items twice. Where the
     * quick loop overruns, each vector's spare lanes must also be covered by the next. */
    bool may_slide;
    /* The bytes by which that vector moves in each operand when it slides, so at most 0. */
    ptrdiff_t slides[TK_LANE_OPERANDS];
    /* This many of a row's first vectors can be loaded whole. The others need slower loads,
     * which stay inside the row. */
    int64_t whole_vectors;
    int64_t output_bytes; /* if the output is dense */
} tk_lane_shape;

/* Whole cache lines that an earlier block left in a buffer, for the kernel to stream out. */
typedef struct tk_lane_backlog {
    char *dst_end;
    const char *src_end;
    int64_t next; /* the offset from both ends of the first byte that is left, so at most 0 */
} tk_lane_backlog;

typedef struct tk_lane_block {
    const tk_lane_shape *shape;
    char *data[TK_LANE_OPERANDS];
    const double *scalars;
    tk_lane_backlog backlog;
    /* The output's vectors are all whole and aligned, and should go straight to memory. The caller
     * fences afterwards. Only AVX2's kernels are asked to do this. */
    bool streams;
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
