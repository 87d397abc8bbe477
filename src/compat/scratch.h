/* Scratch for runs, which FFTW's API gives the caller no way to supply. Plans that need about as
 * much share a pool of buffers, so that thousands of plans hold little more than one does. */
#ifndef TK_COMPAT_SCRATCH_H
#define TK_COMPAT_SCRATCH_H

#include "os/common.h"

typedef struct tk_compat_pool tk_compat_pool;

/* The caller of these two holds the planning lock. A pool that has users always has a buffer for
 * one run. Joining returns NULL if there is no memory for that, and leaving accepts NULL. */
tk_compat_pool *tk_compat_join_pool(int64_t bytes);
void tk_compat_leave_pool(tk_compat_pool *pool);

/* These two take no lock. If other runs hold every buffer, taking allocates one more, which the
 * pool then keeps. If that fails, it waits for another run to end. */
char *tk_compat_take_buffer(tk_compat_pool *pool);
void tk_compat_return_buffer(tk_compat_pool *pool, char *buffer);

#endif
