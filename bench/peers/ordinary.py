"""Ordinary calls beside NumPy: a table of known cliffs, and calls drawn at random.

A row is a kernel and its operands, each as dtype:shape:layout. A layout is "-" for row-major, or
any of: p and digits, for the order of the axes in memory; c, cropped from a wider array; s, every
other element; r, reversed along the last axis.
"""

import ctypes
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import OURS, Case, Run, empty, numbers, random
from players import Players

Contest = tuple[Run, Run]  # ours, and NumPy's or SciPy's

OP_MAX, OP_MEAN, OP_NORM, OP_ARGMAX, CONV_SAME, DCT2 = 132, 193, 194, 195, 81, 97
ALONG_AN_AXIS = ("max", "argmax", "mean", "norm", "convolve", "dct")


def _operand(text: str) -> Array:
    dtype, dims, layout = text.split(":")
    shape = numbers(dims)
    digits = re.search(r"p(\d+)", layout)
    order = [int(digit) for digit in digits[1]] if digits else list(range(len(shape)))
    stored = [shape[axis] for axis in order]
    if not stored:
        return random((), dtype)
    step = 2 if "s" in layout else 1
    array = random((*stored[:-1], stored[-1] * step + 3 * ("c" in layout)), dtype)
    array = array[..., : stored[-1] * step : step].transpose(np.argsort(order))
    return array[..., ::-1] if "r" in layout else array


def _returning(result: Any, action: Callable[[], Any]) -> Run:
    def run() -> Any:
        action()
        return result

    return run


def _copy(p: Players, x: Array, out: Array) -> Contest:
    if x.dtype.kind == "f":
        x *= 100  # or every integer would be 0
    elif x.dtype.kind in "iu":
        x %= 100  # NumPy wraps what does not fit, where we saturate
    return p.ours("copy", out, x, out), _returning(out, lambda: np.copyto(out, x, "unsafe"))


def _fill(p: Players, out: Array) -> Contest:
    return p.ours("fill", out, ctypes.c_double(3), out), _returning(out, lambda: out.fill(3))


