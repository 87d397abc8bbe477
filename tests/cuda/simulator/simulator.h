/* A stand-in for libcuda and libcufft, built on NVIDIA's headers. It does the worst that their
 * manuals allow, and ends the process with a message at the first thing that a GPU may not forgive.
 *
 *  - Work runs only when something waits for it. No two streams are ordered, but by events.
 *  - Device memory starts as NaN and faults on the host. A kernel's every access is checked for
 *    bounds, alignment, and a write by another thread that nothing orders it with.
 *  - Memory from a stream's pool faults until that stream has got to it. A queued release happens
 *    as soon as what it waits for can be run.
 *  - A pool maps memory anew unless it has kept enough, and with its default settings keeps none
 *    past a wait, and makes an allocation wait for the queued releases.
 *  - A second device reaches a pool's memory only if the pool allows it.
 *  - While a stream is being captured, a call that concerns the whole context fails and spoils
 * that.
 *  - Launches run their threads forward and backward in turn.
 *
 * It cannot show speed, nvcc's code or maths, or where cuFFT departs from our reading of it. */
#ifndef TESTS_SIMULATOR_H
#define TESTS_SIMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIM_DEVICES = 2, SIM_EXIT_STATUS = 9 };

_Noreturn __attribute__((format(printf, 1, 2))) void sim_die(const char *format, ...);

/* ---- For tests ---- */

/* Makes the driver's or cuFFT's nth call from now fail. Returns whether the last such one came. */
bool sim_fail_call(int64_t n);
/* Allocations, modules, plans, streams, events and references to contexts. */
int64_t sim_live_objects(void);
int64_t sim_launches(void);
/* The times that the host has waited for a whole device, or for a default stream. */
int64_t sim_waits(void);

/* The times that a pool has had to map memory, and what all pools hold beyond their allocations. */
int64_t sim_mappings(void);
int64_t sim_spare_bytes(void);
bool sim_device_reaches(int device, const void *address);

void sim_set_driver_version(int version);
/* Makes cuFFT refuse to plan any layout whose stride is not 1. */
void sim_refuse_strides(bool refuses);
bool sim_refuses_strides(void);

/* Of the cuFFT plan that was made last. */
int64_t sim_latest_batch(void);

typedef struct sim_launch {
    const char *kernel;
    const void *job;
    int64_t job_bytes, blocks;
} sim_launch;

/* It is told of each launch as that is queued. NULL stops that. */
void sim_watch_launches(void (*watcher)(const sim_launch *launch));

/* ---- For kernels ---- */

typedef struct sim_kernel {
    const char *name;
    void (*run)(const void *job);
    size_t job_bytes;
} sim_kernel;

extern int32_t sim_thread;
extern int64_t sim_block;

/* Returns where the host keeps those bytes. */
void *sim_access(const void *address, size_t bytes, size_t alignment, bool writes);
char *sim_shared(size_t bytes);
void sim_barrier(int line);

/* ---- Between the simulator's files ---- */

typedef enum sim_call_kind {
    SIM_PLAIN,
    SIM_NEEDS_CONTEXT,
    SIM_NEVER_FAILS,
    SIM_GIVES_BACK = SIM_NEEDS_CONTEXT | SIM_NEVER_FAILS
} sim_call_kind;

/* Opens each call. It takes the one lock until the end of the scope, and may return `failure`. */
#define SIM_CALL(kind, failure)                                                                    \
    __attribute__((cleanup(sim_unlock))) const bool sim_fails = sim_lock(__func__, kind);          \
    if (sim_fails)                                                                                 \
    return failure

bool sim_lock(const char *function, sim_call_kind kind);
void sim_unlock(const bool *unused);
void sim_count(int objects);
void sim_note_batch(int64_t batch);
int sim_device(void);
void *sim_allocate(size_t bytes);

typedef struct sim_work {
    struct sim_work *next;
    void (*run)(struct sim_work *work);
    const void *uses; /* a plan or a module, which must outlast it */
    int device;
} sim_work;

/* Takes a struct from sim_allocate that begins with a sim_work, and frees it when it has run. */
void sim_queue(void *stream, sim_work *work);
void sim_run_queue(void *stream);
void sim_expect_unused(const void *object, const char *what);
void sim_expect_no_memory(int device);
/* After a wait for that stream, or with NULL for the whole device. */
void sim_finish_releases(int device, const void *stream);
/* Returns whether any stream of the device was being captured. */
bool sim_spoil_captures(void);
void sim_count_wait(void);

/* Accesses from now on are ordered after all earlier ones, and are on that device. */
void sim_start_work(int device);
/* Those of different actors are not ordered with each other. */
void sim_set_actor(int64_t actor);
void sim_forget_shared(bool keeps_content);

#endif
