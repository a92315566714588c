"""Vector instructions that move values between lanes or registers, or that have unusual operands."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, assemble, lanes_of, needs_llvm
from amdgpu.vector import exact, kernels
from amdgpu.vector.exact import F16, F32, Mode
from amdgpu.vector.integer_forms import differences
from amdgpu.vector.kernels import FLAG, IDLE, RESULT, vcc_of
from amdgpu.vector.operands import lanes_for

pytestmark = needs_llvm

WAVES = [(chip, lanes_of(chip)) for chip in CHIPS] + [("gfx1100", 64)]
U32 = np.uint32


class Wave:
    """One wave's registers, as a model changes them. v[2] is v2, and v[10] is VCC."""

    def __init__(self, lanes):
        self.v = np.concatenate([np.zeros((2, len(lanes)), U32), lanes.T])
        self.active = lanes[:, IDLE] == 0
        self.lane = np.arange(len(lanes))

    def write(self, where=True, **registers):
        values = {int(name[1:]): np.array(value).astype(U32) for name, value in registers.items()}
        for number, value in values.items():
            self.v[number] = np.where(self.active & where, value, self.v[number])

    def fetch(self, number, sources, zeroes=False, reads_idle=False):
        """The values of other lanes, and which lanes are written. A source of -1 is no lane."""
        is_fed = (sources >= 0) & (self.active[sources] | reads_idle)
        return np.where(is_fed, self.v[number][sources], 0), is_fed | zeroes


def check(chip, models, wave=None):
    """`models` has a function on a Wave for each piece of assembly."""
    wave = wave or lanes_of(chip)
    before = kernels.random_lanes(len(models), 192)
    after = kernels.run(chip, list(models), before, wave=wave)
    for (text, model), given, found in zip(models.items(), before, after, strict=True):
        for first in range(0, len(given), wave):
            state = Wave(given[first : first + wave])
            model(state)
            np.testing.assert_array_equal(found[first : first + wave], state.v[2:].T, text)


def dpp_patterns(chip, wave):
    n = np.arange(wave)
    row, place = n // 16 * 16, n % 16
    patterns = {
        "quad_perm:[3,0,0,1]": n // 4 * 4 + np.array([3, 0, 0, 1])[n % 4],
        "row_shl:3": np.where(place < 13, n + 3, -1),
        "row_shr:15": np.where(place >= 15, n - 15, -1),
        "row_ror:5": row + (place - 5) % 16,
        "row_mirror": row + 15 - place,
        "row_half_mirror": n // 8 * 8 + 7 - n % 8,
    }
    if chip in RDNA:
        return patterns | {"row_share:9": row + 9, "row_xmask:6": n ^ 6}
    return patterns | {
        "wave_shl:1": np.where(n < 63, n + 1, -1),
        "wave_shr:1": n - 1,
        "wave_rol:1": (n + 1) % 64,
        "wave_ror:1": (n - 1) % 64,
        "row_bcast:15": np.where(n > 15, row - 1, n),
        "row_bcast:31": np.where(n > 31, 31, n),
        "row_newbcast:9": row + 9,
    }


