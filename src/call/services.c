#include "call/services.h"

static tensork_status refuse(void *call, tensork_context *ctx, const char *function,
                             const void *operands, int32_t count) {
    (void)call, (void)ctx, (void)operands, (void)count;
    return tk_fail_mismatch(function, "libtensork_blas");
}

#define SERVICE(name) .name = tk_##name,

const tk_services *tensork_private_services(void) {
    static const tk_services services = {.refuse = refuse,
                                         .version = TK_SERVICES_VERSION,
                                         .set_error = tk_set_error,
                                         TK_SERVICES(SERVICE)};
    return &services;
}
