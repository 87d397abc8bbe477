/* The real functions of one input on every float32, against the C library's in double. */
#include "support/model.h"

#include <float.h>

enum { PIECE = 1 << 12, MOST_ISAS = 4 };

typedef struct function {
    int32_t op;
    double (*exact)(double);
    double ulps;
} function;

static double error_in_ulps(float found, double exact) {
    if (isnan(found) || isnan(exact))
        return isnan(found) && isnan(exact) ? 0 : INFINITY;
    if (isinf(found) && found == (float)exact)
        return 0;
    union {
        double value;
        uint64_t bits;
    } power = {fabs(exact) > FLT_MIN ? exact : FLT_MIN};
    power.bits &= UINT64_C(0x7ff) << 52;
    return isinf(exact) ? INFINITY : fabs(found - exact) / (power.value * FLT_EPSILON);
}

static void every_float(void **state) {
    const function *f = *state;
    static union {
        uint32_t bits;
        float value;
    } given[PIECE];
    static float found[MOST_ISAS][PIECE];
    const tensork_tensor x =
        tensork_wrap(given, sizeof given, TENSORK_FLOAT32, TENSORK_DIMS(PIECE), NULL);
    const int isas = context_count() / 3;
    const int64_t stride = 100 / rounds(100) | 1;
    double worst = 0;
    for (int64_t next = 0; next <= UINT32_MAX;) {
        for (int i = 0; i < PIECE; i++, next += stride)
            given[i].bits = (uint32_t)next;
        for (int isa = 0; isa < isas; isa++)
            expect_ok(tensork_unary(
                context_at(3 * isa), f->op, &x,
                TENSORK_REF(tensork_wrap(found[isa], sizeof given, x.dtype, 1, x.dims, NULL))));
        for (int i = 0; i < PIECE; i++) {
            const double exact = f->exact(given[i].value);
            for (int isa = 0; isa < isas; isa++) {
                const double error = error_in_ulps(found[isa][i], exact);
                if (error > f->ulps)
                    fail_msg("op %d of %a is %a, %g ulp from %a", f->op, given[i].value,
                             found[isa][i], error, exact);
                worst = error > worst ? error : worst;
            }
        }
    }
    print_message("op %d is within %.2f ulp\n", f->op, worst);
}

int main(void) {
    static function functions[] = {{TENSORK_OP_EXP, exp, 2},    {TENSORK_OP_LOG, log, 2},
                                   {TENSORK_OP_SIN, sin, 2},    {TENSORK_OP_COS, cos, 2},
                                   {TENSORK_OP_TANH, tanh, 2},  {TENSORK_OP_ROUND, nearbyint, 0},
                                   {TENSORK_OP_SQRT, sqrt, 0.5}};
    struct CMUnitTest tests[COUNT(functions)];
    for (int i = 0; i < COUNT(functions); i++)
        tests[i] = (struct CMUnitTest)cmocka_unit_test_prestate(every_float, &functions[i]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
