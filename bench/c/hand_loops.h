/* The loops that a C programmer would write in place of our kernels. They share no code with the
 * library, and are compiled twice with -O3 and -ffast-math. */
#ifndef BENCH_HAND_LOOPS_H
#define BENCH_HAND_LOOPS_H

#include <tensork.h>

typedef struct lerp_axis {
    int64_t length, out_stride;
    int64_t strides[3]; /* of x, y and w; 0 where one is broadcast */
} lerp_axis;

typedef struct lerp_nest {
    const float *in[3];
    float *out;
    int32_t rank;                     /* at least 2 */
    lerp_axis axes[TENSORK_MAX_RANK]; /* innermost first */
} lerp_nest;

enum { WIENER, ADAM, CROSS, AFFINE, CHAINS };
enum { A, B, C, D, E, CHAIN_ARRAYS };

typedef struct chain_arrays {
    float *of[CHAIN_ARRAYS];
    int64_t count;
} chain_arrays;

typedef struct hand_loops {
    void (*chains[CHAINS])(void *arrays);
    void (*broadcast_lerp)(void *nest);
} hand_loops;

/* Built for this CPU, and for any of its family. */
extern const hand_loops native_loops, generic_loops;

#endif
