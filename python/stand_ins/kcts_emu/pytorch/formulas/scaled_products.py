"""FP8 and FP4 products. They sum in f32 or better, and refuse what the target has no unit for."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from kcts_emu import gpu
from kcts_emu.pytorch.formulas.products import grouped
from kcts_emu.pytorch.formulas.scales import (
    MICRO_BLOCKS,
    MICRO_RECIPES,
    Recipe,
    block_shape,
    decode,
    depth_of,
    swizzled_size,
)
from kcts_emu.pytorch.formulas.table import FLOAT8S, formula, require

_FNUZ = (torch.float8_e4m3fnuz, torch.float8_e5m2fnuz)
_OCP = (torch.float8_e4m3fn, torch.float8_e5m2, torch.float4_e2m1fn_x2)


class _Scaling(NamedTuple):
    scales: Tensor
    recipe: Recipe
    is_swizzled: bool
    overall: Tensor | None = None  # NVFP4's second level


def _check_target(dtype: torch.dtype, recipe: Recipe) -> None:
    chip, capability = gpu.chip(), torch.cuda.get_device_capability()
    require(
        chip.name.startswith(("gfx94", "gfx95", "gfx12")) if chip.is_amd else capability >= (8, 9),
        "torch._scaled_mm is only supported on CUDA devices with compute capability >= 9.0 or 8.9, "
        "or ROCm MI300+",
    )
    types = _FNUZ if chip.name.startswith("gfx94") else _OCP
    require(dtype in types, f"a scaled product of {dtype} is not supported on {chip.name}")
    is_blackwell = not chip.is_amd and capability >= (10, 0)
    is_supported = {
        Recipe.BLOCK_1X16: is_blackwell,
        Recipe.BLOCK_1X32: is_blackwell or chip.name == "gfx950",
        Recipe.BLOCK_1X128: chip.name == "sm_90",
        Recipe.BLOCK_128X128: chip.name == "sm_90",
    }.get(recipe, True)
    if not is_supported:
        raise NotImplementedError(f"{recipe.name} scaling is not supported on {chip.name}")


def _product(a: Tensor, b: Tensor, of_a: _Scaling, of_b: _Scaling) -> Tensor:
    require(a.dim() == b.dim() == 2, "mat1 and mat2 must be matrices")
    require(a.shape[1] == b.shape[0], f"shapes cannot be multiplied ({a.shape} and {b.shape})")
    _check_target(a.dtype, of_a.recipe)
    _check_target(b.dtype, of_b.recipe)
    rows, row_factors = decode(a, *of_a[:3])
    columns, column_factors = decode(b.t(), *of_b[:3])
    result = (rows @ columns.t().to(rows.dtype)).float() * (row_factors[:, None] * column_factors)
    for overall in (of_a.overall, of_b.overall):
        result = result if overall is None else result * overall
    return result


def _finish(
    a: Tensor, b: Tensor, result: Tensor, bias: Tensor | None, dtype: Any, scale: Any = None
) -> Tensor:
    require(
        depth_of(a) % 16 == 0 and b.shape[1] % 16 == 0,
        f"mat2 shape ({b.shape[0]}x{b.shape[1]}) must be divisible by 16",
    )
    require(
        gpu.chip().name != "sm_90"
        or 1 in a.shape
        or 0 in a.shape
        or a.stride(1) == b.stride(0) == 1,
        "Only multiplication of row-major and column-major matrices is supported by cuBLASLt",
    )
    require(
        gpu.chip().is_amd or not a.dtype == b.dtype == torch.float8_e5m2,
        "Multiplication of two Float8_e5m2 matrices is not supported",
    )
    if bias is not None:
        require(bias.numel() == b.shape[1], f"Bias must be size {b.shape[1]}")
        result = result + bias.flatten().float()
    dtype = dtype or a.dtype
    if dtype in FLOAT8S:
        largest = torch.finfo(dtype).max
        result = result.clamp(-largest, largest)
        if scale is not None and scale != 1:  # 2.11 ignores it, and later source applies it
            gpu.not_modelled("aten::_scaled_mm", "scale_result, on which PyTorch's releases differ")
    return result.to(dtype)


def _implied(operand: Tensor, scales: Tensor, is_right: bool) -> list[_Scaling]:
    """The scalings that the first version of the operator could infer, in its order."""
    if recipe := MICRO_RECIPES.get(scales.dtype):
        return [_Scaling(scales, recipe, is_swizzled=not gpu.chip().is_amd)]
    scales = scales.t() if is_right and scales.dim() == 2 else scales
    fits = {
        Recipe.TENSOR: scales.numel() == 1,
        Recipe.ROW: scales.shape == (len(operand), 1),
        Recipe.BLOCK_128X128: scales.shape == block_shape(operand, Recipe.BLOCK_128X128),
        Recipe.BLOCK_1X128: scales.shape == block_shape(operand, Recipe.BLOCK_1X128),
    }
    return [_Scaling(scales, recipe, False) for recipe, does in fits.items() if does]


def _go_together(left: Recipe, right: Recipe) -> bool:
    if Recipe.BLOCK_128X128 in (left, right):
        return Recipe.BLOCK_1X128 in (left, right)
    return left is right


@formula("_scaled_mm", out="_scaled_mm.out")
def scaled_mm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Tensor:
    require(a.dim() == b.dim() == 2, "mat1 and mat2 must be matrices")
    for of_a in _implied(a, scale_a, is_right=False):
        for of_b in _implied(b.t(), scale_b, is_right=True):
            if _go_together(of_a.recipe, of_b.recipe):
                return _finish(a, b, _product(a, b, of_a, of_b), bias, dtype, scale_result)
    raise RuntimeError(
        f"Invalid scaling configuration. Got scales of {list(scale_a.shape)} and "
        f"{list(scale_b.shape)} for matrices of {list(a.shape)} and {list(b.shape)}"
    )


def _stated(depth: int, scales: list[Tensor], recipes: list[int], swizzles: list[int]) -> _Scaling:
    if recipes[0] > max(Recipe) or max(swizzles, default=0) > 1:
        gpu.not_modelled("aten::_scaled_mm_v2", f"scale recipe {recipes} with swizzle {swizzles}")
    recipe, first, is_swizzled = Recipe(recipes[0]), scales[0], swizzles[:1] == [1]
    if recipe in MICRO_BLOCKS:
        needed = "NO_SWIZZLE" if gpu.chip().is_amd else "SWIZZLE_32_4_4"
        require(is_swizzled != gpu.chip().is_amd, f"scales must have the {needed} format")
    if recipe is Recipe.BLOCK_128X128:  # these come transposed, and padded
        first = first[: math.ceil(depth / 128)].t()
    return _Scaling(first, recipe, is_swizzled, *scales[1:])


def _check_contraction(name: str, dimensions: Any) -> None:
    if list(dimensions) not in ([], [1, 0], [-1, -2]):
        gpu.not_modelled(name, f"contraction_dim={dimensions} in {name}")


@formula("_scaled_mm_v2", out="_scaled_mm_v2.out")
def scaled_mm_v2(a: Tensor, b: Tensor, *others: Any) -> Tensor:
    of_a, of_b = _stated(a.shape[-1], *others[:3]), _stated(a.shape[-1], *others[3:6])
    bias, dtype, contraction, *_ = (*others[6:], ())
    _check_contraction("aten::_scaled_mm_v2", contraction)
    require(_go_together(of_a.recipe, of_b.recipe), "Invalid scaling configuration.")
    return _finish(a, b, _product(a, b, of_a, of_b), bias, dtype)


class _GroupScalings:
    """The groups' scales lie one after another, and each group's are padded apart."""

    def __init__(self, scaling: _Scaling) -> None:
        if scaling.recipe is not Recipe.ROW and not scaling.is_swizzled:
            what = f"a grouped product with {scaling.recipe.name} scales on {gpu.chip().name}"
            gpu.not_modelled("aten::_scaled_grouped_mm", what)
        self._scaling = scaling
        self._scales = scaling.scales.flatten()
        self._overall = None if scaling.overall is None else iter(scaling.overall.flatten())

    def take(self, operand: Tensor) -> _Scaling:
        recipe = self._scaling.recipe
        size = len(operand) if recipe is Recipe.ROW else swizzled_size(operand, recipe)
        scales, self._scales = self._scales[:size], self._scales[size:]
        return self._scaling._replace(scales=scales, overall=self._overall and next(self._overall))


def _grouped(
    a: Tensor, b: Tensor, of_a: _Scaling, of_b: _Scaling, offsets: Any, bias: Any, dtype: Any
) -> Tensor:
    require(bias is None, "Bias not supported yet")
    require(dtype in (None, torch.bfloat16), "Only bf16 output is supported for grouped gemm")
    if a.dtype == torch.float4_e2m1fn_x2 and a.dim() == b.dim() == 2 and offsets is not None:
        offsets = offsets // 2  # they count values, not pairs
    left, right = _GroupScalings(of_a), _GroupScalings(of_b)
    return grouped(
        a, b, offsets, torch.bfloat16, lambda x, y: _product(x, y, left.take(x), right.take(y.t()))
    )


@formula("_scaled_grouped_mm")
def scaled_grouped_mm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    offsets: Tensor | None = None,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Tensor:
    require(scale_result is None, "Scale result not supported yet")
    recipe = MICRO_RECIPES.get(scale_a.dtype, Recipe.ROW)
    is_swizzled = recipe is not Recipe.ROW and not gpu.chip().is_amd
    of_a, of_b = (_Scaling(scales, recipe, is_swizzled) for scales in (scale_a, scale_b))
    return _grouped(a, b, of_a, of_b, offsets, bias, dtype)


@formula("_scaled_grouped_mm_v2", out="_scaled_grouped_mm_v2.out")
def scaled_grouped_mm_v2(a: Tensor, b: Tensor, *others: Any) -> Tensor:
    of_a, of_b = _stated(a.shape[-1], *others[:3]), _stated(a.shape[-1], *others[3:6])
    offsets, bias, dtype, contraction, *_ = (*others[6:], None, None, None, None)
    _check_contraction("aten::_scaled_grouped_mm_v2", contraction or ())
    return _grouped(a, b, of_a, of_b, offsets, bias, dtype)
