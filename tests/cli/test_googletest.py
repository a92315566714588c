"""kcts/gtest.hpp, through the program in tests/plugins/adapter_test.cpp."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from harness import BUILD, KCTS, kcts, records

PROGRAM = BUILD / "tests/adapter_test"
SUITE = "kcts_group_index_select"
ON_CPU = f"--gtest_filter={SUITE}.cpu"
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}


def run(*command, status=0, cwd=None, **variables):
    """Its output, both streams together."""
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | variables,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def names_that(outcome, output):
    return re.findall(rf"^\[ +{outcome} +\] (\S+) \(", output, re.M)


def verdict_in(folder):
    return (folder / "summary.md").read_text().replace("\\", "").splitlines()[0]


def test_a_failure_holds_its_evidence_and_a_replay_line_that_works_anywhere(tmp_path):
    folder = tmp_path / "it's mine"
    folder.mkdir()
    program = shutil.copy(PROGRAM, folder)
    (folder / "chip.toml").write_text('version = 1\n[arch.my-chip]\nlike = "gfx942"\n')
    flags = ["--kcts_target=emu:my-chip", "--kcts_profile=chip.toml", "--gtest_output=xml:r.xml"]
    wrong = {"WRONG_ON": "my-chip", "PATH": "/usr/bin:/bin"}
    printed = run(program, *flags, status=1, cwd=folder, **wrong)

    failure = ElementTree.parse(folder / "r.xml").find(".//testcase[@name='emu_my_chip']/failure")
    for text in [printed, failure.text, failure.get("message")]:
        assert "wrong-value" in text
        assert "Running main()" not in text.split("Failed")[1]
    line = re.search(r"\S*kcts replay .*", failure.text)[0]
    assert "count=3,rows=1,cols=1 " in line
    assert "wrong-value" in run("sh", "-c", line, status=1, cwd="/", **wrong)
    assert "PASS" in run("sh", "-c", line, cwd="/")


@pytest.mark.parametrize("kind", ["xml", "json"])
def test_a_crash_costs_one_test_and_its_last_words_are_kept_as_text(kind, tmp_path):
    report = tmp_path / f"report.{kind}"
    flags = [f"--gtest_output={kind}:{report}", "--kcts_shrink_time=0"]
    printed = run(PROGRAM, *flags, status=1, CRASHES_ON="cpu", PATH=str(KCTS.parent))
    assert sorted(names_that("OK", printed)) == ["Own.StillRuns", f"{SUITE}.emu_gfx942"]
    if kind == "xml":
        text = ElementTree.parse(report).find(".//failure").text
    else:
        suites = json.loads(report.read_text())["testsuites"]
        (suite,) = (suite for suite in suites if suite["name"] == SUITE)
        text = suite["testsuite"][0]["failures"][0]["failure"]
    assert "signal 11" in text
    assert 'last words: ]]> <b> "' in text
    assert re.search(r"\skcts replay group_index_select:", text)


def test_a_flag_replaces_a_variable_which_replaces_the_source(tmp_path):
    def chosen(*flags, **variables):
        run(PROGRAM, ON_CPU, *flags, KCTS_OUT=str(tmp_path), **variables)
        header, _ = records(tmp_path)
        return header["tier"], header["seed"]

    assert chosen(KCTS_SEED="") == ("smoke", 5)
    assert chosen(KCTS_SEED="6", KCTS_TIER="gate", KCTS_MAX_BYTES="1KiB") == ("gate", 6)
    assert chosen("--kcts_seed=7", "--kcts_seed=8", KCTS_SEED="6") == ("smoke", 8)


def test_known_failures_are_chosen_at_run_time_and_go_stale(tmp_path):
    run(PROGRAM, f"--kcts_out={tmp_path}/{{program}}", status=1, WRONG_ON="cpu")
    known = str(tmp_path / "known.toml")
    kcts("draft", tmp_path / "adapter_test", "--out", known, "--reason", "a bit is flipped")
    assert "xfail" in run(PROGRAM, WRONG_ON="cpu", KCTS_EXPECT=known)
    assert names_that("FAILED", run(PROGRAM, status=1, KCTS_EXPECT=known)) == [f"{SUITE}.cpu"]


def test_listing_sharding_repeating_and_brevity(tmp_path):
    out = {"KCTS_OUT": str(tmp_path / "out")}
    listed = run(PROGRAM, "--gtest_list_tests", KCTS_TARGET="cuda:0, hip:1,cuda:0", **out)
    assert f"{SUITE}.\n  cuda_0\n  hip_1\n" in listed
    assert len(re.findall("^  ", listed, re.M)) == 3
    assert not (tmp_path / "out").exists()

    shards = [run(PROGRAM, GTEST_TOTAL_SHARDS="2", GTEST_SHARD_INDEX=i, **out) for i in "01"]
    assert sorted(len(names_that("OK", shard)) for shard in shards) == [1, 2]
    shared = len(records(tmp_path / "out")[1])
    assert len(names_that("OK", run(PROGRAM, "--gtest_repeat=2", **out))) == 6
    assert len(records(tmp_path / "out")[1]) == shared

    assert "PASS:" in run(PROGRAM, ON_CPU)
    brief = run(PROGRAM, ON_CPU, "--gtest_brief=1", f"--gtest_output=xml:{tmp_path}/r.xml")
    assert all(re.match(r"Running main|Note:|\[", line) for line in brief.splitlines())
    assert "PASS:" in ElementTree.parse(tmp_path / "r.xml").find(".//property").get("value")


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ([ON_CPU], {"DECLINES_ON": "cpu"}, "NOTHING WAS TESTED"),
        ([], {"OFFERS": "nothing"}, "offers none of the ops"),
        ([ON_CPU], {"KCTS_TARGET": "emu:sm_90"}, f"no test {SUITE}.cpu"),
        (["--kcts_target="], {}, "--target must not be empty"),
        (["--kcts_teir=gate"], {}, "did you mean '--tier'"),
        (["--kcts_tier", "gate"], {}, "--tier"),
        ([], {"KCTS_TIER": "gaet"}, "did you mean 'gate'"),
        (["--kcts_help"], {}, "nothing was tested"),
    ],
    ids=str,
)
def test_a_test_that_ran_nothing_fails(flags, variables, cause):
    assert cause in run(PROGRAM, *flags, status=1, **variables)


def test_an_absent_gpu_is_skipped_only_when_asked_and_hides_no_mistake(tmp_path):
    def outcomes(*flags, status, **variables):
        variables |= NO_GPU | {"KCTS_TARGET": "cuda:0"}
        printed = run(PROGRAM, *flags, status=status, **variables)
        return names_that("SKIPPED", printed), printed

    assert outcomes(status=1)[0] == []
    assert outcomes(status=1, KCTS_SKIP_ABSENT_GPU="0")[0] == []
    skipped, printed = outcomes(status=0, KCTS_SKIP_ABSENT_GPU="1", KCTS_OUT=str(tmp_path))
    assert skipped == [f"{SUITE}.cuda_0"]
    assert "cuda:0 (this machine has no such GPU)" in printed
    assert "NOTHING WAS TESTED" in verdict_in(tmp_path)
    for mistake in ["tier=nope", "expect=missing.toml", "corpus=missing.txt", "target=cuda:x"]:
        assert outcomes("--kcts_skip_absent_gpu", f"--kcts_{mistake}", status=1)[0] == []


CTEST_PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(users NONE)
enable_testing()
include(GoogleTest)
add_executable(adapter_test IMPORTED)
set_target_properties(adapter_test PROPERTIES IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/adapter_test)
gtest_discover_tests(adapter_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 600)
"""


