#include "resample.h"

#include "check.h"

#include <assert.h>

enum { ZERO_CROSSINGS = 10, BLOCK = 1 << 16, READ_FRAMES = 4096, LARGEST_FACTOR = 1 << 24 };

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < 25; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* resample_poly's: a sinc that ends at the lower rate's Nyquist frequency, in a Kaiser window. */
static tensork_tensor low_pass(int64_t up, int64_t factor, int64_t half) {
    const double beta = 5, pi = acos(-1);
    const tensork_tensor taps = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(2 * half + 1));
    check(taps.status);
    double sum = 0;
    for (int64_t i = -half; i <= half; i++) {
        const double angle = pi * (double)i / (double)factor,
                     across = i ? (double)i / (double)half : 0,
                     tap =
                         (i ? sin(angle) / angle : 1) * bessel_i0(beta * sqrt(1 - across * across));
        ((float *)taps.data)[i + half] = (float)tap;
        sum += tap;
    }
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &taps, (double)up / sum, &taps));
    return taps;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

typedef struct resampler {
    int64_t up, down, factor; /* the last is the larger of the two */
    int64_t half;             /* the taps on either side of the middle one */
    tensork_tensor taps;
} resampler;

static resampler new_resampler(const recording *r, int rate) {
    const int64_t common = greatest_common_divisor(rate, r->rate), up = rate / common,
                  down = r->rate / common, factor = up > down ? up : down;
    assert(up > 0 && down > 0);
    if (factor > LARGEST_FACTOR)
        give_up("use", r->path, "its sample rate is too far from the one that is needed");
    const int64_t half = factor > 1 ? ZERO_CROSSINGS * factor : 0;
    return (resampler){up, down, factor, half, low_pass(up, factor, half)};
}

tensork_tensor resample_response(const recording *r, const tensork_tensor *response, int rate) {
    resampler s = new_resampler(r, rate);
    const tensork_tensor result =
        tensork_empty(NULL, TENSORK_FLOAT32,
                      TENSORK_DIMS((response->dims[0] * s.up + s.down - 1) / s.down, r->channels));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &s.taps, (double)s.down / (double)s.up,
                                &s.taps));
    check(tensork_upfirdn(NULL, response, &s.taps, s.up, s.down, s.half, 0, &result));
    tensork_release(&s.taps);
    return result;
}

static void read_mixed(recording *r, const tensork_tensor *mono) {
    tensork_tensor buffer =
        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(READ_FRAMES, r->channels));
    for (int64_t done = 0; done < mono->dims[0]; done += READ_FRAMES) {
        const tensork_tensor part = tensork_view_slice(mono, 0, done, done + READ_FRAMES, 1),
                             frames = tensork_view_slice(&buffer, 0, 0, part.dims[0], 1);
        read_frames(r, &frames);
        check(tensork_reduce(NULL, TENSORK_OP_MEAN, &frames, TENSORK_AXES(1), &part));
    }
    tensork_release(&buffer);
}

/* The window holds a block between two margins, as far as the filter reaches. A block is a whole
 * number of periods of both rates, so each starts at the same phase. */
void append_resampled(recording *r, int rate, samples *result) {
    resampler s = new_resampler(r, rate);
    const int64_t margin = s.half / s.up + 1, periods = BLOCK / s.factor + 1,
                  block = periods * s.down, start = result->count;
    tensork_tensor window = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(block + 2 * margin));
    const tensork_tensor kept = tensork_view_slice(&window, 0, block, INT64_MAX, 1),
                         head = tensork_view_slice(&window, 0, 0, 2 * margin, 1),
                         fresh = tensork_view_slice(&window, 0, 2 * margin, INT64_MAX, 1);
    check(window.status);
    read_mixed(r, TENSORK_REF(tensork_view_slice(&head, 0, margin, INT64_MAX, 1)));
    for (int64_t done = 0; done < r->frames_read; done += block) {
        read_mixed(r, &fresh);
        check(tensork_upfirdn(NULL, &window, &s.taps, s.up, s.down, s.half + margin * s.up, 0,
                              TENSORK_REF(extend(result, periods * s.up))));
        check(tensork_copy(NULL, &kept, &head));
    }
    result->count = start + (r->frames_read * s.up + s.down - 1) / s.down;
    RELEASE_ALL(&s.taps, &window);
}
