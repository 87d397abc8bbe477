/* For tests that no arithmetic touches memory which nobody wrote. Such memory gets signalling NaNs,
 * so any arithmetic on it raises the invalid exception. */
#ifndef TESTS_TRAPS_H
#define TESTS_TRAPS_H

#include "os/common.h"

#include <fenv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { TRAPPED = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO };

/* No pattern signals in both precisions, so this chooses one. */
static bool poisons_doubles;

/* The memory is aligned to 8 bytes. As halves, the floats' pattern is one of either kind. */
static inline void poison(void *memory, size_t bytes) {
    const uint64_t pattern = poisons_doubles ? 0x7ff4000000000000 : 0x7fa07d007fa07d00;
    for (size_t at = 0; at + sizeof pattern <= bytes; at += sizeof pattern)
        memcpy((char *)memory + at, &pattern, sizeof pattern);
}

/* Poisons the stack beyond the caller's frame, and turns traps on where the CPU has them. */
static __attribute__((noinline)) void set_traps(void) {
    uint64_t stack[128 * 1024 / sizeof(uint64_t)];
    poison(stack, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
    (void)feclearexcept(FE_ALL_EXCEPT);
#ifdef __GLIBC__
    (void)feenableexcept(TRAPPED);
#endif
}

/* Returns the exceptions that were raised without a trap. */
static inline int clear_traps(void) {
    const int raised = fetestexcept(TRAPPED);
#ifdef __GLIBC__
    (void)fedisableexcept(TRAPPED);
#endif
    return raised;
}

/* Whether AVX code has left the upper halves of the registers in use, which slows the SSE code that
 * follows. It is false where the CPU cannot tell. A sanitized build does not clear them. */
static inline bool are_upper_halves_in_use(void) {
#if defined(__x86_64__) && !defined(TK_SANITIZED)
    enum { STATE_LEAF = 0xd, CAN_TELL = 1 << 2, UPPER_HALVES = 1 << 2 | 1 << 6 };
    static int can_tell = -1;
    unsigned a, b, c, d, before, after;
    if (can_tell < 0)
        can_tell = __builtin_cpu_supports("avx2") &&
                   __get_cpuid_count(STATE_LEAF, 1, &a, &b, &c, &d) && (a & CAN_TELL);
    if (!can_tell)
        return false;
    __asm__ volatile("xgetbv" : "=a"(before), "=d"(d) : "c"(1));
    __asm__ volatile("vzeroupper; xgetbv" : "=a"(after), "=d"(d) : "c"(1));
    return before & ~after & UPPER_HALVES;
#else
    return false;
#endif
}

#endif
