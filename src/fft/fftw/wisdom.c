#include "fft/fftw/wisdom.h"

#include "fft/fftw/library.h"

#include <stdlib.h>

/* The first line holds FFTW's version and a signature of its set of algorithms. */
static bool same_first_line(const char *a, const char *b) {
    return strncmp(a, b, strcspn(b, "\n") + 1) == 0;
}

static tensork_status check_origin(const char *const wisdom[2]) {
    char *own[2];
    tk_fftw_export_wisdom(own);
    tensork_status status = own[0] && own[1] ? TENSORK_OK : TENSORK_ERR_MEMORY;
    for (int i = 0; i < 2 && status == TENSORK_OK; i++)
        if (!same_first_line(wisdom[i], own[i]))
            status =
                strncmp(wisdom[i], "(fftw-", 6) == 0 ? TENSORK_ERR_UNSUPPORTED : TENSORK_ERR_FORMAT;
    free(own[0]);
    free(own[1]);
    return status;
}

/* Passes `prefix` and then one to `most` characters of a set; NULL if they are not there. */
static const char *skip(const char *text, const char *prefix, const char *set, size_t most) {
    if (!text || strncmp(text, prefix, strlen(prefix)) != 0)
        return NULL;
    text += strlen(prefix);
    const size_t length = strspn(text, set);
    return length >= 1 && length <= most ? text + length : NULL;
}

/* FFTW aborts on a flag word too wide for its field, so each entry is held to the form it writes:
 * "  (solver id #xflags #xflags #xtime #xhash #xhash #xhash #xhash)". */
static bool has_sound_entries(const char *wisdom) {
    static const char digits[] = "0123456789", hex[] = "0123456789abcdef";
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    enum { WIDEST_TIME = 0x1ff };
    const char *at = wisdom + strcspn(wisdom, "\n");
    while (at && strcmp(at, "\n)\n") != 0) {
        at = skip(skip(at, "\n  (", letters, 64), " ", digits, 4);
        const char *time = skip(skip(at, " #x", hex, 5), " #x", hex, 5);
        at = skip(time, " #x", hex, 3);
        if (at && strtol(time + strlen(" #x"), NULL, 16) > WIDEST_TIME)
            return false;
        for (int word = 0; word < 4; word++)
            at = skip(at, " #x", hex, 8);
        at = skip(at, "", ")", 1);
    }
    return at != NULL;
}

tensork_status tk_check_wisdom(const char *const wisdom[2]) {
    TK_TRY(check_origin(wisdom));
    return has_sound_entries(wisdom[0]) && has_sound_entries(wisdom[1]) ? TENSORK_OK
                                                                        : TENSORK_ERR_FORMAT;
}
