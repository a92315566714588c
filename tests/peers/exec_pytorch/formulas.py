"""Operators that a GPU has and the CPU lacks, or rounds otherwise. These hold on a real GPU too."""

import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close

CAPABILITY = torch.cuda.get_device_capability()
IS_AMD = torch.version.hip is not None
FP8 = torch.float8_e4m3fnuz if CAPABILITY == (9, 4) else torch.float8_e4m3fn
BF16 = torch.bfloat16


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def small_integers(*shape):
    """Their products' sums are exact, in any order."""
    return torch.randint(-2, 3, shape).float()


def powers_of_two(*shape):
    return 2.0 ** torch.randint(-1, 2, shape)


def assert_same(on_gpu, expected):
    assert_close(on_gpu.cpu(), expected, rtol=0, atol=0)


def test_division_by_a_number_multiplies_by_its_reciprocal():
    x = torch.randn(1000)
    assert not (x / 448).equal(x * (1 / 448))
    assert_same(x.cuda() / 448, x * (1 / 448))
    assert_same(x.cuda().div_(torch.tensor(448.0)), x * (1 / 448))
    assert_same(x.cuda() / torch.tensor(448.0).cuda(), x / 448)


@pytest.mark.parametrize("operator", [torch.add, torch.sub, torch.mul])
def test_only_a_scalar_from_the_cpu_keeps_its_precision(operator):
    x, scalar = torch.randn(1000).to(BF16), torch.tensor(1.2345)
    assert_same(operator(x.cuda(), 1.2345), operator(x.float(), scalar).to(BF16))
    assert_same(operator(x.cuda(), scalar.cuda()), operator(x, scalar.to(BF16)))


def test_results_that_are_wider_than_their_inputs():
    x = (small_integers(32, 32) * 51).half()
    assert_same(torch.mm(x.cuda(), x.cuda(), torch.float32), x.float() @ x.float())
    assert_same(x.cuda() @ (x.cuda() / 4), (x.float() @ x.float() / 4).half())
    assert_close(x.cuda().softmax(1, torch.float32).cpu(), x.float().softmax(1))
    assert torch.native_layer_norm(x.cuda(), [32], None, None, 1e-5)[2].dtype == torch.float32
    assert torch.histc(torch.tensor([0, 2, 2]).cuda(), 3, 0, 2).tolist() == [1, 0, 2]


def test_fp8_is_compared_and_gathered():
    x = small_integers(8).cuda().to(FP8)
    assert x.equal(x[torch.arange(8)])
    assert not x.equal((x.float() + 1).to(FP8))


def test_scales_for_tensors_and_rows():
    a, b, bias = small_integers(16, 32), small_integers(48, 32), small_integers(48)
    operands = a.cuda().to(FP8), b.cuda().to(FP8).t()
    for of_a, of_b in [torch.tensor([2.0, 0.25]), (powers_of_two(16, 1), powers_of_two(1, 48))]:
        result = torch._scaled_mm(
            *operands, of_a.cuda(), of_b.cuda(), bias.cuda().to(BF16), out_dtype=BF16
        )
        assert_same(result, (a @ b.t() * of_a * of_b + bias).to(BF16))
    with pytest.raises(RuntimeError, match="Invalid scaling configuration"):
        torch._scaled_mm(*operands, of_b.cuda(), of_a.cuda(), out_dtype=BF16)


def test_an_fp8_result_saturates():
    a, one = small_integers(16, 32), torch.ones((), device="cuda")
    operand, largest = a.cuda().to(FP8), torch.finfo(FP8).max
    result = torch._scaled_mm(operand, operand.t(), one * 16, one, scale_result=one)
    assert_same(result.float(), (a @ a.t() * 16).clamp(-largest, largest).to(FP8).float())


@pytest.mark.skipif(CAPABILITY != (9, 0) or IS_AMD, reason="only Hopper has these")
def test_scales_for_blocks_of_128():
    a, b = small_integers(16, 512), small_integers(256, 512)
    of_a, of_b = powers_of_two(4, 16).t(), powers_of_two(2, 4)
    exact = (a * of_a.repeat_interleave(128, 1)) @ (b * of_b.kron(torch.ones(128, 128))).t()
    a, b, of_a, of_b = a.cuda().to(FP8), b.cuda().to(FP8).t(), of_a.cuda(), of_b.cuda().t()
    assert_same(torch._scaled_mm(a, b, of_a, of_b, out_dtype=BF16), exact.to(BF16))
    kinds = F.ScalingType.BlockWise1x128, F.ScalingType.BlockWise128x128
    assert_same(F.scaled_mm(a, b, of_a, kinds[0], of_b, kinds[1]), exact.to(BF16))


def test_groups_of_rows_and_of_terms():
    a, b, ends = small_integers(48, 48), small_integers(2, 16, 48), torch.tensor([16, 48]).int()
    exact = torch.cat([a[:16] @ b[0].t(), a[16:] @ b[1].t()])
    result = torch._grouped_mm(a.cuda().to(BF16), b.cuda().to(BF16).mT, ends.cuda())
    assert_same(result, exact.to(BF16))
    of_a, of_b = powers_of_two(2, 48), powers_of_two(2, 16)
    sums = torch.stack([a[:, :16] @ b[0, :, :16].t(), a[:, 16:] @ b[0, :, 16:].t()])
    operands = a.cuda().to(FP8), b[0].cuda().to(FP8).t()
    scales = of_a.flatten().cuda(), of_b.flatten().cuda()
    result = torch._scaled_grouped_mm(*operands, *scales, ends.cuda(), out_dtype=BF16)
    assert_same(result, (sums * of_a[:, :, None] * of_b[:, None]).to(BF16))


@pytest.mark.parametrize("kernel", ["FLASH", "EFFICIENT", *([] if IS_AMD else ["CUDNN"])])
def test_attention_and_its_gradients(kernel):
    options = {"is_causal": True, "enable_gqa": True}
    shapes = [(2, 4, 8, 16), (2, 2, 8, 16), (2, 2, 8, 16)]
    if kernel == "EFFICIENT":
        options, shapes = {}, [(2, 2, 8, 16), (2, 2, 5, 16), (2, 2, 5, 16), (2, 2, 8, 5)]
    inputs, results = [torch.randn(shape).half() for shape in shapes], []
    fused = getattr(SDPBackend, f"{kernel}_ATTENTION")
    for backend, place in [(fused, ["cuda"]), (SDPBackend.MATH, [torch.float32])]:
        leaves = [each.to(*place).requires_grad_() for each in inputs]
        with sdpa_kernel(backend):
            result = F.scaled_dot_product_attention(*leaves, **options)
        results.append([result, *torch.autograd.grad(result, leaves, inputs[0].to(*place))])
    # A GPU rounds the probabilities to f16, whose step at 1 is 1e-3.
    assert_close(*results, atol=4e-3, rtol=4e-3, check_device=False, check_dtype=False)
