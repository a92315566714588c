"""Integers and bits. A formula gives the whole result, which wraps or, with `clamp`, saturates."""

import operator

from amdgpu.vector.forms import define as define_with_mode
from amdgpu.vector.forms import joined, saturated, signed, split


def define(names, signature, formula):
    """The names that start with pk_ do the same to both halves."""
    for name in names.split():
        define_with_mode(
            name, signature, lambda _, *values: formula(*values), is_packed=name.startswith("pk_")
        )


def leading_zeros(value):
    return 32 - value.bit_length() if value else -1


def differences(a, b, bits=8, masks=False):
    pairs = zip(split(a, bits, 32 // bits), split(b, bits, 32 // bits), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not masks)


def sliding_differences(a, b, sums, bits, masks):
    return joined(
        [differences(a >> 8 * i, b, 8, masks) + s for i, s in enumerate(split(sums, bits, 4))], bits
    )


def permute(high, low, selectors):
    data = split(high << 32 | low, 8, 8)
    table = [*data, *(0xFF * (byte >> 7) for byte in data[1::2]), 0, 0xFF]
    return joined([table[min(selector, 13)] for selector in split(selectors, 8, 4)], 8)


def with_carry(total):
    return total, not 0 <= total < 2**32


for t in ("u16", "i16", "u32", "i32"):
    two, three = f"{t} < {t} {t}", f"{t} < {t} {t} {t}"
    define(f"add_{t} add_nc_{t} pk_add_{t}", two, operator.add)
    define(f"sub_{t} sub_nc_{t} pk_sub_{t}", two, operator.sub)
    define(f"subrev_{t} subrev_nc_{t}", two, lambda a, b: b - a)
    define(f"mul_lo_{t} pk_mul_lo_{t}", two, operator.mul)
    define(f"mad_{t} mad_legacy_{t} pk_mad_{t}", three, lambda a, b, c: a * b + c)
    define(f"min_{t} pk_min_{t}", two, min)
    define(f"max_{t} pk_max_{t}", two, max)
    define(f"min3_{t}", three, min)
    define(f"max3_{t}", three, max)
    define(f"med3_{t}", three, lambda *values: sorted(values)[1])
    define(f"minmax_{t}", three, lambda a, b, c: max(min(a, b), c))
    define(f"maxmin_{t}", three, lambda a, b, c: min(max(a, b), c))

for s in "ui":
    define(f"mul_hi_{s}32", f"{s}32 < {s}32 {s}32", lambda a, b: a * b >> 32)
    define(f"mul_{s}32_{s}24", f"{s}32 < {s}24 {s}24", operator.mul)
    define(f"mul_hi_{s}32_{s}24", f"{s}32 < {s}24 {s}24", lambda a, b: a * b >> 32)
    for t in (f"{s}24", f"{s}16"):
        define(f"mad_{s}32_{t}", f"{s}32 < {t} {t} {s}32", lambda a, b, c: a * b + c)
    define(
        f"mad_{s}64_{s}32 mad_co_{s}64_{s}32",
        f"{s}64 flag < {s}32 {s}32 {s}64",
        lambda a, b, c: (a * b + c, a * b + c >> 64 & 1),
    )
    define(f"cvt_{s}32_{s}16", f"{s}32 < {s}16", lambda a: a)
    define(
        f"cvt_pk_{s}16_{s}32",
        f"u32 < {s}32 {s}32",
        lambda *values, t=f"{s}16": joined([saturated(x, t) for x in values], 16),
    )
    define(
        f"ashr_pk_{s}8_i32",
        "u16 < i32 i32 u32",
        lambda a, b, n, t=f"{s}8": joined([saturated(x >> n % 32, t) for x in (a, b)], 8),
    )

for names, total in {
    "add_co_u32 addc_co_u32 add_co_ci_u32": lambda a, b, c: a + b + c,
    "sub_co_u32 subb_co_u32 sub_co_ci_u32": lambda a, b, c: a - b - c,
    "subrev_co_u32 subbrev_co_u32 subrev_co_ci_u32": lambda a, b, c: b - a - c,
}.items():
    first, others = names.split(maxsplit=1)
    define(first, "u32 flag < u32 u32", lambda a, b, total=total: with_carry(total(a, b, 0)))
    define(
        others, "u32 flag < u32 u32 flag", lambda *values, total=total: with_carry(total(*values))
    )

for n in (16, 32, 64):
    u, count = f"u{n}", f"u{min(n, 32)}"
    define(f"mov_b{n}", f"{u} < {u}", lambda a: a)
    define(f"cndmask_b{n}", f"{u} < {u} {u} flag", lambda a, b, flag: b if flag else a)
    define(f"not_b{n}", f"{u} < {u}", operator.invert)
    define(f"and_b{n}", f"{u} < {u} {u}", operator.and_)
    define(f"or_b{n}", f"{u} < {u} {u}", operator.or_)
    define(f"xor_b{n}", f"{u} < {u} {u}", operator.xor)
    define(f"lshlrev_b{n} pk_lshlrev_b{n}", f"{u} < {count} {u}", lambda by, a, n=n: a << by % n)
    define(f"lshrrev_b{n} pk_lshrrev_b{n}", f"{u} < {count} {u}", lambda by, a, n=n: a >> by % n)
    define(f"ashrrev_i{n} pk_ashrrev_i{n}", f"i{n} < {count} i{n}", lambda by, a, n=n: a >> by % n)

ONE, TWO, THREE = "u32 < u32", "u32 < u32 u32", "u32 < u32 u32 u32"
define("xnor_b32", TWO, lambda a, b: ~(a ^ b))
define("or3_b32", THREE, lambda a, b, c: a | b | c)
define("xor3_b32", THREE, lambda a, b, c: a ^ b ^ c)
define("and_or_b32", THREE, lambda a, b, c: a & b | c)
define("lshl_or_b32", THREE, lambda a, b, c: a << b % 32 | c)
define("add3_u32", THREE, lambda a, b, c: a + b + c)
define("xad_u32", THREE, lambda a, b, c: (a ^ b) + c)
define("add_lshl_u32", THREE, lambda a, b, c: a + b << c % 32)
define("lshl_add_u32", THREE, lambda a, b, c: (a << b % 32) + c)
define("lshl_add_u64", "u64 < u64 u32 u64", lambda a, b, c: (a << b % 8) + c)
define("bfe_u32", THREE, lambda a, b, c: (a >> b % 32) % 2 ** (c % 32))
define("bfe_i32", "i32 < i32 u32 u32", lambda a, b, c: c % 32 and signed(a >> b % 32, c % 32))
define("bfi_b32", THREE, lambda a, b, c: a & b | ~a & c)
define("bfm_b32", TWO, lambda a, b: 2 ** (a % 32) - 1 << b % 32)
define("alignbit_b32", "u32 < u32 u32 u16", lambda a, b, c: (a << 32 | b) >> c % 32)
define("alignbyte_b32", "u32 < u32 u32 u16", lambda a, b, c: (a << 32 | b) >> c % 4 * 8)
define("perm_b32", THREE, permute)
define("bfrev_b32", ONE, lambda a: int(f"{a:032b}"[::-1], 2))
define("bcnt_u32_b32", TWO, lambda a, b: a.bit_count() + b)
define("ffbh_u32 clz_i32_u32", ONE, leading_zeros)
define("ffbh_i32 cls_i32", "i32 < i32", lambda a: leading_zeros(max(a, ~a)))
define("ffbl_b32 ctz_i32_b32", ONE, lambda a: (a & -a).bit_length() - 1)
define("prng_b32", ONE, lambda a: a << 1 ^ 197 * (a >> 31))
define(
    "sat_pk_u8_i16",
    "u16 < u32",
    lambda a: joined([saturated(signed(x, 16), "u8") for x in split(a, 16, 2)], 8),
)
define(
    "lerp_u8",
    THREE,
    lambda *v: joined(
        [(x + y + z % 2) // 2 for x, y, z in zip(*(split(w, 8, 4) for w in v), strict=True)], 8
    ),
)
define("sad_u8", THREE, lambda a, b, c: differences(a, b) + c)
define("sad_hi_u8", THREE, lambda a, b, c: (differences(a, b) << 16) + c)
define("sad_u16", THREE, lambda a, b, c: differences(a, b, 16) + c)
define("sad_u32", THREE, lambda a, b, c: differences(a, b, 32) + c)
define("msad_u8", THREE, lambda a, b, c: differences(a, b, masks=True) + c)
define("qsad_pk_u16_u8", "u64 < u64 u32 u64", lambda *v: sliding_differences(*v, 16, False))
define("mqsad_pk_u16_u8", "u64 < u64 u32 u64", lambda *v: sliding_differences(*v, 16, True))

for t in ("u16", "i16", "u32", "i32", "u64", "i64"):
    for name in ("lt", "eq", "le", "gt", "ne", "ge"):
        define(f"cmp_{name}_{t}", f"flag < {t} {t}", getattr(operator, name))
    define(f"cmp_f_{t}", f"flag < {t} {t}", lambda *_: False)
    define(f"cmp_t_{t}", f"flag < {t} {t}", lambda *_: True)
