/* Where parallel work runs when the host supplies no scheduler. A build has one of pool.c, openmp.c
 * and no_threads.c. */
#ifndef TK_OS_THREADS_H
#define TK_OS_THREADS_H

#include "os/common.h"

enum { TK_MOST_TASKS = 256 };

typedef void (*tk_task_fn)(void *arg, int32_t index);

bool tk_can_use_threads(void);

/* Calls the task once for each index below `count`, on as many threads as can be had. */
void tk_run_tasks(int32_t count, tk_task_fn task, void *arg);

#endif
