/* Races two builds of libtensork on arrays in the cache, where a compiler's choices show most. It
 * also holds them to the same bits in lerp and in copies. */
#include "harness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: bench_builds OURS.so THEIRS.so ISA [--toy] [--json FILE]\n"
                            "ISA is a value of TENSORK_OPT_ISA, or 0 for the best";

enum { ELEMENTS = 16384 };

typedef enum kernel { UNARY, BINARY, REDUCE, LERP, LERP_GRAD, COPY, FFT } kernel;

typedef struct call {
    kernel kernel;
    int32_t op;
    tensork_tensor x, y, out;
    foreign_fn function;
} call;

static void *libraries[2];
static settings options;

static const char *function_for(const call *c) {
    static const char *const names[] = {"tensork_unary", "tensork_binary",    "tensork_reduce",
                                        "tensork_lerp",  "tensork_lerp_grad", "tensork_copy"};
    if (c->kernel != FFT)
        return names[c->kernel];
    return c->op == TENSORK_FFT_C2C ? "tensork_fft_c2c" : "tensork_fft_r2c";
}

#define CALL(name, ...) ((__typeof__(name) *)c->function)(NULL, __VA_ARGS__)

static tensork_status make_call(const call *c) {
    const int32_t axis = c->out.dims[0] == 1 ? 0 : 1;
    switch (c->kernel) {
    case UNARY: return CALL(tensork_unary, c->op, &c->x, &c->out);
    case BINARY: return CALL(tensork_binary, c->op, &c->x, &c->y, &c->out);
    case REDUCE: return CALL(tensork_reduce, c->op, &c->x, 1, &axis, &c->out);
    case LERP: return CALL(tensork_lerp, &c->x, &c->y, &c->y, &c->out);
    case LERP_GRAD: return CALL(tensork_lerp_grad, &c->x, &c->x, &c->y, &c->x, NULL, NULL, &c->out);
    case COPY: return CALL(tensork_copy, &c->x, &c->out);
    default: return CALL(tensork_fft_c2c, &c->x, NULL, &c->out);
    }
}

static void run(void *arg) {
    require(make_call(arg) == TENSORK_OK, "a call failed");
}

/* It releases the call's tensors. */
static void race_builds(const char *group, call c) {
    call calls[2] = {c, c};
    for (int i = 0; i < 2; i++)
        calls[i].function = function_in(libraries[i], function_for(&c));
    if (c.kernel == LERP || c.kernel == COPY) {
        calls[1].out = tensork_empty_like(NULL, &c.out);
        run(&calls[0]);
        run(&calls[1]);
        const int64_t bytes =
            c.out.dims[0] * c.out.dims[1] * (int64_t)tensork_dtype_size(c.out.dtype);
        require(memcmp(calls[0].out.data, calls[1].out.data, (size_t)bytes) == 0,
                "the builds give different bits");
        tensork_release(&calls[1].out);
        calls[1].out = c.out;
    }
    contestant both[] = {{run, &calls[0], 0}, {run, &calls[1], 0}};
    race(&options, both, 2);
    char name[128];
    (void)snprintf(name, sizeof name, "%s %d: %s %lld x %lld to %s %lld x %lld",
                   function_for(&c) + strlen("tensork_"), (int)c.op, tensork_dtype_name(c.x.dtype),
                   (long long)c.x.dims[0], (long long)c.x.dims[1], tensork_dtype_name(c.out.dtype),
                   (long long)c.out.dims[0], (long long)c.out.dims[1]);
    report(group, name, both[0].seconds, 0, "theirs", both[1].seconds);
    tensork_release(&c.x);
    tensork_release(&c.y);
    tensork_release(&c.out);
}

static tensork_tensor matrix(tensork_dtype dtype, int64_t rows, int64_t columns) {
    return random_tensor(dtype, TENSORK_DIMS(rows, columns));
}

/* It stays an owner, which a view would not be. */
static tensork_tensor transposed(tensork_tensor x) {
    const int64_t rows = x.dims[0], columns = x.dims[1];
    x.dims[0] = x.strides[1] = columns;
    x.dims[1] = rows;
    x.strides[0] = 1;
    return x;
}

static tensork_tensor row(tensork_dtype dtype) {
    return matrix(dtype, 1, ELEMENTS);
}

static tensork_tensor positive_row(tensork_dtype dtype) {
    const tensork_tensor x = row(dtype);
    require_ok(tensork_unary(NULL, TENSORK_OP_ABS, &x, &x));
    return x;
}

