"""scaled_mm against PyTorch's _scaled_mm and torchao's formats, on the CPU."""

import pytest
import torch
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
from torchao.prototype.mx_formats.utils import to_blocked

from harness import FP8, check
from peers.bridge import TORCH, to_numpy

M, N, K = 130, 48, 192
FP4 = torch.float4_e2m1fn_x2


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def arrays(**tensors):
    return {name: to_numpy(tensor) for name, tensor in tensors.items() if tensor is not None}


def rows_of_any_size(rows):
    return torch.randn(rows, K) * 2.0 ** torch.randint(-4, 5, (rows, K // 16)).repeat_interleave(
        16, 1
    )


def in_order(scales, swizzle):
    return scales if swizzle == "none" else to_blocked(scales.view(torch.uint8)).view(scales.dtype)


@pytest.mark.parametrize("to", ["bf16", "f16", "f32"])
@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize("shapes", [((), ()), ((M, 1), (1, N))], ids=["tensorwise", "rowwise"])
def test_scales_and_a_bias_against_scaled_mm(shapes, fp8, to):
    """The CPU kernel scales each operand before it adds, so the scales are powers of two."""
    a, b = torch.randn(M, K).to(TORCH[fp8]), torch.randn(N, K).to(TORCH[fp8]).mT
    scale_a, scale_b = (2.0 ** torch.randint(-3, 4, shape) for shape in shapes)
    bias = torch.randn(N).to(TORCH[to])
    out = torch._scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=TORCH[to])
    inputs = arrays(a=a, b=b, scale_a=scale_a, scale_b=scale_b, bias=bias)
    check("scaled_mm", inputs, arrays(out=out), to=to)


@pytest.mark.parametrize("swizzle", ["none", "128x4"])
@pytest.mark.parametrize("of_a", [torch.float8_e4m3fn, FP4], ids=["fp8", "fp4"])
@pytest.mark.parametrize("of_b", [torch.float8_e5m2, FP4], ids=["fp8", "fp4"])
def test_mx_against_the_product_of_what_torchao_restores(of_a, of_b, swizzle):
    scale_a, a = to_mx(rows_of_any_size(M), of_a, 32)
    scale_b, w = to_mx(rows_of_any_size(N), of_b, 32)
    x, y = (
        to_dtype(a, scale_a, of_a, 32, torch.float32),
        to_dtype(w, scale_b, of_b, 32, torch.float32),
    )
    scales = {"scale_a": in_order(scale_a, swizzle), "scale_b": in_order(scale_b, swizzle)}
    inputs = arrays(a=a, b=w.mT, **scales)
    check("scaled_mm", inputs, arrays(out=x @ y.mT), to="f32", swizzle=swizzle)


@pytest.mark.parametrize("swizzle", ["none", "128x4"])
def test_nvfp4_against_the_product_of_what_torchao_restores(swizzle):
    x, w = (NVFP4Tensor.to_nvfp4(rows_of_any_size(rows)) for rows in (M, N))
    alpha = torch.tensor(0.37)
    out = x.dequantize(torch.float32) @ w.dequantize(torch.float32).mT * alpha
    scales = {"scale_a": in_order(x.scale, swizzle), "scale_b": in_order(w.scale, swizzle)}
    inputs = arrays(a=x.qdata, b=w.qdata.mT, alpha=alpha, **scales)
    check("scaled_mm", inputs, arrays(out=out), to="f32", swizzle=swizzle)
