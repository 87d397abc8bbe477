/* How each cosine and sine transform reduces to a DFT. Type 3 is the transpose of type 2, and
 * rows.c derives types 2 and 4 of even length.
 *
 * Type 4 of odd length n needs no twiddle factors, by the same idea as the prime-factor FFT. With
 * a = 2 j + 1 and b = 2 k + 1, it is
 *
 *     y[k] = 2 sum over j of x[j] cos(2 pi a b / (8 n))
 *
 * Since 8 and n are coprime, each angle is some eighths of a turn plus some n-ths of one. To be
 * exact, it is a b n / 8 + a i / n turns, where i is the number for which 8 i = b modulo n. For an
 * odd m, let E(m) be the sign of cos(pi m / 4), and Q(m) the sign of sin(pi m / 2). Then m eighths
 * of a turn have the cosine E(m) / sqrt 2 and the sine E(m) Q(m) / sqrt 2, and both E and Q of a
 * product are the product of the factors' own.
 *
 * The input side: a cosine is even, so we may negate a wherever that makes Q(a) = 1. Point j goes
 * to sample a modulo n, with the sign E(a). A real DFT of those samples gives the bins Z.
 *
 * The output side: the rule for the cosine of a sum leaves
 *
 *     y[k] = sqrt 2 E(b n) (Re Z[i] + Q(b n) Im Z[i])
 *
 * Bin n - i is the conjugate of bin i. So each stored bin gives two points: the one whose b is 8 i
 * modulo n, and the one whose b is -8 i, for which the imaginary part changes sign. */
#include "dsp/dct/cosine.h"

#include <math.h>

/* One link of a mixing: see simd/dsp/cosine.h. */
typedef struct mixing_link {
    int64_t points[2];
    double matrix[2][2];
} mixing_link;

/* ---- Real DFTs take each sample from one point ---- */

typedef struct sample {
    int64_t point;
    double factor;
} sample;

/* E(m), above. */
static double sign_by_eighths(int64_t m) {
    return (m + 1) & 4 ? -1 : 1;
}

/* Q(m), above. */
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
        if (!c.is_sine)
            return (sample){folded, is_end ? 2 : 1};
        const double sign = folded == i ? 1 : -1;
        return (sample){tk_clamp(folded - 1, 0, n - 1), is_end ? 0 : sign};
    }
    if (c.type == 2) /* Makhoul's order: the even points, then the odd ones backward */
        return (sample){2 * i < n ? 2 * i : 2 * (n - i) - 1, 1};
    /* Type 4 of odd length: of the two values of a that belong to i and -i, one has Q(a) = 1. */
    int64_t odd = odd_twin(i, n, false);
    odd = odd % 4 == 1 ? odd : odd_twin(i, n, true);
    return (sample){odd / 2, sign_by_eighths(odd)};
}

/* ---- Links, for the cosines of types 2 and 4 and for both of type 1 ---- */

static mixing_link link_before(tk_cosine c, int64_t n, int64_t i) {
    const tk_cosine_core core = tk_core_of(c, n);
    if (core.is_complex) {
        const tk_complex w = tk_root(4 * i + 1, 8 * n);
        return (mixing_link){{2 * i, n - 1 - 2 * i}, {{w.re, -w.im}, {w.im, w.re}}};
    }
    const sample even = sample_at(c, n, 2 * i), odd = 2 * i + 1 < core.length
                                                          ? sample_at(c, n, 2 * i + 1)
                                                          : (sample){even.point, 0};
    return (mixing_link){{even.point, odd.point}, {{even.factor, 0}, {0, odd.factor}}};
}

/* Bin i is real if both its points are the same. */
static mixing_link link_after(tk_cosine c, int64_t n, int64_t i) {
    if (c.type == 1 && c.is_sine) /* the next link writes over that of bin 0 */
        return (mixing_link){{tk_max(i - 1, 0), tk_max(i - 1, 0)}, {{0, -1}}};
    if (c.type == 1)
        return (mixing_link){{i, i}, {{1, 0}}};
    if (c.type == 2 || n % 2 == 0) {
        const tk_complex w = tk_root(i, c.type == 2 ? 4 * n : 2 * n);
        const int64_t first = c.type == 2 ? i : 2 * i,
                      second = c.type == 2 ? (n - i) % n : n - 1 - first;
        const double apart = first != second;
        return (mixing_link){{first, second},
                             {{2 * w.re, -2 * w.im}, {-2 * w.im * apart, -2 * w.re * apart}}};
    }
    mixing_link s; /* type 4 of odd length */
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
static mixing_link link_of(tk_cosine c, int64_t n, int64_t i, bool to_points) {
    mixing_link s = to_points ? link_after(c, n, i) : link_before(c, n, i);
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
    const int64_t links = core.is_complex ? core.length
                          : has_bins      ? core.length / 2 + 1 - (c.type == 1 && c.is_sine)
                                          : (core.length + 1) / 2;
    int64_t *points = tk_keep(planner, links * (int64_t)sizeof(int64_t[2]));
    char *matrices = tk_new_table(planner, 2 * links);
    if (!matrices)
        return (tk_mixing_table){0};
    for (int64_t i = 0; i < links; i++) {
        const mixing_link s = link_of(transposes ? tk_transposed_cosine(c) : c, n, i, has_bins);
        for (int row = 0; row < 2; row++) {
            points[2 * i + row] = s.points[row];
            tk_put(planner, matrices, 2 * i + row,
                   transposes ? (tk_complex){s.matrix[0][row], s.matrix[1][row]}
                              : (tk_complex){s.matrix[row][0], s.matrix[row][1]});
        }
    }
    return (tk_mixing_table){links, points, matrices};
}
