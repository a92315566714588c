"""`--impl torch` on the CPU, with whichever of FBGEMM and torchao this interpreter can import."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from harness import ROOT, kcts, records

TORCH = ["--impl", "torch", "--target", "cpu", "--python", sys.executable]
CORE_OPS = {"cast", "index_add", "scatter_add", "grouped_mm", "scaled_grouped_mm"}
NAN_REWRITTEN = "index_add:v1:count=1,rows=2,cols=1,dtype=f16,pattern=sorted,start=edges,seed=7"


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    out = tmp_path_factory.mktemp("smoke")
    kcts("run", *TORCH, "--jobs", 1, "--expect", ROOT / "expectations/torch.toml", "--out", out)
    return records(out)[1]


@pytest.fixture
def broken_libraries(tmp_path):
    """An environment in which FBGEMM and torchao are installed, but do not import."""
    for package in ["fbgemm_gpu", "torchao"]:
        (tmp_path / f"{package}.py").write_text("raise OSError('undefined symbol:\\n  xyz')")
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_smoke_tier_has_only_known_deviations(smoke):
    assert {record["status"] for record in smoke} <= {"pass", "xfail", "weak", "unsupported"}
    assert {record["op"] for record in smoke} >= CORE_OPS | {"quantize_mx"}


def test_half_of_each_ops_cases_run(smoke):
    planned = Counter(record["op"] for record in smoke)
    ran = Counter(record["op"] for record in smoke if record["status"] in ("pass", "xfail"))
    assert [op for op in planned if 2 * ran[op] < planned[op]] == []


def test_a_library_that_does_not_import_is_named_and_left_out(broken_libraries):
    output = kcts("replay", "cast:v1:rows=2,cols=3,to=f16", *TORCH, env=broken_libraries)
    for package in ["fbgemm_gpu", "torchao"]:
        line = next(line for line in output.splitlines() if f"leaving out {package}" in line)
        assert line.endswith("OSError: undefined symbol: xyz")
    assert "Traceback" not in output


def test_a_failures_script_shows_it_without_kcts(tmp_path, broken_libraries):
    kcts("replay", NAN_REWRITTEN, *TORCH, "--dump", tmp_path, status=1, env=broken_libraries)
    script = tmp_path / "reproduce.py"
    assert "kcts" not in script.read_text()
    shown = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    (line,) = shown.stdout.splitlines()
    assert line.startswith("out[1, 0]: got nan")
    assert line.endswith("expected nan (0x7e00)")
