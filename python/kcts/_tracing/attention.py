"""scaled_dot_product_attention, as a fused kernel may compute it."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from kcts._tracing.table import no_rule
from kcts._tracing.values import each


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    scale = 1 / math.sqrt(query.size(-1)) if scale is None else scale
    scores = query.float() @ key.float().mT * scale
    if dropout_p:
        raise no_rule(" with dropout")
    if is_causal:
        scores = scores.masked_fill(
            torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1), -math.inf
        )
    if attn_mask is not None:
        is_flags = attn_mask.dtype == torch.bool
        scores = scores.masked_fill(~attn_mask, -math.inf) if is_flags else scores + attn_mask
    weights = torch.ops.aten._safe_softmax(scores, -1).clone()
    if query.itemsize == 2:
        # They are rounded before they are divided by their sum, so the error may have either sign.
        rounded = each("widen", weights.value, number=torch.finfo(query.dtype).eps / 2)
        weights.memory.write(weights.meta, replace(rounded, scaled_from=query.dtype))
    return (weights @ value.float()).to(query.dtype)
