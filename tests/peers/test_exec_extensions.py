"""A C++ and CUDA extension of PyTorch runs its own launch code and kernels on the emulator."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from exec.running import NVCC, needs_cuda, run
from harness import kcts, records

pytestmark = needs_cuda

FOLDER = Path(__file__).with_name("exec_extension")
LINES = (FOLDER / "kernels.cu").read_text().splitlines()
OVERRUN = next(f"kernels.cu:{n}," for n, line in enumerate(LINES, 1) if "// overruns" in line)
TORCH_LIBRARIES = Path(find_spec("torch").origin).with_name("lib")
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-rA", FOLDER / "scenes.py"]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    build = tmp_path_factory.mktemp("sample")
    toolkit = Path(NVCC).parents[1]
    return os.environ | {"SAMPLE_BUILD": str(build), "CUDA_HOME": str(toolkit), "COLUMNS": "200"}


@pytest.fixture(scope="module")
def report(environment):
    """The first run, which builds the extension."""
    return run(*PYTEST, env=environment, status=1).stdout


def test_only_the_faulty_launches_fail_their_tests(report):
    assert dict(re.findall(r"^FAILED \S+::(\w+) - kcts: (\S+)", report, re.M)) == {
        "test_overrun": "out-of-bounds",
        "test_assertion": "error",
        "test_unchecked_overrun": "out-of-bounds",
    }
    assert "3 failed, 7 passed, 1 skipped" in report
    assert "not-modelled: one of PyTorch's own kernels" in report
    assert OVERRUN in report
    assert "device-side assert triggered" in report


def test_the_suite_finds_the_overrun_and_it_spoils_no_other_case(report, environment, tmp_path):
    sizes = [
        "count=3,rows=7,cols=5",
        "count=3,rows=6,cols=5",
        "count=3000000,rows=3000000,cols=800",
    ]
    (tmp_path / "cases.txt").write_text("\n".join(f"group_index_select:v1:{s}" for s in sizes))
    options = ["--target", "emu:sm_90", "--impl", FOLDER / "implementation.py", "--out", tmp_path]
    said = kcts("replay", tmp_path / "cases.txt", *options, status=1, env=environment)
    assert OVERRUN in said
    faulty, sound, large = records(tmp_path)[1]
    assert faulty["kind"] == "out-of-bounds"
    assert (sound["status"], sound["ran"]) == ("pass", "ptx")
    assert (large["status"], large["sampled"]) == ("pass", True)


LOAD_AND_LAUNCH = """
import sys, torch
from torch.utils import cpp_extension
torch.ops.load_library(sys.argv[1])
table, indices = torch.ones(2, 2, device="cuda"), torch.tensor([1], device="cuda")
launch = lambda: torch.ops.sample.gather(table, indices)
for attempt in (launch, lambda: cpp_extension.CUDAExtension("sample", [])):
    try:
        attempt()
    except RuntimeError as error:
        print(str(error).splitlines()[0])
"""


def load_and_launch(library, target):
    return run(sys.executable, "-c", LOAD_AND_LAUNCH, library, target=target, status=3)


def test_an_amd_chip_can_neither_run_nor_build_it(report, environment):
    done = load_and_launch(f"{environment['SAMPLE_BUILD']}/sample.so", "emu:gfx942")
    assert "sample.so is NVIDIA's code, which gfx942 cannot run" in done.stderr
    assert "ROCm's own build of PyTorch" in done.stdout


def test_machine_code_alone_is_told_how_to_embed_ptx(report, environment, tmp_path):
    library = tmp_path / "machine_code.so"
    options = [
        "-shared",
        "-Xcompiler=-fPIC",
        "-cudart=shared",
        "-gencode=arch=compute_90,code=sm_90",
    ]
    host_code = f"{environment['SAMPLE_BUILD']}/operators.o"
    libraries = [f"-L{TORCH_LIBRARIES}", "-ltorch_cuda", "-ltorch_cpu", "-lc10_cuda", "-lc10"]
    subprocess.run(
        [NVCC, *options, FOLDER / "kernels.cu", host_code, *libraries, "-o", library], check=True
    )
    done = load_and_launch(library, "emu:sm_90")
    assert "machine_code.so has no PTX" in done.stderr
    assert "TORCH_CUDA_ARCH_LIST=9.0+PTX" in done.stderr
    assert "no kernel image is available" in done.stdout
