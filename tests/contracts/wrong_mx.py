"""Mistakes in the MX formats."""

import numpy as np

from contracts import memory
from contracts.attempt import mistake
from contracts.memory import bits, f32


def blocks(x):
    """As f32, with the last axis padded and cut into blocks of 32."""
    padded = np.pad(f32(x), [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 32)])
    return padded.reshape(*x.shape[:-1], padded.shape[-1] // 32, 32)


def unblocked(values, x):
    return values.reshape(*x.shape[:-1], 32 * values.shape[-2])[..., : x.shape[-1]]


@mistake("quantize_mx")
def always_keeps_nan(c):
    c.attrs["amax_nan"] = "keep"


@mistake("quantize_mx")
def leaves_the_last_nibble_of_an_odd_row(c):
    if c.attrs["format"] == "e2m1" and c["x"].shape[-1] % 2:
        c.result["q"][..., -1] |= c.out["q"][..., -1] & 0xF0


@mistake("quantize_mx")
def gives_infinity_a_nan_scale(c):
    if c.attrs["swizzle"] == "none":
        bits(c.result["scale"])[np.isinf(blocks(c["x"])).any(axis=-1)] = 0xFF


@mistake("quantize_mx", "quantize_mx4")
def flushes_subnormal_input(c):
    x = f32(c["x"])
    c["x"] = np.where(np.abs(x) < np.finfo(np.float32).tiny, x * 0, x)


@mistake("quantize_mx")
def walks_four_axes(c):
    c.walk_axes("q", 4)


@mistake("quantize_mx")
def writes_scales_row_major(c):
    c.write_with("scale", memory.row_major)


@mistake("dequantize_mx")
def reads_scale_byte_0_as_zero(c):
    y = c.result["y"]
    zero = np.repeat(bits(c["scale"]) == 0, 32, axis=-1)[..., : y.shape[-1]]
    y[zero] = f32(y[zero]) * 0


@mistake("dequantize_mx")
def reads_u8_scales_as_signed(c):
    if c.dtype("scale") == "u8":
        c["scale"] = np.maximum(c["scale"].view(np.int8), 0).view(np.uint8)


@mistake("dequantize_mx")
def unpacks_u8_high_nibble_first(c):
    if c.dtype("q") == "u8":
        c["q"] = c["q"] >> 4 | c["q"] << 4


@mistake("dequantize_mx")
def rounds_the_scale_to_f16_first(c):
    if c.attrs["to"] == "f16":
        elements = c.answer(scale=np.full(c["scale"].shape, 127, np.uint8))["y"]
        power = bits(c["scale"]).astype(np.int32) - 127
        scale = np.where(power == 128, np.nan, np.ldexp(1.0, power)).astype(np.float16)
        c.result["y"] = elements * np.repeat(scale, 32, axis=-1)[..., : elements.shape[-1]]


@mistake("dequantize_mx")
def takes_broadcast_scales_for_dense(c):
    c.read_with("scale", memory.never_zero)


@mistake("dequantize_mx", "dequantize_mx4")
def merges_the_leading_axes_of_y(c):
    c.write_with("y", memory.leading_axes_merged)


@mistake("quantize_mx4")
def rounds_the_tie_of_even_up(c):
    if c.attrs["rounding_mode"] == "even":
        x = blocks(c["x"])
        amax = np.abs(x).max(axis=-1, keepdims=True)
        tie = (np.abs(x) == amax) & (np.frexp(amax)[0] == 1.75 / 2)
        c["x"] = unblocked(np.where(tie, np.nextafter(x, 2 * x), x), c["x"])


@mistake("quantize_mx4")
def fills_a_partial_group_from_the_next_row(c):
    x = c["x"]
    if x.size and x.ndim > 1:
        following = np.roll(x, -1, axis=-2)[..., : -x.shape[-1] % 32]
        following[..., -1, :] = 0
        c["x"] = np.concatenate([x, following], axis=-1)


@mistake("quantize_mx4")
def knows_high_first_only_with_floor(c):
    if c.attrs["nibble_order"] == "high_first":
        c.attrs["rounding_mode"] = "floor"


@mistake("quantize_mx4")
def aligns_the_start_of_x(c):
    c["x"] = memory.load_aligned(c["x"])


@mistake("quantize_mx4")
def needs_an_axis_of_rows(c):
    if c["x"].ndim == 1:
        c.out = {}


@mistake("dequantize_mx4")
def reads_scale_byte_255_as_254(c):
    c["q"] = c["q"].copy()
    c["q"][..., 16::17] = np.minimum(c["q"][..., 16::17], 254)


@mistake("dequantize_mx4")
def ties_the_sign_of_zero_to_the_nibble_order(c):
    c.attrs["negative_zero"] = "keep" if c.attrs["nibble_order"] == "high_first" else "drop"


@mistake("dequantize_mx4")
def ignores_gaps_between_rows(c):
    c.read_with("q", memory.no_row_gaps)


@mistake("dequantize_mx4")
def walks_five_axes(c):
    c.walk_axes("y", 5)
