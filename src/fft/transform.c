/* From a problem to the actions of a plan. */
#include "fft/transform.h"

#include "fft/mirror.h"
#include "fft/schedule.h"

typedef struct schedule_action {
    tk_action action;
    tk_location in, out, scratch;
    tk_schedule schedule;
} schedule_action;

static tensork_status run_schedule(const tk_action *action, const tk_bindings *bindings) {
    const schedule_action *self = (const schedule_action *)action;
    tk_run_schedule(bindings->machine, &self->schedule, tk_address(bindings, self->in),
                    tk_address(bindings, self->out), tk_address(bindings, self->scratch));
    return TENSORK_OK;
}

static void describe_schedule(const tk_action *action, tk_text *text) {
    const char *separator = "";
    for (const tk_phase *phase = ((const schedule_action *)action)->schedule.phases; phase;
         phase = phase->next) {
        for (const tk_pass *pass = phase->passes; pass; pass = pass->next, separator = "; ") {
            tk_print(text, "%s", separator);
            tk_describe_pass(pass, text);
        }
    }
}

/* A gradient is zero wherever the forward transform cropped its input. */
static tensork_status zero_the_margins(tk_call *call, const tk_fft_problem *problem,
                                       const tk_array *out) {
    for (const tk_fft_axis *axis = problem->axes; axis < problem->axes + problem->naxes; axis++) {
        tk_shaped margin;
        tk_shape_like(&margin, out)->first.offset += axis->out_length * tk_step(out, axis->axis);
        margin.dims[axis->axis] -= axis->out_length;
        TK_TRY(tk_add_zeros(call, &margin.array));
    }
    return TENSORK_OK;
}

/* A schedule that is one call of a micro-kernel, on the arrays as they lie. */
typedef struct line_action {
    tk_shortcut_action base;
    const tk_pass *pass;
} line_action;

static void describe_line(const tk_action *action, tk_text *text) {
    tk_describe_pass(((const line_action *)action)->pass, text);
}

static tensork_status add_schedule(tk_call *call, const schedule_action *self) {
    const tk_phase *phase = self->schedule.phases;
    const bool is_one_pass = !phase->next && !phase->passes->next && phase->chunks.rank == 0;
    const tk_shortcut shortcut =
        is_one_pass ? tk_shortcut_of_pass(phase->passes) : (tk_shortcut){0};
    if (!shortcut.run)
        return tk_add_action(call, &self->action, sizeof *self);
    const line_action line = {{{.run = tk_run_shortcut, .describe = describe_line},
                               self->in,
                               self->out,
                               self->scratch,
                               shortcut},
                              phase->passes};
    return tk_add_action(call, &line.base.action, sizeof line);
}

tensork_status tk_add_fft(tk_call *call, const tk_fft_problem *problem, const tk_array *in,
                          const tk_array *out) {
    if (tk_count(in->rank, in->dims) == 0 || tk_count(out->rank, out->dims) == 0)
        return tk_add_zeros(call, out);
    if (call->ctx->device)
        return call->ctx->device->backend->add_fft(call, problem, in, out);
    /* Half of a real signal's spectrum is computed, and the rest is its image. */
    const bool mirrors = problem->kind == TENSORK_FFT_R2C && problem->is_two_sided;
    tk_fft_problem computed = *problem;
    if (mirrors) {
        tk_fft_axis *halved = &computed.axes[problem->naxes - 1];
        computed.is_two_sided = false;
        halved->out_length = halved->length / 2 + 1;
    }
    schedule_action self = {
        {run_schedule, .describe = describe_schedule}, in->first, .out = out->first};
    TK_TRY(tk_plan_schedule(call, &self.schedule, &computed, in, out, INT32_MAX));
    self.scratch = tk_borrow_scratch(call, TK_SCRATCH, self.schedule.scratch_bytes);
    TK_TRY(add_schedule(call, &self));
    return mirrors ? tk_add_mirror(call, problem, out) : zero_the_margins(call, problem, out);
}
