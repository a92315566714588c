"""torchao's Triton kernels, for an emulated GPU. What they decline is left to its eager code."""

from typing import Any

import torch

# Loaded here, so that no case is timed while they load.
import torchao.prototype.blockwise_fp8_training.kernels
import torchao.prototype.moe_training.kernels.float8_rowwise  # noqa: F401
from torchao.float8.config import e4m3_dtype, e5m2_dtype
from torchao.prototype.mx_formats.kernels import _triton_kernels_available as has_mx_quantizer

from kcts._dtypes import name_of
from kcts.torch_ops.mapping import Outputs, Restriction, maps, only

EPSILON = 1e-12
# torchao's choice of flavour for this chip.
E4M3, E5M2 = name_of(e4m3_dtype), name_of(e5m2_dtype)
MATRIX = "rows>=1,cols>=1,rank=2"
WHOLE_BLOCKS = f"rows%128,rows>=128,cols%128,cols>=128,x=dense,format={E4M3}"
MXFP8 = "rows>=1,cols%32,cols>=32,rank=2,format=e4m3fn"
LACKS_TYPE = [r"type fp8\w+ not supported in this architecture"]


def _matrix(name: str, multiples: tuple[int, int] = (1, 1), dense: bool = True) -> Restriction:
    def declines(given: Any) -> str | None:
        tensor = getattr(given, name)
        if tensor.dim() != 2 or tensor.numel() == 0 or (dense and not tensor.is_contiguous()):
            return "the kernel takes a matrix that is not empty"
        is_whole = all(size % unit == 0 for size, unit in zip(tensor.shape, multiples, strict=True))
        return None if is_whole else "the kernel takes only whole blocks"

    return declines


def _among(attribute: str, *values: object) -> Restriction:
    reason = f"the kernel has no such {attribute}"
    return lambda given: None if getattr(given, attribute) in values else reason


def _of_type(name: str, dtype: Any) -> Restriction:
    reason = f"the kernel takes {name} only as {dtype}"
    return lambda given: None if getattr(given, name).dtype == dtype else reason


@maps(
    "quantize_rowwise",
    f"{MATRIX},format={E4M3}|{E5M2},preset=torchao",
    on="emu",
    declines=[
        only("preset", "torchao"),
        _among("format", e4m3_dtype, e5m2_dtype),
        _matrix("x", dense=False),
    ],
    refusals=LACKS_TYPE,
)
def quantize_rowwise(x: Any, format: Any) -> Outputs:
    from torchao.prototype.moe_training.kernels import triton_fp8_rowwise_2d_scale_and_cast

    q, scale = triton_fp8_rowwise_2d_scale_and_cast(x, format)
    return {"q": q, "scale_inv": 1 / scale[:, 0]}


@maps(
    "quantize_blockwise",
    f"{WHOLE_BLOCKS},preset=torchao",
    on="emu",
    declines=[only("preset", "torchao"), only("format", e4m3_dtype), _matrix("x", (128, 128))],
    refusals=LACKS_TYPE,
)
def quantize_blockwise(x: Any, block: str, format: Any, outputs: str) -> Outputs:
    from torchao.prototype.blockwise_fp8_training import kernels

    if block == "1x128":
        plain = kernels.triton_fp8_blockwise_act_quant_lhs
        transposed = kernels.triton_fp8_blockwise_act_quant_transposed_lhs
    else:
        plain = kernels.triton_fp8_blockwise_weight_quant_rhs
        transposed = kernels.triton_fp8_blockwise_weight_quant_transposed_rhs
    results = {}
    if outputs != "transposed":
        results["q"], results["scale_inv"] = plain(x, dtype=format)
    if outputs != "plain":
        results["q_t"], results["scale_inv_t"] = transposed(x, dtype=format)
    return results


def quantize_mx(x: Any, scale_rounding: str, swizzle: str) -> Outputs:
    from torchao.prototype.mx_formats.kernels import triton_to_mxfp8_dim0
    from torchao.prototype.mx_formats.utils import to_blocked

    q, scale = triton_to_mxfp8_dim0(x, 32, "rceil" if scale_rounding == "ceil" else "floor")
    if swizzle == "128x4":
        scale = to_blocked(scale, use_triton_kernel=True)
    return {"q": q, "scale": scale}


if has_mx_quantizer:
    maps(
        "quantize_mx",
        f"{MXFP8},dtype=bf16,x=dense|shifted,scale_rounding=floor|ceil,swizzle=none|128x4",
        on="emu",
        declines=[
            only("format", torch.float8_e4m3fn),
            _among("scale_rounding", "floor", "ceil"),
            _of_type("x", torch.bfloat16),
            _matrix("x", (1, 32)),
        ],
    )(quantize_mx)


@maps(
    "dequantize_mx",
    f"{MXFP8},to=f32|bf16,q=dense|shifted,scales=dense|shifted",
    on="emu",
    declines=[
        _of_type("q", torch.float8_e4m3fn),
        _among("to", torch.float32, torch.bfloat16),
        _matrix("y", (1, 32), dense=False),
        _matrix("q"),
        _matrix("scale"),
    ],
    refusals=LACKS_TYPE,
)
def dequantize_mx(q: Any, scale: Any, to: Any) -> Outputs:
    from torchao.prototype.mx_formats.kernels import triton_mxfp8_dequant_dim0

    return {"y": triton_mxfp8_dequant_dim0(q, scale.view(torch.uint8), to)}


@maps(
    "swizzle_scales",
    "swizzle=128x4",
    on="emu",
    declines=[only("swizzle", "128x4"), _matrix("scale", dense=False)],
)
def swizzle_scales(scale: Any) -> Outputs:
    from torchao.prototype.mx_formats.utils import to_blocked

    return {"scale_out": to_blocked(scale, use_triton_kernel=True)}
