/* FFTW's C functions in one precision. Its includer defines `real`, IS_DOUBLE and X, which makes a
 * name. Each function only gathers its arguments. */
#include "compat/foreign.h"
#include "compat/planner.h"
#include "compat/request.h"
#include "compat/wisdom.h"
#include "os/system.h"

#include <stdlib.h>

/* A program copies these when it loads, into room for those of the FFTW that it was linked with. So
 * none may be longer than in any build of FFTW. A version with no SIMD and one last digit is the
 * shortest. */
const char X(version)[] = "fftw-3.3.9";
const char X(cc)[] = "cc";
const char X(codelet_optim)[] = "";

#define QUOTED(text) #text
#define QUOTED_EXPANSION(text) QUOTED(text)
#define NAME_OF(function) QUOTED_EXPANSION(X(function))
#define AS_TYPE_OF(function, pointer) ((__typeof__(X(function)) *)(pointer))

/* FFTW's own function, for a foreign plan. */
#define MAKERS(function, plan)                                                                     \
    AS_TYPE_OF(function, tk_compat_expect_for_plan(plan, NAME_OF(function)))

/* Makes the same call on FFTW's planner, if that serves FFTW's MPI library. */
#define TELL_MPI(function, ...)                                                                    \
    do {                                                                                           \
        const tk_any_function theirs = tk_compat_find_for_mpi(IS_DOUBLE, NAME_OF(function));       \
        if (theirs)                                                                                \
            (void)AS_TYPE_OF(function, theirs)(__VA_ARGS__);                                       \
    } while (0)

static tk_compat_request c2c(void *in, void *out, int sign, unsigned flags) {
    return (tk_compat_request){{TK_COMPAT_C2C, IS_DOUBLE, .is_inverse = sign != FFTW_FORWARD},
                               {in, NULL, out},
                               .flags = flags};
}

static tk_compat_request r2c(void *in, void *out, unsigned flags) {
    return (tk_compat_request){
        {TK_COMPAT_R2C, .is_double = IS_DOUBLE}, {in, NULL, out}, .flags = flags};
}

static tk_compat_request c2r(void *in, void *out, unsigned flags) {
    return (tk_compat_request){
        {TK_COMPAT_C2R, IS_DOUBLE, .is_inverse = true}, {in, NULL, out}, .flags = flags};
}

static tk_compat_request r2r(void *in, void *out, const void *kinds, unsigned flags) {
    return (tk_compat_request){
        {TK_COMPAT_R2R, .is_double = IS_DOUBLE}, {in, NULL, out}, kinds, .flags = flags};
}

static tk_compat_request split(tk_compat_kind kind, real *ri, real *ii, real *ro, real *io,
                               unsigned flags) {
    return (tk_compat_request){{kind, IS_DOUBLE, kind == TK_COMPAT_C2R, .is_split = true},
                               {ri, ii, ro, io},
                               .flags = flags};
}

static tk_compat_dims listed(int rank, const fftw_iodim *dims) {
    return (tk_compat_dims){rank, .narrow = dims};
}

static tk_compat_dims listed64(int rank, const fftw_iodim64 *dims) {
    return (tk_compat_dims){rank, .wide = dims};
}

static void write_to_file(char c, void *file) {
    (void)putc(c, (FILE *)file);
}

static int read_from_file(void *file) {
    return getc((FILE *)file);
}

/* ---- The basic interface ---- */

X(plan)
X(plan_dft)(int rank, const int *n, X(complex) * in, X(complex) * out, int sign, unsigned flags) {
    return tk_compat_plan_basic(c2c(in, out, sign, flags), rank, n);
}

X(plan) X(plan_dft_1d)(int n0, X(complex) * in, X(complex) * out, int sign, unsigned flags) {
    return X(plan_dft)(1, (int[]){n0}, in, out, sign, flags);
}

