/* The distributed kernels against the serial ones. Every process draws the same random numbers, so
 * each can make the whole tensors for itself. */
#include "../support/heap.h"
#include "../support/model.h"

#include <tensork/distributed.h>

#define WORLD MPI_COMM_WORLD

static int process, size;

/* ---- Counting what is sent, through MPI's profiling interface ---- */

static struct traffic {
    int exchanges, messages;
    int64_t bytes;
    uint32_t peers[4]; /* in each of the first exchanges */
} traffic;
static int live_types;
static bool exchange_fails;

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                  const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    int peers = 0;
    MPI_Comm_size(comm, &peers);
    for (int peer = 0; peer < peers; peer++) {
        MPI_Count bytes = 0;
        MPI_Type_size_x(sendtypes[peer], &bytes);
        traffic.messages += sendcounts[peer] > 0;
        traffic.bytes += sendcounts[peer] * bytes;
        if (traffic.exchanges < COUNT(traffic.peers) && (sendcounts[peer] || recvcounts[peer]))
            traffic.peers[traffic.exchanges] |= 1U << peer;
    }
    traffic.exchanges++;
    return exchange_fails ? MPI_ERR_OTHER
                          : PMPI_Alltoallw(sendbuf, sendcounts, sdispls, sendtypes, recvbuf,
                                           recvcounts, rdispls, recvtypes, comm);
}

int MPI_Type_contiguous(int count, MPI_Datatype oldtype, MPI_Datatype *newtype) {
    live_types++;
    return PMPI_Type_contiguous(count, oldtype, newtype);
}

int MPI_Type_create_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                            MPI_Datatype *newtype) {
    live_types++;
    return PMPI_Type_create_hvector(count, blocklength, stride, oldtype, newtype);
}

int MPI_Type_create_struct(int count, const int array_of_block_lengths[],
                           const MPI_Aint array_of_displacements[],
                           const MPI_Datatype array_of_types[], MPI_Datatype *newtype) {
    live_types++;
    return PMPI_Type_create_struct(count, array_of_block_lengths, array_of_displacements,
                                   array_of_types, newtype);
}

int MPI_Type_free(MPI_Datatype *type) {
    live_types--;
    return PMPI_Type_free(type);
}

/* ---- Cutting tensors, by counting ---- */

typedef struct grid {
    int32_t parts[TENSORK_MAX_RANK];
} grid;

static grid random_grid(int32_t rank) {
    grid g = {{0}};
    for (int left = one_in(4) ? (int)random_between(1, size) : size; left > 1;) {
        const int count = (int)random_between(2, left);
        int32_t *parts = &g.parts[random_between(0, rank - 1)];
        *parts = *parts ? *parts * count : count;
        left /= count;
    }
    return g;
}

static tensork_tensor own_part(const tensork_tensor *whole, grid g) {
    tensork_tensor view = *whole;
    int rest = process;
    for (int32_t axis = whole->rank - 1; axis >= 0; axis--) {
        const int parts = g.parts[axis] ? g.parts[axis] : 1;
        int64_t start = 0, length = 0;
        for (int64_t i = 0; i < whole->dims[axis]; i++) { /* dealt like cards, to size the pieces */
            start += i % parts < rest % parts;
            length += i % parts == rest % parts;
        }
        view = tensork_view_slice(&view, axis, start, start + length, 1);
        rest /= parts;
    }
    for (int32_t axis = 0; axis < whole->rank && rest > 0; axis++)
        view.dims[axis] = 0;
    return view;
}

/* Its block has a layout of its own, which takes more random numbers in some processes. */
static tensork_mpi_tensor distributed(const tensork_tensor *whole, grid g, bool scatters) {
    const tensork_tensor part = own_part(whole, g);
    tensork_mpi_tensor x = {
        (scatters ? scattered_tensor : dense_tensor)(whole->dtype, shape_of(&part))};
    memcpy(x.dims, whole->dims, sizeof x.dims);
    memcpy(x.parts, g.parts, sizeof x.parts);
    expect_ok(tensork_copy(NULL, &part, &x.block));
    return x;
}

/* ---- Results ---- */

