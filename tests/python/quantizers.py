"""Quantizers in NumPy, right and wrong, for a matrix of whole groups of 128."""

import numpy as np

from harness import NUMPY

F32 = np.float32
E4M3 = NUMPY["e4m3fn"]
FORMULAS = {
    "multiply": lambda x, amax, top: (x * (top / amax), 1 / (top / amax)),
    "divide": lambda x, amax, top: (x / (amax / top), amax / top),
    "reciprocal": lambda x, amax, top: (x * (1 / (amax / top)), amax / top),
}


def matrix(dtype="bf16", rows=64, cols=512, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, cols)).astype(NUMPY[dtype])


def nearest(values, dtype):
    return values.astype(dtype)


def truncated(values, dtype):
    return (values.view(np.uint32) & 0xFFF00000).view(F32).astype(dtype)


def through_bf16(values, dtype):
    return values.astype(NUMPY["bf16"]).astype(dtype)


def quantize(
    x, formula="divide", *, group=128, top=448, floor=0, cast=nearest, seen=slice(None), dtype=E4M3
):
    """`seen` are the elements of a group that its amax takes in."""
    groups = x.astype(F32).reshape(len(x), -1, group)
    amax = np.maximum(np.abs(groups[..., seen]).max(-1, keepdims=True), F32(floor))
    with np.errstate(all="ignore"):
        scaled, scale = FORMULAS[formula](groups, amax, F32(top))
    q = cast(np.clip(scaled, F32(-top), F32(top)), dtype)
    return {"q": q.reshape(x.shape), "scale_inv": scale[..., 0]}


MISTAKES = {
    "truncation": {"cast": truncated},
    "rounding twice through bf16": {"cast": through_bf16},
    "a wrong maximum": {"top": 240},
    "half the maximum": {"top": 224},
    "an amax that misses one element": {"seen": slice(127)},
}
