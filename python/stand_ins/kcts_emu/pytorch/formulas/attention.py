"""The fused kernels behind scaled_dot_product_attention, with the layouts that they give."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from kcts_emu import gpu
from kcts_emu.pytorch.formulas.table import formula, wide


class _Attention(NamedTuple):
    """Tensors are (batch, head, position, feature)."""

    query: Tensor
    key: Tensor
    value: Tensor
    bias: Tensor | None
    dropout: float
    diagonal: int | None  # if causal, the last key that the first query sees
    scale: float | None
    seed: int

    def _factor(self) -> float:
        return 1 / math.sqrt(self.query.shape[-1]) if self.scale is None else self.scale

    def _for_each_head(self, shared: Tensor) -> Tensor:
        return wide(shared).repeat_interleave(self.query.shape[1] // shared.shape[1], dim=1)

    def _weights(self) -> tuple[Tensor, Tensor, Any]:
        """The probabilities, the logarithm of what they were divided by, and dropout's factors."""
        scores = wide(self.query) @ self._for_each_head(self.key).mT * self._factor()
        if self.bias is not None:
            scores += self.bias
        if self.diagonal is not None:
            hidden = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(self.diagonal + 1)
            scores.masked_fill_(hidden, -math.inf)
        kept: Any = 1.0
        if self.dropout > 0:
            draws = torch.rand(scores.shape, generator=torch.Generator().manual_seed(self.seed))
            kept = (draws >= self.dropout) / (1 - self.dropout)
        return torch._safe_softmax(scores, -1), scores.logsumexp(-1), kept

    def forward(self) -> tuple[Tensor, Tensor]:
        weights, log_sum, kept = self._weights()
        return (weights * kept) @ self._for_each_head(self.value), log_sum

    def backward(self, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The gradients of the query, key, value and scores."""
        weights, _, kept = self._weights()
        of_weights = wide(grad) @ self._for_each_head(self.value).mT * kept
        of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdim=True))
        of_query = of_scores @ self._for_each_head(self.key) * self._factor()
        of_key = of_scores.mT @ wide(self.query) * self._factor()
        of_value = (weights * kept).mT @ wide(grad)
        of_key = of_key.unflatten(1, (self.key.shape[1], -1)).sum(2)
        of_value = of_value.unflatten(1, (self.value.shape[1], -1)).sum(2)
        return of_query, of_key, of_value, of_scores


def _draw_seed(wants_debug_mask: bool = False) -> int:
    if wants_debug_mask:
        gpu.not_modelled("aten::scaled_dot_product_attention", "attention's debug mask")
    return int(torch.randint(1 << 62, ()))


def _laid_out_as(value: Tensor, model: Tensor) -> Tensor:
    if value.shape == model.shape:
        return torch.empty_like(model).copy_(value)
    order = sorted(range(4), key=model.stride, reverse=True)
    return torch.empty_permuted(value.shape, order, dtype=model.dtype).copy_(value)


def _by_position(value: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.empty_permuted(value.shape, (0, 2, 1, 3), dtype=dtype).copy_(value)


def _last_key(query: Tensor, key: Tensor, is_causal: bool) -> int | None:
    """Flash attention aligns the last query with the last key, and the others the first."""
    return key.shape[2] - query.shape[2] if is_causal else None


@formula("_scaled_dot_product_flash_attention")
def flash(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0.0,
    is_causal: bool = False,
    wants_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> tuple[Any, ...]:
    seed, diagonal = _draw_seed(wants_debug_mask), _last_key(query, key, is_causal)
    result, log_sum = _Attention(query, key, value, None, dropout, diagonal, scale, seed).forward()
    state = torch.tensor(seed), torch.tensor(0)
    if not torch.version.hip:
        state = torch.tensor([seed, 0], dtype=torch.uint64), torch.tensor(0, dtype=torch.uint64)
    lengths = query.shape[2], key.shape[2]
    return _laid_out_as(result, query), log_sum, None, None, *lengths, *state, query.new_empty(0)


@formula("_scaled_dot_product_flash_attention_backward")
def flash_backward(grad: Tensor, *args: Any, scale: float | None = None) -> tuple[Tensor, ...]:
    query, key, value, *_, dropout, is_causal, state, _ = args
    diagonal, seed = _last_key(query, key, is_causal), state.flatten()[0].item()
    grads = _Attention(query, key, value, None, dropout, diagonal, scale, seed).backward(grad)
    return tuple(map(_laid_out_as, grads, (query, key, value)))


@formula("_scaled_dot_product_cudnn_attention")
def cudnn(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: Tensor | None,
    wants_log_sum: bool,
    dropout: float = 0.0,
    is_causal: bool = False,
    wants_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> tuple[Any, ...]:
    seed, diagonal = _draw_seed(wants_debug_mask), 0 if is_causal else None
    result, log_sum = _Attention(query, key, value, bias, dropout, diagonal, scale, seed).forward()
    lengths, state = (query.shape[2], key.shape[2]), (torch.tensor(seed), torch.tensor(0))
    return _laid_out_as(result, query), log_sum[..., None], None, None, *lengths, *state, None


@formula("_scaled_dot_product_cudnn_attention_backward")
def cudnn_backward(grad: Tensor, *args: Any, scale: float | None = None) -> tuple[Tensor, ...]:
    query, key, value, _, _, seed, _, bias, *_, dropout, is_causal = args
    diagonal = 0 if is_causal else None
    grads = _Attention(query, key, value, bias, dropout, diagonal, scale, int(seed)).backward(grad)
    return tuple(map(_laid_out_as, grads, (query, key, value)))


@formula("_scaled_dot_product_efficient_attention")
def efficient(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: Tensor | None,
    wants_log_sum: bool,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    seed, diagonal = _draw_seed(), 0 if is_causal else None
    result, log_sum = _Attention(query, key, value, bias, dropout, diagonal, scale, seed).forward()
    if not wants_log_sum:
        log_sum = log_sum[..., :0].contiguous()
    elif not torch.version.hip:
        log_sum = torch.constant_pad_nd(log_sum, (0, -query.shape[2] % 32), math.inf)
    return _by_position(result, query.dtype), log_sum, torch.tensor(seed), torch.tensor(0)


@formula("_scaled_dot_product_efficient_attention_backward")
def efficient_backward(grad: Tensor, *args: Any, scale: float | None = None) -> tuple[Any, ...]:
    query, key, value, bias, _, _, seed, _, dropout, wanted, *is_causal = args
    diagonal = 0 if any(is_causal) else None
    attention = _Attention(query, key, value, bias, dropout, diagonal, scale, int(seed))
    *grads, of_scores = attention.backward(grad)
    of_bias = None
    if bias is not None and wanted[3]:
        keys = key.shape[2]  # its rows are padded
        of_bias = torch.constant_pad_nd(of_scores.to(bias.dtype), (0, -keys % 16))[..., :keys]
    return *(_by_position(each, query.dtype) for each in grads), of_bias
