"""v_dot*, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from amdgpu.driver import CDNA, CHIPS, needs_llvm
from amdgpu.matrix.registers import Kernels, codes_of, pack, unpack, values_of, width_of

pytestmark = needs_llvm


def integers(words, width, is_signed):
    fields = unpack(words[:, None], width).astype(np.int64)
    return fields - (fields >> width - 1 << width) * is_signed


@pytest.mark.parametrize("chip", CHIPS)
def test_integers(chip):
    forms = {}  # their widths, and whether a, b and the sum are signed
    for width in (16, 8, 4) if chip in CDNA else (8, 4):
        start, operands = f"v_dot{32 // width}", "v8, v9, v10, v8"
        forms[f"{start}_u32_u{width} {operands}"] = width, 0, 0, 0
        if chip in CDNA:
            forms[f"{start}_i32_i{width} {operands}"] = width, 1, 1, 1
            forms[f"{start}c_i32_i{width} v8, v9, v10"] = width, 1, 1, 1
        for a, b in () if chip in CDNA else ((0, 0), (0, 1), (1, 0), (1, 1)):
            forms[f"{start}_i32_iu{width} {operands} neg_lo:[{a},{b},0]"] = width, a, b, 1
    forms |= {f"{body} clamp": form for body, form in forms.items() if "c_" not in body}
    random = np.random.default_rng(0)
    words = random.integers(0, 2**32, (256, 3), np.uint32)
    words[:128, 0] = random.choice([0, 2**31], 128) + random.integers(-50, 50, 128)
    kernels = Kernels(forms, chip, 4)
    for body, (width, a, b, is_signed) in forms.items():
        products = integers(words[:, 1], width, a) * integers(words[:, 2], width, b)
        sums = integers(words[:, 0], 32, is_signed)[:, 0] + products.sum(1)
        if "clamp" in body:
            sums = np.clip(sums, -(2**31) * is_signed, 2 ** (32 - is_signed) - 1)
        assert_array_equal(kernels.run(body, {8: words})[:, 0], sums % 2**32, body)


def float_forms(chip):
    """The types of the sum, a and b, and what becomes of them."""
    forms = {}
    for name in ["f16"] + ["bf16"] * (chip not in ("gfx90a", "gfx942")):
        types = ("f32", name, name)
        dot = f"v_dot2_f32_{name} v8, v9, v10, v8"
        forms[dot] = *types, lambda c, a, b: c + np.vecdot(a, b)
        forms[f"{dot} neg_lo:[1,1,0]"] = forms[dot]
        if chip != "gfx1100":
            forms[f"{dot} neg_hi:[0,1,0]"] = *types, lambda c, a, b: c + np.vecdot(a, b * [1, -1])
        if chip in CDNA:
            forms[f"v_dot2c_f32_{name} v8, v9, v10"] = forms[dot]
        else:
            forms[f"v_dual_dot2acc_f32_{name} v8, v9, v10 :: v_dual_mov_b32 v11, 0"] = forms[dot]
            forms[f"v_dot2_{name}_{name} v8.l, v9, v10, v8.l"] = name, *forms[dot][1:]
    if chip in ("gfx90a", "gfx1100"):
        swapped = "v_dot2_f32_f16 v8, v9, v10, 2.0 op_sel:[1,0,0] op_sel_hi:[0,1,1]"
        forms[swapped] = "f32", "f16", "f16", lambda c, a, b: 2 + np.vecdot(a[:, ::-1], b)
    if chip == "gfx1100":
        forms["v_dot2acc_f32_f16 v8, 2.0, v10"] = (
            "f32",
            "f16",
            "f16",
            lambda c, a, b: c + 2 * b.sum(1),
        )
    for x, y in [(x, y) for x in ("fp8", "bf8") for y in ("fp8", "bf8")] * (chip == "gfx1201"):
        body = f"v_dot4_f32_{x}_{y} v8, v9, v10, v8 neg_lo:[0,0,1] neg_hi:[0,0,1]"
        forms[body] = "f32", x, y, lambda c, a, b: np.vecdot(a, b) - abs(c)
    return forms


def run(kernels, chip, body, types, operands):
    pairs = enumerate(zip(operands, types, strict=True))
    given = {8 + i: pack(codes_of(x, name, chip), width_of(name)) for i, (x, name) in pairs}
    codes = unpack(kernels.run(body, given)[:, :1], width_of(types[0]))[:, 0]
    return values_of(codes, types[0], chip)


@pytest.mark.parametrize("chip", CHIPS)
def test_floats(chip):
    forms = float_forms(chip)
    kernels = Kernels(forms, chip, 4)
    random = np.random.default_rng(0)
    least = 0 if chip == "gfx1100" else -7  # RDNA3 is exact only if no term is negative
    for body, (*types, model) in forms.items():
        a, b = random.integers(least, 8, (2, 64, 32 // width_of(types[1]))) / 2
        c = random.integers(least, 8, (64, 1)) / 4
        assert_array_equal(run(kernels, chip, body, types, (c, a, b)), model(c[:, 0], a, b), body)


@pytest.mark.parametrize(
    ("chip", "a", "b", "expected"),
    [
        ("gfx90a", [2**-20, 0], [1, 0], 0),
        ("gfx1201", [2**-20, 0], [1, 0], 2**-20),
        ("gfx1100", [1, -1], [1, 1], -(2**-24)),
        ("gfx1201", [1, -1], [1, 1], 0),
        ("gfx1201", [1, -(2**-15)], [1, 2**-15], 1 - 2**-24),
    ],
)
def test_each_chip_adds_in_its_own_way(chip, a, b, expected):
    body = "v_dot2_f32_f16 v8, v9, v10, v8"
    got = run(Kernels([body], chip, 4), chip, body, ("f32", "f16", "f16"), ([[0]], [a], [b]))
    assert got == expected
