"""STFTs, convolutions and cosine transforms beside PyTorch, SciPy and ducc0."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import OURS, Case, Run, empty, numbers, random
from players import Players

TOLERANCES = {"float32": 2e-5, "float64": 1e-12, "complex64": 2e-5, "complex128": 1e-12}
MODES = {"full": 80, "same": 81, "valid": 82}
DCT1 = 96


def _noise(shape: tuple[int, ...], dtype: Any) -> Array:
    array = random(shape, dtype)
    array -= array.mean()
    return array


def _aligned(tensor: Any) -> Array:
    array = empty(tensor.shape, tensor.numpy().dtype)
    array[...] = tensor.numpy()
    return array


def stft(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, the signals' shape, the frame's size and the hop."""
    if not p.torch:
        return
    x, size, hop = _noise(numbers(row[1]), row[0]), int(row[2]), int(row[3])
    window = np.hanning(size + 1)[:size].astype(row[0])
    opts, taper = ctypes.byref(binding.StftOpts(size, hop)), p.for_torch(window)

    def forward(signal: Any) -> Any:
        return p.torch.stft(signal, size, hop, window=taper, return_complex=True).mT

    # PyTorch's spectra lie in memory as ours do.
    spectrum = _aligned(forward(p.for_torch(x)))
    signal, bins, leaf = p.for_torch(x), p.for_torch(spectrum), p.for_torch(x).requires_grad_()
    graph = forward(leaf)
    theirs: dict[str, Run] = {
        "stft": lambda: forward(signal),
        "istft": lambda: p.torch.istft(bins.mT, size, hop, window=taper, length=x.shape[-1]),
        "stft_grad": lambda: p.torch.autograd.grad(graph, leaf, bins, retain_graph=True)[0],
    }
    for name, run in theirs.items():
        expected = _aligned(run())
        out = empty(expected.shape, expected.dtype)
        ours = p.ours(name, out, x if name == "stft" else spectrum, window, opts, out)
        runs = {OURS: ours, "PyTorch": run}
        title = f"{name} {' '.join(row)}"
        yield Case("stft", title, ["PyTorch"], TOLERANCES[row[0]], expected, runs)


def _torch_convolve(p: Players, x: Any, y: Any, axes: tuple[int, ...], mode: str) -> Any:
    pairs = [(x.shape[axis], y.shape[axis]) for axis in axes]
    sizes = [p.scipy.fft.next_fast_len(n + m - 1, real=not x.is_complex()) for n, m in pairs]
    fft = p.torch.fft
    there, back = (fft.fftn, fft.ifftn) if x.is_complex() else (fft.rfftn, fft.irfftn)
    result = back(there(x, sizes, axes) * there(y, sizes, axes), sizes, axes)
    for axis, (n, m) in zip(axes, pairs, strict=True):
        kept = {"full": (0, n + m - 1), "same": ((m - 1) // 2, n), "valid": (m - 1, n - m + 1)}
        result = result.narrow(axis, *kept[mode])
    return result


def convolve(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, the shapes of x and y, the axes and the mode."""
    if not p.scipy:
        return
    x, y = (_noise(numbers(shape), row[0]) for shape in row[1:3])
    axes, mode = numbers(row[3]), row[4]
    runs: dict[str, Run] = {
        "SciPy/fft": lambda: p.scipy.signal.fftconvolve(x, y, mode, axes),
        "SciPy/oa": lambda: p.scipy.signal.oaconvolve(x, y, mode, axes),
    }
    expected = runs["SciPy/fft"]()
    out = empty(expected.shape, row[0])
    runs[OURS] = p.ours("convolve", out, x, y, MODES[mode], len(axes), binding.axis_list(axes), out)
    if p.torch:
        a, b = p.for_torch(x), p.for_torch(y)
        runs["PyTorch"] = lambda: _torch_convolve(p, a, b, axes, mode)
    yield Case("convolve", " ".join(row), ["SciPy", "PyTorch"], TOLERANCES[row[0]], expected, runs)


def _dct_case(p: Players, row: list[str], kind: int) -> Case:
    x, axes = _noise(numbers(row[1]), row[0]), numbers(row[2])
    out = empty(x.shape, x.dtype)
    runs: dict[str, Run] = {
        OURS: p.ours("dct", out, DCT1 + kind - 1, x, binding.fft_options(axes), out),
        "SciPy": lambda: p.scipy.fft.dctn(x, kind, axes=axes, workers=p.threads),
    }
    if p.ducc0:
        runs["ducc0"] = lambda: p.ducc0.fft.dct(x, kind, axes, out=out, nthreads=p.threads)
    title = f"dct{kind} {' '.join(row)}"
    return Case("dct", title, ["SciPy", "ducc0"], TOLERANCES[row[0]], runs["SciPy"](), runs)


def dct(p: Players, row: list[str]) -> Iterator[Case]:
    """A row is a dtype, a shape and its axes. It is run as types 2, 3 and 4."""
    if p.scipy:
        yield from (_dct_case(p, row, kind) for kind in (2, 3, 4))
