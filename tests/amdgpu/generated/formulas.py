"""The formulas that expressions are made of. Many are shapes that a compiler fuses.

$a, $b, $c and $d are operands of the result's type T, and ${a:u32} is one of another type.
$p and $q are conditions. $K and $L are constants of type T, and $D is a positive one. $s and $t are
constant shifts. $n is an element's width, and $U and $S are T as unsigned and as signed integers.
@name is Clang's __builtin_elementwise_name.
"""

INTEGER = [
    *["$a + $b", "$a - $b", "$a * $b", "$a ^ $b"] * 2,
    *["$a & $b", "$a | $b", "~$a", "-$a", "$a + $K", "$K - $a", "$a * $K"],
    *["$a & ~$b", "$a | ~$b", "~($a ^ $b)", "~($a & $b)", "~($a | $b)"],
    *["$a << ($b & $T($n - 1))", "$a >> ($b & $T($n - 1))"] * 2,
    *["$a << $s", "$a >> $s", "$a / $D", "$a % $D"],
    *["@min($a, $b)", "@max($a, $b)", "@min($a, @min($b, $c))", "@max($a, @max($b, $c))"],
    *[
        "@max(@min($a, $b), $c)",
        "@min(@max($a, $b), $c)",
        "@min(@max($a, @min($K, $L)), @max($K, $L))",
    ],
    "@max(@min($a, $b), @min(@max($a, $b), $c))",
    *["@add_sat($a, $b)", "@sub_sat($a, $b)"] * 2,
    *["@abs($S($a))", "@abs($S($a - $b))", "@max($a, $b) - @min($a, $b) + $c"],
    *["@fshl($a, $a, $b)", "@fshr($a, $a, $b)", "@fshr($a, $b, $c)", "@fshl($a, $b, $T($s))"],
    *["@popcount($a)", "@popcount($a) + $b", "@popcount($T(~$a))", "@bitreverse($a)"],
    *["@clzg($a, $T($n))", "@ctzg($a, $T($n))", "@ctzg($a, $T(-1))"],
    *["$a * $b + $c", "$a + $b + $c", "($a << $s) + $b", "($a + $b) << $s", "($a << $s) | $b"],
    *["($a & $b) | $c", "$a | $b | $c", "$a ^ $b ^ $c", "($a ^ $b) + $c", "($a << 2) + $b"],
    *["($a & $b) | (~$a & $c)", "($a & $b) ^ ($a & $c) ^ ($b & $c)", "($a | ~$b) ^ $c"],
    *["($a >> $s) & $T((1ULL << $t) - 1)", "$T($a << $s) >> $t"],
    *["$a < $b ? $c : $d", "$p ? $a : $b"],
]
SCALAR_INTEGER = [
    *["$a / divisor($a, $b, $T(1ULL << ($n - 1)))", "$a % divisor($a, $b, $T(1ULL << ($n - 1)))"],
    *["$W($a) * $W($b) >> $n"] * 2,
    *["$a + $p", "$a - $p", "$a + $b + $p", "$a - $b - $p", "-$T($p)"],
    "($U($a) >> ($b & ($n - 1))) & (($U(1) << ($c & ($n - 1))) - 1)",
    "(($U(1) << ($a & ($n - 1))) - 1) << ($b & ($n - 1))",
    *["$a | $T(1) << ($b & ($n - 1))", "$a & ~($T(1) << ($b & ($n - 1)))"],
]
SCALAR_FLOAT = ["scaled($a, i32(${b:i8}))", "scaled($a, ${b:i32})", "$p ? $K : $L"]
FLOAT = [
    *["$a + $b", "$a - $b", "$a * $b", "@fma($a, $b, $c)"] * 3,
    *["$a * $b + $c", "@fma($a, $K, $b)", "@fma($a, $b, $K)", "@fma(-$a, $b, -$c)"],
    *["$a / $b", "$a / $b", "$T(1) / $a", "@sqrt(@abs($a))", "@sqrt($a)"],
    *["-$a", "@abs($a)", "-@abs($a) * $b", "@abs($a) - @abs($b)", "($a + $b) * $T(0.5)"],
    "@copysign($a, __builtin_bit_cast($T, bits_of<$U>($b)))",
    *["@floor($a)", "@ceil($a)", "@trunc($a)", "@roundeven($a)", "@round($a)", "$a - @floor($a)"],
    *["lesser($a, $b)", "greater($a, $b)", "@minimum($a, $b)", "@maximum($a, $b)"],
    *["lesser($a, lesser($b, $c))", "greater($a, greater($b, $c))"],
    *["lesser($a, greater($b, $c))", "greater($a, lesser($b, $c))"],
    *["@minimum($a, @minimum($b, $c))", "@maximum($a, @maximum($b, $c))"],
    "lesser(greater($a * $b, $T(0)), $T(1))",
    "lesser(greater($a + $b, $T(-2)), $T(4))",
    *["$a < $b ? $a : $b", "$a >= $b ? $c : -$d", "$p ? $a : $b"],
]
BFLOAT = ["$a + $b", "$a - $b", "$a * $b", "-$a", "$p ? $a : $b"]

