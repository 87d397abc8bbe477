/* The plans that a context keeps for repeated calls. */
#include "core/context.h"
#include "support/catalogue.h"
#include "support/heap.h"

enum { ARENA_ELEMENTS = 400 };

/* Changes one thing that a kept plan may have relied on. The result need not be valid. */
static void change_one_thing(tensork_tensor *t, int count) {
    tensork_tensor *x = &t[random_between(0, count - 1)];
    const int64_t axis = random_between(0, 1);
    switch (random_between(0, 10)) {
    case 0: x->offset += random_between(-9, 9); break;
    case 1: x->offset = t[random_between(0, count - 1)].offset; break;
    case 2: x->offset = random_between(-2, ARENA_ELEMENTS); break;
    case 3: x->data = (char *)x->data + random_between(0, 2) * 2, x->nbytes -= 4; break;
    case 4: x->nbytes = (x->offset + random_between(10, 20)) * width_of(x->dtype); break;
    case 5: x->strides[axis] = random_between(-5, 5); break;
    case 6: x->dims[axis] = random_between(0, 4); break;
    case 7: x->flags ^= TENSORK_READONLY; break;
    case 8: x->dtype = (tensork_dtype)random_between(TENSORK_INT32, TENSORK_COMPLEX64); break;
    case 9: *(one_in(2) ? &x->device : &x->reserved[2]) = 1; break;
    default: x->rank = 1;
    }
}

static tensork_status call_kind(tensork_context *ctx, int kind, int variant,
                                const tensork_tensor *t) {
    switch (kind) {
    case 0: return tensork_copy(ctx, t, t + 1);
    case 1: return tensork_transpose(ctx, t, 2, (int32_t[]){variant, 1 - variant}, t + 1);
    case 2: return tensork_accumulate(ctx, t, t + 1);
    case 3: return tensork_fft_c2c(ctx, t, &(tensork_fft_opts){TENSORK_FFT_AXES(variant)}, t + 1);
    case 4: return tensork_axpby(ctx, variant, t, 2, t + 1, t + 2);
    case 5: return tensork_mul_grad(ctx, t, t + 1, t + 2, t + 3, variant ? t + 4 : NULL);
    case 6: return tensork_unary(ctx, TENSORK_OP_SIN + variant, t, t + 1);
    case 7: return tensork_binary_scalar(ctx, TENSORK_OP_DIV, t, 2 + variant, t + 1);
    case 8:
        return tensork_reduce(ctx, TENSORK_OP_MAX, t, 1, &(int32_t){variant},
                              TENSORK_REF(tensork_view_select(t + 1, 0, 0)));
    default: return tensork_fill(ctx, variant, t);
    }
}

/* A context that has just been trimmed plans afresh, and the model test checks that. All operands
 * lie in one small arena, so that they often overlap. */
static void a_kept_plan_serves_only_the_same_call(void **state) {
    static const int counts[] = {2, 2, 2, 2, 3, 5, 2, 2, 2, 1};
    tensork_context *contexts[2];
    for (int i = 0; i < 2; i++)
        expect_ok(tensork_context_create(NULL, NULL, NULL, &contexts[i]));
    for (int round = 0; round < rounds(20000); round++) {
        start_case(round);
        const int kind = round % COUNT(counts);
        static float arena[2 * ARENA_ELEMENTS], given[2 * ARENA_ELEMENTS],
            fresh[2 * ARENA_ELEMENTS];
        tensork_tensor t[5];
        for (int i = 0; i < 5; i++) {
            t[i] =
                tensork_wrap(arena, sizeof arena, kind == 3 ? TENSORK_COMPLEX64 : TENSORK_FLOAT32,
                             TENSORK_DIMS(4, 4), NULL);
            t[i].offset = 20 + 30 * i;
        }
        for (int i = 0; i < COUNT(given); i++)
            given[i] = (float)(i % 23);
        for (int call = 0; call < 4; call++) {
            const int variant = one_in(4);
            expect_ok(tensork_context_trim(contexts[0]));
            memcpy(arena, given, sizeof arena);
            const tensork_status status = call_kind(contexts[0], kind, variant, t);
            memcpy(fresh, arena, sizeof arena);
            memcpy(arena, given, sizeof arena);
            expect_status(call_kind(contexts[1], kind, variant, t), status);
            assert_memory_equal(arena, fresh, sizeof arena);
            change_one_thing(t, counts[kind]);
        }
    }
    tensork_context_destroy(contexts[0]);
    tensork_context_destroy(contexts[1]);
}

