"""Recipes and presets, as `check`, `assert_conforms` and an implementation meet them."""

import sys

import numpy as np
import pytest

import harness
import kcts
from harness import NUMPY, records
from python.quantizers import F32, FORMULAS, MISTAKES, matrix, quantize

OPS = {"quantize_blockwise": 128, "quantize_rowwise": 512}


def refusal(op, x, outputs, **attributes):
    with pytest.raises(AssertionError) as failure:
        kcts.assert_conforms(op, {"x": x}, outputs, **attributes)
    return str(failure.value)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_each_formula_passes_as_itself_and_with_no_option_but_as_no_other(op, formula, dtype):
    x = matrix(dtype, rows=512)
    outputs = quantize(x, formula, group=OPS[op])
    kcts.assert_conforms(op, {"x": x}, outputs)
    kcts.assert_conforms(op, {"x": x}, outputs, recipe=formula)
    # f32 has too few ties to tell the other two apart.
    others = {"multiply", "divide"} if dtype == "f32" else set(FORMULAS)
    for other in others - {formula} if formula in others else ():
        assert "recipe=any would pass" in refusal(op, x, outputs, recipe=other)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_any_rejects_a_mistake(op, mistake):
    x = matrix("f32", rows=512, cols=128)
    said = refusal(op, x, quantize(x, **MISTAKES[mistake]))
    assert "wrong-value" in said
    assert "preset=" not in said


def test_a_failure_under_one_preset_names_those_that_match():
    x = matrix()
    x[5] = 0
    said = refusal("quantize_blockwise", x, quantize(x, floor=1e-10), preset="deepgemm")
    assert "matches preset=vllm, preset=sglang\n" in said


def test_the_maximum_of_fnuz_must_be_stated_and_the_preset_that_has_it_is_named():
    x = matrix()
    outputs = quantize(x, top=224, dtype=NUMPY["e4m3fnuz"])
    assert "matches preset=vllm" in refusal("quantize_blockwise", x, outputs)
    kcts.assert_conforms("quantize_blockwise", {"x": x}, outputs, max=224)
    kcts.assert_conforms("quantize_blockwise", {"x": x}, outputs, preset="vllm", recipe="any")


def test_check_names_the_exact_recipe(tmp_path):
    x = matrix()
    harness.save(tmp_path / "x", {"x": x})
    harness.save(tmp_path / "q", quantize(x, "reciprocal"))
    said = harness.kcts(
        "check", "quantize_blockwise", "--in", tmp_path / "x", "--got", tmp_path / "q"
    )
    assert "right by recipe=any; matches recipe=reciprocal, preset=aiter, preset=deepgemm\n" in said


def test_a_dump_keeps_its_exact_recipe(tmp_path):
    case = "quantize_blockwise:v1:rows=64,cols=512,outputs=plain,dtype=bf16,fill=normal"
    harness.kcts("replay", case, "--target", "emu:gfx942", "--dump", tmp_path)
    inputs = tmp_path / "inputs.safetensors"
    harness.save(tmp_path / "q", quantize(harness.load(inputs)["x"]))
    said = harness.kcts(
        "check", "quantize_blockwise", "--in", inputs, "--got", tmp_path / "q", status=1
    )
    assert "recipe=any would pass" in said


@pytest.mark.parametrize("floor", [1e-12, 1e-10, 1e-4, 1 / 512])
def test_any_takes_a_librarys_floor_in_a_tiny_group(floor):
    x = matrix("f32") * F32(1e-14)
    x[0] = 0
    kcts.assert_conforms("quantize_blockwise", {"x": x}, quantize(x, floor=floor))


def test_any_rejects_another_floor_and_nan_for_zeros():
    x = matrix("f32") * F32(1e-14)
    assert "scale_inv[0,0]" in refusal("quantize_blockwise", x, quantize(x, floor=1e-6))
    x[7] = 0
    assert "q[7,0]" in refusal("quantize_blockwise", x, quantize(x))


def test_a_group_that_is_not_finite_is_not_judged_and_its_neighbour_is():
    x = matrix()
    x[0, 3] = np.nan
    outputs = quantize(x)
    outputs["q"][0, :128] = 7
    kcts.assert_conforms("quantize_blockwise", {"x": x}, outputs, preset="vllm")
    outputs["q"][0, 128] *= -1
    assert "q[0,128]" in refusal("quantize_blockwise", x, outputs, preset="vllm")