typedef struct kernel {
    int32_t kind;
    bool is_gradient;
    __typeof__(tensork_fft_c2c) *serial;
    __typeof__(tensork_mpi_fft_c2c) *collective;
} kernel;

static const kernel kernels[] = {
    {TENSORK_FFT_C2C, false, tensork_fft_c2c, tensork_mpi_fft_c2c},
    {TENSORK_FFT_R2C, false, tensork_fft_r2c, tensork_mpi_fft_r2c},
    {TENSORK_FFT_C2R, false, tensork_fft_c2r, tensork_mpi_fft_c2r},
    {TENSORK_FFT_C2C, true, tensork_fft_c2c_grad, tensork_mpi_fft_c2c_grad},
    {TENSORK_FFT_R2C, true, tensork_fft_r2c_grad, tensork_mpi_fft_r2c_grad},
    {TENSORK_FFT_C2R, true, tensork_fft_c2r_grad, tensork_mpi_fft_c2r_grad}};

typedef struct trial {
    tensork_tensor whole, expected;
    grid grids[2];
    tensork_mpi_tensor x, out;
    char *before;
} trial;

static shape any_shape(void) {
    shape s = random_shape(5, one_in(10) ? 20000 : 500);
    return s.rank > 0 ? s : SHAPE(random_between(2, 30));
}

/* The output sometimes takes the input's memory, where there is room. */
static void distribute(trial *t, int round) {
    t->grids[0] = random_grid(t->whole.rank);
    t->grids[1] = one_in(4) ? t->grids[0] : random_grid(t->whole.rank);
    start_case(round * 8 + process + 1000000);
    t->x = distributed(&t->whole, t->grids[0], one_in(2));
    t->out = distributed(&t->expected, t->grids[1], false);
    const bool shares = one_in(3) && t->out.block.dtype == t->x.block.dtype &&
                        t->out.block.nbytes <= t->x.block.nbytes;
    tensork_tensor block = shares ? tensork_retain(&t->x.block)
                                  : scattered_tensor(t->expected.dtype, shape_of(&t->out.block));
    if (shares) {
        block.offset = t->out.block.offset;
        memcpy(block.dims, t->out.block.dims, sizeof block.dims);
        memcpy(block.strides, t->out.block.strides, sizeof block.strides);
    }
    tensork_release(&t->out.block);
    t->out.block = block;
    t->before = snapshot(&block);
}

static void check_trial(trial *t, double tolerance) {
    const tensork_tensor part = own_part(&t->expected, t->grids[1]),
                         in = own_part(&t->whole, t->grids[0]);
    for (int64_t i = 0; i < tensork_numel(&part); i++)
        expect_close(get(&t->out.block, i), get(&part, i), tolerance);
    for (int64_t i = 0; i < tensork_numel(&in) && t->x.block.holder != t->out.block.holder; i++)
        expect_close(get(&t->x.block, i), get(&in, i), 0);
    expect_only_elements_changed(&t->out.block, t->before);
    release_all(&t->whole, &t->expected, &t->x.block, &t->out.block);
    assert_int_equal(live_types, 0);
}

static void transposes_equal_the_serial_ones(void **state) {
    for (int round = 0; round < rounds(300); round++) {
        start_case(round);
        shape shapes[2] = {any_shape()};
        if (one_in(20))
            shapes[0].dims[0] = 0;
        const int32_t rank = shapes[1].rank = shapes[0].rank;
        int32_t axes[TENSORK_MAX_RANK];
        random_permutation(rank, axes);
        const bool is_gradient = one_in(2), reverses = one_in(5);
        for (int32_t i = 0; i < rank; i++)
            shapes[1].dims[i] = shapes[0].dims[reverses ? rank - 1 - i : axes[i]];
        const tensork_dtype from = (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_COMPLEX128),
                            to = one_in(3) ? (tensork_dtype)random_between(
                                                 from == TENSORK_COMPLEX128 ? from - 1 : from,
                                                 TENSORK_COMPLEX128)
                                           : from;
        trial t = {dense_tensor(from, shapes[is_gradient]), dense_tensor(to, shapes[!is_gradient])};
        const int32_t naxes = reverses ? 0 : rank, *list = reverses ? NULL : axes;
        expect_ok((is_gradient ? tensork_transpose_grad : tensork_transpose)(NULL, &t.whole, naxes,
                                                                             list, &t.expected));
        distribute(&t, round);
        traffic.exchanges = 0;
        expect_ok((is_gradient ? tensork_mpi_transpose_grad : tensork_mpi_transpose)(
            random_context(), WORLD, &t.x, naxes, list, &t.out));
        assert_true(traffic.exchanges <= 1);
        check_trial(&t, 0);
    }
}

