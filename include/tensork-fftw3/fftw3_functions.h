/* The functions of one precision. Only fftw3.h includes this, once for each. */
#define FFTW3_PLAN FFTW3_NAME(plan)

typedef struct FFTW3_NAME(plan_s) * FFTW3_PLAN;
typedef void (*FFTW3_NAME(write_char_func))(char c, void *data);
typedef int (*FFTW3_NAME(read_char_func))(void *data);

FFTW_EXTERN const char FFTW3_NAME(version)[], FFTW3_NAME(cc)[], FFTW3_NAME(codelet_optim)[];

/* ---- The basic interface ---- */

FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft)(int rank, const int *n, FFTW3_COMPLEX *in,
                                            FFTW3_COMPLEX *out, int sign, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_1d)(int n0, FFTW3_COMPLEX *in, FFTW3_COMPLEX *out,
                                               int sign, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_2d)(int n0, int n1, FFTW3_COMPLEX *in,
                                               FFTW3_COMPLEX *out, int sign, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_3d)(int n0, int n1, int n2, FFTW3_COMPLEX *in,
                                               FFTW3_COMPLEX *out, int sign, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_r2c)(int rank, const int *n, FFTW3_REAL *in,
                                                FFTW3_COMPLEX *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_r2c_1d)(int n0, FFTW3_REAL *in, FFTW3_COMPLEX *out,
                                                   unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_r2c_2d)(int n0, int n1, FFTW3_REAL *in,
                                                   FFTW3_COMPLEX *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_r2c_3d)(int n0, int n1, int n2, FFTW3_REAL *in,
                                                   FFTW3_COMPLEX *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_c2r)(int rank, const int *n, FFTW3_COMPLEX *in,
                                                FFTW3_REAL *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_c2r_1d)(int n0, FFTW3_COMPLEX *in, FFTW3_REAL *out,
                                                   unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_c2r_2d)(int n0, int n1, FFTW3_COMPLEX *in,
                                                   FFTW3_REAL *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_dft_c2r_3d)(int n0, int n1, int n2, FFTW3_COMPLEX *in,
                                                   FFTW3_REAL *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_r2r)(int rank, const int *n, FFTW3_REAL *in, FFTW3_REAL *out,
                                            const FFTW3_NAME(r2r_kind) * kinds, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_r2r_1d)(int n0, FFTW3_REAL *in, FFTW3_REAL *out,
                                               FFTW3_NAME(r2r_kind) kind0, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_r2r_2d)(int n0, int n1, FFTW3_REAL *in, FFTW3_REAL *out,
                                               FFTW3_NAME(r2r_kind) kind0,
                                               FFTW3_NAME(r2r_kind) kind1, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_r2r_3d)(int n0, int n1, int n2, FFTW3_REAL *in,
                                               FFTW3_REAL *out, FFTW3_NAME(r2r_kind) kind0,
                                               FFTW3_NAME(r2r_kind) kind1,
                                               FFTW3_NAME(r2r_kind) kind2, unsigned flags);

/* ---- The advanced interface ---- */

FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_many_dft)(int rank, const int *n, int howmany,
                                                 FFTW3_COMPLEX *in, const int *inembed, int istride,
                                                 int idist, FFTW3_COMPLEX *out, const int *onembed,
                                                 int ostride, int odist, int sign, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_many_dft_r2c)(int rank, const int *n, int howmany,
                                                     FFTW3_REAL *in, const int *inembed,
                                                     int istride, int idist, FFTW3_COMPLEX *out,
                                                     const int *onembed, int ostride, int odist,
                                                     unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_many_dft_c2r)(int rank, const int *n, int howmany,
                                                     FFTW3_COMPLEX *in, const int *inembed,
                                                     int istride, int idist, FFTW3_REAL *out,
                                                     const int *onembed, int ostride, int odist,
                                                     unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_many_r2r)(int rank, const int *n, int howmany,
                                                 FFTW3_REAL *in, const int *inembed, int istride,
                                                 int idist, FFTW3_REAL *out, const int *onembed,
                                                 int ostride, int odist,
                                                 const FFTW3_NAME(r2r_kind) * kinds,
                                                 unsigned flags);

/* ---- The guru interface ---- */

FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_dft)(int rank, const FFTW3_NAME(iodim) * dims,
                                                 int batch_rank, const FFTW3_NAME(iodim) * batch,
                                                 FFTW3_COMPLEX *in, FFTW3_COMPLEX *out, int sign,
                                                 unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_dft_r2c)(int rank, const FFTW3_NAME(iodim) * dims,
                                                     int batch_rank,
                                                     const FFTW3_NAME(iodim) * batch,
                                                     FFTW3_REAL *in, FFTW3_COMPLEX *out,
                                                     unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_dft_c2r)(int rank, const FFTW3_NAME(iodim) * dims,
                                                     int batch_rank,
                                                     const FFTW3_NAME(iodim) * batch,
                                                     FFTW3_COMPLEX *in, FFTW3_REAL *out,
                                                     unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_r2r)(int rank, const FFTW3_NAME(iodim) * dims,
                                                 int batch_rank, const FFTW3_NAME(iodim) * batch,
                                                 FFTW3_REAL *in, FFTW3_REAL *out,
                                                 const FFTW3_NAME(r2r_kind) * kinds,
                                                 unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_split_dft)(
    int rank, const FFTW3_NAME(iodim) * dims, int batch_rank, const FFTW3_NAME(iodim) * batch,
    FFTW3_REAL *ri, FFTW3_REAL *ii, FFTW3_REAL *ro, FFTW3_REAL *io, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_split_dft_r2c)(int rank, const FFTW3_NAME(iodim) * dims,
                                                           int batch_rank,
                                                           const FFTW3_NAME(iodim) * batch,
                                                           FFTW3_REAL *in, FFTW3_REAL *ro,
                                                           FFTW3_REAL *io, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru_split_dft_c2r)(int rank, const FFTW3_NAME(iodim) * dims,
                                                           int batch_rank,
                                                           const FFTW3_NAME(iodim) * batch,
                                                           FFTW3_REAL *ri, FFTW3_REAL *ii,
                                                           FFTW3_REAL *out, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_dft)(int rank, const FFTW3_NAME(iodim64) * dims,
                                                   int batch_rank,
                                                   const FFTW3_NAME(iodim64) * batch,
                                                   FFTW3_COMPLEX *in, FFTW3_COMPLEX *out, int sign,
                                                   unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_dft_r2c)(int rank, const FFTW3_NAME(iodim64) * dims,
                                                       int batch_rank,
                                                       const FFTW3_NAME(iodim64) * batch,
                                                       FFTW3_REAL *in, FFTW3_COMPLEX *out,
                                                       unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_dft_c2r)(int rank, const FFTW3_NAME(iodim64) * dims,
                                                       int batch_rank,
                                                       const FFTW3_NAME(iodim64) * batch,
                                                       FFTW3_COMPLEX *in, FFTW3_REAL *out,
                                                       unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_r2r)(
    int rank, const FFTW3_NAME(iodim64) * dims, int batch_rank, const FFTW3_NAME(iodim64) * batch,
    FFTW3_REAL *in, FFTW3_REAL *out, const FFTW3_NAME(r2r_kind) * kinds, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_split_dft)(
    int rank, const FFTW3_NAME(iodim64) * dims, int batch_rank, const FFTW3_NAME(iodim64) * batch,
    FFTW3_REAL *ri, FFTW3_REAL *ii, FFTW3_REAL *ro, FFTW3_REAL *io, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_split_dft_r2c)(
    int rank, const FFTW3_NAME(iodim64) * dims, int batch_rank, const FFTW3_NAME(iodim64) * batch,
    FFTW3_REAL *in, FFTW3_REAL *ro, FFTW3_REAL *io, unsigned flags);
FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(plan_guru64_split_dft_c2r)(
    int rank, const FFTW3_NAME(iodim64) * dims, int batch_rank, const FFTW3_NAME(iodim64) * batch,
    FFTW3_REAL *ri, FFTW3_REAL *ii, FFTW3_REAL *out, unsigned flags);

/* ---- Executing ---- */

FFTW_EXTERN void FFTW3_NAME(execute)(FFTW3_PLAN plan);
FFTW_EXTERN void FFTW3_NAME(execute_dft)(FFTW3_PLAN plan, FFTW3_COMPLEX *in, FFTW3_COMPLEX *out);
FFTW_EXTERN void FFTW3_NAME(execute_dft_r2c)(FFTW3_PLAN plan, FFTW3_REAL *in, FFTW3_COMPLEX *out);
FFTW_EXTERN void FFTW3_NAME(execute_dft_c2r)(FFTW3_PLAN plan, FFTW3_COMPLEX *in, FFTW3_REAL *out);
FFTW_EXTERN void FFTW3_NAME(execute_r2r)(FFTW3_PLAN plan, FFTW3_REAL *in, FFTW3_REAL *out);
FFTW_EXTERN void FFTW3_NAME(execute_split_dft)(FFTW3_PLAN plan, FFTW3_REAL *ri, FFTW3_REAL *ii,
                                               FFTW3_REAL *ro, FFTW3_REAL *io);