def test_powers_of_two_come_as_floats_as_bytes_or_four_to_a_word():
    x = matrix(cols=640)
    floats = kcts.reference("quantize_blockwise", x=x, recipe="divide", pow2=True, outputs="plain")
    exponents = (floats["scale_inv"].view(np.uint32) >> 23).astype(np.uint8)
    words = np.pad(exponents, [(0, 0), (0, 3)]).view(np.int32)
    for scales in (exponents, words):
        kcts.assert_conforms("quantize_blockwise", {"x": x}, floats | {"scale_inv": scales})
    words[2, 1] += 1
    assert "scale_inv[2,1]" in refusal("quantize_blockwise", x, floats | {"scale_inv": words})


def test_a_given_scale_is_used_and_saturates():
    x, scale = matrix(), np.array([0.003], F32)
    q = np.clip(x.astype(F32) * (1 / scale), -448, 448).astype(NUMPY["e4m3fn"])
    inputs = {"x": x, "given_scale": scale}
    kcts.assert_conforms("quantize_blockwise", inputs, {"q": q}, block="static", preset="vllm")
    with pytest.raises(ValueError, match="'given_scale' and block=static go together"):
        kcts.assert_conforms("quantize_blockwise", inputs, {"q": q})
    with pytest.raises(ValueError, match=r"given_scale\[0\] = 0 must be a positive"):
        kcts.reference("quantize_blockwise", x=x, given_scale=scale * 0, block="static")


VLLM = """
import ml_dtypes
import numpy as np
import kcts

@kcts.implements("quantize_blockwise", "{declared},block=1x128,outputs=plain,format=e4m3fn")
def quantize(call):
    plain = dict(block="1x128", outputs="plain", format="e4m3fn", pow2="false", max="0")
    if any(call.attrs[name] != value for name, value in plain.items()):
        raise kcts.Unsupported("only groups of 128")
    assert call.attrs["recipe"] in ("divide", "any")
    x = call.numpy("x").astype(np.float32)
    if x.size == 0:
        return
    with np.errstate(all="ignore"):
        amax = np.fmax.reduceat(np.abs(x), range(0, x.shape[1], 128), axis=1)
        scale = np.fmax(amax, np.float32(1e-10)) / np.float32(448)
        q = np.clip(x / scale.repeat(128, axis=1)[:, : x.shape[1]], -448, 448)
    call.numpy("q")[...] = q.astype(ml_dtypes.float8_e4m3fn)
    call.numpy("scale_inv")[...] = scale
"""


@pytest.mark.parametrize("declared", ["preset=vllm", "recipe=any,epsilon=0,pow2=false,max=0"])
def test_a_correct_group_quantizer_passes_the_gate(declared, tmp_path):
    (tmp_path / "vllm.py").write_text(VLLM.format(declared=declared))
    impl = ["--impl", tmp_path / "vllm.py", "--python", sys.executable, "--target", "cpu"]
    gate = ["--op", "quantize_blockwise", "--tier", "gate", "--max-bytes", "4MiB"]
    said = harness.kcts("run", *impl, *gate, "--out", tmp_path)
    assert sum(case["status"] == "pass" for case in records(tmp_path)[1]) > 250
    assert "opt-in values not offered: quantize_blockwise (recipe" in said


def test_the_default_recipe_still_passes_where_no_group_is_finite():
    x = matrix(rows=1, cols=128)
    x[0, 3] = np.inf
    outputs = kcts.reference("quantize_blockwise", x=x, outputs="plain")
    kcts.assert_conforms("quantize_blockwise", {"x": x}, outputs)
    outputs["scale_inv"] *= 2
    assert "EMPTY" in refusal("quantize_blockwise", x, outputs)


def test_a_stated_default_that_a_preset_would_replace_is_refused():
    with pytest.raises(ValueError, match="recipe=multiply is the default, in whose place preset=v"):
        kcts.reference("quantize_blockwise", x=matrix(), preset="vllm", recipe="multiply")


def test_a_scale_and_its_inverse_must_agree():
    amax = np.array([1e-4], F32)
    floored = {"scale": F32(448) / amax, "scale_inv": np.array([1 / 512 / 448], F32)}
    with pytest.raises(AssertionError, match=r"scale\[0\]"):
        kcts.assert_conforms("compute_scale", {"amax": amax}, floored, recipe="any")
    kcts.assert_conforms(
        "compute_scale", {"amax": amax}, floored | {"scale": 1 / floored["scale_inv"]}, recipe="any"
    )


def test_no_scale_excuses_nan_for_a_number():
    x = matrix("f32") * F32(1e-36)
    outputs = quantize(x)
    outputs["q"][...], outputs["scale_inv"][...] = np.nan, 0
    assert "must be finite" in refusal("quantize_blockwise", x, outputs)