@pytest.mark.parametrize("chip, wave", WAVES)
def test_dpp(chip, wave):
    def model(sources, formula, rows=15, banks=15, **rules):
        def apply(w):
            values, is_written = w.fetch(2, sources, **rules)
            is_written &= (rows >> w.lane // 16 & banks >> w.lane % 16 // 4 & 1) == 1
            formula(w, values, is_written)

        return apply

    def move(w, values, where):
        w.write(where, v8=values)

    def compare(w, values, where):
        w.v[10] = w.active & where & (values < w.v[4])

    operations = {
        "v_mov_b32_dpp v8, v2": move,
        "v_xor_b32_dpp v2, v2, v4": lambda w, values, where: w.write(where, v2=values ^ w.v[4]),
        f"v_cndmask_b32_dpp v8, -v2, v4, {vcc_of(wave)}": lambda w, values, where: w.write(
            where, v8=np.where(w.v[10], w.v[4], values ^ 2**31)
        ),
    }
    if chip in RDNA:
        operations[f"v_cmp_lt_u32_dpp {vcc_of(wave)}, v2, v4"] = compare
        operations["v_add3_u32_e64_dpp v8, v2, v4, v6"] = lambda w, values, where: w.write(
            where, v8=values + w.v[4] + w.v[6]
        )
    settings = {
        "": {},
        "bound_ctrl:1": {"zeroes": True},
        "row_mask:0xa bank_mask:0x6 bound_ctrl:1": {"rows": 10, "banks": 6, "zeroes": True},
    }
    if chip in RDNA:
        settings["fi:1"] = {"reads_idle": True}
    models = {
        f"{text} {pattern} {words}": model(sources, formula, **rules)
        for text, formula in operations.items()
        for pattern, sources in dpp_patterns(chip, wave).items()
        for words, rules in settings.items()
    }
    n = np.arange(wave)
    if chip in RDNA:
        sources = n // 8 * 8 + np.array([7, 7, 0, 1, 5, 2, 6, 3])[n % 8]
        models["v_mov_b32_dpp v8, v2 dpp8:[7,7,0,1,5,2,6,3]"] = model(sources, move, zeroes=True)
        models["v_mov_b32_dpp v8, v2 dpp8:[7,7,0,1,5,2,6,3] fi:1"] = model(
            sources, move, reads_idle=True
        )
    if chip in CDNA[1:]:
        sources = n // 16 * 16 + 2
        models["v_mov_b64_dpp v[8:9], v[2:3] row_newbcast:2"] = model(
            sources, lambda w, values, where: w.write(where, v8=values, v9=w.v[3][sources])
        )
    check(chip, models, wave)


@pytest.mark.parametrize("chip, wave", WAVES)
def test_single_lanes_and_masks(chip, wave):
    def write_lane(w):
        w.v[8][37 % wave] = 0x12345

    def count_below(mask):
        return lambda w: w.write(
            v8=w.v[4] + [(mask % 2**lane).bit_count() for lane in w.lane.tolist()]
        )

    def narrow_exec(w):
        w.write(w.v[2] < w.v[4], v8=7)
        if chip in CDNA:
            w.v[10] = w.active & (w.v[2] < w.v[4])

    models = {
        "s_mov_b32 s20, 101\n v_readlane_b32 s21, v2, s20\n v_mov_b32 v8, s21": lambda w: w.write(
            v8=w.v[2][101 % wave]
        ),
        "v_readfirstlane_b32 s21, v2\n v_mov_b32 v8, s21": lambda w: w.write(
            v8=w.v[2][w.active][0]
        ),
        "s_mov_b32 s20, 0x12345\n v_writelane_b32 v8, s20, 37": write_lane,
        "s_mov_b32 s20, 0x9abcdef1\n v_mbcnt_lo_u32_b32 v8, s20, v4": count_below(0x9ABCDEF1),
        "s_mov_b32 s20, 0x9abcdef1\n v_mbcnt_hi_u32_b32 v8, s20, v4": count_below(0x9ABCDEF1 << 32),
        f"v_cmpx_lt_u32 {'vcc,' * (chip in CDNA)} v2, v4\n v_mov_b32 v8, 7": narrow_exec,
    }
    check(chip, models, wave)


@pytest.mark.parametrize("chip, wave", [each for each in WAVES if each[0] in RDNA])
def test_permutes_in_rows(chip, wave):
    def model(selectors, other_row, **rules):
        def apply(w):
            values, where = w.fetch(2, (w.lane // 16 * 16 ^ other_row) + selectors(w) % 16, **rules)
            w.write(where, v2=values)

        return apply

    nibbles = np.array([0x1B0F_5533_C2E7_A940 >> 4 * (lane % 16) & 15 for lane in range(wave)])
    models = {
        "v_permlane64_b32 v8, v2": lambda w: w.write(wave == 64, v8=w.v[2][w.lane ^ 32 % wave])
    }
    for name, other_row in [("v_permlane16", 0), ("v_permlanex16", 16)]:
        for fetches, bounds in [(0, 0), (0, 1), (1, 0)]:
            words, rules = (
                f"op_sel:[{fetches},{bounds}]",
                {"reads_idle": bool(fetches), "zeroes": bool(bounds)},
            )
            models[f"s_mov_b32 s20, 0xC2E7A940\n {name}_b32 v2, v2, s20, 0x1B0F5533 {words}"] = (
                model(lambda _: nibbles, other_row, **rules)
            )
            if chip == "gfx1201":
                models[f"{name}_var_b32 v2, v2, v4 {words}"] = model(
                    lambda w: w.v[4].astype(int), other_row, **rules
                )
    check(chip, models, wave)


def test_swaps_of_groups_of_lanes():
    def model(size, **rules):
        def apply(w):
            (second, where), (first, _) = (
                w.fetch(number, w.lane ^ size, **rules) for number in (4, 2)
            )
            w.write(where & (w.lane & size != 0), v2=second)
            w.write(where & (w.lane & size == 0), v4=first)

        return apply

    settings = {"": {}, "bound_ctrl:1": {"zeroes": True}, "fi:1": {"reads_idle": True}}
    check(
        "gfx950",
        {
            f"v_permlane{size}_swap_b32 v2, v4 {words}": model(size, **rules)
            for size in (16, 32)
            for words, rules in settings.items()
        },
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_moves_between_registers(chip):
    models = {"v_swap_b32 v2, v8\n v_nop": lambda w: w.write(v2=w.v[8], v8=w.v[2])}
    if chip in CDNA:
        models |= {
            "v_accvgpr_write_b32 a3, v2\n v_accvgpr_mov_b32 a200, a3\n v_accvgpr_read_b32 v8, a200": lambda w: (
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
