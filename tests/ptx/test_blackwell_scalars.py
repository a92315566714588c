"""The scalar forms that Hopper lacks. No GPU has run them, so references stand in for one."""

import multiprocessing

import ml_dtypes
import numpy as np
import pytest

from ptx.scalar import kernels
from ptx.scalar.forms import expand
from ptx.scalar.kernels import form
from ptx.scalar.operands import U, operands

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = {
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
}
TINY = ["e2m1", "e2m3", "e3m2"]
COUNT = 8192


@pytest.fixture(scope="module")
def run():
    """Gives a form's operands and results. A process has one target, so this starts another."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:

        def run(text, result, *sources):
            rows = operands(sources, COUNT)
            tested = form(text, result, *sources)
            return rows, pool.apply_async(kernels.emulate, (tested, rows, "sm_100")).get(300)

        yield run


def values(bits, name):
    dtype = np.dtype(TYPES[name])
    return bits.astype(f"u{dtype.itemsize}").view(dtype).astype(np.float64)


def codes(numbers, name):
    dtype = np.dtype(TYPES[name])
    bits = numbers.astype(np.float32).astype(dtype).view(f"u{dtype.itemsize}").astype(U)
    return np.where(np.isnan(numbers), U(2 ** (8 * dtype.itemsize - 1) - 1), bits)


def rectified(numbers, relu):
    return np.where(numbers <= 0, 0, numbers) if relu else numbers


def field_bits(name):
    return U(4 if name == "e2m1" else 8)


@pytest.mark.parametrize("relu", ["", ".relu"])
@pytest.mark.parametrize("name", TINY)
def test_to_fp4_and_fp6(run, name, relu):
    text = f"cvt.rn.satfinite{relu}.{name}x2.f32"
    if name == "e2m1":
        text = f".reg .b8 byte; {text} byte, a, b; cvt.u16.u8 d, byte"
    rows, got = run(text, "b16", "f32", "f32")
    largest = float(ml_dtypes.finfo(TYPES[name]).max)
    finite = np.nan_to_num(values(rows, "f32"), nan=largest).clip(-largest, largest)
    high, low = codes(rectified(finite, relu), name)
    np.testing.assert_array_equal(got, high << field_bits(name) | low)


@pytest.mark.parametrize("relu", ["", ".relu"])
@pytest.mark.parametrize("name", TINY)
def test_from_fp4_and_fp6(run, name, relu):
    text = f"cvt.rn{relu}.f16x2.{name}x2"
    if name == "e2m1":
        text, mask = f".reg .b8 byte; cvt.u8.u16 byte, a; {text} d, byte", 0xF
    else:
        text, mask = f"and.b16 a, a, 0x3F3F; {text} d, a", 0x3F
    [a], got = run(text, "b32", "b16")
    fields = np.array([a >> field_bits(name), a]) & U(mask)
    high, low = codes(rectified(values(fields, name), relu), "f16")
    np.testing.assert_array_equal(got, high << U(16) | low)


@pytest.mark.parametrize("text", expand("cvt{.rz,.rp}{.satfinite}.ue8m0x2{.f32,.bf16x2}"))
def test_to_ue8m0(run, text):
    if text.endswith("f32"):
        rows, got = run(text, "b16", "f32", "f32")
        sizes = abs(values(rows, "f32"))
    else:
        [a], got = run(text, "b16", "bf16x2")
        sizes = abs(values(np.array([a >> U(16), a]), "bf16"))
    scales = np.arange(255, dtype=np.uint8).view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
    below = (np.searchsorted(scales, sizes, "right") - 1).clip(0)
    chosen = np.searchsorted(scales, sizes) if ".rp" in text else below
    chosen = np.where(np.isinf(sizes), 255, chosen).clip(0, 254 if "satfinite" in text else 255)
    high, low = np.where(np.isnan(sizes), 255, chosen)
    np.testing.assert_array_equal(got, high << 8 | low)


def test_from_ue8m0(run):
    [a], got = run("cvt.rn.bf16x2.ue8m0x2", "b32", "b16")
    scales = np.array([a >> U(8), a]).astype(np.uint8).view(ml_dtypes.float8_e8m0fnu)
    high, low = codes(scales.astype(np.float64), "bf16")
    np.testing.assert_array_equal(got, high << U(16) | low)


@pytest.mark.parametrize("text", expand("cvt{.rn,.rz}.satfinite{.relu}.tf32.f32"))
def test_to_finite_tf32(run, text):
    [a], got = run(text, "b32", "f32")
    largest = 2.0**127 * (2 - 2**-10)
    x = rectified(values(a, "f32"), "relu" in text).clip(-largest, largest)
    ulp = np.ldexp(1.0, np.frexp(x)[1].clip(-125) - 11)
    rounded = (np.rint if ".rn" in text else np.trunc)(x / ulp) * ulp
    np.testing.assert_array_equal(got, codes(rounded, "f32") & U(0xFFFFE000))


@pytest.mark.parametrize("text", expand("{min,max}{.ftz}{.NaN}{.abs}.f32"))
def test_the_extreme_of_three(run, text):
    rows, got = run(text, "f32", "f32", "f32", "f32")
    x = abs(values(rows, "f32")) if "abs" in text else values(rows, "f32")
    x = np.where(abs(x) < 2**-126, 0, x) if "ftz" in text else x
    extreme = getattr(np, text[:3] + "imum" if "NaN" in text else "f" + text[:3])
    np.testing.assert_array_equal(values(got, "f32"), extreme(extreme(x[0], x[1]), x[2]))


def on_f32(opcode, rows):
    """By the plain form, which Hopper has checked."""
    plain = form(f"{opcode}.f32", *["f32"] * (1 + len(rows)))
    return kernels.emulate(plain, np.array(rows), "sm_90")


@pytest.mark.parametrize("opcode", expand("{add,sub,mul,fma}{.rn,.rz,.rm,.rp}{.ftz}"))
def test_a_pair_of_f32_is_two_of_them(run, opcode):
    rows, got = run(f"{opcode}.f32x2", *["f32x2"] * (4 if "fma" in opcode else 3))
    high, low = on_f32(opcode, rows >> U(32)), on_f32(opcode, rows & U(2**32 - 1))
    np.testing.assert_array_equal(got, high << U(32) | low)


@pytest.mark.parametrize("half", ["f16", "bf16"])
@pytest.mark.parametrize("opcode", expand("{add,sub,fma}{.rn,.rz,.rm,.rp}{.sat}"))
def test_mixed_precision_widens_its_halves(run, opcode, half):
    halves = [half] * (2 if "fma" in opcode else 1)
    rows, got = run(f"{opcode}.f32.{half}", "f32", *halves, "f32")
    widened = codes(values(rows[:-1], half), "f32")
    np.testing.assert_array_equal(got, on_f32(opcode, [*widened, rows[-1]]))
