"""Replays on the emulator what a real GPU gave for each form of the scalar instructions.

For the operands on which a form differs, run tests/gpu/record_scalars.py --compare on a GPU.
"""

import ctypes
import multiprocessing
import platform

import ml_dtypes
import numpy as np
import pytest

from ptx.driver import Driver, DriverError
from ptx.scalar import kernels, recording
from ptx.scalar.forms import FAMILIES
from ptx.scalar.operands import operands

ALL_FORMS = [form for forms in FAMILIES.values() for form in forms]
# The PTX manual's bounds on tanh.approx: the type, and the relative and the absolute error.
TANH_BOUNDS = {
    "f32": (np.float32, 2**-11, 0),
    "f16": (np.float16, 0, 2**-10.987),
    "bf16": (ml_dtypes.bfloat16, 0, 2**-8),
}


def test_the_recording_has_every_form_and_no_other():
    recorded = [*recording.recorded_digests(), *np.load(recording.VALUES)]
    assert sorted(recorded) == sorted(form.name for form in ALL_FORMS)


@pytest.mark.parametrize("family", FAMILIES)
def test_exact_forms_give_the_bits_that_the_gpu_gave(family):
    forms = [form for form in FAMILIES[family] if not recording.is_bounded(form)]
    recorded = recording.recorded_digests()
    results = recording.results_of(Driver.emulated(), forms)
    assert [f.name for f, got in results if recording.digest(got) != recorded[f.name]] == []


@pytest.mark.parametrize("form", [*filter(recording.is_bounded, ALL_FORMS)], ids=lambda f: f.name)
def test_tanh_is_within_the_manuals_bound_of_the_gpu_and_of_the_truth(form):
    dtype, relative, absolute = TANH_BOUNDS[form.result.removesuffix("x2")]

    def values(bits):
        word = np.uint16 if form.result in ["f16", "bf16"] else np.uint32
        with np.errstate(invalid="ignore"):
            return bits.astype(word).view(dtype).astype(np.float64)

    [(_, got)] = recording.results_of(Driver.emulated(), [form])
    truth = np.tanh(values(operands(form.sources, recording.COUNT)[0]))
    for want in [values(np.load(recording.VALUES)[form.name]), truth]:
        np.testing.assert_allclose(values(got), want, rtol=relative, atol=absolute)


@pytest.mark.parametrize("name", ["add.f32", "add.rm.f32"])
def test_the_hosts_rounding_neither_matters_nor_changes(name):
    libm = ctypes.CDLL("libm.so.6")
    upward = 0x800 if platform.machine() == "x86_64" else 0x400000
    assert libm.fesetround(upward) == 0
    try:
        [(_, got)] = recording.results_of(Driver.emulated(), [kernels.form(name, *["f32"] * 3)])
        assert libm.fegetround() == upward
    finally:
        libm.fesetround(0)
    assert recording.digest(got) == recording.recorded_digests()[name]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("add.s32 d, a", "too few operands"),
        ("fma.rn.f32 d, a, a", "needs 4 operands"),
        ("mul.s32 d, a, a", "needs .lo, .hi or .wide"),
        ("setp.f32 p, a, a", "needs a comparison"),
        ("shf.l.b32 d, a, a, a", "needs .clamp or .wrap"),
        ("cvt.s32.f32 d, a", "needs .rni"),
        ("cvt.rn.satfinite.e2m3x2.f32 d, a, a", "needs sm_100"),
    ],
)
def test_a_malformed_instruction_is_refused(text, complaint, capfd):
    arguments = kernels.form(text, "b32", "b32"), operands(("b32",), kernels.BLOCK), "sm_90"
    # In a process of its own, which has not yet printed a refusal.
    pool = multiprocessing.get_context("spawn").Pool(1)
    with pool, pytest.raises(DriverError, match="INVALID_PTX"):
        pool.apply_async(kernels.emulate, arguments).get(300)
    assert complaint in capfd.readouterr().err
