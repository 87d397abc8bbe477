"""Shares tensors with PyTorch through DLPack, then races it and a device copy."""

import argparse
import ctypes
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from binding import Tensor, axis_list, check, fft_options, load

Run = Callable[[], object]
QUEUED = 8  # calls for each wait
ABS, ADD, MAX, SUM = 67, 128, 132, 192
BIG = (64, 256, 4096)
FFT_SHAPES = ((16384, 1024), (4096, 4001), (64, 512, 512))

python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
FRESH, USED = b"dltensor", b"used_dltensor"  # a capsule keeps the address of its name


class Library:
    def __init__(self, build: Path, device: str) -> None:
        self.core = load(str(build / "libtensork.so"), ctypes.RTLD_GLOBAL)
        self.device, self.ctx = device, ctypes.c_void_p()
        if device == "cuda":
            cuda = ctypes.PyDLL(str(build / "libtensork_cuda.so"))
            result = ctypes.byref(self.ctx)
            check(self.core, cuda.tensork_cuda_context_create(0, None, None, None, result))

    def call(self, name: str, *arguments: Any) -> None:
        check(self.core, getattr(self.core, f"tensork_{name}")(self.ctx, *arguments))

    def take(self, x: torch.Tensor) -> Tensor:
        capsule = ctypes.py_object(torch.utils.dlpack.to_dlpack(x.detach()))
        managed = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, FRESH))
        python.PyCapsule_SetName(capsule, USED)
        tensor: Tensor = self.core.tensork_from_dlpack_legacy(self.ctx, managed)
        check(self.core, tensor.status)
        return tensor

    def give(self, x: Tensor) -> Any:
        managed = ctypes.c_void_p()
        self.call("to_dlpack_legacy", x.ref, ctypes.byref(managed))
        return torch.utils.dlpack.from_dlpack(python.PyCapsule_New(managed, FRESH, None))

    def release(self, *tensors: Tensor) -> None:
        for tensor in tensors:
            self.core.tensork_release(tensor.ref)

    def seconds(self, run: Run) -> float:
        """Both libraries use the default stream, so one wait serves either."""
        best = math.inf
        for _ in range(6):
            self.call("context_synchronize")
            start = time.perf_counter()
            for _ in range(QUEUED):
                run()
            self.call("context_synchronize")
            best = min(best, (time.perf_counter() - start) / QUEUED)
        return best


def round_trip(lib: Library) -> None:
    theirs = torch.arange(24.0, device=lib.device).reshape(4, 6)[1:, ::2].T
    expected = 2 * theirs
    ours = lib.take(theirs)
    lib.call("binary", ADD, ours.ref, ours.ref, ours.ref)
    back = lib.give(ours)
    lib.release(ours)
    assert (back.data_ptr(), back.device) == (theirs.data_ptr(), theirs.device)
    assert torch.equal(back, expected)
    print("DLPack: a strided tensor went both ways with no copy")


class Table:
    def __init__(self, lib: Library, is_toy: bool) -> None:
        self.lib, self.is_toy, self.failures = lib, is_toy, 0
        x, y = self.random(BIG), self.random(BIG)
        self.copy_rate = 2 * x.nbytes / lib.seconds(lambda: y.copy_(x))
        print(f"A device copy reads and writes {self.copy_rate / 1e9:.0f} GB/s. Shares of that:")
        print(f"{'':52}{'ours':>8}{'PyTorch':>9}")

    def random(self, shape: tuple[int, ...], dtype: Any = torch.float32) -> Any:
        lengths = [min(n, 8) if self.is_toy else n for n in shape]
        return (4 * torch.rand(lengths, device=self.lib.device)).to(dtype)

    def race(self, title: str, theirs: Callable[[], Any], name: str, *arguments: Any) -> None:
        """Our outputs follow the arguments, shaped like PyTorch's. Each operand counts once."""
        lib, expected = self.lib, theirs()
        expected = expected if isinstance(expected, tuple) else (expected,)
        found = [torch.empty(x.shape, dtype=x.dtype, device=x.device) for x in expected]
        operands = [*arguments, *found]
        shared = {i: lib.take(x) for i, x in enumerate(operands) if torch.is_tensor(x)}
        passed = [shared[i].ref if i in shared else x for i, x in enumerate(operands)]
        lib.call(name, *passed)
        copying = sum(operands[i].nbytes for i in shared) / self.copy_rate
        ours = copying / lib.seconds(lambda: lib.call(name, *passed))
        agrees = all(map(is_close, found, expected))
        self.failures += not agrees
        verdict = "" if agrees else "  WRONG"
        print(f"{title:52}{ours:8.2f}{copying / lib.seconds(theirs):9.2f}{verdict}")
        lib.release(*shared.values())


