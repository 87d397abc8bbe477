#include "os/system.h"
#include "os/threads.h"

/* A forked child inherits OpenMP's record of its threads but not the threads, and would wait for
 * them for ever. The host may have started them, so this does not depend on our own use. */
static bool in_forked_child;

static void note_fork(void) {
    in_forked_child = true;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    tk_on_fork(NULL, NULL, note_fork);
}

bool tk_can_use_threads(void) {
    return !in_forked_child;
}

void tk_run_tasks(int32_t count, tk_task_fn task, void *arg) {
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (int32_t index = 0; index < count; index++)
        task(arg, index);
}
