/* Redistributes a tensor in one MPI_Alltoallw. Two processes whose blocks do not meet exchange
 * nothing.
 *
 * MPI is fastest when a message is one run at both ends. So the sender packs, which it can do a
 * part at a time while that is in the cache. The receiver describes each message where it belongs.
 */
#ifndef TK_MPI_EXCHANGE_H
#define TK_MPI_EXCHANGE_H

#include "mpi/layout.h"

/* What this process sends to one peer, or keeps. */
typedef struct tk_piece {
    tk_mpi_box box;
    int64_t strides[TENSORK_MAX_RANK];
    int64_t offset; /* in the packed bytes, or -1 if it goes straight to the new block */
    bool is_own;
} tk_piece;

typedef struct tk_exchange {
    /* The caller fills in these. */
    tk_mpi_group group;
    int32_t order[TENSORK_MAX_RANK]; /* of a message's axes, outermost first, alike everywhere */
    bool packs_own_piece;            /* as it must if the new block overlaps the old */

    tk_mpi_box blocks[2]; /* these pairs are indexed by TK_DST and TK_SRC */
    int *counts[2], *zeros;
    MPI_Datatype *types[2];
    tk_piece *pieces;
    int64_t piece_count, packed_bytes;
} tk_exchange;

/* Whether MPI can walk an array quickly: its last axis is a run. */
bool tk_suits_messages(const tk_array *array);

/* Dense strides in the order of the messages. */
void tk_message_strides(const tk_exchange *exchange, int32_t rank, const int64_t *dims,
                        int64_t *strides);

/* `dst` is the new block, whose address is not used yet. Free it even if this fails. */
tensork_status tk_prepare_exchange(tk_call *call, tk_exchange *exchange, const tk_shape *shape,
                                   const tk_layout *const layouts[2], const tk_array *dst);

/* The copy that packs a piece's share of `part`, which is the old block from index `start` on along
 * `axis`. It points into itself. */
typedef struct tk_packing {
    tk_mpi_box shared;
    tk_array to, from;
} tk_packing;

/* Returns false if the piece has no share. */
bool tk_find_packing(const tk_exchange *exchange, const tk_piece *piece, const tk_array *part,
                     int32_t axis, int64_t start, tk_location packed, const tk_array *dst,
                     tk_packing *packing);

tensork_status tk_run_exchange(const tk_machine *machine, const char *function,
                               const tk_exchange *exchange, char *packed, const tk_array *dst);
void tk_free_exchange(tk_exchange *exchange);

#endif
