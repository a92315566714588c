"""Every atomic, against the manuals' formulas and their rules for NaNs and subnormals."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, lanes_of, needs_llvm
from amdgpu.memory_kernels import Space, each_lane, launch, registers, set_exec

pytestmark = needs_llvm


def signed(x, bits):
    return x - (x >> (bits - 1) << bits)


def integer_formulas(bits):
    """By the name in memory and that in LDS. Each takes the old value and the operands."""
    return {
        ("add", "add_rtn_u"): lambda old, x, y: old + x,
        ("sub", "sub_rtn_u"): lambda old, x, y: old - x,
        (None, "rsub_rtn_u"): lambda old, x, y: x - old,
        ("inc", "inc_rtn_u"): lambda old, x, y: 0 if old >= x else old + 1,
        ("dec", "dec_rtn_u"): lambda old, x, y: x if old == 0 or old > x else old - 1,
        ("smin", "min_rtn_i"): lambda old, x, y: min(signed(old, bits), signed(x, bits)),
        ("smax", "max_rtn_i"): lambda old, x, y: max(signed(old, bits), signed(x, bits)),
        ("umin", "min_rtn_u"): lambda old, x, y: min(old, x),
        ("umax", "max_rtn_u"): lambda old, x, y: max(old, x),
        ("and", "and_rtn_b"): lambda old, x, y: old & x,
        ("or", "or_rtn_b"): lambda old, x, y: old | x,
        ("xor", "xor_rtn_b"): lambda old, x, y: old ^ x,
        ("swap", "wrxchg_rtn_b"): lambda old, x, y: x,
        (None, "mskor_rtn_b"): lambda old, x, y: old & ~x | y,
        ("cmpswap", "cmpst_rtn_b"): lambda old, x, y: x if old == y else old,
    }


def lds_atomic(chip, form, words):
    operands = [registers(8, words)]
    if form.startswith(("mskor", "cmpst", "wrap")):
        operands.append(registers(8 + words, words))
    if form.startswith("cmpst") and chip in CDNA:
        operands.reverse()
    elif form.startswith("cmpst"):
        form = form.replace("cmpst", "cmpstore")
    return f"ds_{form} {registers(16, words)}, v1, {', '.join(operands)}"


def instruction(space, form, words):
    if space.name == "lds":
        return lds_atomic(space.chip, form, words)
    return space.atomic(form, words * (2 if form.startswith("cmpswap") else 1), words)


def updated(code, chip, kernel, rows, bits):
    """What memory holds after each (old, x, y). Each lane must also get its old value."""
    operands = np.resize(np.array(rows, f"u{bits // 8}"), (lanes_of(chip), 3))
    memory = np.zeros((lanes_of(chip), 256 // bits), operands.dtype)
    memory[:, 0] = operands[:, 0]
    results = launch(code, chip, memory, operands[:, 1:], kernel=kernel).view(operands.dtype)
    assert (results[:, 0] == operands[:, 0]).all(), kernel
    assert not memory[:, 1:].any(), kernel
    return memory[: len(rows), 0].tolist()


def edges(bits):
    values = [0, 5, 6, 2 ** (bits - 1) + 0x1234, 2**bits - 1]
    return [
        (old, x, values[(i + j) % 5]) for i, old in enumerate(values) for j, x in enumerate(values)
    ]


@pytest.mark.parametrize("name", ["global", "buffer", "flat_lds", "lds"])
@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_integer_atomics(chip, name):
    forms = {}
    for bits in (32, 64):
        for (in_memory, in_lds), formula in integer_formulas(bits).items():
            if name == "lds":
                forms[f"{in_lds}{bits}"] = bits, formula
            elif in_memory:
                forms[in_memory + ("_x2" if bits == 64 else "")] = bits, formula
    clamped, conditional = (
        (lambda old, x, y: max(old - x, 0)),
        (lambda old, x, y: old - x * (old >= x)),
    )
    if chip == "gfx1201":
        suffix = "_rtn_u32" if name == "lds" else "_u32"
        forms |= {f"sub_clamp{suffix}": (32, clamped), f"cond_sub{suffix}": (32, conditional)}
    elif name == "lds":
        forms["wrap_rtn_b32"] = 32, lambda old, x, y: old - x if old >= x else old + y
    elif (chip, name) == ("gfx1100", "global"):
        forms["csub_u32"] = 32, clamped
    space = Space(name, chip)
    code = space.kernels(
        {f"k_{form}": instruction(space, form, bits // 32) for form, (bits, _) in forms.items()}
    )
    for form, (bits, formula) in forms.items():
        wanted = [formula(*row) % 2**bits for row in edges(bits)]
        assert updated(code, chip, f"k_{form}", edges(bits), bits) == wanted, form


ONE, TWO, INFINITY, SIGN = 0x3F800000, 0x40000000, 0x7F800000, 0x80000000
QUIET, SIGNALLING, LEAST_NORMAL = 0x7FC00005, 0x7F800003, 0x00800000
ONE64, SIGN64 = 0x3FF << 52, 1 << 63
QUIET64, SIGNALLING64 = 0x7FF8 << 48 | 5, 0x7FF << 52 | 3

# Each row is the old value, the operands, and what memory holds afterwards.
SUMS = [
    (ONE, ONE, 0, TWO),
    (ONE, 0x33800000, 0, ONE),  # ties go to even, whatever MODE says
    (ONE + 1, 0x33800000, 0, ONE + 2),
    (SIGN, 0, 0, 0),
    (INFINITY, SIGN | INFINITY, 0, 0xFFC00000),
    (ONE, SIGNALLING, 0, 0x7FC00003),
    (QUIET, INFINITY, 0, QUIET),
]
KEPT, FLUSHED = [*SUMS, (1, 2, 0, 3)], [*SUMS, (1, 2, 0, 0), (LEAST_NORMAL, 2, 0, LEAST_NORMAL)]
HALF_SUMS = [(0x3C00_0001, 0x4000_0002, 0, 0x4200_0003), (0x7BFF_7C01, 0x7BFF_0000, 0, 0x7C00_7E01)]
BRAIN_SUMS = [
    (0x3F80_0001, 0x3B80_0002, 0, 0x3F80_0003),
    (0x3F81_7F80, 0x3B80_FF80, 0, 0x3F82_FFC0),
]
DOUBLE_SUMS = [(ONE64, ONE64, 0, 0x400 << 52), (1, 2, 0, 3), (SIGNALLING64, 0, 0, QUIET64 - 2)]
MINIMA = [(TWO, ONE, 0, ONE), (0, SIGN, 0, SIGN), (QUIET, ONE, 0, ONE), (ONE, QUIET, 0, ONE)]
MAXIMA = [
    (SIGN | TWO, SIGN | ONE, 0, SIGN | ONE),
    (SIGN, 0, 0, 0),
    (QUIET, ONE, 0, ONE),
    (1, 2, 0, 2),
]
SPREADS, IGNORES = [(ONE, SIGNALLING, 0, 0x7FC00003)], [(ONE, SIGNALLING, 0, ONE)]
DOUBLE_MINIMA = [(ONE64, 2, 0, 2), (0, SIGN64, 0, SIGN64), (QUIET64, ONE64, 0, ONE64)]
SWAPS = [(ONE, TWO, ONE, TWO), (SIGN, TWO, 0, TWO), (QUIET, TWO, QUIET, QUIET), (1, TWO, 0, 1)]
CONDITIONAL = [(5 << 32 | 6, SIGN << 32 | 7, 0, 6), (5 << 32 | 6, SIGN | 7, 0, 5 << 32 | 7)]

FLOATS = {
    ("gfx90a", "global"): {
        "add_f32": FLUSHED,
        "pk_add_f16": HALF_SUMS,
        "add_f64": DOUBLE_SUMS,
        "min_f64": DOUBLE_MINIMA,
    },
    ("gfx942", "buffer"): {"add_f32": FLUSHED, "pk_add_f16": HALF_SUMS},
    ("gfx942", "flat_lds"): {"add_f32": KEPT, "pk_add_bf16": BRAIN_SUMS},
    ("gfx950", "lds"): {
        "add_rtn_f32": KEPT,
        "pk_add_rtn_f16": HALF_SUMS,
        "pk_add_rtn_bf16": BRAIN_SUMS,
        "add_rtn_f64": DOUBLE_SUMS,
        "min_rtn_f32": MINIMA + SPREADS,
        "max_rtn_f32": MAXIMA + SPREADS,
        "min_rtn_f64": DOUBLE_MINIMA,
        "cmpst_rtn_f32": SWAPS,
        "condxchg32_rtn_b64": CONDITIONAL,
    },
    ("gfx1100", "global"): {"add_f32": FLUSHED, "min_f32": MINIMA + SPREADS, "cmpswap_f32": SWAPS},
    ("gfx1100", "lds"): {"add_rtn_f32": KEPT, "cmpst_rtn_f32": SWAPS},
    ("gfx1201", "global"): {
        "add_f32": KEPT,
        "pk_add_bf16": BRAIN_SUMS,
        "min_num_f32": MINIMA + IGNORES,
        "max_num_f32": MAXIMA + IGNORES,
    },
    ("gfx1201", "lds"): {"max_num_rtn_f32": MAXIMA + IGNORES, "min_num_rtn_f64": DOUBLE_MINIMA},
}
# With a MODE that flushes f32.
FLUSHING = {
    ("gfx942", "lds"): {
        "add_rtn_f32": [*FLUSHED, (LEAST_NORMAL + 1, SIGN | LEAST_NORMAL, 0, 0)],
        "max_rtn_f32": [(1, 2, 0, 1)],
        "cmpst_rtn_f32": [(1, TWO, 0, TWO)],
    },
    ("gfx1201", "lds"): {"add_rtn_f32": FLUSHED, "max_num_rtn_f32": [(1, 2, 0, 0)]},
    ("gfx1201", "flat_lds"): {"add_f32": KEPT},
}


@pytest.mark.parametrize(
    ("chip", "name", "flushes"),
    [(*key, False) for key in FLOATS] + [(*key, True) for key in FLUSHING],
)
def test_float_atomics(chip, name, flushes):
    space, forms = Space(name, chip), (FLUSHING if flushes else FLOATS)[chip, name]
    bodies = {form: instruction(space, form, 2 if form.endswith("64") else 1) for form in forms}
    code = space.kernels(bodies, float_round_mode_32=1, float_denorm_mode_32=0 if flushes else 3)
    for form, rows in forms.items():
        got = updated(code, chip, form, [row[:3] for row in rows], 64 if "64" in form else 32)
        assert got == [row[3] for row in rows], form


@pytest.mark.parametrize("chip", CHIPS)
def test_lanes_take_turns_at_one_counter(chip):
    body = f"""v_mov_b32 v1, 0
        v_mov_b32 v8, 1
        {Space("global", chip).atomic("add", 1, 1)}
        global_atomic_add v1, v0, s[8:9] offset:4
        v_lshlrev_b32 v1, 5, v0"""
    memory, lanes = np.zeros(2, np.uint32), lanes_of(chip)
    results = launch(each_lane(chip, body), chip, memory)
    assert sorted(results[:, 0]) == list(range(lanes))
    assert memory.tolist() == [lanes, sum(range(lanes))]


@pytest.mark.parametrize("chip", CHIPS)
def test_counters_of_lanes_and_double_exchanges(chip):
    body = f"""ds_write2_b32 v1, v8, v9 offset0:1 offset1:2
        ds_wrxchg2_rtn_b32 v[18:19], v1, v10, v11 offset0:2 offset1:1
        ds_read2_b32 v[20:21], v1 offset0:1 offset1:2
        s_mov_b32 m0, 0
        {set_exec(chip, 0b10101)}
        ds_append v16 offset:4
        ds_consume v17 offset:4
        ds_append v22 offset:4"""
    given = np.tile(np.uint32([10, 20, 30, 40]), (lanes_of(chip), 1))
    results = launch(each_lane(chip, body, lds=2048), chip, np.zeros(1), given)
    assert results[2, :7].tolist() == [40, 43, 20, 10, 40, 30, 40]
    assert results[3, :7].tolist() == [0, 0, 20, 10, 40, 30, 0]
