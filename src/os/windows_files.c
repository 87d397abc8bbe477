/* Paths are UTF-8, whatever the code page. */
#include "os/files.h"

#include <aclapi.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

enum { SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

const char tk_path_separator = '\\';

/* Passes on a result of Windows, with its error in errno. */
static bool succeeded(BOOL result) {
    if (result)
        return true;
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: errno = ENOENT; break;
    case ERROR_FILE_EXISTS: errno = EEXIST; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION: errno = EACCES; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_NO_UNICODE_TRANSLATION: errno = EILSEQ; break;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = EIO;
    }
    return false;
}

static bool widen(wchar_t wide[TK_PATH_BYTES], const char *path) {
    return succeeded(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, TK_PATH_BYTES));
}

static HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor);
}

/* Others may rename or remove a file while we have it open, as on POSIX. */
static int open_as(const char *path, DWORD access, DWORD disposition) {
    wchar_t wide[TK_PATH_BYTES];
    if (!widen(wide, path))
        return -1;
    HANDLE handle =
        CreateFileW(wide, access, SHARED, NULL, disposition, FILE_ATTRIBUTE_NORMAL, NULL);
    if (!succeeded(handle != INVALID_HANDLE_VALUE))
        return -1;
    const int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0)
        (void)CloseHandle(handle);
    return descriptor;
}

const char *tk_describe_errno(char *text, size_t size) {
    (void)strerror_s(text, size, errno);
    return text;
}

bool tk_may_retry(int descriptor, bool writes) {
    (void)descriptor, (void)writes;
    return false;
}

int tk_open_to_read(const char *path) {
    return open_as(path, GENERIC_READ, OPEN_EXISTING);
}

/* ---- Saving ---- */

/* A pipe or a device is known by its name, since opening a pipe would use up a connection. */
bool tk_find_target(tk_target *target, const char *path) {
    *target = (tk_target){.own_descriptor = -1};
    wchar_t given[TK_PATH_BYTES], full[TK_PATH_BYTES];
    if (!widen(given, path))
        return false;
    DWORD length = GetFullPathNameW(given, TK_PATH_BYTES, full, NULL);
    if (!succeeded(length > 0))
        return false;
    target->is_stream = length < TK_PATH_BYTES && wcsncmp(full, L"\\\\.\\", 4) == 0;
    const int old = target->is_stream ? -1 : open_as(path, 0, OPEN_EXISTING);
    target->exists = old >= 0;
    if (target->exists) {
        const DWORD followed = GetFinalPathNameByHandleW(handle_of(old), full, TK_PATH_BYTES, 0);
        length = followed > 0 ? followed : length;
        (void)tk_close(old);
    }
    errno = ENAMETOOLONG;
    return length < TK_PATH_BYTES &&
           succeeded(
               WideCharToMultiByte(CP_UTF8, 0, full, -1, target->path, TK_PATH_BYTES, NULL, NULL));
}

int tk_open_stream(const tk_target *target) {
    return open_as(target->path, GENERIC_WRITE, OPEN_EXISTING);
}

int tk_without_sigpipe(int (*work)(void *arg), void *arg) {
    return work(arg);
}

bool tk_may_write(const char *path) {
    wchar_t wide[TK_PATH_BYTES];
    return widen(wide, path) && _waccess(wide, 2) == 0;
}

int64_t tk_process_number(void) {
    return GetCurrentProcessId();
}

int tk_create(const char *path, bool is_private) {
    (void)is_private; /* it has its folder's rights until it is whole */
    return open_as(path, GENERIC_READ | GENERIC_WRITE | WRITE_DAC, CREATE_NEW);
}

bool tk_sync(int descriptor) {
    return succeeded(FlushFileBuffers(handle_of(descriptor)));
}

bool tk_copy_access(int descriptor, const char *path) {
    wchar_t wide[TK_PATH_BYTES];
    PSECURITY_DESCRIPTOR rights = NULL;
    const bool is_copied =
        widen(wide, path) &&
        GetNamedSecurityInfoW(wide, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL,
                              NULL, &rights) == ERROR_SUCCESS &&
        (SetKernelObjectSecurity(handle_of(descriptor), DACL_SECURITY_INFORMATION, rights) ||
         GetLastError() == ERROR_NOT_SUPPORTED);
    (void)LocalFree(rights);
    return is_copied;
}

/* From Windows 10, this replaces a file that others have open, if they allow its deletion. */
static bool rename_as_posix(const char *from, const wchar_t *to) {
    enum { FILE_RENAME_INFO_EX = 22, REPLACES = 1, POSIX_SEMANTICS = 2 }; /* not in older headers */
    struct {
        DWORD flags;
        HANDLE folder;
        DWORD name_bytes;
        wchar_t name[TK_PATH_BYTES];
    } request = {REPLACES | POSIX_SEMANTICS, .name_bytes = (DWORD)(wcslen(to) * sizeof *to)};
    memcpy(request.name, to, request.name_bytes);
    const int descriptor = open_as(from, DELETE, OPEN_EXISTING);
    if (descriptor < 0)
        return false;
    const BOOL is_renamed = SetFileInformationByHandle(
        handle_of(descriptor), (FILE_INFO_BY_HANDLE_CLASS)FILE_RENAME_INFO_EX, &request,
        sizeof request);
    (void)tk_close(descriptor);
    return is_renamed;
}

/* Without that, such a file can still be moved aside. For a moment its name is then missing. */
static bool rename_in_two_steps(const wchar_t *from, const wchar_t *to) {
    wchar_t aside[TK_PATH_BYTES + sizeof ".old"];
    (void)wcscat(wcscpy(aside, from), L".old");
    if (!MoveFileExW(to, aside, 0))
        return false;
    const bool is_renamed = MoveFileExW(from, to, 0);
    (void)(is_renamed ? DeleteFileW(aside) : MoveFileExW(aside, to, 0));
    return is_renamed;
}

static bool is_open_elsewhere(const wchar_t *path) {
    HANDLE alone = CreateFileW(path, GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (alone == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION;
    (void)CloseHandle(alone);
    return false;
}

bool tk_rename(const char *from, const char *to) {
    wchar_t wide_from[TK_PATH_BYTES], wide_to[TK_PATH_BYTES];
    if (!widen(wide_from, from) || !widen(wide_to, to))
        return false;
    if (rename_as_posix(from, wide_to) ||
        succeeded(MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING)))
        return true;
    if (!is_open_elsewhere(wide_to))
        return false;
    errno = ETXTBSY;
    return rename_in_two_steps(wide_from, wide_to);
}

void tk_remove(const char *path) {
    wchar_t wide[TK_PATH_BYTES];
    if (widen(wide, path))
        (void)DeleteFileW(wide);
}

/* A smaller allocation would cut the old file short. */
int tk_open_to_overwrite(const char *path, int64_t bytes) {
    const int descriptor = open_as(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
    FILE_ALLOCATION_INFO space = {.AllocationSize.QuadPart = bytes};
    if (descriptor < 0 || tk_size_of(descriptor) >= bytes ||
        succeeded(SetFileInformationByHandle(handle_of(descriptor), FileAllocationInfo, &space,
                                             sizeof space)) ||
        errno != ENOSPC)
        return descriptor;
    (void)tk_close(descriptor);
    return -1;
}
