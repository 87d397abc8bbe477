/* For tests that no arithmetic touches memory which nobody wrote. Such memory gets signalling NaNs,
 * so any arithmetic on it raises the invalid exception. */
#ifndef TESTS_TRAPS_H
#define TESTS_TRAPS_H

#include <fenv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

#endif
