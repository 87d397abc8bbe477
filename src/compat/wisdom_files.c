/* Wisdom in files. Both directions go through os/files.h, so they read a name alike. */
#include "compat/wisdom.h"

#include "core/file.h"
#include "os/files.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct buffered_file {
    int descriptor;
    int64_t position, size; /* within the buffer */
    unsigned char buffer[TK_KIB];
} buffered_file;

static int read_from_file(void *arg) {
    buffered_file *file = arg;
    if (file->position >= file->size) {
        file->size = tk_read(file->descriptor, file->buffer, sizeof file->buffer);
        file->position = 0;
    }
    return file->size > 0 ? file->buffer[file->position++] : EOF;
}

bool tk_compat_load(bool is_double, const char *path, tk_compat_source source) {
    buffered_file file = {.descriptor = path ? tk_open_to_read(path) : -1};
    if (file.descriptor < 0)
        return false;
    const bool is_read = tk_compat_import(is_double, read_from_file, &file, source);
    (void)tk_close(file.descriptor);
    return is_read;
}

static tensork_status write_text(const tk_file *file, void *text) {
    return tk_file_write(file, text, (int64_t)strlen(text));
}

/* FFTW writes straight into the file, so it needs no right to make another in the same folder. */
static bool overwrite(const char *path, char *text) {
    const int64_t size = (int64_t)strlen(text);
    const tk_file file = {.path = path, .descriptor = tk_open_to_overwrite(path, size)};
    if (file.descriptor < 0)
        return false;
    const bool is_written =
        write_text(&file, text) == TENSORK_OK && tk_truncate(file.descriptor, size);
    return tk_close(file.descriptor) && is_written;
}

static bool is_ordinary_file(const char *path) {
    tk_target target;
    return tk_find_target(&target, path) && target.exists && !target.is_stream;
}

bool tk_compat_save(bool is_double, const char *path) {
    char *text = path ? tk_compat_export(is_double) : NULL;
    const bool is_saved = text && (tk_file_save(__func__, path, write_text, text) == TENSORK_OK ||
                                   (is_ordinary_file(path) && overwrite(path, text)));
    free(text);
    return is_saved;
}
