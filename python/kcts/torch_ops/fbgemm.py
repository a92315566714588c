"""FBGEMM's ops. A backward is reached through autograd, from a forward of zeros."""

from typing import Any

import fbgemm_gpu.quantize_utils
import fbgemm_gpu.split_embedding_configs  # noqa: F401 (here, so that no case is timed while it loads)
import torch

from kcts.torch_ops.mapping import Outputs, adds_in_storage, in_storage, maps, only

TYPE_REFUSALS = [
    r"not implemented for '\w+'",
    r"expected scalar type \w+ but found \w+",
    r"Expected tensor '\w+' to have scalar type \w+",
]
REFUSALS = [*TYPE_REFUSALS, "must be contiguous", r"Expected \w+\.is_contiguous\(\)"]
ROW_REFUSALS = [*REFUSALS, "supports only 2D inputs"]
TABLES = "count>=1,rows>=1,cols>=1,table=dense|padded|odd"
TABLE_REFUSALS = [
    *REFUSALS,
    r"All input_\w+ must be",
    "only supports 16-byte align",
    r"input_num_indices\[0\] > 0",
]


def _unlike_members(given: Any) -> str | None:
    if len({len(indices) for indices in given.indices}) > 1:
        return "FBGEMM needs the same number of indices in all members"
    if len({data.dim() for data in getattr(given, "input", None) or given.grad}) > 1:
        return "FBGEMM needs all members to have one rank"
    return None


@maps("group_index_select", declines=[_unlike_members], refusals=REFUSALS)
def group_index_select(input: Any, indices: Any) -> Outputs:
    return {"output": torch.ops.fbgemm.group_index_select_dim0(input, indices)}


@maps(
    "group_index_select_backward",
    in_storage("rank=*"),
    declines=[_unlike_members, adds_in_storage("grad")],
    refusals=REFUSALS,
)
def group_index_select_backward(grad: Any, indices: Any, rows: Any) -> Outputs:
    members = zip(grad, rows.tolist(), strict=True)
    tables = [g.new_zeros(r, *g.shape[1:]).requires_grad_() for g, r in members]
    outputs = torch.ops.fbgemm.group_index_select_dim0(tables, indices)
    return {"grad_input": torch.autograd.grad(outputs, tables, grad)}


@maps("batch_index_select", TABLES, on="cpu", refusals=TABLE_REFUSALS)
@maps("batch_index_select", f"{TABLES},dtype=f32|f16", on="gpu", refusals=TABLE_REFUSALS)
def batch_index_select(
    inputs: Any,
    indices: Any,
    input_num_indices: Any,
    input_rows: Any,
    input_columns: Any,
    permute_output_dim_0_1: bool,
) -> Outputs:
    sizes = input_num_indices.tolist(), input_rows.tolist(), input_columns.tolist()
    select = torch.ops.fbgemm.batch_index_select_dim0
    return {"output": select(inputs, indices, *sizes, permute_output_dim_0_1)}


@maps(
    "batch_index_select_backward",
    in_storage(TABLES),
    declines=[adds_in_storage("grad_output")],
    refusals=TABLE_REFUSALS,
)
def batch_index_select_backward(
    grad_output: Any,
    indices: Any,
    input_num_indices: Any,
    input_rows: Any,
    input_columns: Any,
    permute_output_dim_0_1: bool,
) -> Outputs:
    sizes = input_num_indices.tolist(), input_rows.tolist(), input_columns.tolist()
    inputs = grad_output.new_zeros(int((input_rows * input_columns).sum())).requires_grad_()
    select = torch.ops.fbgemm.batch_index_select_dim0
    output = select(inputs, indices, *sizes, permute_output_dim_0_1)
    return {"grad_input": torch.autograd.grad(output, inputs, grad_output)[0]}


@maps("jagged_index_select", "rank=2", refusals=ROW_REFUSALS)
def jagged_index_select(values: Any, lengths: Any, indices: Any) -> Outputs:
    output, output_lengths = torch.ops.fbgemm.jagged_index_select(values, lengths, indices)
    return {"output": output, "output_lengths": output_lengths}


