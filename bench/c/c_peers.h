/* Other C libraries of FFTs. Each is looked for at run time, so none is needed to build. */
#ifndef BENCH_C_PEERS_H
#define BENCH_C_PEERS_H

#include "harness.h"

/* An unscaled transform of dense arrays, over all axes but an optional first one of `rows`. */
typedef struct peer_problem {
    int32_t kind, rank;
    bool is_double, is_measured;
    int lengths[3];
    int64_t rows, points, bins;  /* the last two are for one row */
    int64_t in_bytes, out_bytes; /* of one row */
    char *in, *out;
} peer_problem;

typedef struct peer_plan {
    const peer_problem *problem;
    void (*run)(void *plan);
    foreign_fn execute;
    void *handle, *blocks[2]; /* the blocks are freed with the plan */
} peer_plan;

typedef struct c_peer {
    const char *name;
    bool (*load)(bool only_avx2);
    bool (*plan)(peer_plan *plan); /* false if the library has no such transform */
    void (*destroy)(peer_plan *plan);
} c_peer;

enum { C_PEERS = 3 };
extern const c_peer c_peers[C_PEERS];

/* The choice of ISA holds for all of IPP's libraries. */
bool load_ipp(bool only_avx2);

#endif
