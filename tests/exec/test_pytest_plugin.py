"""What `kcts exec` adds to Python and to pytest. tests/peers has PyTorch and Triton."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from exec.running import needs_cuda, run

SUITE = Path(__file__).parent / "suites/with_findings.py"
GAP = "not-modelled: the emulator does not model the instruction"

OUTCOMES = {
    "test_sound": None,
    "test_overrun": ("failure", "kcts: out-of-bounds on emu:sm_90"),
    "test_sound_after_a_fault": None,
    "test_the_same_overrun_caught": ("failure", "kcts: out-of-bounds"),
    "test_race": ("failure", "kcts: race"),
    "test_race_in_an_expected_failure": ("failure", "kcts: race"),
    "test_race_with_no_environment": ("failure", "kcts: race"),
    "test_race_in_a_child": ("failure", "kcts: race"),
    "test_sound_in_a_pool": None,
    "test_race_in_a_pool_of_an_earlier_test": ("failure", "kcts: race"),
    "test_unmodelled": ("skipped", GAP),
    "test_unmodelled_fixture[0]": ("skipped", GAP),
    "test_unmodelled_fixture[1]": ("skipped", GAP),
    "test_unmodelled_between_users_of_a_fixture": ("skipped", GAP),
    "test_unmodelled_fixture_again": ("skipped", GAP),
    "test_unmodelled_teardown": ("skipped", GAP),
    "test_its_own_failure": ("failure", "assert"),
    "test_with_no_kernel": None,
}


def run_suite(*arguments, **settings):
    command = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", SUITE)
    return run(*command, *arguments, **settings).stdout


@needs_cuda
@pytest.mark.parametrize("workers", [0, 2])
def test_each_test_gets_its_own_findings(tmp_path, workers):
    printed = run_suite("-n", workers, "--junitxml", tmp_path / "junit.xml", status=1)
    cases = {
        case.get("name"): case
        for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    }
    assert cases.keys() == OUTCOMES.keys()
    for name, expected in OUTCOMES.items():
        got = [
            (end.tag, end.get("message")[: len(expected[1]) if expected else None])
            for end in cases[name]
        ]
        assert got == ([expected] if expected else []), name
    # Each worker may set up a shared fixture.
    assert ("4 kernels ran, in 1" if workers else "4 kernels ran, in 14 tests.") in printed
    assert "DriverError" in printed


@needs_cuda
def test_a_finding_outside_any_test_is_shown():
    printed = run_suite("-k", "no_kernel", status=1, env=os.environ | {"AT_IMPORT": "1"})
    assert "Outside any test:\nkcts: race" in printed
    assert "1 passed" in printed


@needs_cuda
def test_a_waived_finding_fails_no_test(tmp_path):
    known = tmp_path / "known.toml"
    known.write_text('version = 1\n[[expect]]\nkind = "race"\nreason = "known"\n')
    printed = run_suite("-k", "child or no_environment", options=["--expect", known])
    assert "2 passed" in printed
    assert "Waived:\nkcts: race" in printed


@needs_cuda
def test_a_skip_for_what_is_not_modelled_is_no_success():
    assert "2 passed, 6 skipped" in run_suite("-k", "unmodelled or after_a_fault", status=3)


@needs_cuda
def test_a_skip_for_what_is_not_modelled_hides_no_failure():
    assert "1 failed, 1 skipped" in run_suite("-k", "between_users or its_own", status=1)


def test_a_file_that_needs_what_is_not_modelled_at_import_is_skipped(tmp_path):
    (tmp_path / "test_a.py").write_text("from kcts_emu import gpu\ngpu.not_modelled('f', 'magic')")
    (tmp_path / "test_b.py").write_text("def test_sound(): pass")
    command = (sys.executable, "-m", "pytest", "-rs")
    printed = run(*command, target="emu:gfx942", status=3, cwd=tmp_path).stdout
    assert "1 passed, 1 skipped" in printed
    assert "test_a.py:1: not-modelled: the emulator does not model magic" in printed


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = 7")
    script = "import sitecustomize, sys; print(sitecustomize.MINE, 'ctypes' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run(sys.executable, "-c", script, target="emu:gfx942", status=3, env=environment)
    assert done.stdout == "7 False\n"
