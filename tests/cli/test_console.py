"""What a run prints: progress on standard error, and a few lines on standard output."""

import os
import pty
import re
import subprocess

import pytest

from harness import KCTS, kcts, python_cast, records

CAST = ["run", "--op", "cast", "--target", "emu:gfx942"]


def streams(*arguments):
    """The lines of standard output, and of standard error."""
    done = subprocess.run([KCTS, *map(str, arguments)], capture_output=True, text=True, check=True)
    return done.stdout.splitlines(), done.stderr.splitlines()


@pytest.mark.parametrize("keeps_results", [False, True])
def test_a_passing_smoke_run_prints_a_few_short_lines(keeps_results, tmp_path):
    out = ["--out", tmp_path] if keeps_results else []
    lines, _ = streams("run", "--target", "emu:gfx942", "--target", "emu:sm_90", *out)
    assert len(lines) <= 12
    assert re.match(r"PASS: \d+ pass", lines[-1])
    assert (f"kcts report {tmp_path}" if keeps_results else "--verbose") in lines[-2]
    assert "Not tested" in lines[1]
    assert max(map(len, lines[:-2])) <= 120


def test_many_targets_with_limits_of_their_own_take_no_more_lines(tmp_path):
    names = re.findall(r"^emu:(\S+)", kcts("list", "targets"), re.M)[:12]
    profile = tmp_path / "small.toml"
    profile.write_text("version = 1\n" + "".join(f"[arch.{n}]\nshared_kib = 17\n" for n in names))
    run = ["run", "--op", "cast", "--cases", 1, "--profile", profile]
    run += [f"--target=emu:{name}" for name in names]
    lines, _ = streams(*run)
    assert len(lines) == 12
    assert re.fullmatch(r"  and \d+ more", lines[-3])
    assert lines[-1].endswith("on 12 targets (12 emulated)")
    assert kcts(*run, "--verbose").count("departs from the table") == 12


def test_verbose_and_the_report_have_the_table_and_the_notes(tmp_path):
    declines = 'if to == "e5m2": raise kcts.Unsupported("not that")'
    run = ["run", *python_cast(tmp_path / "mine.py", declines), "--cases", 20, "--out", tmp_path]
    brief, verbose = kcts(*run), kcts(*run, "--verbose")
    declined = sum(record["status"] == "unsupported" for record in records(tmp_path)[1])
    reached, edges = map(int, re.search(r"^cast +cpu +(\d+)/(\d+)", verbose, re.M).groups())
    assert f"unsupported or not modelled: {declined} of cast" in brief
    assert f"never reached: {edges - reached} of {edges}" in brief
    kcts("report", tmp_path)
    merged = kcts("merge", tmp_path, "--out", tmp_path / "merged", "--verbose")
    for words in ["not that", "Edges never reached", f"{reached}/{edges}"]:
        assert words not in brief
        assert words in verbose
        assert words in merged
        assert words in (tmp_path / "report.html").read_text()


def test_a_run_that_tests_nothing_says_why(tmp_path):
    subject = python_cast(tmp_path / "mine.py", 'raise kcts.Unsupported("no licence")')
    assert "unsupported: cast on cpu: no licence" in kcts("run", *subject, status=3)


def test_a_log_gets_a_line_of_progress_for_each_quarter():
    lines, progress = streams(*CAST)
    counts = [re.match(r"\[(\d+)/(\d+)\] cast on emu:gfx942", line) for line in progress[1:]]
    planned = int(counts[0][2])
    assert {-(-planned * i // 4) for i in (1, 2, 3, 4)} <= {int(count[1]) for count in counts}
    assert len(counts) < planned / 2
    assert "\x1b" not in "".join(lines + progress)


def test_a_terminal_gets_a_line_of_progress_that_is_erased():
    ours, theirs = pty.openpty()
    with subprocess.Popen([KCTS, *CAST], stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"PASS" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert re.search(rb"\[1/\d+\] cast on emu:gfx942, 0 failed\r\x1b\[K", shown)
    assert b"failed" not in re.sub(rb"\[\d+/[^\r\n]*\r\x1b\[K", b"", shown)


def test_a_replay_of_several_cases_ends_with_a_total(tmp_path):
    cases = tmp_path / "cases.txt"
    cases.write_text("".join(f"cast:v1:rows={rows},to=f16\n" for rows in (1, 2, 3)))
    subject = python_cast(tmp_path / "mine.py", "assert len(x) < 3")
    total = kcts("replay", cases, *subject, status=1).splitlines()[-1]
    assert total.startswith("FAIL: 2 pass, 1 fail; 3 cases in all")


def test_a_conservative_tolerance_is_among_the_limits():
    product = ["run", "--op", "scaled_grouped_mm", "--cases", 2, "--target"]
    assert "conservative" in kcts(*product, "emu:gfx1250")
    assert "conservative" not in kcts(*product, "emu:sm_90")
