"""The suites of FFTs and their gradients."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import FLOAT_TOLERANCE, OURS, TOLERANCES, Case, empty, numbers, random
from players import Players


def _transform(module: Any, name: str, x: Any, lengths: list[int], axes: tuple[int, ...]) -> Any:
    return getattr(module.fft, name)(x, lengths if name == "irfftn" else None, axes)


FFT_NAMES = {"c2c": "fftn", "r2c": "rfftn", "c2r": "irfftn"}


def _fft_case(p: Players, row: list[str], kind: str, x: Array) -> Case:
    axes, name = numbers(row[2]), FFT_NAMES[kind]
    lengths = [numbers(row[1])[axis] for axis in axes]
    expected = _transform(np, name, x, lengths, axes)
    out = empty(expected.shape, row[0] if kind == "c2r" else np.result_type(row[0], np.complex64))
    tolerance = TOLERANCES.get(row[0], FLOAT_TOLERANCE)
    case = Case("fft", f"{kind} {' '.join(row)}", ["PyTorch", "ducc0", "JAX"], tolerance, expected)
    case.runs[OURS] = p.ours(f"fft_{kind}", out, x, binding.fft_options(axes), out)
    if p.torch:
        source, target = p.for_torch(x), p.for_torch(out)
        function = getattr(p.torch.fft, name)
        case.runs["PyTorch"] = lambda: function(source, lengths, axes)
        case.runs["PyTorch/out"] = lambda: function(source, lengths, axes, out=target)
    if p.ducc0:
        inverse = {"lastsize": lengths[-1], "forward": False, "inorm": 2} if kind == "c2r" else {}
        ducc = getattr(p.ducc0.fft, kind)
        case.runs["ducc0"] = lambda: ducc(x, axes, out=out, nthreads=p.threads, **inverse)
    if p.jax:
        case.runs["JAX"] = p.jitted(lambda a: _transform(p.jax.numpy, name, a, lengths, axes), x)
    if p.paddle:
        tensor = p.for_paddle(x)
        case.runs["Paddle"] = lambda: _transform(p.paddle, name, tensor, lengths, axes)
    return case


def _fft_gradient_case(p: Players, row: list[str], kind: str, x: Array, dout: Array) -> Case:
    axes, name = numbers(row[2]), FFT_NAMES[kind]
    lengths = [numbers(row[1])[axis] for axis in axes]
    expected: Array
    if kind == "r2c":
        expected = np.fft.ifftn(dout, lengths, axes, norm="forward").real
    else:
        expected = np.fft.rfftn(dout, lengths, axes, norm="forward")
        np.moveaxis(expected, axes[-1], 0)[1 : (lengths[-1] + 1) // 2] *= 2
    dx, tolerance = empty(x.shape, x.dtype), TOLERANCES.get(row[0], FLOAT_TOLERANCE)
    case = Case(
        "fft gradients", f"{kind}_grad {' '.join(row)}", ["PyTorch", "JAX"], tolerance, [expected]
    )
    case.runs[OURS] = p.ours(f"fft_{kind}_grad", [dx], dout, binding.fft_options(axes), dx)
    p.add_backward(
        case.runs, lambda module, a: _transform(module, name, a, lengths, axes), [x], dout
    )
    if p.jax:
        # JAX's cotangents are the conjugates of ours. Converting them is left out of its time.
        def backward(a: Any, seed: Any) -> Any:
            return p.jax.vjp(lambda b: _transform(p.jax.numpy, name, b, lengths, axes), a)[1](seed)

        run = p.jitted(backward, x, dout.conj())
        case.runs["JAX"] = lambda: [_Conjugated(run()[0])]
    return case


class _Conjugated:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __array__(self, *_: Any, **__: Any) -> Array:
        return np.asarray(self.value).conj()


def fft(p: Players, row: list[str]) -> Iterator[Case]:
    shape, complex_dtype = numbers(row[1]), np.result_type(row[0], np.complex64)
    signal = random(shape, row[0])
    signal -= 0.5
    bins = np.fft.rfftn(signal, axes=numbers(row[2]))
    spectrum = empty(bins.shape, complex_dtype)
    spectrum[...] = bins
    yield _fft_case(p, row, "c2c", random(shape, complex_dtype))
    yield _fft_case(p, row, "r2c", signal)
    yield _fft_case(p, row, "c2r", spectrum)
    yield _fft_gradient_case(p, row, "r2c", signal, spectrum)
    yield _fft_gradient_case(p, row, "c2r", spectrum, signal)


def lengths(p: Players, row: list[str]) -> Iterator[Case]:
    for case in itertools.islice(fft(p, row), len(FFT_NAMES)):
        case.group = "fft at random lengths"
        yield case


def random_length_rows(seed: int) -> Iterator[list[str]]:
    """Batches of about 2^19 points. Lengths are log-uniform from 8 to 8000, and every other one is
    moved to the nearest with no factor above 7."""
    powers = ([prime**k for k in range(13)] for prime in (2, 3, 5, 7))
    smooth = [n for n in map(math.prod, itertools.product(*powers)) if 8 <= n <= 8000]
    generator = np.random.default_rng(seed)
    for index in range(48):
        n = round(8 * 1000 ** generator.random())
        if index % 2:
            n = smooth[int(np.argmin(np.abs(np.array(smooth) - n)))]
        yield ["float64" if index % 8 >= 6 else "float32", f"{2**19 // n},{n}", "1"]
