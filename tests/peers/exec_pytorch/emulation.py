"""What is true only of the emulated GPU, for pytest under `kcts exec`."""

import os
import resource

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close

TARGET = os.environ["KCTS_EXEC_TARGET"].removeprefix("emu:")


@triton.jit
def increment(x, y, SIZE: tl.constexpr):
    offsets = tl.arange(0, SIZE)
    tl.store(y + offsets, tl.load(x + offsets) + 1)


@pytest.mark.filterwarnings("error")
def test_the_device_is_the_target():
    properties = torch.cuda.get_device_properties()
    assert (torch.cuda.is_available(), torch.cuda.device_count()) == (True, 1)
    assert torch.cuda.get_arch_list() == [TARGET]
    assert TARGET in torch.cuda.get_device_name()
    assert torch.cuda.is_bf16_supported()
    expected = {"sm_90": (9, 0), "sm_100": (10, 0), "gfx942": (9, 4), "gfx950": (9, 5)}
    assert torch.cuda.get_device_capability() == expected[TARGET]
    is_amd = TARGET.startswith("gfx")
    assert (torch.version.cuda is None, torch.version.hip is not None) == (is_amd, is_amd)
    assert properties.warp_size == (64 if is_amd else 32)
    assert (properties.gcnArchName == f"{TARGET}:sramecc+:xnack-") == is_amd


def test_new_memory_is_poisoned():
    torch.zeros(5, device="cuda")
    assert torch.empty(5, dtype=torch.int32, device="cuda").tolist() == [-1] * 5


def test_huge_tensors_take_no_memory():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for make, value in [(torch.empty, -1), (torch.zeros, 0)]:
        x = make(4, 1 << 30, dtype=torch.int32, device="cuda")
        x[:, -1] += 5
        assert x[:, -2:].tolist() == [[value, value + 5]] * 4
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 1 << 18  # KiB


def test_a_graph_holds_kernels_and_their_temporaries():
    x, graph = torch.zeros(128, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        increment[(1,)](x * 2, y := torch.empty_like(x), 128)
        increment[(1,)](y, z := torch.empty_like(x), 128)
        increment[(1,)](z, x, 128)
    del y, z
    graph.replay()
    graph.replay()
    assert x.tolist() == [9] * 128
    refusal = pytest.raises(RuntimeError, match="not permitted when stream is capturing")
    with torch.cuda.graph(torch.cuda.CUDAGraph()), refusal:
        (x + 1).sum().item()


def test_inductor_runs_its_kernels():
    def function(x):
        y = (x @ x.t()).softmax(1)
        torch._dynamo.graph_break()
        return y.tolist()

    x = torch.randn(8, 20, device="cuda")
    assert_close(torch.compile(function, mode="reduce-overhead")(x), function(x), atol=1e-5, rtol=0)


def test_overrun():
    x = torch.zeros(127, device="cuda")
    increment[(1,)](x, torch.empty(128, device="cuda"), 128)


def test_host_overrun():
    x = torch.zeros(8, device="cuda")
    address = {**x.__cuda_array_interface__, "shape": (9,)}
    torch.as_tensor(type("Holder", (), {"__cuda_array_interface__": address})()).sum()


def test_operator_of_a_closed_library():
    torch._cslt_compress(torch.zeros(64, 64, dtype=torch.half, device="cuda"))


def test_a_product_of_halves_does_not_depend_on_the_cpus_order():
    terms = torch.tensor([[2.0**30, 1, -(2.0**30), 1]], dtype=torch.bfloat16, device="cuda")
    assert (terms @ torch.ones_like(terms).T).item() == 2
