"""The matrix products against PyTorch's and torchao's, on the CPU."""

import numpy as np
import pytest
import torch
from torch.nn.functional import ScalingType
from torchao.prototype.blockwise_fp8_training.grouped_kernels import (
    emulated_blockwise_scaled_grouped_mm,
)

from harness import FP8, check, evaluate
from peers.bridge import TORCH, to_numpy

ENDS = [16, 16, 48, 64]
LAYOUTS = {
    "2d3d": ((64, 144), (4, 144, 32)),
    "2d2d": ((48, 64), (64, 32)),
    "3d2d": ((4, 48, 144), (144, 64)),
    "3d3d": ((4, 48, 144), (4, 144, 32)),
}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def arrays(**tensors):
    return {name: to_numpy(tensor) for name, tensor in tensors.items() if tensor is not None}


def scaled_mm(a, b, scale_a, scale_b):
    column_major = b.mT.contiguous().mT
    scales = scale_a[:, None].contiguous(), scale_b[None, :].contiguous()
    return torch._scaled_mm(a.contiguous(), column_major, *scales, out_dtype=torch.bfloat16)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_grouped_mm(layout, dtype):
    a, b = (torch.randn(shape).to(TORCH[dtype]) for shape in LAYOUTS[layout])
    offsets = None if layout == "3d3d" else torch.tensor(ENDS, dtype=torch.int32)
    out = torch._grouped_mm(a, b, offsets)
    check("grouped_mm", arrays(a=a, b=b, offsets=offsets), arrays(out=out))


@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rowwise_scales_against_scaled_mm_group_by_group(layout, fp8):
    """_scaled_grouped_mm itself has no CPU kernel."""
    a, b = (torch.randn(shape).to(TORCH[fp8]) for shape in LAYOUTS[layout])
    scale_a = torch.rand(64) if layout == "2d3d" else torch.rand(4, 48)
    scale_b = torch.rand(64) if layout == "3d2d" else torch.rand(4, 32)
    parts = []
    for g, span in enumerate(map(slice, [0, *ENDS], ENDS)):
        if layout == "2d3d":
            parts.append(scaled_mm(a[span], b[g], scale_a[span], scale_b[g]))
        elif layout == "2d2d":
            parts.append(scaled_mm(a[:, span], b[span], scale_a[g], scale_b[g]))
        elif layout == "3d2d":
            parts.append(scaled_mm(a[g], b[:, span], scale_a[g], scale_b[span]))
        else:
            parts.append(scaled_mm(a[g], b[g], scale_a[g], scale_b[g]))
    out = {"2d3d": torch.vstack, "3d2d": torch.hstack}.get(layout, torch.stack)(parts)
    if layout == "2d2d":
        scale_a, scale_b = scale_a.flatten(), scale_b.flatten()
    offsets = None if layout == "3d3d" else torch.tensor(ENDS, dtype=torch.int32)
    inputs = arrays(a=a, b=b, scale_a=scale_a, scale_b=scale_b, offsets=offsets)
    check("scaled_grouped_mm", inputs, arrays(out=out))


@pytest.mark.parametrize("groups", [(2,), ()], ids=["2d3d", "2d2d"])
def test_blockwise_scales_against_torchao(groups):
    """torchao's emulation rounds scaled operands to bf16, so the scales are powers of two."""
    a = torch.randn(512, 512).to(torch.float8_e4m3fn)
    b = torch.randn(*groups, 256, 512).to(torch.float8_e4m3fn).mT
    scale_a = 2.0 ** torch.randint(-3, 4, (512, 4))
    scale_b = 2.0 ** torch.randint(-3, 4, (*groups, 2, 4)).mT
    offsets = torch.tensor([200, 512], dtype=torch.int32)
    lines, tiles = ScalingType.BlockWise1x128.value, ScalingType.BlockWise128x128.value
    out = emulated_blockwise_scaled_grouped_mm(
        a, b, scale_a, lines, scale_b, tiles, offsets, torch.bfloat16
    )
    inputs = arrays(a=a, b=b, scale_a=scale_a, scale_b=scale_b, offsets=offsets)
    check("scaled_grouped_mm", inputs, arrays(out=out))


def test_blockwise_scales_take_the_output_of_quantize_blockwise():
    x, w = torch.randn(5, 300) * torch.rand(5, 1), torch.randn(300, 130) * torch.rand(300, 1)
    a = evaluate("quantize_blockwise", arrays(x=x))
    b = evaluate("quantize_blockwise", arrays(x=w), block="128x128")
    inputs = {"a": a["q"], "scale_a": a["scale_inv"], "b": b["q"], "scale_b": b["scale_inv"]}
    out = evaluate("scaled_grouped_mm", inputs | {"offsets": np.array([300])})["out"][0]
    want = (x @ w).numpy()
    # Each operand of a term is off by at most half a step of e4m3.
    assert np.linalg.norm(out.astype(np.float32) - want) < 2**-3 * np.linalg.norm(want)


@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize("rows", [1, 4])
def test_fp8_gemv(rows, fp8):
    x, w = torch.randn(rows, 1040).to(TORCH[fp8]), torch.randn(48, 1040).to(TORCH[fp8])
    x_scale, w_scale = torch.rand(rows), torch.rand(48)
    out = scaled_mm(x, w.mT, x_scale, w_scale)
    check("fp8_gemv", arrays(x=x, w=w, x_scale=x_scale, w_scale=w_scale), arrays(out=out))