X(plan)
X(plan_dft_2d)(int n0, int n1, X(complex) * in, X(complex) * out, int sign, unsigned flags) {
    return X(plan_dft)(2, (int[]){n0, n1}, in, out, sign, flags);
}

X(plan)
X(plan_dft_3d)
(int n0, int n1, int n2, X(complex) * in, X(complex) * out, int sign, unsigned flags) {
    return X(plan_dft)(3, (int[]){n0, n1, n2}, in, out, sign, flags);
}

X(plan) X(plan_dft_r2c)(int rank, const int *n, real *in, X(complex) * out, unsigned flags) {
    return tk_compat_plan_basic(r2c(in, out, flags), rank, n);
}

X(plan) X(plan_dft_r2c_1d)(int n0, real *in, X(complex) * out, unsigned flags) {
    return X(plan_dft_r2c)(1, (int[]){n0}, in, out, flags);
}

X(plan) X(plan_dft_r2c_2d)(int n0, int n1, real *in, X(complex) * out, unsigned flags) {
    return X(plan_dft_r2c)(2, (int[]){n0, n1}, in, out, flags);
}

X(plan) X(plan_dft_r2c_3d)(int n0, int n1, int n2, real *in, X(complex) * out, unsigned flags) {
    return X(plan_dft_r2c)(3, (int[]){n0, n1, n2}, in, out, flags);
}

X(plan) X(plan_dft_c2r)(int rank, const int *n, X(complex) * in, real *out, unsigned flags) {
    return tk_compat_plan_basic(c2r(in, out, flags), rank, n);
}

X(plan) X(plan_dft_c2r_1d)(int n0, X(complex) * in, real *out, unsigned flags) {
    return X(plan_dft_c2r)(1, (int[]){n0}, in, out, flags);
}

X(plan) X(plan_dft_c2r_2d)(int n0, int n1, X(complex) * in, real *out, unsigned flags) {
    return X(plan_dft_c2r)(2, (int[]){n0, n1}, in, out, flags);
}

X(plan) X(plan_dft_c2r_3d)(int n0, int n1, int n2, X(complex) * in, real *out, unsigned flags) {
    return X(plan_dft_c2r)(3, (int[]){n0, n1, n2}, in, out, flags);
}

X(plan)
X(plan_r2r)
(int rank, const int *n, real *in, real *out, const X(r2r_kind) * kinds, unsigned flags) {
    return tk_compat_plan_basic(r2r(in, out, kinds, flags), rank, n);
}

X(plan) X(plan_r2r_1d)(int n0, real *in, real *out, X(r2r_kind) kind0, unsigned flags) {
    return X(plan_r2r)(1, (int[]){n0}, in, out, (X(r2r_kind)[]){kind0}, flags);
}

X(plan)
X(plan_r2r_2d)
(int n0, int n1, real *in, real *out, X(r2r_kind) kind0, X(r2r_kind) kind1, unsigned flags) {
    return X(plan_r2r)(2, (int[]){n0, n1}, in, out, (X(r2r_kind)[]){kind0, kind1}, flags);
}

X(plan)
X(plan_r2r_3d)
(int n0, int n1, int n2, real *in, real *out, X(r2r_kind) kind0, X(r2r_kind) kind1,
 X(r2r_kind) kind2, unsigned flags) {
    return X(plan_r2r)(3, (int[]){n0, n1, n2}, in, out, (X(r2r_kind)[]){kind0, kind1, kind2},
                       flags);
}

/* ---- The advanced interface ---- */

X(plan)
X(plan_many_dft)
(int rank, const int *n, int howmany, X(complex) * in, const int *inembed, int istride, int idist,
 X(complex) * out, const int *onembed, int ostride, int odist, int sign, unsigned flags) {
    return tk_compat_plan_many(c2c(in, out, sign, flags), rank, n, howmany,
                               (tk_compat_embedding){inembed, istride, idist},
                               (tk_compat_embedding){onembed, ostride, odist});
}

