/* All that cuFFT does not do, in one pass before it or after: gathering, converting, padding,
 * cropping, weighting, conjugating and making a spectrum Hermitian. */
#include "cuda/kernels/elements.h"

typedef struct source {
    int64_t offset;
    bool is_given;
} source;

typedef struct bin {
    int64_t dst_offset;
    source own, image;
    bool is_kept, is_dc_or_nyquist, is_own_image;
} bin;

TK_INLINE void advance(source *s, const tk_spectral_axis *axis, int64_t index) {
    s->is_given &= index < axis->given;
    s->offset += s->is_given ? index * axis->src_step : 0;
}

TK_INLINE bin bin_at(const tk_spectral_job *job, int64_t position) {
    bin b = {0, {0, true}, {0, true}, true, false, true};
    NEVER_UNROLL
    for (int32_t a = 0; a < job->rank; a++) {
        const tk_spectral_axis *axis = &job->axes[a];
        int64_t index = position;
        if (a + 1 < job->rank) {
            position = (int64_t)((uint64_t)position / (uint64_t)axis->length);
            index -= position * axis->length;
        }
        b.dst_offset += index * axis->dst_step;
        b.is_kept &= index < axis->kept;
        const int64_t opposite = axis->period > 0 && index > 0 ? axis->period - index : index;
        b.is_dc_or_nyquist |= a == job->halved && opposite == index;
        b.is_own_image &= opposite == index;
        advance(&b.own, axis, index);
        advance(&b.image, axis, opposite);
    }
    return b;
}

TK_INLINE pair fetch(const tk_spectral_job *job, source s, real imaginary_sign) {
    pair p = {0, 0};
    if (s.is_given)
        p = load_pair(&job->src, s.offset);
    p.im *= imaginary_sign;
    return p;
}

TK_INLINE pair value_of(const tk_spectral_job *job, const bin *b) {
    pair own = fetch(job, b->own, 1);
    if (job->symmetry == TK_AS_GIVEN)
        return own;
    if (job->symmetry == TK_HERMITIAN_FROM_HALF && !b->is_dc_or_nyquist)
        return b->own.is_given ? own : fetch(job, b->image, -1);
    const pair image = fetch(job, b->image, -1);
    own.re = own.re / 2 + image.re / 2;
    own.im = b->is_own_image ? 0 : own.im / 2 + image.im / 2;
    return own;
}

KERNEL(adjust, tk_spectral_job) {
    if (POSITION >= job.threads)
        return;
    const bin b = bin_at(&job, POSITION);
    pair value = {0, 0};
    if (b.is_kept) {
        const real weight =
            (real)(b.is_dc_or_nyquist ? job.scale * job.dc_nyquist_weight : job.scale);
        value = value_of(&job, &b);
        value.re *= weight;
        value.im *= job.conjugates ? -weight : weight;
    }
    store_pair(&job.dst, b.dst_offset, value);
}
