"""Outputs with several right values: honest variants pass, and plausible mistakes do not."""

import numpy as np
import pytest

import kcts
from harness import NUMPY
from python.quantizers import F32, MISTAKES, matrix, quantize

BF16 = NUMPY["bf16"]


def fails(op, inputs, outputs, **attributes):
    with pytest.raises(AssertionError, match="wrong-value") as failure:
        kcts.assert_conforms(op, inputs, outputs, **attributes)
    return str(failure.value)


def rounded(values):
    return values.astype(BF16).astype(F32)


def silu(gate):
    return gate / (1 + np.exp(-gate))


def test_silu_may_round_at_either_step_and_no_other_gate_will_do():
    x = matrix(cols=1024)
    gate, up = np.split(x.astype(F32), 2, axis=1)
    for y in (silu(gate) * up, rounded(rounded(silu(gate)) * up), rounded(silu(gate) * up)):
        kcts.assert_conforms("silu_mul_quantize", {"x": x}, quantize(y, "reciprocal"))
    eager = rounded(rounded(gate * rounded(1 / (1 + np.exp(-gate)))) * up)
    kcts.assert_conforms("silu_mul_quantize", {"x": x}, quantize(eager))
    gelu = gate / (1 + np.exp(-1.702 * gate))
    for y in (silu(up) * gate, gelu * up, gate / (1 + np.exp2(-gate)) * up):
        fails("silu_mul_quantize", {"x": x}, quantize(y))


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_fused_op_rejects_a_quantizers_mistake(mistake):
    x = matrix("f32", rows=512, cols=256)
    gate, up = np.split(x, 2, axis=1)
    fails("silu_mul_quantize", {"x": x}, quantize(silu(gate) * up, **MISTAKES[mistake]))


def test_rows_past_an_experts_count_are_not_judged_and_a_bad_count_is_refused():
    x = matrix(cols=256).reshape(4, 16, 256)
    inputs = {"x": x, "counts": np.array([16, 0, 5, 1], np.int32)}
    outputs = kcts.reference("silu_mul_quantize", inputs)
    outputs["q"][2, 5:] = 0
    kcts.assert_conforms("silu_mul_quantize", inputs, outputs)
    outputs["q"][2, 4] = 0
    assert "q[2,4," in fails("silu_mul_quantize", inputs, outputs)
    inputs["counts"][3] = 17
    with pytest.raises(ValueError, match=r"counts\[3\] = 17 is out of range"):
        kcts.reference("silu_mul_quantize", inputs)


def test_rms_norm_may_round_as_vllm_or_as_aiter_does():
    x, residual, weight = matrix(), matrix(seed=1), matrix(seed=2)[0]
    inputs = {"x": x, "residual": residual, "weight": weight}
    total, w = x.astype(F32) + residual.astype(F32), weight.astype(F32)

    def outputs(z, narrow=lambda y: y, count=512, epsilon=1e-6):
        normed = z / np.sqrt((z[:, :count] ** 2).sum(1, keepdims=True) / 512 + F32(epsilon))
        return quantize(narrow(narrow(normed) * w), group=512) | {
            "residual_out": total.astype(BF16)
        }

    for honest in (outputs(total), outputs(total, rounded), outputs(rounded(total), rounded)):
        kcts.assert_conforms("rms_norm_quantize", inputs, honest, block="row")
    for wrong in (outputs(x.astype(F32)), outputs(total, count=504), outputs(total, epsilon=0.1)):
        fails("rms_norm_quantize", inputs, wrong, block="row")


def test_a_formula_that_may_overflow_is_weak():
    inputs = {"x": matrix("f32") * F32(1e25), "weight": np.ones(512, F32)}
    with pytest.raises(AssertionError, match="q would pass as zeros"):
        kcts.assert_conforms(
            "rms_norm_quantize", inputs, kcts.reference("rms_norm_quantize", inputs)
        )


def routed(logits, ids):
    ids = np.array([ids], np.int32)
    powers = np.exp(logits - logits.max())
    return {"ids": ids, "weights": np.take(powers / powers.sum(), ids, mode="clip")}


def test_ties_have_several_right_answers_in_any_order():
    logits = np.array([[1, 3, 2, 2, 0, 2]], F32)
    for ids in ([1, 2], [5, 1], [3, 1]):
        kcts.assert_conforms("moe_topk", {"logits": logits}, routed(logits, ids), topk=2)
    for ids in ([2, 3], [1, 0], [1, 1], [2, 2], [1, 6], [1, -1]):
        assert "ids[0," in fails("moe_topk", {"logits": logits}, routed(logits, ids), topk=2)
    swapped = routed(logits, [1, 2]) | {"ids": np.array([[2, 1]], np.int32)}
    assert "weights[0,0]" in fails("moe_topk", {"logits": logits}, swapped, topk=2)


