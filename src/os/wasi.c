/* WASI has one thread, no signals, and no owners or modes of files. */
#include "os/files.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void *tk_system_allocate(size_t bytes, size_t align) {
    void *memory = NULL;
    return posix_memalign(&memory, align, bytes) == 0 ? memory : NULL;
}

void tk_system_free(void *memory) {
    free(memory);
}

int64_t tk_system_cpus(void) {
    return 1;
}

int64_t tk_cpu_quota(void) {
    return INT64_MAX;
}

tk_caches tk_system_caches(void) {
    return (tk_caches){0};
}

int64_t tk_openmp_threads(void) {
    return 0;
}

bool tk_is_in_openmp_team(void) {
    return false;
}

static tk_belonging *belongings[TK_BELONGINGS];

tk_belonging *tk_belonging_of_thread(tk_belonging_kind kind) {
    return belongings[kind];
}

void tk_give_to_thread(tk_belonging_kind kind, tk_belonging *belonging) {
    belongings[kind] = belonging;
}

int tk_defer_cancellation(void) {
    return 0;
}

void tk_restore_cancellation(int state) {
    (void)state;
}

void tk_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

void tk_lock_planning(void) {
}

void tk_unlock_planning(void) {
}

bool tk_recover_planning_lock(void) {
    return false;
}

void tk_yield(void) {
}

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count) {
    (void)semaphore, (void)count;
}

void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)semaphore;
}

void tk_semaphore_wait(tk_semaphore *semaphore) {
    (void)semaphore;
}

/* ---- Files ---- */

bool tk_may_retry(int descriptor, bool writes) {
    (void)descriptor, (void)writes;
    return errno == EINTR;
}

int tk_open_to_read(const char *path) {
    return open(path, O_RDONLY);
}

/* A link is written through in place, since its target may lie outside the folders that we see. */
bool tk_find_target(tk_target *target, const char *path) {
    struct stat old;
    *target = (tk_target){.exists = lstat(path, &old) == 0, .own_descriptor = -1};
    target->is_stream = target->exists && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode);
    return tk_path_beside(target->path, "", path);
}

int tk_open_stream(const tk_target *target) {
    return open(target->path, O_WRONLY);
}

int tk_without_sigpipe(int (*work)(void *arg), void *arg) {
    return work(arg);
}

/* Only trying shows what the host allows. */
bool tk_may_write(const char *path) {
    const int descriptor = open(path, O_WRONLY);
    return descriptor >= 0 && close(descriptor) == 0;
}

int64_t tk_process_number(void) {
    return 0;
}

int tk_create(const char *path, bool is_private) {
    return open(path, O_RDWR | O_CREAT | O_EXCL, is_private ? 0600 : 0666);
}

bool tk_copy_access(int descriptor, const char *path) {
    (void)descriptor;
    struct stat old;
    return lstat(path, &old) == 0 && !S_ISLNK(old.st_mode);
}

int tk_open_to_overwrite(const char *path, int64_t bytes) {
    (void)bytes;
    return open(path, O_WRONLY);
}
