"""Every form of the scalar instructions that Hopper runs, by family."""

from itertools import product

from ptx.scalar.kernels import form
from ptx.scalar.operands import FLOATS, width

INTEGERS = ["u16", "u32", "u64", "s16", "s32", "s64"]
WORDS = ["u32", "u64", "s32", "s64"]
BITS = ["b16", "b32", "b64"]
HALVES = ["f16", "f16x2", "bf16", "bf16x2"]
ROUND = "{.rn,.rz,.rm,.rp}"
TO_INTEGER = "{.rni,.rzi,.rmi,.rpi}"


def expand(pattern):
    """As a shell expands braces, except that {x} means {,x}."""
    parts = pattern.replace("}", "{").split("{")
    choices = [
        [part] if i % 2 == 0 else part.split(",") if "," in part else ["", part]
        for i, part in enumerate(parts)
    ]
    return ["".join(chosen) for chosen in product(*choices)]


def forms(pattern, result, *sources):
    return [form(mnemonic, result, *sources) for mnemonic in expand(pattern)]


def uniform(pattern, types, arity):
    """Forms whose operands all have the instruction's type."""
    return [each for t in types for each in forms(f"{pattern}.{t}", t, *[t] * arity)]


def integer_forms():
    yield from uniform("{add,sub,mul.lo,mul.hi,div,rem,min,max}", INTEGERS, 2)
    yield from uniform("{mad.lo,mad.hi,sad}", INTEGERS, 3)
    yield from uniform("{abs,neg}", ["s16", "s32", "s64"], 1)
    yield from uniform("{add.sat,sub.sat,min.relu,max.relu}", ["s32"], 2)
    yield from uniform("{mad,mad24}.hi.sat", ["s32"], 3)
    yield from uniform("mul24{.lo,.hi}", ["u32", "s32"], 2)
    yield from uniform("mad24{.lo,.hi}", ["u32", "s32"], 3)
    yield from uniform("{add,min,max}", ["u16x2", "s16x2"], 2)
    yield from uniform("{min,max}.relu", ["s16x2"], 2)
    for t, wide in [("u16", "u32"), ("s16", "s32"), ("u32", "u64"), ("s32", "s64")]:
        yield form(f"mul.wide.{t}", wide, t, t)
        yield form(f"mad.wide.{t}", wide, t, t, wide)
    yield from forms("{dp4a,dp2a.lo,dp2a.hi}{.u32,.s32}{.u32,.s32}", "u32", "u32", "u32", "u32")


def carry_forms():
    """Each is run for its result and, if it sets the flag, again for that."""
    for t in WORDS:
        for mnemonic in expand("{add,sub,mad.lo,mad.hi}.cc") + expand(
            "{addc,subc,madc.lo,madc.hi}{.cc}"
        ):
            chain = "sub" if "sub" in mnemonic else "add"
            text = f"{mnemonic}.{t} d, a, b" + (", c" if "mad" in mnemonic else "")
            if mnemonic[3] == "c":
                text = f"{chain}.cc.{t} t, c, e; {text}"
            yield form(text, t, t, t, t, t)
            if ".cc" in mnemonic:
                yield form(f"{text}; {chain}c.{t} d, 0, 0", t, t, t, t, t)
    yield form("add.cc.u32 t, a, b; subc.u32 d, c, e", *["u32"] * 5)
    yield form("sub.cc.u32 t, a, b; addc.u32 d, c, e", *["u32"] * 5)


def bit_forms():
    yield from uniform("{and,or,xor}", BITS, 2)
    yield from uniform("{not,cnot}", BITS, 1)
    for t in BITS + INTEGERS:
        yield from forms(f"{{shl,shr}}.{t}" if t in BITS else f"shr.{t}", t, t, "count")
    for t in ["b32", "b64"]:
        yield from forms(f"{{popc,clz}}.{t}", "u32", t)
        yield form(f"brev.{t}", t, t)
        yield form(f"bfi.{t}", t, t, t, "count", "count")
    for t in WORDS:
        yield from forms(f"bfind{{.shiftamt}}.{t}", "u32", t)
        yield form(f"bfe.{t}", t, t, "count", "count")
    yield from forms("szext{.clamp,.wrap}{.u32,.s32}", "b32", "b32", "count")
    yield from forms("bmsk{.clamp,.wrap}.b32", "b32", "count", "count")
    yield from forms("shf{.l,.r}{.clamp,.wrap}.b32", "b32", "b32", "b32", "count")
    yield from forms("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", *["b32"] * 4)
    # The base must be a bit's number.
    text = "and.b32 b, b, 31; and.b32 c, c, 63; sub.s32 c, c, 32; fns.b32 d, a, b, c"
    yield form(text, *["b32"] * 4)
    for table in [0x00, 0x1B, 0x80, 0x96, 0xCA, 0xE8, 0xEA, 0xFF]:
        yield form(f"lop3.b32 d, a, b, c, {table}", *["b32"] * 4)
    for mnemonic in expand("lop3{.or,.and}.b32"):
        text = f"{mnemonic} t|p, a, b, c, 0x80, e; selp.b32 d, t, 7, p"
        yield form(text, "b32", "b32", "b32", "b32", "pred")
    for selector in ["0x3210", "0x5410", "0x7632", "0x8880", "0xF1A4"]:
        yield form(f"prmt.b32 d, a, b, {selector}", *["b32"] * 3)


