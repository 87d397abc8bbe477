#include "accuracy.h"

#include <errno.h>
#include <float.h>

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

double expect_accuracy(int32_t op, const tensork_tensor *x, const tensork_tensor *y, double ulps) {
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
    double worst = 0;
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
            worst = error > worst ? error : worst;
        }
    }
    for (int isa = 0; isa < isas; isa++)
        tensork_release(&outs[isa]);
    return worst;
}
