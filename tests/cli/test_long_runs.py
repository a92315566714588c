"""Failures come out at once, and long runs cost no more than their cases."""

import os
import re
import resource
import subprocess

from harness import KCTS, expectations, kcts, python_cast, records

SMALL = ["--target", "emu:gfx942", "--op", "compute_scale"]


def usage_of(*arguments, status=0):
    process = subprocess.Popen([KCTS, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ending)
    assert process.returncode == status
    return usage


def test_a_failure_is_shown_and_saved_before_it_is_shrunk(tmp_path):
    (tmp_path / "first.txt").write_text("cast:v1:rows=7,cols=77,to=f16")
    # Only the shrinker asks for an empty one with these columns.
    trouble = (
        "import time\n    if x.shape == (0, 77): time.sleep(600)\n    assert x.shape != (7, 77)"
    )
    subject = [*python_cast(tmp_path / "mine.py", trouble), "--corpus", tmp_path / "first.txt"]
    command = [KCTS, "run", *subject, "--timeout", "600", "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "rows=7,cols=77" in next(line for line in process.stderr if "FAIL" in line)
        finally:
            process.kill()
    assert "AssertionError" in (tmp_path / "results.jsonl").read_text()


def test_an_interrupted_run_shrinks_its_failures_when_it_is_resumed(tmp_path):
    run = ["run", "--target", "emu:gfx942", "--impl", "faulty:fnuz-max-448", "--out", tmp_path]
    kcts(*run, status=1)
    whole = [record.get("shrunk") for record in records(tmp_path)[1]]
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().replace('"shrunk":', '"lost":'))
    kcts(*run, "--resume", status=1)
    assert [record.get("shrunk") for record in records(tmp_path)[1]] == whole


def test_shrinking_reuses_its_worker(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "raise ValueError", more="print('loaded')")
    assert kcts("run", *subject, "--jobs", 1, "--shrink-time", 0, status=1).count("loaded") == 2


def test_the_report_has_the_first_failures_evidence_beside_the_shrunk_one(tmp_path):
    (tmp_path / "first.txt").write_text("cast:v1:rows=7,cols=77,to=f16")
    subject = python_cast(
        tmp_path / "mine.py", "assert x.ndim != 2 or not 70 <= x.shape[1] <= 77, x.shape"
    )
    run = ["run", *subject, "--corpus", tmp_path / "first.txt", "--cases", 1, "--out", tmp_path]
    assert "AssertionError: (0, 77)" in kcts(*run, status=1)
    kcts("report", tmp_path, status=1)
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"AssertionError: \(0, 77\).*AssertionError: \(7, 77\)", page, re.S)


def test_a_budget_holds_however_many_cases_are_asked_for(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    run = ["run", "--target", "emu:gfx942", "--cases", 1_000_000, "--budget", "1s"]
    assert "INCOMPLETE" in kcts(*run, "--out", tmp_path, status=3, preexec_fn=limit)
    assert "INCOMPLETE" in kcts("report", tmp_path, status=3)


def test_memory_does_not_grow_with_the_cases(tmp_path):
    one_in_many = ["--shard", "0/50", "--out", tmp_path]
    few, many = (usage_of("run", *SMALL, *one_in_many, "--cases", n) for n in (2000, 30_000))
    assert many.ru_maxrss - few.ru_maxrss < 10_000  # KiB


def test_waivers_for_other_cases_cost_next_to_nothing(tmp_path):
    entry = '[[waive]]\nop = "compute_scale"\n{} = "{}"\nreason = "why"'
    entries = [entry.format("case", f"compute_scale:v1:n=77777,seed={i}") for i in range(1500)]
    entries += [entry.format("where", f"fill=edges,n={77777 + i}") for i in range(1500)]
    known = expectations(tmp_path, *entries)
    # Processor time, as a ratio, so that neither the machine nor its load matters.
    plain, waived = (usage_of("run", *SMALL, "--cases", 3000, *k).ru_utime for k in ([], known))
    assert waived < 2.5 * plain


def test_a_call_that_may_be_compiling_does_not_outlast_the_budget(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "import time; time.sleep(3600)")
    limits = ["--timeout", 0.1, "--warm-up", "1h", "--budget", "3s"]
    assert "INCOMPLETE" in kcts("run", *subject, *limits, status=3, timeout=600)
