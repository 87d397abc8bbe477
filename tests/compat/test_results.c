/* Random problems of every kind through FFTW's API, against the definitions in its manual. With the
 * argument "fftw", the library under test is FFTW itself. */
#include "support/check.h"

#undef I /* so that fftw_complex is two doubles */
#include <assert.h>
#include <fftw3.h>

#include "which_library.h"

static bool is_ours;

enum { C2C, R2C, C2R, R2R, MOST_AXES = 20, IN = 0, OUT = 1 };

typedef struct problem {
    int kind, sign, rank, batch_rank; /* the batch's axes come after the others */
    bool is_double, is_split, is_in_place;
    fftw_iodim64 axes[MOST_AXES];
    fftw_r2r_kind kinds[MOST_AXES];
    char *memory[2], *first[2], *imaginary[2];
} problem;

static bool has_numbers(const problem *p, int side) {
    return p->kind == C2C || p->kind == (side == OUT ? R2C : C2R);
}

static int64_t length_of(const problem *p, int side, int axis) {
    const bool is_halved = p->kind != C2C && has_numbers(p, side) && axis == p->rank - 1;
    return is_halved ? p->axes[axis].n / 2 + 1 : p->axes[axis].n;
}

/* Side 2 is the signal: every axis has its full length. */
static int64_t count_on(const problem *p, int side) {
    int64_t count = 1;
    for (int axis = 0; axis < p->rank + p->batch_rank; axis++)
        count *= side == 2 ? p->axes[axis].n : length_of(p, side, axis);
    return count;
}

static ptrdiff_t *stride_of(problem *p, int side, int axis) {
    return side == OUT ? &p->axes[axis].os : &p->axes[axis].is;
}

static int64_t element_bytes(const problem *p, int side) {
    return (p->is_double ? 8 : 4) * (has_numbers(p, side) && !p->is_split ? 2 : 1);
}

/* ---- Arrays. A position counts along the signal's axes, with axis 0 the fastest. ---- */

/* Returns false for a bin that is not stored. */
static bool locate(problem *p, int side, int64_t position, int64_t *bytes) {
    *bytes = 0;
    for (int axis = 0; axis < p->rank + p->batch_rank; position /= p->axes[axis++].n) {
        if (position % p->axes[axis].n >= length_of(p, side, axis))
            return false;
        *bytes += position % p->axes[axis].n * *stride_of(p, side, axis) * element_bytes(p, side);
    }
    return true;
}

static double load(const problem *p, const char *at) {
    return p->is_double ? *(const double *)at : *(const float *)at;
}

static void store(const problem *p, char *at, double v) {
    if (p->is_double)
        *(double *)at = v;
    else
        *(float *)at = (float)v;
}

/* In any order, reversed, with gaps, or now and then with two axes that interleave. */
static void choose_strides(problem *p, int side) {
    const int all = p->rank + p->batch_rank;
    int32_t order[MOST_AXES];
    random_permutation(all, order);
    const bool is_plain =
        one_in(2) || !is_ours; /* FFTW's planner recurses for ever on some others */
    int64_t stride = is_plain ? 1 : random_between(1, 2);
    for (int i = 0; i < all; i++) {
        const int axis = !is_plain ? order[i] : i < p->rank ? p->rank - 1 - i : i;
        *stride_of(p, side, axis) = !is_plain && one_in(4) ? -stride : stride;
        stride = stride * length_of(p, side, axis) + (is_plain ? 0 : random_between(0, 1));
    }
    if (is_ours && all == 2 && one_in(8) && length_of(p, side, 1) > 1) {
        *stride_of(p, side, 0) = length_of(p, side, 1);
        *stride_of(p, side, 1) = length_of(p, side, 1) + 1;
    }
}

/* FFTW's usual layout in place: the same one, or real rows that are padded. */
static void lay_out_in_place(problem *p) {
    const int numbers = p->kind == C2R ? IN : OUT, reals = 1 - numbers;
    for (int64_t axis = p->rank - 1, stride = 1, i = 0; i < p->rank + p->batch_rank; i++) {
        *stride_of(p, numbers, (int)axis) = stride;
        *stride_of(p, reals, (int)axis) =
            i == 0 ? 1 : stride * (p->kind == R2C || p->kind == C2R ? 2 : 1);
        stride *= length_of(p, numbers, (int)axis);
        axis = i + 1 < p->rank ? axis - 1 : i + 1;
    }
}

