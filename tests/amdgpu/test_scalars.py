"""The scalar ALU, against the manuals' definitions in Python's integers."""

import itertools
import operator
import random

import numpy as np
import pytest

from amdgpu.driver import CDNA, assemble, needs_llvm

pytestmark = needs_llvm

EDGES = [0, 1, 31, 32, 63, 0x80004, 0x200000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 1 << 63, -1]
VALUES = [value % 2**64 for value in EDGES] + [random.Random(i).getrandbits(64) for i in range(5)]
TRIPLES = list(itertools.product(VALUES, VALUES, [0, 1]))
NOT_ZERO = "whether the result is not zero"


def signed(value, bits=32):
    value %= 2**bits
    return value - (value >> (bits - 1) << bits)


def overflowing(exact):
    return exact, exact != signed(exact)


def carrying(exact):
    return exact, not 0 <= exact < 2**32


def field(value, control, bits, is_signed):
    width = min(control >> 16 & 127, bits)
    part = (signed(value, bits) if is_signed else value) >> control % bits & 2**width - 1
    return signed(part, width) if is_signed and width else part


def digits(value, bits):
    return format(value, f"0{bits}b")


# Each is (names, the widths of the result and the sources, the formula on a, b and SCC, new SCC).
def forms():
    yield "s_add_u32", (32, 32, 32), lambda a, b, c: carrying(a + b), None
    yield "s_addc_u32", (32, 32, 32), lambda a, b, c: carrying(a + b + c), None
    yield "s_sub_u32", (32, 32, 32), lambda a, b, c: carrying(a - b), None
    yield "s_subb_u32", (32, 32, 32), lambda a, b, c: carrying(a - b - c), None
    yield "s_add_i32", (32, 32, 32), lambda a, b, c: overflowing(signed(a) + signed(b)), None
    yield "s_sub_i32", (32, 32, 32), lambda a, b, c: overflowing(signed(a) - signed(b)), None
    yield "s_lshl3_add_u32", (32, 32, 32), lambda a, b, c: carrying(8 * a + b), None
    yield "s_mul_i32", (32, 32, 32), lambda a, b, c: (a * b, c), None
    yield "s_mul_hi_u32", (32, 32, 32), lambda a, b, c: (a * b >> 32, c), None
    yield "s_mul_hi_i32", (32, 32, 32), lambda a, b, c: (signed(a) * signed(b) >> 32, c), None
    yield "s_min_u32", (32, 32, 32), lambda a, b, c: (min(a, b), a < b), None
    yield (
        "s_max_i32",
        (32, 32, 32),
        lambda a, b, c: (max(a, b, key=signed), signed(a) >= signed(b)),
        None,
    )
    yield "s_absdiff_i32", (32, 32, 32), lambda a, b, c: abs(signed(a - b)), NOT_ZERO
    yield "s_abs_i32", (32, 32), lambda a, b, c: abs(signed(a)), NOT_ZERO
    yield "s_sext_i32_i8", (32, 32), lambda a, b, c: (signed(a, 8), c), None
    yield "s_sext_i32_i16", (32, 32), lambda a, b, c: (signed(a, 16), c), None
    yield "s_pack_lh_b32_b16", (32, 32, 32), lambda a, b, c: (a % 2**16 + (b >> 16 << 16), c), None
    yield "s_pack_hh_b32_b16", (32, 32, 32), lambda a, b, c: ((a >> 16) + (b >> 16 << 16), c), None
    yield "s_bitreplicate_b64_b32", (64, 32), lambda a, b, c: (3 * int(digits(a, 32), 4), c), None
    for name in ["eq", "gt", "ge", "lt", "le"]:
        holds = getattr(operator, name)
        yield f"s_cmp_{name}_u32", (0, 32, 32), lambda a, b, c, f=holds: (0, f(a, b)), None
        yield (
            f"s_cmp_{name}_i32",
            (0, 32, 32),
            lambda a, b, c, f=holds: (0, f(signed(a), signed(b))),
            None,
        )
    yield "s_cmp_lg_u64", (0, 64, 64), lambda a, b, c: (0, a != b), None
    yield from forms_of_width(32)
    yield from forms_of_width(64)


