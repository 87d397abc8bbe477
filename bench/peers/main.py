"""Times libtensork beside PyTorch, JAX, NumPy, SciPy, ducc0 and Paddle, in one process."""

import argparse
import logging
import os
import platform
import sys
import warnings
from pathlib import Path

# A heap that keeps its pages, so that peers which allocate their outputs pay no page faults.
TUNABLES = (
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736:glibc.malloc.hugetlb=1"
    ":glibc.malloc.arena_max=1"
)
SUITE_NAMES = (
    "transpose fft lengths lerp arithmetic functions cliffs ordinary stft convolve dct matmul fno"
    " mul_sum upfirdn take"
)
ISAS = {"portable": 1, "avx2": 2, "neon": 3, "avx512": 4}
ENGINES = ("auto", "builtin", "fftw")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITE_NAMES.split())
    parser.add_argument("--build", type=Path, required=True, help="a shared build's folder")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--table", type=Path, help="shapes to use instead of the suite's own")
    parser.add_argument("--seed", type=int, default=0, help="for a suite that draws its shapes")
    parser.add_argument("--isa", choices=tuple(ISAS), help="instead of the best that the CPU has")
    parser.add_argument("--engine", choices=ENGINES, default="auto", help="for FFTs")
    parser.add_argument("--json", type=Path)
    return parser.parse_args()


def restart_with_fair_settings(threads: int) -> None:
    """The allocator and the thread pools read their settings once, as the process starts."""
    if os.environ.get("GLIBC_TUNABLES") == TUNABLES:
        return
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    settings = {f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "MKL", "OPENBLAS")}
    if threads == 1:
        settings["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    os.execve(sys.executable, sys.orig_argv, {**os.environ, **settings, "GLIBC_TUNABLES": TUNABLES})


def main() -> None:
    arguments = parse_arguments()
    restart_with_fair_settings(arguments.threads)
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    import binding
    import contest
    from players import Players
    from suites import RANDOM_ROWS, SUITES

    players = Players(arguments.build.resolve(), arguments.threads)
    table = arguments.table or Path(__file__).parents[1] / "shapes" / f"{arguments.suite}.tsv"
    draws = arguments.suite in RANDOM_ROWS and not arguments.table
    players.set_option(binding.OPT_FFT_ENGINE, ENGINES.index(arguments.engine))
    if arguments.isa:
        players.set_option(binding.OPT_ISA, ISAS[arguments.isa])
    results = []
    for row in RANDOM_ROWS[arguments.suite](arguments.seed) if draws else contest.rows_of(table):
        if "bfloat16" in row and not players.has_bfloat16:
            continue
        for case in SUITES[arguments.suite](players, row):
            results.append(contest.measure(case))
            contest.print_row(len(results), results[-1])
    contest.print_summary(results)
    if arguments.json:
        about = {"machine": platform.machine(), "threads": arguments.threads}
        contest.write_json(arguments.json, {**about, "versions": players.versions()}, results)


if __name__ == "__main__":
    main()
