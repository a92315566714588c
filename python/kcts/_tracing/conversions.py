"""From one type to another, and between real tensors and values."""

from dataclasses import replace

import torch

from kcts._dtypes import name_of
from kcts._errors import BadReference
from kcts._tracing.recorder import current
from kcts._tracing.values import (
    Value,
    as_float,
    each,
    function,
    is_float,
    positions,
    record,
    select,
)

_WIDE = (torch.float32, torch.float64)
_INTEGERS = (torch.bool, torch.int8, torch.int16, torch.uint16, torch.uint32)


def require_known(dtype: torch.dtype) -> None:
    if name_of(dtype) is None and dtype not in (torch.float64, *_INTEGERS):
        raise BadReference(
            f"the reference uses {dtype} in {current().label}; kcts has no rule for it"
        )


def _range_of(dtype: torch.dtype) -> range:
    if dtype == torch.bool:
        return range(2)
    limits = torch.iinfo(torch.uint8 if dtype.is_floating_point else dtype)
    return range(limits.min, limits.max + 1)


def wrapped(value: Value, dtype: torch.dtype) -> Value:
    sizes = [8 * dtype.itemsize, int(_range_of(dtype).start < 0)]
    return record("wrap", value.shape, [value.flat()], dtype, sizes)


def truncated(value: Value) -> Value:
    return select(value < 0, -function("floor", -value), function("floor", value))


def converted(value: Value, dtype: torch.dtype) -> Value:
    """As `Tensor.to`. A kernel may skip a rounding to 16 bits, but not one to FP8."""
    if value.dtype == dtype:
        return value
    if dtype == torch.bool:
        return ~~value
    if not is_float(dtype):
        if value.is_float:
            is_whole = value.source.operation in ("floor", "nearest")
            return wrapped(value if is_whole else truncated(value), dtype)
        own, room = _range_of(value.dtype), _range_of(dtype)
        return value if own.start >= room.start and own.stop <= room.stop else wrapped(value, dtype)
    value = as_float(value)
    if dtype in _WIDE or (dtype.itemsize == 2 and name_of(value.dtype) in _WITHIN_HALVES):
        return value
    operation = "cast" if dtype.itemsize == 1 else "may_round"
    rounded = record(operation, value.shape, [value.flat()], dtype)
    is_from_fp8 = value.scaled_from is not None and value.scaled_from.itemsize < dtype.itemsize
    return replace(rounded, scaled_from=value.scaled_from) if is_from_fp8 else rounded


_WITHIN_HALVES = ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")


def with_same_bits(value: Value, source: torch.dtype, target: torch.dtype) -> Value:
    """As `Tensor.view(dtype)`."""
    if source == target:
        return value
    if source.itemsize != target.itemsize or torch.float64 in (source, target):
        raise BadReference(f"the reference views {source} as {target}; kcts has no rule for that")
    if is_float(source):
        value = record("to_bits", value.shape, [value.flat()], torch.int64, step_type=source)
    if not is_float(target):
        return wrapped(value, target)
    code = each("wrap", value, sizes=[8 * target.itemsize, 0])
    return record("from_bits", value.shape, [code.step], target)


def in_other_words(flat: Value, source: torch.dtype, target: torch.dtype) -> Value:
    """The same bytes, as elements of another width. The lowest come first."""
    narrow, wide = sorted((source.itemsize, target.itemsize))
    if wide > 4:
        raise BadReference(f"the reference views {source} as {target}; kcts has no rule for that")
    count, words = wide // narrow, {1: torch.uint8, 2: torch.uint16, 4: torch.uint32}
    codes = with_same_bits(flat, source, words[source.itemsize])
    weights = each("power", 2, positions(count) * (8 * narrow))
    if source.itemsize == wide:
        codes = each("floor_divide", codes.reshape([flat.size, 1]), weights)
    else:
        rows = flat.size // count
        terms = codes.narrow(0, 0, rows * count).reshape([rows, count]) * weights
        codes = record("sum", [rows], [terms.flat()], torch.int64, [count, 1])
    own = words[target.itemsize]
    return with_same_bits(wrapped(codes, own), own, target)


def stored_parts(tensor: torch.Tensor) -> list[torch.Tensor]:
    """Dense tensors of the library's types, on the CPU, that add up to it."""
    tensor = tensor.detach().resolve_neg().cpu().contiguous()
    if tensor.dtype == torch.float64:
        high = tensor.float()
        return [high, (tensor - high).nan_to_num(0, 0, 0).float()]
    if name_of(tensor.dtype) == "e2m1":
        return [tensor.view(torch.uint8)]
    return [
        tensor.to(torch.int64 if tensor.itemsize > 2 else torch.int32)
        if tensor.dtype in _INTEGERS
        else tensor
    ]


def from_parts(names: list[str], shape: tuple[int, ...], dtype: torch.dtype) -> Value:
    """`names` are those of a tensor's stored parts."""
    require_known(dtype)
    own = torch.float32 if dtype == torch.float64 else dtype
    parts = [record("input", shape, (), own, tensor=name) for name in names]
    # A plain addition would let a kernel add the parts to other terms in turn.
    return parts[0] if len(parts) == 1 else each("widen", each("add", *parts))


def from_tensor(tensor: torch.Tensor) -> Value:
    constants = current().constants
    parts = {f"constant {len(constants) + i}": part for i, part in enumerate(stored_parts(tensor))}
    constants.update(parts)
    return from_parts(list(parts), tuple(tensor.shape), tensor.dtype)


def to_tensor(value: Value, dtype: torch.dtype) -> torch.Tensor:
    elements: torch.Tensor = current().read(value.flat())
    return elements.reshape(value.shape).to(dtype)
