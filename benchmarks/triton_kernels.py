"""Three Triton kernels, for against_interpreter.py: `triton_kernels.py DEVICE RUNS`.

For each it prints, as JSON, the least processor seconds of a launch and how many outputs are wrong.
"""

# Triton reads a kernel's annotations, and its decorator has none.
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

import json
import sys
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl


@triton.jit
def quantize(x, codes, scales, LARGEST: tl.constexpr, GROUP: tl.constexpr):
    group = tl.program_id(0)
    offsets = group * GROUP + tl.arange(0, GROUP)
    values = tl.load(x + offsets).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(values)), 1e-10) / LARGEST
    scaled = tl.clamp(values / scale, -LARGEST, LARGEST)
    tl.store(codes + offsets, scaled.to(codes.dtype.element_ty))
    tl.store(scales + group, scale)


@triton.jit
def softmax(x, y, columns, BLOCK: tl.constexpr):
    start = tl.program_id(0) * columns
    offsets = tl.arange(0, BLOCK)
    row = tl.load(x + start + offsets, mask=offsets < columns, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + start + offsets, powers / tl.sum(powers), mask=offsets < columns)


@triton.jit
def product(a, b, c, N, K, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    depths = tl.arange(0, TILE)
    sums = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, K, TILE):
        of_a = tl.load(a + rows[:, None] * K + (k + depths)[None, :])
        of_b = tl.load(b + columns[None, :] * K + (k + depths)[:, None])
        sums = tl.dot(of_a, of_b, sums)
    tl.store(c + rows[:, None] * N + columns[None, :], sums)


def best_seconds(launch: Callable[[], object], device: str, runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        launch()
        if device == "cuda":
            torch.cuda.synchronize()
        seconds.append(time.process_time() - start)
    return min(seconds)


def time_quantize(device: str, fp8: torch.dtype, runs: int) -> tuple[float, int]:
    x = torch.randn(1024, 128)
    largest = torch.finfo(fp8).max
    given = x.to(device)
    codes = torch.empty(x.shape, dtype=fp8, device=device)
    scales = torch.empty(1024, device=device)
    seconds = best_seconds(
        lambda: quantize[1024,](given, codes, scales, largest, 128), device, runs
    )
    torch.testing.assert_close(scales.cpu(), x.abs().amax(1) / largest)
    # Triton's division on NVIDIA is approximate, so a quotient beside a tie may go either way.
    quotients = (x / scales.cpu()[:, None]).clamp(-largest, largest)
    below, above = ((quotients * (1 + error)).to(fp8).float() for error in (-(2**-21), 2**-21))
    got = codes.cpu().float()
    return seconds, int(((got != below) & (got != above)).sum())


def time_softmax(device: str, _fp8: torch.dtype, runs: int) -> tuple[float, int]:
    x = torch.randn(256, 1000)
    given = x.to(device)
    y = torch.empty_like(given)
    seconds = best_seconds(lambda: softmax[256,](given, y, 1000, 1024), device, runs)
    return seconds, int((~y.cpu().isclose(x.softmax(1), rtol=1e-5, atol=0)).sum())


def time_product(device: str, fp8: torch.dtype, runs: int) -> tuple[float, int]:
    a, b = torch.randn(2, 256, 1024).to(fp8)
    given = a.to(device), b.to(device)
    c = torch.empty(256, 256, device=device)
    seconds = best_seconds(lambda: product[4, 4](*given, c, 256, 1024, 64), device, runs)
    # Hopper truncates its sums of FP8 products to 13 bits.
    allowed = 2**-10 * (a.float().abs() @ b.float().abs().T)
    return seconds, int((~((c.cpu() - a.float() @ b.float().T).abs() <= allowed)).sum())


def main() -> None:
    device, runs = sys.argv[1], int(sys.argv[2])
    is_amd = device == "cuda" and torch.version.hip is not None
    fp8 = torch.float8_e4m3fnuz if is_amd else torch.float8_e4m3fn
    torch.manual_seed(0)
    timers = {"quantize": time_quantize, "softmax": time_softmax, "product": time_product}
    print(json.dumps({name: timer(device, fp8, runs) for name, timer in timers.items()}))


if __name__ == "__main__":
    main()
