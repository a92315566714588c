"""Calls of torchao's kernels. Each checks its results, and returns them by name."""

import torch
from operands import assert_equal, assert_near, exact, normal
from torchao.float8.config import e4m3_dtype as E4M3
from torchao.kernel import blockwise_quantization as inference
from torchao.prototype.blockwise_fp8_training import kernels as training
from torchao.prototype.moe_training import utils as references
from torchao.prototype.moe_training.ep.kernels import generate_permute_indices
from torchao.prototype.moe_training.kernels import float8_rowwise, jagged_float8_scales

E4M3_ERROR = 2**-4
PRODUCT_RESULTS = ["a", "a_scales", "b", "b_scales", "c"]


def dequantized(codes, scales, block):
    rows, columns = block
    return exact(codes) * exact(scales).repeat_interleave(rows, 0).repeat_interleave(columns, 1)


def ends(*values):
    return torch.tensor(values, dtype=torch.int32, device="cuda")


def assert_product(a, b, quantized_a, quantized_b, c, error):
    """`b` has a row for each column of `c`."""
    left, right = dequantized(*quantized_a, (1, 128)), dequantized(*quantized_b, (128, 128))
    assert_near(left, a, E4M3_ERROR)
    assert_near(right, b, E4M3_ERROR)
    assert_near(c, left @ right.T, error)


def inference_product():
    a, b = normal(1, 48, 256), normal(2, 128, 256)
    left, right = inference.fp8_blockwise_act_quant(a), inference.fp8_blockwise_weight_quant(b)
    c = inference.blockwise_fp8_gemm(*left, *right)
    assert_product(a, b, left, right, c, error=2**-8)  # of bf16
    return dict(zip(PRODUCT_RESULTS, [*left, *right, c], strict=True))


def training_product():
    a, b = (normal(seed, 128, 384, dtype=torch.bfloat16) for seed in (3, 4))
    a_codes, a_scales = left = training.triton_fp8_blockwise_act_quant_lhs(a)
    b_codes, b_scales = right = training.triton_fp8_blockwise_weight_quant_transposed_rhs(b)
    c = training.triton_fp8_gemm_1x128_128x128(a_codes, b_codes, a_scales, b_scales)
    # Hopper adds FP8 products in about 14 bits.
    assert_product(a, b, left, (b_codes.T, b_scales.T), c, error=2**-10)
    return dict(zip(PRODUCT_RESULTS, [*left, *right, c], strict=True))


def experts_weights():
    """Blocks find the scales together, with atomics."""
    x = normal(5, 2, 300, 130, dtype=torch.bfloat16).transpose(1, 2)
    codes, scales = float8_rowwise.triton_fp8_rowwise_3d_transpose_rhs(x, E4M3)
    assert_equal(
        [codes, scales], references.torch_to_3d_rowwise_float8_transpose_rhs(x.cpu(), E4M3)
    )
    return {"codes": codes, "scales": scales}


def groups_of_tokens():
    x, offsets = normal(6, 128, 100).T, ends(64, 64 + 7, 100)
    codes, scales = jagged_float8_scales.triton_fp8_per_group_colwise_scales(x, offsets, E4M3, True)
    want = references.torch_to_float8_per_group_colwise(x.cpu(), offsets.cpu(), E4M3, True)
    assert_equal([codes, scales], want)
    return {"codes": codes, "scales": scales}


def permutation():
    counts = torch.tensor([5, 0, 140, 33, 7, 0, 1, 64], dtype=torch.int32)
    sizes = {"experts_per_rank": 4, "num_ranks": 2, "max_len": 384, "alignment": 32}
    results = generate_permute_indices(counts.cuda(), **sizes)
    assert_equal(results, generate_permute_indices(counts, **sizes, use_cpu=True))
    return {"indices": results[0]}


def rows_overlap():
    jagged_float8_scales.triton_fp8_per_group_rowwise_scales(normal(7, 32, 32), ends(32), E4M3)


def scales_overrun():
    x = normal(8, 80, 256).T
    jagged_float8_scales.triton_fp8_per_group_colwise_scales(x, ends(256), E4M3)


SOUND = [inference_product, training_product, experts_weights, groups_of_tokens, permutation]
BUGGY = [rows_overlap, scales_overrun]