static tensork_fft_opts random_options(int32_t kind, shape s) {
    tensork_fft_opts opts = {
        .naxes = one_in(2) ? s.rank : (int32_t)random_between(1, s.rank),
        .direction = one_in(2) ? TENSORK_FFT_FORWARD : TENSORK_FFT_INVERSE,
        .norm = one_in(2) ? TENSORK_NORM_BACKWARD : TENSORK_NORM_ORTHO + one_in(2),
        .flags = kind == TENSORK_FFT_R2C && one_in(3) ? TENSORK_FFT_TWOSIDED : 0};
    random_permutation(s.rank, opts.axes);
    for (int32_t i = 0; i < opts.naxes; i++) {
        const int64_t length = s.dims[opts.axes[i]];
        opts.sizes[i] = one_in(5) || length < 2 ? random_between(1, length + 3) : 0;
    }
    return opts;
}

static void transforms_equal_the_serial_ones(void **state) {
    for (int round = 0; round < rounds(600); round++) {
        start_case(round);
        const kernel *k = &kernels[round % COUNT(kernels)];
        shape shapes[2] = {any_shape()};
        if (one_in(30))
            shapes[0].dims[0] = 0;
        const tensork_fft_opts opts = random_options(k->kind, shapes[0]);
        shapes[1].rank = shapes[0].rank;
        expect_ok(tensork_fft_dims(k->kind, shapes[0].rank, shapes[0].dims, &opts, shapes[1].dims));
        const tensork_dtype spectrum = TENSORK_COMPLEX64 + one_in(2);
        const tensork_dtype signal = k->kind == TENSORK_FFT_C2C ? spectrum
                                     : is_double(spectrum)      ? TENSORK_FLOAT64
                                     : one_in(5)                ? TENSORK_BFLOAT16
                                                                : TENSORK_FLOAT32;
        const bool reads_spectrum = (k->kind == TENSORK_FFT_C2R) != k->is_gradient;
        trial t = {dense_tensor(reads_spectrum ? spectrum : signal, shapes[k->is_gradient]),
                   dense_tensor(reads_spectrum ? signal : spectrum, shapes[!k->is_gradient])};
        expect_ok(k->serial(NULL, &t.whole, &opts, &t.expected));
        double largest = tensork_numel(&t.expected) < 8 ? sqrt((double)tensork_numel(&t.whole)) : 0;
        for (int64_t i = 0; i < tensork_numel(&t.expected); i++)
            largest = fmax(largest, cabs(get(&t.expected, i)));
        distribute(&t, round);
        expect_ok(k->collective(random_context(), WORLD, &t.x, &opts, &t.out));
        check_trial(&t, largest * fmax(epsilon_of(t.expected.dtype), 8 * epsilon_of(spectrum)));
    }
}

