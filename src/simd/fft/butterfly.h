/* Transforms of a few points, held in registers. Each vector carries one point of VEC_PAIRS
 * separate transforms. The radix must be a constant, so that loops unroll and roots fold. */
#ifndef TK_SIMD_FFT_BUTTERFLY_H
#define TK_SIMD_FFT_BUTTERFLY_H

#include "simd/fft/fft.h"
#include "simd/vec/real.h"

enum { LARGEST_RADIX = TK_LARGEST_HEAD, LARGEST_ODD_PAIRS = 6 };

/* Multiplying by i, with the transform's sign, swaps the parts and then applies these signs. */
TK_INLINE vec turn_of(int32_t sign) {
    return vec_pair((real)-sign, (real)sign);
}

/* *plus = a + factor b and *minus = a - factor b. */
TK_INLINE void add_and_subtract(vec a, vec factor, vec b, vec *plus, vec *minus) {
    *plus = vec_multiply_add(factor, b, a);
    *minus = vec_multiply_add(-factor, b, a);
}

/* *plus = a + i b and *minus = a - i b. */
TK_INLINE void cross(vec a, vec b, vec turn, vec *plus, vec *minus) {
    add_and_subtract(a, turn, vec_swap_parts(b), plus, minus);
}

/* ---- Powers of two ---- */

static const real cos_eighth = (real)0.70710678118654752440;
static const real cos_sixteenth = (real)0.92387953251128675613;
static const real tan_sixteenth = (real)0.41421356237309504880;

TK_INLINE void butterfly_2(vec *x) {
    const vec first = x[0];
    x[0] = first + x[1];
    x[1] = first - x[1];
}

TK_INLINE void butterfly_4(vec *x, vec turn) {
    const vec even = x[0] + x[2], odd = x[1] + x[3];
    cross(x[0] - x[2], x[1] - x[3], turn, &x[1], &x[3]);
    x[0] = even + odd;
    x[2] = even - odd;
}

/* Opposite points' sums give the even bins, by a transform of half the length. Their differences
 * give the odd ones, as a part made of cosines and a part made of sines. */
TK_INLINE void butterfly_8(vec *x, vec turn) {
    vec sums[4], d[4], cosines[2], sines[2];
    TK_UNROLL
    for (int j = 0; j < 4; j++) {
        sums[j] = x[j] + x[j + 4];
        d[j] = x[j] - x[j + 4];
    }
    add_and_subtract(d[0], vec_splat(cos_eighth), d[1] - d[3], &cosines[0], &cosines[1]);
    add_and_subtract(d[2], vec_splat(cos_eighth), d[1] + d[3], &sines[0], &sines[1]);
    cross(cosines[0], sines[0], turn, &x[1], &x[7]);
    cross(cosines[1], sines[1], turn, &x[5], &x[3]);
    butterfly_4(sums, turn);
    TK_UNROLL
    for (int k = 0; k < 4; k++)
        x[2 * k] = sums[k];
}

/* parts[k] is the sum over j of terms[j] cos(2 pi j (2 k + 1) / 16). */
TK_INLINE void odd_sixteenths(const vec terms[4], vec parts[4]) {
    const vec tangent = vec_splat(tan_sixteenth), cosine = vec_splat(cos_sixteenth);
    vec plus, minus;
    add_and_subtract(terms[0], vec_splat(cos_eighth), terms[2], &plus, &minus);
    add_and_subtract(plus, cosine, vec_multiply_add(tangent, terms[3], terms[1]), &parts[0],
                     &parts[3]);
    add_and_subtract(minus, cosine, vec_multiply_add(-tangent, terms[1], terms[3]), &parts[2],
                     &parts[1]);
}

