"""A strided view of a step's elements, and the arithmetic in which the rules are written."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from kcts._dtypes import name_of
from kcts._tracing.recorder import Step, current

MOST_ADDENDS = 8
Shape = tuple[int, ...]


def dense_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_float(dtype: torch.dtype) -> bool:
    """Pairs of e2m1 can only be moved, so they count as bytes."""
    return bool(dtype.is_floating_point and name_of(dtype) != "e2m1")


@dataclass(frozen=True, eq=False)
class Value:
    step: int
    shape: Shape
    strides: Shape
    offset: int
    # A type that has these values, and may be narrower than the tensor's own.
    dtype: torch.dtype
    # The narrow type of what was scaled to give them, which a matrix unit could take instead.
    scaled_from: torch.dtype | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def source(self) -> Step:
        step: Step = current().steps[self.step]
        return step

    def axes(self) -> list[tuple[int, int]]:
        """The fewest pairs of a size and a stride that give the same elements."""
        axes: list[tuple[int, int]] = []
        for size, stride in zip(self.shape, self.strides, strict=True):
            if axes and axes[-1][1] == size * stride:
                axes[-1] = (axes[-1][0] * size, stride)
            elif size != 1:
                axes.append((size, stride))
        return axes or [(1, 1)]

    def geometry(self) -> list[int]:
        return [self.offset, *(number for axis in self.axes() for number in axis)]

    def is_whole(self) -> bool:
        return self.geometry() == [0, self.source.size, 1]

    def flat(self) -> int:
        """A step that has just these elements, in order."""
        source = self.source
        if self.is_whole():
            return self.step
        if source.operation in ("constant", "unset"):
            return int(current().add(source._replace(size=self.size)))
        return record("view", self.shape, [self.step], self.dtype, self.geometry()).step

    def reshape(self, shape: Sequence[int]) -> Value:
        shape = tuple(shape)
        own = [axis for axis in zip(self.shape, self.strides, strict=True) if axis[0] != 1]
        if [size for size, _ in own] == [size for size in shape if size != 1]:
            kept = iter(own)
            strides = tuple(0 if size == 1 else next(kept)[1] for size in shape)
            return replace(self, shape=shape, strides=strides)
        if len(axes := self.axes()) == 1:
            strides = tuple(stride * axes[0][1] for stride in dense_strides(shape))
            return replace(self, shape=shape, strides=strides)
        return replace(self, step=self.flat(), shape=shape, strides=dense_strides(shape), offset=0)

    def permute(self, order: Sequence[int]) -> Value:
        shape, strides = (tuple(of[axis] for axis in order) for of in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)

    def move_axis(self, source: int, target: int) -> Value:
        order = list(range(self.rank))
        order.insert(target % self.rank, order.pop(source))
        return self.permute(order)

    def expand(self, shape: Sequence[int]) -> Value:
        own = (
            0 if size == 1 else step for size, step in zip(self.shape, self.strides, strict=True)
        )
        return replace(self, shape=tuple(shape), strides=(0,) * (len(shape) - self.rank) + (*own,))

    def narrow(self, axis: int, first: int, size: int) -> Value:
        shape = (*self.shape[:axis], size, *self.shape[axis + 1 :])
        return replace(self, shape=shape, offset=self.offset + first * self.strides[axis])

    def __neg__(self) -> Value:
        dtype = self.dtype if self.is_float else torch.int64
        return replace(each("negate", self), dtype=dtype, scaled_from=self.scaled_from)

    def __abs__(self) -> Value:
        return replace(each("absolute", self), dtype=self.dtype if self.is_float else torch.int64)

    def __add__(self, other: Operand) -> Value:
        a, b = alike(self, other)
        terms = [*_addends(a), *_addends(b)] if a.is_float else [a, b]
        return each("add", *(terms if len(terms) <= MOST_ADDENDS else (a, b)))

    def __mul__(self, other: Operand) -> Value:
        a, b = alike(self, other)
        if not a.is_float:
            return each("multiply", a, b)
        if (a.step, a.shape, a.geometry()) == (b.step, b.shape, b.geometry()):
            return each("square", a)
        if "multiply" not in (a.source.operation, b.source.operation):
            return _scaled(each("multiply", a, b), self, other)
        return _scaled(each("multiply", _in_chain(a), _in_chain(b), sizes=[1]), self, other)

    def __truediv__(self, other: Operand) -> Value:
        return _scaled(each("divide", as_float(self), other), self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return each("divide", other, as_float(self))

    def __sub__(self, other: Operand) -> Value:
        return self + -other

    def __rsub__(self, other: Operand) -> Value:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__

    def __lt__(self, other: Operand) -> Value:
        return replace(each("less", self, other), dtype=torch.bool)

    def __le__(self, other: Operand) -> Value:
        return replace(each("at_most", self, other), dtype=torch.bool)

    def __gt__(self, other: Operand) -> Value:
        return replace(each("less", other, self), dtype=torch.bool)

    def __ge__(self, other: Operand) -> Value:
        return replace(each("at_most", other, self), dtype=torch.bool)

    def equals(self, other: Operand) -> Value:
        return replace(each("equal", self, other), dtype=torch.bool)

    def __invert__(self) -> Value:
        """Logical."""
        return self.equals(0)


Operand = Value | float


def record(
    operation: str,
    shape: Sequence[int],
    operands: Sequence[int],
    dtype: torch.dtype,
    sizes: Sequence[int] = (),
    number: float = 0,
    tensor: str = "",
    step_type: torch.dtype | None = None,
) -> Value:
    """`dtype` is that of the result, and also that of the step unless `step_type` is given."""
    size = math.prod(shape)
    if size == 0:
        operation, operands, tensor = "constant", (), ""
    own = step_type or dtype
    name = (name_of(own) or "f32") if is_float(own) else "i64"
    recorder = current()
    step = Step(operation, size, operands, sizes, repr(float(number)), name, recorder.label, tensor)
    return Value(recorder.add(step), tuple(shape), dense_strides(shape), 0, dtype)


def constant(number: float, dtype: torch.dtype) -> Value:
    return record("constant", (), (), dtype, number=number if is_float(dtype) else int(number))


def positions(count: int, axis: int = 0, rank: int = 1) -> Value:
    shape = [count if other == axis else 1 for other in range(rank)]
    return record("positions", shape, (), torch.int64)


def as_float(value: Value) -> Value:
    return (
        value if value.is_float else record("may_round", value.shape, [value.flat()], torch.float32)
    )


def common_type(*values: Value) -> torch.dtype:
    if all(value.dtype == values[0].dtype for value in values):
        return values[0].dtype
    return torch.float32 if any(value.is_float for value in values) else torch.int64


def alike(*operands: Operand) -> list[Value]:
    """All floats, or else all integers."""
    if any(one.is_float if isinstance(one, Value) else isinstance(one, float) for one in operands):
        return [
            as_float(x) if isinstance(x, Value) else constant(x, torch.float32) for x in operands
        ]
    return [x if isinstance(x, Value) else constant(x, torch.int64) for x in operands]


def broadcast_shape(*values: Value) -> Shape:
    rank = max(value.rank for value in values)
    padded = [(1,) * (rank - value.rank) + value.shape for value in values]
    return tuple(0 if 0 in sizes else max(sizes) for sizes in zip(*padded, strict=True))


def each(operation: str, *operands: Operand, sizes: Sequence[int] = (), number: float = 0) -> Value:
    """An elementwise step."""
    values = alike(*operands)
    shape = broadcast_shape(*values)
    steps = [value.expand(shape).flat() for value in values]
    dtype = torch.float32 if values[0].is_float else torch.int64
    return record(operation, shape, steps, dtype, sizes, number)


def function(name: str, value: Value) -> Value:
    return each(name, as_float(value))


def maximum(a: Operand, b: Operand) -> Value:
    values = alike(a, b)
    return replace(each("maximum", *values), dtype=common_type(*values))


def minimum(a: Operand, b: Operand) -> Value:
    return -maximum(-a, -b)


def select(condition: Value, chosen: Operand, other: Operand) -> Value:
    values = alike(chosen, other)
    shape = broadcast_shape(condition, *values)
    steps = [value.expand(shape).flat() for value in (condition, *values)]
    return record("select", shape, steps, common_type(*values))


def _addends(value: Value) -> list[Value]:
    """A kernel may add a chain of terms in another order."""
    if value.source.operation != "add" or value.source.type == "i64":
        return [value]
    return [replace(value, step=step) for step in value.source.operands]


def _in_chain(value: Value) -> Value:
    """In another order, a product that is exact here would be rounded."""
    if value.source.operation != "multiply" or value.source.sizes:
        return value
    return replace(value, step=current().add(value.source._replace(sizes=[1])))


def _scaled(result: Value, *factors: Operand) -> Value:
    types = [x.scaled_from or x.dtype for x in factors if isinstance(x, Value) and x.is_float]
    narrowest = min(types, key=lambda dtype: dtype.itemsize, default=torch.float32)
    return replace(result, scaled_from=narrowest) if narrowest.itemsize < 4 else result