static void blocks_are_as_array_split_cuts_them(void **state) {
    for (int round = 0; round < rounds(100); round++) {
        start_case(round);
        tensork_tensor whole = dense_tensor(TENSORK_INT8, any_shape());
        const grid g = random_grid(whole.rank);
        const tensork_tensor part = own_part(&whole, g);
        int64_t start[TENSORK_MAX_RANK], lengths[TENSORK_MAX_RANK], offset = whole.offset;
        expect_ok(tensork_mpi_block(WORLD, whole.rank, whole.dims, g.parts, start, lengths));
        tensork_mpi_tensor x =
            tensork_mpi_empty(NULL, WORLD, TENSORK_INT8, whole.rank, whole.dims, g.parts);
        for (int32_t axis = 0; axis < whole.rank; axis++) {
            assert_true(lengths[axis] == part.dims[axis] && x.block.dims[axis] == part.dims[axis]);
            offset += start[axis] * whole.strides[axis];
        }
        assert_true(tensork_numel(&part) == 0 || offset == part.offset);
        release_all(&whole, &x.block);
    }
    int64_t out[2];
    expect_status(tensork_mpi_block(WORLD, TENSORK_DIMS(4, 4), (int32_t[]){size, 2}, out, out),
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_mpi_block(WORLD, TENSORK_DIMS(4), (int32_t[]){-1}, out, out),
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_mpi_block(WORLD, TENSORK_DIMS(-4), (int32_t[]){1}, out, out),
                  TENSORK_ERR_SHAPE);
    expect_status(tensork_mpi_block(WORLD, 0, NULL, NULL, out, out), TENSORK_ERR_ARGUMENT);
    expect_status(
        tensork_mpi_empty(NULL, MPI_COMM_NULL, TENSORK_INT8, TENSORK_DIMS(4), (int32_t[]){1})
            .block.status,
        TENSORK_ERR_ARGUMENT);
    assert_int_equal(offsetof(tensork_mpi_tensor, reserved), sizeof(tensork_tensor) + 192);
}

/* ---- Costs, as the manual gives them ---- */

enum { N = 72 };

/* Returns the peak of scratch, in blocks. */
static double measure(int32_t kind, grid from, grid to) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    const bool is_r2c = kind == TENSORK_FFT_R2C, is_c2r = kind == TENSORK_FFT_C2R;
    tensork_mpi_tensor x = tensork_mpi_empty(
                           NULL, WORLD, is_r2c ? TENSORK_FLOAT64 : TENSORK_COMPLEX128,
                           TENSORK_DIMS(N, N, is_r2c ? 2 * N - 2 : N), from.parts),
                       out = tensork_mpi_empty(
                           NULL, WORLD, is_c2r ? TENSORK_FLOAT64 : TENSORK_COMPLEX128,
                           TENSORK_DIMS(N, N, is_c2r ? 2 * N - 2 : N), to.parts);
    expect_ok(tensork_fill(NULL, 1, &x.block));
    traffic = (struct traffic){0};
    expect_ok(kernels[kind - TENSORK_FFT_C2C].collective(
        ctx, WORLD, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1, 2)}, &out));
    release_all(&x.block, &out.block);
    tensork_context_destroy(ctx);
    assert_int_equal(h.live_bytes, 0);
    return (double)h.peak_bytes / (16.0 * N * N * N / size);
}

static void exchanges_are_few_and_stay_in_their_rows(void **state) {
    const int q = size % 2 == 0 && size > 2 ? 2 : 1, p = size / q;
    const int64_t block = 16 * N * N * N / size;
    for (int32_t kind = TENSORK_FFT_C2C; kind <= TENSORK_FFT_C2R && size > 1; kind++) {
        const bool is_back = kind == TENSORK_FFT_C2R;
        const grid slabs[] = {{{size}}, {{1, size}}}, pencils[] = {{{p, q}}, {{1, p, q}}};
        for (int exchanges = 1; exchanges <= 2; exchanges++) {
            const grid other = slabs[exchanges == 1];
            assert_true(measure(kind, is_back ? other : slabs[0], is_back ? slabs[0] : other) <= 3);
            assert_true(traffic.exchanges == exchanges &&
                        traffic.messages == exchanges * (size - 1));
            if (!is_back || exchanges == 1) /* or the way back is real, and a little smaller */
                assert_int_equal(traffic.bytes, exchanges * block / size * (size - 1));
        }
        if (q == 1)
            continue;
        assert_true(measure(kind, pencils[is_back], pencils[!is_back]) <= 3);
        assert_true(traffic.exchanges == 2 && traffic.messages == q - 1 + p - 1);
        assert_int_equal(traffic.bytes, block / q * (q - 1) + block / p * (p - 1));
        for (int peer = 0; peer < size; peer++) {
            assert_int_equal(traffic.peers[is_back] >> peer & 1,
                             peer != process && peer / q == process / q);
            assert_int_equal(traffic.peers[!is_back] >> peer & 1,
                             peer != process && peer % q == process % q);
        }
        assert_true(measure(kind, pencils[0], pencils[0]) <= 3 && traffic.exchanges == 2);
        assert_true(measure(kind, (grid){{p, 1, q}}, (grid){{p, 1, q}}) <= 3 &&
                    traffic.exchanges == 2);
    }
    assert_true(measure(TENSORK_FFT_C2C, (grid){{0}}, (grid){{1}}) > 0 && traffic.exchanges == 0);
}

