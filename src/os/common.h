/* Compiler attributes and integer helpers that every layer uses. */
#ifndef TK_OS_COMMON_H
#define TK_OS_COMMON_H

#include "os/compiler.h"

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Instrumented code that is also inlined and unrolled by force takes very long to compile. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TK_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define TK_SANITIZED 1
#endif
#endif

/* For functions whose constant arguments must reach the loops inside them, and for those that a
 * device compiles too. */
#ifdef __CUDACC__
#define TK_INLINE static __host__ __device__ __forceinline__
#define restrict __restrict__
#elif defined(TK_SANITIZED)
#define TK_INLINE static inline
#else
#define TK_INLINE static inline __attribute__((always_inline))
#endif
/* For a long or rare case, of which each caller would otherwise have a copy. */
#ifdef __CUDACC__
#define TK_OUT_OF_LINE TK_INLINE
#else
#define TK_OUT_OF_LINE static __attribute__((noinline, unused))
#endif
/* To MinGW's gcc, plain printf means Microsoft's old one, which we do not use. */
#if defined(__MINGW32__) && !defined(__clang__)
#define TK_PRINTF(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#else
#define TK_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#endif
/* As >, but NaN raises no flag. A GPU has none. */
#ifdef __CUDACC__
#define TK_IS_GREATER(a, b) ((a) > (b))
#else
#define TK_IS_GREATER __builtin_isgreater
#endif
#define TK_COLD __attribute__((cold, noinline))
/* For loops over an array of vectors, which stays in registers only if they are unrolled. Given a
 * count, clang would unroll before inlining has made the loop's length a constant. */
#if defined(__CUDACC__)
#define TK_UNROLL _Pragma("unroll")
#elif defined(TK_SANITIZED)
#define TK_UNROLL
#elif defined(__clang__)
#define TK_UNROLL _Pragma("clang loop unroll(full)")
#else
#define TK_UNROLL _Pragma("GCC unroll 32")
#endif
/* Makes the compiler forget what it knows of integers or pointers. It costs no instruction. */
#define TK_HIDE_VALUES(a, b) __asm__("" : "+r"(a), "+r"(b))
#define TK_HIDE_VALUE(a) __asm__("" : "+r"(a))
/* The same for a vector, on the CPUs that have exception flags and vector registers of ours. */
#if defined(__SSE2__) && !defined(TK_EMULATES_VECTORS)
#define TK_HIDE_VECTOR(v) __asm__ volatile("" : "+v"(v))
#elif defined(__aarch64__)
#define TK_HIDE_VECTOR(v) __asm__ volatile("" : "+w"(v))
#elif defined(__wasm__)
#define TK_HIDE_VECTOR(v) (void)(v) /* it has no flags */
#else
#define TK_HIDE_VECTOR(v) __asm__ volatile("" : "+m"(v))
#endif
/* For WebAssembly, clang 14 merges a load with the splat of its value, and may then move it past a
 * store to the same address. This keeps the two apart. */
#if defined(__wasm_simd128__) && __clang_major__ < 17
#define TK_KEEP_LOAD_IN_PLACE(scalar) TK_HIDE_VALUE(scalar)
#else
#define TK_KEEP_LOAD_IN_PLACE(scalar) (void)(scalar)
#endif
#define TK_UNROLL_BY_4 _Pragma("GCC unroll 4")

enum { TK_CACHE_LINE = 64, TK_PAGE = 4096, TK_KIB = 1024, TK_MIB = 1024 * 1024 };

/* No memory is this large. A size that stops rising here can still be added to without overflow. */
#define TK_IMPOSSIBLE_BYTES (INT64_C(1) << 60)

TK_INLINE int64_t tk_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

TK_INLINE int64_t tk_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t tk_clamp(int64_t value, int64_t low, int64_t high) {
    return tk_min(tk_max(value, low), high);
}

static inline int64_t tk_abs(int64_t a) {
    return a < 0 ? -a : a;
}

static inline int64_t tk_ceil_div(int64_t a, int64_t b) {
    assert(a >= 0 && b > 0);
    return a <= b ? a > 0 : (a - 1) / b + 1;
}

/* Cuts `length` into the fewest pieces of at most `most`, as evenly as can be, and returns the
 * length of the longest. So 10 in pieces of at most 8 gives 5. */
static inline int64_t tk_even_piece(int64_t length, int64_t most) {
    return tk_ceil_div(length, tk_ceil_div(length, most));
}

static inline int64_t tk_gcd(int64_t a, int64_t b) {
    return b == 0 ? a : tk_gcd(b, a % b);
}

/* Size arithmetic that sticks at INT64_MAX, which no allocation can satisfy. */
static inline int64_t tk_size_mul(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t tk_size_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t tk_aligned_size(int64_t bytes) {
    return tk_size_add(bytes, TK_CACHE_LINE - 1) & -(int64_t)TK_CACHE_LINE;
}

/* Lays out one more array, on a cache line, in memory whose size so far is *total. Returns its
 * offset. */
static inline int64_t tk_append_bytes(int64_t *total, int64_t bytes) {
    const int64_t offset = *total;
    *total = tk_size_add(offset, tk_aligned_size(bytes));
    return offset;
}

static inline int64_t tk_misalignment(const void *address) {
    return (int64_t)((uintptr_t)address % TK_CACHE_LINE);
}

/* Bytes from `address` up to the next multiple of `alignment`, a power of two. */
static inline int64_t tk_gap_to_alignment(const void *address, int64_t alignment) {
    return (int64_t)(-(uintptr_t)address & (uintptr_t)(alignment - 1));
}

#endif
