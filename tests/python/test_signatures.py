"""What the module knows from the ops' signatures."""

import sys

import numpy as np
import pytest

import harness
import kcts


def test_ops_are_those_of_the_command():
    listed = harness.kcts("list", "ops").splitlines()
    assert kcts.ops() == [line.split()[0] for line in listed]


def test_describe():
    gather, cast = kcts.describe("group_index_select"), kcts.describe("cast")
    assert [(x["name"], x["list"]) for x in gather["inputs"]] == [
        ("input", True),
        ("indices", True),
    ]
    assert [y["name"] for y in cast["outputs"]] == ["y"]
    (to,) = (attribute for attribute in cast["attributes"] if attribute["name"] == "to")
    assert to["default"] is None
    assert "e4m3fnuz" in to["choices"]
    with pytest.raises(ValueError, match="did you mean 'cast'"):
        kcts.describe("csat")


def test_a_python_list_is_a_tensor_or_a_list_of_tensors_as_the_op_says():
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    picked = kcts.reference("group_index_select", input=[x, x], indices=[[2, 0], [1]])
    assert picked["output.0"].tolist() == [[4, 5], [0, 1]]
    assert picked["output.1"].tolist() == [[2, 3]]
    added = kcts.reference("scatter_add", dst=x, index=[[2, 0]], src=x[1:2], dim=0)
    assert added["out"].tolist() == [[0, 4], [2, 3], [6, 5]]


@pytest.mark.parametrize(
    ("op", "name", "advice"),
    [
        ("cast", "input", "it reads x and writes y"),
        ("cast", "to", "that is an attribute, call.attrs['to']"),
        ("group_index_select", "table", "it reads input.i, indices.i and writes output.i"),
        ("group_index_select", "input", "that is a list, and call.members('input') names"),
        ("grouped_mm", "offsets", "that is optional, and this call leaves it out"),
    ],
)
def test_a_wrong_name_is_explained(op, name, advice, tmp_path):
    constraints = "layout=3d3d" if op == "grouped_mm" else ""
    declaration = f"kcts.implements({op!r}, {constraints!r})(lambda call: call.numpy({name!r}))"
    (tmp_path / "wrong.py").write_text(f"import kcts\n{declaration}")
    subject = ["--python", sys.executable, "--target", "cpu", "--impl", tmp_path / "wrong.py"]
    report = harness.kcts("run", *subject, "--cases", 2, status=1)
    assert f"{op} has no tensor '{name}'; {advice}" in report
