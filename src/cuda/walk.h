/* From the host's descriptions of operands to the kernels'. */
#ifndef TK_CUDA_WALK_H
#define TK_CUDA_WALK_H

#include "cuda/launch.h"

/* With no address. */
tk_port tk_port_for(tensork_dtype dtype);

/* A nest of dst and src, which follows dst through memory. */
void tk_nest_of_two(tk_nest *nest, const tk_array *dst, const tk_array *src);

void tk_walk_start(tk_walk *walk);
void tk_walk_append(tk_walk *walk, const tk_axis *axis);

/* The whole nest, with up to `items` elements for each thread. */
void tk_walk_over(tk_walk *walk, const tk_nest *nest, int32_t items);

#endif
