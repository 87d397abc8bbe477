/* The one table of elementwise formulas. It serves single calls, chains and devices. */
#ifndef TK_SIMD_OPERATIONS_H
#define TK_SIMD_OPERATIONS_H

#include "os/common.h"

enum { TK_MAX_OPERANDS = 7 };

/* A row has a formula's name, its inputs and its outputs as real or complex, and the C function
 * that computes it. A gradient takes the inputs and then dout.
 *
 * The arithmetic formulas see a complex number as two adjacent reals. They have loops of their own,
 * which also take halves, stream, and add to a sum. See arithmetic_formulas.h and pair_formulas.h.
 */
#define TK_REAL_ARITHMETIC(ROW)                                                                    \
    ROW(TK_LERP, "rrr", "r", lerp)                                                                 \
    ROW(TK_LERP_GRAD, "rrrr", "rrr", lerp_grad)                                                    \
    ROW(TK_AXPBY, "rr", "r", axpby)                                                                \
    ROW(TK_MUL, "rr", "r", mul)                                                                    \
    ROW(TK_MUL_GRAD, "rrr", "rr", mul_grad)
#define TK_ARITHMETIC(ROW)                                                                         \
    TK_REAL_ARITHMETIC(ROW)                                                                        \
    ROW(TK_COMPLEX_MUL, "rr", "r", complex_mul)                                                    \
    ROW(TK_COMPLEX_MUL_GRAD, "rrr", "rr", complex_mul_grad)

/* The functions see the real and the imaginary parts apart. See function_formulas.h. */
#define TK_FUNCTIONS(ROW)                                                                          \
    ROW(TK_COPY, "r", "r", copy)                                                                   \
    ROW(TK_CONJ, "c", "c", conjugate)                                                              \
    ROW(TK_SIGN, "r", "r", sign)                                                                   \
    ROW(TK_COMPLEX_SIGN, "c", "c", complex_sign)                                                   \
    ROW(TK_EXP, "r", "r", real_exp)                                                                \
    ROW(TK_COMPLEX_EXP, "c", "c", complex_exp)                                                     \
    ROW(TK_ABS, "r", "r", real_abs)                                                                \
    ROW(TK_COMPLEX_ABS, "c", "r", complex_abs)                                                     \
    ROW(TK_SQUARE, "r", "r", square)                                                               \
    ROW(TK_COMPLEX_ABS2, "c", "r", complex_abs2)                                                   \
    ROW(TK_ANGLE, "c", "r", angle)                                                                 \
    ROW(TK_SQRT, "r", "r", square_root)                                                            \
    ROW(TK_LOG, "r", "r", logarithm)                                                               \
    ROW(TK_SIN, "r", "r", sine)                                                                    \
    ROW(TK_COS, "r", "r", cosine)                                                                  \
    ROW(TK_ROUND, "r", "r", nearest_whole)                                                         \
    ROW(TK_TANH, "r", "r", hyperbolic_tangent)                                                     \
    ROW(TK_DIV, "rr", "r", divide)                                                                 \
    ROW(TK_COMPLEX_DIV, "cc", "c", complex_divide)                                                 \
    ROW(TK_MAX, "rr", "r", maximum)                                                                \
    ROW(TK_MIN, "rr", "r", minimum)                                                                \
    ROW(TK_POW, "rr", "r", power)                                                                  \
    ROW(TK_POLAR, "rr", "c", polar)                                                                \
    ROW(TK_GREATER, "rr", "r", greater)                                                            \
    ROW(TK_TIES, "rr", "r", ties)                                                                  \
    ROW(TK_COPY_GRAD, "rr", "r", copy_grad)                                                        \
    ROW(TK_CONJ_GRAD, "cc", "c", conjugate_grad)                                                   \
    ROW(TK_SIGN_GRAD, "rr", "r", sign_grad)                                                        \
    ROW(TK_COMPLEX_SIGN_GRAD, "cc", "c", complex_sign_grad)                                        \
    ROW(TK_EXP_GRAD, "rr", "r", exp_grad)                                                          \
    ROW(TK_COMPLEX_EXP_GRAD, "cc", "c", complex_exp_grad)                                          \
    ROW(TK_ABS_GRAD, "rr", "r", abs_grad)                                                          \
    ROW(TK_COMPLEX_ABS_GRAD, "cr", "c", complex_abs_grad)                                          \
    ROW(TK_SQUARE_GRAD, "rr", "r", square_grad)                                                    \
    ROW(TK_COMPLEX_ABS2_GRAD, "cr", "c", complex_abs2_grad)                                        \
    ROW(TK_ANGLE_GRAD, "cr", "c", angle_grad)                                                      \
    ROW(TK_SQRT_GRAD, "rr", "r", sqrt_grad)                                                        \
    ROW(TK_LOG_GRAD, "rr", "r", log_grad)                                                          \
    ROW(TK_SIN_GRAD, "rr", "r", sin_grad)                                                          \
    ROW(TK_COS_GRAD, "rr", "r", cos_grad)                                                          \
    ROW(TK_TANH_GRAD, "rr", "r", tanh_grad)                                                        \
    ROW(TK_ADD_GRAD, "rrr", "rr", add_grad)                                                        \
    ROW(TK_DIV_GRAD, "rrr", "rr", divide_grad)                                                     \
    ROW(TK_COMPLEX_DIV_GRAD, "ccc", "cc", complex_divide_grad)                                     \
    ROW(TK_MAX_GRAD, "rrr", "rr", maximum_grad)                                                    \
    ROW(TK_MIN_GRAD, "rrr", "rr", minimum_grad)                                                    \
    ROW(TK_POW_GRAD, "rrr", "rr", power_grad)                                                      \
    ROW(TK_POLAR_GRAD, "rrc", "rr", polar_grad)                                                    \
    ROW(TK_GREATER_GRAD, "rrr", "rr", greater_grad)                                                \
    ROW(TK_NORM_GRAD, "rrr", "r", norm_grad)                                                       \
    ROW(TK_EXTREME_GRAD, "rrrr", "r", extreme_grad)

