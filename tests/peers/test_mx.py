"""The MX ops against gfloat, torchao and FBGEMM, on the CPU."""

import importlib
import importlib.util
import sys
import types
from pathlib import Path

import gfloat
import gfloat.formats
import numpy as np
import pytest
import torch
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx

from harness import NUMPY, assert_same_bits, bits, evaluate
from peers.bridge import TORCH, to_numpy, to_torch

ELEMENTS = {"e4m3fn": TORCH["e4m3fn"], "e5m2": TORCH["e5m2"], "e2m1": torch.float4_e2m1fn_x2}
SCALE_ROUNDINGS = {"floor": ScaleCalculationMode.FLOOR, "ceil": ScaleCalculationMode.RCEIL}
MX4_ROUNDINGS = {"nearest": 0, "floor": 1, "even": 2, "ceil": 4}


@pytest.fixture(scope="module")
def fbgemm():
    """FBGEMM's CPU path for MX4. It is plain PyTorch, so its native library is not loaded."""
    package = types.ModuleType("fbgemm_mx4")
    package.__path__ = [str(Path(importlib.util.find_spec("fbgemm_gpu").origin).parent / "triton")]
    sys.modules[package.__name__] = package
    return importlib.import_module("fbgemm_mx4.quantize_ref")


def blocks(least_exponent, rows=256):
    """Values of 6 bits, so that many are ties, in blocks of sizes up to the top of f32."""
    random = np.random.default_rng(0)
    values = random.integers(-63, 64, (rows, 2, 32)) / 2.0 ** random.integers(5, 12, (rows, 2, 32))
    sizes = 2.0 ** random.integers(least_exponent, 128, (rows, 2, 1))
    return (values * sizes).astype(np.float32).reshape(rows, 64)


def packed(q):
    return bits(q)[:, 0::2] | bits(q)[:, 1::2] << 4 if q.dtype == NUMPY["e2m1"] else bits(q)


def torchao_mx(x, element, rounding):
    scale, q = to_mx(to_torch(x), ELEMENTS[element], 32, SCALE_ROUNDINGS[rounding])
    return scale.view(torch.uint8).numpy(), q.view(torch.uint8).numpy()


@pytest.mark.parametrize(
    ("element", "block_format"),
    [
        ("e4m3fn", gfloat.formats.format_info_mxfp8_e4m3),
        ("e5m2", gfloat.formats.format_info_mxfp8_e5m2),
        ("e2m1", gfloat.formats.format_info_mxfp4_e2m1),
    ],
)
def test_floor_against_gfloat(element, block_format):
    x = blocks(least_exponent=-140, rows=128)
    x[0, :32], x[1, 0] = 0, np.inf
    ours = evaluate("quantize_mx", {"x": x}, format=element)
    for block, scale, q in zip(
        x.astype(np.float64).reshape(-1, 32),
        ours["scale"].flat,
        ours["q"].reshape(-1, 32),
        strict=True,
    ):
        assert float(scale) == gfloat.compute_scale_amax(block_format.etype.emax, block)
        codes = gfloat.encode_block(block_format, float(scale), block / float(scale))
        assert list(codes)[1:] == bits(q).tolist()


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
@pytest.mark.parametrize("rounding", SCALE_ROUNDINGS)
@pytest.mark.parametrize("element", ELEMENTS)
def test_quantize_mx_against_torchao(element, rounding, dtype):
    x = blocks(least_exponent=-105).astype(NUMPY[dtype])
    x[0, :32] = 0
    ours = evaluate("quantize_mx", {"x": x}, format=element, scale_rounding=rounding)
    scale, q = torchao_mx(x, element, rounding)
    np.testing.assert_array_equal(scale, bits(ours["scale"]))
    np.testing.assert_array_equal(q, packed(ours["q"]))


@pytest.mark.parametrize(("rounding", "theirs"), [("floor", 64), ("ceil", 0)])
def test_torchao_differs_under_the_least_scale(rounding, theirs):
    """It divides by 2^-126, or by 1, where the scale says 2^-127."""
    x = np.full((1, 32), 2.0**-120, np.float32)
    ours = evaluate("quantize_mx", {"x": x}, scale_rounding=rounding)
    scale, q = torchao_mx(x, "e4m3fn", rounding)
    assert scale == bits(ours["scale"]) == 0
    assert (ours["q"][0, 0], q.view(NUMPY["e4m3fn"])[0, 0]) == (128, theirs)


