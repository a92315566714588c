"""Implementations from outside, sound and troubled."""

import re
import subprocess

import pytest

from harness import BUILD, kcts, records, troubled


@pytest.mark.parametrize(
    ("trouble", "status", "evidence"),
    [
        ("crashes", "crash", "killed by signal 11"),
        ("exits", "crash", "exited with status 0"),
        ("hangs", "timeout", "no answer after 1 s"),
        ("dawdles-or-hangs", "timeout", "no answer after 1 s"),
        ("writes-before", "fail", "1 elements before output.0 was changed"),
        ("writes-input", "fail", "was changed"),
        ("errs", "fail", "out of <luck>"),
    ],
)
def test_trouble_costs_only_its_cases_and_is_shrunk(trouble, status, evidence, tmp_path):
    limit = ["--timeout", 1, "--warm-up", 0] if status == "timeout" else []
    report = troubled(trouble, *limit, "--cases", 12, "--out", tmp_path, status=1)
    assert evidence in report
    assert re.search(r"kcts replay group_index_select:v1:count=3,rows=1,cols=[01] ", report)
    statuses = [record["status"] for record in records(tmp_path)[1]]
    assert "pass" in statuses[statuses.index(status) :]


@pytest.mark.parametrize(
    ("variable", "option", "shrinks"),
    [("10m", [], True), ("0", [], False), ("10m", ["--shrink-time", "0s"], False)],
)
def test_no_time_to_shrink_leaves_a_failure_as_it_was_found(
    variable, option, shrinks, tmp_path, monkeypatch
):
    monkeypatch.setenv("KCTS_SHRINK_TIME", variable)
    troubled("errs", *option, "--out", tmp_path, status=1)
    first = next(record for record in records(tmp_path)[1] if record["status"] == "fail")
    assert (first["shrunk"] != first["case"]) == shrinks


def test_a_run_that_tests_nothing_exits_3():
    assert "NOTHING WAS TESTED" in troubled("declines", status=3)
    assert "not offered" in troubled("none", "--op", "cast", status=3)


def test_a_plugin_that_cannot_be_used_is_refused():
    assert "ABI version 99" in troubled("future-abi", status=2)
    assert "did you mean 'table'" in troubled("misspelt", status=2)


def test_constraints_spend_cases_where_the_plugin_runs():
    def passes(trouble):
        return int(re.search(r"PASS: (\d+) pass", troubled(trouble, "--cases", 100, status=0))[1])

    assert passes("none") > 85
    assert passes("unconstrained") < 70


@pytest.mark.parametrize("implementation", ["libcuda_plugin.so", "gather_test"])
def test_a_users_cuda_kernel_runs_on_the_emulator(implementation):
    report = kcts("run", "--target", "emu:gfx942", "--impl", BUILD / "examples" / implementation)
    assert int(re.search(r"PASS: (\d+) pass", report)[1]) > 30


def run(program, *arguments):
    return subprocess.run(
        [BUILD / "examples" / program, *arguments], capture_output=True, text=True
    )


def test_the_googletest_adapter_registers_what_is_offered():
    done = run("gather_test")
    assert done.returncode == 0
    assert "[       OK ] kcts_group_index_select.emu_gfx942" in done.stdout
    assert "[  PASSED  ] 2 tests" in done.stdout


def test_the_worked_example_fails_only_on_wave64():
    for done in [run("row_amax_sm_90"), run("row_amax_gfx942", "portable")]:
        assert (done.returncode, done.stdout) == (0, "amax: 199 399 599\n")
    done = run("row_amax_gfx942")
    assert done.returncode == 1
    assert re.search(r"wave-mask.*\n.*\nin row_amax at .*row_amax.cu:22, block", done.stderr)
