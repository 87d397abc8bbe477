#include "files.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "scratch-XXXXXX";

int enter_scratch_folder(void **state) {
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    return remove(path);
}

int leave_scratch_folder(void **state) {
    return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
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
