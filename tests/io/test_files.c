/* Where saved bytes go and loaded ones come from: files, links, descriptors and pipes. */
#include "support/files.h"
#include "support/heap.h"
#include "support/model.h"
#include "support/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { HEADER_BYTES = 128, SOMEONE = 12345, SOMEONE_ELSE = 23456 };

static tensork_status save_number(const char *path, int8_t number) {
    const tensork_tensor x = tensork_wrap(&number, 1, TENSORK_INT8, TENSORK_DIMS(1, 1), NULL);
    return tensork_npy_save(NULL, &x, path);
}

static void expect_number(const char *path, int8_t number) {
    tensork_tensor x = tensork_npy_load(NULL, path);
    expect_ok(x.status);
    expect_values(&x, 0, number);
    tensork_release(&x);
}

/* ---- Ordinary files ---- */

static int remove_temporary_files(void) {
    int count = 0;
    DIR *listing = opendir(".");
    for (const struct dirent *file; listing && (file = readdir(listing));)
        count += strstr(file->d_name, ".tmp") && unlink(file->d_name) == 0;
    assert_true(listing && closedir(listing) == 0);
    return count;
}

static void die_at_once(int signal_number) {
    (void)raise(SIGKILL);
}

/* A limit on file size stands in for a full disk, and its signal for a kill in mid-save. */
static void an_interrupted_save_leaves_the_old_file(void **state) {
    tensork_tensor old = TENSOR(TENSORK_INT8, SHAPE(2), 4, 2),
                   large = dense_tensor(TENSORK_FLOAT64, SHAPE(30000));
    expect_ok(tensork_npy_save(NULL, &old, "kept.npy"));
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        const pid_t child = fork();
        if (child == 0) {
            (void)signal(SIGXFSZ, is_killed ? die_at_once : SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
            _exit(tensork_npy_save(NULL, &large, "kept.npy"));
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(is_killed ? WIFSIGNALED(status) : WEXITSTATUS(status) == TENSORK_ERR_IO);
        assert_int_equal(remove_temporary_files(), is_killed);
        tensork_tensor kept = tensork_npy_load(NULL, "kept.npy");
        expect_values(&kept, 0, 4, 2);
        tensork_release(&kept);
    }
    release_all(&old, &large);
}

static void a_save_respects_links_and_modes(void **state) {
    tensork_tensor x = TENSOR(TENSORK_INT8, SHAPE(1), 1);
    struct stat info;
    assert_int_equal(symlink("target.npy", "link.npy") | symlink("loop", "loop"), 0);
    expect_ok(tensork_npy_save(NULL, &x, "link.npy"));
    assert_int_equal(chmod("target.npy", 0640), 0);
    expect_ok(tensork_npy_save(NULL, &x, "./link.npy"));
    assert_true(lstat("link.npy", &info) == 0 && S_ISLNK(info.st_mode));
    assert_true(stat("target.npy", &info) == 0 && (info.st_mode & 0777) == 0640);
    expect_status(tensork_npy_save(NULL, &x, "loop"), TENSORK_ERR_IO);
    expect_status(tensork_npy_save(NULL, &x, "."), TENSORK_ERR_IO);
    expect_status(tensork_npy_save(NULL, &x, "absent/x.npy"), TENSORK_ERR_IO);
    expect_status(tensork_npy_save(NULL, &x, NULL), TENSORK_ERR_ARGUMENT);
    tensork_release(&x);
}

static void a_hard_link_keeps_the_old_content(void **state) {
    expect_ok(save_number("first.npy", 1));
    assert_int_equal(link("first.npy", "second.npy"), 0);
    expect_ok(save_number("first.npy", 2));
    expect_number("first.npy", 2);
    expect_number("second.npy", 1);
}

static void exit_with_temporary_mode(int signal_number) {
    DIR *listing = opendir("."); // NOLINT: the signal comes from a write, not from the C library
    struct stat info = {0};
    for (const struct dirent *file; listing && (file = readdir(listing));) // NOLINT
        if (strstr(file->d_name, ".tmp"))                                  // NOLINT
            stat(file->d_name, &info);
    _exit((info.st_mode & 0777) != 0600);
}

static bool is_private_in_mid_save(void) {
    umask(0);
    (void)signal(SIGXFSZ, exit_with_temporary_mode);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, 10});
    (void)save_number("private.npy", 2);
    return false;
}

static void a_replacement_is_never_wider_than_the_old_file(void **state) {
    expect_ok(save_number("private.npy", 1));
    assert_int_equal(chmod("private.npy", 0600), 0);
    expect_in_child(is_private_in_mid_save);
    assert_int_equal(remove_temporary_files(), 1);
}

