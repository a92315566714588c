"""Arithmetic on floats. A formula gives the exact result, which is then rounded."""

import math
import operator
from dataclasses import replace
from fractions import Fraction

from amdgpu.vector import exact
from amdgpu.vector.exact import F16, F32, F64, FLOATS, INVALID, is_nan, is_negative, quiet
from amdgpu.vector.forms import define


def order(value):
    return value, not is_negative(value)


def legacy_extreme(mode, pick, a, b):
    for operand in (a, b):
        if mode.ieee and exact.is_signalling(operand):
            return quiet(mode, operand)
    if is_nan(a) and is_nan(b):
        return a if mode.is_rdna else b
    return number_extreme(mode, pick, a, b)


def number_extreme(mode, pick, a, b):
    numbers = [x for x in (a, b) if not is_nan(x)]
    return pick(numbers, key=order) if numbers else quiet(mode, a)


def strict_extreme(mode, pick, a, b):
    nans = [x for x in (a, b) if is_nan(x)]
    return quiet(replace(mode, ieee=True), nans[0]) if nans else pick(a, b, key=order)


def median(mode, extreme, a, b, c):
    if any(map(is_nan, (a, b, c))):
        return extreme(mode, min, extreme(mode, min, a, b), c)
    if mode.is_rdna:
        return sorted((a, b, c), key=order)[1]
    others = [a, b, c]
    others.remove(max(others))  # CDNA's manual drops the first that equals it, be it a -0
    return max(others, key=order)


def unfused(mode, form, a, b, c):
    mode = replace(mode, denormals=(0, 0))
    a, b, c = (form.read(mode, form.encode(x)) for x in (a, b, c))
    product = form.decode(form.write(mode, exact.multiply(mode, form, a, b)))
    return form.decode(form.write(mode, exact.add(mode, form, product, c)))


def zero_wins(formula, flushes):
    """DX9's rule: zero times anything is +0."""

    def apply(mode, *operands):
        if flushes:
            mode = replace(mode, denormals=(0, 0))
        a, b, *rest = (F32.read(mode, F32.encode(x)) for x in operands)
        factors = (0.0, 0.0) if a == 0 or b == 0 else (a, b)
        return F32.decode(F32.write(mode, formula(mode, F32, *factors, *rest)))

    return apply


def of_numbers(formula):
    return lambda mode, a, *rest: quiet(mode, a) if is_nan(a) else formula(mode, a, *rest)


def to_whole(function):
    return of_numbers(lambda _, a: a if math.isinf(a) else math.copysign(function(a), a))


def fraction(form):
    below_one = 1 - Fraction(1, 2 << form.fraction)
    return of_numbers(lambda _, a: INVALID if math.isinf(a) else min(Fraction(a) % 1, below_one))


def classify(form, code, classes):
    value = form.decode(code)
    if is_nan(value):
        return classes >> (not exact.is_signalling(value)) & 1
    size = (value != 0) + (abs(value) >= form.least_normal) + math.isinf(value)
    return classes >> (5 - size if is_negative(value) else 6 + size) & 1


def fix_quotient(mode, form, quotient, denominator, numerator):
    if is_nan(numerator) or is_nan(denominator):
        return quiet(replace(mode, ieee=True), numerator if is_nan(numerator) else denominator)
    sign = -1 if is_negative(numerator) != is_negative(denominator) else 1
    top, bottom = abs(numerator), abs(denominator)
    if top == bottom and top in (0, math.inf):
        return INVALID
    if bottom == 0 or top == math.inf:
        return sign * math.inf
    if top == 0 or bottom == math.inf:
        return sign * 0.0
    if form != F16 and form.exponent(top) - form.exponent(bottom) < -form.bias - form.fraction:
        return Fraction(sign, 2**2000)
    return sign * abs(quotient) if math.isfinite(quotient) else Fraction(sign * 2**2000)


def approximation(form, function, keeps_denormals=False):
    """`function` is for numbers. It raises where the result is NaN."""

    def apply(mode, a):
        flushes = form == F32 and not keeps_denormals
        try:
            result = function(form.decode(form.encode(a), flushes))
        except ValueError:
            return INVALID
        saturates = mode.fp16_ovfl and form == F16
        if saturates and math.isinf(result) and not math.isinf(a):
            return math.copysign(form.largest, result)
        return form.decode(form.encode(result, flushes=flushes, saturates=saturates))

    return of_numbers(apply)


def reciprocal(a):
    return 1 / a if a else math.copysign(math.inf, a)


def sine(turns):
    quarters = 4 * math.remainder(turns, 1)
    if abs(quarters) > 1:
        quarters = math.copysign(2, quarters) - quarters
    return math.sin(quarters * math.pi / 2) or (turns if turns == 0 else 0.0)


