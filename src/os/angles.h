/* The C library's sine and cosine, right for any angle. */
#ifndef TK_OS_ANGLES_H
#define TK_OS_ANGLES_H

#include <math.h>

/* MinGW's own use the x87 unit, which knows too few digits of pi. These are Windows'. */
#ifdef __MINGW32__
extern double (*__MINGW_IMP_SYMBOL(sin))(double), (*__MINGW_IMP_SYMBOL(cos))(double);
#define tk_system_sin __MINGW_IMP_SYMBOL(sin)
#define tk_system_cos __MINGW_IMP_SYMBOL(cos)
#else
#define tk_system_sin sin
#define tk_system_cos cos
#endif

#endif