/* ---- Failures ---- */

static tensork_status spoil(int fault, tensork_mpi_tensor *x, tensork_mpi_tensor *out,
                            tensork_fft_opts *opts) {
    switch (fault) {
    case 0: x->block.status = TENSORK_ERR_IO; return TENSORK_ERR_IO;
    case 1: out->block.flags |= TENSORK_READONLY; return TENSORK_ERR_READONLY;
    case 2: x->block.dims[1]--; return TENSORK_ERR_SHAPE;
    case 3: out->reserved[3] = 1; return TENSORK_ERR_ARGUMENT;
    case 4: x->block.offset = -1; return TENSORK_ERR_LAYOUT;
    case 5: x->block.device = TENSORK_DEVICE_CUDA(0); return TENSORK_ERR_UNSUPPORTED;
    case 6: opts->reserved[0] = 1; return TENSORK_ERR_ARGUMENT;
    /* The rest would be sound, or a different fault, if every process did the same. */
    case 7: opts->norm = TENSORK_NORM_ORTHO; break;
    case 8: opts->naxes = 1; break;
    case 9: opts->sizes[1] = 7; break;
    case 10: x->dims[0]++; break;
    case 11: out->parts[1] = 1; break;
    default: out->block.dtype = TENSORK_FLOAT64;
    }
    return TENSORK_ERR_ARGUMENT;
}

static void one_failure_reaches_every_process(void **state) {
    start_case(0);
    tensork_tensor whole = dense_tensor(TENSORK_COMPLEX64, SHAPE(13, 7));
    tensork_mpi_tensor x = distributed(&whole, (grid){{size}}, true),
                       out = distributed(&whole, (grid){{1, size}}, true);
    const tensork_fft_opts both = {TENSORK_FFT_AXES(0, 1)};
    char *before = snapshot(&out.block), name[32];
    const int culprit = size / 2;
    (void)snprintf(name, sizeof name, "in process %d: ", culprit);
    for (int fault = 0; fault < (size > 1 ? 13 : 7); fault++) {
        tensork_mpi_tensor bad_x = x, bad_out = out;
        tensork_fft_opts opts = both;
        const tensork_status expected = spoil(fault, &bad_x, &bad_out, &opts);
        /* Later processes fail too, in another way. */
        expect_status(
            process == culprit
                ? tensork_mpi_fft_c2c(NULL, WORLD, &bad_x, &opts, &bad_out)
                : tensork_mpi_fft_c2c(NULL, WORLD, process > culprit ? NULL : &x, &both, &out),
            expected);
        expect_message(name);
    }
    if (size > 1) {
        expect_status(process == culprit
                          ? tensork_mpi_transpose(NULL, WORLD, &x, TENSORK_AXES(0, 1), &out)
                          : tensork_mpi_fft_c2c(NULL, WORLD, &x, &both, &out),
                      TENSORK_ERR_ARGUMENT);
        expect_message("a kernel other than process 0's");
    }
    expect_status(tensork_mpi_transpose(NULL, WORLD, &x, 0, NULL, &out), TENSORK_ERR_SHAPE);
    expect_status(tensork_mpi_fft_r2c(NULL, WORLD, &x, &both, &out), TENSORK_ERR_DTYPE);

    tensork_status status = TENSORK_ERR_MEMORY;
    int refusals = 0;
    for (; status == TENSORK_ERR_MEMORY; refusals++) {
        expect_unchanged(&out.block, before);
        before = snapshot(&out.block);
        heap h = {0};
        tensork_context *ctx = NULL;
        expect_ok(create_context_on(&h, &ctx));
        h.failing_request = process == culprit ? h.requests + 1 + refusals : 0;
        status = tensork_mpi_fft_c2c(ctx, WORLD, &x, &both, &out);
        expect_message(status ? name : "");
        tensork_context_destroy(ctx);
        assert_true(h.live_bytes == 0 && live_types == 0);
    }
    assert_true(status == TENSORK_OK && refusals > 3);
    exchange_fails = true;
    expect_status(tensork_mpi_fft_c2c(NULL, WORLD, &x, &both, &out),
                  size > 1 ? TENSORK_ERR_DEVICE : TENSORK_OK);
    exchange_fails = false;
    free(before);
    release_all(&whole, &x.block, &out.block);
}

