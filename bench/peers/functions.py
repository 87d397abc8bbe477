"""Elementwise functions and reductions beside PyTorch and NumPy.

A row is an op, a dtype and a shape, and then for a reduction its axes, or for an op of two inputs
"same", "row" or a number for y.
"""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import OURS, Case, Run, empty, numbers, random
from players import Players

# Each op's code, and its function in PyTorch and NumPy.
Ops = dict[str, tuple[int, str, Callable[..., Any]]]
UNARY: Ops = {
    "conj": (64, "conj_physical", np.conj),
    "sign": (65, "sgn", np.sign),
    "exp": (66, "exp", np.exp),
    "abs": (67, "abs", np.abs),
    "abs2": (68, "square", np.square),
    "angle": (69, "angle", lambda x, out: np.arctan2(x.imag, x.real, out=out)),
    "sqrt": (70, "sqrt", np.sqrt),
    "log": (71, "log", np.log),
    "sin": (72, "sin", np.sin),
    "cos": (73, "cos", np.cos),
}
BINARY: Ops = {
    "add": (128, "add", np.add),
    "sub": (129, "sub", np.subtract),
    "mul": (130, "mul", np.multiply),
    "div": (131, "div", np.divide),
    "max": (132, "maximum", np.maximum),
    "min": (133, "minimum", np.minimum),
    "pow": (134, "pow", np.power),
    "polar": (135, "polar", lambda x, y, out: np.multiply(x, np.exp(1j * y), out=out)),
}
REDUCTIONS: Ops = {
    "amax": (132, "amax", np.max),
    "amin": (133, "amin", np.min),
    "sum": (192, "sum", np.sum),
    "mean": (193, "mean", np.mean),
    "norm": (194, "norm", np.linalg.norm),
    "argmax": (195, "argmax", np.argmax),
    "argmin": (196, "argmin", np.argmin),
}
COMPLEX_OPS = "conj sign exp abs abs2 angle add sub mul div sum mean norm".split()
RIVALS = ["PyTorch", "NumPy"]
TOLERANCE = 1e-4  # NumPy's result is the reference, and it adds columns plainly


def _squared_size(module: Any, x: Any, out: Any) -> Any:
    return module.add(module.square(x.real), module.square(x.imag), out=out)


def _elementwise(p: Players, row: list[str], x: Array) -> Case:
    op, (code, name, function) = row[0], (UNARY | BINARY)[row[0]]
    real = x.real.dtype
    gives = real if op in ("abs", "abs2", "angle") else x.dtype
    out = empty(x.shape, np.result_type(real, 1j) if op == "polar" else gives)
    inputs: list[Any] = [x]
    if op in UNARY:
        ours = p.ours("unary", out, code, x, out)
    elif row[3] in ("same", "row"):
        inputs.append(random(x.shape[-1:] if row[3] == "row" else x.shape, x.dtype))
        ours = p.ours("binary", out, code, *inputs, out)
    else:
        inputs.append(np.array(row[3], real))
        ours = p.ours("binary_scalar", out, code, x, ctypes.c_double(float(row[3])), out)
    runs: dict[str, Run] = {OURS: ours, "NumPy": lambda: function(*inputs, out=out)}
    if p.torch:
        *tensors, target = (p.for_torch(array) for array in (*inputs, out))
        runs["PyTorch"] = lambda: getattr(p.torch, name)(*tensors, out=target)
    if op == "abs2" and x.dtype != real:
        runs["NumPy"] = lambda: _squared_size(np, x, out)
        if p.torch:
            runs["PyTorch"] = lambda: _squared_size(p.torch, tensors[0], target)
    return Case("functions", " ".join(row), RIVALS, TOLERANCE, np.array(runs["NumPy"]()), runs)


def _reduction(p: Players, row: list[str], x: Array) -> Case:
    (code, name, function), axes = REDUCTIONS[row[0]], numbers(row[3])
    axis = axes[0] if axes else None
    expected = np.asarray(function(x, axis=axis))
    out = empty(expected.shape, expected.dtype)
    runs = {
        OURS: p.ours("reduce", out, code, x, len(axes), binding.axis_list(axes), out),
        "NumPy": lambda: function(x, axis=axis),
    }
    if p.torch:
        tensor, dims = p.for_torch(x), {"dim": axis} if axes else {}
        runs["PyTorch"] = lambda: getattr(p.torch, name)(tensor, **dims)
    return Case("functions", " ".join(row), RIVALS, TOLERANCE, expected, runs)


def functions(p: Players, row: list[str]) -> Iterator[Case]:
    x = random(numbers(row[2]), row[1])
    x *= 8
    x += 0.01
    yield (_reduction if row[0] in REDUCTIONS else _elementwise)(p, row, x)


def random_rows(seed: int) -> Iterator[list[str]]:
    """Every op in every dtype that it takes, on 250,000 to a million elements."""
    generator = np.random.default_rng(seed)
    for op in UNARY | BINARY | REDUCTIONS:
        dtypes = ["float32", "float64"] * (op != "angle")
        dtypes += ["complex64", "complex128"] * (op in COMPLEX_OPS)
        variants = [["same"], [str(generator.choice(["row", "0.3"]))]] if op in BINARY else [[]]
        for dtype in dtypes:
            for variant in [["-"], ["0"], ["1"]] if op in REDUCTIONS else variants:
                columns = round(2 ** generator.uniform(5, 12))
                rows = round(250_000 * 4 ** generator.random() / columns)
                yield [op, dtype, f"{rows},{columns}", *variant]
