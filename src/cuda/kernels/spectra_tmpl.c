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

TK_INLINE bin moved_along(const tk_spectral_job *job, bin b, int32_t a, int64_t index) {
    const tk_spectral_axis *axis = &job->axes[a];
    b.dst_offset += index * axis->dst_step;
    b.is_kept &= index < axis->kept;
    const int64_t opposite = axis->period > 0 && index > 0 ? axis->period - index : index;
    b.is_dc_or_nyquist |= a == job->halved && opposite == index;
    b.is_own_image &= opposite == index;
    advance(&b.own, axis, index);
    advance(&b.image, axis, opposite);
    return b;
}

/* A row is a line along axis 0, and this is its first bin before that axis is counted. */
TK_INLINE bin row_at(const tk_spectral_job *job, int64_t position) {
    bin b = {0, {0, true}, {0, true}, true, false, true};
    NEVER_UNROLL
    for (int32_t a = 1; a < job->rank; a++)
        b = moved_along(job, b, a,
                        tk_divide(&position, job->axes[a].length, job->axes[a].reciprocal, false));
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

TK_INLINE void adjust_bin(const tk_spectral_job *job, bin b) {
    pair value = {0, 0};
    if (b.is_kept) {
        const real weight =
            (real)(b.is_dc_or_nyquist ? job->scale * job->dc_nyquist_weight : job->scale);
        value = value_of(job, &b);
        value.re *= weight;
        value.im *= job->conjugates ? -weight : weight;
    }
    store_pair(&job->dst, b.dst_offset, value);
}

typedef struct __attribute__((aligned(2 * TK_REAL_BYTES))) aligned_pair {
    real re, im;
} aligned_pair;

/* Every load starts before any is waited for. */
TK_INLINE void scale_plain_bins(const tk_spectral_job *job, const bin *row, int64_t first,
                                int32_t count, bool has_pairs) {
    const tk_spectral_axis *axis = job->axes;
    const char *src = job->src.first + row->own.offset + first * axis->src_step;
    char *dst = job->dst.first + row->dst_offset + first * axis->dst_step;
    const int64_t src_step = job->span * axis->src_step, dst_step = job->span * axis->dst_step;
    aligned_pair items[TK_SPECTRAL_ITEMS] = {{0, 0}};
    TK_UNROLL
    for (int32_t k = 0; k < TK_SPECTRAL_ITEMS; k++) {
        if (k < count && has_pairs)
            items[k] = LOAD(aligned_pair, src + k * src_step);
        else if (k < count)
            items[k].re = LOAD(real, src + k * src_step);
    }
    const real weight = (real)job->scale, imaginary_weight = job->conjugates ? -weight : weight;
    TK_UNROLL
    for (int32_t k = 0; k < TK_SPECTRAL_ITEMS; k++) {
        const aligned_pair value = {items[k].re * weight, items[k].im * imaginary_weight};
        if (k < count && has_pairs)
            STORE(aligned_pair, dst + k * dst_step, value);
        else if (k < count)
            STORE(real, dst + k * dst_step, value.re);
    }
}

KERNEL(adjust, tk_spectral_job) {
    int64_t position = POSITION;
    if (position >= job.threads)
        return;
    const int64_t first = tk_divide(&position, job.span, job.span_reciprocal, false);
    const bin row = row_at(&job, position);
    const bool is_plain_row = row.is_kept && row.own.is_given && !row.is_dc_or_nyquist;
    const int64_t first_plain = first < job.plain_begin ? first + job.span : first;
    int64_t count = is_plain_row ? tk_max(job.plain_end - first_plain + job.span - 1, 0) : 0;
    (void)tk_divide(&count, job.span, job.span_reciprocal, false);
    if (job.dst.is_complex)
        scale_plain_bins(&job, &row, first_plain, (int32_t)count, true);
    else
        scale_plain_bins(&job, &row, first_plain, (int32_t)count, false);
    const int64_t plain_reach = count * job.span;
    NEVER_UNROLL
    for (int64_t index = first == first_plain ? first + plain_reach : first;
         index < job.axes[0].length; index += job.span + (index < first_plain ? plain_reach : 0))
        adjust_bin(&job, moved_along(&job, row, 0, index));
}
