"""Vector instructions that move values between lanes."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, lanes_of, needs_llvm
from amdgpu.vector.kernels import vcc_of
from amdgpu.vector.waves import check

pytestmark = needs_llvm

WAVES = [(chip, lanes_of(chip)) for chip in CHIPS]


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


@pytest.mark.parametrize(("chip", "wave"), WAVES)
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
    check(chip, models)


@pytest.mark.parametrize(("chip", "wave"), WAVES)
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
    check(chip, models)


@pytest.mark.parametrize(("chip", "wave"), [each for each in WAVES if each[0] in RDNA])
def test_permutes_in_rows(chip, wave):
    def model(selectors, other_row, **rules):
        def apply(w):
            values, where = w.fetch(2, (w.lane // 16 * 16 ^ other_row) + selectors(w) % 16, **rules)
            w.write(where, v2=values)

        return apply

    nibbles = np.array([0x1B0F_5533_C2E7_A940 >> 4 * (lane % 16) & 15 for lane in range(wave)])
    models = {"v_permlane64_b32 v8, v2": lambda _: None}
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
    check(chip, models)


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
