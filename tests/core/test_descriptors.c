/* Wrong tensors and options, given to every function. */
#include "support/catalogue.h"

static void a_failed_tensor_wins_and_keeps_the_message(void **state) {
    const tensork_tensor failed = tensork_npy_load(NULL, "/no/such/file");
    expect_status(failed.status, TENSORK_ERR_IO);
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        operands o;
        make_operands(e, &o);
        for (int i = 0; i < o.count; i++) {
            const tensork_tensor *others_null[MOST_OPERANDS] = {NULL};
            others_null[i] = &failed;
            expect_status(e->call(NULL, others_null), TENSORK_ERR_IO);
            expect_message("tensork_npy_load: cannot open");
        }
        finish_operands(&o, TENSORK_ERR_IO);
    }
}

/* Spoils one field, and returns the status that it deserves. */
static tensork_status spoil(tensork_tensor *x, int fault) {
    switch (fault) {
    case 0: *x = (tensork_tensor){0}; return TENSORK_ERR_ARGUMENT;
    case 1: x->flags |= 4; return TENSORK_ERR_ARGUMENT;
    case 2: x->reserved[2] = 1; return TENSORK_ERR_ARGUMENT;
    case 3: x->data = NULL; return TENSORK_ERR_ARGUMENT;
    case 4: x->device = 1; return TENSORK_ERR_UNSUPPORTED;
    case 5: x->dtype = 16; return TENSORK_ERR_DTYPE;
    case 6: x->rank = 17; return TENSORK_ERR_LIMIT;
    case 7: x->dims[0] = -1; return TENSORK_ERR_SHAPE;
    case 8: x->dims[0] = INT64_MAX; return TENSORK_ERR_LIMIT;
    case 9: x->offset = -1; return TENSORK_ERR_LAYOUT;
    case 10: x->strides[0] = INT64_MIN; return TENSORK_ERR_LAYOUT;
    case 11: x->data = (char *)x->data + 1; return TENSORK_ERR_LAYOUT;
    case 12: x->nbytes = -1; return TENSORK_ERR_LAYOUT;
    case 13: x->flags |= TENSORK_READONLY; return TENSORK_ERR_READONLY;
    default: x->strides[0] = 0; return TENSORK_ERR_OVERLAP;
    }
}

static void each_fault_has_its_status(void **state) {
    enum { INPUT_FAULTS = 13, OUTPUT_FAULTS = 15 };
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        operands o;
        make_operands(e, &o);
        for (int i = 0; i < o.count; i++) {
            const int faults = i < o.inputs
                                   ? INPUT_FAULTS
                                   : OUTPUT_FAULTS - !strcmp(e->name, "tensork_accumulate");
            for (int fault = 0; fault < faults; fault++) {
                tensork_tensor spoilt = o.tensors[i];
                const tensork_status expected = spoil(&spoilt, fault);
                o.pointers[i] = &spoilt;
                expect_status(e->call(NULL, o.pointers), expected);
                expect_message(e->name);
            }
            o.pointers[i] = NULL;
            if (i < o.inputs)
                expect_status(e->call(NULL, o.pointers), TENSORK_ERR_ARGUMENT);
            o.pointers[i] = &o.tensors[i];
            assert_int_equal(tensork_write_count(&o.tensors[i]), 0);
        }
        finish_operands(&o, TENSORK_ERR_ARGUMENT);
    }
}

static void every_kernel_counts_its_writes(void **state) {
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        operands o;
        make_operands(e, &o);
        for (int calls = 1; calls <= 2; calls++) {
            expect_ok(e->call(NULL, o.pointers));
            for (int i = 0; i < o.count; i++)
                assert_int_equal(tensork_write_count(&o.tensors[i]), i >= o.inputs ? calls : 0);
        }
        finish_operands(&o, TENSORK_OK);
    }
}

static int64_t wild(void) {
    static const int64_t extremes[] = {
        INT64_MIN,        INT64_MIN + 1,    -(INT64_C(1) << 62), INT32_MIN,     INT32_MAX,
        INT64_C(1) << 32, INT64_C(1) << 61, INT64_C(1) << 62,    INT64_MAX - 1, INT64_MAX};
    return one_in(2)   ? random_between(-2, 3)
           : one_in(2) ? random_between(-40, 40)
                       : extremes[random_between(0, COUNT(extremes) - 1)];
}

static void mutate(tensork_tensor *x) {
    const int64_t axis = random_between(0, 2);
    switch (random_between(0, 9)) {
    case 0: x->rank = (int32_t)wild(); break;
    case 1:
        x->dtype =
            one_in(4) ? (int32_t)wild() : (int32_t)random_between(TENSORK_BOOL, TENSORK_COMPLEX128);
        break;
    case 2: x->flags = (uint32_t)wild() & ~(uint32_t)TENSORK_OWNER; break;
    case 3: x->offset = wild(); break;
    case 4: x->nbytes = random_between(-1, x->nbytes > 0 ? x->nbytes : 0); break;
    case 5:
    case 6: x->dims[axis] = wild(); break;
    default: x->strides[axis] = wild();
    }
}

/* A vast broadcast is valid, and would rightly take for ever. */
static bool is_vast(const tensork_tensor *x) {
    return tensork_numel(x) > 100000;
}

/* The sanitizers and guard bytes catch a touch outside the storage. The same change often goes to
 * all operands, so that many calls get past the shape checks. */
