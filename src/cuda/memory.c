#include "cuda/calls.h"

#include <stdlib.h>

enum { SHARE_TO_KEEP = 4 }; /* the pool keeps spare memory up to a quarter of the device's */

struct tk_gpu_memory {
    tk_gpu_memory *next;
    int32_t ordinal;
    CUcontext context;
    CUmemoryPool pool; /* NULL on a device without pools */
    /* Frees wait for the whole device. Allocations have their own stream, so they do not. */
    CUstream allocating, freeing;
    int64_t users;  /* our contexts */
    int64_t blocks; /* allocated and not yet freed, so the released ones count */
    /* The list has room for all blocks, so a release cannot fail. */
    CUdeviceptr *released;
    int64_t released_count, released_capacity;
};

/* The lock guards this list, and all that is on it. */
static tk_gpu_memory *devices;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- The pool ---- */

/* Enabling access between two contexts does not reach a pool's memory. */
static void open_to_peers(const tk_gpu_memory *m, CUdevice own) {
    int count = 0;
    (void)tk_driver.cuDeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, ordinal},
                                        CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        CUdevice peer = 0;
        int can_access = 0;
        if (ordinal != m->ordinal && !tk_driver.cuDeviceGet(&peer, ordinal) &&
            !tk_driver.cuDeviceCanAccessPeer(&can_access, peer, own) && can_access)
            (void)tk_driver.cuMemPoolSetAccess(m->pool, &access, 1);
    }
}

/* The device's default pool is not ours to change. It hands its spare memory back at every wait,
 * and may make an allocation wait for a free. */
static void create_pool(tk_gpu_memory *m) {
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, m->ordinal}};
    CUdevice device = 0;
    size_t total = 0;
    CUmemoryPool pool = NULL;
    if (tk_driver.cuDeviceGet(&device, m->ordinal) || tk_driver.cuDeviceTotalMem(&total, device) ||
        tk_driver.cuMemPoolCreate(&pool, &properties))
        return;
    m->pool = pool;
    (void)tk_driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                          &(cuuint64_t){total / SHARE_TO_KEEP});
    (void)tk_driver.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
                                          &(int){0});
    open_to_peers(m, device);
}

/* ---- Freeing. From here on, a static function needs the lock and the device's context. ---- */

/* Drivers have cuCtxRecordEvent from CUDA 12.5 on, and older headers do not declare it. */
static bool order_frees_behind_all_work(const tk_gpu_memory *m) {
    static CUresult (*record_all_work)(CUcontext context, CUevent event);
    static tk_library same_driver = {.file = "libcuda.so.1"};
    CUevent event = NULL;
    if (!m->pool ||
        !tk_open_library(&same_driver, (const char *[]){"cuCtxRecordEvent", NULL},
                         (void *)&record_all_work) ||
        tk_driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))
        return false;
    assert(record_all_work);
    const bool is_ordered =
        !record_all_work(m->context, event) && !tk_driver.cuStreamWaitEvent(m->freeing, event, 0);
    (void)tk_driver.cuEventDestroy(event);
    return is_ordered;
}

static void forget_last_released(tk_gpu_memory *m) {
    m->released_count--;
    m->blocks--;
}

/* cuMemFree does not wait. So if the wait fails too, the memory stays on the list. */
static void free_released(tk_gpu_memory *m) {
    if (m->released_count > 0 && order_frees_behind_all_work(m))
        while (m->released_count > 0 &&
               !tk_driver.cuMemFreeAsync(m->released[m->released_count - 1], m->freeing))
            forget_last_released(m);
    if (m->released_count > 0 && !tk_driver.cuCtxSynchronize())
        while (m->released_count > 0 && !tk_driver.cuMemFree(m->released[m->released_count - 1]))
            forget_last_released(m);
}

static void trim(tk_gpu_memory *m) {
    free_released(m);
    if (m->pool && !tk_driver.cuStreamSynchronize(m->freeing))
        (void)tk_driver.cuMemPoolTrimTo(m->pool, 0);
}

/* ---- Lifetime ---- */

static void enter(const tk_gpu_memory *m) {
    (void)pthread_mutex_lock(&lock);
    (void)tk_driver.cuCtxPushCurrent(m->context); /* we hold a reference, so it exists */
}