X(plan)
X(plan_many_dft_r2c)
(int rank, const int *n, int howmany, real *in, const int *inembed, int istride, int idist,
 X(complex) * out, const int *onembed, int ostride, int odist, unsigned flags) {
    return tk_compat_plan_many(r2c(in, out, flags), rank, n, howmany,
                               (tk_compat_embedding){inembed, istride, idist},
                               (tk_compat_embedding){onembed, ostride, odist});
}

X(plan)
X(plan_many_dft_c2r)
(int rank, const int *n, int howmany, X(complex) * in, const int *inembed, int istride, int idist,
 real *out, const int *onembed, int ostride, int odist, unsigned flags) {
    return tk_compat_plan_many(c2r(in, out, flags), rank, n, howmany,
                               (tk_compat_embedding){inembed, istride, idist},
                               (tk_compat_embedding){onembed, ostride, odist});
}

X(plan)
X(plan_many_r2r)
(int rank, const int *n, int howmany, real *in, const int *inembed, int istride, int idist,
 real *out, const int *onembed, int ostride, int odist, const X(r2r_kind) * kinds, unsigned flags) {
    return tk_compat_plan_many(r2r(in, out, kinds, flags), rank, n, howmany,
                               (tk_compat_embedding){inembed, istride, idist},
                               (tk_compat_embedding){onembed, ostride, odist});
}

/* ---- The guru interface ---- */

X(plan)
X(plan_guru_dft)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, X(complex) * in,
 X(complex) * out, int sign, unsigned flags) {
    return tk_compat_plan_guru(c2c(in, out, sign, flags), listed(rank, dims),
                               listed(batch_rank, batch));
}

X(plan)
X(plan_guru_dft_r2c)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, real *in,
 X(complex) * out, unsigned flags) {
    return tk_compat_plan_guru(r2c(in, out, flags), listed(rank, dims), listed(batch_rank, batch));
}

X(plan)
X(plan_guru_dft_c2r)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, X(complex) * in,
 real *out, unsigned flags) {
    return tk_compat_plan_guru(c2r(in, out, flags), listed(rank, dims), listed(batch_rank, batch));
}

X(plan)
X(plan_guru_r2r)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, real *in, real *out,
 const X(r2r_kind) * kinds, unsigned flags) {
    return tk_compat_plan_guru(r2r(in, out, kinds, flags), listed(rank, dims),
                               listed(batch_rank, batch));
}

X(plan)
X(plan_guru_split_dft)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, real *ri, real *ii,
 real *ro, real *io, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_C2C, ri, ii, ro, io, flags), listed(rank, dims),
                               listed(batch_rank, batch));
}

X(plan)
X(plan_guru_split_dft_r2c)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, real *in, real *ro,
 real *io, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_R2C, in, NULL, ro, io, flags), listed(rank, dims),
                               listed(batch_rank, batch));
}

X(plan)
X(plan_guru_split_dft_c2r)
(int rank, const X(iodim) * dims, int batch_rank, const X(iodim) * batch, real *ri, real *ii,
 real *out, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_C2R, ri, ii, out, NULL, flags), listed(rank, dims),
                               listed(batch_rank, batch));
}

X(plan)
X(plan_guru64_dft)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, X(complex) * in,
 X(complex) * out, int sign, unsigned flags) {
    return tk_compat_plan_guru(c2c(in, out, sign, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_dft_r2c)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, real *in,
 X(complex) * out, unsigned flags) {
    return tk_compat_plan_guru(r2c(in, out, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_dft_c2r)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, X(complex) * in,
 real *out, unsigned flags) {
    return tk_compat_plan_guru(c2r(in, out, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_r2r)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, real *in, real *out,
 const X(r2r_kind) * kinds, unsigned flags) {
    return tk_compat_plan_guru(r2r(in, out, kinds, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_split_dft)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, real *ri, real *ii,
 real *ro, real *io, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_C2C, ri, ii, ro, io, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_split_dft_r2c)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, real *in, real *ro,
 real *io, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_R2C, in, NULL, ro, io, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

X(plan)
X(plan_guru64_split_dft_c2r)
(int rank, const X(iodim64) * dims, int batch_rank, const X(iodim64) * batch, real *ri, real *ii,
 real *out, unsigned flags) {
    return tk_compat_plan_guru(split(TK_COMPAT_C2R, ri, ii, out, NULL, flags), listed64(rank, dims),
                               listed64(batch_rank, batch));
}

/* ---- Executing ---- */

void X(execute)(X(plan) plan) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute, plan)(plan);
    else
        tk_compat_execute_as_planned((tk_compat_plan *)plan);
}

void X(execute_dft)(X(plan) plan, X(complex) * in, X(complex) * out) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_dft, plan)(plan, in, out);
    else
        tk_compat_execute((tk_compat_plan *)plan, in, out);
}

