/* Plans. A plan is a sequence of calls that has been checked and worked out, and can then run on
 * any arrays of the same layouts. It never changes, so many threads may run it at once.
 *
 * A plan keeps the ISA, thread count, scheduler and allocator that its context had, and always uses
 * the built-in FFT engine. It outlives the context, and neither the cache's bounds nor
 * tensork_context_trim affect it. A device's context makes none: that is ERR_UNSUPPORTED. */
#ifndef TENSORK_PLAN_H
#define TENSORK_PLAN_H

#include "fft.h"

TENSORK_BEGIN_DECLS

typedef struct tensork_plan tensork_plan;

/* ---- Recording ----
 *
 *     tensork_record_begin(ctx);
 *     tensork_tensor bins = tensork_temporary(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(257));
 *     tensork_fft_r2c(ctx, &in, NULL, &bins);
 *     tensork_mul(ctx, &bins, &filter, &bins);
 *     tensork_fft_c2r(ctx, &bins, NULL, &out);
 *     if (tensork_record_end(ctx, 2, (const tensork_tensor *[]){&in, &out}, &plan))
 *         puts(tensork_last_error());
 *
 * Each run of the plan makes those calls in turn, on what their operands hold then. Copies and
 * elementwise calls give the same bits as ordinary calls on the same ISA, except that one NaN may
 * stand for another. The other kernels keep their stated accuracy. Numbers and options are recorded
 * by value: put a gain that changes between runs in a tensor of rank 0. */

/* From now until tensork_record_end, a kernel that is called on ctx is only checked and noted. It
 * touches no element, and returns the status that it would otherwise return. Only the indices of
 * tensork_take and its gradient are not checked until a run.
 *
 * Views, tensork_wrap, _empty, _zeros and _npy_load still work at once. These are ERR_UNSUPPORTED:
 * tensork_dot, _clone and _npy_save, which must read elements at once; distributed kernels; the
 * plan constructors below; changes to the context; and a second tensork_record_begin. Destroying
 * the context drops the recording. */
TENSORK_API tensork_status tensork_record_begin(tensork_context *ctx);

/* A row-major tensor that exists only during each run, in its scratch, and starts the run with
 * unspecified values. Temporaries whose lives do not meet share memory.
 *
 * It has no memory now, so tensork_data gives NULL. It owns nothing, and releasing it is harmless.
 * You may take views of it, ask for its shape, and set its offset, rank, dims and strides. Its
 * flags and reserved fields are private. Only the kernels of this recording may use its elements.
 * Any other use is ERR_ARGUMENT, and so is this call when ctx is not recording. */
TENSORK_API tensork_tensor tensork_temporary(tensork_context *ctx, tensork_dtype dtype,
                                             int32_t rank, const int64_t *dims);

/* Ends the recording, even if it fails; *result is then NULL. If any call on ctx has failed since
 * tensork_record_begin, this repeats the first such status and its message, so one check is enough.
 * It is ERR_ARGUMENT if ctx is not recording. A recording of no calls gives a plan that does
 * nothing.
 *
 * `arrays` lists the tensors whose addresses each run supplies. More than 16 is ERR_LIMIT, and a
 * temporary is ERR_ARGUMENT. An operand moves with the first of them whose address range contains
 * its own, as a view does. One that meets such a range but lies within none is ERR_OVERLAP.
 *
 * Every other operand stays where it is. The plan keeps its storage alive if it has a holder, and
 * wrapped memory must outlive the last run. If the plan writes such an operand, only one thread may
 * run it at a time. */
TENSORK_API tensork_status tensork_record_end(tensork_context *ctx, int32_t narrays,
                                              const tensork_tensor *const *arrays,
                                              tensork_plan **result);

/* ---- Plans of one call ----
 *
 * Each constructor records its kernel, with the input and the output as the plan's two arrays. It
 * fails as the kernel would, with *result set to NULL. */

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

/* ---- Using a plan ---- */

/* The bytes that one run needs. It is often 0. */
TENSORK_API size_t tensork_plan_scratch_size(const tensork_plan *plan);

/* `arrays` has the address of element (0, ..., 0) of each of the plan's arrays, as from
 * tensork_data. A NULL plan, a count other than the plan's, or NULL for an array with elements, is
 * ERR_ARGUMENT. An address needs only the alignment of the dtypes that lie in its array, or it is
 * ERR_LAYOUT.
 *
 * Take two arrays, of which the plan writes at least one. If their address ranges met when it was
 * made, they must lie at the same distance again. If not, they must not meet. Nor may an array meet
 * an operand that stays where it is, if either is written. Anything else is ERR_OVERLAP.
 *
 * Those refusals come before anything is written. A bad index in tensork_take is ERR_ARGUMENT, and
 * ends the run after the calls before it have had their effect. Write counts never change.
 *
 * Each run under way needs scratch of its own, aligned to 64 bytes. With it, a plan for one thread
 * allocates nothing, takes no lock and makes no system call, even the first time, unless it has a
 * matmul. NULL borrows the scratch of the calling thread's default context, which may have to grow.
 */
TENSORK_API tensork_status tensork_plan_run_arrays(const tensork_plan *plan, int32_t narrays,
                                                   void *const *arrays, void *scratch);

/* The same for a plan of two arrays, however it was made. */
TENSORK_API tensork_status tensork_plan_run(const tensork_plan *plan, const void *x, void *out,
                                            void *scratch);

/* Describes the plan for a person, with a line for each step and its method. It returns and
 * truncates as tensork_format does. The wording may change between releases. */
TENSORK_API size_t tensork_plan_format(const tensork_plan *plan, char *buffer, size_t size);

/* Accepts NULL. Any thread may call it, once no run is under way. */
TENSORK_API void tensork_plan_destroy(tensork_plan *plan);

TENSORK_END_DECLS

#endif
