/* A root is the nearest 64th of a turn, from a table with twice a double's digits, times a small
 * rotation. Integers find the small angle, so a large one never has to be rounded. */
#include "fft/roots.h"

enum { STEPS = 64, QUARTER = STEPS / 4 };

typedef struct wide_real {
    double high, low;
} wide_real;

/* cos(2 pi step / 64), for each step to a quarter turn. Read backwards, the table has the sines. */
static const wide_real cosines[QUARTER + 1] = {{1.0, 0},
                                               {0.9951847266721969, -4.248691e-17},
                                               {0.9807852804032304, 1.854694e-17},
                                               {0.9569403357322088, 4.055387e-17},
                                               {0.9238795325112867, 1.764505e-17},
                                               {0.881921264348355, -1.984325e-17},
                                               {0.8314696123025452, 1.407386e-18},
                                               {0.773010453362737, -3.256591e-17},
                                               {0.7071067811865476, -4.833647e-17},
                                               {0.6343932841636455, 1.042090e-17},
                                               {0.5555702330196022, 4.709411e-17},
                                               {0.47139673682599764, 6.516678e-18},
                                               {0.3826834323650898, -1.005077e-17},
                                               {0.2902846772544624, -1.892798e-17},
                                               {0.19509032201612828, -7.991079e-18},
                                               {0.0980171403295606, -1.634582e-18},
                                               {0.0, 0}};

static const double step_angle = 0.09817477042468103; /* 2 pi / 64 */

/* The cosine and sine of `step` 64ths of a turn, which is below a quarter, plus a small angle. */
TK_INLINE tk_complex past_step(int64_t step, double angle) {
    const double a2 = angle * angle;
    const double sine =
        angle +
        angle * a2 * (-1.0 / 6 + a2 * (1.0 / 120 + a2 * (-1.0 / 5040 + a2 * (1.0 / 362880))));
    const double versine = a2 * (0.5 + a2 * (-1.0 / 24 + a2 * (1.0 / 720 + a2 * (-1.0 / 40320))));
    const wide_real c = cosines[step], s = cosines[QUARTER - step];
    return (tk_complex){c.high + (c.low - c.high * versine - s.high * sine),
                        s.high + (s.low - s.high * versine + c.high * sine)};
}

static int64_t nearest_step(int64_t k, int64_t n, double per_point) {
    const int64_t rounded_up = STEPS * k + n / 2;
    return (int64_t)((double)rounded_up * per_point);
}

tk_complex tk_root(int64_t k, int64_t n) {
    const double per_point = 1 / (double)n;
    const int64_t step = nearest_step(k, n, per_point), quarters = step / QUARTER & 3;
    const tk_complex z =
        past_step(step % QUARTER, (double)(STEPS * k - step * n) * per_point * step_angle);
    const double turned[] = {z.re, -z.im, -z.re, z.im, z.re};
    return (tk_complex){turned[quarters], turned[quarters + 1]};
}

/* Neighbouring roots share their step, so the inner loop is plain arithmetic, which is vectorised.
 */
void tk_list_roots(tk_complex *roots, int64_t first, int32_t count, int64_t n) {
    const double per_point = 1 / (double)n;
    for (const tk_complex *end = roots + count; roots < end;) {
        const int64_t step = nearest_step(first, n, per_point), distance = STEPS * first - step * n;
        const int32_t run = (int32_t)tk_clamp((n / 2 - distance) / STEPS + 1, 1, end - roots);
        for (int32_t i = 0; i < run; i++)
            roots[i] = tk_conjugate(
                past_step(step, ((double)distance + (double)STEPS * i) * per_point * step_angle));
        roots += run;
        first += run;
    }
}

void tk_list_distinct_roots(tk_complex *roots, int64_t n) {
    const int64_t count = tk_count_distinct_roots(n), quick = tk_min(count, n / 4 + 1);
    tk_list_roots(roots, 0, (int32_t)quick, n);
    for (int64_t k = quick; k < count; k++)
        roots[k] = tk_root(k, n);
}
