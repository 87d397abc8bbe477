/* The accuracy and the edges of the elementwise functions. The model test has their layouts, dtype
 * mixes and gradients. */
#include "support/definitions.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>

enum { SAMPLES = 1000, UNARY_OPS = 12, OPS = 21 };

static const shape scalar = {0};

/* ---- Accuracy ---- */

static value at(const tensork_tensor *x, int64_t i) {
    if (!x)
        return 0;
    const int64_t parts = 1 + is_complex(x->dtype), first = (x->offset + i) * parts;
    double found[2] = {0};
    for (int64_t part = 0; part < parts; part++)
        found[part] = is_double(x->dtype) ? ((double *)x->data)[first + part]
                                          : ((float *)x->data)[first + part];
    return make_value(found[0], found[1]);
}

static double error_in_ulps(double found, long double exact, long double size, bool in_double) {
    const double nearest = in_double ? (double)exact : (float)exact;
    if (isnan(found) || isnan(nearest))
        return isnan(found) && isnan(nearest) ? 0 : INFINITY;
    if (isinf(found) && found == nearest)
        return 0;
    /* For a result at the edge of the range, infinity is the next number. */
    const int most = in_double ? DBL_MAX_EXP : FLT_MAX_EXP, least = 2 - most;
    const long double finite = isinf(found) ? copysignl(ldexpl(1, most), found) : found;
    const int exponent = size == 0 || ilogbl(size) < least ? least : ilogbl(size);
    return isinf(exact) ? INFINITY
                        : (double)ldexpl(fabsl(finite - exact),
                                         (in_double ? DBL_MANT_DIG : FLT_MANT_DIG) - 1 - exponent);
}

/* x and y are dense vectors, and y is NULL for an op of one input. The bound is in units of the
 * last place of the exact result's modulus. */
static void expect_accuracy(int32_t op, const tensork_tensor *x, const tensork_tensor *y,
                            double ulps) {
    const int64_t count = x->dims[0];
    const bool in_double = is_double(x->dtype),
               has_complex_input = is_complex(x->dtype) || (y && is_complex(y->dtype)),
               is_real_function =
                   op == TENSORK_OP_ANGLE || !(has_complex_input || op == TENSORK_OP_POLAR);
    const bool has_signed_zero =
        is_real_function && op != TENSORK_OP_SIGN && op != TENSORK_OP_MAX && op != TENSORK_OP_MIN;
    tensork_tensor outs[4];
    const int isas = context_count() / 3;
    for (int isa = 0; isa < isas; isa++) {
        outs[isa] = tensork_empty(
            NULL,
            (gives_complex(op, has_complex_input) ? TENSORK_COMPLEX64 : TENSORK_FLOAT32) +
                in_double,
            1, &count);
        tensork_context *ctx = context_at(3 * isa);
        errno = 0;
        expect_ok(y ? tensork_binary(ctx, op, x, y, &outs[isa])
                    : tensork_unary(ctx, op, x, &outs[isa]));
        assert_int_equal(errno, 0);
    }
    for (int64_t i = 0; i < count; i++) {
        const value a = at(x, i), b = at(y, i);
        const long double complex exact =
            is_real_function ? real_definition(op, creal(a), y ? creal(b) : cimag(a))
                             : complex_definition(op, a, b);
        const long double size = is_real_function ? fabsl(creall(exact)) : cabsl(exact);
        /* A complex result that overflows has no modulus to be measured by. */
        if (!is_real_function && size > (in_double ? DBL_MAX : FLT_MAX))
            continue;
        for (int isa = 0; isa < isas; isa++) {
            const value found = at(&outs[isa], i);
            double error = error_in_ulps(creal(found), creall(exact), size, in_double);
            if (!is_real_function)
                error = fmax(error, error_in_ulps(cimag(found), cimagl(exact), size, in_double));
            if (has_signed_zero && found == 0 && !signbit(creal(found)) != !signbit(creall(exact)))
                error = INFINITY;
            if (error > ulps)
                fail_msg(
                    "op %d of (%a, %a) and (%a, %a) on ISA %d is (%a, %a), %g ulp from (%La, %La)",
                    op, creal(a), cimag(a), creal(b), cimag(b),
                    (int)context_value(context_at(3 * isa), TENSORK_OPT_ISA), creal(found),
                    cimag(found), error, creall(exact), cimagl(exact));
        }
    }
    for (int isa = 0; isa < isas; isa++)
        tensork_release(&outs[isa]);
}

