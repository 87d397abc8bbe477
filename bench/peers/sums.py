"""Sums of products, resampling and indexing, beside PyTorch, NumPy and SciPy."""

import ctypes
from collections.abc import Iterator

import numpy as np

import binding
from binding import Array
from contest import OURS, Case, Run, empty, numbers, random
from dsp import TOLERANCES
from players import Players


def _along(array: Array, letters: str, common: str) -> Array:
    """A view with an axis for each of the common letters."""
    order = sorted(range(len(letters)), key=lambda axis: common.index(letters[axis]))
    return array.transpose(order)[tuple(slice(None) if c in letters else None for c in common)]


def mul_sum(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, an einsum, and the shapes of its two inputs."""
    formula = row[1]
    first, second, kept = formula.replace("->", ",").split(",")
    x, y = (random(numbers(shape), row[0]) for shape in row[2:4])
    expected = np.einsum(formula, x, y, optimize=True)
    out = empty(expected.shape, row[0])
    common = kept + "".join(sorted(set(first + second) - set(kept)))
    axes = range(len(kept), len(common))
    views = _along(x, first, common), _along(y, second, common)
    runs: dict[str, Run] = {
        OURS: p.ours("mul_sum", out, *views, len(axes), binding.axis_list(axes), out),
        "NumPy/plain": lambda: np.einsum(formula, x, y, out=out),
        "NumPy/optimized": lambda: np.einsum(formula, x, y, out=out, optimize=True),
    }
    if p.torch:
        a, b = p.for_torch(x), p.for_torch(y)
        runs["PyTorch"] = lambda: p.torch.einsum(formula, a, b)
    yield Case("mul_sum", " ".join(row), ["PyTorch", "NumPy"], TOLERANCES[row[0]], expected, runs)


def upfirdn(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, a shape, an axis, the number of taps, up and down."""
    if not p.scipy:
        return
    x = random(numbers(row[1]), row[0])
    axis, count, up, down = map(int, row[2:])
    taps = random((count,), x.real.dtype)
    runs: dict[str, Run] = {"SciPy": lambda: p.scipy.signal.upfirdn(taps, x, up, down, axis)}
    expected = runs["SciPy"]()
    out = empty(expected.shape, row[0])
    runs[OURS] = p.ours("upfirdn", out, x, taps, *map(ctypes.c_int64, (up, down, 0)), axis, out)
    yield Case("upfirdn", " ".join(row), ["SciPy"], TOLERANCES[row[0]], expected, runs)


def take(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, a shape, an axis, and the number of indices, which are drawn at random."""
    x, axis = random(numbers(row[1]), row[0]), int(row[2])
    indices = np.random.default_rng(0).integers(x.shape[axis], size=int(row[3]))
    expected = x.take(indices, axis)
    out = empty(expected.shape, row[0])
    runs: dict[str, Run] = {
        OURS: p.ours("take", out, x, axis, indices, out),
        "NumPy/checked": lambda: x.take(indices, axis),
        "NumPy/wrapped": lambda: x.take(indices, axis, out, "wrap"),
    }
    if p.torch:
        a, chosen, result = map(p.for_torch, (x, indices, out))
        runs["PyTorch"] = lambda: p.torch.index_select(a, axis, chosen, out=result)
    yield Case("take", " ".join(row), ["PyTorch", "NumPy"], 0, expected, runs)
