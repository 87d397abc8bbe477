/* Opening one of NVIDIA's libraries at run time, on Linux. It stays open. */
#ifndef TK_OS_LIBRARY_H
#define TK_OS_LIBRARY_H

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* For a list of functions. NVIDIA's headers define many as macros, for the name of a version. */
#define TK_POINTER_TO(function) __typeof__(function) *(function);
#define TK_NAME_OF(function) TK_QUOTED(function),
#define TK_QUOTED(text) #text
#define TK_CUFFT_FILE(version) "libcufft.so." TK_QUOTED(version)

typedef struct tk_library {
    const char *file;
    bool is_tried;
    char failure[256]; /* empty if there was none */
} tk_library;

/* Fills a struct of function pointers, the first time only. `names` ends with NULL. */
static inline bool tk_open_library(tk_library *library, const char *const *names, void *table) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    (void)pthread_mutex_lock(&lock);
    if (!library->is_tried) {
        void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL), *found = handle;
        for (size_t i = 0; found && names[i]; i++) {
            found = dlsym(handle, names[i]);
            memcpy((char *)table + i * sizeof found, &found, sizeof found);
        }
        if (!found)
            (void)snprintf(library->failure, sizeof library->failure, "%s", dlerror());
        library->is_tried = true;
    }
    (void)pthread_mutex_unlock(&lock);
    return !library->failure[0];
}

#endif
