/* Choosing the fast path of kernels/words_tmpl.c. */
#ifndef TK_CUDA_WORDS_H
#define TK_CUDA_WORDS_H

#include "cuda/walk.h"

/* Recasts a nest of elements as one of words, and fills in what the job says of them. `moved` has
 * the device's arrays by port, and NULL for any that the kernel does not load or store.
 * Returns false, with nothing changed, if they do not suit. */
bool tk_recast_as_words(const tk_call *call, const tk_loop *loop, const tk_array *const *moved,
                        tk_nest *nest, tk_loop_job *job);

#endif
