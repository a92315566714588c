"""An op that only the worker's process defines: tests/plugins/own_op.cpp."""

import os

from harness import BUILD, expectations, kcts, records

OWN = ["--impl", BUILD / "tests/own_op_program", "--target", "cpu"]
FAULTY = os.environ | {"OWN_OP_FAULT": "1"}
SMALLEST = "mirror_rows:v1:rows=1,cols=38"


def test_the_command_does_not_know_the_op_by_itself():
    assert "unknown op 'mirror_rows'" in kcts("replay", SMALLEST, "--target", "cpu", status=2)


def test_it_is_planned_run_and_reported(tmp_path):
    options = ["--op", "mirror_*", "--tier", "gate", "--verbose", "--out", tmp_path]
    output = kcts("run", *OWN, *options)
    header, cases = records(tmp_path)
    assert header["planned"] == len(cases) > 300
    assert {case["status"] for case in cases} == {"pass", "empty"}
    for large in ("rows=700,cols=2048", "rows=65537"):  # its own, and a derived one
        assert any(large in case["case"] for case in cases)
    for report in (output, (tmp_path / "summary.md").read_text()):
        assert "35/36" in report
    assert "never drawn" in output
    assert "PASS" in kcts("report", tmp_path)
    assert "mirror_rows" in (tmp_path / "report.html").read_text()


def test_a_wrong_implementation_is_caught_shrunk_and_replayed(tmp_path):
    output = kcts("run", *OWN, "--out", tmp_path, status=1, env=FAULTY)
    failures = [case for case in records(tmp_path)[1] if case["status"] == "fail"]
    assert {case["shrunk"] for case in failures} == {SMALLEST}
    assert f"kcts replay {SMALLEST} --target cpu" in output
    assert "the case spans 76 elements" in kcts("replay", SMALLEST, *OWN, status=1, env=FAULTY)
    assert "PASS" in kcts("replay", tmp_path / "results.jsonl", *OWN)


def test_its_failures_can_be_waived_by_its_fields(tmp_path):
    waiver = f'[[waive]]\nwhere = "cols>=38"\nwitness = "{SMALLEST}"\nreason = "known"'
    known = expectations(tmp_path, waiver)
    assert "xfail" in kcts("run", *OWN, *known, env=FAULTY)
    assert "is stale" in kcts("run", *OWN, *known, status=1)


def test_its_contract_and_fields_refuse_bad_cases(tmp_path):
    (tmp_path / "saved.txt").write_text("mirror_rows:v1:cols=33\n")
    refusal = kcts("run", *OWN, "--corpus", tmp_path / "saved.txt", status=2)
    assert "saved.txt:1: rows of 33 are not allowed" in refusal
    assert "did you mean 'cols'" in kcts("replay", "mirror_rows:v1:colz=3", *OWN, status=2)


def test_it_can_be_timed():
    assert "TB/s" in kcts("bench", "--op", "mirror_rows", *OWN)


def test_a_worker_that_speaks_another_protocol_is_named(tmp_path):
    program = tmp_path / "old"
    program.write_text("""#!/bin/sh\necho '{"ops": {}}' >&3\ncat <&3 >/dev/null\n""")
    program.chmod(0o755)
    assert "another release" in kcts("run", "--impl", program, "--target", "cpu", status=3)
