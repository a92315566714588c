"""Mistakes in casts, scales and the FP8 quantizers."""

import ml_dtypes
import numpy as np

from contracts import memory
from contracts.attempt import mistake, whole_blocks
from contracts.memory import bits, f32

TINY = np.finfo(np.float32).tiny
CACHE = {}


def largest(array):
    return np.float32(ml_dtypes.finfo(array.dtype).max)


@mistake("cast", tier="smoke", every_seed=True)
def caches_by_shapes_types_and_attributes(c):
    tensors = tuple((name, value.shape, value.dtype) for name, value in c.inputs.items())
    c.result = CACHE.setdefault((tensors, *c.attrs.items()), c.result)


@mistake("cast", "compute_scale")
def counts_no_elements_at_rank_0(c):
    c.out = {name: out for name, out in c.out.items() if out.ndim}


@mistake("cast")
def walks_seven_axes(c):
    c.walk_axes("y", 7)


@mistake("cast")
def drops_the_partial_block_of_1024(c):
    y = c.out["y"]
    c.write_only("y", np.arange(y.size).reshape(y.shape) < whole_blocks(y.size, 1024))


@mistake("cast")
def takes_stride_0_for_dense(c):
    c.read_with("x", memory.never_zero)


@mistake("cast")
def decides_overflow_before_rounding(c):
    x = f32(c["x"])
    if c.attrs["saturation"] == "none" and c.out["y"].itemsize == 1:
        over = np.abs(x) > largest(c.out["y"])
        c["x"] = np.where(over, np.copysign(np.float32(np.inf), x), x)


@mistake("cast")
def saturates_infinity_under_finite(c):
    c.attrs["saturation"] = c.attrs["saturation"].replace("finite", "all")


@mistake("cast")
def widens_e5m2fnuz_as_e5m2(c):
    if c.dtype("x") == "e5m2fnuz" and c.out["y"].itemsize > 1:
        c.read_as("x", ml_dtypes.float8_e5m2)


@mistake("quantize_blockwise")
@mistake("compute_scale", tier="smoke", every_seed=True)
def ignores_max(c):
    c.attrs["max"] = "0"


@mistake("quantize_blockwise")
@mistake("compute_scale", tier="smoke", every_seed=True)
def ignores_epsilon(c):
    c.attrs["epsilon"] = "0"


@mistake("compute_scale")
def parses_max_as_an_integer(c):
    c.attrs["max"] = str(np.trunc(float(c.attrs["max"])))


@mistake("compute_scale")
def clamps_max_to_the_format(c):
    limit = ml_dtypes.finfo(getattr(ml_dtypes, "float8_" + c.attrs["format"])).max
    c.attrs["max"] = str(min(float(c.attrs["max"]), float(limit)))


@mistake("compute_scale")
def raises_nan_to_epsilon(c):
    c["amax"] = np.fmax(c["amax"], np.float32(c.attrs["epsilon"]))


@mistake("compute_scale")
def flushes_a_subnormal_inverse(c):
    inverse = c.result["scale_inv"]
    inverse[inverse < TINY] = 0


@mistake("compute_scale")
def walks_three_axes(c):
    c.walk_axes("scale", 3)


@mistake("quantize_blockwise")
def ignores_input_dtype(c):
    c.attrs["input_dtype"] = "f32"


@mistake("quantize_blockwise")
def writes_transposed_scales_densely(c):
    if "scale_inv_t" in c.out:
        c.write_with("scale_inv_t", memory.row_major)


@mistake("quantize_blockwise")
def quantizes_nan_as_zero(c):
    c["x"] = np.where(np.isnan(f32(c["x"])), np.zeros((), c["x"].dtype), c["x"])


@mistake("quantize_blockwise")
def needs_the_plain_pair_to_launch(c):
    if "q" not in c.out:
        c.out = {}


@mistake("ocp_to_fnuz")
def leaves_infinity_bytes_alone(c):
    infinite = np.isinf(f32(c["q"]))
    bits(c.result["q_fnuz"])[infinite] = bits(c["q"])[infinite]


@mistake("ocp_to_fnuz")
def saturates_the_scale(c):
    scale = c.result["scale_fnuz"]
    over = np.isinf(f32(scale)) & np.isfinite(f32(c["scale"]))
    scale[over] = np.copysign(largest(scale), f32(scale)[over])


@mistake("ocp_to_fnuz")
def has_one_thread_for_each_byte_of_q(c):
    scale = c.out["scale_fnuz"]
    c.write_only("scale_fnuz", np.arange(scale.size).reshape(scale.shape) < c["q"].size)


@mistake("ocp_to_fnuz")
def walks_two_axes_of_scales(c):
    c.walk_axes("scale_fnuz", 2)


@mistake("ocp_to_fnuz")
def doubles_f16_scales_as_bf16(c):
    if c.dtype("scale") == "f16":
        c.read_as("scale", ml_dtypes.bfloat16)
        c.out["scale_fnuz"] = c.out["scale_fnuz"].view(ml_dtypes.bfloat16)


@mistake("quantize_rowwise", every_seed=True)
def takes_overlapping_rows_for_dense(c):
    c.read_with("x", memory.no_overlap)


@mistake("quantize_rowwise", "quantize_mx")
def merges_the_leading_axes(c):
    c.read_with("x", memory.leading_axes_merged)


@mistake("quantize_rowwise")
def returns_early_without_columns(c):
    if not c["x"].size:
        c.out = {}


@mistake("quantize_rowwise")
def floors_amax_after_the_cap(c):
    cap = float(c.attrs["amax_cap"])
    if cap and c.attrs["recipe"] == "multiply":
        c.attrs["amax_cap"] = str(max(cap, 1e-12))


@mistake("quantize_rowwise")
def multiplies_by_the_reciprocal_under_divide(c):
    if c.attrs["recipe"] == "divide":
        inverse = (np.float32(1) / c.result["scale_inv"])[..., None]
        c.result["q"] = c.cast(f32(c["x"]) * inverse, c.attrs["format"])


@mistake("quantize_rowwise")
def leaves_the_partial_block_of_256_out_of_amax(c):
    seen = whole_blocks(c["x"].shape[-1], 256)
    if seen < c["x"].shape[-1]:
        part = c.answer(x=c["x"][..., :seen])
        rest = c.cast(f32(c["x"][..., seen:]) / part["scale_inv"][..., None], c.attrs["format"])
        missed = (part["scale_inv"] != c.result["scale_inv"])[..., None]
        q = np.concatenate([part["q"], rest], axis=-1)
        c.result = part | {"q": np.where(missed, q, c.result["q"])}


@mistake("quantize_rowwise")
def has_a_grid_of_at_most_65535_rows(c):
    scale = c.out["scale_inv"]
    c.write_only("scale_inv", np.arange(scale.size).reshape(scale.shape) < 65535)
