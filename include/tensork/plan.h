/* Prepared calls. A plan is one call that has been checked and worked out, and can then run on any
 * arrays of the same layouts. It never changes, so many threads may run it at once. */
#ifndef TENSORK_PLAN_H
#define TENSORK_PLAN_H

#include "fft.h"

TENSORK_BEGIN_DECLS

typedef struct tensork_plan tensork_plan;

/* Each constructor takes the arguments of its kernel, and fails as that would, with *result set to
 * NULL. It touches no element. A device's context is ERR_UNSUPPORTED.
 *
 * The plan keeps the ISA, thread count, scheduler and allocator that the context has now, and
 * always uses the built-in FFT engine. It outlives the context, and neither the cache's bounds nor
 * tensork_context_trim affect it. */

/* kind is TENSORK_FFT_C2C, _R2C or _C2R. For a gradient too, it names the forward call. */
TENSORK_API tensork_status tensork_fft_plan(tensork_context *ctx, int32_t kind,
                                            const tensork_tensor *x, const tensork_fft_opts *opts,
                                            const tensork_tensor *out, tensork_plan **result);
TENSORK_API tensork_status tensork_fft_grad_plan(tensork_context *ctx, int32_t kind,
                                                 const tensork_tensor *dout,
                                                 const tensork_fft_opts *opts,
                                                 const tensork_tensor *dx, tensork_plan **result);
TENSORK_API tensork_status tensork_dct_plan(tensork_context *ctx, int32_t type,
                                            const tensork_tensor *x, const tensork_fft_opts *opts,
                                            const tensork_tensor *out, tensork_plan **result);
/* Given a view, it is a transpose or any other change of layout or dtype. */
TENSORK_API tensork_status tensork_copy_plan(tensork_context *ctx, const tensork_tensor *x,
                                             const tensork_tensor *out, tensork_plan **result);

/* The bytes that one run needs. It is often 0. */
TENSORK_API size_t tensork_plan_scratch_size(const tensork_plan *plan);

/* x and out are the addresses of element (0, ..., 0), as from tensork_data. They need only the
 * alignment of their dtypes, or it is ERR_LAYOUT. If the address ranges of the planned tensors met,
 * out must lie at the same distance from x as it did then. If they did not, these must not meet.
 * Anything else is ERR_OVERLAP. A NULL plan, or NULL for an array with elements, is ERR_ARGUMENT.
 * Write counts do not change.
 *
 * Each run under way needs scratch of its own, aligned to 64 bytes. With it, a plan for one thread
 * allocates nothing, takes no lock and makes no system call, even the first time. NULL borrows the
 * scratch of the calling thread's default context, which may have to grow. */
TENSORK_API tensork_status tensork_plan_run(const tensork_plan *plan, const void *x, void *out,
                                            void *scratch);

/* Describes the plan for a person: its passes, with the method and factors of each. It returns and
 * truncates as tensork_format does. The wording may change between releases. */
TENSORK_API size_t tensork_plan_format(const tensork_plan *plan, char *buffer, size_t size);

/* Accepts NULL. Any thread may call it, once no run is under way. */
TENSORK_API void tensork_plan_destroy(tensork_plan *plan);

TENSORK_END_DECLS

#endif
