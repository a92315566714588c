"""AMD's floats, in exact arithmetic. A value is a Python float, whose NaNs keep their payloads, or
a Fraction that is yet to be rounded."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction

NEAREST, UP, DOWN, ZERO = range(4)
KEEPS_INPUTS, KEEPS_OUTPUTS = 1, 2
QUIET = 1 << 51


@dataclass(frozen=True)
class Mode:
    """The MODE register. Of each pair, the first is for f32, and the second for f16 and f64."""

    is_rdna: bool = False
    roundings: tuple = (NEAREST, NEAREST)
    denormals: tuple = (3, 3)
    dx10_clamp: bool = True
    ieee: bool = True
    fp16_ovfl: bool = False


def double_of(bits):
    return struct.unpack("<d", struct.pack("<Q", bits))[0]


def bits_of(double):
    return struct.unpack("<Q", struct.pack("<d", double))[0]


INVALID = double_of(0xFFF8 << 48)


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def is_negative(value):
    return math.copysign(1, value) < 0 if isinstance(value, float) else value < 0


def is_signalling(value):
    return is_nan(value) and not bits_of(value) & QUIET


def quiet(mode, nan):
    return double_of(bits_of(nan) | QUIET) if mode.ieee else nan


def whole(numerator, denominator, rounding, negative):
    """Rounds the magnitude numerator / denominator."""
    quotient, rest = divmod(numerator, denominator)
    if rounding == NEAREST:
        return quotient + (2 * rest + quotient % 2 > denominator)
    return quotient + (rest != 0 and rounding == (DOWN if negative else UP))


class Format:
    def __init__(self, bits, fraction):
        self.bits, self.fraction = bits, fraction
        self.sign = 1 << bits - 1
        self.infinity = self.sign - (1 << fraction)
        self.bias = self.infinity >> fraction + 1
        self.least_normal = 2.0 ** (1 - self.bias)
        self.largest = math.ldexp(2 - 2.0**-fraction, self.bias)
        self.field = 0 if bits == 32 else 1  # of MODE's pairs

    def decode(self, code, flushes=False):
        magnitude, sign = code & self.sign - 1, -1.0 if code & self.sign else 1.0
        exponent, fraction = divmod(magnitude, 1 << self.fraction)
        if magnitude >= self.infinity:
            return double_of((sign < 0) << 63 | 0x7FF << 52 | fraction << 52 - self.fraction)
        if exponent == 0:
            return sign * math.ldexp(0 if flushes else fraction, 1 - self.bias - self.fraction)
        return sign * math.ldexp(
            fraction + (1 << self.fraction), exponent - self.bias - self.fraction
        )

    def encode(self, value, rounding=NEAREST, flushes=False, saturates=False):
        negative = is_negative(value)
        sign = self.sign * negative
        if isinstance(value, float) and not math.isfinite(value):
            payload = bits_of(value) % 2**52 >> 52 - self.fraction
            return sign | self.infinity | (payload or is_nan(value) << self.fraction - 1)
        top, bottom = abs(value).as_integer_ratio()
        if top == 0:
            return sign

        def in_units(unit):
            return whole(top << max(-unit, 0), bottom << max(unit, 0), rounding, negative)

        exponent = top.bit_length() - bottom.bit_length()
        exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
        # Whether a result is flushed is decided after a rounding that has no least exponent.
        carries = in_units(exponent - self.fraction) >> self.fraction + 1
        if flushes and exponent + carries < 1 - self.bias:
            return sign
        exponent = max(exponent, 1 - self.bias)
        code = (exponent + self.bias - 1 << self.fraction) + in_units(exponent - self.fraction)
        overflows = rounding in (NEAREST, DOWN if negative else UP) and not saturates
        return sign | min(code, self.infinity - (not overflows))

    def read(self, mode, code):
        return self.decode(code, not mode.denormals[self.field] & KEEPS_INPUTS)

    def write(self, mode, value):
        flushes = not mode.denormals[self.field] & KEEPS_OUTPUTS
        saturates = mode.fp16_ovfl and self.bits == 16
        return self.encode(value, mode.roundings[self.field], flushes, saturates)

    def exponent(self, value):
        return self.encode(abs(value)) >> self.fraction


F16, BF16, F32, F64 = Format(16, 10), Format(16, 7), Format(32, 23), Format(64, 52)
FLOATS = {"f16": F16, "f32": F32, "f64": F64}


def fma(mode, form, a, b, c):
    if not is_nan(a) and not is_nan(b) and is_nan(a * b):
        return INVALID
    for operand in (a, b, c):
        if is_nan(operand):
            return quiet(mode, operand)
    if math.isinf(a) or math.isinf(b):
        return INVALID if is_nan(a * b + c) else a * b
    if math.isinf(c):
        return c
    if exact := Fraction(a) * Fraction(b) + Fraction(c):
        return exact
    if (is_negative(a) != is_negative(b)) == is_negative(c):
        return c
    return -0.0 if mode.roundings[form.field] == DOWN else 0.0


def add(mode, form, a, b):
    return fma(mode, form, a, 1.0, b)


def subtract(mode, form, a, b):
    return fma(mode, form, b, -1.0, a) if not is_nan(a) else quiet(mode, a)


def multiply(mode, form, a, b):
    return fma(mode, form, a, b, 0.0 if is_negative(a) == is_negative(b) else -0.0)


def scaled(value, exponent):
    if isinstance(value, float) and (value == 0 or not math.isfinite(value)):
        return value
    return Fraction(value) * Fraction(2) ** max(-2200, min(exponent, 2200))
