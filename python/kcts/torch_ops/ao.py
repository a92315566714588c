"""torchao's scales and quantizers, run eagerly."""

from typing import Any

import torch

# Loaded here, so that no case is timed while they load.
import torchao.float8.float8_utils
import torchao.prototype.blockwise_fp8_training.kernels
import torchao.prototype.mx_formats.mx_tensor
import torchao.prototype.mx_formats.nvfp4_tensor  # noqa: F401

from kcts.torch_ops.mapping import Outputs, maps, only

EPSILON = 1e-12
EMPTY_ROWS = [r"Expected reduction dim -?\d to have non-zero size"]
WHOLE_BLOCKS = "rows%128,rows>=128,cols%128,cols>=128,x=dense"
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
    "recipe=multiply,amax_cap=0,rank=*;preset=torchao,rank=*",
    declines=[only("recipe", "multiply"), only("amax_cap", 0)],
    refusals=EMPTY_ROWS,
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
    f"{WHOLE_BLOCKS},epsilon={EPSILON},max=0,pow2=false;{WHOLE_BLOCKS},preset=torchao",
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
    f"{MX_FORMATS},dtype=f32|bf16,x=dense|shifted,scale_rounding=*,swizzle=none|128x4",
    refusals=[
        "is not supported yet",
        "must be divisible by block_size",
        "^unsupported( element dtype)?$",
    ],
)
def quantize_mx(x: Any, format: Any, scale_rounding: str, swizzle: str) -> Outputs:
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.prototype.mx_formats.mx_tensor import to_mx
    from torchao.prototype.mx_formats.utils import to_blocked

    mode = ScaleCalculationMode["RCEIL" if scale_rounding == "ceil" else scale_rounding.upper()]
    scale, q = to_mx(x, format, 32, mode)
    if swizzle == "128x4":
        scale = to_blocked(scale.reshape(x.shape[:-1].numel(), scale.shape[-1]))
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


@maps("swizzle_scales", "swizzle=128x4", declines=[only("swizzle", "128x4")])
def swizzle_scales(scale: Any) -> Outputs:
    from torchao.prototype.mx_formats.utils import to_blocked

    return {"scale_out": to_blocked(scale)}


def _holds_the_factor(given: Any) -> str | None:
    return "torchao takes the global scale's inverse" if hasattr(given, "global_scale") else None


def _unlike_nvfp4_quantize(given: Any) -> str | None:
    x = given.x
    if x.dim() != 2 or x.numel() == 0 or x.shape[1] % 16 or not x.is_contiguous():
        return "torchao takes a contiguous matrix of whole blocks"
    return "torchao takes f32 and bf16" if x.dtype == torch.float16 else None


@maps(
    "quantize_nvfp4",
    "rows>=1,cols%16,cols>=16,dtype=f32|bf16,x=dense|shifted,inverse=true,preset=any|torchao,"
    "swizzle=none|128x4",
    declines=[_holds_the_factor, _unlike_nvfp4_quantize],
)
def quantize_nvfp4(x: Any, global_scale_inv: Any, swizzle: str) -> Outputs:
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize
    from torchao.prototype.mx_formats.utils import to_blocked

    inverse = None if global_scale_inv is None else global_scale_inv[0]
    scale, q = nvfp4_quantize(x, 16, inverse)
    return {
        "q": q.view(torch.float4_e2m1fn_x2),
        "scale": to_blocked(scale) if swizzle == "128x4" else scale,
    }


def _unlike_nvfp4_tensor(given: Any) -> str | None:
    q = given.q
    if q.dim() != 2 or q.numel() == 0 or q.shape[1] % 8 or not q.is_contiguous():
        return "torchao's NVFP4 tensors are contiguous matrices of whole blocks"
    return None


@maps(
    "dequantize_nvfp4",
    "rows>=1,cols%16,cols>=16,q=dense|shifted,inverse=true,swizzle=none|128x4",
    declines=[_holds_the_factor, _unlike_nvfp4_tensor],
)
def dequantize_nvfp4(q: Any, scale: Any, global_scale_inv: Any, to: Any, swizzle: str) -> Outputs:
    from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor

    tensor = NVFP4Tensor(
        q.view(torch.uint8),
        scale.contiguous().view(torch.float8_e4m3fn),
        16,
        to,
        None if global_scale_inv is None else global_scale_inv[0],
        is_swizzled_scales=swizzle == "128x4",
    )
    return {"y": tensor.dequantize(to)}


# PyTorch has the formulas, and torchao the quantizer. Neither fuses them.
BY_ROWS = "block=row,cols>=1,rank=*"


def _has_counts(given: Any) -> str | None:
    return "PyTorch has no masked form" if hasattr(given, "counts") else None


@maps(
    "silu_mul_quantize",
    f"{BY_ROWS},experts=0",
    declines=[only("block", "row"), _has_counts],
    refusals=EMPTY_ROWS,
)
def silu_mul_quantize(x: Any, format: Any) -> Outputs:
    from torchao.float8.float8_utils import amax_to_scale, to_fp8_saturated

    half = x.shape[-1] // 2
    y = (torch.nn.functional.silu(x[..., :half]) * x[..., half:]).float()
    scale = amax_to_scale(y.abs().amax(-1, keepdim=True), format)
    return {"q": to_fp8_saturated(y * scale, format), "scale_inv": 1 / scale}


@maps("rms_norm_quantize", BY_ROWS, declines=[only("block", "row")], refusals=EMPTY_ROWS)
def rms_norm_quantize(
    x: Any, weight: Any, residual: Any, norm_epsilon: float, format: Any
) -> Outputs:
    from torchao.float8.float8_utils import amax_to_scale, to_fp8_saturated

    total = x if residual is None else x + residual
    y = torch.nn.functional.rms_norm(total, weight.shape, eps=norm_epsilon).float() * weight
    scale = amax_to_scale(y.abs().amax(-1, keepdim=True), format)
    return {"q": to_fp8_saturated(y * scale, format), "scale_inv": 1 / scale, "residual_out": total}