FFTW_EXTERN void FFTW3_NAME(execute_split_dft_r2c)(FFTW3_PLAN plan, FFTW3_REAL *in, FFTW3_REAL *ro,
                                                   FFTW3_REAL *io);
FFTW_EXTERN void FFTW3_NAME(execute_split_dft_c2r)(FFTW3_PLAN plan, FFTW3_REAL *ri, FFTW3_REAL *ii,
                                                   FFTW3_REAL *out);

/* ---- Plans ---- */

FFTW_EXTERN FFTW3_PLAN FFTW3_NAME(copy_plan)(FFTW3_PLAN plan);
FFTW_EXTERN void FFTW3_NAME(destroy_plan)(FFTW3_PLAN plan);
FFTW_EXTERN char *FFTW3_NAME(sprint_plan)(FFTW3_PLAN plan);
FFTW_EXTERN void FFTW3_NAME(fprint_plan)(FFTW3_PLAN plan, FILE *file);
FFTW_EXTERN void FFTW3_NAME(print_plan)(FFTW3_PLAN plan);
FFTW_EXTERN double FFTW3_NAME(estimate_cost)(FFTW3_PLAN plan);
FFTW_EXTERN double FFTW3_NAME(cost)(FFTW3_PLAN plan);
FFTW_EXTERN void FFTW3_NAME(flops)(FFTW3_PLAN plan, double *add, double *mul, double *fused);

/* ---- The planner ---- */

FFTW_EXTERN void FFTW3_NAME(cleanup)(void);
FFTW_EXTERN void FFTW3_NAME(set_timelimit)(double seconds);
FFTW_EXTERN int FFTW3_NAME(init_threads)(void);
FFTW_EXTERN void FFTW3_NAME(cleanup_threads)(void);
FFTW_EXTERN void FFTW3_NAME(plan_with_nthreads)(int count);
FFTW_EXTERN int FFTW3_NAME(planner_nthreads)(void);
FFTW_EXTERN void FFTW3_NAME(threads_set_callback)(void (*loop)(void *(*work)(char *), char *jobs,
                                                               size_t job_size, int count,
                                                               void *data),
                                                  void *data);
FFTW_EXTERN void FFTW3_NAME(make_planner_thread_safe)(void);

/* ---- Wisdom ---- */

FFTW_EXTERN void FFTW3_NAME(forget_wisdom)(void);
FFTW_EXTERN char *FFTW3_NAME(export_wisdom_to_string)(void);
FFTW_EXTERN void FFTW3_NAME(export_wisdom)(FFTW3_NAME(write_char_func) write_char, void *data);
FFTW_EXTERN void FFTW3_NAME(export_wisdom_to_file)(FILE *file);
FFTW_EXTERN int FFTW3_NAME(export_wisdom_to_filename)(const char *path);
FFTW_EXTERN int FFTW3_NAME(import_wisdom)(FFTW3_NAME(read_char_func) read_char, void *data);
FFTW_EXTERN int FFTW3_NAME(import_wisdom_from_string)(const char *text);
FFTW_EXTERN int FFTW3_NAME(import_wisdom_from_file)(FILE *file);
FFTW_EXTERN int FFTW3_NAME(import_wisdom_from_filename)(const char *path);
FFTW_EXTERN int FFTW3_NAME(import_system_wisdom)(void);

/* ---- Memory ---- */

FFTW_EXTERN void *FFTW3_NAME(malloc)(size_t bytes);
FFTW_EXTERN FFTW3_REAL *FFTW3_NAME(alloc_real)(size_t count);
FFTW_EXTERN FFTW3_COMPLEX *FFTW3_NAME(alloc_complex)(size_t count);
FFTW_EXTERN void FFTW3_NAME(free)(void *memory);
FFTW_EXTERN int FFTW3_NAME(alignment_of)(FFTW3_REAL *address);

#undef FFTW3_NAME
#undef FFTW3_REAL
#undef FFTW3_COMPLEX
#undef FFTW3_PLAN
