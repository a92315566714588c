"""An instruction with its modifiers: its text, and what it must make of a lane."""

import functools
import re
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from amdgpu.driver import RDNA, lanes_of
from amdgpu.vector import conversion_forms, exact, float_forms, integer_forms, kernels  # noqa: F401
from amdgpu.vector.exact import FLOATS, Mode
from amdgpu.vector.forms import FORMS, saturated, signed
from amdgpu.vector.kernels import FLAG, IDLE, RESULT
from amdgpu.vector.operands import bits_of, lanes_for

LITERAL = 0xC1234567
FIELDS = {
    "DWORD": (0, 32),
    **{f"WORD_{i}": (16 * i, 16) for i in range(2)},
    **{f"BYTE_{i}": (8 * i, 8) for i in range(4)},
}
OMODS = {"": 0, "mul:2": 1, "mul:4": 2, "div:2": -1}
# On CDNA, the other 16-bit instructions clear the upper half.
KEEPS_UPPER_HALF = re.compile(
    r"v_(fma|ma[cd]|mad..|div_fixup|m..3)_[fiu]16|v_(add|sub)_i16|v_ashr_pk|v_cvt_sr"
)


@dataclass(frozen=True)
class Use:
    """Each tuple has an item for each source."""

    name: str
    signs: tuple = ("{}",) * 3  # or -{}, |{}|, -|{}| and sext({})
    high: tuple = (0,) * 3  # op_sel
    high_result: int = 0
    high_for_upper: tuple = (1,) * 3  # op_sel_hi
    negated: tuple = ((0,) * 3,) * 2  # neg_lo and neg_hi
    fields: tuple = ()  # SDWA's, and first the result's
    unused: str = "PAD"
    clamp: bool = False
    omod: str = ""

    @property
    def form(self):
        return FORMS[self.name]

    def register(self, chip, number, kind, is_high):
        if kind == "flag":
            return kernels.vcc_of(lanes_of(chip))
        bits = bits_of(kind) << self.form.is_packed
        if kind[0] == "#":
            return hex(LITERAL % 2**bits)
        half = "lh"[is_high] if bits == 16 and chip in RDNA else ""
        return f"v[{number}:{number + 1}]" if bits == 64 else f"v{number}.{half}".rstrip(".")

    def text(self, chip):
        kinds = [kind for kind in self.form.sources if kind[0] != "="]
        operands = [self.register(chip, 8, kind, self.high_result) for kind in self.form.results]
        for i, kind in enumerate(kinds):
            sign = "{}" if kind == "flag" else self.signs[i]
            operands.append(sign.format(self.register(chip, 2 + 2 * i, kind, self.high[i])))
        lists, count = {}, len(kinds)
        if self.form.is_packed and "fmac" not in self.name:
            lists = {"op_sel": self.high, "op_sel_hi": self.high_for_upper}
            if any(map(any, self.negated)):
                lists |= dict(zip(("neg_lo", "neg_hi"), self.negated, strict=True))
            lists = {key: bits[:count] for key, bits in lists.items()}
        elif chip not in RDNA and (any(self.high[:count]) or self.high_result):
            lists = {"op_sel": (*self.high[:count], self.high_result)}
        words = [f"{key}:{list(bits)}" for key, bits in lists.items()]
        words += ["clamp"] * self.clamp + [self.omod]
        if self.fields and self.form.results[0] != "flag":
            words += [f"dst_sel:{self.fields[0]}", f"dst_unused:UNUSED_{self.unused}"]
        numbers = sum(kind != "flag" for kind in kinds)
        words += [f"src{i}_sel:{field}" for i, field in enumerate(self.fields[1 : 1 + numbers])]
        return f"{self.name}{'_sdwa' * bool(self.fields)} {', '.join(operands)} {' '.join(words)}"

    def source(self, mode, lane, i, half):
        kind = self.form.sources[i]
        if kind == "flag":
            return lane[FLAG]
        word = RESULT if kind[0] == "=" else 2 * i
        code, bits = LITERAL if kind[0] == "#" else lane[word + 1] << 32 | lane[word], bits_of(kind)
        sign = self.signs[i] if kind[0] != "=" else "{}"
        if self.form.is_packed:
            code >>= bits * (self.high, self.high_for_upper)[half][i]
            code ^= self.negated[half][i] << bits - 1
        elif self.fields:
            first, size = FIELDS[self.fields[1 + i]]
            code = signed(code >> first, size) if "sext" in sign else (code >> first) % 2**size
        elif bits == 16 and kind[0] != "#":
            code >>= 16 * (self.high_result if kind[0] == "=" else self.high[i])
        code = code % 2 ** (bits - ("|" in sign)) ^ ("-" in sign) << bits - 1
        kind = kind.lstrip("=#")
        if kind in FLOATS:
            return FLOATS[kind].read(mode, code)
        return signed(code, int(kind[1:])) if kind[0] == "i" else code % 2 ** int(kind[1:])

    def rounded(self, mode, always_scales, form, value):
        code = form.write(mode, value)
        value = form.decode(code)
        if exact.is_nan(value):
            return 0 if self.clamp and mode.dx10_clamp else code
        flushes = not mode.denormals[form.field] & exact.KEEPS_OUTPUTS
        if self.omod and (always_scales or (flushes and not mode.ieee)):
            scaled = (
                exact.scaled(value, OMODS[self.omod]) if abs(value) >= form.least_normal else 0.0
            )
            code = form.write(replace(mode, denormals=(0, 0)), scaled)
        return form.encode(Fraction(min(max(0, form.decode(code)), 1))) if self.clamp else code

    def after(self, mode, always_scales, lane):
        """The result's register pair, and the lane's bit of VCC."""
        form, pair, flag = self.form, lane[RESULT + 1] << 32 | lane[RESULT], lane[FLAG]
        if lane[IDLE]:
            return pair, 0
        kind, code = form.results[0], 0
        for half in range(1 + form.is_packed):
            value = form.formula(
                mode, *(self.source(mode, lane, i, half) for i in range(len(form.sources)))
            )
            if kind == "flag":
                return pair, int(value)
            if len(form.results) == 2:
                value, flag = value
            if kind in FLOATS:
                value = self.rounded(mode, always_scales, FLOATS[kind], value)
            elif self.clamp and "rev_b16" not in self.name and "rev_i16" not in self.name:
                value = saturated(value, kind)
            code |= value % 2 ** bits_of(kind) << bits_of(kind) * half
        first, size = 0, max(32, bits_of(kind) << form.is_packed)
        if self.fields:
            first, size = FIELDS[self.fields[0]]
            if self.unused != "PRESERVE":
                part = signed(code, size) if self.unused == "SEXT" else code % 2**size
                code, first, size = part << first, 0, 32
        elif bits_of(kind) << form.is_packed == 16 and (
            mode.is_rdna or KEEPS_UPPER_HALF.match(self.name)
        ):
            first, size = 16 * self.high_result, 16
        return pair & ~(2**size - 1 << first) | code % 2**size << first, int(flag)

    def lanes(self, threads):
        return lanes_for(self.form.sources, self.form.is_packed, threads)


