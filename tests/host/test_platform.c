/* What each platform does in a way of its own. */
#include "support/files.h"
#include "support/model.h"
#include "support/workload.h"

#include <dirent.h>

#ifdef _WIN32
#include <fcntl.h>
#include <windows.h>
#define IS_WINDOWS true
#define exists_as_typed(name) (_waccess(L##name, 0) == 0)
#else
#include <unistd.h>
#define IS_WINDOWS false
#define exists_as_typed(name) (access(name, F_OK) == 0)
#endif

static int count_files(void) {
    int count = -2;
    DIR *folder = opendir(".");
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

/* The bytes are those that a text mode would change. */
static void a_file_with_any_name_is_replaced(void **state) {
    tensork_tensor first = TENSOR(TENSORK_UINT8, SHAPE(4), 1, 2, 3, 4),
                   second = TENSOR(TENSORK_UINT8, SHAPE(3), '\n', 26, '\r');
    expect_ok(tensork_npy_save(NULL, &first, "./größe-音-🎵.npy"));
    expect_ok(tensork_npy_save(NULL, &second, "größe-音-🎵.npy"));
    assert_true(exists_as_typed("größe-音-🎵.npy") && count_files() == 1);
    tensork_tensor loaded = tensork_npy_load(NULL, "größe-音-🎵.npy");
    expect_values(&loaded, 0, '\n', 26, '\r');
    expect_status(tensork_npy_save(NULL, &first, "absent/x.npy"), TENSORK_ERR_IO);
    expect_message("No such file");
    expect_status(tensork_npy_save(NULL, &first, "."), TENSORK_ERR_IO);
    assert_int_equal(count_files(), 1);
    release_all(&first, &second, &loaded);
}

/* On Windows, the reader lets the file be deleted only if it says so. */
static FILE *open_to_read(const char *path, bool allows_deletion) {
#ifdef _WIN32
    if (allows_deletion) {
        const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
        HANDLE handle = CreateFileA(path, GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
        return _fdopen(_open_osfhandle((intptr_t)handle, _O_BINARY), "rb");
    }
#endif
    return fopen(path, "rb");
}

static void a_reader_keeps_the_old_file_whole(void **state) {
    tensork_tensor first = TENSOR(TENSORK_UINT8, SHAPE(1), 1),
                   second = TENSOR(TENSORK_UINT8, SHAPE(1), 2);
    for (int allows_deletion = 0; allows_deletion < 2; allows_deletion++) {
        expect_ok(tensork_npy_save(NULL, &first, "open.npy"));
        const int files = count_files();
        FILE *reader = open_to_read("open.npy", allows_deletion);
        const bool is_refused = IS_WINDOWS && !allows_deletion;
        expect_status(tensork_npy_save(NULL, &second, "open.npy"),
                      is_refused ? TENSORK_ERR_IO : TENSORK_OK);
        if (is_refused)
            expect_message("has it open");
        assert_true(fseek(reader, -1, SEEK_END) == 0 && fgetc(reader) == 1 && fclose(reader) == 0);
        tensork_tensor loaded = tensork_npy_load(NULL, "open.npy");
        expect_values(&loaded, 0, is_refused ? 1 : 2);
        assert_int_equal(count_files(), files);
        tensork_release(&loaded);
    }
    release_all(&first, &second);
}

static void any_count_of_threads_works(void **state) {
    assert_true(context_value(NULL, TENSORK_OPT_THREADS) >= 1);
    for (int i = 0; i < context_count(); i++)
        assert_true(run_workload(context_at(i), 300, 512));
}

static void a_size_beyond_the_address_space_is_refused(void **state) {
    const int64_t count = (int64_t)(SIZE_MAX / 16 + 9);
    expect_status(
        tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(count, sizeof(void *) == 4 ? 4 : 1))
            .status,
        TENSORK_ERR_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_with_any_name_is_replaced),
        cmocka_unit_test(a_reader_keeps_the_old_file_whole),
        cmocka_unit_test(any_count_of_threads_works),
        cmocka_unit_test(a_size_beyond_the_address_space_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