/* Functions that only chains use: cheaper cases of the arithmetic, and ways to make a real number
 * complex. */
#define TK_CHAIN_FUNCTIONS(ROW)                                                                    \
    ROW(TK_ADD, "rr", "r", add)                                                                    \
    ROW(TK_SUB, "rr", "r", subtract)                                                               \
    ROW(TK_SCALE, "cr", "c", scale)                                                                \
    ROW(TK_TO_COMPLEX, "r", "c", to_complex)                                                       \
    ROW(TK_TO_BOTH_PARTS, "r", "c", to_both_parts)

#define TK_FORMULAS(ROW) TK_ARITHMETIC(ROW) TK_FUNCTIONS(ROW) TK_CHAIN_FUNCTIONS(ROW)

#define TK_FORMULA_NAME(name, inputs, outputs, formula) name,
typedef enum tk_formula {
    TK_NO_FORMULA,
    TK_DOT,      /* x, y -> two doubles, a running sum and its rounding error */
    TK_IDENTITY, /* x -> out; has no kernel, and serves reductions */
    TK_FORMULAS(TK_FORMULA_NAME)
} tk_formula;

enum { TK_FIRST_ARITHMETIC = TK_LERP, TK_FIRST_FUNCTION = TK_COPY };

TK_INLINE bool tk_is_function(tk_formula formula) {
    return (int)formula >= TK_FIRST_FUNCTION;
}

TK_INLINE bool tk_is_arithmetic(tk_formula formula) {
    return (int)formula >= TK_FIRST_ARITHMETIC && !tk_is_function(formula);
}

/* Sums of squares of doubles are kept in three ranges. This scales the outer two's terms. */
#define TK_RANGE_SCALE 0x1p600
enum { TK_MIDDLE_RANGE, TK_HIGH_RANGE, TK_LOW_RANGE, TK_RANGES };

/* Whether a term at some position takes over from the best so far: NaN wins, then size, then the
 * earlier position. */
TK_INLINE bool tk_takes_over(double term, double position, double best, double best_position) {
    const bool is_nan = term != term,
               best_is_nan = best != best; // NOLINT(misc-redundant-expression)
    return TK_IS_GREATER(term, best) | (is_nan & !best_is_nan) |
           (((term == best) | is_nan) & (position < best_position));
}

#endif
