/* Text for a caller's buffer, which is cut short and counted as by snprintf. */
#ifndef TK_CORE_TEXT_H
#define TK_CORE_TEXT_H

#include "os/common.h"

typedef struct tk_text {
    char *buffer;
    size_t size, length; /* the second as if there were room for all */
} tk_text;

/* A NULL buffer has no room. */
tk_text tk_start_text(char *buffer, size_t size);
TK_PRINTF(2) void tk_print(tk_text *text, const char *format, ...);

#endif