def _roll(p: Players, x: Array, out: Array) -> Contest:
    shifts = [n // 2 for n in x.shape]
    ours = p.ours("roll", out, x, x.ndim, (ctypes.c_int64 * 16)(*shifts), out)
    return ours, lambda: np.fft.fftshift(x)


def _mul(p: Players, x: Array, y: Array, out: Array) -> Contest:
    return p.ours("mul", out, x, y, out), lambda: np.multiply(x, y, out)


def _add(p: Players, x: Array, y: Array, out: Array) -> Contest:
    one = ctypes.c_double(1)
    return p.ours("axpby", out, one, x, one, y, out), lambda: np.add(x, y, out)


def _lerp(p: Players, x: Array, y: Array, w: Array, out: Array) -> Contest:
    def theirs() -> Any:
        return np.add(np.multiply(np.subtract(y, x, out), w, out), x, out)

    return p.ours("lerp", out, x, y, w, out), theirs


def _summed(terms: Array, out: Array) -> Any:
    axes = tuple(axis for axis, n in enumerate(out.shape) if n == 1)
    return np.add.reduce(terms, axes, out=out, keepdims=True)


def _mul_grad(p: Players, x: Array, y: Array, dout: Array) -> Contest:
    dx, dy, terms = (empty(array.shape, array.dtype) for array in (x, y, dout))

    def gradient(other: Array, out: Array) -> Any:
        if out.shape == dout.shape:
            return np.multiply(dout, other.conj(), out)
        return _summed(np.multiply(dout, other.conj(), terms), out)

    ours = p.ours("mul_grad", [dx, dy], x, y, dout, dx, dy)
    return ours, lambda: [gradient(y, dx), gradient(x, dy)]


def _accumulating(p: Players, x: Array, out: Array, view: Array) -> Run:
    clear = p.ours("fill", out, ctypes.c_double(0), out)
    add = p.ours("accumulate", out, x, view)
    return lambda: (clear(), add())[1]


def _sum(p: Players, x: Array, out: Array) -> Contest:
    return _accumulating(p, x, out, np.broadcast_to(out, x.shape)), lambda: _summed(x, out)


def _overlap_add(p: Players, x: Array) -> Contest:
    """x is the positions and then the window, along each of one or two axes."""
    axes = x.ndim // 2
    window = x.shape[axes:]
    out = empty([n + width - 1 for n, width in zip(x.shape, window, strict=False)], x.dtype)

    def theirs() -> Any:
        out.fill(0)
        for tap in np.ndindex(window):
            part = out[tuple(slice(at, at + n) for at, n in zip(tap, x.shape, strict=False))]
            index: Any = (..., *tap)
            part += x[index]
        return out

    windows = np.lib.stride_tricks.sliding_window_view(out, window)
    return _accumulating(p, x, out, windows), theirs


def _dot(p: Players, x: Array, y: Array) -> Contest:
    result = np.zeros(1)
    ours = p.ours("dot", result, x, y, ctypes.c_void_p(result.ctypes.data))
    return ours, lambda: np.vdot(x, y).real


def _reduction(p: Players, op: int, theirs: Callable[..., Any], x: Array, out: Array) -> Contest:
    axes = tuple(axis for axis, n in enumerate(out.shape) if n == 1)
    ours = p.ours("reduce", out, op, x, len(axes), binding.axis_list(axes), out)
    return ours, lambda: theirs(x, axis=axes if len(axes) > 1 else axes[0], keepdims=True)


def _max(p: Players, x: Array, out: Array) -> Contest:
    return _reduction(p, OP_MAX, np.max, x, out)


def _argmax(p: Players, x: Array, out: Array) -> Contest:
    return _reduction(p, OP_ARGMAX, np.argmax, x, out)


def _mean(p: Players, x: Array, out: Array) -> Contest:
    return _reduction(p, OP_MEAN, np.mean, x, out)


def _norm(p: Players, x: Array, out: Array) -> Contest:
    return _reduction(p, OP_NORM, np.linalg.vector_norm, x, out)


def _convolve(p: Players, x: Array, y: Array, out: Array) -> Contest:
    """Along the first axis on which y has several elements."""
    axis = next(axis for axis, n in enumerate(y.shape) if n > 1)
    ours = p.ours("convolve", out, x, y, CONV_SAME, 1, binding.axis_list((axis,)), out)
    if y.size == y.shape[axis] and y.size % 2 and x.dtype.kind == "f":
        return ours, lambda: p.scipy.ndimage.convolve1d(x, y.ravel(), axis, mode="constant")
    return ours, lambda: p.scipy.signal.oaconvolve(x, y, "same", axis)


def _dct(p: Players, x: Array, out: Array, marker: Array) -> Contest:
    """Along the axis on which the marker has several elements."""
    axis = int(np.argmax(marker.shape))
    ours = p.ours("dct", out, DCT2, x, binding.fft_options((axis,)), out)
    return ours, lambda: p.scipy.fft.dct(x, axis=axis)


KERNELS: dict[str, Callable[..., Contest]] = {
    function.__name__[1:]: function
    for function in (
        *(_copy, _fill, _roll, _mul, _add, _lerp, _mul_grad, _sum, _overlap_add, _dot),
        *(_max, _argmax, _mean, _norm, _convolve, _dct),
    )
}


def ordinary(p: Players, row: list[str]) -> Iterator[Case]:
    if row[0] in ("convolve", "dct") and not p.scipy:
        return
    ours, theirs = KERNELS[row[0]](p, *map(_operand, row[1:]))
    found = theirs()
    expected = [np.array(part) for part in found] if isinstance(found, list) else np.array(found)
    # NumPy adds in the operands' precision, and it is its result that ours is held against.
    tolerance = 5e-2 if row[0] in ("sum", "mul_grad", "dot", "mean", "norm") else 2e-3
    yield Case(
        "ordinary", " ".join(row), ["NumPy"], tolerance, expected, {OURS: ours, "NumPy": theirs}
    )


# ---- Drawing rows ----

FLOATS = ["float32"] * 4 + ["float64"] * 2 + ["complex64", "complex128"]
DTYPES = [name for name in binding.DTYPES if name != "bfloat16"] + FLOATS


def _random_shape(generator: np.random.Generator) -> list[int]:
    size, rank = 10 ** generator.uniform(3, 7), int(generator.integers(1, 6))
    shares = generator.dirichlet([0.8] * rank)
    shape = [max(2, round(size**share)) for share in shares]
    longest = int(np.argmax(shape))
    shape[longest] = max(2, round(shape[longest] * size / math.prod(shape)))
    return shape


def _random_operand(
    generator: np.random.Generator, dtype: str, shape: list[int], plain: float
) -> str:
    order = "".join(map(str, generator.permutation(len(shape))))
    layout = "-" if generator.random() < plain else generator.choice([f"p{order}", "c", "s", "r"])
    return f"{dtype}:{','.join(map(str, shape))}:{layout}"


def _random_row(generator: np.random.Generator) -> list[str]:
    kernels = [name for name in KERNELS if name not in ("overlap_add", *ALONG_AN_AXIS)]
    kernel = str(generator.choice(["copy"] * 3 + kernels))
    shape = _random_shape(generator)
    dtype = str(generator.choice(DTYPES if kernel in ("copy", "fill", "roll") else FLOATS))
    real = np.empty(0, dtype).real.dtype.name

    def whole(of: str = dtype, plain: float = 0.6) -> str:
        return _random_operand(generator, of, shape, plain)

    def part(of: str = dtype, chance: float = 0.5) -> str:
        if generator.random() >= chance:
            return whole(of)
        return _random_operand(
            generator, of, [n if generator.random() < 0.5 else 1 for n in shape], 0.8
        )

    target = str(generator.choice(FLOATS[-2:] if real != dtype else DTYPES))
    operands = {
        "copy": [part(chance=0.2), whole(target if generator.random() < 0.5 else dtype, 0.8)],
        "fill": [whole()],
        "roll": [whole(), whole(plain=1)],
        "mul": [whole(), part(real if generator.random() < 0.3 else dtype), whole(plain=0.8)],
        "add": [whole(), part(), whole(plain=0.8)],
        "lerp": [whole(), part(), part(real), whole(plain=0.8)],
        "mul_grad": [whole(), part(), whole()],
        "sum": [whole(), part(chance=1)],
        "dot": [whole(), whole()],
    }
    return [kernel, *operands[kernel]]


def _random_row_along_an_axis(generator: np.random.Generator) -> list[str]:
    """Half of the shapes end in a few channels."""
    kernel, dtype = str(generator.choice(ALONG_AN_AXIS)), str(generator.choice(FLOATS[:-2]))
    shape = _random_shape(generator)
    if generator.random() < 0.5:
        channels, longest = int(generator.choice([2, 3, 3, 4, 5, 7, 15, 17])), np.argmax(shape)
        shape[longest] = max(2, shape[longest] // channels)
        shape.append(channels)
    axis = int(generator.integers(len(shape)))

    def with_length(length: int, others: list[int], of: str = dtype) -> str:
        return _random_operand(generator, of, [*others[:axis], length, *others[axis + 1 :]], 1)

    x, ones = _random_operand(generator, dtype, shape, 0.8), [1] * len(shape)
    if kernel == "convolve":
        taps = min(int(generator.choice([3, 5, 9, 31, 101])), shape[axis])
        return [kernel, x, with_length(taps, ones), with_length(shape[axis], shape)]
    if kernel == "dct":
        return [kernel, x, with_length(shape[axis], shape), with_length(2, ones)]
    return [kernel, x, with_length(1, shape, "int64" if kernel == "argmax" else dtype)]


def random_rows(seed: int) -> Iterator[list[str]]:
    generator = np.random.default_rng(seed)
    yield from (_random_row(generator) for _ in range(200))
    yield from (_random_row_along_an_axis(generator) for _ in range(100))