static int64_t span_of(problem *p, int side) {
    int64_t elements = 1;
    for (int axis = 0; axis < p->rank + p->batch_rank; axis++)
        elements += (length_of(p, side, axis) - 1) * llabs(*stride_of(p, side, axis));
    return elements * element_bytes(p, side);
}

/* Each array starts in the middle of its room, which is full of NaN. */
static void allocate_arrays(problem *p) {
    const int64_t span = (span_of(p, IN) + span_of(p, OUT)) / 16 * 16 + 16;
    for (int side = IN; side <= OUT; side++) {
        p->memory[side] = memset(allocate((size_t)(4 * span)), 0xff, (size_t)(4 * span));
        p->first[side] = p->memory[p->is_in_place ? IN : side] + span;
        p->imaginary[side] = p->first[side] + (p->is_split ? 2 * span : p->is_double ? 8 : 4);
    }
}

/* ---- The oracle ---- */

/* What input j adds to output k. */
static double r2r_weight(fftw_r2r_kind kind, double j, double k, double n) {
    const double turn = 2 * M_PI * fmod(j * k, n) / n, last = n - 1;
    switch (kind) {
    case FFTW_R2HC: return k <= n / 2 ? cos(turn) : sin(turn);
    case FFTW_HC2R:
        return j == 0 || 2 * j == n ? cos(turn) : 2 * (j < n / 2 ? cos(turn) : sin(turn));
    case FFTW_DHT: return cos(turn) + sin(turn);
    case FFTW_REDFT00: return (j == 0 || j == last ? 1 : 2) * cos(M_PI * j * k / last);
    case FFTW_REDFT10: return 2 * cos(M_PI * (j + 0.5) * k / n);
    case FFTW_REDFT01: return (j == 0 ? 1 : 2) * cos(M_PI * j * (k + 0.5) / n);
    case FFTW_REDFT11: return 2 * cos(M_PI * (j + 0.5) * (k + 0.5) / n);
    case FFTW_RODFT00: return 2 * sin(M_PI * (j + 1) * (k + 1) / (n + 1));
    case FFTW_RODFT10: return 2 * sin(M_PI * (j + 0.5) * (k + 1) / n);
    case FFTW_RODFT01: return (j == last ? 1 : 2) * sin(M_PI * (j + 1) * (k + 0.5) / n);
    default: return 2 * sin(M_PI * (j + 0.5) * (k + 0.5) / n);
    }
}

static void transform_by_definition(const problem *p, int sign, double complex *values) {
    const int64_t count = count_on(p, 2);
    for (int64_t axis = 0, stride = 1; axis < p->rank; stride *= p->axes[axis++].n) {
        const int64_t n = p->axes[axis].n;
        assert(n > 0);
        double complex *weights = allocate((size_t)(n * n + n) * sizeof *weights),
                       *line = weights + n * n;
        for (int64_t i = 0; i < n * n; i++) {
            const int64_t j = i % n, k = i / n;
            weights[i] =
                p->kind == R2R
                    ? r2r_weight(p->kinds[axis], (double)j, (double)k, (double)n)
                    : cexp(_Complex_I * (sign * 2 * M_PI * (double)(j * k % n) / (double)n));
        }
        for (int64_t l = 0; l < count / n; l++) {
            double complex *first = values + l / stride * stride * n + l % stride;
            for (int64_t j = 0; j < n; j++)
                line[j] = first[j * stride];
            for (int64_t k = 0; k < n; k++) {
                first[k * stride] = 0;
                for (int64_t j = 0; j < n; j++)
                    first[k * stride] += weights[k * n + j] * line[j];
            }
        }
        free(weights);
    }
}

