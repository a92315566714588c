#!/usr/bin/env python3
"""The references and the judge, against ml_dtypes and NumPy on the same cores.

Run it from the project's root, with build/python on PYTHONPATH. Each time is the best of five, and
the two sides take turns.
"""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from safetensors.numpy import load_file, save_file
from threadpoolctl import threadpool_limits

import kcts

GROUPS, M, N, K = 16, 128, 2048, 5120
FP8 = {
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
}
random = np.random.default_rng(0)


def best_times(*works: Callable[[], object]) -> list[float]:
    def seconds(work: Callable[[], object]) -> float:
        time.sleep(0.2)  # the other side's idle threads spin for a while
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return list(np.min([[seconds(work) for work in works] for _ in range(5)], axis=0))


def compare_cast(to: str) -> None:
    x = random.standard_normal(1 << 24, np.float32)
    with threadpool_limits(1):
        ours, theirs = best_times(
            lambda: kcts.reference("cast", x=x, to=to, saturation="none"), lambda: x.astype(FP8[to])
        )
    speeds = f"{x.size / ours / 1e6:.0f} against {x.size / theirs / 1e6:.0f} M values/s"
    print(f"f32 to {to}, one core: {speeds}, {theirs / ours:.1f}x ml_dtypes")


def normal_fp8(*shape: int) -> Any:
    return kcts.reference("cast", x=random.standard_normal(shape, np.float32), to="e4m3fn")["y"]


def as_on_hopper(inputs: dict[str, Any], mode: str) -> Any:
    """The model's bits. The further an output is from exact, the more work the judge has."""
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "in"), Path(folder, "out")
        save_file(inputs, given)
        command = ["build/kcts", "eval", "scaled_grouped_mm", f"accumulate={mode}", "--arch=sm_90"]
        subprocess.check_output([*command, f"--in={given}", f"--out={out}"])
        return load_file(out)["out"]


def compare_judging() -> None:
    inputs = {
        "a": normal_fp8(GROUPS * M, K),
        "b": np.stack([normal_fp8(K, N) for _ in range(GROUPS)]),
        "scale_a": random.uniform(0.5, 2, GROUPS * M).astype(np.float32),
        "scale_b": random.uniform(0.5, 2, (GROUPS, N)).astype(np.float32),
        "offsets": np.arange(1, GROUPS + 1, dtype=np.int32) * M,
    }
    check = partial(kcts.assert_conforms, "scaled_grouped_mm", inputs, arch="sm_90")
    judges = {
        mode: partial(check, {"out": as_on_hopper(inputs, mode)}, accumulate=mode)
        for mode in ("precise", "fast")
    }
    for judge in judges.values():
        judge()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"judging G={GROUPS} M={M} N={N} K={K} on {len(os.sched_getaffinity(0))} cores: {peak} MiB"
    )
    a, b = inputs["a"].astype(np.float64).reshape(GROUPS, M, K), inputs["b"].astype(np.float64)
    for mode, judge in judges.items():
        ours, theirs = best_times(judge, lambda: a @ b)
        print(f"  {mode}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f}x NumPy's GEMM")


if __name__ == "__main__":
    compare_judging()
    for name in FP8:
        compare_cast(name)