@maps(
    "jagged_index_select_backward",
    in_storage(),
    declines=[adds_in_storage("grad")],
    refusals=ROW_REFUSALS,
)
def jagged_index_select_backward(grad: Any, lengths: Any, indices: Any, grad_input: Any) -> Outputs:
    values = grad.new_zeros(grad_input.shape).requires_grad_()
    output = torch.ops.fbgemm.jagged_index_select(values, lengths, indices)[0]
    return {"grad_input": torch.autograd.grad(output, values, grad)[0]}


def _picks_nothing(given: Any) -> str | None:
    if len(given.indices) == 0 or len(given.lengths) == 0:
        return "FBGEMM refuses a call that picks no segment"
    return None


@maps("keyed_jagged_index_select", on="gpu", declines=[_picks_nothing], refusals=REFUSALS)
def keyed_jagged_index_select(
    values: Any, lengths: Any, offsets: Any, indices: Any, batch_size: int, weights: Any
) -> Outputs:
    outputs = torch.ops.fbgemm.keyed_jagged_index_select_dim1(
        values, lengths, offsets, indices, batch_size or len(lengths), weights
    )
    return dict(zip(["output", "output_lengths", "output_weights"], outputs, strict=False))


@maps(
    "keyed_jagged_index_select_backward",
    in_storage(),
    on="gpu",
    declines=[_picks_nothing, adds_in_storage("grad")],
    refusals=REFUSALS,
)
def keyed_jagged_index_select_backward(
    grad: Any, lengths: Any, offsets: Any, indices: Any, batch_size: int, grad_input: Any
) -> Outputs:
    values = grad.new_zeros(grad_input.shape).requires_grad_()
    output = torch.ops.fbgemm.keyed_jagged_index_select_dim1(
        values, lengths, offsets, indices, batch_size or len(lengths)
    )[0]
    return {"grad_input": torch.autograd.grad(output, values, grad)[0]}


@maps("jagged_softmax", in_storage(), declines=[adds_in_storage("values")], refusals=REFUSALS)
def jagged_softmax(values: Any, x_offsets: Any, max_length: int) -> Outputs:
    longest = min(max_length, len(values))  # max_L has no value for "no limit"
    return {"output": torch.ops.fbgemm.jagged_softmax_forward(values, x_offsets, longest)}


@maps(
    "jagged_softmax_backward", in_storage(), declines=[adds_in_storage("output")], refusals=REFUSALS
)
def jagged_softmax_backward(
    grad_output: Any, output: Any, x_offsets: Any, max_length: int
) -> Outputs:
    backward = torch.ops.fbgemm.jagged_softmax_backward
    return {"grad_input": backward(grad_output, output, x_offsets, min(max_length, len(output)))}


@maps("jagged_to_padded_dense", refusals=REFUSALS)
def jagged_to_padded_dense(
    values: Any, offsets: Any, max_lengths: Any, padding_value: float
) -> Outputs:
    pad = torch.ops.fbgemm.jagged_to_padded_dense
    return {"output": pad(values, offsets, max_lengths.tolist(), padding_value)}


@maps(
    "dense_to_jagged",
    "rank=2",
    refusals=[*REFUSALS, "unsupported number of jagged dim", "!= NUM_JAGGED_DIM"],
)
def dense_to_jagged(dense: Any, x_offsets: Any, total_L: Any) -> Outputs:
    return {"output": torch.ops.fbgemm.dense_to_jagged(dense, x_offsets, total_L.item())[0]}


@maps("jagged_unique_indices", on="gpu", refusals=REFUSALS)
def jagged_unique_indices(
    hash_size_cumsum: Any, hash_size_offsets: Any, offsets: Any, indices: Any
) -> Outputs:
    unique = torch.ops.fbgemm.jagged_unique_indices
    names = ["output_lengths", "output_offsets", "unique_indices", "reverse_index"]
    outputs = unique(hash_size_cumsum, hash_size_offsets, offsets, indices)
    return dict(zip(names, outputs, strict=True))


