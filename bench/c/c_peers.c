/* The prototypes and constants here follow each library's manual. */
#include "c_peers.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static __attribute__((format(printf, 2, 3))) foreign_fn find(void *library, const char *format,
                                                             ...) {
    char name[64];
    va_list parts;
    va_start(parts, format);
    (void)vsnprintf(name, sizeof name, format, parts);
    va_end(parts);
    return function_in(library, name);
}

/* ---- FFTW ---- */

static void *fftw[2]; /* by precision */

static bool load_fftw(bool only_avx2) {
    (void)only_avx2; /* only its build can hold it to an ISA */
    fftw[0] = dlopen("libfftw3f.so.3", RTLD_NOW);
    fftw[1] = dlopen("libfftw3.so.3", RTLD_NOW);
    return fftw[0] && fftw[1];
}

static foreign_fn find_in_fftw(const peer_problem *p, const char *name) {
    return find(fftw[p->is_double], "fftw%s_%s", p->is_double ? "" : "f", name);
}

static void run_fftw(void *arg) {
    const peer_plan *plan = arg;
    ((void (*)(void *))plan->execute)(plan->handle);
}

static bool plan_fftw(peer_plan *plan) {
    enum { FORWARD = -1, MEASURE = 0, ESTIMATE = 64 };
    typedef void *complex_planner(int, const int *, int, void *, const int *, int, int, void *,
                                  const int *, int, int, int, unsigned);
    typedef void *real_planner(int, const int *, int, void *, const int *, int, int, void *,
                               const int *, int, int, unsigned);
    const peer_problem *p = plan->problem;
    const unsigned effort = p->is_measured ? MEASURE : ESTIMATE;
    const int rows = (int)p->rows, points = (int)p->points, bins = (int)p->bins;
    const bool is_r2c = p->kind == TENSORK_FFT_R2C;
    if (p->kind == TENSORK_FFT_C2C)
        plan->handle = ((complex_planner *)find_in_fftw(p, "plan_many_dft"))(
            p->rank, p->lengths, rows, p->in, NULL, 1, points, p->out, NULL, 1, bins, FORWARD,
            effort);
    else
        plan->handle =
            ((real_planner *)find_in_fftw(p, is_r2c ? "plan_many_dft_r2c" : "plan_many_dft_c2r"))(
                p->rank, p->lengths, rows, p->in, NULL, 1, is_r2c ? points : bins, p->out, NULL, 1,
                is_r2c ? bins : points, effort);
    plan->run = run_fftw;
    plan->execute = find_in_fftw(p, "execute");
    return plan->handle;
}

static void destroy_fftw(peer_plan *plan) {
    ((void (*)(void *))find_in_fftw(plan->problem, "destroy_plan"))(plan->handle);
}

/* ---- Intel MKL ---- */

static void *mkl;

static bool load_mkl(bool only_avx2) {
    setenv("MKL_THREADING_LAYER", "SEQUENTIAL", 1);
    if (only_avx2)
        setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    mkl = dlopen("libmkl_rt.so.3", RTLD_NOW);
    mkl = mkl ? mkl : dlopen("libmkl_rt.so.2", RTLD_NOW);
    return mkl;
}

static void run_mkl(void *arg) {
    const peer_plan *plan = arg;
    (void)((long (*)(void *, void *, ...))plan->execute)(plan->handle, plan->problem->in,
                                                         plan->problem->out);
}

static bool plan_mkl(peer_plan *plan) {
    enum { TRANSFORMS = 7, EVEN_STORAGE = 10, PLACEMENT = 11, COMPLEX = 32, REAL = 33 };
    enum { COMPLEX_COMPLEX = 39, NOT_IN_PLACE = 44 };
    enum { SIGNAL_DISTANCE = 58, SPECTRUM_DISTANCE, SIGNAL_STRIDES, SPECTRUM_STRIDES };
    const peer_problem *p = plan->problem;
    const int domain = p->kind == TENSORK_FFT_C2C ? COMPLEX : REAL;
    long lengths[3] = {0}, signal[4] = {0}, spectrum[4] = {0}; /* an offset, then strides */
    for (long axis = 0, points = (long)p->points, bins = (long)p->bins; axis < p->rank; axis++) {
        lengths[axis] = p->lengths[axis];
        signal[axis + 1] = points /= lengths[axis];
        spectrum[axis + 1] = bins = axis + 1 < p->rank ? bins / lengths[axis] : 1;
    }
    const foreign_fn create =
        find(mkl, "DftiCreateDescriptor_%c_%cd", p->is_double ? 'd' : 's', p->rank > 1 ? 'm' : '1');
    long status = p->rank > 1
                      ? ((long (*)(void **, int, long, long *))create)(&plan->handle, domain,
                                                                       p->rank, lengths)
                      : ((long (*)(void **, int, long))create)(&plan->handle, domain, lengths[0]);
    long (*set)(void *, int, ...) = (long (*)(void *, int, ...))find(mkl, "DftiSetValue");
    status = status || set(plan->handle, PLACEMENT, NOT_IN_PLACE) ||
             set(plan->handle, EVEN_STORAGE, COMPLEX_COMPLEX) ||
             set(plan->handle, TRANSFORMS, (long)p->rows) ||
             set(plan->handle, SIGNAL_DISTANCE, (long)p->points) ||
             set(plan->handle, SPECTRUM_DISTANCE, (long)p->bins) ||
             set(plan->handle, SIGNAL_STRIDES, signal) ||
             set(plan->handle, SPECTRUM_STRIDES, spectrum) ||
             ((long (*)(void *))find(mkl, "DftiCommitDescriptor"))(plan->handle);
    plan->run = run_mkl;
    plan->execute = find(mkl, "DftiCompute%s", p->kind == TENSORK_FFT_C2R ? "Backward" : "Forward");
    return status == 0;
}

