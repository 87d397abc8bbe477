#include "files.h"

#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <ftw.h>

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    return remove(path);
}
#endif
#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

static char folder[32];

int enter_scratch_folder(void **state) {
    for (int number = 0; number < 10000; number++) {
        (void)snprintf(folder, sizeof folder, "scratch-%d", number);
        if (mkdir(folder, 0700) == 0)
            return chdir(folder);
    }
    return -1;
}

/* Elsewhere it stays in the build's folder. */
int leave_scratch_folder(void **state) {
#ifdef __linux__
    return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
#else
    return 0;
#endif
}

void write_bytes(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
}

char *read_bytes(const char *path, size_t *count) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    *count = (size_t)info.st_size;
    char *bytes = allocate(*count);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(bytes, 1, *count, file), *count);
    assert_int_equal(fclose(file), 0);
    return bytes;
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}
