"""The last step of a fused op that quantizes its result."""

import sys
from typing import Any, NamedTuple

from kcts._dtypes import name_of, torch_dtype

FORMATS = ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")
LEAST_AMAX = 1e-10


class Quantized(NamedTuple):
    q: Any
    scale_inv: Any  # what restores q


def quantized(
    x: Any,
    group: int | tuple[int, int] | str = "row",
    dtype: Any = "e4m3fn",
    pow2: bool = False,
) -> Quantized:
    """Quantizes `x` to FP8, with an f32 scale for each group.

    `group` is a number of neighbours in a row, the height and the width of a matrix's blocks, "row"
    or "tensor". A reference that returns both results accepts every library's formula and floors,
    as `recipe=any` does.
    """
    import torch

    if (name := name_of(dtype) or dtype) not in FORMATS:
        raise ValueError(f"dtype must be one of {', '.join(FORMATS)}, not {dtype}")
    height, width = group if isinstance(group, tuple | list) else (1, group)
    if group not in ("row", "tensor") and not all(
        isinstance(n, int) and n > 0 for n in (height, width)
    ):
        raise ValueError(f'group must be a size, a pair of sizes, "row" or "tensor", not {group!r}')
    if x.dim() == 0 or (height > 1 and x.dim() != 2):
        raise ValueError(f"a tensor of shape {list(x.shape)} has no groups of {group}")

    x, fp8 = x.float(), torch_dtype(name)
    largest = torch.finfo(fp8).max
    scale = _amaxes(x, height, width).clamp(min=LEAST_AMAX) / largest
    if pow2:
        scale = ((scale.view(torch.int32) + 0x7FFFFF) & 0x7F800000).view(torch.float32).clone()
    spread = scale
    if not isinstance(width, str):
        spread = scale.repeat_interleave(width, -1)[..., : x.size(-1)]
        spread = spread.repeat_interleave(height, 0)[: len(x)] if height > 1 else spread
    q = (x / spread).clamp(-largest, largest).to(fp8)

    recorder = sys.modules.get("kcts._tracing.recorder")
    if recorder and recorder.current() and x.numel() > 0:
        with torch._C.DisableTorchFunction():
            elements, scales, source = (one.value.flat() for one in (q, scale, x))
        recorder.current().quantizers[elements, scales] = {
            "step": source,
            "shape": tuple(x.shape),
            "block": width if isinstance(width, str) else f"{height}x{width}",
            "pow2": bool(pow2),
            "type": name,
        }
    return Quantized(q, scale)


def _amaxes(x: Any, height: int, width: int | str) -> Any:
    import torch

    if isinstance(width, str):
        rows = x.reshape(x.numel()) if width == "tensor" else x
        return (
            rows.abs().amax(-1, keepdim=True)
            if rows.size(-1)
            else rows.new_zeros(*rows.shape[:-1], 1)
        )
    sizes = x.abs()
    for axis, size in ((-1, width), (-2, height))[: 1 + (height > 1)]:
        sizes = sizes.movedim(axis, -1)
        if lacking := -sizes.size(-1) % size:
            sizes = torch.nn.functional.pad(sizes, (0, lacking))
        sizes = sizes.unflatten(-1, (sizes.size(-1) // size, size)).amax(-1).movedim(-1, axis)
    return sizes.contiguous()
