"""Triton kernels and PyTorch under `kcts run`, on emulated GPUs."""

import os
import re
import sys
from pathlib import Path

import pytest

from harness import ROOT, kcts, load, records

WIDENING = Path(__file__).with_name("widening.py")
PYTHON = ["--python", sys.executable]
SMALL = "rows=3,cols=100"
LARGE = "rows=17039360,cols=256"  # over 2^32 elements
FAR = "rows=3,cols=3"

# Each wrapper of widening.py with its case, the status or the finding, and words of the result.
ON_BOTH = [
    ("direct", SMALL, "pass", ""),
    ("temporary_too_small", SMALL, "out-of-bounds", "in widen at widening.py:"),
    ("direct", LARGE, "pass", ""),
    ("narrow_offsets", SMALL, "pass", ""),
    ("narrow_offsets", LARGE, "out-of-bounds", "in widen at widening.py:"),
    ("copied", LARGE, "pass", ""),
]
ON_ONE = [
    ("copied", f"{SMALL},x=transposed,y=odd", "pass", ""),
    ("copied", "rows=0,cols=5,x=padded", "empty", ""),
    ("temporary_unwritten", SMALL, "wrong-value", "got -nan (0xffffffff)"),
    ("overruns_a_cache", SMALL, "out-of-bounds", "which has 4 bytes"),
    ("shares_its_memory", SMALL, "not-modelled", "cuIpcGetMemHandle"),
    ("launches_too_many", SMALL, "launch-limit", "in launches_too_many"),
    ("uses_the_runtime", LARGE, "pass", ""),
    ("reads_with_the_runtime", LARGE, "addresses-only", ""),
    ("only_aten", SMALL, "pass", "'on_host': True"),
    ("copied", f"{LARGE},x=transposed,y=padded", "pass", ""),
    ("copied_through_views", f"{LARGE},x=strided,y=transposed", "pass", ""),
    ("copied", f"{FAR},x=far", "pass", "'judged': 9,"),
    ("negated_twice", f"{FAR},y=far_t", "pass", "'judged': 9,"),
    ("negated_twice", LARGE, "pass", ""),
    ("doubled", LARGE, "wrong-value", "number -> double"),
    ("mixes_in_what_is_unknown", LARGE, "addresses-only", ""),
    ("only_aten", LARGE, "unsupported", "aten::copy_ runs on the host"),
    ("fails_before_it_launches", LARGE, "error", "OverflowError"),
    ("sums_the_result", LARGE, "unsupported", "blocks that were left out"),
    ("sums_the_input", LARGE, "unsupported", "a tensor of 8724152320 bytes"),
    ("makes_a_huge_tensor", LARGE, "unsupported", "aten::arange runs on the host"),
    ("asks_for_too_much", LARGE, "unsupported", "no room for the implementation's own"),
    ("asks_for_too_much", SMALL, "error", "out of memory"),
    ("counts_multiprocessors", LARGE, "unsupported", "multi_processor_count=132,"),
    ("counts_multiprocessors", SMALL, "unsupported", "multi_processor_count=4,"),
    ("keeps_its_result", LARGE, "pass", ""),
    ("keeps_its_result", SMALL, "pass", ""),
]


def case_of(fields, seed):
    return f"cast:v1:{fields},from=bf16,to=f32,fill=normal,seed={seed}"


def with_wrappers(names, *arguments, status):
    options = {"cwd": WIDENING.parent, "env": os.environ | {"WRAPPERS": " ".join(names)}}
    return kcts(*arguments, *PYTHON, "--impl", WIDENING.name, status=status, **options)


@pytest.mark.parametrize(
    ("arch", "code", "rows"), [("sm_90", "ptx", ON_BOTH + ON_ONE), ("gfx942", "amdgpu", ON_BOTH)]
)
def test_each_wrapper_gets_its_verdict(arch, code, rows, tmp_path):
    cases = tmp_path / "cases.txt"
    cases.write_text("\n".join(case_of(row[1], seed) for seed, row in enumerate(rows)))
    names = [row[0] for row in rows]
    with_wrappers(names, "replay", cases, "--target", f"emu:{arch}", "--out", tmp_path, status=1)
    for (name, fields, verdict, words), record in zip(rows, records(tmp_path)[1], strict=True):
        assert record.get("kind", record["status"]) == verdict, (name, record)
        assert words in str(record), (name, record)
        if verdict == "pass":
            assert record.get("ran") == (None if name == "only_aten" else code), (name, record)
            assert record.get("sampled", False) == (LARGE in fields), (name, record)


