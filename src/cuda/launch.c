#include "cuda/launch.h"

#include "cuda/walk.h"

#include <inttypes.h>

/* ---- Launches ---- */

void tk_bind_bytes(tk_launch *launch, void *field, tk_location on_host, int32_t bytes) {
    launch->blanks[launch->blank_count++] =
        (tk_blank){(int32_t)((char *)field - (char *)&launch->job), bytes, on_host};
}

void tk_bind_address(tk_launch *launch, void *field, tk_location location) {
    tk_bind_bytes(launch, field, location, 0);
}

void tk_bind_port(tk_launch *launch, tk_port *port, const tk_array *array, int64_t origin) {
    *port = tk_port_for(array->dtype);
    tk_bind_address(launch, &port->first, tk_past(array->first, origin));
}

typedef struct launch_action {
    tk_action action;
    const tk_gpu *gpu;
    tk_gpu_kernel kernel;
    int32_t blocks;
    tk_launch launch;
} launch_action;

static tensork_status run_launch(const tk_action *action, const tk_bindings *bindings) {
    const launch_action *self = (const launch_action *)action;
    tk_job job = self->launch.job;
    for (int32_t i = 0; i < self->launch.blank_count; i++) {
        const tk_blank *blank = &self->launch.blanks[i];
        const char *address = tk_address(bindings, blank->location);
        if (blank->bytes > 0)
            memcpy((char *)&job + blank->at, address, (size_t)blank->bytes);
        else
            memcpy((char *)&job + blank->at, (const void *)&address, sizeof address);
    }
    return tk_gpu_launch(self->gpu, self->kernel, self->blocks, &job);
}

tensork_status tk_add_launch(tk_call *call, const tk_launch *launch, tk_gpu_kernel kernel,
                             int64_t threads) {
    const int64_t blocks = tk_ceil_div(threads, TK_BLOCK_THREADS);
    if (blocks > INT32_MAX)
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, call->function,
                            "CUDA cannot launch %" PRId64 " threads at once", threads);
    const launch_action self = {
        {.run = run_launch}, tk_gpu_of(call->ctx), kernel, (int32_t)blocks, *launch};
    return tk_core()->add_action(call, &self.action, sizeof self);
}

/* ---- Transfers ---- */

typedef struct transfer_action {
    tk_action action;
    const tk_gpu *gpu;
    tk_location dst, src;
    int64_t bytes;
    bool is_to_host;
} transfer_action;

static tensork_status run_transfer(const tk_action *action, const tk_bindings *bindings) {
    const transfer_action *self = (const transfer_action *)action;
    return tk_gpu_transfer(self->gpu, tk_address(bindings, self->dst),
                           tk_address(bindings, self->src), self->bytes, self->is_to_host);
}

tensork_status tk_add_transfer(tk_call *call, tk_location dst, tk_location src, int64_t bytes) {
    const transfer_action self = {.action = {.run = run_transfer},
                                  .gpu = tk_gpu_of(call->ctx),
                                  .dst = dst,
                                  .src = src,
                                  .bytes = bytes,
                                  .is_to_host = tk_is_on_host(call, dst)};
    return tk_core()->add_action(call, &self.action, sizeof self);
}