def test_parallel_ctest_leaves_one_true_summary(tmp_path):
    shutil.copy(PROGRAM, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(CTEST_PROJECT)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    out = tmp_path / "out"
    skipping = {"KCTS_SKIP_ABSENT_GPU": "1"}

    def ctest(*options, status, **variables):
        variables |= NO_GPU | {"KCTS_TARGET": "cpu,emu:gfx942,cuda:0", "KCTS_OUT": str(out)}
        command = ["ctest", "--test-dir", tmp_path / "build", "-j2", *options]
        printed = run(*command, status=status, **variables)
        return printed, verdict_in(out), {(r["target"], r["status"]) for r in records(out)[1]}

    printed, verdict, found = ctest(status=8, WRONG_ON="cpu", **skipping)
    assert "cuda_0 (Skipped)" in printed
    assert re.match(r"## FAIL.*cuda:0 \(this machine has no such GPU\)", verdict)
    assert {("cpu", "fail"), ("emu:gfx942", "pass")} <= found

    # Neither a later pass nor a later error hides the failure.
    for name, status in [("emu_gfx942", 0), ("cuda_0", 8)]:
        _, verdict, again = ctest("-R", name, status=status)
        assert (verdict[:7], again) == ("## FAIL", found)

    _, verdict, found = ctest(status=8)
    assert re.match(r"## INCOMPLETE.*adapter_test.group_index_select.cuda_0", verdict)
    assert {("cpu", "pass"), ("emu:gfx942", "pass")} <= found

    _, verdict, _ = ctest(status=0, **skipping)
    assert re.match(r"## PASS.*cuda:0 \(this machine has no such GPU\)", verdict)
    kcts("report", out)

    # What other code passed says nothing of this code.
    with (tmp_path / "adapter_test").open("ab") as program:
        program.write(b"rebuilt")
    _, verdict, found = ctest("-R", "cuda_0", status=0, **skipping)
    assert (verdict.split(":")[0], found) == ("## NOTHING WAS TESTED", set())


def test_a_program_of_the_first_release_takes_the_flags_too():
    printed = run(BUILD / "tests/widen_test", "--kcts_seed=3")
    assert names_that("OK", printed) == ["kcts_cast.cpu"]
    assert "seed 3" in printed
