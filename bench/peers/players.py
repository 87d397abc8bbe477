"""The libraries in the benchmark, and the same NumPy memory as each of them takes it."""

import ctypes
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import binding
from binding import Array
from contest import Run, optional


class Players:
    def __init__(self, build: Path, threads: int) -> None:
        self.build, self.threads = build, threads
        # The layer links both libraries, so it exposes all their functions.
        choices = ("examples/libfno_layer.so", "libtensork.so")
        path = next(build / name for name in choices if (build / name).exists())
        # Without DEEPBIND, a peer's MKL would answer the library's calls to FFTW and BLAS.
        self.lib = binding.load(str(path), os.RTLD_DEEPBIND)
        self.set_option(binding.OPT_THREADS, threads)
        self.torch: Any = optional("torch")
        self.jax: Any = optional("jax")
        self.scipy: Any = optional("scipy")
        self.ducc0: Any = optional("ducc0")
        self.paddle: Any = optional("paddle")
        self.has_bfloat16 = optional("ml_dtypes") is not None
        if self.torch:
            self.torch.set_num_threads(threads)
        if self.jax:
            self.jax.config.update("jax_enable_x64", True)

    def set_option(self, key: int, value: int) -> None:
        binding.check(self.lib, self.lib.tensork_context_set(None, key, ctypes.c_int64(value)))

    def versions(self) -> dict[str, str]:
        peers = {
            "PyTorch": self.torch,
            "JAX": self.jax,
            "NumPy": np,
            "SciPy": self.scipy,
            "ducc0": self.ducc0,
            "Paddle": self.paddle,
        }
        found = {name: module.__version__ for name, module in peers.items() if module}
        return {"libtensork": self.lib.tensork_version().decode(), **found}

    def ours(self, name: str, result: Any, *arguments: Any) -> Run:
        """Calls tensork_`name` on the default context. Arrays become tensors."""
        function = getattr(self.lib, f"tensork_{name}")
        passed = [binding.describe(a).ref if isinstance(a, np.ndarray) else a for a in arguments]

        call = functools.partial(function, None, *passed)

        def run() -> Any:
            if status := call():
                binding.check(self.lib, status)
            return result

        return run

    def for_torch(self, array: Array) -> Any:
        if array.dtype.name == "bfloat16":
            return self.torch.from_numpy(array.view(np.int16)).view(self.torch.bfloat16)
        return self.torch.from_numpy(array)

    def for_paddle(self, array: Array) -> Any:
        if array.dtype.name == "bfloat16":
            return self.paddle.to_tensor(array.astype(np.float32)).astype("bfloat16")
        return self.paddle.to_tensor(array)

    def jitted(self, function: Callable[..., Any], *arrays: Array) -> Run:
        """Each result is donated to the next call, which writes over it."""
        inputs = [self.jax.numpy.asarray(array) for array in arrays]
        compiled = self.jax.jit(
            lambda _, *rest: function(*rest), donate_argnums=0, keep_unused=True
        )
        result = None

        def run() -> Any:
            nonlocal result
            spare = self.jax.jit(function)(*inputs) if result is None else result
            result = self.jax.block_until_ready(compiled(spare, *inputs))
            return result

        return run

    def add_backward(
        self, runs: dict[str, Run], forward: Callable[..., Any], inputs: list[Array], dout: Array
    ) -> None:
        """Times autograd's backward pass alone. `forward` takes a module, then its tensors."""
        if self.torch:
            leaves = [self.for_torch(array).requires_grad_() for array in inputs]
            out, seed = forward(self.torch, *leaves), self.for_torch(dout)
            runs["PyTorch"] = lambda: self.torch.autograd.grad(out, leaves, seed, retain_graph=True)
        if self.paddle:
            graph: list[Any] = []

            def run_paddle() -> Any:
                if not graph:  # built on first use, since some dtypes have no kernel
                    tensors = [self.for_paddle(array) for array in inputs]
                    for tensor in tensors:
                        tensor.stop_gradient = False
                    graph.extend([forward(self.paddle, *tensors), tensors, self.for_paddle(dout)])
                # Its lerp has no gradient for the weight, so it does less work there.
                return self.paddle.grad(*graph, retain_graph=True, allow_unused=True)

            runs["Paddle"] = run_paddle
