/* FFTW's old Fortran subroutines, whose arguments are all addresses. Compilers end a name with one
 * underscore or two, so this follows api_tmpl.c twice, with F making the name. */
#ifndef TK_COMPAT_FORTRAN_HELPERS
#define TK_COMPAT_FORTRAN_HELPERS

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* no C code calls these */

static tk_compat_request from_fortran(tk_compat_request request) {
    request.is_from_fortran = true;
    return request;
}

static tk_compat_dims columns(int rank, const int *n, const int *is, const int *os) {
    return (tk_compat_dims){rank, .columns = {n, is, os}};
}

typedef struct fortran_stream {
    void (*write)(char *c, void *data);
    void (*read)(int *c, void *data);
    void *data;
} fortran_stream;

static void write_to_fortran(char c, void *arg) {
    const fortran_stream *stream = arg;
    stream->write(&c, stream->data);
}

static int read_from_fortran(void *arg) {
    const fortran_stream *stream = arg;
    int c = EOF;
    stream->read(&c, stream->data);
    return c < 0 ? EOF : c;
}

#endif

/* ---- The basic interface ---- */

FFTW_EXTERN void F(plan_dft)(X(plan) * plan, const int *rank, const int *n, X(complex) * in,
                             X(complex) * out, const int *sign, const int *flags) {
    *plan = tk_compat_plan_basic(from_fortran(c2c(in, out, *sign, (unsigned)*flags)), *rank, n);
}

FFTW_EXTERN void F(plan_dft_1d)(X(plan) * plan, const int *n0, X(complex) * in, X(complex) * out,
                                const int *sign, const int *flags) {
    F(plan_dft)(plan, &(int){1}, (int[]){*n0}, in, out, sign, flags);
}

FFTW_EXTERN void F(plan_dft_2d)(X(plan) * plan, const int *n0, const int *n1, X(complex) * in,
                                X(complex) * out, const int *sign, const int *flags) {
    F(plan_dft)(plan, &(int){2}, (int[]){*n0, *n1}, in, out, sign, flags);
}

FFTW_EXTERN void F(plan_dft_3d)(X(plan) * plan, const int *n0, const int *n1, const int *n2,
                                X(complex) * in, X(complex) * out, const int *sign,
                                const int *flags) {
    F(plan_dft)(plan, &(int){3}, (int[]){*n0, *n1, *n2}, in, out, sign, flags);
}

FFTW_EXTERN void F(plan_dft_r2c)(X(plan) * plan, const int *rank, const int *n, real *in,
                                 X(complex) * out, const int *flags) {
    *plan = tk_compat_plan_basic(from_fortran(r2c(in, out, (unsigned)*flags)), *rank, n);
}

FFTW_EXTERN void F(plan_dft_r2c_1d)(X(plan) * plan, const int *n0, real *in, X(complex) * out,
                                    const int *flags) {
    F(plan_dft_r2c)(plan, &(int){1}, (int[]){*n0}, in, out, flags);
}

FFTW_EXTERN void F(plan_dft_r2c_2d)(X(plan) * plan, const int *n0, const int *n1, real *in,
                                    X(complex) * out, const int *flags) {
    F(plan_dft_r2c)(plan, &(int){2}, (int[]){*n0, *n1}, in, out, flags);
}

FFTW_EXTERN void F(plan_dft_r2c_3d)(X(plan) * plan, const int *n0, const int *n1, const int *n2,
                                    real *in, X(complex) * out, const int *flags) {
    F(plan_dft_r2c)(plan, &(int){3}, (int[]){*n0, *n1, *n2}, in, out, flags);
}

FFTW_EXTERN void F(plan_dft_c2r)(X(plan) * plan, const int *rank, const int *n, X(complex) * in,
                                 real *out, const int *flags) {
    *plan = tk_compat_plan_basic(from_fortran(c2r(in, out, (unsigned)*flags)), *rank, n);
}

