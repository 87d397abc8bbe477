/* FFTW_DEFINE_API declares FFTW's functions for one precision. Only fftw3.h includes this.
 *
 * NAME(x) is a name with that precision's prefix, and REAL and COMPLEX are its types. Parameters
 * have the names that FFTW's manual gives them, since Fortran programs may pass them by name.
 * cmake/fortran_includes.cmake reads the declarations. */

// clang-format off
/* ---- Types and constants ---- */

#define TENSORK_FFTW_TYPES(NAME, REAL, COMPLEX)                                                    \
    FFTW_DEFINE_COMPLEX(REAL, COMPLEX);                                                            \
    typedef struct NAME(plan_s) *NAME(plan);                                                       \
    typedef fftw_write_char_func_do_not_use_me NAME(write_char_func);                              \
    typedef fftw_read_char_func_do_not_use_me NAME(read_char_func);                                \
    typedef enum fftw_r2r_kind_do_not_use_me NAME(r2r_kind);                                       \
    typedef struct fftw_iodim_do_not_use_me NAME(iodim);                                           \
    typedef struct fftw_iodim64_do_not_use_me NAME(iodim64);                                       \
    FFTW_EXTERN const char NAME(version)[], NAME(cc)[], NAME(codelet_optim)[];

/* ---- The basic interface ---- */

#define TENSORK_FFTW_BASIC(NAME, REAL, COMPLEX)                                                    \
    FFTW_EXTERN NAME(plan) NAME(plan_dft)(                                                         \
        int rank, const int *n, COMPLEX *in, COMPLEX *out, int sign, unsigned flags);              \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_1d)(                                                      \
        int n, COMPLEX *in, COMPLEX *out, int sign, unsigned flags);                               \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_2d)(                                                      \
        int n0, int n1, COMPLEX *in, COMPLEX *out, int sign, unsigned flags);                      \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_3d)(                                                      \
        int n0, int n1, int n2, COMPLEX *in, COMPLEX *out, int sign, unsigned flags);              \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_r2c)(                                                     \
        int rank, const int *n, REAL *in, COMPLEX *out, unsigned flags);                           \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_r2c_1d)(int n, REAL *in, COMPLEX *out, unsigned flags);   \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_r2c_2d)(                                                  \
        int n0, int n1, REAL *in, COMPLEX *out, unsigned flags);                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_r2c_3d)(                                                  \
        int n0, int n1, int n2, REAL *in, COMPLEX *out, unsigned flags);                           \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_c2r)(                                                     \
        int rank, const int *n, COMPLEX *in, REAL *out, unsigned flags);                           \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_c2r_1d)(int n, COMPLEX *in, REAL *out, unsigned flags);   \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_c2r_2d)(                                                  \
        int n0, int n1, COMPLEX *in, REAL *out, unsigned flags);                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_dft_c2r_3d)(                                                  \
        int n0, int n1, int n2, COMPLEX *in, REAL *out, unsigned flags);                           \
    FFTW_EXTERN NAME(plan) NAME(plan_r2r)(                                                         \
        int rank, const int *n, REAL *in, REAL *out, const NAME(r2r_kind) *kind, unsigned flags);  \
    FFTW_EXTERN NAME(plan) NAME(plan_r2r_1d)(                                                      \
        int n, REAL *in, REAL *out, NAME(r2r_kind) kind, unsigned flags);                          \
    FFTW_EXTERN NAME(plan) NAME(plan_r2r_2d)(                                                      \
        int n0, int n1, REAL *in, REAL *out, NAME(r2r_kind) kind0, NAME(r2r_kind) kind1,           \
        unsigned flags);                                                                           \
    FFTW_EXTERN NAME(plan) NAME(plan_r2r_3d)(                                                      \
        int n0, int n1, int n2, REAL *in, REAL *out, NAME(r2r_kind) kind0, NAME(r2r_kind) kind1,   \
        NAME(r2r_kind) kind2, unsigned flags);

/* ---- The advanced interface ---- */

