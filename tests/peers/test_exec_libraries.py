"""Unedited Triton kernels of torchao and Liger-Kernel, under `kcts exec`."""

import re
import sys
from pathlib import Path

import pytest

from exec.running import needs_cuda, run
from harness import records

CALLS = Path(__file__).parent / "exec_libraries"
KERNELS = 17
# docs/deviations.md has these.
BUGS = [
    ("race", "_triton_fp8_per_group_rowwise_scales_kernel"),
    ("out-of-bounds", "_triton_fp8_per_group_colwise_scales_fused_kernel"),
]


@pytest.mark.parametrize("chip", [pytest.param("sm_90", marks=needs_cuda), "gfx942", "gfx950"])
def test_sound_kernels_are_right_and_bugs_are_found(chip, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    settings = {"target": f"emu:{chip}", "options": ("--out", tmp_path)}
    done = run(sys.executable, CALLS, "--bugs", status=1, **settings)
    assert "Traceback" not in done.stderr, done.stderr
    assert re.findall(r"^kcts: (\S+).*\n.*\nin (\w+) at \S+\.py:", done.stderr, re.M) == BUGS

    *kernels, _ = records(tmp_path)[1]
    assert len(kernels) == KERNELS
    assert sum(kernel["status"] == "addresses-only" for kernel in kernels) == KERNELS - len(BUGS)
    if chip == "sm_90":
        assert done.stdout.splitlines() == (CALLS / "recorded.txt").read_text().splitlines()
        # Its bits differ on a GPU unless ptxas is told not to fuse.
        [norm] = (kernel for kernel in kernels if "rms_norm_forward" in kernel["case"])
        assert norm["approximate"]
