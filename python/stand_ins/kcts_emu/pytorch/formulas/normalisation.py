"""On a GPU, norms keep their statistics in f32, and softmax can widen its result."""

import functools
from typing import Any

import torch
from torch import Tensor

from kcts_emu.pytorch.formulas.table import formula, require, wide

aten = torch.ops.aten


def _softmax(kernel: Any, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return kernel(x.float() if half_to_float else x, dim, False)


def _softmax_backward(kernel: Any, grad: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return kernel(wide(grad), wide(y), dim, wide(grad).dtype).to(dtype)


for _name in ("_softmax", "_log_softmax"):
    formula(_name, out=f"{_name}.out")(functools.partial(_softmax, getattr(aten, _name)))
    _name += "_backward_data"
    formula(_name)(functools.partial(_softmax_backward, getattr(aten, _name)))


@formula("native_layer_norm")
def layer_norm(
    x: Tensor, shape: list[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    y, mean, rstd = aten.native_layer_norm(wide(x), shape, wide(weight), wide(bias), eps)
    return y.to(x.dtype), mean, rstd


@formula("native_layer_norm_backward")
def layer_norm_backward(grad: Tensor, x: Tensor, *others: Any) -> tuple[Tensor | None, ...]:
    grads = aten.native_layer_norm_backward(wide(grad), wide(x), *map(wide, others))
    return tuple(None if each is None else each.to(x.dtype) for each in grads)


@formula("_fused_rms_norm")
def rms_norm(
    x: Tensor, shape: list[int], weight: Tensor | None, eps: float | None
) -> tuple[Tensor, Tensor]:
    require(list(x.shape[-len(shape) :]) == shape, f"{list(x.shape)} does not end with {shape}")
    values = wide(x).contiguous()
    eps = torch.finfo(values.dtype).eps if eps is None else eps
    rstd = (values.square().mean(list(range(-len(shape), 0)), keepdim=True) + eps).rsqrt()
    y = values * rstd if weight is None else values * rstd * wide(weight)
    return y.to(x.dtype), rstd


@formula("_fused_rms_norm_backward")
def rms_norm_backward(
    grad: Tensor, x: Tensor, shape: list[int], rstd: Tensor, weight: Any, wanted: list[bool]
) -> tuple[Tensor | None, Tensor | None]:
    normed = wide(x) * rstd
    scaled = wide(grad) if weight is None else wide(grad) * wide(weight)
    along = (scaled * normed).mean(list(range(-len(shape), 0)), keepdim=True)
    grad_x = ((scaled - normed * along) * rstd).to(x.dtype).contiguous() if wanted[0] else None
    if weight is None or not wanted[1]:
        return grad_x, None
    return grad_x, (wide(grad) * normed).sum_to_size(shape).to(weight.dtype)