#define TENSORK_FFTW_ADVANCED(NAME, REAL, COMPLEX)                                                 \
    FFTW_EXTERN NAME(plan) NAME(plan_many_dft)(                                                    \
        int rank, const int *n, int howmany, COMPLEX *in, const int *inembed, int istride,         \
        int idist, COMPLEX *out, const int *onembed, int ostride, int odist, int sign,             \
        unsigned flags);                                                                           \
    FFTW_EXTERN NAME(plan) NAME(plan_many_dft_r2c)(                                                \
        int rank, const int *n, int howmany, REAL *in, const int *inembed, int istride,            \
        int idist, COMPLEX *out, const int *onembed, int ostride, int odist, unsigned flags);      \
    FFTW_EXTERN NAME(plan) NAME(plan_many_dft_c2r)(                                                \
        int rank, const int *n, int howmany, COMPLEX *in, const int *inembed, int istride,         \
        int idist, REAL *out, const int *onembed, int ostride, int odist, unsigned flags);         \
    FFTW_EXTERN NAME(plan) NAME(plan_many_r2r)(                                                    \
        int rank, const int *n, int howmany, REAL *in, const int *inembed, int istride,            \
        int idist, REAL *out, const int *onembed, int ostride, int odist,                          \
        const NAME(r2r_kind) *kind, unsigned flags);

/* ---- The guru interface ---- */

#define TENSORK_FFTW_GURU(NAME, REAL, COMPLEX)                                                     \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_dft)(                                                    \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        COMPLEX *in, COMPLEX *out, int sign, unsigned flags);                                      \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_dft_r2c)(                                                \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        REAL *in, COMPLEX *out, unsigned flags);                                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_dft_c2r)(                                                \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        COMPLEX *in, REAL *out, unsigned flags);                                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_r2r)(                                                    \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        REAL *in, REAL *out, const NAME(r2r_kind) *kind, unsigned flags);                          \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_split_dft)(                                              \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        REAL *ri, REAL *ii, REAL *ro, REAL *io, unsigned flags);                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_split_dft_r2c)(                                          \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        REAL *in, REAL *ro, REAL *io, unsigned flags);                                             \
    FFTW_EXTERN NAME(plan) NAME(plan_guru_split_dft_c2r)(                                          \
        int rank, const NAME(iodim) *dims, int howmany_rank, const NAME(iodim) *howmany_dims,      \
        REAL *ri, REAL *ii, REAL *out, unsigned flags);                                            \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_dft)(                                                  \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        COMPLEX *in, COMPLEX *out, int sign, unsigned flags);                                      \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_dft_r2c)(                                              \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        REAL *in, COMPLEX *out, unsigned flags);                                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_dft_c2r)(                                              \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        COMPLEX *in, REAL *out, unsigned flags);                                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_r2r)(                                                  \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        REAL *in, REAL *out, const NAME(r2r_kind) *kind, unsigned flags);                          \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_split_dft)(                                            \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        REAL *ri, REAL *ii, REAL *ro, REAL *io, unsigned flags);                                   \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_split_dft_r2c)(                                        \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        REAL *in, REAL *ro, REAL *io, unsigned flags);                                             \
    FFTW_EXTERN NAME(plan) NAME(plan_guru64_split_dft_c2r)(                                        \
        int rank, const NAME(iodim64) *dims, int howmany_rank, const NAME(iodim64) *howmany_dims,  \
        REAL *ri, REAL *ii, REAL *out, unsigned flags);

/* ---- Executing ---- */

#define TENSORK_FFTW_EXECUTING(NAME, REAL, COMPLEX)                                                \
    FFTW_EXTERN void NAME(execute)(NAME(plan) p);                                                  \
    FFTW_EXTERN void NAME(execute_dft)(NAME(plan) p, COMPLEX *in, COMPLEX *out);                   \
    FFTW_EXTERN void NAME(execute_dft_r2c)(NAME(plan) p, REAL *in, COMPLEX *out);                  \
    FFTW_EXTERN void NAME(execute_dft_c2r)(NAME(plan) p, COMPLEX *in, REAL *out);                  \
    FFTW_EXTERN void NAME(execute_r2r)(NAME(plan) p, REAL *in, REAL *out);                         \
    FFTW_EXTERN void NAME(execute_split_dft)(                                                      \
        NAME(plan) p, REAL *ri, REAL *ii, REAL *ro, REAL *io);                                     \
    FFTW_EXTERN void NAME(execute_split_dft_r2c)(NAME(plan) p, REAL *in, REAL *ro, REAL *io);      \
    FFTW_EXTERN void NAME(execute_split_dft_c2r)(NAME(plan) p, REAL *ri, REAL *ii, REAL *out);

/* ---- Plans ---- */

