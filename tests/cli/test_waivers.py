"""A waiver excuses one bug, and shows when that is gone."""

import os
import re
from pathlib import Path

import pytest
import tomllib

from harness import ROOT, expectations, kcts, python_cast, records

QUANTIZER = """
import numpy as np
import kcts

@kcts.implements("quantize_rowwise")
def quantize(call):
    x = call.numpy("x")
    inputs = {{name: call.numpy(name) for name in call.inputs}}
    if {drops_last_column} and x.shape[-1] > 1:
        inputs["x"] = x.copy()
        inputs["x"][..., -1] = 0
    for name, value in kcts.reference("quantize_rowwise", **inputs, **call.attrs).items():
        call.numpy(name)[...] = value
    q = call.numpy("q")
    q[np.isnan(q.astype(np.float32))] = 1
"""
E5M2 = "cast:v1:rows=2,cols=3,to=e5m2"
NEGATES = 'if to == "e5m2": y[np.isfinite(y)] *= -1'


def test_a_new_bug_beside_a_drafted_one_fails(tmp_path):
    def gate(drops_last_column, *arguments, status):
        source = QUANTIZER.format(drops_last_column=drops_last_column)
        (tmp_path / "mine.py").write_text(source)
        subject = ["--target", "cpu", "--impl", tmp_path / "mine.py", "--shrink-time", 0]
        kcts("run", *subject, "--cases", 200, *arguments, "--out", tmp_path, status=status)
        return {r["case"]: r["status"] for r in records(tmp_path)[1]}

    known = ["--expect", tmp_path / "known.toml"]
    first = gate(False, status=1)
    kcts("draft", tmp_path, "--out", known[1])
    gate(False, *known, status=0)
    second = gate(True, *known, status=1)
    changes = {(first[case], second[case]) for case in first}
    assert changes >= {("pass", "fail"), ("fail", "fail")}
    assert ("pass", "xfail") not in changes


def test_a_draft_does_not_excuse_the_same_symptom_in_a_case_that_passed(tmp_path):
    def gate(condition, *arguments, status):
        subject = python_cast(tmp_path / "mine.py", after=f"if {condition}: y[...] = 1")
        kcts("run", *subject, "--shrink-time", 0, *arguments, "--out", tmp_path, status=status)

    gate("x.size % 2", status=1)
    kcts("draft", tmp_path, "--out", tmp_path / "known.toml")
    gate("x.size % 2", "--expect", tmp_path / "known.toml", status=0)
    gate("x.size", "--expect", tmp_path / "known.toml", status=1)


def test_each_error_gets_an_entry_and_a_witness_of_its_own(tmp_path):
    first = 'if to == "e5m2": raise ValueError(f"bad shape {x.shape}")'
    second = '\n    if to == "e4m3fn": raise KeyError("other")'
    options = ["--cases", 100, "--shrink-time", 0, "--out", tmp_path]
    kcts("run", *python_cast(tmp_path / "mine.py", first + second), *options, status=1)
    entries = tomllib.loads(kcts("draft", tmp_path))["waive"]
    assert {(entry["where"], entry["symptom"]) for entry in entries} == {
        ("to=e5m2", "ValueError: bad shape (N)"),
        ("to=e4m3fn", "KeyError: 'other'"),
    }
    known = ["--expect", tmp_path / "known.toml"]
    kcts("draft", tmp_path, "--out", known[1])
    fixed = kcts("run", *python_cast(tmp_path / "mine.py", first), *options, *known, status=1)
    assert "1 xpass" in fixed


def test_an_intermittent_failure_is_drafted_without_a_witness(tmp_path):
    mark = f"pathlib.Path({str(tmp_path / 'failed')!r})"
    once = f"import pathlib\n    if not {mark}.exists(): {mark}.touch(); assert False"
    subject = python_cast(tmp_path / "mine.py", once)
    options = ["--jobs", 1, "--shrink-time", 0, "--out", tmp_path]
    assert "intermittent: failed 1 of" in kcts("run", *subject, *options, status=1)
    kcts("draft", tmp_path, "--out", tmp_path / "known.toml")
    known = ["--expect", tmp_path / "known.toml"]
    assert "1 waivers with no witness" in kcts("run", *subject, *known)
    kcts("run", *python_cast(tmp_path / "mine.py", "assert x.size < 9"), *options, *known, status=1)


def test_a_draft_does_not_excuse_the_cases_that_were_declined(tmp_path):
    def gate(before, *arguments, status):
        subject = python_cast(
            tmp_path / "mine.py", before, 'if x.size % 2 or to == "f16": y[...] = 1'
        )
        kcts("run", *subject, "--shrink-time", 0, *arguments, "--out", tmp_path, status=status)

    gate('if to == "f16": raise kcts.Unsupported("not yet")', status=1)
    kcts("draft", tmp_path, "--out", tmp_path / "known.toml")
    gate("", "--expect", tmp_path / "known.toml", status=1)


