"""Casts, scales and the FP8 quantizers against PyTorch and torchao, on the CPU."""

import numpy as np
import pytest
import torch
from torchao.float8.float8_utils import amax_to_scale, to_fp8_saturated
from torchao.prototype.blockwise_fp8_training.kernels import (
    torch_blockwise_scale_act_quant_lhs,
    torch_blockwise_scale_weight_quant,
)
from torchao.quantization.quant_primitives import _choose_scale_float8, _quantize_affine_float8

from harness import FP8, NUMPY, assert_same_bits, evaluate
from peers.bridge import TORCH, to_numpy, to_torch

WIDE = ["f32", "f16", "bf16"]
EPSILON = 1e-12  # torchao's, which it always applies


def patterns(dtype):
    """Every bit pattern; for f32, every top half with the low halves that decide roundings."""
    if dtype != "f32":
        width = NUMPY[dtype].itemsize
        return np.arange(256**width, dtype=f"u{width}").view(NUMPY[dtype])
    low = np.array([0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xFFFF], "u4")
    return (np.arange(65536, dtype="u4")[:, None] << 16 | low).view(np.float32)


def matrix(dtype, least_exponent=-10):
    torch.manual_seed(0)
    sizes = 2.0 ** torch.randint(least_exponent, 10, (256, 1))
    return (torch.randn(256, 384) * sizes).to(TORCH[dtype])


@pytest.mark.parametrize(
    ("source", "to"), [(source, to) for source in WIDE + FP8 for to in WIDE + FP8 if source != to]
)
def test_cast(source, to):
    # Releases after 2.11 saturate e4m3fn, and no other type.
    saturates = to == "e4m3fn" and torch.__version__ >= "2.12"
    x = patterns(source)
    y = evaluate("cast", {"x": x}, to=to, saturation="all" if saturates else "none")["y"]
    assert_same_bits(to_numpy(to_torch(x).to(TORCH[to])), y)


@pytest.mark.parametrize("fp8", FP8)
def test_saturated_cast(fp8):
    x = patterns("f32")
    y = evaluate("cast", {"x": x}, to=fp8)["y"]
    assert_same_bits(to_numpy(to_fp8_saturated(to_torch(x), TORCH[fp8])), y)


@pytest.mark.parametrize("pow2", [False, True])
@pytest.mark.parametrize("fp8", FP8)
def test_compute_scale(fp8, pow2):
    amax = patterns("bf16" if pow2 else "f32").astype(np.float32).ravel()
    amax = amax[np.isfinite(amax) & (amax >= 0)]
    scale = evaluate("compute_scale", {"amax": amax}, format=fp8, epsilon=EPSILON, pow2=pow2)
    assert_same_bits(to_numpy(amax_to_scale(to_torch(amax), TORCH[fp8], pow2)), scale["scale"])


def test_compute_scale_differs_where_torchao_rounds_its_logarithm():
    amax = np.nextafter(np.float32([448 * 2**-20]), np.float32(1))
    assert evaluate("compute_scale", {"amax": amax}, pow2=True)["scale"] == 2**19
    assert amax_to_scale(to_torch(amax), torch.float8_e4m3fn, True) == 2**20


def test_compute_scale_differs_at_infinity_and_nan():
    amax = np.float32([np.inf, np.nan])
    np.testing.assert_equal(evaluate("compute_scale", {"amax": amax})["scale"], [1, 1])
    np.testing.assert_equal(amax_to_scale(to_torch(amax), torch.float8_e4m3fn).numpy(), [0, np.nan])


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize(
    ("block", "peer"),
    [
        ("1x128", torch_blockwise_scale_act_quant_lhs),
        ("128x128", torch_blockwise_scale_weight_quant),
    ],
)
def test_quantize_blockwise(block, peer, fp8, dtype):
    x = matrix(dtype)
    ours = evaluate("quantize_blockwise", {"x": to_numpy(x)}, block=block, format=fp8)
    for suffix, source in [("", x), ("_t", x.T.contiguous())]:
        q, scale_inv = peer(source, dtype=TORCH[fp8])
        assert_same_bits(to_numpy(q), ours["q" + suffix])
        assert_same_bits(to_numpy(scale_inv), ours["scale_inv" + suffix])


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("fp8", FP8)
def test_quantize_rowwise_multiply(fp8, dtype):
    x = matrix(dtype, least_exponent=-50)
    ours = evaluate("quantize_rowwise", {"x": to_numpy(x)}, format=fp8, amax_cap=64)
    scale = amax_to_scale(x.abs().amax(1).clamp(max=64), TORCH[fp8])
    assert_same_bits(to_numpy(to_fp8_saturated(x.float() * scale[:, None], TORCH[fp8])), ours["q"])
    assert_same_bits(to_numpy(1 / scale), ours["scale_inv"])


@pytest.mark.parametrize("fp8", FP8)
def test_quantize_rowwise_divide(fp8):
    """torchao bounds amax below; at 1/512 that is FBGEMM's bound on the scale."""
    x = matrix("f32", least_exponent=-20)
    ours = evaluate(
        "quantize_rowwise", {"x": to_numpy(x)}, format=fp8, recipe="divide", amax_cap=64
    )
    scale = _choose_scale_float8(x, [1, 384], TORCH[fp8], hp_value_lb=1 / 512, hp_value_ub=64)
    assert_same_bits(to_numpy(_quantize_affine_float8(x, scale, TORCH[fp8])), ours["q"])
    assert_same_bits(to_numpy(scale.flatten()), ours["scale_inv"])


@pytest.mark.parametrize("fp8", ["e4m3fn", "e5m2"])
def test_ocp_to_fnuz_keeps_what_pytorch_reads(fp8):
    q = patterns(fp8)
    ours = evaluate("ocp_to_fnuz", {"q": q, "scale": np.float32([0.3])})
    before = (to_torch(q).float() * torch.tensor(0.3)).numpy()
    after = (to_torch(ours["q_fnuz"]).float() * to_torch(ours["scale_fnuz"])).numpy()
    np.testing.assert_array_equal(after, np.where(np.isinf(before), np.nan, before))
