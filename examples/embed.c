/* A host that gives the library its own allocator and its own pool of threads. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WORKERS = 3, SIDE = 1024 };

/* ---- The host's allocator. The last owner of a tensor may free it on any thread. ---- */

static void *host_alloc(void *live_bytes, size_t nbytes, size_t align) {
    void *memory = aligned_alloc(align, (nbytes + align - 1) / align * align);
    if (memory)
        atomic_fetch_add((atomic_size_t *)live_bytes, nbytes);
    return memory;
}

static void host_dealloc(void *live_bytes, void *memory, size_t nbytes) {
    atomic_fetch_sub((atomic_size_t *)live_bytes, nbytes);
    free(memory);
}

/* ---- The host's pool ---- */

typedef struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    tensork_task_fn task;
    void *arg;
    int32_t unstarted, unfinished, total;
    bool closes;
} pool;

static void *serve(void *shared) {
    pool *p = shared;
    pthread_mutex_lock(&p->lock);
    while (!p->closes) {
        if (p->unstarted == 0) {
            pthread_cond_wait(&p->changed, &p->lock);
            continue;
        }
        const int32_t index = --p->unstarted;
        pthread_mutex_unlock(&p->lock);
        p->task(p->arg, index);
        pthread_mutex_lock(&p->lock);
        if (--p->unfinished == 0)
            pthread_cond_broadcast(&p->changed);
    }
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

static void run_tasks(void *shared, int32_t ntasks, tensork_task_fn task, void *arg) {
    pool *p = shared;
    pthread_mutex_lock(&p->lock);
    p->task = task;
    p->arg = arg;
    p->unstarted = p->unfinished = ntasks;
    p->total += ntasks;
    pthread_cond_broadcast(&p->changed);
    while (p->unfinished > 0)
        pthread_cond_wait(&p->changed, &p->lock);
    pthread_mutex_unlock(&p->lock);
}

/* ---- Using them ---- */

/* Transposes a matrix with one diagonal of threes, and returns the sum of squares found on the
 * mirrored diagonal. */
static double work(tensork_context *ctx) {
    tensork_tensor x = tensork_zeros(ctx, TENSORK_FLOAT32, TENSORK_DIMS(SIDE, SIDE));
    const tensork_tensor above = tensork_view_diagonal(&x, 1, 0, 1),
                         below = tensork_view_diagonal(&x, -1, 0, 1);
    double squares = 0;
    check(tensork_fill(ctx, 3, &above));
    check(tensork_transpose(ctx, &x, 0, NULL, &x));
    check(tensork_dot(ctx, &below, &below, &squares));
    tensork_release(&x);
    return squares;
}

int main(void) {
    static pool p = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, serve, &p) != 0)
            return EXIT_FAILURE;

    atomic_size_t live_bytes = 0;
    tensork_context *ctx = NULL;
    check(tensork_context_create(host_alloc, host_dealloc, &live_bytes, &ctx));
    check(tensork_context_set(ctx, TENSORK_OPT_THREADS, WORKERS));
    check(tensork_context_set_scheduler(ctx, run_tasks, &p));
    const double squares = work(ctx);
    printf("the pool ran %d tasks, and the context keeps %zu bytes\n", p.total,
           atomic_load(&live_bytes));
    tensork_context_destroy(ctx);

    pthread_mutex_lock(&p.lock);
    p.closes = true;
    pthread_cond_broadcast(&p.changed);
    pthread_mutex_unlock(&p.lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return squares == 9 * (SIDE - 1) && p.total > 0 && live_bytes == 0 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
