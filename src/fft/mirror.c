/* Negating an index leaves 0 as it is and reverses the rest. So the work falls into boxes, in
 * each of which the image is a strided view of the original. */
#include "fft/mirror.h"

#include "simd/fft/fft.h"
#include "strided/nest.h"

typedef struct mirror {
    tk_action action;
    int32_t naxes, axes[TENSORK_MAX_RANK];
    tk_shaped *spectrum;
    const tk_row_kernels *kernels;
} mirror;

/* A part of the spectrum, and where its image lies. */
typedef struct box {
    char *first, *image;
    int64_t dims[TENSORK_MAX_RANK];
    uint32_t reversed_axes;
} box;

static box narrowed(const mirror *m, box b, int32_t axis, int64_t first, int64_t count) {
    const int64_t step = tk_step(&m->spectrum->array, axis);
    b.first += first * step;
    b.image += (first > 0 ? m->spectrum->dims[axis] - first : 0) * step;
    b.dims[axis] = count;
    b.reversed_axes |= 1U << axis;
    return b;
}

/* A bin that is its own image is real. */
static void copy_conjugates(const mirror *m, const box *b) {
    const int64_t width = tk_width(m->spectrum->array.dtype);
    int64_t strides[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < m->spectrum->array.rank; axis++)
        strides[axis] = b->dims[axis] == 1
                            ? 0
                            : m->spectrum->strides[axis] * (b->reversed_axes >> axis & 1 ? -1 : 1);
    const tk_array src = {tk_fixed(b->first), b->dims, m->spectrum->strides,
                          m->spectrum->array.rank, m->spectrum->array.dtype},
                   dst = {tk_fixed(b->image), b->dims, strides, src.rank, src.dtype};
    tk_nest nest;
    tk_nest_init(&nest, src.rank, b->dims, 2, (const tk_array *[]){&dst, &src});
    tk_nest_simplify(&nest, TK_SRC);
    if (nest.rank == 0 || nest.axes[0].step[TK_SRC] != width || nest.axes[0].step[TK_DST] != -width)
        tk_nest_insert_axis(&nest, 0);
    if (nest.rank == 1)
        tk_nest_insert_axis(&nest, 1);
    const tk_axis *rows = &nest.axes[1];
    tk_cursor outer;
    tk_cursor_start(&outer, &nest, 2, 0);
    do {
        const tk_rows image = {b->image + nest.origin[TK_DST] + outer.offset[TK_DST],
                               rows->step[TK_DST]};
        if (b->first == b->image)
            for (int64_t row = 0; row < rows->length; row++)
                memset(tk_rows_from(image, row).first + width / 2, 0, (size_t)width / 2);
        else
            m->kernels->mirror(image,
                               (tk_rows){b->first + nest.origin[TK_SRC] + outer.offset[TK_SRC],
                                         rows->step[TK_SRC]},
                               rows->length, nest.axes[0].length);
    } while (tk_cursor_next(&outer));
}

/* The box is still whole along the first `count` of the problem's axes. */
static void reflect(const mirror *m, const box *b, int32_t count) {
    if (count == 0) {
        copy_conjugates(m, b);
        return;
    }
    const int32_t axis = m->axes[count - 1];
    const box zero = narrowed(m, *b, axis, 0, 1);
    reflect(m, &zero, count - 1);
    if (m->spectrum->dims[axis] > 1) {
        const box rest = narrowed(m, *b, axis, 1, m->spectrum->dims[axis] - 1);
        reflect(m, &rest, count - 1);
    }
}

/* Does what `reflect` does, for a box that is its own mirror image. Its slices at 0 and n / 2 are
 * their own images too. */
static void make_symmetric(const mirror *m, const box *b, int32_t count) {
    if (count == 0) {
        copy_conjugates(m, b);
        return;
    }
    const int32_t axis = m->axes[count - 1];
    const int64_t n = m->spectrum->dims[axis];
    if (n > 2) {
        const box inner = narrowed(m, *b, axis, 1, (n - 1) / 2);
        reflect(m, &inner, count - 1);
    }
    for (int64_t is_nyquist = 0; is_nyquist < 2 - n % 2; is_nyquist++) {
        const box slice = narrowed(m, *b, axis, is_nyquist * n / 2, 1);
        make_symmetric(m, &slice, count - 1);
    }
}

static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    const mirror *m = (const mirror *)action;
    char *first = tk_address(bindings, m->spectrum->array.first);
    box whole = {.first = first, .image = first};
    memcpy(whole.dims, m->spectrum->dims, (size_t)m->spectrum->array.rank * sizeof *whole.dims);
    make_symmetric(m, &whole, m->naxes);
    return TENSORK_OK;
}

static void describe(const tk_action *action, tk_text *text) {
    (void)action;
    tk_print(text, "the other half of the spectrum, by symmetry");
}

tensork_status tk_add_mirror(tk_call *call, const tk_fft_problem *problem,
                             const tk_array *spectrum) {
    mirror m = {{run, .describe = describe},
                problem->naxes,
                .spectrum = tk_plan_memory(call, sizeof *m.spectrum),
                .kernels = tk_fft_kernels_for(call->machine->simd, problem->is_double).rows};
    if (!m.spectrum)
        return TENSORK_ERR_MEMORY;
    tk_shape_like(m.spectrum, spectrum);
    for (int32_t i = 0; i < problem->naxes; i++)
        m.axes[i] = problem->axes[i].axis;
    return tk_add_action(call, &m.action, sizeof m);
}
