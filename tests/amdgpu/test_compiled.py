"""The suite's own kernels and faults, as AMD's machine code."""

import pytest

from amdgpu.driver import CHIPS, needs_llvm
from harness import CMAKE_CACHE, kcts, records

BUILT = CMAKE_CACHE.get("CMAKE_HIP_ARCHITECTURES", "").split(";")
pytestmark = [needs_llvm, pytest.mark.skipif("gfx942" not in BUILT, reason="no kernels for gfx942")]


def run(folder, chip, *options):
    if chip not in BUILT:
        pytest.skip(f"no kernels for {chip}")
    kcts("run", "--impl", "compiled", "--target", f"emu:{chip}", *options, "--out", folder)
    cases = records(folder)[1]
    assert "not-modelled" not in {case["status"] for case in cases}
    passes = [case for case in cases if case["status"] == "pass" and not case.get("on_host")]
    assert {case.get("ran", "amdgpu") for case in passes} == {"amdgpu"}
    return cases


def test_the_gate_passes_as_gfx942(tmp_path):
    cases = run(tmp_path, "gfx942", "--tier", "gate")
    assert any(case.get("sampled") and case["status"] == "pass" for case in cases)


@pytest.mark.parametrize("chip", [chip for chip in CHIPS if chip != "gfx942"])
def test_the_smoke_tier_passes(tmp_path, chip):
    assert any(case.get("ran") == "amdgpu" for case in run(tmp_path, chip))


@pytest.mark.parametrize("chip", CHIPS)
def test_every_primitive_is_modelled(tmp_path, chip):
    cases = run(tmp_path, chip, "--tier", "basics")
    assert {case["status"] for case in cases} == {"pass"}
    assert "matrix instruction f16" in {case["primitive"] for case in cases}


# Source is caught as gfx942, and machine code is not.
ERASED = {
    "lane-mask-in-32-bits",  # shuffles have no masks
    "shuffle-mask-too-narrow",
    "tile-past-shared-memory",  # Clang refuses it
    "vector-store-misaligned",  # the chip allows it
}
NOT_ON_GFX942 = {"fast-where-precise"}  # nor does its source show there
CHIP_OF = {"host-assumes-64-lanes": "gfx1100"}
FAULTS = [line.split()[0] for line in kcts("list", "faults").splitlines()]


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - ERASED - NOT_ON_GFX942))
def test_a_fault_is_caught_in_compiled_form(fault):
    options = [
        "--target",
        f"emu:{CHIP_OF.get(fault, 'gfx942')}",
        "--fault",
        fault,
        "--shrink-time",
        0,
    ]
    assert kcts("audit", "--impl", "compiled", *options).endswith("1 of 1 faults caught\n")


def test_a_finding_has_the_line_of_the_source():
    options = ["--target", "emu:gfx942", "--shrink-time", 0]
    report = kcts("run", "--impl", "compiled:missing-barrier", *options, status=1)
    assert "quantize_blockwise.cu:" in report


def test_a_chip_that_the_build_lacks_is_refused():
    report = kcts("run", "--impl", "compiled", "--target", "emu:gfx908", status=2)
    assert "CMAKE_HIP_ARCHITECTURES" in report


@pytest.mark.skipif("gfx1250" not in BUILT, reason="no kernels for gfx1250")
def test_gfx1250_is_left_to_the_source_emulator():
    assert "source emulator" in kcts(
        "run", "--impl", "compiled", "--target", "emu:gfx1250", status=2
    )
