"""torchao's scales and quantizers, run eagerly."""

from typing import Any

import torch

# Loaded here, so that no case is timed while they load.
import torchao.float8.float8_utils
import torchao.prototype.blockwise_fp8_training.kernels
import torchao.prototype.mx_formats.mx_tensor  # noqa: F401

from kcts.torch_ops.mapping import Outputs, maps, only

EPSILON = 1e-12
MX_FORMATS = "format=e4m3fn|e5m2|e2m1,cols%32,rank=*"


def _other_max(given: Any) -> str | None:
    return None if given.max in (0, torch.finfo(given.format).max) else "torchao takes no other max"


def _not_narrowing(given: Any) -> str | None:
    if given.x.element_size() == 1 or given.to.itemsize > 1 or given.saturation != "all":
        return "neither PyTorch nor torchao casts these types with this saturation"
    return None


@maps(
    "cast",
    "from=f32|f16|bf16,to=e4m3fn|e5m2|e4m3fnuz|e5m2fnuz,saturation=all,rank=*",
    declines=[_not_narrowing],
)
def cast(x: Any, to: Any) -> Outputs:
    from torchao.float8.float8_utils import to_fp8_saturated

    return {"y": to_fp8_saturated(x, to)}


@maps(
    "compute_scale",
    f"epsilon={EPSILON},max=0,rank=*",
    declines=[only("epsilon", EPSILON), _other_max],
)
def compute_scale(amax: Any, format: Any, pow2: bool) -> Outputs:
    from torchao.float8.float8_utils import amax_to_scale

    scale = amax_to_scale(amax, format, pow2)
    return {"scale": scale, "scale_inv": scale.reciprocal()}


@maps(
    "quantize_rowwise",
    "recipe=multiply,amax_cap=0,rank=*",
    declines=[only("recipe", "multiply"), only("amax_cap", 0)],
    refusals=[r"Expected reduction dim -?\d to have non-zero size"],
)
def quantize_rowwise(x: Any, format: Any) -> Outputs:
    from torchao.float8.config import ScalingGranularity
    from torchao.float8.float8_utils import tensor_to_scale, to_fp8_saturated

    scale = tensor_to_scale(
        x, format, scaling_granularity=ScalingGranularity.AXISWISE, axiswise_dim=-1
    )
    return {"q": to_fp8_saturated(x.float() * scale, format), "scale_inv": 1 / scale[..., 0]}


def _partial_blocks(given: Any) -> str | None:
    whole = all(size > 0 and size % 128 == 0 for size in given.x.shape)
    return None if whole else "torchao takes only whole blocks"


@maps(
    "quantize_blockwise",
    f"rows%128,rows>=128,cols%128,cols>=128,x=dense,epsilon={EPSILON},max=0,pow2=false",
    declines=[_partial_blocks, only("epsilon", EPSILON), only("pow2", False), _other_max],
    refusals=["input tensor must be contiguous"],
)
def quantize_blockwise(x: Any, block: str, format: Any) -> Outputs:
    from torchao.prototype.blockwise_fp8_training import kernels

    quantize = (
        kernels.torch_blockwise_scale_act_quant_lhs
        if block == "1x128"
        else kernels.torch_blockwise_scale_weight_quant
    )
    q, scale_inv = quantize(x, dtype=format)
    q_t, scale_inv_t = quantize(x.T.contiguous(), dtype=format)
    return {"q": q, "scale_inv": scale_inv, "q_t": q_t, "scale_inv_t": scale_inv_t}


@maps(
    "quantize_mx",
    f"{MX_FORMATS},dtype=f32|bf16,x=dense|shifted",
    refusals=[
        "is not supported yet",
        "must be divisible by block_size",
        "^unsupported( element dtype)?$",
    ],
)
def quantize_mx(x: Any, format: Any, scale_rounding: str) -> Outputs:
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.prototype.mx_formats.mx_tensor import to_mx

    mode = ScaleCalculationMode.FLOOR if scale_rounding == "floor" else ScaleCalculationMode.RCEIL
    scale, q = to_mx(x, format, 32, mode)
    return {"q": q.view(format), "scale": scale}


def _unlike_to_mx(given: Any) -> str | None:
    if given.y.shape[-1] % 32 or not given.q.is_contiguous():
        return "torchao's MX tensors are contiguous, in whole blocks"
    return None


@maps(
    "dequantize_mx",
    f"{MX_FORMATS},q=dense|shifted",
    declines=[_unlike_to_mx],
    refusals=["^unsupported$"],
)
def dequantize_mx(q: Any, scale: Any, to: Any) -> Outputs:
    from torchao.prototype.mx_formats.mx_tensor import to_dtype

    data = q.view(torch.uint8) if q.dtype == torch.float4_e2m1fn_x2 else q
    return {"y": to_dtype(data, scale, q.dtype, 32, to)}