void X(execute_dft_r2c)(X(plan) plan, real *in, X(complex) * out) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_dft_r2c, plan)(plan, in, out);
    else
        tk_compat_execute((tk_compat_plan *)plan, in, out);
}

void X(execute_dft_c2r)(X(plan) plan, X(complex) * in, real *out) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_dft_c2r, plan)(plan, in, out);
    else
        tk_compat_execute((tk_compat_plan *)plan, in, out);
}

void X(execute_r2r)(X(plan) plan, real *in, real *out) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_r2r, plan)(plan, in, out);
    else
        tk_compat_execute((tk_compat_plan *)plan, in, out);
}

void X(execute_split_dft)(X(plan) plan, real *ri, real *ii, real *ro, real *io) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_split_dft, plan)(plan, ri, ii, ro, io);
    else
        tk_compat_execute_split((tk_compat_plan *)plan, ri, ii, ro, io);
}

void X(execute_split_dft_r2c)(X(plan) plan, real *in, real *ro, real *io) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_split_dft_r2c, plan)(plan, in, ro, io);
    else
        tk_compat_execute_split((tk_compat_plan *)plan, in, NULL, ro, io);
}

void X(execute_split_dft_c2r)(X(plan) plan, real *ri, real *ii, real *out) {
    if (tk_compat_is_foreign(plan))
        MAKERS(execute_split_dft_c2r, plan)(plan, ri, ii, out);
    else
        tk_compat_execute_split((tk_compat_plan *)plan, ri, ii, out, NULL);
}

/* ---- Plans ---- */

X(plan) X(copy_plan)(X(plan) plan) {
    if (!tk_compat_is_foreign(plan))
        return (X(plan))tk_compat_copy((tk_compat_plan *)plan);
    /* An FFTW before 3.3.11 cannot copy its plans. */
    const tk_any_function theirs = tk_compat_find_for_plan(plan, NAME_OF(copy_plan));
    return theirs ? AS_TYPE_OF(copy_plan, theirs)(plan) : NULL;
}

void X(destroy_plan)(X(plan) plan) {
    if (tk_compat_is_foreign(plan))
        MAKERS(destroy_plan, plan)(plan);
    else
        tk_compat_destroy((tk_compat_plan *)plan);
}

char *X(sprint_plan)(X(plan) plan) {
    if (tk_compat_is_foreign(plan))
        return MAKERS(sprint_plan, plan)(plan);
    return tk_compat_describe((tk_compat_plan *)plan);
}

void X(fprint_plan)(X(plan) plan, FILE *file) {
    char *text = X(sprint_plan)(plan);
    if (text)
        (void)fputs(text, file);
    free(text);
}

void X(print_plan)(X(plan) plan) {
    X(fprint_plan)(plan, stdout);
}

double X(estimate_cost)(X(plan) plan) {
    if (tk_compat_is_foreign(plan))
        return MAKERS(estimate_cost, plan)(plan);
    return tk_compat_operations((tk_compat_plan *)plan);
}

double X(cost)(X(plan) plan) {
    if (tk_compat_is_foreign(plan))
        return MAKERS(cost, plan)(plan);
    return 0; /* as for any plan that was not timed */
}

