"""The rules of reductions, norms, softmax, top-k and sort."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch

from kcts._tracing.conversions import converted
from kcts._tracing.elementwise import exp, truth
from kcts._tracing.indexing import gather
from kcts._tracing.table import rule
from kcts._tracing.values import (
    Value,
    as_float,
    constant,
    each,
    function,
    maximum,
    positions,
    record,
    select,
)

Axes = int | Sequence[int] | None
SORTED, STABLE, UNSORTED = range(3)  # as traces::Ranking
NARROWEST_COLUMNS = 16  # that are reduced side by side
# A mean may divide each term first, and Welford's form rounds its running value a few times.
ROUNDINGS_OF_A_MEAN = 4


def _axes(x: Value, dim: Axes) -> list[int]:
    dims = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return sorted(axis % x.rank for axis in dims) if x.rank else []


def _count(x: Value, dim: Axes) -> int:
    return math.prod(x.shape[axis] for axis in _axes(x, dim))


def reduced(operation: str, x: Value, dim: Axes, roundings: float = 0) -> Value:
    """It keeps the axes, with size 1."""
    axes = _axes(x, dim)
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    length = _count(x, dim)
    inner = math.prod(x.shape[axes[-1] + 1 :]) if axes else 1
    if axes and (axes != [*range(axes[0], axes[-1] + 1)] or 1 < inner < NARROWEST_COLUMNS):
        x, inner = x.permute([axis for axis in range(x.rank) if axis not in axes] + axes), 1
    dtype = torch.float32 if x.is_float else torch.int64
    total = record(operation, shape, [x.flat()], dtype, [length, inner], roundings)
    return replace(total, dtype=x.dtype) if operation == "largest" else total


def _in_type(x: Value, dtype: torch.dtype | None) -> Value:
    return x if dtype is None else converted(x, dtype)


@rule("sum")
def _sum(x: Value, dim: Axes = None, dtype: Any = None) -> Value:
    return reduced("sum", _in_type(x, dtype), dim)


@rule("mean")
def mean(x: Value, dim: Axes = None, dtype: Any = None) -> Value:
    return reduced("sum", as_float(_in_type(x, dtype)), dim, ROUNDINGS_OF_A_MEAN) / _count(x, dim)


@rule("prod")
def _prod(x: Value, dim: Axes = None, dtype: Any = None) -> Value:
    return reduced("product", _in_type(x, dtype), dim)


@rule("amax")
def _amax(x: Value, dim: Axes = None) -> Value:
    return reduced("largest", x, dim)


@rule("amin")
def _amin(x: Value, dim: Axes = None) -> Value:
    return -reduced("largest", -x, dim)


@rule("any")
def _any(x: Value, dim: Axes = None) -> Value:
    if dim is not None and not isinstance(dim, int) and len(dim) == 0:
        return truth(x)
    return reduced("largest", truth(x), dim) if x.size else constant(0, torch.bool)


@rule("all")
def _all(x: Value, dim: Axes = None) -> Value:
    return ~_any(~x, dim)


def _along_last(x: Value, dim: int, step: Callable[[Value], Value]) -> Value:
    return step(x.move_axis(dim, -1)).move_axis(-1, dim) if x.rank else step(x.reshape([1]))


@rule("cumsum")
def cumsum(x: Value, dim: int, dtype: Any = None) -> Value:
    def running(rows: Value) -> Value:
        wide = torch.float32 if rows.is_float else torch.int64
        return record("running_sum", rows.shape, [rows.flat()], wide, [rows.shape[-1], 1])

    return _along_last(_in_type(x, dtype), dim, running)


@rule("cumprod")
def _cumprod(x: Value, dim: int, dtype: Any = None) -> Value:
    def running(rows: Value) -> Value:
        length = rows.shape[-1]
        places = positions(length)
        for gap in (2**n for n in range((length - 1).bit_length())):
            earlier = gather(rows, -1, maximum(places - gap, 0).expand(rows.shape))
            rows = select(places >= gap, rows * earlier, rows)
        # That took fewer roundings than a product in order does.
        return each("widen", rows, number=length * 2**-24) if rows.is_float else rows

    return _along_last(_in_type(x, dtype), dim, running)


def _places_of_largest(x: Value, dim: int, k: int, ranking: int = SORTED) -> Value:
    def rank(rows: Value) -> Value:
        sizes = [rows.shape[-1], k, ranking]
        return record("rank", (*rows.shape[:-1], k), [rows.flat()], torch.int64, sizes)

    return _along_last(x, dim, rank)


def _ranked(x: Value, dim: int, k: int, largest: bool, ranking: int) -> tuple[Value, Value]:
    x = x if x.rank else x.reshape([1])
    places = _places_of_largest(x if largest else -x, dim, k, ranking)
    return gather(x, dim, places), places


@rule("topk")
def _topk(x: Value, k: int, dim: int, largest: bool, sorted: bool) -> tuple[Value, Value]:
    return _ranked(x, dim, k, largest, SORTED if sorted else UNSORTED)


@rule("sort")
def _sort(x: Value, dim: int, descending: bool, stable: bool = False) -> tuple[Value, Value]:
    return _ranked(x, dim, _count(x, dim), descending, STABLE if stable else SORTED)


@rule("kthvalue")
def _kthvalue(x: Value, k: int, dim: int) -> list[Value]:
    return [one.narrow(dim % one.rank, k - 1, 1) for one in _ranked(x, dim, k, False, SORTED)]


@rule("median")
def _median(x: Value, dim: int | None = None) -> Any:
    if dim is None:
        return _median(x.reshape([x.size]), 0)[0]
    middle, place = _kthvalue(x, (_count(x, dim) + 1) // 2, dim)
    largest = _amax(x, dim)
    return select(largest.equals(largest), middle, largest), place  # NaN spreads


@rule("argmax")
def _argmax(x: Value, dim: int | None) -> Value:
    return _places_of_largest(x.reshape([x.size]) if dim is None else x, dim or 0, 1)


@rule("argmin")
def _argmin(x: Value, dim: int | None) -> Value:
    return _argmax(-x, dim)


@rule("max")
def _max(x: Value, dim: int | None = None) -> Any:
    return _amax(x) if dim is None else (_amax(x, dim), _argmax(x, dim))


@rule("min")
def _min(x: Value, dim: int | None = None) -> Any:
    return _amin(x) if dim is None else (_amin(x, dim), _argmin(x, dim))


def _variance_and_mean(x: Value, dim: Axes, correction: float | None) -> tuple[Value, Value]:
    centre = mean(x, dim)
    gap = x - centre
    count = max(_count(x, dim) - (1 if correction is None else correction), 0)
    return reduced("sum", gap * gap, dim, ROUNDINGS_OF_A_MEAN) / count, centre


@rule("var", "var_mean")
def _var(x: Value, dim: Axes, correction: float | None, result: Any) -> Any:
    both = _variance_and_mean(x, dim, correction)
    return both if isinstance(result, tuple) else both[0]


@rule("std", "std_mean")
def _std(x: Value, dim: Axes, correction: float | None, result: Any) -> Any:
    variance, centre = _variance_and_mean(x, dim, correction)
    deviation = function("sqrt", variance)
    return (deviation, centre) if isinstance(result, tuple) else deviation


@rule("linalg_vector_norm", "norm")
def _norm(x: Value, ord: float = 2, p: float | None = None, dim: Axes = None) -> Value:
    order = ord if p is None else p
    if math.isinf(order):
        return _amax(abs(x), dim) if order > 0 else _amin(abs(x), dim)
    if order in (0, 1):
        return _sum(truth(x) if order == 0 else abs(x), dim)
    if order == 2:
        return function("sqrt", _sum(x * x, dim))
    return each("power", _sum(each("power", abs(x), float(order)), dim), 1 / order)


def _normalised(x: Value, dim: Axes, eps: float) -> tuple[Value, Value, Value]:
    variance, centre = _variance_and_mean(x, dim, 0)
    scale = function("rsqrt", variance + eps)
    return (x - centre) * scale, centre, scale


def _affine(x: Value, weight: Value | None, bias: Value | None) -> Value:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


@rule("native_layer_norm")
def _layer_norm(x: Value, normalized_shape: list[int], weight: Any, bias: Any, eps: float) -> Any:
    normal, centre, scale = _normalised(x, range(-len(normalized_shape), 0), eps)
    return _affine(normal, weight, bias), centre, scale


@rule("native_group_norm")
def _group_norm(
    x: Value, weight: Any, bias: Any, N: int, C: int, HxW: int, group: int, eps: float
) -> Any:
    normal, centre, scale = _normalised(x.reshape([N, group, C // group * HxW]), 2, eps)
    weight, bias = (None if one is None else one.reshape([C, 1]) for one in (weight, bias))
    # Kernels fold the mean into the bias, which is then rounded twice.
    bias = None if bias is None else each("widen", bias, number=2**-23)
    return _affine(normal.reshape([N, C, HxW]), weight, bias), centre, scale


def _stored(x: Value, dtype: torch.dtype) -> Value:
    """PyTorch keeps some inner steps in 16 bits. Its shift is another, and so are its errors."""
    return (
        converted(each("widen", x, number=torch.finfo(dtype).eps / 2), dtype)
        if dtype.itemsize == 2
        else x
    )


def _shift(x: Value, dim: Axes) -> Value:
    return function("shift", _amax(x, dim))


def _sum_of_exponentials(terms: Value, dim: Axes) -> Value:
    """A one-pass kernel rescales its sum whenever its maximum rises: at most once for each wave."""
    return reduced("sum", terms, dim, 8 + _count(terms, dim) / 32)


@rule("_softmax")
def _softmax(x: Value, dim: int, result: torch.Tensor) -> Value:
    terms = exp(x - _shift(x, dim))
    is_last = x.rank == 0 or dim % x.rank == x.rank - 1
    return (terms if is_last else _stored(terms, result.dtype)) / _sum_of_exponentials(terms, dim)


@rule("_safe_softmax")
def _safe_softmax(x: Value, dim: int, dtype: Any, result: torch.Tensor) -> Value:
    x = _in_type(x, dtype)
    return select(_amax(x, dim).equals(-math.inf), 0.0, _softmax(x, dim, result))


@rule("_log_softmax")
def _log_softmax(x: Value, dim: int, result: torch.Tensor) -> Value:
    gaps = x - _shift(x, dim)
    total = _stored(_sum_of_exponentials(exp(gaps), dim), result.dtype)
    return gaps - _stored(function("log", total), result.dtype)


@rule("logsumexp")
def _logsumexp(x: Value, dim: Axes, result: torch.Tensor) -> Value:
    x, dtype = as_float(x), result.dtype
    shift = select(abs(_amax(x, dim)).equals(math.inf), 0.0, _shift(x, dim))
    total = _sum_of_exponentials(_stored(exp(_stored(x - shift, dtype)), dtype), dim)
    return shift + _stored(function("log", _stored(total, dtype)), dtype)
