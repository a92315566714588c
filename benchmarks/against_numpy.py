#!/usr/bin/env python3
"""The references and the judge, against ml_dtypes and NumPy on the same cores.

Run it with the kcts package on PYTHONPATH. Each time is the best of five, and the two sides take
turns.
"""

import os
import resource
import time
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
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


def compare_judging() -> None:
    inputs = {
        "a": normal_fp8(GROUPS * M, K),
        "b": np.stack([normal_fp8(K, N) for _ in range(GROUPS)]),
        "scale_a": random.uniform(0.5, 2, GROUPS * M).astype(np.float32),
        "scale_b": random.uniform(0.5, 2, (GROUPS, N)).astype(np.float32),
        "offsets": np.arange(1, GROUPS + 1, dtype=np.int32) * M,
    }
    # Hopper's own errors, as the model predicts them, would take a minute to compute. Noise of their
    # size gives the judge the same work: many outputs are not the exact result rounded.
    out = np.empty((GROUPS * M, N), ml_dtypes.bfloat16)
    for group in range(GROUPS):
        rows = slice(group * M, (group + 1) * M)
        sums = inputs["a"][rows].astype(np.float32) @ inputs["b"][group].astype(np.float32)
        sums += random.normal(0, 0.01, sums.shape)
        out[rows] = sums * inputs["scale_a"][rows, None] * inputs["scale_b"][group]

    def judge() -> None:
        kcts.assert_conforms("scaled_grouped_mm", inputs, {"out": out}, arch="sm_90")

    judge()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    a, b = inputs["a"].astype(np.float64).reshape(GROUPS, M, K), inputs["b"].astype(np.float64)
    ours, theirs = best_times(judge, lambda: a @ b)
    print(
        f"judging G={GROUPS} M={M} N={N} K={K}, {len(os.sched_getaffinity(0))} cores: {ours:.2f} s "
        f"against {theirs:.2f} s, {ours / theirs:.2f} of NumPy's f64 GEMM; "
        f"the process peaks at {peak} MiB"
    )


if __name__ == "__main__":
    compare_judging()
    for name in FP8:
        compare_cast(name)
