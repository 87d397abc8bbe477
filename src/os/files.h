/* What the library asks of files. A descriptor or a count of -1, and false, leave the reason in
 * errno. */
#ifndef TK_OS_FILES_H
#define TK_OS_FILES_H

#include "os/common.h"

enum { TK_PATH_BYTES = 4096 };

/* ---- The same everywhere, in files.c ---- */

/* Another name in a path's folder. `result` may be `path`. */
bool tk_path_beside(char result[TK_PATH_BYTES], const char *path, const char *name);

/* These two may move fewer bytes than asked. */
int64_t tk_read(int descriptor, void *buffer, int64_t bytes);
int64_t tk_write(int descriptor, const void *buffer, int64_t bytes);

/* -1 if it is no ordinary file. */
int64_t tk_size_of(int descriptor);
bool tk_rewind(int descriptor);
bool tk_truncate(int descriptor, int64_t bytes);
bool tk_close(int descriptor);

/* ---- Each platform's own ---- */

extern const char tk_path_separator;

const char *tk_describe_errno(char *text, size_t size);

/* Whether a read or write that has just failed should be tried again. It waits if need be. */
bool tk_may_retry(int descriptor, bool writes);

int tk_open_to_read(const char *path);

/* Where a save goes: the last name in a chain of symbolic links, which need not exist yet. */
typedef struct tk_target {
    char path[TK_PATH_BYTES];
    bool exists, is_stream;
    bool names_descriptor; /* as /dev/fd/3 does; such a link is not followed */
    int own_descriptor;    /* or -1, if it is not of this process */
} tk_target;

bool tk_find_target(tk_target *target, const char *path);
int tk_open_stream(const tk_target *target);

/* If `work` finds that a reader has gone, it gets an error, and the process gets no signal. */
int tk_without_sigpipe(int (*work)(void *arg), void *arg);

bool tk_may_write(const char *path);
int64_t tk_process_number(void);

/* For reading and writing. It fails with EEXIST if the name is taken. */
int tk_create(const char *path, bool is_private);
bool tk_sync(int descriptor);

/* Gives a new file the owner, mode and access list of the one at `path`. False if it cannot stand
 * in for that. */
bool tk_copy_access(int descriptor, const char *path);

/* It replaces any file at `to`. ETXTBSY means that it cannot, because that file is open. */
bool tk_rename(const char *from, const char *to);
void tk_remove(const char *path);

/* Leaves the content as it is, and reserves space for `bytes` where the system can. */
int tk_open_to_overwrite(const char *path, int64_t bytes);

#endif