WORD = [
    # For AMD, Clang 22 counts a narrower type's zeros from bit 31 when the second operand is -1.
    *["@clzg($a, $T(-1))"] * 2,
    *["__builtin_bswap32($a)", "__builtin_clrsb($a)", "__builtin_ffs($a)"],
    *["($a & 0xffffff) * ($b & 0xffffff)", "($a >> 8) * ($b >> 8) + $c"],
    *[
        "u64($a >> 8) * u64($b >> 8) >> 32",
        "$T(${a:u16}) * ${b:u16} + $c",
        "${a:i16} * ${b:i16} + $c",
    ],
    *["$a + ($b >> 8 & 255)", "($a >> 16) * ($b >> 24)", "i8($a >> 16) ^ i16($b)"],
    *["($a & 0xffff) | $b << 16", "($a & 0xff00ff) | ($b << 8 & 0xff00ff00)"],
    "u64(u64(${a:u32}) << 32 | ${b:u32}) >> ($c & 3) * 8",
    "$c + ${a:u8x4}.x * ${b:u8x4}.x + $a.y * $b.y + $a.z * $b.z + $a.w * $b.w",
    "$c + ${a:i8x4}.x * ${b:i8x4}.x + $a.y * $b.y + $a.z * $b.z + $a.w * $b.w",
    "$c + ${a:i16x2}.x * ${b:i16x2}.x + $a.y * $b.y",
]
DOUBLE_WORD = [
    "@clzg($a, $T(-1))",
    *["__builtin_bswap64($a)", "$T(${a:u32}) * ${b:u32} + $c", "$T(${a:i32}) * ${b:i32} + $c"],
    *["$T(${a:u32}) * ${b:u32}", "$T(${a:i32}) * ${b:i32}", "$a + ${b:i32}"],
    "($W($a) * $W($b) + $W($c)) >> $s",
]
HALF_WORD = ["__builtin_bswap16($a)", "${a:u32} >> 16", "($a & 255) | $b << 8"]
OF_ONE_TYPE = {
    "u16": HALF_WORD,
    "i16": [*HALF_WORD, "@min(@max(${a:i32}, -32768), 32767)"],
    "u8": ["@min(@max(${a:i16}, i16(0)), i16(255))", "@min(@max(${a:i32} >> $s, 0), 255)"],
    "u32": WORD,
    "i32": [
        *WORD,
        "({ int e; __builtin_frexpf(${a:f32}, &e); __builtin_isfinite($a) ? e : 0; })",
        "({ int e; __builtin_frexp(${a:f64}, &e); __builtin_isfinite($a) ? e : 0; })",
    ],
    "u64": DOUBLE_WORD,
    "i64": DOUBLE_WORD,
    "f16": [
        "@fma(f32(${a:f16}), ${b:f32}, f32(${c:f16}))",
        # Clang 22 makes v_fma_mixlo_f16 of the product, with a +0 that hides the sign of a zero.
        "f16(${a:f32} * ${b:f32}) + f16(0)",
    ],
    "f32": [
        *["@fma(f32(${a:f16}), f32(${b:f16x2}.y), $c)", "@fma($a, f32(-${b:f16}), $c)"],
        *["u8(${a:u32} >> 8)", "u8(${a:u32} >> 16)", "${a:u32} >> 24"],
        # Clang 22 makes v_fract_f32 of this, and without the first test gets infinity wrong.
        "__builtin_isinf($a) ? 0 : $a != $a ? $a : @minimumnum($a - @floor($a), 0x1.fffffep-1F)",
        "({ int e; __builtin_frexpf($a, &e); })",
    ],
    "f64": ["({ int e; __builtin_frexp($a, &e); })"],
    "f16x2": ["$T{f16(${a:f32}), f16(${b:f32})}", "$a.yx * $b.xx", "@fma($a.yy, $b, -$c.yx)"],
    "f32x2": ["$a.yx + $b", "@fma($a.xx, $b.yx, -$c)"],
    "u16x2": ["$a.yx + $b.yy", "$T{u16(@min(${a:u32}, 65535U)), u16(@min(${b:u32}, 65535U))}"],
    "i16x2": ["$a.yx * $b + $c.xx", "@max($a.yy, $b)"],
}

# In these T is the operands' type.
COMPARISONS = [f"$a {relation} $b" for relation in ["<", "<=", ">", ">=", "==", "!="]]
INTEGER_CONDITIONS = [
    *COMPARISONS,
    *["$a < $K", "$a >= $K", "($a & 3) == ($b & 3)", "$a >> $s & 1", "$a >> ($b & ($n - 1)) & 1"],
    *(f"({{ $T r; __builtin_{name}_overflow($a, $b, &r); }})" for name in ["add", "sub", "mul"]),
]
FLOAT_CONDITIONS = [
    *COMPARISONS,
    *(f"!({comparison})" for comparison in COMPARISONS[:4]),
    *["@abs($a) < $K", "-$a > @abs($b)", "$a < $b || $a > $b", "!($a < $b || $a > $b)"],
    *["__builtin_isunordered($a, $b)", "!__builtin_isunordered($a, $b)", "__builtin_isnormal($a)"],
    # The classes' first two bits tell NaNs apart.
    *[
        "__builtin_isfpclass($a, $s * 37 % 256 * 4)",
        "__builtin_isfpclass($a, $s * 91 % 256 * 4 + 3)",
    ],
]
LOGIC = ["$p & $q", "$p | $q", "$p ^ $q", "$p & !$q", "$p | !$q", "$p == $q", "!($p & $q)"]


def formulas_of(type):
    if type.element == "bf16":
        return BFLOAT
    general, scalar = (FLOAT, SCALAR_FLOAT) if type.is_float else (INTEGER, SCALAR_INTEGER)
    if type.length == 1:
        return general + scalar + OF_ONE_TYPE.get(type.element, [])
    return general + OF_ONE_TYPE.get(f"{type.element}x{type.length}", []) * 3


def conditions_of(type):
    return FLOAT_CONDITIONS if type.is_float else INTEGER_CONDITIONS
