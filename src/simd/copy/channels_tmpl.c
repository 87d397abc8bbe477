/* Between pixels of two to four channels, and a plane for each channel.
 *
 * A step takes one vector of each plane, and as many packed vectors. Shuffles within granules are
 * the cheap ones. So the packed granules are first dealt out in turn to the vectors, like cards.
 * Granule g of all the vectors then holds the same pixels as granule g of all the planes, and the
 * rest happens within granules. Packing takes the same steps backwards. */
#include "simd/copy/bytes.h"

static const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

TK_INLINE void deal_granules(bytes *v, int64_t channels, bool undoes) {
    bytes dealt[TK_MAX_CHANNELS];
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++) {
        int64_t sources[VEC_GRANULES];
        TK_UNROLL
        for (int64_t g = 0; g < VEC_GRANULES; g++) {
            const int64_t packed = i * VEC_GRANULES + g;
            sources[g] =
                undoes ? packed % channels * VEC_GRANULES + packed / channels : g * channels + i;
        }
        dealt[i] = bytes_pick_granules(v, channels, sources);
    }
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++)
        v[i] = dealt[i];
}

/* ---- Three channels ----
 *
 * A granule's count of elements is no multiple of three. So at each position, the three packed
 * granules hold three different channels, and a blend of them has all of one channel. One lookup
 * then puts that in order. With four elements to a granule:
 *
 *     r0 g0 b0 r1 | g1 b1 r2 g2 | b2 r3 g3 b3      blends to r0 r3 r2 r1
 */

/* Returns a mask of the bytes in which packed granule `packed` holds this channel. Like the
 * lookups, it folds to a constant. */
TK_INLINE bytes holds_channel(int64_t packed, int64_t channel, int64_t width) {
    const granule element = (position + (uint8_t)(packed * GRANULE_BYTES)) / (uint8_t)width;
    const granule mask = (granule)(element % 3 == (uint8_t)channel);
    return bytes_load_repeated((const char *)&mask);
}

TK_INLINE bytes blend_three(const bytes *v, bytes takes_first, bytes takes_second) {
    return bytes_blend(takes_first, v[0], bytes_blend(takes_second, v[1], v[2]));
}

TK_INLINE void separate_three(bytes *v, int64_t width) {
    const uint8_t w = (uint8_t)width;
    const bytes packed[3] = {v[0], v[1], v[2]};
    TK_UNROLL
    for (uint8_t channel = 0; channel < 3; channel++)
        v[channel] = bytes_lookup(
            blend_three(packed, holds_channel(0, channel, width), holds_channel(1, channel, width)),
            ((position / w * 3 + channel) * w + position % w) % GRANULE_BYTES);
}

/* Multiplying by 11 undoes multiplying by 3, modulo any power of two up to 32. */
TK_INLINE void mix_three(bytes *v, int64_t width) {
    const uint8_t w = (uint8_t)width;
    bytes shuffled[3];
    TK_UNROLL
    for (uint8_t channel = 0; channel < 3; channel++)
        shuffled[channel] = bytes_lookup(
            v[channel], ((position / w - channel) * 11 * w + position % w) % GRANULE_BYTES);
    TK_UNROLL
    for (int64_t packed = 0; packed < 3; packed++)
        v[packed] =
            blend_three(shuffled, holds_channel(packed, 0, width), holds_channel(packed, 1, width));
}

/* ---- Two and four channels ---- */

/* A lookup gathers each channel within a granule, which leaves a square to transpose. */
TK_INLINE void separate_even(bytes *v, int64_t channels, int64_t width) {
    if (channels * width > GRANULE_BYTES) { /* a pixel is two granules */
        bytes halves[2][2] = {{v[0], v[2]}, {v[1], v[3]}};
        zip_vectors(halves[0], 2, width);
        zip_vectors(halves[1], 2, width);
        memcpy(v, halves, sizeof halves);
        return;
    }
    const uint8_t w = (uint8_t)width, n = (uint8_t)channels, share = GRANULE_BYTES / n;
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++)
        if (share > width)
            v[i] = bytes_lookup(v[i],
                                (position % share / w * n + position / share) * w + position % w);
    zip_vectors(v, channels, share);
}

