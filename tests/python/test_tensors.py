"""kcts.reference and kcts.assert_conforms."""

import ml_dtypes
import numpy as np
import pytest

import kcts
from harness import assert_same_bits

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
    ],
)
def test_bad_input_raises_value_error(op, arguments, message):
    with pytest.raises(ValueError, match=message):
        kcts.reference(op, **arguments)
