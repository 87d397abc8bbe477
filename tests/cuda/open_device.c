/* Opens the first GPU and closes it. scripts/gpu learns from it whether compute-sanitizer works. */
#include <tensork.h>

int main(void) {
    tensork_context *ctx = NULL;
    const tensork_status status = tensork_cuda_context_create(0, NULL, NULL, NULL, &ctx);
    tensork_context_destroy(ctx);
    return status != TENSORK_OK;
}
