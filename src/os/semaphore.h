/* A counting semaphore. Posting never blocks, and neither does waiting on a positive count. */
#ifndef TK_OS_SEMAPHORE_H
#define TK_OS_SEMAPHORE_H

#include <semaphore.h>

typedef sem_t tk_semaphore;

static inline void tk_semaphore_init(tk_semaphore *semaphore, unsigned count) {
    (void)sem_init(semaphore, 0, count);
}

static inline void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)sem_post(semaphore);
}

static inline void tk_semaphore_wait(tk_semaphore *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue; /* a signal came first */
}

#endif