static void leave(void) {
    tk_gpu_leave();
    (void)pthread_mutex_unlock(&lock);
}

/* With no context of ours on the device, nothing would come to free the memory later. The last
 * block then takes all else with it. */
static void wind_down_and_leave(tk_gpu_memory *m) {
    if (m->users == 0)
        trim(m);
    if (m->users > 0 || m->blocks > 0) {
        leave();
        return;
    }
    tk_gpu_memory **link = &devices;
    while (*link != m)
        link = &(*link)->next;
    *link = m->next;
    if (m->pool)
        (void)tk_driver.cuMemPoolDestroy(m->pool);
    if (m->allocating)
        (void)tk_driver.cuStreamDestroy(m->allocating);
    if (m->freeing)
        (void)tk_driver.cuStreamDestroy(m->freeing);
    leave();
    tk_release_context(m->ordinal);
    free(m->released);
    free(m);
}

static tk_gpu_memory *add_device(int32_t ordinal) {
    tk_gpu_memory *m = malloc(sizeof *m);
    CUcontext context = NULL;
    if (!m || tk_retain_context(ordinal, &context)) {
        free(m);
        return NULL;
    }
    *m = (tk_gpu_memory){.next = devices, .ordinal = ordinal, .context = context};
    (void)tk_driver.cuCtxPushCurrent(context);
    if (!tk_driver.cuStreamCreate(&m->allocating, CU_STREAM_NON_BLOCKING) &&
        !tk_driver.cuStreamCreate(&m->freeing, CU_STREAM_NON_BLOCKING))
        create_pool(m);
    tk_gpu_leave();
    return devices = m;
}

tk_gpu_memory *tk_open_gpu_memory(int32_t ordinal) {
    (void)pthread_mutex_lock(&lock);
    tk_gpu_memory *m = devices;
    while (m && m->ordinal != ordinal)
        m = m->next;
    if (m || (m = add_device(ordinal)))
        m->users++;
    (void)pthread_mutex_unlock(&lock);
    return m;
}

void tk_close_gpu_memory(tk_gpu_memory *memory) {
    enter(memory);
    memory->users--;
    free_released(memory);
    wind_down_and_leave(memory);
}

void tk_free_released_memory(tk_gpu_memory *memory) {
    enter(memory);
    free_released(memory);
    leave();
}

void tk_trim_gpu_memory(tk_gpu_memory *memory) {
    enter(memory);
    trim(memory);
    leave();
}

/* ---- The allocator ---- */

static bool make_room_to_release(tk_gpu_memory *m) {
    if (m->blocks < m->released_capacity)
        return true;
    const int64_t capacity = 2 * m->blocks + 16;
    CUdeviceptr *moved = realloc(m->released, (size_t)capacity * sizeof *moved);
    if (moved) {
        m->released = moved;
        m->released_capacity = capacity;
    }
    return moved;
}

/* Waiting for the allocation's stream makes the memory good on every other. 0 is a failure. */
static CUdeviceptr take_block(const tk_gpu_memory *m, size_t nbytes) {
    CUdeviceptr block = 0;
    if (!m->pool)
        return tk_driver.cuMemAlloc(&block, nbytes) ? 0 : block;
    if (tk_driver.cuMemAllocFromPoolAsync(&block, nbytes, m->pool, m->allocating))
        return 0;
    if (!tk_driver.cuStreamSynchronize(m->allocating))
        return block;
    (void)tk_driver.cuMemFree(block);
    return 0;
}

static void *allocate(void *user, size_t nbytes, size_t align) {
    (void)align; /* the driver gives 256 bytes */
    tk_gpu_memory *m = user;
    CUdeviceptr block = 0;
    enter(m);
    free_released(m);
    if (make_room_to_release(m) && !(block = take_block(m, nbytes))) {
        trim(m); /* it waits for the frees, which may leave enough */
        block = take_block(m, nbytes);
    }
    m->blocks += block != 0;
    leave();
    return (void *)(uintptr_t)block;
}

static void release(void *user, void *block, size_t nbytes) {
    (void)nbytes;
    tk_gpu_memory *m = user;
    enter(m);
    m->released[m->released_count++] = (uintptr_t)block;
    wind_down_and_leave(m);
}

tk_allocator tk_gpu_allocator(tk_gpu_memory *memory) {
    return (tk_allocator){allocate, release, memory};
}