FFTW_EXTERN void F(plan_dft_c2r_1d)(X(plan) * plan, const int *n0, X(complex) * in, real *out,
                                    const int *flags) {
    F(plan_dft_c2r)(plan, &(int){1}, (int[]){*n0}, in, out, flags);
}

FFTW_EXTERN void F(plan_dft_c2r_2d)(X(plan) * plan, const int *n0, const int *n1, X(complex) * in,
                                    real *out, const int *flags) {
    F(plan_dft_c2r)(plan, &(int){2}, (int[]){*n0, *n1}, in, out, flags);
}

FFTW_EXTERN void F(plan_dft_c2r_3d)(X(plan) * plan, const int *n0, const int *n1, const int *n2,
                                    X(complex) * in, real *out, const int *flags) {
    F(plan_dft_c2r)(plan, &(int){3}, (int[]){*n0, *n1, *n2}, in, out, flags);
}

FFTW_EXTERN void F(plan_r2r)(X(plan) * plan, const int *rank, const int *n, real *in, real *out,
                             const int *kinds, const int *flags) {
    *plan = tk_compat_plan_basic(from_fortran(r2r(in, out, kinds, (unsigned)*flags)), *rank, n);
}

FFTW_EXTERN void F(plan_r2r_1d)(X(plan) * plan, const int *n0, real *in, real *out,
                                const int *kind0, const int *flags) {
    F(plan_r2r)(plan, &(int){1}, (int[]){*n0}, in, out, (int[]){*kind0}, flags);
}

FFTW_EXTERN void F(plan_r2r_2d)(X(plan) * plan, const int *n0, const int *n1, real *in, real *out,
                                const int *kind0, const int *kind1, const int *flags) {
    F(plan_r2r)(plan, &(int){2}, (int[]){*n0, *n1}, in, out, (int[]){*kind0, *kind1}, flags);
}

FFTW_EXTERN void F(plan_r2r_3d)(X(plan) * plan, const int *n0, const int *n1, const int *n2,
                                real *in, real *out, const int *kind0, const int *kind1,
                                const int *kind2, const int *flags) {
    F(plan_r2r)
    (plan, &(int){3}, (int[]){*n0, *n1, *n2}, in, out, (int[]){*kind0, *kind1, *kind2}, flags);
}

/* ---- The advanced interface ---- */

FFTW_EXTERN void F(plan_many_dft)(X(plan) * plan, const int *rank, const int *n, const int *howmany,
                                  X(complex) * in, const int *inembed, const int *istride,
                                  const int *idist, X(complex) * out, const int *onembed,
                                  const int *ostride, const int *odist, const int *sign,
                                  const int *flags) {
    *plan = tk_compat_plan_many(from_fortran(c2c(in, out, *sign, (unsigned)*flags)), *rank, n,
                                *howmany, (tk_compat_embedding){inembed, *istride, *idist},
                                (tk_compat_embedding){onembed, *ostride, *odist});
}

FFTW_EXTERN void F(plan_many_dft_r2c)(X(plan) * plan, const int *rank, const int *n,
                                      const int *howmany, real *in, const int *inembed,
                                      const int *istride, const int *idist, X(complex) * out,
                                      const int *onembed, const int *ostride, const int *odist,
                                      const int *flags) {
    *plan = tk_compat_plan_many(from_fortran(r2c(in, out, (unsigned)*flags)), *rank, n, *howmany,
                                (tk_compat_embedding){inembed, *istride, *idist},
                                (tk_compat_embedding){onembed, *ostride, *odist});
}

FFTW_EXTERN void F(plan_many_dft_c2r)(X(plan) * plan, const int *rank, const int *n,
                                      const int *howmany, X(complex) * in, const int *inembed,
                                      const int *istride, const int *idist, real *out,
                                      const int *onembed, const int *ostride, const int *odist,
                                      const int *flags) {
    *plan = tk_compat_plan_many(from_fortran(c2r(in, out, (unsigned)*flags)), *rank, n, *howmany,
                                (tk_compat_embedding){inembed, *istride, *idist},
                                (tk_compat_embedding){onembed, *ostride, *odist});
}

