"""Conversions to and from FP8, FP6 and FP4, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from amdgpu.driver import needs_llvm
from amdgpu.matrix.registers import (
    SATURATE,
    Kernels,
    codes_of,
    dtype_of,
    named,
    pack,
    unpack,
    values_of,
    width_of,
)

pytestmark = [needs_llvm, pytest.mark.filterwarnings("ignore::RuntimeWarning")]
WITH_FP8 = ["gfx942", "gfx950", "gfx1201"]
OLD = 0x5A6B7C8D


def assert_same(got, expected, text):
    assert_array_equal(got, expected, text)
    numbers = ~np.isnan(expected)
    assert_array_equal(np.signbit(got[numbers]), np.signbit(expected[numbers]), text)


def rounded(values, name, chip="gfx950", saturates=False):
    """`values` must be exact in f32, or far too small or large."""
    largest = float(ml_dtypes.finfo(dtype_of(name, chip)).max)
    if width_of(name) < 8:
        values = np.where(np.isnan(values), largest, values)
    if saturates or width_of(name) < 8:
        values = np.clip(values, -largest, largest)
    return values_of(codes_of(values.astype(np.float32), name, chip), name, chip)


def every_kind_of_f32():
    """Every sign, exponent and first 4 bits of fraction, with nothing, least or most after them."""
    bits = (np.arange(2**13, dtype=np.uint32) << 19)[:, None] + np.uint32([0, 1, 2**18, 2**19 - 1])
    return bits.reshape(-1)


def part_of(words, place, width):
    """The field that was written. The rest must be as it was."""
    field = (2**width - 1) << place * width
    assert (words | field == OLD | field).all()
    return (words & field) >> place * width


def old(count):
    return np.full(count, OLD, np.uint32)


@pytest.mark.parametrize("name", ["fp8", "bf8"])
@pytest.mark.parametrize("chip", WITH_FP8)
def test_every_code_is_widened(chip, name):
    codes = (np.arange(256)[:, None] + [0, 50, 100, 150]) % 256
    single, pair = f"v_cvt_f32_{name}", f"v_cvt_pk_f32_{name}"
    if chip == "gfx1201":
        bodies = {f"{single}_e64 v8, v10 byte_sel:{i}": [i] for i in range(4)}
        bodies |= {f"{pair} v[8:9], v10.l": [0, 1], f"{pair} v[8:9], v10.h": [2, 3]}
    else:
        bodies = {f"{single}_sdwa v8, v10 src0_sel:BYTE_{i}": [i] for i in range(4)}
        bodies |= {
            f"{pair} v[8:9], v10": [0, 1],
            f"{pair}_sdwa v[8:9], v10 src0_sel:WORD_1": [2, 3],
        }
    bodies[f"{single} v8, v10"] = [0]
    kernels = Kernels(bodies, chip, 4)
    for body, taken in bodies.items():
        got = kernels.run(body, {10: pack(codes, 8)})[:, : len(taken)].view(np.float32)
        assert_same(got, values_of(codes[:, taken], name, chip), body)


@pytest.mark.parametrize("name", ["fp8", "bf8"])
@pytest.mark.parametrize("chip", WITH_FP8)
def test_pairs_are_narrowed_and_saturate_only_when_asked(chip, name):
    x = every_kind_of_f32().reshape(2, -1).T
    low, high = ("v8.l", "v8.h") if chip == "gfx1201" else ("v8", "v8")
    plain = f"v_cvt_pk_{name}_f32 {low}, v10, v11"
    saturating = f"{SATURATE}v_cvt_pk_{name}_f32 {high}, -v10, |v11| op_sel:[0,0,1]"
    kernels = Kernels([plain, saturating], chip, 4)
    values = values_of(x, "f32", chip)
    changed = np.stack([-values[:, 0], abs(values[:, 1])], 1)
    for place, (body, given) in enumerate([(plain, values), (saturating, changed)]):
        pair = part_of(kernels.run(body, {8: old(len(x)), 10: x})[:, :1], place, 16)
        got = values_of(unpack(pair, 8)[:, :2], name, chip)
        assert_same(got, rounded(given, name, chip, saturates=place == 1), body)


def by_chance(values, seeds, name, chip):
    """Up, if the seed as a fraction is at least what is missing to the next number."""
    grid = values_of(np.arange(2 ** (width_of(name) - 1)), name, chip)
    grid = grid[np.isfinite(grid)]
    below = np.searchsorted(grid, abs(values), "right") - 1
    missing = (grid[below + 1] - abs(values)) / (grid[below + 1] - grid[below])
    return np.copysign(grid[below + (seeds / 2**32 >= missing)], values)


def within_range(random, name, chip, shape):
    info = ml_dtypes.finfo(dtype_of(name, chip))
    ends = np.log2([float(info.smallest_subnormal) / 4, float(info.max) * 0.99])
    return np.float32(2 ** random.uniform(*ends, shape) * random.choice([-1, 1], shape))


@pytest.mark.parametrize("name", ["fp8", "bf8"])
@pytest.mark.parametrize("chip", WITH_FP8)
def test_stochastic_rounding(chip, name):
    random = np.random.default_rng(0)
    x = within_range(random, name, chip, 1024)
    seeds = random.integers(0, 2**32, 1024, np.uint32)
    selects = [
        f"byte_sel:{i}" if chip == "gfx1201" else f"op_sel:[0,0,{i % 2},{i // 2}]" for i in range(4)
    ]
    bodies = [f"v_cvt_sr_{name}_f32 v8, v10, v11 {select}" for select in selects]
    kernels = Kernels(bodies, chip, 4)
    for place, body in enumerate(bodies):
        words = kernels.run(body, {8: old(1024), 10: x.view(np.uint32), 11: seeds})[:, 0]
        got = values_of(part_of(words, place, 8), name, chip)
        assert_array_equal(got, by_chance(x.astype(float), seeds, name, chip), body)


def scales_of(exponents):
    """The words, whose signs and fractions do not count, and their values."""
    words = np.uint32(exponents << 23 | 0x80345678 * (exponents % 2))
    return words, np.where(exponents == 255, np.nan, 2.0 ** (exponents - 127))[:, None]


@pytest.mark.parametrize("wide", ["f32", "f16", "bf16"])
def test_every_code_is_widened_with_every_scale(wide):
    forms = [(name, 2) for name in ("fp8", "bf8", "fp4")] + [("fp6", 32), ("bf6", 32)]
    forms += [("fp8", 1), ("bf8", 1)] * (wide != "bf16")
    trials = {}
    for name, count in forms:
        bits = count * width_of(name)
        place = {8: 2 + count % 2, 16: 1}.get(bits, 0)
        select = (
            ""
            if count == 32
            else f"op_sel:[{place % 2},{place // 2},{int(count == 1 and wide == 'f16')}]"
        )
        packing = {1: "", 2: "pk_", 32: "pk32_"}[count]
        to, source = named(16, -(-count * width_of(wide) // 32)), named(8, -(-bits // 32))
        trials[f"v_cvt_scalef32_{packing}{wide}_{name} {to}, {source}, v14 {select}"] = (
            name,
            count,
            place,
        )
    kernels = Kernels(trials, "gfx950", 40)
    for body, (name, count, place) in trials.items():
        threads = max(2 ** width_of(name) // count, 1)
        exponents = np.r_[0:256:5, 1, 126:129, 254] if count == 1 else np.arange(256)
        codes = np.tile(np.arange(threads * count).reshape(threads, count), (len(exponents), 1))
        words, scales = scales_of(exponents.repeat(threads))
        source = pack(codes, width_of(name)) << place * count * width_of(name)
        made = kernels.run(body, {8: source, 14: words, 16: old(len(codes))})[:, 8:]
        if count == 1 and wide == "f16":
            made = part_of(made[:, :1], 1, 16)
        got = unpack(made[:, : -(-count * width_of(wide) // 32)], width_of(wide))[:, :count]
        expected = rounded(values_of(codes, name, "gfx950") * scales, wide)
        assert_same(values_of(got, wide, "gfx950"), expected, body)


def narrowing(name, wide, is_stochastic):
    """The instruction from v16 to v8, its count of elements, and the field that it writes."""
    count = {8: 1 if is_stochastic else 2, 6: 32, 4: 2}[width_of(name)]
    packing = {1: "", 2: "pk_", 32: "pk32_"}[count]
    words = -(-count * width_of(wide) // 32)
    sources = [named(16, words)]
    if wide == "f32" and not is_stochastic:
        packing = packing.replace("pk32", "2xpk16")
        sources = [named(16, words // 2), named(16 + words // 2, words // 2)]
    sources += ["v15"] * is_stochastic + ["v14"]
    place, select = {8: (2, [0, 0, 0, 1]), 16: (1, [0] * len(sources) + [1])}.get(
        count * width_of(name), (0, None)
    )
    opcode = f"v_cvt_scalef32_{'sr_' * is_stochastic}{packing}{name}_{wide}"
    text = f"{opcode} {named(8, 6 if count == 32 else 1)}, {', '.join(sources)}"
    return text + (f" op_sel:{select}" if select else ""), count, place


def narrowed(kernels, body, name, wide, count, place, codes, more):
    if "2xpk16" in body:
        codes = np.hstack([codes[:, 0::2], codes[:, 1::2]])
    words = kernels.run(body, {8: old(len(codes)), 16: pack(codes, width_of(wide))} | more)[:, :6]
    if count < 32:
        words = part_of(words[:, :1], place, count * width_of(name))
    return values_of(unpack(words, width_of(name))[:, :count], name, "gfx950")


@pytest.mark.parametrize("wide", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("name", ["fp8", "bf8", "fp6", "bf6", "fp4"])
def test_scaled_narrowing(name, wide):
    body, count, place = narrowing(name, wide, is_stochastic=False)
    bodies = [body] + [SATURATE + body] * (count == 2 and wide == "f32")
    kernels = Kernels(bodies, "gfx950", 40 if count == 32 else 12)
    codes = (every_kind_of_f32() if wide == "f32" else np.arange(2**16)).reshape(-1, count)
    values = values_of(codes, wide, "gfx950")
    # Mostly, the scale brings the values near to the format's range.
    nearby = np.frexp(np.nan_to_num(values[:, 0], posinf=1, neginf=1))[1] + 127
    exponents = np.clip(nearby + np.random.default_rng(0).integers(-18, 18, len(codes)), 0, 255)
    words, scales = scales_of(exponents)
    for saturates, text in enumerate(bodies):
        got = narrowed(kernels, text, name, wide, count, place, codes, {14: words})
        assert_same(got, rounded(values / scales, name, saturates=saturates), text)


@pytest.mark.parametrize("wide", ["f32", "f16", "bf16"])
def test_scaled_stochastic_rounding_draws_a_number_for_each_element(wide):
    random = np.random.default_rng(0)
    forms = {name: narrowing(name, wide, True) for name in ("fp8", "bf8", "fp6", "bf6", "fp4")}
    kernels = Kernels([form[0] for form in forms.values()], "gfx950", 40)
    for name, (body, count, place) in forms.items():
        codes = codes_of(within_range(random, name, "gfx950", (128, count)) / 4, wide, "gfx950")
        seeds = [random.integers(0, 2**32, 128, np.uint32)]
        for _ in range(count - 1):
            seeds.append(seeds[-1] << 1 ^ (seeds[-1] >> 31) * 197)
        more = {14: scales_of(np.full(128, 125))[0], 15: seeds[0]}
        got = narrowed(kernels, body, name, wide, count, place, codes, more)
        expected = by_chance(
            4 * values_of(codes, wide, "gfx950"), np.stack(seeds, 1), name, "gfx950"
        )
        assert_array_equal(got, expected, body)
