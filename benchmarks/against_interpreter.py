#!/usr/bin/env python3
"""Triton kernels under `kcts exec`, with all checks, against Triton's interpreter on the same core.

Run it with a Python that has torch, triton and pytest. Each figure is the least processor time of
several runs. So it leaves out compilation, which the first launch does.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

KERNELS = [sys.executable, str(Path(__file__).resolve().parent / "triton_kernels.py")]
KCTS = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve() / "kcts"
CHIPS = ["sm_90", "gfx942"]
SMALL_TEST = """
import torch
import triton

def test_tensor():
    assert torch.ones(4, device="cuda" if torch.cuda.is_available() else "cpu").sum() == 4
"""
NO_KERNEL_RAN = 3


def on(chip: str) -> list[str]:
    return [str(KCTS), "exec", "--target", f"emu:{chip}", "--"]


def time_kernels(command: list[str], **variables: str) -> dict[str, tuple[float, int]]:
    """For each kernel, its seconds and how many of its outputs were wrong."""
    text = subprocess.check_output(command, env=os.environ | variables)
    return {name: (seconds, wrong) for name, (seconds, wrong) in json.loads(text).items()}


def compare_kernels() -> None:
    theirs = time_kernels([*KERNELS, "cpu", "3"], TRITON_INTERPRET="1")
    for name, (seconds, wrong) in theirs.items():
        print(f"{name:9} interpreter {seconds * 1e3:7.1f} ms, with {wrong} wrong outputs")
    for chip in CHIPS:
        for name, (seconds, wrong) in time_kernels([*on(chip), *KERNELS, "cuda", "10"]).items():
            if wrong:
                sys.exit(f"{name} has {wrong} wrong outputs as {chip}")
            print(f"{name:9} {chip:11} {seconds * 1e3:7.1f} ms: {theirs[name][0] / seconds:.1f}x")


def time_small_test(prefix: list[str], folder: str) -> float:
    command = [*prefix, sys.executable, "-m", "pytest", "-q", "test_small.py"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, NO_KERNEL_RAN) or "1 passed" not in done.stdout:
        sys.exit(done.stdout + done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_starts() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_small.py").write_text(SMALL_TEST)
        prefixes = [[], *map(on, CHIPS)]
        rounds = [[time_small_test(prefix, folder) for prefix in prefixes] for _ in range(3)]
    alone, *emulated = map(min, zip(*rounds, strict=True))
    for chip, seconds in zip(CHIPS, emulated, strict=True):
        print(f"pytest    {chip:11} exec adds {seconds - alone:.2f} s to {alone:.2f} s")


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    compare_kernels()
    compare_starts()


if __name__ == "__main__":
    main()
