"""The jagged and embedding references agree with FBGEMM's CPU kernels and with PyTorch."""

import itertools

import fbgemm_gpu  # noqa: F401 (registers the ops)
import numpy as np
import pytest
import torch

from harness import assert_same_bits, check, evaluate
from peers.bridge import TORCH, to_numpy, to_torch

fbgemm = torch.ops.fbgemm
FLOATS = ["f32", "f16", "bf16"]
LENGTHS = [0, 1, 5, 0, 0, 33, 130, 2]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def arrays(**tensors):
    return {name: to_numpy(tensor) for name, tensor in tensors.items()}


def offsets_of(lengths, dtype=torch.int64):
    return torch.tensor([0, *itertools.accumulate(lengths)], dtype=dtype)


@pytest.mark.parametrize("max_length", [1, 32, 1000])
@pytest.mark.parametrize("spread", [1, 30])
@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax_and_its_backward(dtype, spread, max_length):
    offsets = offsets_of(LENGTHS)
    values = (spread * torch.randn(sum(LENGTHS), 5)).to(TORCH[dtype])
    output = fbgemm.jagged_softmax_forward(values, offsets, max_length)
    inputs = arrays(values=values, x_offsets=offsets)
    check("jagged_softmax", inputs, arrays(output=output), max_length=max_length)

    grad = torch.randn_like(values)
    got = fbgemm.jagged_softmax_backward(grad, output, offsets, max_length)
    inputs = arrays(grad_output=grad, output=output, x_offsets=offsets)
    # Adding long segments in bf16 may lose so much that values within the bound prove little.
    is_weak = (dtype, spread, max_length) == ("bf16", 30, 1000)
    report = check(
        "jagged_softmax_backward",
        inputs,
        arrays(grad_input=got),
        status=3 if is_weak else 0,
        max_length=max_length,
    )
    assert report.startswith("WEAK" if is_weak else "PASS")


@pytest.mark.parametrize("dtype", FLOATS)
def test_pytorch_softmax_meets_the_f32_bound(dtype):
    values = (8 * torch.randn(sum(LENGTHS), 5)).to(TORCH[dtype])
    values[3, 0], values[4, 1], values[5, 2], values[0, 3] = -np.inf, np.inf, np.nan, -np.inf
    output = torch.cat([part.float().softmax(0) for part in values.split(LENGTHS)])
    inputs = arrays(values=values, x_offsets=offsets_of(LENGTHS, torch.int32))
    check("jagged_softmax", inputs, arrays(output=output.to(values.dtype)), accumulate="f32")


@pytest.mark.parametrize("max_lengths", [[1], [40], [200], [2, 7], [4, 130], [2, 3, 4]])
@pytest.mark.parametrize("dtype", [*FLOATS, "i64"])
def test_padding_both_ways(dtype, max_lengths):
    levels = [offsets_of(lengths) for lengths in ([1, 3], [3, 0, 4, 1], LENGTHS)]
    levels = levels[-len(max_lengths) :]
    values = (100 * torch.randn(sum(LENGTHS), 3)).to(TORCH[dtype])
    dense = fbgemm.jagged_to_padded_dense(values, levels, max_lengths, 2.1)
    inputs = arrays(values=values, **{f"offsets.{i}": level for i, level in enumerate(levels)})
    lengths = ",".join(map(str, max_lengths))
    got = evaluate("jagged_to_padded_dense", inputs, max_lengths=lengths, padding_value=2.1)
    assert_same_bits(got["output"], to_numpy(dense))

    inputs = arrays(dense=dense, **{f"x_offsets.{i}": level for i, level in enumerate(levels)})
    want = fbgemm.dense_to_jagged(dense, levels)[0]
    assert_same_bits(evaluate("dense_to_jagged", inputs)["output"], to_numpy(want))


