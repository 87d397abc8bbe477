/* Butterflies, which FFTW calls codelets: transforms of a few points, held in registers. Each lane
 * works on a transform of its own. The radix must be a constant, so that loops unroll and roots
 * become constants.
 *
 * One set serves two layouts. An *interleaved* vector holds pairs of a real and an imaginary part,
 * as memory does. In the *split* layout, one vector has the real parts and another the imaginary
 * ones, so that multiplying by i needs no shuffle. */
#ifndef TK_SIMD_FFT_BUTTERFLY_H
#define TK_SIMD_FFT_BUTTERFLY_H

#include "simd/fft/fft.h"
#include "simd/vec/real.h"

enum { LARGEST_RADIX = TK_LARGEST_HEAD, LARGEST_ODD_PAIRS = 6 };

/* One point of each lane's transform. If it is interleaved, `re` has the pairs, and the compiler
 * drops all work on `im`. */
typedef struct point {
    vec re, im;
} point;

/* How to multiply by i, with the transform's sign. A split transform is always a forward one. */
typedef struct rotation {
    vec signs; /* for interleaved parts, once they are swapped */
    bool is_split;
} rotation;

TK_INLINE vec turn_of(int32_t sign) {
    return vec_pair((real)-sign, (real)sign);
}

TK_INLINE point sum_of(point a, point b) {
    return (point){a.re + b.re, a.im + b.im};
}

TK_INLINE point difference_of(point a, point b) {
    return (point){a.re - b.re, a.im - b.im};
}

/* a + factor b */
TK_INLINE point plus_times(point a, real factor, point b) {
    return (point){vec_multiply_add(vec_splat(factor), b.re, a.re),
                   vec_multiply_add(vec_splat(factor), b.im, a.im)};
}

/* *plus = a + factor b and *minus = a - factor b. Without FMA, they share the product. */
TK_INLINE void add_and_subtract(vec a, vec factor, vec b, vec *plus, vec *minus) {
    *plus = vec_multiply_add(factor, b, a);
#ifdef VEC_LACKS_FMA
    *minus = a - factor * b;
#else
    *minus = vec_multiply_add(factor, -b, a); /* -factor would be a second constant */
#endif
}

TK_INLINE void plus_and_minus(point a, real factor, point b, point *plus, point *minus) {
    add_and_subtract(a.re, vec_splat(factor), b.re, &plus->re, &minus->re);
    add_and_subtract(a.im, vec_splat(factor), b.im, &plus->im, &minus->im);
}

/* *plus = a + i factor b and *minus = a - i factor b. */
TK_INLINE void cross(point a, real factor, point b, rotation by, point *plus, point *minus) {
    if (!by.is_split) {
        add_and_subtract(a.re, factor == 1 ? by.signs : by.signs * factor, vec_swap_parts(b.re),
                         &plus->re, &minus->re);
        plus->im = minus->im = (vec){0};
    } else if (factor == 1) {
        *plus = (point){a.re + b.im, a.im - b.re};
        *minus = (point){a.re - b.im, a.im + b.re};
    } else {
        add_and_subtract(a.re, vec_splat(factor), b.im, &plus->re, &minus->re);
        add_and_subtract(a.im, vec_splat(factor), b.re, &minus->im, &plus->im);
    }
}

/* ---- Powers of two ---- */

static const real cos_eighth = (real)0.70710678118654752440;
static const real cos_sixteenth = (real)0.92387953251128675613;
static const real tan_sixteenth = (real)0.41421356237309504880;

TK_INLINE void butterfly_2(point *x) {
    const point sum = sum_of(x[0], x[1]);
    x[1] = difference_of(x[0], x[1]);
    x[0] = sum;
}

TK_INLINE void butterfly_4(point *x, rotation by) {
    const point even = sum_of(x[0], x[2]), odd = sum_of(x[1], x[3]);
    cross(difference_of(x[0], x[2]), 1, difference_of(x[1], x[3]), by, &x[1], &x[3]);
    x[0] = sum_of(even, odd);
    x[2] = difference_of(even, odd);
}

/* Opposite points' sums give the even bins, by a transform of half the length. Their differences
 * give the odd ones, as a part made of cosines and a part made of sines. */
TK_INLINE void butterfly_8(point *x, rotation by) {
    point sums[4], d[4], cosines[2], sines[2];
    TK_UNROLL
    for (int j = 0; j < 4; j++) {
        sums[j] = sum_of(x[j], x[j + 4]);
        d[j] = difference_of(x[j], x[j + 4]);
    }
    plus_and_minus(d[0], cos_eighth, difference_of(d[1], d[3]), &cosines[0], &cosines[1]);
    plus_and_minus(d[2], cos_eighth, sum_of(d[1], d[3]), &sines[0], &sines[1]);
    cross(cosines[0], 1, sines[0], by, &x[1], &x[7]);
    cross(cosines[1], 1, sines[1], by, &x[5], &x[3]);
    butterfly_4(sums, by);
    TK_UNROLL
    for (int k = 0; k < 4; k++)
        x[2 * k] = sums[k];
}

