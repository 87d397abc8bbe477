"""Models the cycles that an FFT takes on Arm cores, with no such hardware.

QEMU lists each instruction that one transform executes, and llvm-mca runs that list through its
model of each core. So the figures repeat exactly. The model knows no caches, branch misses or store
forwarding: trust it for ratios, at up to about 2048 points.
"""

import argparse
import re
import statistics
import subprocess

CORES = ["neoverse-n1", "neoverse-v2"]
CASES = [
    *(f"f32 c2c {n}" for n in (64, 97, 256, 480, 1024)),
    *(f"f32 r2c {n}" for n in (256, 512, 960, 2048)),
    *(f"f32 c2r {n}" for n in (512, 960)),
    "f64 c2c 512",
    "f64 r2c 1024",
]
# A short list is repeated up to this length, so that the pipeline's start-up does not count.
FEWEST_INSTRUCTIONS = 3000


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def assembly_of(instruction: str) -> str:
    """The list is already in order, so every jump may go to one label."""
    if instruction.split()[0] in ("bl", "blr", "br", "ret"):  # llvm-mca overprices a call
        return "b start"
    return re.sub(r"[0-9a-f]+ <[^>]*>", "start", instruction.partition("//")[0])


class Program:
    """A static AArch64 build of traced.c."""

    def __init__(self, path: str) -> None:
        self.path = path
        listing = output_of("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", path)
        lines = re.findall(r"^\s+([0-9a-f]+):\t(.+)$", listing, re.MULTILINE)
        self.instructions = {int(address, 16): text for address, text in lines}
        self.mark = int(re.findall(r"^([0-9a-f]+) <mark>:", listing, re.MULTILINE)[0], 16)

    def trace(self, case: str) -> tuple[str, list[str]]:
        """Returns the plan's description, and the instructions of one run."""
        done = subprocess.run(
            ["qemu-aarch64", "-singlestep", "-d", "exec,nochain", self.path, *case.split()],
            capture_output=True,
            text=True,
            check=True,
        )
        addresses = [int(a, 16) for a in re.findall(r"\[[0-9a-f]+/([0-9a-f]+)/", done.stderr)]
        begin = addresses.index(self.mark)
        run = addresses[begin + 1 : addresses.index(self.mark, begin + 1)]
        return done.stdout.strip(), [assembly_of(self.instructions[address]) for address in run]


def cycles_of(instructions: list[str], core: str) -> float:
    repeats = 1 + FEWEST_INSTRUCTIONS // len(instructions)
    report = output_of(
        "llvm-mca-19",
        "-mtriple=aarch64",
        f"-mcpu={core}",
        f"-iterations={repeats}",
        "-all-views=false",
        "-summary-view",
        given="\n".join(["start:", *instructions, ""]),
    )
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / repeats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="traced.c, linked with the library")
    parser.add_argument("--against", help="the same, linked with another build of it")
    parser.add_argument("--cases", nargs="+", default=CASES, help='such as "f32 r2c 960"')
    options = parser.parse_args()
    program = Program(options.program)
    other = Program(options.against) if options.against else None
    gains: dict[str, list[float]] = {core: [] for core in CORES}
    print(f"{'Modelled cycles':16}", *(f"{core:>16}" for core in CORES))
    for case in options.cases:
        plan, instructions = program.trace(case)
        others = other.trace(case)[1] if other else None
        cells = []
        for core in CORES:
            cycles = cycles_of(instructions, core)
            cells.append(f"{cycles:.0f}")
            if others:
                gains[core].append(cycles_of(others, core) / cycles)
                cells[-1] += f" ({gains[core][-1]:.2f})"
        print(f"{case:16}", *(f"{cell:>16}" for cell in cells), "", plan, flush=True)
    if other:
        means = (statistics.geometric_mean(gains[core]) for core in CORES)
        print(f"{'Mean gain':16}", *(f"{mean:16.2f}" for mean in means))


if __name__ == "__main__":
    main()