@functools.cache
def expected(use, mode, always_scales, threads):
    return [use.after(mode, always_scales, lane) for lane in use.lanes(threads)]


def existing(chip, uses):
    return [
        use
        for use, exists in zip(
            uses, kernels.exist(chip, [use.text(chip) for use in uses]), strict=True
        )
        if exists
    ]


def is_near(use, found, wanted):
    """An approximation may be its bound away from the right number, but special cases are exact."""
    form = FLOATS.get(use.form.results[0])
    if not use.form.ulps or found[1] != wanted[1]:
        return False
    first = 16 * use.high_result if not use.fields else FIELDS[use.fields[0]][0]
    return (
        0 < (wanted[0] >> first) % form.sign < form.infinity
        and abs(found[0] - wanted[0]) <= use.form.ulps << first
    )


def check(chip, uses, threads=128, **settings):
    """Runs those of the uses that the chip has, and gives their number."""
    mode, uses = Mode(chip in RDNA, **settings), existing(chip, uses)
    before = np.array([use.lanes(threads) for use in uses], np.uint32)
    after = kernels.run(chip, [use.text(chip) for use in uses], before, mode)
    assert (after[..., :RESULT] == before[..., :RESULT]).all()
    wrong = []
    for use, lanes in zip(uses, after.tolist(), strict=True):
        results = expected(use, mode, bool(use.omod) and chip == "gfx1201", threads)
        for given, lane, wanted in zip(use.lanes(threads), lanes, results, strict=True):
            found = lane[RESULT + 1] << 32 | lane[RESULT], lane[FLAG]
            if found != wanted and not is_near(use, found, wanted):
                words = " ".join(f"{word:x}" for word in given)
                outcome = "{:x} {}, not {:x} {}".format(*found, *wanted)
                wrong.append(f"{use.text(chip)} on {words}: {outcome}")
                break
    assert not wrong, "\n".join(wrong)
    return len(uses)
