"""Times libtensork beside PyTorch, JAX, NumPy, ducc0 and Paddle, in one process."""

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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suite", choices=("transpose", "fft", "lerp", "arithmetic", "matmul", "fno")
    )
    parser.add_argument("--build", type=Path, required=True, help="a shared build's folder")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--table", type=Path, help="shapes to use instead of the suite's own")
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
    import contest
    from players import Players
    from suites import SUITES

    players = Players(arguments.build.resolve(), arguments.threads)
    table = arguments.table or Path(__file__).parent / "shapes" / f"{arguments.suite}.tsv"
    results = []
    for row in contest.rows_of(table):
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
