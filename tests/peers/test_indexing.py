"""The indexing references against PyTorch and FBGEMM on the CPU.

Gathers must give the same bits. So must sums of small integers, which are exact in any order;
the libraries' sums of other values must pass `kcts check`.
"""

import numpy as np
import pytest
import torch

from harness import NUMPY, assert_same_bits, check, evaluate
from peers.bridge import to_numpy, to_torch

every_dtype = pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
every_index_type = pytest.mark.parametrize("index_type", [np.int64, np.int32])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def fbgemm():
    import fbgemm_gpu  # noqa: F401 (registers the ops)

    return torch.ops.fbgemm


def normal(rng, shape, dtype):
    return rng.standard_normal(shape).astype(NUMPY[dtype])


def integers(rng, shape, dtype):
    return rng.choice([-2, -1, 1, 2], shape).astype(NUMPY[dtype])


def leaf(array):
    return to_torch(array).requires_grad_()


def assert_same(op, inputs, theirs, **attributes):
    ours = evaluate(op, inputs, **attributes)
    assert ours.keys() == theirs.keys()
    for name, tensor in theirs.items():
        assert_same_bits(ours[name], to_numpy(tensor))


def assert_sums_agree(op, inputs, theirs, fill, weak=False, **attributes):
    """A `weak` sum of real numbers is within its limits too, but they are too wide for a pass."""
    if fill is integers:
        assert_same(op, inputs, theirs, **attributes)
    weak &= fill is not integers
    outputs = {name: to_numpy(tensor) for name, tensor in theirs.items()}
    report = check(op, inputs, outputs, status=3 if weak else 0, **attributes)
    assert report.startswith("WEAK" if weak else "PASS")


def assert_backward_agrees(rng, op, inputs, output, source, grad_name="grad", **attributes):
    dtype = next(name for name in NUMPY if NUMPY[name] == to_numpy(output).dtype)
    for fill in (integers, normal):
        grad = fill(rng, tuple(output.shape), dtype)
        (theirs,) = torch.autograd.grad(output, source, to_torch(grad), retain_graph=True)
        assert_sums_agree(
            op, inputs | {grad_name: grad}, {"grad_input": theirs}, fill, **attributes
        )


SHAPES_AND_DIMS = [((7,), 0), ((5, 9), 0), ((5, 9), 1), ((3, 4, 5), 1), ((2, 3, 2, 5), 3)]


@every_dtype
@every_index_type
@pytest.mark.parametrize(("shape", "dim"), SHAPES_AND_DIMS)
@pytest.mark.parametrize("count", [0, 4, 40])
def test_index_add(rng, dtype, index_type, shape, dim, count):
    index = rng.integers(0, shape[dim], count).astype(index_type)
    for fill in (integers, normal):
        dst = fill(rng, shape, dtype)
        src = fill(rng, (*shape[:dim], count, *shape[dim + 1 :]), dtype)
        out = torch.index_add(to_torch(dst), dim, to_torch(index), to_torch(src))
        assert_sums_agree(
            "index_add", {"dst": dst, "index": index, "src": src}, {"out": out}, fill, dim=dim
        )


@every_dtype
@every_index_type
@pytest.mark.parametrize(("shape", "dim"), SHAPES_AND_DIMS)
@pytest.mark.parametrize("count", [0, 4, 40])
def test_scatter_add_with_an_index_smaller_than_src_and_dst(
    rng, dtype, index_type, shape, dim, count
):
    index_shape = [count if axis == dim else size - 1 for axis, size in enumerate(shape)]
    index = rng.integers(0, shape[dim], index_shape).astype(index_type)
    for fill in (integers, normal):
        dst = fill(rng, shape, dtype)
        src = fill(rng, [size + 2 for size in index_shape], dtype)
        out = torch.scatter_add(to_torch(dst), dim, to_torch(index), to_torch(src))
        assert_sums_agree(
            "scatter_add", {"dst": dst, "index": index, "src": src}, {"out": out}, fill, dim=dim
        )


def numbered(name, members):
    return {f"{name}.{i}": member for i, member in enumerate(members)}


