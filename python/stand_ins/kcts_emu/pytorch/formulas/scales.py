"""Decodes a scaled operand of a product. Its rows run along the dimension that is summed."""

import enum
import math

import torch
from torch import Tensor

from kcts_emu.pytorch.formulas.table import require

_E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)


class Recipe(enum.IntEnum):
    """As torch.nn.functional.ScalingType numbers them."""

    TENSOR = 0
    ROW = 1
    BLOCK_1X16 = 2
    BLOCK_1X32 = 3
    BLOCK_1X128 = 4
    BLOCK_128X128 = 5


MICRO_BLOCKS = {Recipe.BLOCK_1X16: 16, Recipe.BLOCK_1X32: 32}
MICRO_RECIPES = {torch.float8_e4m3fn: Recipe.BLOCK_1X16, torch.float8_e8m0fnu: Recipe.BLOCK_1X32}


def depth_of(operand: Tensor) -> int:
    return int(operand.shape[1] * (2 if operand.dtype == torch.float4_e2m1fn_x2 else 1))


def values_of(operand: Tensor) -> Tensor:
    if operand.dtype != torch.float4_e2m1fn_x2:
        return operand.float()
    pairs = operand.view(torch.uint8).long()
    codes = torch.stack([pairs & 15, pairs >> 4], dim=-1).flatten(1)
    return torch.tensor([*_E2M1, *(-value for value in _E2M1)], dtype=torch.float32)[codes]


def swizzled_size(operand: Tensor, recipe: Recipe) -> int:
    tiles = math.ceil(len(operand) / 128) * math.ceil(depth_of(operand) / MICRO_BLOCKS[recipe] / 4)
    return tiles * 128 * 4


def _micro_scales(operand: Tensor, scales: Tensor, recipe: Recipe, is_swizzled: bool) -> Tensor:
    rows, blocks = len(operand), math.ceil(depth_of(operand) / MICRO_BLOCKS[recipe])
    size = swizzled_size(operand, recipe) if is_swizzled else rows * blocks
    require(
        scales.numel() in (size, swizzled_size(operand, recipe)) and scales.is_contiguous(),
        f"For Blockwise scaling a scale should be contiguous and have {size} elements",
    )
    flat = scales.flatten()[:size].float()
    if not is_swizzled:
        return flat.view(rows, blocks)
    # A tile has 128 rows of 4 scales, stored as [row % 32][row // 32][scale].
    down, across = math.ceil(rows / 128), math.ceil(blocks / 4)
    tiles = flat.view(down, across, 32, 4, 4).permute(0, 3, 2, 1, 4)
    return tiles.reshape(down * 128, across * 4)[:rows, :blocks]


def block_shape(operand: Tensor, recipe: Recipe) -> tuple[int, int]:
    """Of the f32 scales for blocks of 128."""
    rows, depth = operand.shape
    return math.ceil(rows / 128) if recipe is Recipe.BLOCK_128X128 else rows, math.ceil(depth / 128)


def decode(
    operand: Tensor, scales: Tensor, recipe: Recipe, is_swizzled: bool
) -> tuple[Tensor, Tensor]:
    """The values with their blocks' scales applied, and the factors that apply after the sum."""
    values = values_of(operand)
    rows, depth = values.shape
    if recipe in MICRO_BLOCKS:
        require(
            MICRO_RECIPES.get(scales.dtype) is recipe, f"{scales.dtype} is the wrong scale type"
        )
        scales = _micro_scales(operand, scales, recipe, is_swizzled)
    else:
        require(scales.dtype == torch.float32, f"scales must be Float, but are {scales.dtype}")
    if recipe in (Recipe.TENSOR, Recipe.ROW):
        count = rows if recipe is Recipe.ROW else 1
        require(scales.numel() == count, f"a scale must have {count} Float elements")
        return values, scales.flatten()
    if recipe not in MICRO_BLOCKS:
        shape = block_shape(operand, recipe)
        require(scales.shape == shape, f"{list(scales.shape)} scales are given for {shape} blocks")
    if recipe is Recipe.BLOCK_128X128:
        scales = scales.repeat_interleave(128, dim=0)[:rows]
    each = scales.repeat_interleave(MICRO_BLOCKS.get(recipe, 128), dim=1)[:, :depth]
    # Two MX scales may each leave f32's range, and cancel.
    return values.double() * each, torch.ones(1, dtype=torch.float32)
