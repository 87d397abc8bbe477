/* A thread's rounding mode, flush-to-zero, traps and exception flags. */
#ifndef TK_OS_FLOAT_MODE_H
#define TK_OS_FLOAT_MODE_H

#include <fenv.h>

/* MinGW's fesetenv leaves the vector unit as it is. */
#if defined(__MINGW32__) && defined(__SSE__)
#include <xmmintrin.h>
#define TK_SETS_VECTOR_MODE
#endif

typedef struct tk_float_mode {
    fenv_t standard;
    unsigned vector;
} tk_float_mode;

static inline void tk_get_float_mode(tk_float_mode *mode) {
    (void)fegetenv(&mode->standard);
#ifdef TK_SETS_VECTOR_MODE
    mode->vector = _mm_getcsr();
#endif
}

static inline void tk_set_float_mode(const tk_float_mode *mode) {
    (void)fesetenv(&mode->standard);
#ifdef TK_SETS_VECTOR_MODE
    _mm_setcsr(mode->vector);
#endif
}

#endif
