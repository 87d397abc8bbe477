/* A device address lies in a mapping that allows no access and is never reused. The bytes are kept
 * elsewhere, each with a stamp that tells who wrote it last. */
#include "simulator.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CAPACITY = 1 << 30, ALIGNMENT = 256, MOST_SHARED_BYTES = 48 * 1024, MOST_POOLS = 8 };

/* The first are the devices' default pools. */
static struct CUmemPoolHandle_st {
    bool exists, never_waits, is_open_to[SIM_DEVICES];
    int device;
    cuuint64_t threshold, spare_bytes;
    cuuint64_t pending_bytes; /* whose release is queued */
    const void *releasing;    /* the stream of the last such release */
} pools[MOST_POOLS] = {{.device = 0}, {.device = 1}};

typedef struct block {
    struct block *next;
    uintptr_t address;
    size_t bytes;
    char *content;
    uint32_t *stamps;
    int device;
    CUmemoryPool pool;
    bool is_awaited; /* its stream has not got to it yet */
} block;

static block *blocks, shared;
static size_t used_bytes;
static int running_device;
static int64_t mappings;
static uint32_t first_stamp = 1, stamp = 1, last_stamp = 1;

static void map(block *b, size_t bytes) {
    void *region = mmap(NULL, bytes + 2 * ALIGNMENT, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED)
        sim_die("the host is out of addresses");
    *b = (block){.address = (uintptr_t)region + ALIGNMENT,
                 .bytes = bytes,
                 .content = memset(sim_allocate(bytes), 0xff, bytes),
                 .stamps = sim_allocate(bytes * sizeof *b->stamps)};
}

/* ---- Accesses ---- */

void sim_start_work(int device) {
    running_device = device;
    if (last_stamp > UINT32_MAX / 2) {
        for (block *b = blocks; b; b = b->next)
            memset(b->stamps, 0, b->bytes * sizeof *b->stamps);
        last_stamp = 0;
    }
    first_stamp = stamp = ++last_stamp;
}

void sim_set_actor(int64_t actor) {
    stamp = first_stamp + (uint32_t)actor;
    last_stamp = stamp > last_stamp ? stamp : last_stamp;
}

void *sim_access(const void *address, size_t bytes, size_t alignment, bool writes) {
    const uintptr_t at = (uintptr_t)address;
    shared.next = blocks;
    block *b = &shared;
    while (b && at - b->address >= b->bytes)
        b = b->next;
    if (!b || bytes > b->bytes - (at - b->address) || (b != &shared && b->device != running_device))
        sim_die("%zu bytes at %p are outside the device's memory", bytes, address);
    if (b->is_awaited)
        sim_die("%p is used before its stream has allocated it", address);
    if (at % alignment != 0)
        sim_die("%zu bytes at %p are misaligned", bytes, address);
    for (uint32_t *s = b->stamps + (at - b->address), *end = s + bytes; s < end; s++) {
        if (*s >= first_stamp && *s != stamp)
            sim_die("two threads race for %p", address);
        *s = writes ? stamp : *s;
    }
    return b->content + (at - b->address);
}

char *sim_shared(size_t bytes) {
    if (!shared.content)
        map(&shared, MOST_SHARED_BYTES);
    if (bytes > MOST_SHARED_BYTES)
        sim_die("a block asks for %zu shared bytes", bytes);
    shared.bytes = bytes;
    return (char *)shared.address;
}

void sim_forget_shared(bool keeps_content) {
    if (shared.bytes == 0)
        return;
    memset(shared.stamps, 0, shared.bytes * sizeof *shared.stamps);
    if (!keeps_content) {
        memset(shared.content, 0xff, shared.bytes);
        shared.bytes = 0;
    }
}

/* ---- Allocation ---- */

static CUresult add_block(CUdeviceptr *dptr, size_t bytesize) {
    if (bytesize == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytesize > CAPACITY - used_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    block *b = sim_allocate(sizeof *b);
    map(b, bytesize);
    b->device = sim_device();
    b->next = blocks;
    blocks = b;
    used_bytes += bytesize;
    sim_count(1);
    *dptr = b->address;
    return CUDA_SUCCESS;
}

/* Gives a pool's block back to it, at once or behind the work of a stream. */
static CUresult remove_block(CUdeviceptr dptr, const void *stream) {
    block **link = &blocks;
    while (*link && (*link)->address != dptr)
        link = &(*link)->next;
    block *b = *link;
    if (!b)
        sim_die("memory is freed that is not allocated");
    *link = b->next;
    used_bytes -= b->bytes;
    if (b->pool) {
        *(stream ? &b->pool->pending_bytes : &b->pool->spare_bytes) += b->bytes;
        b->pool->releasing = stream ? stream : b->pool->releasing;
    }
    sim_count(-1);
    free(b->content);
    free(b->stamps);
    free(b);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    return add_block(dptr, bytesize);
}

/* It does not wait for queued work. */
CUresult cuMemFree(CUdeviceptr dptr) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    return remove_block(dptr, NULL);
}

typedef struct allocation {
    sim_work work;
    block *awaited;
} allocation;

