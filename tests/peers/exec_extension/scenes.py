"""Tests of an extension, for pytest under `kcts exec`. Some are meant to fail."""

import os
from pathlib import Path

import pytest
import torch
from torch.utils import cpp_extension


@pytest.fixture(scope="module")
def sample():
    cpp_extension.load(
        "sample",
        [str(Path(__file__).with_name(name)) for name in ("operators.cpp", "kernels.cu")],
        extra_cuda_cflags=["-gencode=arch=compute_90a,code=sm_90a"],  # which has no PTX
        build_directory=os.environ["SAMPLE_BUILD"],
        is_python_module=False,
    )
    return torch.ops.sample


def operands(*indices):
    return torch.randn(5, 6, device="cuda").T, torch.tensor(indices, device="cuda")


def assert_gathers(gather):
    table, indices = operands(4, 0, 4)
    assert torch.equal(gather(table, indices).cpu(), table.cpu()[indices.cpu()])


def test_sound(sample):
    assert_gathers(sample.gather)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_gathers(sample.gather)


def test_copy(sample):
    assert sample.count_through_pinned_memory(operands(0)[0]).tolist() == [1, 2, 3, 0]


def test_overrun(sample):
    sample.gather(*operands(1), checks_the_end=False)


def test_assertion(sample):
    sample.gather(*operands(6))


def test_unchecked_overrun(sample):
    sample.gather(*operands(1), checks_the_end=False, checks_the_launch=False)


def test_a_kernel_of_pytorch(sample):
    sample.negate_without_the_dispatcher(operands(0)[0])


def test_sound_after_an_unchecked_fault(sample):
    assert_gathers(sample.gather)


@pytest.mark.parametrize(
    ("chips", "ptx"), [("", ["90"]), ("8.0;9.0a;10.0", ["90a"]), ("8.0", []), ("8.0+PTX", ["80"])]
)
def test_ptx_is_added_only_for_machine_code_that_would_run(monkeypatch, chips, ptx):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", chips)
    flags = cpp_extension._get_cuda_arch_flags()
    assert [flag.split("code=compute_")[1] for flag in flags if "code=compute" in flag] == ptx