static void random_descriptors_never_crash(void **state) {
    int accepted = 0;
    for (int round = 0; round < rounds(60000); round++) {
        start_case(round);
        const entry *e = &catalogue[round % catalogue_size];
        operands o;
        make_operands(e, &o);
        tensork_tensor mutants[MOST_OPERANDS];
        const int64_t shared_axis = random_between(0, 1),
                      shared_length = one_in(3) ? random_between(0, 1) : -1;
        for (int i = 0; i < o.count; i++) {
            mutants[i] = o.tensors[i];
            if (shared_length >= 0 && mutants[i].rank > shared_axis) {
                mutants[i].dims[mutants[i].rank - 1 - shared_axis] = shared_length;
                mutants[i].strides[mutants[i].rank - 1 - shared_axis] = wild();
            }
            while (one_in(1 + o.count))
                mutate(&mutants[i]);
            o.pointers[i] = is_vast(&mutants[i]) ? &o.tensors[i] : &mutants[i];
            assert_true(tensork_format(&mutants[i], NULL, 0) > 0);
        }
        const tensork_status status = e->call(random_context(), o.pointers);
        assert_true(status >= TENSORK_OK && status <= TENSORK_ERR_LIMIT);
        accepted += status == TENSORK_OK;
        finish_operands(&o, status);
    }
    assert_true(accepted > rounds(60000) / 5);
}

static tensork_tensor wild_view(const tensork_tensor *x) {
    const int64_t dims[] = {wild(), wild(), wild()};
    const int32_t axes[] = {(int32_t)wild(), (int32_t)wild(), (int32_t)wild()},
                  count = (int32_t)random_between(-1, 3);
    switch (random_between(0, 7)) {
    case 0: return tensork_view_diagonal(x, dims[0], axes[0], axes[1]);
    case 1: return tensork_view_transpose(x, count, axes);
    case 2: return tensork_view_slice(x, axes[0], dims[0], dims[1], dims[2]);
    case 3: return tensork_view_select(x, axes[0], dims[0]);
    case 4: return tensork_view_broadcast(x, count, dims);
    case 5: return tensork_view_reshape(x, count, dims);
    case 6: return tensork_view_unfold(x, axes[0], dims[0], dims[1]);
    default: return tensork_view_imag(x);
    }
}

static void a_view_that_succeeds_is_sound(void **state) {
    tensork_tensor base = dense_tensor(TENSORK_COMPLEX64, SHAPE(3, 1, 4));
    for (int round = 0; round < rounds(30000); round++) {
        start_case(round);
        tensork_tensor x = base;
        for (int depth = 0; depth < 12; depth++) {
            const tensork_tensor view = wild_view(&x);
            x = view.status == TENSORK_OK ? view : x;
            expect_ok(tensork_view_transpose(&x, 0, NULL).status);
        }
    }
    tensork_release(&base);
}

static void random_fft_options_never_crash(void **state) {
    for (int round = 0; round < rounds(20000); round++) {
        start_case(round);
        const tensork_fft_opts opts = {.naxes =
                                           (int32_t)(one_in(4) ? wild() : random_between(0, 2)),
                                       .direction = one_in(8) ? (int32_t)wild() : 0,
                                       .norm = one_in(8) ? (int32_t)wild() : 0,
                                       .flags = one_in(8) ? (uint32_t)wild() : 0,
                                       .axes = {(int32_t)random_between(-3, 2), (int32_t)wild()},
                                       .sizes = {wild(), wild()}};
        shape s = {2, {0}};
        tensork_tensor x = dense_tensor(TENSORK_COMPLEX64, SHAPE(3, 4));
        const tensork_status described =
            tensork_fft_dims(TENSORK_FFT_C2R, 2, x.dims, &opts, s.dims);
        const bool fits = described == TENSORK_OK && count_of(s) < 10000;
        tensork_tensor out = dense_tensor(TENSORK_FLOAT32, fits ? s : SHAPE(41, 41));
        char *before = snapshot(&out);
        assert_int_equal(tensork_fft_c2r(NULL, &x, &opts, &out) == TENSORK_OK, fits);
        (fits ? expect_only_elements_changed : expect_unchanged)(&out, before);
        release_all(&x, &out);
    }
}

static void messages_name_the_cure(void **state) {
    tensork_tensor real = dense_tensor(TENSORK_FLOAT64, SHAPE(4, 400)),
                   bins = dense_tensor(TENSORK_COMPLEX64, SHAPE(4, 201)),
                   shorter = dense_tensor(TENSORK_FLOAT32, SHAPE(4, 1));
    expect_status(tensork_fft_c2c(NULL, &real, NULL, &bins), TENSORK_ERR_DTYPE);
    expect_message("r2c with TENSORK_FFT_TWOSIDED");
    expect_status(tensork_fft_r2c(NULL, &real, NULL, &bins), TENSORK_ERR_DTYPE);
    expect_message("out is complex64, expected complex128");
    expect_status(tensork_fft_c2r(NULL, &bins, NULL, &shorter), TENSORK_ERR_SHAPE);
    expect_message("sizes would resample");
    expect_status(tensork_accumulate(NULL, &real, &shorter), TENSORK_ERR_SHAPE);
    expect_message("tensork_view_broadcast");
    expect_status(tensork_wrap(real.data, 100, TENSORK_FLOAT64, TENSORK_DIMS(4, 5), NULL).status,
                  TENSORK_ERR_LAYOUT);
    expect_message("100 bytes: it needs 160");
    release_all(&real, &bins, &shorter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_tensor_wins_and_keeps_the_message),
        cmocka_unit_test(each_fault_has_its_status),
        cmocka_unit_test(messages_name_the_cure),
        cmocka_unit_test(every_kernel_counts_its_writes),
        cmocka_unit_test(random_descriptors_never_crash),
        cmocka_unit_test(a_view_that_succeeds_is_sound),
        cmocka_unit_test(random_fft_options_never_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
