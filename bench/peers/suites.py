"""The cases of the benchmark against peers. Each suite turns one row of its table into cases."""

import ctypes
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import binding
import dsp
import functions
import ordinary
import sums
from binding import Array
from contest import OURS, Case, Run, empty, numbers, random
from players import Players

TOLERANCES = {"float64": 1e-12, "float16": 2e-3, "bfloat16": 2e-2}
FLOAT_TOLERANCE = 2e-5


def transpose(p: Players, row: list[str]) -> Iterator[Case]:
    x, axes = random(numbers(row[1]), row[0]), numbers(row[2])
    to = row[3] if len(row) > 3 else row[0]
    if np.dtype(to).kind in "iu" and x.dtype.kind == "f":
        x *= 100  # or every result would be 0
    view = x.transpose(axes)
    out = empty(view.shape, to)
    case = Case("transpose", " ".join(row), ["PyTorch", "NumPy", "JAX"], 0, view.astype(to))
    case.runs[OURS] = p.ours("transpose", out, x, len(axes), binding.axis_list(axes), out)

    def with_numpy() -> Array:
        np.copyto(out, view, casting="unsafe")
        return out

    case.runs["NumPy"] = with_numpy
    if p.torch:
        source, target = p.for_torch(x).permute(axes), p.for_torch(out)
        case.runs["PyTorch"] = lambda: target.copy_(source)
    if p.jax:
        case.runs["JAX"] = p.jitted(lambda a: a.transpose(axes).astype(to), x)
    if p.paddle:
        tensor = p.for_paddle(x)
        case.runs["Paddle"] = lambda: tensor.transpose(axes).contiguous().astype(to)
    yield case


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


def _copy(array: Array) -> Array:
    result = empty(array.shape, array.dtype)
    result[...] = array
    return result


def matmul(p: Players, row: list[str]) -> Iterator[Case]:
    """The batch is the innermost axis in memory, as a spectral layer's modes are."""
    batch, m, k, n = numbers(row[1])
    arrays = [random(shape, row[0]) for shape in ((m, k, batch), (k, n, batch), (m, n, batch))]
    x, y, out = (array.transpose(2, 0, 1) for array in arrays)
    case = Case("matmul", " ".join(row), ["PyTorch"], FLOAT_TOLERANCE, x @ y)
    case.runs[OURS] = p.ours("matmul", out, x, y, out)
    if p.torch:
        a, b, target = (p.for_torch(array) for array in (x, y, out))
        case.runs["PyTorch"] = lambda: p.torch.matmul(a, b)
        case.runs["PyTorch/out"] = lambda: p.torch.matmul(a, b, out=target)
    yield case


def _torch_fno_step(torch: Any, leaves: list[Any], target: Any, modes: int, prunes: bool) -> Any:
    """The usual layer, or with `prunes` one that skips dropped columns as the example does."""
    x, weights = leaves
    spectrum = (
        torch.fft.fft(torch.fft.rfft(x)[..., :modes], dim=2) if prunes else torch.fft.rfft2(x)
    )
    mixed = torch.zeros(spectrum.shape, dtype=spectrum.dtype)
    for corner, rows in enumerate((slice(modes), slice(-modes, None))):
        kept = spectrum[:, :, rows, :modes]
        mixed[:, :, rows, :modes] = torch.einsum("bixy,xyio->boxy", kept, weights[corner])
    y = (
        torch.fft.irfft(torch.fft.ifft(mixed, dim=2), x.shape[3])
        if prunes
        else torch.fft.irfft2(mixed)
    )
    return torch.autograd.grad(torch.nn.functional.mse_loss(y.relu(), target), leaves)


def fno(p: Players, row: list[str]) -> Iterator[Case]:
    """One training step of examples/fno_layer.c. Its gradients are checked against PyTorch's."""
    if not p.torch:
        return
    shape, modes = numbers(row[1]), int(row[2])
    x, target, dx = (random(shape, row[0]) for _ in range(3))
    weights, d_weights = (
        random((2, modes, modes, shape[1], shape[1]), np.complex64) for _ in range(2)
    )
    tensors = [binding.describe(array).ref for array in (x, weights, target, dx, d_weights)]
    p.lib.fno_create.restype = ctypes.c_void_p
    layer = ctypes.c_void_p(p.lib.fno_create(tensors[0], ctypes.c_int64(modes)))
    leaves, goal = (
        [p.for_torch(array).requires_grad_() for array in (x, weights)],
        p.for_torch(target),
    )

    def ours() -> Any:
        p.lib.fno_step(layer, *tensors)
        return dx, d_weights

    runs: dict[str, Run] = {
        OURS: ours,
        "PyTorch": lambda: _torch_fno_step(p.torch, leaves, goal, modes, False),
        "PyTorch/pruned": lambda: _torch_fno_step(p.torch, leaves, goal, modes, True),
    }
    yield Case("fno step", " ".join(row), ["PyTorch"], FLOAT_TOLERANCE, runs["PyTorch"](), runs)
    p.lib.fno_destroy(layer)


SUITES = {
    suite.__name__: suite
    for suite in (
        transpose,
        fft,
        lengths,
        lerp,
        arithmetic,
        matmul,
        fno,
        functions.functions,
        ordinary.ordinary,
        dsp.stft,
        dsp.convolve,
        dsp.dct,
        sums.mul_sum,
        sums.upfirdn,
        sums.take,
    )
}
SUITES["cliffs"] = ordinary.ordinary
RANDOM_ROWS = {
    "functions": functions.random_rows,
    "lengths": random_length_rows,
    "ordinary": ordinary.random_rows,
}
