"""Mistakes in recipes, NVFP4, swizzles, the fused quantizers and the choice of experts."""

import ml_dtypes
import numpy as np

from contracts import memory
from contracts.attempt import mistake
from contracts.memory import bits, f32

QUANTIZERS = ("quantize_rowwise", "quantize_blockwise")
FUSED = ("silu_mul_quantize", "rms_norm_quantize")


def overrule(c, **attrs):
    """A preset would put back an attribute that is at its default."""
    c.attrs |= {"preset": "default", **attrs}


@mistake(*QUANTIZERS)
def multiplies_by_the_reciprocal_where_it_must_divide(c):
    if c.attrs["recipe"] == "divide":
        overrule(c, recipe="reciprocal")


@mistake("quantize_blockwise", *FUSED)
def ignores_the_cap(c):
    c.attrs["amax_cap"] = "0"


@mistake("quantize_blockwise", *FUSED)
def takes_a_given_scale_for_a_multiplier(c):
    if "given_scale" in c.inputs:
        c["given_scale"] = 1 / c["given_scale"]


@mistake("quantize_blockwise")
def packs_scales_from_the_top_byte(c):
    if c.attrs["scale_type"] == "i32" and "scale_inv" in c.out:
        c.result["scale_inv"] = c.result["scale_inv"].byteswap()


@mistake("quantize_mx")
def takes_even_for_floor(c):
    if c.attrs["scale_rounding"] == "even":
        overrule(c, scale_rounding="floor")


@mistake("quantize_mx", "quantize_nvfp4")
def never_clears_the_padding(c):
    if c.attrs["swizzle"] == "128x4":
        c.write_only("scale", bits(c.result["scale"]) != 0)


@mistake("quantize_nvfp4", "dequantize_nvfp4")
def takes_the_inverse_for_the_factor(c):
    if "global_scale_inv" in c.inputs:
        c["global_scale"] = c.inputs.pop("global_scale_inv")


@mistake("quantize_nvfp4")
def swaps_the_nibbles(c):
    c.result["q"] = c.result["q"] << 4 | c.result["q"] >> 4


@mistake("dequantize_nvfp4")
def flushes_subnormal_scales(c):
    scale = bits(c["scale"])
    c["scale"] = np.where(scale & 0x78 == 0, 0, scale).astype(np.uint8)


@mistake("dequantize_nvfp4")
def holds_the_global_scale_in_bf16(c):
    if "global_scale" in c.inputs:
        c.narrow("global_scale", ml_dtypes.bfloat16)


@mistake("swizzle_scales")
def reads_scales_row_major(c):
    c.read_with("scale", memory.row_major)


@mistake("swizzle_scales")
def walks_tiles_down_first(c):
    rows, cols = c["scale"].shape
    if c.attrs["swizzle"] == "128x4":
        tiles = c.result["scale_out"].reshape(-(-rows // 128), -(-cols // 4), 512)
        c.result["scale_out"] = tiles.transpose(1, 0, 2).ravel()


@mistake("silu_mul_quantize")
def gates_by_the_second_half(c):
    c["x"] = np.roll(c["x"], c["x"].shape[-1] // 2, axis=-1)


@mistake("silu_mul_quantize")
def writes_the_rows_past_a_count(c):
    c.inputs.pop("counts", None)


@mistake("rms_norm_quantize")
def has_a_fixed_epsilon(c):
    c.attrs["norm_epsilon"] = "1e-06"


@mistake("rms_norm_quantize")
def holds_weights_in_the_type_of_x(c):
    c.narrow("weight", c["x"].dtype)


@mistake("moe_topk")
def ranks_groups_without_the_bias(c):
    if c.attrs["expert_groups"] != "1":
        c.inputs.pop("bias", None)


@mistake("moe_topk")
def adds_the_bias_to_the_weights(c):
    if "bias" in c.inputs:
        c.result["weights"] += f32(c["bias"])[c.result["ids"]]


@mistake("moe_topk")
def repeats_an_expert_after_a_nan(c):
    c.result["ids"][np.isnan(f32(c["logits"])).any(axis=1)] = 0


@mistake("moe_topk")
def ignores_the_groups(c):
    c.attrs["topk_groups"] = c.attrs["expert_groups"]
