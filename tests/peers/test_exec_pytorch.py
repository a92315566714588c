"""PyTorch's CUDA wheel under `kcts exec`. The checks themselves are in exec_pytorch/."""

import os
import re
import sys
from pathlib import Path

import pytest

from exec.running import needs_cuda, run

CHECKS = Path(__file__).with_name("exec_pytorch")

pytestmark = needs_cuda


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    caches = tmp_path_factory.mktemp("caches")
    environment = os.environ | {
        "PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True",
        "TORCHINDUCTOR_CACHE_DIR": str(caches),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }

    def under_exec(target, *arguments, status):
        command = sys.executable, "-m", "pytest", "-q", "-rfEs", "-p", "no:cacheprovider"
        settings = {"env": environment | {"COLUMNS": "200"}, "cwd": CHECKS}
        return run(*command, *arguments, target=f"emu:{target}", status=status, **settings).stdout

    return under_exec


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_only_the_planted_faults_fail(check, target):
    output = check(target, "tensors.py", "formulas.py", "emulation.py", status=1)
    failures = re.findall(r"^(?:FAILED|ERROR) \S+::(\S+)(?: - kcts: (\S+))?", output, re.MULTILINE)
    assert failures == [("test_overrun", "out-of-bounds"), ("test_host_overrun", "out-of-bounds")]
    assert re.findall(r"not-modelled: .*? operator (\S+),", output) == ["aten::_cslt_compress"]
    assert output.count("not-modelled") == 1
    assert re.search(r"^2 kernels ran, in 3 tests", output, re.MULTILINE), output
    assert "of PyTorch's own operators ran on the host" in output


@pytest.mark.parametrize(
    ("target", "outcome"), [("sm_100", "9 passed in"), ("gfx950", "2 passed, 7 skipped in")]
)
def test_mx_and_nvfp4_products(check, target, outcome):
    assert f"\n{outcome}" in check(target, "micro_scales.py", status=3)  # no kernel ran


def test_a_wheel_without_cuda_gets_one_message(tmp_path):
    wheel = '__version__ = "2.14.0+cpu"\nclass version: cuda = hip = None'
    (tmp_path / "torch.py").write_text(wheel)
    done = run(sys.executable, "-c", "import torch; print('goes on')", cwd=tmp_path, status=3)
    assert done.stdout == "goes on\n"
    assert done.stderr.count("2.14.0+cpu is built without CUDA") == 1