@every_dtype
@every_index_type
@pytest.mark.parametrize("shapes", [[(5, 3), (1, 8), (70, 46)], [(4, 2, 3), (9, 2, 5)]])
def test_group_index_select(fbgemm, rng, dtype, index_type, shapes):
    tables = [normal(rng, shape, dtype) for shape in shapes]
    indices = [rng.integers(0, shape[0], 40).astype(index_type) for shape in shapes]
    sources = [leaf(table) for table in tables]
    outputs = fbgemm.group_index_select_dim0(sources, [to_torch(each) for each in indices])
    lists = numbered("indices", indices)
    assert_same(
        "group_index_select", numbered("input", tables) | lists, numbered("output", outputs)
    )

    lists["rows"] = np.array([shape[0] for shape in shapes])
    for fill in (integers, normal):
        grads = [fill(rng, tuple(output.shape), dtype) for output in outputs]
        theirs = torch.autograd.grad(
            outputs, sources, [to_torch(grad) for grad in grads], retain_graph=True
        )
        assert_sums_agree(
            "group_index_select_backward",
            numbered("grad", grads) | lists,
            numbered("grad_input", theirs),
            fill,
        )


@every_dtype
@every_index_type
@pytest.mark.parametrize(
    ("counts", "permute"), [([3, 40, 17], False), ([33, 33, 33], False), ([33, 33, 33], True)]
)
def test_batch_index_select(fbgemm, rng, dtype, index_type, counts, permute):
    rows, cols = [5, 1, 70], [3, 8, 46]
    values = normal(rng, np.dot(rows, cols), dtype)
    indices = rng.integers(0, np.repeat(rows, counts)).astype(index_type)
    source = leaf(values)
    output = fbgemm.batch_index_select_dim0(source, to_torch(indices), counts, rows, cols, permute)
    lists = {
        "indices": indices,
        "input_num_indices": np.array(counts),
        "input_rows": np.array(rows),
        "input_columns": np.array(cols),
    }
    attributes = {"permute_output_dim_0_1": permute}
    assert_same("batch_index_select", lists | {"inputs": values}, {"output": output}, **attributes)
    # The one row of the second input gathers 33 terms, which is at the edge of bf16's power.
    attributes["weak"] = (dtype, counts, permute) == ("bf16", [33, 33, 33], False)
    assert_backward_agrees(
        rng, "batch_index_select_backward", lists, output, source, "grad_output", **attributes
    )


LENGTHS = [0, 0, 3, 1, 0, 33, 2, 0, 0, 5, 1, 0]


@every_dtype
@every_index_type
@pytest.mark.parametrize(("count", "tail"), [(5, 0), (40, 0), (40, 2)])
def test_jagged_index_select(fbgemm, rng, dtype, index_type, count, tail):
    values = normal(rng, (sum(LENGTHS) + tail, 5), dtype)
    lists = {
        "lengths": np.array(LENGTHS, index_type),
        "indices": rng.integers(0, len(LENGTHS), count).astype(index_type),
    }
    source = leaf(values)
    output, lengths = fbgemm.jagged_index_select(source, *map(to_torch, lists.values()))
    assert_same(
        "jagged_index_select",
        lists | {"values": values},
        {"output": output, "output_lengths": lengths},
    )
    if tail:
        lists["num_output_rows"] = np.array(len(values))
    assert_backward_agrees(rng, "jagged_index_select_backward", lists, output, source)


@every_dtype
@every_index_type
@pytest.mark.parametrize("batch_size", [2, 4, 12])
def test_keyed_is_jagged_index_select_with_the_keys_spelt_out(
    fbgemm, rng, dtype, index_type, batch_size
):
    """FBGEMM has the keyed ops only for GPUs."""
    lists = {
        "lengths": np.array(LENGTHS, index_type),
        "offsets": np.cumsum([0, *LENGTHS]).astype(index_type),
        "indices": rng.integers(0, batch_size, 9).astype(index_type),
    }
    segments = np.add.outer(range(0, len(LENGTHS), batch_size), lists["indices"]).ravel()

    def select(vector):
        rows, lengths = fbgemm.jagged_index_select(
            vector[:, None], to_torch(lists["lengths"]), to_torch(segments)
        )
        return rows[:, 0], lengths

    data = {"values": normal(rng, sum(LENGTHS), dtype), "weights": normal(rng, sum(LENGTHS), "f32")}
    source = leaf(data["values"])
    output, lengths = select(source)
    weights, _ = select(to_torch(data["weights"]))
    theirs = {"output": output, "output_lengths": lengths, "output_weights": weights}
    assert_same("keyed_jagged_index_select", lists | data, theirs, batch_size=batch_size)
    assert_backward_agrees(
        rng, "keyed_jagged_index_select_backward", lists, output, source, batch_size=batch_size
    )
