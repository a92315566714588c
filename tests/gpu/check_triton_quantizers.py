"""Has `recipe=any` judge quantizers in Triton, whose division is approximate. Needs an NVIDIA GPU.

PYTHONPATH=build/python python tests/gpu/check_triton_quantizers.py

Each of the three formulas must pass, and each mistake must fail.
"""

import torch
import triton
import triton.language as tl

import kcts

GROUP = 128
RIGHT = ["multiply", "divide", "reciprocal"]
WRONG = ["truncation", "twice through bf16", "wrong maximum", "short amax"]


@triton.jit
def quantize(x_at, q_at, scale_at, way: tl.constexpr, size: tl.constexpr):
    cols = tl.arange(0, size)
    places = tl.program_id(0) * size + cols
    x = tl.load(x_at + places).to(tl.float32)
    seen = tl.where(cols < size - 1, x, 0) if way == "short amax" else x
    amax = tl.maximum(tl.max(tl.abs(seen)), 1e-10)
    top = 240.0 if way == "wrong maximum" else 448.0
    if way == "multiply":
        scale = 1 / (top / amax)
        y = x * (top / amax)
    else:
        scale = amax / top
        y = x * (1 / scale) if way == "reciprocal" else x / scale
    if way == "twice through bf16":
        y = y.to(tl.bfloat16).to(tl.float32)
    if way == "truncation":
        y = (y.to(tl.int32, bitcast=True) >> 20 << 20).to(tl.float32, bitcast=True)
    tl.store(q_at + places, y.to(tl.float8e4nv))
    tl.store(scale_at + tl.program_id(0), scale)


def passes(x, way, **attributes):
    q = torch.empty_like(x, dtype=torch.float8_e4m3fn)
    scales = x.new_empty(len(x), x.shape[1] // GROUP, dtype=torch.float32)
    quantize[(scales.numel(),)](x, q, scales, way, GROUP)
    try:
        outputs = {"q": q, "scale_inv": scales}
        kcts.assert_conforms("quantize_blockwise", {"x": x}, outputs, **attributes)
    except AssertionError:
        return False
    return True


if __name__ == "__main__":
    torch.manual_seed(0)
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        x = (torch.randn(1024, 4096) * 2.0 ** torch.randint(-12, 10, (1024, 1))).to("cuda", dtype)
        for way in RIGHT + WRONG:
            assert passes(x, way) == (way in RIGHT), (dtype, way)
        exact = [way for way in RIGHT if passes(x, way, recipe=way, epsilon=1e-10)]
        print(f"{dtype}: any passes 3 formulas and fails 4 mistakes; bit for bit: {exact}")
