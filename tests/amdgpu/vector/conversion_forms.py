"""Conversions from and to floats."""

import math
from dataclasses import replace
from fractions import Fraction

from amdgpu.vector import exact
from amdgpu.vector.exact import BF16, F16, FLOATS, is_nan, is_negative, quiet
from amdgpu.vector.float_forms import of_numbers
from amdgpu.vector.forms import define, joined, saturated, signed


def to_integer(value, kind, rounded=math.trunc):
    return 0 if is_nan(value) else saturated(rounded(Fraction(max(-1e20, min(value, 1e20)))), kind)


def normalised(value, kind):
    least, scale = (-1, 32767) if kind == "i16" else (0, 65535)
    return 0 if is_nan(value) else round(Fraction(max(least, min(value, 1))) * scale)


def halves(mode, rounding, *values):
    mode = replace(mode, roundings=(rounding, rounding))
    return joined([F16.write(mode, quiet(mode, x) if is_nan(x) else x) for x in values], 16)


def saturating_nan(rounded):
    """RDNA was measured to saturate a NaN by its sign, where the manuals give 0."""
    return lambda mode, a: to_integer(
        math.copysign(math.inf, a) if is_nan(a) and mode.is_rdna else a, "i32", rounded
    )


def insert_byte(mode, value, place, into):
    rounded = (round, math.ceil, math.floor, math.trunc)[mode.roundings[0]]
    return into & ~(0xFF << place % 4 * 8) | to_integer(value, "u8", rounded) << place % 4 * 8


def stochastic(form, value, random):
    """The top bits of `random` are added below the last place, and the sum is truncated."""
    if not math.isfinite(value):
        return form.encode(value) | is_nan(value) << form.fraction - 1
    dropped = 23 - form.fraction
    exponent = math.frexp(max(abs(value), form.least_normal))[1]
    unit = Fraction(2) ** (exponent - 1 - form.fraction)
    units = (
        math.floor(abs(Fraction(value)) / unit * 2**dropped) + (random >> 32 - dropped)
    ) >> dropped
    return form.encode(units * unit) | form.sign * is_negative(value)


for t in FLOATS:
    integer = "i16" if t == "f16" else "i32"
    for kind in (integer, "u" + integer[1:]):
        define(f"cvt_{t}_{kind}", f"{t} < {kind}", lambda _, a: Fraction(a))
        define(f"cvt_{kind}_{t}", f"{kind} < {t}", lambda _, a, kind=kind: to_integer(a, kind))
    for other in FLOATS:
        define(f"cvt_{t}_{other}", f"{t} < {other}", of_numbers(lambda _, a: a))
    for kind in ("i16", "u16"):
        define(f"cvt_norm_{kind}_{t}", f"{kind} < {t}", lambda _, a, kind=kind: normalised(a, kind))
        define(
            f"cvt_pknorm_{kind}_{t} cvt_pk_norm_{kind}_{t}",
            f"u32 < {t} {t}",
            lambda _, *v, kind=kind: joined([normalised(x, kind) for x in v], 16),
        )
        define(
            f"cvt_pk_{kind}_{t}",
            f"u32 < {t} {t}",
            lambda _, *v, kind=kind: joined([to_integer(x, kind) for x in v], 16),
        )

define("cvt_flr_i32_f32 cvt_floor_i32_f32", "i32 < f32", saturating_nan(math.floor))
define(
    "cvt_rpi_i32_f32 cvt_nearest_i32_f32",
    "i32 < f32",
    saturating_nan(lambda a: math.floor(a + Fraction(1, 2))),
)
define("cvt_off_f32_i4", "f32 < u32", lambda _, a: signed(a, 4) / 16)
define("cvt_pk_u8_f32", "u32 < f32 u32 u32", insert_byte)
define("cvt_pkaccum_u8_f32", "u32 < f32 u32 =u32", insert_byte)
define(
    "cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", "u32 < f32 f32", lambda m, *v: halves(m, exact.ZERO, *v)
)
define("cvt_pk_f16_f32", "u32 < f32 f32", lambda m, *v: halves(m, exact.NEAREST, *v))
define(
    "pack_b32_f16",
    "u32 < f16 f16",
    lambda m, *v: joined([F16.encode(quiet(m, x) if is_nan(x) else x) for x in v], 16),
)
define(
    "cvt_pk_bf16_f32",
    "u32 < f32 f32",
    lambda _, *v: joined([BF16.encode(x) | 0x40 * is_nan(x) for x in v], 16),
)
define("cvt_f32_bf16", "u32 < u16", lambda _, a: a << 16)
define("cvt_sr_f16_f32", "u16 < f32 u32", lambda _, *v: stochastic(F16, *v))
define("cvt_sr_bf16_f32", "u16 < f32 u32", lambda _, *v: stochastic(BF16, *v))
for i in range(4):
    define(f"cvt_f32_ubyte{i}", "f32 < u32", lambda _, a, i=i: float(a >> 8 * i & 0xFF))
