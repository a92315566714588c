"""The suite's own kernels and faults, as PTX."""

import pytest

from exec.running import needs_cuda
from harness import kcts, records, verdicts

pytestmark = needs_cuda


def run(folder, *options, status=0):
    kcts("run", "--impl", "compiled", *options, "--out", folder, status=status)
    return records(folder)[1]


def test_the_gate_passes_as_hopper(tmp_path):
    cases = run(tmp_path, "--target", "emu:sm_90", "--tier", "gate")
    assert "not-modelled" not in {case["status"] for case in cases}
    passes = [case for case in cases if case["status"] == "pass" and not case.get("on_host")]
    assert {case["ran"] for case in passes} == {"ptx"}
    kernels = {kernel for case in passes for kernel in case["kernels"]}
    assert {"hopper_fast_kernel", "hopper_precise_kernel"} <= kernels
    assert any(case.get("sampled") for case in passes)


@pytest.mark.parametrize("arch", ["sm_80", "sm_89", "sm_120"])
def test_the_smoke_tier_passes(tmp_path, arch):
    cases = run(tmp_path, "--target", f"emu:{arch}")
    assert "not-modelled" not in {case["status"] for case in cases}


@pytest.mark.parametrize("arch", ["sm_80", "sm_89", "sm_90"])
def test_every_primitive_is_modelled(tmp_path, arch):
    cases = run(tmp_path, "--target", f"emu:{arch}", "--tier", "basics")
    assert {case["status"] for case in cases} == {"pass"}
    assert "matrix instruction f16" in {case["primitive"] for case in cases}


def test_large_cases_are_judged_as_they_are_from_source(tmp_path):
    options = ["--target", "emu:sm_90", "--tier", "gate", "--op", "cast", "--cases", 1]
    kcts("run", *options, "--out", tmp_path / "source")
    run(tmp_path / "ptx", *options)
    assert sum(bool(case.get("sampled")) for case in records(tmp_path / "ptx")[1]) > 10
    pairs = zip(*(sorted(verdicts(tmp_path / form)) for form in ("ptx", "source")), strict=True)
    for ptx, source in pairs:
        # A brief case cuts a block short after so many steps, which the two count differently.
        is_cut = "brief" in ptx[1] and {ptx[2], source[2]} == {"pass", "addresses-only"}
        assert ptx == source or is_cut


# They need 64 lanes, AMD's limit on a launch's threads, or an instruction of AMD's.
ONLY_ON_AMD = {
    "block-of-three-warps",
    "cache-grid-not-capped",
    "cap-leaves-out-grid-y",
    "conversion-not-clamped",
    "lane-mask-in-32-bits",
    "mfma-lanes-misplaced",
    "reduction-assumes-32-lanes",
    "subwarp-assumes-32-lanes",
}
FAULTS = [line.split()[0] for line in kcts("list", "faults").splitlines()]


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in ONLY_ON_AMD])
def test_a_fault_is_caught_in_compiled_form(fault):
    options = ["--target", "emu:sm_90", "--fault", fault, "--shrink-time", 0]
    report = kcts("audit", "--impl", "compiled", *options)
    assert report.endswith("1 of 1 faults caught\n")


def test_source_says_that_source_ran(tmp_path):
    kcts("run", "--target", "emu:sm_90", "--op", "ocp_to_fnuz", "--out", tmp_path)
    assert {case.get("ran") for case in records(tmp_path)[1] if case["judged"]} == {"source"}


def test_without_reaches_the_compiled_kernels(tmp_path):
    options = ["--op", "scaled_grouped_mm", "--tier", "gate", "--max-bytes", "256KiB"]
    cases = run(tmp_path, "--target", "emu:sm_90", *options, "--without", "wgmma")
    assert not any("hopper" in kernel for case in cases for kernel in case.get("kernels", []))


def test_the_cpu_is_refused():
    assert "runs a GPU's code" in kcts("run", "--impl", "compiled", "--target", "cpu", status=2)


def test_a_finding_has_the_line_of_the_source():
    options = ["--target", "emu:sm_90", "--shrink-time", 0]
    report = kcts("run", "--impl", "compiled:missing-barrier", *options, status=1)
    assert "quantize_blockwise.cu:" in report
    assert "--impl compiled:missing-barrier" in report
