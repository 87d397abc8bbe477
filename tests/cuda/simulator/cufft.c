/* cuFFT. It spoils its work area and the input of c2r, and refuses a c2r input that is not
 * Hermitian. The transforms are plain sums in double. */
#include "simulator.h"

#include <complex.h>
#include <cufft.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLANS = 4096, AXES = 3, IN = 0, OUT = 1 };

typedef double complex value;

/* Lengths and extents are padded in front to three axes. */
typedef struct plan {
    bool exists, is_made, allocates;
    int device;
    cufftType type;
    long long n[AXES], batch;
    struct {
        long long extents[AXES], stride, distance;
    } sides[2];
    size_t work_bytes;
    void *work;
    cudaStream_t stream;
} plan;

static plan plans[MOST_PLANS];

static plan *plan_of(cufftHandle handle) {
    if (handle < 0 || handle >= MOST_PLANS || !plans[handle].exists ||
        plans[handle].device != sim_device())
        sim_die("a plan is destroyed, or belongs to another device");
    return &plans[handle];
}

static bool is_double(const plan *p) {
    return p->type == CUFFT_Z2Z || p->type == CUFFT_D2Z || p->type == CUFFT_Z2D;
}

static bool is_real(const plan *p, int side) {
    return side == IN ? p->type == CUFFT_R2C || p->type == CUFFT_D2Z
                      : p->type == CUFFT_C2R || p->type == CUFFT_Z2D;
}

static long long row_length(const plan *p, int side) {
    return is_real(p, 1 - side) ? p->n[2] / 2 + 1 : p->n[2];
}

/* ---- Plans ---- */

cufftResult cufftCreate(cufftHandle *handle) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_ALLOC_FAILED);
    for (*handle = 0; *handle < MOST_PLANS; ++*handle) {
        if (!plans[*handle].exists) {
            plans[*handle] = (plan){.exists = true, .allocates = true, .device = sim_device()};
            sim_count(1);
            return CUFFT_SUCCESS;
        }
    }
    return CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle plan) {
    SIM_CALL(SIM_GIVES_BACK, CUFFT_SUCCESS);
    sim_expect_unused(plan_of(plan), "a plan");
    plan_of(plan)->exists = false;
    sim_count(-1);
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_INTERNAL_ERROR);
    plan_of(plan)->allocates = autoAllocate;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *workArea) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_INTERNAL_ERROR);
    plan_of(plan)->work = workArea;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_INTERNAL_ERROR);
    plan_of(plan)->stream = stream;
    return CUFFT_SUCCESS;
}

static bool set_layout(plan *p, int side, int rank, const long long *extents, long long stride,
                       long long distance) {
    bool is_sound = !extents || (stride > 0 && distance > 0);
    for (int axis = 0; axis < AXES; axis++) {
        const long long least = axis == 2 ? row_length(p, side) : p->n[axis];
        p->sides[side].extents[axis] =
            extents && axis >= AXES - rank ? extents[axis - (AXES - rank)] : least;
        is_sound &= p->sides[side].extents[axis] >= least;
    }
    p->sides[side].stride = extents ? stride : 1;
    p->sides[side].distance = extents ? distance : p->n[0] * p->n[1] * row_length(p, side);
    return is_sound;
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long int *n,
                                long long int *inembed, long long int istride, long long int idist,
                                long long int *onembed, long long int ostride, long long int odist,
                                cufftType type, long long int batch, size_t *workSize) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_ALLOC_FAILED);
    struct plan *p = plan_of(plan);
    if (p->is_made || rank < 1 || rank > AXES || batch < 1)
        return CUFFT_INVALID_VALUE;
    p->type = type;
    p->batch = batch;
    for (int axis = 0; axis < AXES; axis++) {
        p->n[axis] = axis >= AXES - rank ? n[axis - (AXES - rank)] : 1;
        if (axis >= AXES - rank && p->n[axis] < 2)
            return CUFFT_INVALID_SIZE;
    }
    if (!set_layout(p, IN, rank, inembed, istride, idist) ||
        !set_layout(p, OUT, rank, onembed, ostride, odist))
        return CUFFT_INVALID_VALUE;
    if (sim_refuses_strides() && (istride != 1 || ostride != 1))
        return CUFFT_INTERNAL_ERROR;
    p->is_made = true;
    sim_note_batch(batch);
    *workSize = p->work_bytes = (size_t)(8 * p->n[0] * p->n[1] * p->n[2]);
    return CUFFT_SUCCESS;
}

/* ---- Transforms ---- */

/* Splits by the smallest factor. roots[i step] is the ith power of the nth root. */
static void dft(value *out, const value *in, long long stride, long long n, const value *roots,
                long long step) {
    if (n == 1) {
        *out = *in;
        return;
    }
    long long factor = 2;
    while (n % factor != 0)
        factor++;
    const long long m = n / factor;
    value *parts = sim_allocate((size_t)n * sizeof *parts);
    for (long long j = 0; j < factor; j++)
        dft(parts + j * m, in + j * stride, stride * factor, m, roots, step * factor);
    for (long long k = 0; k < n; k++) {
        out[k] = 0;
        for (long long j = 0; j < factor; j++)
            out[k] += parts[j * m + k % m] * roots[j * k % n * step];
    }
    free(parts);
}