def forms_of_width(n):
    yield f"s_cselect_b{n}", (n, n, n), lambda a, b, c: (a if c else b, c), None
    yield f"s_andn2_b{n}", (n, n, n), lambda a, b, c: a & ~b, NOT_ZERO
    yield f"s_orn2_b{n}", (n, n, n), lambda a, b, c: a | ~b, NOT_ZERO
    yield f"s_nand_b{n}", (n, n, n), lambda a, b, c: ~(a & b), NOT_ZERO
    yield f"s_nor_b{n}", (n, n, n), lambda a, b, c: ~(a | b), NOT_ZERO
    yield f"s_xnor_b{n}", (n, n, n), lambda a, b, c: ~(a ^ b), NOT_ZERO
    yield f"s_not_b{n}", (n, n), lambda a, b, c: ~a, NOT_ZERO
    yield f"s_lshl_b{n}", (n, n, 32), lambda a, b, c: a << b % n, NOT_ZERO
    yield f"s_lshr_b{n}", (n, n, 32), lambda a, b, c: a >> b % n, NOT_ZERO
    yield f"s_ashr_i{n}", (n, n, 32), lambda a, b, c: signed(a, n) >> b % n, NOT_ZERO
    yield f"s_bfe_u{n}", (n, n, 32), lambda a, b, c: field(a, b, n, False), NOT_ZERO
    yield f"s_bfe_i{n}", (n, n, 32), lambda a, b, c: field(a, b, n, True), NOT_ZERO
    yield f"s_bfm_b{n}", (n, 32, 32), lambda a, b, c: (2 ** (a % n) - 1 << b % n, c), None
    yield f"s_brev_b{n}", (n, n), lambda a, b, c: (int(digits(a, n)[::-1], 2), c), None
    yield f"s_bcnt0_i32_b{n}", (32, n), lambda a, b, c: digits(a, n).count("0"), NOT_ZERO
    yield f"s_bcnt1_i32_b{n}", (32, n), lambda a, b, c: digits(a, n).count("1"), NOT_ZERO
    yield f"s_ff1_i32_b{n}", (32, n), lambda a, b, c: (digits(a, n)[::-1].find("1"), c), None
    yield f"s_flbit_i32_b{n}", (32, n), lambda a, b, c: (digits(a, n).find("1"), c), None
    signs = "s_flbit_i32" if n == 32 else "s_flbit_i32_i64"
    yield signs, (32, n), lambda a, b, c: (digits(a, n).find(str(1 - (a >> n - 1))), c), None
    yield f"s_bitcmp0_b{n}", (0, n, 32), lambda a, b, c: (0, not a >> b % n & 1), None
    yield f"s_bitcmp1_b{n}", (0, n, 32), lambda a, b, c: (0, a >> b % n & 1), None


def each_block(instruction, chip):
    """A block's operands are s[20:21], s[22:23] and SCC. It stores s[24:25] and SCC."""
    wait = "s_wait_idle" if chip == "gfx1201" else "s_waitcnt lgkmcnt(0)"
    return f"""
        s_mul_i32 s2, s2, 24
        s_add_u32 s8, s8, s2
        s_addc_u32 s9, s9, 0
        s_load_dwordx4 s[20:23], s[8:9], 0
        s_load_dword s26, s[8:9], 16
        {wait}
        s_mov_b64 s[24:25], 0
        s_cmp_lg_u32 s26, 0
        {instruction}
        s_cselect_b32 s26, 1, 0
        v_mov_b32 v1, s24
        v_mov_b32 v2, s25
        v_mov_b32 v3, s26
        global_store_dword v0, v1, s[8:9]
        global_store_dword v0, v2, s[8:9] offset:4
        global_store_dword v0, v3, s[8:9] offset:16"""


def results(code, triples, kernel="k"):
    data = np.array(triples, np.uint64)
    code.launch(data, kernel=kernel, grid=len(triples))
    return [(int(value), int(scc)) for value, _, scc in data]


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100", "gfx1201"])
def test_each_instruction_on_edges(chip):
    """LLVM's assembler takes CDNA's names on RDNA, and its disassembler gives the chip's own."""

    def text(name, widths):
        places = zip([24, 20, 22], widths, strict=False)
        operands = [f"s{at}" if bits == 32 else f"s[{at}:{at + 1}]" for at, bits in places if bits]
        return each_block(f"{name} {', '.join(operands)}", chip)

    code = assemble({f"k_{name}": text(name, widths) for name, widths, *_ in forms()}, chip)
    for name, widths, formula, scc in forms():
        wanted = []
        for a, b, c in TRIPLES:
            made = formula(a % 2 ** widths[1], b % 2 ** widths[-1], c)
            value, flag = (made, made % 2 ** widths[0] != 0) if scc == NOT_ZERO else made
            wanted.append((value % 2 ** widths[0], int(flag)))
        assert results(code, TRIPLES, f"k_{name}") == wanted, name


def f32(value):
    return int(np.float32(value).view(np.uint32))


