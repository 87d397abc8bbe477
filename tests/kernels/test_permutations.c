/* Permutations between guard pages. The contexts here are often told that their caches are tiny, so
 * that small arrays take the paths of large ones. */
#include "core/context.h"
#include "support/fence.h"

static int64_t random_length(int64_t most) {
    static const int64_t round_ones[] = {2, 3, 4, 8, 16, 32, 48, 64, 128, 256};
    const int64_t length = one_in(2)   ? round_ones[random_between(0, COUNT(round_ones) - 1)]
                           : one_in(2) ? random_between(2, 12)
                                       : random_between(2, 700);
    return length < most ? length : most;
}

static shape random_shape_of(int64_t elements) {
    shape s = {.rank = (int32_t)random_between(2, 6)};
    const int32_t filler = (int32_t)random_between(0, s.rank - 1);
    for (int32_t axis = 0; axis < s.rank; axis++) {
        s.dims[axis] = axis == filler ? 1 : random_length(elements / 2 + 1);
        elements /= s.dims[axis];
    }
    s.dims[filler] = one_in(2) ? elements + 1 : elements / 16 * 16 + 2 * (elements < 16);
    return s;
}

static tensork_tensor fenced_tensor(tensork_dtype dtype, shape s) {
    const int64_t bytes = count_of(s) * width_of(dtype), spare = one_in(2) ? 0 : 64;
    char *first = fenced(bytes + spare, dtype);
    if (spare)
        first += one_in(2) ? tk_gap_to_alignment(first, 64) : random_between(0, 3) * 16;
    return tensork_wrap(first, (size_t)bytes, dtype, s.rank, s.dims, NULL);
}

static void check_copy(tensork_context *ctx, const tensork_tensor *x, const tensork_tensor *out) {
    const shape s = shape_of(out);
    remember_fenced();
    expect_ok(tensork_copy(ctx, x, out));
    for (int64_t i = 0; i < count_of(s); i++) {
        char expected[16];
        const char *source = element_at(x, s, i);
        if (x->dtype == out->dtype)
            memcpy(expected, old_bytes(source), (size_t)width_of(x->dtype));
        else
            put_value(expected, out->dtype, old_value(source, x->dtype));
        want_bytes(element_at(out, s, i), expected, width_of(out->dtype));
    }
    close_fences();
}

static const char *const methods[] = {"in planes",
                                      "pieces and written directly",
                                      "pieces and copied from",
                                      "pieces and streamed from",
                                      "once and written directly",
                                      "once and copied from",
                                      "once and streamed from",
                                      "once and streamed directly",
                                      "twice and written directly",
                                      "twice and copied from",
                                      "twice and streamed from"};

/* A bit for each that the copy's plan names. */
static uint32_t methods_of(tensork_context *ctx, const tensork_tensor *x,
                           const tensork_tensor *out) {
    tensork_plan *plan = NULL;
    char text[400];
    expect_ok(tensork_copy_plan(ctx, x, out, &plan));
    (void)tensork_plan_format(plan, text, sizeof text);
    tensork_plan_destroy(plan);
    uint32_t found = 0;
    for (int i = 0; i < COUNT(methods); i++)
        found |= strstr(text, methods[i]) ? 1U << i : 0;
    return found;
}

static void permutations_of_any_width_and_alignment(void **state) {
    static const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32,
                                           TENSORK_FLOAT64, TENSORK_COMPLEX128};
    uint32_t methods_run = 0;
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        tensork_context *ctx = random_context();
        const tk_caches real = ctx->machine.caches;
        ctx->machine.caches =
            (tk_caches){(one_in(2) ? 4 : 1024) * TK_KIB, (one_in(2) ? 4 : 8192) * TK_KIB};
        const tensork_dtype from = dtypes[round % COUNT(dtypes)],
                            to = from < TENSORK_FLOAT64 && one_in(4) ? TENSORK_FLOAT32 : from;
        const int64_t bytes = one_in(16) ? random_between(250000, 600000)
                                         : random_between(500, one_in(2) ? 10000 : 80000);
        const tensork_tensor x = fenced_tensor(from, random_shape_of(bytes / width_of(to)));
        int32_t order[TENSORK_MAX_RANK];
        random_permutation(x.rank, order);
        tensork_tensor turned = tensork_view_transpose(&x, x.rank, order);
        const int32_t axis = (int32_t)random_between(0, x.rank - 1);
        if (one_in(6))
            turned = tensork_view_slice(&turned, axis, INT64_MAX, INT64_MIN, -1);
        tensork_tensor out = fenced_tensor(to, shape_of(&turned));
        if (one_in(6) && out.dims[axis] > 1) {
            const int64_t step = random_between(1, 2);
            turned = tensork_view_slice(&turned, axis, 1, INT64_MAX, step);
            out = tensork_view_slice(&out, axis, 1, INT64_MAX, step);
        }
        if (one_in(8))
            turned.strides[random_between(0, x.rank - 1)] = 0;
        if (one_in(8))
            out = tensork_view_slice(&out, (int32_t)random_between(0, x.rank - 1), INT64_MAX,
                                     INT64_MIN, -1);
        methods_run |= methods_of(ctx, &turned, &out);
        check_copy(ctx, &turned, &out);
        ctx->machine.caches = real;
        expect_ok(tensork_context_trim(ctx));
    }
    if (rounds(100) >= 100)
        assert_int_equal(methods_run, (1U << COUNT(methods)) - 1);
}

static void pictures_to_planes_and_back(void **state) {
    for (int round = 0; round < rounds(100); round++) {
        start_case(round);
        const int64_t channels = random_between(2, 4),
                      pixels = random_length(700) * random_between(1, 20);
        const bool to_planes = round % 2;
        const tensork_tensor packed = fenced_tensor(TENSORK_UINT8, SHAPE(2, pixels, channels)),
                             planes = fenced_tensor(TENSORK_FLOAT32, SHAPE(2, channels, pixels)),
                             turned = tensork_view_transpose(&planes, TENSORK_AXES(0, 2, 1));
        for (int64_t i = 0; i < 2 * channels * pixels; i++)
            ((float *)planes.data)[i] *= 300;
        check_copy(random_context(), to_planes ? &packed : &turned, to_planes ? &turned : &packed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(permutations_of_any_width_and_alignment),
                                       cmocka_unit_test(pictures_to_planes_and_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