def video_forms():
    types = "{.u32.u32.u32,.s32.s32.s32,.u32.s32.u32,.s32.u32.s32}"
    two, three = ["b32"] * 3, ["b32"] * 4
    yield from forms(f"v{{add,sub,absdiff,min,max}}{types}", *two)
    yield from forms(f"v{{add,sub,absdiff,min,max}}{types}.add", *three)
    yield from forms(f"v{{add,sub,avrg,absdiff,min,max}}{{2,4}}{types}{{,.sat,.add}}", *three)
    yield from forms("vset{2,4}{.u32.u32,.s32.s32}{.eq,.ne,.lt,.le,.gt,.ge}{.add}", *three)
    shift = "v{shl,shr}{.u32.u32,.s32.s32}.u32{.clamp,.wrap}"
    yield from forms(shift, "b32", "b32", "count")
    yield from forms(f"{shift}.add", "b32", "b32", "count", "b32")


def comparison_forms():
    order = ".eq,.ne,.lt,.le,.gt,.ge"
    floats = order + ",.equ,.neu,.ltu,.leu,.gtu,.geu,.num,.nan"
    for t in BITS + INTEGERS + ["f32", "f64"] + HALVES:
        tests = (
            {"b": ".eq,.ne", "s": order, "u": order + ",.lo,.ls,.hi,.hs"}[t[0]]
            if t in BITS + INTEGERS
            else floats
        )
        ftz = "{.ftz}" if t in ["f32", "f16", "f16x2"] else ""
        both = "p|q, a, b{}; selp.b32 d, 1, 0, p; selp.b32 t, 2, 0, q; or.b32 d, d, t"
        for mnemonic in expand(f"setp{{{tests}}}{ftz}.{t}"):
            if t.endswith("x2"):
                yield form(f"{mnemonic} {both.format('')}", "b32", t, t)
            else:
                yield form(mnemonic, "pred", t, t)
        for mnemonic in expand(f"setp.ne{{.and,.or,.xor}}.{t}"):
            if t in ["f16", "bf16"]:
                yield form(f"{mnemonic} d, a, b, !c", "pred", t, t, "pred")
            else:
                yield form(f"{mnemonic} {both.format(', !c')}", "b32", t, t, "pred")
        if t in HALVES:
            results = [t, "u32", "s32"] + ([] if t.endswith("x2") else ["u16", "s16"])
        else:
            results = ["u32", "s32", "f32", "f16", "bf16"]
        yield from forms(f"set{{{tests}}}{ftz}.{results[0]}.{t}", results[0], t, t)
        for result in results:
            yield from forms(f"set.ne{{.and,.or,.xor}}.{result}.{t}", result, t, t, "pred")
        if t not in HALVES:
            yield form(f"slct.{t}.s32", t, t, t, "s32")
            yield from forms(f"slct{{.ftz}}.{t}.f32", t, t, t, "f32")
    for t in ["f32", "f64"]:
        kinds = "{.finite,.infinite,.number,.notanumber,.normal,.subnormal}"
        yield from forms(f"testp{kinds}.{t}", "pred", t)


def float_forms():
    for t, ftz, sat in [("f32", "{.ftz}", "{.sat}"), ("f64", "", "")]:
        yield from uniform(f"{{add,sub,mul}}{{,.rn,.rz,.rm,.rp}}{ftz}{sat}", [t], 2)
        yield from uniform(f"{{fma,mad}}{ROUND}{ftz}{sat}", [t], 3)
        yield from uniform(f"div{ROUND}{ftz}", [t], 2)
        yield from uniform(f"{{rcp,sqrt}}{ROUND}{ftz}", [t], 1)
        yield from uniform(f"{{abs,neg}}{ftz}", [t], 1)
        yield from uniform("copysign", [t], 2)
    yield from uniform("{min,max}{.ftz}{.NaN}{.xorsign.abs}", ["f32"], 2)
    yield from uniform("{min,max}", ["f64"], 2)


