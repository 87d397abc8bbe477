#include "compat/actions.h"

/* ---- Hartley's values. Bin k gives value k as re - im, and value n - k as re + im. ---- */

typedef struct hartley_action {
    tk_action action;
    tk_location bins;
    int64_t count;
} hartley_action;

static tensork_status run_hartley_on_floats(const tk_action *action, const tk_bindings *bindings) {
    const hartley_action *self = (const hartley_action *)action;
    float *z = (float *)tk_address(bindings, self->bins);
    for (const float *end = z + 2 * self->count; z < end; z += 2) {
        const float re = z[0], im = z[1];
        z[0] = re - im;
        z[1] = re + im;
    }
    return TENSORK_OK;
}

static tensork_status run_hartley_on_doubles(const tk_action *action, const tk_bindings *bindings) {
    const hartley_action *self = (const hartley_action *)action;
    double *z = (double *)tk_address(bindings, self->bins);
    for (const double *end = z + 2 * self->count; z < end; z += 2) {
        const double re = z[0], im = z[1];
        z[0] = re - im;
        z[1] = re + im;
    }
    return TENSORK_OK;
}

static void describe_hartley(const tk_action *action, tk_text *text) {
    (void)action;
    tk_print(text, "Hartley's values");
}

tensork_status tk_compat_add_hartley(tk_call *call, tk_location bins, int64_t count,
                                     bool is_double) {
    const hartley_action self = {{.run = is_double ? run_hartley_on_doubles : run_hartley_on_floats,
                                  .describe = describe_hartley},
                                 bins,
                                 count};
    return tk_add_action(call, &self.action, sizeof self);
}

/* ---- Split arrays ---- */

typedef struct parts_action {
    tk_action action;
    tk_compat_split_array array;
    bool joins;
} parts_action;

static tensork_status run_parts(const tk_action *action, const tk_bindings *bindings) {
    const parts_action *self = (const parts_action *)action;
    char *real_parts = tk_address(bindings, self->array.real_parts),
         *imaginary_parts = tk_address(bindings, self->array.imaginary_parts);
    tk_channels job = {.packed = tk_address(bindings, self->array.numbers),
                       .planes = real_parts,
                       .plane_step = (intptr_t)((uintptr_t)imaginary_parts - (uintptr_t)real_parts),
                       .count = self->array.columns,
                       .width = self->array.is_double ? 8 : 4,
                       .channels = 2,
                       .wanted = 2};
    for (int64_t row = 0; row < self->array.rows; row++) {
        job.planes = real_parts + row * self->array.row_step;
        (self->joins ? tk_interleave : tk_deinterleave)(bindings->machine->simd, &job);
        job.packed += 2 * job.count * job.width;
    }
    return TENSORK_OK;
}

static void describe_parts(const tk_action *action, tk_text *text) {
    tk_print(text, "%s parts", ((const parts_action *)action)->joins ? "joining" : "splitting");
}

tensork_status tk_compat_add_parts(tk_call *call, const tk_compat_split_array *array, bool joins) {
    const parts_action self = {{.run = run_parts, .describe = describe_parts}, *array, joins};
    return tk_add_action(call, &self.action, sizeof self);
}
