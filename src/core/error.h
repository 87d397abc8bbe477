/* Reporting a failure: a status to return, and a message in thread-local storage. */
#ifndef TK_CORE_ERROR_H
#define TK_CORE_ERROR_H

#include "os/common.h"

#include <tensork/tensor.h>

enum { TK_MESSAGE_BYTES = 1024 };

/* Records "function: message" for tensork_last_error, or nothing if function is NULL. */
TK_COLD TK_PRINTF(2) void tk_set_error(const char *function, const char *format, ...);

/* Takes a copy of all TK_MESSAGE_BYTES of an earlier tensork_last_error. */
void tk_restore_error(const char *message);

/* Records a message and yields `status`. A macro, so that analysers see which value it has. */
#define TK_FAIL(status, function, ...)                                                             \
    (tk_set_error(function, __VA_ARGS__), (tensork_status)(status))

/* Returns from the calling function unless the status is TENSORK_OK. */
#define TK_TRY(expression)                                                                         \
    do {                                                                                           \
        const tensork_status tk_tried = (expression);                                              \
        if (tk_tried != TENSORK_OK)                                                                \
            return tk_tried;                                                                       \
    } while (0)

/* "[4, 128]". The struct lives until the end of the full expression that made it. */
typedef struct tk_shape_text {
    char text[TENSORK_MAX_RANK * 22 + 3];
} tk_shape_text;
TK_COLD tk_shape_text tk_show_shape(int32_t rank, const int64_t *dims);

/* "function: cannot `action` 'path': reason", from errno. Yields TENSORK_ERR_IO. */
TK_COLD tensork_status tk_fail_io(const char *function, const char *action, const char *path);

#endif
