#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT: it has RTLD_NEXT and dladdr
#endif
#include "os/loader.h"

#include <stddef.h>

#ifdef __linux__
#include <dlfcn.h>

/* As weak names, these need no libdl, and a static link leaves them out. */
#pragma weak dladdr
#pragma weak dlclose
#pragma weak dlopen
#pragma weak dlsym

tk_any_function tk_hidden_function(const char *name) {
    /* dlsym looks at its return address to find the calling library, so this is no tail call. */
    void *volatile found = dlsym ? dlsym(RTLD_NEXT, name) : NULL;
    return (tk_any_function)found;
}

tk_any_function tk_function_beside(const void *address, const char *name) {
    Dl_info holder;
    if (!dladdr || !dlopen || !dladdr(address, &holder))
        return NULL;
    void *library = dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = dlsym(library, name);
    (void)dlclose(library);
    return (tk_any_function)found;
}
#else
tk_any_function tk_hidden_function(const char *name) {
    (void)name;
    return NULL;
}

tk_any_function tk_function_beside(const void *address, const char *name) {
    (void)address, (void)name;
    return NULL;
}
#endif
