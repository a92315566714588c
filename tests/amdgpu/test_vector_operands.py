"""Moves between registers, constants, and vector instructions that have unusual operands."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, assemble, needs_llvm
from amdgpu.vector import exact, kernels
from amdgpu.vector.exact import F16, F32, Mode
from amdgpu.vector.integer_forms import differences
from amdgpu.vector.kernels import FLAG, IDLE, RESULT
from amdgpu.vector.operands import lanes_for
from amdgpu.vector.waves import check

pytestmark = needs_llvm

U32 = np.uint32


@pytest.mark.parametrize("chip", CHIPS)
def test_moves_between_registers(chip):
    models = {"v_swap_b32 v2, v8\n v_nop": lambda w: w.write(v2=w.v[8], v8=w.v[2])}
    if chip in CDNA:
        models |= {
            "v_accvgpr_write a3, v2\n v_accvgpr_mov_b32 a9, a3\n v_accvgpr_read v8, a9": lambda w: (
                w.write(v8=w.v[2])
            ),
            "v_pk_mov_b32 v[2:3], v[2:3], v[2:3] op_sel:[1,0]": lambda w: w.write(
                v2=w.v[3], v3=w.v[2]
            ),
            "v_pk_mov_b32 v[8:9], v[2:3], v[4:5] op_sel:[0,1]": lambda w: w.write(
                v8=w.v[2], v9=w.v[5]
            ),
        }
    else:
        models |= {
            "v_swap_b16 v2.h, v8.l\n v_pipeflush": lambda w: w.write(
                v2=w.v[2] & 0xFFFF | w.v[8] << 16, v8=w.v[8] & 0xFFFF0000 | w.v[2] >> 16
            ),
            "s_mov_b32 m0, 3\n v_movreld_b32 v5, v2": lambda w: w.write(v8=w.v[2]),
            "s_mov_b32 m0, 3\n v_movrels_b32 v8, v2": lambda w: w.write(v8=w.v[5]),
            "s_mov_b32 m0, 3\n v_movrelsd_b32 v6, v2": lambda w: w.write(v9=w.v[5]),
            "s_mov_b32 m0, 0x20001\n v_movrelsd_2_b32 v6, v2": lambda w: w.write(v8=w.v[3]),
            "s_mov_b32 m0, 0x20001\n v_swaprel_b32 v6, v2": lambda w: w.write(v8=w.v[3], v3=w.v[8]),
            "v_dual_mov_b32 v2, v5 :: v_dual_add_nc_u32 v5, v2, v4": lambda w: w.write(
                v2=w.v[5], v5=w.v[2] + w.v[4]
            ),
            "v_dual_cndmask_b32 v8, v2, v3 :: v_dual_and_b32 v9, 0xff00, v8": lambda w: w.write(
                v8=np.where(w.v[10], w.v[3], w.v[2]), v9=w.v[8] & 0xFF00
            ),
        }
    check(chip, models)


def test_truth_tables_and_wide_differences():
    def table(bits):
        def apply(w):
            rows = [
                [w.v[n] if row >> shift & 1 else ~w.v[n] for n, shift in [(2, 2), (4, 1), (6, 0)]]
                for row in range(8)
                if bits >> row & 1
            ]
            return np.bitwise_or.reduce([a & b & c for a, b, c in rows])

        return apply

    def slide(w):
        lanes = w.v.T.tolist()
        w.write(
            **{
                f"v{6 + i}": [
                    (differences((v[3] << 32 | v[2]) >> 8 * i, v[4], masks=True) + v[2 + i]) % 2**32
                    for v in lanes
                ]
                for i in range(4)
            }
        )

    models = {
        f"v_bitop3_b32 v8, v2, v4, v6 bitop3:{bits}": lambda w, bits=bits: w.write(
            v8=table(bits)(w)
        )
        for bits in (0x01, 0x6C, 0xCA, 0x96, 0xF8)
    }
    models["v_bitop3_b16 v8, v2, v4, v6 bitop3:0xca op_sel:[1,1,1,0]"] = lambda w: w.write(
        v8=w.v[8] & 0xFFFF0000 | table(0xCA)(w) >> 16
    )
    models["v_mqsad_u32_u8 v[6:9], v[2:3], v4, v[2:5]"] = slide
    check("gfx950", models)


CONSTANTS = {
    "v_mov_b32 v8, -16": 0xFFFFFFF0,
    "v_mov_b32 v8, 0.15915494": 0x3E22F983,
    "v_add_f32 v8, neg(2.0), 0.5": 0xBFC00000,
    "v_add_f64 v[8:9], 0.15915494309189532, 0": 0x3FC45F306DC9C882,
    "v_fract_f64 v[8:9], 0x40090000": 0x3FC << 52,
    "v_ashrrev_i64 v[8:9], 1, -16": 2**64 - 8,
    "v_pk_add_f16 v8, 1.0, 2.0 op_sel_hi:[0,1]": 0x3C004200,
    "v_pk_add_u16 v8, -2, 1": 0xFFFFFFFF,
    "v_cvt_f32_f16 v8, 4.0": 0x40800000,
    "s_mov_b32 s20, 0x3c004000\n v_pk_mul_f16 v8, s20, s20 op_sel:[1,0]": 0x3C004000,
}
CDNA_CONSTANTS = {"v_pk_add_f32 v[8:9], 1.0, 2.0 op_sel_hi:[0,0]": 0x40400000_40400000}
RDNA_CONSTANTS = {
    "v_lshrrev_b64 v[8:9], 0, 0x80000000": 0x80000000,
    "v_ashrrev_i64 v[8:9], 0, 0x80000000": 0xFFFFFFFF80000000,
    "v_mov_b32 v2, 0x40004200\n v_pk_fmac_f16 v8, 0x40004000, v2": 0x44004600,
}
SCALAR_APPROXIMATIONS = {
    f"s_mov_b32 s20, {source}\n v_s_{name} s21, {operand}\n v_mov_b32 v8, s21": result
    for name, source, operand, result in [
        ("rcp_f32", "4.0", "-s20", 0xBE800000),
        ("sqrt_f32", "4.0", "s20", 0x40000000),
        ("rsq_f32", "4.0", "s20 mul:2", 0x3F800000),
        ("exp_f32", "2.0", "s20", 0x40800000),
        ("log_f32", "4.0", "s20 clamp", 0x3F800000),
        ("rcp_f16", "0x12344400", "s20", 0x3400),
    ]
}


@pytest.mark.parametrize("chip", CHIPS)
def test_constants_and_scalar_operands(chip):
    cases = (
        CONSTANTS
        | (CDNA_CONSTANTS if chip in CDNA else RDNA_CONSTANTS)
        | (SCALAR_APPROXIMATIONS if chip == "gfx1201" else {})
    )
    after = kernels.run(chip, list(cases), np.zeros((len(cases), 64, kernels.WORDS), U32))
    found = {
        text: int(lanes[-1, RESULT + 1]) << 32 | int(lanes[-1, RESULT])
        for text, lanes in zip(cases, after, strict=True)
    }
    assert found == cases


@pytest.mark.parametrize("chip", ["gfx942", *RDNA])
def test_mixed_precision(chip):
    mode, lanes = Mode(chip in RDNA), lanes_for(("f32",) * 3, False, 320)

    def value(word, is_half, is_high):
        return F16.decode(word >> 16 * is_high & 0xFFFF) if is_half else F32.decode(word)

    cases = [
        (name, halves, high)
        for name in ("_f32", "lo_f16", "hi_f16")
        for halves, high in [([0, 0, 0], [0, 1, 0]), ([1, 0, 1], [1, 0, 0]), ([1, 1, 1], [0, 1, 1])]
    ]
    pieces = [
        f"v_fma_mix{name} v8, -v2, |v4|, v6 op_sel:{high} op_sel_hi:{halves}"
        for name, halves, high in cases
    ]
    after = kernels.run(chip, pieces, np.array([lanes] * len(cases), U32))
    for (name, halves, high), found in zip(cases, after.tolist(), strict=True):
        for given, lane in zip(lanes, found, strict=True):
            a, b, c = map(value, given[0:6:2], halves, high)
            wide = F32.write(mode, exact.fma(mode, F32, -a, abs(b), c))
            half, old = F16.write(mode, F32.decode(wide)), given[RESULT]
            results = {
                "_f32": wide,
                "lo_f16": old & 0xFFFF0000 | half,
                "hi_f16": half << 16 | old & 0xFFFF,
            }
            assert (lane[RESULT], lane[FLAG]) == (
                old if given[IDLE] else results[name],
                given[FLAG],
            )


@pytest.mark.parametrize(
    "line", ["v_exp_legacy_f32 v1, v0", "v_screen_partition_4se_b32 v1, v0", "v_clrexcp"]
)
def test_what_is_not_modelled_is_named(line):
    outcome = assemble(line, "gfx90a").run(np.zeros(1, U32))
    assert outcome.kinds == ["not-modelled"]
    assert line.split()[0] in outcome.evidence
