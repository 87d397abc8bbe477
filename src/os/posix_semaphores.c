/* Semaphores, on every POSIX system but macOS. */
#include "os/system.h"

#include <semaphore.h>
#include <time.h>

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count) {
    (void)sem_init(semaphore, 0, (unsigned)count);
}

void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)sem_post(semaphore);
}

void tk_semaphore_wait(tk_semaphore *semaphore) {
    const int cancellation = tk_defer_cancellation();
    while (sem_wait(semaphore) != 0)
        continue; /* a signal came first */
    tk_restore_cancellation(cancellation);
}

bool tk_semaphore_wait_a_second(tk_semaphore *semaphore) {
    struct timespec deadline = {0};
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return sem_timedwait(semaphore, &deadline) == 0;
}