/* parts[k] is the sum over j of terms[j] cos(2 pi j (2 k + 1) / 16). */
TK_INLINE void odd_sixteenths(const point terms[4], point parts[4]) {
    point plus, minus;
    plus_and_minus(terms[0], cos_eighth, terms[2], &plus, &minus);
    plus_and_minus(plus, cos_sixteenth, plus_times(terms[1], tan_sixteenth, terms[3]), &parts[0],
                   &parts[3]);
    plus_and_minus(minus, cos_sixteenth, plus_times(terms[3], -tan_sixteenth, terms[1]), &parts[2],
                   &parts[1]);
}

TK_INLINE void butterfly_16(point *x, rotation by) {
    point sums[8], d[8], cosines[4], sines[4];
    TK_UNROLL
    for (int j = 0; j < 8; j++) {
        sums[j] = sum_of(x[j], x[j + 8]);
        d[j] = difference_of(x[j], x[j + 8]);
    }
    odd_sixteenths((point[]){d[0], difference_of(d[1], d[7]), difference_of(d[2], d[6]),
                             difference_of(d[3], d[5])},
                   cosines);
    odd_sixteenths((point[]){d[4], sum_of(d[3], d[5]), sum_of(d[2], d[6]), sum_of(d[1], d[7])},
                   sines);
    TK_UNROLL
    for (int k = 0; k < 4; k++) {
        const int bin = k % 2 ? 15 - 2 * k : 2 * k + 1;
        cross(cosines[k], 1, sines[k], by, &x[bin], &x[16 - bin]);
    }
    butterfly_8(sums, by);
    TK_UNROLL
    for (int k = 0; k < 8; k++)
        x[2 * k] = sums[k];
}

/* ---- Odd radices ---- */

/* The cosine and sine of 2 pi k / radix, for k from 0 to radix / 2. */
static const double odd_roots[][LARGEST_ODD_PAIRS + 1][2] = {
    {{1, 0}, {-0.5, 0.8660254037844386}},
    {{1, 0}, {0.30901699437494745, 0.9510565162951535}, {-0.8090169943749475, 0.5877852522924731}},
    {{1, 0},
     {0.6234898018587335, 0.7818314824680298},
     {-0.2225209339563144, 0.9749279121818236},
     {-0.9009688679024191, 0.4338837391175581}},
    {{1, 0},
     {0.766044443118978, 0.6427876096865394},
     {0.17364817766693036, 0.984807753012208},
     {-0.5, 0.8660254037844386},
     {-0.9396926207859084, 0.3420201433256687}},
    {{1, 0},
     {0.8412535328311812, 0.5406408174555976},
     {0.41541501300188644, 0.9096319953545183},
     {-0.14231483827328514, 0.9898214418809327},
     {-0.6548607339452851, 0.7557495743542583},
     {-0.9594929736144974, 0.28173255684142967}},
    {{1, 0},
     {0.8854560256532099, 0.46472317204376856},
     {0.5680647467311558, 0.8229838658936564},
     {0.12053668025532305, 0.992708874098054},
     {-0.3546048870425356, 0.9350162426854148},
     {-0.7485107481711011, 0.6631226582407952},
     {-0.970941817426052, 0.23931566428755777}},
};

TK_INLINE real odd_cosine(int k, int radix) {
    k %= radix;
    return (real)odd_roots[radix / 2 - 1][2 * k < radix ? k : radix - k][0];
}

TK_INLINE real odd_sine(int k, int radix) {
    k %= radix;
    return (real)(2 * k < radix ? odd_roots[radix / 2 - 1][k][1]
                                : -odd_roots[radix / 2 - 1][radix - k][1]);
}

/* An odd butterfly by the DFT's definition, with points j and -j taken together. Factoring the
 * constants would save radix 5 two operations, but their rounding errors would then add up to a
 * fifth more error in long lines. */
TK_INLINE void butterfly_odd(point *x, int radix, rotation by) {
    const point first = {x[0].re, x[0].im};
    point sums[LARGEST_ODD_PAIRS + 1], differences[LARGEST_ODD_PAIRS + 1];
    TK_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = sum_of(x[j], x[radix - j]);
        differences[j] = difference_of(x[j], x[radix - j]);
        x[0] = sum_of(x[0], sums[j]);
    }
    TK_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        const real leading = radix > 3 ? odd_sine(k, radix) : 1;
        point cosines = first, sines = {differences[1].re * leading, differences[1].im * leading};
        TK_UNROLL
        for (int j = 1; j <= radix / 2; j++) {
            cosines = plus_times(cosines, odd_cosine(j * k, radix), sums[j]);
            if (j > 1 && j * k % radix != 0)
                sines = plus_times(sines, odd_sine(j * k, radix), differences[j]);
        }
        cross(cosines, radix > 3 ? 1 : odd_sine(1, 3), sines, by, &x[k], &x[radix - k]);
    }
}

