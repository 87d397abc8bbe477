/* What one process does along a route: local transforms, local copies and exchanges, among the two
 * operands and two blocks of scratch. They become the actions of the call's plan. Only preparing
 * can fail, unless MPI does. */
#ifndef TK_MPI_STEPS_H
#define TK_MPI_STEPS_H

#include "fft/services.h"
#include "mpi/exchange.h"
#include "mpi/route.h"

/* The actions take each of these as an operand. A repeat of one round encloses them all, and gives
 * the blocks of scratch their places once their sizes are known. */
typedef enum tk_store {
    TK_IN,
    TK_OUT,
    TK_FIRST_SCRATCH,
    TK_SECOND_SCRATCH,
    TK_CHUNK,
    TK_STORES,
    /* Within a loop over chunks: */
    TK_CHUNK_SOURCE = TK_STORES, /* the part of the old block that this chunk is made from */
    TK_CHUNK_START               /* no address, but that part's index along the chunks' axis */
} tk_store;

static inline tk_location tk_start_of(tk_store store) {
    return tk_operand((int32_t)store);
}

/* This process's block, at some point on the way. */
typedef struct tk_local_block {
    tk_store store;
    tensork_dtype dtype;
    int32_t rank;
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
} tk_local_block;

static inline tk_array tk_array_at(const tk_local_block *block, tk_location first) {
    return (tk_array){first, block->dims, block->strides, block->rank, block->dtype};
}

typedef struct tk_exchange_step {
    struct tk_exchange_step *previous;
    tk_exchange exchange;
    tk_local_block dst;
    tk_store packed;
} tk_exchange_step;

/* `problem` is NULL for a redistribution. *exchanges starts as NULL, and gets the last of them.
 * Free those even if this fails. */
tensork_status tk_add_steps(tk_call *call, const tk_mpi_group *group, const tk_fft_problem *problem,
                            const tk_stop *in, const tk_stop *out, tk_exchange_step **exchanges);
void tk_free_exchanges(tk_exchange_step *last);

/* ---- actions.c ---- */

tensork_status tk_add_packing(tk_call *call, const tk_exchange_step *step,
                              const tk_local_block *block);
/* `part` is a chunk of the old block along `axis`. */
tensork_status tk_add_chunk_packing(tk_call *call, const tk_exchange_step *step,
                                    const tk_local_block *part, int32_t axis);
tensork_status tk_add_sending(tk_call *call, const tk_exchange_step *step);

#endif
