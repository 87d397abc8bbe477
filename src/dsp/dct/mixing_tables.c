/* How each cosine and sine transform reduces to a DFT. Type 3 is the transpose of type 2. */
#include "dsp/dct/cosine.h"

#include <math.h>

/* One step of a mixing: see simd/dsp/cosine.h. */
typedef struct step {
    int64_t points[2];
    double matrix[2][2];
} step;

/* ---- Real DFTs take each sample from one point ---- */

typedef struct sample {
    int64_t point;
    double factor;
} sample;

/* Returns the sign of cos(pi m / 4), for an odd m. The next function gives that of sin(pi m / 2).
 * For either, the sign for a product is the product of the signs. */
static double sign_by_eighths(int64_t m) {
    return (m + 1) & 4 ? -1 : 1;
}

static double sign_by_quarters(int64_t m) {
    return m & 2 ? -1 : 1;
}

/* The odd number below 2 n that is m or -m, modulo an odd n, given that m is 0 to n. */
static int64_t odd_twin(int64_t m, int64_t n, bool is_negated) {
    m = is_negated ? n - m : m;
    return m % 2 ? m : (m + n) % (2 * n);
}

static sample sample_at(tk_cosine c, int64_t n, int64_t i) {
    const int64_t period = tk_period_of(c, n);
    if (c.type == 1) { /* the symmetric signal itself */
        const int64_t folded = tk_min(i, period - i);
        const bool is_end = folded == 0 || 2 * folded == period;
        return c.is_sine ? (sample){tk_clamp(folded - 1, 0, n - 1), is_end        ? 0
                                                                    : folded == i ? 1
                                                                                  : -1}
                         : (sample){folded, is_end ? 2 : 1};
    }
    if (c.type == 2) /* Makhoul's order: the even points, then the odd ones backward */
        return (sample){2 * i < n ? 2 * i : 2 * (n - i) - 1, 1};
    /* Type 4 of odd length has angles of (2 j + 1) (2 k + 1) / (8 n) turns. Since 8 and n are
     * coprime, each is some eighths of a turn plus some n-ths of one, and a real DFT of n points
     * takes care of the n-ths. Point j becomes sample 2 j + 1 modulo n, or its negative if that is
     * 3 modulo 4. The eighths then only change signs. */
    int64_t odd = odd_twin(i, n, false);
    odd = odd % 4 == 1 ? odd : odd_twin(i, n, true);
    return (sample){odd / 2, sign_by_eighths(odd)};
}

/* ---- Steps, for the cosines of types 2 and 4 and for both of type 1 ---- */

static step step_before(tk_cosine c, int64_t n, int64_t i) {
    const tk_cosine_core core = tk_core_of(c, n);
    if (core.is_complex) {
        const tk_complex w = tk_root(4 * i + 1, 8 * n);
        return (step){{2 * i, n - 1 - 2 * i}, {{w.re, -w.im}, {w.im, w.re}}};
    }
    const sample even = sample_at(c, n, 2 * i), odd = 2 * i + 1 < core.length
                                                          ? sample_at(c, n, 2 * i + 1)
                                                          : (sample){even.point, 0};
    return (step){{even.point, odd.point}, {{even.factor, 0}, {0, odd.factor}}};
}

/* Bin i is real if both its points are the same. */
static step step_after(tk_cosine c, int64_t n, int64_t i) {
    if (c.type == 1 && c.is_sine) /* the next step writes over that of bin 0 */
        return (step){{tk_max(i - 1, 0), tk_max(i - 1, 0)}, {{0, -1}}};
    if (c.type == 1)
        return (step){{i, i}, {{1, 0}}};
    if (c.type == 2 || n % 2 == 0) {
        const tk_complex w = tk_root(i, c.type == 2 ? 4 * n : 2 * n);
        const int64_t first = c.type == 2 ? i : 2 * i,
                      second = c.type == 2 ? (n - i) % n : n - 1 - first;
        const double apart = first != second;
        return (step){{first, second},
                      {{2 * w.re, -2 * w.im}, {-2 * w.im * apart, -2 * w.re * apart}}};
    }
    step s;
    for (int which = 0; which < 2; which++) {
        const int64_t odd = odd_twin(8 * i % n, n, which), eighths = (n & 7) * (odd & 7);
        const double factor = M_SQRT2 * sign_by_eighths(eighths);
        s.points[which] = odd / 2;
        s.matrix[which][0] = factor;
        s.matrix[which][1] = (which ? -factor : factor) * sign_by_quarters(eighths);
    }
    return s;
}

/* A sine transform of type 2, 3 or 4 is the cosine transform with the odd points of x negated, and
 * with y reversed. */
static step step_of(tk_cosine c, int64_t n, int64_t i, bool to_points) {
    step s = to_points ? step_after(c, n, i) : step_before(c, n, i);
    const bool from_cosine = c.is_sine && c.type > 1;
    for (int which = 0; which < 2; which++) {
        if (from_cosine && to_points)
            s.points[which] = n - 1 - s.points[which];
        const double factor = tk_cosine_weight(c, n, s.points[which], to_points) *
                              (from_cosine && !to_points && s.points[which] % 2 ? -1 : 1);
        for (int part = 0; part < 2; part++)
            *(to_points ? &s.matrix[which][part] : &s.matrix[part][which]) *= factor;
    }
    return s;
}

tk_mixing_table tk_new_mixing_table(tk_planner *planner, tk_cosine c, int64_t n, bool to_points) {
    const tk_cosine_core core = tk_core_of(c, n);
    const bool transposes = c.type == 3, has_bins = to_points != transposes;
    const int64_t steps = core.is_complex ? core.length
                          : has_bins      ? core.length / 2 + 1 - (c.type == 1 && c.is_sine)
                                          : (core.length + 1) / 2;
    int64_t *points = tk_keep(planner, steps * (int64_t)sizeof(int64_t[2]));
    char *matrices = tk_new_table(planner, 2 * steps);
    for (int64_t i = 0; matrices && i < steps; i++) {
        const step s = step_of(transposes ? tk_transposed_cosine(c) : c, n, i, has_bins);
        for (int row = 0; row < 2; row++) {
            points[2 * i + row] = s.points[row];
            tk_put(planner, matrices, 2 * i + row,
                   transposes ? (tk_complex){s.matrix[0][row], s.matrix[1][row]}
                              : (tk_complex){s.matrix[row][0], s.matrix[row][1]});
        }
    }
    return (tk_mixing_table){steps, points, matrices};
}
