#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>

tk_text tk_start_text(char *buffer, size_t size) {
    if (buffer && size > 0)
        *buffer = '\0';
    return (tk_text){buffer, buffer ? size : 0, 0};
}

void tk_print(tk_text *text, const char *format, ...) {
    const size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    text->length +=
        (size_t)vsnprintf(room > 0 ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
}
