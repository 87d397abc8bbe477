/* src/cuda/kernels/dialect.h in C, for the simulated driver. */
#ifndef TESTS_SIMULATOR_DIALECT_H
#define TESTS_SIMULATOR_DIALECT_H

#include "simulator.h"

#include <tgmath.h>

#define DEFINE_KERNEL(name, type)                                                                  \
    static void name##_body(type job);                                                             \
    static void name##_entry(const void *job) {                                                    \
        name##_body(*(const type *)job);                                                           \
    }                                                                                              \
    const sim_kernel name = {#name, name##_entry, sizeof(type)};                                   \
    static void name##_body(const type job)

#define THREAD sim_thread
#define BLOCK sim_block
#define LOAD(type, address)                                                                        \
    (*(const type *)sim_access(address, sizeof(type), _Alignof(type), false))
#define STORE(type, address, value)                                                                \
    (*(type *)sim_access(address, sizeof(type), _Alignof(type), true) = (value))
#define SHARED(name, bytes) char *const name = sim_shared(bytes)
#define BARRIER() sim_barrier(__LINE__)
#define NEVER_UNROLL
#define FROM_FLOAT16(bits) tk_float16_to_float(bits)
#define TO_FLOAT16(value) tk_float_to_float16(value)

#endif
