/* Version, status codes and error messages. */
#ifndef TENSORK_BASE_H
#define TENSORK_BASE_H

#include <stddef.h>
#include <stdint.h>

#define TENSORK_VERSION_MAJOR 0
#define TENSORK_VERSION_MINOR 4
#define TENSORK_VERSION_PATCH 0

/* These three serve the headers themselves. */
#if defined(_WIN32) && defined(TK_BUILDING_DLL)
#define TENSORK_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32) && defined(TENSORK_HIDE_SYMBOLS)
#define TENSORK_API                                                                                \
    __attribute__((visibility("hidden"))) /* for a plug-in that holds its own copy */
#elif defined(__GNUC__) && !defined(_WIN32)
#define TENSORK_API __attribute__((visibility("default")))
#else
#define TENSORK_API
#endif
#ifdef __cplusplus
#define TENSORK_BEGIN_DECLS extern "C" {
#define TENSORK_END_DECLS }
#else
#define TENSORK_BEGIN_DECLS
#define TENSORK_END_DECLS
#endif

TENSORK_BEGIN_DECLS

typedef int32_t tensork_status;
enum {
    TENSORK_OK = 0,
    TENSORK_ERR_ARGUMENT = 1, /* NULL, a released tensor, or a bad axis, key, flag or field */
    TENSORK_ERR_SHAPE = 2,
    TENSORK_ERR_DTYPE = 3,
    TENSORK_ERR_LAYOUT = 4, /* outside its storage, misaligned, or not expressible as a view */
    TENSORK_ERR_OVERLAP = 5,
    TENSORK_ERR_READONLY = 6,
    TENSORK_ERR_LIMIT = 7, /* rank above 16, or a count or size beyond int64 */
    TENSORK_ERR_MEMORY = 8,
    TENSORK_ERR_IO = 9,
    TENSORK_ERR_FORMAT = 10, /* what a file contains */
    TENSORK_ERR_UNSUPPORTED = 11,
    TENSORK_ERR_BUSY = 12, /* another thread is using the context, or its callback called into it */
    TENSORK_ERR_DEVICE = 13 /* a device, its driver or MPI failed, and outputs may hold anything */
};

/* "major.minor.patch" of the library that is linked, which may be newer than these headers. */
TENSORK_API const char *tensork_version(void);

/* The constant's name, such as "TENSORK_ERR_SHAPE". Never NULL. */
TENSORK_API const char *tensork_status_name(tensork_status status);

/* One line on the calling thread's most recent failure: the function, the argument, what was found
 * and what was expected. Success does not clear it. The wording may change between releases. */
TENSORK_API const char *tensork_last_error(void);

TENSORK_END_DECLS

#endif