static void run_allocation(sim_work *work) {
    ((allocation *)work)->awaited->is_awaited = false;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *dptr, size_t bytesize, CUmemoryPool pool,
                                 CUstream hStream) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    const CUresult result = add_block(dptr, bytesize);
    if (result != CUDA_SUCCESS)
        return result;
    if (pool->spare_bytes < bytesize && pool->pending_bytes > 0 && !pool->never_waits) {
        sim_count_wait();
        pool->spare_bytes += pool->pending_bytes;
        pool->pending_bytes = 0;
    }
    mappings += pool->spare_bytes < bytesize;
    pool->spare_bytes -= pool->spare_bytes < bytesize ? 0 : bytesize;
    allocation *a = sim_allocate(sizeof *a);
    *a = (allocation){{.run = run_allocation}, blocks};
    blocks->pool = pool;
    blocks->is_awaited = true;
    sim_queue(hStream, &a->work);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
    return cuMemAllocFromPoolAsync(dptr, bytesize, &pools[sim_device()], hStream);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_NOT_SUPPORTED);
    sim_run_queue(hStream);
    return remove_block(dptr, hStream);
}

/* ---- Pools ---- */

/* A release has run when it was queued. A wait for its stream or for the default one, which is
 * where the tests' work is, lets the pool know that. */
void sim_finish_releases(int device, const void *stream) {
    for (CUmemoryPool pool = pools; pool < pools + MOST_POOLS; pool++) {
        if (pool->device == device && (!stream || stream == pool->releasing)) {
            pool->spare_bytes += pool->pending_bytes;
            pool->pending_bytes = 0;
        }
        if (pool->spare_bytes > pool->threshold)
            pool->spare_bytes = pool->threshold;
    }
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *poolProps) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_NOT_SUPPORTED);
    if (poolProps->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        poolProps->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    for (*pool = pools + SIM_DEVICES; (*pool)->exists; ++*pool)
        if (*pool + 1 == pools + MOST_POOLS)
            sim_die("there are too many pools");
    **pool = (struct CUmemPoolHandle_st){.exists = true, .device = poolProps->location.id};
    sim_count(1);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
    SIM_CALL(SIM_NEVER_FAILS, CUDA_SUCCESS);
    pool->exists = false;
    pool->spare_bytes = 0;
    sim_count(-1);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void *value) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    if (attr == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *(cuuint64_t *)value;
    else if (attr == CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES)
        pool->never_waits = !*(int *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *map, size_t count) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    for (size_t i = 0; i < count; i++)
        pool->is_open_to[map[i].location.id] = map[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t minBytesToKeep) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    pool->spare_bytes = pool->spare_bytes < minBytesToKeep ? pool->spare_bytes : minBytesToKeep;
    return CUDA_SUCCESS;
}

int64_t sim_mappings(void) {
    return mappings;
}

int64_t sim_spare_bytes(void) {
    cuuint64_t bytes = 0;
    for (CUmemoryPool pool = pools; pool < pools + MOST_POOLS; pool++)
        bytes += pool->spare_bytes + pool->pending_bytes;
    return (int64_t)bytes;
}

/* As if the two contexts had enabled access to each other. */
bool sim_device_reaches(int device, const void *address) {
    const block *b = blocks;
    while (b && b->address != (uintptr_t)address)
        b = b->next;
    return b && (!b->pool || b->device == device || b->pool->is_open_to[device]);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    *bytes = CAPACITY;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    *free = CAPACITY - used_bytes;
    *total = CAPACITY;
    return CUDA_SUCCESS;
}

void sim_expect_no_memory(int device) {
    for (CUmemoryPool pool = pools; pool < pools + MOST_POOLS; pool++)
        if (pool->device == device && pool->pending_bytes > 0)
            sim_die("a context ends before its queued releases");
    for (const block *b = blocks; b; b = b->next)
        if (b->device == device)
            sim_die("memory outlives its context");
}

/* ---- Copies. Host memory is taken to be pinned, so it is used only when the copy runs. ---- */

typedef struct copy {
    sim_work work;
    void *dst;
    const void *src;
    size_t bytes;
    bool to_device, from_device;
} copy;

static void run_copy(sim_work *work) {
    const copy *c = (const copy *)work;
    memcpy(c->to_device ? sim_access(c->dst, c->bytes, 1, true) : c->dst,
           c->from_device ? sim_access(c->src, c->bytes, 1, false) : c->src, c->bytes);
}

static CUresult queue_copy(CUstream stream, copy wanted) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    wanted.work.run = run_copy;
    sim_queue(stream, memcpy(sim_allocate(sizeof wanted), &wanted, sizeof wanted));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    return queue_copy(hStream, (copy){.dst = (void *)dstDevice, srcHost, ByteCount, true, false});
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    return queue_copy(hStream, (copy){.dst = dstHost, (void *)srcDevice, ByteCount, false, true});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    return queue_copy(hStream,
                      (copy){.dst = (void *)dstDevice, (void *)srcDevice, ByteCount, true, true});
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
    const CUresult result = cuMemcpyHtoDAsync(dstDevice, srcHost, ByteCount, NULL);
    return result ? result : cuStreamSynchronize(NULL);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    const CUresult result = cuMemcpyDtoHAsync(dstHost, srcDevice, ByteCount, NULL);
    return result ? result : cuStreamSynchronize(NULL);
}