/* In this list the owner and one other user may write, and the group may do nothing. */
static void an_access_list_is_kept(void **state) {
    static const uint32_t list[] = {2,          0x00060001, UINT32_MAX, 0x00060002,
                                    SOMEONE,    0x00000004, UINT32_MAX, 0x00060010,
                                    UINT32_MAX, 0x00000020, UINT32_MAX};
    expect_ok(save_number("listed.npy", 1));
    if (setxattr("listed.npy", "system.posix_acl_access", list, sizeof list, 0) != 0)
        skip();
    expect_ok(save_number("listed.npy", 2));
    char kept[sizeof list];
    assert_int_equal(getxattr("listed.npy", "system.posix_acl_access", kept, sizeof kept),
                     sizeof list);
    assert_memory_equal(kept, list, sizeof list);
}

static bool become_a_user(void) {
    return geteuid() != 0 || (setgid(SOMEONE_ELSE) == 0 && setuid(SOMEONE_ELSE) == 0);
}

static bool a_user_saves(void) {
    return become_a_user() && save_number("theirs.npy", 3) == TENSORK_OK;
}

static void expect_owner_and_mode(mode_t mode) {
    struct stat info;
    assert_int_equal(stat("theirs.npy", &info), 0);
    assert_true(info.st_uid == SOMEONE && info.st_gid == SOMEONE &&
                info.st_size == HEADER_BYTES + 1);
    assert_int_equal(info.st_mode & 07777, mode);
}

static void another_users_file_stays_theirs(void **state) {
    write_bytes("theirs.npy", (char[300]){0}, 300);
    if (chown("theirs.npy", SOMEONE, SOMEONE) != 0)
        skip();
    assert_int_equal(chmod(".", 0777) | chmod("theirs.npy", 0666), 0);
    expect_in_child(a_user_saves);
    expect_owner_and_mode(0666);
    expect_number("theirs.npy", 3);
    assert_int_equal(chmod("theirs.npy", 02600), 0);
    expect_ok(save_number("theirs.npy", 2));
    expect_owner_and_mode(02600);
    assert_int_equal(remove_temporary_files(), 0);
}

static bool refusals_blame_the_right_thing(void) {
    return become_a_user() && save_number("locked/open.npy", 2) == TENSORK_ERR_IO &&
           strstr(tensork_last_error(), "folder 'locked/': Permission denied") &&
           save_number("protected.npy", 2) == TENSORK_ERR_IO &&
           strstr(tensork_last_error(), "write 'protected.npy': Permission denied");
}

static void a_read_only_folder_or_file_is_named(void **state) {
    assert_int_equal(mkdir("locked", 0755), 0);
    expect_ok(save_number("locked/open.npy", 1) | save_number("protected.npy", 1));
    assert_int_equal(chmod(".", 0777) | chmod("locked/open.npy", 0666) | chmod("locked", 0555) |
                         chmod("protected.npy", 0444),
                     0);
    const bool is_right = holds_in_child(refusals_blame_the_right_thing);
    assert_true(chmod("locked", 0755) == 0 && is_right);
    expect_number("locked/open.npy", 1);
    expect_number("protected.npy", 1);
}

/* ---- Streams ---- */

static const char *name_of(const char *folder, int descriptor) {
    static char path[64];
    (void)snprintf(path, sizeof path, "%s/%d", folder, descriptor);
    return path;
}

static void a_descriptor_is_written_at_its_position(void **state) {
    for (int is_unlinked = 0; is_unlinked < 2; is_unlinked++) {
        const int descriptor = open("stream", O_RDWR | O_CREAT | O_TRUNC, 0600);
        assert_true(descriptor >= 0 && (!is_unlinked || unlink("stream") == 0));
        (void)unlink("to_stream");
        assert_int_equal(symlink(name_of("/dev/fd", descriptor), "to_stream"), 0);
        expect_ok(save_number(name_of("/dev/fd", descriptor), 1));
        assert_int_equal(write(descriptor, "x", 1), 1);
        expect_ok(save_number(name_of("/proc/self/fd", descriptor), 2));
        expect_ok(save_number(name_of("/proc/thread-self/fd", descriptor), 3));
        expect_ok(save_number("to_stream", 4));

        char bytes[1000];
        assert_int_equal(pread(descriptor, bytes, sizeof bytes, 0), 4 * (HEADER_BYTES + 1) + 1);
        assert_true(bytes[HEADER_BYTES + 1] == 'x' && bytes[4 * (HEADER_BYTES + 1)] == 4);
        expect_number(name_of("/dev/fd", descriptor), 1);
        assert_int_equal(close(descriptor), 0);
        expect_status(save_number(name_of("/dev/fd", descriptor), 1), TENSORK_ERR_IO);
    }
}

