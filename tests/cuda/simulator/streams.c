/* Streams and events. */
#include "simulator.h"

#include <cuda.h>
#include <stdlib.h>

enum { MOST_STREAMS = 256 };

/* The first are the devices' default streams. */
static struct CUstream_st {
    sim_work *first, *last;
    int64_t queued, done;
    int device;
    bool exists;
    CUstreamCaptureStatus capture;
} streams[MOST_STREAMS];

static int64_t waits;

/* How far each stream must have got. */
struct CUevent_st {
    int64_t positions[MOST_STREAMS];
};

static CUstream stream_of(CUstream handle) {
    if (!handle || handle == CU_STREAM_LEGACY)
        return &streams[sim_device()];
    if (handle < streams || handle >= streams + MOST_STREAMS || !handle->exists ||
        handle->device != sim_device())
        sim_die("a stream is destroyed, or belongs to another device");
    return handle;
}

static void run_up_to(CUstream stream, int64_t position) {
    while (stream->done < position) {
        sim_work *work = stream->first;
        stream->first = work->next;
        stream->done++;
        sim_start_work(work->device);
        work->run(work);
        free(work);
    }
}

void sim_queue(void *stream, sim_work *work) {
    CUstream s = stream_of(stream);
    work->device = sim_device();
    *(s->first ? &s->last->next : &s->first) = work;
    s->last = work;
    s->queued++;
}

void sim_run_queue(void *stream) {
    run_up_to(stream_of(stream), stream_of(stream)->queued);
}

int64_t sim_waits(void) {
    return waits;
}

void sim_count_wait(void) {
    waits++;
}

void sim_expect_unused(const void *object, const char *what) {
    for (int i = 0; i < MOST_STREAMS; i++)
        for (const sim_work *work = streams[i].first; work; work = work->next)
            if (work->uses == object)
                sim_die("%s is destroyed while work that uses it is queued", what);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    for (CUstream s = streams + SIM_DEVICES; s < streams + MOST_STREAMS; s++) {
        if (!s->exists && !s->first) {
            s->exists = true;
            s->device = sim_device();
            sim_count(1);
            *phStream = s;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamDestroy(CUstream hStream) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    stream_of(hStream)->exists = false;
    sim_count(-1);
    return CUDA_SUCCESS;
}

/* A failure here stands for that of some work, after which nothing is queued any more. */
CUresult cuStreamSynchronize(CUstream hStream) {
    {
        SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
        sim_run_queue(hStream);
        sim_finish_releases(sim_device(),
                            stream_of(hStream) < streams + SIM_DEVICES ? NULL : hStream);
        waits += stream_of(hStream) < streams + SIM_DEVICES;
    }
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_LAUNCH_FAILED);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    if (sim_spoil_captures())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    for (int i = MOST_STREAMS - 1; i >= 0; i--)
        if (streams[i].first && streams[i].first->device == sim_device())
            run_up_to(&streams[i], streams[i].queued);
    sim_finish_releases(sim_device(), NULL);
    waits++;
    return CUDA_SUCCESS;
}

/* ---- Captures. They hold no work, and give no graph. ---- */

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    stream_of(hStream)->capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    const bool is_sound = stream_of(hStream)->capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream_of(hStream)->capture = CU_STREAM_CAPTURE_STATUS_NONE;
    *phGraph = NULL;
    return is_sound ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

bool sim_spoil_captures(void) {
    bool has_any = false;
    for (CUstream s = streams; s < streams + MOST_STREAMS; s++) {
        if (s->capture != CU_STREAM_CAPTURE_STATUS_NONE && s->device == sim_device()) {
            s->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
            has_any = true;
        }
    }
    return has_any;
}

/* ---- Events ---- */

typedef struct waiting {
    sim_work work;
    struct CUevent_st event;
} waiting;

static void run_wait(sim_work *work) {
    const struct CUevent_st *event = &((const waiting *)work)->event;
    for (int i = MOST_STREAMS - 1; i >= 0; i--)
        run_up_to(&streams[i], event->positions[i]);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    *phEvent = sim_allocate(sizeof **phEvent);
    sim_count(1);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    *hEvent = (struct CUevent_st){{0}};
    hEvent->positions[stream_of(hStream) - streams] = stream_of(hStream)->queued;
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    if (sim_spoil_captures())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    for (int i = 0; i < MOST_STREAMS; i++) {
        const bool is_busy = streams[i].first && streams[i].first->device == sim_device();
        hEvent->positions[i] = is_busy ? streams[i].queued : 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned int Flags) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    waiting *w = sim_allocate(sizeof *w);
    *w = (waiting){{.run = run_wait}, *hEvent};
    sim_queue(hStream, &w->work);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    free(hEvent);
    sim_count(-1);
    return CUDA_SUCCESS;
}
