/* Scratch files, in a folder of the test's own under the working directory. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "check.h"

/* A CMocka group's setup and teardown. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

void write_bytes(const char *path, const void *bytes, size_t count);
/* For the caller to free. */
void write_text(const char *path, const char *text);
char *read_bytes(const char *path, size_t *count);

#endif
