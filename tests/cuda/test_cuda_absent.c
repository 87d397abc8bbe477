/* With no driver, or one that shows no device. */
#include "../support/check.h"

static void the_library_loads_and_says_why_it_cannot_work(void **state) {
    tensork_context *ctx = (tensork_context *)&ctx;
    assert_int_equal(tensork_cuda_device_count(), 0);
    expect_message("tensork_cuda_device_count: ");
    expect_status(tensork_cuda_context_create(0, NULL, NULL, NULL, &ctx), TENSORK_ERR_DEVICE);
    expect_message("CUDA");
    assert_null(ctx);
    expect_status(tensork_cuda_set_stream(NULL, NULL), TENSORK_ERR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_loads_and_says_why_it_cannot_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
