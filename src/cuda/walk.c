#include "cuda/walk.h"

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
    added->reciprocal = tk_reciprocal_of(axis->length);
    memcpy(added->step, axis->step, sizeof added->step);
    walk->threads *= axis->length;
}

void tk_walk_cut(tk_walk *walk, int32_t first_axis, int32_t items, int64_t unit) {
    walk->cut_axis = first_axis;
    /* Cutting an outer axis leaves the runs whole, and a long one wastes few items. */
    for (int32_t axis = first_axis; axis < walk->rank; axis++)
        if (walk->axes[axis].length >= tk_min(4 * items, walk->axes[walk->cut_axis].length))
            walk->cut_axis = axis;
    tk_walk_axis *cut = &walk->axes[walk->cut_axis];
    walk->uncut_length = cut->length;
    cut->length = tk_ceil_div(cut->length, items);
    if (walk->cut_axis == first_axis)
        cut->length = tk_min(tk_ceil_div(cut->length, unit) * unit, walk->uncut_length);
    cut->reciprocal = tk_reciprocal_of(cut->length);
    walk->threads = walk->threads / walk->uncut_length * cut->length;
}

void tk_walk_over(tk_walk *walk, const tk_nest *nest, int32_t items) {
    tk_walk_start(walk);
    for (int32_t axis = 0; axis < nest->rank; axis++)
        tk_walk_append(walk, &nest->axes[axis]);
    if (walk->rank == 0)
        tk_walk_append(walk, &(tk_axis){.length = 1});
    tk_walk_cut(walk, 0, items, TK_WARP);
}