static void race_functions(tensork_dtype real, tensork_dtype complex) {
    const char *group = "functions";
    for (int32_t op = TENSORK_OP_SIGN; op <= TENSORK_OP_TANH; op++)
        if (op != TENSORK_OP_ANGLE)
            race_builds(group, (call){UNARY, op, positive_row(real), .out = row(real)});
    race_builds(group, (call){UNARY, TENSORK_OP_EXP, row(complex), .out = row(complex)});
    race_builds(group, (call){UNARY, TENSORK_OP_ABS, row(complex), .out = row(real)});
    race_builds(group, (call){UNARY, TENSORK_OP_ANGLE, row(complex), .out = row(real)});
    for (int32_t op = TENSORK_OP_ADD; op <= TENSORK_OP_POW; op++)
        race_builds(group, (call){BINARY, op, positive_row(real), row(real), .out = row(real)});
    for (int32_t op = TENSORK_OP_MUL; op <= TENSORK_OP_DIV; op++)
        race_builds(group, (call){BINARY, op, row(complex), row(complex), .out = row(complex)});
    static const int32_t reductions[] = {TENSORK_OP_SUM, TENSORK_OP_NORM, TENSORK_OP_MAX};
    for (int i = 0; i < 3; i++) {
        for (int64_t columns = 4; columns <= 1024; columns *= 16) {
            const int64_t rows = ELEMENTS / columns;
            race_builds(group, (call){REDUCE, reductions[i], matrix(real, rows, columns),
                                      .out = matrix(real, 1, columns)});
            race_builds(group, (call){REDUCE, reductions[i], matrix(real, rows, columns),
                                      .out = matrix(real, rows, 1)});
        }
    }
}

static void race_lerp(tensork_dtype dtype) {
    static const int64_t widths[] = {3, 21, 100, 1000};
    race_builds("lerp", (call){LERP, 0, row(dtype), row(dtype), .out = row(dtype)});
    race_builds("lerp", (call){LERP_GRAD, 0, row(dtype), row(dtype), .out = row(dtype)});
    for (int i = 0; i < 4; i++) {
        const int64_t n = widths[i], rows = ELEMENTS / n;
        race_builds("lerp", (call){LERP, 0, matrix(dtype, rows, n), matrix(dtype, 1, n),
                                   .out = matrix(dtype, rows, n)});
        race_builds("lerp", (call){LERP_GRAD, 0, matrix(dtype, rows, n), matrix(dtype, rows, 1),
                                   .out = matrix(dtype, rows, 1)});
    }
}

static void race_conversions(tensork_dtype from) {
    static const tensork_dtype targets[] = {TENSORK_UINT8,   TENSORK_INT16,   TENSORK_INT32,
                                            TENSORK_FLOAT16, TENSORK_FLOAT32, TENSORK_FLOAT64};
    for (int i = 0; i < 6; i++)
        if (targets[i] != from)
            race_builds("conversions", (call){COPY, 0, row(from), .out = row(targets[i])});
}

static void race_transposes(tensork_dtype dtype) {
    static const int64_t heights[] = {3, 4, 30, 128, 4000, 5461};
    for (int i = 0; i < 6; i++) {
        const int64_t rows = heights[i], columns = ELEMENTS / rows;
        race_builds("transposes", (call){COPY, 0, transposed(matrix(dtype, rows, columns)),
                                         .out = matrix(dtype, columns, rows)});
    }
}

static void race_ffts(tensork_dtype real, tensork_dtype complex) {
    static const int64_t lengths[] = {6, 14, 30, 60, 97, 128, 189, 448, 1000, 4096, 1 << 17};
    for (int i = 0; i < 11; i++) {
        const int64_t n = lengths[i], rows = n < ELEMENTS / 2 ? ELEMENTS / 2 / n : 1;
        race_builds("FFT", (call){FFT, TENSORK_FFT_C2C, matrix(complex, rows, n),
                                  .out = matrix(complex, rows, n)});
        if (rows > 1) {
            const tensork_tensor x = matrix(complex, n, rows), out = matrix(complex, n, rows);
            race_builds("FFT", (call){FFT, TENSORK_FFT_C2C, transposed(x), .out = transposed(out)});
        }
        race_builds("FFT", (call){FFT, TENSORK_FFT_R2C, matrix(real, rows, n),
                                  .out = matrix(complex, rows, n / 2 + 1)});
    }
}

static void *open_build(const char *path, int64_t isa) {
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    require(library, dlerror());
    __typeof__(tensork_context_set) *set =
        (__typeof__(set))function_in(library, "tensork_context_set");
    require(set(NULL, TENSORK_OPT_THREADS, 1) == TENSORK_OK &&
                set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN) == TENSORK_OK &&
                (isa == 0 || set(NULL, TENSORK_OPT_ISA, isa) == TENSORK_OK),
            "a build or the CPU lacks that ISA");
    return library;
}

int main(int argc, char **argv) {
    require(argc >= 4, usage);
    options = read_settings(argc - 4, argv + 4, usage);
    for (int i = 0; i < 2; i++)
        libraries[i] = open_build(argv[1 + i], strtoll(argv[3], NULL, 10));
    race_ffts(TENSORK_FLOAT32, TENSORK_COMPLEX64);
    race_ffts(TENSORK_FLOAT64, TENSORK_COMPLEX128);
    race_functions(TENSORK_FLOAT32, TENSORK_COMPLEX64);
    race_functions(TENSORK_FLOAT64, TENSORK_COMPLEX128);
    for (tensork_dtype dtype = TENSORK_FLOAT16; dtype <= TENSORK_FLOAT64; dtype++)
        race_lerp(dtype);
    for (tensork_dtype dtype = TENSORK_BOOL; dtype <= TENSORK_FLOAT64; dtype++)
        race_conversions(dtype);
    static const tensork_dtype widths[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32,
                                           TENSORK_FLOAT64};
    for (int i = 0; i < 4; i++)
        race_transposes(widths[i]);
    finish_report(options.json);
    return 0;
}
