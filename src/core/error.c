#include "core/error.h"

#include "os/files.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[TK_MESSAGE_BYTES];

const char *tensork_version(void) {
    return TK_VERSION;
}

const char *tensork_last_error(void) {
    return last_error;
}

const char *tensork_status_name(tensork_status status) {
    static const char *const names[] = {
        "TENSORK_OK",           "TENSORK_ERR_ARGUMENT", "TENSORK_ERR_SHAPE",
        "TENSORK_ERR_DTYPE",    "TENSORK_ERR_LAYOUT",   "TENSORK_ERR_OVERLAP",
        "TENSORK_ERR_READONLY", "TENSORK_ERR_LIMIT",    "TENSORK_ERR_MEMORY",
        "TENSORK_ERR_IO",       "TENSORK_ERR_FORMAT",   "TENSORK_ERR_UNSUPPORTED",
        "TENSORK_ERR_BUSY",     "TENSORK_ERR_DEVICE"};
    return status >= TENSORK_OK && status <= TENSORK_ERR_DEVICE ? names[status] : "unknown status";
}

void tk_set_error(const char *function, const char *format, ...) {
    if (!function)
        return;
    const size_t used = (size_t)snprintf(last_error, sizeof last_error, "%s: ", function);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_error + used, sizeof last_error - used, format, arguments);
    va_end(arguments);
}

void tk_restore_error(const char *message) {
    memcpy(last_error, message, sizeof last_error);
}

tk_shape_text tk_show_shape(int32_t rank, const int64_t *dims) {
    tk_shape_text shape = {"["};
    size_t used = 1;
    for (int32_t axis = 0; axis < rank; axis++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64,
                                 axis > 0 ? ", " : "", dims[axis]);
    shape.text[used] = ']';
    return shape;
}

tensork_status tk_fail_io(const char *function, const char *action, const char *path) {
    char text[128] = "unknown error";
    const char *reason = tk_describe_errno(text, sizeof text);
    return TK_FAIL(TENSORK_ERR_IO, function, "cannot %s '%.800s': %s", action, path, reason);
}
