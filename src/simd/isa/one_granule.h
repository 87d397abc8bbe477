/* The primitives that the compiler builds well by itself for any 16-byte vector unit: on AArch64
 * each is one instruction. See vec.h. */
#ifndef TK_SIMD_ISA_ONE_GRANULE_H
#define TK_SIMD_ISA_ONE_GRANULE_H

#define VEC_BYTES 16

typedef granule bytes;
typedef uint16_t granule16 __attribute__((vector_size(16)));
typedef uint32_t granule32 __attribute__((vector_size(16)));
typedef uint64_t granule64 __attribute__((vector_size(16)));

TK_INLINE bytes bytes_load_granules(const char *const *from, int64_t at) {
    bytes v;
    memcpy(&v, from[0] + at, sizeof v);
    return v;
}

TK_INLINE void bytes_load_granule_pairs(const char *const *from, int64_t at, bytes *first,
                                        bytes *second) {
    *first = bytes_load_granules(from, at);
    *second = bytes_load_granules(from, at + 16);
}

TK_INLINE bytes bytes_pick_granules(const bytes *v, int64_t count, const int64_t *sources) {
    (void)count;
    return v[sources[0]];
}

TK_INLINE bytes bytes_load_part(const char *src, int64_t size) {
    bytes v = {0};
    memcpy(&v, src, (size_t)size);
    return v;
}

TK_INLINE bytes bytes_load_repeated(const char *src) {
    return bytes_load_granules(&src, 0);
}

TK_INLINE bytes bytes_zip_low(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1:
        return VEC_SHUFFLE(granule, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2:
        return (bytes)VEC_SHUFFLE(granule16, (granule16)a, (granule16)b, 0, 8, 1, 9, 2, 10, 3, 11);
    case 4: return (bytes)VEC_SHUFFLE(granule32, (granule32)a, (granule32)b, 0, 4, 1, 5);
    default: return (bytes)VEC_SHUFFLE(granule64, (granule64)a, (granule64)b, 0, 2);
    }
}

TK_INLINE bytes bytes_zip_high(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1:
        return VEC_SHUFFLE(granule, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                           31);
    case 2:
        return (bytes)VEC_SHUFFLE(granule16, (granule16)a, (granule16)b, 4, 12, 5, 13, 6, 14, 7,
                                  15);
    case 4: return (bytes)VEC_SHUFFLE(granule32, (granule32)a, (granule32)b, 2, 6, 3, 7);
    default: return (bytes)VEC_SHUFFLE(granule64, (granule64)a, (granule64)b, 1, 3);
    }
}

TK_INLINE bytes bytes_select(bytes mask, bytes yes, bytes no) {
    return (mask & yes) | (~mask & no);
}

TK_INLINE bytes bytes_blend(bytes mask, bytes yes, bytes no) {
    return bytes_select(mask, yes, no);
}

/* An ordinary store. Arm cores notice runs of whole lines and bypass the cache by themselves. */
TK_INLINE void bytes_stream(char *dst, bytes v) {
    memcpy(dst, &v, sizeof v);
}

TK_INLINE void bytes_fence(void) {
}

#endif
