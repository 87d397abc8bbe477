#include "call/services.h"

#define SERVICE(name) .name = tk_##name,

const tk_services *tensork_private_core(void) {
    static const tk_services services = {
        .version = TK_SERVICES_VERSION, .set_error = tk_set_error, TK_SERVICES(SERVICE)};
    return &services;
}
