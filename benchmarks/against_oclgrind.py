#!/usr/bin/env python3
"""The emulator, with all its checks, against `oclgrind --data-races` on the same core.

Each figure is processor time at the full size less that at one block, so that neither side's
start-up counts. The best of three runs is taken, or of fifty for the emulator, whose runs are so
short that noise would decide.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
EMULATOR = Path(sys.argv[1] if len(sys.argv) > 1 else "build") / "benchmarks/emulator_benchmark"
BLOCK = 256
THREADS = 1 << 18


def measure(command: list[str]) -> tuple[float, int]:
    """Processor seconds, and peak memory in MiB."""
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def emulator(kernel: str, threads: int, spare: int = 0) -> tuple[float, int]:
    return measure([str(EMULATOR), kernel, str(threads), str(spare)])


def oclgrind(kernel: str, threads: int) -> tuple[float, int]:
    with tempfile.NamedTemporaryFile("w", suffix=".sim") as launch:
        buffer = f"<size={4 * threads} fill=0>\n"
        launch.write(f"{HERE}/kernels.cl\n{kernel}\n{threads} 1 1\n{BLOCK} 1 1\n{buffer}{buffer}")
        launch.flush()
        return measure(["oclgrind-kernel", "--data-races", "--num-threads", "1", launch.name])


def threads_a_second(run: Callable[[str, int], tuple[float, int]], kernel: str, runs: int) -> float:
    whole, start_up = (min(run(kernel, size)[0] for _ in range(runs)) for size in (THREADS, BLOCK))
    return (THREADS - BLOCK) / (whole - start_up)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for kernel in ["axpy", "transpose", "reduce"]:
        ours = threads_a_second(emulator, kernel, runs=50)
        theirs = threads_a_second(oclgrind, kernel, runs=3)
        print(
            f"{kernel:10} emulator {ours / 1e6:5.2f} M threads/s, "
            f"Oclgrind {theirs / 1e6:5.3f}: {ours / theirs:.0f}x"
        )
    for threads, spare in [(THREADS, 0), (10 * THREADS, 0), (THREADS, 1 << 32)]:
        print(
            f"axpy touching {threads * 8 >> 20} MiB of {(threads + spare) * 8 >> 20}: "
            f"peak {emulator('axpy', threads, spare)[1]} MiB"
        )


if __name__ == "__main__":
    main()
