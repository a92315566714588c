"""The HIP back end's handling of a runtime's answers, on a fake one."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import BUILD, kcts, records

ROCM = BUILD / "tests/fake_rocm"
RUNTIME = ROCM / "lib/libamdhip64.so"
pytestmark = pytest.mark.skipif(not RUNTIME.exists(), reason="built without the HIP back end")


def run(trouble, *arguments, status):
    environment = os.environ | {"ROCM_PATH": str(ROCM), "TROUBLE": trouble}
    return kcts("run", "--target", "hip:0", *arguments, status=status, env=environment)


def outcomes(trouble, folder, status):
    run(trouble, "--impl", RUNTIME, "--cases", 20, "--out", folder, status=status)
    return [case.get("kind", case["status"]) for case in records(folder)[1]]


def test_results_record_the_card_and_the_version(tmp_path):
    assert "pass" in outcomes("none", tmp_path, status=0)
    (target,) = records(tmp_path)[0]["targets"]
    assert (target["arch"], target["driver"]) == ("gfx942", "ROCm HIP 7.2.51831")
    assert target["device"] == "Fake (gfx942:sramecc+:xnack-)"


def test_the_runtime_gets_each_argument_of_a_list(tmp_path):
    """The plug-in fails its case if the runtime saw other values."""
    assert "pass" in outcomes("list", tmp_path, status=0)


@pytest.mark.parametrize(
    ("trouble", "outcome", "status"),
    [
        ("full", "unsupported", 0),
        ("no-kernel", "unsupported", 0),
        ("wraps", "launch-limit", 1),
        ("wraps-with-no-kernel", "launch-limit", 1),
        ("bad-address", "out-of-bounds", 1),
    ],
)
def test_trouble_costs_only_its_cases(trouble, outcome, status, tmp_path):
    sound = outcomes("none", tmp_path / "sound", status=0)
    troubled = outcomes(trouble, tmp_path / "troubled", status)
    assert {now for before, now in zip(sound, troubled, strict=True) if now != before} == {outcome}
    assert "pass" in troubled[troubled.index(outcome) :]


def test_no_card_exits_3():
    assert "finds no AMD GPU" in run("no-card", status=3)


def test_python_gets_pytorchs_runtime_even_if_it_imports_pytorch_late(tmp_path):
    own = shutil.copy(RUNTIME, tmp_path / "libamdhip64-1a2b.so.9")
    (tmp_path / "torch.py").write_text(
        f"import ctypes\nctypes.CDLL({str(own)!r})\nget_num_threads = set_num_threads = int"
    )
    (tmp_path / "late.py").write_text("""import kcts, pathlib
@kcts.implements("cast")
def cast(call):
    import torch
    mapped = set(pathlib.Path("/proc/self/maps").read_text().split())
    raise kcts.Unsupported(f"runtimes: {sum('libamdhip64' in word for word in mapped)}")
""")
    subject = ["--impl", tmp_path / "late.py", "--python", sys.executable]
    run("none", *subject, "--cases", 1, "--out", tmp_path, status=3)
    assert {record["reason"] for record in records(tmp_path)[1]} == {"runtimes: 1"}


def test_no_code_for_the_card_exits_3():
    report = run("other-card", status=3)
    assert "not built for gfx1030; add it to CMAKE_HIP_ARCHITECTURES" in report


@pytest.mark.skipif(Path("/opt/rocm").exists(), reason="that runtime would load")
def test_a_runtime_that_does_not_load_says_why(tmp_path):
    for suffix in ["", ".5", ".6", ".7"]:
        (tmp_path / f"libamdhip64.so{suffix}").write_text("damaged")
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "ROCM_PATH": ""}
    report = kcts("run", "--target", "hip:0", status=3, env=environment)
    assert f"does not load: {tmp_path}/libamdhip64.so.7" in report
