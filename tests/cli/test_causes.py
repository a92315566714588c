"""Failures are grouped into causes, which open the console and the reports."""

import re
import shlex

import pytest

from harness import kcts, python_cast, records

AMD = ["--target", "emu:gfx942"]


def causes(output):
    """Each cause's heading, the lines under it, and its count of cases."""
    found = re.findall(r"^(FAIL  .* (\d+) cases?)\n((?:  .*\n)*)", output, re.M)
    return [(heading, details, int(count)) for heading, count, details in found]


def replay_line(details):
    return re.search(r"kcts (replay .*)", details)[1]


def test_one_limit_of_a_chip_is_one_cause_across_ops(tmp_path):
    profile = tmp_path / "tiny.toml"
    profile.write_text(
        'version = 1\n[arch.tiny]\nlike = "gfx942"\nmax_block_threads = 128\nshared_kib = 1\n'
    )
    chip = ["--target", "emu:tiny", "--profile", profile, "--shrink-time", 0]
    output = kcts("run", *chip, "--out", tmp_path, status=1)
    first, *others = causes(output)
    failures = [record for record in records(tmp_path)[1] if record["status"] == "fail"]
    assert re.match(r"FAIL  \d\d ops on emu:tiny .* launch-limit", first[0])
    assert "threads a block" in first[1]
    assert first[2] == sum(record["kind"] == "launch-limit" for record in failures)
    assert len(others) <= 1
    assert first[2] + sum(other[2] for other in others) == len(failures)
    assert "threads a block" in kcts(*shlex.split(replay_line(first[1])), status=1)

    assert causes(kcts("report", tmp_path, status=1)) == [first, *others]
    page = (tmp_path / "report.html").read_text()
    assert page.count("<article") == 1 + len(others)
    assert page.index("<article") < page.index("<table")
    summary = (tmp_path / "summary.md").read_text()
    assert summary.index("### Cause 1") < summary.index("| Op |")


@pytest.mark.parametrize(
    ("fault", "op"),
    [
        ("missing-barrier", "quantize_blockwise"),
        ("plain-add", "group_index_select_backward"),
        ("ties-away", "cast"),
        ("k-tail-dropped", "*grouped_mm"),
        ("e8m0-mantissa-leak", "*quantize_mx*"),
    ],
)
def test_one_bug_is_shown_and_saved_once_for_each_line_that_shows_it(fault, op, tmp_path):
    run = ["run", *AMD, "--impl", f"faulty:{fault}", "--op", op, "--out", tmp_path]
    found = causes(kcts(*run, status=1))
    # Two kernels inline the helper that has this bug.
    assert len(found) == (2 if fault == "plain-add" else 1)
    assert f"Added {len(found)} cases" in kcts("save", tmp_path, "--corpus", tmp_path / "c.txt")


def test_two_messages_are_two_causes_and_each_shrinks_to_its_own(tmp_path):
    bugs = 'if x.size < 3: raise KeyError(x.shape)\n    if to == "e5m2": raise ValueError(x.shape)'
    subject = python_cast(tmp_path / "mine.py", bugs)
    found = causes(kcts("run", *subject, "--jobs", 1, status=1))
    assert [count for *_, count in found] == sorted((count for *_, count in found), reverse=True)
    by_error = {re.search(r"\w+Error", details)[0]: details for _, details, _ in found}
    assert len(found) == len(by_error) == 2
    for error, details in by_error.items():
        assert error in kcts(*shlex.split(replay_line(details)), status=1)


def test_messages_that_differ_only_after_a_long_prefix_are_two_causes(tmp_path):
    bugs = 'raise ValueError("in a kernel, " * 12 + ("empty" if x.size == 0 else "too wide"))'
    subject = python_cast(tmp_path / "both.py", before=f"if x.size == 0 or x.size > 99: {bugs}")
    assert len(causes(kcts("run", *subject, "--shrink-time", 0, status=1))) == 2


def test_two_bugs_in_the_values_of_one_op_are_told_apart_by_their_fields(tmp_path):
    spoils = 'if to == "e5m2" or call.attrs["saturation"] == "none": y[...] = 7'
    subject = python_cast(tmp_path / "mine.py", after=spoils)
    found = causes(kcts("run", *subject, "--cases", 200, status=1))
    assert len(found) == 2
    for field in ["to=e5m2", "saturation=none"]:
        (details,) = [d for _, d, _ in found if f"only where {field}" in d]
        assert field in replay_line(details)
        assert "rows=1,cols=1," in replay_line(details)


ONE_FORMAT = """
import kcts

def implement(op):
    @kcts.implements(op)
    def run(call):
        inputs = {{name: call.numpy(name) for name in call.inputs}}
        for name, value in kcts.reference(op, **inputs, **call.attrs).items():
            call.numpy(name)[...] = 7 if {bad}[op] in call.attrs.values() else value

for op in {bad}:
    implement(op)
"""


@pytest.mark.parametrize("other", ["e4m3fnuz", "e5m2"])
def test_ops_that_fail_with_the_same_format_have_one_cause(other, tmp_path):
    bad = {"cast": "e4m3fnuz", "compute_scale": "e4m3fnuz", "quantize_rowwise": other}
    (tmp_path / "mine.py").write_text(ONE_FORMAT.format(bad=bad))
    output = kcts("run", "--target", "cpu", "--impl", tmp_path / "mine.py", status=1)
    found = causes(output)
    assert len(found) == len(set(bad.values()))
    shared = next(cause for cause in found if "format=e4m3fnuz or to=e4m3fnuz" in cause[1])
    assert ("3 ops" if other == "e4m3fnuz" else "compute_scale") in shared[0]
