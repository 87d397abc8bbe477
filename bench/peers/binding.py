"""Just enough ctypes to call libtensork on NumPy arrays."""

import ctypes
import os
from collections.abc import Sequence
from typing import Any

import numpy.typing as npt

Array = npt.NDArray[Any]

_DTYPE_NAMES = (
    "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "float16 bfloat16 float32 float64 complex64 complex128"
)
DTYPES = {name: code for code, name in enumerate(_DTYPE_NAMES.split(), start=1)}
OPT_THREADS, OPT_ISA, OPT_FFT_ENGINE = 1, 2, 6


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("holder", ctypes.c_void_p),
        ("nbytes", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("status", ctypes.c_int32),
        ("device_and_reserved", ctypes.c_int32 * 4),
        ("dims", ctypes.c_int64 * 16),
        ("strides", ctypes.c_int64 * 16),
    )

    @property
    def ref(self) -> Any:
        return ctypes.byref(self)


class FftOpts(ctypes.Structure):
    _fields_ = (
        ("naxes", ctypes.c_int32),
        ("direction", ctypes.c_int32),
        ("norm", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("axes", ctypes.c_int32 * 16),
        ("sizes", ctypes.c_int64 * 16),
        ("reserved", ctypes.c_int64 * 4),
    )


class StftOpts(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_int64),
        ("hop", ctypes.c_int64),
        ("padding", ctypes.c_int32),
        ("norm", ctypes.c_int32),
        ("reserved", ctypes.c_int64 * 4),
    )


def load(path: str, flags: int = 0) -> ctypes.CDLL:
    # PyDLL keeps the interpreter's lock, which DLPack deleters need.
    lib = ctypes.PyDLL(path, mode=os.RTLD_NOW | flags)
    for name in ("from_dlpack", "from_dlpack_legacy", "npy_load"):
        getattr(lib, f"tensork_{name}").restype = Tensor
    for name in ("last_error", "status_name", "version"):
        getattr(lib, f"tensork_{name}").restype = ctypes.c_char_p
    return lib


def check(lib: ctypes.CDLL, status: int) -> None:
    if status != 0:
        name, message = lib.tensork_status_name(status), lib.tensork_last_error()
        raise RuntimeError(f"{name.decode()}: {message.decode()}")


def describe(array: Array) -> Tensor:
    """A tensor over the memory of an array, which it keeps alive."""
    reaches = [(n - 1) * step for n, step in zip(array.shape, array.strides, strict=True)]
    before, span = -sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches))
    tensor = Tensor(
        array.ctypes.data - before,
        None,
        span + array.itemsize,
        before // array.itemsize,
        DTYPES[array.dtype.name],
        array.ndim,
    )
    tensor.dims[: array.ndim] = array.shape
    tensor.strides[: array.ndim] = [step // array.itemsize for step in array.strides]
    tensor.array = array
    return tensor


def axis_list(axes: Sequence[int]) -> "ctypes.Array[ctypes.c_int32]":
    return (ctypes.c_int32 * 16)(*axes)


def fft_options(axes: Sequence[int]) -> Any:
    return ctypes.byref(FftOpts(naxes=len(axes), axes=axis_list(axes)))
