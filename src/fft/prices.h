/* What the planner knows about CPUs. A method counts the kinds of work that it would do, and each
 * ISA has a table of what one unit of each kind costs, in cycles. So a method holds no measured
 * number, and retuning changes only prices.c. docs/architecture.md says how to do that. */
#ifndef TK_FFT_PRICES_H
#define TK_FFT_PRICES_H

#include "os/common.h"

#include <tensork/context.h>

typedef enum tk_work {
    /* Work that does not grow with the length. */
    TK_JOB,         /* starting a method that is more than one kernel */
    TK_INNER_JOB,   /* handing lines to the DFT that a method stands on */
    TK_COLUMN_CALL, /* calling a micro-kernel for columns, shared by their vectors */
    TK_LEVEL_CALL,  /* running one level of a row */
    TK_REAL_ENDS,   /* DC, Nyquist and the last vector of a real row */
    TK_SHORT_ENDS,  /* the set-up and the stores of a matrix, or of a short folded line */
    TK_FOLDED_ENDS, /* bin 0 and the set-up of any other folded transform */

    /* One arithmetic instruction or shuffle of a butterfly, by the loop that it is in. */
    TK_LONE_OPERATION,
    TK_REGISTER_OPERATION,
    TK_LEVEL_OPERATION,
    TK_SPLIT_OPERATION,
    TK_COLUMN_OPERATION,
    TK_BUTTERFLY_TURN, /* one turn of a loop over butterflies */
    TK_SPILL,          /* a vector of a butterfly that finds no register */
    TK_COLLISION,      /* a leg of a large radix, whose legs crowd into a few cache sets */
    TK_FULL_COLLISION, /* on top of that, if all the legs share one cache set */

    /* Sums by the definition. */
    TK_MATRIX_TERM,   /* multiplying and adding a vector of a matrix */
    TK_MATRIX_ROW,    /* loading what a row of that matrix is multiplied by */
    TK_FOLDED_TERM,   /* multiplying and adding a vector of a folded table */
    TK_FOLDED_ROW,    /* loading what a row of that table is multiplied by */
    TK_FOLDED_VECTOR, /* folding a vector of points, and unfolding one of bins */
    TK_LARGE_TERM,    /* multiplying and adding, in a butterfly that is not unrolled */
    TK_LARGE_LEG,     /* a leg of such a butterfly */

    /* Taking one vector through a step, apart from any butterfly. */
    TK_LONE_POINT, /* a point of a single butterfly, which has a vector to itself */
    TK_REGISTER_VECTOR,
    TK_HEAD_VECTOR,
    TK_LEVEL_VECTOR,
    TK_PADDED_VECTOR, /* further, if a last level drops padding */
    TK_SPLIT_HEAD_VECTOR,
    TK_SPLIT_VECTOR,
    TK_FACTORED_VECTOR, /* further, for a twiddle factor that is a product of two */
    TK_TILE_VECTOR,     /* further, for a head that reads short runs, and leaves blocks */
    TK_COLUMN_VECTOR,
    TK_REAL_COLUMN_VECTOR,
    TK_SHUFFLE,       /* one round of a transposition in registers */
    TK_TRANSPOSITION, /* between rows and columns, apart from those rounds */
    TK_UNTANGLING,
    TK_REGISTER_UNTANGLING,
    TK_SPLIT_UNTANGLING,
    TK_MIRRORING,      /* putting the bins of an odd real line in their places */
    TK_SWEEP,          /* a plain step, such as a product with a table */
    TK_TWIST,          /* the twiddle factors between the two halves of the four-step algorithm */
    TK_STRIDED_VECTOR, /* further, if that algorithm fetches its columns from beyond the first-level
                          cache */
    TK_POINT,          /* not a vector: moving one point by itself */

    /* What a cache line costs more, for each level of cache that lacks it. */
    TK_FIRST_LEVEL_MISS,
    TK_SECOND_LEVEL_MISS,
    TK_LAST_LEVEL_MISS,

    /* One point in one halving of FFTW's estimated plans. They are quickest for powers of two,
     * where the unit is a point of 8 bytes, and use no vectors where few twos are left. */
    TK_FFTW_QUICK_POINT,
    TK_FFTW_VECTOR_POINT,
    TK_FFTW_SCALAR_POINT,

    TK_KINDS_OF_WORK
} tk_work;

/* The sizes up to which work stays in each level of a usual cache. */
enum {
    TK_FIRST_LEVEL_BYTES = 32 * TK_KIB,
    TK_SECOND_LEVEL_BYTES = 640 * TK_KIB,
    TK_LAST_LEVEL_BYTES = 16 * TK_MIB
};

typedef struct tk_prices {
    int registers; /* for vectors */
    double cycles[TK_KINDS_OF_WORK];
} tk_prices;

enum { TK_PRICED_ISAS = TENSORK_ISA_AVX512 + 1 };

/* Indexed by TENSORK_ISA_*. */
extern const tk_prices tk_prices_by_isa[TK_PRICED_ISAS];

#endif
