"""Draws the README's chart from the benchmark's JSON. Usage: chart.py RESULTS_FOLDER OUTPUT.svg"""

import json
import math
import statistics
import sys
from pathlib import Path

# Each row has a label, a suite, and a group of that suite's cases.
SECTIONS = {
    "Whole programs against the same written by hand, on FFTW and C loops": (
        ("An audio filter", "audio", "audio block"),
        ("A convolution reverb", "reverb", "reverb block"),
        ("Adam and other chains, against a loop for any x86-64", "chain", "chain, for any CPU"),
        ("The same, against a loop for this CPU", "chain", "chain, for this CPU"),
    ),
    "FFTs against the fastest of IPP, MKL and FFTW": (
        ("One line, by plan", "c_peers", "single, by plan"),
        ("One line of random length, by plan", "c_peers", "random length, by plan"),
        ("One line of awkward length, by plan", "c_peers", "awkward length, by plan"),
        ("One line, by ordinary call", "c_peers", "single, by call"),
        ("Batches", "c_peers", "batch"),
        ("Several axes", "c_peers", "several axes"),
        ("One very long line", "c_peers", "large"),
    ),
    "Other kernels in the cache, against C": (
        ("Transposes, against IPP", "usual", "usual transpose"),
        ("Broadcast lerp, against loops", "broadcasts", "cached broadcast lerp"),
    ),
    "Against the fastest of PyTorch, JAX, NumPy and ducc0": (
        ("FFTs", "fft", "fft"),
        ("FFT gradients", "fft", "fft gradients"),
        ("Layout changes", "transpose", "transpose"),
        ("Lerp", "lerp", "lerp"),
        ("Lerp's gradient", "lerp", "lerp_grad"),
    ),
}
ISAS = (("", "AVX-512", "#1f6fb2"), ("_avx2", "AVX2", "#e08a1e"))
WIDTH, PARITY, OCTAVE, ROW = 880, 600, 72, 26  # pixels; the axis is logarithmic


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{content}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    ends = f'x1="{x1:.0f}" y1="{y1:.0f}" x2="{x2:.0f}" y2="{y2:.0f}"'
    return f'<line {ends} stroke="{colour}" stroke-width="{width}"/>'


def place(ratio: float) -> float:
    return PARITY + OCTAVE * math.log2(ratio)


def marks(file: Path, group: str, y: int, colour: str) -> list[str]:
    """A dot at the mean, on a line from the worst case."""
    ratios = [row["ratio"] for row in json.loads(file.read_text())["rows"] if row["group"] == group]
    mean = statistics.geometric_mean(ratios)
    return [
        line(place(min(ratios)), y, place(mean), y, colour, 2),
        f'<circle cx="{place(mean):.0f}" cy="{y}" r="4" fill="{colour}"/>',
        text(place(mean) + 8, y + 4, f"{mean:.2f}", f'fill="{colour}" font-size="11"'),
    ]


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    # A CPU without AVX-512 has only the results of --isa avx2.
    isas = [isa for isa in ISAS if (folder / f"c_peers{isa[0]}.json").exists()]
    if not isas:
        sys.exit(f"{folder} has no results of the suite c_peers")
    parts = [
        text(8, 20, "Their time over ours. A dot is the mean; its line ends at the worst case.")
    ]
    if len(isas) > 1:
        parts.append(
            text(8, 36, "On AVX2, the C loops and the Python libraries may still use AVX-512.")
        )
    for index, (_, name, colour) in enumerate(isas):
        parts.append(text(WIDTH - 140 + 80 * index, 20, name, f'fill="{colour}"'))
    y = 36
    for title, rows in SECTIONS.items():
        y += ROW + 4
        parts.append(text(8, y, title, 'font-weight="bold"'))
        for label, suite, group in rows:
            y += ROW
            parts.append(text(8, y, label))
            for index, (suffix, _, colour) in enumerate(isas):
                file = folder / f"{suite}{suffix}.json"
                parts += marks(file, group, y - 9 + 11 * index, colour)
    for ratio in (0.125, 0.25, 0.5, 1, 2, 4, 8):
        parts.insert(
            0, line(place(ratio), 46, place(ratio), y + 10, "#555" if ratio == 1 else "#ddd")
        )
        parts.append(text(place(ratio), y + 26, f"{ratio}", 'text-anchor="middle"'))
    size = f'width="{WIDTH}" height="{y + 36}"'
    Path(sys.argv[2]).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">\n'
        f'<rect {size} fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
