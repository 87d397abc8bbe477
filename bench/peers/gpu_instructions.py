"""Counts the PTX instructions that the GPU's kernels run for each 4 bytes that a call reads.

It needs no GPU. Each call is queued on the simulated driver, which reports the launches and never
runs them. Sample threads of every launch are then followed through the code that nvcc made.
"""

import argparse
import ctypes
import math
import os
import random
from pathlib import Path
from typing import Any

import ptx
from binding import DTYPES, FftOpts, Tensor, axis_list, check, load

BLOCK_THREADS, SAMPLES, CUDA_DEVICE = 256, 48, 0x20000
ABS, MAX, SUM, INVERSE = 67, 132, 192, 17
WIDTHS = {"uint8": 1, "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8, "complex64": 8}


class Launch(ctypes.Structure):
    _fields_ = (
        ("kernel", ctypes.c_char_p),
        ("job", ctypes.c_void_p),
        ("job_bytes", ctypes.c_int64),
        ("blocks", ctypes.c_int64),
    )


class Device:
    def __init__(self, build: Path) -> None:
        self.kernels: dict[str, ptx.Kernel] = {}
        for module in (build / "cuda").glob("*.ptx"):
            self.kernels |= ptx.parse(module.read_text())
        driver = ctypes.PyDLL(str(build / "tests/cuda/libcuda.so.1"), ctypes.RTLD_GLOBAL)
        ctypes.PyDLL(str(build / "tests/cuda/libcufft.so"))
        self.core, self.ctx = load(str(build / "libtensork.so")), ctypes.c_void_p()
        self.create = ctypes.PyDLL(str(build / "libtensork_cuda.so")).tensork_cuda_context_create
        self.watcher = ctypes.CFUNCTYPE(None, ctypes.POINTER(Launch))(self.note)
        driver.sim_watch_launches(self.watcher)
        self.launches: list[tuple[str, bytes, int]] = []
        self.next_address = 1 << 44

    def note(self, pointer: Any) -> None:
        launch = pointer.contents
        job = ctypes.string_at(launch.job, launch.job_bytes)
        self.launches.append((launch.kernel.decode(), job, launch.blocks))

    def tensor(self, dtype: str, *dims: int) -> Tensor:
        """It has an address, but no memory."""
        x = Tensor(self.next_address, None, WIDTHS[dtype] * math.prod(dims), 0, DTYPES[dtype])
        x.rank, x.device_and_reserved[0] = len(dims), CUDA_DEVICE
        x.dims[: x.rank] = dims
        x.strides[: x.rank] = [math.prod(dims[axis + 1 :]) for axis in range(x.rank)]
        self.next_address += 1 << 32
        return x

    def report(self, title: str, name: str, inputs: int, *arguments: Any) -> None:
        """The first `inputs` tensors are read."""
        # A new context has no scratch to free, which would run the queued work.
        check(self.core, self.create(0, None, None, None, ctypes.byref(self.ctx)))
        self.launches.clear()
        passed = [a.ref if isinstance(a, Tensor) else a for a in arguments]
        check(self.core, getattr(self.core, f"tensork_{name}")(self.ctx, *passed))
        total, chance = 0.0, random.Random(0)
        for kernel, job, blocks in self.launches:
            for _ in range(SAMPLES):
                thread = ptx.Thread(job, chance.randrange(blocks), chance.randrange(BLOCK_THREADS))
                total += thread.count(self.kernels[kernel]) * blocks * BLOCK_THREADS / SAMPLES
        read = sum([a.nbytes for a in arguments if isinstance(a, Tensor)][:inputs])
        print(f"{title:36}{4 * total / read:6.1f}  {self.launches[0][0]}", flush=True)


def report_all(device: Device) -> None:
    new, report = device.tensor, device.report
    big, weight = (64, 128, 4096), ctypes.c_double(0.3)
    for dtype in ("float32", "float16", "bfloat16"):
        x, y, out = (new(dtype, *big) for _ in range(3))
        report(f"lerp, {dtype}", "lerp_scalar", 2, x, y, weight, out)
    x, y, w, dout, dx, dy, dw = (new("float32", *big) for _ in range(7))
    row_w, row_dw, one = new("float32", 128, 1), new("float32", 128, 1), new("float32", 1, 1, 1)
    report("lerp, a weight for each row", "lerp", 3, x, y, row_w, dx)
    report("lerp_grad", "lerp_grad", 4, x, y, w, dout, dx, dy, dw)
    report("lerp_grad, a weight for each row", "lerp_grad", 4, x, y, row_w, dout, dx, dy, row_dw)
    report("copy", "copy", 1, x, y)
    report("abs", "unary", 1, ABS, x, y)
    for title, op in (("sum", SUM), ("max", MAX)):
        report(title, "reduce", 1, op, x, 0, None, one)
        rows, columns = new("float32", *big[:2], 1), new("float32", 1, 1, big[2])
        report(f"{title} of each row", "reduce", 1, op, x, 1, axis_list([2]), rows)
        report(f"{title} of each column", "reduce", 1, op, x, 2, axis_list([0, 1]), columns)
    for dtype in ("uint8", "float16", "float32"):
        x, y = new(dtype, 4096, 8192), new(dtype, 8192, 4096)
        report(f"transpose, {dtype}", "transpose", 1, x, 2, axis_list([1, 0]), y)
    x, y = new("complex64", 4096, 1024), new("complex64", 4096, 1024)
    report("inverse c2c's adjustment", "fft_c2c", 1, x, ctypes.byref(FftOpts(0, INVERSE)), y)
    x, y = new("complex64", 4096, 513), new("float32", 4096, 1024)
    report("c2r's adjustment", "fft_c2r", 1, x, None, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="with the CUDA library and the tests")
    report_all(Device(parser.parse_args().build.resolve()))
    os._exit(0)  # the queued work has no memory to run on


if __name__ == "__main__":
    main()
