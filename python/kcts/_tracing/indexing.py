"""The rules of operators that join, gather and scatter."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from kcts._tracing.conversions import converted
from kcts._tracing.table import no_rule, rule
from kcts._tracing.values import (
    Operand,
    Value,
    broadcast_shape,
    common_type,
    constant,
    each,
    maximum,
    positions,
    record,
    select,
)


class Rows:
    """The rows of a tensor that some indices name. A row has all the axes after the last index."""

    def __init__(self, of: Value, indices: Sequence[Value | None], from_end: bool = False) -> None:
        """As in `of[indices]`. With `from_end`, an index may be negative."""
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        first, last = min(given), max(given)
        common = broadcast_shape(*given.values())
        whole = [axis for axis in range(last) if axis not in given]
        before = len(whole) if len(given) == last - first + 1 else 0
        rank = len(whole) + len(common)
        terms = []
        for axis in range(last + 1):
            size = of.shape[axis]
            if axis in given:
                index = each("index", given[axis], sizes=[size, -size if from_end else 0])
                term = index.reshape(index.shape + (1,) * (len(whole) - before))
            else:
                term = positions(size, whole.index(axis) + (0 if before else len(common)), rank)
            stride = math.prod(of.shape[axis + 1 : last + 1])
            terms.append(term if stride == 1 else term * stride)
        self.numbers = sum(terms[1:], terms[0])
        self.length = math.prod(of.shape[last + 1 :])
        self.shape = self.numbers.shape + of.shape[last + 1 :]
        self._of = of

    def taken(self) -> Value:
        steps = [self._of.flat(), self.numbers.flat()]
        taken = record("take", self.shape, steps, self._of.dtype, [self.length])
        return replace(taken, scaled_from=self._of.scaled_from)

    def scattered(self, operation: str, old: Value, source: Value) -> Value:
        """`old` has the shape of the tensor."""
        if math.prod(self.shape) == 0:
            return old
        source = source.reshape(source.shape[max(source.rank - len(self.shape), 0) :])
        steps = [
            old.expand(self._of.shape).flat(),
            self.numbers.flat(),
            source.expand(self.shape).flat(),
        ]
        wide = torch.float32 if old.is_float else torch.int64
        dtype = wide if operation == "scatter_add" else common_type(old, source)
        return record(operation, self._of.shape, steps, dtype, [self.length])

    def reduced(self, source: Value, reduce: str, include_self: bool = True) -> Value:
        old = self._of
        if reduce not in ("sum", "add", "mean", "amax", "amin"):
            raise no_rule(f" with reduce={reduce}")
        zero, one = constant(0, torch.int64), constant(1, torch.int64)
        counts = (
            self.scattered("scatter_add", zero, one)
            if reduce == "mean" or not include_self
            else one
        )
        if reduce in ("amax", "amin"):
            start = old if include_self else self.scattered("scatter_put", old, source)
            if reduce == "amax":
                return self.scattered("scatter_max", start, source)
            return -self.scattered("scatter_max", -start, -source)
        start = old if include_self else select(counts > 0, constant(0, old.dtype), old)
        total = self.scattered("scatter_add", start, source)
        if reduce != "mean":
            return total
        counts = counts + 1 if include_self else maximum(counts, 1)
        return total / counts if total.is_float else each("floor_divide", total, counts)


def _with_an_axis(x: Value) -> Value:
    return x if x.rank else x.reshape([1])


def _rows_along(x: Value, dim: int, index: Value, from_end: bool = False) -> Rows:
    x = _with_an_axis(x)
    return Rows(x, [*[None] * (dim % x.rank), _with_an_axis(index)], from_end)


def _elements_along(x: Value, dim: int, index: Value) -> Rows:
    x, index = _with_an_axis(x), _with_an_axis(index)
    others = [positions(size, axis, index.rank) for axis, size in enumerate(index.shape)]
    others[dim % x.rank] = index
    return Rows(x, others)


def _source(source: Operand, dtype: torch.dtype) -> Value:
    return converted(source, dtype) if isinstance(source, Value) else constant(source, dtype)


@rule("index")
def _index(x: Value, indices: list[Value | None]) -> Value:
    return Rows(x, indices, from_end=True).taken()


@rule("index_select")
def _index_select(x: Value, dim: int, index: Value) -> Value:
    return _rows_along(x, dim, index).taken()


@rule("embedding")
def _embedding(weight: Value, indices: Value, padding_idx: int) -> Value:
    return Rows(weight, [indices]).taken()  # padding bears only on the gradient


@rule("gather")
def gather(x: Value, dim: int, index: Value) -> Value:
    return _elements_along(x, dim, index).taken()


@rule("flip")
def _flip(x: Value, dims: list[int]) -> Value:
    for dim in dims if x.rank else []:
        x = _index_select(x, dim, x.shape[dim] - 1 - positions(x.shape[dim]))
    return x


@rule("cat")
def _cat(tensors: list[Value], dim: int, result: torch.Tensor) -> Value:
    parts = [converted(part, result.dtype) for part in tensors if part.size]
    sizes = [math.prod(part.shape[dim:]) for part in parts]
    return record("join", result.shape, [part.flat() for part in parts], common_type(*parts), sizes)


@rule("index_put", "_index_put_impl")
def _index_put(
    x: Value, indices: list[Value | None], values: Value, accumulate: bool, result: Any
) -> Value:
    rows, values = Rows(x, indices, from_end=True), converted(values, result.dtype)
    return rows.scattered("scatter_add" if accumulate else "scatter_put", x, values)


@rule("index_add")
def _index_add(x: Value, dim: int, index: Value, source: Value, alpha: float, result: Any) -> Value:
    source = (
        source if alpha == 1 else converted(source * constant(alpha, result.dtype), result.dtype)
    )
    return _rows_along(x, dim, index).reduced(source, "sum")


@rule("index_reduce")
def _index_reduce(
    x: Value, dim: int, index: Value, source: Value, reduce: str, include_self: bool
) -> Value:
    return _rows_along(x, dim, index).reduced(source, reduce, include_self)


@rule("index_copy", "index_fill")
def _index_copy(
    x: Value, dim: int, index: Value, result: Any, source: Any = None, value: Any = None
) -> Value:
    rows = _rows_along(x, dim, index, from_end=source is None)
    return rows.scattered("scatter_put", _with_an_axis(x), source or _source(value, result.dtype))


@rule("scatter", "scatter_reduce")
def _scatter(
    x: Value,
    dim: int,
    index: Value,
    result: torch.Tensor,
    src: Value | None = None,
    value: float = 0,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if index.size == 0:
        return x
    source = (
        replace(src, shape=index.shape) if src and src.rank else _source(src or value, result.dtype)
    )
    rows = _elements_along(x, dim, index)
    if reduce is None:
        return rows.scattered("scatter_put", _with_an_axis(x), source)
    return rows.reduced(source, reduce, include_self)


@rule("scatter_add")
def _scatter_add(x: Value, dim: int, index: Value, src: Value, result: torch.Tensor) -> Value:
    return _scatter(x, dim, index, result, src, reduce="sum")


@rule("_embedding_bag", "_embedding_bag_forward_only")
def _embedding_bag(
    weight: Value,
    indices: Value,
    offsets: Value,
    mode: int,
    per_sample_weights: Value | None,
    include_last_offset: bool,
    result: Any,
) -> list[Value]:
    # An index's bag is the number of later bags that start at it or before. One more bag is spare.
    zero, count = constant(0, torch.int64), indices.size
    later = offsets.narrow(0, 1, offsets.size - 1)
    starts = Rows(zero.expand([count + 1]), [later]).reduced(constant(1, torch.int64), "sum")
    bags = record(
        "running_sum", [count + 1], [starts.expand([count + 1]).flat()], torch.int64, [count + 1, 1]
    )
    terms = Rows(weight, [indices]).taken()
    if per_sample_weights:
        terms = terms * per_sample_weights.reshape([count, 1])
    sums = constant(0, weight.dtype).expand([offsets.size, weight.shape[1]])
    sums = Rows(sums, [bags.narrow(0, 0, count)]).reduced(
        terms, ("sum", "mean", "amax")[mode], mode == 0
    )
    only_for_gradients = [record("unset", (), (), other.dtype) for other in result[1:]]
    return [sums.narrow(0, 0, len(result[0])), *only_for_gradients]