KNOWN = [
    ("gfx942", "s_movk_i32 s24, 0x8000", (0, 0, 0), (0xFFFF8000, 0)),
    ("gfx942", "s_cmpk_lt_u32 s20, 0x8000", (0x9000, 0, 1), (0, 0)),
    ("gfx942", "s_cmpk_lt_i32 s20, 0x8000", (5, 0, 1), (0, 0)),
    ("gfx942", "s_mov_b32 s24, s20\ns_addk_i32 s24, 0xffff", (1 << 31, 0, 0), (2**31 - 1, 1)),
    ("gfx942", "s_mov_b32 s24, s20\ns_mulk_i32 s24, 0xfffe", (3, 0, 0), (2**32 - 6, 0)),
    ("gfx942", "s_mov_b64 s[24:25], -16", (0, 0, 0), (2**64 - 16, 0)),
    ("gfx942", "s_mov_b64 s[24:25], 0xffffffef", (0, 0, 0), (0xFFFFFFEF, 0)),
    ("gfx942", "s_mov_b64 s[24:25], -2.0", (0, 0, 0), (0xC << 60, 0)),
    ("gfx942", "s_andn2_b32 s24, s20, -2.0", (2**32 - 1, 0, 0), (2**30 - 1, 1)),
    ("gfx942", "s_bitset1_b64 s[24:25], s20", (97, 0, 0), (1 << 33, 0)),
    ("gfx942", "s_cmov_b64 s[24:25], s[20:21]", (7, 0, 0), (0, 0)),
    ("gfx942", "s_wqm_b64 s[24:25], s[20:21]", (0x2010, 0, 0), (0xF0F0, 1)),
    ("gfx942", "s_mov_b32 m0, 2\ns_movrels_b32 s24, s20", (1, 9, 0), (9, 0)),
    ("gfx942", "s_and_saveexec_b64 s[24:25], s[20:21]\ns_mov_b64 exec, 1", (2, 0, 1), (1, 0)),
    (
        "gfx942",
        "s_andn2_saveexec_b64 s[26:27], s[20:21]\ns_mov_b64 s[24:25], exec\ns_mov_b64 exec, 1",
        (7, 0, 0),
        (6, 1),
    ),
    (
        "gfx942",
        "s_setreg_b32 hwreg(HW_REG_MODE, 2, 2), s20\ns_getreg_b32 s24, hwreg(HW_REG_MODE, 0, 8)",
        (7, 0, 0),
        (0xFC, 0),
    ),
    (
        "gfx1100",
        "s_round_mode 6\ns_denorm_mode 9\ns_getreg_b32 s24, hwreg(HW_REG_MODE, 0, 8)",
        (0, 0, 0),
        (0x96, 0),
    ),
    ("gfx1201", "s_add_nc_u64 s[24:25], s[20:21], -1", (2**32, 0, 0), (2**32 - 1, 0)),
    (
        "gfx1201",
        "s_mul_u64 s[24:25], s[20:21], s[22:23]",
        (2**33, 2**30 + 1, 1),
        (2**63 + 2**33, 1),
    ),
    (
        "gfx1201",
        "s_mov_b32 s24, 0.5\ns_fmac_f32 s24, s20, s22",
        (f32(3), f32(-2), 1),
        (f32(-5.5), 1),
    ),
    ("gfx1201", "s_fmamk_f32 s24, s20, 0x41200000, s22", (f32(3), f32(1), 0), (f32(31), 0)),
    ("gfx1201", "s_cmp_nge_f32 s20, s22", (f32("nan"), 0, 0), (0, 1)),
    ("gfx1201", "s_cmp_lt_f16 s20, 1.0", (0x3C00, 0, 1), (0, 0)),
    ("gfx1201", "s_cvt_hi_f32_f16 s24, s20", (0xC0003C00, 0, 0), (f32(-2), 0)),
    ("gfx1201", "s_mov_b32 s24, -1\ns_cvt_f16_f32 s24, s20", (f32(1), 0, 0), (0x3C00, 0)),
    (
        "gfx1201",
        "s_mov_b32 exec_lo, 0\ns_cvt_i32_f32 s24, s20\ns_mov_b32 exec_lo, 1",
        (f32(-7.9), 0, 0),
        (2**32 - 7, 0),
    ),
]


@pytest.mark.parametrize("chip", sorted({chip for chip, *_ in KNOWN}))
def test_known_answers(chip):
    rows = [row[1:] for row in KNOWN if row[0] == chip]
    code = assemble({f"k{i}": each_block(row[0], chip) for i, row in enumerate(rows)}, chip)
    for i, (text, operands, wanted) in enumerate(rows):
        assert results(code, [operands], f"k{i}") == [wanted], text


@pytest.mark.parametrize("chip", CDNA)
def test_vector_registers_are_indexed(chip):
    body = """
        v_mov_b32 v10, 10
        v_mov_b32 v11, 11
        v_mov_b32 v12, 12
        s_set_gpr_idx_on s20, gpr_idx(DST)
        v_mov_b32 v10, 40
        s_set_gpr_idx_off
        s_set_gpr_idx_on s22, gpr_idx(SRC0)
        v_mov_b32 v1, v10
        s_set_gpr_idx_off
        v_readfirstlane_b32 s24, v1"""
    made = results(assemble(each_block(body, chip), chip), [(1, 1, 0), (1, 2, 0), (2, 0, 0)])
    assert [value for value, _ in made] == [40, 12, 10]