@pytest.mark.parametrize(
    ("bug", "entry", "message"),
    [
        ("raise kcts.Unsupported('no')", f'[[expect]]\ncase = "{E5M2}"', "is unsupported (no)"),
        ("raise kcts.Unsupported('no')", f'[[waive]]\nwitness = "{E5M2}"', "is unsupported"),
        (
            "raise ValueError",
            f'[[waive]]\nkind = "error"\nreason="b"\n[[waive]]\nkind = "race"\nwitness = "{E5M2}"',
            "fails in another way",
        ),
    ],
)
def test_a_witness_that_does_not_show_its_bug_is_stale(bug, entry, message, tmp_path):
    subject = python_cast(tmp_path / "mine.py", f'if to == "e5m2": {bug}')
    known = expectations(tmp_path, entry + '\nreason = "why"')
    assert f"is stale, as this case {message}" in kcts("run", *subject, *known, status=1)


def test_a_witness_implies_its_op(tmp_path):
    broken = '@kcts.implements("index_add")\ndef index_add(call):\n    raise ValueError'
    subject = python_cast(tmp_path / "mine.py", after=NEGATES, more=broken)
    known = expectations(tmp_path, f'[[waive]]\nwitness = "{E5M2}"\nreason = "why"')
    report = kcts("run", *subject, *known, "--shrink-time", 0, status=1)
    assert set(re.findall(r"FAIL  (\w+)", report)) == {"index_add"}


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ('symptom = "y: * -> other sign"', "XFAIL"),
        ('symptom = ["y: nan -> *", "y: * -> neighbour"]', "FAIL"),
        ('where = "to=f16|e5m2, cols>=3, rows<=2"', "XFAIL"),
        ('where = "cols>=4"', "FAIL"),
        ('where = "to=float8_e5m2,rows=02"', "XFAIL"),
        (f'except = "{E5M2}"', "FAIL"),
        (f'case = ["cast:v1:to=f16", "{E5M2}"]', "XFAIL"),
    ],
)
def test_keys_narrow_an_entry(keys, status, tmp_path):
    subject = python_cast(tmp_path / "mine.py", after=NEGATES)
    known = expectations(tmp_path, f'[[waive]]\n{keys}\nreason = "why"')
    assert kcts("replay", E5M2, *subject, *known, status=1 if status == "FAIL" else 3).startswith(
        status
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('reason = " "', "the reason is empty"),
        ('reason = "why"\ntarget = "gfx942"', "did you mean 'emu:gfx942'"),
        ('reason = "why"\ntarget = "cdua:*"', "no target matches"),
        ('reason = "why"\nwhere = "to>=1"', "not a number"),
        ('reason = "why"\nwhere = "rows==4"', "must be a whole number"),
        ('reason = "why"\nsymptom = []', "one or more"),
    ],
)
def test_an_entry_that_can_mean_nothing_is_refused(keys, message, tmp_path):
    known = expectations(tmp_path, f"[[waive]]\n{keys}")
    assert message in kcts("run", "--target", "cpu", "--op", "cast", *known, status=2)


def test_an_implementation_is_known_by_its_name_and_no_home_folder_is_shared(tmp_path):
    home = tmp_path / "alice"
    (home / "b").mkdir(parents=True)
    path = python_cast(home / "b/mine.py", 'if to == "e5m2": raise ValueError(__file__)')[-1]
    at_home = {"cwd": home, "env": os.environ | {"HOME": str(home)}}
    run = ["run", "--target", "cpu", "--shrink-time", 0, "--impl"]
    kcts(*run, path, "--out", "out", status=1, **at_home)
    kcts("report", "out", status=1, **at_home)
    kcts("draft", "out", "--out", "out/known.toml", **at_home)
    for file in (home / "out").iterdir():
        assert "alice" not in file.read_text()
    released = expectations(tmp_path, '[[waive]]\nimpl = "b/mine.py"\nreason = "why"')
    for spelling in ["b/mine.py", "./b/mine.py", path]:
        kcts(*run, spelling, "--expect", "out/known.toml", **at_home)
    kcts(*run, path, *released, **at_home)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "expectations").glob("*.toml")), ids=lambda p: p.name
)
def test_each_shipped_waiver_has_a_witness_a_kind_and_symptoms(path: Path):
    for entry in tomllib.loads(path.read_text())["waive"]:
        assert entry.keys() >= {"witness", "kind", "symptom", "target", "impl"}, entry
    kcts("run", "--target", "cpu", "--op", "cast", "--cases", 1, "--expect", path)