@maps("jagged_acc_weights_and_counts", "dtype=f32|f16", refusals=REFUSALS)
def jagged_acc_weights_and_counts(
    weights: Any, reverse_indices: Any, num_unique_indices: Any
) -> Outputs:
    accumulate = torch.ops.fbgemm.jagged_acc_weights_and_counts
    return {"output": accumulate(weights, reverse_indices, num_unique_indices.item())}


def _other_tables(given: Any) -> str | None:
    pooled = given.output if hasattr(given, "output") else given.grad_output
    if pooled.dtype != torch.float32:
        return "only f32 tables are mapped, since FBGEMM pools f16 into f32"
    if given.D_offsets.is_cuda and (given.D_offsets % 4).any():
        return "FBGEMM's GPU kernels need widths that are multiples of 4"
    return None


@maps("embedding_bag", "dtype=f32,cols%4", declines=[_other_tables], refusals=REFUSALS)
def embedding_bag(
    dev_weights: Any,
    weights_offsets: Any,
    D_offsets: Any,
    hash_size_cumsum: Any,
    indices: Any,
    offsets: Any,
) -> Outputs:
    widths = int(D_offsets[-1]), int(D_offsets.diff().max())
    keys = hash_size_cumsum, int(hash_size_cumsum[-1]).bit_length()
    output = torch.ops.fbgemm.dense_embedding_codegen_lookup_function(
        dev_weights, weights_offsets, D_offsets, *widths, *keys, indices, offsets, 0, None, None
    )
    return {"output": output}


@maps("embedding_bag_backward", "dtype=f32,cols%4", declines=[_other_tables], refusals=REFUSALS)
def embedding_bag_backward(
    grad_output: Any,
    weights_offsets: Any,
    D_offsets: Any,
    hash_size_cumsum: Any,
    indices: Any,
    offsets: Any,
    grad_dev_weights: Any,
) -> Outputs:
    weights = grad_output.new_zeros(grad_dev_weights.shape).requires_grad_()
    widths = int(D_offsets[-1]), int(D_offsets.diff().max())
    keys = hash_size_cumsum, int(hash_size_cumsum[-1]).bit_length()
    output = torch.ops.fbgemm.dense_embedding_codegen_lookup_function(
        weights, weights_offsets, D_offsets, *widths, *keys, indices, offsets, 0, None, None
    )
    return {"grad_dev_weights": torch.autograd.grad(output, weights, grad_output)[0]}


def _not_f32(given: Any) -> str | None:
    return None if given.x.dtype == torch.float32 else "fp32_to_mx4 is documented for f32"


@maps(
    "quantize_mx4",
    "dtype=f32,nibble_order=low_first,negative_zero=keep,rank=*",
    declines=[_not_f32, only("nibble_order", "low_first"), only("negative_zero", "keep")],
)
def quantize_mx4(x: Any, rounding_mode: str, q: Any) -> Outputs:
    from fbgemm_gpu.quantize_utils import RoundingMode, fp32_to_mx4

    # Padded rows come back end to end.
    return {"q": fp32_to_mx4(x, rounding_mode=RoundingMode[rounding_mode]).view(q.shape)}


@maps(
    "dequantize_mx4",
    "to=f32|bf16,nibble_order=low_first,negative_zero=drop,rank=*",
    declines=[only("nibble_order", "low_first"), only("negative_zero", "drop")],
    refusals=["output_dtype must be one of"],
)
def dequantize_mx4(q: Any, to: Any) -> Outputs:
    from fbgemm_gpu.quantize_utils import mx4_to_float
    from fbgemm_gpu.split_embedding_configs import SparseType

    return {"y": mx4_to_float(q, output_dtype=SparseType.from_dtype(to))}