def half_forms():
    for t in HALVES:
        ftz, sat = ("{.ftz}", ".sat") if t[0] == "f" else ("", "")
        yield from uniform(f"{{add,sub,mul}}{{.rn}}{ftz}" + (sat and "{.sat}"), [t], 2)
        yield from uniform(f"fma.rn{ftz}{{,.relu{sat and ',.sat'}}}", [t], 3)
        yield from uniform(f"{{abs,neg}}{ftz}", [t], 1)
        yield from uniform(f"{{min,max}}{ftz}{{.NaN}}{{.xorsign.abs}}", [t], 2)


def approximate_forms():
    yield from uniform("{rcp,sqrt,rsqrt,sin,cos,lg2,ex2}.approx{.ftz}", ["f32"], 1)
    yield from uniform("div{.approx,.full}{.ftz}", ["f32"], 2)
    yield from uniform("{rcp.approx.ftz,rsqrt.approx.ftz,rsqrt.approx}", ["f64"], 1)
    yield from uniform("tanh.approx", ["f32", *HALVES], 1)
    yield from uniform("ex2.approx", ["f16", "f16x2"], 1)
    yield from uniform("ex2.approx.ftz", ["bf16", "bf16x2"], 1)
    # ptxas works out a constant's reciprocal: 448, 127, one that the unit misses, and extremes.
    for constant in ["43E00000", "42FE0000", "BFAB0B0D", "7F000001", "00300003", "00000000"]:
        for mnemonic in expand("div{.approx,.full}{.ftz}.f32"):
            yield form(f"{mnemonic} d, a, 0f{constant}", "f32", "f32")
        yield form(f"mov.b32 t, 0f{constant}; div.full.f32 d, a, t", "f32", "f32")
        for mnemonic in expand("rcp.approx{.ftz}.f32"):
            yield form(f"{mnemonic} d, 0f{constant}", "f32", "f32")


def holds(to, source):
    """Whether one integer type has every value of another."""
    if to[0] == source[0]:
        return width(to) >= width(source)
    return to[0] == "s" and width(to) > width(source)


def conversion_modifiers(to, source):
    ftz = "{.ftz}" if "f32" in (to, source) else ""
    sat = "" if "bf16" in (to, source) else "{.sat}"
    if to not in FLOATS and source not in FLOATS:
        return "" if holds(to, source) else sat
    if to not in FLOATS:
        return TO_INTEGER + ftz
    if source not in FLOATS:
        return ROUND + sat
    if to == source:
        return "{,.rni,.rzi,.rmi,.rpi}" + ftz + sat
    return (ROUND if width(to) <= width(source) else "") + ftz + sat


def conversion_forms():
    types = ["u8", "s8", *INTEGERS, *FLOATS]
    for to, source in product(types, types):
        if {to, source} in [{"bf16", "u8"}, {"bf16", "s8"}]:
            continue
        # Compilers keep bytes in wider registers.
        kinds = [t.replace("8", "16") for t in (to, source)]
        yield from forms(f"cvt{conversion_modifiers(to, source)}.{to}.{source}", *kinds)
    for to, source in product(["s8", "u8", "s16", "u32", "s32"], ["s8", "u16", "s32", "s64"]):
        yield form(f"cvt.{to}.{source} d, b", "b64", "b64", "b64")
    yield from forms("cvt.rzi.sat{.s8,.u8,.s32}.f32", "b32", "f32")
    yield from [form("cvt.f16.bf16", "f16", "bf16"), form("cvt.bf16.f16", "bf16", "f16")]
    for t in ["f16", "bf16"]:
        yield from forms(f"cvt{{.rn,.rz}}{{.relu,.satfinite,.relu.satfinite}}.{t}.f32", t, "f32")
        yield from forms(f"cvt{{.rn,.rz}}{{.relu}}{{.satfinite}}.{t}x2.f32", "b32", "f32", "f32")
    yield from forms("cvt{.rna,.rna.satfinite,.rn,.rz,.rn.relu,.rz.relu}.tf32.f32", "b32", "f32")
    for t in ["e4m3x2", "e5m2x2"]:
        yield from forms(f"cvt.rn.satfinite{{.relu}}.{t}.f32", "b16", "f32", "f32")
        yield from forms(f"cvt.rn.satfinite{{.relu}}.{t}.f16x2", "b16", "f16x2")
        yield from forms(f"cvt.rn{{.relu}}.f16x2.{t}", "b32", "b16")
    yield from forms("cvt.pack.sat{.u16,.s16}.s32", "b32", "s32", "s32")
    yield from forms("cvt.pack.sat{.u8,.s8,.u4,.s4,.u2,.s2}.s32.b32", "b32", "s32", "s32", "b32")


FAMILIES = {
    "integer": list(integer_forms()),
    "carry": list(carry_forms()),
    "bit": list(bit_forms()),
    "video": list(video_forms()),
    "comparison": list(comparison_forms()),
    "float": list(float_forms()),
    "half": list(half_forms()),
    "approximate": list(approximate_forms()),
    "conversion": list(conversion_forms()),
}