static void destroy_mkl(peer_plan *plan) {
    (void)((long (*)(void **))find(mkl, "DftiFreeDescriptor"))(&plan->handle);
}

/* ---- Intel IPP ---- */

static void *ipp;

bool load_ipp(bool only_avx2) {
    enum { FEATURES_BELOW_AVX512 = 0x7efff };
    ipp = dlopen("libipps.so.12", RTLD_NOW);
    if (ipp && only_avx2)
        (void)((int (*)(uint64_t))find(ipp, "ippSetCpuFeatures"))(FEATURES_BELOW_AVX512);
    return ipp;
}

static void *new_block(int bytes) {
    void *block = aligned_alloc(64, ((size_t)bytes / 64 + 1) * 64);
    require(block, "out of memory");
    return block;
}

/* It has no batches. */
static void run_ipp(void *arg) {
    const peer_plan *plan = arg;
    const peer_problem *p = plan->problem;
    for (int64_t row = 0; row < p->rows; row++)
        (void)((int (*)(void *, void *, void *, void *))plan->execute)(
            p->in + row * p->in_bytes, p->out + row * p->out_bytes, plan->handle, plan->blocks[1]);
}

/* Powers of two have functions of their own, which take the logarithm of the length. */
static bool plan_ipp(peer_plan *plan) {
    enum { UNSCALED = 8, NO_HINT = 0 };
    static const char *const directions[] = {[TENSORK_FFT_C2C] = "Fwd_CToC",
                                             [TENSORK_FFT_R2C] = "Fwd_RToCCS",
                                             [TENSORK_FFT_C2R] = "Inv_CCSToR"};
    const peer_problem *p = plan->problem;
    const bool is_power = (p->points & (p->points - 1)) == 0, is_c2c = p->kind == TENSORK_FFT_C2C;
    const int size = is_power ? __builtin_ctz((unsigned)p->points) : (int)p->points;
    const char *family = is_power ? "ippsFFT" : "ippsDFT", domain = is_c2c ? 'C' : 'R';
    const char *type = p->is_double ? (is_c2c ? "64fc" : "64f") : (is_c2c ? "32fc" : "32f");
    int table_bytes = 0, setup_bytes = 0, work_bytes = 0;
    if (p->rank > 1 || ((int (*)(int, int, int, int *, int *, int *))find(ipp, "%sGetSize_%c_%s",
                                                                          family, domain, type))(
                           size, UNSCALED, NO_HINT, &table_bytes, &setup_bytes, &work_bytes) != 0)
        return false;
    plan->handle = plan->blocks[0] = new_block(table_bytes);
    plan->blocks[1] = new_block(setup_bytes > work_bytes ? setup_bytes : work_bytes);
    plan->run = run_ipp;
    plan->execute = find(ipp, "%s%s_%s", family, directions[p->kind], type);
    const foreign_fn init = find(ipp, "%sInit_%c_%s", family, domain, type);
    return (is_power ? ((int (*)(void **, int, int, int, void *, void *))init)(
                           &plan->handle, size, UNSCALED, NO_HINT, plan->blocks[0], plan->blocks[1])
                     : ((int (*)(int, int, int, void *, void *))init)(
                           size, UNSCALED, NO_HINT, plan->blocks[0], plan->blocks[1])) == 0;
}

const c_peer c_peers[C_PEERS] = {{"FFTW", load_fftw, plan_fftw, destroy_fftw},
                                 {"MKL", load_mkl, plan_mkl, destroy_mkl},
                                 {"IPP", load_ipp, plan_ipp, NULL}};
