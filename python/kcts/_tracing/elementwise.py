"""The rules of operators that work on each element, and of those that make or copy a tensor."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from kcts._tracing.conversions import converted, truncated, with_same_bits
from kcts._tracing.table import elementwise, no_rule, rule
from kcts._tracing.values import (
    Operand,
    Value,
    as_float,
    constant,
    each,
    function,
    is_float,
    maximum,
    minimum,
    positions,
    record,
    select,
)

LONGEST_MULTIPLIED_POWER = 8


def exp(x: Value) -> Value:
    return function("exp", x)


def sigmoid(x: Value) -> Value:
    return 1 / (1 + exp(-x))


def is_nan(x: Value) -> Value:
    return replace(function("is_nan", x), dtype=torch.bool)


def truth(x: Value) -> Value:
    return converted(x, torch.bool)


def _bitwise(name: str) -> Callable[[Value, Value], Value]:
    def combine(x: Value, other: Value) -> Value:
        both = each(name, x, other)
        return replace(both, dtype=x.dtype) if x.dtype == other.dtype else both

    return combine


def _logical(name: str) -> Callable[[Value, Value], Value]:
    return lambda x, other: _bitwise(name)(truth(x), truth(other))


def _if_float(step: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: step(x) if x.is_float else x


def _named(name: str) -> Callable[[Value], Value]:
    return lambda x: function(name, x)


def _quotient(x: Value, other: Value) -> Value:
    """A compiler divides by a constant power of two with a multiplication, which is exact."""
    divisor = float(other.source.number) if other.source.operation == "constant" else 0
    is_exact = abs(math.frexp(divisor)[0]) == 0.5 and 2**-14 <= abs(divisor) <= 2**14
    return as_float(x) * (1 / divisor) if is_exact else x / other


def _floor_divide(x: Value, other: Value) -> Value:
    return function("floor", _quotient(x, other)) if x.is_float else each("floor_divide", x, other)


def _trunc_divide(x: Value, other: Value) -> Value:
    if x.is_float:
        return truncated(_quotient(x, other))
    size = _floor_divide(abs(x), abs(other))
    return select((x < 0).equals(other < 0), size, -size)


def _shifted_left(x: Value, other: Value, result: torch.Tensor) -> Value:
    return _multiply(x, each("power", 2, other), result)


def _shifted_right(x: Value, other: Value) -> Value:
    return _floor_divide(x, each("power", 2, minimum(other, 52)))


@elementwise("mul")
def _multiply(x: Value, other: Value, result: torch.Tensor) -> Value:
    if x.is_float or result.dtype == torch.bool:
        return x * other
    # It wraps at once, as a hash's products are too large for f64.
    sizes = [8 * result.itemsize, int(result.dtype.is_signed)]
    return replace(each("multiply", x, other, sizes=sizes), dtype=result.dtype)


def _has_sign(x: Value) -> Value:
    return select(x.equals(0), 1 / x < 0, x < 0)


def _lerp(x: Value, end: Value, weight: Operand) -> Value:
    """Kernels start from either end, or weigh both."""
    spread = each("widen", abs(x) + abs(end), number=2**-22) - each("shift", abs(x) + abs(end))
    return x + (end - x) * weight + spread


def _times(alpha: float, x: Value, dtype: torch.dtype) -> Value:
    return x if alpha == 1 else converted(x * constant(alpha, dtype), dtype)


@elementwise("add")
def _add(x: Value, other: Value, alpha: float, result: torch.Tensor) -> Value:
    return x + _times(alpha, other, result.dtype)


@elementwise("sub")
def _subtract(x: Value, other: Value, alpha: float, result: torch.Tensor) -> Value:
    return x - _times(alpha, other, result.dtype)


@elementwise("rsub")
def _subtract_from(x: Value, other: Value, alpha: float, result: torch.Tensor) -> Value:
    return other - _times(alpha, x, result.dtype)


@elementwise("div")
def _divide(
    x: Value, other: Value, result: torch.Tensor, rounding_mode: str | None = None
) -> Value:
    if rounding_mode == "trunc" and x.is_float:
        return truncated(converted(_quotient(x, other), result.dtype))
    if rounding_mode is None:
        return _quotient(x, other)
    return _floor_divide(x, other) if rounding_mode == "floor" else _trunc_divide(x, other)


@elementwise("round")
def _round(x: Value, decimals: int = 0) -> Value:
    if decimals:
        return function("nearest", x * 10.0**decimals) / 10.0**decimals
    return function("nearest", x) if x.is_float else x


@elementwise("clamp", "clamp_min", "clamp_max")
def _clamp(x: Value, min: Operand | None = None, max: Operand | None = None) -> Value:
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


@elementwise("rsqrt")
def _rsqrt(x: Value, result: torch.Tensor) -> Value:
    """On the CPU, PyTorch rounds the root too."""
    return (
        1 / converted(function("sqrt", x), result.dtype)
        if result.itemsize == 2
        else function("rsqrt", x)
    )


@elementwise("pow")
def power(x: Value, exponent: Operand, result: torch.Tensor) -> Value:
    if isinstance(exponent, Value):
        if not x.is_float and x.source.number != "2.0":
            raise no_rule(" of integers, unless the base is 2 or the exponent a number")
        is_of_two = x.is_float and x.source.number == "2.0" and x.source.operation == "constant"
        return function("exp2", exponent) if is_of_two else each("power", x, exponent)
    if abs(exponent) == 0.5:
        return function("sqrt", x) if exponent > 0 else _rsqrt(x, result)
    if x.is_float and (exponent % 1 != 0 or abs(exponent) > LONGEST_MULTIPLIED_POWER):
        return each("power", x, constant(exponent, result.dtype))
    total = x if exponent != 0 else constant(1, x.dtype)
    for _ in range(int(abs(exponent)) - 1):
        total = _multiply(converted(total, result.dtype), x, result)
    return total if exponent >= 0 else 1 / converted(total, result.dtype)


@elementwise("gelu")
def _gelu(x: Value, approximate: str) -> Value:
    if approximate == "tanh":
        return (
            0.5 * x * (1 + function("tanh", math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x) * x)))
        )
    return 0.5 * x * (1 + function("erf", x * math.sqrt(0.5)))


@elementwise("softplus")
def _softplus(x: Value, beta: float, threshold: float) -> Value:
    scaled = x * beta
    return select(scaled > threshold, x, function("log1p", exp(scaled)) / beta)


@elementwise("elu")
def _elu(x: Value, alpha: float, scale: float, input_scale: float) -> Value:
    return select(x > 0, x * scale, (exp(x * input_scale) - 1) * (alpha * scale))


@rule("log_sigmoid_forward")
def _log_sigmoid(x: Value, result: Any) -> tuple[Value, Value]:
    small = exp(-abs(x))
    return minimum(x, 0) - function("log1p", small), small if result[1].numel() else constant(
        0, x.dtype
    )


@rule("frexp")
def _frexp(x: Value) -> tuple[Value, Value]:
    is_small = abs(x) < 2.0**-64
    normal = select(is_small, x * 2.0**64, x)
    bits = with_same_bits(abs(normal), torch.float32, torch.int32)
    field = each("floor_divide", bits, 2**23)
    is_plain = (field > 0) * (field < 255)
    size = with_same_bits(
        each("bit_and", bits, 2**23 - 1) + (126 << 23), torch.int32, torch.float32
    )
    return select(is_plain, select(x < 0, -size, size), x), is_plain * (field - 126 - is_small * 64)


@rule("_to_copy", "clone", "lift_fresh_copy")
def _same(x: Value) -> Value:
    return x


@rule("copy")
def _copy(src: Operand, result: torch.Tensor) -> Value:
    return src if isinstance(src, Value) else constant(src, result.dtype)


@rule("full", "full_like", "new_full", "fill", "scalar_tensor")
def _full(result: torch.Tensor, fill_value: Any = None, value: Any = None, s: Any = None) -> Value:
    return _copy(next(one for one in (fill_value, value, s) if one is not None), result)


@rule("zeros", "zeros_like", "new_zeros", "zero", "_efficientzerotensor")
def _zeros(result: torch.Tensor) -> Value:
    return constant(0, result.dtype)


@rule("ones", "ones_like", "new_ones")
def _ones(result: torch.Tensor) -> Value:
    return constant(1, result.dtype)


@rule("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")
def _empty(result: torch.Tensor) -> Value:
    return record("unset", (), (), result.dtype)


@rule("arange")
def _arange(result: torch.Tensor, end: float, start: float = 0, step: float = 1) -> Value:
    if not is_float(result.dtype) or start % 1 == step % 1 == 0:
        return positions(result.numel()) * int(step) + int(start)
    # A vectorised kernel starts each vector from a rounded value.
    first = each("widen", constant(start, torch.float32), number=2**-23)
    return first + each("widen", positions(result.numel()) * float(step), number=2**-23)


SIMPLE: dict[str, Callable[..., Value]] = {
    **{name: _named(name) for name in ("exp", "expm1", "log", "log1p", "sqrt", "tanh")},
    **{name: _named(name) for name in ("exp2", "log2", "erf", "erfc", "sin", "cos", "atan")},
    **{f"bitwise_{name}": _bitwise(f"bit_{name}") for name in ("and", "or", "xor")},
    **{f"logical_{name}": _logical(f"bit_{name}") for name in ("and", "or", "xor")},
    **dict.fromkeys(("bitwise_left_shift", "__lshift__", "__ilshift__"), _shifted_left),
    **dict.fromkeys(("bitwise_right_shift", "__rshift__", "__irshift__"), _shifted_right),
    **dict.fromkeys(("sign", "sgn"), lambda x: (x > 0) - (x < 0)),
    "abs": lambda x: abs(x),
    "neg": lambda x: -x,
    "reciprocal": lambda x: 1 / x,
    "log10": lambda x: function("log", x) * math.log10(math.e),
    "tan": lambda x: function("sin", x) / function("cos", x),
    "sinh": lambda x: (function("expm1", x) - function("expm1", -x)) * 0.5,
    "cosh": lambda x: (exp(x) + exp(-x)) * 0.5,
    "floor": _if_float(_named("floor")),
    "ceil": _if_float(lambda x: -function("floor", -x)),
    "trunc": _if_float(truncated),
    "frac": lambda x: x - truncated(x),
    "floor_divide": _floor_divide,
    "remainder": lambda x, other: x - _floor_divide(x, other) * other,
    "fmod": lambda x, other: x - _trunc_divide(x, other) * other,
    "maximum": lambda x, other: maximum(x, other),
    "minimum": lambda x, other: minimum(x, other),
    "fmax": lambda x, other: select(is_nan(x), other, select(is_nan(other), x, maximum(x, other))),
    "fmin": lambda x, other: select(is_nan(x), other, select(is_nan(other), x, minimum(x, other))),
    "copysign": lambda x, other: select(_has_sign(other), -abs(x), abs(x)),
    "signbit": _has_sign,
    "ldexp": lambda x, other: x * function("exp2", other),
    "eq": lambda x, other: x.equals(other),
    "ne": lambda x, other: ~x.equals(other),
    "lt": lambda x, other: x < other,
    "le": lambda x, other: x <= other,
    "gt": lambda x, other: x > other,
    "ge": lambda x, other: x >= other,
    "isnan": is_nan,
    "logical_not": lambda x: ~x,
    "bitwise_not": lambda x: ~x if x.dtype == torch.bool else -1 - x,
    "where": lambda condition, x, other: select(condition, x, other),
    "masked_fill": lambda x, mask, value: select(mask, value, x),
    "relu": lambda x: maximum(x, constant(0, x.dtype)),
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * function("tanh", _softplus(x, 1, 20)),
    "leaky_relu": lambda x, negative_slope: select(x > 0, x, x * negative_slope),
    "threshold": lambda x, threshold, value: select(x <= threshold, value, x),
    "hardtanh": lambda x, min_val, max_val: _clamp(x, min_val, max_val),
    "lerp": _lerp,
}
for _name, _step in SIMPLE.items():
    elementwise(_name)(_step)
