"""A verdict names all that was not tested, and every command comes to the same one."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import BUILD, expectations, kcts, python_cast, records

EMU = ["--target", "emu:gfx942"]
FAULT = ["--op", "quantize_blockwise", "--impl", "faulty:fnuz-max-448"]
DECLINES_E5M2 = 'if to == "e5m2": raise kcts.Unsupported("not that")'
DECLINES_INDEX_ADD = """
@kcts.implements("index_add")
def index_add(call):
    raise kcts.Unsupported("never")
"""
E5M2, F16 = "cast:v1:rows=2,cols=3,to=e5m2", "cast:v1:rows=2,cols=3,to=f16"


def verdict(*arguments, **options):
    return kcts(*arguments, **options).splitlines()[-1]


def assert_no_pass_in(folder):
    for name in ["summary.md", "junit.xml", "report.html"]:
        assert not (folder / name).exists() or "PASS" not in (folder / name).read_text()
    assert "INCOMPLETE" in (folder / "summary.md").read_text()


def test_a_case_that_judges_no_value_is_no_pass(tmp_path):
    gate = ["--op", "index_add", "--tier", "gate", "--cases", 40]
    line = verdict("run", *EMU, *gate, "--out", tmp_path)
    assert re.match(r"PASS: \d+ pass, .*\d+ addresses only, \d+ empty", line)
    cases = records(tmp_path)[1]
    assert all(case["judged"] > 0 for case in cases if case["status"] == "pass")
    sampled = next(case["case"] for case in cases if case["status"] == "addresses-only")
    assert verdict("replay", sampled, *EMU, status=3).startswith("NOTHING WAS TESTED")
    assert verdict("replay", "cast:v1:rows=0,to=f16", *EMU).startswith("PASS: 1 empty")


def test_a_case_whose_sample_judges_nothing_runs_whole_if_it_can(tmp_path):
    case = "jagged_unique_indices:v1:count=66000,rows=786432,batch=1,pattern=random"
    kcts("replay", case, *EMU, "--out", tmp_path)
    (record,) = records(tmp_path)[1]
    assert (record["status"], record.get("sampled", False)) == ("pass", False)
    assert "addresses only" in verdict("replay", f"{case},brief=true", *EMU, status=3)


@pytest.mark.parametrize("fields", ["repeat=1,offsets=far", "repeat=3000000"])
def test_any_nan_is_a_right_padding_in_a_large_case(fields):
    case = "jagged_to_padded_dense:v1:lengths=1/0,cols=1,max_length=2,padding_value=nan,dtype=f16"
    assert verdict("replay", f"{case},{fields}", *EMU).startswith("PASS: 1 pass")


def test_an_op_that_never_ran_is_named_and_exits_3_if_it_was_asked_for(tmp_path):
    subject = python_cast(tmp_path / "mine.py", more=DECLINES_INDEX_ADD)
    assert "nothing passed: index_add" in kcts("run", *subject)
    for absent in ["index_add", "scatter_add", "grouped*"]:
        line = verdict("run", *subject, "--op", "cast", "--op", absent, "--out", tmp_path, status=3)
        assert f"never ran: {absent} on cpu" in line
    assert "never ran" in kcts("report", tmp_path, status=3)
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//error") is not None


def test_an_op_that_mostly_declines_is_named_and_a_share_can_be_required(tmp_path):
    subject = python_cast(tmp_path / "mine.py", 'if to != "e5m2": raise kcts.Unsupported("no")')
    assert "less than half ran: cast" in kcts("run", *subject)
    assert "less than 50% ran: cast" in verdict("run", *subject, "--must-run", 0.5, status=3)
    kcts("run", *subject, "--must-run", 0.01)


def test_a_case_that_was_asked_for_must_run(tmp_path):
    subject = python_cast(tmp_path / "mine.py", DECLINES_E5M2)
    saved = tmp_path / "cases.txt"
    for absent in [E5M2, "index_add:v1:count=1,rows=1,cols=1"]:
        saved.write_text(f"{F16}\n{absent}\n")
        assert f"did not run: {absent}" in verdict("replay", saved, *subject, status=3)
        assert f"did not run: {absent}" in verdict("run", *subject, "--corpus", saved, status=3)


def test_known_failures_alone_are_no_pass(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "raise ValueError")
    known = expectations(tmp_path, '[[waive]]\nreason = "all of it"')
    report = kcts("run", *subject, *known, status=3)
    assert report.splitlines()[-1].startswith("NOTHING WAS TESTED")
    assert "1 waivers with no witness" in report
    (tmp_path / "two.txt").write_text(f"{F16}\ncast:v1:rows=0,to=f16")
    kcts(
        "replay",
        tmp_path / "two.txt",
        *python_cast(tmp_path / "mine.py", "assert not x.size"),
        *known,
        status=3,
    )


def test_host_code_is_not_called_emulated(tmp_path):
    subject = [*python_cast(tmp_path / "mine.py")[2:], *EMU]
    run = kcts("run", *subject, "--out", tmp_path)
    for text in [run, kcts("replay", F16, *subject), kcts("report", tmp_path)]:
        assert "no kernel ran on the emulator" in text
        assert "pass on the host" in text
        assert "(emulated)" not in text


def test_a_run_says_when_no_matrix_unit_was_used():
    product = ["run", "--op", "scaled_grouped_mm", "--target"]
    assert "no matrix unit was used: scaled_grouped_mm" in kcts(*product, "emu:gfx1100")
    assert "no matrix unit" not in kcts(*product, "emu:gfx942")


def test_a_profile_that_departs_from_the_table_is_named(tmp_path):
    profile = tmp_path / "chip.toml"
    unit = 'block = 32, alignment_bits = 7, sum_bits = 7, rounding = "toward_zero"'
    profile.write_text(f"version = 1\n[arch.gfx950]\naccumulator.fp8 = {{ {unit} }}\n")
    report = kcts("run", "--target", "emu:gfx950", "--op", "cast", "--profile", profile)
    assert re.search("departs from the table: .*accumulator.fp8", report)


def test_what_was_left_out_is_named_everywhere(tmp_path):
    cut = ["--tier", "bringup", "--cases", 1, "--max-bytes", 1, "--op", "*cast"]
    sharded = os.environ | {"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": "0"}
    report = kcts("run", *EMU, *cut, "--out", tmp_path, env=sharded)
    kcts("report", tmp_path)
    files = [(tmp_path / name).read_text() for name in ["summary.md", "junit.xml", "report.html"]]
    for text in [report, *files]:
        for words in ["builtin", "shard 0/2", "all but 1 of", "--max-bytes", "only these ops"]:
            assert words in text.replace("\\", "")
    assert len(records(tmp_path)[0]["left_out"]) == 2
    assert "implementation builtin" in verdict("replay", F16, *EMU)


def test_an_edited_implementation_is_not_resumed_or_merged(tmp_path):
    subject = python_cast(tmp_path / "mine.py")
    kcts("run", *subject, "--shard", "0/2", "--out", tmp_path / "0")
    python_cast(tmp_path / "mine.py", after="pass")
    kcts("run", *subject, "--shard", "1/2", "--out", tmp_path / "1")
    merge = ["merge", tmp_path / "0", tmp_path / "1", "--out", tmp_path / "whole"]
    assert "implementation's code" in kcts(*merge, status=2)
    resume = ["run", *subject, "--shard", "0/2", "--out", tmp_path / "0", "--resume"]
    assert "implementation's code" in kcts(*resume, status=2)
    (tmp_path / "elsewhere").mkdir()
    moved = python_cast(tmp_path / "elsewhere/mine.py")
    kcts("run", *moved, "--shard", "1/2", "--out", tmp_path / "1")
    kcts(*merge)


def test_a_run_does_not_go_on_with_code_that_was_edited_meanwhile(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "import os; os.utime(__file__, (1, 1)); os.abort()")
    assert "was changed during the run" in kcts("run", *subject, "--jobs", 1, status=3)


@pytest.mark.parametrize("trouble", [["--impl", "./absent.so"], ["--expect", "absent.toml"]])
def test_a_run_that_cannot_start_leaves_no_earlier_pass(trouble, tmp_path):
    run = ["run", *EMU, "--op", "cast", "--out", tmp_path]
    kcts(*run)
    kcts("report", tmp_path)
    earlier = (tmp_path / "results.jsonl").read_text()
    kcts(*run, *trouble, status=2)
    assert_no_pass_in(tmp_path)
    kcts("report", tmp_path, status=2)
    assert (tmp_path / "results.1.jsonl").read_text() == earlier


def test_a_mistyped_run_withdraws_the_verdict_and_loses_nothing(tmp_path):
    run = ["run", *EMU, "--op", "cast", "--out", tmp_path]
    (tmp_path / "report.html").write_text("from another tool")
    kcts(*run)
    for mistake in [["--timeout", ""], ["--timeout="], ["--teir", "gate"], ["--op", "csat"]]:
        kcts(*run, *mistake, status=2)
        assert_no_pass_in(tmp_path)
        assert "Resuming after" in kcts(*run, "--resume")
    assert (tmp_path / "report.html").read_text() == "from another tool"


def test_the_whole_answers_for_what_each_part_was_asked(tmp_path):
    def part(name, *arguments, status=0):
        kcts("run", *arguments, "--part", name, "--out", tmp_path, status=status)
        return (tmp_path / "summary.md").read_text().replace("\\", "")

    part("a", "--target", "cpu", "--op", "cast", "--shard", "0/2")
    assert re.match("## PASS.*shard 0/2 of builtin.a", part("b", *EMU, "--op", "compute_scale"))
    part("c", "--target", "emu:sm_90", "--op", "subwarp_reduce", "--must-run", "100%", status=3)
    assert re.match("## INCOMPLETE.*builtin.c", part("b", *EMU, "--op", "compute_scale"))


@pytest.mark.parametrize("mistake", ["--seed x", "--tier nope", "--cases 0", "--opp cast"])
def test_a_part_that_is_refused_leaves_no_earlier_pass(mistake, tmp_path):
    part = ["run", "--target", "cpu", "--out", tmp_path, "--part"]
    kcts(*part, "a", "--op", "cast")
    kcts(*part, "a", "--op", "cast", *mistake.split(), status=2)
    assert_no_pass_in(tmp_path)
    kcts(*part, "b", "--op", "compute_scale")
    assert "INCOMPLETE" in kcts("report", tmp_path, status=3)


def test_a_merge_that_is_refused_leaves_no_earlier_pass(tmp_path):
    for shard in "01":
        kcts("run", *EMU, "--op", "cast", "--shard", f"{shard}/2", "--out", tmp_path / shard)
    kcts("merge", tmp_path / "0", tmp_path / "1", "--out", tmp_path / "whole")
    kcts("merge", tmp_path / "0", "--out", tmp_path / "whole", status=2)
    assert_no_pass_in(tmp_path / "whole")


def test_diff_sees_a_new_target_and_what_is_no_longer_tested(tmp_path):
    def run(name, *arguments, status=0):
        kcts("run", *arguments, "--out", tmp_path / name, status=status)
        return tmp_path / name

    wave = ["--op", "quantize_blockwise", "--impl", "faulty:reduction-assumes-32-lanes"]
    nvidia = run("nvidia", *wave, "--target", "emu:sm_90")
    both = run("both", *wave, "--target", "emu:sm_90", *EMU, status=1)
    assert "not run -> fail" in kcts("diff", nvidia, both, status=1)
    kcts("diff", both, both)
    kcts("diff", both, nvidia, status=3)

    two_ops = run("two", "--target", "cpu", "--op", "cast", "--op", "index_add")
    whole = run("whole", *python_cast(tmp_path / "mine.py"))
    declining = run("declining", *python_cast(tmp_path / "mine.py", DECLINES_E5M2))
    assert "only in the first: index_add on cpu" in kcts("diff", two_ops, whole, status=3)
    kcts("diff", whole, declining, status=3)
    kcts("diff", declining, whole)
    fewer = run("fewer", "--target", "cpu", "--op", "cast", "--op", "index_add", "--cases", 2)
    assert "left out on cpu" in verdict("diff", two_ops, fewer, status=3)


@pytest.mark.parametrize("renumbered", [False, True])
def test_results_with_a_record_twice_are_refused(renumbered, tmp_path):
    kcts("run", *EMU, *FAULT, "--out", tmp_path, status=1)
    header, cases = records(tmp_path)
    passes = [case for case in cases if case["status"] == "pass"]
    again = [case | {"index": case["index"] + 1000 * renumbered} for case in passes]
    lines = [json.dumps(line) + "\n" for line in [header, *passes, *again]]
    (tmp_path / "results.jsonl").write_text("".join(lines))
    for command in [["report"], ["draft"], ["diff", tmp_path]]:
        assert "twice" in kcts(*command, tmp_path, status=2)


def test_a_record_of_an_unknown_op_is_read_and_counts(tmp_path):
    kcts("run", *EMU, *FAULT, "--out", tmp_path, status=1)
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().replace("quantize_blockwise:v1", "attention:v1"))
    kcts("report", tmp_path, status=1)
    assert "kcts replay attention:v1" in (tmp_path / "report.html").read_text()
    kcts("diff", tmp_path, tmp_path, status=3)
    assert "does not know" in kcts("replay", tmp_path, *FAULT[2:], status=3)


def test_the_verdict_of_a_run_does_not_depend_on_the_ops_of_its_reader(tmp_path):
    kcts("run", *EMU, "--op", "cast", "--shard", "0/2", "--out", tmp_path)
    known = kcts("report", tmp_path)
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().replace('"cast', '"attention'))
    assert kcts("report", tmp_path) == known.replace("ops: cast", "ops: attention")
    # The shard might have held none of an op's cases.
    path.write_text(path.read_text().replace('"ops":["attention"', '"ops":["attention","gelu"'))
    path.write_text(path.read_text().replace('"known_ops":[', '"known_ops":["gelu",'))
    kcts("report", tmp_path)


def test_junit_holds_characters_that_xml_cannot(tmp_path):
    message = "a\x01b\x1bc\uffffd\x00e"
    kcts("run", *EMU, *FAULT, "--shrink-time", 0, "--out", tmp_path, status=1)
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().replace("must be exact", json.dumps(message)[1:-1]))
    kcts("report", tmp_path, "--out", tmp_path / "again.xml", status=1)
    failure = ElementTree.parse(tmp_path / "again.xml").find(".//failure")
    assert "\ufffd".join("abcde") in failure.text


def test_junit_has_times_and_takes_any_path(tmp_path):
    subject = python_cast(tmp_path / os.fsdecode(b"caf\xe9.py"))
    kcts("run", *subject, "--out", tmp_path)
    suites = ElementTree.parse(tmp_path / "junit.xml").findall("testsuite")
    assert float(suites[0].get("time")) > 0
    assert "PASS" in (tmp_path / "summary.md").read_text()


def test_googletest_tests_share_one_true_summary(tmp_path):
    (tmp_path / "small.toml").write_text("version = 1\n[arch.gfx942]\nshared_kib = 8\n")
    out = tmp_path / "out"

    def start(test):
        arguments = ["--", "--out", out, "--profile", tmp_path / "small.toml"]
        program = [BUILD / "tests/kcts_conformance_tests", f"--gtest_filter=kcts_{test}"]
        return subprocess.Popen([*program, *arguments], stdout=subprocess.DEVNULL)

    together = [start("quantize_blockwise.emu_gfx942"), start("cast.emu_gfx942")]
    assert [test.wait() for test in together] == [1, 0]
    assert start("cast.emu_gfx942").wait() == 0
    assert (out / "summary.md").read_text().startswith("## FAIL")
    tests = ElementTree.parse(out / "junit.xml").findall("testsuite[1]/testcase")
    assert {test.get("name"): test.find("failure") is None for test in tests} == {
        "cast": True,
        "quantize_blockwise": False,
    }
    kcts("report", out, status=1)