static double any_size(bool in_double) {
    const int most = in_double ? DBL_MAX_EXP : FLT_MAX_EXP;
    return ldexp(random_real(), (int)random_between(-most - (in_double ? 50 : 22), most - 1));
}

/* Each kind fills whole vectors, so that lanes sent to the C library hide nothing. */
static double sample(int kind, bool in_double) {
    switch (kind) {
    case 0: return any_size(in_double);
    case 1: return ldexp(random_real(), (int)random_between(-3, 3));
    case 2: return 1 + ldexp(random_real(), (int)random_between(-30, -1));
    case 3: return random_real() * (in_double ? 760 : 110);
    case 4:
        return round(ldexp(random_real(), (int)random_between(2, in_double ? 41 : 20))) * M_PI_2;
    case 5: return ldexp(random_real(), (int)random_between(5, in_double ? 42 : 23));
    default: return (double)random_between(-8, 8) / 2;
    }
}

static tensork_tensor samples(tensork_dtype dtype) {
    const tensork_tensor x = dense_tensor(dtype, SHAPE(SAMPLES));
    const int kinds[] = {(int)random_between(0, 6), (int)random_between(0, 6)};
    for (int i = 0; i < SAMPLES; i++)
        set(&x, i,
            make_value(sample(kinds[0], is_double(dtype)), sample(kinds[1], is_double(dtype))));
    return x;
}

/* The definitions round twice where long double is not much wider than the result. */
static double bound_for(int32_t op) {
    if (op == TENSORK_OP_ROUND || op == TENSORK_OP_GREATER)
        return 0;
    return op == TENSORK_OP_SQRT || (op >= TENSORK_OP_ADD && op <= TENSORK_OP_DIV) ? 0.5 + 0x1p-10
                                                                                   : 2;
}

static int32_t op_at(int index) {
    return index % OPS < UNARY_OPS ? TENSORK_OP_CONJ + index % OPS
                                   : TENSORK_OP_ADD + index % OPS - UNARY_OPS;
}

static void real_results_are_within_2_ulp(void **state) {
    for (int round = 0; round < rounds(1800); round++) {
        start_case(round);
        const int32_t op = op_at(round), in_double = one_in(2);
        if (op == TENSORK_OP_POLAR)
            continue;
        tensork_tensor x = samples((takes_reals(op) ? TENSORK_FLOAT32 : TENSORK_COMPLEX64) +
                                   in_double),
                       y = samples(TENSORK_FLOAT32 + in_double);
        expect_accuracy(op, &x, op >= TENSORK_OP_ADD ? &y : NULL, bound_for(op));
        release_all(&x, &y);
    }
}

/* The hardest powers are those near the ends of the range, of a base near 1. */
static void large_powers_are_within_2_ulp(void **state) {
    for (int round = 0; round < rounds(100); round++) {
        start_case(round);
        tensork_tensor x = samples(TENSORK_FLOAT32 + round % 2), y = samples(x.dtype);
        for (int i = 0; i < SAMPLES; i++) {
            set(&x, i, cabs(get(&x, i)));
            set(&y, i, sample(3, round % 2) / log(creal(get(&x, i))));
        }
        expect_accuracy(TENSORK_OP_POW, &x, &y, 2);
        release_all(&x, &y);
    }
}

static void complex_results_are_within_8_ulp(void **state) {
    for (int round = 0; round < rounds(1800); round++) {
        start_case(round);
        const int32_t op = op_at(round), in_double = one_in(2);
        if (!takes_complex(op) && op != TENSORK_OP_POLAR)
            continue;
        const tensork_dtype real = TENSORK_FLOAT32 + in_double,
                            pair = TENSORK_COMPLEX64 + in_double;
        tensork_tensor x = samples(takes_complex(op) ? pair : real),
                       y = samples(takes_complex(op) && !one_in(4) ? pair : real);
        const bool keeps_range =
            op == TENSORK_OP_ABS || op == TENSORK_OP_SIGN || op == TENSORK_OP_DIV;
        for (int i = 0; i < SAMPLES; i++) {
            const value z = get(&x, i);
            if (get(&y, i) == 0 || (op == TENSORK_OP_MUL && cabs(get(&y, i)) > 1e15))
                set(&y, i, 3);
            if (!keeps_range && (op == TENSORK_OP_EXP ? fabs(creal(z)) > 80 : cabs(z) > 1e15))
                set(&x, i, make_value(1, op == TENSORK_OP_EXP ? cimag(z) : 2));
        }
        expect_accuracy(op, &x, op >= TENSORK_OP_ADD ? &y : NULL, op == TENSORK_OP_ABS ? 2 : 8);
        release_all(&x, &y);
    }
}

