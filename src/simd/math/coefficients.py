"""Derives the constants of the vector functions. Usage: python coefficients.py > coefficients.h"""

from collections.abc import Callable
from typing import Any

import mpmath as mp

mp.mp.prec = 300

Real = Any  # mpmath has no annotations


def series(term: Callable[[int], Real]) -> Callable[[Real], Real]:
    return lambda z: mp.polyval([term(k) for k in range(80, -1, -1)], z)


# Each is what is left of a function after its leading terms, with its interval and its number of
# terms in float and in double.
POLYNOMIALS = {
    "exp": (series(lambda k: 1 / mp.factorial(k + 2)), (-0.35, 0.35), (5, 11)),
    "log": (series(lambda k: mp.mpf(2) / (2 * k + 3)), (0, 0.0295), (3, 7)),
    "fine_log": (series(lambda k: mp.mpf(2) / (2 * k + 5)), (0, 0.0295), (4, 8)),
    "sin": (series(lambda k: -((-1) ** k) / mp.factorial(2 * k + 3)), (0, 0.62), (4, 7)),
    "cos": (series(lambda k: (-1) ** k / mp.factorial(2 * k + 4)), (0, 0.62), (3, 6)),
    "tanh": (lambda z: (mp.tanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, (0, 0.391), (6, 12)),
    "atan": (series(lambda k: -mp.mpf((-1) ** k) / (2 * k + 3)), (0, 0.25), (6, 13)),
}


def literal(value: Real, bits: int) -> str:
    with mp.workprec(bits):
        digits, exponent = float(+value).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}"


def parts(value: Real, widths: list[int]) -> list[str]:
    """Numbers with so many bits each, that add up to the value."""
    result = []
    for bits in widths:
        result.append(literal(value, bits))
        value -= float.fromhex(result[-1])
    return result


def print_table(kind: str, name: str, numbers: list[str], suffix: str = "") -> None:
    print(f"static const {kind} {name}[] = {{{', '.join(n + suffix for n in numbers)}}};")


def main() -> None:
    print("/* Written by coefficients.py. Polynomials have their highest term first. */")
    print("#ifndef TK_SIMD_MATH_COEFFICIENTS_H\n#define TK_SIMD_MATH_COEFFICIENTS_H\n")
    for index, (kind, bits, suffix) in enumerate([("float", 24, "F"), ("double", 53, "")]):
        print("#else" if index else "#if TK_REAL_BYTES == 4")
        print_table(kind, "ln2_parts", parts(mp.log(2), [bits - 8 - 3 * index, bits]), suffix)
        print_table(kind, "half_pi_parts", parts(mp.pi / 2, [bits] * 3), suffix)
        print_table(kind, "quarter_pi_parts", parts(mp.pi / 4, [bits - 3, bits]), suffix)
        print_table(kind, "two_thirds_parts", parts(mp.mpf(2) / 3, [bits, bits]), suffix)
        for name, (function, interval, counts) in POLYNOMIALS.items():
            terms = mp.chebyfit(function, interval, counts[index])
            print_table(kind, f"{name}_terms", [literal(term, bits) for term in terms], suffix)
    print("#endif\n")
    print_table("double", "two_over_pi_parts", parts(2 / mp.pi, [26] * 7))
    print("\n#endif")


if __name__ == "__main__":
    main()
