"""DLPack and .npy against the real NumPy, and against PyTorch and JAX where they are installed.

Usage: numpy_interchange.py LIBRARY
"""

import ctypes
import gc
import importlib.util
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "bench" / "peers"))
import binding

lib = binding.load(sys.argv.pop(1))
api = ctypes.pythonapi
api.PyCapsule_GetName.restype = ctypes.c_char_p
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_New.restype = ctypes.py_object
NAMES = {True: b"dltensor_versioned", False: b"dltensor"}
USED_NAMES = {True: b"used_dltensor_versioned", False: b"used_dltensor"}
DTYPES = [name for name in binding.DTYPES if name != "bfloat16"]
HAS_VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
FORMS = [False, True] if HAS_VERSIONED else [False]


def take(array, versioned):
    capsule = array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__()
    capsule = ctypes.py_object(capsule)
    versioned = api.PyCapsule_GetName(capsule) == NAMES[True]
    pointer = ctypes.c_void_p(api.PyCapsule_GetPointer(capsule, NAMES[versioned]))
    api.PyCapsule_SetName(capsule, USED_NAMES[versioned])
    importer = lib.tensork_from_dlpack if versioned else lib.tensork_from_dlpack_legacy
    return importer(None, pointer)


class Offer:
    def __init__(self, tensor, versioned):
        self.tensor, self.versioned = tensor, versioned

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, **_):
        pointer = ctypes.c_void_p()
        exporter = lib.tensork_to_dlpack if self.versioned else lib.tensork_to_dlpack_legacy
        binding.check(lib, exporter(None, self.tensor.ref, ctypes.byref(pointer)))
        return api.PyCapsule_New(pointer, NAMES[self.versioned], None)


def layouts(dtype):
    base = (np.arange(60) % 7 * (1.5 - 1j if "complex" in dtype else 1.5)).astype(dtype)
    cube = base.reshape(3, 4, 5)
    return [cube, cube.T, cube[::-1, 1:3, ::2], cube[:0], base[5:6].reshape(())]


class DLPack(unittest.TestCase):
    def test_round_trips_share_memory_and_release_once(self):
        for versioned in FORMS:
            for dtype in DTYPES if HAS_VERSIONED else DTYPES[1:]:  # old NumPy exports no bool
                for array in layouts(dtype):
                    references = sys.getrefcount(array)
                    tensor = take(array, versioned)
                    self.assertEqual(tensor.dtype, binding.DTYPES[dtype])
                    back = np.from_dlpack(Offer(tensor, versioned))
                    lib.tensork_release(tensor.ref)
                    np.testing.assert_array_equal(back, array, strict=True)
                    self.assertEqual(np.shares_memory(back, array), array.size > 0)
                    self.assertEqual(sys.getrefcount(array), references + 1)
                    del back
                    gc.collect(0)
                    self.assertEqual(sys.getrefcount(array), references)

    @unittest.skipUnless(HAS_VERSIONED, "needs NumPy 2.1")
    def test_read_only_goes_both_ways(self):
        array = np.arange(3.0)
        array.flags.writeable = False
        tensor = take(array, True)
        self.assertEqual(lib.tensork_fill(None, ctypes.c_double(0), tensor.ref), 6)
        self.assertFalse(np.from_dlpack(Offer(tensor, True)).flags.writeable)
        lib.tensork_release(tensor.ref)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_pytorch(self):
        import torch

        for versioned in FORMS:
            source = torch.zeros(3, 4, dtype=torch.bfloat16).T
            tensor = take(source, versioned)
            binding.check(lib, lib.tensork_fill(None, ctypes.c_double(2.5), tensor.ref))
            back = torch.from_dlpack(Offer(tensor, versioned))
            lib.tensork_release(tensor.ref)
            self.assertEqual((back.data_ptr(), back.stride()), (source.data_ptr(), (1, 4)))
            self.assertTrue(bool((back == 2.5).all()))

    @unittest.skipUnless(importlib.util.find_spec("jax"), "JAX is not installed")
    def test_jax(self):
        import jax.numpy as jnp

        tensor = take(jnp.arange(6.0).reshape(2, 3), False)
        back = jnp.from_dlpack(Offer(tensor, False))
        lib.tensork_release(tensor.ref)
        self.assertEqual(back.tolist(), [[0, 1, 2], [3, 4, 5]])


class Npy(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "array.npy"

    def through_tensork(self):
        tensor = lib.tensork_npy_load(None, bytes(self.path))
        binding.check(lib, lib.tensork_npy_save(None, tensor.ref, bytes(self.path)))
        lib.tensork_release(tensor.ref)
        return np.load(self.path)

    def test_every_version_dtype_order_and_byte_order(self):
        for version in [(1, 0), (2, 0), (3, 0)]:
            for dtype in DTYPES:
                for array in layouts(dtype):
                    order = ">" if version == (2, 0) else "<"
                    with self.path.open("wb") as file:
                        stored = array.astype(array.dtype.newbyteorder(order))
                        np.lib.format.write_array(file, stored, version)
                    np.testing.assert_array_equal(self.through_tensork(), array, strict=True)

    def test_every_spelling_of_a_dtype(self):
        names = [name for name in np.sctypeDict if isinstance(name, str)]
        codes = [*np.typecodes["All"], "f04", *(np.dtype(name).str[1:] for name in DTYPES)]
        for descr in names + [order + code for code in codes for order in ["", *"<>=|"]]:
            if np.dtype(descr).name not in DTYPES:
                continue
            with self.path.open("wb") as file:
                header = {"descr": descr, "fortran_order": False, "shape": (3,)}
                np.lib.format.write_array_header_1_0(file, header)
                file.write(np.arange(3).astype(descr).tobytes())
            loaded = self.through_tensork()
            self.assertEqual(loaded.dtype.name, np.dtype(descr).name, descr)
            np.testing.assert_array_equal(loaded, np.arange(3).astype(descr), descr)

    def test_a_large_fortran_array(self):
        array = np.arange(3 * 400 * 500, dtype=np.float32).reshape(3, 400, 500).T
        np.save(self.path, array)
        np.testing.assert_array_equal(self.through_tensork(), array, strict=True)

    def test_bfloat16_is_two_opaque_bytes(self):
        bits = np.arange(5, dtype=np.uint16) + 0x3F80
        np.save(self.path, bits.view("V2"))
        np.testing.assert_array_equal(self.through_tensork().view(np.uint16), bits)

    def test_other_contents_are_refused_by_name(self):
        writers = {
            "pickled": lambda file: np.save(file, np.array([None])),
            "structured": lambda file: np.save(file, np.zeros(2, dtype="i4,f4")),
            "strings": lambda file: np.save(file, np.array(["text"])),
            "datetime": lambda file: np.save(file, np.array(["2020"], dtype="datetime64[D]")),
            "npz": lambda file: np.savez(file, np.zeros(2)),
        }
        for cause, write in writers.items():
            with self.path.open("wb") as file:
                write(file)
            with self.assertRaisesRegex(RuntimeError, f"TENSORK_ERR_FORMAT.*{cause}"):
                self.through_tensork()


if __name__ == "__main__":
    unittest.main()