static void zeros_infinities_and_nan_are_as_in_c(void **state) {
    for (int in_double = 0; in_double < 2; in_double++) {
        const double largest = in_double ? DBL_MAX : FLT_MAX,
                     least = in_double ? DBL_TRUE_MIN : FLT_TRUE_MIN;
        const double sizes[] = {
            0,        least,        0.5,          1,          2,          3,    2.5,
            5e5,      0x1p23 - 0.5, 0x1p52 - 0.5, 0x1p23 + 1, 0x1p52 + 1, 1e22, largest,
            INFINITY, NAN};
        enum { SIDE = 2 * COUNT(sizes) };
        tensork_tensor x = dense_tensor(TENSORK_FLOAT32 + in_double, SHAPE((int64_t)SIDE * SIDE)),
                       y = dense_tensor(x.dtype, shape_of(&x)),
                       z = dense_tensor(TENSORK_COMPLEX64 + in_double, shape_of(&x));
        /* In the second order, whole vectors have one y. */
        for (int order = 0; order < 2; order++) {
            for (int i = 0; i < SIDE * SIDE; i++) {
                const int a = order ? i % SIDE : i / SIDE, b = order ? i / SIDE : i % SIDE;
                set(&z, i,
                    make_value(copysign(sizes[a / 2], a % 2 - 0.5),
                               copysign(sizes[b / 2], b % 2 - 0.5)));
                set(&x, i, creal(get(&z, i)));
                set(&y, i, cimag(get(&z, i)));
            }
            for (int i = 0; i < OPS; i++)
                if (op_at(i) != TENSORK_OP_POLAR)
                    expect_accuracy(op_at(i), takes_reals(op_at(i)) ? &x : &z,
                                    op_at(i) >= TENSORK_OP_ADD ? &y : NULL, bound_for(op_at(i)));
        }
        release_all(&x, &y, &z);
    }
}

static void small_powers_and_large_angles_are_within_2_ulp(void **state) {
    static const double powers[] = {3, -1, -2, -0.5};
    for (int round = 0; round < rounds(80); round++) {
        start_case(round);
        tensork_tensor x = samples(TENSORK_FLOAT32 + round % 2), y = samples(x.dtype);
        expect_ok(tensork_fill(NULL, powers[round / 2 % COUNT(powers)], &y));
        expect_accuracy(TENSORK_OP_POW, &x, &y, 2);
        for (int i = 0; i < SAMPLES; i++)
            set(&x, i, ldexp(random_real(), (int)random_between(17, round % 4 < 2 ? 26 : 127)));
        expect_accuracy(round / 4 % 2 ? TENSORK_OP_SIN : TENSORK_OP_COS, &x, NULL, 2);
        release_all(&x, &y);
    }
}

/* ---- Special values, one at a time among ordinary ones ---- */

enum { NEIGHBOURS = 40 };

#ifdef FE_INVALID
enum { TRAPPED_FLAGS = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO };
#else
enum { TRAPPED_FLAGS = 0 };
#endif

static value result_among_ones(tensork_context *ctx, int32_t op, tensork_dtype dtype, value a,
                               value b, int *flags) {
    const tensork_dtype result =
        (gives_complex(op, is_complex(dtype)) ? TENSORK_COMPLEX64 : TENSORK_FLOAT32) +
        is_double(dtype);
    tensork_tensor x = dense_tensor(dtype, SHAPE(NEIGHBOURS)),
                   y = dense_tensor(dtype, shape_of(&x)), out = dense_tensor(result, shape_of(&x));
    const int64_t position = random_between(0, NEIGHBOURS - 1);
    const bool has_one_y = op == TENSORK_OP_POW && one_in(2);
    for (int i = 0; i < NEIGHBOURS; i++) {
        set(&x, i, i == position ? a : 1);
        set(&y, i, i == position || has_one_y ? b : 1);
    }
    (void)feclearexcept(TRAPPED_FLAGS);
    expect_ok(op >= TENSORK_OP_ADD ? tensork_binary(ctx, op, &x, &y, &out)
                                   : tensork_unary(ctx, op, &x, &out));
    *flags = fetestexcept(TRAPPED_FLAGS);
    const value found = get(&out, position);
    release_all(&x, &y, &out);
    return found;
}

