/* libtensork: tensor kernels on your own memory. Include this header; those under tensork/ are the
 * reference, one topic each.
 *
 * The five rules
 *
 * 1. Tensors are values. A constructor or view that fails returns a tensor whose `status` holds the
 *    reason. Any call that receives it returns the same status first and keeps the last error
 *    message, so check once, at the end of a chain.
 * 2. Release each owner (TENSORK_OWNER) once, and do not assign over it. Views and wrapped memory
 *    are not owners, and releasing them does no harm.
 * 3. You supply every output, with any strides. Inputs may overlap outputs: the result is as if all
 *    inputs had been read first. An output must not overlap itself or another output. Slices,
 *    transposes, reshapes, diagonals and disjoint windows of a dense array always qualify; other
 *    interleaved strides, and outputs whose address ranges meet, may get TENSORK_ERR_OVERLAP.
 * 4. On any failure but TENSORK_ERR_DEVICE, no element has been written. The library does not
 *    print, abort or exit. FFTW and OpenBLAS allocate outside its allocator, and abort or hang
 *    when they run out.
 * 5. One thread uses a context at a time; a second gets TENSORK_ERR_BUSY. A NULL context is the
 *    calling thread's default one.
 *
 * A negative axis counts from the end; an axis out of range or listed twice is
 * TENSORK_ERR_ARGUMENT. Tensors may have rank 0 or no elements.
 *
 * Gradients follow PyTorch and Paddle: for Jacobian J, Re<dout, J v> = Re<dx, v>. A gradient has
 * the shape of its input and is overwritten, not added to.
 */
#ifndef TENSORK_H
#define TENSORK_H

#include "tensork/arithmetic.h"
#include "tensork/base.h"
#include "tensork/context.h"
#include "tensork/copy.h"
#include "tensork/dsp.h"
#include "tensork/dtype.h"
#include "tensork/fft.h"
#include "tensork/functions.h"
#include "tensork/gpu.h"
#include "tensork/interchange.h"
#include "tensork/matmul.h"
#include "tensork/plan.h"
#include "tensork/tensor.h"
#include "tensork/view.h"

#endif
