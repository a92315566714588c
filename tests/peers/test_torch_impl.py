"""`--impl torch` on the CPU, with FBGEMM and torchao."""

import os
import subprocess
import sys
from collections import Counter
from fnmatch import fnmatch

import pytest
import tomllib

from harness import ROOT, kcts, records

TORCH = ["--impl", "torch", "--target", "cpu", "--python", sys.executable]
KNOWN = ROOT / "expectations/torch.toml"
# FBGEMM's CPU build lacks the first three, and no library has the others.
UNMAPPED = {
    "jagged_unique_indices",
    "keyed_jagged_index_select",
    "keyed_jagged_index_select_backward",
    "fp8_gemv",
    "kv_cache_store",
    "lru_cache_insert",
    "moe_align",
    "moe_mm",
    "moe_permute",
    "moe_unpermute",
    "ocp_to_fnuz",
    "subwarp_reduce",
}
NAN_REWRITTEN = "index_add:v1:count=1,rows=2,cols=1,dtype=f16,pattern=sorted,start=edges,seed=7"


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    out = tmp_path_factory.mktemp("smoke")
    kcts("run", *TORCH, "--jobs", 1, "--expect", KNOWN, "--out", out)
    return records(out)[1]


@pytest.fixture
def broken_libraries(tmp_path):
    """An environment in which FBGEMM and torchao are installed, but do not import."""
    for package in ["fbgemm_gpu", "torchao"]:
        (tmp_path / f"{package}.py").write_text("raise OSError('undefined symbol:\\n  xyz')")
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_every_mapping_passes_some_cases(smoke):
    ops = {line.split()[0] for line in kcts("list", "ops").splitlines()}
    assert {record["op"] for record in smoke if record["status"] == "pass"} == ops - UNMAPPED


def test_each_waiver_for_the_cpu_has_its_witness_run_and_fail(smoke):
    entries = tomllib.loads(KNOWN.read_text())["waive"]
    witnesses = {entry["witness"] for entry in entries if fnmatch("cpu", entry["target"])}
    assert witnesses
    assert witnesses <= {record["case"] for record in smoke if record["status"] == "xfail"}


def test_half_of_each_ops_cases_run(smoke):
    planned = Counter(record["op"] for record in smoke)
    ran = Counter(record["op"] for record in smoke if record["status"] != "unsupported")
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
