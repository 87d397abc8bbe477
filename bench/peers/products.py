"""The suites of matrix products, and of a neural operator."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np

import binding
from contest import FLOAT_TOLERANCE, OURS, Case, Run, numbers, random
from players import Players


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
