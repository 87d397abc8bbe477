/* FFTW's C functions in one precision. Its includer defines `real`, IS_DOUBLE and X, which makes a
 * name. Each function only gathers its arguments. */
#include "compat/planner.h"
#include "compat/request.h"
#include "compat/wisdom.h"
#include "os/system.h"

#include <stdlib.h>

/* Programs copy these when they load, so none may be longer than in a build of FFTW. */
const char X(version)[] = "fftw-3.3.10-tensork";
const char X(cc)[] = "cc";
const char X(codelet_optim)[] = "";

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

static int read_from_string(void *position) {
    const char **at = (const char **)position;
    return **at ? (unsigned char)*(*at)++ : EOF;
}

static bool import_file(const char *path, tk_compat_source source) {
    FILE *file = path ? fopen(path, "r") : NULL;
    const bool is_read = file && tk_compat_import(IS_DOUBLE, read_from_file, file, source);
    if (file)
        (void)fclose(file);
    return is_read;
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
    tk_compat_execute_as_planned((tk_compat_plan *)plan);
}

void X(execute_dft)(X(plan) plan, X(complex) * in, X(complex) * out) {
    tk_compat_execute((tk_compat_plan *)plan, in, NULL, out, NULL);
}

void X(execute_dft_r2c)(X(plan) plan, real *in, X(complex) * out) {
    tk_compat_execute((tk_compat_plan *)plan, in, NULL, out, NULL);
}

void X(execute_dft_c2r)(X(plan) plan, X(complex) * in, real *out) {
    tk_compat_execute((tk_compat_plan *)plan, in, NULL, out, NULL);
}

void X(execute_r2r)(X(plan) plan, real *in, real *out) {
    tk_compat_execute((tk_compat_plan *)plan, in, NULL, out, NULL);
}

void X(execute_split_dft)(X(plan) plan, real *ri, real *ii, real *ro, real *io) {
    tk_compat_execute((tk_compat_plan *)plan, ri, ii, ro, io);
}

void X(execute_split_dft_r2c)(X(plan) plan, real *in, real *ro, real *io) {
    tk_compat_execute((tk_compat_plan *)plan, in, NULL, ro, io);
}

void X(execute_split_dft_c2r)(X(plan) plan, real *ri, real *ii, real *out) {
    tk_compat_execute((tk_compat_plan *)plan, ri, ii, out, NULL);
}

/* ---- Plans ---- */

void X(destroy_plan)(X(plan) plan) {
    tk_compat_destroy((tk_compat_plan *)plan);
}

char *X(sprint_plan)(X(plan) plan) {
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
    return tk_compat_operations((tk_compat_plan *)plan);
}

double X(cost)(X(plan) plan) {
    (void)plan; /* as for any plan that was not timed */
    return 0;
}

void X(flops)(X(plan) plan, double *add, double *mul, double *fused) {
    *add = 0.6 * X(estimate_cost)(plan);
    *mul = 0.4 * X(estimate_cost)(plan);
    *fused = 0;
}

/* ---- The planner ---- */

void X(cleanup)(void) {
    tk_compat_clean_up(IS_DOUBLE);
}

void X(set_timelimit)(double seconds) {
    (void)seconds; /* nothing is timed */
}

int X(init_threads)(void) {
    return 1;
}

void X(cleanup_threads)(void) {
    X(cleanup)();
}

void X(plan_with_nthreads)(int count) {
    tk_compat_set_threads(IS_DOUBLE, count);
}

int X(planner_nthreads)(void) {
    return tk_compat_threads(IS_DOUBLE);
}

void X(threads_set_callback)(void (*loop)(void *(*work)(char *), char *jobs, size_t job_size,
                                          int count, void *data),
                             void *data) {
    tk_compat_set_loop(IS_DOUBLE, loop, data);
}

void X(make_planner_thread_safe)(void) {
    /* It always is. */
}

/* ---- Wisdom ---- */

void X(forget_wisdom)(void) {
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
    return text && X(import_wisdom)(read_from_string, (void *)&text);
}

int X(import_wisdom_from_file)(FILE *file) {
    return file && X(import_wisdom)(read_from_file, file);
}

int X(import_wisdom_from_filename)(const char *path) {
    return import_file(path, TK_COMPAT_FROM_PROGRAM);
}

int X(import_system_wisdom)(void) {
    return import_file(IS_DOUBLE ? "/etc/fftw/wisdom" : "/etc/fftw/wisdomf", TK_COMPAT_FROM_SYSTEM);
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