static int flags_in_c(int32_t op, bool in_double, double a, double b) {
    volatile double x = a, y = b, result = 0;
    (void)feclearexcept(TRAPPED_FLAGS);
    switch (op) {
    case TENSORK_OP_EXP: result = exp(x); break;
    case TENSORK_OP_LOG: result = log(x); break;
    case TENSORK_OP_SQRT: result = sqrt(x); break;
    case TENSORK_OP_SIN: result = sin(x); break;
    case TENSORK_OP_COS: result = cos(x); break;
    case TENSORK_OP_ANGLE: result = atan2(y, x); break;
    case TENSORK_OP_POW: result = pow(x, y); break;
    case TENSORK_OP_DIV: result = x / y; break;
    default: break;
    }
    volatile float narrowed = in_double ? 0 : (float)result;
    (void)narrowed;
    return fetestexcept(TRAPPED_FLAGS);
}

static void the_flags_are_those_of_c(void **state) {
#ifndef __GLIBC__
    skip(); /* other C libraries are less careful themselves */
#endif
    static const int32_t ops[] = {
        TENSORK_OP_SIGN,  TENSORK_OP_ABS, TENSORK_OP_EXP,   TENSORK_OP_LOG,  TENSORK_OP_SQRT,
        TENSORK_OP_SIN,   TENSORK_OP_COS, TENSORK_OP_MAX,   TENSORK_OP_MIN,  TENSORK_OP_POW,
        TENSORK_OP_ANGLE, TENSORK_OP_DIV, TENSORK_OP_ROUND, TENSORK_OP_TANH, TENSORK_OP_GREATER};
    for (int round = 0; round < rounds(30000); round++) {
        start_case(round);
        const bool in_double = one_in(2);
        const double sizes[] = {
            0,      in_double ? DBL_TRUE_MIN : FLT_TRUE_MIN, 0.5,      1,  2, 3, 2.5, 200,
            0x1p60, in_double ? DBL_MAX : FLT_MAX,           INFINITY, NAN};
        const double a = copysign(sizes[random_between(0, COUNT(sizes) - 1)], random_real()),
                     b = copysign(sizes[random_between(0, COUNT(sizes) - 1)], random_real());
        const int32_t op = ops[round % COUNT(ops)];
        const bool is_angle = op == TENSORK_OP_ANGLE;
        int flags = 0;
        result_among_ones(random_context(), op,
                          (is_angle ? TENSORK_COMPLEX64 : TENSORK_FLOAT32) + in_double,
                          make_value(a, is_angle ? b : 0), b, &flags);
        if (flags != flags_in_c(op, in_double, a, b))
            fail_msg("op %d of %g and %g raises 0x%x, and C 0x%x\n", op, a, b, flags,
                     flags_in_c(op, in_double, a, b));
    }
}

static void expect_parts(int32_t op, tensork_dtype dtype, value x, value y, double re, double im) {
    for (int c = 0; c < context_count(); c += 3) {
        const value found = result_among_ones(context_at(c), op, dtype, x, y, &(int){0});
        const double tolerance = op == TENSORK_OP_EXP ? 8 * epsilon_of(dtype) : 0;
        expect_close(creal(found), re, isfinite(re) ? tolerance * fabs(re) : 0);
        expect_close(cimag(found), im, isfinite(im) ? tolerance * fabs(im) : 0);
    }
}

