#include "definitions.h"

/* MinGW's go wrong as the angle grows, so there the oracle is Windows' own, in double. */
#ifdef __MINGW32__
extern double (*__imp_sin)(double), (*__imp_cos)(double);
#define sinl(x) __imp_sin((double)(x))
#define cosl(x) __imp_cos((double)(x))
#define cexpl(z) (expl(creall(z)) * __builtin_complex(cosl(cimagl(z)), sinl(cimagl(z))))
#endif

long double real_definition(int32_t op, long double x, long double y) {
    switch (op) {
    case TENSORK_OP_CONJ: return x;
    case TENSORK_OP_SIGN: return isnan(x) ? x : (x > 0) - (x < 0);
    case TENSORK_OP_EXP: return expl(x);
    case TENSORK_OP_ABS: return fabsl(x);
    case TENSORK_OP_ABS2: return x * x;
    case TENSORK_OP_ANGLE: return atan2l(y, x);
    case TENSORK_OP_SQRT: return sqrtl(x);
    case TENSORK_OP_LOG: return logl(x);
    case TENSORK_OP_SIN: return sinl(x);
    case TENSORK_OP_COS: return cosl(x);
    case TENSORK_OP_ROUND: return nearbyintl(x);
    case TENSORK_OP_TANH: return tanhl(x);
    case TENSORK_OP_GREATER: return isgreater(x, y);
    case TENSORK_OP_ADD: return x + y;
    case TENSORK_OP_SUB: return x - y;
    case TENSORK_OP_MUL: return x * y;
    case TENSORK_OP_DIV: return x / y;
    case TENSORK_OP_MAX: return isnan(x) || x > y ? x : y;
    case TENSORK_OP_MIN: return isnan(x) || x < y ? x : y;
    case TENSORK_OP_POW: /* musl's loses the sign when it underflows */
        return x < 0 && fabsl(fmodl(y, 2)) == 1 ? -powl(-x, y) : powl(x, y);
    default: abort();
    }
}

long double complex complex_definition(int32_t op, long double complex x, long double complex y) {
    switch (op) {
    case TENSORK_OP_CONJ: return conjl(x);
    case TENSORK_OP_SIGN: return x == 0 ? 0 : x / cabsl(x);
    case TENSORK_OP_EXP: return cexpl(x);
    case TENSORK_OP_ABS: return cabsl(x);
    case TENSORK_OP_ABS2: return creall(x * conjl(x));
    case TENSORK_OP_ANGLE: return cargl(x);
    case TENSORK_OP_ADD: return x + y;
    case TENSORK_OP_SUB: return x - y;
    case TENSORK_OP_MUL: return x * y;
    case TENSORK_OP_DIV: return x / y;
    case TENSORK_OP_POLAR: return x * cexpl(I * y);
    default: abort();
    }
}

bool takes_reals(int32_t op) {
    return op != TENSORK_OP_ANGLE;
}

bool takes_complex(int32_t op) {
    return op <= TENSORK_OP_ANGLE || (op >= TENSORK_OP_ADD && op <= TENSORK_OP_DIV);
}

bool gives_complex(int32_t op, bool has_complex_input) {
    return op == TENSORK_OP_POLAR ||
           (has_complex_input && (op < TENSORK_OP_ABS || op > TENSORK_OP_ANGLE));
}

value op_value(int32_t op, value x, value y) {
    return cimag(x) != 0 || cimag(y) != 0 || op == TENSORK_OP_POLAR
               ? (value)complex_definition(op, x, y)
               : (double)real_definition(op, creal(x), creal(y));
}

value op_gradient(int32_t op, int input, bool is_complex_input, value x, value y, value dout) {
    if (op == TENSORK_OP_ROUND || op == TENSORK_OP_GREATER)
        return 0; /* also at their jumps */
    const double step = 0x1p-19;
    value gradient = 0;
    for (int part = 0; part <= is_complex_input; part++) {
        const value along = part ? I : 1, dx = input == 0 ? step * along : 0,
                    dy = input == 1 ? step * along : 0;
        const value change = op_value(op, x + dx, y + dy) - op_value(op, x - dx, y - dy);
        gradient += along * creal(conj(dout) * change) / (2 * step);
    }
    return gradient;
}

static double tame_part(double part) {
    return copysign(fmin(fmax(round(fabs(part) * 32), 16), 63) / 32, part);
}

value tame(int32_t op, int input, value v, bool is_complex_input) {
    const bool is_positive =
        op == TENSORK_OP_SQRT || op == TENSORK_OP_LOG || (op == TENSORK_OP_POW && input == 0);
    return make_value(tame_part(is_positive ? fabs(creal(v)) : creal(v)),
                      is_complex_input ? tame_part(cimag(v)) : 0);
}
