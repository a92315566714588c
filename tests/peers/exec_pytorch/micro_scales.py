"""MX and NVFP4 products, whose operands torchao packs and whose scales it swizzles."""

import itertools

import pytest
import torch
import torch.nn.functional as F
from formulas import BF16, IS_AMD, assert_same, powers_of_two, small_integers
from torchao.prototype.mx_formats.kernels import f32_to_f4_unpacked, pack_uint4
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx
from torchao.prototype.mx_formats.utils import to_blocked

FP8, FP4 = torch.float8_e4m3fn, torch.float4_e2m1fn_x2
SWIZZLE = F.SwizzleType.NO_SWIZZLE if IS_AMD else F.SwizzleType.SWIZZLE_32_4_4
MX = F.ScalingType.BlockWise1x32
NVFP4 = [F.ScalingType.BlockWise1x16, F.ScalingType.TensorWise]

needs_blackwell = pytest.mark.skipif(IS_AMD, reason="only Blackwell has these")


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def as_mx(rows, depth, element):
    """The values, their codes as bytes, and a list of their scales."""
    values = small_integers(rows, depth) * powers_of_two(rows, depth // 32).repeat_interleave(32, 1)
    scales, data = to_mx(values, element, 32)
    values = to_dtype(data, scales, element, 32, torch.float32)
    return values, data.view(torch.uint8), [scales if IS_AMD else to_blocked(scales)]


def as_nvfp4(rows, depth):
    elements, overall = small_integers(rows, depth), 2.0 ** torch.randint(-3, 4, [1])
    scales = torch.randint(1, 5, (rows, depth // 16)) / 2
    values = elements * scales.repeat_interleave(16, 1) * overall
    return values, pack_uint4(f32_to_f4_unpacked(elements)), [to_blocked(scales.to(FP8)), overall]


def on_gpu(tensors):
    return [tensor.cuda() for tensor in tensors]


@pytest.mark.parametrize("element", [FP8, FP4])
def test_mx(element):
    (x, a, [of_a]), (y, b, [of_b]) = as_mx(160, 256, element), as_mx(32, 256, element)
    a, b, of_a, of_b = on_gpu([a.view(element), b.view(element).t(), of_a, of_b])
    exact = (x @ y.t()).to(BF16)
    assert_same(torch._scaled_mm(a, b, of_a, of_b, out_dtype=BF16), exact)
    assert_same(F.scaled_mm(a, b, of_a, MX, of_b, MX, SWIZZLE, SWIZZLE), exact)


@needs_blackwell
def test_nvfp4_with_one_level_of_scales_and_with_two():
    (x, a, of_a), (y, b, of_b) = as_nvfp4(160, 96), as_nvfp4(32, 96)
    a, b = a.cuda().view(FP4), b.cuda().view(FP4).t()
    result = torch._scaled_mm(a, b, of_a[0].cuda(), of_b[0].cuda(), out_dtype=BF16)
    assert_same(result, (x @ y.t() / of_a[1] / of_b[1]).to(BF16))
    swizzles = [SWIZZLE, F.SwizzleType.NO_SWIZZLE]
    result = F.scaled_mm(a, b, on_gpu(of_a), NVFP4, on_gpu(of_b), NVFP4, swizzles, swizzles)
    assert_same(result, (x @ y.t()).to(BF16))


def joined(groups, element, join):
    """The groups' values, their codes as one tensor, and each level of their scales as one."""
    values, codes, scales = zip(*groups, strict=True)
    levels = [torch.cat(level) for level in zip(*scales, strict=True)]
    return values, join(codes).cuda().view(element), on_gpu(levels)


@needs_blackwell
@pytest.mark.parametrize("groups_of", ["rows", "terms"])
@pytest.mark.parametrize(
    ("element", "recipe"), [(FP8, [MX]), (FP4, [MX]), (FP4, NVFP4)], ids=["mxfp8", "mxfp4", "nvfp4"]
)
def test_each_group_has_scales_that_are_padded_apart(element, recipe, groups_of):
    def operand(rows, depth):
        return as_nvfp4(rows, depth) if recipe == NVFP4 else as_mx(rows, depth, element)

    sizes = [160, 32, 64]
    if groups_of == "rows":
        xs, a, of_a = joined([operand(size, 96) for size in sizes], element, torch.cat)
        ys, b, of_b = joined([operand(48, 96) for _ in sizes], element, torch.stack)
        of_a[0], of_b[0] = of_a[0].view(4 * 128, -1), of_b[0].view(len(sizes), -1)
    else:
        xs, a, of_a = joined([operand(80, size) for size in sizes], element, torch.hstack)
        ys, b, of_b = joined([operand(48, size) for size in sizes], element, torch.hstack)
        of_a[0], of_b[0] = of_a[0].view(128, -1), of_b[0].view(128, -1)
    products = [x @ y.t() for x, y in zip(xs, ys, strict=True)]
    exact = (torch.cat if groups_of == "rows" else torch.stack)(products).to(BF16)
    ends = torch.tensor([*itertools.accumulate(sizes)]).int().cuda()
    result = F.scaled_grouped_mm(a, b.mT, of_a, recipe, of_b, recipe, SWIZZLE, SWIZZLE, offs=ends)
    assert_same(result, exact)
    if element == FP8:
        assert_same(torch._scaled_grouped_mm(a, b.mT, *of_a, *of_b, ends, out_dtype=BF16), exact)
