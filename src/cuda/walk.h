/* From the host's descriptions of operands to the kernels'. */
#ifndef TK_CUDA_WALK_H
#define TK_CUDA_WALK_H

#include "cuda/launch.h"

enum { TK_WARP = 32, TK_SECTOR_BYTES = 32 }; /* a sector is the least that memory moves */

/* With no address. */
tk_port tk_port_for(tensork_dtype dtype);

/* A nest of dst and src, which follows dst through memory. */
void tk_nest_of_two(tk_nest *nest, const tk_array *dst, const tk_array *src);

void tk_walk_start(tk_walk *walk);
void tk_walk_append(tk_walk *walk, const tk_axis *axis);

/* Gives each thread up to `items` indices of one axis, from `first_axis` on. The spans of that
 * first one are multiples of `unit`, so that they are all aligned alike. */
void tk_walk_cut(tk_walk *walk, int32_t first_axis, int32_t items, int64_t unit);

/* The whole nest, with up to `items` elements for each thread. */
void tk_walk_over(tk_walk *walk, const tk_nest *nest, int32_t items);

#endif
