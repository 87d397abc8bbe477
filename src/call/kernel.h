/* A kernel is a constant description, and a public function that hands it to the driver:
 *
 *     static const tk_kernel kernel = {__func__, &tk_x_to_out, .plan = plan_copy};
 *     return tk_perform(ctx, &kernel, TK_TENSORS(x, out), NULL, NULL);
 *
 * The driver looks for a kept plan. Failing that, it checks the operands and has the kernel make
 * one. Then it takes scratch, and runs the plan. While the context records, it only checks the call
 * and notes it. */
#ifndef TK_CALL_KERNEL_H
#define TK_CALL_KERNEL_H

#include "call/plan.h"

typedef enum tk_role {
    TK_INPUT,
    TK_NUMBER, /* an input of rank 0, which is on the host even in a device's call */
    TK_OUTPUT,
    TK_GRADIENT,   /* an output that may be NULL */
    TK_ACCUMULATOR /* an output that may overlap itself */
} tk_role;

/* The inputs come first. */
typedef struct tk_operands {
    int32_t inputs, count;
    struct {
        const char *name;
        tk_role role;
    } list[TK_MAX_OPERANDS];
} tk_operands;

static const tk_operands
    tk_only_out = {0, 1, {{"out", TK_OUTPUT}}},
    tk_x_to_out = {1, 2, {{"x", TK_INPUT}, {"out", TK_OUTPUT}}},
    tk_dout_to_dx = {1, 2, {{"dout", TK_INPUT}, {"dx", TK_OUTPUT}}},
    tk_x_dout_to_dx = {2, 3, {{"x", TK_INPUT}, {"dout", TK_INPUT}, {"dx", TK_GRADIENT}}},
    tk_xy_to_out = {2, 3, {{"x", TK_INPUT}, {"y", TK_INPUT}, {"out", TK_OUTPUT}}},
    tk_xy_dout_to_dx_dy = {3,
                           5,
                           {{"x", TK_INPUT},
                            {"y", TK_INPUT},
                            {"dout", TK_INPUT},
                            {"dx", TK_GRADIENT},
                            {"dy", TK_GRADIENT}}};

typedef enum tk_domain {
    TK_HOST_OR_DEVICE,
    TK_HOST_ONLY,
    TK_ACROSS /* on a device, one of its two operands may be on the host */
} tk_domain;

/* What a kernel does while its context records. */
typedef enum tk_timing {
    TK_WAITS_FOR_RUN,
    TK_RUNS_AT_ONCE,  /* it fills a tensor that is new */
    TK_NEEDS_ELEMENTS /* at once, so it is refused */
} tk_timing;

struct tk_call;

typedef struct tk_kernel {
    const char *name;
    const tk_operands *operands;
    /* Checks arguments, shapes and dtypes, and adds actions. It touches no element. */
    tensork_status (*plan)(struct tk_call *call);
    size_t argument_bytes;
    tk_domain domain;
    /* For kernels that share one `plan`. */
    int32_t kind;
    bool is_gradient;
    int32_t scalar_count;
    tk_timing timing;
} tk_kernel;

/* `arguments` holds all else that the plan depends on, or is NULL. It is compared as bytes, so it
 * must have no padding. `scalars` reach only the run. */
typedef tensork_status tk_performer(tensork_context *ctx, const tk_kernel *kernel,
                                    const tensork_tensor *const *tensors, const void *arguments,
                                    double *scalars);

/* The first three take that many operands, of which one is an output. With their loops over
 * operands unrolled, such calls take half as long. */
tk_performer tk_perform_on_two, tk_perform_on_three, tk_perform_on_four, tk_perform_on_any;

/* The kernel is a constant, so the compiler makes the choice. */
TK_INLINE tensork_status tk_perform(tensork_context *ctx, const tk_kernel *kernel,
                                    const tensork_tensor *const *tensors, const void *arguments,
                                    double *scalars) {
    const tk_operands *operands = kernel->operands;
    switch (operands->count == operands->inputs + 1 ? operands->count : 0) {
    case 2: return tk_perform_on_two(ctx, kernel, tensors, arguments, scalars);
    case 3: return tk_perform_on_three(ctx, kernel, tensors, arguments, scalars);
    case 4: return tk_perform_on_four(ctx, kernel, tensors, arguments, scalars);
    default: return tk_perform_on_any(ctx, kernel, tensors, arguments, scalars);
    }
}

#define TK_TENSORS(...) ((const tensork_tensor *const[]){__VA_ARGS__})

/* A list of axes among the arguments, as it was given. */
typedef struct tk_axis_list {
    int32_t count, is_null, axes[TENSORK_MAX_RANK];
} tk_axis_list;

static inline tk_axis_list tk_list_of(int32_t naxes, const int32_t *axes) {
    tk_axis_list list = {naxes, !axes, {0}};
    if (axes && naxes <= TENSORK_MAX_RANK) {
        for (int32_t i = 0; i < naxes; i++)
            list.axes[i] = axes[i];
    }
    return list;
}

static inline const int32_t *tk_axes_in(const tk_axis_list *list) {
    return list->is_null ? NULL : list->axes;
}

#endif
