/* The real functions of one input, on every float32. */
#include "support/accuracy.h"

enum { PIECE = 1 << 16 };

static void every_float(void **state) {
    const int32_t op = *(int32_t *)*state;
    static uint32_t bits[PIECE];
    const tensork_tensor x =
        tensork_wrap(bits, sizeof bits, TENSORK_FLOAT32, TENSORK_DIMS(PIECE), NULL);
    const int64_t stride = 100 / rounds(100) | 1;
    double worst = 0;
    for (int64_t next = 0; next <= UINT32_MAX;) {
        for (int i = 0; i < PIECE; i++, next += stride)
            bits[i] = (uint32_t)next;
        worst = fmax(worst, expect_accuracy(op, &x, NULL, op == TENSORK_OP_SQRT ? 0.5 : 2));
    }
    print_message("op %d is within %.2f ulp\n", op, worst);
}

int main(void) {
    static int32_t ops[] = {TENSORK_OP_EXP, TENSORK_OP_LOG, TENSORK_OP_SIN, TENSORK_OP_COS,
                            TENSORK_OP_SQRT};
    struct CMUnitTest tests[COUNT(ops)];
    for (int i = 0; i < COUNT(ops); i++)
        tests[i] = (struct CMUnitTest)cmocka_unit_test_prestate(every_float, &ops[i]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