static void arrays_follow_each_other_through_a_pipe_or_socket(void **state) {
    tensork_tensor large = dense_tensor(TENSORK_FLOAT32, SHAPE(300, 500));
    const tensork_tensor view = tensork_view_transpose(&large, 0, NULL);
    for (int kind = 0; kind < 3; kind++) {
        int ends[2];
        assert_int_equal(kind == 2 ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends)
                                   : pipe2(ends, kind ? O_NONBLOCK : 0),
                         0);
        const pid_t child = fork();
        if (child == 0)
            _exit(tensork_npy_save(NULL, &view, name_of("/dev/fd", ends[1])) ||
                  save_number(name_of("/dev/fd", ends[1]), 5));
        close(ends[1]);
        tensork_tensor loaded = tensork_npy_load(NULL, name_of("/dev/fd", ends[0]));
        value *expected = values_of(&view);
        check_values(&loaded, expected, 150000, 0, __FILE__, __LINE__);
        expect_number(name_of("/dev/fd", ends[0]), 5);
        expect_status(tensork_npy_load(NULL, name_of("/dev/fd", ends[0])).status,
                      TENSORK_ERR_FORMAT);
        assert_true(waitpid(child, NULL, 0) == child && close(ends[0]) == 0);
        free(expected);
        tensork_release(&loaded);
    }
    tensork_release(&large);
}

static void a_named_pipe_stays_one(void **state) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(save_number("fifo", 6));
    expect_number("fifo", 6);
    struct stat info;
    assert_true(waitpid(child, NULL, 0) == child && stat("fifo", &info) == 0 &&
                S_ISFIFO(info.st_mode));
}

static void a_pipe_that_ends_early_costs_little_memory(void **state) {
    static const char *const claims[] = {"(99999999999999,)}", "(60000,)}", "(39873,)}"};
    for (int i = 0; i < COUNT(claims); i++) {
        static char bytes[40000];
        (void)snprintf(bytes + 10, 119, "{'descr': 'i1', 'fortran_order': False, 'shape': %-69s",
                       claims[i]);
        memcpy(bytes, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, 118, 0}, 10);
        int ends[2];
        assert_true(pipe(ends) == 0 && write(ends[1], bytes, sizeof bytes) == sizeof bytes &&
                    close(ends[1]) == 0);
        heap h = {0};
        tensork_context *ctx = NULL;
        expect_ok(create_context_on(&h, &ctx));
        h.cap = h.live_bytes + 3 * (int64_t)sizeof bytes;
        expect_status(tensork_npy_load(ctx, name_of("/dev/fd", ends[0])).status,
                      TENSORK_ERR_FORMAT);
        expect_message("is truncated: 39872 bytes remain");
        tensork_context_destroy(ctx);
        assert_true(h.live_bytes == 0 && close(ends[0]) == 0);
    }
}

static bool outlives_its_reader(void) {
    int ends[2];
    (void)signal(SIGPIPE, SIG_DFL);
    return pipe(ends) == 0 && close(ends[0]) == 0 &&
           save_number(name_of("/dev/fd", ends[1]), 1) == TENSORK_ERR_IO;
}

static void a_failed_stream_gives_a_status(void **state) {
    expect_in_child(outlives_its_reader);
    expect_status(save_number("/dev/full", 1), TENSORK_ERR_IO);
    expect_status(tensork_npy_load(NULL, "/dev/zero").status, TENSORK_ERR_FORMAT);
}

static void tuning_goes_through_a_pipe(void **state) {
    if (!TESTS_HAVE_FFTW)
        skip();
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    expect_ok(tensork_fft_tuning_save(name_of("/dev/fd", ends[1])));
    close(ends[1]);
    expect_ok(tensork_fft_tuning_load(name_of("/dev/fd", ends[0])));
    close(ends[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupted_save_leaves_the_old_file),
        cmocka_unit_test(a_save_respects_links_and_modes),
        cmocka_unit_test(a_hard_link_keeps_the_old_content),
        cmocka_unit_test(a_replacement_is_never_wider_than_the_old_file),
        cmocka_unit_test(an_access_list_is_kept),
        cmocka_unit_test(another_users_file_stays_theirs),
        cmocka_unit_test(a_read_only_folder_or_file_is_named),
        cmocka_unit_test(a_descriptor_is_written_at_its_position),
        cmocka_unit_test(arrays_follow_each_other_through_a_pipe_or_socket),
        cmocka_unit_test(a_named_pipe_stays_one),
        cmocka_unit_test(a_pipe_that_ends_early_costs_little_memory),
        cmocka_unit_test(a_failed_stream_gives_a_status),
        cmocka_unit_test(tuning_goes_through_a_pipe),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
