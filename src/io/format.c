/* A tensor as text. It takes no context and allocates nothing, so a debugger can call it. */
#include "core/tensor.h"
#include "strided/copy/convert.h"

#include <tensork/interchange.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LINE_WIDTH = 80,
    SHOWN_IN_FULL = 1000, /* elements; beyond this only the ends of each long axis are shown */
    END_ITEMS = 3,
    MOST_SHOWN = 8192, /* for high ranks, where even the ends are too many */
    CELL_BYTES = 64
};

typedef struct printer {
    char *buffer;
    size_t size, length, line_start;
    tk_array array;
    bool elides;
    int64_t budget;
    size_t cell_width;
} printer;

static void put(printer *p, const char *text) {
    for (; *text; text++, p->length++) {
        if (p->length + 1 < p->size)
            p->buffer[p->length] = *text;
        if (*text == '\n')
            p->line_start = p->length + 1;
    }
}

static void put_repeated(printer *p, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++)
        put(p, text);
}

/* ---- Elements ---- */

/* Whatever the locale's decimal point is, it becomes '.', and whole numbers end in one. */
static void print_real(char *cell, double value, tensork_dtype dtype) {
    const int digits = dtype == TENSORK_FLOAT64 ? 9 : dtype == TENSORK_FLOAT32 ? 7 : 5;
    char text[CELL_BYTES / 2];
    (void)snprintf(text, sizeof text, "%.*g", digits, isnan(value) ? NAN : value);
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (strchr("0123456789+-einfa", *c))
            cell[length++] = *c;
        else if (length > 0 && cell[length - 1] != '.')
            cell[length++] = '.';
    }
    cell[length] = '\0';
    if (!strpbrk(cell, ".en"))
        memcpy(cell + length, ".", 2);
}

static void print_floating(char *cell, const char *element, tensork_dtype dtype) {
    double parts[2];
    tk_convert(tk_simd_best(), parts, tk_floating_dtype(true, tk_is_complex(dtype)), element, dtype,
               1);
    print_real(cell, parts[0], tk_part_dtype(dtype));
    if (tk_is_complex(dtype)) {
        cell += strlen(cell);
        *cell++ = signbit(parts[1]) && !isnan(parts[1]) ? '-' : '+';
        print_real(cell, fabs(parts[1]), tk_part_dtype(dtype));
        memcpy(cell + strlen(cell), "j", 2);
    }
}

static void print_element(char cell[CELL_BYTES], const char *element, tensork_dtype dtype) {
    int64_t value = 0;
    if (tk_is_floating(dtype)) {
        print_floating(cell, element, dtype);
    } else if (dtype == TENSORK_BOOL) {
        (void)snprintf(cell, CELL_BYTES, "%s", *element ? "True" : "False");
    } else if (dtype == TENSORK_UINT64) {
        (void)snprintf(cell, CELL_BYTES, "%" PRIu64, *(const uint64_t *)element);
    } else {
        tk_convert(tk_simd_best(), &value, TENSORK_INT64, element, dtype, 1);
        (void)snprintf(cell, CELL_BYTES, "%" PRId64, value);
    }
}

/* ---- Layout ---- */

static void put_separator(printer *p, int32_t axis) {
    const size_t axes_inside = (size_t)(p->array.rank - 1 - axis);
    const bool fits =
        p->length - p->line_start + 2 + p->cell_width + (size_t)p->array.rank <= LINE_WIDTH;
    put(p, ",");
    if (axes_inside == 0 && fits) {
        put(p, " ");
        return;
    }
    put_repeated(p, "\n", axes_inside > 1 ? 2 : 1);
    put_repeated(p, " ", (size_t)axis + 1);
}

/* Widens cell_width to each element that it meets, so a first run finds the columns' width. */
static void put_slice(printer *p, const char *first, int32_t axis) {
    if (axis == p->array.rank) {
        char cell[CELL_BYTES];
        print_element(cell, first, p->array.dtype);
        p->cell_width = strlen(cell) > p->cell_width ? strlen(cell) : p->cell_width;
        put_repeated(p, " ", p->cell_width - strlen(cell));
        put(p, cell);
        p->budget--;
        return;
    }
    const int64_t length = p->array.dims[axis];
    put(p, "[");
    for (int64_t index = 0; index < length; index++) {
        if (index > 0)
            put_separator(p, axis);
        if (p->budget <= 0 ||
            (p->elides && index == END_ITEMS && length > INT64_C(2) * END_ITEMS)) {
            put(p, "...");
            index = p->budget <= 0 ? length - 1 : length - END_ITEMS - 1;
        } else {
            put_slice(p, first + index * tk_step(&p->array, axis), axis + 1);
        }
    }
    put(p, "]");
}

static void put_tensor(printer *p, const tensork_tensor *x, const tk_extent *extent) {
    put(p, tensork_dtype_name(x->dtype));
    put(p, " ");
    put(p, tk_show_shape(x->rank, x->dims).text);
    put(p, extent->count == 0 ? "\n[]" : "\n");
    if (extent->count == 0)
        return;
    const char *first = tk_first_of(x, extent);
    p->array = tk_array_of(x, tk_fixed(first));
    p->elides = extent->count > SHOWN_IN_FULL;
    p->budget = MOST_SHOWN;
    printer rehearsal = *p;
    rehearsal.size = 0;
    put_slice(&rehearsal, first, 0);
    p->cell_width = rehearsal.cell_width;
    put_slice(p, first, 0);
}

size_t tensork_format(const tensork_tensor *x, char *buffer, size_t size) {
    printer p = {.buffer = buffer, .size = buffer ? size : 0};
    tk_extent extent;
    tensork_status status = tk_check_tensor(NULL, "x", x, &extent);
    if (status == TENSORK_OK)
        status = tk_expect_device(NULL, "x", x, TENSORK_DEVICE_HOST);
    if (status == TENSORK_OK) {
        put_tensor(&p, x, &extent);
    } else {
        put(&p, "<invalid tensor: ");
        put(&p, tensork_status_name(status));
        put(&p, ">");
    }
    if (buffer && size > 0)
        buffer[p.length < size ? p.length : size - 1] = '\0';
    return p.length;
}
