"""kcts.reference and kcts.assert_conforms."""

import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import kcts
from harness import BUILD, assert_same_bits

X = np.random.default_rng(0).normal(size=(6, 10)).astype(np.float32)


@pytest.mark.parametrize("x", [X, X.T, X[::-2, 1::3], X[:0], np.array(X[0, 0])])
def test_reference_reads_any_view(x):
    y = kcts.reference("cast", x=x, to=ml_dtypes.float8_e4m3fnuz)["y"]
    assert_same_bits(y, x.astype(ml_dtypes.float8_e4m3fnuz))


def test_lists_stand_for_members():
    indices = [np.array([5, 0]), np.array([1])]
    outputs = kcts.reference("group_index_select", {"input": [X, X.T], "indices": indices})
    assert_same_bits(outputs["output.1"], X.T[[1]])
    inputs = {"grad": [X[:2]], "indices": [np.array([1, 1])], "rows": [2]}
    sums = np.stack([0 * X[0], X[0] + X[1]])
    kcts.assert_conforms("group_index_select_backward", inputs, {"grad_input": [sums]})


def test_assert_conforms_takes_any_order_of_additions_and_no_lost_term():
    a, b = (np.random.default_rng(1).normal(size=(1, 64, 64)).astype(np.float32) for _ in "ab")
    kcts.assert_conforms("grouped_mm", {"a": a, "b": b}, {"out": a[..., ::-1] @ b[:, ::-1]})
    with pytest.raises(AssertionError, match=r"out\[0,0,0\]   got"):
        kcts.assert_conforms("grouped_mm", {"a": a, "b": b}, {"out": a[..., 1:] @ b[:, 1:]})


@pytest.mark.parametrize(
    ("op", "arguments", "message"),
    [
        ("csat", {"x": X}, "did you mean 'cast'"),
        ("cast", {"x": X, "too": "f16"}, "did you mean 'to'"),
        ("cast", {"x": X.astype(float), "to": "f16"}, "'x' is float64"),
        ("cast", {"x": X.astype(">f4"), "to": "f16"}, "which no op takes"),
        ("cast", {"y": X, "to": "f16"}, "'x' is missing"),
        ("cast", {"x": X, "to": "f16", "alpha": X}, "no use for the tensor 'alpha'"),
        ("compute_scale", {"amax": X, "epsilon": X[0, :1]}, "'epsilon' is an attribute"),
        ("group_index_select", {"input": [X], "input.0": -X}, "'input.0' is given twice"),
    ],
)
def test_bad_input_raises_value_error(op, arguments, message):
    with pytest.raises(ValueError, match=message):
        kcts.reference(op, **arguments)


def test_a_misspelt_output_is_refused():
    outputs = kcts.reference("quantize_blockwise", x=X)
    misspelt = {name.replace("_t", "_T"): tensor for name, tensor in outputs.items()}
    with pytest.raises(ValueError, match="'q_T'"):
        kcts.assert_conforms("quantize_blockwise", {"x": X}, misspelt)


def test_assert_conforms_raises_if_nothing_is_judged():
    inputs = {"a": X, "b": X.T[None], "offsets": [0]}
    with pytest.raises(AssertionError, match="no value was judged"):
        kcts.assert_conforms("grouped_mm", inputs, {"out": np.full((6, 6), np.nan, np.float32)})


def test_an_attribute_may_share_a_parameters_name():
    op, inputs = "quantize_blockwise", {"x": X}
    outputs = kcts.reference(op, inputs, outputs="plain")
    assert outputs.keys() == {"q", "scale_inv"}
    kcts.assert_conforms(op, inputs, outputs, outputs="plain")
    kcts.assert_conforms(op, inputs, outputs=outputs)
    kcts.assert_conforms(op=op, inputs=inputs, outputs=outputs, arch="", block="1x128")
    with pytest.raises(ValueError, match="unknown output 'q'"):
        kcts.assert_conforms(op, inputs, outputs, outputs="transposed")
    with pytest.raises(TypeError, match="inputs and outputs"):
        kcts.assert_conforms(op, inputs, outputs="plain")


def test_outputs_may_come_as_libraries_give_them():
    rowwise = kcts.reference("quantize_rowwise", x=X, format="e5m2")
    rowwise["scale_inv"] = rowwise["scale_inv"].repeat(2).reshape(6, 2)[:, :1]
    kcts.assert_conforms("quantize_rowwise", {"x": X}, rowwise)
    mx = kcts.reference("quantize_mx", x=X, format="e4m3fnuz")
    kcts.assert_conforms("quantize_mx", {"x": X}, mx | {"scale": mx["scale"].view(np.uint8)})


@pytest.mark.parametrize(
    "arch",
    [
        "sm_86",
        "sm_87",
        "sm_103",
        "sm_110",
        "sm_121",
        "sm_999",
        "gfx908",
        "gfx1101",
        "gfx1151",
        "gfx1200",
        "gfx9999",
        "MI300X",
        "H100",
    ],
)
def test_assert_conforms_judges_on_any_architecture(arch):
    a = X[None].astype(np.float16)
    inputs = {"a": a, "b": a.transpose(0, 2, 1)}
    out = kcts.reference("grouped_mm", inputs)["out"]
    kcts.assert_conforms("grouped_mm", inputs, {"out": out}, arch=arch)
    with pytest.raises(AssertionError, match="wrong-value"):
        kcts.assert_conforms("grouped_mm", inputs, {"out": out * 1.01}, arch=arch)


def test_fnuz_operands_are_not_judged_by_the_bound_of_a_chip_without_them():
    random = np.random.default_rng(0)
    a, b = random.uniform(0.5, 1, (2, 1, 64, 1024)).astype(ml_dtypes.float8_e4m3fnuz)
    ones = np.ones((1, 64), np.float32)
    inputs = {"a": a, "b": b.transpose(0, 2, 1), "scale_a": ones, "scale_b": ones}
    out = a[..., :-1].astype(float) @ inputs["b"][:, :-1].astype(float)
    with pytest.raises(AssertionError, match="FAIL"):
        kcts.assert_conforms("scaled_grouped_mm", inputs, {"out": out.astype(ml_dtypes.bfloat16)})


# The index is sorted inside a parallel loop, which takes 16 bytes for each of its elements.
SHORT_OF_MEMORY = """
import resource, numpy as np, kcts, pytest
count, dst = 1 << 24, np.zeros(1 << 17, np.float16)
inputs = {"dst": dst, "index": np.zeros(count, np.int32), "src": np.zeros(count, np.float16)}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 12 * count,) * 2)
with pytest.raises(RuntimeError, match="out of memory"):
    kcts.reference("scatter_add", inputs)
with pytest.raises(AssertionError, match="out of memory"):
    kcts.assert_conforms("scatter_add", inputs, {"out": dst})
"""


def test_running_out_of_memory_raises():
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python"), "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY], env=environment, check=True)
