/* Rare pairs of dtypes convert by way of a third, the *hub*, and complex numbers part by part. */
#include "strided/copy/convert.h"

enum { STEP = TK_CONVERSION_STEP, CHUNK = 4 * STEP, WIDEST_REAL = 8 };

/* The hub holds each value of `from`, or saturates only where `to` would as well. */
static tensork_dtype hub_between(tensork_dtype to, tensork_dtype from) {
    if (tk_is_half(to) || tk_is_half(from))
        return TENSORK_FLOAT32;
    return tk_width(from) < 4 ? TENSORK_INT32 : TENSORK_INT64;
}

static void convert_steps(const tk_convert_kernels *kernels, char *dst, tensork_dtype to,
                          const char *src, tensork_dtype from, int64_t steps) {
    if (tk_converts_directly(to, from)) {
        kernels->convert(dst, to, src, from, steps);
        return;
    }
    const tensork_dtype hub = hub_between(to, from);
    for (int64_t done = 0; done < steps * STEP; done += CHUNK) {
        _Alignas(TK_CACHE_LINE) char values[CHUNK * WIDEST_REAL];
        const int64_t taken = tk_min(CHUNK, steps * STEP - done) / STEP;
        if (hub == TENSORK_FLOAT32 && tk_width(from) >= 4)
            kernels->to_odd_floats(values, src + done * tk_width(from), from, taken);
        else
            kernels->convert(values, hub, src + done * tk_width(from), from, taken);
        kernels->convert(dst + done * tk_width(to), to, values, hub, taken);
    }
}

/* A last, partial step slides back over its neighbour, or if it has none goes through a copy. */
static void convert_reals(const tk_convert_kernels *kernels, char *dst, tensork_dtype to,
                          const char *src, tensork_dtype from, int64_t count) {
    if (to == from) {
        memcpy(dst, src, (size_t)(count * tk_width(to)));
    } else if (count < STEP) {
        _Alignas(TK_CACHE_LINE) char given[STEP * WIDEST_REAL], results[STEP * WIDEST_REAL];
        memset(given, 0, (size_t)(STEP * tk_width(from)));
        memcpy(given, src, (size_t)(count * tk_width(from)));
        convert_steps(kernels, results, to, given, from, 1);
        memcpy(dst, results, (size_t)(count * tk_width(to)));
    } else {
        convert_steps(kernels, dst, to, src, from, count / STEP);
        if (count % STEP != 0)
            convert_steps(kernels, dst + (count - STEP) * tk_width(to), to,
                          src + (count - STEP) * tk_width(from), from, 1);
    }
}

static void convert_to_complex(const tk_simd *simd, char *dst, tensork_dtype to, const char *src,
                               tensork_dtype from, int64_t count) {
    for (int64_t done = 0; done < count; done += CHUNK) {
        _Alignas(TK_CACHE_LINE) char values[CHUNK * WIDEST_REAL];
        const int64_t taken = tk_min(CHUNK, count - done);
        const char *reals = src + done * tk_width(from);
        if (from != tk_part_dtype(to)) {
            convert_reals(simd->convert, values, tk_part_dtype(to), reals, from, taken);
            reals = values;
        }
        simd->sums[tk_is_double(to)]->expand(dst + done * tk_width(to), reals, taken, false);
    }
}

void tk_convert(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                tensork_dtype from, int64_t count) {
    if (tk_is_complex(to) && !tk_is_complex(from))
        convert_to_complex(simd, dst, to, src, from, count);
    else
        convert_reals(simd->convert, dst, tk_part_dtype(to), src, tk_part_dtype(from),
                      tk_reals_in(count, tk_is_complex(from)));
}
