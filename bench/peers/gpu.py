"""Shares tensors with PyTorch through DLPack, then races its gradients of rfft and lerp."""

import argparse
import ctypes
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from binding import Tensor, check, fft_options, load

Run = Callable[[], object]
QUEUED = 8  # calls for each wait
FFT_SHAPES = ((16384, 1024), (4096, 4001), (64, 512, 512), (256, 256, 256))
LERP_SHAPES = (
    ((1 << 25,), (1 << 25,)),
    ((8192, 4096), (4096,)),
    ((64, 256, 56, 56), (256, 1, 1)),
    ((1 << 25,), (1,)),
)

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
    lib.call("binary", 128, ours.ref, ours.ref, ours.ref)  # TENSORK_OP_ADD
    back = lib.give(ours)
    lib.release(ours)
    assert (back.data_ptr(), back.device) == (theirs.data_ptr(), theirs.device)
    assert torch.equal(back, expected)
    print("DLPack: a strided tensor went both ways with no copy")


def race(lib: Library, name: str, inputs: list[Any], result: Any, options: Any = None) -> float:
    dout = torch.randn_like(result)
    gradients = [torch.empty_like(x) for x in inputs]
    shared = [lib.take(x) for x in [*([] if options else inputs), dout, *gradients]]
    arguments = [tensor.ref for tensor in shared]
    if options:
        arguments.insert(1, options)

    def theirs() -> Any:
        return torch.autograd.grad(result, inputs, dout, retain_graph=True)

    lib.call(name, *arguments)
    for found, expected in zip(gradients, theirs(), strict=True):
        assert (found - expected).norm() <= 1e-3 * expected.norm(), name
    ratio = lib.seconds(theirs) / lib.seconds(lambda: lib.call(name, *arguments))
    print(f"{name} {[tuple(x.shape) for x in inputs]}: {ratio:.2f}x PyTorch")
    lib.release(*shared)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--toy", action="store_true", help="tiny shapes, on the host")
    arguments = parser.parse_args()
    lib = Library(arguments.build.resolve(), "cpu" if arguments.toy else "cuda")
    round_trip(lib)

    def random(shape: tuple[int, ...]) -> Any:
        lengths = [min(n, 9) if arguments.toy else n for n in shape]
        return torch.rand(lengths, device=lib.device, requires_grad=True)

    ratios: dict[str, list[float]] = {"fft_r2c_grad": [], "lerp_grad": []}
    for shape in FFT_SHAPES:
        x, axes = random(shape), list(range(1, len(shape)))
        spectrum = torch.fft.rfftn(x, dim=axes)
        ratios["fft_r2c_grad"].append(race(lib, "fft_r2c_grad", [x], spectrum, fft_options(axes)))
    for ends, weights in LERP_SHAPES:
        inputs = [random(ends), random(ends), random(weights)]
        ratios["lerp_grad"].append(race(lib, "lerp_grad", inputs, torch.lerp(*inputs)))
    for name, found in ratios.items():
        mean = math.prod(found) ** (1 / len(found))
        print(f"{name} against PyTorch: geometric mean {mean:.2f}x, worst {min(found):.2f}x")


if __name__ == "__main__":
    main()