static void a_communicator_may_hold_some_of_the_processes(void **state) {
    MPI_Comm half;
    int members = 0;
    MPI_Comm_split(WORLD, process % 2, -process, &half);
    MPI_Comm_size(half, &members);
    tensork_mpi_tensor x = tensork_mpi_empty(NULL, half, TENSORK_COMPLEX64, TENSORK_DIMS(4, 4),
                                             (int32_t[]){members, 1});
    expect_ok(tensork_fill(NULL, 1 + process % 2, &x.block));
    expect_ok(tensork_mpi_fft_c2c(NULL, half, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, &x));
    expect_close(get(&x.block, 0), process + 2 >= size ? 16 * (1 + process % 2) : 0, 0);
    assert_int_equal(tensork_write_count(&x.block), 2);
    tensork_release(&x.block);
    MPI_Comm_free(&half);
}

/* One run, and then one count of rows, each too long for 32 bits. */
static void a_message_may_exceed_32_bits(void **state) {
    const int64_t half = (INT64_C(1) << 31) + 4099;
    for (int64_t width = 1; width <= 2; width++) {
        const int64_t dims[] = {2 * half / width, width};
        tensork_mpi_tensor x = tensork_mpi_empty(NULL, WORLD, TENSORK_UINT8, 2, dims,
                                                 (int32_t[]){1, 1}),
                           out = tensork_mpi_empty(NULL, WORLD, TENSORK_UINT8, 2, dims,
                                                   (int32_t[]){width == 1 ? 2 : 1, (int32_t)width});
        for (int64_t i = 0; i < x.block.nbytes; i++)
            ((uint8_t *)x.block.data)[i] = (uint8_t)(i % 251);
        expect_ok(tensork_mpi_transpose(NULL, WORLD, &x, TENSORK_AXES(0, 1), &out));
        int64_t wrong = 0;
        for (int64_t i = 0; i < half; i++)
            wrong += ((uint8_t *)out.block.data)[i] !=
                     (width == 1 ? i + process * half : 2 * i + process) % 251;
        assert_int_equal(wrong, 0);
        release_all(&x.block, &out.block);
    }
}

/* A process that went on after a failure would leave the others waiting for it. */
static int run_or_abort(const struct CMUnitTest *tests, int count) {
    for (int i = 0; i < count; i++) {
        const struct CMUnitTest one[] = {tests[i]};
        if (cmocka_run_group_tests(one, NULL, NULL) != 0)
            MPI_Abort(WORLD, EXIT_FAILURE);
    }
    return MPI_Finalize();
}

int main(int argc, char **argv) {
    if (tensork_mpi_block(WORLD, TENSORK_DIMS(1), (int32_t[]){1}, &(int64_t){0}, &(int64_t){0}) !=
        TENSORK_ERR_ARGUMENT)
        return EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &process);
    MPI_Comm_size(WORLD, &size);
    const struct CMUnitTest huge[] = {cmocka_unit_test(a_message_may_exceed_32_bits)},
                            usual[] = {
                                cmocka_unit_test(blocks_are_as_array_split_cuts_them),
                                cmocka_unit_test(transposes_equal_the_serial_ones),
                                cmocka_unit_test(transforms_equal_the_serial_ones),
                                cmocka_unit_test(exchanges_are_few_and_stay_in_their_rows),
                                cmocka_unit_test(one_failure_reaches_every_process),
                                cmocka_unit_test(a_communicator_may_hold_some_of_the_processes),
                            };
    return argc > 1 ? run_or_abort(huge, COUNT(huge)) : run_or_abort(usual, COUNT(usual));
}
