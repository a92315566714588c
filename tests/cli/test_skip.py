"""Seeing a plan, leaving cases out of it, and going on after a case took the machine down."""

import subprocess

import pytest

from harness import KCTS, expectations, kcts, python_cast, records, verdicts, wait_for

PLAN = ["--target", "emu:gfx942", "--op", "cast", "--op", "compute_scale", "--seed", 3]


def test_list_cases_prints_what_a_run_runs(tmp_path):
    for options in [[], ["--shard", "1/3", "--skip", "*fill=edges*"]]:
        kcts("run", *PLAN, *options, "--out", tmp_path)
        ran = [case for _, case, status, _ in verdicts(tmp_path) if status != "skipped"]
        assert kcts("list", "cases", *PLAN, *options).splitlines() == ran
    (tmp_path / "plan.txt").write_text(kcts("list", "cases", *PLAN, "--target=cpu", "--cases", 1))
    replayed = kcts("replay", tmp_path / "plan.txt")
    assert "on cpu" in replayed
    assert "on emu:gfx942" in replayed
    assert "only for `list cases`" in kcts("list", "ops", "--seed", 1, status=2)


def test_skipped_cases_do_not_run_and_the_verdict_counts_them(tmp_path):
    run = ["run", "--target", "emu:gfx942", "--impl", "faulty:ocp-bytes-for-fnuz"]
    kcts(*run, "--shrink-time", 0, status=1)
    output = kcts(*run, "--skip", "*to=*fnuz*", "--out", tmp_path)
    skipped = [r["op"] for r in records(tmp_path)[1] if r["status"] == "skipped"]
    assert f"{len(skipped)} skipped" in output.splitlines()[-1]
    assert "skipped: cases of cast" in output
    assert "skipped: compute_scale\n" in kcts("run", *PLAN[:2], "--cases", 1, "--skip", "compute*")
    kcts(*run, "--skip", "cast", status=3)


def test_a_skipped_witness_or_saved_case_is_neither_stale_nor_declined(tmp_path):
    (tmp_path / "saved.txt").write_text("cast:v1:rows=2,cols=3,to=f16")
    known = expectations(tmp_path, '[[waive]]\nwitness = "cast:v1:cols=9,to=f16"\nreason = "why"')
    skips = ["--skip", "cast:v1:to=f16,cols=3,rows=2", "--skip", "cast:*cols=9,to=f16"]
    assert "2 skipped" in kcts("run", *PLAN, "--corpus", tmp_path / "saved.txt", *known, *skips)


@pytest.mark.parametrize(("glob", "cause"), [("casts", "casts"), ("cast:v1:colour=red", "colour")])
def test_a_misspelt_skip_is_refused(glob, cause):
    assert cause in kcts("run", *PLAN, "--skip", glob, status=2)


def test_a_glob_matches_defaults_too_and_one_that_matches_nothing_is_pointed_out():
    def left(glob):
        return kcts("list", "cases", *PLAN[:4], "--skip", glob).splitlines()

    assert all("from=" in case for case in left("*from=f32"))
    assert 0 < len(left("*bf16*")) < len(left("compute*"))
    assert left("*dtpye=*")[0] == "kcts: --skip '*dtpye=*' matches no case of this run"


def test_the_case_that_was_running_is_named_and_comes_last(tmp_path):
    culprit, log, out = "cast:v1:rows=7,cols=77,to=f16", tmp_path / "log", tmp_path / "out"
    hangs = f"""open({str(log)!r}, "a").write(f"{{x.shape}}\\n")
    if x.shape == (7, 77) and os.environ.get("HANG"): time.sleep(600)"""
    (tmp_path / "first.txt").write_text(f"cast:v1:to=f16\n{culprit}")
    run = ["run", *python_cast(tmp_path / "mine.py", hangs, more="import os, time")]
    run += ["--corpus", tmp_path / "first.txt", "--jobs", "1", "--out", out, "--resume"]
    with subprocess.Popen(["env", "HANG=1", KCTS, *run, "--timeout", "600"]) as process:
        try:
            wait_for(lambda: log.exists() and "(7, 77)" in log.read_text())
        finally:
            process.kill()
    (line,) = (out / "running.txt").read_text().splitlines()
    assert line.startswith(f"kcts replay {culprit} --target cpu --impl ")
    kept = {name: (out / name).read_bytes() for name in ["results.jsonl", "running.txt"]}

    assert f"kcts replay {culprit}" in kcts(*run)
    assert log.read_text().splitlines()[-1] == "(7, 77)"
    assert log.read_text().count("(7, 77)") == 2
    assert not (out / "running.txt").exists()

    for name, content in kept.items():
        (out / name).write_bytes(content)
    assert "1 skipped" in kcts(*run, "--skip", culprit)
    assert log.read_text().count("(7, 77)") == 2
    assert "skipped" not in kcts(*run).splitlines()[-1]