def test_a_failure_is_shrunk_and_dumped_though_its_first_call_is_slow(tmp_path):
    options = ["--target", "emu:sm_90", "--timeout", 2, "--shrink", "--dump", tmp_path]
    report = with_wrappers(["slow_and_wrong"], "replay", case_of(SMALL, 0), *options, status=1)
    assert "may be compiling" in report
    assert "wrong-value" in report
    assert "cast:v1:rows=1,cols=1," in report
    actual, expected = (
        load(tmp_path / f"{name}.safetensors")["y"] for name in ["actual", "expected"]
    )
    assert (actual == 2 * expected).all()


def test_a_triton_kernel_has_mutants_at_its_own_lines():
    audit = ["audit", "--mutants", 6, "--target", "emu:sm_90", "--jobs", 1, "--verbose"]
    report = with_wrappers(["copied"], *audit, status=0)
    assert re.search(r"^widening\.py:\d+\n  \w+: in `", report, re.M)
    assert re.search(r"^predicate +[1-9]", report, re.M)
    assert re.search(r"\n[1-6] of 6 mutants caught\n$", report)


def test_one_run_has_both_vendors(tmp_path):
    targets = ["--target", "emu:sm_90", "--target", "emu:gfx942"]
    example = ["--impl", ROOT / "examples/python/triton_gather.py"]
    kcts("run", *PYTHON, *example, *targets, "--cases", 1, "--jobs", 1, "--out", tmp_path)
    assert {(r["target"], r["status"], r.get("ran")) for r in records(tmp_path)[1]} == {
        ("emu:sm_90", "pass", "ptx"),
        ("emu:gfx942", "pass", "amdgpu"),
    }


def test_assert_conforms_takes_its_architecture_from_the_emulated_gpu():
    program = """
import torch, kcts
from kcts._tensors import arch_of
a = torch.randn(1, 32, 32, device="cuda")
kcts.assert_conforms("grouped_mm", {"a": a, "b": a}, {"out": a @ a})
print(arch_of({"out": a}), kcts.reference("grouped_mm", a=a, b=a)["out"].device)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = ["exec", "--target", "emu:gfx942", "--", sys.executable, "-c", program]
    assert "gfx942 cuda:0" in kcts(*command, env=environment, status=3)  # no kernel ran


def test_impl_torch_runs_torchaos_kernels_and_leaves_the_rest_to_the_host(tmp_path):
    expected = {
        "quantize_rowwise:v1:rows=2,cols=9,format=e4m3fnuz,preset=torchao,fill=normal": "amdgpu",
        "quantize_rowwise:v1:rows=2,cols=9,format=e4m3fnuz,fill=normal": None,
        "swizzle_scales:v1:rows=130,cols=5": "amdgpu",
        "index_add:v1:count=1,rows=2,cols=1": None,
    }
    known = [
        "dequantize_mx:v1:rows=16,cols=128,exponents=ends,fill=bits",
        "index_add:v1:count=1,rows=2,cols=1,dtype=f16,pattern=sorted,start=edges,seed=7",
    ]
    (tmp_path / "cases.txt").write_text("\n".join([*expected, *known]))
    subject = [*PYTHON, "--impl", "torch", "--target", "emu:gfx942"]
    waivers = ["--expect", ROOT / "expectations/torch.toml"]
    kcts("replay", tmp_path / "cases.txt", *subject, *waivers, "--out", tmp_path)
    assert [(record["status"], record.get("ran")) for record in records(tmp_path)[1]] == [
        *(("pass", code) for code in expected.values()),
        ("xfail", "amdgpu"),
        ("xfail", None),
    ]