@pytest.mark.parametrize(
    ("rounding", "amax", "ours", "theirs"),
    [("floor", np.inf, 254, 247), ("ceil", 448 * 2.0**20 * (1 + 2.0**-22), 148, 147)],
    ids=["infinity is read as 2^128", "the logarithm is rounded to f32"],
)
def test_torchao_differs_in_scale(rounding, amax, ours, theirs):
    x = np.full((1, 32), amax, np.float32)
    assert bits(evaluate("quantize_mx", {"x": x}, scale_rounding=rounding)["scale"]) == ours
    assert torchao_mx(x, "e4m3fn", rounding)[0] == theirs


@pytest.mark.parametrize("to", ["f32", "bf16"])
@pytest.mark.parametrize("element", ELEMENTS)
def test_dequantize_mx_against_torchao_for_every_element_and_scale(element, to):
    q = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    scale = np.repeat(q.T[:, :1], 16 if element == "e2m1" else 8, axis=1)
    q = q if element == "e2m1" else q.view(NUMPY[element])
    ours = evaluate("dequantize_mx", {"q": q, "scale": scale}, to=to)["y"]
    theirs = to_dtype(to_torch(q), to_torch(scale), ELEMENTS[element], 32, TORCH[to])
    assert_same_bits(to_numpy(theirs), ours)


@pytest.mark.parametrize("cols", [64, 41])
@pytest.mark.parametrize("rounding", MX4_ROUNDINGS)
def test_quantize_mx4(fbgemm, rounding, cols):
    x = blocks(least_exponent=-140)[:, :cols].copy()
    x[0, :32] = 0
    if rounding == "even":  # see test_fbgemm_differs_in_exponent
        x[np.abs(np.frexp(x)[0]) == 1.75 / 2] *= np.float32(1 + 2**-10)
        x[np.abs(x) > 2.0**127] /= 2
    ours = evaluate("quantize_mx4", {"x": x}, rounding_mode=rounding)["q"]
    theirs = fbgemm.py_quantize_mx4(to_torch(x), rounding_mode=MX4_ROUNDINGS[rounding])
    np.testing.assert_array_equal(theirs.numpy(), ours)


@pytest.mark.parametrize(
    ("rounding", "amax", "ours", "theirs"),
    [
        ("ceil", np.nan, 255, 0),
        ("ceil", 2.0**20 * (1 + 2.0**-23), 146, 145),
        ("even", 1.75 * 2.0**20, 145, 146),
        ("even", 1.875 * 2.0**127, 252, 0),
    ],
    ids=[
        "NaN is lost",
        "the logarithm is rounded to f32",
        "and so the tie goes up, unlike Triton",
        "rounding amax overflows into NaN, unlike Triton",
    ],
)
def test_fbgemm_differs_in_exponent(fbgemm, rounding, amax, ours, theirs):
    x = np.full(32, amax, np.float32)
    assert evaluate("quantize_mx4", {"x": x}, rounding_mode=rounding)["q"][16] == ours
    assert fbgemm.py_quantize_mx4(to_torch(x), rounding_mode=MX4_ROUNDINGS[rounding])[16] == theirs


def test_dequantize_mx4_for_every_byte_and_exponent(fbgemm):
    q = np.empty((256, 16, 17), np.uint8)
    q[..., :16] = np.arange(256).reshape(16, 16)
    q[..., 16] = np.arange(256)[:, None]
    ours = evaluate("dequantize_mx4", {"q": q}, negative_zero="drop")["y"]
    theirs = fbgemm.py_dequantize_mx4(to_torch(q)).numpy()
    assert_same_bits(theirs[:255], ours[:255])
    # FBGEMM has no NaN exponent: on the CPU 0xFF wraps around to 2^-128.
    assert np.isnan(ours[255]).all()
    assert theirs[255].max() == 6 * 2.0**-128
