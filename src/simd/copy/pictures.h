/* Converts between packed pixels of bytes and planes of floats. A granule holds four pixels: as
 * four floats of one plane, or as their packed bytes at its start. */
#ifndef TK_SIMD_COPY_PICTURES_H
#define TK_SIMD_COPY_PICTURES_H

#include "simd/copy/bytes.h"

typedef int32_t integers __attribute__((vector_size(VEC_BYTES)));
enum { GRANULE_PIXELS = GRANULE_BYTES / 4, VEC_PIXELS = VEC_BYTES / 4 };

TK_INLINE void unpack_pixels(const tk_picture *job, int64_t pixel, int64_t channels, bool streams) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const char *src = job->packed + pixel * channels;
    fetch_ahead(src);
    TK_UNROLL
    for (int64_t channel = 0; channel < channels; channel++) {
        const granule widening = (position / 4 * (uint8_t)channels + (uint8_t)channel) |
                                 ((granule)(position % 4 != 0) & 0x80);
        TK_UNROLL
        for (int64_t i = 0; i < TK_CACHE_LINE / 4; i += VEC_PIXELS) {
            const bytes packed = load_granules(src + i * channels, GRANULE_PIXELS * channels);
            const floats v =
                __builtin_convertvector((integers)bytes_lookup(packed, widening), floats);
            char *dst = job->planes + channel * job->plane_step + (pixel + i) * 4;
            if (streams)
                bytes_stream(dst, (bytes)v);
            else
                bytes_store(dst, (bytes)v);
        }
    }
}

/* Each store spills over pixels that a later one writes. */
TK_INLINE void pack_pixels(const tk_picture *job, int64_t pixel, int64_t channels) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const granule narrowing = position / (uint8_t)channels % 4 * 4 + position % (uint8_t)channels;
    TK_UNROLL
    for (int64_t i = pixel; i < pixel + TK_CACHE_LINE / 4; i += VEC_PIXELS) {
        words pixels = {0};
        TK_UNROLL
        for (int64_t channel = 0; channel < channels; channel++) {
            const char *src = job->planes + channel * job->plane_step + i * 4;
            if (i == pixel)
                tk_prefetch_far((uintptr_t)src + TK_FAR_FETCH_BYTES);
            const bytes v =
                floats_min(floats_max(bytes_load(src), (bytes){0}), (bytes)((floats){0} + 255));
            pixels |= (words) __builtin_convertvector((floats)v, integers)
                      << (uint32_t)(8 * channel);
        }
        const bytes packed = bytes_lookup((bytes)pixels, narrowing);
        TK_UNROLL
        for (int64_t g = 0; g < VEC_GRANULES; g++)
            memcpy(job->packed + (i + g * GRANULE_PIXELS) * channels,
                   (const char *)&packed + g * GRANULE_BYTES, GRANULE_BYTES);
    }
}

/* A step is one cache line of each plane. It reaches up to GRANULE_PIXELS packed pixels further. */
TK_INLINE int64_t convert_picture_as(tk_picture job, int64_t channels) {
    enum { STEP = TK_CACHE_LINE / 4 };
    const int64_t last = job.count - STEP - GRANULE_PIXELS;
    const bool streams = job.streams && job.plane_step % TK_CACHE_LINE == 0;
    int64_t pixel = 0;
    for (; !job.to_planes && pixel <= last; pixel += STEP)
        pack_pixels(&job, pixel, channels);
    while (pixel <= last) {
        const int64_t gap = tk_gap_to_alignment(job.planes + pixel * 4, TK_CACHE_LINE);
        unpack_pixels(&job, pixel, channels, streams && gap == 0);
        pixel += gap > 0 ? gap / 4 : STEP;
    }
    return pixel;
}

static int64_t convert_picture(const tk_picture *job) {
    switch (job->channels) {
    case 2: return convert_picture_as(*job, 2);
    case 3: return convert_picture_as(*job, 3);
    default: return convert_picture_as(*job, 4);
    }
}

#endif
