"""Products with a wider result, and grouped products."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from kcts_emu.pytorch.formulas.table import HALVES, formula, require, wide


def _with_result_type(product: Any, *args: Any, **factors: Any) -> Tensor:
    *operands, dtype = args
    a, b = operands[-2:]
    require(a.dtype == b.dtype, "input dtypes must be the same")
    require(
        dtype == a.dtype or (dtype == torch.float32 and a.dtype in HALVES),
        "out_dtype must be the same as input dtype or fp32 for fp16/bf16 inputs",
    )
    return product(*map(wide, operands), **factors).to(dtype)


for _name in ("mm", "bmm", "addmm", "baddbmm"):
    _product = functools.partial(_with_result_type, getattr(torch, _name))
    formula(f"{_name}.dtype", out=f"{_name}.dtype_out")(_product)


def grouped(
    a: Tensor,
    b: Tensor,
    offsets: Tensor | None,
    dtype: torch.dtype,
    product: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """`product` is called for each group in turn. What no group covers is NaN, as if unwritten."""
    ranks = a.dim(), b.dim()
    require(set(ranks) <= {2, 3}, "mat_a and mat_b have to be 2d or 3d")
    require((offsets is None) == (ranks == (3, 3)), "offs is needed if and only if a matrix is 2d")
    require(offsets is None or offsets.dtype == torch.int32, "Offsets have to be int32")
    ends = [0] * len(a) if offsets is None else offsets.tolist()
    require(all(len(x) == len(ends) for x in (a, b) if x.dim() == 3), "batch sizes have to match")
    shape = [len(ends)] * (a.dim() == b.dim()) + [a.shape[-2], b.shape[-1]]
    alignment = 1 if torch.version.hip else 16 // dtype.itemsize  # of rows, for TMA
    pitch = math.ceil(shape[-1] / alignment) * alignment
    result = torch.full((*shape[:-1], pitch), math.nan, dtype=dtype)[..., : shape[-1]]
    for group, part in enumerate(map(slice, [0, *ends], ends)):
        if ranks == (2, 3):
            result[part] = product(a[part], b[group])
        elif ranks == (3, 2):
            result[:, part] = product(a[group], b[:, part])
        elif ranks == (2, 2):
            result[group] = product(a[:, part], b[part])
        else:
            result[group] = product(a[group], b[group])
    return result


@formula("_grouped_mm")
def grouped_mm(
    a: Tensor,
    b: Tensor,
    offsets: Tensor | None = None,
    bias: Tensor | None = None,
    dtype: torch.dtype | None = None,
) -> Tensor:
    require(bias is None, "Bias not supported yet")
    require(a.dtype == b.dtype == (dtype or a.dtype), "Grouped gemm's dtypes must match")
    return grouped(a, b, offsets, a.dtype, lambda x, y: wide(x) @ wide(y))
