"""A quantizer and a blockwise product, written from the first release's manual.

Neither looks at anything that the manual did not name, so both are wrong for any newer value.
"""

from itertools import pairwise

import ml_dtypes
import numpy as np

import kcts

F32 = np.float32
WIDE = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


def scale_of(amax, attrs, largest):
    amax = max(amax, F32(attrs["epsilon"]))
    if amax == 0 or np.isinf(amax):
        return F32(1)
    scale = (F32(attrs["max"]) or largest) / amax
    if np.isinf(scale):
        scale = F32(ml_dtypes.finfo(WIDE[attrs["input_dtype"]]).max)
    return (scale.view(np.uint32) & 0xFF800000).view(F32) if attrs["pow2"] == "true" else scale


def quantize(x, attrs, q, scale_inv):
    height = {"1x128": 1, "128x128": 128}[attrs["block"]]
    largest = F32(ml_dtypes.finfo(q.dtype).max)
    for i, j in np.ndindex(scale_inv.shape):
        block = np.s_[i * height : (i + 1) * height, j * 128 : (j + 1) * 128]
        scale = scale_of(np.abs(x[block][~np.isnan(x[block])]).max(initial=0), attrs, largest)
        q[block] = np.clip(x[block] * scale, -largest, largest).astype(q.dtype)
        scale_inv[i, j] = F32(1) / scale


@kcts.implements("quantize_blockwise")
def quantize_blockwise(call):
    assert len(call.attrs) == 7, call.attrs
    with np.errstate(all="ignore"):
        x = call.numpy("x").astype(F32)
        for values, suffix in ((x, ""), (x.T, "_t")):
            if f"q{suffix}" in call.outputs:
                outputs = call.numpy(f"q{suffix}"), call.numpy(f"scale_inv{suffix}")
                quantize(values, call.attrs, *outputs)


@kcts.implements("scaled_grouped_mm", constraints="scaling=blockwise,layout=2d3d")
def blockwise_product(call):
    assert list(call.attrs) == ["accumulate"], call.attrs
    a, b, scale_a, scale_b = map(call.numpy, ("a", "b", "scale_a", "scale_b"))
    if (a.ndim, b.ndim, scale_a.ndim) != (2, 3, 2):
        raise kcts.Unsupported("only blockwise scales, in the 2d3d layout")
    out = call.numpy("out")
    depth, width = b.shape[1:]
    with np.errstate(all="ignore"):
        a = a.astype(float) * scale_a.repeat(128, 1)[:, :depth]
        b = b.astype(float) * scale_b.repeat(128, 1).repeat(128, 2)[:, :depth, :width]
        for group, (first, end) in enumerate(pairwise([0, *call.numpy("offsets")])):
            out[first:end] = (a[first:end] @ b[group]).astype(F32).astype(out.dtype)
