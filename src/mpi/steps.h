/* What one process does along a route: local transforms, local copies and exchanges, among the two
 * operands and two blocks of scratch. Only preparing can fail, unless MPI does. */
#ifndef TK_MPI_STEPS_H
#define TK_MPI_STEPS_H

#include "fft/services.h"
#include "mpi/exchange.h"
#include "mpi/route.h"

typedef enum tk_store {
    TK_IN,
    TK_OUT,
    TK_FIRST_SCRATCH,
    TK_SECOND_SCRATCH,
    TK_CHUNK,
    TK_STORES
} tk_store;

/* This process's block, at some point on the way. */
typedef struct tk_held_block {
    tk_store store;
    tensork_dtype dtype;
    int32_t rank;
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
} tk_held_block;

static inline tk_array tk_array_at(const tk_held_block *block, tk_location first) {
    return (tk_array){first, block->dims, block->strides, block->rank, block->dtype};
}

/* A transform on the way to an exchange. Each chunk is packed while it is still in the cache. */
typedef struct tk_chunking {
    int32_t axis;
    tk_held_block result;        /* of a whole chunk */
    const tk_action *actions[2]; /* the second is for a shorter last chunk */
} tk_chunking;

typedef struct tk_mpi_step {
    enum { TK_STEP_COPY, TK_STEP_TRANSFORM, TK_STEP_EXCHANGE } kind;
    tk_held_block blocks[2];  /* by TK_DST and TK_SRC */
    const tk_action *actions; /* of a transform, from operand TK_IN to operand TK_OUT */
    tk_chunking chunks;       /* of an exchange, if it has actions */
    tk_store packed;
    tk_exchange exchange;
} tk_mpi_step;

typedef struct tk_mpi_steps {
    tk_mpi_step *steps;
    int32_t count;
    tk_location stores[TK_STORES];
} tk_mpi_steps;

/* `problem` is NULL for a redistribution. Start from zeros, and free it even if this fails. */
tensork_status tk_prepare_steps(tk_mpi_steps *result, tk_call *call, const tk_group *group,
                                const tk_fft_problem *problem, const tk_stop *in,
                                const tk_stop *out);
void tk_free_steps(tk_mpi_steps *steps);

/* In run.c. The actions of the call's own plan go first. */
tensork_status tk_run_steps(const tk_mpi_steps *steps, const tk_call *call);

#endif