#define TENSORK_FFTW_PLANS(NAME, REAL, COMPLEX)                                                    \
    FFTW_EXTERN NAME(plan) NAME(copy_plan)(NAME(plan) p);                                          \
    FFTW_EXTERN void NAME(destroy_plan)(NAME(plan) p);                                             \
    FFTW_EXTERN char *NAME(sprint_plan)(NAME(plan) p);                                             \
    FFTW_EXTERN void NAME(fprint_plan)(NAME(plan) p, FILE *output_file);                           \
    FFTW_EXTERN void NAME(print_plan)(NAME(plan) p);                                               \
    FFTW_EXTERN double NAME(estimate_cost)(NAME(plan) p);                                          \
    FFTW_EXTERN double NAME(cost)(NAME(plan) p);                                                   \
    FFTW_EXTERN void NAME(flops)(NAME(plan) p, double *add, double *mul, double *fmas);

/* ---- The planner ---- */

#define TENSORK_FFTW_PLANNER(NAME, REAL, COMPLEX)                                                  \
    FFTW_EXTERN void NAME(cleanup)(void);                                                          \
    FFTW_EXTERN void NAME(set_timelimit)(double t);                                                \
    FFTW_EXTERN int NAME(init_threads)(void);                                                      \
    FFTW_EXTERN void NAME(cleanup_threads)(void);                                                  \
    FFTW_EXTERN void NAME(plan_with_nthreads)(int nthreads);                                       \
    FFTW_EXTERN int NAME(planner_nthreads)(void);                                                  \
    FFTW_EXTERN void NAME(threads_set_callback)(                                                   \
        void (*loop)(void *(*work)(char *), char *jobs, size_t job_size, int count, void *data),   \
        void *data);                                                                               \
    FFTW_EXTERN void NAME(make_planner_thread_safe)(void);

/* ---- Wisdom ---- */

#define TENSORK_FFTW_WISDOM(NAME, REAL, COMPLEX)                                                   \
    FFTW_EXTERN void NAME(forget_wisdom)(void);                                                    \
    FFTW_EXTERN char *NAME(export_wisdom_to_string)(void);                                         \
    FFTW_EXTERN void NAME(export_wisdom)(NAME(write_char_func) write_char, void *data);            \
    FFTW_EXTERN void NAME(export_wisdom_to_file)(FILE *output_file);                               \
    FFTW_EXTERN int NAME(export_wisdom_to_filename)(const char *filename);                         \
    FFTW_EXTERN int NAME(import_wisdom)(NAME(read_char_func) read_char, void *data);               \
    FFTW_EXTERN int NAME(import_wisdom_from_string)(const char *input_string);                     \
    FFTW_EXTERN int NAME(import_wisdom_from_file)(FILE *input_file);                               \
    FFTW_EXTERN int NAME(import_wisdom_from_filename)(const char *filename);                       \
    FFTW_EXTERN int NAME(import_system_wisdom)(void);

/* ---- Memory ---- */

#define TENSORK_FFTW_MEMORY(NAME, REAL, COMPLEX)                                                   \
    FFTW_EXTERN void *NAME(malloc)(size_t n);                                                      \
    FFTW_EXTERN REAL *NAME(alloc_real)(size_t n);                                                  \
    FFTW_EXTERN COMPLEX *NAME(alloc_complex)(size_t n);                                            \
    FFTW_EXTERN void NAME(free)(void *p);                                                          \
    FFTW_EXTERN int NAME(alignment_of)(REAL *p);

/* ---- All of them ---- */

#define FFTW_DEFINE_API(NAME, REAL, COMPLEX)                                                       \
    TENSORK_FFTW_TYPES(NAME, REAL, COMPLEX)                                                        \
    TENSORK_FFTW_BASIC(NAME, REAL, COMPLEX)                                                        \
    TENSORK_FFTW_ADVANCED(NAME, REAL, COMPLEX)                                                     \
    TENSORK_FFTW_GURU(NAME, REAL, COMPLEX)                                                         \
    TENSORK_FFTW_EXECUTING(NAME, REAL, COMPLEX)                                                    \
    TENSORK_FFTW_PLANS(NAME, REAL, COMPLEX)                                                        \
    TENSORK_FFTW_PLANNER(NAME, REAL, COMPLEX)                                                      \
    TENSORK_FFTW_WISDOM(NAME, REAL, COMPLEX)                                                       \
    TENSORK_FFTW_MEMORY(NAME, REAL, COMPLEX)
// clang-format on
