"""Each vector instruction and modifier, against a model in exact arithmetic."""

import random
import re
import struct

import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, needs_llvm
from amdgpu.vector.exact import DOWN, FLOATS, NEAREST, UP, ZERO
from amdgpu.vector.forms import FORMS
from amdgpu.vector.kernels import llvm_mc, opcode_of
from amdgpu.vector.uses import FIELDS, OMODS, Use, check, existing

pytestmark = needs_llvm

ALL = [Use(name) for name in FORMS]
# Comparisons differ only in their relation, so a few stand for the rest.
DISTINCT = [name for name in FORMS if not re.match("v_cmp_(?!lt|nge|class)", name)]
ON_FLOATS = [
    name
    for name in DISTINCT
    if any(kind in FLOATS for kind in FORMS[name].results + FORMS[name].sources)
]

TESTED_ELSEWHERE = re.compile(
    r"v_(cmpx_|accvgpr_|movrel|swap|pk_mov|readlane|readfirstlane|writelane|mbcnt|permlane"
    r"|div_scale|div_fmas|fma_mix|bitop3|mqsad_u32|s_|nop|pipeflush"
    r"|dot|mfma|smfmac|wmma|swmmac|cvt_.*(fp|bf)[468]|cvt_scalef32)"
)
# The first four are for graphics, and the last is for exceptions.
NOT_MODELLED = {
    "v_exp_legacy_f32",
    "v_log_legacy_f32",
    "v_screen_partition_4se_b32",
    "v_mullit_f32",
    "v_clrexcp",
}


def opcodes_of(chip):
    """What LLVM makes of every opcode's number, in the encodings VOP1, VOP2, VOP3 and VOP3P."""
    sources = [258, 258 | 260 << 9, 258 | 260 << 9 | 264 << 18, 258 | 4 << 9 | 4 << 18]
    vop3, vop3p = (0xD4000008, 0xCC004008) if chip in RDNA else (0xD0000008, 0xD3804008)
    words = [(0x7E100102 | op << 9,) for op in range(128)]
    words += [(0x00100902 | op << 25, 0xBF800000) for op in range(62)]
    words += [(vop3 | op << 16, each) for op in range(896) for each in sources]
    words += [(vop3p | op << 16, each | 3 << 27) for op in range(128) for each in sources[1:3]]
    lines = [str(list(struct.pack(f"<{len(each)}I", *each))) for each in words]
    return set(
        map(opcode_of, re.findall(r"^\s*(v_\w+)", llvm_mc(chip, lines, "-disassemble"), re.M))
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_every_instruction_on_edge_and_random_operands(chip):
    assert check(chip, ALL, threads=320) > 290
    untested = opcodes_of(chip) - {use.name for use in existing(chip, ALL)} - NOT_MODELLED
    assert [name for name in untested if not TESTED_ELSEWHERE.match(name)] == []


@pytest.mark.parametrize(
    ("chip", "settings"),
    [
        ("gfx90a", {"roundings": (UP, ZERO), "denormals": (0, 3)}),
        ("gfx942", {"roundings": (DOWN, UP), "denormals": (3, 0)}),
        ("gfx950", {"denormals": (1, 2), "fp16_ovfl": True}),
        ("gfx950", {"denormals": (2, 1), "ieee": False}),
        ("gfx1100", {"roundings": (ZERO, DOWN), "ieee": False}),
        ("gfx1201", {"roundings": (NEAREST, UP), "denormals": (0, 0), "fp16_ovfl": True}),
    ],
)
def test_mode_register(chip, settings):
    assert check(chip, [Use(name) for name in ON_FLOATS], threads=320, **settings) > 130


def drawn(names, times, **choices):
    """Each choice is a function of a generator."""
    generator = random.Random(0)
    return [
        Use(name, **{key: draw(generator) for key, draw in choices.items()})
        for name in names
        for _ in range(times)
    ]


def three_of(*options):
    return lambda generator: tuple(generator.choices(options, k=3))


def one_of(*options):
    return lambda generator: generator.choice(options)


@pytest.mark.parametrize("chip", ["gfx950", "gfx1100"])
def test_neg_and_abs(chip):
    names = [
        *(name for name in ON_FLOATS if not FORMS[name].is_packed),
        "v_cndmask_b32",
        "v_cndmask_b16",
        "v_cmp_class_f16",
        "v_cmp_class_f32",
        "v_cmp_class_f64",
    ]
    assert check(chip, drawn(names, 1, signs=three_of("-{}", "|{}|", "-|{}|"))) > 100
    assert (
        check(
            chip,
            [
                Use(name, signs=("-{}", "{}", "{}"))
                for name in names
                if "ldexp" in name or "class" in name
            ],
        )
        == 6
    )


@pytest.mark.parametrize(("chip", "settings"), [("gfx950", {}), ("gfx1100", {"dx10_clamp": False})])
def test_clamp(chip, settings):
    names = [
        name
        for name in DISTINCT
        if not re.search("align|qsad|cvt_pk_f16|cvt_pk_?rtz|pack|cvt_pk_bf16|cvt_f32_bf16", name)
    ]
    assert check(chip, [Use(name, clamp=True) for name in names], **settings) > 150


@pytest.mark.parametrize(
    ("chip", "settings"),
    [
        ("gfx942", {"ieee": False, "denormals": (0, 0)}),
        ("gfx942", {"denormals": (0, 0)}),
        ("gfx1100", {"ieee": False}),
        ("gfx1201", {"roundings": (UP, ZERO)}),
    ],
)
def test_omod(chip, settings):
    names = [f"v_{name}_{kind}" for name in ("add", "mul", "fma", "ldexp") for kind in FLOATS]
    uses = [
        Use(name, omod=omod, clamp=clamp)
        for name in names
        for omod in OMODS
        if omod
        for clamp in (False, True)
    ]
    assert check(chip, uses, **settings) >= 66


@pytest.mark.parametrize("chip", ["gfx950", *RDNA])
def test_halves(chip):
    names = [
        name
        for name in DISTINCT
        if "16" in name and not FORMS[name].is_packed and "legacy" not in name
    ]
    uses = drawn([*names, "v_alignbit_b32"], 2, high=three_of(0, 1), high_result=one_of(0, 1))
    assert check(chip, uses) > 40


@pytest.mark.parametrize("chip", ["gfx950", "gfx1201"])
def test_packed_operands(chip):
    names = [name for name in FORMS if FORMS[name].is_packed and "mac" not in name]
    halves = {"high": three_of(0, 1), "high_for_upper": three_of(0, 1)}
    signs = {"negated": lambda generator: (three_of(0, 1)(generator), three_of(0, 1)(generator))}
    uses = drawn(names, 2, **halves) + drawn(
        [name for name in names if name in ON_FLOATS], 2, **halves, **signs
    )
    assert check(chip, uses) > 50


@pytest.mark.parametrize("chip", CDNA[2:])
def test_sdwa(chip):
    choices = {"fields": three_of(*FIELDS), "unused": one_of("PAD", "SEXT", "PRESERVE")}
    names = [name for name in DISTINCT if not FORMS[name].ulps and not FORMS[name].is_packed]
    uses = drawn(names, 1, **choices, signs=three_of("{}", "sext({})"))
    uses += drawn(names, 1, **choices, signs=three_of("{}", "-{}", "|{}|"))
    assert check(chip, uses) > 100
