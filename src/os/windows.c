#include "os/system.h"

#include <malloc.h>
#include <process.h>
#include <windows.h>

void *tk_system_allocate(size_t bytes, size_t align) {
    return _aligned_malloc(bytes, align);
}

void tk_system_free(void *memory) {
    _aligned_free(memory);
}

/* ---- CPUs ---- */

int64_t tk_system_cpus(void) {
    DWORD_PTR own = 0, all = 0;
    return GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != 0
               ? __builtin_popcountll(own)
               : (int64_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int64_t tk_cpu_quota(void) {
    return INT64_MAX;
}

void tk_use_every_cpu(int32_t *known) {
    (void)known; /* a new thread has them already */
}

int32_t tk_current_cpu(void) {
    return -1;
}

void tk_leave_current_cpu(int32_t least_cpus) {
    (void)least_cpus;
}

tk_caches tk_system_caches(void) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512]; /* it lists at most 64 CPUs */
    DWORD bytes = sizeof parts;
    tk_caches caches = {0};
    const size_t count = GetLogicalProcessorInformation(parts, &bytes) ? bytes / sizeof *parts : 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].Relationship == RelationCache && parts[i].Cache.Level >= 2)
            *(parts[i].Cache.Level == 2 ? &caches.private_bytes : &caches.shared_bytes) =
                parts[i].Cache.Size;
    return caches;
}

int64_t tk_openmp_threads(void) {
    return 0;
}

bool tk_is_in_openmp_team(void) {
    return false;
}

/* ---- Threads ---- */

static unsigned WINAPI run_thread(void *self) {
    const tk_thread *thread = self;
    thread->body(thread->arg);
    return 0;
}

bool tk_thread_start(tk_thread *thread) {
    thread->handle = (void *)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    return thread->handle != NULL;
}

void tk_thread_join(tk_thread *thread) {
    (void)WaitForSingleObject(thread->handle, INFINITE);
    (void)CloseHandle(thread->handle);
}

static DWORD slots[TK_BELONGINGS];

static void WINAPI give_up(void *arg) {
    tk_belonging *belonging = arg;
    /* Another callback may call the library, and must not find it then. */
    for (int kind = 0; kind < TK_BELONGINGS; kind++)
        if (FlsGetValue(slots[kind]) == belonging)
            (void)FlsSetValue(slots[kind], NULL);
    belonging->give_up(belonging);
}

/* Threads keep pointers to our code, and a DLL that is being unloaded cannot wait for one. So
 * FreeLibrary must leave it in place. */
__attribute__((constructor(101))) static void stay_loaded(void) {
    (void)GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                             (LPCWSTR)slots, &(HMODULE){NULL});
    for (int kind = 0; kind < TK_BELONGINGS; kind++)
        slots[kind] = FlsAlloc(give_up);
}

/* For when the slots have run out. These are never given up. */
static _Thread_local tk_belonging *without_slot[TK_BELONGINGS];

tk_belonging *tk_belonging_of_thread(tk_belonging_kind kind) {
    tk_belonging *found = FlsGetValue(slots[kind]);
    return found ? found : without_slot[kind];
}

void tk_give_to_thread(tk_belonging_kind kind, tk_belonging *belonging) {
    if (!FlsSetValue(slots[kind], belonging))
        without_slot[kind] = belonging;
}

int tk_defer_cancellation(void) {
    return 0;
}

void tk_restore_cancellation(int state) {
    (void)state;
}

void tk_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

static SRWLOCK planning_lock = SRWLOCK_INIT;

void tk_lock_planning(void) {
    AcquireSRWLockExclusive(&planning_lock);
}

void tk_unlock_planning(void) {
    ReleaseSRWLockExclusive(&planning_lock);
}

bool tk_recover_planning_lock(void) {
    return false; /* there is no fork */
}

void tk_yield(void) {
    (void)SwitchToThread();
}

int64_t tk_nanoseconds(void) {
    LARGE_INTEGER ticks, per_second;
    (void)QueryPerformanceCounter(&ticks);
    (void)QueryPerformanceFrequency(&per_second);
    return (int64_t)(1e9 * (double)ticks.QuadPart / (double)per_second.QuadPart);
}

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count) {
    *semaphore = CreateSemaphoreW(NULL, count, INT32_MAX, NULL);
}

void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)ReleaseSemaphore(*semaphore, 1, NULL);
}

void tk_semaphore_wait(tk_semaphore *semaphore) {
    (void)WaitForSingleObject(*semaphore, INFINITE);
}

bool tk_semaphore_wait_a_second(tk_semaphore *semaphore) {
    return WaitForSingleObject(*semaphore, 1000) == WAIT_OBJECT_0;
}