def test_a_nan_logit_still_needs_valid_and_distinct_experts():
    logits = np.array([[1, np.nan, 2, 0]], F32)
    kcts.assert_conforms("moe_topk", {"logits": logits}, routed(logits, [3, 0]), topk=2)
    for ids in ([0, 0], [1, 4]):
        fails("moe_topk", {"logits": logits}, routed(logits, ids), topk=2)


def test_groups_rank_by_their_best_or_with_a_bias_by_their_two_best():
    logits = np.array([[3, -9, 2.9, 2.8, 3, 1]], F32)
    groups = {"topk": 2, "expert_groups": 3, "topk_groups": 1}
    for ids in ([0, 1], [4, 5]):
        kcts.assert_conforms("moe_topk", {"logits": logits}, routed(logits, ids), **groups)
    for ids in ([0, 4], [2, 3]):
        fails("moe_topk", {"logits": logits}, routed(logits, ids), **groups)
    biased = {"logits": logits, "bias": np.zeros(6, F32)}
    kcts.assert_conforms("moe_topk", biased, routed(logits, [2, 3]), **groups)
    fails("moe_topk", biased, routed(logits, [4, 5]), **groups)


def nvfp4(x, factor, top=6, cast=lambda scale: scale):
    blocks = x.astype(F32).reshape(len(x), -1, 16)
    scale = cast(factor * np.abs(blocks).max(-1) / F32(top)).astype(NUMPY["e4m3fn"])
    q = np.clip(blocks * factor / scale.astype(F32)[..., None], -6, 6)
    return {"q": q.astype(NUMPY["e2m1"]).reshape(x.shape), "scale": scale}


def test_nvfp4_takes_any_right_formula_and_no_wrong_scale():
    x, factor = matrix(), np.array([517.3], F32)
    inputs = {"x": x, "global_scale": factor}
    kcts.assert_conforms("quantize_nvfp4", inputs, nvfp4(x, factor))
    kcts.assert_conforms(
        "quantize_nvfp4", {"x": x, "global_scale_inv": 1 / factor}, nvfp4(x, factor)
    )
    for wrong in (nvfp4(x, F32(1)), nvfp4(x, factor, top=7), nvfp4(x, factor, cast=rounded)):
        fails("quantize_nvfp4", inputs, wrong)


def test_swizzled_scales_may_have_any_shape_of_their_size():
    x = matrix(rows=130, cols=80)
    outputs = nvfp4(x, F32(1))
    tiles = np.zeros((256, 8), np.uint8)
    tiles[:130, :5] = outputs["scale"].view(np.uint8)
    tiles = tiles.reshape(2, 4, 32, 2, 4).transpose(0, 3, 2, 1, 4).reshape(256, 8)
    swizzled = outputs | {"scale": tiles.view(NUMPY["e4m3fn"])}
    kcts.assert_conforms("quantize_nvfp4", {"x": x}, swizzled, swizzle="128x4")
    plain = kcts.reference("dequantize_nvfp4", outputs)
    kcts.assert_conforms("dequantize_nvfp4", swizzled, plain, swizzle="128x4")
    with pytest.raises(ValueError, match=r"'scale' has shape \[130,5\], but must have \[2048\]"):
        kcts.reference("dequantize_nvfp4", outputs, swizzle="128x4")
    tiles[-1, -1] = 1
    assert "scale[2047]" in fails("quantize_nvfp4", {"x": x}, swizzled, swizzle="128x4")


def test_nvfp4_elements_follow_a_floor_on_the_scale():
    x = matrix("f32") * F32(1e-4)
    floored = nvfp4(x, F32(1), cast=lambda scale: np.maximum(scale, F32(2**-6)))
    kcts.assert_conforms("quantize_nvfp4", {"x": x}, floored)
    fails("quantize_nvfp4", {"x": x}, floored | {"q": nvfp4(x, F32(2**14))["q"]})


def test_a_softmax_may_change_base_before_it_subtracts():
    logits = matrix("f32", cols=4) + F32(20)
    scaled = logits * F32(np.log2(np.e))
    powers = np.exp2(scaled - scaled.max(1, keepdims=True))
    ids = np.tile(np.arange(4, dtype=np.int32), (64, 1))
    outputs = {"ids": ids, "weights": powers / powers.sum(1, keepdims=True)}
    kcts.assert_conforms("moe_topk", {"logits": logits}, outputs, topk=4)


def test_a_sum_that_may_overflow_may_make_its_group_nan():
    x = np.array([[3e38, 1]], BF16)
    inputs = {"x": x, "residual": x, "weight": np.array([0, 0], F32)}
    outputs = kcts.reference("rms_norm_quantize", inputs)
    outputs["q"][...] = outputs["scale_inv"][...] = np.nan
    kcts.assert_conforms("rms_norm_quantize", inputs, outputs)
