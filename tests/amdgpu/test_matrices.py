"""MFMA, SMFMAC, WMMA and SWMMAC against NumPy. The arithmetic of each unit has tests of its own."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from amdgpu.driver import CDNA, CHIPS, RDNA, needs_llvm
from amdgpu.matrix import forms
from amdgpu.matrix.product import EXTRA, REGISTERS, SUMS, A, B, Product
from amdgpu.matrix.registers import SATURATE, Kernels, pack

pytestmark = needs_llvm


def product_of(chip, opcode, **more):
    known = forms.of_cdna(chip) if chip in CDNA else forms.of_rdna(chip)
    return Product(chip, next(form for form in known if opcode in form.opcode), **more)


def check(chip, trials, **descriptor):
    """A trial is a product, a body, the expected result and perhaps more registers."""
    kernels = Kernels([trial[1] for trial in trials], chip, REGISTERS, **descriptor)
    for product, body, expected, *more in trials:
        words = kernels.run(body, product.registers() | dict(*more))
        assert_array_equal(product.result(words), expected, body)


def outcome_of(product, body):
    return Kernels([body], product.chip, REGISTERS).attempt(body, product.registers())[0]


@pytest.mark.parametrize("chip", CHIPS)
def test_every_form(chip):
    known = forms.of_cdna(chip) if chip in CDNA else forms.of_rdna(chip)
    products = [Product(chip, form) for form in known]
    check(chip, [(p, p.text(), p.expected()) for p in products])


def test_blocks_of_a_are_broadcast():
    trials = []
    for opcode, cbsz, abid in [
        ("32x32x1_2b", 1, 1),
        ("16x16x4_4b_f16", 1, 0),
        ("16x16x4_4b_i8", 2, 3),
        ("4x4x4_16b_bf16", 2, 1),
        ("4x4x4_16b_f16", 4, 13),
    ]:
        p = product_of("gfx942", opcode)
        taken = (np.arange(p.form.blocks) >> cbsz << cbsz) + abid
        trials.append((p, p.text(f"cbsz:{cbsz} abid:{abid}"), p.a[taken] @ p.b.mT + p.c))
    check("gfx942", trials)
    p = product_of("gfx942", "16x16x16_f16")
    assert outcome_of(p, p.text("cbsz:1")).kinds == ["not-modelled"]


def test_lanes_of_b_are_permuted():
    p = product_of("gfx90a", "16x16x4f16")  # each quarter of the wave has a block
    quarters = ["0101", "2323", "1230", "0000", "1111", "2222", "3333"]
    taken = {blgp + 1: list(map(int, order)) for blgp, order in enumerate(quarters)}
    check("gfx90a", [(p, p.text(f"blgp:{n}"), p.a @ p.b[taken[n]].mT + p.c) for n in taken])


def test_f64_operands_are_negated():
    p = product_of("gfx942", "16x16x4_f64")
    dot = p.a @ p.b.mT
    wanted = {"1,0,0": p.c - dot, "0,1,1": -p.c - dot, "1,1,1": dot - p.c}
    check("gfx942", [(p, p.text(f"neg:[{neg}]"), d) for neg, d in wanted.items()])


@pytest.mark.parametrize("chip", ["gfx942", *RDNA])
def test_a_constant_is_added_to_every_sum(chip):
    opcodes = ["f64_16", "f32_32x32x8"] if chip in CDNA else ["f32_16", "a_f16_16", "bf16_16"]
    products = [product_of(chip, opcode) for opcode in [*opcodes, "i32_16"]]
    texts = [p.text(third="4" if p.form.sums == "i32" else "4.0") for p in products]
    check(chip, [(p, text, p.a @ p.b.mT + 4) for p, text in zip(products, texts, strict=True)])


def test_accumulation_registers_serve_as_any_operand():
    p = product_of("gfx90a", "16x16x16f16")
    lines = [f"v_accvgpr_write_b32 a{i}, v{i}" for i in (8, 9, 10, 11, A, A + 1, B, B + 1)]
    lines += [p.text().replace("v[", "a[").replace("a[8:11]", "a[0:3]", 1)]
    lines += [f"v_accvgpr_read_b32 v{SUMS + i}, a{i}" for i in range(4)]
    check("gfx90a", [(p, "\n".join(lines), p.expected())])


@pytest.mark.parametrize("chip", ["gfx942", *RDNA])
def test_exec_is_ignored(chip):
    p = product_of(chip, "f32_16x16x16_f16")
    move = "s_mov_b64 exec" if chip in CDNA else "s_mov_b32 exec_lo"
    check(chip, [(p, f"{move}, 5\n{p.text()}\n{move}, -1", p.expected())])


def test_each_32_elements_have_a_scale():
    random = np.random.default_rng(0)
    trials = []
    for i, form in enumerate(forms.of_f8f6f4("mfma_scale")):
        p = Product("gfx950", form)
        scales = random.integers(125, 130, (2, 64, 4))
        bytes_used = (i % 4, i // 4 % 4)
        scales[0, 3, bytes_used[0]] = 255
        scales[1, 40, bytes_used[1]] = 255
        factors = []
        for scale, byte in zip(scales, bytes_used, strict=True):
            by_line = scale[:, byte].reshape(-1, form.lines).T.repeat(32, 1)
            factors.append(np.where(by_line == 255, np.nan, 2.0 ** (by_line - 127)))
        low, high = ([byte >> bit & 1 for byte in bytes_used] + [0] for bit in (0, 1))
        text = p.text(f", v{EXTRA}, v{EXTRA + 1} op_sel:{low} op_sel_hi:{high}")
        given = {EXTRA: pack(scales[0], 8), EXTRA + 1: pack(scales[1], 8)}
        trials.append((p, text, (p.a * factors[0]) @ (p.b * factors[1]).mT + p.c, given))
    check("gfx950", trials)


@pytest.mark.parametrize(
    ("chip", "opcode", "modifiers", "index_set"),
    [
        ("gfx942", "smfmac_f32_16x16x32_f16", "abid:3", 3),
        ("gfx942", "smfmac_f32_16x16x32_f16", "cbsz:1 abid:3", 0),
        ("gfx942", "smfmac_i32_32x32x32", "abid:1", 1),
        ("gfx950", "smfmac_f32_32x32x32_bf16", "abid:1", 1),
        ("gfx950", "smfmac_i32_16x16x128", "abid:1", 0),
        ("gfx1201", "swmmac_f32_16x16x32_f16", "index_key:1", 1),
        ("gfx1201", "swmmac_f32_16x16x32_fp8", "index_key:1", 1),
    ],
)
def test_a_set_of_indices_is_chosen(chip, opcode, modifiers, index_set):
    p = product_of(chip, opcode, index_set=index_set)
    check(chip, [(p, p.text(modifiers), p.expected())])


def test_a_sparse_row_skips_what_it_has_no_element_for():
    p = product_of("gfx942", "smfmac_f32_16x16x32_f16")
    p.indices[..., :2] = 0, 1
    expected = p.expected()
    p.b[..., 2] = np.nan
    check("gfx942", [(p, p.text(), expected)])
    p.indices[..., 1], p.a[..., :2] = 0, 1
    assert "two elements in one place" in outcome_of(p, p.text()).evidence


def test_the_signs_of_wmma():
    p = product_of("gfx1201", "f32_16x16x16_f16")
    even = np.arange(16) % 2 == 0
    q = product_of("gfx1201", "16x16x16_iu8")
    trials = [
        (p, p.text("neg_lo:[1,0,0]"), np.where(even, -p.a, p.a) @ p.b.mT + p.c),
        (p, p.text("neg_hi:[0,1,1]"), p.a @ np.where(even, p.b, -p.b).mT + abs(p.c)),
        (p, p.text("neg_lo:[0,0,1] neg_hi:[0,0,1]"), p.a @ p.b.mT - abs(p.c)),
        (q, q.text("neg_lo:[0,1,0]"), q.a % 256 @ q.b.mT + q.c),
        (q, q.text("neg_lo:[1,0,0]"), q.a @ (q.b % 256).mT + q.c),
    ]
    check("gfx1201", trials)


def test_rdna3_keeps_16_bit_sums_in_either_half():
    p = product_of("gfx1100", "bf16_16x16x16")
    p.half = 1
    check("gfx1100", [(p, p.text("op_sel:[0,0,1]"), p.expected())])


def test_16_bit_sums_are_narrowed_after_each_block():
    trials = []
    # Each block of 4 adds three quarters of an ulp. f16 rounds to nearest, and bf16 truncates.
    for opcode, start, end in (("a_f16_16x16x16", 2048, 2056), ("bf16_16x16x16", 256, 256)):
        p = product_of("gfx1201", opcode)
        p.a[:], p.b[:], p.c[:] = 0.375, 1, start
        trials.append((p, p.text(), end))
    check("gfx1201", trials)


def test_rdna3_needs_the_same_operands_in_both_halves():
    p = product_of("gfx1100", "f32_16x16x16_f16")
    outcome = outcome_of(p, f"v_mov_b32 v{B + 7}, v0\n{p.text()}")
    assert outcome.kinds == ["not-modelled"]
    assert "differ between the halves" in outcome.evidence


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_integer_sums_wrap_unless_they_are_clamped(chip):
    p = product_of(chip, "i32_16x16x32" if chip in CDNA else "iu8")
    p.a, p.b, p.c[:] = abs(p.a), abs(p.b), 2**31 - 60
    clamped = SATURATE + p.text() if chip in CDNA else p.text("neg_lo:[1,1,0] clamp")
    wrapped = p.expected().astype(np.int64).astype(np.int32)
    check(chip, [(p, p.text(), wrapped), (p, clamped, np.minimum(p.expected(), 2**31 - 1))])
    p.a[..., 0] = -4
    assert outcome_of(p, clamped).kinds == ["not-modelled"]


def test_fp16_ovfl_keeps_a_sum_of_cdna3_finite():
    p = product_of("gfx942", "16x16x16_bf16")
    p.a[:], p.b[:] = 2.0**100, -(2.0**100)
    largest = np.finfo(np.float32).max
    check("gfx942", [(p, p.text(), -np.inf), (p, SATURATE + p.text(), -largest)])


@pytest.mark.parametrize(
    ("chip", "opcode", "mode", "a", "b", "each"),
    [
        ("gfx90a", "16x16x16f16", 3, 2.0**-20, 1, 0),
        ("gfx942", "16x16x16_f16", 3, 2.0**-20, 1, 2.0**-20),
        ("gfx1100", "f32_16x16x16_bf16", 3, 2.0**-130, 2.0**100, 0),
        ("gfx1201", "f32_16x16x16_bf16", 3, 2.0**-130, 2.0**100, 2.0**-30),
        ("gfx942", "16x16x4_f32", 3, 2.0**-130, 2.0**100, 2.0**-30),
        ("gfx942", "16x16x4_f32", 0, 2.0**-130, 2.0**100, 0),
        ("gfx942", "16x16x8_xf32", 3, 1 + 2.0**-10 + 3 * 2.0**-12, 1, 1 + 2.0**-10),
    ],
)
def test_what_a_unit_drops_of_its_operands(chip, opcode, mode, a, b, each):
    p = product_of(chip, opcode)
    p.a[:], p.b[:], p.c[:] = a, b, 0
    check(chip, [(p, p.text(), each * p.form.depth)], float_denorm_mode_32=mode)


@pytest.mark.parametrize(
    ("register", "lane", "spoilt"),
    [(A + 1, 32 + 6, 31), (B, 16 + 5, 53), (SUMS + 3, 50, 50)],
)
def test_an_undefined_element_spoils_only_its_own_sums(register, lane, spoilt):
    """Lane 38 has a part of row 6, which is in the third register of lanes 16 to 31."""
    p = product_of("gfx942", "16x16x16_f16")

    def within(mask, *lines):
        halves = (f"s_mov_b32 exec_lo, {mask % 2**32}", f"s_mov_b32 exec_hi, {mask >> 32}")
        return [*halves, *lines, "s_mov_b64 exec, -1"]

    start = [*within(1 << lane, f"v_mov_b32 v{register}, v200"), p.text()]
    words = {A + 1: [2], B: range(4), SUMS + 3: [3]}[register]
    lanes = {A + 1: 0xFFFF << 16, B: 0x0001000100010001 << 5, SUMS + 3: 1 << 50}[register]
    clear = [f"v_mov_b32 v{SUMS + i}, 0" for i in words]
    masked = "\n".join(start + within(lanes, *clear))
    assert outcome_of(p, masked).kinds == []
    one_left = "\n".join(start + within(lanes & ~(1 << spoilt), *clear))
    assert outcome_of(p, one_left).kinds == ["undefined-value"]


def test_an_operand_must_have_been_waited_for():
    p = product_of("gfx942", "16x16x16_f16")
    body = f"global_load_dword v{B + 1}, v1, s[8:9]\n{{}}\n{p.text()}\ns_waitcnt vmcnt(0)"
    assert outcome_of(p, body.format("s_waitcnt vmcnt(0)")).kinds == []
    assert f"v{B + 1}" in outcome_of(p, body.format("")).evidence
