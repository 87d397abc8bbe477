"""The suite of layout changes."""

from collections.abc import Iterator

import numpy as np

import binding
from binding import Array
from contest import OURS, Case, empty, numbers, random
from players import Players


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