FFTW_EXTERN void F(plan_many_r2r)(X(plan) * plan, const int *rank, const int *n, const int *howmany,
                                  real *in, const int *inembed, const int *istride,
                                  const int *idist, real *out, const int *onembed,
                                  const int *ostride, const int *odist, const int *kinds,
                                  const int *flags) {
    *plan = tk_compat_plan_many(from_fortran(r2r(in, out, kinds, (unsigned)*flags)), *rank, n,
                                *howmany, (tk_compat_embedding){inembed, *istride, *idist},
                                (tk_compat_embedding){onembed, *ostride, *odist});
}

/* ---- The guru interface ---- */

FFTW_EXTERN void F(plan_guru_dft)(X(plan) * plan, const int *rank, const int *n, const int *is,
                                  const int *os, const int *batch_rank, const int *batch_n,
                                  const int *batch_is, const int *batch_os, X(complex) * in,
                                  X(complex) * out, const int *sign, const int *flags) {
    *plan = tk_compat_plan_guru(from_fortran(c2c(in, out, *sign, (unsigned)*flags)),
                                columns(*rank, n, is, os),
                                columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_dft_r2c)(X(plan) * plan, const int *rank, const int *n, const int *is,
                                      const int *os, const int *batch_rank, const int *batch_n,
                                      const int *batch_is, const int *batch_os, real *in,
                                      X(complex) * out, const int *flags) {
    *plan =
        tk_compat_plan_guru(from_fortran(r2c(in, out, (unsigned)*flags)), columns(*rank, n, is, os),
                            columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_dft_c2r)(X(plan) * plan, const int *rank, const int *n, const int *is,
                                      const int *os, const int *batch_rank, const int *batch_n,
                                      const int *batch_is, const int *batch_os, X(complex) * in,
                                      real *out, const int *flags) {
    *plan =
        tk_compat_plan_guru(from_fortran(c2r(in, out, (unsigned)*flags)), columns(*rank, n, is, os),
                            columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_r2r)(X(plan) * plan, const int *rank, const int *n, const int *is,
                                  const int *os, const int *batch_rank, const int *batch_n,
                                  const int *batch_is, const int *batch_os, real *in, real *out,
                                  const int *kinds, const int *flags) {
    *plan = tk_compat_plan_guru(from_fortran(r2r(in, out, kinds, (unsigned)*flags)),
                                columns(*rank, n, is, os),
                                columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_split_dft)(X(plan) * plan, const int *rank, const int *n,
                                        const int *is, const int *os, const int *batch_rank,
                                        const int *batch_n, const int *batch_is,
                                        const int *batch_os, real *ri, real *ii, real *ro, real *io,
                                        const int *flags) {
    *plan = tk_compat_plan_guru(
        from_fortran(split(TK_COMPAT_C2C, ri, ii, ro, io, (unsigned)*flags)),
        columns(*rank, n, is, os), columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_split_dft_r2c)(X(plan) * plan, const int *rank, const int *n,
                                            const int *is, const int *os, const int *batch_rank,
                                            const int *batch_n, const int *batch_is,
                                            const int *batch_os, real *in, real *ro, real *io,
                                            const int *flags) {
    *plan = tk_compat_plan_guru(
        from_fortran(split(TK_COMPAT_R2C, in, NULL, ro, io, (unsigned)*flags)),
        columns(*rank, n, is, os), columns(*batch_rank, batch_n, batch_is, batch_os));
}

FFTW_EXTERN void F(plan_guru_split_dft_c2r)(X(plan) * plan, const int *rank, const int *n,
                                            const int *is, const int *os, const int *batch_rank,
                                            const int *batch_n, const int *batch_is,
                                            const int *batch_os, real *ri, real *ii, real *out,
                                            const int *flags) {
    *plan = tk_compat_plan_guru(
        from_fortran(split(TK_COMPAT_C2R, ri, ii, out, NULL, (unsigned)*flags)),
        columns(*rank, n, is, os), columns(*batch_rank, batch_n, batch_is, batch_os));
}

/* ---- Executing ---- */

FFTW_EXTERN void F(execute)(const X(plan) * plan) {
    X(execute)(*plan);
}

FFTW_EXTERN void F(execute_dft)(const X(plan) * plan, X(complex) * in, X(complex) * out) {
    X(execute_dft)(*plan, in, out);
}

FFTW_EXTERN void F(execute_dft_r2c)(const X(plan) * plan, real *in, X(complex) * out) {
    X(execute_dft_r2c)(*plan, in, out);
}

FFTW_EXTERN void F(execute_dft_c2r)(const X(plan) * plan, X(complex) * in, real *out) {
    X(execute_dft_c2r)(*plan, in, out);
}

FFTW_EXTERN void F(execute_r2r)(const X(plan) * plan, real *in, real *out) {
    X(execute_r2r)(*plan, in, out);
}

FFTW_EXTERN void F(execute_split_dft)(const X(plan) * plan, real *ri, real *ii, real *ro,
                                      real *io) {
    X(execute_split_dft)(*plan, ri, ii, ro, io);
}

FFTW_EXTERN void F(execute_split_dft_r2c)(const X(plan) * plan, real *in, real *ro, real *io) {
    X(execute_split_dft_r2c)(*plan, in, ro, io);
}

FFTW_EXTERN void F(execute_split_dft_c2r)(const X(plan) * plan, real *ri, real *ii, real *out) {
    X(execute_split_dft_c2r)(*plan, ri, ii, out);
}

/* ---- The rest ---- */

FFTW_EXTERN void F(copy_plan)(X(plan) * copy, const X(plan) * plan) {
    *copy = X(copy_plan)(*plan);
}

FFTW_EXTERN void F(destroy_plan)(const X(plan) * plan) {
    X(destroy_plan)(*plan);
}

FFTW_EXTERN void F(print_plan)(const X(plan) * plan) {
    X(print_plan)(*plan);
    (void)fflush(stdout); /* Fortran has buffers of its own */
}

FFTW_EXTERN void F(estimate_cost)(double *cost, const X(plan) * plan) {
    *cost = X(estimate_cost)(*plan);
}

FFTW_EXTERN void F(cost)(double *cost, const X(plan) * plan) {
    *cost = X(cost)(*plan);
}

FFTW_EXTERN void F(flops)(const X(plan) * plan, double *add, double *mul, double *fused) {
    X(flops)(*plan, add, mul, fused);
}

FFTW_EXTERN void F(cleanup)(void) {
    X(cleanup)();
}

FFTW_EXTERN void F(cleanup_threads)(void) {
    X(cleanup_threads)();
}

FFTW_EXTERN void F(forget_wisdom)(void) {
    X(forget_wisdom)();
}

FFTW_EXTERN void F(set_timelimit)(const double *seconds) {
    X(set_timelimit)(*seconds);
}

FFTW_EXTERN void F(plan_with_nthreads)(const int *count) {
    X(plan_with_nthreads)(*count);
}

FFTW_EXTERN void F(init_threads)(int *result) {
    *result = X(init_threads)();
}

FFTW_EXTERN void F(planner_nthreads)(int *result) {
    *result = X(planner_nthreads)();
}

FFTW_EXTERN void F(import_system_wisdom)(int *result) {
    *result = X(import_system_wisdom)();
}

FFTW_EXTERN void F(export_wisdom)(void (*write_char)(char *, void *), void *data) {
    X(export_wisdom)(write_to_fortran, &(fortran_stream){.write = write_char, .data = data});
}

FFTW_EXTERN void F(import_wisdom)(int *result, void (*read_char)(int *, void *), void *data) {
    *result =
        X(import_wisdom)(read_from_fortran, &(fortran_stream){.read = read_char, .data = data});
}

#undef F