def is_close(found: Any, expected: Any) -> bool:
    """Not element by element, since PyTorch sums floats in float."""
    if not (found.is_floating_point() or found.is_complex()):
        return bool(torch.equal(found, expected))
    return bool((found - expected).abs().max() <= 2e-3 * expected.abs().max())


def gradient(result: Any, inputs: list[Any], dout: Any) -> Callable[[], Any]:
    return partial(torch.autograd.grad, result, inputs, dout, retain_graph=True)


def race_loops(table: Table) -> None:
    x, y, dout = (table.random(BIG) for _ in range(3))
    table.race("copy", x.clone, "copy", x)
    table.race("abs", x.abs, "unary", ABS, x)
    for dtype in (torch.uint8, torch.float16, torch.float32):
        cast = x.to(dtype)
        turned = cast.permute(2, 1, 0).contiguous
        table.race(f"transpose {dtype}", turned, "transpose", cast, 3, axis_list([2, 1, 0]))
    for dtype in (torch.float16, torch.float32):
        ends = x.to(dtype), y.to(dtype)
        theirs = partial(torch.lerp, *ends, 0.3)
        table.race(f"lerp {dtype}", theirs, "lerp_scalar", *ends, ctypes.c_double(0.3))
    for weights in (BIG, BIG[2:], (BIG[1], 1), (1,)):
        inputs = [each.detach().requires_grad_() for each in (x, y, table.random(weights))]
        backward = gradient(torch.lerp(*inputs), inputs, dout)
        table.race(f"lerp_grad, weights {weights}", backward, "lerp_grad", *inputs, dout)
    for title, op, fold in (("sum", SUM, x.sum), ("max", MAX, x.amax)):
        for axes in ([0, 1, 2], [2], [0, 1]):
            theirs = partial(fold, axes, keepdim=True)
            table.race(f"{title} over {axes}", theirs, "reduce", op, x, len(axes), axis_list(axes))


def race_transforms(table: Table, shape: tuple[int, ...]) -> None:
    axes = list(range(1, len(shape)))
    options, x = fft_options(axes), table.random(shape)
    for kind, transform, given in (
        ("c2c", torch.fft.fftn, x.to(torch.complex64)),
        ("r2c", torch.fft.rfftn, x),
        ("c2r", torch.fft.irfftn, torch.fft.rfftn(x, dim=axes)),
    ):
        name = f"fft_{kind}"
        table.race(f"{name} {shape}", partial(transform, given, dim=axes), name, given, options)
        leaf = given.detach().requires_grad_()
        result = transform(leaf, dim=axes)
        dout = torch.randn_like(result)
        backward = gradient(result, [leaf], dout)
        table.race(f"{name}_grad {shape}", backward, f"{name}_grad", dout, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--toy", action="store_true", help="tiny shapes, on the host")
    arguments = parser.parse_args()
    lib = Library(arguments.build.resolve(), "cpu" if arguments.toy else "cuda")
    round_trip(lib)
    table = Table(lib, arguments.toy)
    race_loops(table)
    for shape in FFT_SHAPES:
        race_transforms(table, shape)
    raise SystemExit(table.failures)


if __name__ == "__main__":
    main()