#ifdef VEC_LACKS_FMA
/* Without FMA the products count too. The two cosines of a fifth are -1/4 +- sqrt(5) / 4, which
 * saves two of them, and brings in no further rounded constant. */
TK_INLINE void butterfly_5(point *x, rotation by) {
    const real half_gap = (real)0.55901699437494742410, first = odd_sine(1, 5),
               second = odd_sine(2, 5);
    const point outer = sum_of(x[1], x[4]), inner = sum_of(x[2], x[3]),
                total = sum_of(outer, inner), a = difference_of(x[1], x[4]),
                b = difference_of(x[2], x[3]);
    point cosines[2];
    plus_and_minus(plus_times(x[0], (real)-0.25, total), half_gap, difference_of(outer, inner),
                   &cosines[0], &cosines[1]);
    x[0] = sum_of(x[0], total);
    cross(cosines[0], 1, plus_times((point){a.re * first, a.im * first}, second, b), by, &x[1],
          &x[4]);
    cross(cosines[1], 1, plus_times((point){a.re * second, a.im * second}, -first, b), by, &x[2],
          &x[3]);
}
#endif

/* ---- Any radix ---- */

TK_INLINE void butterfly_of_one_prime(point *x, int radix, rotation by) {
    switch (radix) {
    case 1: break;
    case 2: butterfly_2(x); break;
    case 4: butterfly_4(x, by); break;
#ifdef VEC_LACKS_FMA
    case 5: butterfly_5(x, by); break;
#endif
    case 8: butterfly_8(x, by); break;
    case 16: butterfly_16(x, by); break;
    default: butterfly_odd(x, radix, by);
    }
}

/* Good and Thomas's prime-factor algorithm: coprime a and b need no twiddle factors. */
TK_INLINE void butterfly_of_coprimes(point *x, int a, int b, rotation by) {
    point grid[LARGEST_RADIX], column[LARGEST_RADIX];
    TK_UNROLL
    for (int j = 0; j < b; j++) {
        TK_UNROLL
        for (int i = 0; i < a; i++)
            column[i] = x[(i * b + j * a) % (a * b)];
        butterfly_of_one_prime(column, a, by);
        TK_UNROLL
        for (int i = 0; i < a; i++)
            grid[i * b + j] = column[i];
    }
    TK_UNROLL
    for (int i = 0; i < a; i++)
        butterfly_of_one_prime(&grid[i * b], b, by);
    TK_UNROLL
    for (int k = 0; k < a * b; k++)
        x[k] = grid[k % a * b + k % b];
}

/* Cooley and Tukey's algorithm, for a and b that share a factor, and interleaved points. `roots`
 * has the powers of the root of order a b. */
TK_INLINE void butterfly_of_two_levels(point *x, int a, int b, rotation by, const real *roots) {
    point grid[LARGEST_RADIX], column[LARGEST_RADIX];
    TK_UNROLL
    for (int j = 0; j < b; j++) {
        TK_UNROLL
        for (int i = 0; i < a; i++)
            column[i] = x[i * b + j];
        butterfly_of_one_prime(column, a, by);
        TK_UNROLL
        for (int i = 0; i < a; i++)
            grid[i * b + j] = (point){
                .re = i * j > 0 ? vec_multiply_by(column[i].re, roots + 2 * i * j) : column[i].re};
    }
    TK_UNROLL
    for (int i = 0; i < a; i++)
        butterfly_of_one_prime(&grid[i * b], b, by);
    TK_UNROLL
    for (int k = 0; k < a * b; k++)
        x[k] = grid[k % a * b + k / a];
}

/* Takes a butterfly of any unrolled radix. Only the radices 25 and 27 need `roots`. */
TK_INLINE void butterfly_of_points(point *x, int radix, rotation by, const real *roots) {
    const int twos = radix & -radix, coprime = radix == 15 || radix == 21 ? 3 : twos;
    if (radix == 25)
        butterfly_of_two_levels(x, 5, 5, by, roots);
    else if (radix == 27)
        butterfly_of_two_levels(x, 3, 9, by, roots);
    else if (coprime == 1 || coprime == radix)
        butterfly_of_one_prime(x, radix, by);
    else
        butterfly_of_coprimes(x, coprime, radix / coprime, by);
}

TK_INLINE void split_butterfly(point *x, int radix) {
    butterfly_of_points(x, radix, (rotation){.is_split = true}, NULL);
}

TK_INLINE void butterfly_with_roots(vec *x, int radix, vec turn, const real *roots) {
    point points[LARGEST_RADIX];
    TK_UNROLL
    for (int q = 0; q < radix; q++)
        points[q] = (point){.re = x[q]};
    butterfly_of_points(points, radix, (rotation){.signs = turn}, roots);
    TK_UNROLL
    for (int q = 0; q < radix; q++)
        x[q] = points[q].re;
}

/* On interleaved vectors, for a radix of up to 21. */
TK_INLINE void butterfly(vec *x, int radix, vec turn) {
    butterfly_with_roots(x, radix, turn, NULL);
}

#endif
