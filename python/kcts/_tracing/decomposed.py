"""The operators that are written in terms of others."""

from collections.abc import Callable
from typing import Any

import torch
from torch._C import DispatchKey
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_map_only

from kcts._tracing.conversions import from_tensor
from kcts._tracing.recorder import current
from kcts._tracing.tensors import Traced, traced

# PyTorch's own definitions of these take the same steps as kernels do.
_BY_PYTORCH = frozenset(
    """
    _log_softmax_backward_data _softmax_backward_data _native_batch_norm_legit_no_training
    _unsafe_index addcdiv addcmul addr aminmax binary_cross_entropy binary_cross_entropy_with_logits
    block_diag celu constant_pad_nd count_nonzero diag_embed diagonal_copy
    diagonal_scatter elu_backward embedding_dense_backward eye gelu_backward glu glu_backward
    hardshrink hardsigmoid hardsigmoid_backward hardswish hardswish_backward hardtanh_backward
    heaviside huber_loss isinf isneginf isposinf leaky_relu_backward linspace log_sigmoid_backward
    logaddexp logit mish_backward mse_loss mse_loss_backward nan_to_num nansum native_batch_norm
    native_layer_norm_backward nll_loss_backward nll_loss_forward nll_loss2d_forward
    reflection_pad1d reflection_pad2d repeat replication_pad1d replication_pad2d roll rot90
    select_scatter sigmoid_backward silu_backward slice_scatter
    smooth_l1_loss softplus_backward softshrink stack take tanh_backward threshold_backward trace
    logaddexp2 special_entr special_xlog1py linalg_cross pixel_shuffle pixel_unshuffle deg2rad
    tril triu xlogy _prelu_kernel
    """.split()  # noqa: SIM905
)


def decomposition_of(name: str, operator: Any) -> Callable[..., Any] | None:
    return decomposition_table.get(operator) if name in _BY_PYTORCH else None


def composite_keys(name: str, operator: Any) -> list[DispatchKey]:
    """Those under which its kernel, if it has one, only calls other operators."""
    if operator.namespace == "prims" or name in (
        "diagonal_backward",
        "select_backward",
        "slice_backward",
    ):
        return [
            DispatchKey.CompositeExplicitAutograd,
            DispatchKey.CompositeExplicitAutogradNonFunctional,
        ]
    return [DispatchKey.CompositeImplicitAutograd]


def _on_real_tensors(operator: Any, *args: Any, **kwargs: Any) -> Any:
    """For an operator that has nothing to round, and whose shapes may follow from its values."""
    args, kwargs = tree_map_only(Traced, Traced.real_tensor, (args, kwargs))
    with torch.utils._python_dispatch._disable_current_modes():
        result = operator(*args, **kwargs)
        return tree_map_only(torch.Tensor, lambda x: traced(from_tensor(x), x.dtype), result)


def _nonzero(operator: Any, x: Any) -> Any:
    return _on_real_tensors(operator, x != 0)


def _repeat_interleave(operator: Any, counts: Any, **options: Any) -> Any:
    """A few counts can ask for billions of elements."""
    current().count_real_elements(int(counts.sum()))
    return _on_real_tensors(operator, counts, **options)


def _bincount(_: Any, x: Any, weights: Any = None, minlength: int = 0) -> Any:
    terms = torch.ones_like(x, dtype=torch.int64) if weights is None else weights
    # An open choice among so many bins does not change their number.
    fits = x.numel() == 0 or bool((x < minlength).all())
    return terms.new_zeros(minlength if fits else int(x.max()) + 1).index_add(0, x, terms)


def _searchsorted(operator: Any, edges: Any, x: Any, **options: Any) -> Any:
    """Comparisons leave a value that is near an edge open, but they take each edge in turn."""
    if edges.size(-1) > 256 or options.get("sorter") is not None:
        return _on_real_tensors(torch.ops.aten.searchsorted, edges, x, **options)
    edges, x = edges.unsqueeze(-2) if edges.dim() > 1 else edges, torch.as_tensor(x).unsqueeze(-1)
    is_right = options.get("right") or options.get("side") == "right"
    below = ~(edges > x) if is_right else ~(edges >= x)
    return below.sum(-1, dtype=torch.int32 if options.get("out_int32") else torch.int64)


def _without_masks(indices: list[Any]) -> list[Any]:
    numbered: list[Any] = []
    for index in indices:
        numbered += index.nonzero().unbind(1) if _is_mask(index) else [index]
    return numbered


def _is_mask(index: Any) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _indexed(operator: Any, x: Any, indices: list[Any], *rest: Any, **named: Any) -> Any:
    if not any(map(_is_mask, indices)):
        return NotImplemented
    *skipped, mask = indices
    if rest and rest[0].numel() == 1 and not any(rest[1:]) and skipped.count(None) == len(skipped):
        mask = mask.bool().reshape(*mask.shape, *[1] * (x.dim() - len(skipped) - mask.dim()))
        filled = torch.where(mask, rest[0].reshape(()).to(x.dtype), x)
        return x.copy_(filled) if operator._schema.is_mutable else filled
    return operator(x, _without_masks(indices), *rest, **named)


def _masked_select(_: Any, x: Any, mask: Any) -> Any:
    x, mask = torch.broadcast_tensors(x, mask)
    return x[mask]


def _masked_scatter(operator: Any, x: Any, mask: Any, source: Any) -> Any:
    places = mask.expand(x.shape).nonzero().unbind(1)
    filled = x.index_put(places, source.flatten()[: len(places[0])])
    return x.copy_(filled) if operator._schema.is_mutable else filled


def _triangle(operator: Any, x: Any, diagonal: int = 0) -> Any:
    if not operator._schema.is_mutable:
        return NotImplemented
    return x.copy_(getattr(x, operator._opname.removesuffix("_"))(diagonal))


def _segment_reduce(
    _: Any, data: Any, reduce: str, *, lengths: Any = None, offsets: Any = None, **options: Any
) -> Any:
    if reduce == "prod" or options.get("axis", 0) != 0 or options.get("initial") is not None:
        return NotImplemented
    counts = lengths if offsets is None else offsets.diff()
    rows = torch.repeat_interleave(counts.long())
    data = data[0 if offsets is None else int(offsets[0]) :][: len(rows)]
    empty = {"sum": 0, "mean": torch.nan, "max": -torch.inf, "min": torch.inf}[reduce]
    start = data.new_full((len(counts), *data.shape[1:]), empty)
    if reduce == "sum":
        return start.index_add(0, rows, data)
    return start.index_reduce(
        0, rows, data, {"max": "amax", "min": "amin"}.get(reduce, reduce), include_self=False
    )


# Each is given the operator and its arguments. With NotImplemented it leaves them to a rule.
REWRITES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        (
            *("_local_scalar_dense", "_unique2", "equal", "histc", "isin"),
            *("tril_indices", "triu_indices", "unique_consecutive", "unique_dim"),
        ),
        _on_real_tensors,
    ),
    **dict.fromkeys(("index", "index_put", "_index_put_impl"), _indexed),
    **dict.fromkeys(("tril", "triu"), _triangle),
    **dict.fromkeys(
        ("_assert_async", "_assert_scalar", "_assert_tensor_metadata"), lambda *_, **__: None
    ),
    "bincount": _bincount,
    "repeat_interleave": _repeat_interleave,
    "bucketize": lambda operator, x, edges, **options: _searchsorted(operator, edges, x, **options),
    "masked_scatter": _masked_scatter,
    "masked_select": _masked_select,
    "nonzero": _nonzero,
    "searchsorted": _searchsorted,
    "segment_reduce": _segment_reduce,
}
