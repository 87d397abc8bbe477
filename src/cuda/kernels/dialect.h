/* What CUDA adds to C. Kernels keep to the C that is also C++, and reach memory and their own
 * position only through these, so that the tests can compile them for a simulated driver. */
#ifndef TK_CUDA_KERNELS_DIALECT_H
#define TK_CUDA_KERNELS_DIALECT_H

#include <cuda_fp16.h>
#include <math.h>

/* The job stays in constant memory, where indexing it needs no copy. Asking for only two blocks on
 * each multiprocessor keeps the assembler from spilling registers to fit more. */
#define DEFINE_KERNEL(name, type)                                                                  \
    extern "C" __global__ void __launch_bounds__(TK_BLOCK_THREADS, 2)                              \
        name(const __grid_constant__ type job)

#define THREAD ((int32_t)threadIdx.x)
#define BLOCK ((int64_t)blockIdx.x)
#define LOAD(type, address) (*(const type *)(address))
#define STORE(type, address, value) (*(type *)(address) = (value))
#define SHARED(name, bytes) __shared__ __align__(16) char name[bytes]
#define BARRIER() __syncthreads()
#define NEVER_UNROLL _Pragma("unroll 1")

/* These give what simd/copy/half.h does, apart from a NaN's payload and sign. */
#define FROM_FLOAT16(bits) __half2float(__ushort_as_half(bits))
#define TO_FLOAT16(value) __half_as_ushort(__float2half_rn(value))

#endif