void X(flops)(X(plan) plan, double *add, double *mul, double *fused) {
    if (tk_compat_is_foreign(plan)) {
        MAKERS(flops, plan)(plan, add, mul, fused);
        return;
    }
    *add = 0.6 * X(estimate_cost)(plan);
    *mul = 0.4 * X(estimate_cost)(plan);
    *fused = 0;
}

/* ---- The planner ---- */

void X(cleanup)(void) {
    TELL_MPI(cleanup, );
    tk_compat_clean_up(IS_DOUBLE);
}

void X(set_timelimit)(double seconds) {
    TELL_MPI(set_timelimit, seconds); /* our own planner times nothing */
}

int X(init_threads)(void) {
    TELL_MPI(init_threads, );
    return 1;
}

void X(cleanup_threads)(void) {
    TELL_MPI(cleanup_threads, );
    X(cleanup)();
}

void X(plan_with_nthreads)(int count) {
    TELL_MPI(plan_with_nthreads, count);
    tk_compat_set_threads(IS_DOUBLE, count);
}

int X(planner_nthreads)(void) {
    return tk_compat_threads(IS_DOUBLE);
}

void X(threads_set_callback)(void (*loop)(void *(*work)(char *), char *jobs, size_t job_size,
                                          int count, void *data),
                             void *data) {
    TELL_MPI(threads_set_callback, loop, data);
    tk_compat_set_loop(IS_DOUBLE, loop, data);
}

void X(make_planner_thread_safe)(void) {
    TELL_MPI(make_planner_thread_safe, ); /* our own planner always is */
}

/* ---- Wisdom ---- */

void X(forget_wisdom)(void) {
    TELL_MPI(forget_wisdom, );
    tk_compat_forget(IS_DOUBLE);
}

char *X(export_wisdom_to_string)(void) {
    return tk_compat_export(IS_DOUBLE);
}

void X(export_wisdom)(X(write_char_func) write_char, void *data) {
    char *text = tk_compat_export(IS_DOUBLE);
    for (const char *c = text; c && *c; c++)
        write_char(*c, data);
    free(text);
}

void X(export_wisdom_to_file)(FILE *file) {
    X(export_wisdom)(write_to_file, file);
}

int X(export_wisdom_to_filename)(const char *path) {
    return tk_compat_save(IS_DOUBLE, path);
}

int X(import_wisdom)(X(read_char_func) read_char, void *data) {
    return tk_compat_import(IS_DOUBLE, read_char, data, TK_COMPAT_FROM_PROGRAM);
}

int X(import_wisdom_from_string)(const char *text) {
    return text && tk_compat_import_text(IS_DOUBLE, text);
}

int X(import_wisdom_from_file)(FILE *file) {
    return file && X(import_wisdom)(read_from_file, file);
}

int X(import_wisdom_from_filename)(const char *path) {
    return tk_compat_load(IS_DOUBLE, path, TK_COMPAT_FROM_PROGRAM);
}

int X(import_system_wisdom)(void) {
    return tk_compat_load(IS_DOUBLE, IS_DOUBLE ? "/etc/fftw/wisdom" : "/etc/fftw/wisdomf",
                          TK_COMPAT_FROM_SYSTEM);
}

/* ---- Memory ---- */

void *X(malloc)(size_t bytes) {
    return tk_system_allocate(bytes > 0 ? bytes : 1, TK_CACHE_LINE);
}

real *X(alloc_real)(size_t count) {
    return count > SIZE_MAX / sizeof(real) ? NULL : X(malloc)(count * sizeof(real));
}

X(complex) * X(alloc_complex)(size_t count) {
    return count > SIZE_MAX / 2 ? NULL : (X(complex) *)X(alloc_real)(2 * count);
}

void X(free)(void *memory) {
    tk_system_free(memory);
}

int X(alignment_of)(real *address) {
    return (int)((uintptr_t)address % 16);
}
