"""Python implementations under `kcts run`."""

import re
import shlex
import sys

import pytest

from harness import ROOT, kcts, records

PYTHON = ["--python", sys.executable]
GATHER = """
import os
import numpy as np
import kcts

@kcts.implements("group_index_select")
def gather(call):
    for names in zip(*map(call.members, ["input", "indices", "output"])):
        table, indices, out = map(call.numpy, names)
        {}
"""


def run_gather(body, folder, status):
    (folder / "my gather.py").write_text(GATHER.format(body))
    implementation = ["--impl", folder / "my gather.py", "--target", "cpu"]
    return kcts("run", *PYTHON, *implementation, "--cases", 25, "--out", folder, status=status)


def test_the_example_passes_and_defaults_to_a_target_that_it_can_run_on():
    report = kcts("run", *PYTHON, "--impl", ROOT / "examples/python/casts.py")
    assert int(re.search(r"PASS: (\d+) pass.* on cpu", report)[1]) > 30


def test_views_keep_strides_and_offsets(tmp_path):
    run_gather("out[...] = table[indices]", tmp_path, status=0)
    cases = " ".join(record["case"] for record in records(tmp_path)[1])
    assert all(layout in cases for layout in ["shifted", "transposed", "strided"])


@pytest.mark.parametrize(
    ("body", "evidence", "smallest"),
    [
        ("out[:32] = table[indices[:32]]", "never written?", "count=33,rows=1,cols=1 "),
        ("out[...] = table[indices.astype(np.int8)]", "wrong-value", "count=1,rows=129,cols=1 "),
        ("out[...] = table[indices]; table[-1:] = 0", "stray-write", "count=0,rows=1,cols=1 "),
        ("out[...] = table[indices]; indices.max()", "in gather", "count=0,rows=0,cols=0 "),
        (
            "out[...] = table[indices] if out.shape[1] < 9 else os.abort()",
            "killed by signal 6",
            "count=0,rows=0,cols=9 ",
        ),
    ],
    ids=["tail dropped", "narrow index", "input changed", "exception", "kills its process"],
)
def test_a_wrong_one_is_caught_and_shrunk(body, evidence, smallest, tmp_path):
    report = run_gather(body, tmp_path, status=1)
    line = re.search(rf"kcts (replay \S*{smallest}.*)", report)
    assert line, report
    assert evidence in kcts(*shlex.split(line[1]), *PYTHON, status=1)
    passed = [record["status"] == "pass" for record in records(tmp_path)[1]]
    assert len(passed) == 26
    assert "table[-1:]" in body or any(passed[passed.index(False) :])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def broken(:", "SyntaxError"),
        ("import kcts", "no function with @kcts.implements"),
        ("import kcts\nkcts.implements('csat')", "did you mean 'cast'"),
        ("import kcts\nkcts.implements('attention')", "unknown op 'attention'; known: "),
        (
            "import kcts\n"
            "@kcts.implements('cast', 'to=f16')\ndef narrow(call): pass\n"
            "@kcts.implements('cast', 'to=f32')\ndef wide(call): pass\n",
            "both narrow (bad.py:2) and wide (bad.py:4) implement cast",
        ),
    ],
)
def test_a_file_that_cannot_be_loaded_exits_2(text, message, tmp_path):
    (tmp_path / "bad.py").write_text(text)
    assert message in kcts("run", *PYTHON, "--impl", tmp_path / "bad.py", status=2)


def test_one_function_declared_twice_gets_the_cases_of_both(tmp_path):
    (tmp_path / "twice.py").write_text("""import kcts
@kcts.implements("cast", "to=e4m3fnuz")
@kcts.implements("cast", "to=e5m2fnuz")
def cast(call):
    raise kcts.Unsupported(call.attrs["to"])
""")
    subject = ["--impl", tmp_path / "twice.py", "--target", "cpu"]
    kcts("run", *PYTHON, *subject, "--cases", 100, "--out", tmp_path, status=3)
    formats = [record["reason"] for record in records(tmp_path)[1]]
    assert min(formats.count("e4m3fnuz"), formats.count("e5m2fnuz")) > 25


def test_numpy_on_an_emulated_gpu_stays_on_the_host_and_declines_only_large_cases(tmp_path):
    check = "import sys; assert call.device == 'cpu' and 'torch' not in sys.modules"
    (tmp_path / "gather.py").write_text(GATHER.format(f"out[...] = table[indices]; {check}"))
    sizes = ["count=2,rows=2,cols=2", "count=3000000,rows=3000000,cols=800"] * 2
    cases = (f"group_index_select:v1:{size},seed={seed}" for seed, size in enumerate(sizes))
    (tmp_path / "cases.txt").write_text("\n".join(cases))
    subject = [*PYTHON, "--impl", "gather.py", "--target", "emu:gfx942"]
    kcts("replay", "cases.txt", *subject, "--out", "out", cwd=tmp_path, status=3)
    assert [r["status"] for r in records(tmp_path / "out")[1]] == ["pass", "unsupported"] * 2