static void no_kernel_plans_a_repeated_call(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int round = 0; round < 2 * catalogue_size; round++) {
        start_case(round);
        const entry *e = &catalogue[round / 2];
        operands o;
        make_operands(e, &o);
        tensork_tensor overlapping;
        if (round % 2)
            overlap_with_output(&o, &overlapping);
        const int64_t before = ctx->plans.misses;
        expect_ok(e->call(ctx, o.pointers));
        const int64_t made = ctx->plans.misses;
        expect_ok(e->call(ctx, o.pointers));
        assert_int_equal(ctx->plans.misses, made);
        assert_true(round % 2 || o.inputs == o.count || made > before);
        finish_operands(&o, TENSORK_OK);
    }
    tensork_context_destroy(ctx);
}

/* These calls differ in a length, in a stride or only in an argument, and some have large plans. */
static void make_call(tensork_context *ctx, int64_t number, const tensork_tensor *memory) {
    const int64_t n = number / 5 + 1;
    const tensork_tensor x = tensork_view_slice(memory, 0, 0, n, 1),
                         out = tensork_view_slice(memory, 0, 10000, 10000 + n, 1),
                         few = tensork_view_slice(memory, 0, 20000, 20004, 1),
                         spread = tensork_view_slice(memory, 0, 0, 4 * n, n),
                         taps = tensork_view_slice(memory, 0, 11000, 15200 + n, 1);
    switch (number % 5) {
    case 0: expect_ok(tensork_lerp(ctx, &x, &x, &x, &out)); break;
    case 1: expect_ok(tensork_unary(ctx, TENSORK_OP_ABS, &spread, &few)); break;
    case 2: expect_ok(tensork_roll(ctx, &few, 1, &n, &few)); break;
    case 3: expect_ok(tensork_convolve(ctx, &x, &few, TENSORK_CONV_CAUSAL, 0, NULL, &out)); break;
    default:
        expect_ok(n <= 16 ? tensork_upfirdn(ctx, &x, &taps, 1, 2, 0, 0, &few)
                          : tensork_dct(ctx, TENSORK_DCT2, &spread, NULL, &few));
    }
}

static void a_loop_of_a_thousand_calls_plans_once(void **state) {
    enum { CALLS = 1000 };
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    tensork_tensor memory = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(20004));
    for (int64_t number = 0; number < CALLS; number++)
        make_call(ctx, number, &memory);
    const int64_t requests = h.requests;
    for (int64_t call = 0; call < 3 * CALLS; call++)
        make_call(ctx, call < CALLS ? call : random_between(0, CALLS - 1), &memory);
    assert_int_equal(ctx->plans.misses, CALLS);
    assert_int_equal(h.requests, requests);
    tensork_context_destroy(ctx);
    tensork_release(&memory);
}

static void a_full_cache_drops_the_least_recently_used(void **state) {
    enum { FAVOURITES = 20 };
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(4));
    int64_t shift = FAVOURITES;
    for (; ctx->plans.evictions < 2000; shift++) {
        expect_ok(tensork_roll(ctx, &x, TENSORK_DIMS(shift), &x));
        expect_ok(tensork_roll(ctx, &x, TENSORK_DIMS(shift % FAVOURITES), &x));
    }
    assert_int_equal(ctx->plans.misses, shift);
    assert_true(h.peak_bytes > 31 << 20 && h.peak_bytes < 33 << 20);
    tensork_context_destroy(ctx);
    assert_int_equal(h.live_bytes, 0);
    tensork_release(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_plan_serves_only_the_same_call),
        cmocka_unit_test(no_kernel_plans_a_repeated_call),
        cmocka_unit_test(a_loop_of_a_thousand_calls_plans_once),
        cmocka_unit_test(a_full_cache_drops_the_least_recently_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