static void transform_axis(value *x, long long count, long long n, long long stride, int sign) {
    value *roots = sim_allocate(2 * (size_t)n * sizeof *roots), *line = roots + n;
    for (long long i = 0; i < n; i++)
        roots[i] = cexp(sign * 2 * M_PI * I * ((double)i / (double)n));
    for (long long i = 0; i < count / n; i++) {
        value *first = x + i / stride * stride * n + i % stride;
        dft(line, first, stride, n, roots, 1);
        for (long long k = 0; k < n; k++)
            first[k * stride] = line[k];
    }
    free(roots);
}

typedef struct execution {
    sim_work work;
    plan plan;
    char *data[2];
    int sign;
} execution;

/* Element i of transform b, counted as if no axis were halved. NULL if it is not stored. */
static char *element(const execution *e, int side, long long b, long long i, bool writes) {
    const plan *p = &e->plan;
    const long long z = i % p->n[2], y = i / p->n[2] % p->n[1], x = i / p->n[2] / p->n[1];
    const long long *extents = p->sides[side].extents;
    const size_t width = (is_double(p) ? 16 : 8) >> is_real(p, side);
    if (z >= row_length(p, side))
        return NULL;
    const long long at = b * p->sides[side].distance +
                         ((x * extents[1] + y) * extents[2] + z) * p->sides[side].stride;
    return sim_access(e->data[side] + at * (long long)width, width, width, writes);
}

static value read_element(const execution *e, const char *at) {
    const bool has_two = !is_real(&e->plan, IN);
    const double *wide = (const double *)at;
    const float *narrow = (const float *)at;
    return is_double(&e->plan)
               ? __builtin_complex(wide[0], has_two ? wide[1] : 0)
               : __builtin_complex((double)narrow[0], has_two ? (double)narrow[1] : 0);
}

static void write_element(const execution *e, int side, char *at, value v) {
    for (int part = 0; at && part < 2 - is_real(&e->plan, side); part++) {
        if (is_double(&e->plan))
            ((double *)at)[part] = part ? cimag(v) : creal(v);
        else
            ((float *)at)[part] = (float)(part ? cimag(v) : creal(v));
    }
}

static long long opposite(const plan *p, long long i) {
    long long result = 0;
    for (long long axis = AXES - 1, unit = 1; axis >= 0; unit *= p->n[axis--])
        result += (p->n[axis] - i / unit % p->n[axis]) % p->n[axis] * unit;
    return result;
}

/* An earlier pass may have left rounding errors in the symmetry. */
static void gather(const execution *e, long long b, value *x, long long count) {
    const plan *p = &e->plan;
    double largest = 0;
    for (long long i = 0; i < count; i++) {
        const char *at = element(e, IN, b, i, false);
        x[i] = at ? read_element(e, at)
                  : conj(read_element(e, element(e, IN, b, opposite(p, i), false)));
        largest = fmax(largest, cabs(x[i]));
    }
    for (long long i = 0; i < count && is_real(p, OUT); i++) {
        if (cabs(x[i] - conj(x[opposite(p, i)])) > 1e-4 * largest)
            sim_die("the input of c2r is not Hermitian");
        write_element(e, IN, element(e, IN, b, i, true), NAN);
    }
}

static void run_execution(sim_work *work) {
    const execution *e = (const execution *)work;
    const plan *p = &e->plan;
    const long long count = p->n[0] * p->n[1] * p->n[2];
    value *x = sim_allocate((size_t)count * sizeof *x);
    if (!p->allocates)
        memset(sim_access(p->work, p->work_bytes, 256, true), 0xff, p->work_bytes);
    for (long long b = 0; b < p->batch; b++) {
        sim_set_actor(1 + b);
        gather(e, b, x, count);
        for (long long axis = AXES - 1, stride = 1; axis >= 0; stride *= p->n[axis--])
            transform_axis(x, count, p->n[axis], stride, e->sign);
        for (long long i = 0; i < count; i++)
            write_element(e, OUT, element(e, OUT, b, i, true), x[i]);
    }
    free(x);
}

static cufftResult execute(cufftHandle handle, cufftType type, void *in, void *out, int sign) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUFFT_EXEC_FAILED);
    const plan *p = plan_of(handle);
    if (!p->is_made || p->type != type || abs(sign) != 1)
        return CUFFT_INVALID_PLAN;
    if (((uintptr_t)in | (uintptr_t)out) % (is_double(p) ? 16 : 8) != 0)
        return CUFFT_INVALID_VALUE;
    if (!p->allocates && !p->work)
        return CUFFT_NO_WORKSPACE;
    if (in == out && (is_real(p, IN) || is_real(p, OUT)))
        sim_die("real transforms in place are not simulated");
    execution *e = sim_allocate(sizeof *e);
    *e = (execution){{.run = run_execution, .uses = p}, *p, {in, out}, sign};
    sim_queue(p->stream, &e->work);
    return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *idata, cufftComplex *odata,
                         int direction) {
    return execute(plan, CUFFT_C2C, idata, odata, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *idata, cufftComplex *odata) {
    return execute(plan, CUFFT_R2C, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *idata, cufftReal *odata) {
    return execute(plan, CUFFT_C2R, idata, odata, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *idata, cufftDoubleComplex *odata,
                         int direction) {
    return execute(plan, CUFFT_Z2Z, idata, odata, direction);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *idata, cufftDoubleComplex *odata) {
    return execute(plan, CUFFT_D2Z, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *idata, cufftDoubleReal *odata) {
    return execute(plan, CUFFT_Z2D, idata, odata, CUFFT_INVERSE);
}
