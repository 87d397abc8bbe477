#include "os/threads.h"

bool tk_can_use_threads(void) {
    return false;
}

void tk_run_tasks(int32_t count, tk_task_fn task, void *arg) {
    for (int32_t index = 0; index < count; index++)
        task(arg, index);
}
