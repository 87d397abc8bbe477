/* Our two shared libraries, when they come from different releases. This program stands between
 * them. */
#include "call/services.h"
#include "support/model.h"

#include <dlfcn.h>

static const tk_services *real_services(void) {
    return ((__typeof__(tensork_private_core) *)dlsym(RTLD_NEXT, "tensork_private_core"))();
}

const tk_services *tensork_private_core(void) {
    static tk_services other;
    other = (tk_services){.version = real_services()->version + 1,
                          .set_error = real_services()->set_error};
    return &other;
}

static void another_core_is_refused(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(1, 1), 3);
    expect_status(tensork_matmul(NULL, &x, &x, &x), TENSORK_ERR_UNSUPPORTED);
    expect_message("tensork_matmul: libtensork_blas and libtensork come from different releases");
    expect_values(&x, 0, 3);
    tensork_release(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_core_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