FUNCTIONS = {
    "rcp": reciprocal,
    "sqrt": math.sqrt,
    "rsq": lambda a: reciprocal(math.sqrt(a)),
    "exp": lambda a: 2 ** min(a, 1000) if a < math.inf else a,
    "log": lambda a: math.log2(a) if a else -math.inf,
    "sin": sine,
    "cos": lambda a: sine(0.25 - abs(math.remainder(a, 1))),
}
RELATIONS = {
    "f": lambda *_: False,
    "lg": lambda a, b: a < b or a > b,
    "o": lambda a, b: not is_nan(a) and not is_nan(b),
    **{name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge")},
}


def define_for(t, form):
    one, two, three = f"{t} < {t}", f"{t} < {t} {t}", f"{t} < {t} {t} {t}"

    def both(name, signature, formula):
        define(f"{name}_{t}", signature, formula)
        define(f"pk_{name}_{t}", signature, formula, is_packed=True)

    both("add", two, lambda m, a, b: exact.add(m, form, a, b))
    both("mul", two, lambda m, a, b: exact.multiply(m, form, a, b))
    define(f"sub_{t}", two, lambda m, a, b: exact.subtract(m, form, a, b))
    define(f"subrev_{t}", two, lambda m, a, b: exact.subtract(m, form, b, a))
    for name, function in {"fma": exact.fma, "mad": unfused}.items():

        def formula(m, a, b, c, function=function):
            return function(m, form, a, b, c)

        both(name, three, formula)
        both("fmac" if name == "fma" else "mac", f"{t} < {t} {t} ={t}", formula)
        define(f"{name}_legacy_{t}", three, formula)
        define(f"{name}mk_{t}", f"{t} < {t} #{t} {t}", formula)
        define(f"{name}ak_{t}", f"{t} < {t} {t} #{t}", formula)

    for extreme, stem, suffix in [
        (legacy_extreme, "", ""),
        (number_extreme, "", "_num"),
        (strict_extreme, "imum", ""),
    ]:
        for pick, other in [(min, max), (max, min)]:
            name, second = pick.__name__ + stem, other.__name__ + stem
            both(name + suffix, two, lambda m, a, b, e=extreme, p=pick: e(m, p, a, b))
            for last, outer in [("3", pick), (second, other)]:
                both(
                    name + last + suffix,
                    three,
                    lambda m, a, b, c, e=extreme, p=pick, q=outer: e(m, q, e(m, p, a, b), c),
                )
    define(f"med3_{t}", three, lambda m, *values: median(m, legacy_extreme, *values))
    define(f"med3_num_{t}", three, lambda m, *values: median(m, number_extreme, *values))

    for name, function in {
        "trunc": math.trunc,
        "floor": math.floor,
        "ceil": math.ceil,
        "rndne": round,
    }.items():
        define(f"{name}_{t}", one, to_whole(function))
    integer = "i16" if form == F16 else "i32"
    define(f"fract_{t}", one, fraction(form))
    define(f"frexp_mant_{t}", one, of_numbers(lambda _, a: math.frexp(a)[0]))
    define(f"frexp_exp_{integer}_{t}", f"{integer} < {t}", lambda _, a: math.frexp(a)[1])
    define(f"ldexp_{t}", f"{t} < {t} {integer}", of_numbers(lambda _, a, n: exact.scaled(a, n)))
    define(f"div_fixup_{t} div_fixup_legacy_{t}", three, lambda m, *v: fix_quotient(m, form, *v))
    for name, function in FUNCTIONS.items():
        formula = approximation(form, function, keeps_denormals=name in ("sin", "cos"))
        define(f"{name}_{t}", one, formula, ulps=1)

    define(
        f"cmp_class_{t}",
        f"flag < u{form.bits} u{min(form.bits, 32)}",
        lambda _, *v: classify(form, *v),
    )
    for name, holds in RELATIONS.items():
        opposites = {"f": f"t_{t} cmp_tru", "o": "u"}.get(name, "n" + name)
        define(f"cmp_{name}_{t}", f"flag < {t} {t}", lambda _, a, b, holds=holds: holds(a, b))
        define(
            f"cmp_{opposites}_{t}", f"flag < {t} {t}", lambda _, a, b, holds=holds: not holds(a, b)
        )


for name, form in FLOATS.items():
    define_for(name, form)


def cube(mode, x, y, z):
    """The face, its two coordinates, and twice the major axis."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return 4.0 + (z < 0), -x if z < 0 else x, -y, exact.multiply(mode, F32, z, 2.0)
    if abs(y) >= abs(x):
        return 2.0 + (y < 0), x, -z if y < 0 else z, exact.multiply(mode, F32, y, 2.0)
    return 0.0 + (x < 0), z if x < 0 else -z, -y, exact.multiply(mode, F32, x, 2.0)


def two_over_pi(bits):
    """By Machin's formula."""
    one = 1 << bits + 64

    def arctangent(inverse):
        return sum(
            (-1) ** k * (one // inverse ** (2 * k + 1) // (2 * k + 1)) for k in range(bits // 3)
        )

    return (2 * one << bits) // (16 * arctangent(5) - 4 * arctangent(239))


TWO_OVER_PI = two_over_pi(1201)


def segment_of_two_over_pi(_, value, segment):
    exponent = F64.exponent(value)
    skipped = segment % 32 * 53 + max(exponent - 1077, 0)
    digits = (TWO_OVER_PI << skipped + 53 >> 1201) % 2**53
    result = exact.scaled(Fraction(digits), 128 * (exponent >= 1968) - 53 - skipped)
    return F64.decode(F64.encode(result, exact.ZERO))


THREE = "f32 < f32 f32 f32"
define("mul_legacy_f32 mul_dx9_zero_f32", "f32 < f32 f32", zero_wins(exact.multiply, False))
define("mad_legacy_f32", THREE, zero_wins(unfused, True))
define("fma_dx9_zero_f32", THREE, zero_wins(exact.fma, True))
define("fmac_dx9_zero_f32", "f32 < f32 f32 =f32", zero_wins(exact.fma, True))
define("rcp_iflag_f32", "f32 < f32", approximation(F32, reciprocal), ulps=1)
define("trig_preop_f64", "f64 < f64 u32", segment_of_two_over_pi)
for i, name in enumerate(("id", "sc", "tc", "ma")):
    define(f"cube{name}_f32", THREE, lambda m, *v, i=i: cube(m, *v)[i])
