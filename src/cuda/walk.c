#include "cuda/walk.h"

enum { WARP = 32 };

tk_port tk_port_for(tensork_dtype dtype) {
    return (tk_port){.part = tk_part_dtype(dtype),
                     .width = (int32_t)tk_alignment(dtype),
                     .is_complex = tk_is_complex(dtype),
                     .is_signed = tk_kind_of(dtype) == TK_SIGNED};
}

void tk_nest_of_two(tk_nest *nest, const tk_array *dst, const tk_array *src) {
    tk_core()->nest_init(nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_core()->nest_simplify(nest, TK_DST);
}

void tk_walk_start(tk_walk *walk) {
    *walk = (tk_walk){.threads = 1};
}

void tk_walk_append(tk_walk *walk, const tk_axis *axis) {
    tk_walk_axis *added = &walk->axes[walk->rank++];
    added->length = axis->length;
    memcpy(added->step, axis->step, sizeof added->step);
    walk->threads *= axis->length;
}

void tk_walk_over(tk_walk *walk, const tk_nest *nest, int32_t items) {
    tk_walk_start(walk);
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        tk_walk_append(walk, &nest->axes[axis]);
        /* Cutting an outer axis leaves the runs whole, and a long one wastes few items. */
        if (nest->axes[axis].length >= tk_min(4 * items, walk->axes[walk->cut_axis].length))
            walk->cut_axis = axis;
    }
    if (walk->rank == 0)
        tk_walk_append(walk, &(tk_axis){.length = 1});
    tk_walk_axis *cut = &walk->axes[walk->cut_axis];
    walk->uncut_length = cut->length;
    const int64_t span = tk_ceil_div(cut->length, items);
    /* Spans of the innermost axis are all as aligned as the first. */
    cut->length = walk->cut_axis == 0 ? tk_min(tk_ceil_div(span, WARP) * WARP, cut->length) : span;
    walk->threads = walk->threads / walk->uncut_length * cut->length;
}