TK_INLINE void butterfly_16(vec *x, vec turn) {
    vec sums[8], d[8], cosines[4], sines[4];
    TK_UNROLL
    for (int j = 0; j < 8; j++) {
        sums[j] = x[j] + x[j + 8];
        d[j] = x[j] - x[j + 8];
    }
    odd_sixteenths((vec[]){d[0], d[1] - d[7], d[2] - d[6], d[3] - d[5]}, cosines);
    odd_sixteenths((vec[]){d[4], d[3] + d[5], d[2] + d[6], d[1] + d[7]}, sines);
    TK_UNROLL
    for (int k = 0; k < 4; k++) {
        const int bin = k % 2 ? 15 - 2 * k : 2 * k + 1;
        cross(cosines[k], sines[k], turn, &x[bin], &x[16 - bin]);
    }
    butterfly_8(sums, turn);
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

/* By the definition, with points j and -j taken together. */
TK_INLINE void butterfly_odd(vec *x, int radix, vec turn) {
    const vec first = x[0];
    vec sums[LARGEST_ODD_PAIRS + 1], turned[LARGEST_ODD_PAIRS + 1];
    TK_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = x[j] + x[radix - j];
        turned[j] = vec_swap_parts(x[j] - x[radix - j]);
        x[0] += sums[j];
    }
    TK_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        vec cosines = first, sines = turned[1];
        TK_UNROLL
        for (int j = 1; j <= radix / 2; j++) {
            cosines = vec_multiply_add(vec_splat(odd_cosine(j * k, radix)), sums[j], cosines);
            if (j == 1 && radix > 3)
                sines *= odd_sine(k, radix);
            else if (j > 1 && j * k % radix != 0)
                sines = vec_multiply_add(vec_splat(odd_sine(j * k, radix)), turned[j], sines);
        }
        add_and_subtract(cosines, radix > 3 ? turn : turn * odd_sine(1, 3), sines, &x[k],
                         &x[radix - k]);
    }
}

/* ---- Any radix ---- */

TK_INLINE void butterfly_of_one_prime(vec *x, int radix, vec turn) {
    switch (radix) {
    case 1: break;
    case 2: butterfly_2(x); break;
    case 4: butterfly_4(x, turn); break;
    case 8: butterfly_8(x, turn); break;
    case 16: butterfly_16(x, turn); break;
    default: butterfly_odd(x, radix, turn);
    }
}

/* Good and Thomas's prime-factor algorithm: coprime a and b need no twiddle factors. */
TK_INLINE void butterfly_of_coprimes(vec *x, int a, int b, vec turn) {
    vec grid[LARGEST_RADIX], column[LARGEST_RADIX];
    TK_UNROLL
    for (int j = 0; j < b; j++) {
        TK_UNROLL
        for (int i = 0; i < a; i++)
            column[i] = x[(i * b + j * a) % (a * b)];
        butterfly_of_one_prime(column, a, turn);
        TK_UNROLL
        for (int i = 0; i < a; i++)
            grid[i * b + j] = column[i];
    }
    TK_UNROLL
    for (int i = 0; i < a; i++)
        butterfly_of_one_prime(&grid[i * b], b, turn);
    TK_UNROLL
    for (int k = 0; k < a * b; k++)
        x[k] = grid[k % a * b + k % b];
}

TK_INLINE void butterfly(vec *x, int radix, vec turn) {
    const int twos = radix & -radix, coprime = radix == 15 || radix == 21 ? 3 : twos;
    if (coprime == 1 || coprime == radix)
        butterfly_of_one_prime(x, radix, turn);
    else
        butterfly_of_coprimes(x, coprime, radix / coprime, turn);
}

/* Cooley and Tukey's algorithm, for a and b that share a factor. `roots` has the powers of the root
 * of order a b. */
TK_INLINE void butterfly_of_two_levels(vec *x, int a, int b, vec turn, const real *roots) {
    vec grid[LARGEST_RADIX], column[LARGEST_RADIX];
    TK_UNROLL
    for (int j = 0; j < b; j++) {
        TK_UNROLL
        for (int i = 0; i < a; i++)
            column[i] = x[i * b + j];
        butterfly_of_one_prime(column, a, turn);
        TK_UNROLL
        for (int i = 0; i < a; i++)
            grid[i * b + j] = i * j > 0 ? vec_multiply_by(column[i], roots + 2 * i * j) : column[i];
    }
    TK_UNROLL
    for (int i = 0; i < a; i++)
        butterfly_of_one_prime(&grid[i * b], b, turn);
    TK_UNROLL
    for (int k = 0; k < a * b; k++)
        x[k] = grid[k % a * b + k / a];
}

#endif
