"""A failure that comes and goes is called so, and a solid one never is."""

import re
import shlex

import pytest

from harness import kcts, python_cast, records, troubled

AS_FOUND = ["--jobs", 1, "--shrink-time", 0]


def failures(folder):
    return [record for record in records(folder)[1] if record["status"] == "fail"]


@pytest.mark.parametrize("seed", range(10))
def test_one_call_in_twenty_is_intermittent_and_every_call_is_not(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("SEED", str(seed))
    run = ["--seed", seed, "--cases", 300, *AS_FOUND, "--out", tmp_path]
    output = troubled("flickers", *run, status=1)
    assert re.search(r"intermittent: failed \d+ of \d+ runs", output)
    assert all(0 < r["failed_runs"] < r["runs"] and r["intermittent"] for r in failures(tmp_path))

    assert "  intermittent" not in troubled("flips", *run, status=1)
    assert not any("intermittent" in record for record in failures(tmp_path))


def test_an_intermittent_failure_shrinks_and_its_replay_line_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("SEED", "0")
    monkeypatch.setenv("TROUBLE", "flickers")
    output = troubled("flickers", "--cases", 300, "--jobs", 1, "--out", tmp_path, status=1)
    line = re.search(r"kcts (replay \S+:count=3,rows=1,cols=1 .* --repeat .*)", output)[1]
    assert re.search(r"failed \d\d of 500 runs", kcts(*shlex.split(line), status=1))
    corpus = ["--corpus", tmp_path / "cases.txt"]
    kcts("save", tmp_path, *corpus)
    assert "of 500 runs" in troubled("flickers", *corpus, "--cases", 1, *AS_FOUND, status=1)


def test_a_draft_excuses_other_chance_failures_and_no_solid_one(tmp_path, monkeypatch):
    known = ["--expect", tmp_path / "known.toml"]
    monkeypatch.setenv("SEED", "0")
    troubled("flickers", "--cases", 300, *AS_FOUND, "--out", tmp_path, status=1)
    kcts("draft", tmp_path, "--out", known[1])
    monkeypatch.setenv("SEED", "1")
    assert "xfail" in troubled("flickers", "--cases", 300, *AS_FOUND, *known, status=0)
    troubled("flips", *AS_FOUND, *known, status=1)


def test_a_solid_bug_beside_an_intermittent_one_is_a_cause_of_its_own(monkeypatch):
    monkeypatch.setenv("SEED", "0")
    monkeypatch.setenv("WIDE", "1")
    output = troubled("flickers", "--cases", 300, "--jobs", 1, status=1)
    lines = re.findall(
        r"kcts replay group_index_select:v1:(\S+) .*?( --repeat 500)?$", output, re.M
    )
    assert sorted(lines) == [
        ("count=3,rows=1,cols=1", " --repeat 500"),
        ("count=3,rows=1,cols=65", ""),
    ]


def test_a_failure_of_the_first_call_in_each_process_is_solid(tmp_path):
    troubled("flips-first", *AS_FOUND, "--out", tmp_path, status=1)
    assert "intermittent" not in failures(tmp_path)[0]


def test_repeat_finds_what_one_run_misses(tmp_path):
    run = ["flips-each-200th", "--cases", 9, *AS_FOUND, "--out", tmp_path]
    troubled(*run, status=0)
    assert "failed 1 of 200 runs" in troubled(*run, "--repeat", 200, status=1)
    assert "digest" in troubled(*run, "--repeat", 201, "--resume", status=2)


def test_repeat_compares_the_bits_of_an_exact_op(tmp_path):
    payloads = 'calls.append(1)\n    if len(calls) % 4 == 0: y.view("u2")[np.isnan(y)] ^= 1'
    subject = python_cast(tmp_path / "mine.py", after=payloads, more="calls = []")
    replay = ["replay", "cast:v1:rows=1,cols=300,to=f16,fill=edges", *subject]
    kcts(*replay)
    output = kcts(*replay, "--repeat", 8, status=1)
    assert "2 different outputs" in output
    assert "failed 2 of 8 runs" in output


def test_the_suites_kernels_repeat_exactly(tmp_path):
    kcts("run", "--target", "emu:gfx942", "--cases", 4, "--repeat", 2, "--out", tmp_path)
    assert {r["runs"] for r in records(tmp_path)[1] if r["status"] == "pass"} == {2}
