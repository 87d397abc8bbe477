/* The tuning file, version 1. Integers are 32-bit and little-endian.
 *
 *     "TKTUNING", version, two lengths, float wisdom, double wisdom, FNV-1a of all before it
 *
 * Each wisdom is FFTW's text, with its terminating zero counted in its length. */
#include "core/file.h"
#include "core/fnv.h"
#include "fft/fftw/library.h"
#include "fft/fftw/wisdom.h"
#include "os/system.h"

#include <tensork/fft.h>

#include <stdlib.h>

static const char magic[8] = {'T', 'K', 'T', 'U', 'N', 'I', 'N', 'G'};
enum {
    VERSION = 1,
    VERSION_AT = 8,
    LENGTHS_AT = 12,
    HEADER_BYTES = 20,
    CHECKSUM_BYTES = 4,
    LARGEST_FILE = 64 * TK_MIB
};

static void put_integer(char *at, uint32_t value) {
    for (int i = 0; i < 4; i++)
        at[i] = (char)(value >> 8 * i);
}

static uint32_t get_integer(const char *at) {
    uint32_t value = 0;
    for (int i = 0; i < 4; i++)
        value |= (uint32_t)(uint8_t)at[i] << 8 * i;
    return value;
}

static tensork_status fail_memory(const tk_file *file) {
    return TK_FAIL(TENSORK_ERR_MEMORY, file->function, "cannot allocate the content of '%s'",
                   file->path);
}

/* ---- Saving ---- */

static tensork_status write_wisdom(const tk_file *file, char *const wisdom[2]) {
    const size_t lengths[] = {strlen(wisdom[0]) + 1, strlen(wisdom[1]) + 1};
    const size_t checked = HEADER_BYTES + lengths[0] + lengths[1];
    if (checked + CHECKSUM_BYTES > LARGEST_FILE)
        return TK_FAIL(TENSORK_ERR_LIMIT, file->function,
                       "the wisdom takes %zu bytes, expected at most %d", checked, LARGEST_FILE);
    char *content = malloc(checked + CHECKSUM_BYTES);
    if (!content)
        return fail_memory(file);
    memcpy(content, magic, sizeof magic);
    put_integer(content + VERSION_AT, VERSION);
    for (size_t i = 0; i < 2; i++) {
        put_integer(content + LENGTHS_AT + 4 * i, (uint32_t)lengths[i]);
        memcpy(content + HEADER_BYTES + i * lengths[0], wisdom[i], lengths[i]);
    }
    put_integer(content + checked, tk_fnv1a(content, checked));
    const tensork_status status = tk_file_write(file, content, (int64_t)(checked + CHECKSUM_BYTES));
    free(content);
    return status;
}

static tensork_status write_tuning(const tk_file *file, void *unused) {
    (void)unused;
    char *wisdom[2];
    tk_fftw_export_wisdom(wisdom);
    const tensork_status status =
        wisdom[0] && wisdom[1] ? write_wisdom(file, wisdom) : fail_memory(file);
    free(wisdom[0]);
    free(wisdom[1]);
    return status;
}

tensork_status tensork_fft_tuning_save(const char *path) {
    const int cancellation = tk_defer_cancellation();
    const tensork_status status = tk_file_save(__func__, path, write_tuning, NULL);
    tk_restore_cancellation(cancellation);
    return status;
}

/* ---- Loading ---- */

static tensork_status fail_damaged(const tk_file *file, const char *reason) {
    return TK_FAIL(TENSORK_ERR_FORMAT, file->function, "'%s' is not a sound tuning file: %s",
                   file->path, reason);
}

static tensork_status import_content(const tk_file *file, const char *content, int64_t size) {
    const int64_t checked = size - CHECKSUM_BYTES;
    if (memcmp(content, magic, sizeof magic) != 0)
        return fail_damaged(file, "it does not begin with TKTUNING");
    if (get_integer(content + checked) != tk_fnv1a(content, (size_t)checked))
        return fail_damaged(file, "its checksum is wrong");
    if (get_integer(content + VERSION_AT) != VERSION)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, file->function,
                       "'%s' has format version %u, expected %d", file->path,
                       get_integer(content + VERSION_AT), VERSION);
    const int64_t first = get_integer(content + LENGTHS_AT),
                  second = get_integer(content + LENGTHS_AT + 4);
    if (first == 0 || second == 0 || HEADER_BYTES + first + second != checked ||
        content[HEADER_BYTES + first - 1] != '\0' || content[checked - 1] != '\0')
        return fail_damaged(file, "its lengths do not fit its content");

    const char *const wisdom[] = {content + HEADER_BYTES, content + HEADER_BYTES + first};
    switch (tk_check_wisdom(wisdom)) {
    case TENSORK_OK:
        return tk_fftw_import_wisdom(wisdom) ? TENSORK_OK
                                             : fail_damaged(file, "FFTW refuses its wisdom");
    case TENSORK_ERR_MEMORY: return fail_memory(file);
    case TENSORK_ERR_UNSUPPORTED:
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, file->function,
                       "'%s' was made by another build of FFTW, on another kind of CPU, or in a "
                       "process that differs from this one in having called fftw_init_threads",
                       file->path);
    default: return fail_damaged(file, "its wisdom is malformed");
    }
}

static tensork_status load(tk_file *file) {
    TK_TRY(tk_file_peek(file, LARGEST_FILE + 1));
    const int64_t size = file->remaining;
    if (size < HEADER_BYTES + CHECKSUM_BYTES || size > LARGEST_FILE)
        return fail_damaged(file,
                            size > LARGEST_FILE ? "it is larger than 64 MiB" : "it is too short");
    char *content = malloc((size_t)size);
    if (!content)
        return fail_memory(file);
    tensork_status status = tk_file_read(file, content, size, "its content");
    if (status == TENSORK_OK)
        status = import_content(file, content, size);
    free(content);
    return status;
}

tensork_status tensork_fft_tuning_load(const char *path) {
    tk_file file;
    const int cancellation = tk_defer_cancellation();
    tensork_status status = tk_file_open(&file, __func__, path, tk_default_allocator());
    if (status == TENSORK_OK) {
        status = load(&file);
        tk_file_close(&file);
    }
    tk_restore_cancellation(cancellation);
    return status;
}
