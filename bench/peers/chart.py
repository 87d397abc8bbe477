"""Draws the README's chart from the benchmark's JSON. Usage: chart.py RESULTS_FOLDER OUTPUT.svg"""

import json
import math
import sys
from pathlib import Path
from typing import Any

OURS = "libtensork"
PANELS = (
    ("transpose", "transpose", "Transpose"),
    ("fft", "fft", "FFT"),
    ("fft", "fft gradients", "FFT gradients"),
    ("lerp", "lerp", "Lerp"),
    ("lerp", "lerp_grad", "Lerp gradient"),
)
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 190, 68, 84, 22, 62


def relative_speeds(rows: list[dict[str, Any]]) -> dict[str, float]:
    """Each library's speed over ours: the geometric mean of the cases that it ran."""
    logs: dict[str, list[float]] = {}
    for row in rows:
        for name, seconds in row["seconds"].items():
            logs.setdefault(name, []).append(math.log(row["seconds"][OURS] / seconds))
    speeds = {name: math.exp(sum(values) / len(values)) for name, values in logs.items()}
    return dict(sorted(speeds.items(), key=lambda item: -item[1]))


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{content}</text>'


def panel(left: int, title: str, speeds: dict[str, float]) -> list[str]:
    parts = [text(left + 8, TOP - 12, title, 'font-weight="bold"')]
    for index, (name, speed) in enumerate(speeds.items()):
        x, y = left + LABEL_WIDTH + 8, TOP + index * ROW_HEIGHT
        width = BAR_WIDTH * speed / max(speeds.values())
        colour = "#1f6fb2" if name == OURS else "#a9b3bd"
        parts.append(text(x - 5, y + 12, name, 'text-anchor="end"'))
        parts.append(f'<rect x="{x}" y="{y}" width="{width:.1f}" height="16" fill="{colour}"/>')
        parts.append(text(x + width + 4, y + 12, f"{speed:.2f}"))
    return parts


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    caption = "Speed relative to libtensork on one thread (geometric mean; longer is faster)"
    parts = [text(8, 22, caption, 'font-size="14"')]
    for index, (suite, group, title) in enumerate(PANELS):
        rows = json.loads((Path(sys.argv[1]) / f"{suite}.json").read_text())["rows"]
        speeds = relative_speeds([row for row in rows if row["group"] == group])
        parts += panel(index * PANEL_WIDTH, title, speeds)
    size = f'width="{len(PANELS) * PANEL_WIDTH + 8}" height="{TOP + 5 * ROW_HEIGHT + 4}"'
    Path(sys.argv[2]).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">\n'
        f'<rect {size} fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
