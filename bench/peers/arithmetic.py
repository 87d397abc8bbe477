"""The suites of lerp and of plain arithmetic."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import FLOAT_TOLERANCE, OURS, TOLERANCES, Case, empty, numbers, random
from players import Players


def _sum_to(terms: Array, shape: tuple[int, ...]) -> Array:
    padded = (1,) * (terms.ndim - len(shape)) + shape
    return np.asarray(terms.sum(tuple(axis for axis, n in enumerate(padded) if n == 1)))


def _plain_lerp(x: Any, y: Any, w: Any) -> Any:
    return x + w * (y - x)


def lerp(p: Players, row: list[str]) -> Iterator[Case]:
    inputs = [random(numbers(shape), row[0]) for shape in row[1:4]]
    x, y, w = (array.astype(np.float64) for array in inputs)
    name, tolerance = " ".join(row), TOLERANCES.get(row[0], FLOAT_TOLERANCE)
    case = Case("lerp", f"lerp {name}", ["PyTorch", "JAX"], tolerance, _plain_lerp(x, y, w))
    out = empty(case.expected.shape, row[0])
    case.runs[OURS] = p.ours("lerp", out, *inputs, out)
    if p.torch:
        tensors, target = [p.for_torch(array) for array in inputs], p.for_torch(out)
        case.runs["PyTorch"] = lambda: p.torch.lerp(*tensors, out=target)
    if p.jax:
        case.runs["JAX"] = p.jitted(_plain_lerp, *inputs)
    if p.paddle:
        copies = [p.for_paddle(array) for array in inputs]
        case.runs["Paddle"] = lambda: p.paddle.lerp(*copies)
    yield case

    dout = random(out.shape, row[0])
    seed = dout.astype(np.float64)
    terms = (seed * (1 - w), seed * w, seed * (y - x))
    expected = [_sum_to(term, array.shape) for term, array in zip(terms, inputs, strict=True)]
    case = Case("lerp_grad", f"grad {name}", ["PyTorch", "JAX"], tolerance, expected)
    gradients = [empty(array.shape, row[0]) for array in inputs]
    case.runs[OURS] = p.ours("lerp_grad", gradients, *inputs, dout, *gradients)
    p.add_backward(case.runs, lambda module, *ends: module.lerp(*ends), inputs, dout)
    if p.jax:
        case.runs["JAX"] = p.jitted(lambda g, *a: p.jax.vjp(_plain_lerp, *a)[1](g), dout, *inputs)
    yield case


def _copy(array: Array) -> Array:
    result = empty(array.shape, array.dtype)
    result[...] = array
    return result


def arithmetic(p: Players, row: list[str]) -> Iterator[Case]:
    x, y, out = (random(numbers(row[1]), row[0]) for _ in range(3))
    wide = x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)
    dot, total, one, two = np.zeros(1), empty((1,), row[0]), ctypes.c_double(1), ctypes.c_double(2)
    into_total = binding.describe(total)
    into_total.dims[0], into_total.strides[0] = x.size, 0
    add_up = p.ours("accumulate", total, x, into_total.ref)

    def our_sum() -> Any:
        total[0] = 0
        return add_up()

    entries = {
        "mul": (x * y, p.ours("mul", out, x, y, out)),
        "axpby": (x + 2 * y, p.ours("axpby", out, one, x, two, y, out)),
        "dot": (
            np.vdot(wide, x).real,
            p.ours("dot", dot, x, _copy(x), ctypes.c_void_p(dot.ctypes.data)),
        ),
        "sum": (wide.sum(), our_sum),
    }
    if p.torch:
        a, b, same, target = (p.for_torch(array) for array in (x, y, _copy(x), out))
        theirs = {
            "mul": lambda: p.torch.mul(a, b, out=target),
            "axpby": lambda: p.torch.add(a, b, alpha=2, out=target),
            "dot": lambda: p.torch.vdot(a, same).real,
            "sum": a.sum,
        }
    for name, (expected, ours) in entries.items():
        runs = {OURS: ours, "PyTorch": theirs[name]} if p.torch else {OURS: ours}
        yield Case(
            "arithmetic", f"{name} {' '.join(row)}", ["PyTorch"], FLOAT_TOLERANCE, expected, runs
        )