static void complex_infinities_are_as_in_annex_g(void **state) {
    const double inf = INFINITY;
    for (tensork_dtype dtype = TENSORK_COMPLEX64; dtype <= TENSORK_COMPLEX128; dtype++) {
        const double edge = is_double(dtype) ? 710 : 89,
                     tiny = is_double(dtype) ? 0x1p-1060 : 0x1p-140;
        const double half = exp(edge / 2);
        expect_parts(TENSORK_OP_EXP, dtype, edge + 11, 0, inf, 0);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(edge, 0.75), 0, half * cos(0.75) * half,
                     half * sin(0.75) * half);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(2 * edge, tiny), 0, inf,
                     half * tiny * half * half * half);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(inf, 0), 0, inf, 0);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(inf, 2), 0, -inf, inf);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(inf, inf), 0, inf, NAN);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(-inf, NAN), 0, 0, 0);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(NAN, 0), 0, NAN, 0);
        expect_parts(TENSORK_OP_EXP, dtype, make_value(1, inf), 0, NAN, NAN);

        expect_parts(TENSORK_OP_DIV, dtype, 1 - I, 0, inf, -inf);
        expect_parts(TENSORK_OP_DIV, dtype, 1 + I, make_value(inf, 0), 0, 0);
        expect_parts(TENSORK_OP_DIV, dtype, 1 + I, make_value(NAN, -inf), 0, 0);
        expect_parts(TENSORK_OP_DIV, dtype, make_value(inf, NAN), 1 + I, inf, -inf);
        expect_parts(TENSORK_OP_DIV, dtype, make_value(inf, 1), make_value(1, inf), NAN, NAN);
        expect_parts(TENSORK_OP_DIV, dtype, 0, 0, NAN, NAN);
        expect_parts(TENSORK_OP_ABS, dtype, make_value(inf, NAN), 0, inf, 0);
        expect_parts(TENSORK_OP_ABS, dtype, make_value(NAN, -inf), 0, inf, 0);
        expect_parts(TENSORK_OP_ABS, dtype, make_value(NAN, 1), 0, NAN, 0);
        for (int n = 1; n < 120; n++) {
            expect_parts(TENSORK_OP_SIGN, dtype, n, 0, 1, 0);
            expect_parts(TENSORK_OP_SIGN, dtype, make_value(0, -n), 0, 0, -1);
        }
    }
}

/* ---- Edges ---- */

static void gradients_at_zero(void **state) {
    tensork_tensor one = TENSOR(TENSORK_FLOAT32, SHAPE(1), 1),
                   zero = TENSOR(TENSORK_FLOAT32, SHAPE(1), 0),
                   origin = TENSOR(TENSORK_COMPLEX64, SHAPE(1), 0),
                   i = TENSOR(TENSORK_COMPLEX64, SHAPE(1), I);
    tensork_tensor dx = dense_tensor(TENSORK_FLOAT32, SHAPE(1)),
                   dy = dense_tensor(TENSORK_FLOAT32, SHAPE(1)),
                   dz = dense_tensor(TENSORK_COMPLEX64, SHAPE(1));
    for (int c = 0; c < context_count(); c += 3) {
        tensork_context *ctx = context_at(c);
        const int32_t ops[] = {TENSORK_OP_ABS, TENSORK_OP_SIGN, TENSORK_OP_ANGLE};
        for (int k = 0; k < COUNT(ops); k++) {
            randomise(&dz);
            expect_ok(tensork_unary_grad(ctx, ops[k], &origin,
                                         ops[k] == TENSORK_OP_SIGN ? &i : &one, &dz));
            expect_values(&dz, 0, 0);
        }
        expect_ok(tensork_unary_grad(ctx, TENSORK_OP_ABS, &zero, &one, &dx));
        expect_values(&dx, 0, 0);
        expect_ok(tensork_binary_grad(ctx, TENSORK_OP_POW, &zero, &zero, &one, &dx, &dy));
        assert_true(get(&dx, 0) == 0 && get(&dy, 0) == 0);
        expect_ok(tensork_binary_grad(ctx, TENSORK_OP_POW, &zero, &one, &one, &dx, &dy));
        assert_true(get(&dx, 0) == 1 && get(&dy, 0) == 0);
        expect_ok(tensork_binary_grad(ctx, TENSORK_OP_POLAR, &zero, &zero, &i, &dx, &dy));
        assert_true(get(&dx, 0) == 0 && get(&dy, 0) == 0);
    }
    release_all(&one, &zero, &origin, &i, &dx, &dy, &dz);
}

static void a_clamp_passes_the_whole_gradient_at_a_tie(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(3), 0, 0.1, 1),
                   dout = TENSOR(TENSORK_FLOAT32, SHAPE(3), 2, 4, 6),
                   dx = dense_tensor(TENSORK_FLOAT32, SHAPE(3)),
                   y = TENSOR(TENSORK_FLOAT32, scalar, 0.1),
                   dy = dense_tensor(TENSORK_FLOAT32, scalar);
    expect_ok(tensork_binary_scalar_grad(NULL, TENSORK_OP_MAX, &x, 0.1, &dout, &dx));
    expect_values(&dx, 0, 0, 4, 6);
    expect_ok(tensork_binary_scalar_grad(NULL, TENSORK_OP_MIN, &x, 0.1, &dout, &dx));
    expect_values(&dx, 0, 2, 4, 0);
    expect_ok(tensork_binary_grad(NULL, TENSORK_OP_MAX, &x, &y, &dout, &dx, &dy));
    expect_values(&dx, 0, 0, 2, 6);
    expect_values(&dy, 0, 4);
    release_all(&x, &dout, &dx, &y, &dy);
}

