"""Timing and reporting for the benchmark against peers."""

import importlib
import json
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from binding import Array

OURS = "libtensork"
TOLERANCES = {"float64": 1e-12, "float16": 2e-3, "bfloat16": 2e-2}
FLOAT_TOLERANCE = 2e-5
ROUNDS = 5
SHORTEST_TIMING = 0.01
PEER_TOLERANCE = 0.1  # a peer need only be computing the same thing; some sum in half precision

Run = Callable[[], Any]


@dataclass
class Case:
    """Ways to compute one result. Each run returns an array or a sequence of them.

    A name may be "peer/variant": a peer is credited with its fastest variant.
    """

    group: str
    name: str
    rivals: Sequence[str]  # the ratio is against the fastest of these; others are only shown
    tolerance: float
    expected: Any
    runs: dict[str, Run] = field(default_factory=dict)


def optional(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"{name} is not installed, and is skipped", file=sys.stderr)
        return None


def rows_of(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if line.strip() and not line.lstrip().startswith("#"):
            yield line.split()


def numbers(text: str) -> tuple[int, ...]:
    return () if text == "-" else tuple(int(item) for item in text.split(","))


def empty(shape: Sequence[int], dtype: Any) -> Array:
    """Aligned to a cache line, as the peers' own allocators align."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.ndarray(shape, dtype, raw, start)


_generator = np.random.default_rng(0)


def random(shape: Sequence[int], dtype: Any) -> Array:
    array = empty(shape, dtype)
    values = _generator.random(shape, np.float32)
    if array.dtype.kind == "c":
        array[...] = values + 1j * _generator.random(shape, np.float32) - (0.5 + 0.5j)
    elif array.dtype.kind == "b":
        array[...] = values < 0.5
    else:
        array[...] = values * 250 if array.dtype.kind in "iu" else values
    return array


def _as_array(result: Any) -> Array:
    if hasattr(result, "detach") and "bfloat16" in str(result.dtype):
        result = result.float() if hasattr(result, "float") else result.astype("float32")
    array = np.asarray(result.detach().numpy() if hasattr(result, "detach") else result)
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _relative_error(result: Any, expected: Any) -> float:
    if isinstance(expected, list | tuple):
        pairs = zip(result, expected, strict=True)
        return max(_relative_error(a, b) for a, b in pairs if a is not None)
    wanted = _as_array(expected)
    return float(
        np.linalg.norm(_as_array(result).ravel() - wanted.ravel()) / np.linalg.norm(wanted)
    )


def _seconds(run: Run, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    return (time.perf_counter() - start) / repeats


def _checked_runs(case: Case) -> dict[str, Run]:
    """A wrong result of ours ends the benchmark. A peer that fails is named and left out."""
    runs = {}
    for name, run in case.runs.items():
        try:
            error = _relative_error(run(), case.expected)
            if not error <= (case.tolerance if name == OURS else PEER_TOLERANCE):
                raise ValueError(f"relative error {error:.2g}")
            runs[name] = run
        except Exception as failure:
            if name == OURS:
                raise
            reason = str(failure).strip().splitlines()[0][:100]
            print(f"{name} is left out of {case.name}: {reason}", file=sys.stderr)
    return runs


def measure(case: Case) -> dict[str, Any]:
    runs = _checked_runs(case)
    best = {name: _seconds(run, 1) for name, run in runs.items()}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            best[name] = min(best[name], _seconds(run, 1 + int(SHORTEST_TIMING / best[name])))
    seconds: dict[str, float] = {}
    for name, taken in best.items():
        peer = name.split("/")[0]
        seconds[peer] = float(f"{min(taken, seconds.get(peer, math.inf)):.4g}")
    rivals = [seconds[peer] for peer in case.rivals if peer in seconds]
    ratio = round(min(rivals) / seconds[OURS], 3) if rivals else None
    return {"group": case.group, "case": case.name, "seconds": seconds, "ratio": ratio}


def print_row(number: int, row: dict[str, Any]) -> None:
    times = "  ".join(f"{peer} {1e3 * taken:.3g}" for peer, taken in row["seconds"].items())
    ratio = "    -" if row["ratio"] is None else f"{row['ratio']:5.2f}x"
    print(f"[{number:3}] {row['case']:<58} {ratio}  ms: {times}", flush=True)


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


def print_summary(rows: Sequence[dict[str, Any]]) -> None:
    print("The worst:")
    ranked = sorted(enumerate(rows, 1), key=lambda item: item[1]["ratio"] or math.inf)
    for number, row in ranked[: len(rows) // 10]:
        print_row(number, row)
    for group in dict.fromkeys(row["group"] for row in rows):
        ratios = [row["ratio"] for row in rows if row["group"] == group and row["ratio"]]
        if ratios:
            print(
                f"{group} against the fastest peer: geometric mean "
                f"{geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x, of {len(ratios)}"
            )


def write_json(path: Path, about: dict[str, Any], rows: Sequence[dict[str, Any]]) -> None:
    lines = ",\n".join(json.dumps(row) for row in rows)
    path.write_text(f'{json.dumps(about)[:-1]}, "rows": [\n{lines}\n]}}\n')