def test_padding_without_columns():
    values, offsets = torch.randn(sum(LENGTHS)), offsets_of(LENGTHS, torch.int32)
    got = evaluate("jagged_to_padded_dense", arrays(values=values, offsets=offsets), max_lengths=9)
    assert_same_bits(got["output"], to_numpy(fbgemm.jagged_to_padded_dense(values, [offsets], [9])))


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_weights_and_counts(dtype):
    weights, reverse = torch.randn(5000).to(TORCH[dtype]), torch.randint(37, (5000,))
    output = fbgemm.jagged_acc_weights_and_counts(weights, reverse, 40)
    inputs = arrays(weights=weights, reverse_indices=reverse)
    check("jagged_acc_weights_and_counts", inputs, arrays(output=output), num_unique_indices=40)


def sparse_features(rows):
    """A feature for each entry of `rows`, with LENGTHS as its bags."""
    indices = torch.cat([torch.randint(size, (sum(LENGTHS),)) for size in rows])
    return indices, offsets_of(LENGTHS * len(rows))


def test_unique_indices_against_torch_unique():
    """FBGEMM has no CPU kernel, but it defines the op by torch.unique of the keys."""
    indices, offsets = sparse_features([50, 9, 9, 300])
    cumsum = torch.tensor([0, 50, 59, 59, 59 + 9])
    groups = torch.tensor([0, 1, 2, 2, 4])
    keys = indices + cumsum[:-1].repeat_interleave(sum(LENGTHS))
    unique, reverse = torch.unique(keys, return_inverse=True)
    inputs = arrays(
        hash_size_cumsum=cumsum, hash_size_offsets=groups, offsets=offsets, indices=indices
    )
    got = {name: to_torch(a) for name, a in evaluate("jagged_unique_indices", inputs).items()}
    assert torch.equal(got["reverse_index"], reverse)
    assert torch.equal(got["unique_indices"][reverse], indices)
    starts = got["output_offsets"][groups[:-1] * len(LENGTHS)]
    assert torch.equal(starts, torch.searchsorted(unique, cumsum[groups[:-1]]))


@pytest.mark.parametrize("table_of_feature", [[0, 1, 2], [0, 1, 1, 2]])
def test_embedding_bag_and_its_backward(table_of_feature):
    rows, cols = [50, 3, 200], [8, 4, 68]
    starts = offsets_of([r * c for r, c in zip(rows, cols, strict=True)])
    widths = [cols[table] for table in table_of_feature]
    indices, offsets = sparse_features([rows[table] for table in table_of_feature])
    lists = {
        "weights_offsets": starts[table_of_feature],
        "D_offsets": offsets_of(widths, torch.int32),
        "hash_size_cumsum": offsets_of(rows)[[*table_of_feature, -1]],
        "indices": indices,
        "offsets": offsets,
    }
    weights = torch.randn(int(starts[-1]), requires_grad=True)
    output = fbgemm.dense_embedding_codegen_lookup_function(
        dev_weights=weights,
        total_D=sum(widths),
        max_D=max(widths),
        total_hash_size_bits=sum(rows).bit_length(),
        pooling_mode=0,
        indice_weights=None,
        feature_requires_grad=None,
        **lists,
    )
    check("embedding_bag", arrays(dev_weights=weights, **lists), arrays(output=output))
    grad = torch.randn_like(output)
    output.backward(grad)
    got = arrays(grad_dev_weights=weights.grad)
    check("embedding_bag_backward", arrays(grad_output=grad, **lists), got)


@pytest.mark.parametrize("width", [1, 2, 4, 8, 16, 32, 64])
@pytest.mark.parametrize("dtype", FLOATS)
def test_subwarp_reduce(dtype, width):
    x = torch.randn(2, 3, 128).to(TORCH[dtype])
    groups = x.unflatten(-1, (-1, width))
    got = arrays(sum=groups.sum(-1), max=groups.amax(-1))
    check("subwarp_reduce", arrays(x=x), got, width=width, accumulate="f32")
