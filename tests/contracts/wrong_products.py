"""Mistakes in matrix products and reductions."""

import numpy as np

from contracts import memory
from contracts.attempt import mistake, whole_blocks
from contracts.memory import bits, f32


def splits_k(c):
    return c["a"].ndim == c["b"].ndim == 2


def is_blockwise(c):
    return c["scale_a"].ndim == c["a"].ndim


def drop_terms(c, name, start):
    """Zeroes an operand from `start` on along its last axis."""
    c[name] = c[name].copy()
    bits(c[name])[..., start:] = 0


@mistake("grouped_mm", every_seed=True)
def knows_two_orders_of_the_outputs_axes(c):
    c.write_with("out", memory.batch_outermost)


@mistake("grouped_mm", "scaled_grouped_mm")
def skips_groups_without_terms(c):
    if splits_k(c):
        c.write_only("out", np.diff(c["offsets"], prepend=0) > 0)


@mistake("grouped_mm")
def runs_the_last_group_to_the_end_of_k(c):
    if splits_k(c):
        c["offsets"] = c["offsets"].copy()
        c["offsets"][-1:] = c["a"].shape[1]


@mistake("grouped_mm")
def rounds_operands_to_tf32(c):
    if c.dtype("a") == "f32":
        for name in "ab":
            c[name] = ((bits(c[name]) + 0x1000) & 0xFFFFE000).view(np.float32)


@mistake("grouped_mm")
def ignores_the_stride_of_offsets(c):
    if "offsets" in c.inputs:
        c.read_with("offsets", memory.row_major)


@mistake("grouped_mm")
def finds_groups_with_one_wave_of_64(c):
    if "offsets" in c.inputs:
        c["offsets"] = c["offsets"].copy()
        c["offsets"][64:] = c["offsets"][:64].max(initial=0)


@mistake("grouped_mm")
def takes_a_shared_b_for_dense(c):
    c.read_with("b", memory.never_zero)


@mistake("grouped_mm")
def ignores_gaps_between_batches(c):
    c.read_with("a", memory.no_batch_gaps)


@mistake("grouped_mm")
def takes_overlapping_rows_for_dense(c):
    c.read_with("a", memory.no_overlap)


@mistake("scaled_grouped_mm")
def reads_b_as_the_type_of_a(c):
    c.read_as("b", c["a"].dtype)


@mistake("scaled_grouped_mm")
def gives_every_group_of_k_the_first_ones_scales(c):
    if splits_k(c) and not is_blockwise(c):
        c["scale_b"] = np.resize(c["scale_b"][: c["b"].shape[1]], c["scale_b"].shape)


@mistake("scaled_grouped_mm")
def starts_a_block_with_each_group_of_k(c):
    if splits_k(c) and is_blockwise(c):
        ends = c["offsets"].tolist()
        for group, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            taken = slice(start // 128, start // 128 - (start - end) // 128)
            c.result["out"][group] = c.answer(
                a=c["a"][:, start:end],
                b=c["b"][start:end],
                offsets=np.array([end - start]),
                scale_a=c["scale_a"][:, taken],
                scale_b=c["scale_b"][taken],
            )["out"][0]


@mistake("scaled_grouped_mm")
def drops_the_partial_block_of_128_terms(c):
    if is_blockwise(c):
        drop_terms(c, "a", whole_blocks(c["a"].shape[-1], 128))


@mistake("scaled_grouped_mm")
def reads_scale_b_row_major(c):
    c.read_with("scale_b", memory.row_major)


@mistake("scaled_grouped_mm")
def keeps_8_bits_of_an_offset(c):
    if "offsets" in c.inputs:
        c.narrow("offsets", np.uint8)


@mistake("fp8_gemv")
def reads_w_as_the_type_of_x(c):
    c.read_as("w", c["x"].dtype)


@mistake("fp8_gemv")
def takes_a_column_of_scales_for_dense(c):
    if c["w_scale"].ndim == 2:
        c.read_with("w_scale", memory.row_major)


@mistake("fp8_gemv")
def takes_a_broadcast_scale_for_dense(c):
    c.read_with("x_scale", memory.never_zero)


@mistake("fp8_gemv")
def drops_the_partial_block_of_512_terms(c):
    drop_terms(c, "x", whole_blocks(c["x"].shape[1], 512))


@mistake("fp8_gemv")
def has_kernels_for_1_2_and_4_rows(c):
    c.write_only("out", slice(whole_blocks(len(c["x"]), 2)))


@mistake("fp8_gemv")
def returns_early_without_terms(c):
    if not c["x"].size:
        c.out = {}


def groups(c, padding):
    x, width = f32(c["x"]), int(c.attrs["width"])
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % width)], constant_values=padding)
    return x.reshape(*x.shape[:-1], x.shape[-1] // width, width)


@mistake("subwarp_reduce")
def pads_a_partial_group_with_zero(c):
    c.result["max"][(groups(c, 0) == 0).any(axis=-1) & (f32(c.result["max"]) < 0)] = 0


@mistake("subwarp_reduce")
def starts_the_maximum_at_minus_infinity(c):
    c.result["max"][np.isnan(f32(c.result["max"]))] = -np.inf


@mistake("subwarp_reduce")
def keeps_the_first_of_two_zeros(c):
    x, zero = groups(c, np.nan), f32(c.result["max"]) == 0
    first = np.take_along_axis(x, (x == 0).argmax(axis=-1, keepdims=True), axis=-1)[..., 0]
    c.result["max"][zero] = first[zero]


@mistake("subwarp_reduce")
def shuffles_within_32_lanes(c):
    lane = np.arange(c["x"].shape[-1]) % int(c.attrs["width"])
    c.result["sum"] = c.answer(x=np.where(lane < 32, c["x"], np.zeros((), c["x"].dtype)))["sum"]


@mistake("subwarp_reduce")
def writes_max_with_the_strides_of_sum(c):
    c.write_with("max", memory.like(c.out["sum"]))


@mistake("subwarp_reduce")
def walks_three_axes(c):
    c.walk_axes("sum", 3)


@mistake("subwarp_reduce", every_seed=True)
def has_a_grid_of_at_most_65535_columns_if_strided(c):
    if not c["x"].flags.c_contiguous:
        c.write_only("sum", np.s_[..., : 65535 // int(c.attrs["width"])])