/* Fills the input, and returns what the output must be. */
static double complex *pose(problem *p) {
    const int64_t count = count_on(p, 2);
    double complex *values = allocate((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)random_real() + _Complex_I * (p->kind == C2C ? (float)random_real() : 0);
    if (p->kind == C2R)
        transform_by_definition(p, FFTW_FORWARD, values);
    for (int64_t i = 0, at = 0; i < count; i++) {
        if (!locate(p, IN, i, &at))
            continue;
        store(p, p->first[IN] + at, creal(values[i]));
        if (has_numbers(p, IN))
            store(p, p->imaginary[IN] + at, cimag(values[i]));
    }
    transform_by_definition(p, p->sign, values);
    return values;
}

static void check_output(problem *p, double complex *expected) {
    double size = 0, error = 0;
    for (int64_t i = 0, at = 0, count = count_on(p, 2); i < count; i++) {
        if (!locate(p, OUT, i, &at))
            continue;
        const double complex found =
            load(p, p->first[OUT] + at) +
            _Complex_I * (has_numbers(p, OUT) ? load(p, p->imaginary[OUT] + at) : 0);
        size += pow(cabs(expected[i]), 2);
        error += pow(cabs(found - expected[i]), 2);
    }
    expect_close(sqrt(error), 0, (1 + sqrt(size)) * (p->is_double ? 1e-13 : 2e-6));
    free(expected);
}

/* ---- Calling, in either precision ---- */

#define CALL(p, name, ...)                                                                         \
    ((p)->is_double ? (void *)fftw_##name(__VA_ARGS__) : (void *)fftwf_##name(__VA_ARGS__))
#define DO(p, name, ...) ((p)->is_double ? fftw_##name(__VA_ARGS__) : fftwf_##name(__VA_ARGS__))

static const unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;

static void *plan_guru(const problem *p) {
    void *in = p->first[IN], *ii = p->imaginary[IN], *out = p->first[OUT], *io = p->imaginary[OUT];
    const fftw_iodim64 *dims = p->axes, *batch = dims + p->rank;
    const int rank = p->rank, more = p->batch_rank;
    switch (p->kind + 4 * p->is_split) {
    case C2C: return CALL(p, plan_guru64_dft, rank, dims, more, batch, in, out, p->sign, flags);
    case R2C: return CALL(p, plan_guru64_dft_r2c, rank, dims, more, batch, in, out, flags);
    case C2R: return CALL(p, plan_guru64_dft_c2r, rank, dims, more, batch, in, out, flags);
    case R2R: return CALL(p, plan_guru64_r2r, rank, dims, more, batch, in, out, p->kinds, flags);
    case C2C + 4:
        return CALL(p, plan_guru64_split_dft, rank, dims, more, batch, in, ii, out, io, flags);
    case R2C + 4:
        return CALL(p, plan_guru64_split_dft_r2c, rank, dims, more, batch, in, out, io, flags);
    default: return CALL(p, plan_guru64_split_dft_c2r, rank, dims, more, batch, in, ii, out, flags);
    }
}

static void execute_on_arrays(const problem *p, void *plan) {
    void *in = p->first[IN], *ii = p->imaginary[IN], *out = p->first[OUT], *io = p->imaginary[OUT];
    switch (p->kind + 4 * p->is_split) {
    case C2C: DO(p, execute_dft, plan, in, out); break;
    case R2C: DO(p, execute_dft_r2c, plan, in, out); break;
    case C2R: DO(p, execute_dft_c2r, plan, in, out); break;
    case R2R: DO(p, execute_r2r, plan, in, out); break;
    case C2C + 4: DO(p, execute_split_dft, plan, in, ii, out, io); break;
    case R2C + 4: DO(p, execute_split_dft_r2c, plan, in, out, io); break;
    default: DO(p, execute_split_dft_c2r, plan, in, ii, out);
    }
}

static void free_arrays(const problem *p) {
    free(p->memory[IN]);
    free(p->memory[OUT]);
}

static void check_run(problem *p, void *plan) {
    double complex *expected = pose(p);
    execute_on_arrays(p, plan);
    check_output(p, expected);
}

/* On the planned arrays, and then on new ones. FFTW itself has no plan for some layouts. */
static void check_plan(problem *p, void *plan) {
    assert_true(plan || !is_ours);
    for (int is_new = 0; plan && is_new < 2; is_new++) {
        if (is_new) {
            free_arrays(p);
            allocate_arrays(p);
        }
        double complex *expected = pose(p);
        is_new ? execute_on_arrays(p, plan) : DO(p, execute, plan);
        check_output(p, expected);
    }
    DO(p, destroy_plan, plan);
    free_arrays(p);
}

/* ---- Tests ---- */

static problem random_problem(int least_rank, int most_batch_rank) {
    static const int longest[] = {0, 200, 24, 9};
    problem p = {.kind = (int)random_between(C2C, R2R),
                 .rank = (int)random_between(least_rank, 3),
                 .batch_rank = (int)random_between(0, most_batch_rank),
                 .is_double = one_in(2)};
    p.sign = p.kind == C2R || (p.kind == C2C && one_in(2)) ? FFTW_BACKWARD : FFTW_FORWARD;
    for (int axis = 0; axis < p.rank + p.batch_rank; axis++) {
        p.kinds[axis] = (fftw_r2r_kind)random_between(FFTW_R2HC, FFTW_RODFT11);
        p.axes[axis].n = random_between(p.kinds[axis] == FFTW_REDFT00 ? 2 : 1,
                                        axis < p.rank && !one_in(4) ? longest[p.rank] : 5);
    }
    return p;
}

static void any_layout(void **state) {
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        problem p = random_problem(0, 2);
        p.is_split = p.kind != R2R && p.sign == (p.kind == C2R ? 1 : -1) && one_in(3);
        p.is_in_place = one_in(3);
        choose_strides(&p, IN);
        choose_strides(&p, OUT);
        if (p.is_in_place && p.rank > 0 && (!is_ours || one_in(2)))
            lay_out_in_place(&p);
        if (!is_ours && p.is_in_place && (p.is_split || p.rank == 0))
            continue;
        allocate_arrays(&p);
        check_plan(&p, plan_guru(&p));
    }
}

static void long_batches_and_many_axes(void **state) {
    for (int round = 0; round < rounds(16); round++) {
        start_case(round);
        problem p = random_problem(1, 0);
        p.rank = round % 4 ? 1 : 17;
        p.batch_rank = 1;
        p.is_split = p.rank == 1 && p.kind != R2R && p.sign == (p.kind == C2R ? 1 : -1);
        for (int axis = 0; axis < p.rank; axis++) {
            p.axes[axis].n = p.rank > 1 ? 2 : 13;
            p.kinds[axis] = round % 8 ? (fftw_r2r_kind)(round % 3) : FFTW_REDFT10;
        }
        p.axes[p.rank].n = p.rank > 1 ? 1 : 6000;
        p.is_in_place = !p.is_split && one_in(2);
        lay_out_in_place(&p);
        allocate_arrays(&p);
        check_plan(&p, plan_guru(&p));
    }
}

/* Rows of several fields that interleave, in place: point j of field f is at j fields + f. */
static void interleave_fields(problem *p) {
    const int64_t fields = p->axes[p->rank].n;
    lay_out_in_place(p);
    for (int side = IN; side <= OUT; side++) {
        for (int axis = 0; axis < p->rank; axis++)
            *stride_of(p, side, axis) *= fields;
        *stride_of(p, side, p->rank) = 1;
    }
}

/* These are large enough to be cut into stages and chunks, with a shorter chunk at the end. */
static void problems_in_pieces(void **state) {
    static const int64_t lengths[][2] = {{0, 0}, {30, 60}, {190, 230}, {33, 47}};
    for (int round = 0; is_ours && round < rounds(40); round++) {
        start_case(round);
        problem p = random_problem(1, 0);
        for (int axis = 0; axis < p.rank; axis++) {
            p.axes[axis].n = random_between(lengths[p.rank][0], lengths[p.rank][1]);
            p.kinds[axis] = one_in(4) ? p.kinds[axis] : (fftw_r2r_kind)random_between(0, FFTW_DHT);
        }
        p.batch_rank = 1;
        p.axes[p.rank].n = p.rank == 1 ? random_between(1500, 3000) : random_between(1, 2);
        p.is_split = p.kind != R2R && p.sign == (p.kind == C2R ? 1 : -1) && round % 3 != 0;
        p.is_in_place = one_in(2);
        choose_strides(&p, IN);
        choose_strides(&p, OUT);
        if (p.is_in_place && !one_in(4))
            (p.is_split ? lay_out_in_place : interleave_fields)(&p);
        allocate_arrays(&p);
        DO(&p, plan_with_nthreads, (int)random_between(1, 3));
        void *plan = plan_guru(&p);
        DO(&p, plan_with_nthreads, 1);
        check_run(&p, plan);
        DO(&p, destroy_plan, plan);
        free_arrays(&p);
    }
}

static void only_a_c2r_may_spoil_its_input_and_only_if_allowed(void **state) {
    enum { N = 96, REALS = N * N, NUMBERS = N * (N / 2 + 1) };
    double *signal = fftw_alloc_real(REALS);
    fftw_complex *bins = fftw_alloc_complex(NUMBERS), *copy = fftw_alloc_complex(NUMBERS);
    for (int i = 0; i < REALS; i++)
        signal[i] = i % 7;
    fftw_plan forward = fftw_plan_dft_r2c_2d(N, N, signal, bins, flags),
              back = fftw_plan_dft_c2r_2d(N, N, bins, signal, flags | FFTW_PRESERVE_INPUT);
    fftw_execute(forward);
    for (int i = 0; i < REALS; i++)
        assert_true(signal[i] == i % 7);
    memcpy(copy, bins, NUMBERS * sizeof *bins);
    assert_true(back || !is_ours);
    if (back)
        fftw_execute(back);
    assert_memory_equal(copy, bins, NUMBERS * sizeof *bins);
    fftw_destroy_plan(forward);
    fftw_destroy_plan(back);
    fftw_free(signal);
    fftw_free(bins);
    fftw_free(copy);
}

/* Gives the problem the strides that the advanced interface means by its arguments. */
static void embed(problem *p, int side, const int *lengths, int stride, int *distance) {
    *distance = stride;
    for (int axis = p->rank - 1; axis >= 0; axis--) {
        *stride_of(p, side, axis) = *distance;
        const bool is_padded =
            p->is_in_place && axis == p->rank - 1 && p->kind == (side == IN ? R2C : C2R);
        *distance *= (int)(lengths     ? lengths[axis]
                           : is_padded ? p->axes[axis].n / 2 * 2 + 2
                                       : length_of(p, side, axis));
    }
    *stride_of(p, side, p->rank) = *distance;
}

static void *plan_many(const problem *p, const int *n, const int *room, int stride,
                       const int *distances) {
    void *in = p->first[IN], *out = p->first[OUT];
    const int rank = p->rank, count = (int)p->axes[rank].n;
#define ARRAYS rank, n, count, in, room, stride, distances[IN], out, room, stride, distances[OUT]
    switch (p->kind) {
    case C2C: return CALL(p, plan_many_dft, ARRAYS, p->sign, flags);
    case R2C: return CALL(p, plan_many_dft_r2c, ARRAYS, flags);
    case C2R: return CALL(p, plan_many_dft_c2r, ARRAYS, flags);
    default: return CALL(p, plan_many_r2r, ARRAYS, p->kinds, flags);
    }
}

static void *plan_basic(const problem *p, const int *n) {
    void *in = p->first[IN], *out = p->first[OUT];
    const fftw_r2r_kind *k = p->kinds;
    switch (p->kind * 3 + p->rank - 1) {
    case 0: return CALL(p, plan_dft_1d, n[0], in, out, p->sign, flags);
    case 1: return CALL(p, plan_dft_2d, n[0], n[1], in, out, p->sign, flags);
    case 2: return CALL(p, plan_dft_3d, n[0], n[1], n[2], in, out, p->sign, flags);
    case 3: return CALL(p, plan_dft_r2c_1d, n[0], in, out, flags);
    case 4: return CALL(p, plan_dft_r2c_2d, n[0], n[1], in, out, flags);
    case 5: return CALL(p, plan_dft_r2c_3d, n[0], n[1], n[2], in, out, flags);
    case 6: return CALL(p, plan_dft_c2r_1d, n[0], in, out, flags);
    case 7: return CALL(p, plan_dft_c2r_2d, n[0], n[1], in, out, flags);
    case 8: return CALL(p, plan_dft_c2r_3d, n[0], n[1], n[2], in, out, flags);
    case 9: return CALL(p, plan_r2r_1d, n[0], in, out, k[0], flags);
    case 10: return CALL(p, plan_r2r_2d, n[0], n[1], in, out, k[0], k[1], flags);
    default: return CALL(p, plan_r2r_3d, n[0], n[1], n[2], in, out, k[0], k[1], k[2], flags);
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void dfftw_plan_dft_(void *, int *, int *, void *, void *, int *, const unsigned *);
void dfftw_plan_dft_r2c_(void *, int *, int *, void *, void *, const unsigned *);
void dfftw_plan_dft_c2r__(void *, int *, int *, void *, void *, const unsigned *);
void dfftw_plan_r2r__(void *, int *, int *, void *, void *, int *, const unsigned *);
/* NOLINTEND(bugprone-reserved-identifier) */

static void *plan_from_fortran(problem *p) {
    void *plan = NULL, *in = p->first[IN], *out = p->first[OUT];
    int n[3], kinds[3];
    for (int axis = 0; axis < p->rank; axis++) {
        n[p->rank - 1 - axis] = (int)p->axes[axis].n;
        kinds[p->rank - 1 - axis] = (int)p->kinds[axis];
    }
    switch (p->kind) {
    case C2C: dfftw_plan_dft_((void *)&plan, &p->rank, n, in, out, &p->sign, &flags); break;
    case R2C: dfftw_plan_dft_r2c_((void *)&plan, &p->rank, n, in, out, &flags); break;
    case C2R: dfftw_plan_dft_c2r__((void *)&plan, &p->rank, n, in, out, &flags); break;
    default: dfftw_plan_r2r__((void *)&plan, &p->rank, n, in, out, kinds, &flags);
    }
    return plan;
}

static void the_simpler_interfaces(void **state) {
    for (int round = 0; round < rounds(600); round++) {
        start_case(round);
        problem p = random_problem(1, 0);
        const bool is_advanced = one_in(2);
        p.batch_rank = 1;
        p.axes[p.rank].n = is_advanced ? random_between(1, 4) : 1;
        p.is_in_place = one_in(2);
        const bool is_embedded = is_advanced && !p.is_in_place && one_in(2);
        int n[3] = {0}, room[3] = {0}, distances[2],
            stride = is_embedded ? (int)random_between(1, 3) : 1;
        for (int axis = 0; axis < p.rank; axis++)
            room[axis] = (n[axis] = (int)p.axes[axis].n) + (int)random_between(0, 2);
        for (int side = IN; side <= OUT; side++)
            embed(&p, side, is_embedded ? room : NULL, stride, &distances[side]);
        allocate_arrays(&p);
        check_plan(&p, is_advanced ? plan_many(&p, n, is_embedded ? room : NULL, stride, distances)
                       : p.is_double && one_in(2) ? plan_from_fortran(&p)
                                                  : plan_basic(&p, n));
    }
}

/* FFTW's manual forbids this, but programs do it. */
static void arrays_placed_otherwise_than_planned(void **state) {
    for (int round = 0; is_ours && round < rounds(100); round++) {
        start_case(round);
        problem p = random_problem(1, 1);
        lay_out_in_place(&p);
        p.is_in_place = round % 2;
        allocate_arrays(&p);
        void *plan = plan_guru(&p);
        free_arrays(&p);
        p.is_in_place = !p.is_in_place;
        allocate_arrays(&p);
        check_run(&p, plan);
        DO(&p, destroy_plan, plan);
        free_arrays(&p);
    }
}

/* The same layout, with strides that count reals, and the parts of each number side by side. */
static problem split_form_of(problem p) {
    for (int side = IN; side <= OUT; side++)
        for (int axis = 0; axis < p.rank + p.batch_rank; axis++)
            *stride_of(&p, side, axis) *= has_numbers(&p, side) ? 2 : 1;
    p.is_split = true;
    return p;
}

static void exchange_parts(problem *p) {
    for (int side = IN; side <= OUT; side++) {
        char *real_parts = p->first[side];
        p->first[side] = p->imaginary[side];
        p->imaginary[side] = real_parts;
    }
}

/* To FFTW every c2c is a forward one on two arrays, and an inverse exchanges them. */
static void arrays_stored_otherwise_than_planned(void **state) {
    for (int round = 0; round < rounds(200); round++) {
        start_case(round);
        problem whole = random_problem(1, 1);
        if (whole.kind == R2R)
            continue;
        choose_strides(&whole, IN);
        choose_strides(&whole, OUT);
        allocate_arrays(&whole);
        const bool is_inverse = whole.kind == C2C && whole.sign == FFTW_BACKWARD;
        problem side_by_side = split_form_of(whole);
        side_by_side.sign = whole.kind == C2C ? FFTW_FORWARD : whole.sign;
        problem apart = side_by_side;
        allocate_arrays(&apart);
        if (is_inverse)
            exchange_parts(&side_by_side);

        void *plan = plan_guru(&whole);
        check_run(&side_by_side, plan);
        if (is_ours) /* FFTW's vector code takes the parts to be neighbours */
            check_run(&apart, plan);
        DO(&whole, destroy_plan, plan);

        plan = plan_guru(is_inverse && is_ours && one_in(2) ? &apart : &side_by_side);
        check_run(&whole, plan);
        DO(&whole, destroy_plan, plan);
        free_arrays(&whole);
        free_arrays(&apart);
    }
}

/* The rows fill several chunks, and the results of each land on the input of later ones. */
static void rows_that_spread_out_in_place(void **state) {
    enum { ROWS = 1024, N = 64 };
    double *a = allocate(sizeof *a * ROWS * 2 * N);
    for (int i = 0; i < ROWS * N; i++)
        a[i] = floor((double)i / N);
    fftw_plan plan = fftw_plan_many_r2r(1, (int[]){N}, ROWS, a, NULL, 1, N, a, NULL, 1, 2 * N,
                                        (fftw_r2r_kind[]){FFTW_R2HC}, flags);
    assert_true(plan || !is_ours);
    if (plan)
        fftw_execute(plan);
    for (int row = 0; plan && row < ROWS; row++)
        expect_close(a[2 * N * row], N * row, 0);
    fftw_destroy_plan(plan);
    free(a);
}

static void arrays_that_share_memory_but_no_element(void **state) {
    const fftw_iodim axis = {2, 2, 2};
    double both[4] = {3, 0, 1, 0}, apart[4] = {0};
    for (int is_planned_so = 0; is_planned_so < 2; is_planned_so++) {
        fftw_plan plan =
            fftw_plan_guru_r2r(1, &axis, 0, NULL, both, is_planned_so ? both + 1 : apart,
                               (fftw_r2r_kind[]){FFTW_REDFT00}, flags);
        both[1] = both[3] = 0;
        fftw_execute_r2r(plan, both, both + 1);
        assert_true(both[0] == 3 && both[1] == 4 && both[2] == 1 && both[3] == 2);
        fftw_destroy_plan(plan);
    }
}

static void impossible_and_empty_problems(void **state) {
    fftw_complex z[2] = {{1, 2}};
    double *x = z[0];
    assert_null(fftw_plan_dft_1d(0, z, z, FFTW_FORWARD, flags));
    assert_null(fftw_plan_dft_r2c_2d(4, -1, x, z, flags));
    assert_null(fftw_plan_r2r_1d(1, x, x, FFTW_REDFT00, flags));
    assert_null(fftw_plan_many_dft(1, (int[]){4}, -1, z, NULL, 1, 4, z, NULL, 1, 4, 1, flags));
    fftw_plan nothing =
        fftw_plan_many_dft(1, (int[]){4}, 0, z, NULL, 1, 4, z, NULL, 1, 4, 1, flags);
    fftw_execute(nothing);
    assert_true(z[0][0] == 1 && z[1][0] == 0);
    fftw_destroy_plan(nothing);
    if (!is_ours)
        return;
    assert_null(fftw_plan_dft_3d(INT32_MAX, INT32_MAX, INT32_MAX, z, z, 1, flags));
    assert_null(fftw_plan_dft(4, (int[]){2, 1 << 30, 1 << 30, 1 << 30}, z, z, 1, flags));
    assert_null(
        fftw_plan_guru64_dft(1, &(fftw_iodim64){4, PTRDIFF_MAX / 2, 1}, 0, NULL, z, z, 1, flags));
    assert_null(
        fftw_plan_guru64_dft(1, &(fftw_iodim64){2, 1, PTRDIFF_MIN}, 0, NULL, z, z, 1, flags));
    assert_null(fftw_plan_r2r_1d(4, x, x, (fftw_r2r_kind)11, flags));
    assert_null(fftw_alloc_complex(SIZE_MAX / 8));
    /* Even the most patient planning has no need of the arrays. */
    fftw_plan patient = fftw_plan_dft_2d(64, 64, NULL, NULL, 1, FFTW_EXHAUSTIVE);
    char *text = fftw_sprint_plan(patient);
    assert_non_null(strstr(text, "64"));
    free(text);
    fftw_destroy_plan(patient);
}

int main(int argc, char **argv) {
    is_ours = argc == 1;
    if (is_ours != runs_on_libtensork())
        return printf("the wrong library was loaded: %s\n", fftw_version), 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_layout),
        cmocka_unit_test(long_batches_and_many_axes),
        cmocka_unit_test(problems_in_pieces),
        cmocka_unit_test(only_a_c2r_may_spoil_its_input_and_only_if_allowed),
        cmocka_unit_test(the_simpler_interfaces),
        cmocka_unit_test(arrays_placed_otherwise_than_planned),
        cmocka_unit_test(arrays_stored_otherwise_than_planned),
        cmocka_unit_test(rows_that_spread_out_in_place),
        cmocka_unit_test(arrays_that_share_memory_but_no_element),
        cmocka_unit_test(impossible_and_empty_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
