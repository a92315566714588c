"""The rules of matrix products."""

import math
from typing import Any

import torch

from kcts._dtypes import name_of
from kcts._tracing.conversions import converted
from kcts._tracing.table import no_rule, rule
from kcts._tracing.values import Value, alike, each, record

# FP8 products stay in the matrix unit for this many terms, unless fast accumulation is asked for.
PRECISE_INTERVAL = 128


def _unit_type(a: Value, b: Value) -> torch.dtype:
    """A reference widens its operands, and may scale them, where a kernel multiplies them first."""
    if not a.is_float:
        return torch.int64
    types = [x.scaled_from or x.dtype for x in (a, b)]
    if "e8m0" in map(name_of, types):
        return torch.float32
    return max(types, key=lambda dtype: (dtype.itemsize, torch.finfo(dtype).tiny))


def product(a: Value, b: Value, is_fast: bool = False) -> Value:
    a, b = alike(a, b)
    (rows, depth), cols = a.shape[-2:], b.shape[-1]
    unit = _unit_type(a, b)
    is_transposed = b.strides[-2] < b.strides[-1] or cols == 1
    interval = PRECISE_INTERVAL if unit.itemsize == 1 and not is_fast else max(depth, 1)
    is_scaled = a.scaled_from is not None or b.scaled_from is not None
    return record(
        "matrix_product",
        (*a.shape[:-1], cols),
        [a.flat(), (b.move_axis(-1, -2) if is_transposed else b).flat()],
        torch.float32 if a.is_float else torch.int64,
        [rows, depth, cols, int(is_transposed), interval, int(is_scaled)],
        step_type=unit,
    )


def _as_matrices(a: Value, b: Value) -> tuple[Value, Value]:
    return a.reshape([1, a.size]) if a.rank == 1 else a, b.reshape(
        [b.size, 1]
    ) if b.rank == 1 else b


@rule("mm", "bmm", "_int_mm", "mv", "dot", "vdot")
def _product(
    x: Value, mat2: Any = None, vec: Any = None, tensor: Any = None, other: Any = None
) -> Value:
    return product(*_as_matrices(x, mat2 or vec or tensor or other))


def _with_bias(total: Value, bias: Value, depth: int, dtype: torch.dtype) -> Value:
    """The product may be rounded first, or its sum may start from the bias."""
    if not total.is_float:
        return total + bias
    additions = min(depth, 8 * math.sqrt(depth))
    return converted(total, dtype) + each("widen", bias, number=additions * 2**-24)


@rule("addmm", "baddbmm", "addmv")
def _product_and_bias(
    x: Value,
    beta: float,
    alpha: float,
    result: torch.Tensor,
    mat1: Any = None,
    mat2: Any = None,
    batch1: Any = None,
    batch2: Any = None,
    mat: Any = None,
    vec: Any = None,
) -> Value:
    a, b = _as_matrices(mat1 or batch1 or mat, mat2 or batch2 or vec)
    total = product(a, b).reshape(result.shape)
    total = total if alpha == 1 else converted(total, result.dtype) * alpha
    if beta == 0:
        return total
    bias = x if beta == 1 else converted(x * beta, result.dtype)
    return _with_bias(total, bias, a.shape[-1], result.dtype)


@rule("_scaled_mm")
def _scaled_product(
    x: Value,
    mat2: Value,
    scale_a: Value,
    scale_b: Value,
    bias: Any,
    use_fast_accum: bool,
    result: Any,
) -> Value:
    is_rowwise = (scale_a.shape, scale_b.shape) == ((x.shape[0], 1), (1, mat2.shape[1]))
    if not x.is_float or not (is_rowwise or scale_a.size == scale_b.size == 1):
        raise no_rule(" with scales for blocks")
    total = product(x, mat2, use_fast_accum) * scale_a * scale_b
    wide = result.dtype if result.itemsize > 1 else torch.float32
    return total if bias is None else _with_bias(total, bias, x.shape[1], wide)