static void a_number_is_compared_in_the_dtype_of_x(void **state) {
    for (tensork_dtype dtype = TENSORK_FLOAT16; dtype <= TENSORK_FLOAT64; dtype++) {
        for (tensork_dtype wider = dtype; wider <= TENSORK_FLOAT64; wider++) {
            for (int tenths = 1; tenths < 10; tenths++) {
                const double number = tenths / 10.0;
                tensork_tensor x = TENSOR(dtype, SHAPE(3), number, 2 * number, number / 2),
                               out = dense_tensor(wider, SHAPE(3));
                expect_ok(tensork_binary_scalar(NULL, TENSORK_OP_GREATER, &x, number, &out));
                expect_values(&out, 0, 0, 1, 0);
                release_all(&x, &out);
            }
        }
    }
}

static void an_op_refuses_what_it_does_not_take(void **state) {
    tensork_tensor r = dense_tensor(TENSORK_FLOAT32, SHAPE(3)),
                   c = dense_tensor(TENSORK_COMPLEX64, SHAPE(3)),
                   n = dense_tensor(TENSORK_INT32, SHAPE(3));
    for (int i = 0; i < 18 * 4; i++) {
        const int32_t op = op_at(i);
        const bool from_complex = i / 18 % 2, to_complex = i / 36;
        const bool is_right = (from_complex ? takes_complex(op) : takes_reals(op)) &&
                              to_complex == gives_complex(op, from_complex);
        const tensork_tensor *x = from_complex ? &c : &r, *out = to_complex ? &c : &r;
        const tensork_status own = is_right ? TENSORK_OK : TENSORK_ERR_DTYPE,
                             unary = op < TENSORK_OP_ADD ? own : TENSORK_ERR_ARGUMENT,
                             binary = op < TENSORK_OP_ADD ? TENSORK_ERR_ARGUMENT : own;
        expect_status(tensork_unary(NULL, op, x, out), unary);
        expect_status(tensork_unary_grad(NULL, op, x, out, x), unary);
        expect_status(tensork_unary_grad(NULL, op, x, out, NULL), unary);
        expect_status(tensork_binary(NULL, op, &r, x, out), binary);
        expect_status(tensork_binary_grad(NULL, op, &r, x, out, NULL, x), binary);
        expect_status(tensork_binary_grad(NULL, op, &r, x, out, NULL, NULL), binary);
        expect_status(tensork_binary_scalar(NULL, op, x, 2, out), binary);
        expect_status(tensork_binary_scalar_grad(NULL, op, x, 2, out, x), binary);
    }
    expect_status(tensork_unary(NULL, TENSORK_OP_SUM, &r, &r), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_unary(NULL, TENSORK_OP_ABS, &n, &r), TENSORK_ERR_DTYPE);
    release_all(&r, &c, &n);
}

static void a_view_can_be_an_argument(void **state) {
    tensork_tensor z = TENSOR(TENSORK_COMPLEX64, SHAPE(2), 1 + I, 2 + I);
    expect_ok(tensork_arange(NULL, 5, -0.5, TENSORK_REF(tensork_view_imag(&z))));
    expect_values(&z, 0, 1 + 5 * I, 2 + 4.5 * I);
    tensork_release(&z);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_results_are_within_2_ulp),
        cmocka_unit_test(large_powers_are_within_2_ulp),
        cmocka_unit_test(complex_results_are_within_8_ulp),
        cmocka_unit_test(zeros_infinities_and_nan_are_as_in_c),
        cmocka_unit_test(small_powers_and_large_angles_are_within_2_ulp),
        cmocka_unit_test(the_flags_are_those_of_c),
        cmocka_unit_test(complex_infinities_are_as_in_annex_g),
        cmocka_unit_test(gradients_at_zero),
        cmocka_unit_test(a_clamp_passes_the_whole_gradient_at_a_tie),
        cmocka_unit_test(a_number_is_compared_in_the_dtype_of_x),
        cmocka_unit_test(an_op_refuses_what_it_does_not_take),
        cmocka_unit_test(a_view_can_be_an_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