/* ---- Steps ---- */

TK_INLINE void pack_step(const tk_channels *job, int64_t pixel, int64_t channels, int64_t width) {
    bytes v[TK_MAX_CHANNELS];
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++) {
        const char *plane = job->planes + i * job->plane_step + pixel * width;
        fetch_ahead(plane);
        v[i] = bytes_load(plane);
    }
    if (channels == 3)
        mix_three(v, width);
    else
        zip_vectors(v, channels, width);
    deal_granules(v, channels, true);
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++)
        bytes_store(job->packed + pixel * channels * width + i * VEC_BYTES, v[i]);
}

TK_INLINE void unpack_step(const tk_channels *job, int64_t pixel, int64_t channels, int64_t width) {
    bytes v[TK_MAX_CHANNELS];
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++) {
        const char *packed = job->packed + pixel * channels * width + i * VEC_BYTES;
        if (i * VEC_BYTES % TK_CACHE_LINE == 0)
            fetch_ahead(packed);
        v[i] = bytes_load(packed);
    }
    deal_granules(v, channels, false);
    if (channels == 3)
        separate_three(v, width);
    else
        separate_even(v, channels, width);
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++)
        if (i < job->wanted)
            bytes_store(job->planes + i * job->plane_step + pixel * width, v[i]);
}

/* ---- Whole rows ---- */

TK_INLINE bool has_vectors_for(bool packs, int64_t channels, int64_t width) {
    return VEC_HAS_LOOKUP || (channels != 3 && (packs || channels * width >= GRANULE_BYTES));
}

TK_INLINE void move_pixels(tk_channels job, bool packs, int64_t channels, int64_t width) {
    const int64_t present = packs ? channels : job.wanted, step = VEC_BYTES / width;
    /* The last pixel's missing channels may lie outside the storage. */
    const int64_t readable = job.count - (present < channels);
    int64_t pixel = 0;
    if (has_vectors_for(packs, channels, width) && readable >= step) {
        for (; pixel < readable; pixel += step)
            (packs ? pack_step : unpack_step)(&job, tk_min(pixel, readable - step), channels,
                                              width);
        pixel = readable;
    }
    for (; pixel < job.count; pixel++) {
        TK_UNROLL
        for (int64_t channel = 0; channel < channels; channel++) {
            if (channel >= present)
                break;
            char *packed = job.packed + (pixel * channels + channel) * width,
                 *plane = job.planes + channel * job.plane_step + pixel * width;
            memcpy(packs ? packed : plane, packs ? plane : packed, (size_t)width);
        }
    }
}

TK_INLINE void move_pixels_of_width(const tk_channels *job, bool packs, int64_t width) {
    switch (job->channels) {
    case 2: move_pixels(*job, packs, 2, width); break;
    case 3: move_pixels(*job, packs, 3, width); break;
    default: move_pixels(*job, packs, 4, width);
    }
}

TK_INLINE void move_any_pixels(const tk_channels *job, bool packs) {
    switch (job->width) {
    case 1: move_pixels_of_width(job, packs, 1); break;
    case 2: move_pixels_of_width(job, packs, 2); break;
    case 4: move_pixels_of_width(job, packs, 4); break;
    default: move_pixels_of_width(job, packs, 8);
    }
}

static void interleave(const tk_channels *job) {
    move_any_pixels(job, true);
}

static void deinterleave(const tk_channels *job) {
    move_any_pixels(job, false);
}

const tk_channel_kernels TK_BYTE_TABLE(channels) = {.interleave = interleave,
                                                    .deinterleave = deinterleave};
