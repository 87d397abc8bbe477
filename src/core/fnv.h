/* The 32-bit FNV-1a hash. */
#ifndef TK_CORE_FNV_H
#define TK_CORE_FNV_H

#include <stddef.h>
#include <stdint.h>

static inline uint32_t tk_fnv1a(const void *bytes, size_t count) {
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x01000193;
    return hash;
}

#endif
